//! Induced indicators: templates whose slots are filled with the labels seen in training.
//!
//! Argument structures are closed, so a predicate unifies with exactly one indicator of each shape,
//! the one with its own labels. Hashing those labels replaces unification.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::structure::{LabelledPredicate, LabelledStructure};
use crate::ml::{FeatureSink, NamedTemplate, Symbol, add_features};
use crate::model::feature_group::FeatureGroup;

/// The shapes of the indicators that a model induces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum IndicatorShapes {
    /// A predicate and its direct arguments, labelled by part of speech.
    #[serde(rename = "tags")]
    Tags,
    /// A predicate and its direct arguments, labelled by surface word.
    #[serde(rename = "words")]
    Words,
    #[serde(rename = "tags-and-words")]
    TagsAndWords,
    /// Both of those, single roles that mix words, tags and senses, and chains of two roles.
    #[serde(rename = "deep")]
    Deep,
}

const TAG_FRAME: NamedTemplate = FeatureGroup::Indicators.template("TAG (role TAG)*");
const WORD_FRAME: NamedTemplate = FeatureGroup::Indicators.template("WORD (role WORD)*");
const MIXED_FRAME: NamedTemplate = FeatureGroup::Indicators.template("WORD (role TAG)*");

/// Adds the indicators of `shapes` that unify with the predicate at `predicate_index`.
pub fn add_induced_indicators(
    shapes: IndicatorShapes,
    structure: &LabelledStructure,
    predicate_index: usize,
    sink: &mut impl FeatureSink,
) {
    let head = &structure.predicates[predicate_index];
    let mut add_frame = |template,
                         head_label: Symbol,
                         get_label: fn(&LabelledPredicate) -> Symbol| {
        let roles =
            structure.get_arguments(head).flat_map(|(role, argument)| [role, get_label(argument)]);
        sink.add_feature(
            template,
            &[head_label].into_iter().chain(roles).collect::<SmallVec<_, 8>>(),
        );
    };
    if shapes != IndicatorShapes::Words {
        add_frame(TAG_FRAME, head.tag, |argument| argument.tag);
    }
    if shapes != IndicatorShapes::Tags {
        add_frame(WORD_FRAME, head.word, |argument| argument.word);
    }
    if shapes != IndicatorShapes::Deep {
        return;
    }
    add_frame(MIXED_FRAME, head.word, |argument| argument.tag);
    for (role, argument) in structure.get_arguments(head) {
        add_features!(sink, FeatureGroup::Indicators;
            "head.name role filler.name " => [head.name, role, argument.name],
            "head.name role filler.tag " => [head.name, role, argument.tag],
            "head.tag role filler.name " => [head.tag, role, argument.name],
            "head.tag role filler.tag " => [head.tag, role, argument.tag],
        );
        if head.sense != Symbol::NONE {
            add_features!(sink, FeatureGroup::Indicators;
                "head.sense role filler.name " => [head.sense, role, argument.name],
                "head.sense role filler.tag " => [head.sense, role, argument.tag],
            );
        }
        if argument.sense != Symbol::NONE {
            add_features!(sink, FeatureGroup::Indicators;
                "head.name role filler.sense " => [head.name, role, argument.sense],
            );
        }
        for (inner_role, inner) in structure.get_arguments(argument) {
            add_features!(sink, FeatureGroup::Indicators;
                "head.name role filler.tag inner_role inner.tag " =>
                    [head.name, role, argument.tag, inner_role, inner.tag],
                "head.name role filler.name inner_role inner.tag " =>
                    [head.name, role, argument.name, inner_role, inner.tag],
            );
        }
    }
}
