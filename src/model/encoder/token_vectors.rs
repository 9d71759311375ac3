//! The encoder's interface, which computes the vectors of a sentence once while they are in use.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use itertools::Itertools;
use rustc_hash::FxHashMap;

#[cfg(not(feature = "encoder"))]
use super::disabled::PretrainedEncoder;
use super::identity::EncoderIdentity;
#[cfg(feature = "encoder")]
use super::pretrained::PretrainedEncoder;
use crate::error::Result;

/// The number of sentences from which a larger batch is no faster.
pub const ENCODER_BATCH_SIZE: usize = 12;

/// The concatenated vectors of a sentence's tokens, in units of [`super::VECTOR_STEP`].
pub type TokenVectors = Arc<[i8]>;

type VectorCache = FxHashMap<String, Weak<[i8]>>;

pub struct Encoder {
    identity: EncoderIdentity,
    pretrained: PretrainedEncoder,
    /// The vectors that some caller still holds, by [`create_key`].
    cache: Mutex<VectorCache>,
}

fn create_key(tokens: &[&str]) -> String {
    tokens.join("\0")
}

impl Encoder {
    /// Opens the directory `name`, or else the latest revision of that repository of the hub.
    pub fn open(name: &str) -> Result<Self> {
        PretrainedEncoder::open(name, None).map(Self::new)
    }

    /// Opens the encoder that a model was trained with. Returns an error if its files differ.
    pub fn reopen(identity: &EncoderIdentity) -> Result<Self> {
        PretrainedEncoder::open(&identity.name, Some(identity)).map(Self::new)
    }

    fn new((pretrained, identity): (PretrainedEncoder, EncoderIdentity)) -> Self {
        Self { identity, pretrained, cache: Mutex::default() }
    }

    pub fn identity(&self) -> &EncoderIdentity {
        &self.identity
    }

    /// Returns the vectors of each of `sentences`. While the caller holds them, another call for
    /// the same tokens costs nothing.
    pub fn encode_batch(&self, sentences: &[Vec<&str>]) -> Result<Vec<TokenVectors>> {
        let find_cached =
            |tokens: &Vec<&str>| self.lock_cache().get(&create_key(tokens))?.upgrade();
        let mut results = sentences.iter().map(find_cached).collect_vec();
        let missing = results.iter().positions(Option::is_none).collect_vec();
        if !missing.is_empty() {
            let batch = missing.iter().map(|&index| &sentences[index][..]).collect_vec();
            for (index, vectors) in
                missing.into_iter().zip(self.pretrained.encode_sentences(&batch)?)
            {
                results[index] = Some(self.cache_vectors(&sentences[index], vectors));
            }
        }
        Ok(results.into_iter().flatten().collect())
    }

    /// Makes [`Self::encode_batch`] return `vectors` for `tokens` while the result is held.
    pub fn cache_vectors(&self, tokens: &[&str], vectors: Vec<i8>) -> TokenVectors {
        let (vectors, mut cache) = (TokenVectors::from(vectors), self.lock_cache());
        cache.retain(|_, cached| cached.strong_count() > 0);
        cache.insert(create_key(tokens), Arc::downgrade(&vectors));
        vectors
    }

    fn lock_cache(&self) -> MutexGuard<'_, VectorCache> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
