//! Adds a chart model to the linear models: trains its network on the oracle readings, and weights
//! the two on sentences that neither has seen.

use std::sync::Arc;

use itertools::Itertools;

use super::network::{
    Checkpoint, CheckpointFile, ExampleFile, ExampleRecord, FlatTree, NetworkTrainer,
    TreebankExample, encode_records,
};
use super::trainer::Trainer;
use crate::engine::forest::{Derivation, EdgeLabel};
use crate::engine::lexical::Lattice;
use crate::error::{Error, Result};
use crate::files::SharedBytes;
use crate::ml::{Loss, StructuredExample, train_lbfgs};
use crate::model::chart_model::{
    ChartInput, ChartModel, ChartScores, ChartSections, ScoreTerms, TermForest,
};
use crate::model::encoder::ENCODER_BATCH_SIZE;
use crate::pipeline::{Parser, parallel_map_ordered};

const ENCODING_STAGE: &str = "encoding the sentences";
const FITTING_STAGE: &str = "fitting the chart model";
/// The mean and the variance of the prior on the factors. It decides them for a small corpus.
const PRIOR_FACTORS: ScoreTerms = [0.3, 0.3, 0.3, 0.3, 0.3, 0.4];
const FACTOR_VARIANCE: f64 = 0.05;

/// A sentence that the network learns from or is weighted on.
pub struct NetworkSentence<'a> {
    /// The words that the parser would consider.
    pub lattice: &'a Lattice,
    /// The best oracle reading, with the lattice that it indexes if that is another one.
    pub reading: &'a Derivation,
    pub gold_lattice: Option<&'a Lattice>,
}

impl NetworkSentence<'_> {
    fn to_record(&self, parser: &Parser) -> ExampleRecord {
        let create_input = |lattice| ChartInput::new(parser.grammar(), parser.lexical(), lattice);
        let mut input = create_input(self.gold_lattice.unwrap_or(self.lattice));
        if self.gold_lattice.is_some() {
            input.words.extend(create_input(self.lattice).words);
        }
        let (text, tags, tree) = (String::new(), Vec::new(), FlatTree::new(self.reading));
        ExampleRecord::Example(TreebankExample { text, tags, input, tree })
    }
}

/// Trains on all but the first `held_out_count` of `sentences`. Returns the model's sections, and
/// its scores for each held-out sentence, which must have no `gold_lattice`.
pub fn train_network(
    trainer: &Trainer,
    parser: &Parser,
    sentences: &[NetworkSentence],
    held_out_count: usize,
) -> Result<(ChartSections<Vec<u8>>, Vec<ChartScores>)> {
    let checkpoint = Checkpoint::open(None, "")?;
    let mut file = ExampleFile::open(&checkpoint.get_path(CheckpointFile::Examples))?;
    let create_records = |(): &mut (), batch: &[NetworkSentence]| {
        let records = batch.iter().map(|sentence| sentence.to_record(parser));
        encode_records(records.collect(), trainer.encoder)
    };
    let batches = sentences.chunks(ENCODER_BATCH_SIZE);
    parallel_map_ordered(
        trainer.options.jobs,
        batches,
        || (),
        create_records,
        |records| {
            records?.into_iter().try_for_each(|record| file.append(record))?;
            (trainer.progress)(ENCODING_STAGE, file.record_count(), sentences.len())
        },
    )?;
    let has_all_words = |index: &usize| {
        sentences[*index].reading.preorder().all(|node| node.label != EdgeLabel::Gap)
    };
    let indices = (held_out_count..sentences.len()).filter(has_all_words).collect_vec();
    let settings = trainer.options.create_chart_settings(trainer.encoder, true);
    let network = NetworkTrainer::new(trainer.grammar, &settings, (&file, &indices), &checkpoint)?;
    let sections =
        network.serialize(&network.fit_parameters(None, FITTING_STAGE, trainer.progress)?)?;
    let [header, keys, parameters, embeddings] =
        sections.each_ref().map(|bytes| SharedBytes::copy_from(bytes));
    let model = ChartModel::open(trainer.grammar, [header?, keys?, parameters?, embeddings?]);
    let model = Arc::new(model.ok_or_else(|| Error::new("the new chart model is inconsistent"))?);
    let score_sentence = |index| Ok(ChartScores::new(&model, &file.read_example(index)?.input));
    Ok((sections, (0..held_out_count).map(score_sentence).collect::<Result<_>>()?))
}

/// The negative log probability of a sentence's oracle readings. Its parts are the offsets of the
/// factors from [`PRIOR_FACTORS`].
pub struct FactorLoss {
    pub full: TermForest,
    pub oracle: TermForest,
}

fn add_offsets(offsets: &[f32]) -> ScoreTerms {
    std::array::from_fn(|index| PRIOR_FACTORS[index] + f64::from(offsets[index]))
}

impl Loss for &FactorLoss {
    fn evaluate(&self, offsets: &[f32], gradient: &mut [f32]) -> f64 {
        let (factors, mut loss, mut derivatives) =
            (add_offsets(offsets), 0.0, ScoreTerms::default());
        for (scored, sign) in [(&self.full, 1.0), (&self.oracle, -1.0)] {
            let scores = scored.compute_edge_scores(&factors);
            let inside = scored.forest.compute_inside_scores(&scores);
            loss += sign * scored.forest.compute_log_partition(&inside);
            for (terms, marginal) in
                scored.terms.iter().zip(scored.forest.compute_marginals(&scores, &inside))
            {
                derivatives
                    .iter_mut()
                    .zip(terms)
                    .for_each(|(sum, term)| *sum += sign * marginal * term);
            }
        }
        gradient
            .iter_mut()
            .zip(derivatives)
            .for_each(|(sum, derivative)| *sum += derivative as f32);
        loss
    }
}

/// Returns the factors that maximise the likelihood of the oracle readings.
pub fn fit_factors(losses: &[FactorLoss]) -> Result<ScoreTerms> {
    let create_example = |loss| StructuredExample {
        parts: (0..PRIOR_FACTORS.len() as u32).map(|index| vec![(index, 1.0)]).collect(),
        loss,
    };
    let examples = losses.iter().map(create_example).collect_vec();
    let offsets = train_lbfgs(&Vec::from_iter(&examples), PRIOR_FACTORS.len(), FACTOR_VARIANCE)?;
    Ok(add_offsets(&offsets))
}
