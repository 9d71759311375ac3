//! Scores forests with a DELPH-IN `.mem` model: weights for local trees under their ancestors.

use std::sync::Arc;

use super::mem_forest::{LimitCheck, LocalTree, MemForest};
use crate::engine::forest::{Derivation, EdgeLabel, Forest};
use crate::engine::grammar::{CompiledMem, Grammar, MemLabel, MemTable};
use crate::engine::lexical::Lattice;
use crate::engine::unify::LimitError;
use crate::error::{Result, Source};

#[derive(Clone)]
pub struct Mem {
    storage: Storage,
    /// Indexed by rule id.
    rule_labels: Vec<MemLabel>,
}

#[derive(Clone)]
enum Storage {
    Image(Grammar),
    Memory(Arc<CompiledMem>),
}

impl Mem {
    /// The model in the image of `grammar`, if it has one.
    pub fn from_grammar(grammar: &Grammar) -> Option<Self> {
        grammar.mem_table().map(|_| Self::new(Storage::Image(grammar.clone()), grammar))
    }

    /// Compiles the `.mem` text in `source` for use with `grammar`.
    pub fn read(source: &Source, grammar: &Grammar) -> Result<Self> {
        Ok(Self::new(Storage::Memory(Arc::new(CompiledMem::compile(source)?)), grammar))
    }

    fn new(storage: Storage, grammar: &Grammar) -> Self {
        let labels = grammar.rules().map(|(_, rule)| MemLabel::from_name(rule.name()));
        Self { storage, rule_labels: labels.collect() }
    }

    /// Whether `grammar` has enough of the model's rules for it to be useful.
    pub fn fits(&self, grammar: &Grammar) -> bool {
        match &self.storage {
            Storage::Image(_) => true,
            Storage::Memory(mem) => mem.matches_rules(grammar.rules().map(|(_, rule)| rule.name())),
        }
    }

    /// Returns a warning if a model from a file has weights for rules that `grammar` lacks. For the
    /// model in an image, that warning is one of the grammar's.
    pub fn check_rules(&self, grammar: &Grammar) -> Option<String> {
        let Storage::Memory(mem) = &self.storage else { return None };
        mem.check_rules(grammar.rules().map(|(_, rule)| rule.name()))
    }

    pub fn table(&self) -> MemTable<'_> {
        match &self.storage {
            Storage::Image(grammar) => grammar.mem_table().expect("`from_grammar` found a table"),
            Storage::Memory(mem) => MemTable::new(&mem.words),
        }
    }

    /// Returns the label of a node that `step` built.
    pub fn get_label(&self, step: EdgeLabel, grammar: &Grammar) -> MemLabel {
        match step {
            EdgeLabel::Rule(rule) => self.rule_labels[rule.index()],
            _ => MemLabel::from_name(get_name(step, grammar)),
        }
    }

    /// Calls `visit` with each local tree of `reading`, and its weight under its ancestors.
    pub fn describe(
        &self,
        reading: &Derivation,
        grammar: &Grammar,
        lattice: &Lattice,
        mut visit: impl FnMut(String, f64),
    ) {
        let table = self.table();
        let mut pending = vec![(reading, table.get_root_context(), Vec::<EdgeLabel>::new())];
        while let Some((tree, context, mut ancestors)) = pending.pop() {
            let get_label = |&step: &EdgeLabel| self.get_label(step, grammar);
            let get_text = |&step: &EdgeLabel| get_name(step, grammar).to_lowercase();
            let daughters = tree.daughters.iter().map(|daughter| daughter.label);
            let steps: Vec<EdgeLabel> = [tree.label].into_iter().chain(daughters).collect();
            let mut labels: LocalTree = steps.iter().map(get_label).collect();
            let mut names: Vec<String> = steps.iter().map(get_text).collect();
            if let EdgeLabel::Word { index, .. } = tree.label {
                let form = lattice.get_form(index);
                labels.push(MemLabel::from_form(&form));
                names.push(format!("{form:?}"));
            }
            let count =
                table.count_ancestors(context, &Vec::from_iter(ancestors.iter().map(get_label)));
            let path: Vec<String> =
                ["^".to_owned()].into_iter().chain(ancestors.iter().map(get_text)).collect();
            let text = format!("{} [{}]", path[path.len() - count..].join(" "), names.join(" "));
            let mut weight = 0.0;
            table.visit_weights(&labels, |weights| {
                weight += f64::from(table.get_weight(weights, context));
            });
            visit(text.trim().to_owned(), weight);
            ancestors.push(tree.label);
            let context = table.get_daughter_context(context, labels[0]);
            pending.extend(tree.daughters.iter().map(|tree| (&**tree, context, ancestors.clone())));
        }
    }

    /// Returns `forest` with the scores of this model.
    pub fn score<'a>(
        &'a self,
        forest: &'a Forest,
        grammar: &Grammar,
        lattice: &Lattice,
        check_limits: LimitCheck,
    ) -> Result<MemForest<'a>, LimitError> {
        let forms = (0..lattice.words.len() as u32).map(|index| lattice.get_form(index));
        let form_labels = forms.map(|form| MemLabel::from_form(&form)).collect();
        let get_label = |step| self.get_label(step, grammar);
        MemForest::new(self.table(), forest, get_label, form_labels, check_limits)
    }
}

fn get_name(step: EdgeLabel, grammar: &Grammar) -> &str {
    match step {
        EdgeLabel::Rule(rule) => grammar.rule(rule).name(),
        EdgeLabel::Word { entry, .. } => {
            grammar.hierarchy().name(grammar.entry(entry).lexical_type())
        }
        EdgeLabel::Glue | EdgeLabel::Gap => "",
    }
}
