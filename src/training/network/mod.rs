//! Fits the chart model's network to derivations that are stored on disk.

mod checkpoint;
mod fitting;
mod flat_tree;
mod record_file;
mod records;
mod summary;

pub use checkpoint::{Checkpoint, CheckpointFile, remove_checkpoint};
pub use fitting::NetworkTrainer;
pub use flat_tree::{FlatTree, create_node, is_same_tree};
pub use record_file::EncodedRecord;
pub use records::{
    ExampleFile, ExampleRecord, ListedReading, NBestFile, NBestList, TreebankExample,
    encode_records,
};
