//! \[incr tsdb()\] profiles: directories of tables that hold test items, their parses and their
//! treebank annotations.

mod append;
mod gold;
mod items;
mod rows;
mod schema;
mod storage;
mod tables;
mod udf;
mod udf_outline;
mod write;

pub use append::Session;
pub use gold::{GoldItem, Treebank, read_gold, read_gold_derivations};
pub use items::{Annotation, Decision, Parse, ProfileItem, ResultRecord, TokenList, read_items};
pub use rows::format_date;
pub use storage::{
    ProfileFingerprint, Transaction, is_profile, list_files_and_profiles, validate_profile_path,
};
pub use tables::Profile;
pub use udf::{Terminal, Udf, UdfNode, UdfNodeHeader};
pub use udf_outline::{OutlineNode, read_outline};
pub use write::RunWriter;
#[cfg(feature = "internals")]
pub use write::write_items;
