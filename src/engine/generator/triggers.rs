//! Trigger rules, which say when an entry without relations may be needed.

use fancy_regex::Regex;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

use super::input::{GenerationInput, InputRelation, RoleValue};
use super::layout::SemanticLayout;
use super::vocabulary::{PredicateExtension, Vocabulary};
use crate::engine::grammar::{EntryId, Grammar};
use crate::engine::tfs::{Feature, FeatureStructure, Restrictor, Unifier, UnifierCell};
use crate::engine::types::{StringTable, TypeId};
use crate::engine::unify::LimitError;
use crate::error::{Error, Result};

enum PredicateTest {
    Regex(Regex),
    Name(PredicateExtension),
}

/// The type in `FLAGS.EQUAL` or `FLAGS.SUBSUME` that a role's value is compared with.
struct SortCondition {
    role: Feature,
    sort: String,
    needs_equality: bool,
}

/// One predication or handle constraint that a rule looks for.
struct RelationTest {
    /// From the rule to the element of its list.
    path: Vec<Feature>,
    is_handle_constraint: bool,
    /// Indexes [`TriggerRules::predicate_tests`]. `None` matches every predicate.
    predicate: Option<usize>,
    sort_conditions: Vec<SortCondition>,
}

struct TriggerRule {
    entry: EntryId,
    structure: FeatureStructure,
    /// Those of the context, followed by those of the filter.
    tests: Vec<RelationTest>,
    context_count: usize,
    has_constraint: bool,
}

#[derive(Default)]
pub(super) struct TriggerRules {
    rules: Vec<TriggerRule>,
    predicate_tests: IndexMap<TypeId, PredicateTest, FxBuildHasher>,
    constraint_path: Vec<Feature>,
}

#[derive(Default)]
pub(super) struct TriggeredEntries {
    /// The triggered entries, each with the constraints under which it is triggered. None of an
    /// entry's constraints subsumes another.
    pub constraints: IndexMap<EntryId, Vec<FeatureStructure>, FxBuildHasher>,
    /// The entries of the rules whose predicates and sorts match, whatever the properties are.
    pub candidates: IndexSet<EntryId, FxBuildHasher>,
}

impl TriggeredEntries {
    /// Whether `entry` is triggered without a constraint.
    pub fn is_unconstrained(&self, entry: EntryId) -> bool {
        self.constraints.get(&entry).into_iter().flatten().any(|constraint| constraint.0.len() == 1)
    }
}

pub(super) struct TriggerReader<'a> {
    pub grammar: &'a Grammar,
    pub layout: &'a SemanticLayout,
    pub vocabulary: &'a Vocabulary,
    pub strings: &'a mut StringTable,
    pub unifier: Unifier,
}

