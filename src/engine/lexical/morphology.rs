//! Analyzes a word form into stems and orthographic rules.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::affix::{AffixPattern, LetterSetTable};
use super::grammar_error::make_grammar_error;
use super::lattice::RuleChain;
use crate::engine::grammar::{Grammar, RuleId};
use crate::error::{Error, Result};

/// The maximum number of analyses of one form.
const MAX_ANALYSIS_COUNT: usize = 50_000;

/// A case-folded stem and the rules that derive a form from it. It need not be in the lexicon.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct MorphAnalysis {
    pub stem: String,
    pub rules: RuleChain,
}

/// Maps an irregular form to its pairs of a rule and a stem.
type IrregularAnalyses = FxHashMap<Box<str>, SmallVec<(RuleId, Box<str>), 1>>;

/// An analysis, and the index of the analysis from whose stem it strips one affix.
type SearchNode = (MorphAnalysis, Option<usize>);

pub struct Morphology {
    /// Patterns from inflected forms to stems, sorted by rule.
    patterns: Vec<(RuleId, AffixPattern)>,
    irregular_analyses: IrregularAnalyses,
    /// For each stem, the rules whose regular form is blocked by an irregular one.
    blocked_rules: FxHashMap<Box<str>, SmallVec<RuleId, 4>>,
    max_rule_count: usize,
}

impl Morphology {
    pub fn new(grammar: &Grammar) -> Result<Self> {
        let letter_sets = LetterSetTable::new(grammar);
        let mut patterns = Vec::new();
        for (rule_id, rule) in grammar.rules().filter(|(_, rule)| rule.is_lexical) {
            let Some(affix) = rule.affix() else { continue };
            for (stem, inflected) in &affix.patterns {
                let pattern = AffixPattern::new(affix.is_prefix, inflected, stem, &letter_sets)
                    .map_err(|cause| {
                        make_grammar_error(grammar, Some(rule.instance.location), cause)
                    })?;
                patterns.push((rule_id, pattern));
            }
        }
        let config = grammar.config();
        let mut morphology = Self {
            patterns,
            irregular_analyses: FxHashMap::default(),
            blocked_rules: FxHashMap::default(),
            max_rule_count: config.ortho_max_rules.value.saturating_sub(1) as usize,
        };
        for irregular in grammar.irregular_forms() {
            let (rule, stem) = (irregular.rule(), irregular.stem.as_str());
            let analyses = morphology.irregular_analyses.entry(irregular.form.as_str().into());
            analyses.or_default().push((rule, stem.into()));
            if config.irregular_forms_only.value {
                morphology.blocked_rules.entry(stem.into()).or_default().push(rule);
            }
        }
        Ok(morphology)
    }

    /// Returns every analysis of the case-folded `form`, sorted by stem. `can_feed(inner, outer)`
    /// returns whether the rule `outer` can apply after the rule `inner`.
    pub fn analyze_form(
        &self,
        form: &str,
        mut can_feed: impl FnMut(RuleId, RuleId) -> bool,
    ) -> Result<Vec<MorphAnalysis>> {
        let mut nodes: Vec<SearchNode> =
            vec![(MorphAnalysis { stem: form.to_owned(), rules: RuleChain::new() }, None)];
        let mut index = 0;
        while let Some((analysis, _)) = nodes.get(index).cloned() {
            if analysis.rules.len() < self.max_rule_count {
                for (rule, stem) in self.strip_one_affix(&analysis.stem) {
                    if !is_cyclic(&nodes, index, rule, &stem)
                        && analysis.rules.first().is_none_or(|&outer| can_feed(rule, outer))
                    {
                        let rules =
                            [rule].into_iter().chain(analysis.rules.iter().copied()).collect();
                        nodes.push((MorphAnalysis { stem, rules }, Some(index)));
                    }
                }
            }
            if nodes.len() > MAX_ANALYSIS_COUNT {
                return Err(Error::new(format!(
                    "`{form}` has more than {MAX_ANALYSIS_COUNT} morphological analyses"
                )));
            }
            index += 1;
        }
        Ok(nodes.into_iter().map(|(analysis, _)| analysis).sorted().dedup().collect())
    }

    /// Yields each pair of a rule and a stem from which that rule derives `form`.
    fn strip_one_affix(&self, form: &str) -> impl Iterator<Item = (RuleId, String)> + use<> {
        let is_blocked = |rule, stem: &str| {
            self.blocked_rules.get(stem).is_some_and(|rules| rules.contains(rule))
        };
        let regular = self.patterns.iter().flat_map(|(rule, pattern)| {
            let stems = pattern.rewrite_word(form).into_iter();
            stems.filter(move |stem| !is_blocked(rule, stem)).map(|stem| (*rule, stem))
        });
        let irregular = self.irregular_analyses.get(form).into_iter().flatten();
        regular.chain(irregular.map(|(rule, stem)| (*rule, stem.to_string()))).sorted().dedup()
    }

    /// Returns whether `rule` is a `%prefix` rule.
    pub fn is_prefix(&self, rule: RuleId) -> bool {
        let index = self.patterns.partition_point(|(other, _)| *other < rule);
        self.patterns.get(index).is_some_and(|(other, pattern)| *other == rule && pattern.is_prefix)
    }
}

/// Returns whether stripping `rule` from `nodes[index]` to give `stem` repeats an earlier step of
/// that analysis: `rule` has given `stem` before or, as in ACE, it has left a form unchanged.
fn is_cyclic(nodes: &[SearchNode], index: usize, rule: RuleId, stem: &str) -> bool {
    let form = &nodes[index].0.stem;
    let ancestors = std::iter::successors(Some(index), |&ancestor| nodes[ancestor].1);
    ancestors.map(|ancestor| &nodes[ancestor]).any(|(analysis, parent)| {
        let is_unchanged = parent.is_some_and(|parent| nodes[parent].0.stem == analysis.stem);
        let is_repeated = analysis.stem == stem && stem != form;
        analysis.rules.first() == Some(&rule) && (is_unchanged || is_repeated)
    })
}
