//! A compiled grammar, and access to its settings, files, instances and rules.

use std::path::Path;
use std::sync::Arc;

use super::config::Config;
use super::instance::Instance;
use super::irregulars::IrregularForm;
use super::models::{MemTable, TaggerTable};
use super::origin::{GrammarOrigin, find_bundled_file, make_attachment_name};
use super::quick_check::QuickCheck;
use super::rule::{GrammarRule, RuleDetail, RuleId};
use super::setting::{FeaturePath, FileNames, Setting, get_list_type_name};
use super::tables::GrammarTables;
use crate::engine::tfs::{
    Feature, FeatureStructureRef, Node, Restrictor, TypeSignature, Unifier, UnifierCell,
};
use crate::engine::types::{Hierarchy, StringTable, TypeId};
use crate::error::{Error, Result, Source};
use crate::files;
use crate::formats::tdl::{LetterSet, Span};

/// A compiled grammar. It is immutable, and clones share it.
#[derive(Clone)]
pub struct Grammar {
    pub(super) signature: Arc<TypeSignature>,
    pub(super) tables: Arc<GrammarTables>,
}

impl Grammar {
    pub fn origin(&self) -> &GrammarOrigin {
        &self.tables.inputs.origin
    }

    /// Whether a source file has changed since compilation.
    pub fn is_stale(&self) -> bool {
        self.tables.inputs.iterate_changed_paths().next().is_some()
    }

    /// The compiler's warnings, one line each.
    pub fn warnings(&self) -> &[String] {
        &self.tables.warnings
    }

    pub fn signature(&self) -> &Arc<TypeSignature> {
        &self.signature
    }

    pub fn hierarchy(&self) -> &Hierarchy {
        &self.signature.hierarchy
    }

    pub fn create_unifier(&self) -> Unifier {
        Unifier::new(self.signature.clone())
    }

    pub fn create_string_table(&self) -> StringTable {
        StringTable::new(self.signature.hierarchy.clone())
    }

    pub fn get_root_node<'a>(&'a self, structure: impl Into<FeatureStructureRef<'a>>) -> Node<'a> {
        self.signature.get_root_node(structure)
    }

    pub fn find_feature(&self, name: &str) -> Option<Feature> {
        self.signature.find_feature(name)
    }

    pub fn feature_name(&self, feature: Feature) -> &str {
        self.signature.feature_name(feature)
    }

    pub fn config(&self) -> &Config {
        &self.tables.config
    }

    /// Returns the features of a path setting, if it is set and they all exist.
    pub fn resolve_path(&self, setting: &Setting<FeaturePath>) -> Option<Vec<Feature>> {
        setting.value.resolve(&self.signature)
    }

    /// Returns the type that a setting such as `null-type` names.
    pub fn resolve_list_type(&self, setting: &Setting<String>) -> Option<TypeId> {
        let hierarchy = self.hierarchy();
        hierarchy.find_type(&get_list_type_name(setting, hierarchy.names()))
    }

    /// Returns the text of the first file that `setting` names, if there is such a file.
    pub fn read_named_file(&self, setting: &Setting<FileNames>) -> Result<Option<Source>> {
        setting.value.first().map_or(Ok(None), |name| self.read_attachment(name))
    }

    /// Resolves the path in `text`, whose features are separated by spaces or dots.
    pub fn parse_path(&self, text: &str) -> Option<Vec<Feature>> {
        FeaturePath::from_text(text).resolve(&self.signature)
    }

    /// Returns the content of the file `name` that the configuration names. The name of a file that
    /// a REPP file includes, or of one in a directory named with a final `/`, is the joined path.
    pub fn find_attachment(&self, name: &str) -> Option<&[u8]> {
        let name = make_attachment_name(Path::new(name));
        if *self.origin() == GrammarOrigin::Bundled {
            return find_bundled_file(Path::new(&name));
        }
        let (_, len, words) =
            self.tables.attachments.iter().find(|(stored_name, ..)| *stored_name == name)?;
        Some(&bytemuck::cast_slice(self.signature.pool.get(*words))[..*len as usize])
    }

    /// Returns the attachment `name` as text, or `None` if it is missing.
    pub fn read_attachment(&self, name: &str) -> Result<Option<Source>> {
        let origin = self.origin();
        let path = origin.directory().join(name);
        let source =
            self.find_attachment(name).map(|bytes| origin.decode(&path, bytes)).transpose()?;
        Ok(source.map(|source| Source::new(source.name, files::compose(&source.text))))
    }

