//! Finds rules that can never apply, because no entry and no applicable rule unifies with one of
//! their daughters.

use itertools::Itertools;

use super::constraint_sources::trace_clash_operands;
use super::costs::Cost;
use super::definitions::DefinitionIndex;
use super::replay::load_unrestricted_rule;
use super::robust_unifier::{RobustUnifier, format_type_name};
use super::value_producers::ValueProducers;
use crate::Error;
use crate::engine::grammar::{EntryId, Grammar, GrammarRule, ProvenanceRoot, RuleId};
use crate::engine::tfs::{Restrictor, Unifier, UnifierCell};
use crate::engine::types::TypeId;
use crate::formats::tdl::Span;

/// In a lexicon with more entries, each lexical type represents its entries.
const MAX_ENTRIES: usize = 2000;
const MAX_COST: Cost = 100;

/// An entry, lexical type or rule whose sign can be a daughter.
#[derive(Clone, Copy)]
enum SignProducer {
    Entry(EntryId),
    LexicalType(TypeId),
    Rule(RuleId),
}

impl SignProducer {
    fn load_sign(self, grammar: &Grammar, unifier: &mut Unifier) -> Option<UnifierCell> {
        match self {
            Self::Entry(entry) => grammar.entry(entry).load(unifier),
            Self::LexicalType(type_id) => Some(unifier.create_node(type_id)),
            Self::Rule(rule) => Some(grammar.load_rule(rule, unifier)[0]),
        }
    }

    fn get_name_and_location(self, grammar: &Grammar) -> (&str, Span) {
        match self {
            Self::Entry(entry) => (grammar.entry(entry).name(), grammar.entry(entry).location()),
            Self::LexicalType(type_id) => (grammar.hierarchy().name(type_id), Span::default()),
            Self::Rule(rule) => (grammar.rule(rule).name(), grammar.rule(rule).instance.location),
        }
    }
}

/// A rule and the index of one of its daughters.
pub(super) type DaughterSlot = (RuleId, usize);

/// Returns the cost of unifying the sign of `producer` with a slot, or `None` above `max_cost`.
fn compute_slot_cost(
    robust: &mut RobustUnifier,
    (rule, position): DaughterSlot,
    producer: SignProducer,
    max_cost: Cost,
) -> Option<Cost> {
    let grammar = robust.grammar.clone();
    let is_phrase =
        matches!(producer, SignProducer::Rule(other) if !grammar.rule(other).is_lexical);
    if is_phrase && grammar.rule(rule).is_lexical {
        return None;
    }
    robust.clear();
    let slot = grammar.load_rule(rule, &mut robust.unifier)[1 + position];
    let sign = producer.load_sign(&grammar, &mut robust.unifier)?;
    robust.unify(slot, sign, max_cost)
}

/// Returns the slots that no producer fills, and the producers: the lexicon and the applicable
/// rules.
fn find_unfilled_slots(robust: &mut RobustUnifier) -> (Vec<DaughterSlot>, Vec<SignProducer>) {
    let grammar = robust.grammar.clone();
    let mut producers = if grammar.entries().len() <= MAX_ENTRIES {
        grammar.entries().map(SignProducer::Entry).collect_vec()
    } else {
        let types = grammar.entries().map(|entry| grammar.entry(entry).lexical_type());
        types.unique().map(SignProducer::LexicalType).collect()
    };
    let slots = grammar
        .rules()
        .flat_map(|(id, rule)| (0..rule.arity()).map(move |position| (id, position)));
    let mut unfilled_slots = slots.collect_vec();
    let mut next_index = 0;
    while let Some(&producer) = producers.get(next_index) {
        let is_filled =
            |slot: &mut DaughterSlot| compute_slot_cost(robust, *slot, producer, 0).is_some();
        let filled_rules =
            unfilled_slots.extract_if(.., is_filled).map(|slot| slot.0).dedup().collect_vec();
        let applicable_rules = filled_rules
            .into_iter()
            .filter(|&rule| unfilled_slots.iter().all(|slot| slot.0 != rule));
        producers.extend(applicable_rules.map(SignProducer::Rule));
        next_index += 1;
    }
    (unfilled_slots, producers)
}

/// Returns another inapplicable rule whose mother would fill `slot`.
fn find_blocking_rule(
    robust: &mut RobustUnifier,
    unfilled_slots: &[DaughterSlot],
    slot: DaughterSlot,
) -> Option<RuleId> {
    let mut dead_rules =
        unfilled_slots.iter().map(|other| other.0).filter(|&other| other != slot.0);
    dead_rules
        .find(|&other| compute_slot_cost(robust, slot, SignProducer::Rule(other), 0).is_some())
}

/// Returns the slots that would stay unfilled even if every rule were applicable.
pub(super) fn find_dead_slots(robust: &mut RobustUnifier) -> Vec<DaughterSlot> {
    let (unfilled_slots, _) = find_unfilled_slots(robust);
    unfilled_slots
        .iter()
        .copied()
        .filter(|&slot| find_blocking_rule(robust, &unfilled_slots, slot).is_none())
        .collect()
}

