//! The treebanked sentences of a training run, which are read one profile at a time.

use std::path::PathBuf;

use xxhash_rust::xxh3::Xxh3Default;

use crate::error::{Error, Result};
use crate::files::{self, Encoding};
use crate::formats::corpus::{Corpus, GoldSentence, list_data_files};
use crate::formats::tsdb::read_gold_derivations;

#[derive(Clone, Copy)]
pub enum TreebankSource<'a> {
    /// Each has a gold derivation.
    Sentences(&'a [GoldSentence]),
    Profiles(&'a [PathBuf], &'static Encoding),
}

impl TreebankSource<'_> {
    /// Returns a hash that changes whenever the sentences or their derivations do.
    pub(super) fn compute_digest(self) -> Result<u64> {
        let mut hasher = Xxh3Default::new();
        match self {
            Self::Sentences(sentences) => {
                for item in sentences.iter().filter_map(|gold| gold.gold_reading.as_ref()) {
                    hasher.update(format!("{}\n{}\n", item.input, item.derivation).as_bytes());
                }
            }
            Self::Profiles(profiles, encoding) => {
                hasher.update(encoding.name().as_bytes());
                for profile in profiles {
                    for file in list_data_files(profile)? {
                        hasher.update(&files::read_bytes(&file)?);
                    }
                }
            }
        }
        Ok(hasher.digest())
    }

    pub(super) fn part_count(self) -> usize {
        match self {
            Self::Sentences(_) => 1,
            Self::Profiles(profiles, _) => profiles.len(),
        }
    }

    /// Calls `visit` with the sentences of the part at `index`, and the warnings of reading them.
    pub(super) fn visit_part(
        self,
        index: usize,
        visit: impl FnOnce(&[GoldSentence], &[Error]) -> Result<()>,
    ) -> Result<()> {
        match self {
            Self::Sentences(sentences) => visit(sentences, &[]),
            Self::Profiles(profiles, encoding) => {
                let (profile, mut corpus) = (&profiles[index], Corpus::default());
                corpus.add_treebank(profile, read_gold_derivations(profile, encoding)?);
                visit(&corpus.sentences, &corpus.warnings)
            }
        }
    }
}
