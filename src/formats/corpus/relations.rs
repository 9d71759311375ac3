//! Reads relation tables: on each line a sentence, its argument relations and optionally its
//! brackets, with tabs between them.
//!
//! ```text
//! What did Kim see?  see ARG1 Kim; see ARG2* what  (TOP (SBARQ ...))
//! *Kim see.
//! ```

use itertools::Itertools;

use super::penn;
use super::tree::Tree;
use super::words::normalize_spelling;
use crate::error::{Result, Source};

/// Bounds the search for the columns of a row, which is quadratic.
const MAX_COLUMNS: usize = 100;

/// A relation between two tokens, counted from 0.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize)]
pub struct TokenRelation {
    pub predicate: usize,
    pub role: String,
    pub argument: usize,
    /// Whether the argument is displaced or shared: by extraction, control or raising.
    pub is_long_distance: bool,
}

/// A relation as a table writes it: `see ARG2* what`, where `*` marks a long-distance relation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NamedRelation {
    predicate: String,
    role: String,
    argument: String,
    is_long_distance: bool,
}

impl NamedRelation {
    /// Resolves both words to indices in `tokens`. Returns `None` if one is missing.
    pub fn resolve_tokens(&self, tokens: &[String]) -> Option<TokenRelation> {
        Some(TokenRelation {
            predicate: find_token(&self.predicate, tokens)?,
            role: self.role.clone(),
            argument: find_token(&self.argument, tokens)?,
            is_long_distance: self.is_long_distance,
        })
    }
}

/// Returns the normalised word of `name` and its occurrence index: 0 for `to`, 1 for `to#2`.
fn parse_word_reference(name: &str) -> Option<(String, usize)> {
    let numbered =
        name.rsplit_once('#').and_then(|(word, ordinal)| Some((word, ordinal.parse().ok()?)));
    let (word, ordinal): (_, usize) = numbered.unwrap_or((name, 1));
    Some((normalize_word(word), ordinal.checked_sub(1)?))
}

fn normalize_word(word: &str) -> String {
    normalize_spelling(word).to_lowercase()
}

fn find_token(name: &str, tokens: &[String]) -> Option<usize> {
    let (word, occurrence_index) = parse_word_reference(name)?;
    (0..tokens.len()).filter(|&index| normalize_word(&tokens[index]) == word).nth(occurrence_index)
}

/// Whether `line` has a relation list after its first cell, or a sentence followed by a tree.
pub(super) fn is_row(line: &str) -> bool {
    let mut cells = split_cells(line).map(|cell| strip_quotes(cell).unwrap_or(cell));
    let Some(first) = cells.next().filter(|first| !first.starts_with('*')) else { return false };
    cells.any(|cell| is_relation_list(cell) || is_tree(cell) && !first.starts_with('('))
}

fn is_tree(cell: &str) -> bool {
    cell.starts_with('(') && cell.ends_with(')') && cell[1..].contains('(')
}

fn is_relation_list(cell: &str) -> bool {
    let first = cell.split(';').next().unwrap_or_default().split_whitespace().collect_tuple();
    let is_role = |role: &str| role.starts_with(char::is_uppercase) && role == role.to_uppercase();
    !cell.starts_with('(') && first.is_some_and(|(_, role, _)| is_role(role))
}

fn split_cells(line: &str) -> impl Iterator<Item = &str> {
    line.split('\t').map(str::trim).filter(|cell| !cell.is_empty())
}

/// Returns the content of a cell that a spreadsheet has quoted. Inner quotation marks stay doubled.
fn strip_quotes(cell: &str) -> Option<&str> {
    let content = cell.strip_prefix('"')?.strip_suffix('"')?;
    content.split("\"\"").all(|part| !part.contains('"')).then_some(content)
}

#[derive(Clone, Debug)]
pub struct RelationRow {
    pub line_number: usize,
    pub sentence: String,
    /// False for a sentence with a star before it.
    pub is_grammatical: bool,
    pub relations: Vec<NamedRelation>,
    pub tree: Option<Tree>,
    /// The first cell that is not the sentence, its relations or its tree, such as an id or a note.
    pub ignored_cell: Option<String>,
}

/// Reads the rows of `source`, skipping blank lines, lines that start with `#`, and a header row.
pub fn read_rows(source: &Source) -> Result<Vec<RelationRow>> {
    let has_content = |line| split_cells(line).next().is_some_and(|first| !is_comment(first));
    let mut lines = (1..).zip(source.text.lines()).filter(|(_, line)| has_content(line)).peekable();
    lines.next_if(|(_, line)| is_header_row(line));
    lines.map(|(line_number, line)| read_row(source, line_number, line)).collect()
}

fn is_comment(cell: &str) -> bool {
    strip_quotes(cell).unwrap_or(cell).starts_with('#')
}

/// Whether `line` is a header row: each cell is one word, or one is `sentence` and none is an
/// analysis.
fn is_header_row(line: &str) -> bool {
    let names = split_cells(line).map(|cell| strip_quotes(cell).unwrap_or(cell)).collect_vec();
    let names_sentence = names.iter().any(|name| name.eq_ignore_ascii_case("sentence"));
    names.len() > 1
        && (names.iter().all(|name| !name.contains(char::is_whitespace) && !name.starts_with('*'))
            || names_sentence && !is_row(line))
}

/// Returns the fraction of `words` that occur in `cell`.
fn compute_overlap<'a>(words: impl Iterator<Item = &'a str>, cell: &str) -> f64 {
    let text = normalize_word(cell);
    let counts = words.filter_map(parse_word_reference).counts_by(|(word, _)| text.contains(&word));
    counts.get(&true).map_or(0.0, |&count| count as f64 / counts.values().sum::<usize>() as f64)
}

