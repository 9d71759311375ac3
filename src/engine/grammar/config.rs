//! The settings of an ACE-style `config.tdl`, as one typed struct.

use std::path::{Path, PathBuf};

use super::setting::{
    FeatureNames, FeaturePath, FileNames, RuleNames, Setting, SettingReference, SettingValue,
    SettingWords, SourceFile, make_relative,
};
use crate::error::{Error, Source};
use crate::formats::tdl;
use crate::formats::tdl::Span;

/// Declares [`Config`] from lines of `field: Type = "key" or "default value",`.
macro_rules! declare_config {
    ($($(#[$doc:meta])* $field:ident: $type:ty = $key:literal $(or $default:literal)?,)*) => {
        #[derive(Clone, Debug, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
        pub struct Config {
            $($(#[$doc])* pub $field: Setting<$type>,)*
            /// Every statement in order, those with unknown keys included.
            pub statements: Vec<Setting<Vec<String>>>,
        }

        impl Config {
            /// The key of each field.
            pub const KEYS: &[&str] = &[$($key),*];

            fn read_fields(reader: &mut ConfigReader<'_>) -> Self {
                Self {
                    $($field: reader.read_setting($key, &[$($default)?]),)*
                    statements: reader.statements.iter().map(convert_statement).collect(),
                }
            }

            /// Returns the key, location and value of each setting that the configuration gives
            /// and that names features, rules or files.
            pub fn list_references(&self) -> Vec<(&'static str, Span, SettingReference<'_>)> {
                let fields = [$(($key, self.$field.location, self.$field.value.as_reference())),*];
                let fields = fields.into_iter();
                fields.filter_map(|(key, location, value)| Some((key, location?, value?))).collect()
            }
        }
    };
}

declare_config! {
    grammar_top: SourceFile = "grammar-top",
    version: FileNames = "version",

    top_type: String = "top-type" or "*top*",
    string_type: String = "string-type" or "string",
    list_type: String = "list-type" or "list",
    cons_type: String = "cons-type" or "cons",
    null_type: String = "null-type" or "null",
    diff_list_type: String = "diff-list-type" or "diff-list",

    preprocessor: FileNames = "preprocessor",
    preprocessor_modules: FileNames = "preprocessor-modules",
    english_pos_tagger: bool = "english-pos-tagger",
    post_model_path: SourceFile = "post-model-path",
    token_mapping: bool = "token-mapping",
    token_type: String = "token-type" or "token",
    token_form_path: FeaturePath = "token-form-path",
    token_id_path: FeaturePath = "token-id-path",
    token_from_path: FeaturePath = "token-from-path",
    token_to_path: FeaturePath = "token-to-path",
    token_postags_path: FeaturePath = "token-postags-path",
    token_posprobs_path: FeaturePath = "token-posprobs-path",
    lexicon_tokens_path: FeaturePath = "lexicon-tokens-path",
    lexicon_last_token_path: FeaturePath = "lexicon-last-token-path",
    lattice_mapping_input_path: FeaturePath = "lattice-mapping-input-path" or "+INPUT",
    lattice_mapping_output_path: FeaturePath = "lattice-mapping-output-path" or "+OUTPUT",
    lattice_mapping_context_path: FeaturePath = "lattice-mapping-context-path" or "+CONTEXT",
    lattice_mapping_position_path: FeaturePath = "lattice-mapping-position-path" or "+POSITION",

    orth_path: FeaturePath = "orth-path" or "STEM",
    /// A word has fewer spelling rules than this.
    ortho_max_rules: u32 = "ortho-max-rules" or "7",
    irregular_forms: FileNames = "irregular-forms",
    irregular_form_rule_suffix: Option<String> = "irregular-form-rule-suffix",
    irregular_forms_only: bool = "irregular-forms-only" or "yes",
    generics_overwrite_orth: bool = "generics-overwrite-orth",
    generics_for_known_words: Vec<String> = "generics-for-known-words",
    generics_for_known_words_after_first: Vec<String> = "generics-for-known-words-after-first",
    /// Pairs of paths.
    chart_dependencies: Vec<String> = "chart-dependencies",
    chart_dependencies_first: bool = "process-chart-dependencies-before-lexical-parsing",

    parsing_roots: Vec<String> = "parsing-roots",
    strict_roots: Vec<String> = "strict-roots",
    fallback_roots: Vec<String> = "fallback-roots",
    deleted_daughters: FeatureNames = "deleted-daughters",
    parsing_packing_restrictor: FeatureNames = "parsing-packing-restrictor",
    generalize_edge_top_types: bool = "generalize-edge-top-types",
    exact_packing: bool = "exact-packing",
    spanning_only_rules: RuleNames = "spanning-only-rules",
    marginal_rules: RuleNames = "marginal-rules",
    repair_rules: RuleNames = "repair-rules",

    semantics_path: FeaturePath = "semantics-path",
    lex_rels_path: FeaturePath = "lex-rels-path",
    rule_rels_path: FeaturePath = "rule-rels-path",
    hook_path: FeaturePath = "hook-path" or "HOOK",
    mrs_rels_list: FeaturePath = "mrs-rels-list" or "RELS LIST",
    mrs_hcons_list: FeaturePath = "mrs-hcons-list" or "HCONS LIST",
    mrs_icons_list: FeaturePath = "mrs-icons-list" or "ICONS LIST",
    mrs_deleted_roles: FeatureNames = "mrs-deleted-roles",
    enable_icons: bool = "enable-icons",
    icons_left: String = "icons-left" or "IC-LEFT",
    icons_right: String = "icons-right" or "IC-RIGHT",
    semarg_type: String = "semarg-type" or "semarg",
    handle_type: String = "handle-type" or "h",
    invent_ltop: bool = "invent-ltop" or "yes",
    top_hcons_type: String = "top-hcons-type" or "qeq",
    variable_property_mapping: FileNames = "variable-property-mapping",
    semantic_interface: FileNames = "semantic-interface-2016",
    idiom_rules: FileNames = "idiom-rules",
    non_idiom_root: Option<String> = "non-idiom-root",

    generation_roots: Vec<String> = "generation-roots",
    generation_packing_restrictor: FeatureNames = "generation-packing-restrictor",
    /// Features that the generator checks only while it unpacks.
    generation_deferred_features: FeatureNames = "generation-deferred-features" or "PUNCT",
    generation_trigger_rules: FileNames = "generation-trigger-rules",
    generation_ignore_lexemes: FileNames = "generation-ignore-lexemes",
    generation_ignore_rules: FileNames = "generation-ignore-rules",
    generation_ignore_signs: FileNames = "generation-ignore-signs",
    generic_les_for_semantic_index: Vec<String> = "generic-les-for-semantic-index",
    index_accessibility_filtering: bool = "index-accessibility-filtering",
    skolem_feature: String = "skolem-feature" or "INSTLOC",

    parse_node_labels: SourceFile = "parse-node-labels",
    label_path: FeaturePath = "label-path" or "LNAME",
    recursive_label_path_in_label: FeaturePath = "recursive-label-path-in-label" or "SYNSEM LOCAL",
    recursive_label_path_in_sign: FeaturePath =
        "recursive-label-path-in-sign" or "SYNSEM NONLOC SLASH LIST FIRST",

    predicate_type: Option<String> = "predicate-type",
    coordination_type: Option<String> = "coordination-type",
    predicate_path: FeaturePath = "predicate-path",
    predicate_word_feature: FeaturePath = "predicate-word-feature",
    predicate_tag_feature: FeaturePath = "predicate-tag-feature",
    argument_top_path: FeaturePath = "argument-top-path",
    argument_list_path: FeaturePath = "argument-list-path",
    argument_roles: FeaturePath = "argument-roles",

    maxent_model: FileNames = "maxent-model",
    ranking_model: FileNames = "ranking-model",
    head_daughter_path: FeaturePath = "head-daughter-path",
    function_word_type: Option<String> = "function-word-type",
    ranking_category_paths: Vec<String> = "ranking-category-paths",
    ranking_complement_rules: RuleNames = "ranking-complement-rules",
    ranking_transparent_rules: RuleNames = "ranking-transparent-rules",
    conversion: FileNames = "conversion",
    tag_path: FeaturePath = "tag-path",
    acquisition: FileNames = "acquisition",
    /// The types that a model may give to any word.
    open_lexical_types: Vec<String> = "open-lexical-types",
}

/// Prefixes of the keys that ACE reads, but on which its default parses do not depend.
const INERT_KEY_PREFIXES: [&str; 17] = [
    "generation-",
    "generic-les-",
    "semantic-interface",
    "lex-carg-path",
    "lex-pred-path",
    "quickcheck-",
    "hyper-active-rules",
    "old-hyper-active-rules",
    "fragment-only-rules",
    "freezer-megabytes",
    "simplify-lexicon",
    "extra-erg-dag-stash",
    "ortho-warn-on-max-rules",
    "robustness-marker-",
    "transfer-qeq-bridge",
    "übertag-",
    "ubertag-",
];

/// The keys that change ACE's results and are not implemented, each with its consequence.
const UNSUPPORTED_KEYS: [(&str, &str); 3] = [
    ("generation-fixup-rules", "each MRS is generated from as it is given"),
    ("cleanup-rules", "each MRS is given as the grammar builds it"),
    ("transfer", "the grammar is read as a parsing grammar"),
];

impl Config {
    /// Converts the `statements` of a configuration, whose main file is `sources[0]`.
    pub(super) fn new(
        statements: &[tdl::ConfigStatement],
        sources: &[Source],
        warnings: &mut Vec<Error>,
    ) -> Self {
        let mut reader = ConfigReader { statements, sources, warnings };
        let config = Self::read_fields(&mut reader);
        for (key, consequence) in UNSUPPORTED_KEYS {
            let is_enabled = |statement: &&tdl::ConfigStatement| {
                bool::parse(SettingWords { values: &statement.values, directory: Path::new("") })
                    != Ok(false)
            };
            if let Some(statement) = reader.find_statement(key).filter(is_enabled) {
                reader.warn(statement, format!("`{key}` is not supported, so {consequence}"));
            }
        }
        config
    }

    /// Whether `key` is one of ACE's that is accepted here and has no effect on parsing.
    pub fn is_inert_key(key: &str) -> bool {
        !Self::KEYS.contains(&key) && INERT_KEY_PREFIXES.iter().any(|start| key.starts_with(start))
    }

    pub(super) fn list_root_settings(&self) -> [&Setting<Vec<String>>; 3] {
        [&self.parsing_roots, &self.strict_roots, &self.fallback_roots]
    }

    /// Whether a setting names the instance `lowercase_name` as a root condition.
    pub(super) fn is_root(&self, lowercase_name: &str) -> bool {
        let names = self.list_root_settings().into_iter().flat_map(|setting| &setting.value);
        names.chain(&self.non_idiom_root.value).any(|name| name.to_lowercase() == lowercase_name)
    }

    /// Whether ACE could load the configuration, for which it needs a quick check. Others were
    /// written for PET or the LKB, and keep some of their conventions.
    pub fn is_written_for_ace(&self) -> bool {
        self.statements.iter().any(|statement| statement.key.starts_with("quickcheck-"))
    }

    /// Returns the directory of the file that has the setting at `location`, relative to that of
    /// the main configuration file.
    pub(super) fn get_directory(sources: &[Source], location: Span) -> PathBuf {
        let get_parent =
            |file: u32| Path::new(&*sources[file as usize].name).parent().unwrap_or(Path::new(""));
        make_relative(get_parent(location.file), get_parent(0))
    }
}

fn convert_statement(statement: &tdl::ConfigStatement) -> Setting<Vec<String>> {
    let tdl::ConfigStatement { key, values, span } = statement.clone();
    Setting { key, value: values, location: Some(span) }
}

struct ConfigReader<'a> {
    statements: &'a [tdl::ConfigStatement],
    sources: &'a [Source],
    warnings: &'a mut Vec<Error>,
}

impl<'a> ConfigReader<'a> {
    fn find_statement(&self, key: &str) -> Option<&'a tdl::ConfigStatement> {
        self.statements.iter().rfind(|statement| statement.key == key)
    }

    /// Converts the last statement with `key`, or else the words of `default`.
    fn read_setting<T: SettingValue>(&mut self, key: &str, default: &[&str]) -> Setting<T> {
        let parse_default = || {
            let values: Vec<String> = default.iter().map(|&word| word.into()).collect();
            let words = SettingWords { values: &values, directory: Path::new("") };
            if default.is_empty() { T::default() } else { T::parse(words).unwrap_or_default() }
        };
        let Some(statement) = self.find_statement(key) else {
            return Setting { key: key.into(), value: parse_default(), location: None };
        };
        let location = statement.span;
        let directory = &Config::get_directory(self.sources, location);
        let value = T::parse(SettingWords { values: &statement.values, directory });
        let value = value.unwrap_or_else(|expected| {
            self.warn(statement, format!("`{key}` takes {expected}, so it has its default value"));
            parse_default()
        });
        Setting { key: key.into(), value, location: Some(location) }
    }

    fn warn(&mut self, statement: &tdl::ConfigStatement, message: String) {
        let source = &self.sources[statement.span.file as usize];
        self.warnings.push(source.error(statement.span.byte_range(), message).into_warning());
    }
}
