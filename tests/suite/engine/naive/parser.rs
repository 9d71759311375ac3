use std::rc::Rc;

use headward::engine::grammar::{Grammar, GrammarRule};
use headward::engine::lexical::Lattice;
use headward::engine::tfs::Restrictor;

use super::Graph;

struct Edge {
    start: u32,
    end: u32,
    graph: Graph,
    root: usize,
    tree: String,
}

fn apply_rule(grammar: &Grammar, rule: &GrammarRule, daughters: &[Rc<Edge>]) -> Option<Edge> {
    let get_feature = |name: &str| grammar.find_feature(name).unwrap();
    let mut graph = Graph::default();
    let mother = graph.import(grammar.get_root_node(grammar.get_structure(&rule.instance)));
    let mut list = graph.get(mother, get_feature("ARGS")).unwrap();
    for daughter in daughters {
        let sign = graph.copy_from(&daughter.graph, daughter.root)?;
        let slot = graph.get(list, get_feature("FIRST")).unwrap();
        graph.unify(slot, sign, grammar.signature()).then_some(())?;
        list = graph.get(list, get_feature("REST")).unwrap();
    }
    let mut result = Graph::default();
    let root = result.copy_from(&graph, mother)?;
    for deleted in grammar.config().deleted_daughters.value.0.as_slice() {
        grammar.find_feature(deleted).into_iter().for_each(|deleted| result.remove(root, deleted));
    }
    let (start, end) = (daughters[0].start, daughters[daughters.len() - 1].end);
    let daughter_trees: String =
        daughters.iter().map(|daughter| format!(" {}", daughter.tree)).collect();
    Some(Edge {
        start,
        end,
        graph: result,
        root,
        tree: format!("({} {start} {end}{daughter_trees})", rule.name()),
    })
}

fn build_lexical_edges(
    grammar: &Grammar,
    lattice: &Lattice,
    rules: &[&GrammarRule],
) -> Vec<Rc<Edge>> {
    let mut complete_edges = Vec::new();
    for word in &lattice.words {
        let (mut unifier, mut graph) = (grammar.create_unifier(), Graph::default());
        let entry = grammar.entry(word.entry);
        let cell = entry.load(&mut unifier).unwrap();
        let root =
            graph.import(grammar.get_root_node(&unifier.freeze(cell, &Restrictor::NONE).unwrap()));
        let tree = format!("({} {} {})", entry.name(), word.start, word.end);
        let edge = Edge { start: word.start, end: word.end, graph, root, tree };
        let mut pending = vec![(Rc::new(edge), &word.orthographic_rules[..])];
        while let Some((edge, orthographic_rules)) = pending.pop() {
            let next =
                orthographic_rules.split_first().map(|(&rule, rest)| (grammar.rule(rule), rest));
            let affixless_rules = rules.iter().filter(|rule| rule.is_lexical && !rule.has_affix());
            let affixless_rules = affixless_rules
                .filter(|rule| next.is_none_or(|(next, _)| next.name() != rule.name()));
            for (rule, rest) in affixless_rules.map(|&rule| (rule, orthographic_rules)).chain(next)
            {
                pending.extend(
                    apply_rule(grammar, rule, std::slice::from_ref(&edge))
                        .map(|mother| (Rc::new(mother), rest)),
                );
            }
            complete_edges.extend(orthographic_rules.is_empty().then_some(edge));
        }
    }
    complete_edges
}

/// Returns every mother of `rule` whose daughters start with `daughters` and end at `end`.
fn extend_daughters(
    grammar: &Grammar,
    rule: &GrammarRule,
    chart: &[Rc<Edge>],
    daughters: &[Rc<Edge>],
    end: u32,
) -> Vec<Edge> {
    let current_end = daughters[daughters.len() - 1].end;
    if (daughters.len() == rule.arity()) != (current_end == end) {
        return Vec::new();
    }
    match apply_rule(grammar, rule, daughters) {
        Some(mother) if current_end == end => vec![mother],
        Some(_) => (chart.iter().filter(|next| next.start == current_end && next.end <= end))
            .flat_map(|next| {
                extend_daughters(
                    grammar,
                    rule,
                    chart,
                    &[daughters, std::slice::from_ref(next)].concat(),
                    end,
                )
            })
            .collect(),
        None => Vec::new(),
    }
}

/// Returns the trees of all readings under the parsing roots and without repairs, sorted.
pub fn list_readings(grammar: &Grammar, lattice: &Lattice) -> Vec<String> {
    let repairs = grammar.config().repair_rules.value.0.as_slice();
    let rules = grammar.rules().map(|(_, rule)| rule);
    let rules: Vec<&GrammarRule> =
        rules.filter(|rule| !repairs.iter().any(|name| rule.instance.is_named(name))).collect();
    let mut chart = build_lexical_edges(grammar, lattice, &rules);
    for length in 1..=lattice.end_vertex {
        for start in 0..=lattice.end_vertex - length {
            let mut next = 0;
            while let Some(first) = chart.get(next).cloned() {
                next += 1;
                for rule in rules.iter().filter(|rule| !rule.is_lexical && first.start == start) {
                    if length == lattice.end_vertex || !rule.is_spanning_only {
                        let mothers = extend_daughters(
                            grammar,
                            rule,
                            &chart,
                            std::slice::from_ref(&first),
                            start + length,
                        );
                        chart.extend(mothers.into_iter().map(Rc::new));
                    }
                }
            }
        }
    }
    let is_reading = |edge: &&Rc<Edge>| {
        (edge.start, edge.end) == (0, lattice.end_vertex)
            && grammar.resolve_roots(&grammar.config().parsing_roots).into_iter().any(|root| {
                let mut graph = edge.graph.clone();
                let root = graph.import(
                    grammar.get_root_node(grammar.get_structure(&grammar.instances()[root])),
                );
                graph.unify(edge.root, root, grammar.signature())
                    && graph.format_canonical(root, grammar.signature()).is_some()
            })
    };
    let mut trees: Vec<String> =
        chart.iter().filter(is_reading).map(|edge| edge.tree.clone()).collect();
    trees.sort();
    trees
}
