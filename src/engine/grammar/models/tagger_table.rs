//! The trigram model of the part-of-speech tagger, compiled for look-up.

use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_64;

use super::hash_index::HashIndex;
use crate::engine::tfs::{PoolSlice, WordPool};
use crate::formats::hmm::Hmm;

/// The score of a transition that the model does not list. It is finite, so that a sentence
/// without any possible tag sequence still gets the one with the fewest such transitions.
const UNLISTED_TRANSITION_SCORE: f64 = -1e9;

/// The location of a compiled model in the pool. Scores are `f64`s in two words each.
#[derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct StoredTagger {
    tags: Vec<(String, f64)>,
    transitions: PoolSlice,
    /// Maps a word to the offset and length of its entries in `emissions`.
    words: PoolSlice,
    /// Entries of a tag index and its score.
    emissions: PoolSlice,
}

#[derive(Clone, Copy)]
pub struct TaggerTable<'a> {
    /// Each tag with log P(tag). The first also represents the start of a sentence.
    pub tags: &'a [(String, f64)],
    transitions: &'a [[u32; 2]],
    words: HashIndex<'a>,
    emissions: &'a [[u32; 3]],
}

impl StoredTagger {
    pub fn compile(hmm: &Hmm, pool: &mut WordPool) -> Self {
        let tag_count = hmm.tags.len();
        let mut transitions = vec![encode_score(UNLISTED_TRANSITION_SCORE); tag_count.pow(3)];
        for &(trigram, score) in &hmm.transitions {
            transitions[get_trigram_index(trigram, tag_count)] = encode_score(score);
        }
        let (mut words, mut emissions) = (Vec::new(), Vec::new());
        for (word, tags) in &hmm.words {
            words.push((hash_word(word), [emissions.len() as u32, tags.len() as u32]));
            for &(tag, log_probability) in tags.iter().sorted_by_key(|(tag, _)| tag) {
                let [low, high] = encode_score(log_probability - hmm.tags[tag].1);
                emissions.push([tag as u32, low, high]);
            }
        }
        Self {
            tags: hmm.tags.iter().map(|&(name, prior)| (name.to_owned(), prior)).collect(),
            transitions: pool.add(transitions.as_flattened()),
            words: pool.add(&HashIndex::build(&words)),
            emissions: pool.add(emissions.as_flattened()),
        }
    }

    pub fn get_table<'a>(&'a self, pool: &'a WordPool) -> TaggerTable<'a> {
        TaggerTable {
            tags: &self.tags,
            transitions: pool.get(self.transitions).as_chunks().0,
            words: HashIndex::new(pool.get(self.words)),
            emissions: pool.get(self.emissions).as_chunks().0,
        }
    }
}

impl TaggerTable<'_> {
    /// Returns the log probability of the last tag of `trigram` after the other two.
    #[inline]
    pub fn get_transition_score(&self, trigram: [usize; 3]) -> f64 {
        decode_score(self.transitions[get_trigram_index(trigram, self.tags.len())])
    }

    /// Returns the tags of a known `word` in index order, with log P(tag | word) − log P(tag).
    pub fn get_emission_scores(&self, word: &str) -> Option<Vec<(usize, f64)>> {
        let [offset, length] = self.words.get(hash_word(word))?;
        let entries = self.emissions[offset as usize..][..length as usize].iter();
        Some(entries.map(|&[tag, low, high]| (tag as usize, decode_score([low, high]))).collect())
    }
}

/// ACE compares words without regard to ASCII case, but only within a bucket of its hash table,
/// whose hash depends on case. Its tags depend on that, so the bucket is part of the key.
fn hash_word(word: &str) -> u64 {
    let code = word.bytes().fold(0_u32, |code, byte| (code << 5) ^ byte as i8 as u32);
    // The bucket cannot be the seed: short inputs with different seeds collide.
    let mut bytes = word.to_ascii_lowercase().into_bytes();
    bytes.extend((code % 65_535).to_le_bytes());
    xxh3_64(&bytes)
}

#[inline]
fn get_trigram_index([first, second, third]: [usize; 3], tag_count: usize) -> usize {
    (first * tag_count + second) * tag_count + third
}

fn encode_score(score: f64) -> [u32; 2] {
    bytemuck::cast(score)
}

#[inline]
fn decode_score(words: [u32; 2]) -> f64 {
    bytemuck::cast(words)
}
