//! The supertag probabilities of a sentence's words, and the beam that prunes by them.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::candidates::{
    CandidateSource, CandidateWord, EntryCandidate, TokenCandidates, find_candidates,
};
use super::inventory::{LabelId, SupertagInventory, TaggingContext};
use super::model::SupertagModel;
use crate::engine::chart::{LexicalItem, LexicalItems};
use crate::engine::grammar::RuleId;
use crate::engine::lexical::{Lattice, LatticeWord};
use crate::error::Result;

/// A guess enters the lattice if its probability is at least this fraction of its token's highest.
const MIN_GUESS_RATIO: f32 = 1e-4;
/// The same threshold when no beam prunes the lattice afterwards.
const MIN_EXHAUSTIVE_GUESS_RATIO: f32 = 0.02;
/// The same for an acquired entry of a listed word, which may come from one misaligned gold sentence.
const MIN_EXHAUSTIVE_ACQUIRED_RATIO: f32 = 0.002;
/// The same threshold under `--strict`, where an improbable guess tends to license an error.
const MIN_STRICT_GUESS_RATIO: f32 = 0.1;
/// The floor on probabilities, which keeps their logarithms finite.
const MIN_PROBABILITY: f32 = 1e-7;

#[derive(Clone, Copy, Debug, Default)]
pub struct TaggingMode {
    /// A listed word keeps only its listed entries, and a guess needs a part of speech that a
    /// generic entry allows, so that the model licenses no ungrammatical sentence.
    pub is_strict: bool,
    /// Every word of the lattice will enter the chart.
    pub is_exhaustive: bool,
}

/// The supertagger's output for one sentence. All fields are empty without a model.
#[derive(Clone, Debug, Default)]
pub struct SupertagScores {
    /// One per word of the lattice.
    pub log_probabilities: Vec<f32>,
    /// The log probability that the word that starts at a vertex undergoes a lexical rule.
    pub rule_log_probabilities: FxHashMap<(u32, RuleId), f32>,
    predicted_tags: Vec<(String, String)>,
    /// The range of each word in `supertags`.
    supertag_ranges: Vec<Range<usize>>,
    /// Rule chains, each with the probability that its word undergoes exactly that chain.
    supertags: Vec<(SmallVec<RuleId, 4>, f32)>,
}

/// A candidate with the probability of each of its supertags.
type ScoredCandidate<'a> = (&'a EntryCandidate, &'a [f32]);

impl SupertagScores {
    /// Returns whether a model scored at least one token.
    pub fn is_scored(&self) -> bool {
        !self.predicted_tags.is_empty()
    }

    /// Returns the most probable lexical type and part of speech of each token.
    pub fn predicted_tags(&self) -> Vec<(&str, &str)> {
        self.predicted_tags.iter().map(|(lexical_type, pos)| (&**lexical_type, &**pos)).collect()
    }

    /// Removes the `items` whose probability is below `beam` times the highest at their token.
    pub fn prune_items(&self, items: &mut LexicalItems, beam: f32) {
        let get_probability = |item: &LexicalItem| {
            self.supertags[self.supertag_ranges[item.word as usize].clone()]
                .iter()
                .find(|(rules, _)| items.iterate_rules(item).eq(rules.iter().copied()))
                .map_or(0.0, |&(_, probability)| probability)
        };
        let probabilities: Vec<f32> = items.complete.iter().map(get_probability).collect();
        // The maximum is over `items`, because the grammar may have excluded the best supertag.
        let mut max_probabilities = vec![0.0f32; items.end as usize];
        for (item, &probability) in items.complete.iter().zip(&probabilities) {
            let max_probability = &mut max_probabilities[item.start as usize];
            *max_probability = max_probability.max(probability);
        }
        let mut probabilities = probabilities.into_iter();
        items.complete.retain(|item| {
            probabilities.next() >= Some(beam * max_probabilities[item.start as usize])
        });
    }

    /// Replaces the words of `lattice` with the candidates that `mode` admits, and scores them.
    pub(super) fn compute(
        model: &SupertagModel,
        context: &mut TaggingContext,
        lattice: &mut Lattice,
        mode: TaggingMode,
    ) -> Result<Self> {
        let mut scores = Self::default();
        let tokens = find_candidates(context, model.word_counts(), lattice)?;
        let token_probabilities = model.predict_probabilities(&tokens, context.inventory);
        let original_words = std::mem::take(&mut lattice.words);
        let min_guess_ratio =
            if mode.is_exhaustive { MIN_EXHAUSTIVE_GUESS_RATIO } else { MIN_GUESS_RATIO };
        for ((token, probabilities), start) in tokens.iter().zip(&token_probabilities).zip(0..) {
            let admitted = admit_candidates(token, probabilities, context.inventory, mode);
            let max_probability = admitted
                .iter()
                .flat_map(|&(_, probabilities)| probabilities)
                .copied()
                .fold(MIN_PROBABILITY, f32::max);
            scores.add_token(context.inventory, &admitted, start);
            let is_listed = token.is_listed();
            for (candidate, probabilities) in admitted {
                let min_ratio = match (candidate.word, candidate.source) {
                    (_, CandidateSource::Guessed) => min_guess_ratio,
                    (CandidateWord::OpenType(..), _) if mode.is_exhaustive && is_listed => {
                        MIN_EXHAUSTIVE_ACQUIRED_RATIO
                    }
                    _ => 0.0,
                };
                if probabilities
                    .iter()
                    .all(|&probability| probability < min_ratio * max_probability)
                {
                    continue;
                }
                lattice.words.push(match candidate.word {
                    CandidateWord::InLattice(index) => original_words[index].clone(),
                    CandidateWord::OpenType(entry, analysis_index) => {
                        let analysis = &token.analyses[analysis_index];
                        let stem = Some(context.chart.strings_mut().intern(&analysis.stem));
                        LatticeWord {
                            stem,
                            ..LatticeWord::new(entry, start..start + 1, analysis.rules.clone())
                        }
                    }
                });
                scores.add_word(context.inventory, candidate, probabilities);
            }
        }
        Ok(scores)
    }

