//! Restrictors, which remove features from a structure when it is frozen.

use super::feature::Feature;
use super::layout;

/// A set of features to remove at any depth.
#[derive(Clone, Debug, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct Restrictor([u64; layout::MAX_FEATURES / 64]);

impl Restrictor {
    pub const NONE: Self = Self([0; _]);

    pub fn from_features(features: impl IntoIterator<Item = Feature>) -> Self {
        Self::NONE.extend(features)
    }

    /// Returns a restrictor that also removes `features`.
    pub fn extend(mut self, features: impl IntoIterator<Item = Feature>) -> Self {
        for feature in features {
            self.0[feature.index() / 64] |= 1 << (feature.0 % 64);
        }
        self
    }

    #[inline]
    pub fn removes(&self, feature: Feature) -> bool {
        self.0[feature.index() / 64 % self.0.len()] >> (feature.0 % 64) & 1 == 1
    }
}
