//! The ids of types and strings.

/// A type, or a string. Types are numbered so that supertypes come first; strings follow them.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    rkyv::Archive,
    rkyv::Serialize,
    rkyv::Deserialize,
)]
pub struct TypeId(pub u32);

impl TypeId {
    /// The most general type.
    pub const TOP: Self = Self(0);
    /// The exclusive upper bound on ids, so that an id fits in a node header.
    pub(crate) const LIMIT: u32 = 1 << 21;

    pub fn index(self) -> usize {
        self.0 as usize
    }
}
