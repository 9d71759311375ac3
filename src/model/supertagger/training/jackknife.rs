//! Trains each stage once without each fold, and once on all folds.
//!
//! A sentence's features come from earlier stages that were trained without it, so each stage
//! learns how reliable its inputs are on unseen text.

use itertools::Itertools;
use rayon::prelude::*;

use super::classifiers::{DecisionListTrainer, LogLinearTrainer};
use super::labels::{LabelledSentence, SupertagExample, label_examples};
use crate::engine::grammar::Grammar;
use crate::engine::lexical::LexicalAnalyzer;
use crate::engine::{chart, unify};
use crate::error::Result;
use crate::ml::RowTable;
use crate::model::supertagger::acquired::{WordCounts, serialize_word_counts};
use crate::model::supertagger::candidates::{TokenCandidates, find_candidates};
use crate::model::supertagger::features::{
    FormFeatures, TagPrediction, add_list_features, add_pos_features, add_supertag_features,
};
use crate::model::supertagger::inventory::{Supertag, SupertagInventory, TaggingContext};
use crate::model::supertagger::model::SupertagSections;
use crate::model::supertagger::stages::{CandidateSet, predict_by_decision_list, predict_pos};

const MAX_POS_WEIGHT_COUNT: usize = 60_000;
const MAX_SUPERTAG_WEIGHT_COUNT: usize = 140_000;

struct TaggedSentence<'a> {
    labels: &'a LabelledSentence,
    tokens: Vec<TokenCandidates>,
    forms: Vec<FormFeatures>,
    /// The held-out predictions of the most recently trained stage.
    predictions: Vec<TagPrediction>,
}

/// Returns `fold_count + 1` serialised models: one trained without each fold, and then one trained
/// on all `examples`. The result is deterministic.
pub fn train_supertagger(
    grammar: &Grammar,
    lexical: &LexicalAnalyzer,
    examples: &[SupertagExample],
    fold_count: usize,
) -> Result<Vec<Vec<u8>>> {
    let mut inventory = SupertagInventory::new(grammar, std::iter::empty());
    let (scratch, chart) = (&mut lexical.create_cache(), &mut chart::ChartParser::new(grammar));
    chart.begin_sentence(unify::ResourceLimits::default());
    let context = &mut TaggingContext { lexical, scratch, chart, inventory: &mut inventory };
    let labelled = label_examples(context, examples)?;
    let count_words_without = |fold| {
        let sentences = labelled.iter().filter(|sentence| sentence.fold != fold);
        let form_hashes =
            sentences.clone().flat_map(|sentence| sentence.form_hashes.iter().copied());
        let occurrences = sentences.flat_map(|sentence| &sentence.stem_occurrences);
        serialize_word_counts(form_hashes, occurrences, context.inventory)
    };
    let (word_counts, acquired_entries): (Vec<_>, Vec<_>) =
        (0..=fold_count).map(count_words_without).unzip();
    let create_sentence = |(example, labels): (&SupertagExample, _)| {
        let counts = WordCounts(RowTable::new(&word_counts[example.fold]));
        let tokens = find_candidates(context, counts, example.base_lattice)?;
        let forms = tokens.iter().map(|token| token.form).collect();
        Ok(TaggedSentence { labels, tokens, forms, predictions: Vec::new() })
    };
    let mut sentences =
        examples.iter().zip(&labelled).map(create_sentence).collect::<Result<Vec<_>>>()?;

    let decision_lists = train_decision_lists(&sentences, &inventory, fold_count);
    sentences.par_iter_mut().for_each(|sentence| {
        let list = RowTable::new(&decision_lists[sentence.labels.fold]);
        sentence.predictions = predict_by_decision_list(list, &sentence.forms);
    });
    let pos_weights = train_pos_weights(&sentences, &inventory, fold_count);
    sentences.par_iter_mut().for_each(|TaggedSentence { labels, tokens, forms, predictions }| {
        let weights = RowTable::new(&pos_weights[labels.fold]);
        *predictions = predict_pos(weights, tokens, forms, predictions, &inventory);
    });
    let supertag_weights = train_supertag_weights(&sentences, &inventory, fold_count);

    let label_names = inventory.label_names().join("\n");
    let serialize_fold = |fold: usize| {
        let sections = SupertagSections {
            label_names: label_names.as_bytes(),
            acquired_entries: acquired_entries[fold].as_bytes(),
            word_counts: &word_counts[fold],
            decision_list: &decision_lists[fold],
            pos_weights: &pos_weights[fold],
            supertag_weights: &supertag_weights[fold],
        };
        sections.to_bytes()
    };
    Ok((0..=fold_count).map(serialize_fold).collect())
}

/// Iterates over the first token index and the gold supertag of each word of each sentence.
fn iterate_gold_supertags<'a>(
    sentences: &'a [TaggedSentence],
    inventory: &'a SupertagInventory,
) -> impl Iterator<Item = (&'a TaggedSentence<'a>, usize, &'a Supertag)> {
    sentences.iter().flat_map(move |sentence| {
        sentence.labels.supertags.iter().map(move |&(token_index, supertag)| {
            (sentence, token_index, inventory.get_supertag(supertag))
        })
    })
}

fn train_decision_lists(
    sentences: &[TaggedSentence],
    inventory: &SupertagInventory,
    fold_count: usize,
) -> Vec<Vec<u8>> {
    let (mut trainer, mut keys) = (DecisionListTrainer::default(), Vec::new());
    for (sentence, index, gold) in iterate_gold_supertags(sentences, inventory) {
        keys.clear();
        add_list_features(&sentence.forms, index, &mut keys);
        trainer.add_example(sentence.labels.fold, &keys, (gold.lexical_type, gold.pos));
    }
    (0..=fold_count).into_par_iter().map(|fold| trainer.train_without(fold)).collect()
}

fn train_pos_weights(
    sentences: &[TaggedSentence],
    inventory: &SupertagInventory,
    fold_count: usize,
) -> Vec<Vec<u8>> {
    let mut trainer = LogLinearTrainer::new(inventory.label_count(), MAX_POS_WEIGHT_COUNT);
    for (sentence, index, gold) in iterate_gold_supertags(sentences, inventory) {
        let candidates = CandidateSet::from_pos_tags(&sentence.tokens[index], inventory);
        let gold_indices = candidates.pos_tags().positions(|pos| pos == gold.pos).collect();
        trainer.add_example(sentence.labels.fold, candidates, gold_indices, |keys| {
            add_pos_features(&sentence.forms, &sentence.predictions, index, keys);
        });
    }
    (0..=fold_count).into_par_iter().map(|fold| trainer.train_without(fold)).collect()
}

fn train_supertag_weights(
    sentences: &[TaggedSentence],
    inventory: &SupertagInventory,
    fold_count: usize,
) -> Vec<Vec<u8>> {
    let mut trainer = LogLinearTrainer::new(inventory.label_count(), MAX_SUPERTAG_WEIGHT_COUNT);
    for (sentence, index, gold) in iterate_gold_supertags(sentences, inventory) {
        let token = &sentence.tokens[index];
        let gold_indices = token
            .candidates
            .iter()
            .flat_map(|candidate| inventory.get_supertags(&candidate.supertags))
            .positions(|supertag| supertag.name == gold.name)
            .collect();
        let candidates = CandidateSet::from_supertags(token, inventory);
        trainer.add_example(sentence.labels.fold, candidates, gold_indices, |keys| {
            add_supertag_features(&sentence.forms, &sentence.predictions, index, keys);
        });
    }
    (0..=fold_count).into_par_iter().map(|fold| trainer.train_without(fold)).collect()
}
