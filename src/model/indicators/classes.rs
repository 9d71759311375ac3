//! Word classes, and the induced indicators that test them or span three predicates.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::structure::{LabelledPredicate, LabelledStructure};
use crate::ml::{FeatureSink, Symbol, SymbolTable, add_features};
use crate::model::feature_group::FeatureGroup;

/// A partition of frequent words, learned from a corpus.
#[derive(Default)]
pub struct WordClasses {
    /// A class is named after its first word.
    names: Vec<String>,
    indices: FxHashMap<Symbol, usize>,
}

impl WordClasses {
    /// `text` has one class a line, as lower-case words that are separated by tabs.
    pub fn parse(text: &str) -> Self {
        let mut classes = Self::default();
        for (index, line) in text.lines().enumerate() {
            classes.names.push(format!("~{}", line.split('\t').next().unwrap_or_default()));
            classes.indices.extend(line.split('\t').map(|word| (Symbol::from_text(word), index)));
        }
        classes
    }

    /// Returns the class of each predicate of `structure`. Without one, it is the predicate's tag.
    pub fn classify_predicates(
        &self,
        structure: &LabelledStructure,
        symbols: &SymbolTable,
    ) -> Vec<Symbol> {
        let classify = |predicate: &LabelledPredicate| match self.indices.get(&predicate.word) {
            Some(&index) => symbols.intern(&self.names[index]),
            None => predicate.tag,
        };
        structure.predicates.iter().map(classify).collect()
    }
}

#[derive(Clone, Copy)]
struct PredicateLabels {
    name: Symbol,
    tag: Symbol,
    class: Symbol,
}

/// Adds the indicators that unify with the predicate at `head_index`, given the `classes` of all.
pub fn add_class_indicators(
    structure: &LabelledStructure,
    classes: &[Symbol],
    head_index: usize,
    sink: &mut impl FeatureSink,
) {
    let get_labels = |index: usize| {
        let LabelledPredicate { name, tag, .. } = structure.predicates[index];
        PredicateLabels { name, tag, class: classes[index] }
    };
    let (head, arguments) = (get_labels(head_index), &structure.predicates[head_index].arguments);
    add_features!(sink, FeatureGroup::Indicators; "head.name head.tag" => [head.name, head.tag]);
    for &(role, filler_index) in arguments {
        let filler = get_labels(filler_index);
        add_features!(sink, FeatureGroup::Indicators;
            "head.name role filler.class" => [head.name, role, filler.class],
            "head.class role filler.name" => [head.class, role, filler.name],
            "head.class role filler.class" => [head.class, role, filler.class],
        );
        for &(inner_role, inner_index) in &structure.predicates[filler_index].arguments {
            let inner = get_labels(inner_index);
            add_features!(sink, FeatureGroup::Indicators;
                "head.tag role filler.tag inner_role inner.tag" =>
                    [head.tag, role, filler.tag, inner_role, inner.tag],
                "head.name role filler.class inner_role inner.class" =>
                    [head.name, role, filler.class, inner_role, inner.class],
            );
            for &(shared_role, _) in arguments.iter().filter(|(_, index)| *index == inner_index) {
                add_features!(sink, FeatureGroup::Indicators;
                    "head.name shared_role = role inner_role" =>
                        [head.name, shared_role, role, inner_role],
                    "head.tag shared_role = role filler.tag inner_role" =>
                        [head.tag, shared_role, role, filler.tag, inner_role],
                );
            }
        }
    }
    for [&(role, first), &(other_role, second)] in arguments.iter().array_combinations() {
        let (first, second) = (get_labels(first), get_labels(second));
        add_features!(sink, FeatureGroup::Indicators;
            "head.name role other_role first.class second.class" => [head.name, role, other_role, first.class, second.class],
            "head.name role other_role first.name second.class" => [head.name, role, other_role, first.name, second.class],
            "head.name role other_role first.class second.name" => [head.name, role, other_role, first.class, second.name],
            "head.name role other_role first.name second.tag" => [head.name, role, other_role, first.name, second.tag],
            "head.name role other_role first.tag second.name" => [head.name, role, other_role, first.tag, second.name],
        );
        // These indicators have one reentrant value for the labels of both arguments.
        if first.class == second.class {
            add_features!(sink, FeatureGroup::Indicators;
                "head.name role other_role first.class = second.class" => [head.name, role, other_role]);
        }
        if first.name == second.name {
            add_features!(sink, FeatureGroup::Indicators;
                "head.name role other_role first.name = second.name" => [head.name, role, other_role]);
        }
    }
}
