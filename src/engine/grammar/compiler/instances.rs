//! Builds the feature structure of one instance.

use super::builder::StructureBuilder;
use super::definitions::get_status;
use crate::engine::grammar::description::{Description, apply_instructions};
use crate::engine::grammar::instance::Instance;
use crate::engine::tfs::{FeatureStructure, Restrictor, UnifierCell};
use crate::engine::types::TypeId;
use crate::error::Result;
use crate::formats::tdl::Definition;

impl StructureBuilder<'_> {
    /// Builds the instance that `group` defines in the cleared unifier, and returns its root.
    pub fn build_instance(
        &mut self,
        group: &[&Definition],
        description: &Description,
    ) -> Result<UnifierCell> {
        self.unifier.clear();
        let root = self.unifier.create_node(TypeId::TOP);
        apply_instructions(&description.instructions, root, &mut self.unifier).map_err(
            |index| self.make_inconsistency_error(group, root, Some(description.spans[index])),
        )?;
        Ok(root)
    }

    pub fn build_frozen_instance(
        &mut self,
        group: &[&Definition],
        description: &Description,
    ) -> Result<FeatureStructure> {
        let root = self.build_instance(group, description)?;
        let frozen = self
            .unifier
            .freeze_in_place(root, &[], &Restrictor::NONE)
            .map(|structure| structure.to_structure());
        frozen.ok_or_else(|| self.make_inconsistency_error(group, root, None))
    }

    pub fn compile_instance(
        &mut self,
        group: &[&Definition],
        description: &Description,
    ) -> Result<Instance> {
        let structure = self.build_frozen_instance(group, description)?;
        Ok(Instance {
            name: group[0].spelling.clone(),
            status: get_status(group[0]).map(String::from),
            location: group[0].span,
            patterns: description.patterns.clone(),
            words: self.signature_mut().pool.add(&structure.0),
        })
    }
}
