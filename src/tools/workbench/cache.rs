//! Keeps the latest sentences parsed, because the page sends many requests for each.

use std::sync::{Arc, Mutex, PoisonError};

use num_bigint::BigUint;
use serde::Deserialize;

use crate::formats::tsdb::Udf;
use crate::tools::treebanking::{Discriminant, DiscriminantChoice, TreebankSentence};
use crate::{Analysis, Error, ErrorKind, Options, Parser, Result, Status};

/// Each may hold hundreds of megabytes. Two let an annotator return to the previous sentence.
const MAX_CACHED_SENTENCES: usize = 2;
pub(super) const MAX_READINGS: usize = 20;

/// What determines a sentence's chart.
#[derive(Clone, PartialEq, Deserialize)]
pub(super) struct SentenceKey {
    pub sentence: String,
    #[serde(default)]
    pub strict: bool,
    /// A root condition that replaces the grammar's.
    pub root: Option<String>,
}

type CacheSlot<V> = Arc<Mutex<Option<V>>>;

/// The most recently used values, last first.
pub(super) struct SentenceCache<V>(Mutex<Vec<(SentenceKey, CacheSlot<V>)>>);

impl<V> Default for SentenceCache<V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<V> SentenceCache<V> {
    /// Calls `inspect` with the value of `key`, which `build` replaces unless it passes `is_usable`.
    /// Requests for one sentence wait for each other, and those for other sentences do not.
    pub fn with_value<T>(
        &self,
        key: &SentenceKey,
        is_usable: impl FnOnce(&V) -> bool,
        build: impl FnOnce() -> Result<V>,
        inspect: impl FnOnce(&mut V) -> Result<T>,
    ) -> Result<T> {
        let slot = self.get_slot(key);
        let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
        // The slot is empty meanwhile, so that a panic discards the value.
        let mut value = slot.take().filter(is_usable).map_or_else(build, Ok)?;
        let result = inspect(&mut value);
        *slot = Some(value);
        result
    }

    fn get_slot(&self, key: &SentenceKey) -> CacheSlot<V> {
        let mut slots = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let index = slots.iter().position(|(other, _)| other == key);
        let slot = index.map(|index| slots.remove(index).1).unwrap_or_default();
        slots.insert(0, (key.clone(), slot.clone()));
        slots.truncate(MAX_CACHED_SENTENCES);
        slot
    }
}

/// The forest of a sentence, and what has been computed under the latest choices.
pub(super) struct OpenSentence {
    pub sentence: TreebankSentence,
    choices: Vec<DiscriminantChoice>,
    best_readings: Option<Arc<Analysis>>,
    discriminants: Option<Arc<[(Discriminant, BigUint)]>>,
}

impl OpenSentence {
    /// Returns an error if the sentence exceeds a limit, or if the client has disconnected.
    pub fn parse(
        parser: &Parser,
        key: &SentenceKey,
        options: &Options,
        choices: &[DiscriminantChoice],
    ) -> Result<Self> {
        let sentence = TreebankSentence::parse(parser, &key.sentence, options, choices)?;
        if sentence.analysis().status == Status::Limit {
            let problem = sentence.analysis().problem().unwrap_or_default();
            return Err(Error::new(problem).with_kind(ErrorKind::Limit));
        }
        Ok(Self { sentence, choices: Vec::new(), best_readings: None, discriminants: None })
    }

    fn set_choices(&mut self, choices: &[DiscriminantChoice]) {
        if self.choices != choices {
            (self.choices, self.best_readings, self.discriminants) = (choices.to_vec(), None, None);
        }
    }

    /// Returns the best readings under `choices`, followed by `gold` if it is another of them.
    pub fn list_readings(
        &mut self,
        choices: &[DiscriminantChoice],
        gold: Option<&Udf>,
    ) -> Result<Arc<Analysis>> {
        self.set_choices(choices);
        let narrowed = self.sentence.narrow(choices)?;
        let analysis = match &self.best_readings {
            Some(analysis) => analysis.clone(),
            None => Arc::new(self.sentence.rank_readings(&narrowed, MAX_READINGS)?),
        };
        self.best_readings = Some(analysis.clone());
        if let Some(gold) = gold.filter(|gold| find_rank(&analysis, gold).is_none())
            && let Some(found) = self.sentence.find_reading(&narrowed, &gold.top)?
        {
            return Ok(Arc::new(analysis.append_readings(&found)));
        }
        Ok(analysis)
    }

    pub fn list_discriminants(
        &mut self,
        choices: &[DiscriminantChoice],
    ) -> Result<Arc<[(Discriminant, BigUint)]>> {
        self.set_choices(choices);
        let narrowed = self.sentence.narrow(choices)?;
        let list = || self.sentence.list_discriminants(&narrowed).into();
        Ok(self.discriminants.get_or_insert_with(list).clone())
    }
}

/// Returns the rank of the reading of `analysis` that has the derivation `udf`.
pub(super) fn find_rank(analysis: &Analysis, udf: &Udf) -> Option<usize> {
    let outline = udf.top.format_outline();
    analysis.readings().position(|reading| reading.udf().top.format_outline() == outline)
}
