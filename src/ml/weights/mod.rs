//! Hash tables of quantised weights, in the three byte layouts of version 1 model files.
//!
//! [`WeightTable`] has one weight per feature. [`RowTable`] and [`BucketTable`] have a row of class
//! weights per feature. The tables keep only some bits of each key, so a stored table cannot be
//! converted to another layout.

mod bucket_table;
mod lookup;
mod row_table;
mod weight_table;

pub use bucket_table::BucketTable;
pub use lookup::accumulate_rows;
pub use row_table::RowTable;
pub use weight_table::{PartScorer, WeightTable};
