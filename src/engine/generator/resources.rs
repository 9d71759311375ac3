//! The immutable data that generation derives from a grammar.

use rustc_hash::FxHashSet;

use super::input::InputConverter;
use super::layout::SemanticLayout;
use super::rule_classes::RuleClasses;
use super::skolem::SkolemStrings;
use super::triggers::{TriggerReader, TriggerRules};
use super::vocabulary::Vocabulary;
use crate::engine::grammar::{EntryId, Grammar, RuleId};
use crate::engine::lexical::MappingRuleSet;
use crate::engine::tfs::{Feature, Restrictor};
use crate::engine::types::StringTable;
use crate::error::Result;
use crate::formats::mrs::Mrs;

/// It is built on first use, so that parsing does not pay for it.
pub struct GenerationGrammar {
    pub(super) grammar: Grammar,
    pub(super) layout: SemanticLayout,
    pub(super) vocabulary: Vocabulary,
    pub(super) triggers: TriggerRules,
    /// The skolems and the strings of the trigger rules. Every worker starts with a copy.
    pub(super) strings: StringTable,
    pub(super) skolem_strings: SkolemStrings,
    pub(super) ignored_entries: FxHashSet<EntryId>,
    pub(super) ignored_rules: FxHashSet<RuleId>,
    /// The generic entries that the configuration lists for unknown constants.
    pub(super) listed_generics: Vec<EntryId>,
    pub(super) roots: Vec<usize>,
    pub(super) rule_classes: RuleClasses,
    /// For the signs that lexical rules apply to.
    pub(super) lexical_restrictor: Restrictor,
    pub(super) phrase_restrictor: Restrictor,
    pub(super) post_generation_rules: MappingRuleSet,
}

impl GenerationGrammar {
    /// `grammar` must build an MRS.
    pub fn new(grammar: &Grammar) -> Result<Self> {
        let config = grammar.config();
        let (layout, vocabulary) = (SemanticLayout::new(grammar)?, Vocabulary::new(grammar)?);
        let mut strings = grammar.create_string_table();
        let skolem_strings = SkolemStrings::new(&mut strings);
        let reader = TriggerReader {
            grammar,
            layout: &layout,
            vocabulary: &vocabulary,
            strings: &mut strings,
            unifier: grammar.create_unifier(),
        };
        let triggers = reader.read_rules()?;
        let ignored_names = read_ignored_names(grammar)?;
        let ignored_rules =
            grammar.rules().filter(|(_, rule)| ignored_names.contains(&rule.name().to_lowercase()));
        let generic_names = config.generic_les_for_semantic_index.value.iter();
        let mut roots = grammar.resolve_roots(&config.generation_roots);
        if roots.is_empty() {
            roots = grammar.resolve_roots(&config.parsing_roots);
        }
        let [lexical_restrictor, phrase_restrictor] = create_restrictors(grammar, &layout);
        Ok(Self {
            grammar: grammar.clone(),
            ignored_entries: ignored_names
                .iter()
                .filter_map(|name| grammar.find_entry(name))
                .collect(),
            ignored_rules: ignored_rules.map(|(id, _)| id).collect(),
            listed_generics: generic_names.filter_map(|name| grammar.find_entry(name)).collect(),
            post_generation_rules: MappingRuleSet::new(grammar, "post-generation-mapping-rule")?,
            layout,
            vocabulary,
            triggers,
            strings,
            skolem_strings,
            roots,
            rule_classes: RuleClasses::new(grammar),
            lexical_restrictor,
            phrase_restrictor,
        })
    }

    /// Whether `general` subsumes `specific` under the grammar's SEM-I or types.
    pub fn subsumes(&self, general: &Mrs, specific: &Mrs) -> bool {
        let Self { grammar, vocabulary, layout, skolem_strings, .. } = self;
        let (unifier, strings) = (&mut grammar.create_unifier(), &mut self.strings.clone());
        let converter = InputConverter {
            grammar,
            vocabulary,
            layout,
            skolem_strings: *skolem_strings,
            unifier,
            strings,
        };
        converter
            .convert(general)
            .is_ok_and(|input| general.check_subsumes(specific, &input).is_ok())
    }
}

/// Returns the names in the ignore lists, as they are written and in lower case.
fn read_ignored_names(grammar: &Grammar) -> Result<FxHashSet<String>> {
    let config = grammar.config();
    let mut names = FxHashSet::default();
    for setting in [
        &config.generation_ignore_lexemes,
        &config.generation_ignore_rules,
        &config.generation_ignore_signs,
    ] {
        if let Some(source) = grammar.read_named_file(setting)? {
            let lines = source.text.lines().map(str::trim).filter(|line| !line.starts_with(';'));
            names.extend(lines.flat_map(|name| [name.to_owned(), name.to_lowercase()]));
        }
    }
    Ok(names)
}

/// Returns the restrictors of lexical and of phrasal signs.
///
/// Both drop the predicates, constants and tokens, so that words of one lexical type share their
/// signs, and the deferred features, so that a word and its punctuated forms are one edge.
/// Phrases also lose what the parser's chart drops, except for the variables.
fn create_restrictors(grammar: &Grammar, layout: &SemanticLayout) -> [Restrictor; 2] {
    let (config, signature) = (grammar.config(), grammar.signature());
    let tokens = grammar.resolve_path(&config.lexicon_tokens_path).unwrap_or_default();
    let lists = [&config.mrs_rels_list, &config.mrs_hcons_list, &config.mrs_icons_list];
    let lexical = (grammar.get_daughter_restrictor())
        .extend(config.generation_packing_restrictor.value.resolve(signature))
        .extend(lists.into_iter().filter_map(|list| grammar.resolve_path(list)?.first().copied()))
        .extend(tokens.first().copied())
        .extend(config.generation_deferred_features.value.resolve(signature))
        .extend(layout.constant.into_iter().chain([layout.predicate]));
    let is_droppable = |&feature: &Feature| {
        let is_variable = signature.is_appropriate(layout.skolem, signature.value_type(feature));
        grammar.chart_restrictor().removes(feature) && feature != layout.skolem && !is_variable
    };
    let phrase = lexical.clone().extend(signature.features().filter(is_droppable));
    [lexical, phrase]
}