/// Iterates over the predicates and arguments of `cell`, interpreted as a relation list.
fn list_named_words(cell: &str) -> impl Iterator<Item = &str> {
    let items = cell.split(';').filter_map(|item| item.split_whitespace().collect_tuple());
    items.flat_map(|(predicate, _, argument)| [predicate, argument])
}

/// Returns the indices in `cells` of the sentence and of its relations. Columns may come in any
/// order and with others between them, so the sentence is the cell with the words of the analysis.
fn find_columns(cells: &[&str], tokens: Option<&[String]>) -> (usize, Option<usize>) {
    let pairs = (0..cells.len()).cartesian_product(0..cells.len());
    let scored_pairs = pairs.filter(|(sentence, list)| sentence != list).map(|(sentence, list)| {
        let overlap = compute_overlap(list_named_words(cells[list]), cells[sentence]);
        let score = 2.0 * overlap + f64::from(is_relation_list(cells[list]));
        // An id or a tag is shorter than the sentence.
        (score, cells[sentence].split_whitespace().count().min(2), sentence, list)
    });
    let best_pair =
        scored_pairs.min_by(|left, right| right.0.total_cmp(&left.0).then(right.1.cmp(&left.1)));
    let starred = cells.iter().position(|cell| cell.starts_with('*') && cell.len() > 1);
    match (best_pair, tokens) {
        (Some((score, _, sentence, list)), _) if score > 1.0 => (sentence, Some(list)),
        (_, None) if starred.is_some() => (starred.unwrap_or(0), None),
        // Without a tree, a row needs relations, and reading them names the error.
        (Some((_, _, sentence, list)), None) => (sentence, Some(list)),
        (_, tokens) => {
            let words = || tokens.into_iter().flatten().map(String::as_str);
            let overlaps = cells.iter().map(|cell| compute_overlap(words(), cell));
            let sentence =
                overlaps.position_min_by(|left, right| right.total_cmp(left)).unwrap_or(0);
            (
                sentence,
                (0..cells.len()).find(|&index| index != sentence && is_relation_list(cells[index])),
            )
        }
    }
}

fn read_row(source: &Source, line_number: usize, line: &str) -> Result<RelationRow> {
    let columns = split_cells(line).map(|cell| strip_quotes(cell).unwrap_or(cell));
    let (trees, texts): (Vec<_>, Vec<_>) = columns.partition(|column| is_tree(column));
    if texts.is_empty() {
        return Err(source.error_in(line, "this row has no sentence"));
    }
    if texts.len() > MAX_COLUMNS {
        return Err(source.error_in(line, format!("this row has more than {MAX_COLUMNS} columns")));
    }
    let tree =
        trees.first().map(|brackets| penn::read_single_tree(source, brackets)).transpose()?;
    let tokens = tree.as_ref().map(Tree::words);
    let (sentence_index, list_index) = find_columns(&texts, tokens.as_deref());
    let sentence = texts[sentence_index].replace("\"\"", "\"");
    let list = list_index.map(|index| texts[index]);
    let mut extra_cells = (0..texts.len())
        .filter(|&index| index != sentence_index && Some(index) != list_index)
        .map(|index| texts[index]);
    let second_list = (extra_cells.clone()).find(|cell| {
        is_relation_list(cell) && compute_overlap(list_named_words(cell), &sentence) == 1.0
    });
    if let Some(cell) = trees.get(1).copied().or(second_list) {
        return Err(source.error_in(cell, "expected one column of relations and one of brackets"));
    }
    let is_grammatical = !sentence.starts_with('*');
    if is_grammatical && tree.is_none() && list.is_none() {
        return Err(source.error_in(line, "expected a tab, then relations or brackets"));
    }
    if !is_grammatical && (tree.is_some() || list.is_some()) {
        let message = "a star marks this sentence as ungrammatical, so it takes no analysis";
        return Err(source.error_in(line, message));
    }
    let text = normalize_word(&sentence);
    let has_word = |name: &str| match &tokens {
        Some(tokens) => find_token(name, tokens).is_some(),
        // The tokenisation depends on the grammar, but every token is a substring of the text.
        None => parse_word_reference(name).is_some_and(|(word, occurrence_index)| {
            text.matches(&word).nth(occurrence_index).is_some()
        }),
    };
    let items = list.iter().flat_map(|list| list.split(';')).map(str::trim);
    let relations = items
        .filter(|item| !item.is_empty())
        .map(|item| read_relation(source, item, has_word))
        .collect::<Result<_>>()?;
    let sentence = sentence.trim_start_matches('*').trim_start().to_owned();
    let ignored_cell = extra_cells.next().map(str::to_owned);
    Ok(RelationRow { line_number, sentence, is_grammatical, relations, tree, ignored_cell })
}

fn read_relation(
    source: &Source,
    item: &str,
    has_word: impl Fn(&str) -> bool,
) -> Result<NamedRelation> {
    let [predicate, role, argument] = item.split_whitespace().collect::<Vec<_>>()[..] else {
        return Err(source.error_in(item, format!("expected `word ROLE word`, found `{item}`")));
    };
    for word in [predicate, argument] {
        if !has_word(word) {
            return Err(source.error_in(word, format!("the sentence has no word `{word}`")));
        }
    }
    Ok(NamedRelation {
        predicate: predicate.to_owned(),
        role: role.trim_end_matches('*').to_owned(),
        argument: argument.to_owned(),
        is_long_distance: role.ends_with('*'),
    })
}
