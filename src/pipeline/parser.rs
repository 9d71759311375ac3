//! A grammar and a model, with the components that are built from them.

use std::path::Path;
use std::sync::{Arc, Mutex};

use super::options::Options;
use super::parallel::lock;
pub use crate::engine::chart::ChartOptions as Pass;
use crate::engine::chart::ChartParser;
use crate::engine::forest::Derivation;
use crate::engine::grammar::{Grammar, RuleId};
use crate::engine::lexical::{Lattice, LexicalAnalyzer, LexicalCache};
use crate::engine::semantics::{ArgumentStructure, Semantics, Sign, SignBuilder};
use crate::engine::tfs::Unifier;
use crate::engine::types::StringTable;
use crate::error::Result;
use crate::files::{self, Encoding};
use crate::model::conversion::Converter;
use crate::model::file::Model;
use crate::model::ranker::Ranker;
use crate::model::supertagger::{SupertagInventory, Supertagger};

/// Parses sentences and ranks their readings. It is cheap to clone and safe to share between threads.
#[derive(Clone)]
pub struct Parser(Arc<ParserState>);

struct ParserState {
    grammar: Grammar,
    lexical: LexicalAnalyzer,
    semantics: Semantics,
    converter: Option<Converter>,
    supertagger: Supertagger,
    ranker: Ranker,
    roots: Vec<usize>,
    strict_roots: Vec<usize>,
    fallback_roots: Vec<usize>,
    repair_rules: Vec<RuleId>,
    /// The rules that [`Options::strict`] excludes: the repair rules and the marginal rules.
    non_strict_rules: Vec<RuleId>,
    // Pools of scratch memory. Reusing it keeps its caches, which do not affect results.
    idle_workers: Mutex<Vec<WorkerState>>,
    idle_unifiers: Mutex<Vec<Unifier>>,
}

/// The scratch memory of one worker.
pub(super) struct WorkerState {
    pub chart: ChartParser,
    pub lexical: LexicalCache,
    pub inventory: SupertagInventory,
}

fn load_grammar(path: Option<&Path>, encoding: &'static Encoding) -> Result<Grammar> {
    path.map_or_else(Grammar::bundled, |path| Grammar::load(path, encoding))
}

impl Parser {
    /// Loads the bundled English grammar and its model.
    pub fn bundled() -> Result<Self> {
        Self::load(None, None, files::UTF_8)
    }

    /// Loads `grammar`, a `config.tdl` or a compiled image, and the model that it configures.
    pub fn open(grammar: impl AsRef<Path>) -> Result<Self> {
        Self::load(Some(grammar.as_ref()), None, files::UTF_8)
    }

    /// Loads `grammar` (default: the bundled one) and `model` (default: the configured one).
    /// `encoding`, such as [`crate::UTF_8`], applies to text files without a byte-order mark.
    pub fn load(
        grammar: Option<&Path>,
        model: Option<&Path>,
        encoding: &'static Encoding,
    ) -> Result<Self> {
        Self::with_model_file(&load_grammar(grammar, encoding)?, model, encoding)
    }

    /// Like [`Parser::load`], but reads no model, as for training one. Readings are not ranked.
    pub fn load_without_model(grammar: Option<&Path>, encoding: &'static Encoding) -> Result<Self> {
        Self::with_model(&load_grammar(grammar, encoding)?, None)
    }

    /// Creates a parser with the model in the file `model`, or else the one `grammar` configures.
    #[cfg_attr(feature = "internals", visibility::make(pub))]
    pub(crate) fn with_model_file(
        grammar: &Grammar,
        model: Option<&Path>,
        encoding: &'static Encoding,
    ) -> Result<Self> {
        let model = match model {
            Some(path) => Some(Model::load(path, grammar, encoding)?),
            None => Model::load_configured(grammar, encoding)?,
        };
        Self::with_model(grammar, model)
    }

    /// Creates a parser with the model that `grammar` configures, if any.
    #[cfg_attr(feature = "internals", visibility::make(pub))]
    pub(crate) fn new(grammar: &Grammar) -> Result<Self> {
        Self::with_model_file(grammar, None, files::UTF_8)
    }

    /// Creates a parser. If `model` is `None`, the order of readings is arbitrary but deterministic.
    #[cfg_attr(feature = "internals", visibility::make(pub))]
    pub(crate) fn with_model(grammar: &Grammar, model: Option<Model>) -> Result<Self> {
        let roots = grammar.resolve_roots(&grammar.config().parsing_roots);
        let strict_roots = Some(grammar.resolve_roots(&grammar.config().strict_roots))
            .filter(|roots| !roots.is_empty());
        let find_rules = |names: &[String]| {
            Vec::from_iter(names.iter().filter_map(|name| grammar.find_rule(name)))
        };
        let repair_rules = find_rules(&grammar.config().repair_rules.value.0);
        let marginal_rules = find_rules(&grammar.config().marginal_rules.value.0);
        let ranker = Ranker::new(grammar, model)?;
        Ok(Self(Arc::new(ParserState {
            grammar: grammar.clone(),
            lexical: LexicalAnalyzer::new(grammar)?,
            semantics: Semantics::new(grammar)?,
            converter: Converter::new(grammar)?,
            supertagger: Supertagger::new(grammar, ranker.supertagger_bytes())?,
            ranker,
            strict_roots: strict_roots.unwrap_or_else(|| roots.clone()),
            roots,
            fallback_roots: grammar.resolve_roots(&grammar.config().fallback_roots),
            non_strict_rules: repair_rules.iter().copied().chain(marginal_rules).collect(),
            repair_rules,
            idle_workers: Mutex::default(),
            idle_unifiers: Mutex::default(),
        })))
    }

