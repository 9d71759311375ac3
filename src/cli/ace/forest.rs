//! Writes a packed forest as ACE does for the full-forest treebanker.

use std::ops::Range;

use itertools::Itertools;

use crate::engine::forest::{EdgeLabel, ForestNodeId};
use crate::engine::lexical::{InputToken, Lattice};
use crate::formats::mrs::Quoted;
use crate::pipeline::FullForest;

/// The bits of an edge's status.
const UNDER_ROOT: u8 = 1;
const PACKED: u8 = 4;

/// The values of `e-type`.
#[derive(Clone, Copy)]
enum ForestEdgeKind {
    Token = 0,
    Entry = 1,
    LexicalRule = 2,
    Phrase = 3,
    Root = 4,
}

/// A row of a profile's `edge` table.
pub struct ForestEdge {
    id: usize,
    kind: ForestEdgeKind,
    /// The name of a rule, an entry or a root condition, or the structure of a token.
    label: String,
    span: Range<u32>,
    status: u8,
    daughters: Vec<usize>,
    /// The edges that are packed into this one.
    alternates: Range<usize>,
}

impl ForestEdge {
    pub fn format_line(&self) -> String {
        let Self { id, kind, label, span: Range { start, end }, status, .. } = self;
        let (daughters, alternates) =
            (self.daughters.iter().format(","), self.alternates.clone().format(","));
        match kind {
            ForestEdgeKind::Root => format!("root {id} {start} {end} {daughters} {label}\n"),
            ForestEdgeKind::Token => format!("token {id} {start} {end} {status} {label}\n"),
            _ => format!(
                "({id} {label} {start} {end} {status} {} [{alternates}] ({daughters}))\n",
                *kind as u8
            ),
        }
    }

    pub fn format_tsdb(&self) -> String {
        let Self { id, kind, label, span: Range { start, end }, status, .. } = self;
        format!(
            "((:e-id . {id}) (:e-label . {}) (:e-start . {start}) (:e-end . {end}) \
             (:e-status . {status}) (:e-type . {}) (:e-daughters . ({})) (:e-alternates . ({})))",
            Quoted(label),
            *kind as u8,
            self.daughters.iter().format(" "),
            self.alternates.clone().format(" "),
        )
    }
}

/// Returns the roots, the edges under them and the tokens. The forest is not checked by unpacking.
pub fn list_forest_edges(full: &mut FullForest) -> Vec<ForestEdge> {
    let root_conditions = full.list_root_conditions();
    let (forest, lattice) = (&full.packed, &full.analysis.lattice);
    if full.analysis.vertex_numbers.is_empty() {
        return Vec::new();
    }
    let grammar = full.analysis.parser().grammar();
    // Each hyperedge is an edge, and the first of a node is the host of the others.
    let first_id = lattice.get_first_mapped_id() + lattice.mapped_tokens.len();
    let get_id = |node: ForestNodeId| first_id + forest.get_hyperedge_range(node).start;
    let get_span =
        |node| full.get_vertex_numbers(&(forest.get_node(node).start..forest.get_node(node).end));
    let roots =
        forest.roots.iter().zip(root_conditions).zip(first_id + forest.hyperedges().len()..);
    let mut edges = Vec::from_iter(roots.map(|((&root, condition), id)| ForestEdge {
        id,
        kind: ForestEdgeKind::Root,
        label: condition.map(|index| grammar.instances()[index].name.clone()).unwrap_or_default(),
        span: get_span(root),
        status: UNDER_ROOT,
        daughters: vec![get_id(root)],
        alternates: 0..0,
    }));
    for node in forest.node_ids().rev() {
        let (host_id, hyperedges) = (get_id(node), forest.get_hyperedges(node));
        for (id, hyperedge) in (host_id..).zip(hyperedges) {
            let mut daughters =
                hyperedge.daughters.iter().map(|&daughter| get_id(daughter)).collect();
            let (kind, name) = match hyperedge.label {
                EdgeLabel::Word { index, entry } => {
                    daughters = list_token_ids(lattice, index);
                    (ForestEdgeKind::Entry, grammar.entry(entry).name())
                }
                EdgeLabel::Rule(rule) if grammar.rule(rule).is_lexical => {
                    (ForestEdgeKind::LexicalRule, grammar.rule(rule).name())
                }
                EdgeLabel::Rule(rule) => (ForestEdgeKind::Phrase, grammar.rule(rule).name()),
                EdgeLabel::Glue | EdgeLabel::Gap => continue,
            };
            let (status, alternates) = match id == host_id {
                true => (UNDER_ROOT, id + 1..id + hyperedges.len()),
                false => (UNDER_ROOT | PACKED, 0..0),
            };
            let (label, span) = (name.to_owned(), get_span(node));
            edges.push(ForestEdge { id, kind, label, span, status, daughters, alternates });
        }
    }
    let ranges = separate_overlapping_tokens(&full.analysis.input, &lattice.mapped_tokens);
    let tokens = lattice.mapped_tokens.iter().zip(ranges).zip(lattice.get_first_mapped_id()..);
    edges.extend(tokens.map(|((token, characters), id)| ForestEdge {
        id,
        kind: ForestEdgeKind::Token,
        label: format_token(full.analysis.format_token(token), token, characters),
        span: full.get_vertex_numbers(&token.vertices),
        status: 0,
        daughters: Vec::new(),
        alternates: 0..0,
    }));
    edges
}

