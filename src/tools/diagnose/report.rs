//! Formats an explanation as plain text.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;

use super::definitions::SourceLine;
use super::diagnosis::{
    FailureDiagnosis, NamedPhrase, NearMiss, ReorderedRule, RuleFailure, TypeClash,
};
use super::explain::{Explanation, ReadingContrast, UserIndicatorValues};
use super::rule_trial::RuleTrial;
use super::unknown_words::UnknownWord;
use crate::tools::render::sanitize_text;

/// Formats `count` with `noun` in the singular or plural: `1 reading`, `2 readings`.
pub fn format_count(count: impl Display, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

fn quote_words(words: &str) -> String {
    format!("“{}”", sanitize_text(words))
}

impl Display for Explanation {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        writeln!(out, "{}", self.format_summary())?;
        if let Some(failure) = &self.failure {
            write!(out, "{failure}")?;
        }
        self.contrasts.iter().try_for_each(|contrast| write!(out, "\n{contrast}"))?;
        if !self.indicators.is_empty() {
            let ranks = [1].into_iter().chain(self.contrasts.iter().map(|contrast| contrast.rank));
            let headings = ranks.map(|rank| format!("{:>6}", format!("in {rank}"))).join(" ");
            writeln!(out, "\nYour own indicators\n  {:>7} {headings}  indicator", "weight")?;
        }
        self.indicators.iter().try_for_each(|UserIndicatorValues { name, weight, counts }| {
            let counts = counts.iter().map(|count| format!("{count:>6}")).join(" ");
            writeln!(out, "  {weight:>+7.3} {counts}  {}", sanitize_text(name))
        })
    }
}

impl RuleTrial {
    /// Returns the outcome in one or two sentences.
    pub fn format_summary(&self) -> String {
        let words = self.words.iter().map(|words| quote_words(words)).join(" + ");
        let outcome = if self.successes.is_empty() { "fails on" } else { "applies to" };
        let combinations = match self.combination_count {
            1 => String::new(),
            count => format!(" The chart has {count} combinations of edges there."),
        };
        format!("The rule {} {outcome} {words}.{combinations}", self.rule)
    }
}

impl Display for RuleTrial {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        writeln!(out, "{}", self.format_summary())?;
        self.restriction.iter().try_for_each(|text| writeln!(out, "{text}"))?;
        for daughters in &self.successes {
            writeln!(out, "\nIt succeeds on {}", daughters.iter().join(" + "))?;
        }
        let mut failures = self.failures.iter().zip(1..);
        failures.try_for_each(|(failure, number)| write!(out, "\nFailure {number}: {failure}"))
    }
}

impl Explanation {
    /// Returns the outcome in one or two sentences.
    pub fn format_summary(&self) -> String {
        let input = quote_words(&self.input);
        let readings = self
            .reading_count
            .as_ref()
            .map_or("many readings".into(), |count| format_count(count, "reading"));
        let outcome = match (&self.relaxation, self.reading_count.as_deref()) {
            (Some(relaxation), _) => {
                format!("{input} has no strict parse, but {readings} with {relaxation}.")
            }
            (None, Some("0")) => format!("{input} has no parse."),
            (None, _) => match &self.root {
                Some(root) => format!("{input} has {readings}. The best matches the root {root}."),
                None => format!("{input} has {readings}."),
            },
        };
        let constituent = self.failure.as_ref().and_then(|failure| failure.constituent.as_ref());
        match (constituent, self.expected_rank) {
            (Some(words), _) => {
                format!("{outcome} The first constituent that fails is {}.", quote_words(words))
            }
            (None, Some(rank)) => {
                format!("{outcome} Reading {rank} has the expected constituents.")
            }
            (None, None) => outcome,
        }
    }
}

impl Display for FailureDiagnosis {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        for word in &self.unknown_words {
            writeln!(out, "\n{word}")?;
        }
        for (near_miss, number) in self.near_misses.iter().zip(1..) {
            write!(out, "\nNear miss {number}{near_miss}")?;
        }
        if self.unknown_words.iter().all(|word| word.has_generic_entry)
            && self.near_misses.is_empty()
        {
            writeln!(out, "\nNo analysis comes near. Say what you expect, with brackets.")?;
        }
        if !self.phrases.is_empty() {
            writeln!(out, "\nLargest pieces:")?;
        }
        self.phrases.iter().try_for_each(|phrase| writeln!(out, "  {phrase}"))
    }
}

