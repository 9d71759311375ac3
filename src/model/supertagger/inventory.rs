//! The supertags of each lexical entry, computed on first use.

use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::engine::chart;
use crate::engine::grammar::{EntryId, Grammar, RuleId};
use crate::engine::lexical::{self, LexicalAnalyzer, MorphAnalysis, RuleChain};
use crate::engine::tfs::{Feature, Node, Unifier};
use crate::error::Result;

/// An output class of the model: a lexical type, a rule chain, a part of speech or a status. A
/// supertag's score is the sum of the scores of its labels.
pub type LabelId = u16;

/// The labels below this are unnamed. They encode a candidate's lexicon status: its source, and how
/// frequent its type is for its stem.
pub const STATUS_LABEL_COUNT: LabelId = 64;

pub struct Supertag {
    /// The lexical rules, outermost first.
    pub rules: SmallVec<RuleId, 4>,
    pub lexical_type: LabelId,
    /// The part of speech, or the lexical type if the grammar has no parts of speech.
    pub pos: LabelId,
    /// The label of the whole supertag, which is equal for equivalent supertags of different
    /// entries.
    pub name: LabelId,
    /// The labels whose scores are summed.
    pub scored_labels: SmallVec<LabelId, 4>,
}

/// A range of indices for [`SupertagInventory::get_supertag`].
pub type SupertagRange = Range<u32>;

pub struct SupertagInventory {
    supertags: Vec<Supertag>,
    label_names: IndexSet<String, FxBuildHasher>,
    /// The supertags of each entry under each chain of spelling rules.
    supertags_by_word: FxHashMap<(EntryId, RuleChain), SupertagRange>,
    /// The open-type entries that can undergo each chain of spelling rules.
    open_entries: FxHashMap<RuleChain, Arc<[(EntryId, SupertagRange)]>>,
    tag_path: Option<Vec<Feature>>,
    unifier: Option<Unifier>,
}

/// The per-thread state that supertagging borrows.
pub struct TaggingContext<'a> {
    pub lexical: &'a LexicalAnalyzer,
    pub scratch: &'a mut lexical::LexicalCache,
    pub chart: &'a mut chart::ChartParser,
    pub inventory: &'a mut SupertagInventory,
}

impl SupertagInventory {
    /// `label_names` are a model's labels in id order. New labels get the following ids.
    pub(super) fn new<'a>(grammar: &Grammar, label_names: impl Iterator<Item = &'a str>) -> Self {
        Self {
            supertags: Vec::new(),
            label_names: label_names.map(String::from).collect(),
            supertags_by_word: FxHashMap::default(),
            open_entries: FxHashMap::default(),
            tag_path: grammar.resolve_path(&grammar.config().tag_path),
            unifier: None,
        }
    }

    pub(super) fn label_count(&self) -> usize {
        usize::from(STATUS_LABEL_COUNT) + self.label_names.len()
    }

    pub(super) fn label_names(&self) -> impl Iterator<Item = &str> {
        self.label_names.iter().map(String::as_str)
    }

    pub(super) fn get_label_name(&self, label: LabelId) -> &str {
        let index = label.checked_sub(STATUS_LABEL_COUNT).map(usize::from);
        index.and_then(|index| self.label_names.get_index(index)).map_or("", String::as_str)
    }

    pub(super) fn get_supertag(&self, index: u32) -> &Supertag {
        &self.supertags[index as usize]
    }

    pub(super) fn get_supertags(&self, range: &SupertagRange) -> &[Supertag] {
        &self.supertags[range.start as usize..range.end as usize]
    }

    /// Returns the id of the label `name`. All labels beyond the id range share [`LabelId::MAX`].
    fn intern_label(&mut self, name: &str) -> LabelId {
        let index = self.label_names.get_index_of(name);
        let index = index.unwrap_or_else(|| self.label_names.insert_full(name.to_owned()).0);
        LabelId::try_from(index + usize::from(STATUS_LABEL_COUNT)).unwrap_or(LabelId::MAX)
    }

    fn add_supertag(&mut self, grammar: &Grammar, entry: EntryId, rules: SmallVec<RuleId, 4>) {
        let type_name = grammar.hierarchy().name(grammar.entry(entry).lexical_type());
        let pos_name = self.find_pos(grammar, entry, &rules).unwrap_or(type_name);
        let rule_names = rules.iter().rev().map(|&rule| grammar.rule(rule).name()).join(" ");
        let name = self.intern_label(&format!("{type_name} {rule_names} {pos_name}"));
        let (lexical_type, pos) = (self.intern_label(type_name), self.intern_label(pos_name));
        let mut scored_labels = SmallVec::from(&[lexical_type, pos]);
        scored_labels.dedup();
        // A single rule is usually redundant with the part of speech, if the grammar has one.
        if rules.len() > usize::from(pos != lexical_type) {
            scored_labels.push(self.intern_label(&rule_names));
        }
        self.supertags.push(Supertag { rules, lexical_type, pos, name, scored_labels });
    }

    /// Returns the part of speech of the outermost of `rules` that has one, or else that of
    /// `entry`.
    fn find_pos<'g>(
        &mut self,
        grammar: &'g Grammar,
        entry: EntryId,
        rules: &[RuleId],
    ) -> Option<&'g str> {
        let tag_path = self.tag_path.as_deref()?;
        let read_pos = |node: Node| {
            let value = node.follow_path(tag_path)?.type_id();
            grammar.hierarchy().is_string(value).then(|| grammar.hierarchy().name(value))
        };
        let read_rule_pos = |&rule: &RuleId| {
            read_pos(grammar.get_root_node(grammar.get_structure(&grammar.rule(rule).instance)))
        };
        rules.iter().find_map(read_rule_pos).or_else(|| {
            let unifier = self.unifier.get_or_insert_with(|| grammar.create_unifier());
            unifier.clear();
            let root = grammar.entry(entry).load(unifier)?;
            read_pos(unifier.get_node(root))
        })
    }
}

