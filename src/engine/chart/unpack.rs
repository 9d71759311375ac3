//! Finds the readings among a forest's trees, by building their unrestricted signs.

use std::ops::ControlFlow;
use std::sync::Arc;

use smallvec::SmallVec;

use super::edges::Chart;
use super::parser::ChartParser;
use crate::engine::forest::{
    Derivation, DerivationValidator, EdgeLabel, Forest, Hyperedge, Hypergraph, KBestSearch,
    ScoredForest, SignId, ValidatingSearch,
};
use crate::engine::unify::{LimitError, OperationError, SignLevel, SignTable};
use crate::error::{Error, Result};

/// An estimate of the memory that a lazy search holds for each valid hyperedge.
const BYTES_PER_SEARCH_HYPEREDGE: usize = size_of::<Derivation>() + 200;
/// The same for an exact forest that is being built.
const BYTES_PER_FOREST_HYPEREDGE: usize = size_of::<Hyperedge>() + 36;

/// The sign of glue and gaps.
pub(super) const NO_SIGN: SignId = SignId(u32::MAX);

/// Returns whether a reading counts, for conditions that the grammar's rules do not express.
pub type ReadingFilter<'a> = dyn FnMut(&ChartParser, &Derivation) -> Result<bool> + 'a;

pub struct UnpackRequest<'a, 'f> {
    pub max_count: usize,
    /// The chart that the forest comes from, if its trees have yet to be checked by unification.
    /// `None` for an exact forest.
    pub unchecked_chart: Option<&'a Chart>,
    pub filter: &'a mut ReadingFilter<'f>,
}

impl<'f> UnpackRequest<'_, 'f> {
    pub fn with_max_count(&mut self, max_count: usize) -> UnpackRequest<'_, 'f> {
        UnpackRequest { max_count, unchecked_chart: self.unchecked_chart, filter: self.filter }
    }
}

/// The best readings, best first.
pub struct KBest<T = Arc<Derivation>> {
    pub readings: Vec<T>,
    /// What ended the search early. No missing reading is better than those returned.
    pub error: Option<Error>,
}

struct SignValidator<'a> {
    sign_table: &'a mut SignTable,
    chart: &'a Chart,
    roots: &'a [usize],
    level: SignLevel,
    bytes_per_hyperedge: usize,
}

impl DerivationValidator for SignValidator<'_> {
    type Error = OperationError;

    fn build_sign(
        &mut self,
        label: EdgeLabel,
        daughters: &[SignId],
    ) -> Result<Option<SignId>, OperationError> {
        let sign_table = &mut *self.sign_table;
        sign_table.count_step()?;
        let sign = match label {
            EdgeLabel::Word { index, .. } => self.chart.word_signs[index as usize],
            EdgeLabel::Rule(rule) if sign_table.grammar.rule(rule).is_lexical => {
                sign_table.apply_rule(SignLevel::Full, rule, daughters)?
            }
            // A rule that returns its daughter unchanged would apply without end.
            EdgeLabel::Rule(rule) => sign_table
                .apply_rule(self.level, rule, daughters)?
                .filter(|&mother| daughters != [mother]),
            EdgeLabel::Glue | EdgeLabel::Gap => Some(NO_SIGN),
        };
        sign_table.limiter.other_bytes += if sign.is_some() { self.bytes_per_hyperedge } else { 0 };
        Ok(sign)
    }

    fn accepts_root(&mut self, sign: SignId) -> Result<bool, OperationError> {
        Ok(sign == NO_SIGN || self.sign_table.find_root(sign, self.roots)?.is_some())
    }
}

impl SignValidator<'_> {
    fn build_exact_forest(&mut self, forest: &Forest) -> Result<Forest, OperationError> {
        let split = forest.try_split_nodes(|_, index, daughters: &[&SignId]| {
            let daughters: SmallVec<SignId, 4> = daughters.iter().map(|&&sign| sign).collect();
            let sign = self.build_sign(forest.hyperedges()[index].label, &daughters);
            sign.map_or_else(ControlFlow::Break, ControlFlow::Continue)
        });
        let exact = split.continue_ok()?.into_exact_forest();
        let mut roots = Vec::new();
        for &root in &exact.roots {
            if self.accepts_root(exact.get_node(root).sign)? {
                roots.push(root);
            }
        }
        Ok(exact.filter_hyperedges(&roots, |_| true).0)
    }
}

impl ChartParser {
    /// Returns the exact forest: every tree is a reading, and every node has one sign. `forest`
    /// comes from `chart`, and may have been split or filtered since.
    pub fn unpack_exact_forest(
        &mut self,
        chart: &Chart,
        forest: &Forest,
    ) -> Result<Forest, LimitError> {
        self.validate_forest(chart, forest, &chart.roots)
    }

