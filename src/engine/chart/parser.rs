//! The memory that one thread uses for chart parsing.

use super::dependencies::ChartDependencies;
use crate::engine::forest::SignId;
use crate::engine::grammar::Grammar;
use crate::engine::tfs::FeatureStructureRef;
use crate::engine::types::StringTable;
use crate::engine::unify::{
    LimitError, ResourceLimiter, ResourceLimits, RuleCost, RuleFilter, SignTable,
};

/// The results cached from earlier sentences are dropped when they exceed this size.
const MAX_CACHE_BYTES: usize = 40 << 20;
/// The same for the number of interned strings that are not the grammar's.
const MAX_CACHED_STRINGS: usize = 20_000;

/// Scratch memory, and cached results that later sentences can reuse. The cache affects only the
/// time that a sentence takes.
pub struct ChartParser {
    pub(crate) sign_table: SignTable,
    pub(crate) rule_filter: RuleFilter,
    pub(super) dependencies: ChartDependencies,
}

impl ChartParser {
    pub fn new(grammar: &Grammar) -> Self {
        Self {
            sign_table: SignTable::new(grammar),
            rule_filter: RuleFilter::new(grammar),
            dependencies: ChartDependencies::new(grammar),
        }
    }

    pub fn grammar(&self) -> &Grammar {
        &self.sign_table.grammar
    }

    /// Starts the clock for a sentence. It may drop the cache, which invalidates all sign ids.
    pub fn begin_sentence(&mut self, limits: ResourceLimits) {
        let max_cache_bytes =
            limits.memory.map_or(MAX_CACHE_BYTES, |memory| MAX_CACHE_BYTES.min(memory / 4));
        if self.sign_table.count_bytes() + self.rule_filter.count_bytes() > max_cache_bytes
            || self.sign_table.strings.added_count() > MAX_CACHED_STRINGS
        {
            self.sign_table.clear(max_cache_bytes);
            self.rule_filter.clear();
        }
        self.sign_table.limiter = ResourceLimiter::new(limits);
    }

    /// Checks the sentence's limits for another phase, which holds `byte_count` bytes.
    pub fn check_limits(&self, byte_count: usize) -> Result<(), LimitError> {
        self.sign_table.limiter.check_limits(self.sign_table.count_bytes() + byte_count)
    }

    /// Checks the limits for a chart that has `edge_count` edges in `byte_count` bytes.
    pub(crate) fn check_chart_size(
        &mut self,
        edge_count: usize,
        byte_count: usize,
    ) -> Result<(), LimitError> {
        self.sign_table.limiter.other_bytes = byte_count + self.rule_filter.count_bytes();
        self.sign_table.limiter.check_edge_count(edge_count)?;
        self.sign_table.count_step()
    }

    pub fn strings(&self) -> &StringTable {
        &self.sign_table.strings
    }

    pub fn strings_mut(&mut self) -> &mut StringTable {
        &mut self.sign_table.strings
    }

    pub fn get_sign(&self, id: SignId) -> FeatureStructureRef<'_> {
        self.sign_table.get(id)
    }

    /// Whether the grammar declares with `exact-packing` that every tree of a chart is a reading.
    /// Its lexical items then lack the restricted features too.
    pub fn packs_exactly(&self) -> bool {
        self.sign_table.packs_exactly
    }

    /// Starts to record the cost of each rule, which slows parsing slightly.
    pub fn record_rule_costs(&mut self) {
        self.sign_table.rule_costs = vec![RuleCost::default(); self.grammar().rules().count()];
    }

    /// Indexed by rule id. It is empty unless costs are being recorded.
    pub fn rule_costs(&self) -> &[RuleCost] {
        &self.sign_table.rule_costs
    }
}