impl TriggerReader<'_> {
    pub fn read_rules(mut self) -> Result<TriggerRules> {
        let grammar = self.grammar;
        let constraint_path = grammar.parse_path("FLAGS TRIGGER-CONSTRAINT").unwrap_or_default();
        let mut rules = TriggerRules { constraint_path, ..TriggerRules::default() };
        let Some(source) = grammar.read_named_file(&grammar.config().generation_trigger_rules)?
        else {
            return Ok(rules);
        };
        for (name, structure) in grammar.read_instances(source, self.strings)? {
            self.add_rule(structure, &mut rules)
                .map_err(|cause| Error::new(format!("the trigger rule `{name}` has {cause}")))?;
        }
        Ok(rules)
    }

    /// Skips a rule whose entry is not defined, as ACE does.
    fn add_rule(
        &mut self,
        structure: FeatureStructure,
        rules: &mut TriggerRules,
    ) -> Result<(), String> {
        let node = self.grammar.get_root_node(&structure);
        let name =
            self.grammar.parse_path("FLAGS TRIGGER").and_then(|path| node.follow_path(&path));
        let name = name.map(|name| self.strings.text(name.type_id()));
        let Some(entry) = name.and_then(|name| self.grammar.find_entry(name)) else {
            return Ok(());
        };
        let has_constraint = !rules.constraint_path.is_empty()
            && node.follow_path(&rules.constraint_path).is_some_and(|node| !node.is_bare());
        self.unifier.clear();
        let root = self.unifier.load(&structure);
        let mut tests = Vec::new();
        for side in ["INPUT", "CONTEXT"] {
            self.add_tests(root, side, &mut tests, rules)?;
        }
        let context_count = tests.len();
        self.add_tests(root, "FILTER", &mut tests, rules)?;
        rules.rules.push(TriggerRule { entry, structure, tests, context_count, has_constraint });
        Ok(())
    }

    fn list_elements(&mut self, root: UnifierCell, path: &str) -> Vec<UnifierCell> {
        let path = self.grammar.parse_path(path);
        path.map_or(Vec::new(), |path| self.layout.list_elements(&mut self.unifier, root, &path))
    }

    fn add_tests(
        &mut self,
        root: UnifierCell,
        side: &str,
        tests: &mut Vec<RelationTest>,
        rules: &mut TriggerRules,
    ) -> Result<(), String> {
        for (list, is_handle_constraint) in [("RELS", false), ("HCONS", true)] {
            let holder = format!("{side} {list}");
            let wrapped = self.grammar.parse_path(&format!("{holder} LIST"));
            let wrapped = wrapped.filter(|path| self.unifier.find_value(root, path).is_some());
            let mut path = wrapped.or_else(|| self.grammar.parse_path(&holder)).unwrap_or_default();
            for element in self.list_elements(root, &holder) {
                tests.push(RelationTest {
                    path: [&path[..], &[self.layout.first]].concat(),
                    is_handle_constraint,
                    predicate: self.read_predicate(element, rules)?,
                    sort_conditions: self.read_sort_conditions(root, element),
                });
                path.push(self.layout.rest);
            }
        }
        Ok(())
    }

    fn read_predicate(
        &mut self,
        relation: UnifierCell,
        rules: &mut TriggerRules,
    ) -> Result<Option<usize>, String> {
        let value = self.unifier.find_value(relation, &[self.layout.predicate]);
        let most_general = self.grammar.signature().value_type(self.layout.predicate);
        let type_id = value.map(|value| self.unifier.get_type(value));
        let Some(type_id) = type_id.filter(|&type_id| type_id != most_general) else {
            return Ok(None);
        };
        if !rules.predicate_tests.contains_key(&type_id) {
            let text = self.strings.text(type_id);
            let test = match text.strip_prefix('~').map(Regex::new) {
                Some(regex) => PredicateTest::Regex(
                    regex.map_err(|cause| format!("an invalid regular expression: {cause}"))?,
                ),
                None => PredicateTest::Name(self.vocabulary.compute_extension(text)),
            };
            rules.predicate_tests.insert(type_id, test);
        }
        Ok(rules.predicate_tests.get_index_of(&type_id))
    }

    fn read_sort_conditions(
        &mut self,
        root: UnifierCell,
        relation: UnifierCell,
    ) -> Vec<SortCondition> {
        let mut conditions = Vec::new();
        for (path, needs_equality) in [("FLAGS EQUAL", true), ("FLAGS SUBSUME", false)] {
            for variable in self.list_elements(root, path) {
                let variable = self.unifier.get_node(variable);
                let arcs = self.unifier.get_node(relation).informative_arcs();
                for (role, _) in arcs.filter(|(_, value)| value.id() == variable.id()) {
                    let sort = self.vocabulary.vpm.get_sort(self.grammar, variable.type_id());
                    conditions.push(SortCondition { role, sort: sort.into(), needs_equality });
                }
            }
        }
        conditions
    }
}

pub(super) struct TriggerMatcher<'a> {
    pub rules: &'a TriggerRules,
    pub vocabulary: &'a Vocabulary,
    pub input: &'a GenerationInput<'a>,
    pub unifier: &'a mut Unifier,
    pub check_limits: &'a dyn Fn() -> Result<(), LimitError>,
}

/// The state of matching one rule.
struct TriggerSearch<'a> {
    rule: &'a TriggerRule,
    /// For each test, the relations that pass its conditions on predicates and sorts.
    candidates: Vec<Vec<&'a InputRelation>>,
    chosen: Vec<&'a InputRelation>,
}

