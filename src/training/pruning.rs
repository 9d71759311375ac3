//! Trains the models that prune the search: the supertagger and the span model.

use rayon::prelude::*;

use super::sentence::GoldDerivation;
use super::trainer::Trainer;
use crate::engine::grammar::Grammar;
use crate::error::Result;
use crate::ml::{
    AdaGradConfig, FeatureIndex, FeatureKey, FeatureParts, SymbolTable, WeightTable, train_adagrad,
};
use crate::model::file::{Model, ModelSections};
use crate::model::span_model::{SpanLoss, SpanPrior, add_span_parts};
use crate::model::supertagger::{SupertagExample, train_supertagger};
use crate::pipeline::{Options, Parser};

const FOLD_COUNT: usize = 4;
/// A span model that is trained on fewer sentences is too inaccurate to save time.
const MIN_SPAN_MODEL_SENTENCES: usize = 200;
const MAX_SPAN_FEATURE_COUNT: usize = 200_000;
const SPAN_WEIGHT_VARIANCE: f32 = 1.0;
const SPAN_ADAGRAD_CONFIG: AdaGradConfig = AdaGradConfig {
    epoch_count: 3,
    learning_rate: 0.12,
    dropout_rate: 0.15,
    initial_accumulator: 0.1,
    min_derivative: 1e-3,
};

/// Returns the sections trained on all `derivations`, and for each fold a parser whose models were
/// trained on the other folds.
pub fn train_pruning_models(
    trainer: &Trainer,
    base_parser: &Parser,
    derivations: &[Option<GoldDerivation>],
) -> Result<(ModelSections, Vec<Parser>)> {
    let derivations: Vec<_> = derivations
        .iter()
        .enumerate()
        .filter_map(|(index, derivation)| {
            Some((trainer.assign_fold(index, FOLD_COUNT), derivation.as_ref()?))
        })
        .collect();
    trainer.start_stage("training the supertagger")?;
    let examples: Vec<_> = derivations
        .iter()
        .map(|&(fold, GoldDerivation { base_lattice, gold_lattice, reading, .. })| {
            SupertagExample { base_lattice, gold_lattice, reading, fold }
        })
        .collect();
    // There is one element per fold, and a last one that holds out nothing.
    let mut sections: Vec<_> =
        train_supertagger(trainer.grammar, base_parser.lexical(), &examples, FOLD_COUNT)?
            .into_iter()
            .map(|supertagger| ModelSections { supertagger, ..ModelSections::default() })
            .collect();
    if trainer.options.train_span_model && derivations.len() >= MIN_SPAN_MODEL_SENTENCES {
        trainer.start_stage("training the span model")?;
        train_span_models(trainer.grammar, &derivations, &mut sections)?;
    }
    let fold_parsers = create_parsers(trainer.grammar, &sections[..FOLD_COUNT])?;
    Ok((sections.swap_remove(FOLD_COUNT), fold_parsers))
}

fn create_parsers(grammar: &Grammar, fold_sections: &[ModelSections]) -> Result<Vec<Parser>> {
    fold_sections
        .iter()
        .map(|sections| Parser::with_model(grammar, Some(Model::new(grammar, sections)?)))
        .collect()
}

/// Sets the span weights of each of `fold_sections`. `derivations` are paired with their folds.
fn train_span_models(
    grammar: &Grammar,
    derivations: &[(usize, &GoldDerivation)],
    fold_sections: &mut [ModelSections],
) -> Result<()> {
    let fold_parsers = create_parsers(grammar, &fold_sections[..FOLD_COUNT])?;
    let create_example = |&(fold, derivation): &(usize, &GoldDerivation)| {
        (
            extract_span_features(&fold_parsers[fold], derivation),
            SpanLoss(derivation.gold_spans.clone()),
        )
    };
    let (feature_index, examples) =
        FeatureIndex::build(derivations.par_iter().map(create_example).collect());
    let count_corrections = vec![Some(0.0); feature_index.feature_count()];
    fold_sections.par_iter_mut().enumerate().for_each(|(held_out_fold, sections)| {
        let training_examples: Vec<_> = examples
            .iter()
            .zip(derivations)
            .filter(|(_, (fold, _))| *fold != held_out_fold)
            .map(|(example, _)| example)
            .collect();
        let weights = train_adagrad(
            &training_examples,
            &count_corrections,
            SPAN_WEIGHT_VARIANCE,
            SPAN_ADAGRAD_CONFIG,
        );
        sections.span_weights =
            feature_index.select_largest_weights(&weights, MAX_SPAN_FEATURE_COUNT);
    });
    Ok(())
}

/// Returns a sentence's span features, using the tags that the held-out `parser` predicts.
fn extract_span_features(parser: &Parser, derivation: &GoldDerivation) -> FeatureParts<FeatureKey> {
    let lattice = &derivation.base_lattice;
    let mut worker = parser.create_worker();
    worker.chart().begin_sentence(Default::default());
    let supertag_scores =
        worker.score_supertags(&mut lattice.clone(), &Options::default()).unwrap_or_default();
    let prior = SpanPrior::new(
        &lattice.tokens,
        &supertag_scores.predicted_tags(),
        WeightTable::new(&[]),
        &SymbolTable::default(),
    );
    let mut parts = FeatureParts::default();
    add_span_parts(&prior.tokens, &mut parts);
    parts
}
