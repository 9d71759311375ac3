//! Writes a token's feature structure as ACE does in derivations.

use std::fmt::Write;
use std::sync::OnceLock;

use crate::engine::grammar::Grammar;
use crate::engine::tfs::{Feature, Node};
use crate::engine::types::StringTable;
use crate::formats::mrs::Quoted;

pub struct TokenPrinter {
    /// These features are printed first, in this order, wherever they are appropriate.
    leading_features: Vec<Feature>,
    /// For each type that has been printed, its appropriate features in the order of printing.
    features_by_type: Vec<OnceLock<Box<[Feature]>>>,
}

impl TokenPrinter {
    pub fn new(grammar: &Grammar, leading_features: Vec<Feature>) -> Self {
        let features_by_type = vec![OnceLock::new(); grammar.hierarchy().type_count()];
        Self { leading_features, features_by_type }
    }

    /// Appends `node` to `text` as `type [ FEATURE value ... ]`. Reentrancies are not marked.
    pub fn write_node(&self, node: Node, strings: &StringTable, text: &mut String) {
        let name = strings.text(node.type_id());
        if strings.is_string(node.type_id()) {
            // Writing to a string cannot fail.
            _ = write!(text, "{}", Quoted(name));
            return;
        }
        text.push_str(name);
        let features = self.get_features(node);
        if features.is_empty() {
            return;
        }
        text.push_str(" [");
        for &feature in features {
            if let Some(value) = node.get(feature) {
                text.extend([" ", node.signature().feature_name(feature), " "]);
                self.write_node(value, strings, text);
            }
        }
        text.push_str(" ]");
    }

    fn get_features(&self, node: Node) -> &[Feature] {
        self.features_by_type[node.type_id().index()].get_or_init(|| {
            let mut features: Box<[Feature]> = node.arcs().map(|(feature, _)| feature).collect();
            features.sort_by_key(|feature| {
                self.leading_features
                    .iter()
                    .position(|other| other == feature)
                    .unwrap_or(usize::MAX)
            });
            features
        })
    }
}
