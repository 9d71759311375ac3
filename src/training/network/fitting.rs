//! Fits the chart model to the stored examples.

use fastrand::Rng;
use itertools::Itertools;
use rayon::prelude::*;

use super::checkpoint::{Checkpoint, CheckpointFile};
use super::records::{ExampleFile, NBestFile, TreebankExample};
use super::summary::CorpusSummary;
use crate::engine::grammar::Grammar;
use crate::error::Result;
use crate::ml::cluster_vectors;
use crate::ml::neural::{Adam, Dropout};
use crate::model::chart_model::{
    ChartExample, ChartModel, ChartNetwork, ChartSections, ChartSettings, ChartVocabulary,
    NetworkGradient, compute_word_key,
};
use crate::model::schemata::Schemata;
use crate::training::trainer::ProgressCallback;

/// The bounds on the epochs without competing readings. Half as many with them follow.
const MIN_EPOCH_COUNT: f64 = 4.0;
const MAX_EPOCH_COUNT: f64 = 12.0;
/// A smaller corpus gets more epochs than the minimum.
const LARGE_CORPUS_TOKENS: f64 = 1e6;
/// The gradients of this many batches are summed in a step. It is fixed, so that the result does
/// not depend on the number of threads.
const BATCHES_PER_STEP: usize = 2;
const MIN_BATCH_TOKENS: usize = 16;
const MAX_BATCH_TOKENS: usize = 320;
/// Batches are smaller than the maximum if an epoch would have fewer.
const MIN_BATCHES_PER_EPOCH: usize = 100;
/// For the epochs without competing readings, and for those with them.
const LEARNING_RATES: [f32; 2] = [4e-3, 2e-3];
/// Most embeddings are updated seldom, so their steps are larger.
const EMBEDDING_RATE_FACTOR: f32 = 2.0;
/// The learning rate rises over this fraction of the steps, and then falls linearly to 0.
const WARMUP_FRACTION: f32 = 0.02;
const DROPOUT_RATE: f32 = 0.125;
const FEATURE_DROPOUT_RATE: f32 = 0.07;
/// The fraction of sentences in which the model must do without the grammar's tagger.
const TAG_DROPOUT_RATE: f32 = 0.25;

const WORDS_PER_CLASS: usize = 40;
const MAX_CLASS_COUNT: usize = 300;

/// The state of training after a whole number of epochs.
#[derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
struct NetworkState {
    completed_epochs: usize,
    optimizer: Adam,
}

/// The positions of some examples, and the seed of their dropout.
type Batch = (Vec<usize>, u64);

/// The n-best lists, and the index of the list of the first example.
type Competitors<'a> = Option<(&'a NBestFile, usize)>;

pub struct NetworkTrainer<'a> {
    file: &'a ExampleFile,
    /// The record index of each example.
    indices: &'a [usize],
    checkpoint: &'a Checkpoint,
    summary: CorpusSummary,
    settings: &'a ChartSettings,
    /// `None` unless the network has arcs.
    schemata: Option<Schemata>,
    vocabulary: ChartVocabulary,
    network: ChartNetwork,
}

impl<'a> NetworkTrainer<'a> {
    /// Builds the vocabulary of the examples at `indices` of `file`.
    pub fn new(
        grammar: &Grammar,
        settings: &'a ChartSettings,
        (file, indices): (&'a ExampleFile, &'a [usize]),
        checkpoint: &'a Checkpoint,
    ) -> Result<Self> {
        let summary = match checkpoint.load(CheckpointFile::Vocabulary) {
            Some(summary) => summary,
            None => {
                let summary = CorpusSummary::new(grammar, file, indices)?;
                checkpoint.store(CheckpointFile::Vocabulary, &summary)?;
                summary
            }
        };
        let CorpusSummary { supertags, tags, keys, .. } = &summary;
        let vocabulary =
            ChartVocabulary::new(grammar, supertags.clone(), tags.clone()).with_keys(keys.clone());
        let network = ChartNetwork::new(&vocabulary, settings.to_shape());
        let schemata = settings.has_arcs.then(|| Schemata::new(grammar));
        Ok(Self { file, indices, checkpoint, summary, settings, schemata, vocabulary, network })
    }

    pub fn serialize(&self, parameters: &[f32]) -> Result<ChartSections<Vec<u8>>> {
        ChartModel::serialize(&self.vocabulary, self.settings, parameters)
    }

