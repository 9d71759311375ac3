//! Error messages for inconsistent definitions, with the source lines of the clashing types.

use itertools::Itertools;

use super::builder::StructureBuilder;
use crate::engine::grammar::diagnostics::make_error_at;
use crate::engine::grammar::provenance::{ProvenanceRoot, TypeProvenance};
use crate::engine::tfs::{UnificationFailure, UnifierCell};
use crate::engine::types::TypeId;
use crate::error::Error;
use crate::formats::tdl::{Definition, Span};

/// The maximum number of clashes that are overridden to complete a failed unification.
const MAX_OVERRIDDEN_CLASHES: usize = 50;

impl StructureBuilder<'_> {
    /// Returns an error for the unifier's last failure, which occurred at `span` while `root` was
    /// built from the definitions in `group`.
    pub fn make_inconsistency_error(
        &mut self,
        group: &[&Definition],
        root: UnifierCell,
        span: Option<Span>,
    ) -> Error {
        let Some(definition) = group.first() else {
            return Error::new("a built-in type is inconsistent");
        };
        let (sources, span) = (self.sources, span.unwrap_or(definition.name.span));
        let error = |problem: &str| {
            make_error_at(sources, span, format!("`{}` {problem}", definition.spelling))
        };
        let cells = match self.unifier.failure() {
            UnificationFailure::Clash(a, b) => [a, b],
            UnificationFailure::Cycle => {
                return error("is cyclic").with_help(
                    "a coreference tag cannot occur both on a value and inside that value",
                );
            }
            _ => return error("is too large or too deeply nested"),
        };
        let [a, b] = cells.map(|cell| self.unifier.get_type(cell));
        let target = self.complete_despite_clashes();
        let (unifier, signature) = (&self.unifier, self.unifier.signature());
        let path = target.and_then(|target| unifier.find_path(root, target)).unwrap_or_default();
        let location = match path.iter().map(|&feature| signature.feature_name(feature)).join(".") {
            dotted if dotted.is_empty() => String::new(),
            dotted => format!(" at {dotted}"),
        };
        let get_name = |type_id| signature.hierarchy().name(type_id);
        let get_definitions = |name: &str| self.types.get(name).cloned().unwrap_or_default();
        let roots = [ProvenanceRoot {
            name: "",
            definitions: group.to_vec(),
            cell: root,
            deleted_arcs: Vec::new(),
        }];
        let provenance =
            target.map(|target| TypeProvenance::new(unifier, &get_definitions, &roots, target));
        let make_note = |(type_id, clashing_type): (TypeId, TypeId)| {
            let mentions = provenance.as_ref()?.find_clash_mentions(type_id, clashing_type);
            let mention = mentions.first().filter(|mention| mention.span != span)?;
            let message = format!("`{}` requires `{}`", mention.definition_name, get_name(type_id));
            Some(make_error_at(sources, mention.span, message))
        };
        let clash = format!("`{}` and `{}` have no common subtype", get_name(a), get_name(b));
        error(&format!("is inconsistent{location}: {clash}"))
            .with_help("change one of the two values, or define a type that inherits from both")
            .with_related([(a, b), (b, a)].into_iter().filter_map(make_note))
    }

    /// Completes the failed unification, and returns the node that replaces both sides of the first
    /// clash. Every path to either side then leads to that node.
    fn complete_despite_clashes(&mut self) -> Option<UnifierCell> {
        let mut first = None;
        for _ in 0..MAX_OVERRIDDEN_CLASHES {
            let UnificationFailure::Clash(a, b) = self.unifier.failure() else { break };
            let [a, b] = [a, b].map(|cell| self.unifier.get_type(cell));
            let common = self.unifier.create_node(self.unifier.signature().hierarchy().lub(a, b));
            first.get_or_insert(common);
            if self.unifier.override_clash(common) {
                break;
            }
        }
        first
    }
}
