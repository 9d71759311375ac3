//! Following feature paths in a unifier, and editing the arcs of its nodes.

use super::cell::{UnificationFailure, UnifierCell};
use super::feature::Feature;
use super::layout::{
    self, FORWARD, LOW_BITS, decode_arc_count, decode_type, encode_header, resolve_forwards,
};
use super::structure::FeatureStructureRef;
use super::unifier::Unifier;
use crate::engine::types::TypeId;

impl Unifier {
    /// Returns the value at `path`, specialising each type on it so that the next feature is
    /// appropriate.
    pub fn descend_path(&mut self, cell: UnifierCell, path: &[Feature]) -> Option<UnifierCell> {
        path.iter().try_fold(cell, |cell, &feature| self.descend_feature(cell, feature))
    }

    /// Returns the value of `feature`, adding the arc without changing the type of `cell`.
    pub(crate) fn attach_feature(
        &mut self,
        cell: UnifierCell,
        feature: Feature,
    ) -> Option<UnifierCell> {
        self.expand_bare_node(cell).then_some(())?;
        self.find_stored_value(cell, [feature]).or_else(|| {
            let value = self.create_node(self.signature.value_type(feature));
            self.rebuild_node(cell, &[], Some((feature, value))).then_some(value)
        })
    }

    /// Returns the value at `path` if every feature on it is already appropriate. No type changes.
    pub fn find_value(&mut self, cell: UnifierCell, path: &[Feature]) -> Option<UnifierCell> {
        path.iter().try_fold(cell, |cell, &feature| {
            let is_appropriate = self.signature.is_appropriate(feature, self.get_type(cell));
            if is_appropriate { self.descend_feature(cell, feature) } else { None }
        })
    }

    /// Returns the value at `path` if every arc on it is stored, not only implied.
    pub(crate) fn find_stored_value(
        &self,
        cell: UnifierCell,
        path: impl IntoIterator<Item = Feature>,
    ) -> Option<UnifierCell> {
        path.into_iter().try_fold(cell, |cell, feature| {
            Some(UnifierCell(layout::find_value(
                &self.heap,
                self.find_representative(cell).index(),
                feature,
            )? as u32))
        })
    }

    /// Sets the type of `cell` to `type_id` if that is a supertype. The node keeps its arcs.
    pub(crate) fn widen_type(&mut self, cell: UnifierCell, type_id: TypeId) {
        if self.signature.hierarchy.subsumes(type_id, self.get_type(cell))
            && self.expand_bare_node(cell)
        {
            let (address, header) = resolve_forwards(&self.heap, cell.index());
            self.heap[address] = header & !LOW_BITS | type_id.0;
        }
    }

    /// Makes `cell`, which holds a string, hold `string` instead.
    pub(crate) fn replace_string(&mut self, cell: UnifierCell, string: TypeId) {
        let (address, header) = resolve_forwards(&self.heap, cell.index());
        self.heap[address] = header & !LOW_BITS | string.0;
    }

    /// Redirects the `feature` arc of `cell` to `value`, discarding the previous value.
    pub fn replace_value(
        &mut self,
        cell: UnifierCell,
        feature: Feature,
        value: UnifierCell,
    ) -> bool {
        self.descend_feature(cell, feature).is_some()
            && self.rebuild_node(cell, &[feature], Some((feature, value)))
    }

    /// Removes the arcs of `features` from `cell` only.
    pub fn remove_features(&mut self, cell: UnifierCell, features: &[Feature]) -> bool {
        self.expand_bare_node(cell) && self.rebuild_node(cell, features, None)
    }

    /// Replaces the members of the list under `feature` by one summary cell, so that lists that
    /// differ only in their members become equal. A unification that depends on the members fails
    /// with [`UnificationFailure::Undecided`].
    pub(crate) fn summarise_list(&mut self, owner: UnifierCell, feature: Feature, rest: Feature) {
        let first = self.find_stored_value(owner, [feature]);
        let cells = std::iter::successors(first, |&cell| self.find_stored_value(cell, [rest]));
        // The bound is reached only by a cyclic list, which freezing then rejects.
        if let Some(end) = cells.take(self.heap.len()).skip(1).last() {
            self.heap.push(layout::encode_arc(rest, self.heap.len(), end.index()));
            let summary = self.load(FeatureStructureRef(&[encode_header(Self::ELIDED, 1)]));
            self.rebuild_node(owner, &[feature], Some((feature, summary)));
        }
    }

    /// Returns a shortest feature path from `start` to `end`.
    pub fn find_path(&self, start: UnifierCell, end: UnifierCell) -> Option<Vec<Feature>> {
        let target = self.find_representative(end).index();
        let mut reached = indexmap::IndexMap::new();
        reached.insert(self.find_representative(start).index(), None);
        let mut queue_index = 0;
        while !reached.contains_key(&target) {
            for (feature, value) in
                layout::iterate_arcs(&self.heap, *reached.get_index(queue_index)?.0)
            {
                reached
                    .entry(resolve_forwards(&self.heap, value).0)
                    .or_insert(Some((queue_index, feature)));
            }
            queue_index += 1;
        }
        let steps =
            std::iter::successors(reached[&target], |&(predecessor, _)| reached[predecessor]);
        let mut path: Vec<Feature> = steps.map(|(_, feature)| feature).collect();
        path.reverse();
        Some(path)
    }

    fn descend_feature(&mut self, cell: UnifierCell, feature: Feature) -> Option<UnifierCell> {
        self.find_stored_value(cell, [feature]).or_else(|| {
            self.constrain_type(cell, self.signature.introducer(feature)).then_some(())?;
            self.attach_feature(cell, feature)
        })
    }

    /// If `cell` is bare, forwards it to a copy of its type's constraint.
    fn expand_bare_node(&mut self, cell: UnifierCell) -> bool {
        let (address, header) = resolve_forwards(&self.heap, cell.index());
        if decode_arc_count(header) == 0 {
            let Some(root) = self.load_constraint(decode_type(header)) else { return false };
            self.heap[address] = FORWARD | root as u32;
        }
        true
    }

    /// Forwards `cell` to a copy that lacks the arcs `removed` and has the arc `added`.
    fn rebuild_node(
        &mut self,
        cell: UnifierCell,
        removed: &[Feature],
        added: Option<(Feature, UnifierCell)>,
    ) -> bool {
        let (address, old_header) = resolve_forwards(&self.heap, cell.index());
        let mut arcs: smallvec::SmallVec<_, 24> = layout::iterate_arcs(&self.heap, address)
            .filter(|(feature, _)| !removed.contains(feature))
            .chain(added.map(|(feature, value)| (feature, value.index())))
            .collect();
        if self.heap.len() + arcs.len() >= layout::MAX_WORDS {
            return self.fail(UnificationFailure::TooLarge);
        }
        arcs.sort_unstable();
        for &(feature, value) in &arcs {
            self.heap.push(layout::encode_arc(feature, self.heap.len(), value));
        }
        self.heap[address] = FORWARD | self.heap.len() as u32;
        self.heap.push(encode_header(decode_type(old_header), arcs.len()));
        true
    }
}
