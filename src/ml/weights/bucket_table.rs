//! A bucketed table of 8-bit weights for `(feature, class)` pairs, with at most 256 classes.

use itertools::Itertools;

use super::lookup::compute_slot_index;

const QUANTIZATION_STEP: f32 = 1.0 / 32.0;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct BucketTable {
    /// The offset of each bucket in `entries`, followed by the end offset of the last bucket.
    offsets: Vec<[u8; 4]>,
    /// Two bytes of key fingerprint, the class and the quantised weight.
    entries: Vec<[u8; 4]>,
}

fn compute_fingerprint(key: u64) -> [u8; 2] {
    ((key >> 16) as u16).to_le_bytes()
}

impl BucketTable {
    /// Builds a table from `(key, class, weight)` triples.
    pub fn new(weights: impl Iterator<Item = (u64, u8, f32)>) -> Self {
        let entries = weights
            .map(|(key, class, weight)| (key, class, (weight / QUANTIZATION_STEP).round() as i8))
            .filter(|&(_, _, quantized)| quantized != 0)
            .sorted()
            .collect_vec();
        let bucket_count = entries.len() / 3 + 1;
        let find_offset = |bucket| {
            entries.partition_point(|&(key, ..)| {
                compute_slot_index(key >> 32, 32, bucket_count) < bucket
            }) as u32
        };
        let encode_entry = |&(key, class, quantized): &(u64, u8, i8)| {
            let [low, high] = compute_fingerprint(key);
            [low, high, class, quantized as u8]
        };
        Self {
            offsets: (0..=bucket_count).map(|bucket| find_offset(bucket).to_le_bytes()).collect(),
            entries: entries.iter().map(encode_entry).collect(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Returns the `(class, weight)` pairs of `key`. The other entries of its bucket are returned
    /// with weight 0, which is faster than a branch.
    #[inline]
    pub fn get_row(&self, key: u64) -> impl Iterator<Item = (usize, f32)> {
        let bucket = compute_slot_index(key >> 32, 32, self.offsets.len().saturating_sub(1));
        let get_offset = |bucket: usize| {
            self.offsets.get(bucket).map_or(0, |&offset| u32::from_le_bytes(offset) as usize)
        };
        let entries = self.entries.get(get_offset(bucket)..get_offset(bucket + 1));
        entries.unwrap_or_default().iter().map(move |&[low, high, class, quantized]| {
            let is_match = [low, high] == compute_fingerprint(key);
            (
                usize::from(class),
                f32::from(quantized as i8 * i8::from(is_match)) * QUANTIZATION_STEP,
            )
        })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let offset_count = [(self.offsets.len() as u32).to_le_bytes()];
        [&offset_count[..], &self.offsets, &self.entries].concat().into_flattened()
    }

    /// Decodes the output of [`Self::to_bytes`]. Returns `None` if `bytes` is truncated.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (offset_count, rest) = bytes.as_chunks().0.split_first()?;
        let (offsets, entries) =
            rest.split_at_checked(u32::from_le_bytes(*offset_count) as usize)?;
        Some(Self { offsets: offsets.into(), entries: entries.into() })
    }
}
