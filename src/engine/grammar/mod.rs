//! Configuration, compilation and the saved image of a grammar.

mod attachments;
mod blame;
mod cache;
mod compile;
mod config;
mod constraints;
mod description;
mod hash_index;
mod image;
mod inconsistency;
mod inert_features;
mod instance;
mod irregulars;
mod lexicon;
mod loading;
mod mem_table;
mod models;
mod quick_check;
mod roots;
mod rule;
mod setting;
mod signature;
mod sources;
mod tagger_table;
mod tuning;

use std::path::Path;
use std::sync::Arc;

pub(crate) use blame::{ProvenanceRoot, TypeProvenance};
pub use compile::Compilation;
pub use config::Config;
pub(crate) use description::find_similar_name;
pub use instance::{Instance, SourceSpan};
pub use irregulars::IrregularForm;
pub use lexicon::{EntryId, LexicalEntry, fold_case};
pub use loading::{LABEL_STATUS, load_sources};
pub use mem_table::{CompiledMem, LocalTreeWeights, MemContext, MemLabel, MemTable};
pub(crate) use quick_check::{QuickCheck, QuickCheckPrefix, QuickCheckReader, QuickCheckVector};
pub(crate) use rule::RuleDetail;
pub use rule::{GrammarRule, RuleId};
pub use setting::{FeaturePath, FileNames, RuleNames, Setting, SettingReference};
pub use sources::{GrammarOrigin, find_bundled_file};
pub use tagger_table::TaggerTable;

use crate::engine::tfs::{
    Feature, FeatureStructure, FeatureStructureRef, Node, PoolSlice, Restrictor, TypeSignature,
    Unifier, UnifierCell,
};
use crate::engine::types::{Hierarchy, StringTable, TypeId};
use crate::error::{Error, Result, Source};
use crate::files::{self, Encoding};
use crate::formats::tdl::LetterSet;

/// A compiled grammar. It is immutable, and clones share it.
#[derive(Clone)]
pub struct Grammar {
    signature: Arc<TypeSignature>,
    tables: Arc<Tables>,
}

/// All but the schema. Anything large is a slice of the schema's pool.
#[derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
struct Tables {
    inputs: sources::Inputs,
    config: Config,
    source_names: Vec<String>,
    /// Name, byte length and content of the files that the configuration names.
    attachments: Vec<(String, u32, PoolSlice)>,
    models: models::Models,
    type_places: Vec<Option<SourceSpan>>,
    letter_sets: Vec<(String, String)>,
    instances: Vec<Instance>,
    lexicon: lexicon::Lexicon,
    irregulars: irregulars::Irregulars,
    rules: Vec<GrammarRule>,
    packing_restrictor: Restrictor,
    chart_restrictor: Restrictor,
    quick_check: QuickCheck,
    warnings: Vec<String>,
}

impl Grammar {
    /// Loads an image, or a `config.tdl` by way of a cached image that is rebuilt when stale.
    pub fn load(path: &Path, encoding: &'static Encoding) -> Result<Self> {
        if image::is_image(path)? {
            return image::open_current(path);
        }
        cache::load(&GrammarOrigin::from_config_path(path, encoding)?)
    }

    /// Loads an image even if its sources have changed since.
    pub fn open_image(path: &Path) -> Result<Self> {
        image::open(path)
    }

    /// Whether a file is a compiled image, and not a configuration.
    pub fn is_image(path: &Path) -> Result<bool> {
        image::is_image(path)
    }

    /// The bundled English grammar.
    pub fn bundled() -> Result<Self> {
        cache::load(&GrammarOrigin::Bundled)
    }

    /// Compiles afresh, and keeps every error and warning.
    pub fn compile(origin: &GrammarOrigin) -> Compilation {
        compile::compile(origin)
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        files::write_atomically(path, &image::encode(self, path)?)
    }

    pub fn origin(&self) -> &GrammarOrigin {
        &self.tables.inputs.origin
    }

    /// Whether a source file has changed since compilation.
    pub fn is_stale(&self) -> bool {
        self.tables.inputs.changed().next().is_some()
    }

    /// What the compiler warned of, one line each.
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

    pub fn get_root_node<'a>(&'a self, fs: impl Into<FeatureStructureRef<'a>>) -> Node<'a> {
        self.signature.get_root_node(fs)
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
        hierarchy.find_type(&description::get_list_type_name(setting, hierarchy.names()))
    }

    /// Returns the text of the first file that `setting` names, if there is such a file.
    pub fn read_named_file(&self, setting: &Setting<FileNames>) -> Result<Option<Source>> {
        setting.value.first().map_or(Ok(None), |name| self.read_attachment(name))
    }

