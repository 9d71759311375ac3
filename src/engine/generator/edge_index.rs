//! Finds the edges that may combine with an edge, by variable, coverage and quick check.

use smallvec::SmallVec;

use super::input::Coverage;
use super::operations::OperationCache;
use super::resources::GenerationGrammar;
use super::signs::{Fingerprint, NO_SKOLEM};
use super::skolem::Skolem;
use crate::engine::grammar::QuickCheckPrefix;

/// The part of an edge that pairing reads, in contiguous memory.
#[derive(Clone, Copy)]
pub(super) struct IndexEntry {
    coverage: Coverage,
    prefix: QuickCheckPrefix,
    fingerprint: Fingerprint<Skolem>,
    edge: u32,
}

pub(super) type Partners = SmallVec<u32, 32>;

impl IndexEntry {
    pub fn new(
        operations: &OperationCache,
        edge: u32,
        coverage: Coverage,
        fingerprint: Fingerprint<Skolem>,
    ) -> Self {
        let prefix = operations.get_vector(fingerprint.class).prefix();
        Self { coverage, prefix, fingerprint, edge }
    }

    /// Returns the first position of the hook that has a skolem, or else the last one.
    fn find_key_position(&self) -> usize {
        let hook = self.fingerprint.hook;
        hook.iter().position(|&skolem| skolem != NO_SKOLEM).unwrap_or(hook.len() - 1)
    }
}

/// For each position of the hook, edges by their skolem there. The last bucket has those without one.
///
/// An active edge is stored under its key position only, and a passive edge under each position.
pub(super) struct EdgeIndex([Vec<Vec<IndexEntry>>; 3]);

impl EdgeIndex {
    pub fn new(skolem_count: usize) -> Self {
        Self(std::array::from_fn(|_| vec![Vec::new(); skolem_count + 1]))
    }

    pub fn insert_active(&mut self, entry: IndexEntry) {
        self.insert(entry.find_key_position(), entry);
    }

    pub fn insert_passive(&mut self, entry: IndexEntry) {
        (0..self.0.len()).for_each(|position| self.insert(position, entry));
    }

    fn insert(&mut self, position: usize, entry: IndexEntry) {
        let buckets = &mut self.0[position];
        let index = usize::from(entry.fingerprint.hook[position]).min(buckets.len() - 1);
        buckets[index].push(entry);
    }

    /// Returns the active edges in this index that may combine with `passive`.
    pub fn find_actives(
        &self,
        passive: &IndexEntry,
        resources: &GenerationGrammar,
        operations: &OperationCache,
    ) -> Partners {
        let mut partners = Partners::new();
        for position in 0..self.0.len() {
            self.collect_partners(position, passive, resources, operations, &mut partners);
        }
        partners
    }

    /// Returns the passive edges in this index that may combine with `active`.
    pub fn find_passives(
        &self,
        active: &IndexEntry,
        resources: &GenerationGrammar,
        operations: &OperationCache,
    ) -> Partners {
        let mut partners = Partners::new();
        let position = active.find_key_position();
        self.collect_partners(position, active, resources, operations, &mut partners);
        partners
    }

    /// Appends the edges under `position` that pass the quick check with `query`, agree with its
    /// hook and do not overlap it.
    fn collect_partners(
        &self,
        position: usize,
        query: &IndexEntry,
        resources: &GenerationGrammar,
        operations: &OperationCache,
        partners: &mut Partners,
    ) {
        let (check, Fingerprint { class, hook }) =
            (resources.grammar.quick_check(), query.fingerprint);
        let (bound, unbound) = self.0[position].split_at(self.0[position].len() - 1);
        let bound = bound.get(usize::from(hook[position])).map_or(bound, std::slice::from_ref);
        let vector = operations.get_vector(class);
        for bucket in bound.iter().chain(unbound) {
            for entry in bucket {
                // One branch is more predictable than one for each test.
                if (entry.coverage & query.coverage == 0)
                    & check.may_unify_prefixes(&query.prefix, &entry.prefix)
                    && (hook.iter().zip(entry.fingerprint.hook))
                        .all(|(&left, right)| left == right || left.max(right) == NO_SKOLEM)
                    && check.may_unify(vector, operations.get_vector(entry.fingerprint.class))
                {
                    partners.push(entry.edge);
                }
            }
        }
    }
}
