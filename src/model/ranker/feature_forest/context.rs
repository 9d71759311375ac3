//! The per-sentence data that feature templates read, besides the forest.

use rustc_hash::FxHashMap;

use crate::engine::chart::ChartParser;
use crate::engine::forest::{EdgeLabel, Forest, SignId};
use crate::engine::grammar::RuleId;
use crate::ml::{Symbol, SymbolTable};
use crate::model::ranker::sentence::SentenceContext;
use crate::model::schemata::{Schemata, SignCategory};
use crate::model::span_model::SpanPrior;

/// The features of one word of the lattice.
#[derive(Clone, Copy, Default)]
pub struct WordFeatures {
    pub lexical_type: Symbol,
    pub entry: Symbol,
    /// Two flags: whether the entry is generic, and whether it covers several tokens.
    pub entry_kind: Symbol,
    pub is_function_word: bool,
    /// The supertagger's log probability.
    pub log_probability: f32,
}

pub struct ForestContext<'a> {
    pub(super) span_prior: &'a SpanPrior,
    /// Indexed like the words of the lattice.
    pub(super) words: Vec<WordFeatures>,
    pub(super) rule_log_probabilities: &'a FxHashMap<(u32, RuleId), f32>,
    pub(super) categories: FxHashMap<SignId, SignCategory>,
    pub(super) root_signs: Vec<SignId>,
}

impl<'a> ForestContext<'a> {
    /// `forest` must be an exact forest of the last chart of `worker`.
    pub fn new(
        schemata: &Schemata,
        worker: &ChartParser,
        forest: &Forest,
        sentence: SentenceContext<'a>,
        symbols: &SymbolTable,
    ) -> Self {
        let grammar = worker.grammar();
        let mut words = vec![WordFeatures::default(); sentence.lattice.words.len()];
        let mut categories = FxHashMap::default();
        for id in forest.node_ids() {
            let node = forest.get_node(id);
            for hyperedge in forest.get_hyperedges(id) {
                if let EdgeLabel::Word { index, entry } = hyperedge.label {
                    let is_function_word = schemata.is_function_word(entry);
                    let (entry, is_multiword) = (grammar.entry(entry), node.end - node.start > 1);
                    words[index as usize] = WordFeatures {
                        lexical_type: symbols
                            .intern(grammar.hierarchy().name(entry.lexical_type())),
                        entry: symbols.intern(entry.name()),
                        entry_kind: Symbol::from_number(
                            usize::from(entry.is_generic()) + 2 * usize::from(is_multiword),
                        ),
                        is_function_word,
                        log_probability: sentence.get_log_probability(index),
                    };
                }
            }
            if !matches!(forest.get_hyperedges(id)[0].label, EdgeLabel::Glue | EdgeLabel::Gap) {
                categories.entry(node.sign).or_insert_with(|| {
                    schemata.compute_category(
                        grammar.get_root_node(worker.get_sign(node.sign)),
                        symbols,
                    )
                });
            }
        }
        let root_signs = forest.roots.iter().map(|&root| forest.get_node(root).sign).collect();
        let SentenceContext { span_prior, rule_log_probabilities, .. } = sentence;
        Self { span_prior, words, rule_log_probabilities, categories, root_signs }
    }
}
