//! Frozen feature structures, owned and borrowed.

/// A feature structure.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FeatureStructure(pub(crate) Box<[u32]>);

/// A borrowed [`FeatureStructure`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FeatureStructureRef<'a>(pub(crate) &'a [u32]);

impl FeatureStructure {
    pub fn borrow(&self) -> FeatureStructureRef<'_> {
        FeatureStructureRef(&self.0)
    }
}

impl FeatureStructureRef<'_> {
    pub fn to_structure(self) -> FeatureStructure {
        FeatureStructure(self.0.into())
    }

    pub fn byte_size(self) -> usize {
        size_of_val(self.0)
    }
}

impl<'a> From<&'a FeatureStructure> for FeatureStructureRef<'a> {
    fn from(structure: &'a FeatureStructure) -> Self {
        structure.borrow()
    }
}
