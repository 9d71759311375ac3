//! Converts the derivation of a reading to UDF, as a tree or directly as text, and finds a UDF
//! derivation in a forest.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::analysis::Analysis;
use super::reading::Reading;
use crate::engine::forest::{Derivation, EdgeLabel, Forest};
use crate::engine::lexical::InputToken;
use crate::formats::tsdb::{Terminal, Udf, UdfNode, UdfNodeHeader};

/// Writes the readings of one sentence in UDF.
#[derive(Default)]
pub struct UdfWriter {
    pub with_entry_types: bool,
    pub with_rule_types: bool,
    last_id: i64,
    /// The text of each terminal that has been written, by its start vertex and its label.
    terminals: FxHashMap<(u32, EdgeLabel), String>,
}

impl UdfWriter {
    pub fn write(&mut self, reading: Reading, text: &mut String) {
        self.last_id = 0;
        self.write_node(reading, reading.derivation(), text);
    }

    fn write_node(&mut self, reading: Reading, tree: &Derivation, text: &mut String) {
        self.build_heading(reading, tree).write(text);
        reading.for_each_daughter(tree, |daughter| {
            text.push(' ');
            self.write_node(reading, daughter, text);
        });
        if tree.daughters.is_empty() {
            text.push_str(self.terminals.entry((tree.start, tree.label)).or_insert_with(|| {
                let mut terminal_text = " ".to_owned();
                reading.build_terminal(tree).write(&mut terminal_text);
                terminal_text
            }));
        }
        text.push(')');
    }

    fn build_node(&mut self, reading: Reading, tree: &Derivation) -> UdfNode {
        let UdfNodeHeader { id, entity, entity_type, score, span } =
            self.build_heading(reading, tree);
        let mut daughters = Vec::new();
        reading
            .for_each_daughter(tree, |daughter| daughters.push(self.build_node(reading, daughter)));
        let terminals = Vec::from_iter(daughters.is_empty().then(|| reading.build_terminal(tree)));
        let (entity, entity_type) = (entity.into(), entity_type.map(String::from));
        UdfNode { id, entity, entity_type, score, span, daughters, terminals }
    }

    fn build_heading<'a>(&mut self, reading: Reading<'a>, tree: &Derivation) -> UdfNodeHeader<'a> {
        let grammar = reading.parser().grammar();
        let get_number = |vertex: u32| reading.analysis.vertex_numbers[vertex as usize] as usize;
        let type_id = match tree.label {
            EdgeLabel::Word { entry, .. } if self.with_entry_types => {
                Some(grammar.entry(entry).lexical_type())
            }
            EdgeLabel::Rule(rule) if self.with_rule_types => Some(
                grammar
                    .get_root_node(grammar.get_structure(&grammar.rule(rule).instance))
                    .type_id(),
            ),
            _ => None,
        };
        self.last_id += 1;
        UdfNodeHeader {
            id: self.last_id,
            entity: reading.get_node_name(tree),
            entity_type: type_id.map(|type_id| grammar.hierarchy().name(type_id)),
            score: reading.get_node_score(tree),
            span: get_number(tree.start)..get_number(tree.end),
        }
    }
}

impl Reading<'_> {
    /// Returns the derivation with the names of its rules and entries,
    /// without its root condition. It displays as UDF.
    pub fn udf(self) -> Udf {
        Udf { root: None, top: UdfWriter::default().build_node(self, self.derivation()) }
    }

    fn build_terminal(self, tree: &Derivation) -> Terminal {
        let EdgeLabel::Word { index, .. } = tree.label else {
            return Terminal { form: self.get_node_text(tree), tokens: Vec::new() };
        };
        let lattice = &self.analysis.lattice;
        let tokens = lattice.get_word_tokens(index).filter_map(|token| {
            let id = lattice.get_first_mapped_id() as i64 + i64::from(token.id);
            Some((id, self.analysis.format_token(token)?.to_owned()))
        });
        Terminal { form: lattice.get_form(index), tokens: tokens.collect() }
    }
}

impl Analysis {
    /// Returns the feature structure of `token` as derivations give it, if it has one.
    pub(crate) fn format_token<'a>(&self, token: &'a InputToken) -> Option<&'a str> {
        self.parser.lexical().format_token(token, &self.strings)
    }

    /// Returns the trees of `forest`, a forest of this sentence, that have the names and spans of
    /// `top`.
    pub(crate) fn select_derivation(&self, forest: &Forest, top: &UdfNode) -> Forest {
        let grammar = self.parser.grammar();
        let get_address = |node: &UdfNode| std::ptr::from_ref(node).addr();
        let nodes_by_span: FxHashMap<_, _> =
            top.nodes().into_group_map_by(|node| node.span.clone()).into_iter().collect();
        // The state of a forest node is the address of the subtree of `top` that it matches.
        let split = forest.split_nodes(|id, index, daughter_states: &[&usize]| {
            let name = match forest.hyperedges()[index].label {
                EdgeLabel::Word { entry, .. } => grammar.entry(entry).name(),
                EdgeLabel::Rule(rule) => grammar.rule(rule).name(),
                EdgeLabel::Glue | EdgeLabel::Gap => return None,
            };
            let [start, end] = [forest.get_node(id).start, forest.get_node(id).end]
                .map(|vertex| self.vertex_numbers[vertex as usize] as usize);
            let node = nodes_by_span.get(&(start..end))?.iter().find(|node| {
                let daughters = node.daughters.iter().map(get_address);
                daughters.eq(daughter_states.iter().map(|&&state| state))
                    && node.entity.to_lowercase() == name.to_lowercase()
            })?;
            Some(get_address(node))
        });
        let mut roots = split.forest.roots.clone();
        roots.retain(|root| split.states[root.index()] == get_address(top));
        split.forest.filter_hyperedges(&roots, |_| true).0
    }
}
