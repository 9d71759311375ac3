//! The Senseval-1 directory layout: `TRAIN/word.cor`, `DICT/word.dic`, `TEST/word-n.eval` and
//! `GOLD/word-n`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::instance::{
    SenseInstance, SenseTask, SenseToken, count_common_prefix, tokenize_context,
};
use crate::error::{Error, Result, Source};
use crate::files::{self, Encoding};

/// The suffix of a task name whose word may have any part of speech.
const ANY_CATEGORY: char = 'p';
const CATEGORIES: [char; 3] = ['n', 'v', 'a'];

pub fn has_layout(directory: &Path) -> bool {
    ["TRAIN", "TEST", "DICT"].iter().all(|subdirectory| directory.join(subdirectory).is_dir())
}

/// Returns the files of `subdirectory`, by their names without extensions.
fn list_files(directory: &Path, subdirectory: &str) -> Result<BTreeMap<String, PathBuf>> {
    let with_name =
        |path: PathBuf| Some((path.file_prefix()?.to_string_lossy().into_owned(), path));
    let directory = directory.join(subdirectory);
    let files =
        if directory.is_dir() { files::list_files_recursively(&directory)? } else { Vec::new() };
    Ok(files.into_iter().filter_map(with_name).collect())
}

pub fn read_tasks(
    directory: &Path,
    encoding: &'static Encoding,
    warnings: &mut Vec<String>,
) -> Result<Vec<SenseTask>> {
    let (train, dictionaries) = (list_files(directory, "TRAIN")?, list_files(directory, "DICT")?);
    let (tests, keys) = (list_files(directory, "TEST")?, list_files(directory, "GOLD")?);
    let (mut tasks, mut undefined) = (Vec::new(), BTreeSet::new());
    for (name, test) in &tests {
        let name_parts =
            name.rsplit_once('-').and_then(|(word, end)| Some((word, end.parse().ok()?)));
        let (word, category): (_, char) = name_parts.ok_or_else(|| {
            Error::new(format!("{}: expected a name such as `word-n.eval`", test.display()))
        })?;
        let mut task = SenseTask { name: name.clone(), ..SenseTask::default() };
        task.test = parse_items(&files::read_text(test, encoding)?, word)?;
        if let Some(key) = keys.get(name) {
            apply_key(&files::read_text(key, encoding)?, &mut task.test, warnings)?;
        }
        // A derived word is in the files of its base, which is its longest prefix among the file
        // names.
        if let Some((base, corpus)) = train.iter().rfind(|(base, _)| word.starts_with(*base)) {
            let dictionary = dictionaries.get(base).ok_or_else(|| {
                Error::new(format!("{}: DICT has no `{base}.dic` for it", corpus.display()))
            })?;
            let dictionary = files::read_text(dictionary, encoding)?;
            let has_adjective_task = tests.contains_key(&format!("{word}-a"));
            let senses = parse_senses(&dictionary.text, word, has_adjective_task);
            let has_task_category = |sense: &DictionarySense| {
                category == ANY_CATEGORY
                    || sense.category.is_none_or(|sense_category| sense_category == category)
            };
            let by_id: FxHashMap<_, _> = senses.iter().map(|sense| (sense.id, sense)).collect();
            for mut instance in parse_items(&files::read_text(corpus, encoding)?, base)? {
                let matching_senses =
                    instance.senses.iter().filter_map(|id| by_id.get(&**id)).collect_vec();
                if matching_senses.is_empty() {
                    undefined.insert((base, instance.id));
                } else if has_task_category(matching_senses[0]) {
                    instance.senses =
                        matching_senses.iter().map(|sense| sense.name.to_owned()).collect();
                    task.train.push(instance);
                }
            }
            let matching_senses = senses.iter().filter(|sense| has_task_category(sense));
            task.dictionary_examples =
                matching_senses.flat_map(|sense| sense.extract_examples(base)).collect();
        }
        tasks.push(task);
    }
    if !undefined.is_empty() {
        let count = undefined.len();
        warnings.push(format!(
            "left out {count} training instances whose sense is not in the dictionary"
        ));
    }
    Ok(tasks)
}

/// Parses items: a line with a number, then text with `<tag "ids">word</>`. Their senses are those
/// ids.
fn parse_items(source: &Source, word: &str) -> Result<Vec<SenseInstance>> {
    let is_number = |line: &&str| line.len() >= 6 && line.bytes().all(|byte| byte.is_ascii_digit());
    let numbers = source.text.lines().map(str::trim).filter(is_number).collect_vec();
    let get_offset = |slice: &str| slice.as_ptr().addr() - source.text.as_ptr().addr();
    let ends = numbers.iter().skip(1).map(|next| get_offset(next)).chain([source.text.len()]);
    let preamble =
        &source.text[..numbers.first().map_or(source.text.len(), |first| get_offset(first))];
    if let Some(start) = preamble.find("<tag") {
        return Err(source.error(start..start, "expected an item number before this text"));
    }
    let parse_item = |(&id, end): (&&str, usize)| {
        let text = &source.text[get_offset(id) + id.len()..end];
        let parse = || {
            let (before, rest) = text.split_once("<tag")?;
            let (label, rest) = rest.split_once('>')?;
            let (marked, after) = rest.split_once("</>").filter(|_| !rest.contains("<tag"))?;
            let mut instance = SenseInstance::from_segments(
                id,
                word,
                [before, marked, after].map(tokenize_markup),
            )?;
            let ids = label
                .split(|character: char| !character.is_ascii_digit())
                .filter(|id| !id.is_empty());
            instance.senses = ids.map_into().collect();
            Some(instance)
        };
        parse().ok_or_else(|| source.error_in(id, "this item needs one word between <tag> and </>"))
    };
    numbers.iter().zip(ends).map(parse_item).collect()
}

