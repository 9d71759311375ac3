//! Trains the quick check, the key daughters and the chart restrictor, by applying a grammar's
//! rules to random samples of its entries and of the resulting signs.

use std::sync::Arc;

use fastrand::Rng;
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::failure_statistics::FailureStatistics;
use super::inert_features::{RuleApplication, extend_restrictor};
use crate::engine::grammar::compiled::Grammar;
use crate::engine::grammar::lexicon::EntryId;
use crate::engine::grammar::quick_check::{QuickCheck, QuickCheckReader, QuickCheckVector};
use crate::engine::grammar::rule::{GrammarRule, RuleDetail};
use crate::engine::tfs::{FeatureStructure, Restrictor, Unifier};

/// Whether each round applies the lexical rules or the phrasal rules. Words must be inflected
/// before phrasal rules accept them, and each round adds one level to the phrases.
const IS_LEXICAL_ROUND: [bool; 10] =
    [true, true, false, false, true, false, false, false, false, false];
const MAX_SAMPLE_ENTRIES: usize = 500;
/// The number of attempts in each round, for each daughter of each rule.
const BASE_ATTEMPT_COUNT: usize = 12;
/// The additional attempts for each percent of the sample that may be a rule's key daughter.
const ATTEMPTS_PER_PERCENT: usize = 2;
/// The maximum number of random draws to find a daughter that passes the quick check.
const MAX_DRAWS: usize = 60;
/// The maximum number of sisters on which a candidate key daughter is evaluated.
const MAX_SISTER_SAMPLE: usize = 200;

struct SignSampler<'a> {
    grammar: &'a Grammar,
    unifier: Unifier,
    random: Rng,
    signs: IndexSet<FeatureStructure, FxBuildHasher>,
    check: QuickCheck,
    reader: QuickCheckReader,
    /// The vector of each sign that existed when `check` was last rebuilt.
    vectors: Vec<QuickCheckVector>,
    statistics: FailureStatistics<'a>,
    /// Each phrase rule that was tried on all its daughters, with their indices in `signs`.
    applications: Vec<(&'a GrammarRule, SmallVec<usize, 2>)>,
}

/// Returns `grammar` with a trained quick check, key daughters and chart restrictor. No clone of
/// `grammar` may exist.
pub fn train_quick_check(mut grammar: Grammar) -> Grammar {
    let mut sampler = SignSampler {
        grammar: &grammar,
        unifier: grammar.create_unifier(),
        random: Rng::with_seed(1),
        signs: IndexSet::default(),
        check: QuickCheck::default(),
        reader: QuickCheckReader::new(),
        vectors: Vec::new(),
        statistics: FailureStatistics::new(&grammar.signature),
        applications: Vec::new(),
    };
    sampler.sample_entries();
    sampler.update_check();
    let mut keys = vec![0; grammar.tables.rules.len()];
    for (round, is_lexical) in IS_LEXICAL_ROUND.into_iter().enumerate() {
        for (id, rule) in grammar.rules().filter(|(_, rule)| rule.is_lexical == is_lexical) {
            sampler.sample_rule(rule, keys[id.index()]);
        }
        sampler.update_check();
        if round == IS_LEXICAL_ROUND.len() / 2 {
            keys = grammar.rules().map(|(_, rule)| sampler.choose_key_daughter(rule)).collect();
        }
    }
    let chart_restrictor = sampler.learn_restrictor();
    let check = sampler.check;
    if let Some(tables) = Arc::get_mut(&mut grammar.tables) {
        tables.quick_check = check;
        tables.chart_restrictor = chart_restrictor;
        tables.rules.iter_mut().zip(keys).for_each(|(rule, key)| rule.key = key as u8);
    }
    grammar
}

impl<'a> SignSampler<'a> {
    fn learn_restrictor(&self) -> Restrictor {
        // Without a check during unpacking, only the configured restrictor is safe.
        if self.grammar.config().exact_packing.value {
            return self.grammar.packing_restrictor().clone();
        }
        let applications = self.applications.iter().map(|(rule, indices)| RuleApplication {
            rule,
            daughters: indices.iter().map(|&index| &self.signs[index]).collect(),
        });
        extend_restrictor(self.grammar, &applications.collect_vec())
    }

    /// Adds some random entries, and the shortest entry of each lexical type. Short words are
    /// frequent, and so are the members of a small lexical type.
    fn sample_entries(&mut self) {
        let grammar = self.grammar;
        let get_stem_length =
            |id: &EntryId| grammar.entry(*id).stem().map(|word| word.len() + 1).sum::<usize>();
        let mut entries: Vec<EntryId> = grammar.entries().collect();
        self.random.shuffle(&mut entries);
        let random_entries = entries[..entries.len().min(MAX_SAMPLE_ENTRIES / 5)].to_vec();
        entries.sort_by_cached_key(get_stem_length);
        let shortest = entries.into_iter().unique_by(|&id| grammar.entry(id).lexical_type());
        for id in random_entries.into_iter().chain(shortest).take(MAX_SAMPLE_ENTRIES) {
            self.unifier.clear();
            let root = grammar.entry(id).load(&mut self.unifier);
            let sign = root.and_then(|root| {
                self.unifier.freeze_in_place(root, &[], grammar.packing_restrictor())
            });
            self.signs.extend(sign.map(|sign| sign.to_structure()));
        }
    }

