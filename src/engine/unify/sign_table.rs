//! Interned signs, and the operations on them, each of which is memoised.

use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::limits::{LimitError, ResourceLimiter};
use super::sign_store::SignStore;
use crate::engine::forest::SignId;
use crate::engine::grammar::{EntryId, Grammar, RuleDetail, RuleId};
use crate::engine::lexical::Inflector;
use crate::engine::tfs::{
    Feature, FeatureStructureRef, Restrictor, UnificationFailure, Unifier, UnifierCell,
};
use crate::engine::types::{StringTable, TypeId};

/// How much of a sign is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SignLevel {
    /// Without the restricted features: more general than the full sign.
    Chart,
    /// Everything but the members of the restricted lists of the semantics. An operation either
    /// has the result that it has on full signs, or is undecided.
    Summary,
    Full,
}

/// Why an operation has no result.
#[derive(Clone, Copy, Debug)]
pub(crate) enum OperationError {
    Limit(LimitError),
    /// The operation must be repeated on full signs.
    Undecided,
}

impl From<LimitError> for OperationError {
    fn from(error: LimitError) -> Self {
        Self::Limit(error)
    }
}

impl From<OperationError> for LimitError {
    fn from(error: OperationError) -> Self {
        match error {
            OperationError::Limit(error) => error,
            OperationError::Undecided => unreachable!("only `SignLevel::Summary` can be undecided"),
        }
    }
}

pub(crate) type OperationResult = Result<Option<SignId>, OperationError>;

/// An operation code is one of these, or a rule's id times four plus its level.
const ENTRY: u32 = u32::MAX;
const RESTRICTION: u32 = u32::MAX - 1;
const ROOT: u32 = u32::MAX - 2;
const GENERALISATION: u32 = u32::MAX - 3;
const COMPLETION: u32 = u32::MAX - 4;
const SUBSUMPTION: u32 = u32::MAX - 5;
const FAILED: u32 = u32::MAX;

/// An operation and its operands.
type OperationKey = (u32, u32, u32);

/// The size of an entry of `SignTable::results`, with its share of the unused buckets.
const BYTES_PER_RESULT: usize = 20;

/// The operation that one rule has caused.
#[derive(Clone, Copy, Debug, Default)]
pub struct RuleCost {
    pub edge_count: u64,
    /// The applications whose result was not memoised.
    pub unification_count: u64,
    pub time: Duration,
}

/// The difference lists in which a sign accumulates its semantics.
struct SemanticLists {
    path: Vec<Feature>,
    lists: Vec<Feature>,
    list: Feature,
    rest: Feature,
}

pub(crate) struct SignTable {
    pub grammar: Grammar,
    pub unifier: Unifier,
    pub limiter: ResourceLimiter,
    pub rule_costs: Vec<RuleCost>,
    pub packs_exactly: bool,
    store: SignStore,
    results: FxHashMap<OperationKey, u32>,
    deleted_daughters: Restrictor,
    inflector: Inflector,
    pub strings: StringTable,
    semantic_lists: Option<SemanticLists>,
    /// The type to which the chart widens the root of every sign, if the grammar asks for that.
    top_type: Option<TypeId>,
}

impl SignTable {
    pub fn new(grammar: &Grammar) -> Self {
        let (config, signature) = (grammar.config(), grammar.signature());
        let find_semantic_lists = || {
            let path = grammar.resolve_path(&grammar.config().semantics_path)?;
            let lists = config.parsing_packing_restrictor.value.resolve(signature);
            Some(SemanticLists {
                path,
                lists,
                list: grammar.find_feature("LIST")?,
                rest: grammar.find_feature("REST")?,
            })
        };
        Self {
            grammar: grammar.clone(),
            unifier: grammar.create_unifier(),
            limiter: ResourceLimiter::default(),
            rule_costs: Vec::new(),
            packs_exactly: config.exact_packing.value,
            store: SignStore::default(),
            results: FxHashMap::default(),
            deleted_daughters: grammar.get_daughter_restrictor(),
            inflector: Inflector::new(grammar),
            strings: grammar.create_string_table(),
            semantic_lists: find_semantic_lists(),
            top_type: grammar.edge_top_type(),
        }
    }

