//! Writes decision lists as editable text.

use itertools::Itertools;

use super::list::DecisionList;
use super::rules::{DecisionRule, RuleCombination};
use crate::ml::beta_prior::{BetaPrior, RuleCounts};

pub(super) const SIGNATURE: &str = "headward-senses";
pub(super) const FORMAT_VERSION: u32 = 1;
/// Terminates each list, so that a truncated file is detected.
pub(super) const END_KEYWORD: &str = "end";

pub fn write_lists(lists: &[DecisionList]) -> String {
    let mut text = format!("{SIGNATURE} {FORMAT_VERSION}\n");
    for list in lists {
        let combination = match list.rules.combination() {
            RuleCombination::First => "first",
            RuleCombination::Sum => "sum",
        };
        text += &format!("\ntask {}\ndecide {combination}\n", list.name);
        text += &format!("forms {}\n", list.forms.iter().join(" "));
        if let Some(stemmer) = list.vocabulary.stemmer {
            text += &format!("stemmer {stemmer}\n");
        }
        text += &format!("function-words {}\n", list.vocabulary.function_words.iter().join(" "));
        for (name, BetaPrior { a, b }) in &list.priors {
            text += &format!("prior {name} {a:.4} {b:.4}\n");
        }
        text.extend(list.rules.as_slice().iter().map(|rule| format_rule(list, rule)));
        text += &format!("{END_KEYWORD}\n");
    }
    text
}

/// Describes the size and priors of `list`, and its first `max_rule_count` rules for `sense`, or
/// for all senses if that is `None`.
pub fn write_summary(list: &DecisionList, sense: Option<&str>, max_rule_count: usize) -> String {
    let rules = list.rules.as_slice();
    let mut text =
        format!("{}: {} rules for {}\n", list.name, rules.len(), list.senses().join(", "));
    for (name, prior @ BetaPrior { a, b }) in &list.priors {
        text += &format!("  prior of {name}: Beta({a:.2}, {b:.2}), mean {:.2}\n", prior.mean());
    }
    let selected = (1..)
        .zip(rules)
        .filter(|(_, rule)| sense.is_none_or(|sense| sense == list.get_rule_names(rule).1))
        .take(max_rule_count);
    text.extend(selected.map(|(rank, rule)| format!("{rank:>6}  {}", format_rule(list, rule))));
    text
}

fn format_rule(list: &DecisionList, rule: &DecisionRule) -> String {
    let (evidence, sense) = list.get_rule_names(rule);
    let needs_quotes = sense.contains(['#', '"', '\n']);
    let sense =
        if needs_quotes { serde_json::Value::from(sense).to_string() } else { sense.to_owned() };
    let comment = match rule.counts {
        RuleCounts { total: 0, .. } => String::new(),
        RuleCounts { correct, total } => format!("  # {correct}/{total}"),
    };
    format!("{:.4}  {evidence}  =>  {sense}{comment}\n", rule.score)
}
