//! Runs the steps of training on a treebank, and assembles the model and the report.

use xxhash_rust::xxh3::xxh3_64;

use super::census::summarize_indicators;
use super::examples::write_examples;
use super::n_best::NBestLister;
use super::reranker::RerankerTrainer;
use super::source::TreebankSource;
use crate::engine::grammar::Grammar;
use crate::error::{Error, Result};
use crate::model::encoder::Encoder;
use crate::model::file::{Model, ModelSections, RankingMethod};
use crate::model::indicators::WordClasses;
use crate::pipeline::Parser;
use crate::training::indicators::list_indicator_warnings;
use crate::training::network::{
    Checkpoint, CheckpointFile, ExampleFile, ExampleRecord, NBestFile, NetworkTrainer,
};
use crate::training::options::TrainingOptions;
use crate::training::report::{TrainingReport, TrainingResult, group_unusable_trees};
use crate::training::trainer::ProgressCallback;

/// Incremented whenever the content of a checkpoint changes.
const CHECKPOINT_VERSION: u32 = 2;
const FIRST_FITTING_STAGE: &str = "fitting the chart model (step 2 of 5)";
const SECOND_FITTING_STAGE: &str = "fitting the chart model to the best readings (step 4 of 5)";
/// Searching a larger treebank for its closest readings would take hours.
const MAX_STALE_SENTENCE_COUNT: usize = 1000;
const MAX_HELD_OUT_COUNT: usize = 2000;
/// At most one sentence in this many is held out.
const MIN_HELD_OUT_STRIDE: usize = 20;
/// Adjacent sentences share rare words, so they are held out in blocks of this size.
const HELD_OUT_BLOCK_SIZE: usize = 10;

/// Trains a chart model. Equal inputs give equal bytes, also after an interruption.
///
/// Returns `None` for a small treebank of which most trees cannot be rebuilt. The linear models can
/// still learn from the readings that are closest to those trees.
pub fn train_on_treebank(
    grammar: &Grammar,
    source: TreebankSource,
    options: &TrainingOptions,
    progress: ProgressCallback,
) -> Result<Option<TrainingResult>> {
    options.run_on_threads(|| run_steps(grammar, source, options, progress))
}

