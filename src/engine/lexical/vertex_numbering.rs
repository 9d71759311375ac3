//! The numbers that vertices have in derivations after token mapping.
//!
//! After token mapping a vertex does not correspond to an input position, so its number is a
//! convention. This module follows ACE, whose numbers are recorded in treebanks.

use std::ops::Range;

use super::lattice::Lattice;

/// Returns the number of each vertex of `lattice`, given the `item_spans` of the lexical items that
/// are parsed. Numbers increase along every item, but the number of a vertex inside a multiword
/// entry may be outside the range of that entry.
pub fn number_vertices(
    lattice: &Lattice,
    item_spans: impl IntoIterator<Item = Range<u32>>,
) -> Vec<u32> {
    let end_vertex = lattice.end_vertex as usize;
    // A vertex is removed if all words that start or end at it are filtered out.
    let mut is_removed = vec![false; end_vertex + 1];
    for word in &lattice.words {
        (is_removed[word.start as usize], is_removed[word.end as usize]) = (true, true);
    }
    let mut successors = vec![Vec::new(); end_vertex + 1];
    for Range { start, end } in item_spans {
        (is_removed[start as usize], is_removed[end as usize]) = (false, false);
        successors[start as usize].push(end as usize);
    }
    // The numbers are the reverse postorder of a depth-first search that visits the nearest
    // successor first.
    let mut postorder = Vec::new();
    let mut is_visited = vec![false; end_vertex + 1];
    let inner_vertices = (1..end_vertex).filter(|&vertex| !is_removed[vertex]);
    let roots = [end_vertex].into_iter().chain(inner_vertices).chain([0]);
    let mut stack: Vec<(usize, bool)> = roots.rev().map(|root| (root, false)).collect();
    while let Some((vertex, is_finished)) = stack.pop() {
        if is_finished {
            postorder.push(vertex);
        } else if !std::mem::replace(&mut is_visited[vertex], true) {
            successors[vertex].sort_unstable();
            stack.push((vertex, true));
            stack.extend(successors[vertex].iter().rev().map(|&successor| (successor, false)));
        }
    }
    let mut numbers = vec![0; end_vertex + 1];
    for (&vertex, number) in postorder.iter().rev().zip(0..) {
        numbers[vertex] = number;
    }
    numbers
}
