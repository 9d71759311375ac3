//! One line of JSON for each sentence, for error analysis by script.

use serde_json::{Value, json};

use super::{Prediction, SentenceOutcome};
use crate::formats::corpus::{GoldSentence, Tree, conllu};

pub fn format_json_lines(gold: &[GoldSentence], outcomes: &[SentenceOutcome]) -> String {
    let format_line = |(gold, outcome): (&GoldSentence, &SentenceOutcome)| {
        let derivation =
            gold.gold_reading.as_ref().map(|item| item.derivation.top.format_outline());
        let [missed, spurious] = &outcome.scored.unmatched_relations;
        let record = json!({
            "place": gold.location,
            "input": gold.input.text(),
            "coverage": outcome.coverage,
            "verdict": outcome.error_class,
            "scores": outcome.scored.scores,
            "gold": format_forms(&gold.tree, &gold.dependencies, &derivation),
            "predicted": format_analysis(&outcome.analysis),
            "closest": outcome.closest.as_ref().map(format_analysis),
            "missed_relations": missed,
            "spurious_relations": spurious,
        });
        format!("{record}\n")
    };
    gold.iter().zip(outcomes).map(format_line).collect()
}

fn format_analysis(analysis: &Prediction) -> Value {
    format_forms(&analysis.tree, &analysis.dependencies, &analysis.derivation)
}

fn format_forms(
    tree: &Option<Tree>,
    dependencies: &Option<conllu::ConlluSentence>,
    derivation: &Option<String>,
) -> Value {
    json!({
        "brackets": tree.as_ref().map(Tree::to_string),
        "conllu": dependencies.as_ref().map(conllu::ConlluSentence::to_string),
        "derivation": derivation,
    })
}
