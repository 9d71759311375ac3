//! The ids of features.

/// The index of a feature in its grammar.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    rkyv::Archive,
    rkyv::Serialize,
    rkyv::Deserialize,
)]
pub struct Feature(pub u16);

impl Feature {
    pub fn index(self) -> usize {
        self.0.into()
    }
}
