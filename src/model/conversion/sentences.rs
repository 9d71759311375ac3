//! Decides where the sentences of running text end, by `sentences.txt` and the model.
//!
//! The text is a sequence of chunks, which are its runs without white space. The number before `=>`
//! is the stored template id.

use std::sync::LazyLock;

use fancy_regex::Regex;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::model::{Chooser, ConversionModel, TEMPLATES, TaskInventory, compute_length_bucket};
use super::notation::{DeclarationLine, create_unknown_setting_error, parse_lines};
use crate::error::{Result, Source};
use crate::formats::corpus::GoldSentence;
use crate::formats::corpus::conllu::ConlluSentence;
use crate::ml::orthography::{is_capitalized, suffix, word_shape};
use crate::ml::{FeatureSink, SequenceHash, add_features, hash_text};

const TASK: &str = "boundary";
/// The stored names of the classes, for `false` and `true`.
const CLASSES: [&str; 2] = ["inside", "boundary"];
const SETTING_KEYWORDS: &str = "titles, abbreviations, sentence-starters";
/// A decision depends on this many chunks after the boundary.
pub const LOOKAHEAD_COUNT: usize = 3;
/// Longer chunks are represented by their ends.
const MAX_SHAPE_LENGTH: usize = 8;

/// Matches a chunk that ends in a terminator of any script, followed by any closing marks.
static TERMINATED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"[\p{Sentence_Terminal}…][\p{Pe}\p{Pf}"']*$"#).expect("the pattern is valid")
});

/// The chunks around a possible boundary.
#[derive(Clone, Copy)]
pub struct BoundaryContext<'a> {
    /// The sentence so far. It is not empty.
    pub before: &'a [String],
    /// The next [`LOOKAHEAD_COUNT`] chunks, or as many as the paragraph has. It is not empty.
    pub after: &'a [String],
}

/// The default rules know no abbreviations.
#[derive(Debug, Default)]
pub struct BoundaryRules {
    /// The lower-case abbreviations that never end a sentence.
    titles: FxHashSet<String>,
    /// Those that end one only before one of `starters`.
    abbreviations: FxHashSet<String>,
    starters: FxHashSet<String>,
}

fn trim_marks(chunk: &str) -> &str {
    chunk.trim_matches(|character: char| !character.is_alphanumeric())
}

impl BoundaryRules {
    pub fn parse(source: &Source) -> Result<Self> {
        let mut rules = Self::default();
        for line in parse_lines(source)? {
            let (keyword, words) = match line {
                DeclarationLine::Setting { keyword, words } => (keyword, words),
                DeclarationLine::Case(case) => {
                    return Err(source.error_in(case.names[0], "this file has no lines with `=>`"));
                }
            };
            let target = match keyword {
                "titles" => &mut rules.titles,
                "abbreviations" => &mut rules.abbreviations,
                "sentence-starters" => &mut rules.starters,
                _ => return Err(create_unknown_setting_error(source, keyword, SETTING_KEYWORDS)),
            };
            target.extend(words.into_iter().map(|word| trim_marks(word).to_lowercase()));
        }
        Ok(rules)
    }

    /// Returns whether `text` ends in a sentence terminator, apart from closing marks.
    pub fn is_terminated(text: &str) -> bool {
        !text.ends_with(char::is_alphanumeric) && TERMINATED.is_match(text).unwrap_or(false)
    }

    /// Returns whether a sentence ends between the two sides of `context`.
    pub fn is_boundary(&self, model: &ConversionModel, context: BoundaryContext) -> bool {
        self.select_boundary(&mut Chooser::new(model), context, None)
    }

    fn select_boundary(
        &self,
        chooser: &mut Chooser,
        context: BoundaryContext,
        gold: Option<bool>,
    ) -> bool {
        let (last, next) = (&context.before[context.before.len() - 1], &context.after[0]);
        let is_terminated = Self::is_terminated(last);
        let word = trim_marks(last);
        let has_period = last.ends_with('.') && !last.ends_with("..");
        let lowercase = word.to_lowercase();
        let is_title = has_period && self.titles.contains(&lowercase);
        // Initials and dotted acronyms need no declaration.
        let is_initial =
            |part: &str| part.chars().count() == 1 && part.contains(char::is_alphabetic);
        let is_abbreviation = has_period
            && (self.abbreviations.contains(&lowercase) || word.split('.').all(is_initial));
        let next_word = trim_marks(next);
        let is_starter = self.starters.contains(&next_word.to_lowercase());
        let is_list_number = context.before.len() == 1 && word.chars().all(char::is_numeric);
        let is_declared = is_terminated
            && !is_title
            && !is_list_number
            && !next_word.starts_with(char::is_lowercase)
            && (!is_abbreviation || is_starter && is_capitalized(next_word));
        // The declared class is first, which gives it a bias.
        let mut candidates = chooser.list_classes(TASK);
        candidates.sort_by_key(|&(_, class)| class != CLASSES[usize::from(is_declared)]);
        if is_title || candidates.len() < CLASSES.len() {
            return is_declared;
        }
        let properties = [is_declared, is_terminated, is_abbreviation, is_starter, is_list_number];
        let gold = gold.map(|gold| CLASSES[usize::from(gold)]);
        let selected = chooser.select_class(TASK, &candidates, gold, || {
            extract_features(context, SequenceHash::combine(&properties.map(u64::from)))
        });
        selected.is_some_and(|index| candidates[index].1 == CLASSES[1])
    }

