//! Extracts the argument structure of a sign whose grammar builds one directly.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::argument_structure::{ArgumentStructure, Predicate};
use super::list_path::ListPath;
use super::sign::{Sign, SignPart};
use crate::engine::grammar::{Grammar, Setting};
use crate::engine::tfs::{Feature, Node};
use crate::engine::types::TypeId;
use crate::error::{Error, Result};

/// The paths and types with which a grammar encodes its predicates.
pub(super) struct ArgumentLayout {
    /// From a sign to its main predicate.
    top_path: Vec<Feature>,
    /// From a sign to the list of its predicates.
    predicate_list: ListPath,
    /// From a word to the predicate that it introduces.
    word_predicate_path: Vec<Feature>,
    /// From a predicate to its name.
    name_path: Vec<Feature>,
    /// From a predicate to its part of speech.
    tag_path: Option<Vec<Feature>>,
    roles: Vec<(Arc<str>, Feature)>,
    predicate_type: TypeId,
    coordination_type: Option<TypeId>,
}

impl ArgumentLayout {
    /// Returns `None` if the configuration of `grammar` sets no predicate type.
    pub fn new(grammar: &Grammar) -> Result<Option<Self>> {
        let config = grammar.config();
        let make_error = |key: &str| {
            Error::new(format!(
                "the configuration key `{key}` is not set, or its value is undefined in the grammar"
            ))
        };
        let resolve_type = |setting: &Setting<Option<String>>| {
            let find_type =
                |name| grammar.hierarchy().find_type(name).ok_or_else(|| make_error(&setting.key));
            setting.value.as_deref().map(find_type).transpose()
        };
        let Some(predicate_type) = resolve_type(&config.predicate_type)? else { return Ok(None) };
        let require_path =
            |setting| grammar.resolve_path(setting).ok_or_else(|| make_error(&setting.key));
        let attach_name = |role| (grammar.signature().feature_name(role).into(), role);
        Ok(Some(Self {
            top_path: require_path(&config.argument_top_path)?,
            predicate_list: ListPath::new(
                grammar,
                grammar.resolve_path(&config.argument_list_path),
            ),
            word_predicate_path: require_path(&config.predicate_path)?,
            name_path: require_path(&config.predicate_word_feature)?,
            tag_path: grammar.resolve_path(&config.predicate_tag_feature),
            roles: require_path(&config.argument_roles)?.into_iter().map(attach_name).collect(),
            predicate_type,
            coordination_type: resolve_type(&config.coordination_type)?,
        }))
    }

    pub fn extract_arguments(&self, sign: &Sign) -> ArgumentStructure {
        let hierarchy = sign.grammar.hierarchy();
        let get_predicate_and_token = |part: &SignPart| {
            Some((part.node.follow_path(&self.word_predicate_path)?.id(), part.token?))
        };
        let token_indices: FxHashMap<_, _> =
            sign.parts().iter().filter_map(get_predicate_and_token).collect();
        let mut predicate_indices = FxHashMap::default();
        // Returns the index of `node` in `nodes`, or `None` if `node` is not a predicate.
        let mut intern_predicate = |nodes: &mut Vec<_>, node| {
            hierarchy.subsumes(self.predicate_type, Node::type_id(node)).then(|| {
                *predicate_indices.entry(node.id()).or_insert_with(|| {
                    nodes.push(node);
                    nodes.len() - 1
                })
            })
        };
        let mut nodes = Vec::new();
        for node in sign.roots().flat_map(|root| self.predicate_list.iterate_elements(root)) {
            intern_predicate(&mut nodes, node);
        }
        let top = sign
            .roots()
            .find_map(|root| intern_predicate(&mut nodes, root.follow_path(&self.top_path)?));
        let mut predicates = Vec::new();
        while let Some(&node) = nodes.get(predicates.len()) {
            let read_argument = |(role, feature): &(Arc<str>, Feature)| {
                let filler = intern_predicate(&mut nodes, node.get(*feature)?)?;
                Some((role.clone(), filler))
            };
            let node_type = node.type_id();
            let find_string = |path| {
                let value = node.follow_path(path)?.type_id();
                hierarchy.is_string(value).then_some(value)
            };
            let get_text = |id| sign.strings.text(id).to_owned();
            predicates.push(Predicate {
                name: get_text(find_string(&self.name_path).unwrap_or(node_type)),
                tag: self.tag_path.as_deref().and_then(find_string).map(get_text),
                token: token_indices.get(&node.id()).copied(),
                is_coordination: self
                    .coordination_type
                    .is_some_and(|supertype| hierarchy.subsumes(supertype, node_type)),
                arguments: self.roles.iter().filter_map(read_argument).collect(),
            });
        }
        ArgumentStructure { predicates, top }
    }
}
