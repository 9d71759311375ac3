//! The paths and features with which a grammar encodes its MRS, from ACE's configuration keys.

use fixedbitset::FixedBitSet;

use super::list_path::ListPath;
use super::vpm::Vpm;
use crate::engine::grammar::Grammar;
use crate::engine::tfs::{Feature, Node, NodeId};
use crate::engine::types::TypeId;
use crate::error::Result;

pub(super) const CONSTANT_ROLE: &str = "CARG";
/// Features that link a relation to the input. They are never roles.
const LINK_FEATURES: [&str; 4] = ["CFROM", "CTO", "LNK", "WLINK"];

pub(super) struct MrsLayout {
    /// From a sign to its MRS.
    pub content_path: Vec<Feature>,
    /// From the mother of a rule to the semantics that the rule adds.
    pub rule_content_path: Vec<Feature>,
    /// From an MRS to its hook. The next three paths also start at an MRS.
    pub hook_path: Vec<Feature>,
    pub relations: ListPath,
    pub handle_constraints: ListPath,
    /// `None` unless the configuration enables ICONS.
    pub individual_constraints: Option<ListPath>,
    /// From a word to the relations that it introduces.
    pub word_relations: ListPath,
    /// From the mother of a rule to the relations that the rule introduces.
    pub rule_relations: ListPath,
    pub predicate: Feature,
    pub label: Feature,
    /// `LTOP` and `INDEX`.
    pub hook_features: [Option<Feature>; 2],
    /// `HARG` and `LARG`.
    pub handle_constraint_features: [Option<Feature>; 2],
    pub individual_constraint_features: [Option<Feature>; 2],
    /// `CFROM` and `CTO`.
    pub span_features: [Option<Feature>; 2],
    /// Every feature that can be a role of a relation, in output order.
    pub roles: Vec<(String, Feature)>,
    pub deleted_roles: Vec<Feature>,
    pub variable_type: TypeId,
    /// The types that have features. Only the other types can be values of properties.
    pub complex_types: FixedBitSet,
    pub handle_sort: String,
    /// Under `invent-ltop`, the constraint between the new top handle and the sign's `LTOP`.
    /// If it is `None`, the sign's `LTOP` is the top handle.
    pub top_constraint: Option<String>,
    /// Whether the grammar has a semantic interface, under which predicates are normalized.
    pub normalizes_predicates: bool,
    pub vpm: Vpm,
}

impl MrsLayout {
    /// Returns `None` if `grammar` builds no MRS.
    pub fn new(grammar: &Grammar) -> Result<Option<Self>> {
        let config = grammar.config();
        let (Some(content_path), Some(predicate), Some(label)) = (
            grammar.resolve_path(&config.semantics_path),
            grammar.find_feature("PRED"),
            grammar.find_feature("LBL"),
        ) else {
            return Ok(None);
        };
        let resolve_list = |setting| ListPath::new(grammar, grammar.resolve_path(setting));
        let find_features = |names: [&str; 2]| names.map(|name| grammar.find_feature(name));
        let vpm_source = grammar.read_named_file(&config.variable_property_mapping)?;
        let mut deleted_roles = config.mrs_deleted_roles.value.resolve(grammar.signature());
        deleted_roles
            .extend(LINK_FEATURES.into_iter().filter_map(|name| grammar.find_feature(name)));
        deleted_roles.extend([predicate, label]);
        Ok(Some(Self {
            roles: list_roles(grammar, predicate, &deleted_roles),
            content_path,
            hook_path: grammar.resolve_path(&config.hook_path).unwrap_or_default(),
            rule_content_path: get_rule_content_path(grammar),
            relations: resolve_list(&config.mrs_rels_list),
            handle_constraints: resolve_list(&config.mrs_hcons_list),
            individual_constraints: (config.enable_icons.value)
                .then(|| resolve_list(&config.mrs_icons_list)),
            word_relations: resolve_list(&config.lex_rels_path),
            rule_relations: resolve_list(&config.rule_rels_path),
            predicate,
            label,
            hook_features: find_features(["LTOP", "INDEX"]),
            handle_constraint_features: find_features(["HARG", "LARG"]),
            individual_constraint_features: find_features([
                &config.icons_left.value,
                &config.icons_right.value,
            ]),
            span_features: find_features(["CFROM", "CTO"]),
            deleted_roles,
            variable_type: [&config.semarg_type.value, "semarg"]
                .into_iter()
                .find_map(|name| grammar.hierarchy().find_type(name))
                .unwrap_or(TypeId::TOP),
            complex_types: list_complex_types(grammar),
            handle_sort: config.handle_type.value.clone(),
            top_constraint: (config.invent_ltop.value)
                .then(|| config.top_hcons_type.value.to_lowercase()),
            normalizes_predicates: config.semantic_interface.value.first().is_some(),
            vpm: Vpm::new(vpm_source.as_ref(), grammar)?,
        }))
    }

    /// Yields the label and the roles of `relation`.
    pub fn iterate_arguments<'a>(
        &self,
        relation: Node<'a>,
    ) -> impl Iterator<Item = (Feature, Node<'a>)> {
        let features = [self.label].into_iter().chain(self.roles.iter().map(|&(_, role)| role));
        features.filter_map(move |feature| Some((feature, relation.get(feature)?)))
    }

    /// Returns the high and the low handle of the handle constraint `constraint`.
    pub fn get_handles(&self, constraint: Node) -> Option<[NodeId; 2]> {
        let [high, low] =
            self.handle_constraint_features.map(|feature| Some(constraint.get(feature?)?.id()));
        Some([high?, low?])
    }
}

fn list_complex_types(grammar: &Grammar) -> FixedBitSet {
    let (signature, hierarchy) = (grammar.signature(), grammar.hierarchy());
    let mut types = FixedBitSet::with_capacity(hierarchy.type_count());
    for introducer in signature.features().map(|feature| signature.introducer(feature)) {
        if !types.contains(introducer.index()) {
            types.extend(hierarchy.descendants(introducer).map(TypeId::index));
        }
    }
    types
}

/// Returns the features that can be on the same node as `predicate`, except `deleted_roles`.
/// They are sorted by name, but `CARG` is first and `BODY` last.
fn list_roles(
    grammar: &Grammar,
    predicate: Feature,
    deleted_roles: &[Feature],
) -> Vec<(String, Feature)> {
    let (signature, hierarchy) = (grammar.signature(), grammar.hierarchy());
    let relation_type = signature.introducer(predicate);
    let mut roles: Vec<_> = (signature.features())
        .filter(|role| !deleted_roles.contains(role))
        .filter(|&role| hierarchy.glb(signature.introducer(role), relation_type).is_some())
        .map(|role| (signature.feature_name(role).to_owned(), role))
        .collect();
    roles.sort_by_cached_key(|(name, _)| (name != CONSTANT_ROLE, name == "BODY", name.clone()));
    roles
}

/// Returns `rule-rels-path` without its suffix `mrs-rels-list`.
fn get_rule_content_path(grammar: &Grammar) -> Vec<Feature> {
    let config = grammar.config();
    let relations_path = grammar.resolve_path(&config.mrs_rels_list).unwrap_or_default();
    let path = grammar.resolve_path(&config.rule_rels_path).unwrap_or_default();
    path.into_iter().take_while(|feature| Some(feature) != relations_path.first()).collect()
}
