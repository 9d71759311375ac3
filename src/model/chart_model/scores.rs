//! The chart model's scores for one sentence.

use std::sync::Arc;

use super::encoding::{EncodedSentence, SupertagClass};
use super::input::ChartInput;
use super::model::ChartModel;
use super::network::{BatchVectors, DecisionKind, PhraseDecision, SentenceClassifier};
use crate::engine::grammar::RuleId;
use crate::engine::lexical::RuleChain;
use crate::ml::neural::Dropout;
use crate::model::span_model::{SpanTable, compute_span_probabilities, iterate_phrasal_spans};

/// The log probability of a rule that the grammar has gained since the model was trained.
const NEW_RULE_LOG_PROBABILITY: f32 = -5.0;

/// The log probabilities of one word with each chain of lexical rules.
#[derive(Clone, Default)]
pub(super) struct WordScores {
    pub chains: Vec<(RuleChain, f32)>,
    pub unseen_chain: f32,
}

pub struct ChartScores {
    pub(super) model: Arc<ChartModel>,
    vectors: BatchVectors,
    /// One per word of the lattice.
    pub(super) words: Vec<WordScores>,
    /// For each token, the log probability of each class of head. It is empty without arcs.
    pub(super) heads: Vec<Vec<f32>>,
    pub(super) span_scores: SpanTable<f32>,
    /// The negative log probability that each span is a phrase.
    pub(super) span_costs: SpanTable<f32>,
    /// The index of each unknown token that needs a part of speech, with the most probable one.
    pub predicted_tags: Vec<(usize, String)>,
}

impl ChartScores {
    pub fn new(model: &Arc<ChartModel>, input: &ChartInput) -> Self {
        let sentence = model.vocabulary.encode_sentence(input);
        let (network, weights) = (&model.network, model.weights());
        let (vectors, _) = network.forward(weights, &[&sentence], Dropout::default());
        let classifier =
            SentenceClassifier { network, weights, vectors: &vectors, sentence_index: 0 };
        let token_count = sentence.token_count();
        let scores = classifier.score_spans(token_count);
        let probabilities = compute_span_probabilities(token_count, scores.iter().copied());
        let [mut span_scores, mut span_costs] = [(); 2].map(|()| SpanTable::new(token_count, 0.0));
        for (span, score) in iterate_phrasal_spans(token_count).zip(scores) {
            span_scores[span] = score;
            span_costs[span] = -probabilities[span].clamp(f64::MIN_POSITIVE, 1.0).ln() as f32;
        }
        let predict_tag = |token_index: usize| {
            let scores = classifier.classify_token(token_index, &sentence.tag_rows);
            let class = (0..scores.len()).max_by(|&a, &b| scores[a].total_cmp(&scores[b]))?;
            Some((token_index, model.vocabulary.names.tags[class.checked_sub(1)?].clone()))
        };
        let unknown_tokens = (0..token_count).filter(|&index| input.tokens[index].is_unknown);
        Self {
            model: model.clone(),
            words: score_words(classifier, &sentence),
            heads: classifier.classify_heads(token_count),
            predicted_tags: unknown_tokens.filter_map(predict_tag).collect(),
            span_scores,
            span_costs,
            vectors,
        }
    }

    /// Returns the log probability that `word` undergoes exactly `rules`, innermost first.
    pub(super) fn score_supertag(&self, word: u32, rules: &[RuleId]) -> f32 {
        let WordScores { chains, unseen_chain } = &self.words[word as usize];
        let chain = chains.iter().find(|(chain, _)| chain[..] == *rules);
        chain.map_or(*unseen_chain, |&(_, score)| score)
    }

    /// Returns the log probability of each class of the decision `kind` about `start..end`.
    pub(super) fn classify_rule(&self, start: u32, end: u32, kind: DecisionKind) -> Vec<f32> {
        let (network, weights) = (&self.model.network, self.model.weights());
        SentenceClassifier { network, weights, vectors: &self.vectors, sentence_index: 0 }
            .classify_rule(PhraseDecision { start: start as usize, end: end as usize, kind })
    }

    /// Returns the decision about what follows the unary rule `previous`, or precedes all of them.
    pub(super) fn get_unary_decision(&self, previous: Option<RuleId>) -> DecisionKind {
        let class = previous.and_then(|rule| self.model.vocabulary.get_rule_class(rule));
        DecisionKind::Unary { previous_class: class.unwrap_or(0) }
    }

    /// Returns the element of `class_scores` for `rule`.
    #[inline]
    pub(super) fn select_rule_score(&self, class_scores: &[f32], rule: RuleId) -> f32 {
        let class = self.model.vocabulary.get_rule_class(rule);
        class.and_then(|class| class_scores.get(class).copied()).unwrap_or(NEW_RULE_LOG_PROBABILITY)
    }
}

fn score_words(classifier: SentenceClassifier, sentence: &EncodedSentence) -> Vec<WordScores> {
    let mut words = vec![WordScores::default(); sentence.representatives.len()];
    for token_index in 0..sentence.token_count() {
        let token = &sentence.tokens[token_index + 1];
        let scores = classifier.classify_token(token_index, &token.candidate_rows);
        for (candidate, score) in token.candidates.iter().zip(scores) {
            let word = &mut words[candidate.word];
            match &candidate.class {
                SupertagClass::Chain(rules) => word.chains.push((rules.clone(), score)),
                SupertagClass::UnseenChain => word.unseen_chain = score,
                SupertagClass::Continuation => {
                    word.chains.iter_mut().for_each(|(_, total)| *total += score);
                    word.unseen_chain += score;
                }
            }
        }
    }
    sentence.representatives.iter().map(|&index| words[index].clone()).collect()
}
