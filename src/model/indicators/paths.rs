//! Counts the acyclic paths from a structure's root to each predicate.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use super::structure::LabelledStructure;

/// Paths inside a cycle are enumerated, which is exponential in the worst case.
const MAX_CYCLE_STEPS: usize = 100_000;

/// Returns the path count of each predicate, by dynamic programming over the strongly connected
/// components in topological order.
pub fn count_acyclic_paths(structure: &LabelledStructure) -> Vec<f32> {
    let predicates = &structure.predicates;
    let get_successors =
        |index: usize| predicates[index].arguments.iter().map(|&(_, argument)| argument);
    let mut graph = DiGraph::<(), ()>::with_capacity(predicates.len(), 2 * predicates.len());
    let nodes: Vec<_> = predicates.iter().map(|_| graph.add_node(())).collect();
    for index in 0..predicates.len() {
        graph.extend_with_edges(
            get_successors(index).map(|argument| (nodes[index], nodes[argument])),
        );
    }
    // `entry_counts` has the paths that enter a component at each predicate.
    let (mut entry_counts, mut path_counts) =
        (vec![0.0f32; nodes.len()], vec![0.0f32; nodes.len()]);
    if let Some(top) = structure.top {
        entry_counts[top] = 1.0;
    }
    let (mut stack, mut step_count) = (Vec::new(), 0);
    for component in kosaraju_scc(&graph).into_iter().rev() {
        let members = || component.iter().map(|node| node.index());
        if members().all(|index| entry_counts[index] == 0.0)
            && let Some(first) = members().min()
        {
            entry_counts[first] = 1.0;
        }
        for entry in members() {
            let entry_count = entry_counts[entry];
            path_counts[entry] += entry_count;
            stack.push((entry, get_successors(entry)));
            while let Some((_, successors)) = stack.last_mut() {
                match successors.next() {
                    None => drop(stack.pop()),
                    Some(next) if !members().any(|member| member == next) => {
                        entry_counts[next] += entry_count
                    }
                    Some(next) if stack.iter().any(|(visited, _)| *visited == next) => {}
                    Some(_) if step_count == MAX_CYCLE_STEPS => {}
                    Some(next) => {
                        step_count += 1;
                        path_counts[next] += entry_count;
                        stack.push((next, get_successors(next)));
                    }
                }
            }
        }
    }
    path_counts
}
