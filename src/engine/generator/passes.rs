//! The schedule of passes. A search ends with the first pass that has a realisation.

const BASE_REJECTION_COUNT: usize = 180;
const REJECTIONS_PER_REALIZATION: usize = 20;
const MAX_BEAM_DIVISOR: usize = 5;
const BASE_UNPACKING_BYTES: usize = 16 << 20;
const BYTES_PER_REALIZATION: usize = 200 << 10;

/// How unlikely it is that a realisation needs an entry or a rule. A derivation has the sum.
pub(super) type Cost = u8;

/// The limits on a chart that need not be complete.
#[derive(Clone, Copy, Debug)]
pub(super) struct Beam {
    /// The most phrases in one layer of a cell.
    pub width: usize,
    /// The most cells of one size that have edges with one INDEX. A head with `n` intersective
    /// modifiers would otherwise fill a cell for each of their `2^n` subsets.
    pub cell_count: usize,
    /// How far the cost of an edge may exceed the lowest cost in its cell.
    pub cost_margin: Cost,
    /// With `n` times this many phrases, the chart divides `width` and `cell_count` by `n + 1`.
    pub phrase_budget: usize,
}

impl Beam {
    /// Returns the beam for a chart that has `phrase_count` phrases, or `None` if it must stop.
    pub fn narrow(self, phrase_count: usize) -> Option<Self> {
        let divisor = 1 + phrase_count / self.phrase_budget;
        let [width, cell_count] =
            [self.width, self.cell_count].map(|limit| limit.div_ceil(divisor));
        (divisor <= MAX_BEAM_DIVISOR).then_some(Self { width, cell_count, ..self })
    }
}

/// One run of the chart.
#[derive(Clone, Copy, Debug)]
pub(super) struct SearchPass {
    /// Whether it may use what the grammar's settings for generation exclude.
    pub is_relaxed: bool,
    /// `None` prunes nothing.
    pub beam: Option<Beam>,
}

const fn create_pass(
    is_relaxed: bool,
    cost_margin: Cost,
    width: usize,
    cell_count: usize,
    phrase_budget: usize,
) -> SearchPass {
    SearchPass { is_relaxed, beam: Some(Beam { width, cell_count, cost_margin, phrase_budget }) }
}

const EXHAUSTIVE_PASS: SearchPass = SearchPass { is_relaxed: false, beam: None };
pub(super) const EXHAUSTIVE_PASSES: [SearchPass; 1] = [EXHAUSTIVE_PASS];
pub(super) const STRICT_PASSES: [SearchPass; 3] =
    [create_pass(false, 0, 100, 24, 2000), create_pass(false, 2, 400, 48, 8000), EXHAUSTIVE_PASS];
/// A strict search runs these only to explain its failure.
pub(super) const RELAXED_PASSES: [SearchPass; 3] = [
    create_pass(true, 0, 100, 24, 2000),
    create_pass(true, 1, 100, 24, 2000),
    create_pass(true, 2, 100, 12, 1000),
];

impl SearchPass {
    /// Returns how many trees unpacking may reject on its way to `max_count` realisations.
    pub fn get_max_rejection_count(self, max_count: usize) -> usize {
        let count = max_count
            .saturating_mul(REJECTIONS_PER_REALIZATION)
            .saturating_add(BASE_REJECTION_COUNT);
        self.beam.map_or(usize::MAX, |_| count)
    }

    /// Returns how many bytes unpacking may allocate. A forest may have only invalid trees, and
    /// under a beam the next pass is a better use of the time than examining all of them.
    pub fn get_unpacking_budget(self, max_count: usize) -> Option<usize> {
        let byte_count =
            max_count.saturating_mul(BYTES_PER_REALIZATION).saturating_add(BASE_UNPACKING_BYTES);
        self.beam.map(|_| byte_count)
    }
}
