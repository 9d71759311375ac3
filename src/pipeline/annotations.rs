//! Annotates the tokens of a sentence with dependencies, lemmas and located relations.

use std::ops::Range;
use std::sync::Arc;

use super::analysis::{Analysis, Status};
use super::reading::{Reading, ReadingStream};
use crate::engine::forest::{Derivation, EdgeLabel};
use crate::engine::semantics::Relation;
use crate::formats::corpus::conllu::ConlluSentence;

/// A relation with the character offsets of its two tokens, as in [`Analysis::token_spans`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LocatedRelation {
    pub relation: Relation,
    pub predicate_span: Range<usize>,
    pub argument_span: Range<usize>,
    /// Whether it is due to extraction, a relative clause, control or raising. `None` if the grammar
    /// declares no conversion to dependencies.
    pub is_long_distance: Option<bool>,
}

impl Analysis {
    /// Returns the dependencies of the best reading. Without a reading, the tree joins the bare
    /// tokens. Returns `None` if there is no token or the grammar declares no conversion.
    pub fn dependencies(&self) -> Option<ConlluSentence> {
        self.best().and_then(Reading::dependencies).or_else(|| self.convert_fragments(&[], &[]))
    }

    /// Returns what `--format conllu` prints for the sentence with the one-based `sentence_number`:
    /// a block for each reading, or one for [`Analysis::dependencies`] if there is none.
    pub fn conllu(&self, sentence_number: usize) -> String {
        self.to_conllu_with(&mut self.readings(), sentence_number, self.readings().len() > 1)
    }

    /// Like [`Analysis::conllu`], for `readings`. With `numbers_readings`, each id ends in a rank.
    pub(crate) fn to_conllu_with(
        &self,
        readings: ReadingStream,
        sentence_number: usize,
        numbers_readings: bool,
    ) -> String {
        let format_block = |mut sentence: ConlluSentence, reading: Option<Reading>| {
            let rank = reading.map(Reading::rank);
            let suffix = rank.filter(|_| numbers_readings);
            let suffix = suffix.map(|rank| format!("-{}", rank + 1)).unwrap_or_default();
            let starts_paragraph = self.position.is_some_and(|position| position.starts_paragraph);
            let comments = [
                (starts_paragraph && rank.unwrap_or(0) == 0).then(|| "newpar".into()),
                Some(format!("sent_id = {sentence_number}{suffix}")),
                Some(format!("text = {}", sentence.text())),
                (self.status != Status::Ok).then(|| format!("status = {}", self.status)),
                self.count.as_ref().map(|count| format!("readings = {count}")),
                reading
                    .and_then(Reading::probability)
                    .map(|value| format!("probability = {value}")),
            ];
            sentence.comments = comments.into_iter().flatten().collect();
            sentence.to_string()
        };
        let text: String = readings
            .filter_map(|reading| Some(format_block(reading.dependencies()?, Some(reading))))
            .collect();
        if !text.is_empty() {
            return text;
        }
        self.dependencies().map(|sentence| format_block(sentence, None)).unwrap_or_default()
    }

    fn convert_fragments(
        &self,
        fragments: &[Arc<Derivation>],
        relations: &[Relation],
    ) -> Option<ConlluSentence> {
        let (converter, model) =
            (self.parser.converter()?, self.parser.ranker().conversion_model().ok()?);
        converter.to_full_dependencies(fragments, &self.list_surface_words(), relations, model)
    }
}

impl Reading<'_> {
    /// Returns Universal Dependencies, if the grammar declares a conversion to them.
    pub fn dependencies(self) -> Option<ConlluSentence> {
        self.parser().converter()?;
        let relations = self.arguments().unwrap_or_default().relations();
        self.analysis.convert_fragments(&self.list_fragments(), &relations)
    }

    /// Returns the lemma of each token: that of [`Reading::dependencies`] or else the stem of its
    /// lexical entry. A token that has neither is its own lemma.
    pub fn lemmas(self) -> Vec<String> {
        let mut lemmas = self.analysis.tokens.clone();
        for node in self.derivation().preorder() {
            if let EdgeLabel::Word { entry, .. } = node.label
                && let entry = self.parser().grammar().entry(entry)
                && !entry.is_generic()
                && let Some(tokens) = lemmas.get_mut(node.start as usize..node.end as usize)
            {
                tokens.iter_mut().zip(entry.stem()).for_each(|(lemma, stem)| *lemma = stem.into());
            }
        }
        let sentence = self.analysis.convert_fragments(&self.list_fragments(), &[]);
        for (lemma, word) in lemmas.iter_mut().zip(sentence.unwrap_or_default().words) {
            if !word.lemma.is_empty() {
                *lemma = word.lemma;
            }
        }
        lemmas
    }

    /// Returns the relations of [`Reading::arguments`], with their offsets and distances.
    pub fn located_relations(self) -> Option<Vec<LocatedRelation>> {
        Some(self.locate_relations(self.arguments()?.relations()))
    }

    pub(super) fn locate_relations(self, relations: Vec<Relation>) -> Vec<LocatedRelation> {
        let spans = self.analysis.token_spans();
        let get_span = |index: usize| spans.get(index).cloned().unwrap_or_default();
        let distances = self.parser().converter().and_then(|converter| {
            converter.mark_long_distance(&self.list_fragments(), &self.analysis.tokens, &relations)
        });
        let locate = |(index, relation): (usize, Relation)| LocatedRelation {
            predicate_span: get_span(relation.predicate),
            argument_span: get_span(relation.argument),
            is_long_distance: distances.as_ref().map(|distances| distances[index]),
            relation,
        };
        relations.into_iter().enumerate().map(locate).collect()
    }
}
