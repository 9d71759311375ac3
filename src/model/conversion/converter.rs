//! The public interface of conversion.

use std::sync::Arc;

use super::annotated_tree::AnnotatedTree;
use super::annotation::{AnnotationScheme, SurfaceWord, add_enhanced_graph, add_surface_tokens};
use super::brackets::{BracketRules, GoldBrackets, convert_to_brackets};
use super::categories::CategoryRules;
use super::context::{DeclarationContext, read_declaration_file};
use super::dependencies::{
    DependencyRules, GoldDependencies, convert_to_dependencies, mark_long_distance,
};
use super::lexicon::ConversionLexicon;
use super::model::{Chooser, ConversionModel, TaskInventory, TrainingSet};
use super::morphology::{collect_word_tasks, record_gold_words};
use super::oracle::{OracleForest, find_oracle_forest};
use super::sentences::BoundaryRules;
use super::traces::{TraceRules, add_traces};
use crate::engine::forest::{Derivation, Forest};
use crate::engine::grammar::Grammar;
use crate::engine::semantics::Relation;
use crate::error::{Error, Result};
use crate::formats::corpus::{GoldInput, GoldSentence, Tree, conllu};

/// The features of a longer sentence would take quadratic time, so no model is applied to it.
const MAX_MODELLED_TOKEN_COUNT: usize = 1000;

pub struct Converter {
    lexicon: ConversionLexicon,
    bracket_rules: Option<BracketRules>,
    dependency_rules: Option<DependencyRules>,
    boundary_rules: BoundaryRules,
    trace_rules: Option<TraceRules>,
    warnings: Vec<Error>,
}

impl Converter {
    /// Reads the declarations of `grammar`. Returns `None` if it declares no conversion.
    pub fn new(grammar: &Grammar) -> Result<Option<Self>> {
        let Some(directory) = grammar.config().conversion.value.first() else { return Ok(None) };
        let source = &read_declaration_file(grammar, "categories.txt")?.ok_or_else(|| {
            let message =
                format!("`conversion` names `{directory}`, where no categories.txt was found");
            Error::new(message)
                .with_help("name a directory beside the configuration, with a final `/`")
        })?;
        let mut warnings = Vec::new();
        let categories = CategoryRules::parse(&mut DeclarationContext {
            source,
            grammar,
            warnings: &mut warnings,
        })?;
        let inventory = &categories.inventory;
        let bracket_rules =
            read_declaration_file(grammar, "brackets.txt")?.as_ref().map(|source| {
                let mut context = DeclarationContext { source, grammar, warnings: &mut warnings };
                BracketRules::parse(&mut context, inventory)
            });
        let dependency_rules =
            read_declaration_file(grammar, "dependencies.txt")?.as_ref().map(|source| {
                let mut context = DeclarationContext { source, grammar, warnings: &mut warnings };
                DependencyRules::parse(&mut context, inventory)
            });
        let mut dependency_rules = dependency_rules.transpose()?;
        if let Some(rules) = &mut dependency_rules
            && let Some(source) = read_declaration_file(grammar, "annotation.txt")?
        {
            rules.scheme = AnnotationScheme::parse(&source, inventory)?;
        }
        let boundary_rules =
            read_declaration_file(grammar, "sentences.txt")?.as_ref().map(BoundaryRules::parse);
        let trace_rules =
            read_declaration_file(grammar, "traces.txt")?.as_ref().map(TraceRules::parse);
        Ok(Some(Self {
            trace_rules: trace_rules.transpose()?,
            boundary_rules: boundary_rules.transpose()?.unwrap_or_default(),
            lexicon: ConversionLexicon::new(grammar, categories),
            bracket_rules: bracket_rules.transpose()?,
            dependency_rules,
            warnings,
        }))
    }

    /// Returns a warning for each name in the declarations that the grammar does not define.
    pub fn warnings(&self) -> &[Error] {
        &self.warnings
    }

