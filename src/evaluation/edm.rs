//! Elementary dependency match (Dridan and Oepen, 2011): an EDS as a multiset of triples.

use std::ops::Range;

use itertools::Itertools;

use super::Counts;
use crate::formats::mrs::{Eds, Mrs};

/// Identifies a node by its character span or, where spans are not recorded, by its predicate.
#[derive(Clone, PartialEq, Eq, Hash)]
enum NodeKey<'a> {
    Span(&'a Range<usize>),
    Predicate(&'a str),
}

#[derive(PartialEq, Eq, Hash)]
enum Triple<'a> {
    Top(NodeKey<'a>),
    Name(NodeKey<'a>, &'a str),
    Argument(NodeKey<'a>, &'a str, NodeKey<'a>),
    Constant(NodeKey<'a>, &'a str),
    Property(NodeKey<'a>, &'a str, &'a str),
}

pub(super) fn compare_triples(gold: &Mrs, predicted: Option<&Mrs>) -> Counts {
    let uses_spans = has_spans(gold) && predicted.is_none_or(has_spans);
    let (gold, predicted) = (Eds::from(gold), predicted.map(Eds::from));
    Counts::from_multisets(
        list_triples(&gold, uses_spans),
        predicted.iter().flat_map(|eds| list_triples(eds, uses_spans)),
    )
}

/// Whether the spans of `gold` were recorded for another text or tokenisation: one does not fit
/// `input`, or `predicted` has the same surface predicates with other spans.
pub(super) fn has_stale_spans(gold: &Mrs, predicted: Option<&Mrs>, input: &str) -> bool {
    let character_count = input.chars().count();
    let mut spans = gold.predications.iter().filter_map(|predication| predication.span.as_ref());
    if spans.any(|span| span.end > character_count) {
        return true;
    }
    let Some(predicted) = predicted.filter(|mrs| has_spans(mrs) && has_spans(gold)) else {
        return false;
    };
    let [gold, predicted] = [gold, predicted].map(|mrs| {
        let located = mrs.predications.iter().map(|predication| {
            let span = predication.span.as_ref().map(|span| (span.start, span.end));
            (predication.normalized_predicate(), span)
        });
        let surface_predicates = located.filter(|(predicate, _)| predicate.starts_with('_'));
        surface_predicates.sorted().collect::<(Vec<_>, Vec<_>)>()
    });
    gold.0 == predicted.0 && gold.1 != predicted.1
}

fn has_spans(mrs: &Mrs) -> bool {
    mrs.predications.iter().any(|predication| predication.span.is_some())
}

fn list_triples(eds: &Eds, uses_spans: bool) -> Vec<Triple<'_>> {
    let get_key = |index: usize| match &eds.nodes[index].span {
        Some(span) if uses_spans => NodeKey::Span(span),
        _ => NodeKey::Predicate(&eds.nodes[index].predicate),
    };
    let mut triples = Vec::from_iter(eds.top.map(get_key).map(Triple::Top));
    for (index, (node, edges)) in eds.nodes.iter().zip(&eds.edges).enumerate() {
        triples.push(Triple::Name(get_key(index), &node.predicate));
        triples.extend(node.constant.as_deref().map(|text| Triple::Constant(get_key(index), text)));
        for (property, value) in &node.properties {
            triples.push(Triple::Property(get_key(index), property, value));
        }
        for (role, &target) in edges {
            triples.push(Triple::Argument(get_key(index), role, get_key(target)));
        }
    }
    triples
}