    /// Returns a hash of the compiled grammar, its settings and the files that they name.
    pub fn compute_digest(&self) -> u64 {
        let mut hasher = xxhash_rust::xxh3::Xxh3::new();
        hasher.update(bytemuck::cast_slice(self.signature.pool.words()));
        // Equal structures may belong to differently named types, entries and rules.
        let mut add_text = |text: &str| [text.as_bytes(), &[0]].map(|bytes| hasher.update(bytes));
        let hierarchy = self.hierarchy();
        let statements = self.config().statements.iter();
        let settings = statements.flat_map(|it| std::iter::once(&it.key).chain(&it.value));
        let irregulars = self.irregular_forms().iter().flat_map(|irregular| {
            [&*irregular.form, self.rule(irregular.rule()).name(), &irregular.stem]
        });
        let texts = (settings.map(String::as_str))
            .chain((0..hierarchy.first_free_id()).map(|id| hierarchy.name(TypeId(id))))
            .chain(self.signature.features.names.iter())
            .chain(self.entries().map(|id| self.entry(id).name()))
            .chain(self.instances().iter().flat_map(|instance| {
                let patterns = instance.patterns.iter().map(|(_, text)| text.as_str());
                patterns.chain([&*instance.name, instance.status.as_deref().unwrap_or_default()])
            }))
            .chain(self.tables.letter_sets.iter().flat_map(|(name, set)| [&**name, &**set]))
            .chain(irregulars);
        texts.for_each(|text| _ = add_text(text));
        for (_, rule) in self.rules() {
            add_text(&format!("{} {:?}", rule.name(), rule.affix()));
        }
        for type_id in hierarchy.types() {
            add_text(&format!("{:?}", hierarchy.parents(type_id)));
        }
        hasher.digest()
    }

    /// The features of a path written with spaces or dots.
    pub fn parse_path(&self, text: &str) -> Option<Vec<Feature>> {
        FeaturePath::from_text(text).resolve(&self.signature)
    }

    /// The content of a file that the configuration names, by that name. Files that a REPP file
    /// includes, and those in a folder named with a final `/`, go by the joined path.
    pub fn find_attachment(&self, name: &str) -> Option<&[u8]> {
        let name = sources::attachment_name(Path::new(name));
        if *self.origin() == GrammarOrigin::Bundled {
            return find_bundled_file(Path::new(&name));
        }
        let (_, len, words) = self.tables.attachments.iter().find(|(known, ..)| *known == name)?;
        Some(&bytemuck::cast_slice(self.signature.pool.get(*words))[..*len as usize])
    }

    /// Such a file as text, or `None` if it is missing.
    pub fn read_attachment(&self, name: &str) -> Result<Option<Source>> {
        let origin = self.origin();
        let path = origin.directory().join(name);
        let source =
            self.find_attachment(name).map(|bytes| origin.decode(&path, bytes)).transpose()?;
        Ok(source.map(|source| Source::new(source.name, files::compose(&source.text))))
    }

    /// The names of all such files.
    pub fn attachment_names(&self) -> impl Iterator<Item = &str> {
        self.tables.attachments.iter().map(|(name, ..)| name.as_str())
    }

    /// The TDL files, indexed by [`Place::file`].
    pub fn source_names(&self) -> &[String] {
        &self.tables.source_names
    }

    /// Reads a TDL file again, to show a [`Place`] in it.
    pub fn read_source(&self, file: u32) -> Result<Source> {
        let name = self.source_names().get(file as usize);
        self.origin().read_text(Path::new(name.ok_or_else(|| Error::new("no such source file"))?))
    }

    /// Where a type is defined; nowhere for the top and for generated types.
    pub fn get_type_location(&self, type_id: TypeId) -> Option<SourceSpan> {
        *self.tables.type_places.get(type_id.index())?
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

    /// Loads a rule, and gives its mother, without the deleted daughters, and then its daughters.
    pub fn load_rule(
        &self,
        id: RuleId,
        unifier: &mut Unifier,
    ) -> smallvec::SmallVec<UnifierCell, 4> {
        let loaded = self.rule(id).prepared(RuleDetail::Full).load(unifier);
        (0..=self.rule(id).arity()).map(|part| loaded.part(part)).collect()
    }

    /// Returns the features that the mother of a rule loses, at any depth.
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

    /// The type that the chart gives to the top of every sign, if it forgets the real one.
    pub(crate) fn edge_top_type(&self) -> Option<TypeId> {
        let is_forgotten = self.config().generalize_edge_top_types.value;
        self.hierarchy().find_type("sign").filter(|_| is_forgotten)
    }

    pub(crate) fn quick_check(&self) -> &QuickCheck {
        &self.tables.quick_check
    }

    /// Compiles TDL instances of the user's against this grammar.
    pub fn read_instances(
        &self,
        source: Source,
        strings: &mut StringTable,
    ) -> Result<Vec<(String, FeatureStructure)>> {
        instance::read_instances(self, source, strings)
    }
}