    /// Adds the task of finding boundaries if a paragraph of `corpus` has several sentences.
    pub(super) fn collect_task(tasks: &mut TaskInventory, corpus: &[GoldSentence]) {
        if list_paragraphs(corpus).iter().any(|paragraph| paragraph.len() > 1) {
            tasks.add_tasks(CLASSES.into_iter().map(|class| (TASK.into(), class.into())));
        }
    }

    /// Records a decision between each two chunks of the paragraphs of `corpus`.
    pub(super) fn record_boundaries(&self, chooser: &mut Chooser, corpus: &[GoldSentence]) {
        for paragraph in list_paragraphs(corpus) {
            let (mut chunks, mut sentences) = (Vec::new(), Vec::new());
            for sentence in paragraph {
                let start = chunks.len();
                chunks.extend(sentence.text().split_whitespace().map(String::from));
                sentences.push(start..chunks.len());
            }
            for sentence in sentences {
                for end in sentence.start + 1..chunks.len().min(sentence.end + 1) {
                    let context = BoundaryContext {
                        before: &chunks[sentence.start..end],
                        after: &chunks[end..chunks.len().min(end + LOOKAHEAD_COUNT)],
                    };
                    self.select_boundary(chooser, context, Some(end == sentence.end));
                }
            }
        }
    }
}

/// Returns the paragraphs that `newpar` and `newdoc` comments start. Each ends with its file.
fn list_paragraphs(corpus: &[GoldSentence]) -> Vec<Vec<&ConlluSentence>> {
    let mut paragraphs: Vec<Vec<_>> = Vec::new();
    let mut current_file = None;
    for gold in corpus {
        let Some(sentence) = &gold.dependencies else { continue };
        let file = gold.location.rsplit_once(':').unwrap_or_default().0;
        let is_marker = |comment: &String| {
            ["newpar", "newdoc"].iter().any(|marker| comment.starts_with(marker))
        };
        if sentence.comments.iter().any(is_marker) {
            current_file = Some(file);
            paragraphs.push(Vec::new());
        }
        if let Some(paragraph) = paragraphs.last_mut().filter(|_| current_file == Some(file)) {
            paragraph.push(sentence);
        }
    }
    paragraphs
}

/// `properties` is the hash of what the declarations say about the boundary.
fn extract_features(
    BoundaryContext { before, after }: BoundaryContext,
    properties: u64,
) -> Vec<u64> {
    let hash_chunk = |chunk: Option<&String>| {
        chunk.map_or([0; 2], |chunk| {
            let shape = word_shape(chunk).collect_vec();
            let shape = String::from_iter(&shape[shape.len().saturating_sub(MAX_SHAPE_LENGTH)..]);
            [hash_text(&chunk.to_lowercase()), hash_text(&shape)]
        })
    };
    let [[last, last_shape], [previous, previous_shape], [_, third_shape]] =
        [0, 1, 2].map(|offset| hash_chunk(before.iter().nth_back(offset)));
    let [[next, next_shape], [second, second_shape], [_, further_shape]] =
        [0, 1, 2].map(|offset| hash_chunk(after.get(offset)));
    let [first, first_shape] = hash_chunk(before.first());
    let last_text = &before[before.len() - 1];
    let marks = &last_text[last_text.trim_end_matches(|end: char| !end.is_alphanumeric()).len()..];
    let (marks, ending) = (hash_text(suffix(marks, 3)), hash_text(suffix(last_text, 3)));
    let length = compute_length_bucket(before.len());
    let count_marks = |mark| before.iter().map(|chunk| chunk.matches(mark).count()).sum::<usize>();
    let open_marks =
        u64::from(count_marks('(') > count_marks(')')) + 2 * (count_marks('"') as u64 % 2);
    let mut features = Vec::with_capacity(24);
    add_features!(features, TEMPLATES;
        0 => [properties],
        1 => [properties, marks],
        2 => [last],
        3 => [next],
        4 => [next, next_shape],
        5 => [marks, next_shape],
        6 => [marks, next, next_shape],
        7 => [last, next_shape],
        8 => [last_shape, next_shape],
        9 => [previous_shape, last_shape, next_shape],
        10 => [last_shape, next_shape, second_shape],
        11 => [previous, last],
        12 => [next, second],
        13 => [last, next],
        14 => [ending, next_shape],
        15 => [properties, length, next_shape],
        16 => [first, length, next_shape],
        17 => [first_shape, marks, next_shape],
        18 => [properties, open_marks, marks],
        19 => [marks, next_shape, second_shape, further_shape],
        20 => [third_shape, previous_shape, last_shape, properties],
        21 => [marks, next_shape, second],
        22 => [previous, last_shape, next_shape],
    );
    features
}
