//! Runs the training stages in order, and assembles the model and the report.

use std::borrow::Cow;

use super::derivation::derive_gold;
use super::forest_model::train_forest_model;
use super::indicators::list_indicator_warnings;
use super::options::TrainingOptions;
use super::paper::train_paper_model;
use super::pruning::train_pruning_models;
use super::report::{TrainingReport, TrainingResult, find_underived_constructions};
use super::sentence::GoldDerivation;
use super::teacher::label_sentences;
use super::trainer::{ProgressCallback, TrainedRanker, Trainer};
use super::treebank::{TreebankSource, train_on_treebank};
use crate::engine::grammar::Grammar;
use crate::error::{Error, Result};
use crate::formats::corpus::GoldSentence;
use crate::model::conversion::{ConversionModel, RelationExtractor};
use crate::model::encoder::Encoder;
use crate::model::file::{Model, ModelSections};
use crate::model::indicators::IndicatorShapes;
use crate::pipeline::Parser;

/// Trains a model. The same `grammar`, `gold` and `options` always give the same bytes.
pub fn train(
    grammar: &Grammar,
    gold: &[GoldSentence],
    options: &TrainingOptions,
    progress: ProgressCallback,
) -> Result<TrainingResult> {
    let gold: &[_] = &match (&options.teacher, &options.unlabelled[..]) {
        (None, []) => Cow::Borrowed(gold),
        (Some(path), [_, ..]) => {
            [gold.to_vec(), label_sentences(grammar, path, gold, options, progress)?]
                .concat()
                .into()
        }
        _ => return Err(Error::new("a teacher and unlabelled sentences must be given together")),
    };
    if gold.iter().all(|gold| gold.gold_reading.is_some())
        && options.allows_chart_model(grammar)?
        && let Some(result) =
            train_on_treebank(grammar, TreebankSource::Sentences(gold), options, progress)?
    {
        return Ok(result);
    }
    train_linear_models(grammar, gold, options, progress)
}

/// Trains a supertagger, a span model and a ranker that are all linear, on gold of any kind.
pub fn train_linear_models(
    grammar: &Grammar,
    gold: &[GoldSentence],
    options: &TrainingOptions,
    progress: ProgressCallback,
) -> Result<TrainingResult> {
    let relation_extractor = RelationExtractor::new(grammar)?;
    options.run_on_threads(|| {
        let encoder = options.encoder.as_deref().map(Encoder::open).transpose()?;
        let encoder = encoder.as_ref();
        run_stages(&Trainer { grammar, gold, options, progress, relation_extractor, encoder })
    })
}

fn run_stages(trainer: &Trainer) -> Result<TrainingResult> {
    let &Trainer { grammar, gold, options, .. } = trainer;
    let (shapes, reranker) = (options.indicator_shapes(), options.create_reranker(grammar)?);
    let base_parser = Parser::with_model(grammar, None)?;
    let derivations = trainer.map_sentences(
        "deriving the gold",
        std::slice::from_ref(&base_parser),
        |worker, index| derive_gold(worker, &gold[index]),
    )?;
    let (pruning_sections, fold_parsers) =
        train_pruning_models(trainer, &base_parser, &derivations)?;
    let ranker = match shapes {
        IndicatorShapes::Deep => {
            train_forest_model(trainer, &fold_parsers, &derivations, &reranker)?
        }
        _ => train_paper_model(trainer, &fold_parsers, &derivations, &reranker, shapes)?,
    };
    if ranker.oracle_readings.is_empty() {
        return Err(create_no_usable_sentence_error(gold, &base_parser));
    }
    trainer.start_stage("learning the treebank's conventions")?;
    let readings: Vec<_> = ranker
        .oracle_readings
        .iter()
        .map(|(index, reading)| (reading.clone(), &gold[*index]))
        .collect();
    let conversion = base_parser
        .converter()
        .map_or_else(ConversionModel::default, |converter| converter.train_model(gold, &readings));
    let mut report = build_report(gold, &base_parser, &derivations, &ranker, &conversion);
    report.warnings.extend(list_indicator_warnings(&reranker, &ranker.indicator_summaries));
    let sections = ModelSections {
        method: ranker.method,
        forest_weights: ranker.forest_weights,
        indicator_weights: ranker.indicator_weights,
        indicator_summaries: ranker.indicator_summaries,
        chart_model: ranker.chart_model,
        span_weights: pruning_sections.span_weights,
        supertagger: pruning_sections.supertagger,
        conversion,
        ..options.create_sections()
    };
    Ok(TrainingResult { model: Model::new(grammar, &sections)?, report })
}

fn build_report(
    gold: &[GoldSentence],
    parser: &Parser,
    derivations: &[Option<GoldDerivation>],
    ranker: &TrainedRanker,
    conversion: &ConversionModel,
) -> TrainingReport {
    let oracle_trees = gold
        .iter()
        .zip(derivations)
        .filter(|(gold, _)| gold.tree.is_some())
        .filter_map(|(gold, derivation)| {
            let fragments = std::slice::from_ref(&derivation.as_ref()?.reading);
            let (tree, _) = parser.converter()?.convert_towards_gold(fragments, gold, conversion);
            Some((gold, tree?))
        });
    let is_used = |index: &usize| {
        ranker.oracle_readings.binary_search_by_key(index, |(used_index, _)| *used_index).is_ok()
    };
    TrainingReport {
        sentence_count: gold.len(),
        derived_count: derivations
            .iter()
            .flatten()
            .filter(|derivation| derivation.is_complete)
            .count(),
        used_count: ranker.oracle_readings.len(),
        unused_locations: (0..gold.len())
            .filter(|index| !is_used(index))
            .map(|index| gold[index].location.clone())
            .collect(),
        feature_count: ranker.forest_weights.len() + ranker.indicator_weights.len(),
        held_out_accuracy: ranker.held_out_accuracy,
        underived: find_underived_constructions(oracle_trees),
        ..TrainingReport::default()
    }
}

fn create_no_usable_sentence_error(gold: &[GoldSentence], parser: &Parser) -> Error {
    let error = Error::new(format!(
        "none of the {} sentences has a reading that agrees with its gold",
        gold.len()
    ));
    let needs_conversion =
        |gold: &GoldSentence| gold.gold_reading.is_none() && gold.relations.is_empty();
    error.with_help(if parser.converter().is_none() && gold.iter().all(needs_conversion) {
        "this grammar declares no conversion to brackets or dependencies; \
             train it on a treebanked profile"
    } else {
        "`headward explain` says why a sentence fails"
    })
}
