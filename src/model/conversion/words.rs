//! Lexical entries as conversion sees them, and the conditions that declarations put on words.

use super::context::DeclarationContext;
use crate::engine::grammar::Grammar;
use crate::engine::tfs::{Feature, Node};
use crate::engine::types::TypeId;

/// The properties of a lexical entry before any rule applies.
pub struct EntryProperties {
    /// One tag per token, separated by spaces, or one tag for all tokens.
    pub tags: Box<str>,
    pub lemma: Option<Box<str>>,
    /// The hash of the lexical type's name.
    pub lexical_type: u64,
    /// The indices of the `word` cases whose conditions on the entry hold.
    pub word_cases: Vec<usize>,
}

/// Returns the tag in `tags` of the token at `offset` within its word.
pub fn get_token_tag(tags: &str, offset: usize) -> &str {
    tags.split(' ').take(offset + 1).last().unwrap_or_default()
}

#[derive(Debug)]
pub enum WordCondition {
    /// `"one"|"other"`: the lower-case form is one of these.
    Form(Vec<String>),
    /// `PATH=one|other`, or `one|other` for the empty path: one of these types subsumes the value.
    PathValue(Vec<Feature>, Vec<TypeId>),
}

impl WordCondition {
    /// A name that the grammar does not define causes a warning, and matches nothing.
    pub fn parse(context: &mut DeclarationContext, text: &str) -> Self {
        fn strip_quotes(text: &str) -> Option<&str> {
            text.strip_prefix('"')?.strip_suffix('"')
        }
        if text.starts_with('"') {
            return Self::Form(
                text.split('|').filter_map(strip_quotes).map(str::to_lowercase).collect(),
            );
        }
        let (path, values) = text.split_once('=').unwrap_or(("", text));
        let Some(path) = context.grammar.parse_path(path) else {
            context.add_warning(text, format!("the grammar has no path {path}"));
            return Self::Form(Vec::new());
        };
        let hierarchy = context.grammar.hierarchy();
        let types = values.split('|').filter_map(|value| {
            let type_id = strip_quotes(value)
                .map_or(hierarchy.find_type(value), |text| hierarchy.find_string(text));
            if type_id.is_none() {
                context.add_warning(value, format!("the grammar has no type or string {value}"));
            }
            type_id
        });
        Self::PathValue(path, types.collect())
    }

    /// Evaluates a path condition, which fails without an `entry`. A form condition gives `true`.
    pub fn allows_entry(&self, grammar: &Grammar, entry: Option<Node>) -> bool {
        let Self::PathValue(path, types) = self else { return true };
        entry.and_then(|entry| entry.follow_path(path)).is_some_and(|value| {
            types.iter().any(|&supertype| grammar.hierarchy().subsumes(supertype, value.type_id()))
        })
    }

    /// Evaluates a form condition. A path condition gives `true`.
    pub fn allows_form(&self, form: &str) -> bool {
        let Self::Form(forms) = self else { return true };
        forms.iter().any(|allowed| allowed == form)
    }
}
