//! Reads a test suite, and pairs its items with those of a saved run.

use std::collections::VecDeque;
use std::path::Path;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::files::{self, Encoding};
use crate::formats::tsdb::{self, ProfileItem};
use crate::pipeline::LineReader;
use crate::{Error, Result};

/// Reads lists of sentences and profiles from a file or a directory, and numbers the items from 1.
pub fn read_suite(path: &Path, encoding: &'static Encoding) -> Result<Vec<ProfileItem>> {
    let mut items = Vec::new();
    for source in tsdb::list_files_and_profiles(path)? {
        let read = if tsdb::is_profile(&source) { tsdb::read_items } else { read_list };
        items.extend(read(&source, encoding)?);
    }
    items.iter_mut().zip(1..).for_each(|(item, id)| item.id = id);
    Ok(items)
}

/// One sentence per line. `*` marks an ungrammatical one, a tab starts a note, and `;` or `#` starts
/// a comment line.
fn read_list(path: &Path, encoding: &'static Encoding) -> Result<Vec<ProfileItem>> {
    let mut items = Vec::new();
    for line in LineReader::open(path, encoding)? {
        let line = line?;
        line.decoding_error.map_or(Ok::<_, Error>(()), Err)?;
        let text = line.text.trim().split('\t').next().unwrap_or_default().trim_end();
        if !text.is_empty() && !text.starts_with([';', '#']) {
            let starred = text.strip_prefix(['*', '∗', '＊']);
            items.push(ProfileItem {
                input: starred.unwrap_or(text).trim_start().to_owned(),
                is_grammatical: Some(starred.is_none()),
                ..ProfileItem::default()
            });
        }
    }
    Ok(items)
}

/// Applies NFC normalisation and collapses whitespace.
pub fn normalize_sentence(text: &str) -> String {
    files::normalize(text).split_whitespace().join(" ")
}

/// The saved counterpart of each item of a suite.
pub struct SuiteBaseline<'a> {
    /// By suite index. Every item has a parse.
    pub items: Vec<Option<&'a ProfileItem>>,
    /// The number of saved items that the suite no longer has.
    pub removed_count: usize,
}

impl<'a> SuiteBaseline<'a> {
    /// Pairs items of equal id and text. A list's ids are line positions, so the remaining items are
    /// paired by text and grammaticality, in order. No saved item is used twice.
    pub fn new(suite: &[ProfileItem], saved: &'a [ProfileItem]) -> Self {
        let saved = saved.iter().filter(|item| item.parse.is_some());
        let get_key = |item: &ProfileItem| {
            (normalize_sentence(&item.input), item.is_grammatical == Some(false))
        };
        let mut by_id: FxHashMap<_, _> =
            saved.clone().map(|item| ((item.id, get_key(item)), item)).collect();
        let mut items =
            suite.iter().map(|item| by_id.remove(&(item.id, get_key(item)))).collect_vec();
        let mut by_text = FxHashMap::<_, VecDeque<_>>::default();
        for item in saved.filter(|item| by_id.contains_key(&(item.id, get_key(item)))) {
            by_text.entry(get_key(item)).or_default().push_back(item);
        }
        for (item, counterpart) in suite.iter().zip(&mut items) {
            if counterpart.is_none() {
                *counterpart = by_text.get_mut(&get_key(item)).and_then(VecDeque::pop_front);
            }
        }
        Self { items, removed_count: by_text.values().map(VecDeque::len).sum() }
    }
}