    pub fn boundary_rules(&self) -> &BoundaryRules {
        &self.boundary_rules
    }

    pub fn has_dependencies(&self) -> bool {
        self.dependency_rules.is_some()
    }

    /// Returns a Penn tree over all `tokens`. `fragments` is one derivation or a partial analysis.
    pub fn to_brackets(
        &self,
        fragments: &[Arc<Derivation>],
        tokens: &[String],
        model: &ConversionModel,
    ) -> Option<Tree> {
        let rules = self.bracket_rules.as_ref()?;
        let tree = AnnotatedTree::build(&self.lexicon, fragments, tokens)?;
        Some(convert_to_brackets(rules, &tree, &mut Chooser::new(model), None))
    }

    pub fn has_traces(&self) -> bool {
        self.trace_rules.is_some() && self.bracket_rules.is_some() && self.has_dependencies()
    }

    /// Returns `brackets`, a result of [`Self::to_brackets`], with function tags and empty elements.
    pub fn add_traces(
        &self,
        brackets: &Tree,
        fragments: &[Arc<Derivation>],
        tokens: &[String],
        relations: &[Relation],
    ) -> Option<Tree> {
        let (rules, dependency_rules) =
            (self.trace_rules.as_ref()?, self.dependency_rules.as_ref()?);
        let tree = AnnotatedTree::build(&self.lexicon, fragments, tokens)?;
        Some(add_traces(rules, dependency_rules, &tree, brackets, relations))
    }

    /// Returns a dependency tree over all `tokens`.
    #[cfg_attr(not(feature = "internals"), allow(dead_code, reason = "only tests call it"))]
    pub fn to_dependencies(
        &self,
        fragments: &[Arc<Derivation>],
        tokens: &[String],
        model: &ConversionModel,
    ) -> Option<conllu::ConlluSentence> {
        let tree = AnnotatedTree::build(&self.lexicon, fragments, tokens)?;
        self.convert_tree(&tree, model)
    }

    /// Like [`Self::to_dependencies`], with the spacing and multi-word tokens of `words`, and the
    /// enhanced graph that `relations` imply.
    pub fn to_full_dependencies(
        &self,
        fragments: &[Arc<Derivation>],
        words: &[SurfaceWord],
        relations: &[Relation],
        model: &ConversionModel,
    ) -> Option<conllu::ConlluSentence> {
        let scheme = &self.dependency_rules.as_ref()?.scheme;
        let forms: Vec<_> = words.iter().map(|word| word.form.clone()).collect();
        let tree = AnnotatedTree::build(&self.lexicon, fragments, &forms)?;
        let mut sentence = self.convert_tree(&tree, model)?;
        add_surface_tokens(scheme, &mut sentence, words);
        let flags: Vec<_> = tree.tokens.iter().map(|token| token.flags).collect();
        add_enhanced_graph(scheme, &mut sentence.words, &flags, relations);
        Some(sentence)
    }

    fn convert_tree(
        &self,
        tree: &AnnotatedTree,
        model: &ConversionModel,
    ) -> Option<conllu::ConlluSentence> {
        let empty_model = ConversionModel::default();
        let model = if tree.tokens.len() > MAX_MODELLED_TOKEN_COUNT { &empty_model } else { model };
        let rules = self.dependency_rules.as_ref()?;
        Some(convert_to_dependencies(rules, tree, &mut Chooser::new(model), None))
    }

    /// Returns whether each of `relations` is long-distance, or `None` if the grammar declares no
    /// dependencies.
    pub fn mark_long_distance(
        &self,
        fragments: &[Arc<Derivation>],
        tokens: &[String],
        relations: &[Relation],
    ) -> Option<Vec<bool>> {
        let rules = self.dependency_rules.as_ref()?;
        let tree = AnnotatedTree::build(&self.lexicon, fragments, tokens)?;
        Some(mark_long_distance(rules, &tree, relations))
    }

