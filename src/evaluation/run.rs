//! Evaluates a parser on all the gold sentences, in parallel.

use super::sentence::SentenceEvaluator;
use super::{EvaluationOptions, Scorer, SentenceOutcome};
use crate::error::{Error, Result};
use crate::formats::corpus::GoldSentence;
use crate::model::conversion::RelationExtractor;
use crate::pipeline::{Form, Parser, Worker};

/// One outcome for each gold sentence. `on_sentence` is called after each.
pub fn evaluate(
    parser: &Parser,
    gold: &[GoldSentence],
    options: &EvaluationOptions,
    on_sentence: &(dyn Fn() + Sync),
) -> Result<Vec<SentenceOutcome>> {
    let needs_conversion =
        |gold: &&GoldSentence| gold.relations.is_empty() && gold.gold_reading.is_none();
    if let Some(gold) = gold.iter().find(needs_conversion).filter(|_| parser.converter().is_none())
    {
        let error = Error::new(format!(
            "{}: the grammar declares no brackets or dependencies",
            gold.location
        ));
        return Err(
            error.with_help("score it against a treebanked profile, or declare a conversion")
        );
    }
    let scorer = Scorer {
        parameters: options.parameters.clone(),
        relation_extractor: RelationExtractor::new(parser.grammar())?,
        has_mrs: parser.semantics().has_mrs(),
    };
    let mut outcomes = Vec::with_capacity(gold.len());
    let evaluate_sentence = |worker: &mut Worker, gold| {
        SentenceEvaluator { scorer: &scorer, gold }.run(worker, options)
    };
    parser.map_sentences(
        options.jobs,
        (gold.iter(), &|gold| Some((gold.input.text(), Form::from(&gold.input)))),
        || parser.create_worker(),
        evaluate_sentence,
        |outcome: Result<SentenceOutcome>| {
            on_sentence();
            outcomes.push(outcome?);
            Ok(())
        },
    )?;
    Ok(outcomes)
}
