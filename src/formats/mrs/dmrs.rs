//! Dependency MRS (Copestake, 2009): the conversion from MRS, SimpleDMRS and DMRS-JSON.

use std::fmt::{self, Display, Formatter};

use serde::{Serialize, Serializer};
use serde_json::{Value as Json, json};

use super::json_writer::format_span;
use super::node::{DependencyNode, UNSPECIFIC_SORT};
use super::scope::ScopeIndex;
use super::structure::Mrs;

/// The id that the serialisations give to the node with index 0.
const FIRST_NODE_ID: usize = 10_000;

/// The role of a link that states only that two nodes share a label.
const LABEL_EQUALITY_ROLE: &str = "MOD";

/// A Dependency MRS. It displays as SimpleDMRS (indented under `{:#}`), and serialises as
/// DMRS-JSON. `top`, `index` and the links index `nodes`, which parallels the MRS's predications.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dmrs {
    pub top: Option<usize>,
    pub index: Option<usize>,
    pub nodes: Vec<DependencyNode>,
    pub links: Vec<DmrsLink>,
}

/// An argument of one node of a [`Dmrs`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DmrsLink {
    pub source: usize,
    pub target: usize,
    pub role: String,
    /// The scopal relation: `EQ`, `NEQ`, `H` or `HEQ`.
    pub post: &'static str,
}

impl From<&Mrs> for Dmrs {
    fn from(mrs: &Mrs) -> Self {
        let scopes = ScopeIndex::new(mrs);
        let mut links = Vec::new();
        for (source, predication) in mrs.predications.iter().enumerate() {
            for (role, variable) in predication.outgoing_arguments() {
                let owners = scopes.get_owners(variable);
                let post = match owners.first() {
                    Some(&owner) if mrs.predications[owner].label == predication.label => "EQ",
                    Some(_) => "NEQ",
                    None if scopes.get_low_handle(variable).is_some() => "H",
                    None => "HEQ",
                };
                let target = owners.last().copied().or_else(|| scopes.resolve_handle(variable));
                links.extend(target.map(|target| DmrsLink {
                    source,
                    target,
                    role: role.into(),
                    post,
                }));
            }
        }
        for (&target, sources) in
            scopes.representatives.values().flat_map(|members| members.split_first())
        {
            for &source in sources {
                links.push(DmrsLink {
                    source,
                    target,
                    role: LABEL_EQUALITY_ROLE.into(),
                    post: "EQ",
                });
            }
        }
        Self {
            top: mrs.top.and_then(|top| scopes.resolve_handle(top)),
            index: mrs.index.and_then(|index| scopes.get_owners(index).last().copied()),
            nodes: mrs
                .predications
                .iter()
                .map(|predication| DependencyNode::new(mrs, predication))
                .collect(),
            links,
        }
    }
}

impl Dmrs {
    /// Returns the names and node ids of `top` and `index`, where they are set.
    fn list_attributes(&self) -> impl Iterator<Item = (&'static str, usize)> {
        let attributes = [("top", self.top), ("index", self.index)].into_iter();
        attributes.filter_map(|(name, index)| Some((name, FIRST_NODE_ID + index?)))
    }
}

impl Display for Dmrs {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let (separator, closing) = if out.alternate() { ("\n  ", "\n}") } else { (" ", " }") };
        out.write_str("dmrs {")?;
        let attributes: Vec<_> =
            self.list_attributes().map(|(name, id)| format!("{name}={id}")).collect();
        if !attributes.is_empty() {
            write!(out, "{separator}[{}]", attributes.join(" "))?;
        }
        for (id, node) in (FIRST_NODE_ID..).zip(&self.nodes) {
            write!(out, "{separator}{id} [{}", node.format_label("<-1:-1>"))?;
            if let Some(sort) = node.sort.as_ref().filter(|sort| *sort != UNSPECIFIC_SORT) {
                write!(out, " {sort}")?;
            }
            for (property, value) in &node.properties {
                write!(out, " {property}={value}")?;
            }
            out.write_str("];")?;
        }
        for DmrsLink { source, target, role, post } in &self.links {
            let [source, target] = [source, target].map(|index| FIRST_NODE_ID + index);
            write!(out, "{separator}{source}:{role}/{post} -> {target};")?;
        }
        out.write_str(closing)
    }
}

impl Serialize for Dmrs {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let nodes = (FIRST_NODE_ID..).zip(&self.nodes).map(|(id, node)| {
            let mut object = json!({"nodeid": id, "predicate": node.predicate});
            if let Some(sort) = &node.sort {
                object["sortinfo"] = json!(node.properties);
                object["sortinfo"]["cvarsort"] = json!(sort);
            }
            if let Some(constant) = &node.constant {
                object["carg"] = json!(constant);
            }
            if let Some(span) = &node.span {
                object["lnk"] = format_span(span);
            }
            object
        });
        let links = self.links.iter().map(|link| {
            json!({
                "from": FIRST_NODE_ID + link.source,
                "to": FIRST_NODE_ID + link.target,
                "rargname": link.role,
                "post": link.post,
            })
        });
        let mut object = json!({"nodes": Json::from_iter(nodes), "links": Json::from_iter(links)});
        for (name, id) in self.list_attributes() {
            object[name] = json!(id);
        }
        object.serialize(serializer)
    }
}