    #[cfg_attr(feature = "internals", visibility::make(pub))]
    pub(crate) fn grammar(&self) -> &Grammar {
        &self.0.grammar
    }

    /// Returns the warnings about the grammar and about its fit to the model, one line each.
    pub fn warnings(&self) -> Vec<String> {
        let model_warning =
            self.ranker().model().and_then(|model| model.check_rules(self.grammar()));
        self.grammar().warnings().iter().cloned().chain(model_warning).collect()
    }

    /// Returns a machine-independent hash of the compiled grammar, its settings and their files.
    pub fn grammar_digest(&self) -> u64 {
        self.grammar().compute_digest()
    }

    #[cfg_attr(feature = "internals", visibility::make(pub))]
    pub(crate) fn lexical(&self) -> &LexicalAnalyzer {
        &self.0.lexical
    }

    #[cfg_attr(feature = "internals", visibility::make(pub))]
    pub(crate) fn semantics(&self) -> &Semantics {
        &self.0.semantics
    }

    /// Returns `None` if the grammar declares no conversion to brackets or dependencies.
    #[cfg_attr(feature = "internals", visibility::make(pub))]
    pub(crate) fn converter(&self) -> Option<&Converter> {
        self.0.converter.as_ref()
    }

    /// Returns the index of the root condition `name`, for [`Options::roots`].
    pub fn find_root(&self, name: &str) -> Option<usize> {
        self.grammar().find_root(name)
    }

    /// Returns whether readings have [`crate::Reading::dependencies`].
    pub fn has_dependencies(&self) -> bool {
        self.converter().is_some_and(Converter::has_dependencies)
    }

    #[cfg_attr(feature = "internals", visibility::make(pub))]
    pub(crate) fn supertagger(&self) -> &Supertagger {
        &self.0.supertagger
    }

    #[cfg_attr(feature = "internals", visibility::make(pub))]
    pub(crate) fn ranker(&self) -> &Ranker {
        &self.0.ranker
    }

    /// Returns the root conditions of fragments. It is empty if `options` allow no partial analysis.
    #[cfg_attr(feature = "internals", visibility::make(pub))]
    pub(crate) fn fallback_roots(&self, options: &Options) -> &[usize] {
        if options.strict { &[] } else { &self.0.fallback_roots }
    }

    /// Returns the chart options of each pass: first without the repair rules, then with them.
    #[cfg_attr(feature = "internals", visibility::make(pub))]
    pub(crate) fn list_passes<'a>(
        &'a self,
        options: &'a Options,
    ) -> impl Iterator<Item = Pass<'a>> {
        let ParserState { roots, strict_roots, repair_rules, non_strict_rules, .. } = &*self.0;
        let roots =
            options.roots.as_ref().unwrap_or(if options.strict { strict_roots } else { roots });
        let excluded_rules = if options.strict { non_strict_rules } else { repair_rules };
        let first_pass = Pass { roots, excluded_rules, is_open: None };
        let allows_repairs = !options.strict && !repair_rules.is_empty();
        std::iter::once(first_pass)
            .chain(allows_repairs.then_some(Pass { excluded_rules: &[], ..first_pass }))
    }

    pub(super) fn is_repair_rule(&self, rule: RuleId) -> bool {
        self.0.repair_rules.contains(&rule)
    }

    pub(super) fn idle_workers(&self) -> std::sync::MutexGuard<'_, Vec<WorkerState>> {
        lock(&self.0.idle_workers)
    }

    /// Returns the argument structure of `derivation`, which is from the current sentence of `chart`.
    #[cfg_attr(feature = "internals", visibility::make(pub))]
    pub(crate) fn extract_arguments(
        &self,
        chart: &ChartParser,
        lattice: &Lattice,
        derivation: &Derivation,
    ) -> Option<ArgumentStructure> {
        self.with_sign(lattice, chart.strings(), derivation, |sign| {
            self.semantics().extract_arguments(sign)
        })?
    }

    pub(super) fn with_sign<T>(
        &self,
        lattice: &Lattice,
        strings: &StringTable,
        derivation: &Derivation,
        inspect: impl FnOnce(&Sign) -> T,
    ) -> Option<T> {
        let builder = self.create_sign_builder(lattice, strings);
        let idle_unifier = lock(&self.0.idle_unifiers).pop();
        let mut unifier = idle_unifier.unwrap_or_else(|| self.grammar().create_unifier());
        let result = builder.build(&mut unifier, derivation).map(|sign| inspect(&sign));
        lock(&self.0.idle_unifiers).push(unifier);
        result
    }

    pub(super) fn create_sign_builder<'a>(
        &'a self,
        lattice: &'a Lattice,
        strings: &'a StringTable,
    ) -> SignBuilder<'a> {
        SignBuilder { grammar: self.grammar(), lexical: self.lexical(), lattice, strings }
    }
}
