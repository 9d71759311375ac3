//! Writes the native EDS format and EDS-JSON.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;
use serde::{Serialize, Serializer};
use serde_json::{Map, json};

use super::eds::Eds;
use super::json_writer::format_span;

/// The native format writes these properties first, and the others in alphabetical order.
const PROPERTY_ORDER: [&str; 13] = [
    "PERS", "NUM", "GEND", "IND", "PT", "PRONTYPE", "SF", "TENSE", "MOOD", "PROG", "PERF",
    "ASPECT", "PASS",
];

impl Display for Eds {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let is_indented = out.alternate();
        let components = self.compute_components();
        out.write_str("{")?;
        if let Some(top) = self.top {
            write!(out, "{}:", self.ids[top])?;
        }
        for index in 0..self.nodes.len() {
            if is_indented {
                out.write_str("\n ")?;
            } else {
                // A second space precedes each node that is not connected to the top.
                let has_predecessor = index > 0 || self.top.is_some();
                let is_disconnected = components[index] != components[self.top.unwrap_or(0)];
                let space_count = usize::from(has_predecessor) + usize::from(is_disconnected);
                write!(out, "{:space_count$}", "")?;
            }
            self.write_node(index, out)?;
        }
        out.write_str(if is_indented { "\n}" } else { "}" })
    }
}

impl Eds {
    fn write_node(&self, index: usize, out: &mut Formatter<'_>) -> fmt::Result {
        let node = &self.nodes[index];
        write!(out, "{}:{}", self.ids[index], node.format_label(""))?;
        if let Some(sort) = &node.sort {
            let properties = node.properties.iter().sorted_by_key(|(name, _)| {
                (PROPERTY_ORDER.iter().take_while(|known| known != name).count(), *name)
            });
            let properties = properties.map(|(name, value)| format!(" {name} {value}"));
            write!(out, "{{{sort}{}}}", properties.format(","))?;
        }
        let edges = self.edges[index].iter().sorted_by_key(|(role, _)| (*role == "BODY", *role));
        let edges = edges.map(|(role, &target)| format!("{role} {}", self.ids[target]));
        write!(out, "[{}]", edges.format(", "))
    }
}

impl Serialize for Eds {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let nodes = self.nodes.iter().zip(&self.edges).map(|(node, edges)| {
            let edges = edges.iter().map(|(role, &target)| (role.clone(), json!(self.ids[target])));
            let mut object = json!({
                "label": node.predicate,
                "edges": Map::from_iter(edges),
                "lnk": node.span.as_ref().map_or_else(|| json!({"from": -1, "to": -1}), format_span),
            });
            if let Some(sort) = &node.sort {
                object["type"] = json!(sort);
            }
            if !node.properties.is_empty() {
                object["properties"] = json!(node.properties);
            }
            if let Some(constant) = &node.constant {
                object["carg"] = json!(constant);
            }
            object
        });
        json!({
            "top": self.top.map(|top| &self.ids[top]),
            "nodes": Map::from_iter(self.ids.iter().cloned().zip(nodes)),
        })
        .serialize(serializer)
    }
}
