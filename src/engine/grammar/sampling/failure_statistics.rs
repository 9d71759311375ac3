//! Records where unifications fail, and selects the quick check's paths from that record.

use std::cmp::Reverse;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use crate::engine::grammar::quick_check::{
    DifferenceLists, ProbeKind, QuickCheck, QuickCheckProbe,
};
use crate::engine::tfs::{Feature, TypeSignature, layout};
use crate::engine::types::TypeId;

const MAX_PATH_LENGTH: usize = 14;

const INITIAL_FAILURE_WEIGHT: usize = 64;

const MAX_PROBES: usize = 200;

#[derive(Default)]
struct ProbeClashes {
    counts: IndexMap<[TypeId; 2], u32, FxBuildHasher>,
    is_conditional: bool,
}

/// The observed unification failures, and the probes that detect them.
pub(super) struct FailureStatistics<'a> {
    signature: &'a TypeSignature,
    lists: Option<DifferenceLists>,
    probes: IndexMap<(Vec<Feature>, ProbeKind), ProbeClashes, FxBuildHasher>,
    /// For each failure, the indices of the probes that detect it.
    failures: Vec<Vec<usize>>,
}

impl<'a> FailureStatistics<'a> {
    pub fn new(signature: &'a TypeSignature) -> Self {
        let lists = DifferenceLists::from_signature(signature);
        Self { signature, lists, probes: IndexMap::default(), failures: Vec::new() }
    }

    /// Records a failed unification of `nodes`, each given as words and an address in them.
    pub fn record_failure(&mut self, nodes: [(&[u32], usize); 2]) {
        self.failures.push(Vec::new());
        self.record_clashes(nodes, &mut Vec::new(), false);
    }

    /// Records that a probe detects the latest failure, and returns its statistics.
    fn register_probe(&mut self, path: &[Feature], test: ProbeKind) -> &mut ProbeClashes {
        let entry = self.probes.entry((path.to_vec(), test));
        self.failures.last_mut().into_iter().for_each(|failure| failure.push(entry.index()));
        entry.or_default()
    }

    /// Records every probe at or below `nodes` that detects the latest failure.
    fn record_clashes(
        &mut self,
        nodes: [(&[u32], usize); 2],
        path: &mut Vec<Feature>,
        is_conditional: bool,
    ) {
        let (signature, hierarchy) = (self.signature, &self.signature.hierarchy);
        let nodes =
            nodes.map(|(words, address)| (words, layout::resolve_forwards(words, address).0));
        let types = nodes.map(|(words, address)| layout::decode_type(words[address]));
        if hierarchy.glb(types[0], types[1]).is_none() {
            if !types.iter().any(|&type_id| hierarchy.is_string(type_id)) {
                let clashes = self.register_probe(path, ProbeKind::Type);
                clashes.is_conditional |= is_conditional;
                *clashes
                    .counts
                    .entry([types[0].min(types[1]), types[0].max(types[1])])
                    .or_default() += 1;
            }
            return;
        }
        let is_bare = nodes.map(|(words, address)| layout::decode_arc_count(words[address]) == 0);
        if path.len() == MAX_PATH_LENGTH || is_bare == [true; 2] {
            return;
        }
        let filled = nodes.map(|(words, address)| signature.expand_bare_node(words, address));
        if let Some(lists) = self.lists.filter(|_| !is_conditional)
            && let [Some(a), Some(b)] =
                filled.map(|(words, address)| lists.is_empty(hierarchy, words, address))
            && a != b
        {
            self.register_probe(path, ProbeKind::Emptiness);
        }
        let (full, other) = if is_bare[0] { (1, 0) } else { (0, 1) };
        for (feature, value) in layout::iterate_arcs(filled[full].0, filled[full].1) {
            let stored = layout::find_value(filled[other].0, filled[other].1, feature)
                .map(|address| (filled[other].0, address));
            let implied = || {
                signature.find_conditional_value(types[other], feature).filter(|_| is_bare[other])
            };
            if let Some(other_value) = stored.or_else(implied) {
                path.push(feature);
                self.record_clashes(
                    [(filled[full].0, value), other_value],
                    path,
                    is_conditional || stored.is_none(),
                );
                path.pop();
            }
        }
    }

    /// Greedily selects the probes that detect the most failure weight. A detected failure keeps an
    /// eighth of its weight, because probes that are redundant in the sample may not be on real
    /// text.
    pub fn build_quick_check(&self) -> QuickCheck {
        let mut detected_failures = vec![Vec::new(); self.probes.len()];
        for (failure_index, probes) in self.failures.iter().enumerate() {
            probes.iter().for_each(|&probe| detected_failures[probe].push(failure_index));
        }
        let mut gains: Vec<usize> = detected_failures
            .iter()
            .map(|failures| failures.len() * INITIAL_FAILURE_WEIGHT)
            .collect();
        let mut failure_weights = vec![INITIAL_FAILURE_WEIGHT; self.failures.len()];
        let mut unused = (0..self.probes.len()).collect_vec();
        let chosen = std::iter::from_fn(|| {
            let get_path_length =
                |probe: usize| self.probes.get_index(probe).map_or(0, |(key, _)| key.0.len());
            let best =
                unused.swap_remove(unused.iter().position_max_by_key(|&probe| {
                    gains[probe] * 100 / (4 + get_path_length(probe))
                })?);
            for &failure in &detected_failures[best] {
                let weight_decrease = failure_weights[failure] - failure_weights[failure] / 8;
                failure_weights[failure] -= weight_decrease;
                self.failures[failure].iter().for_each(|&probe| gains[probe] -= weight_decrease);
            }
            let ((path, test), ProbeClashes { counts, is_conditional }) =
                self.probes.get_index(best)?;
            let clashes =
                counts.iter().sorted_by_key(|&(_, count)| Reverse(count)).map(|(&pair, _)| pair);
            Some(QuickCheckProbe {
                path,
                test: *test,
                clashes: clashes.collect(),
                is_conditional: *is_conditional,
            })
        });
        QuickCheck::new(self.signature, chosen.take(MAX_PROBES))
    }
}
