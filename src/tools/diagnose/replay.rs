//! Replays a derivation with robust unification on unrestricted signs, and describes each step that
//! fails.

use super::constraint_sources::trace_clash_operands;
use super::costs::Cost;
use super::daughter_paths::{DaughterPaths, get_daughter_path};
use super::definitions::DefinitionIndex;
use super::diagnosis::{NamedPhrase, RuleFailure, TypeClash};
use super::list_clash::{ListState, describe_list_clash};
use super::robust_unifier::{ClashSeverity, ResolvedClash, RobustUnifier};
use super::structure::DefinitionKind;
use crate::engine::forest::{Derivation, EdgeLabel};
use crate::engine::grammar::{Grammar, GrammarRule, ProvenanceRoot, RuleId};
use crate::engine::lexical::Lattice;
use crate::engine::tfs::{Feature, Restrictor, Unifier, UnifierCell};
use crate::engine::types::StringTable;
use crate::engine::unify::{NodeCells, RebuildStrategy, rebuild_sign};

const CYCLE_COST: Cost = 25;

/// The entries, rules and root conditions that a replay has loaded so far.
type Participants<'a> = Vec<ProvenanceRoot<'a>>;

pub(super) struct DerivationReplay<'a> {
    pub grammar: &'a Grammar,
    pub lattice: &'a Lattice,
    pub strings: &'a StringTable,
    pub definitions: &'a DefinitionIndex,
    /// A replay fails if one unification costs more.
    pub max_step_cost: Cost,
}

/// The last step of a replay.
struct ReplayedStep {
    top: UnifierCell,
    slots: Vec<UnifierCell>,
    /// The number of clashes before this step.
    earlier_clash_count: usize,
}

impl<'a> DerivationReplay<'a> {
    /// Returns the total cost of the clashes in `tree` and with the instance `root`, or `None` if
    /// the replay fails.
    pub fn compute_cost(
        &self,
        robust: &mut RobustUnifier,
        tree: &Derivation,
        root: Option<usize>,
    ) -> Option<Cost> {
        let (step, cost) = self.replay_with_root(robust, tree, root, &mut Vec::new())?;
        Some(cost + if is_cyclic(robust, &step) { CYCLE_COST } else { 0 })
    }

    /// Returns the failing steps of `tree`, daughters first.
    pub fn list_failures(
        &self,
        robust: &mut RobustUnifier,
        tree: &Derivation,
        root: Option<usize>,
    ) -> Vec<RuleFailure> {
        let mut steps: Vec<_> = tree.preorder().map(|tree| (tree, None)).collect();
        steps.reverse();
        steps.sort_by_key(|(tree, _)| (tree.end, tree.end - tree.start));
        steps.extend(root.map(|root| (tree, Some(root))));
        let mut failures = Vec::new();
        for (tree, root) in steps {
            let failure = self.describe_top_failure(robust, tree, root);
            // Every ancestor of a cyclic step is cyclic too.
            let is_cycle = failure.as_ref().is_some_and(|failure| failure.clashes.is_empty());
            failures.extend(failure);
            if is_cycle {
                break;
            }
        }
        failures
    }

    /// Describes the failure of the top step of `tree`, or of `root` if it is given.
    pub fn describe_top_failure(
        &self,
        robust: &mut RobustUnifier,
        tree: &Derivation,
        root: Option<usize>,
    ) -> Option<RuleFailure> {
        let mut participants = Vec::new();
        let (step, _) = self.replay_with_root(robust, tree, root, &mut participants)?;
        let clashes = robust.clashes[step.earlier_clash_count..].to_vec();
        if clashes.is_empty() && !is_cyclic(robust, &step) {
            return None;
        }
        let ProvenanceRoot { name, definitions, .. } = participants.last()?;
        let daughters: Vec<&Derivation> = match root {
            Some(_) => vec![tree],
            None => tree.daughters.iter().map(|daughter| &**daughter).collect(),
        };
        let daughter_paths = match (root, tree.label) {
            (Some(root), _) => {
                DaughterPaths::from_root(self.grammar, &self.grammar.instances()[root])
            }
            (None, EdgeLabel::Rule(rule)) => {
                DaughterPaths::from_rule(self.grammar, self.grammar.rule(rule))
            }
            _ => DaughterPaths::default(),
        };
        Some(RuleFailure {
            name: (*name).to_owned(),
            is_root: root.is_some(),
            line: definitions
                .iter()
                .find(|definition| !definition.is_addendum)
                .and_then(|definition| self.definitions.get_line(definition.span)),
            daughters: daughters.iter().map(|tree| self.describe_phrase(tree)).collect(),
            clashes: clashes
                .iter()
                .map(|clash| {
                    self.describe_clash(
                        robust,
                        &step,
                        &daughter_paths,
                        &participants,
                        &daughters,
                        clash,
                    )
                })
                .collect(),
        })
    }

