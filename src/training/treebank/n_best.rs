//! Lists the best readings of each training sentence under the chart model.

use std::sync::Arc;

use super::examples::{build_lattice, create_limits};
use crate::engine::forest::Derivation;
use crate::error::Result;
use crate::model::ranker::{CHART_N_BEST, Reranker};
use crate::pipeline::{Options, Parser, Worker, parallel_map_ordered};
use crate::training::network::{
    EncodedRecord, ExampleFile, FlatTree, ListedReading, NBestFile, NBestList, TreebankExample,
    is_same_tree,
};
use crate::training::options::TrainingOptions;
use crate::training::trainer::ProgressCallback;

const STAGE: &str = "listing the best readings (step 3 of 5)";
/// The number of readings that are listed for a sentence that the chart model was trained on.
const TRAINING_LIST_LENGTH: usize = 32;
/// The number of those that get an argument structure, besides the gold reading.
const TRAINING_STRUCTURE_COUNT: usize = 6;

pub struct NBestLister<'a> {
    /// It has the chart model, without a reranker.
    pub parser: &'a Parser,
    pub reranker: &'a Reranker,
    pub examples: &'a ExampleFile,
}

impl NBestLister<'_> {
    /// Appends the lists that `file` lacks. It gets one for each of `indices`, of which the first
    /// `held_out_count` are held out.
    pub fn write_lists(
        &self,
        (indices, held_out_count): (&[usize], usize),
        file: &mut NBestFile,
        options: &TrainingOptions,
        progress: ProgressCallback,
    ) -> Result<()> {
        let create_record = |worker: &mut Worker, (position, &index): (usize, &usize)| {
            let sizes = match position < held_out_count {
                true => [CHART_N_BEST; 2],
                false => [TRAINING_LIST_LENGTH, TRAINING_STRUCTURE_COUNT],
            };
            let list = self.list_readings(worker, self.examples.read_example(index)?, sizes);
            EncodedRecord::new(&list.unwrap_or_default())
        };
        parallel_map_ordered(
            options.jobs,
            indices.iter().enumerate().skip(file.record_count()),
            || self.parser.create_worker(),
            create_record,
            |record| {
                file.append(record?)?;
                progress(STAGE, file.record_count(), indices.len())
            },
        )
    }

    fn list_readings(
        &self,
        worker: &mut Worker,
        TreebankExample { text, tags, tree, mut input }: TreebankExample,
        [length, structure_count]: [usize; 2],
    ) -> Option<NBestList> {
        let vectors = std::mem::take(&mut input.vectors);
        let encoder = self.parser.ranker().encoder();
        let _vectors =
            encoder.map(|encoder| encoder.cache_vectors(&input.list_token_texts(), vectors));
        let mut lattice = build_lattice(worker, &text).ok()?;
        worker.retag_lattice(&mut lattice, &tags).ok()?;
        let options = Options { readings: length, limits: create_limits(), ..Options::default() };
        let analysis = worker.parse_in_first_beam(lattice, &options).ok()?;
        let gold = tree.to_derivation();
        let mut readings: Vec<_> =
            analysis.readings().map(|reading| reading.derivation()).collect();
        let ranked_count = readings.len();
        if !readings.iter().any(|reading| is_same_tree(reading, &gold)) {
            readings.push(&gold);
        }
        let lattice = &analysis.lattice;
        let list_reading = |(rank, reading): (usize, &Arc<Derivation>)| {
            let (is_gold, is_among_best) = (is_same_tree(reading, &gold), rank < ranked_count);
            let structure = (is_gold || rank < structure_count).then(|| {
                let arguments = self.parser.extract_arguments(worker.chart(), lattice, reading);
                self.reranker.label_reading(lattice, reading, arguments)
            });
            ListedReading { tree: FlatTree::new(reading), structure, is_among_best, is_gold }
        };
        Some(NBestList {
            tokens: lattice.tokens.iter().map(|token| token.text.clone()).collect(),
            readings: readings.into_iter().enumerate().map(list_reading).collect(),
        })
    }
}