fn list_token_ids(lattice: &Lattice, word_index: u32) -> Vec<usize> {
    let word = &lattice.words[word_index as usize];
    let mut indices = word.token_indices.iter().map(|&index| index as usize).collect_vec();
    if indices.is_empty() {
        // Without token mapping, a word does not record its tokens.
        let (tokens, mut vertex) = (&lattice.mapped_tokens, word.start);
        while let Some(index) = tokens.iter().position(|token| {
            token.vertices.start == vertex && (vertex + 1..=word.end).contains(&token.vertices.end)
        }) {
            indices.push(index);
            vertex = tokens[index].vertices.end;
        }
    }
    indices.into_iter().map(|index| lattice.get_first_mapped_id() + index).collect()
}

/// Returns `structure`, or else a minimal structure for `token`, with `characters` as its offsets.
fn format_token(structure: Option<&str>, token: &InputToken, characters: Range<u32>) -> String {
    let format_offsets = |range: &Range<u32>| {
        [format!("+FROM \"{}\"", range.start), format!("+TO \"{}\"", range.end)]
    };
    let ([old_start, old_end], [start, end]) =
        (format_offsets(&token.characters), format_offsets(&characters));
    match structure {
        Some(text) => text.replacen(&old_start, &start, 1).replacen(&old_end, &end, 1),
        None => format!("token [ {start} {end} +FORM {} ]", Quoted(&token.form)),
    }
}

/// Returns the character range of each of `tokens`. The parts of a token that a mapping rule split
/// all have its range, and a treebanker cannot display them unless each has its own.
fn separate_overlapping_tokens(input: &str, tokens: &[InputToken]) -> Vec<Range<u32>> {
    let mut ranges = tokens.iter().map(|token| token.characters.clone()).collect_vec();
    for index in (0..tokens.len()).sorted_by_key(|&index| tokens[index].vertices.end) {
        let (vertex, range) = (tokens[index].vertices.end, ranges[index].clone());
        let mut neighbors = tokens.iter().zip(&ranges);
        if !neighbors.any(|(other, other_range)| {
            other.vertices.start == vertex && other_range.start < range.end
        }) {
            continue;
        }
        let pairs = input.chars().skip(range.start as usize).zip(tokens[index].form.chars());
        let is_same = |(left, right): &(char, char)| {
            left.to_lowercase().eq(right.to_lowercase())
                || !left.is_alphanumeric() && !right.is_alphanumeric()
        };
        let offset = range.start + pairs.take_while(is_same).count() as u32;
        for (other, other_range) in tokens.iter().zip(&mut ranges).filter(|_| offset > range.start)
        {
            if other.vertices.start == vertex {
                other_range.start = offset;
            } else if other.vertices.end == vertex {
                other_range.end = offset;
            }
        }
    }
    ranges
}
