//! Runs lookup, the chart and unpacking, with wider beams and scopes until there is a result.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::candidates::{CandidateFinder, TemplateCache};
use super::chart::GenerationChart;
use super::diagnosis::GenerationFailure;
use super::edges::EdgeStore;
use super::explanation::{SettingsCheck, explain_uncombined, explain_uncovered, list_missing};
use super::input::{GenerationInput, InputConverter};
use super::lookup::{Instances, Lookup, RuleCache};
use super::operations::OperationCache;
use super::passes::{EXHAUSTIVE_PASSES, RELAXED_PASSES, STRICT_PASSES, SearchPass};
use super::properties::{VariableDefect, VariableFilter, VariableState};
use super::realization::{Realization, UnpackLimits, Unpacker, build_lattice};
use super::resources::GenerationGrammar;
use super::roots::{RootGroups, find_shared_paths};
use super::templates::Instantiator;
use super::triggers::{TriggerMatcher, TriggeredEntries};
use crate::engine::chart::{ChartParser, KBest, MAX_UNARY_RULES};
use crate::engine::forest::{EdgeLabel, Forest, Hypergraph, ScoredForest};
use crate::engine::lexical::{Lattice, LexicalAnalyzer};
use crate::engine::semantics::Semantics;
use crate::engine::tfs::Unifier;
use crate::engine::unify::{LimitError, ResourceLimiter, ResourceLimits};
use crate::error::{Error, ErrorKind, Result};
use crate::formats::mrs::Mrs;

/// The results of earlier inputs are dropped once they take more bytes than this.
const MAX_CACHE_BYTES: usize = 200 << 20;
/// Without a model every node has this score, so smaller trees come first.
const DEFAULT_NODE_SCORE: f32 = -1.0;

/// The most forests that one pass unpacks.
const MAX_UNPACKING_COUNT: usize = 5;

/// A ranking model.
pub trait RealizationScorer {
    /// Scores a local tree out of context, given the labels of its mother and its daughters.
    fn score_local_tree(&self, labels: &[EdgeLabel]) -> f32;

    /// The words of `forest` index `lattice`. `check_limits` receives the bytes in use.
    fn score_forest<'a>(
        &'a self,
        forest: &'a Forest,
        lattice: &Lattice,
        check_limits: &dyn Fn(usize) -> Result<(), LimitError>,
    ) -> Result<Box<dyn Hypergraph + 'a>, LimitError>;
}

#[derive(Clone)]
pub struct GenerationRequest<'a> {
    pub resources: &'a GenerationGrammar,
    pub lexical: &'a LexicalAnalyzer,
    pub semantics: &'a Semantics,
    pub scorer: Option<&'a dyn RealizationScorer>,
    pub max_count: usize,
    /// Whether nothing may be pruned.
    pub is_exhaustive: bool,
    /// Whether the grammar's settings for generation hold even if they allow no realisation.
    pub is_strict: bool,
    /// Whether several derivations of one text count.
    pub keeps_duplicates: bool,
    /// Instead of `generation-roots`.
    pub roots: Option<&'a [usize]>,
    pub limits: ResourceLimits,
}

#[derive(Default)]
pub struct GenerationOutcome {
    /// Best first.
    pub realizations: Vec<Realization>,
    /// Set if there are no realisations, unless an error came first.
    pub failure: Option<GenerationFailure>,
    /// What ended the search early.
    pub error: Option<Error>,
    /// The packed edges in the last chart.
    pub edge_count: usize,
}

/// One thread's scratch memory, and results that later inputs can use again.
pub struct ChartGenerator {
    operations: OperationCache,
    templates: TemplateCache,
    rule_cache: RuleCache,
    /// Validates trees with unrestricted signs, and owns the strings.
    validator: ChartParser,
    unifier: Unifier,
}

/// The state of the work on one input.
struct InputSearch<'a> {
    generator: &'a mut ChartGenerator,
    request: &'a GenerationRequest<'a>,
    input: &'a GenerationInput<'a>,
    triggered: TriggeredEntries,
    outcome: &'a mut GenerationOutcome,
}

