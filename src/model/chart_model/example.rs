//! A training sentence of the chart model, with its derivations as lists of decisions.

use fastrand::Rng;
use itertools::Itertools;

use super::arcs::get_head_class;
use super::encoding::{EncodedSentence, SupertagClass};
use super::input::ChartInput;
use super::network::{DecisionKind, PhraseDecision};
use super::vocabulary::{ChartVocabulary, split_lexical_rules};
use crate::engine::forest::{Derivation, EdgeLabel, Forest};
use crate::model::schemata::Schemata;

/// The decisions of one derivation.
#[derive(Default)]
pub(super) struct TreeDecisions {
    /// For each token, the index of its candidate.
    pub supertags: Vec<usize>,
    /// For each token, the class of its head. It is empty if the network has no arcs.
    pub heads: Vec<usize>,
    pub spans: Vec<(usize, usize)>,
    /// Each decision with its class.
    pub rules: Vec<(PhraseDecision, usize)>,
}

pub struct ChartExample {
    pub(super) sentence: EncodedSentence,
    /// The gold derivation, and then the readings that it must outscore.
    pub(super) trees: Vec<TreeDecisions>,
    /// The index and the gold tag class of each unknown token.
    pub(super) tags: Vec<(usize, usize)>,
}

impl ChartExample {
    /// `trees` are derivations over the words of `input`: the gold, and then wrong readings.
    /// `schemata` are needed if the network has arcs.
    pub fn new<'a>(
        vocabulary: &ChartVocabulary,
        schemata: Option<&Schemata>,
        input: &ChartInput,
        trees: impl IntoIterator<Item = &'a Derivation>,
    ) -> Self {
        let sentence = vocabulary.encode_sentence(input);
        let list_decisions = |tree: &Derivation| {
            let heads = schemata.map(|schemata| list_heads(schemata, tree)).unwrap_or_default();
            let mut decisions = TreeDecisions { heads, ..TreeDecisions::default() };
            decisions.add_phrase(vocabulary, &sentence, tree);
            decisions
        };
        let trees = Vec::from_iter(trees.into_iter().map(list_decisions));
        let find_tag_class = |token_index: usize| {
            let candidates = &sentence.tokens[token_index + 1].candidates;
            let gold_tag =
                &input.words[candidates[trees[0].supertags[token_index]].word].required_tag;
            let index = vocabulary.names.tags.iter().position(|tag| Some(tag) == gold_tag.as_ref());
            (token_index, index.map_or(0, |index| index + 1))
        };
        let tags = input.tokens.iter().positions(|token| token.is_unknown).map(find_tag_class);
        Self { tags: tags.collect(), trees, sentence }
    }

    /// Hides each feature of each token with probability `feature_rate`, and all tags of the
    /// grammar's tagger with probability `tag_rate`.
    pub fn drop_features(&mut self, feature_rate: f32, tag_rate: f32, rng: &mut Rng) {
        let hides_tags = rng.f32() < tag_rate;
        for token in &mut self.sentence.tokens {
            token.rows.retain(|_| rng.f32() >= feature_rate);
            token.tag_row.take_if(|_| hides_tags);
        }
    }
}

fn list_heads(schemata: &Schemata, tree: &Derivation) -> Vec<usize> {
    let (mut forest, mut heads) = (Forest::default(), vec![0; tree.end as usize]);
    forest.add_tree(tree);
    schemata.for_each_arc(&forest, heads.len(), |_, dependent, head| {
        heads[dependent as usize] = get_head_class(head);
    });
    heads
}

impl TreeDecisions {
    /// Adds the decisions of `tree`, which is not the daughter of a unary rule.
    fn add_phrase(
        &mut self,
        vocabulary: &ChartVocabulary,
        sentence: &EncodedSentence,
        tree: &Derivation,
    ) {
        let (start, end) = (tree.start as usize, tree.end as usize);
        let get_class = |tree: &Derivation| match tree.label {
            EdgeLabel::Rule(rule) => vocabulary.get_rule_class(rule),
            _ => None,
        };
        let (mut base, mut class) = (tree, 0);
        loop {
            let previous_class = get_class(base).filter(|_| base.daughters.len() == 1);
            let kind = DecisionKind::Unary { previous_class: previous_class.unwrap_or(0) };
            self.rules.push((PhraseDecision { start, end, kind }, class));
            let Some(previous_class) = previous_class else { break };
            (base, class) = (&base.daughters[0], previous_class);
        }
        let Some((word, _, rules)) = split_lexical_rules(&vocabulary.grammar, base) else {
            let starts = base.daughters.iter().map(|daughter| daughter.start as usize);
            self.add_splits(starts, end, get_class(base).unwrap_or(0));
            base.daughters.iter().for_each(|tree| self.add_phrase(vocabulary, sentence, tree));
            return;
        };
        self.add_splits(start..end, end, 0);
        let (word, seen_class) =
            (sentence.representatives[word as usize], SupertagClass::Chain(rules));
        for token in &sentence.tokens[start + 1..=end] {
            // A word's chains precede its other class.
            let index = token.candidates.iter().position(|candidate| {
                let is_chain = matches!(candidate.class, SupertagClass::Chain(_));
                candidate.word == word && (!is_chain || candidate.class == seen_class)
            });
            self.supertags.push(index.expect("each word has a class without a chain"));
        }
    }

    /// Adds a right-branching tree over the parts that begin at `starts`. Its top has `class`.
    fn add_splits(&mut self, starts: impl Iterator<Item = usize>, end: usize, mut class: usize) {
        for (start, split) in starts.tuple_windows() {
            self.spans.push((start, end));
            let decision = PhraseDecision { start, end, kind: DecisionKind::Branching { split } };
            self.rules.push((decision, std::mem::take(&mut class)));
        }
    }
}
