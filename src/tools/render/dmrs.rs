//! Presents a Dependency MRS as an argument graph.

use crate::engine::semantics::{ArgumentStructure, Predicate};
use crate::formats::mrs::{DependencyNode, Dmrs};
use crate::model::indicators::split_sentence;

/// Returns a predicate for each node of `dmrs`, and as its token the word of `sentence` that the
/// node spans. The token is empty for a node that spans several words.
pub fn convert_dmrs_to_graph(dmrs: &Dmrs, sentence: &str) -> (ArgumentStructure, Vec<String>) {
    let convert_node = |(index, node): (usize, &DependencyNode)| {
        let links = dmrs.links.iter().filter(|link| link.source == index);
        let predicate = Predicate {
            name: match &node.constant {
                Some(constant) => format!("{}({constant})", node.predicate),
                None => node.predicate.clone(),
            },
            tag: None,
            token: Some(index),
            is_coordination: false,
            arguments: links
                .map(|link| (format!("{}/{}", link.role, link.post).into(), link.target))
                .collect(),
        };
        let text = split_sentence(sentence, node.span.clone().unwrap_or_default())[1];
        (predicate, if text.contains(' ') { String::new() } else { text.to_owned() })
    };
    let (predicates, tokens) = dmrs.nodes.iter().enumerate().map(convert_node).unzip();
    (ArgumentStructure { predicates, top: dmrs.top }, tokens)
}
