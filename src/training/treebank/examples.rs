//! Turns treebanked sentences into stored training examples.

use super::alignment::{AlignedTree, TreeAligner};
use super::source::TreebankSource;
use crate::engine::lexical::{Lattice, SentenceInput};
use crate::error::Result;
use crate::files;
use crate::formats::corpus::GoldSentence;
use crate::model::chart_model::ChartInput;
use crate::model::encoder::{ENCODER_BATCH_SIZE, Encoder};
use crate::pipeline::{Limits, ParseError, Parser, Worker, parallel_map_ordered};
use crate::training::network::{
    EncodedRecord, ExampleFile, ExampleRecord, FlatTree, TreebankExample, encode_records,
};
use crate::training::options::TrainingOptions;
use crate::training::report::{UnusableCause, UnusableTree};
use crate::training::trainer::ProgressCallback;

const STAGE: &str = "rebuilding the gold derivations (step 1 of 5)";
/// The progress steps of one profile.
const STEPS_PER_PART: usize = 100;
/// The maximum number of edges in the chart of a training sentence.
const MAX_EDGE_COUNT: usize = 100_000;

/// There is no timeout, so that training is deterministic.
pub fn create_limits() -> Limits {
    Limits { time: None, edges: MAX_EDGE_COUNT, ..Limits::default() }
}

pub fn build_lattice(worker: &mut Worker, text: &str) -> Result<Lattice, ParseError> {
    worker.build_lattice(SentenceInput::Text(text), &create_limits())
}

/// Appends to `file` the records of `source` that it lacks.
pub fn write_examples(
    (parser, encoder): (&Parser, Option<&Encoder>),
    source: TreebankSource,
    file: &mut ExampleFile,
    options: &TrainingOptions,
    progress: ProgressCallback,
) -> Result<()> {
    let (mut first_part, mut written_count) = (0, 0);
    for index in 0..file.record_count() {
        (first_part, written_count) = match file.read(index)? {
            ExampleRecord::EndOfPart { .. } => (first_part + 1, 0),
            _ => (first_part, written_count + 1),
        };
    }
    for part in first_part..source.part_count() {
        source.visit_part(part, |sentences, warnings| {
            parallel_map_ordered(
                options.jobs,
                sentences[written_count..].chunks(ENCODER_BATCH_SIZE),
                || (parser.create_worker(), TreeAligner::new(parser)),
                |(worker, aligner), batch| {
                    let records = batch.iter().map(|gold| create_record(worker, aligner, gold));
                    encode_records(records.collect(), encoder)
                },
                |records| {
                    for record in records? {
                        file.append(record)?;
                        written_count += 1;
                    }
                    let step =
                        part * STEPS_PER_PART + written_count * STEPS_PER_PART / sentences.len();
                    progress(STAGE, step, source.part_count() * STEPS_PER_PART)
                },
            )?;
            let warnings = warnings.iter().map(ToString::to_string).collect();
            file.append(EncodedRecord::new(&ExampleRecord::EndOfPart { warnings })?)
        })?;
        written_count = 0;
    }
    Ok(())
}

fn create_record(
    worker: &mut Worker,
    aligner: &mut TreeAligner,
    gold: &GoldSentence,
) -> ExampleRecord {
    let item = gold.gold_reading.as_ref().expect("each sentence of the source has a derivation");
    let (parser, text) = (worker.parser().clone(), files::normalize(&item.input));
    let create_example = || {
        let mut lattice = build_lattice(worker, &text).map_err(|error| UnusableTree {
            cause: UnusableCause::InvalidInput,
            name: error.to_string(),
        })?;
        let AlignedTree { derivation, tags } =
            aligner.align_tree(worker, &mut lattice, &item.derivation)?;
        let input = ChartInput::new(parser.grammar(), parser.lexical(), &lattice);
        Ok(TreebankExample { text, tags, input, tree: FlatTree::new(&derivation) })
    };
    create_example().map_or_else(
        |tree| ExampleRecord::Unusable { location: gold.location.clone(), tree },
        ExampleRecord::Example,
    )
}
