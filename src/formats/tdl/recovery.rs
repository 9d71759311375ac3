//! Error recovery: substitutes partial definitions for those with syntax errors, so that
//! compilation can continue and report other errors.

use rustc_hash::FxHashSet;

use super::ast::{Definition, Environment, Term};
use super::loader::Loader;
use super::partial_definition::PartialDefinition;

impl Loader<'_> {
    /// Adds a partial definition for each definition with a syntax error. Returns false if some
    /// other error has left the grammar incomplete.
    pub fn recover_partial_definitions(&mut self) -> bool {
        let partial_definitions = std::mem::take(&mut self.partial_definitions);
        let is_complete = self.errors.iter().filter(|error| !error.is_warning()).count()
            == partial_definitions.len();
        for PartialDefinition { mut definition, features } in partial_definitions {
            if definition.environment == Environment::Type {
                let external_features = self.collect_features_outside(&definition.name.text);
                let introduced = features
                    .into_iter()
                    .filter(|feature| !external_features.contains(&*feature.text));
                let introduced = introduced.map(|feature| (vec![feature], Vec::new())).collect();
                definition.body.push(Term::Matrix(introduced));
            }
            // Nothing refers to an entry or a rule, and a partial one would cause further errors.
            if !matches!(&definition.environment, Environment::Instance(Some(status)) if status != "root")
            {
                self.definitions.push(definition);
            }
        }
        is_complete
    }

    /// Returns the top-level features of all types other than `type_name` and its subtypes.
    fn collect_features_outside(&self, type_name: &str) -> FxHashSet<&str> {
        let types = || {
            self.definitions.iter().filter(|definition| definition.environment == Environment::Type)
        };
        let mut subtypes = FxHashSet::from_iter([type_name]);
        // A type may precede its supertypes, but rarely by more than two levels.
        for definition in types().chain(types()).chain(types()) {
            let is_subtype =
                |term: &Term| matches!(term, Term::Type(name) if subtypes.contains(&*name.text));
            if definition.body.iter().any(is_subtype) {
                subtypes.insert(&definition.name.text);
            }
        }
        let other_types = types().filter(|definition| !subtypes.contains(&*definition.name.text));
        other_types.flat_map(Definition::features).map(|feature| &*feature.text).collect()
    }
}
