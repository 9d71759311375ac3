//! Instantiates evidence templates in the context of a target token.

use std::cell::OnceCell;

use itertools::Itertools;

use super::evidence::{EvidenceCondition, EvidenceTemplate, TokenLayer, TokenSelector};
use super::vocabulary::ContextVocabulary;
use crate::formats::senseval::SenseToken;

/// The maximum distance in tokens at which `[<]` and `[>]` match.
const MAX_NEAREST_DISTANCE: isize = 6;

/// The tokens around a target, with a cache of their layer values.
pub(super) struct TargetContext<'a> {
    tokens: &'a [SenseToken],
    target: usize,
    vocabulary: &'a ContextVocabulary,
    layer_values: Vec<[OnceCell<Option<String>>; TokenLayer::COUNT]>,
}

impl<'a> TargetContext<'a> {
    pub fn new(tokens: &'a [SenseToken], target: usize, vocabulary: &'a ContextVocabulary) -> Self {
        Self { tokens, target, vocabulary, layer_values: vec![Default::default(); tokens.len()] }
    }

    /// Returns the distinct evidence strings that instantiate `template` in this context.
    pub fn extract_evidence(&self, template: &EvidenceTemplate) -> Vec<String> {
        let mut evidence = vec![String::new()];
        for (index, &condition) in template.conditions.iter().enumerate() {
            let condition_text = format!("{}{condition}=", if index == 0 { "" } else { " " });
            evidence = evidence
                .iter()
                .cartesian_product(self.collect_values(condition))
                .map(|(prefix, value)| [prefix, condition_text.as_str(), value].concat())
                .collect();
        }
        evidence
    }

    fn resolve_offset(&self, offset: isize) -> Option<usize> {
        self.target.checked_add_signed(offset).filter(|&index| index < self.tokens.len())
    }

    fn get_value(&self, layer: TokenLayer, offset: isize) -> Option<&str> {
        let index = self.resolve_offset(offset)?;
        self.layer_values[index][layer as usize]
            .get_or_init(|| layer.compute_value(&self.tokens[index], self.vocabulary))
            .as_deref()
    }

    fn collect_values(
        &self,
        EvidenceCondition { layer, selector }: EvidenceCondition,
    ) -> Vec<&str> {
        match selector {
            // An offset beyond the text boundary has the empty value, which is evidence too.
            TokenSelector::Offset(offset) if self.resolve_offset(offset.into()).is_none() => {
                vec![""]
            }
            TokenSelector::Offset(offset) => Vec::from_iter(self.get_value(layer, offset.into())),
            TokenSelector::Range(first, last) => (first..=last)
                .filter(|&offset| offset != 0)
                .filter_map(|offset| self.get_value(layer, offset.into()))
                .sorted()
                .dedup()
                .collect(),
            TokenSelector::Nearest(direction) => Vec::from_iter(
                (1..=MAX_NEAREST_DISTANCE)
                    .find_map(|distance| self.get_value(layer, distance * isize::from(direction))),
            ),
        }
    }
}