    /// Runs the remaining epochs with `competitors`, or those without, and returns the parameters.
    pub fn fit_parameters(
        &self,
        competitors: Competitors,
        stage: &'static str,
        progress: ProgressCallback,
    ) -> Result<Vec<f32>> {
        let mut state = self.load_state();
        let token_count: usize = self.summary.lengths.iter().sum();
        let epoch_count = MIN_EPOCH_COUNT * (LARGE_CORPUS_TOKENS / token_count as f64).powf(0.4);
        let epoch_count = epoch_count.clamp(MIN_EPOCH_COUNT, MAX_EPOCH_COUNT) as usize;
        let (epochs, max_rate) = match competitors {
            None => (0..epoch_count, LEARNING_RATES[0]),
            Some(_) => (epoch_count..epoch_count + epoch_count / 2, LEARNING_RATES[1]),
        };
        let batch_tokens =
            (token_count / MIN_BATCHES_PER_EPOCH).clamp(MIN_BATCH_TOKENS, MAX_BATCH_TOKENS);
        for epoch in state.completed_epochs..epochs.end {
            let batches = self.create_batches(batch_tokens, &mut Rng::with_seed(epoch as u64));
            let steps_per_epoch = batches.len().div_ceil(BATCHES_PER_STEP);
            let step_count = epochs.len() * steps_per_epoch;
            let steps = (epoch - epochs.start) * steps_per_epoch..;
            for (batches, step) in batches.chunks(BATCHES_PER_STEP).zip(steps) {
                progress(stage, step, step_count)?;
                let fraction = (step as f32 + 0.5) / step_count as f32;
                let rate = max_rate * (fraction / WARMUP_FRACTION).min(1.0 - fraction);
                self.take_step(&mut state.optimizer, batches, competitors, rate)?;
            }
            state.completed_epochs += 1;
            self.checkpoint.store(CheckpointFile::Network, &state)?;
        }
        Ok(state.optimizer.parameters)
    }

    fn load_state(&self) -> NetworkState {
        let fits_network = |state: &NetworkState| {
            state.optimizer.parameters.len() == self.network.layout.parameter_count()
        };
        let stored = self.checkpoint.load(CheckpointFile::Network).filter(fits_network);
        stored.unwrap_or_else(|| NetworkState {
            completed_epochs: 0,
            optimizer: Adam::new(self.network.layout.initialize_parameters()),
        })
    }

    /// Returns batches in random order. The sentences of each have similar lengths, longest first.
    fn create_batches(&self, batch_tokens: usize, rng: &mut Rng) -> Vec<Batch> {
        let mut examples = Vec::from_iter(self.summary.lengths.iter().copied().enumerate());
        rng.shuffle(&mut examples);
        examples.sort_by_key(|&(_, length)| std::cmp::Reverse(length));
        let (mut batches, mut batch, mut token_count) = (Vec::new(), Vec::new(), 0);
        for (position, &(index, length)) in examples.iter().enumerate() {
            batch.push(index);
            token_count += length;
            if token_count >= batch_tokens || position + 1 == examples.len() {
                batches.push((std::mem::take(&mut batch), rng.u64(..)));
                token_count = 0;
            }
        }
        rng.shuffle(&mut batches);
        batches
    }

    fn compute_gradient(
        &self,
        parameters: &[f32],
        (positions, seed): &Batch,
        competitors: Competitors,
    ) -> Result<NetworkGradient> {
        let mut rng = Rng::with_seed(*seed);
        let mut examples = Vec::new();
        for &position in positions {
            let TreebankExample { input, tree, .. } =
                self.file.read_example(self.indices[position])?;
            let mut trees = vec![tree.to_derivation()];
            if let Some((lists, first_index)) = competitors {
                let readings = lists.read(first_index + position)?.readings;
                let wrong_readings = readings.iter().filter(|reading| !reading.is_gold);
                trees.extend(wrong_readings.map(|reading| reading.tree.to_derivation()));
            }
            let (schemata, trees) = (self.schemata.as_ref(), trees.iter().map(|tree| &**tree));
            let mut example = ChartExample::new(&self.vocabulary, schemata, &input, trees);
            example.drop_features(FEATURE_DROPOUT_RATE, TAG_DROPOUT_RATE, &mut rng);
            examples.push(example);
        }
        let dropout = Dropout { rate: DROPOUT_RATE, seed: rng.u64(..) };
        Ok(self.network.compute_gradient(parameters, &examples, dropout))
    }

    fn take_step(
        &self,
        optimizer: &mut Adam,
        batches: &[Batch],
        competitors: Competitors,
        learning_rate: f32,
    ) -> Result<()> {
        let compute = |batch| self.compute_gradient(&optimizer.parameters, batch, competitors);
        let mut gradients = batches.par_iter().map(compute).collect::<Result<Vec<_>>>()?;
        let mut gradient = gradients.remove(0);
        gradients.iter().for_each(|other| gradient.add_gradient(other));
        optimizer.update_parameters(0..gradient.dense.len(), &gradient.dense, learning_rate);
        for (&row, values) in &gradient.embeddings {
            let range = self.network.embeddings.get_row_range(row as usize);
            optimizer.update_parameters(range, values, EMBEDDING_RATE_FACTOR * learning_rate);
        }
        Ok(())
    }

    /// Clusters the frequent words by their embeddings, and returns the text of the word classes.
    pub fn learn_word_classes(&self, parameters: &[f32]) -> String {
        let (words, vectors): (Vec<_>, Vec<_>) = (self.summary.frequent_words.iter())
            .filter_map(|word| {
                let row = self.vocabulary.find_row(compute_word_key(word))?;
                Some((word, self.network.embeddings.get_row(parameters, row as usize)))
            })
            .unzip();
        let class_count = words.len().div_ceil(WORDS_PER_CLASS).min(MAX_CLASS_COUNT);
        let members = cluster_vectors(&vectors, class_count).into_iter().zip(words);
        let classes = members.into_group_map().into_iter().sorted();
        classes.map(|(_, words)| words.iter().join("\t")).join("\n")
    }
}