    pub fn describe_phrase(&self, tree: &Derivation) -> NamedPhrase {
        NamedPhrase {
            words: self.lattice.join_original_texts(tree.start..tree.end),
            name: self.get_name(tree).to_owned(),
        }
    }

    pub fn get_name(&self, tree: &Derivation) -> &'a str {
        DefinitionKind::identify_step(self.grammar, tree.label).map_or("", |(_, name)| name)
    }

    fn describe_clash(
        &self,
        robust: &mut RobustUnifier,
        step: &ReplayedStep,
        daughter_paths: &DaughterPaths,
        participants: &Participants,
        daughters: &[&Derivation],
        clash: &ResolvedClash,
    ) -> TypeClash {
        let paths = daughter_paths.find_paths(&mut robust.unifier, &step.slots, clash.cell);
        let is_list_clash =
            matches!(clash.severity, ClashSeverity::ListTooLong | ClashSeverity::ListTooShort);
        let description = paths.first().filter(|_| is_list_clash).and_then(|(index, path)| {
            let state = match paths.len() {
                1 => self.inspect_list(daughters[*index], path),
                _ => ListState::DiffersBetweenDaughters,
            };
            describe_list_clash(self.grammar, path, state)
        });
        TypeClash {
            paths: paths.iter().map(|(index, path)| (*index, robust.format_path(path))).collect(),
            description,
            operands: trace_clash_operands(
                robust,
                self.definitions,
                self.strings,
                participants,
                clash,
            ),
        }
    }

    /// Returns the state of the list at `path` in the sign of `daughter`, outside any rule.
    fn inspect_list(&self, daughter: &Derivation, path: &[Feature]) -> ListState {
        let mut robust = RobustUnifier::new(self.grammar);
        let sign = self.replay_with_root(&mut robust, daughter, None, &mut Vec::new());
        let list = sign.and_then(|(step, _)| robust.unifier.find_value(step.top, path));
        list.map_or(ListState::Unspecified, |list| {
            ListState::from_type(self.grammar, robust.unifier.get_type(list))
        })
    }

    fn replay_with_root(
        &self,
        robust: &mut RobustUnifier,
        tree: &Derivation,
        root: Option<usize>,
        participants: &mut Participants<'a>,
    ) -> Option<(ReplayedStep, Cost)> {
        robust.clear();
        let mut strategy = ReplayStrategy {
            replay: self,
            robust,
            participants,
            cost: 0,
            deleted_arcs: Vec::new(),
            earlier_clash_count: None,
        };
        let step = rebuild_sign(self.grammar, self.lattice, &mut strategy, tree)?;
        let cost = strategy.cost;
        let Some(root) = root.map(|root| &self.grammar.instances()[root]) else {
            return Some((step, cost));
        };
        let (top, earlier_clash_count) = (step.top, robust.clashes.len());
        let condition = robust.load_root(root);
        participants.push(ProvenanceRoot {
            name: &root.name,
            definitions: self.definitions.find_instance(&root.name, root.location).collect(),
            cell: condition,
            deleted_arcs: Vec::new(),
        });
        let root_cost = robust.unify(condition, top, self.max_step_cost)?;
        Some((ReplayedStep { top, slots: vec![top], earlier_clash_count }, cost + root_cost))
    }
}

