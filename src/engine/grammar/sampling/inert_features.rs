//! Finds the features that the chart can drop without admitting more edges.
//!
//! Signs carry character offsets, whole tokens and the intermediate results of list appends. No
//! rule reads these, but they make equal categories differ, which defeats memoisation. A wrong
//! choice here costs only time, because unpacking checks every reading with all features.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::engine::grammar::compiled::Grammar;
use crate::engine::grammar::rule::{GrammarRule, RuleDetail};
use crate::engine::tfs::{Feature, FeatureStructure, Node, NodeId, Restrictor, Unifier, layout};

/// A rule with sample signs as its daughters. It may fail.
pub(super) struct RuleApplication<'a> {
    pub rule: &'a GrammarRule,
    pub daughters: SmallVec<&'a FeatureStructure, 2>,
}

/// Returns the configured packing restrictor, extended by the features that no rule or root
/// tests and that change the result of none of `applications`.
pub(super) fn extend_restrictor(grammar: &Grammar, applications: &[RuleApplication]) -> Restrictor {
    let tested = find_tested_features(grammar);
    let configured = grammar.packing_restrictor();
    let is_candidate = |feature: &Feature| !tested.contains(feature);
    let mut inert: BTreeSet<Feature> = grammar.signature.features().filter(is_candidate).collect();
    let mut unifier = grammar.create_unifier();
    // A feature that is restored in the mother can make others necessary in the daughters.
    let mut is_stable = false;
    while !std::mem::replace(&mut is_stable, true) {
        let mut restrictor = configured.clone().extend(inert.iter().copied());
        for application in applications {
            let expected = application.apply(&mut unifier, configured, &restrictor);
            if application.apply(&mut unifier, &restrictor, &restrictor) == expected {
                continue;
            }
            let mut safe_restrictor = configured.clone();
            for feature in &application.collect_features() & &inert {
                let trial_restrictor = safe_restrictor.clone().extend([feature]);
                if application.apply(&mut unifier, &trial_restrictor, &restrictor) == expected {
                    safe_restrictor = trial_restrictor;
                } else {
                    inert.remove(&feature);
                    is_stable = false;
                }
            }
            restrictor = configured.clone().extend(inert.iter().copied());
        }
    }
    configured.clone().extend(inert)
}

impl RuleApplication<'_> {
    /// Returns the mother under `mother_restrictor`, given daughters under `daughter_restrictor`.
    fn apply(
        &self,
        unifier: &mut Unifier,
        daughter_restrictor: &Restrictor,
        mother_restrictor: &Restrictor,
    ) -> Option<FeatureStructure> {
        let restrict = |&daughter: &&FeatureStructure| {
            unifier.clear();
            let root = unifier.load(daughter);
            Some(unifier.freeze_in_place(root, &[], daughter_restrictor)?.to_structure())
        };
        let daughters: Vec<FeatureStructure> =
            self.daughters.iter().map(restrict).collect::<Option<_>>()?;
        unifier.clear();
        let rule = self.rule.prepared(RuleDetail::Restricted).load(unifier);
        for (position, daughter) in daughters.iter().enumerate() {
            let daughter = unifier.load(daughter);
            unifier.unify(rule.daughter(position), daughter).then_some(())?;
        }
        Some(unifier.freeze_in_place(rule.mother(), &[], mother_restrictor)?.to_structure())
    }

    /// Returns the features that the daughters store.
    fn collect_features(&self) -> BTreeSet<Feature> {
        self.daughters.iter().flat_map(|daughter| layout::iterate_features(&daughter.0)).collect()
    }
}

/// Returns the features on one path to each type that a root or a rule's daughter requires. The
/// sample cannot show all of these, because it has no tokens and few rare words.
fn find_tested_features(grammar: &Grammar) -> FxHashSet<Feature> {
    let mut unifier = grammar.create_unifier();
    let mut patterns = Vec::new();
    for (_, rule) in grammar.rules().filter(|(_, rule)| !rule.is_lexical) {
        let loaded = rule.prepared(RuleDetail::Restricted).load(&mut unifier);
        patterns.extend((0..rule.arity()).map(|position| loaded.daughter(position)));
    }
    let root_names =
        grammar.config().list_root_settings().into_iter().flat_map(|setting| &setting.value);
    for root in root_names.filter_map(|name| grammar.find_instance(name)) {
        patterns.push(unifier.load(grammar.get_structure(root)));
    }
    let mut tested = FxHashSet::default();
    // A shared node has several paths, so shared nodes are visited after unshared nodes have
    // selected features.
    for includes_shared in [false, true] {
        for &pattern in &patterns {
            let mut search = PathSearch { tested: &mut tested, visited: FxHashSet::default() };
            search.mark_required_paths(unifier.get_node(pattern), includes_shared);
        }
    }
    tested
}

struct PathSearch<'a> {
    tested: &'a mut FxHashSet<Feature>,
    visited: FxHashSet<NodeId>,
}

impl PathSearch<'_> {
    /// Visits each node by the path with the fewest untested features, and adds that path to
    /// `tested` if the node's type is more specific than its parent's type implies.
    fn mark_required_paths(&mut self, root: Node, includes_shared: bool) {
        let signature = root.signature();
        let mut queue = std::collections::VecDeque::from([(root, Vec::new(), false)]);
        while let Some((node, path, is_required)) = queue.pop_front() {
            if is_required && !self.visited.contains(&node.id()) {
                self.tested.extend(&path);
            }
            if !self.visited.insert(node.id()) || node.is_bare() {
                continue;
            }
            let constraint = signature.get_root_node(signature.constraint(node.type_id()));
            for (feature, value) in node.informative_arcs() {
                if includes_shared || !value.is_shared() {
                    let implied_type = constraint.get(feature).map(Node::type_id);
                    let path = [&path[..], &[feature]].concat();
                    let entry = (value, path, implied_type != Some(value.type_id()));
                    if self.tested.contains(&feature) {
                        queue.push_front(entry);
                    } else {
                        queue.push_back(entry);
                    }
                }
            }
        }
    }
}