impl ChartGenerator {
    pub fn new(resources: &GenerationGrammar) -> Self {
        let mut validator = ChartParser::new(&resources.grammar);
        *validator.strings_mut() = resources.strings.clone();
        Self {
            operations: OperationCache::new(resources),
            templates: TemplateCache::default(),
            rule_cache: RuleCache::default(),
            validator,
            unifier: resources.grammar.create_unifier(),
        }
    }

    pub fn generate(&mut self, mrs: &Mrs, request: &GenerationRequest) -> GenerationOutcome {
        self.begin_input(request);
        let mut outcome = GenerationOutcome::default();
        outcome.error = self.search_input(mrs, request, &mut outcome).err();
        if !outcome.realizations.is_empty() {
            outcome.failure = None;
        }
        outcome
    }

    /// Starts the clock, and drops the caches if they are too large.
    fn begin_input(&mut self, GenerationRequest { resources, limits, .. }: &GenerationRequest) {
        let max_bytes =
            limits.memory.map_or(MAX_CACHE_BYTES, |limit| MAX_CACHE_BYTES.min(limit / 4));
        let cache_bytes = self.operations.estimate_bytes() + self.templates.byte_count;
        if cache_bytes + self.operations.table.count_bytes() > max_bytes {
            self.operations = OperationCache::new(resources);
            (self.templates, self.rule_cache) = Default::default();
        }
        self.operations.valuations.begin_input();
        self.operations.table.limiter = ResourceLimiter::new(limits.clone());
        self.validator.begin_sentence(limits.clone());
        // Dropping the validator's cache also drops the skolems and the strings of trigger rules.
        if self.validator.strings().added_count() < resources.strings.added_count() {
            *self.validator.strings_mut() = resources.strings.clone();
        }
    }

    fn search_input(
        &mut self,
        mrs: &Mrs,
        request: &GenerationRequest,
        outcome: &mut GenerationOutcome,
    ) -> Result<()> {
        let GenerationGrammar { grammar, vocabulary, layout, triggers, .. } = request.resources;
        let Self { validator, unifier, .. } = self;
        let (skolem_strings, strings) = (request.resources.skolem_strings, validator.strings_mut());
        let input =
            InputConverter { grammar, vocabulary, layout, skolem_strings, unifier, strings }
                .convert(mrs)?;
        let check_limits = &|| validator.check_limits(0);
        let triggered =
            TriggerMatcher { rules: triggers, vocabulary, input: &input, unifier, check_limits }
                .find_entries()?;
        InputSearch { generator: self, request, input: &input, triggered, outcome }.run_passes()
    }
}