/// Resolves clashes at a cost, and records each entry and rule that it loads.
struct ReplayStrategy<'a, 'b> {
    replay: &'b DerivationReplay<'a>,
    robust: &'b mut RobustUnifier,
    participants: &'b mut Participants<'a>,
    /// The total cost of the clashes so far.
    cost: Cost,
    /// The deleted arcs of the rule that is being applied.
    deleted_arcs: Vec<(Feature, UnifierCell)>,
    /// While a rule is being applied, the number of clashes before it was loaded.
    earlier_clash_count: Option<usize>,
}

impl RebuildStrategy<'_> for ReplayStrategy<'_, '_> {
    type Output = ReplayedStep;

    fn unifier(&mut self) -> &mut Unifier {
        &mut self.robust.unifier
    }

    fn load_rule(&mut self, grammar: &Grammar, rule: RuleId) -> Option<NodeCells> {
        let rule = load_unrestricted_rule(grammar, grammar.rule(rule), self.unifier())?;
        self.deleted_arcs = rule.deleted_arcs;
        self.earlier_clash_count = Some(self.robust.clashes.len());
        Some([rule.top].into_iter().chain(rule.slots).collect())
    }

    fn unify_daughter(&mut self, slot: UnifierCell, daughter: ReplayedStep) -> bool {
        let cost = self.robust.unify(slot, daughter.top, self.replay.max_step_cost);
        self.cost += cost.unwrap_or(0);
        cost.is_some()
    }

    fn finish_node(&mut self, tree: &Derivation, cells: &[UnifierCell]) -> Option<ReplayedStep> {
        let DerivationReplay { grammar, definitions, .. } = self.replay;
        let location = match tree.label {
            EdgeLabel::Word { entry, .. } => grammar.entry(entry).location(),
            EdgeLabel::Rule(rule) => grammar.rule(rule).instance.location,
            EdgeLabel::Glue | EdgeLabel::Gap => return None,
        };
        let name = self.replay.get_name(tree);
        self.participants.push(ProvenanceRoot {
            name,
            definitions: definitions.find_instance(name, location).collect(),
            cell: cells[0],
            deleted_arcs: std::mem::take(&mut self.deleted_arcs),
        });
        let earlier_clash_count =
            self.earlier_clash_count.take().unwrap_or(self.robust.clashes.len());
        Some(ReplayedStep { top: cells[0], slots: cells[1..].to_vec(), earlier_clash_count })
    }
}

pub(super) struct UnrestrictedRule {
    pub top: UnifierCell,
    pub slots: Vec<UnifierCell>,
    /// The arcs of the deleted daughters, which have been removed from `top`.
    pub deleted_arcs: Vec<(Feature, UnifierCell)>,
}

/// Loads `rule` and retains its deleted arcs, through which its definitions constrain its
/// daughters.
pub(super) fn load_unrestricted_rule(
    grammar: &Grammar,
    rule: &GrammarRule,
    unifier: &mut Unifier,
) -> Option<UnrestrictedRule> {
    let top = unifier.load(grammar.get_structure(&rule.instance));
    let slots =
        (0..rule.arity()).map(|index| unifier.find_value(top, &get_daughter_path(grammar, index)?));
    let slots = slots.collect::<Option<_>>()?;
    let deleted = grammar.config().deleted_daughters.value.resolve(grammar.signature());
    let hidden =
        deleted.iter().filter_map(|&feature| Some((feature, unifier.find_value(top, &[feature])?)));
    let hidden = hidden.collect();
    unifier.remove_features(top, &deleted).then_some(UnrestrictedRule {
        top,
        slots,
        deleted_arcs: hidden,
    })
}

fn is_cyclic(robust: &mut RobustUnifier, step: &ReplayedStep) -> bool {
    let mut cells = step.slots.iter().chain([&step.top]);
    cells.any(|&cell| robust.unifier.freeze(cell, &Restrictor::NONE).is_none())
}