    fn update_check(&mut self) {
        (self.check, self.reader) = (self.statistics.build_quick_check(), QuickCheckReader::new());
        let read = |sign: &FeatureStructure| {
            self.reader.read(&self.check, &self.grammar.signature, &sign.0, sign.0.len() - 1)
        };
        self.vectors = self.signs.iter().map(read).collect();
    }

    /// Returns the indices of the signs that pass the quick check as daughter `position` of `rule`.
    fn find_candidates(&mut self, rule: &GrammarRule, position: usize) -> Vec<usize> {
        let (signature, prepared) =
            (&self.grammar.signature, rule.prepared(RuleDetail::Restricted));
        let required = self.reader.read(
            &self.check,
            signature,
            signature.pool.get(prepared.words),
            prepared.parts[position + 1] as usize,
        );
        self.vectors.iter().positions(|vector| self.check.may_unify(&required, vector)).collect()
    }

    /// Applies `rule` to signs that pass the current quick check, so that every recorded failure is
    /// one that it does not detect.
    fn sample_rule(&mut self, rule: &'a GrammarRule, key: usize) {
        let positions = [key].into_iter().chain((0..rule.arity()).filter(|&other| other != key));
        let daughters = positions
            .map(|position| (position, self.find_candidates(rule, position)))
            .collect_vec();
        let extra_attempt_count =
            ATTEMPTS_PER_PERCENT * 100 * daughters[0].1.len() / self.vectors.len().max(1);
        for _ in 0..(BASE_ATTEMPT_COUNT + extra_attempt_count).min(daughters[0].1.len() * 2)
            * rule.arity()
        {
            self.try_rule(rule, &daughters);
        }
    }

    fn try_rule(&mut self, rule: &'a GrammarRule, daughters: &[(usize, Vec<usize>)]) -> Option<()> {
        self.unifier.clear();
        let loaded = rule.prepared(RuleDetail::Restricted).load(&mut self.unifier);
        let mut indices: SmallVec<usize, 2> = std::iter::repeat_n(0, rule.arity()).collect();
        for (unified_count, (position, candidates)) in daughters.iter().enumerate() {
            let daughter = loaded.daughter(*position);
            let required = self.reader.read(
                &self.check,
                &self.grammar.signature,
                self.unifier.words(),
                daughter.index(),
            );
            let mut draws = (0..candidates.len().min(MAX_DRAWS))
                .map(|_| candidates[self.random.usize(..candidates.len())]);
            indices[*position] = draws
                .find(|&sign_index| self.check.may_unify(&required, &self.vectors[sign_index]))?;
            let chosen = &self.signs[indices[*position]];
            if unified_count + 1 == rule.arity() && !rule.is_lexical {
                self.applications.push((rule, indices.clone()));
            }
            let heap_snapshot = self.unifier.words().to_vec();
            let sign = self.unifier.load(chosen);
            if !self.unifier.unify(daughter, sign) {
                self.statistics.record_failure([
                    (&heap_snapshot, daughter.index()),
                    (&chosen.0, chosen.0.len() - 1),
                ]);
                return None;
            }
        }
        let mother = self.unifier.freeze_in_place(
            loaded.mother(),
            &[],
            self.grammar.packing_restrictor(),
        )?;
        self.signs.insert(mother.to_structure());
        Some(())
    }

    /// Returns the position of the daughter of a binary `rule` that, once unified, lets the lowest
    /// ratio of sisters pass the quick check.
    fn choose_key_daughter(&mut self, rule: &GrammarRule) -> usize {
        if rule.arity() != 2 {
            return 0;
        }
        let candidates = [0, 1].map(|position| self.find_candidates(rule, position));
        let [left, right] = [0, 1].map(|key| {
            let (mut pair_count, mut passing_count) = (1, 1);
            for _ in 0..2 * BASE_ATTEMPT_COUNT {
                let Some(&chosen) = self.random.choice(&candidates[key]) else { break };
                self.unifier.clear();
                let loaded = rule.prepared(RuleDetail::Restricted).load(&mut self.unifier);
                let sign = self.unifier.load(&self.signs[chosen]);
                if self.unifier.unify(loaded.daughter(key), sign) {
                    let sister = loaded.daughter(1 - key).index();
                    let required = self.reader.read(
                        &self.check,
                        &self.grammar.signature,
                        self.unifier.words(),
                        sister,
                    );
                    let sisters = candidates[1 - key].iter().rev().take(MAX_SISTER_SAMPLE);
                    pair_count += sisters.len();
                    passing_count += sisters
                        .filter(|&&sister| self.check.may_unify(&required, &self.vectors[sister]))
                        .count();
                }
            }
            passing_count as f64 / pair_count as f64
        });
        usize::from(right < left)
    }
}