impl TaggingContext<'_> {
    /// Returns the supertags of `entry`. They are empty if it cannot undergo `spelling_rules`.
    pub(super) fn find_supertags(
        &mut self,
        entry: EntryId,
        spelling_rules: &RuleChain,
    ) -> Result<SupertagRange> {
        let key = (entry, spelling_rules.clone());
        if let Some(cached) = self.inventory.supertags_by_word.get(&key) {
            return Ok(cached.clone());
        }
        let items = self.chart.inflect_entry(entry, spelling_rules)?;
        let start = self.inventory.supertags.len() as u32;
        for item in &items.complete {
            self.inventory.add_supertag(
                self.chart.grammar(),
                entry,
                items.iterate_rules(item).collect(),
            );
        }
        let range = start..self.inventory.supertags.len() as u32;
        self.inventory.supertags_by_word.insert(key, range.clone());
        Ok(range)
    }

    /// Returns the open-type entries that can undergo `spelling_rules`, with their supertags.
    pub(super) fn find_open_entries(
        &mut self,
        spelling_rules: &RuleChain,
    ) -> Result<Arc<[(EntryId, SupertagRange)]>> {
        if let Some(cached) = self.inventory.open_entries.get(spelling_rules) {
            return Ok(cached.clone());
        }
        let mut entries = Vec::new();
        for entry in self.chart.grammar().clone().open_entries() {
            entries.push((entry, self.find_supertags(entry, spelling_rules)?));
        }
        entries.retain(|(_, supertags)| !supertags.is_empty());
        Ok(self
            .inventory
            .open_entries
            .entry(spelling_rules.clone())
            .or_insert(entries.into())
            .clone())
    }

    /// Returns the morphological analyses of `form`.
    pub(super) fn analyze_form(&mut self, form: &str) -> Result<Arc<[MorphAnalysis]>> {
        self.lexical.analyze_form(self.scratch, form)
    }
}

/// Returns, for each rule chain in `analyses`, the analysis whose stem has the highest
/// `score_stem`. The shorter stem wins a tie.
pub fn select_best_stems(
    analyses: &[MorphAnalysis],
    score_stem: impl Fn(&str) -> u32,
) -> SmallVec<&MorphAnalysis, 4> {
    let compute_priority =
        |analysis: &MorphAnalysis| (score_stem(&analysis.stem), -(analysis.stem.len() as isize));
    let mut selected: SmallVec<&MorphAnalysis, 4> = SmallVec::new();
    for analysis in analyses {
        match selected.iter_mut().find(|best| best.rules == analysis.rules) {
            Some(best) if compute_priority(analysis) > compute_priority(best) => *best = analysis,
            Some(_) => {}
            None => selected.push(analysis),
        }
    }
    selected
}
