//! Reads gold annotations from files and directories, detecting each format from the content.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::relations::{self, NamedRelation};
use super::tree::Tree;
use super::words::replace_whitespace;
use super::{conllu, penn};
use crate::error::{Error, Result, Source};
use crate::files::{self, Encoding};
use crate::formats::tsdb;

/// The parser's input for a gold sentence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GoldInput {
    /// Tokens that the annotation refers to, and that must be kept as they are.
    Tokens(Vec<String>),
    Text(String),
}

impl GoldInput {
    /// A space inside a token is written `_`, so that the text splits into the same tokens.
    pub fn text(&self) -> String {
        match self {
            Self::Tokens(tokens) => {
                tokens.iter().map(|token| replace_whitespace(token.into())).join(" ")
            }
            Self::Text(text) => text.clone(),
        }
    }
}

/// A sentence with its available annotations.
#[derive(Clone, Debug)]
pub struct GoldSentence {
    /// `file:line`, for messages.
    pub location: String,
    pub input: GoldInput,
    /// The constituent tree, including traces and function tags.
    pub tree: Option<Tree>,
    pub dependencies: Option<conllu::ConlluSentence>,
    pub relations: Vec<NamedRelation>,
    /// The reading that was chosen in a profile.
    pub gold_reading: Option<tsdb::GoldItem>,
}

impl GoldSentence {
    /// Creates a sentence without annotations.
    pub fn new(location: String, input: GoldInput) -> Self {
        Self {
            location,
            input,
            tree: None,
            dependencies: None,
            relations: Vec::new(),
            gold_reading: None,
        }
    }

    pub fn from_tree(location: String, tree: Tree) -> Self {
        let input = GoldInput::Tokens(tree.words());
        Self { tree: Some(tree), ..Self::new(location, input) }
    }
}

/// The formats of text files with gold annotations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CorpusFormat {
    Trees,
    Conllu,
    Table,
}

#[derive(Clone, Debug, Default)]
pub struct Corpus {
    pub sentences: Vec<GoldSentence>,
    /// The starred sentences of relation tables.
    pub ungrammatical: Vec<GoldSentence>,
    /// Describes the input that was skipped. Callers should show these to the user.
    pub warnings: Vec<Error>,
}

impl Corpus {
    /// Reads `paths` in order. Returns an error if one of them contains no sentence.
    pub fn read(paths: &[PathBuf], encoding: &'static Encoding) -> Result<Self> {
        let mut corpus = Self::default();
        for path in paths {
            let previous_count = corpus.sentences.len() + corpus.ungrammatical.len();
            corpus.add_path(path, encoding)?;
            if corpus.sentences.len() + corpus.ungrammatical.len() == previous_count {
                let error = Error::new(format!("{}: no annotated sentences", path.display()));
                return Err(error.with_help(FORMATS_HELP).with_related(corpus.warnings));
            }
        }
        Ok(corpus)
    }

    fn add_path(&mut self, path: &Path, encoding: &'static Encoding) -> Result<()> {
        let files = list_data_files(path)?;
        let directories =
            files.iter().filter(|&file| file != path).filter_map(|file| file.parent());
        let profiles: Vec<&Path> =
            directories.unique().filter(|directory| tsdb::is_profile(directory)).collect();
        for file in
            files.iter().filter(|file| !profiles.iter().any(|profile| file.starts_with(profile)))
        {
            self.add_source(&files::read_text(file, encoding)?)?;
        }
        for profile in profiles {
            self.add_treebank(profile, tsdb::read_gold(profile, encoding)?);
        }
        Ok(())
    }

    /// Adds the items of `treebank`, which is from the profile in `directory`.
    pub(crate) fn add_treebank(&mut self, directory: &Path, treebank: tsdb::Treebank) {
        let name = directory.display();
        if treebank.unannotated_count > 0 {
            let message =
                format!("{name}: items without a chosen reading: {}", treebank.unannotated_count);
            self.warnings.push(Error::new(message).into_warning());
        }
        self.sentences.extend(treebank.items.into_iter().map(|item| {
            let gold = GoldSentence::new(
                format!("{name}: item {}", item.id),
                GoldInput::Text(item.input.clone()),
            );
            GoldSentence { gold_reading: Some(item), ..gold }
        }));
    }

