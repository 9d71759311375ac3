//! The records that training keeps on disk: examples, and the best readings of each.

use itertools::Itertools;

use super::flat_tree::FlatTree;
use super::record_file::{EncodedRecord, RecordFile};
use crate::error::Result;
use crate::model::chart_model::ChartInput;
use crate::model::encoder::Encoder;
use crate::model::indicators::LabelledStructure;
use crate::training::report::UnusableTree;

#[derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct TreebankExample {
    pub text: String,
    /// The parts of speech that the tree needs, each with the offset of a character of its token.
    pub tags: Vec<(u32, String)>,
    pub input: ChartInput,
    pub tree: FlatTree,
}

#[derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub enum ExampleRecord {
    Example(TreebankExample),
    Unusable {
        location: String,
        tree: UnusableTree,
    },
    /// It follows the sentences of each profile.
    EndOfPart {
        warnings: Vec<String>,
    },
}

pub type ExampleFile = RecordFile<ExampleRecord>;

impl ExampleFile {
    /// The record at `index` must be an example.
    pub fn read_example(&self, index: usize) -> Result<TreebankExample> {
        match self.read(index)? {
            ExampleRecord::Example(example) => Ok(example),
            _ => unreachable!("only the indices of examples are kept"),
        }
    }
}

/// Adds the vectors of `encoder` to the examples among `records`, and serialises all of them.
pub fn encode_records(
    mut records: Vec<ExampleRecord>,
    encoder: Option<&Encoder>,
) -> Result<Vec<EncodedRecord<ExampleRecord>>> {
    if let Some(encoder) = encoder {
        let inputs = records.iter_mut().filter_map(|record| match record {
            ExampleRecord::Example(example) => Some(&mut example.input),
            _ => None,
        });
        let inputs = inputs.collect_vec();
        let batch = inputs.iter().map(|input| input.list_token_texts()).collect_vec();
        let vectors = encoder.encode_batch(&batch)?;
        inputs
            .into_iter()
            .zip(vectors)
            .for_each(|(input, vectors)| input.vectors = vectors.to_vec());
    }
    records.iter().map(EncodedRecord::new).collect()
}

#[derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct ListedReading {
    pub tree: FlatTree,
    pub structure: Option<LabelledStructure>,
    /// False for a gold reading that was added to the best ones.
    pub is_among_best: bool,
    pub is_gold: bool,
}

#[derive(Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct NBestList {
    pub tokens: Vec<String>,
    /// Best first. Unless the list is empty, one is gold.
    pub readings: Vec<ListedReading>,
}

pub type NBestFile = RecordFile<NBestList>;
