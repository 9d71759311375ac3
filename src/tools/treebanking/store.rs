//! A treebank in an \[incr tsdb()\] profile that several processes may annotate at once.

use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use xxhash_rust::xxh3::Xxh3;

use crate::files::{self, Encoding};
use crate::formats::tsdb::{
    self, Annotation, Decision, Parse, Profile, ProfileFingerprint, ProfileItem, Session,
    Transaction,
};
use crate::pipeline::Reading;
use crate::tools::regression::{normalize_sentence, record_reading};
use crate::{Error, Result};

pub struct TreebankStore {
    directory: PathBuf,
    encoding: &'static Encoding,
    /// Taken after the profile's lock, never before it.
    cache: Mutex<ItemCache>,
}

/// The items of the version of the profile that has `fingerprint`.
#[derive(Default)]
struct ItemCache {
    fingerprint: ProfileFingerprint,
    items: Arc<Vec<ProfileItem>>,
}

/// The item that an annotation applies to.
pub enum AnnotationTarget<'a> {
    /// `version` is the [`compute_item_version`] of the item as the annotator saw it.
    Item { id: i64, version: &'a str },
    /// A sentence that was not in the profile when the annotator entered it.
    NewSentence,
}

pub struct NewAnnotation<'a> {
    pub sentence: &'a str,
    /// The statistics of the parse. Its results and annotation are replaced.
    pub parse: Parse,
    pub gold: Option<Reading<'a>>,
    /// Whether every reading is rejected. If not, and there is no `gold`, the item is unannotated.
    pub is_rejected: bool,
    pub decisions: Vec<Decision>,
    /// `None` keeps the comment of the previous version.
    pub comment: Option<&'a str>,
}

/// Returns a hash that changes whenever the annotation of `item` does, whichever tool changes it.
pub fn compute_item_version(item: &ProfileItem) -> String {
    let mut hasher = Xxh3::new();
    item.annotation().hash(&mut hasher);
    for result in item.parse.iter().flat_map(Parse::preferred_results) {
        files::normalize(&result.derivation).hash(&mut hasher);
    }
    format!("{:016x}", hasher.finish())
}

/// Returns the items whose input equals `sentence` after normalisation.
pub fn find_items_by_text<'a>(items: &'a [ProfileItem], sentence: &str) -> Vec<&'a ProfileItem> {
    let sentence = normalize_sentence(sentence);
    items.iter().filter(|item| normalize_sentence(&item.input) == sentence).collect()
}

impl TreebankStore {
    /// Validates `directory`. If it does not exist, the first save creates it.
    pub fn open(directory: PathBuf, encoding: &'static Encoding) -> Result<Self> {
        tsdb::validate_profile_path(&directory)?;
        let store = Self { directory, encoding, cache: Mutex::default() };
        store.load_items()?;
        Ok(store)
    }

    pub fn directory(&self) -> &Path {
        &self.directory
    }

    /// Returns the current items. The tables are read again only if they have changed.
    pub fn load_items(&self) -> Result<Arc<Vec<ProfileItem>>> {
        if !tsdb::is_profile(&self.directory) {
            return Ok(Arc::default());
        }
        let profile = Profile::open(&self.directory, self.encoding)?;
        Ok(self.refresh_cache(&profile)?.items.clone())
    }

    fn refresh_cache(&self, profile: &Profile) -> Result<MutexGuard<'_, ItemCache>> {
        let mut cache = self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        let fingerprint = profile.compute_fingerprint()?;
        if cache.fingerprint != fingerprint {
            *cache = ItemCache { items: Arc::new(profile.read_items()?), fingerprint };
        }
        Ok(cache)
    }

    /// Appends `new_annotation` as a new version of `target`, and returns the item once it is on
    /// disk. Returns an error if the item has changed since the annotator loaded it.
    pub fn save(
        &self,
        session: &Session,
        target: &AnnotationTarget,
        new_annotation: NewAnnotation,
    ) -> Result<ProfileItem> {
        let NewAnnotation { sentence, parse, gold, is_rejected, decisions, comment } =
            new_annotation;
        let results = Vec::from_iter(gold.map(record_reading));
        let transaction = Transaction::begin(&self.directory)?;
        let profile = Profile::open_locked(&transaction, self.encoding)?;
        let mut cache = self.refresh_cache(&profile)?;
        let index = resolve_target(&cache.items, target, sentence)?;
        let mut item = match index {
            Some(index) => cache.items[index].clone(),
            None => ProfileItem {
                id: allocate_item_id(&cache.items)?,
                input: normalize_sentence(sentence),
                is_grammatical: gold.map(|_| true),
                ..ProfileItem::default()
            },
        };
        let previous = item.annotation().cloned().unwrap_or_default();
        let author = ["USER", "USERNAME"].into_iter().find_map(|name| std::env::var(name).ok());
        let annotation = Annotation {
            preferred: (0..results.len()).collect(),
            is_rejected,
            decisions,
            version: previous.version.max(0).saturating_add(1),
            author: author.unwrap_or_default(),
            date: tsdb::format_date(SystemTime::now()),
            comment: comment.map_or(previous.comment, files::normalize),
        };
        item.parse = Some(Parse { results, annotation: Some(annotation), ..parse });
        transaction.append_parse(&profile, session, &item)?;

        cache.fingerprint =
            Profile::open_locked(&transaction, self.encoding)?.compute_fingerprint()?;
        let items = Arc::make_mut(&mut cache.items);
        match index {
            Some(index) => items[index] = item.clone(),
            None => items.push(item.clone()),
        }
        Ok(item)
    }
}

fn allocate_item_id(items: &[ProfileItem]) -> Result<i64> {
    let max_id = items.iter().map(|item| item.id).max().unwrap_or(0);
    max_id.checked_add(1).ok_or_else(|| Error::new(format!("i-id overflows after {max_id}")))
}

/// Returns the index of the target in `items`, or `None` if it is to be added.
fn resolve_target(
    items: &[ProfileItem],
    target: &AnnotationTarget,
    sentence: &str,
) -> Result<Option<usize>> {
    let report_conflict = |id: i64, reason: &str| {
        Err(Error::new(format!(
            "not saved: item {id} {reason}; open it again to see its current state"
        )))
    };
    let &AnnotationTarget::Item { id, version } = target else {
        return match find_items_by_text(items, sentence).first() {
            Some(item) => report_conflict(item.id, "already has this sentence"),
            None => Ok(None),
        };
    };
    let Some(index) = items.iter().position(|item| item.id == id) else {
        return report_conflict(id, "is no longer in the profile");
    };
    if normalize_sentence(&items[index].input) != normalize_sentence(sentence) {
        return report_conflict(id, "has a different sentence");
    }
    if compute_item_version(&items[index]) != version {
        return report_conflict(id, "has been changed since it was opened");
    }
    Ok(Some(index))
}