    /// Records the predicted tags and the rule probabilities of the token at `start`.
    fn add_token(
        &mut self,
        inventory: &SupertagInventory,
        candidates: &[ScoredCandidate],
        start: u32,
    ) {
        let (mut types, mut tags, mut rules) =
            (MarginalSums::new(), MarginalSums::new(), MarginalSums::new());
        for (candidate, probabilities) in candidates {
            for (supertag, &probability) in
                inventory.get_supertags(&candidate.supertags).iter().zip(*probabilities)
            {
                supertag.rules.iter().for_each(|&rule| rules.add(rule, probability));
                if probability > MIN_GUESS_RATIO {
                    types.add(supertag.lexical_type, probability);
                    tags.add(supertag.pos, probability);
                }
            }
        }
        let find_best_name = |marginals: MarginalSums<LabelId>| {
            let best = marginals.0.into_iter().max_by(|left, right| left.1.total_cmp(&right.1));
            best.map_or("", |(label, _)| inventory.get_label_name(label)).to_owned()
        };
        self.predicted_tags.push((find_best_name(types), find_best_name(tags)));
        self.rule_log_probabilities.extend(
            rules
                .0
                .into_iter()
                .map(|(rule, probability)| ((start, rule), compute_clamped_log(probability))),
        );
    }

    fn add_word(
        &mut self,
        inventory: &SupertagInventory,
        candidate: &EntryCandidate,
        probabilities: &[f32],
    ) {
        let start = self.supertags.len();
        let rule_chains = inventory
            .get_supertags(&candidate.supertags)
            .iter()
            .map(|supertag| supertag.rules.clone());
        self.supertags.extend(rule_chains.zip(probabilities.iter().copied()));
        self.supertag_ranges.push(start..self.supertags.len());
        self.log_probabilities.push(compute_clamped_log(probabilities.iter().sum()));
    }
}

/// Returns the candidates of `token` that `mode` admits, each with its slice of `probabilities`.
fn admit_candidates<'a>(
    token: &'a TokenCandidates,
    mut probabilities: &'a [f32],
    inventory: &SupertagInventory,
    mode: TaggingMode,
) -> Vec<ScoredCandidate<'a>> {
    let candidates = &token.candidates;
    let is_listed = token.is_listed();
    let get_tags = |candidate: &EntryCandidate| {
        inventory.get_supertags(&candidate.supertags).iter().map(|supertag| supertag.pos)
    };
    let lattice_words = || {
        candidates.iter().filter(|candidate| matches!(candidate.word, CandidateWord::InLattice(_)))
    };
    let is_allowed_tag = |tag| {
        lattice_words().next().is_none()
            || lattice_words().flat_map(get_tags).any(|allowed| allowed == tag)
    };
    let min_guess_probability =
        MIN_STRICT_GUESS_RATIO * probabilities.iter().copied().fold(0.0, f32::max);
    let passes_strict_mode = |candidate: &EntryCandidate, probabilities: &[f32]| match (
        candidate.word,
        candidate.source,
    ) {
        (CandidateWord::InLattice(_), _) => true,
        _ if is_listed => false,
        (_, CandidateSource::Guessed) => {
            get_tags(candidate).any(is_allowed_tag)
                && probabilities.iter().sum::<f32>() >= min_guess_probability
        }
        _ => true,
    };
    candidates
        .iter()
        .map(|candidate| {
            (candidate, probabilities.split_off(..candidate.supertags.len()).unwrap_or_default())
        })
        .filter(|(candidate, probabilities)| {
            !mode.is_strict || passes_strict_mode(candidate, probabilities)
        })
        .collect()
}

fn compute_clamped_log(probability: f32) -> f32 {
    probability.clamp(MIN_PROBABILITY, 1.0).ln()
}

/// Sums of probabilities under a few keys, in order of first insertion.
struct MarginalSums<K>(SmallVec<(K, f32), 16>);

impl<K: PartialEq> MarginalSums<K> {
    fn new() -> Self {
        Self(SmallVec::new())
    }

    fn add(&mut self, key: K, probability: f32) {
        match self.0.iter_mut().find(|(existing_key, _)| *existing_key == key) {
            Some((_, sum)) => *sum += probability,
            None => self.0.push((key, probability)),
        }
    }
}
