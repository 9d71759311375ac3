//! The tokens of a sentence and the vertices between them.

use std::ops::Range;
use std::sync::OnceLock;

use itertools::Itertools;

use crate::engine::tfs::FeatureStructure;

/// The text between two consecutive vertices.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SurfaceToken {
    pub text: String,
    /// The character offset in the input at which the token starts.
    pub from: u32,
    /// The character offset in the input at which the token ends, exclusive.
    pub to: u32,
}

/// An edge of the token lattice, before or after token mapping.
#[derive(Clone, Debug, Default)]
pub struct InputToken {
    /// Before token mapping, the identifier from the input. After it, the index of the token.
    pub id: u32,
    /// The form for lexical lookup.
    pub form: String,
    /// The text for output.
    pub text: String,
    pub vertices: Range<u32>,
    pub characters: Range<u32>,
    /// Part-of-speech tags with their probabilities.
    pub tags: Vec<(String, String)>,
    /// The names of the orthographic rules, if the input gives them. `form` is then a stem.
    pub rules: Option<Vec<String>>,
    /// `None` unless the token has been through token mapping.
    pub structure: Option<FeatureStructure>,
    /// Caches `structure` in the format of derivations.
    pub(super) structure_text: OnceLock<String>,
}

/// Renumbers the vertices of `tokens` from 0, and merges vertices that no token separates. Returns
/// the narrowest token over each pair of consecutive vertices.
pub fn renumber_vertices(tokens: &mut [InputToken]) -> Vec<SurfaceToken> {
    let endpoints = tokens.iter().flat_map(|token| [token.vertices.start, token.vertices.end]);
    let old_vertices = endpoints.sorted_unstable().dedup().collect_vec();
    let get_rank = |vertex: u32| old_vertices.partition_point(|&other| other < vertex);
    // For the interval after each old vertex, the narrowest token over it and that token's width.
    let mut narrowest: Vec<Option<(usize, &InputToken)>> = vec![None; old_vertices.len()];
    for token in tokens.iter() {
        let intervals =
            &mut narrowest[get_rank(token.vertices.start)..get_rank(token.vertices.end)];
        let width = intervals.len();
        for interval in intervals {
            if interval.is_none_or(|(min_width, _)| width < min_width) {
                *interval = Some((width, token));
            }
        }
    }
    let mut surface_tokens = Vec::new();
    let mut new_vertices = Vec::new();
    for interval in narrowest {
        new_vertices.push(surface_tokens.len() as u32);
        surface_tokens.extend(interval.map(|(_, InputToken { text, characters, .. })| {
            SurfaceToken { text: text.clone(), from: characters.start, to: characters.end }
        }));
    }
    for InputToken { vertices, .. } in tokens {
        *vertices = new_vertices[get_rank(vertices.start)]..new_vertices[get_rank(vertices.end)];
    }
    surface_tokens
}