    pub(super) fn validate_forest(
        &mut self,
        chart: &Chart,
        forest: &Forest,
        roots: &[usize],
    ) -> Result<Forest, LimitError> {
        if self.packs_exactly() {
            return Ok(forest.clone());
        }
        let initial_bytes = self.sign_table.limiter.other_bytes;
        let bytes_per_hyperedge = BYTES_PER_FOREST_HYPEREDGE;
        let mut validator = SignValidator {
            sign_table: &mut self.sign_table,
            chart,
            roots,
            level: SignLevel::Summary,
            bytes_per_hyperedge,
        };
        match validator.build_exact_forest(forest) {
            Err(OperationError::Undecided) => {
                validator.sign_table.limiter.other_bytes = initial_bytes;
                validator.level = SignLevel::Full;
                Ok(validator.build_exact_forest(forest)?)
            }
            decided => Ok(decided?),
        }
    }

    /// Returns the best readings of `graph`. It examines only the parts of the forest that could
    /// hold a better reading.
    pub fn unpack_k_best<'a>(
        &mut self,
        graph: Box<dyn Hypergraph + 'a>,
        request: &mut UnpackRequest,
    ) -> KBest {
        let mut readings = Vec::new();
        let result = match request.unchecked_chart {
            Some(chart) if !self.packs_exactly() => {
                self.validate_k_best(chart, ValidatingSearch::new(graph), request, &mut readings)
            }
            _ => self.collect_readings(
                KBestSearch::new(graph),
                f64::NEG_INFINITY,
                request,
                &mut readings,
            ),
        };
        KBest { readings, error: result.err() }
    }

    /// Returns the reading of `chart` that has the fewest words and rules, if it has a reading.
    pub fn unpack_smallest_reading(&mut self, chart: &Chart) -> Result<Option<Arc<Derivation>>> {
        self.unpack_smallest_tree(chart, &chart.extract_forest())
    }

    /// Returns the smallest valid tree of `forest`, which comes from `chart`.
    pub(super) fn unpack_smallest_tree(
        &mut self,
        chart: &Chart,
        forest: &Forest,
    ) -> Result<Option<Arc<Derivation>>> {
        let edge_scores = vec![-1.0; forest.hyperedges().len()];
        let graph = Box::new(ScoredForest::new(forest, &edge_scores));
        let filter = &mut |_: &Self, _: &Derivation| Ok(true);
        let mut request = UnpackRequest { max_count: 1, unchecked_chart: Some(chart), filter };
        let KBest { mut readings, error } = self.unpack_k_best(graph, &mut request);
        error.map_or(Ok(readings.pop()), Err)
    }

    fn validate_k_best(
        &mut self,
        chart: &Chart,
        mut search: ValidatingSearch,
        request: &mut UnpackRequest,
        readings: &mut Vec<Arc<Derivation>>,
    ) -> Result<()> {
        let bytes_per_hyperedge = BYTES_PER_SEARCH_HYPEREDGE;
        let mut level = SignLevel::Summary;
        loop {
            let mut validator = SignValidator {
                sign_table: &mut self.sign_table,
                chart,
                roots: &chart.roots,
                level,
                bytes_per_hyperedge,
            };
            let validated = match search.extend(&mut validator) {
                Err(OperationError::Undecided) => {
                    (search, level) = (search.restart(), SignLevel::Full);
                    continue;
                }
                decided => decided.map_err(LimitError::from)?,
            };
            let min_score = validated.min_score.unwrap_or(f64::NEG_INFINITY);
            let mut collected = Vec::new();
            let result =
                self.collect_readings(validated.search(), min_score, request, &mut collected);
            if collected.len() >= readings.len() {
                *readings = collected;
            }
            result?;
            if readings.len() == request.max_count || validated.min_score.is_none() {
                return Ok(());
            }
        }
    }

    /// Adds the trees of an exact forest to `readings`, down to `min_score`.
    fn collect_readings(
        &mut self,
        mut search: KBestSearch,
        min_score: f64,
        request: &mut UnpackRequest,
        readings: &mut Vec<Arc<Derivation>>,
    ) -> Result<()> {
        while readings.len() < request.max_count
            && let Some(reading) = search.next().filter(|reading| reading.score >= min_score)
        {
            if (request.filter)(self, &reading)? {
                readings.push(reading);
            }
            if let Err(error) = self.check_limits(search.estimate_bytes()) {
                search.drop_in_background();
                return if readings.len() == request.max_count {
                    Ok(())
                } else {
                    Err(error.into())
                };
            }
        }
        Ok(())
    }

    /// Returns the index of the first root of `chart` that accepts `sign`.
    pub fn find_root(&mut self, chart: &Chart, sign: SignId) -> Option<usize> {
        let sign = Some(sign).filter(|&sign| sign != NO_SIGN)?;
        // The reading was found within the limits, and its root is part of that result.
        let limiter = std::mem::take(&mut self.sign_table.limiter);
        let root = self.sign_table.find_root(sign, &chart.roots);
        self.sign_table.limiter = limiter;
        root.ok()?
    }
}
