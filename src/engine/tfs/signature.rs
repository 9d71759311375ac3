//! The type signature: the hierarchy, feature appropriateness and type constraints.

use std::sync::Arc;

use super::feature::Feature;
use super::layout;
use super::pool::{PoolSlice, WordPool};
use super::structure::FeatureStructureRef;
use crate::engine::types::{Hierarchy, NameTable, TypeId};

#[derive(Clone, Copy, Debug, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct TypeConstraint {
    /// Empty during compilation until the constraint has been expanded.
    pub words: PoolSlice,
    /// The word count of the constraint if a node can be compared with it word by word, and
    /// otherwise 0. Equal reference counts prove that such a node shares nothing with the rest of
    /// its structure, unless a count has saturated.
    pub comparable_len: u32,
}

impl TypeConstraint {
    pub fn new(pool: &mut WordPool, words: &[u32]) -> Self {
        let has_exact_reference_counts = layout::iterate_headers(words)
            .all(|header| header & layout::REFERENCES != layout::REFERENCES);
        let words = pool.add(words);
        Self { words, comparable_len: if has_exact_reference_counts { words.len } else { 0 } }
    }
}

/// The name, introducing type and most general value type of each feature, by feature index.
#[derive(Clone, Debug, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct Appropriateness {
    pub names: NameTable,
    pub introducers: Vec<TypeId>,
    pub values: Vec<TypeId>,
}

pub struct TypeSignature {
    pub(crate) hierarchy: Arc<Hierarchy>,
    pub(crate) features: Appropriateness,
    pub(crate) constraints: Vec<TypeConstraint>,
    pub(crate) pool: WordPool,
}

impl TypeSignature {
    pub fn hierarchy(&self) -> &Arc<Hierarchy> {
        &self.hierarchy
    }

    pub fn features(&self) -> impl Iterator<Item = Feature> + use<> {
        (0..self.features.names.len() as u16).map(Feature)
    }

    /// Returns the feature called `name`, ignoring case.
    pub fn find_feature(&self, name: &str) -> Option<Feature> {
        let names = &self.features.names;
        let index = names.find_index(name).or_else(|| names.find_index(&name.to_uppercase()))?;
        Some(Feature(index as u16))
    }

    pub fn feature_name(&self, feature: Feature) -> &str {
        self.features.names.name(feature.0.into())
    }

    /// Returns the most general type to which `feature` is appropriate.
    #[inline]
    pub fn introducer(&self, feature: Feature) -> TypeId {
        self.features.introducers[feature.index()]
    }

    /// Returns the most general type that a value of `feature` can have.
    #[inline]
    pub fn value_type(&self, feature: Feature) -> TypeId {
        self.features.values[feature.index()]
    }

    pub fn is_appropriate(&self, feature: Feature, type_id: TypeId) -> bool {
        self.hierarchy.subsumes(self.introducer(feature), type_id)
    }

    /// Returns the expanded constraint that every node of `type_id` satisfies.
    #[inline]
    pub fn constraint(&self, type_id: TypeId) -> FeatureStructureRef<'_> {
        FeatureStructureRef(self.pool.get(self.get_constraint_entry(type_id).words))
    }

    /// Returns the words and address of the node at `address` or, if it is bare, of the root of its
    /// type's constraint.
    #[inline]
    pub(crate) fn expand_bare_node<'a>(
        &'a self,
        words: &'a [u32],
        address: usize,
    ) -> (&'a [u32], usize) {
        if layout::decode_arc_count(words[address]) != 0 {
            return (words, address);
        }
        let FeatureStructureRef(constraint) = self.constraint(layout::decode_type(words[address]));
        (constraint, constraint.len() - 1)
    }

    /// Returns the words and address of the value that `feature` would have if a node of `type_id`,
    /// to which it is not appropriate, were specialised to have it.
    pub(crate) fn find_conditional_value(
        &self,
        type_id: TypeId,
        feature: Feature,
    ) -> Option<(&[u32], usize)> {
        let refined_type =
            self.hierarchy.glb(type_id, self.introducer(feature)).filter(|&glb| glb != type_id)?;
        let FeatureStructureRef(words) = self.constraint(refined_type);
        Some((words, layout::find_value(words, words.len() - 1, feature)?))
    }

    #[inline]
    pub(crate) fn get_constraint_entry(&self, type_id: TypeId) -> &TypeConstraint {
        match self.constraints.get(type_id.index()) {
            Some(constraint) => constraint,
            None => &self.constraints[self.hierarchy.string_type().index()],
        }
    }
}
