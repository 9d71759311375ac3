//! The cost of using a sign as a daughter or under a root condition.

use super::costs::{Cost, LIST_CLASH_COST};
use super::robust_unifier::{ClashSeverity, RobustUnifier};
use crate::engine::tfs::UnifierCell;

/// The maximum raw cost of unifying one daughter with its slot.
const MAX_SLOT_COST: Cost = 30;

/// The cost of unifying a sign with a rule's daughter slot or a root condition, ignoring its
/// sisters.
#[derive(Clone, Copy, Default)]
pub(super) struct ClashCost {
    /// The sum of the costs of the clashes.
    pub raw: Cost,
    /// `raw` after penalties and discounts. The search minimises it.
    pub weighted: Cost,
}

impl std::ops::Add for ClashCost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { raw: self.raw + other.raw, weighted: self.weighted + other.weighted }
    }
}

impl ClashCost {
    /// Unifies `slot` with `sign`. The cost is discounted if `is_dead`, because a slot that no sign
    /// of the grammar fills probably contains the error.
    pub fn compute(
        robust: &mut RobustUnifier,
        slot: UnifierCell,
        sign: UnifierCell,
        is_dead: bool,
    ) -> Option<Self> {
        let earlier_clash_count = robust.clashes.len();
        let raw = robust.unify(slot, sign, MAX_SLOT_COST)?;
        let penalties =
            robust.clashes[earlier_clash_count..].iter().map(|clash| match clash.severity {
                ClashSeverity::Atomic => 7,
                // Missing arguments are more common than extra ones.
                ClashSeverity::ListTooLong => 2,
                ClashSeverity::ListTooShort => LIST_CLASH_COST,
                ClashSeverity::Structural(raw) => raw / 2,
            });
        let weighted = if is_dead && raw > 0 { 4 + raw / 2 } else { raw + penalties.sum::<Cost>() };
        Some(Self { raw, weighted })
    }
}