    /// Returns the conversions that are closest to the tree and the dependencies of `gold`, among
    /// those that the declarations and the labels of `model` allow.
    pub fn convert_towards_gold(
        &self,
        fragments: &[Arc<Derivation>],
        gold: &GoldSentence,
        model: &ConversionModel,
    ) -> (Option<Tree>, Option<conllu::ConlluSentence>) {
        self.convert_with_gold(fragments, gold, &mut Chooser::new(model)).unwrap_or_default()
    }

    /// Trains a model of the conventions of `corpus`. `readings` has a reading for some of its
    /// sentences; tags, features, lemmas and sentence boundaries are learned from all of them.
    pub fn train_model(
        &self,
        corpus: &[GoldSentence],
        readings: &[(Arc<Derivation>, &GoldSentence)],
    ) -> ConversionModel {
        let sentences = || corpus.iter().filter_map(|gold| gold.dependencies.as_ref());
        let mut tasks = TaskInventory::default();
        if self.has_dependencies() {
            collect_word_tasks(&mut tasks, sentences());
        }
        BoundaryRules::collect_task(&mut tasks, corpus);
        let empty_model = ConversionModel::from_tasks(tasks);
        let mut training_set = TrainingSet::default();
        let mut chooser = Chooser::recording(&empty_model, &mut training_set);
        self.boundary_rules.record_boundaries(&mut chooser, corpus);
        if let Some(rules) = &self.dependency_rules {
            for sentence in sentences() {
                record_gold_words(&self.lexicon, &rules.scheme, &mut chooser, &sentence.words);
            }
        }
        for (derivation, gold) in readings {
            let mut chooser = Chooser::recording(&empty_model, &mut training_set);
            self.convert_with_gold(std::slice::from_ref(derivation), gold, &mut chooser);
        }
        training_set.train_model(empty_model)
    }

    /// Returns the readings of `forest` that agree best with the tree of `gold`, or else with its
    /// dependencies. Returns `None` if `forest` is empty or neither is comparable.
    pub fn find_oracle_forest(&self, forest: &Forest, gold: &GoldSentence) -> Option<OracleForest> {
        let GoldInput::Tokens(tokens) = &gold.input else { return None };
        match self.index_gold_brackets(gold) {
            Some(brackets) => find_oracle_forest(&self.lexicon, forest, tokens, &brackets),
            None => find_oracle_forest(
                &self.lexicon,
                forest,
                tokens,
                &self.index_gold_dependencies(gold)?,
            ),
        }
    }

    fn index_gold_brackets<'a>(&'a self, gold: &'a GoldSentence) -> Option<GoldBrackets<'a>> {
        Some(GoldBrackets::new(self.bracket_rules.as_ref()?, gold.tree.as_ref()?))
    }

    fn index_gold_dependencies<'a>(
        &'a self,
        gold: &'a GoldSentence,
    ) -> Option<GoldDependencies<'a>> {
        Some(GoldDependencies {
            rules: self.dependency_rules.as_ref()?,
            words: &gold.dependencies.as_ref()?.words,
        })
    }

    fn convert_with_gold(
        &self,
        fragments: &[Arc<Derivation>],
        gold: &GoldSentence,
        chooser: &mut Chooser,
    ) -> Option<(Option<Tree>, Option<conllu::ConlluSentence>)> {
        let GoldInput::Tokens(tokens) = &gold.input else { return None };
        let tree = AnnotatedTree::build(&self.lexicon, fragments, tokens)?;
        let brackets = self
            .index_gold_brackets(gold)
            .map(|gold| convert_to_brackets(gold.rules, &tree, chooser, Some(&gold)));
        let dependencies = self
            .index_gold_dependencies(gold)
            .map(|gold| convert_to_dependencies(gold.rules, &tree, chooser, Some(&gold)));
        Some((brackets, dependencies))
    }
}