pub(super) fn find_dead_rules(grammar: &Grammar, definitions: &DefinitionIndex) -> Vec<Error> {
    let mut robust = RobustUnifier::new(grammar);
    let (unfilled_slots, producers) = find_unfilled_slots(&mut robust);

    // Rules that are only blocked by another rule are reported after the root causes.
    let (mut causes, mut consequences) = (Vec::new(), Vec::new());
    for &slot @ (id, position) in unfilled_slots.iter().unique_by(|slot| slot.0) {
        let rule = grammar.rule(id);
        let daughter = describe_daughter(rule, position);
        let create_warning = |reason: String| {
            definitions.create_warning(
                rule.instance.location,
                format!("the rule `{}` can never apply: {reason}", rule.name()),
            )
        };
        match find_blocking_rule(&mut robust, &unfilled_slots, slot) {
            Some(other) => {
                let other = grammar.rule(other).name();
                consequences.push(create_warning(format!(
                    "{daughter} needs `{other}`, which never applies"
                )));
            }
            None => {
                let costs = producers.iter().filter_map(|&producer| {
                    Some((compute_slot_cost(&mut robust, slot, producer, MAX_COST)?, producer))
                });
                let nearest = costs.min_by_key(|(cost, _)| *cost);
                let help = nearest.and_then(|(_, producer)| {
                    describe_nearest_producer(&mut robust, definitions, slot, producer)
                });
                let warning = create_warning(format!("nothing fits {daughter}"));
                causes.push(help.into_iter().fold(warning, Error::with_help));
            }
        }
    }
    let applicable_rules = producers.iter().filter_map(|producer| match producer {
        SignProducer::Rule(rule) => Some(*rule),
        _ => None,
    });
    let words = producers
        .iter()
        .filter(|producer| !matches!(producer, SignProducer::Rule(_)))
        .filter_map(|word| {
            robust.clear();
            let cell = word.load_sign(grammar, &mut robust.unifier)?;
            robust.unifier.freeze(cell, &Restrictor::NONE)
        });
    let mut value_producers =
        ValueProducers::new(grammar, words.collect(), applicable_rules.clone());
    causes.extend(applicable_rules.filter_map(|id| {
        let (rule, (position, required_type, path)) =
            (grammar.rule(id), value_producers.find_unproduced_value(id)?);
        let (name, daughter) = (rule.name(), describe_daughter(rule, position));
        let (required_type, path) = (
            format_type_name(grammar, &grammar.create_string_table(), required_type),
            robust.format_path(&path),
        );
        let reason =
            format!("{daughter} needs `{required_type}` at {path}, which no entry or rule gives");
        let message = format!("the rule `{name}` can never apply: {reason}");
        Some(definitions.create_warning(rule.instance.location, message))
    }));
    causes.append(&mut consequences);
    causes
}

fn describe_daughter(rule: &GrammarRule, position: usize) -> String {
    match rule.arity() {
        1 => "its daughter".into(),
        _ => format!("its daughter {}", position + 1),
    }
}

/// Describes the clashes between `slot` and `nearest`, with their source lines.
fn describe_nearest_producer(
    robust: &mut RobustUnifier,
    definitions: &DefinitionIndex,
    slot: DaughterSlot,
    nearest: SignProducer,
) -> Option<String> {
    let grammar = robust.grammar.clone();
    robust.clear();
    let rule = grammar.rule(slot.0);
    let loaded_rule = load_unrestricted_rule(&grammar, rule, &mut robust.unifier)?;
    let sign = nearest.load_sign(&grammar, &mut robust.unifier)?;
    robust.unify(loaded_rule.slots[slot.1], sign, MAX_COST)?;
    let (name, location) = nearest.get_name_and_location(&grammar);
    let participants = [
        ProvenanceRoot {
            name: rule.name(),
            definitions: definitions.find_instance(rule.name(), rule.instance.location).collect(),
            cell: loaded_rule.top,
            deleted_arcs: loaded_rule.deleted_arcs,
        },
        ProvenanceRoot {
            name,
            definitions: definitions.find_instance(name, location).collect(),
            cell: sign,
            deleted_arcs: Vec::new(),
        },
    ];
    let strings = grammar.create_string_table();
    let mut clashes = robust.clashes.iter().map(|clash| {
        let [left, right] =
            trace_clash_operands(robust, definitions, &strings, &participants, clash).map(
                |operand| {
                    let line = operand.sources.first().map(|source| format!(" ({})", source.line));
                    format!("`{}`{}", operand.name, line.unwrap_or_default())
                },
            );
        let path = robust.unifier.find_path(sign, clash.cell).filter(|path| !path.is_empty());
        let path = path.map(|path| robust.format_path(&path));
        format!("{left} clashes with {right} at {}", path.as_deref().unwrap_or("the top"))
    });
    Some(format!("`{name}` comes nearest, but {}", clashes.join(", and ")))
}
