//! Cached morphological analysis of tokens, restricted to the rule chains that can apply.

use std::sync::Arc;

use itertools::Itertools;

use super::cache::LexicalCache;
use super::feeding::FeedingRelation;
use super::lattice::LatticeWord;
use super::morphology::{MorphAnalysis, Morphology};
use super::token::InputToken;
use crate::engine::grammar::{Grammar, RuleId, fold_case};
use crate::error::{Error, Result};
use crate::formats::corpus::normalize_spelling;

const MAX_CACHED_FORMS: usize = 50_000;

pub struct FormAnalyzer {
    grammar: Grammar,
    morphology: Morphology,
    feeding_relation: FeedingRelation,
}

impl FormAnalyzer {
    pub fn new(grammar: &Grammar) -> Result<Self> {
        Ok(Self {
            grammar: grammar.clone(),
            morphology: Morphology::new(grammar)?,
            feeding_relation: FeedingRelation::new(grammar),
        })
    }

    pub fn is_prefix(&self, rule: RuleId) -> bool {
        self.morphology.is_prefix(rule)
    }

    /// Returns the analyses of `form` in which each rule can feed the next, sorted by stem.
    pub fn analyze_form(
        &self,
        cache: &mut LexicalCache,
        form: &str,
    ) -> Result<Arc<[MorphAnalysis]>> {
        let LexicalCache { analyses_by_form, rule_feeds, unifier, .. } = cache;
        if let Some(analyses) = analyses_by_form.get(form) {
            return Ok(analyses.clone());
        }
        let analyses = self.morphology.analyze_form(&fold_case(form), |inner, outer| {
            *rule_feeds
                .entry((inner, outer))
                .or_insert_with(|| self.feeding_relation.can_rule_feed(inner, outer, unifier))
        })?;
        if analyses_by_form.len() >= MAX_CACHED_FORMS {
            analyses_by_form.clear();
        }
        Ok(analyses_by_form.entry(form.into()).or_insert(analyses.into()).clone())
    }

    /// Returns all analyses of `form`, or none if there are too many.
    pub fn analyze_form_unfiltered(&self, form: &str) -> Vec<MorphAnalysis> {
        self.morphology.analyze_form(&fold_case(form), |_, _| true).unwrap_or_default()
    }

    /// Returns the analysis that the input gives to `token`, or else those of its form. If the
    /// lexicon has none of their stems, variant spellings of the form are tried.
    pub fn analyze_token(
        &self,
        cache: &mut LexicalCache,
        token: &InputToken,
    ) -> Result<Arc<[MorphAnalysis]>> {
        if let Some(names) = &token.rules {
            let rules = names.iter().map(|name| self.resolve_lexical_rule(name)).try_collect()?;
            return Ok([MorphAnalysis { stem: fold_case(&token.form), rules }].into());
        }
        let analyses = self.analyze_form(cache, &token.form)?;
        if token.form.bytes().all(|byte| byte.is_ascii_alphanumeric())
            || self.has_listed_stem(&analyses)
        {
            return Ok(analyses);
        }
        // A lexicon may have ASCII characters for curly quotes and for the Penn names of brackets.
        // ACE keeps the escapes in stems, so input that was written for ACE has them too.
        let unescaped = token.form.replace("\\\\", "\\").replace("\\\"", "\"");
        for variant in [&*normalize_spelling(&token.form), &unescaped] {
            let variant_analyses = self.analyze_form(cache, variant)?;
            if self.has_listed_stem(&variant_analyses) {
                return Ok(variant_analyses);
            }
        }
        Ok(analyses)
    }

    /// Returns whether `word` has no orthographic rules, or its entry can feed the first of them.
    pub fn can_inflect(&self, cache: &mut LexicalCache, word: &LatticeWord) -> bool {
        let LexicalCache { entry_feeds, unifier, .. } = cache;
        word.orthographic_rules.first().is_none_or(|&rule| {
            *entry_feeds.entry((word.entry, rule)).or_insert_with(|| {
                self.feeding_relation.can_entry_feed(self.grammar.entry(word.entry), rule, unifier)
            })
        })
    }

    fn resolve_lexical_rule(&self, name: &str) -> Result<RuleId> {
        match self.grammar.find_rule(name.strip_prefix('$').unwrap_or(name)) {
            Some(rule) if self.grammar.rule(rule).is_lexical => Ok(rule),
            _ => Err(Error::new(format!("`{name}` is not a lexical rule of this grammar"))),
        }
    }

    fn has_listed_stem(&self, analyses: &[MorphAnalysis]) -> bool {
        analyses
            .iter()
            .any(|analysis| !self.grammar.find_entries_by_last_word(&analysis.stem).is_empty())
    }
}
