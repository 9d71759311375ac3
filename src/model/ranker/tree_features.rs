//! The features of a whole derivation, by which the chart model's best readings are reranked.

use smallvec::SmallVec;

use crate::engine::forest::{Derivation, EdgeLabel};
use crate::engine::grammar::{EntryId, Grammar};
use crate::ml::{FeatureSink, Symbol, SymbolTable, add_features};
use crate::model::feature_group::FeatureGroup;
use crate::model::schemata::Schemata;

pub struct TreeFeatureExtractor<'a> {
    grammar: &'a Grammar,
    schemata: &'a Schemata,
    symbols: &'a SymbolTable,
    /// The lower-case tokens of the sentence.
    tokens: Vec<Symbol>,
}

#[derive(Clone, Copy, Default)]
struct PhraseSummary {
    /// The rule at the top, or the lexical type of a bare word.
    label: Symbol,
    head_word: Symbol,
    head_type: Symbol,
    head_position: u32,
    first_type: Symbol,
    last_type: Symbol,
}

/// The labels of a node's parent and grandparent.
type Ancestors = [Symbol; 2];

impl<'a> TreeFeatureExtractor<'a> {
    pub fn new<'t>(
        grammar: &'a Grammar,
        schemata: &'a Schemata,
        symbols: &'a SymbolTable,
        tokens: impl Iterator<Item = &'t str>,
    ) -> Self {
        let tokens = tokens.map(|token| symbols.intern(&token.to_lowercase())).collect();
        Self { grammar, schemata, symbols, tokens }
    }

    pub fn add_tree_features(&self, tree: &Derivation, sink: &mut impl FeatureSink) {
        self.add_node(tree, Ancestors::default(), &mut Default::default(), sink);
    }

    /// Returns [`Symbol::NONE`] outside the sentence.
    fn get_token(&self, index: u32) -> Symbol {
        self.tokens.get(index as usize).copied().unwrap_or_default()
    }

    /// `previous_types` are those of the two words before `tree`, nearest first.
    fn add_node(
        &self,
        tree: &Derivation,
        [parent, grandparent]: Ancestors,
        previous_types: &mut [Symbol; 2],
        sink: &mut impl FeatureSink,
    ) -> PhraseSummary {
        let schema = match tree.label {
            EdgeLabel::Rule(rule) => self.schemata.rule(rule),
            EdgeLabel::Word { entry, .. } => {
                return self.add_word(tree, entry, [parent, grandparent], previous_types, sink);
            }
            EdgeLabel::Glue | EdgeLabel::Gap => {
                for fragment in &tree.daughters {
                    self.add_node(fragment, Ancestors::default(), previous_types, sink);
                }
                return PhraseSummary::default();
            }
        };
        let rule = schema.name;
        let daughters: SmallVec<PhraseSummary, 2> = (tree.daughters.iter())
            .map(|daughter| self.add_node(daughter, [rule, parent], previous_types, sink))
            .collect();
        let (head, first, last) =
            (daughters[schema.head_daughter], daughters[0], daughters[daughters.len() - 1]);
        add_features!(sink, FeatureGroup::Schemata;
            "rule first last" => [rule, first.label, last.label],
            "parent rule first last" => [parent, rule, first.label, last.label],
            "grandparent parent rule" => [grandparent, parent, rule],
            "grandparent parent rule first last" =>
                [grandparent, parent, rule, first.label, last.label],
            "rule first" => [rule, first.label],
            "rule last" => [rule, last.label],
        );
        add_features!(sink, FeatureGroup::LexicalTypes;
            "parent rule head.type" => [parent, rule, head.head_type],
            "parent rule head.word" => [parent, rule, head.head_word],
        );
        for (index, dependent) in daughters.iter().enumerate() {
            if index != schema.head_daughter {
                add_dependency_features(rule, head, *dependent, sink);
            }
        }
        if daughters.len() > 1 {
            let (start, split, end) = (tree.start, tree.daughters[0].end, tree.end);
            let [left_length, right_length] =
                [split - start, end - split].map(|length| Symbol::from_length(length as usize));
            add_features!(sink, FeatureGroup::Spans;
                "rule lengths" => [rule, left_length, right_length],
                "rule previous first" =>
                    [rule, self.get_token(start.wrapping_sub(1)), self.get_token(start)],
                "rule next" => [rule, self.get_token(end)],
                "rule words at split" => [rule, self.get_token(split - 1), self.get_token(split)],
                "rule outer types" => [rule, first.first_type, last.last_type],
                "rule inner types" => [rule, first.last_type, last.first_type],
                "rule first types" => [rule, first.first_type, last.first_type],
                "rule last types" => [rule, first.last_type, last.last_type],
            );
        }
        PhraseSummary {
            label: rule,
            first_type: first.first_type,
            last_type: last.last_type,
            ..head
        }
    }

    fn add_word(
        &self,
        tree: &Derivation,
        entry: EntryId,
        [parent, grandparent]: Ancestors,
        previous_types: &mut [Symbol; 2],
        sink: &mut impl FeatureSink,
    ) -> PhraseSummary {
        let entry = self.grammar.entry(entry);
        let name = self.symbols.intern(entry.name());
        let lexical_type = self.symbols.intern(self.grammar.hierarchy().name(entry.lexical_type()));
        let [previous, before_previous] = *previous_types;
        add_features!(sink, FeatureGroup::LexicalTypes;
            "entry" => [name],
            "entry parent" => [name, parent],
            "type parent grandparent" => [lexical_type, parent, grandparent],
            "previous.type type" => [previous, lexical_type],
            "previous.types type" => [before_previous, previous, lexical_type],
            "previous.word entry" => [self.get_token(tree.start.wrapping_sub(1)), name],
            "entry next.word" => [name, self.get_token(tree.end)],
        );
        *previous_types = [lexical_type, previous];
        PhraseSummary {
            label: lexical_type,
            head_word: self.get_token(tree.end - 1),
            head_type: lexical_type,
            head_position: tree.start,
            first_type: lexical_type,
            last_type: lexical_type,
        }
    }
}

fn add_dependency_features(
    rule: Symbol,
    head: PhraseSummary,
    dependent: PhraseSummary,
    sink: &mut impl FeatureSink,
) {
    add_features!(sink, FeatureGroup::Pairs;
        "rule head.word dependent.word" => [rule, head.head_word, dependent.head_word],
        "rule head.word dependent.type" => [rule, head.head_word, dependent.head_type],
        "rule head.type dependent.word" => [rule, head.head_type, dependent.head_word],
        "rule head.type dependent.type" => [rule, head.head_type, dependent.head_type],
    );
    let distance =
        Symbol::from_length(head.head_position.abs_diff(dependent.head_position) as usize);
    add_features!(sink, FeatureGroup::Distance;
        "rule dependent.type distance" => [rule, dependent.head_type, distance],
        "rule head.type distance" => [rule, head.head_type, distance],
    );
}
