//! Copies a result out of the unifier in canonical form, and detects cycles.

use super::cell::UnifierCell;
use super::restrictor::Restrictor;
use super::structure::{FeatureStructure, FeatureStructureRef};
use super::unifier::Unifier;

impl Unifier {
    /// Returns the structure rooted at `root`, or `None` if it is cyclic or too large.
    pub fn freeze(
        &mut self,
        root: UnifierCell,
        restrictor: &Restrictor,
    ) -> Option<FeatureStructure> {
        let heap = self.heap.clone();
        let frozen =
            self.freeze_in_place(root, &[], restrictor).map(FeatureStructureRef::to_structure);
        self.heap = heap;
        frozen
    }

    /// Like [`Unifier::freeze`], but allocates nothing and invalidates all cells, so the caller
    /// must clear the unifier next. It also fails on a cycle under the `discarded` cells.
    pub fn freeze_in_place(
        &mut self,
        root: UnifierCell,
        discarded: &[UnifierCell],
        restrictor: &Restrictor,
    ) -> Option<FeatureStructureRef<'_>> {
        self.freezer.reset(self.heap.len());
        self.traverse_from(root, restrictor)?;
        let len = self.freezer.write(&self.heap, &self.signature);
        for &cell in discarded {
            self.traverse_from(cell, restrictor)?;
        }
        Some(FeatureStructureRef(self.freezer.get_output(len)))
    }

    /// Whether the last freezing reached `cell`, which was a representative before that.
    pub(crate) fn was_frozen(&self, cell: UnifierCell) -> bool {
        self.heap[cell.index()] & super::layout::FORWARD != 0
    }

    /// Whether the structure at `root` is acyclic. It invalidates all cells.
    pub(crate) fn is_acyclic(&mut self, root: UnifierCell) -> bool {
        self.freezer.reset(self.heap.len());
        self.traverse_from(root, &Restrictor::NONE).is_some()
    }

    /// Freezes `roots`, which may share structure, into one slice that ends with the address of
    /// each root.
    pub(crate) fn freeze_parts(
        &mut self,
        roots: &[UnifierCell],
        restrictor: &Restrictor,
    ) -> Option<&[u32]> {
        // The output is as long as the heap, and needs room for the addresses.
        self.heap.extend(roots.iter().map(|_| 0));
        self.freezer.reset(self.heap.len());
        let visit_indices = roots.iter().map(|&root| self.traverse_from(root, restrictor));
        let visit_indices: smallvec::SmallVec<usize, 4> = visit_indices.collect::<Option<_>>()?;
        Some(self.freezer.write_parts(&self.heap, &self.signature, &visit_indices))
    }

    /// Lists the nodes under `root`, and returns the visit index of `root`.
    fn traverse_from(&mut self, root: UnifierCell, restrictor: &Restrictor) -> Option<usize> {
        let result =
            self.freezer.traverse(&mut self.heap, root.index(), &self.signature, restrictor);
        result.map_err(|failure| self.failure = failure).ok()
    }
}
