//! The values that fill feature templates. They are hashes of names, not grammar-specific ids, so a
//! model remains valid when its grammar is edited.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

/// The 64-bit multiplier of Fibonacci hashing.
pub(super) const HASH_MULTIPLIER: u64 = 0x9E37_79B9_7F4A_7C15;

/// Returns the hash of `text`, which is the same on every platform and in every release.
#[inline]
pub fn hash_text(text: &str) -> u64 {
    xxh3_64(text.as_bytes())
}

/// Mixes `value` into the running hash `state`.
#[inline]
pub(super) const fn mix_hash(state: u64, value: u64) -> u64 {
    (state.rotate_left(23) ^ value).wrapping_mul(HASH_MULTIPLIER)
}

/// A hashed string or a small number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(transparent)]
#[derive(bytemuck::Pod, bytemuck::Zeroable, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct Symbol(pub(super) u64);

impl Symbol {
    /// A missing value, such as the word beyond the sentence boundary.
    pub const NONE: Self = Self(0);

    pub fn from_text(text: &str) -> Self {
        Self(hash_text(text))
    }

    pub fn from_number(number: usize) -> Self {
        Self(number as u64 + 1)
    }

    /// Returns the bucket of a length or distance. Buckets widen as `length` grows.
    pub fn from_length(length: usize) -> Self {
        Self::from_number(match length {
            0..=5 => length,
            6..=7 => 6,
            8..=10 => 8,
            11..=15 => 11,
            16..=24 => 16,
            _ => 25,
        })
    }

    /// Returns the symbol of the ordered pair of `self` and `next`.
    #[inline]
    pub fn combine(self, next: Self) -> Self {
        let hash = (self.0.rotate_left(29) ^ 0x2545_F491_4F6C_DD1D).wrapping_mul(HASH_MULTIPLIER);
        let hash = (hash ^ next.0).wrapping_mul(HASH_MULTIPLIER);
        Self(hash ^ (hash >> 32))
    }
}

/// Creates symbols. The default table stores nothing; a recording table maps symbols back to text.
#[derive(Default)]
pub struct SymbolTable(Option<RefCell<FxHashMap<Symbol, String>>>);

impl SymbolTable {
    /// Returns a table that records the text of every symbol that it creates.
    pub fn recording() -> Self {
        Self(Some(RefCell::default()))
    }

    pub fn intern(&self, text: &str) -> Symbol {
        let symbol = Symbol::from_text(text);
        if let Some(texts) = &self.0 {
            texts.borrow_mut().insert(symbol, text.to_owned());
        }
        symbol
    }

    /// Returns the recorded text of `symbol`, or else its number or a prefix of its hash.
    pub fn format_symbol(&self, symbol: Symbol) -> String {
        let text = self.0.as_ref().and_then(|texts| texts.borrow().get(&symbol).cloned());
        text.unwrap_or_else(|| match symbol.0 {
            0 => "-".to_owned(),
            number @ 1..0x1_0000 => (number - 1).to_string(),
            hash => format!("#{:04x}", hash >> 48),
        })
    }
}
