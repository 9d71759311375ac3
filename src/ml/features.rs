//! Feature templates and the hashing of features into keys.
//!
//! A feature is a template id with a tuple of values. Model files store the keys, so the ids and
//! the hash functions are part of the file format. That format uses three hash functions:
//! [`NamedTemplate`], [`SeededHash`] and [`SequenceHash`].

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::symbol::{Symbol, mix_hash};

/// Adds one feature to `$sink` for each `id => [values]`. `$scheme.template(id)` makes the
/// template.
///
/// The id is stored in models: changing it discards the template's trained weights.
macro_rules! add_features {
    ($sink:expr, $scheme:expr; $($id:literal => [$($value:expr),* $(,)?]),+ $(,)?) => {{
        $($sink.add_feature(const { $scheme.template($id) }, &[$($value.into()),*]);)+
    }};
}

pub(crate) use add_features;

/// Receives features, to score them, store them or describe them.
pub trait FeatureSink<Template = NamedTemplate, Value = Symbol> {
    fn add_feature(&mut self, template: Template, values: &[Value]);
}

/// A sink that groups features into parts, the factors of a structure that are scored as units.
pub trait PartSink: FeatureSink {
    /// Makes a part of the features added since the previous call, and returns the part's index.
    fn finish_part(&mut self) -> u32;
}

/// A template whose id is a string, which also describes its values to users.
#[derive(Clone, Copy)]
pub struct NamedTemplate {
    pub name: &'static str,
    group_id: u8,
    seed: Symbol,
}

impl NamedTemplate {
    /// `group_id` must be below 16.
    pub const fn new(group_id: u8, name: &'static str) -> Self {
        assert!(group_id < 16);
        let (mut seed, mut index) = (0, 0);
        while index < name.len() {
            seed = mix_hash(seed, name.as_bytes()[index] as u64);
            index += 1;
        }
        Self { name, group_id, seed: Symbol(seed) }
    }

    /// Returns the key of the feature that fills this template with `values`.
    #[inline]
    pub fn compute_key(self, values: &[Symbol]) -> FeatureKey {
        let hash = values.iter().fold(self.seed, |hash, &value| hash.combine(value));
        FeatureKey(hash.0 & !0xFFFF | self.seed.0 >> 52 << 4 | u64::from(self.group_id))
    }
}

/// The key of a [`NamedTemplate`] feature: 48 bits of hash, 12 of template hash and 4 of group id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FeatureKey(u64);

impl FeatureKey {
    pub fn hash(self) -> u64 {
        self.0 >> 16
    }

    pub fn template_id(self) -> u16 {
        self.0 as u16
    }

    pub fn group_id(self) -> u8 {
        self.0 as u8 & 0xF
    }
}

/// Collects keys, each with the value 1.
impl FeatureSink for Vec<(FeatureKey, f32)> {
    #[inline]
    fn add_feature(&mut self, template: NamedTemplate, values: &[Symbol]) {
        self.push((template.compute_key(values), 1.0));
    }
}

/// A numbered template whose keys are the XXH3 hash of the values, seeded with the number.
#[derive(Clone, Copy)]
pub struct SeededHash(pub u64);

impl SeededHash {
    const MAX_VALUE_COUNT: usize = 4;

    /// Returns the template whose id is `offset` above this one's.
    pub const fn template(self, offset: u64) -> Self {
        Self(self.0 + offset)
    }

    /// Returns the key for at most four `values`.
    #[inline(always)]
    pub fn compute_key(self, values: &[u64]) -> u64 {
        let mut bytes = [[0; 8]; Self::MAX_VALUE_COUNT];
        let bytes = &mut bytes[..values.len()];
        for (word, value) in bytes.iter_mut().zip(values) {
            *word = value.to_le_bytes();
        }
        xxh3_64_with_seed(bytes.as_flattened(), self.0)
    }
}

impl FeatureSink<SeededHash, u64> for Vec<u64> {
    #[inline(always)]
    fn add_feature(&mut self, template: SeededHash, values: &[u64]) {
        self.push(template.compute_key(values));
    }
}

/// A numbered template whose keys are a multiplicative hash of the number and the values.
#[derive(Clone, Copy)]
pub struct SequenceHash(pub u64);

impl SequenceHash {
    /// Returns the template whose id is `offset` above this one's.
    pub const fn template(self, offset: u64) -> Self {
        Self(self.0 + offset)
    }

    /// Returns the hash of the sequence `values`.
    #[inline]
    pub fn combine(values: &[u64]) -> u64 {
        values.iter().copied().fold(1, mix_hash)
    }
}

impl FeatureSink<SequenceHash, u64> for Vec<u64> {
    #[inline]
    fn add_feature(&mut self, template: SequenceHash, values: &[u64]) {
        self.push(SequenceHash::combine(&[template.0, SequenceHash::combine(values)]));
    }
}
