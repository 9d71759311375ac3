//! Argument structures with the labels that indicators test, as text. Saved readings store them.

use std::borrow::Cow;
use std::ops::{Deref, Range};

use serde::{Deserialize, Serialize};

use super::structure::{LabelledPredicate, LabelledStructure};
use crate::engine::forest::{Derivation, EdgeLabel};
use crate::engine::grammar::Grammar;
use crate::engine::lexical::Lattice;
use crate::engine::semantics::{ArgumentStructure, Predicate};
use crate::engine::types::Hierarchy;
use crate::ml::{Symbol, SymbolTable};

/// A string that deserialises without a copy unless it has escapes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct LabelText<'a>(#[serde(borrow)] pub Cow<'a, str>);

impl<'a, T: Into<Cow<'a, str>>> From<T> for LabelText<'a> {
    fn from(text: T) -> Self {
        Self(text.into())
    }
}

impl Deref for LabelText<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

/// The serialised names are those of `arguments` in `--format jsonl`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct AnnotatedArguments<'a> {
    pub top: Option<usize>,
    /// The start and end character of each leaf of the derivation, from left to right.
    pub words: Vec<(usize, usize)>,
    #[serde(borrow)]
    pub predicates: Vec<AnnotatedPredicate<'a>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct AnnotatedPredicate<'a> {
    #[serde(borrow)]
    pub name: LabelText<'a>,
    /// The index in [`AnnotatedArguments::words`] of the word that introduced it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub word: Option<usize>,
    /// The lower-case form of that word. It may be omitted if it equals `name`.
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    pub form: Option<LabelText<'a>>,
    /// The lemma of that word's first token. Only JSON output has it.
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    pub lemma: Option<LabelText<'a>>,
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    pub tag: Option<LabelText<'a>>,
    #[serde(borrow, rename = "type", skip_serializing_if = "Option::is_none")]
    pub lexical_type: Option<LabelText<'a>>,
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    pub sense: Option<LabelText<'a>>,
    /// Each filled role, with an index in [`AnnotatedArguments::predicates`].
    #[serde(borrow, default, skip_serializing_if = "Vec::is_empty")]
    pub roles: Vec<(LabelText<'a>, usize)>,
}

impl<'a> AnnotatedPredicate<'a> {
    /// Copies the name, the tag and the roles of `predicate`.
    pub fn new(predicate: &Predicate) -> Self {
        let roles = predicate.arguments.iter();
        Self {
            name: predicate.name.clone().into(),
            tag: predicate.tag.clone().map(Into::into),
            roles: roles.map(|(role, index)| (role.to_string().into(), *index)).collect(),
            ..Self::default()
        }
    }

    /// The value of `WORD`.
    pub fn word_label(&self) -> &str {
        self.form.as_ref().unwrap_or(&self.name)
    }

    /// The value of `TAG`.
    pub fn tag_label(&self) -> &str {
        self.tag.as_ref().or(self.lexical_type.as_ref()).unwrap_or(&self.name)
    }

    pub fn find_argument(&self, role: &str) -> Option<usize> {
        self.roles.iter().find(|(name, _)| **name == *role).map(|&(_, index)| index)
    }
}

impl<'a> AnnotatedArguments<'a> {
    /// Annotates `structure` from the words of `reading`. `senses` is by token, and may be empty.
    pub fn new(
        grammar: &'a Grammar,
        structure: &ArgumentStructure,
        reading: &Derivation,
        lattice: &Lattice,
        senses: &[Option<&'a str>],
    ) -> Self {
        let leaves = Vec::from_iter(reading.preorder().filter(|node| node.daughters.is_empty()));
        let annotate_predicate = |predicate: &Predicate| {
            let mut annotated = AnnotatedPredicate::new(predicate);
            if let Some(token) = predicate.token
                && let Ok(index) = leaves.binary_search_by_key(&token, |leaf| leaf.start as usize)
                && let Derivation { label: EdgeLabel::Word { entry, .. }, start, end, .. } =
                    *leaves[index]
            {
                let type_name = grammar.hierarchy().name(grammar.entry(entry).lexical_type());
                annotated.word = Some(index);
                let form = lattice.join_normalized_texts(start..end).to_lowercase();
                annotated.form = (form != predicate.name).then(|| form.into());
                annotated.lexical_type = Some(type_name.into());
                annotated.sense = senses.get(token).copied().flatten().map(Into::into);
            }
            annotated
        };
        let ranges = leaves.iter().map(|leaf| lattice.get_character_range(leaf.start..leaf.end));
        Self {
            top: structure.top,
            words: ranges.map(|range| (range.start as usize, range.end as usize)).collect(),
            predicates: structure.predicates.iter().map(annotate_predicate).collect(),
        }
    }

    /// Returns whether every index is in range. The other methods assume that.
    pub fn is_valid(&self) -> bool {
        let is_predicate = |index| index < self.predicates.len();
        self.top.is_none_or(is_predicate)
            && self.predicates.iter().all(|predicate| {
                predicate.word.is_none_or(|index| index < self.words.len())
                    && predicate.roles.iter().all(|&(_, index)| is_predicate(index))
            })
    }

    /// Returns the index of the word of the predicate at `index` or, if a phrasal rule introduced
    /// it, of the first of its arguments that has one.
    pub fn find_word(&self, index: usize) -> Option<usize> {
        let predicate = &self.predicates[index];
        let mut arguments = predicate.roles.iter().map(|&(_, index)| &self.predicates[index]);
        predicate.word.or_else(|| arguments.find_map(|argument| argument.word))
    }

    /// Returns the character range of the words with the indices `words`.
    pub fn get_character_range(&self, words: Range<usize>) -> Range<usize> {
        let words = self.words.get(words).unwrap_or_default().iter();
        let start = words.clone().map(|&(start, _)| start).min().unwrap_or(0);
        start..words.map(|&(_, end)| end).max().unwrap_or(0).max(start)
    }

    /// Hashes the labels. A lexical type that `hierarchy` lacks is absent.
    pub fn to_labelled(&self, hierarchy: &Hierarchy, symbols: &SymbolTable) -> LabelledStructure {
        let label_predicate = |predicate: &AnnotatedPredicate| {
            let roles = predicate.roles.iter().map(|(role, index)| (symbols.intern(role), *index));
            let mut arguments = Vec::from_iter(roles);
            arguments.sort_unstable();
            LabelledPredicate {
                name: symbols.intern(&predicate.name),
                word: symbols.intern(predicate.word_label()),
                tag: symbols.intern(predicate.tag_label()),
                sense: predicate.sense.as_ref().map_or(Symbol::NONE, |sense| symbols.intern(sense)),
                lexical_type: predicate
                    .lexical_type
                    .as_ref()
                    .and_then(|name| hierarchy.find_type(name)),
                arguments,
            }
        };
        LabelledStructure {
            predicates: self.predicates.iter().map(label_predicate).collect(),
            top: self.top,
        }
    }
}
