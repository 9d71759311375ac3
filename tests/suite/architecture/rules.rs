use std::path::Path;
use std::sync::LazyLock;

use itertools::Itertools;
use petgraph::algo::tarjan_scc;
use petgraph::graph::DiGraph;

use super::import_graph::{ImportGraph, Segments, build_import_graph};

/// The top-level modules, from the lowest layer to the highest.
const LAYERS: [&[&str]; 9] = [
    &["error", "files"],
    &["formats"],
    &["ml"],
    &["engine"],
    &["model"],
    &["pipeline"],
    &["training", "evaluation", "senses"],
    &["tools"],
    &["cli"],
];

static LIBRARY_GRAPH: LazyLock<ImportGraph> = LazyLock::new(|| {
    let source_directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut sources = Vec::new();
    collect_sources(&source_directory, &[], &mut sources);
    build_import_graph(sources)
});

/// Adds the library's files under `directory`, which is that of `module`, to `sources`.
fn collect_sources(directory: &Path, module: &[String], sources: &mut Vec<(Segments, String)>) {
    for path in std::fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()) {
        let stem = path.file_stem().unwrap().to_str().unwrap();
        let child = match stem {
            "bin" | "main" if module.is_empty() => continue,
            "lib" | "mod" => module.to_vec(),
            _ => [module, &[stem.to_owned()]].concat(),
        };
        if path.is_dir() {
            collect_sources(&path, &child, sources);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            sources.push((child, std::fs::read_to_string(path).unwrap()));
        }
    }
}

fn iterate_edges(graph: &ImportGraph) -> impl Iterator<Item = (&Segments, &Segments)> {
    graph.iter().flat_map(|(module, targets)| targets.iter().map(move |target| (module, target)))
}

fn format_edge((module, target): (&Segments, &Segments)) -> String {
    format!("{} -> {}", module.join("::"), target.join("::"))
}

/// The crate root is above every layer.
fn get_layer_index(module: &[String]) -> usize {
    let Some(name) = module.first() else { return LAYERS.len() };
    let index = LAYERS.iter().position(|layer| layer.contains(&name.as_str()));
    index.unwrap_or_else(|| panic!("add the module `{name}` to LAYERS"))
}

fn find_layer_violations(graph: &ImportGraph) -> Vec<String> {
    iterate_edges(graph)
        .filter(|(module, target)| get_layer_index(module) < get_layer_index(target))
        .map(format_edge)
        .collect()
}

/// Returns the edges that lie on a cycle.
fn find_cyclic_edges(graph: &ImportGraph) -> Vec<String> {
    let modules = graph.keys().collect_vec();
    let get_index = |module| modules.binary_search(&module).unwrap() as u32;
    let edges = iterate_edges(graph).map(|(module, target)| (get_index(module), get_index(target)));
    let components = tarjan_scc(&DiGraph::<(), ()>::from_edges(edges));
    let find_component = |module| {
        components.iter().position(|component| component.contains(&get_index(module).into()))
    };
    iterate_edges(graph)
        .filter(|&(module, target)| find_component(module) == find_component(target))
        .map(format_edge)
        .collect()
}

#[test]
fn violations_are_found_through_reexports_globs_and_macros() {
    let sources = [
        ("", "pub use engine::Chart;"),
        ("engine", "pub use chart::*; pub use rules::{Rule, rules};"),
        ("engine chart", "use super::Rule; pub struct Chart;"),
        ("engine rules", "use crate::engine; pub struct Rule(engine::Chart); pub fn rules() {}"),
        ("engine search", "use super::rules;"),
        ("formats", "fn print() { println!(\"{}\", crate::Chart::new()); }"),
    ];
    let graph = build_import_graph(sources.map(|(module, source)| {
        (module.split_whitespace().map(String::from).collect(), source.to_owned())
    }));
    assert_eq!(iterate_edges(&graph).count(), 4);
    assert_eq!(find_layer_violations(&graph), ["formats -> engine::chart"]);
    assert_eq!(
        find_cyclic_edges(&graph),
        ["engine::chart -> engine::rules", "engine::rules -> engine::chart"]
    );
}

#[test]
fn no_module_uses_a_higher_layer() {
    let violations = find_layer_violations(&LIBRARY_GRAPH);
    assert!(violations.is_empty(), "imports from a higher layer: {violations:#?}");
}

#[test]
fn imports_between_files_are_acyclic() {
    let edges = find_cyclic_edges(&LIBRARY_GRAPH);
    assert!(edges.is_empty(), "imports on a cycle: {edges:#?}");
}
