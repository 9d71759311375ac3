//! The (stem, inflected) pairs of `%prefix` and `%suffix` rules.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::engine::grammar::Grammar;

/// The maximum number of outputs of one pattern for one input. Variables that occur only on the
/// output side multiply the outputs.
const MAX_OUTPUT_COUNT: usize = 10_000;

/// The lowercase letters of each letter-set and wild-card, by its sigil (`!` or `?`) and name.
pub struct LetterSetTable(FxHashMap<(char, char), Arc<str>>);

impl LetterSetTable {
    pub fn new(grammar: &Grammar) -> Self {
        let entries = grammar.letter_sets().filter_map(|set| {
            let letters: String =
                set.letters.chars().flat_map(char::to_lowercase).unique().collect();
            Some((set.variable.chars().collect_tuple()?, letters.into()))
        });
        Self(entries.collect())
    }
}

enum AffixElement {
    Letter(char),
    /// Matches any of `letters`. A letter-set has a `name`, and all its occurrences in a pattern
    /// match the same letter. A wild-card has none.
    Variable {
        letters: Arc<str>,
        name: Option<char>,
    },
}

/// Rewrites the start or the end of a word. For analysis its input is the inflected side of a
/// pair, and for inflection the stem side.
pub struct AffixPattern {
    pub is_prefix: bool,
    /// In matching order, which is reversed for a suffix.
    input: Vec<AffixElement>,
    output: Vec<AffixElement>,
}

/// Pairs of a letter-set name and the letter that it has matched.
type LetterBindings = SmallVec<(char, char), 4>;

impl AffixPattern {
    pub fn new(
        is_prefix: bool,
        input: &str,
        output: &str,
        letter_sets: &LetterSetTable,
    ) -> Result<Self, String> {
        let output = parse_elements(output, letter_sets)?;
        let mut input = parse_elements(input, letter_sets)?;
        if !is_prefix {
            input.reverse();
        }
        let is_bound = |name: char| {
            input.iter().any(|element| match element {
                AffixElement::Variable { name: input_name, .. } => *input_name == Some(name),
                AffixElement::Letter(_) => false,
            })
        };
        let choice_counts = output.iter().map(|element| match element {
            AffixElement::Variable { letters, name } if !name.is_some_and(is_bound) => {
                letters.chars().count()
            }
            _ => 1,
        });
        if choice_counts.fold(1, usize::saturating_mul) > MAX_OUTPUT_COUNT {
            return Err(format!(
                "the unbound variables of this affix give more than {MAX_OUTPUT_COUNT} stems"
            ));
        }
        Ok(Self { is_prefix, input, output })
    }

    /// Returns every non-empty result of applying this pattern to `word`. Letters are compared
    /// with their lowercase forms.
    pub fn rewrite_word(&self, word: &str) -> Vec<String> {
        let Some((remainder, bindings)) = self.strip_affix(word) else { return Vec::new() };
        let (start, end) = if self.is_prefix { ("", remainder) } else { (remainder, "") };
        let mut results = vec![(start.to_owned(), bindings)];
        for element in &self.output {
            let extended = results.iter().flat_map(|(text, bindings)| {
                let choices: SmallVec<char, 8> = match element {
                    AffixElement::Letter(letter) => [*letter].into_iter().collect(),
                    AffixElement::Variable { letters, .. } => letters.chars().collect(),
                };
                choices.into_iter().filter_map(move |letter| {
                    let mut bindings = bindings.clone();
                    element
                        .match_letter(letter, &mut bindings)
                        .then(|| (format!("{text}{letter}"), bindings))
                })
            });
            results = extended.collect();
        }
        results.into_iter().map(|(text, _)| text + end).filter(|text| !text.is_empty()).collect()
    }

    /// Matches the input side against `word`, and returns the unmatched remainder.
    fn strip_affix<'a>(&self, word: &'a str) -> Option<(&'a str, LetterBindings)> {
        let mut remainder = word.chars();
        let mut bindings = LetterBindings::new();
        for element in &self.input {
            let letter = if self.is_prefix { remainder.next() } else { remainder.next_back() }?;
            if !element.match_letter(letter, &mut bindings) {
                return None;
            }
        }
        Some((remainder.as_str(), bindings))
    }
}

impl AffixElement {
    /// Returns whether this element matches `letter`. Adds an unbound letter-set to `bindings`.
    fn match_letter(&self, letter: char, bindings: &mut LetterBindings) -> bool {
        match self {
            Self::Letter(expected) => *expected == letter,
            Self::Variable { letters, name } => {
                match bindings.iter().find(|(bound_name, _)| Some(*bound_name) == *name) {
                    Some(&(_, bound_letter)) => bound_letter == letter,
                    None => {
                        bindings.extend(name.map(|name| (name, letter)));
                        letters.contains(letter)
                    }
                }
            }
        }
    }
}

/// Parses one side of a pair. `*` is the empty string.
fn parse_elements(text: &str, letter_sets: &LetterSetTable) -> Result<Vec<AffixElement>, String> {
    let mut elements = Vec::new();
    let mut characters = if text == "*" { "" } else { text }.chars().peekable();
    while let Some(character) = characters.next() {
        let name = characters.peek().copied();
        if let Some(letters) = name.and_then(|name| letter_sets.0.get(&(character, name))) {
            let name = characters.next().filter(|_| character == '!');
            elements.push(AffixElement::Variable { letters: letters.clone(), name });
        } else if let ('!', Some(name)) = (character, name) {
            return Err(format!("no letter-set is named !{name}; a literal `!` is written \\!"));
        } else {
            let letter = characters.next_if(|_| character == '\\').unwrap_or(character);
            elements.extend(letter.to_lowercase().map(AffixElement::Letter));
        }
    }
    Ok(elements)
}