impl<'a> TriggerMatcher<'a> {
    pub fn find_entries(&mut self) -> Result<TriggeredEntries, LimitError> {
        let Self { rules, input, .. } = *self;
        let tests = rules.predicate_tests.values();
        let matching: Vec<Vec<usize>> = tests.map(|test| self.match_predicates(test)).collect();
        let all_predications: Vec<usize> = (0..input.extensions.len()).collect();
        let mut triggered = TriggeredEntries::default();
        for rule in &rules.rules {
            if triggered.is_unconstrained(rule.entry) {
                continue;
            }
            let mut candidates = Vec::new();
            for (position, test) in rule.tests.iter().enumerate() {
                let indices = test.predicate.map_or(&all_predications, |index| &matching[index]);
                let mut relations: Vec<&InputRelation> = match test.is_handle_constraint {
                    true => input.handle_constraints.iter().collect(),
                    false => indices.iter().map(|&index| &input.relations[index]).collect(),
                };
                relations.retain(|relation| self.has_sorts(relation, &test.sort_conditions));
                if relations.is_empty() && position < rule.context_count {
                    break;
                }
                candidates.push(relations);
            }
            if candidates.len() == rule.tests.len() {
                triggered.candidates.insert(rule.entry);
                let mut search = TriggerSearch { rule, candidates, chosen: Vec::new() };
                self.extend_match(&mut search, rule.context_count, &mut triggered)?;
            }
        }
        Ok(triggered)
    }

    fn match_predicates(&self, test: &PredicateTest) -> Vec<usize> {
        let is_match = |&index: &usize| {
            let extension = &self.input.extensions[index];
            match test {
                // The predicate of an unknown word does not show its part of speech in the usual way.
                PredicateTest::Regex(_) if extension.types.is_empty() => true,
                PredicateTest::Regex(regex) => {
                    regex.is_match(&self.input.mrs.predications[index].predicate).unwrap_or(false)
                }
                PredicateTest::Name(other) => !other.names.is_disjoint(&extension.names),
            }
        };
        (0..self.input.extensions.len()).filter(is_match).collect()
    }

    fn has_sorts(&self, relation: &InputRelation, conditions: &[SortCondition]) -> bool {
        conditions.iter().all(|SortCondition { role, sort, needs_equality }| {
            let Some(RoleValue::Variable(id)) = relation.find_role(*role) else { return false };
            let actual = &self.input.mrs.variables[id].sort;
            sort == actual || !needs_equality && self.vocabulary.subsumes_sort(sort, actual)
        })
    }

    /// Loads the rule, and unifies the chosen relations into it.
    fn unify_chosen(&mut self, search: &TriggerSearch) -> Option<UnifierCell> {
        self.unifier.clear();
        let root = self.unifier.load(&search.rule.structure);
        for (test, relation) in search.rule.tests.iter().zip(&search.chosen) {
            let cell = self.unifier.descend_path(root, &test.path)?;
            self.input.bind_relation(self.unifier, cell, relation, true)?;
        }
        Some(root)
    }

    /// Tries all ways to pass the first `test_count` tests. Returns `true` once the search is over:
    /// for the filter at the first match, and for the context if further matches add nothing.
    fn extend_match(
        &mut self,
        search: &mut TriggerSearch<'a>,
        test_count: usize,
        triggered: &mut TriggeredEntries,
    ) -> Result<bool, LimitError> {
        let (rule, position) = (search.rule, search.chosen.len());
        if position == test_count {
            if test_count > rule.context_count {
                return Ok(true);
            }
            let is_filtered = rule.tests.len() > test_count
                && self.extend_match(search, rule.tests.len(), triggered)?;
            if !is_filtered {
                self.add_constraint(search, triggered.constraints.entry(rule.entry).or_default());
            }
            return Ok(!is_filtered && !rule.has_constraint);
        }
        if position > 1 {
            (self.check_limits)()?;
        }
        for index in 0..search.candidates[position].len() {
            let relation = search.candidates[position][index];
            if !search.chosen.iter().any(|&other| std::ptr::eq(other, relation)) {
                search.chosen.push(relation);
                let is_over = self.unify_chosen(search).is_some()
                    && self.extend_match(search, test_count, triggered)?;
                search.chosen.pop();
                if is_over {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    fn add_constraint(&mut self, search: &TriggerSearch, constraints: &mut Vec<FeatureStructure>) {
        let cell = if search.rule.has_constraint {
            let root = self.unify_chosen(search);
            root.and_then(|root| self.unifier.descend_path(root, &self.rules.constraint_path))
        } else {
            Some(self.unifier.create_node(TypeId::TOP))
        };
        let frozen =
            cell.and_then(|cell| self.unifier.freeze_in_place(cell, &[], &Restrictor::NONE));
        let Some(new) = frozen.map(|frozen| frozen.to_structure()) else { return };
        if !constraints.iter().any(|old| self.unifier.subsumes(old.borrow(), new.borrow())) {
            constraints.retain(|old| !self.unifier.subsumes(new.borrow(), old.borrow()));
            constraints.push(new);
        }
    }
}
