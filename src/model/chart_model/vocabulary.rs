//! The classes that the chart model predicts, and the embedding row of each feature.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::engine::forest::{Derivation, EdgeLabel};
use crate::engine::grammar::{EntryId, Grammar, RuleId};
use crate::engine::lexical::RuleChain;
use crate::ml::Symbol;

/// A supertag as a model stores it. Rules are listed innermost first.
#[derive(
    Clone,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    rkyv::Archive,
    rkyv::Serialize,
    rkyv::Deserialize,
)]
pub struct SupertagName {
    #[serde(rename = "type")]
    pub lexical_type: String,
    /// The rules that the spelling of the word requires.
    #[serde(rename = "spelling")]
    pub orthographic_rules: Vec<String>,
    #[serde(rename = "rules")]
    pub rules: Vec<String>,
}

/// The names of a model's classes. A class's index is its position.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct ClassNames {
    #[serde(rename = "supertags")]
    pub supertags: Vec<SupertagName>,
    /// The parts of speech of unknown words.
    #[serde(rename = "tags")]
    pub tags: Vec<String>,
    /// Class 0 is the inside of a multiword entry or of a flat phrase, and these follow it.
    #[serde(rename = "branching")]
    pub branching_rules: Vec<String>,
    /// Class 0 ends a chain of unary rules, and these follow it.
    #[serde(rename = "unary")]
    pub unary_rules: Vec<String>,
}

pub struct ChartVocabulary {
    pub(super) grammar: Grammar,
    pub(super) names: ClassNames,
    /// The key of each embedding row.
    pub(super) keys: Vec<Symbol>,
    rows: FxHashMap<Symbol, u32>,
    rule_symbols: Vec<Symbol>,
    /// By rule id, the class of a phrasal rule that the model knows.
    rule_classes: Vec<Option<usize>>,
    /// The chains of lexical rules of each pair of a lexical type and orthographic rules.
    chains: FxHashMap<Symbol, Vec<RuleChain>>,
}

/// Returns the key of the embedding of the lower-case `word`.
pub fn compute_word_key(word: &str) -> Symbol {
    Symbol::from_text("word").combine(Symbol::from_text(word))
}

/// If `tree` is a word under lexical rules, returns its index in the lattice, its entry and those
/// rules, innermost first.
pub fn split_lexical_rules(
    grammar: &Grammar,
    tree: &Derivation,
) -> Option<(u32, EntryId, RuleChain)> {
    match tree.label {
        EdgeLabel::Word { index, entry } => Some((index, entry, RuleChain::new())),
        EdgeLabel::Rule(rule) if grammar.rule(rule).is_lexical => {
            let (index, entry, mut rules) = split_lexical_rules(grammar, tree.daughters.first()?)?;
            rules.push(rule);
            Some((index, entry, rules))
        }
        _ => None,
    }
}

impl ChartVocabulary {
    /// Creates a vocabulary of `supertags`, `tags` and all phrasal rules of `grammar`, without
    /// embedding rows.
    pub fn new(grammar: &Grammar, supertags: Vec<SupertagName>, tags: Vec<String>) -> Self {
        let list_rules = |is_unary| {
            let rules = grammar.rules().map(|(_, rule)| rule);
            let rules = rules.filter(|rule| !rule.is_lexical && (rule.arity() == 1) == is_unary);
            rules.map(|rule| rule.name().to_lowercase()).collect()
        };
        let (branching_rules, unary_rules) = (list_rules(false), list_rules(true));
        Self::resolve_names(grammar, ClassNames { supertags, tags, branching_rules, unary_rules })
    }

    /// Names that `grammar` does not define are ignored, so that a model survives edits to it.
    pub(super) fn resolve_names(grammar: &Grammar, names: ClassNames) -> Self {
        let rule_names: Vec<_> =
            grammar.rules().map(|(_, rule)| rule.name().to_lowercase()).collect();
        let rule_ids: FxHashMap<&str, RuleId> =
            rule_names.iter().zip(0..).map(|(name, id)| (&**name, RuleId(id))).collect();
        let mut rule_classes = vec![None; rule_names.len()];
        for (class_names, is_unary) in [(&names.branching_rules, false), (&names.unary_rules, true)]
        {
            for (name, class) in class_names.iter().zip(1..) {
                if let Some(&id) = rule_ids.get(&**name)
                    && (grammar.rule(id).arity() == 1) == is_unary
                {
                    rule_classes[id.index()] = Some(class);
                }
            }
        }
        let mut chains = FxHashMap::<_, Vec<_>>::default();
        for SupertagName { lexical_type, orthographic_rules, rules } in &names.supertags {
            let spelling = orthographic_rules.iter().map(|name| Symbol::from_text(name));
            let key = Symbol::from_text(lexical_type).combine(combine_symbols(spelling));
            let chain = rules.iter().map(|name| rule_ids.get(&**name).copied());
            chains.entry(key).or_default().extend(chain.collect::<Option<RuleChain>>());
        }
        Self {
            grammar: grammar.clone(),
            keys: Vec::new(),
            rows: FxHashMap::default(),
            rule_symbols: rule_names.iter().map(|name| Symbol::from_text(name)).collect(),
            rule_classes,
            chains,
            names,
        }
    }

    /// Gives one embedding row to each of `keys`.
    pub fn with_keys(self, keys: Vec<Symbol>) -> Self {
        Self { rows: keys.iter().copied().zip(0..).collect(), keys, ..self }
    }

    #[inline]
    pub fn find_row(&self, key: Symbol) -> Option<u32> {
        self.rows.get(&key).copied()
    }

    #[inline]
    pub(super) fn get_rule_class(&self, rule: RuleId) -> Option<usize> {
        self.rule_classes[rule.index()]
    }

    pub(super) fn hash_rules(&self, rules: &[RuleId]) -> Symbol {
        combine_symbols(rules.iter().map(|rule| self.rule_symbols[rule.index()]))
    }

    /// Returns the chains that training saw on `lexical_type`. `spelling` is the hash of the
    /// word's orthographic rules.
    pub(super) fn get_chains(&self, lexical_type: Symbol, spelling: Symbol) -> &[RuleChain] {
        self.chains.get(&lexical_type.combine(spelling)).map_or(&[], Vec::as_slice)
    }
}

fn combine_symbols(symbols: impl Iterator<Item = Symbol>) -> Symbol {
    symbols.fold(Symbol::NONE, Symbol::combine)
}