fn run_steps(
    grammar: &Grammar,
    source: TreebankSource,
    options: &TrainingOptions,
    progress: ProgressCallback,
) -> Result<Option<TrainingResult>> {
    let mut sections = options.create_sections();
    let reranker = options.create_reranker(grammar)?;
    let encoder = options.encoder.as_deref().map(Encoder::open).transpose()?;
    let settings = options.create_chart_settings(encoder.as_ref(), encoder.is_some());
    let key = format!(
        "{} {CHECKPOINT_VERSION} {:x} {:x} {:x} {}",
        env!("CARGO_PKG_VERSION"),
        grammar.compute_digest(),
        source.compute_digest()?,
        xxh3_64(sections.sense_lists.as_bytes()),
        serde_json::to_string(&settings).map_err(Error::new)?,
    );
    let checkpoint = Checkpoint::open(options.checkpoint_directory.as_deref(), &key)?;
    let mut examples = ExampleFile::open(&checkpoint.get_path(CheckpointFile::Examples))?;
    let base_parser = Parser::with_model(grammar, None)?;
    write_examples((&base_parser, encoder.as_ref()), source, &mut examples, options, progress)?;
    drop((base_parser, encoder));
    let (indices, mut report) = index_examples(&examples)?;
    if report.sentence_count <= MAX_STALE_SENTENCE_COUNT
        && 2 * indices.len() < report.sentence_count
    {
        return Ok(None);
    }
    if indices.is_empty() {
        let count = report.sentence_count;
        let error = Error::new(format!("none of the {count} gold derivations can be rebuilt"));
        let groups = report.unusable_trees.iter().take(3);
        return Err(error.with_help(itertools::join(groups, "; ")));
    }
    let (indices, held_out_count) = hold_out_examples(indices);

    let (held_out, training) = indices.split_at(held_out_count);
    let trainer = NetworkTrainer::new(grammar, &settings, (&examples, training), &checkpoint)?;
    let create_parser = |sections: &mut ModelSections, parameters: &[f32]| {
        sections.method = RankingMethod::Chart { factors: [1.0; _] };
        sections.chart_model = trainer.serialize(parameters)?;
        Parser::with_model(grammar, Some(Model::new(grammar, sections)?))
    };
    let parser = create_parser(
        &mut sections,
        &trainer.fit_parameters(None, FIRST_FITTING_STAGE, progress)?,
    )?;
    let mut lists = NBestFile::open(&checkpoint.get_path(CheckpointFile::NBestLists))?;
    let lister = NBestLister { parser: &parser, reranker: &reranker, examples: &examples };
    lister.write_lists((&indices, held_out_count), &mut lists, options, progress)?;
    drop(parser);

    let parameters =
        trainer.fit_parameters(Some((&lists, held_out_count)), SECOND_FITTING_STAGE, progress)?;
    let parser = create_parser(&mut sections, &parameters)?;
    sections.word_classes = trainer.learn_word_classes(&parameters);
    let reranker = reranker.with_word_classes(WordClasses::parse(&sections.word_classes));
    let trainer = RerankerTrainer { parser: &parser, reranker: &reranker, options, lists: &lists };
    let trained = trainer.train((&examples, held_out), progress)?;
    report.feature_count = trained.tree_weights.len() + trained.indicators.weights.len();
    report.held_out_accuracy = trained.held_out_accuracy;
    let indicator_summaries = summarize_indicators(
        &parser,
        &reranker,
        &trained.indicators,
        (&examples, &indices),
        &lists,
    )?;
    report.warnings.extend(list_indicator_warnings(&reranker, &indicator_summaries));
    let sections = ModelSections {
        method: RankingMethod::Chart { factors: trained.chart_factors },
        forest_weights: trained.tree_weights,
        indicator_weights: trained.indicators.weights,
        indicator_summaries,
        ..sections
    };
    Ok(Some(TrainingResult { model: Model::new(grammar, &sections)?, report }))
}

/// Returns the indices of the usable examples, and a report on the others.
fn index_examples(examples: &ExampleFile) -> Result<(Vec<usize>, TrainingReport)> {
    let (mut indices, mut unusable) = (Vec::new(), Vec::new());
    let mut report = TrainingReport::default();
    for index in 0..examples.record_count() {
        match examples.read(index)? {
            ExampleRecord::Example(_) => indices.push(index),
            ExampleRecord::Unusable { location, tree } => unusable.push((location, tree)),
            ExampleRecord::EndOfPart { warnings } => report.warnings.extend(warnings),
        }
    }
    report.sentence_count = indices.len() + unusable.len();
    (report.derived_count, report.used_count) = (indices.len(), indices.len());
    report.unused_locations = unusable.iter().map(|(location, _)| location.clone()).collect();
    report.unusable_trees = group_unusable_trees(unusable);
    Ok((indices, report))
}

/// Moves the held-out examples to the front and shuffles the others. Returns the held-out count.
fn hold_out_examples(indices: Vec<usize>) -> (Vec<usize>, usize) {
    let stride = indices.len().div_ceil(MAX_HELD_OUT_COUNT).max(MIN_HELD_OUT_STRIDE);
    let (mut held_out, mut training) = (Vec::new(), Vec::new());
    for (block_index, block) in indices.chunks(HELD_OUT_BLOCK_SIZE).enumerate() {
        let is_held_out = block_index % stride == stride - 1;
        if is_held_out { &mut held_out } else { &mut training }.extend_from_slice(block);
    }
    // In random order, the time per sentence is steady, and predicts the time left.
    fastrand::Rng::with_seed(1).shuffle(&mut training);
    let held_out_count = held_out.len();
    ([held_out, training].concat(), held_out_count)
}
