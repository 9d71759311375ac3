//! Expands every type's constraint.

use itertools::Itertools;

use super::builder::StructureBuilder;
use crate::engine::grammar::description::{
    Description, apply_instructions, iterate_mentioned_types,
};
use crate::engine::grammar::diagnostics::make_error_at;
use crate::engine::tfs::{
    FeatureStructureRef, Restrictor, TypeConstraint, UnificationFailure, Unifier, UnifierCell,
    layout,
};
use crate::engine::types::TypeId;
use crate::error::Error;
use crate::formats::tdl::{Definition, Span};

enum ExpansionError {
    MissingConstraint(TypeId),
    Inconsistent(UnifierCell, Option<Span>),
}

impl<'a> StructureBuilder<'a> {
    /// Expands the constraints, given `descriptions` indexed by type id. A type that fails gets an
    /// empty constraint, so that its error is reported only once.
    pub fn expand_types(&mut self, descriptions: &[Description]) {
        let mut is_on_stack = vec![false; descriptions.len()];
        let mut stack: Vec<TypeId> = self.unifier.signature.hierarchy.types().rev().collect();
        while let Some(&type_id) = stack.last() {
            if self.is_expanded(type_id) {
                stack.pop();
                continue;
            }
            is_on_stack[type_id.index()] = true;
            let signature = self.signature_mut();
            // During its own expansion, a type has a placeholder constraint without features.
            signature.constraints[type_id.index()] =
                TypeConstraint::new(&mut signature.pool, &[layout::encode_header(type_id, 0)]);
            match self.expand_type(type_id, &descriptions[type_id.index()]) {
                Ok(()) => {}
                Err(ExpansionError::MissingConstraint(dependency))
                    if !is_on_stack[dependency.index()] =>
                {
                    self.signature_mut().constraints[type_id.index()] = TypeConstraint::default();
                    stack.push(dependency);
                    continue;
                }
                Err(ExpansionError::MissingConstraint(dependency)) => {
                    self.report_recursion(&stack, dependency)
                }
                Err(ExpansionError::Inconsistent(root, span)) => {
                    let error = self.make_inconsistency_error(
                        self.find_type_definitions(type_id),
                        root,
                        span,
                    );
                    self.report(error);
                }
            }
            is_on_stack[type_id.index()] = false;
        }
    }

    fn is_expanded(&self, type_id: TypeId) -> bool {
        !self.unifier.signature.constraint(type_id).0.is_empty()
    }

    fn expand_type(
        &mut self,
        type_id: TypeId,
        description: &Description,
    ) -> Result<(), ExpansionError> {
        let hierarchy = self.unifier.signature.hierarchy.clone();
        let parents = hierarchy.parents(type_id);
        let mut dependencies =
            parents.iter().copied().chain(iterate_mentioned_types(&description.instructions));
        if let Some(dependency) = dependencies.find(|&dependency| !self.is_expanded(dependency)) {
            return Err(ExpansionError::MissingConstraint(hierarchy.to_proper_type(dependency)));
        }
        let unifier = &mut self.unifier;
        unifier.clear();
        let root = unifier.create_node(type_id);
        let classify_failure = |unifier: &Unifier, span| match unifier.failure() {
            UnificationFailure::Unexpanded(dependency) => {
                ExpansionError::MissingConstraint(dependency)
            }
            _ => ExpansionError::Inconsistent(root, span),
        };
        for &parent in parents {
            let inherited =
                unifier.load_pooled(unifier.signature.get_constraint_entry(parent).words);
            unifier
                .unify(root, inherited)
                .then_some(())
                .ok_or_else(|| classify_failure(unifier, None))?;
        }
        apply_instructions(&description.instructions, root, unifier).map_err(
            |instruction_index| {
                classify_failure(unifier, Some(description.spans[instruction_index]))
            },
        )?;

        let values: Vec<_> =
            layout::iterate_arcs(unifier.words(), unifier.find_representative(root).index())
                .filter(|&(feature, _)| unifier.signature.introducer(feature) == type_id)
                .map(|(feature, value)| (feature, unifier.get_type(UnifierCell(value as u32))))
                .collect();
        for &(feature, value) in &values {
            self.signature_mut().features.values[feature.index()] = value;
        }
        let Some(FeatureStructureRef(words)) =
            self.unifier.freeze_in_place(root, &[], &Restrictor::NONE)
        else {
            return Err(ExpansionError::Inconsistent(root, None));
        };
        let words = words.to_vec();
        // Bare nodes are expanded on demand, which terminates only if no constraint contains its
        // own type.
        let mut nested_types = layout::iterate_headers(&words)
            .skip(1)
            .map(layout::decode_type)
            .chain(values.iter().map(|&(_, value)| value));
        if let Some(dependency) =
            nested_types.find(|&dependency| dependency == type_id || !self.is_expanded(dependency))
        {
            return Err(ExpansionError::MissingConstraint(hierarchy.to_proper_type(dependency)));
        }
        let signature = self.signature_mut();
        signature.constraints[type_id.index()] = TypeConstraint::new(&mut signature.pool, &words);
        Ok(())
    }

    /// Returns the definitions of `type_id` or, if it is generated, of its first defined subtype.
    fn find_type_definitions(&self, type_id: TypeId) -> &'a [&'a Definition] {
        let hierarchy = &self.unifier.signature.hierarchy;
        hierarchy
            .descendants(type_id)
            .find_map(|subtype| self.types.get(hierarchy.name(subtype)))
            .map_or(&[], |group| group)
    }

    fn report_recursion(&mut self, stack: &[TypeId], start: TypeId) {
        let hierarchy = &self.unifier.signature.hierarchy;
        let cycle = &stack[stack.iter().rposition(|&type_id| type_id == start).unwrap_or(0)..];
        let names =
            cycle.iter().chain([&start]).map(|&member| hierarchy.name(member)).join("` needs `");
        let message = format!(
            "the constraint of `{}` is infinitely recursive: `{names}`",
            hierarchy.name(start)
        );
        let error = match self.find_type_definitions(start).first() {
            Some(definition) => make_error_at(self.sources, definition.name.span, message),
            None => Error::new(message),
        };
        self.report(
            error.with_help("give the feature a supertype that does not have it, as lists do"),
        );
    }
}
