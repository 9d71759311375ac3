//! Labels text with the confident readings of a teacher model, as gold for another model.

use std::path::Path;

use super::options::TrainingOptions;
use super::trainer::ProgressCallback;
use crate::engine::grammar::Grammar;
use crate::error::Result;
use crate::files::UTF_8;
use crate::formats::corpus::{GoldInput, GoldSentence};
use crate::formats::tsdb::GoldItem;
use crate::pipeline::{Analysis, Limits, Options, Parser, Status};

const STAGE: &str = "parsing the unlabelled text";
/// A reading is confident if its negative log probability is at most this for each token. A bound
/// on the probability itself would keep only short sentences.
const MAX_COST_PER_TOKEN: f64 = 0.05;

/// Returns the sentences of `options.unlabelled` that the model at `teacher_path` is confident of.
/// They get the kind of annotation that most of `gold` has.
pub fn label_sentences(
    grammar: &Grammar,
    teacher_path: &Path,
    gold: &[GoldSentence],
    options: &TrainingOptions,
    progress: ProgressCallback,
) -> Result<Vec<GoldSentence>> {
    let teacher = Parser::with_model_file(grammar, Some(teacher_path), UTF_8)?;
    // There is no timeout, so that training is deterministic. A `.mem` model's probabilities are
    // relative to the readings that are returned, so several are requested.
    let limits = Limits { time: None, ..Limits::default() };
    let parse_options = Options { readings: 8, limits, ..Options::default() };
    let count_gold =
        |has_kind: fn(&GoldSentence) -> bool| gold.iter().filter(|gold| has_kind(gold)).count();
    let [tree_count, dependency_count, derivation_count] = [
        count_gold(|gold| gold.tree.is_some()),
        count_gold(|gold| gold.dependencies.is_some()),
        count_gold(|gold| gold.gold_reading.is_some()),
    ];
    let annotate = |analysis: &Analysis, number: usize| {
        let reading = analysis.best().filter(|_| analysis.status == Status::Ok)?;
        let max_cost = MAX_COST_PER_TOKEN * analysis.tokens.len() as f64;
        reading.probability().filter(|probability| -probability.ln() <= max_cost)?;
        let location = format!("unlabelled sentence {number}");
        if derivation_count > tree_count.max(dependency_count) {
            let (input, derivation) = (analysis.input.clone(), reading.udf());
            let sentence = GoldSentence::new(location, GoldInput::Text(input.clone()));
            let item = GoldItem {
                id: number as i64,
                input,
                derivation,
                mrs: None,
                alternatives: Vec::new(),
            };
            Some(GoldSentence { gold_reading: Some(item), ..sentence })
        } else if dependency_count > tree_count {
            let sentence = GoldSentence::new(location, GoldInput::Tokens(analysis.tokens.clone()));
            Some(GoldSentence { dependencies: Some(reading.dependencies()?), ..sentence })
        } else {
            Some(GoldSentence::from_tree(location, reading.brackets()?))
        }
    };
    let (mut sentences, mut number) = (Vec::new(), 0);
    teacher.parse_all(options.unlabelled.iter(), &parse_options, options.jobs, |analysis| {
        analysis.check_internal_error()?;
        number += 1;
        sentences.extend(annotate(&analysis, number));
        progress(STAGE, number, options.unlabelled.len())
    })?;
    Ok(sentences)
}