/// Tokenises `text` without its markup. Entities end in a full stop, and most are accents.
fn tokenize_markup(text: &str) -> Vec<SenseToken> {
    let mut plain = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(start) = rest.find(['<', '&']) {
        plain += &rest[..start];
        let (opener, markup) = rest[start..].split_at(1);
        let name_end =
            markup.find(|character: char| !character.is_ascii_alphabetic()).unwrap_or(markup.len());
        let (replacement, length) = match (opener, markup.split_at(name_end)) {
            ("<", _) => markup.find('>').map_or((opener, 0), |end| (" ", end + 1)),
            (_, (name, after)) if name.is_empty() || !after.starts_with('.') => (opener, 0),
            (_, ("dash", _)) => ("—", name_end + 1),
            (_, ("ellip", _)) => ("…", name_end + 1),
            (_, ("and", _)) => ("&", name_end + 1),
            _ => ("", name_end + 1),
        };
        plain += replacement;
        rest = &markup[length..];
    }
    tokenize_context(&(plain + rest))
}

/// Sets the senses of `instances` from lines such as `700015:gamble or speculate`.
fn apply_key(
    key: &Source,
    instances: &mut [SenseInstance],
    warnings: &mut Vec<String>,
) -> Result<()> {
    let mut by_id: FxHashMap<_, _> =
        instances.iter_mut().map(|instance| (instance.id.clone(), instance)).collect();
    for line in key.text.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let (id, senses) =
            line.split_once(':').ok_or_else(|| key.error_in(line, "expected `NUMBER:sense`"))?;
        let senses = senses.split_whitespace().filter(|sense| *sense != "or").map_into().collect();
        match by_id.get_mut(id.trim()) {
            Some(instance) => instance.senses = senses,
            None => {
                warnings.push(key.error_in(line, format!("there is no test item {id}")).to_string())
            }
        }
    }
    Ok(())
}

struct DictionarySense<'field> {
    id: &'field str,
    name: &'field str,
    /// One of [`CATEGORIES`], if the dictionary gives one.
    category: Option<char>,
    headword: &'field str,
    /// The markup that defines the sense.
    text: &'field str,
}

/// Returns the senses in `dictionary`. If `has_adjective_task`, the compounds that start with
/// `word` are adjectives.
fn parse_senses<'field>(
    dictionary: &'field str,
    word: &str,
    has_adjective_task: bool,
) -> Vec<DictionarySense<'field>> {
    let mut senses = Vec::new();
    for entry in dictionary.split("<entry").skip(1) {
        let headword = entry.split(['<', '>']).nth(1).unwrap_or_default().trim();
        let is_modifier =
            has_adjective_task && headword.split_once(' ').is_some_and(|(first, _)| first == word);
        for (attributes, text) in
            entry.split("<sen ").skip(1).filter_map(|definition| definition.split_once('>'))
        {
            let get_attribute =
                |key| attributes.split_whitespace().find_map(|field| field.strip_prefix(key));
            let Some((id, name)) = get_attribute("uid=").zip(get_attribute("tag=")) else {
                continue;
            };
            let code = find_element_texts(text, "<gr>").next().unwrap_or_default();
            let initial = code.trim_start_matches("phr/").chars().next();
            let category = initial.filter(|initial| CATEGORIES.contains(initial));
            senses.push(DictionarySense {
                id,
                name,
                category: if is_modifier { Some('a') } else { category },
                headword,
                text,
            });
        }
    }
    senses
}

/// Iterates over the text between each `tag` and the next markup.
fn find_element_texts<'field>(
    text: &'field str,
    tag: &'field str,
) -> impl Iterator<Item = &'field str> {
    text.split(tag).skip(1).filter_map(|rest| rest.split('<').next())
}

impl DictionarySense<'_> {
    /// Returns the examples, idioms and compound headword that contain a form of `word`.
    fn extract_examples(&self, word: &str) -> Vec<SenseInstance> {
        let compound = Some(self.headword).filter(|headword| headword.contains([' ', '-']));
        let texts = find_element_texts(self.text, "<ex>")
            .chain(find_element_texts(self.text, "<idi>"))
            .chain(compound);
        let create_example = |text| {
            let tokens = tokenize_markup(text);
            let prefix_length = |&index: &usize| count_common_prefix(&tokens[index].text, word);
            // An inflectional suffix may replace the last letter.
            let is_form = |index: &usize| prefix_length(index) + 1 >= word.chars().count();
            let target = (0..tokens.len()).rev().max_by_key(prefix_length).filter(is_form)?;
            Some(SenseInstance {
                id: self.id.to_owned(),
                tokens,
                target,
                senses: vec![self.name.to_owned()],
            })
        };
        texts.filter_map(create_example).collect()
    }
}
