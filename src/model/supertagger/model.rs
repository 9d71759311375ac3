//! The serialised supertag model.

use std::ops::Range;

use itertools::Itertools;

use super::acquired::WordCounts;
use super::candidates::TokenCandidates;
use super::inventory::SupertagInventory;
use super::stages::{predict_by_decision_list, predict_pos, predict_supertags};
use crate::error::{Error, Result};
use crate::ml::RowTable;

/// The version of the byte layout and of the feature templates.
const FORMAT_VERSION: u32 = 1;

/// The sections of a supertag model, in their stored order.
pub struct SupertagSections<T> {
    /// One name per line.
    pub label_names: T,
    pub acquired_entries: T,
    pub word_counts: T,
    pub decision_list: T,
    pub pos_weights: T,
    pub supertag_weights: T,
}

impl SupertagSections<&[u8]> {
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = FORMAT_VERSION.to_le_bytes().to_vec();
        for section in [
            self.label_names,
            self.acquired_entries,
            self.word_counts,
            self.decision_list,
            self.pos_weights,
            self.supertag_weights,
        ] {
            bytes.extend((section.len() as u32).to_le_bytes());
            bytes.extend(section);
        }
        bytes
    }
}

pub struct SupertagModel {
    bytes: Box<[u8]>,
    sections: SupertagSections<Range<usize>>,
}

impl SupertagModel {
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let read_u32 =
            |offset: usize| Some(u32::from_le_bytes(*bytes.get(offset..)?.first_chunk()?));
        if read_u32(0) != Some(FORMAT_VERSION) {
            let error = Error::new("this model's supertagger is from another version of Headward");
            return Err(error.with_help("train the model again"));
        }
        let mut offset = 4;
        let mut next_section = || {
            let start = offset + 4;
            offset = read_u32(offset)
                .and_then(|length| start.checked_add(length as usize))
                .filter(|&end| end <= bytes.len())
                .ok_or_else(|| Error::new("this model's supertagger is truncated"))?;
            Ok::<_, Error>(start..offset)
        };
        let sections = SupertagSections {
            label_names: next_section()?,
            acquired_entries: next_section()?,
            word_counts: next_section()?,
            decision_list: next_section()?,
            pos_weights: next_section()?,
            supertag_weights: next_section()?,
        };
        Ok(Self { bytes: bytes.into(), sections })
    }

    fn get_text(&self, section: &Range<usize>) -> &str {
        std::str::from_utf8(&self.bytes[section.clone()]).unwrap_or_default()
    }

    fn get_table(&self, section: &Range<usize>) -> RowTable<'_> {
        RowTable::new(&self.bytes[section.clone()])
    }

    pub fn label_names(&self) -> impl Iterator<Item = &str> {
        self.get_text(&self.sections.label_names).lines()
    }

    pub fn acquired_entries(&self) -> &str {
        self.get_text(&self.sections.acquired_entries)
    }

    pub fn word_counts(&self) -> WordCounts<'_> {
        WordCounts(self.get_table(&self.sections.word_counts))
    }

    /// Returns, for each of `tokens`, the probabilities of the supertags of all its candidates.
    pub fn predict_probabilities(
        &self,
        tokens: &[TokenCandidates],
        inventory: &SupertagInventory,
    ) -> Vec<Vec<f32>> {
        let forms = tokens.iter().map(|token| token.form).collect_vec();
        let list_predictions =
            predict_by_decision_list(self.get_table(&self.sections.decision_list), &forms);
        let pos_weights = self.get_table(&self.sections.pos_weights);
        let pos_predictions =
            predict_pos(pos_weights, tokens, &forms, &list_predictions, inventory);
        let supertag_weights = self.get_table(&self.sections.supertag_weights);
        predict_supertags(supertag_weights, tokens, &forms, &pos_predictions, inventory)
    }
}