    /// Adds the sentences of `source`.
    pub fn add_source(&mut self, source: &Source) -> Result<()> {
        let format_location = |line: usize| format!("{}:{line}", source.name);
        match CorpusFormat::detect(&source.text) {
            Some(CorpusFormat::Trees) => self.add_trees(source)?,
            Some(CorpusFormat::Conllu) => {
                for (line, sentence) in conllu::read_sentences(source)? {
                    if !sentence.has_heads() {
                        return Err(Error::new(format!(
                            "{}: this sentence has no heads",
                            format_location(line)
                        )));
                    }
                    let gold = GoldSentence::new(
                        format_location(line),
                        GoldInput::Tokens(sentence.forms()),
                    );
                    self.sentences.push(GoldSentence { dependencies: Some(sentence), ..gold });
                }
            }
            Some(CorpusFormat::Table) => {
                let rows = relations::read_rows(source)?;
                if let Some((line, cell)) =
                    rows.iter().find_map(|row| Some((row.line_number, row.ignored_cell.as_ref()?)))
                {
                    let message = format!("extra columns are ignored, such as `{cell:.40}`");
                    let warning = Error::new(format!("{}: {message}", format_location(line)));
                    self.warnings.push(warning.into_warning());
                }
                for row in rows {
                    let gold = match row.tree {
                        Some(tree) => {
                            GoldSentence::from_tree(format_location(row.line_number), tree)
                        }
                        None => GoldSentence::new(
                            format_location(row.line_number),
                            GoldInput::Text(row.sentence),
                        ),
                    };
                    let sentences = if row.is_grammatical {
                        &mut self.sentences
                    } else {
                        &mut self.ungrammatical
                    };
                    sentences.push(GoldSentence { relations: row.relations, ..gold });
                }
            }
            None => {
                let message = format!("{}: no annotation found in this file", source.name);
                self.warnings.push(Error::new(message).with_help(FORMATS_HELP).into_warning());
            }
        }
        Ok(())
    }

    fn add_trees(&mut self, source: &Source) -> Result<()> {
        for penn::LocatedTree { tree, line, .. } in penn::read_trees(source, &mut self.warnings)? {
            let location = format!("{}:{line}", source.name);
            if tree.tagged_words().next().is_none() {
                let warning =
                    Error::new(format!("{location}: this tree has no words, and is skipped"));
                self.warnings.push(warning.into_warning());
            } else if let Some(tree) = tree.without_tags(penn::MARKUP_TAGS) {
                self.sentences.push(GoldSentence::from_tree(location, tree));
            }
        }
        Ok(())
    }
}

const FORMATS_HELP: &str = "gold is Penn trees, CoNLL-U, a relation table or a treebanked profile";

/// Returns `path` if it is a file, or else the files below it except READMEs, licences and
/// Markdown.
pub fn list_data_files(path: &Path) -> Result<Vec<PathBuf>> {
    let mut files = files::list_files_recursively(path)?;
    files.retain(|file| file == path || !is_documentation(file));
    Ok(files)
}

/// Returns the profiles at or below `paths`, or `None` if there is other data or a path has none.
pub fn list_profiles(paths: &[PathBuf]) -> Result<Option<Vec<PathBuf>>> {
    let mut profiles = Vec::new();
    for path in paths {
        let mut entries = tsdb::list_files_and_profiles(path)?;
        entries.retain(|entry| entry == path || entry.is_dir() || !is_documentation(entry));
        if entries.is_empty() || !entries.iter().all(|entry| tsdb::is_profile(entry)) {
            return Ok(None);
        }
        profiles.extend(entries);
    }
    Ok(Some(profiles))
}

/// Returns the paths below `directories` that `list` names, one a line. A name may be quoted, as in
/// a virtual profile. Lines that start with `#` or `;` are comments.
pub fn select_listed_paths(list: &Source, directories: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for (line, number) in list.text.lines().map(str::trim).zip(1..) {
        if line.is_empty() || line.starts_with(['#', ';']) {
            continue;
        }
        let (name, previous_count) = (line.trim_matches('"'), paths.len());
        let candidates = directories.iter().map(|directory| directory.join(name));
        paths.extend(candidates.filter(|path| path.exists()));
        if paths.len() == previous_count {
            let directories = directories.iter().map(|directory| directory.display()).join(" or ");
            return Err(Error::new(format!(
                "{}:{number}: `{name}` is not in {directories}",
                list.name
            )));
        }
    }
    if paths.is_empty() {
        return Err(Error::new(format!("{}: this list names nothing", list.name)));
    }
    Ok(paths.into_iter().unique().collect())
}

fn is_documentation(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    ["readme", "license", "licence"].iter().any(|start| name.starts_with(start))
        || name.ends_with(".md")
}

impl CorpusFormat {
    /// Returns the format of the first line of `text` that identifies one.
    pub fn detect(text: &str) -> Option<Self> {
        let mut lines = text.lines().map(str::trim).filter(|line| !line.starts_with('#'));
        let detected = lines.clone().find_map(|line| {
            let starts_with_digit = line.starts_with(|first: char| first.is_ascii_digit());
            let column_count = line.split('\t').count();
            let is_row = || {
                column_count == 1 && line.split_whitespace().count() == 10 && line.contains(" _")
            };
            if starts_with_digit && (column_count > 3 || is_row()) && !relations::is_row(line) {
                Some(Self::Conllu)
            } else if line.starts_with('(') && !relations::is_row(line) {
                Some(Self::Trees)
            } else {
                relations::is_row(line).then_some(Self::Table)
            }
        });
        // Malformed rows and starred sentences identify no format by themselves.
        let is_starred = lines.clone().find(|line| !line.is_empty())?.starts_with('*');
        detected.or_else(|| {
            (is_starred || lines.any(|line| line.contains('\t'))).then_some(Self::Table)
        })
    }
}