impl InputSearch<'_> {
    fn run_passes(&mut self) -> Result<()> {
        let GenerationRequest { is_exhaustive, is_strict, .. } = *self.request;
        if !is_strict {
            return self.run_until_result(&RELAXED_PASSES).map(drop);
        }
        if self.run_until_result(if is_exhaustive { &EXHAUSTIVE_PASSES } else { &STRICT_PASSES })? {
            return Ok(());
        }
        let failure = self.outcome.failure.clone();
        _ = self.run_until_result(&RELAXED_PASSES);
        // The answer is already known, so a limit that ends the explanation is no error.
        let best = std::mem::take(&mut self.outcome.realizations).into_iter().next();
        let explain = |Realization { text, relaxations, .. }| GenerationFailure::NeedsRelaxations {
            text,
            relaxations,
        };
        self.outcome.failure =
            best.filter(|best| !best.relaxations.is_empty()).map(explain).or(failure);
        Ok(())
    }

    /// Returns whether one of `passes` has a realisation.
    fn run_until_result(&mut self, passes: &[SearchPass]) -> Result<bool> {
        for &pass in passes {
            self.run_pass(pass)?;
            if !self.outcome.realizations.is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn run_pass(&mut self, pass: SearchPass) -> Result<()> {
        let Self { request, input, .. } = *self;
        let (resources, grammar) = (request.resources, &request.resources.grammar);
        let ChartGenerator { operations, templates, rule_cache, validator, unifier } =
            &mut *self.generator;
        let configured = request.roots.unwrap_or(&resources.roots);
        let roots = &RootGroups::new(resources, input, unifier, configured, pass.is_relaxed);
        let individual_constraints_type = roots.individual_constraints_type;
        let instantiator =
            Instantiator { resources, input, individual_constraints_type, binds_properties: false };
        let filter = VariableFilter {
            input,
            checks_connection: pass.beam.is_some()
                || grammar.config().index_accessibility_filtering.value,
            checks_expression: pass.beam.is_some(),
        };
        let (strings, candidates) = (validator.strings_mut(), Vec::new());
        let applies_inheritance = pass.beam.is_some();
        let candidates = CandidateFinder {
            instantiator,
            pass,
            roots,
            templates,
            operations,
            strings,
            candidates,
            applies_inheritance,
        }
        .find_candidates(&self.triggered)?;
        let instances = Instances::default();
        let instances = &Lookup { instantiator, filter, pass, operations, rule_cache, instances }
            .instantiate_candidates(candidates)?;
        if let Some(index) = list_missing(input, instances.coverage).next() {
            let unexpressed =
                instances.defects.iter().find_map(|&(coverage, defect)| match defect {
                    VariableDefect::Unexpressed(state) if coverage >> index & 1 == 1 => Some(state),
                    _ => None,
                });
            let failure = unexpressed.and_then(|state| self.explain_unexpressed(state));
            self.outcome.failure =
                failure.or_else(|| Some(explain_uncovered(resources, input, index)));
            return Ok(());
        }
        let (edges, complete_edges) = self.fill_chart(pass, filter, instances)?;
        let (mut rejected_edges, mut unpacking_count) = (Vec::new(), 0);
        for (group, mut root_edges) in self.plan_unpacking(roots, &edges, &complete_edges)? {
            // Another root would give the trees of these edges the same MRSs.
            root_edges.retain(|edge| !rejected_edges.contains(edge));
            if root_edges.is_empty() {
                continue;
            }
            let extra_depth = if pass.beam.is_some() { 0 } else { MAX_UNARY_RULES };
            let forest = edges.extract_forest(grammar, &root_edges, extra_depth);
            if self.unpack_forest(pass, instantiator, instances, &forest, &roots.groups[group])? {
                rejected_edges.extend(root_edges);
            }
            unpacking_count += 1;
            if !self.outcome.realizations.is_empty() || unpacking_count == MAX_UNPACKING_COUNT {
                break;
            }
        }
        Ok(())
    }

    /// Returns the edges of the chart, and the phrases among them that cover all of `instances`.
    /// Also records the failure that applies if those have no valid tree.
    fn fill_chart(
        &mut self,
        pass: SearchPass,
        filter: VariableFilter,
        instances: &Instances,
    ) -> Result<(EdgeStore, Vec<u32>)> {
        let (&GenerationRequest { resources, scorer, .. }, input) = (self.request, self.input);
        let score_local_tree = |labels: &[EdgeLabel]| match scorer {
            Some(scorer) if pass.beam.is_some() => scorer.score_local_tree(labels),
            _ => DEFAULT_NODE_SCORE,
        };
        let operations = &mut self.generator.operations;
        let mut chart =
            GenerationChart::new(resources, filter, operations, pass.beam, &score_local_tree);
        let result = chart.fill(instances);
        self.outcome.edge_count = chart.phrases.len();
        result?;
        let GenerationChart { edges, mut phrases, unexpressed, .. } = chart;
        let get_coverage = |&edge: &u32| edges.passives[edge as usize].coverage;
        let largest = phrases.last().map_or(0, get_coverage);
        phrases.retain(|edge| get_coverage(edge) == instances.coverage);
        let unexpressed = unexpressed.filter(|pair| pair.0.count_ones() >= largest.count_ones());
        let unexpressed = unexpressed.and_then(|(_, state)| self.explain_unexpressed(state));
        self.outcome.failure = unexpressed.or_else(|| Some(explain_uncombined(input, largest)));
        Ok((edges, phrases))
    }

    fn explain_unexpressed(&self, state: VariableState) -> Option<GenerationFailure> {
        let cause = self.generator.operations.valuations.describe_mismatch(self.input, state);
        cause.map(GenerationFailure::Unexpressed)
    }

    /// Returns what to unpack, the most promising first: the index of a group of `roots`, and those
    /// of `complete_edges` with one cost that it accepts.
    fn plan_unpacking(
        &mut self,
        roots: &RootGroups,
        edges: &EdgeStore,
        complete_edges: &[u32],
    ) -> Result<Vec<(usize, Vec<u32>)>> {
        let mut plan = BTreeMap::<_, Vec<u32>>::new();
        for (group_index, group) in roots.groups.iter().enumerate() {
            for &root in group {
                let shared_paths = find_shared_paths(self.request.resources, root);
                for &index in complete_edges {
                    let edge = &edges.passives[index as usize];
                    if self.generator.operations.is_root(edge.bound.sign, root)? {
                        // Only the root or a deferred feature can still express these properties.
                        let is_doubtful = edge.pending.paths & !shared_paths != 0;
                        let cost = usize::from(edge.cost) + group_index;
                        plan.entry((is_doubtful, cost, group_index)).or_default().push(index);
                    }
                }
            }
        }
        let plan = plan.into_iter();
        Ok(plan.map(|((.., group), edges)| (group, edges.into_iter().unique().collect())).collect())
    }

    /// Returns whether a tree has failed the subsumption check.
    fn unpack_forest(
        &mut self,
        pass: SearchPass,
        instantiator: Instantiator,
        instances: &Instances,
        forest: &Forest,
        roots: &[usize],
    ) -> Result<bool> {
        let GenerationRequest { scorer, lexical, semantics, max_count, keeps_duplicates, .. } =
            *self.request;
        let ChartGenerator { validator, unifier, .. } = &mut *self.generator;
        let words = &instances.words;
        let lattice = &build_lattice(instantiator, words, validator.strings());
        let mut unpacker =
            Unpacker { instantiator, lexical, semantics, words, lattice, unifier, failure: None };
        let word_chart = unpacker.load_words(validator, forest, roots);
        let default_scores = vec![f64::from(DEFAULT_NODE_SCORE); forest.hyperedges().len()];
        let graph = match scorer {
            Some(scorer) => {
                scorer.score_forest(forest, lattice, &|bytes| validator.check_limits(bytes))?
            }
            None => Box::new(ScoredForest::new(forest, &default_scores)),
        };
        let (table, memory_limit) = (&mut validator.sign_table, self.request.limits.memory);
        let budget = pass
            .get_unpacking_budget(max_count)
            .map(|bytes| bytes.saturating_add(table.count_bytes()));
        let budget = budget.filter(|&budget| memory_limit.is_none_or(|limit| budget < limit));
        table.limiter.other_bytes = 0;
        table.limiter.set_memory_limit(budget.or(memory_limit));
        let max_rejection_count = pass.get_max_rejection_count(max_count);
        let limits = UnpackLimits { max_count, max_rejection_count, keeps_duplicates };
        let KBest { readings, mut error } = unpacker.unpack(validator, &word_chart, graph, limits);
        validator.sign_table.limiter.set_memory_limit(memory_limit);
        if budget.is_some() && error.as_ref().is_some_and(|error| error.kind() == ErrorKind::Limit)
        {
            // An exhausted budget only ends this pass.
            error = validator.check_limits(0).err().map(Error::from);
        }
        let has_mismatch = unpacker.failure.is_some();
        self.outcome.failure = unpacker.failure.or(self.outcome.failure.take());
        for (mut realization, tree) in readings {
            if pass.is_relaxed {
                let roots = self.request.roots.unwrap_or(&instantiator.resources.roots);
                let settings = SettingsCheck { resources: instantiator.resources, roots, words };
                realization.relaxations =
                    settings.list_relaxations(&tree, realization.derivation.root.as_deref());
            }
            self.outcome.realizations.push(realization);
        }
        error.map_or(Ok(has_mismatch), Err)
    }
}
