//! Gives the tokens around each ambiguous word the parser's tags, lemmas and argument relations.

use std::ops::Range;

use rayon::prelude::*;

use crate::Result;
use crate::engine::semantics::Relation;
use crate::formats::senseval::{SenseInstance, SenseTask, SenseToken};
use crate::pipeline::{Analysis, Limits, Options, Parser};

/// A longer sentence is truncated to this many tokens on each side of the target.
const MAX_CONTEXT_TOKENS: usize = 25;

pub fn annotate_tasks(parser: &Parser, tasks: &mut [SenseTask]) -> Result<()> {
    // Without a time limit, the same data always gets the same annotation.
    let limits = Limits { time: None, edges: 200_000, ..Limits::default() };
    let options = Options { limits, ..Options::default() };
    let instances = tasks.iter_mut().flat_map(|task| {
        task.train.iter_mut().chain(&mut task.dictionary_examples).chain(&mut task.test)
    });
    instances.collect::<Vec<_>>().into_par_iter().try_for_each(|instance| {
        let sentence = find_sentence_range(instance);
        let target = instance.target - sentence.start;
        let tokens = &mut instance.tokens[sentence];
        let (text, offsets) = detokenize(tokens);
        let analysis = parser.parse_with(&text, &options);
        copy_annotations(&analysis, tokens, &offsets, target);
        analysis.check_internal_error()
    })
}

/// Returns the token range of the sentence that contains the target.
fn find_sentence_range(SenseInstance { tokens, target, .. }: &SenseInstance) -> Range<usize> {
    // A full stop after a short capitalised word usually ends an abbreviation.
    let is_abbreviation = |token: &SenseToken| {
        token.text.chars().count() < 4 && token.text.starts_with(char::is_uppercase)
    };
    let starts_sentence = |&index: &usize| {
        let (before, next) = (&tokens[index - 1].text, &tokens[index]);
        before.chars().all(|character| ".?!。".contains(character))
            && !next.text.starts_with(|first: char| first.is_lowercase() || first.is_numeric())
            && !tokens[..index - 1].last().is_some_and(is_abbreviation)
    };
    let (min_start, max_end) = (
        target.saturating_sub(MAX_CONTEXT_TOKENS),
        tokens.len().min(target + MAX_CONTEXT_TOKENS + 1),
    );
    let start = (min_start + 1..=*target).rfind(starts_sentence).unwrap_or(min_start);
    start..(target + 1..max_end).find(starts_sentence).unwrap_or(max_end)
}

/// Returns the original text of `tokens`, and the character offset of each token.
fn detokenize(tokens: &[SenseToken]) -> (String, Vec<u32>) {
    let (mut text, mut offsets) = (String::new(), Vec::new());
    for token in tokens {
        text.extend(token.separator.as_char().filter(|_| !offsets.is_empty()));
        offsets.push(text.chars().count() as u32);
        text += &token.text;
    }
    (text, offsets)
}

fn copy_annotations(
    analysis: &Analysis,
    tokens: &mut [SenseToken],
    offsets: &[u32],
    target: usize,
) {
    let Some(reading) = analysis.best() else { return };
    let parsed = &analysis.lattice.tokens;
    let find_parsed_token =
        |start: u32| parsed.iter().position(|token| (token.from..token.to).contains(&start));
    let tree = reading.brackets();
    let tags: Vec<_> = tree.iter().flat_map(|tree| tree.tagged_words()).collect();
    let arguments = reading.arguments().unwrap_or_default();
    let roles = find_parsed_token(offsets[target])
        .map(|target| find_related_tokens(&arguments.relations(), target, &tags, analysis));
    for (token, &start) in tokens.iter_mut().zip(offsets) {
        let Some(index) = find_parsed_token(start) else { continue };
        let predicate =
            arguments.predicates.iter().find(|predicate| predicate.token == Some(index));
        let name = |text: &str| SenseToken::new(text).text;
        token.tag = tags.get(index).map(|(tag, _)| name(tag)).or(token.tag.take());
        if parsed[index].text == token.text {
            token.lemma = predicate.map(|predicate| name(&predicate.name)).or(token.lemma.take());
        }
        let related_role = roles.iter().flatten().find(|(other, _)| *other == index);
        token.role = related_role.map(|(_, related_role)| name(related_role));
    }
}

/// Returns the tokens that are related to `target`, with their roles. `ARG2` is the target's own
/// role, and `ARG1-of` one
/// that the target fills. `in.ARG2` is another role of a word *in* that has the target in a role.
fn find_related_tokens(
    relations: &[Relation],
    target: usize,
    tags: &[(&str, &str)],
    analysis: &Analysis,
) -> Vec<(usize, String)> {
    let target_roles = relations.iter().filter(|relation| relation.predicate == target);
    let mut roles: Vec<_> =
        target_roles.map(|relation| (relation.argument, relation.role.to_string())).collect();
    let filled = relations.iter().filter(|relation| relation.argument == target);
    for Relation { predicate, role, .. } in filled.clone() {
        let tag = tags.get(*predicate).map_or("", |(tag, _)| tag);
        roles.push((*predicate, format!("{role}-of-{}", tag.chars().take(1).collect::<String>())));
    }
    for Relation { predicate, .. } in filled {
        let word = analysis.tokens[*predicate].to_lowercase();
        let others = relations
            .iter()
            .filter(|relation| relation.predicate == *predicate && relation.argument != target);
        roles.extend(others.map(|other| (other.argument, format!("{word}.{}", other.role))));
    }
    roles
}
