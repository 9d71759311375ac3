//! What the parser, the generator and the diagnoser share: interned signs with memoised
//! operations, the rule filter, and resource limits.

mod limits;
mod rebuild;
mod rule_filter;
mod sign_store;
mod sign_table;

pub use limits::{Cancel, LimitError, ResourceLimiter, ResourceLimits};
pub(crate) use rebuild::{NodeCells, RebuildStrategy, load_word, rebuild_sign};
pub(crate) use rule_filter::{ClassifiedSign, RuleFilter, RuleSlot, SlotRole};
pub use sign_table::RuleCost;
pub(crate) use sign_table::{OperationError, SignLevel, SignTable};