/// The output continues the heading "Near miss N".
impl Display for NearMiss {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Clash { failures, is_partial } => {
                let extent = if *is_partial { ", for a part of the sentence only" } else { "" };
                write!(out, "{extent}: {}", failures.iter().format("and "))
            }
            Self::Order { sentence, rules } => {
                writeln!(out, ": word order. It parses as {}", quote_words(sentence))?;
                rules.iter().try_for_each(|ReorderedRule { name, line, daughters }| {
                    let daughters = daughters.iter().format(" before ");
                    writeln!(out, "  the rule {name}{} puts {daughters}", format_location(line))
                })
            }
            Self::Deletion { words, sentence } => {
                let (words, sentence) = (quote_words(words), quote_words(sentence));
                writeln!(out, ": no rule can attach {words}. It parses as {sentence}")
            }
        }
    }
}

fn format_location(line: &Option<SourceLine>) -> String {
    line.as_ref().map(|line| format!(" ({line})")).unwrap_or_default()
}

impl Display for UnknownWord {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "Unknown word: {}.", quote_words(&self.token))?;
        if self.has_generic_entry {
            write!(out, " A generic entry stands in for it.")?;
        }
        if !self.dropped_entries.is_empty() {
            return self.dropped_entries.iter().try_for_each(|(name, line)| {
                write!(out, " The entry {name} ({line}) has an error, and was left out.")
            });
        }
        if !self.removed_entries.is_empty() {
            let entries = self.removed_entries.join(", ");
            return write!(out, " Lexical filtering or a chart dependency removed {entries}.");
        }
        if let Some((stem, rest)) = &self.stem {
            let (stem, rest) = (quote_words(stem), quote_words(rest));
            write!(out, " It has the stem {stem}, but no spelling rule adds {rest}.")?;
        }
        if !self.similar_stems.is_empty() {
            write!(
                out,
                " The lexicon has {}.",
                self.similar_stems.iter().map(|stem| quote_words(stem)).join(", ")
            )?;
        }
        Ok(())
    }
}

impl Display for NamedPhrase {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "{} ({})", quote_words(&self.words), self.name)
    }
}

impl Display for RuleFailure {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let kind = if self.is_root { "root" } else { "rule" };
        let location = format_location(&self.line);
        writeln!(
            out,
            "the {kind} {}{location} fails on {}",
            self.name,
            self.daughters.iter().join(" + ")
        )?;
        if self.clashes.is_empty() {
            writeln!(out, "  The types fit, but the result would contain itself.")?;
        }
        for TypeClash { paths, operands, description } in &self.clashes {
            let description = description
                .as_ref()
                .map(|description| format!(": {description}"))
                .unwrap_or_default();
            writeln!(out, "  {} clashes with {}{description}", operands[0].name, operands[1].name)?;
            for (daughter, path) in paths {
                let path = if path.is_empty() { "the top" } else { path };
                writeln!(
                    out,
                    "    at {path} of {}",
                    quote_words(&self.daughters[*daughter].words)
                )?;
            }
            for (operand, source) in operands
                .iter()
                .flat_map(|operand| operand.sources.iter().map(move |source| (operand, source)))
            {
                let origin = if source.definition == source.participant {
                    String::new()
                } else {
                    format!(", by {}", source.definition)
                };
                writeln!(
                    out,
                    "    {} comes from {}{origin} ({})",
                    operand.name, source.participant, source.line
                )?;
                writeln!(out, "      │ {}", sanitize_text(&source.line.text.replace('\t', " ")))?;
            }
        }
        Ok(())
    }
}

impl Display for ReadingContrast {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let [best, other] = self.probabilities.map(|probability| {
            probability.map(|probability| format!(" (p = {probability:.3})")).unwrap_or_default()
        });
        writeln!(out, "Reading 1{best} against reading {}{other}", self.rank)?;
        for (phrases, rank) in self.phrases.iter().zip([1, self.rank]) {
            phrases.iter().try_for_each(|phrase| writeln!(out, "  only in {rank}: {phrase}"))?;
        }
        if self.differences.is_empty() {
            return writeln!(out, "  No feature of a model tells them apart.");
        }
        writeln!(
            out,
            "  {:>7} {:>7} {:>6} {:>6}  feature",
            "effect",
            "weight",
            "in 1",
            format!("in {}", self.rank)
        )?;
        for difference in &self.differences {
            let [best, other] = difference.counts.map(|count| (count * 100.0).round() / 100.0);
            let (effect, weight, feature) = (
                difference.score_difference(),
                difference.weight,
                sanitize_text(&difference.feature),
            );
            writeln!(out, "  {effect:>+7.2} {weight:>+7.2} {best:>6} {other:>6}  {feature}")?;
        }
        Ok(())
    }
}