    #[inline]
    pub fn get(&self, id: SignId) -> FeatureStructureRef<'_> {
        self.store.get(id)
    }

    pub fn intern(&mut self, sign: FeatureStructureRef) -> SignId {
        self.store.intern(sign)
    }

    pub fn load_sign(&mut self, id: SignId) -> UnifierCell {
        self.unifier.load(self.store.get(id))
    }

    pub fn count_bytes(&self) -> usize {
        self.store.count_bytes() + self.results.capacity() * BYTES_PER_RESULT
    }

    /// Removes all signs, results and added strings, and keeps a capacity of `byte_count`.
    pub fn clear(&mut self, byte_count: usize) {
        self.strings = self.grammar.create_string_table();
        self.store.clear(byte_count);
        self.results = FxHashMap::default();
    }

    /// Counts one small step against the sentence's limits.
    #[inline]
    pub fn count_step(&mut self) -> Result<(), LimitError> {
        if self.limiter.count_step() {
            self.limiter.check_limits(self.count_bytes())
        } else {
            Ok(())
        }
    }

    /// Returns the level at which words and lexical rules are built.
    pub fn lexical_level(&self) -> SignLevel {
        if self.packs_exactly { SignLevel::Chart } else { SignLevel::Full }
    }

    #[inline]
    fn memoize_operation(
        &mut self,
        key: OperationKey,
        operation: impl FnOnce(&mut Self) -> OperationResult,
    ) -> OperationResult {
        self.count_step()?;
        if let Some(&result) = self.results.get(&key) {
            return Ok((result != FAILED).then_some(SignId(result)));
        }
        self.unifier.clear();
        let result = operation(self)?;
        self.results.insert(key, result.map_or(FAILED, |sign| sign.0));
        Ok(result)
    }

    /// Returns `Ok(None)` for an ordinary unification failure, and otherwise an error.
    pub fn convert_failure(&self) -> OperationResult {
        match self.unifier.failure() {
            UnificationFailure::Undecided => Err(OperationError::Undecided),
            UnificationFailure::TooLarge => Err(LimitError::Structure.into()),
            _ => Ok(None),
        }
    }

    fn intern_result(
        &mut self,
        root: UnifierCell,
        discarded: &[UnifierCell],
        level: SignLevel,
    ) -> OperationResult {
        // Only the mother of a rule has `discarded` cells, and loses the deleted daughters.
        let mut restrictor =
            if discarded.is_empty() { &Restrictor::NONE } else { &self.deleted_daughters };
        let mut discarded = discarded;
        match (level, &self.semantic_lists) {
            (SignLevel::Chart, _) => {
                self.top_type
                    .into_iter()
                    .for_each(|top_type| self.unifier.widen_type(root, top_type));
                restrictor = self.grammar.chart_restrictor();
                // A cycle in the daughters is rare, and unpacking finds it.
                discarded = if self.packs_exactly { discarded } else { &[] };
            }
            (SignLevel::Summary, Some(SemanticLists { path, lists, list, rest })) => {
                for &feature in lists {
                    if let Some(owner) =
                        self.unifier.find_stored_value(root, path.iter().copied().chain([feature]))
                    {
                        self.unifier.summarise_list(owner, *list, *rest);
                    }
                }
            }
            _ => {}
        }
        match self.unifier.freeze_in_place(root, discarded, restrictor) {
            Some(sign) => Ok(Some(self.store.intern(sign))),
            None => self.convert_failure(),
        }
    }

    pub fn build_word(
        &mut self,
        entry: EntryId,
        constraint: Option<FeatureStructureRef>,
    ) -> OperationResult {
        let constraint = constraint.map(|constraint| self.store.intern(constraint));
        self.memoize_operation(
            (ENTRY, entry.0, constraint.map_or(FAILED, |constraint| constraint.0)),
            |table| {
                let Some(root) = table.grammar.entry(entry).load(&mut table.unifier) else {
                    return table.convert_failure();
                };
                if let Some(constraint) = constraint.map(|constraint| table.load_sign(constraint))
                    && !table.unifier.unify(root, constraint)
                {
                    return table.convert_failure();
                }
                table.intern_result(root, &[], table.lexical_level())
            },
        )
    }

    /// Returns a full sign under the chart's restrictor.
    pub fn restrict_sign(&mut self, sign: SignId) -> OperationResult {
        self.memoize_operation((RESTRICTION, sign.0, 0), |table| {
            let root = table.load_sign(sign);
            table.intern_result(root, &[], SignLevel::Chart)
        })
    }

    pub fn subsumes(&mut self, general: SignId, specific: SignId) -> bool {
        let Self { results, unifier, store, .. } = self;
        let compare = || u32::from(unifier.subsumes(store.get(general), store.get(specific)));
        *results.entry((SUBSUMPTION, general.0, specific.0)).or_insert_with(compare) == 1
    }

    /// Returns a sign that subsumes both.
    pub fn generalise_signs(&mut self, a: SignId, b: SignId) -> OperationResult {
        self.memoize_operation((GENERALISATION, a.0, b.0), |table| {
            let root = table.unifier.generalise(table.store.get(a), table.store.get(b));
            table.intern_result(root, &[], SignLevel::Chart)
        })
    }

    #[inline]
    pub fn apply_rule(
        &mut self,
        level: SignLevel,
        rule: RuleId,
        daughters: &[SignId],
    ) -> OperationResult {
        let operation = rule.0 * 4 + level as u32;
        let build = |table: &mut Self| {
            table.profile_rule(rule, |table| table.unify_rule(level, rule, daughters))
        };
        match *daughters {
            [only] => self.memoize_operation((operation, only.0, 0), build),
            [left, right] => self.memoize_operation((operation, left.0, right.0), build),
            _ => {
                self.count_step()?;
                self.unifier.clear();
                build(self)
            }
        }
    }

    /// Runs `operation`, and adds it to the cost of `rule` if costs are being recorded.
    #[inline]
    pub fn profile_rule<T>(&mut self, rule: RuleId, operation: impl FnOnce(&mut Self) -> T) -> T {
        let start_time = (!self.rule_costs.is_empty()).then(Instant::now);
        let result = operation(self);
        if let Some(start_time) = start_time {
            self.rule_costs[rule.index()].unification_count += 1;
            self.rule_costs[rule.index()].time += start_time.elapsed();
        }
        result
    }

    /// Adds an edge to the cost of `rule`, if costs are being recorded.
    #[inline]
    pub fn count_edge(&mut self, rule: RuleId) {
        if let Some(cost) = self.rule_costs.get_mut(rule.index()) {
            cost.edge_count += 1;
        }
    }

    fn unify_rule(
        &mut self,
        level: SignLevel,
        rule: RuleId,
        daughters: &[SignId],
    ) -> OperationResult {
        let detail =
            if level == SignLevel::Chart { RuleDetail::Restricted } else { RuleDetail::Full };
        let loaded = self.grammar.rule(rule).prepared(detail).load(&mut self.unifier);
        let slots: SmallVec<UnifierCell, 4> =
            (0..daughters.len()).map(|position| loaded.daughter(position)).collect();
        let mother = loaded.mother();
        for (&slot, &daughter) in slots.iter().zip(daughters) {
            let daughter = self.load_sign(daughter);
            if !self.unifier.unify(slot, daughter) {
                return self.convert_failure();
            }
        }
        if let Some(inflected) =
            self.inflector.inflect(&self.unifier, &self.strings, rule, mother, slots[0])
        {
            let form = self.strings.intern(&inflected.form);
            if !self.inflector.unify_orthography(&mut self.unifier, mother, &inflected, form) {
                return self.convert_failure();
            }
        }
        self.intern_result(mother, &slots, level)
    }

    /// Unifies `key` into a binary rule at `position`, and returns the mother and the other daughter.
    pub fn load_with_key(
        &mut self,
        rule: RuleId,
        position: usize,
        key: SignId,
    ) -> Option<[UnifierCell; 2]> {
        self.unifier.clear();
        let key = self.load_sign(key);
        let loaded =
            self.grammar.rule(rule).prepared(RuleDetail::Restricted).load(&mut self.unifier);
        self.unifier
            .unify(loaded.daughter(position), key)
            .then(|| [loaded.mother(), loaded.daughter(1 - position)])
    }

    /// Interns the result of [`Self::load_with_key`]: its words, followed by the two addresses.
    pub fn build_active_structure(
        &mut self,
        rule: RuleId,
        position: usize,
        key: SignId,
    ) -> OperationResult {
        if let Some(parts) = self.load_with_key(rule, position, key)
            && let Some(words) = self.unifier.freeze_parts(&parts, self.grammar.chart_restrictor())
        {
            return Ok(Some(self.store.intern(FeatureStructureRef(words))));
        }
        self.convert_failure()
    }

    /// Returns the mother of the structure `active`, given its other daughter.
    #[inline]
    pub fn complete_active_structure(
        &mut self,
        rule: RuleId,
        active: SignId,
        sister: SignId,
    ) -> OperationResult {
        let build = |table: &mut Self| {
            let Some((words, &[mother, slot])) = table.store.get(active).0.split_last_chunk()
            else {
                return Ok(None);
            };
            table.unifier.load(FeatureStructureRef(words));
            let sister = table.load_sign(sister);
            if !table.unifier.unify(UnifierCell(slot), sister) {
                return table.convert_failure();
            }
            table.intern_result(UnifierCell(mother), &[UnifierCell(slot)], SignLevel::Chart)
        };
        self.memoize_operation((COMPLETION, active.0, sister.0), |table| {
            table.profile_rule(rule, build)
        })
    }

    /// Returns the first of `roots` that `sign` unifies with.
    pub fn find_root(
        &mut self,
        sign: SignId,
        roots: &[usize],
    ) -> Result<Option<usize>, OperationError> {
        for &root in roots {
            let result = self.memoize_operation((ROOT, root as u32, sign.0), |table| {
                let cell = table.load_sign(sign);
                let condition = table
                    .unifier
                    .load(table.grammar.get_structure(&table.grammar.instances()[root]));
                let is_accepted =
                    table.unifier.unify(cell, condition) && table.unifier.is_acyclic(cell);
                if is_accepted { Ok(Some(sign)) } else { table.convert_failure() }
            })?;
            if result.is_some() {
                return Ok(Some(root));
            }
        }
        Ok(None)
    }
}