    /// Yields the name of each attachment.
    pub fn attachment_names(&self) -> impl Iterator<Item = &str> {
        self.tables.attachments.iter().map(|(name, ..)| name.as_str())
    }

    /// The names of the TDL files, indexed by [`Span::file`].
    pub fn source_names(&self) -> &[String] {
        &self.tables.source_names
    }

    /// Reads the TDL file with the index `file` again, to display a [`Span`] in it.
    pub fn read_source(&self, file: u32) -> Result<Source> {
        let name = self.source_names().get(file as usize);
        self.origin().read_text(Path::new(
            name.ok_or_else(|| Error::new("the source file index is out of range"))?,
        ))
    }

    /// Returns the location of a type's definition; `None` for the top type and generated types.
    pub fn get_type_location(&self, type_id: TypeId) -> Option<Span> {
        *self.tables.type_locations.get(type_id.index())?
    }

    pub fn letter_sets(&self) -> impl Iterator<Item = LetterSet> {
        let sets = self.tables.letter_sets.iter().cloned();
        sets.map(|(variable, letters)| LetterSet { variable, letters })
    }

    /// All instances but rules and ordinary lexical entries, in the order of their definitions.
    pub fn instances(&self) -> &[Instance] {
        &self.tables.instances
    }

    pub fn find_instance(&self, name: &str) -> Option<&Instance> {
        self.instances().iter().rfind(|instance| instance.is_named(name))
    }

    pub fn get_structure(&self, instance: &Instance) -> FeatureStructureRef<'_> {
        FeatureStructureRef(self.signature.pool.get(instance.words))
    }

    /// Syntactic and lexical rules, in the order of their definitions.
    pub fn rules(&self) -> impl Iterator<Item = (RuleId, &GrammarRule)> + Clone {
        (0..).map(RuleId).zip(&self.tables.rules)
    }

    pub fn rule(&self, id: RuleId) -> &GrammarRule {
        &self.tables.rules[id.index()]
    }

    pub fn find_rule(&self, name: &str) -> Option<RuleId> {
        self.rules().find(|(_, rule)| rule.instance.is_named(name)).map(|(id, _)| id)
    }

    /// Loads a rule into `unifier`, and returns its mother, without the deleted daughters, followed
    /// by its daughters.
    pub fn load_rule(
        &self,
        id: RuleId,
        unifier: &mut Unifier,
    ) -> smallvec::SmallVec<UnifierCell, 4> {
        let loaded = self.rule(id).prepared(RuleDetail::Full).load(unifier);
        (0..=self.rule(id).arity()).map(|part_index| loaded.part(part_index)).collect()
    }

    /// Returns the features that are removed from the mother of a rule, at any depth.
    pub fn get_daughter_restrictor(&self) -> Restrictor {
        Restrictor::from_features(self.config().deleted_daughters.value.resolve(&self.signature))
    }

    /// The packing restrictor, extended by the features that no rule reads.
    pub(crate) fn chart_restrictor(&self) -> &Restrictor {
        &self.tables.chart_restrictor
    }

    /// The configured packing restrictor, with the deleted daughters.
    pub fn packing_restrictor(&self) -> &Restrictor {
        &self.tables.packing_restrictor
    }

    /// The type that the chart assigns to the root of every sign, if `generalize-edge-top-types` is
    /// set.
    pub(crate) fn edge_top_type(&self) -> Option<TypeId> {
        let is_generalised = self.config().generalize_edge_top_types.value;
        self.hierarchy().find_type("sign").filter(|_| is_generalised)
    }

    pub(crate) fn quick_check(&self) -> &QuickCheck {
        &self.tables.quick_check
    }

    /// Sorted by stem, and otherwise in the order of the tables.
    pub fn irregular_forms(&self) -> &[IrregularForm] {
        &self.tables.irregulars.forms
    }

    /// Returns a warning for each name in the tables that is not a lexical rule. Published tables
    /// have many, and ACE also skips their lines.
    pub fn check_irregular_forms(&self) -> Vec<Error> {
        let messages = self.tables.irregulars.unknown_rule_messages.iter();
        messages.map(|message| Error::new(message).into_warning()).collect()
    }

    /// The `.mem` model that `maxent-model` names.
    pub fn mem_table(&self) -> Option<MemTable<'_>> {
        Some(MemTable::new(self.signature.pool.get(self.tables.models.mem?)))
    }

    /// The model that `post-model-path` names, if `english-pos-tagger` is enabled.
    pub fn tagger_table(&self) -> Option<TaggerTable<'_>> {
        Some(self.tables.models.tagger.as_ref()?.get_table(&self.signature.pool))
    }
}
