//! Scores the arcs of a step against a gold dependency tree.

use smallvec::SmallVec;

use super::arcs::{ArcTemplate, AttachmentSites, TokenArc};
use super::rules::DependencyRules;
use crate::formats::corpus::conllu::{ConlluWord, strip_subtype};
use crate::model::conversion::case_table::select_best_choice;
use crate::model::conversion::flags::CategoryFlags;
use crate::model::conversion::oracle::{GoldScorer, OracleConstituent};
use crate::model::conversion::steps::ConversionStep;

const HEAD_SCORE: i32 = 16;
/// Added to [`HEAD_SCORE`] if the label matches too.
const LABEL_SCORE: i32 = 5;
const ALTERNATIVE_LABEL_PENALTY: i32 = 2;
const TAG_SCORE: i32 = 2;

pub struct GoldDependencies<'a> {
    pub rules: &'a DependencyRules,
    /// Their `head` fields are one-based, with 0 for the root.
    pub words: &'a [ConlluWord],
}

impl GoldDependencies<'_> {
    pub(super) fn score_template(
        &self,
        template: &ArcTemplate,
        daughters: &[AttachmentSites],
    ) -> i32 {
        template.instantiate_arcs(daughters).map(|arc| self.score_arc(&arc)).sum()
    }

    fn score_arc(&self, arc: &TokenArc) -> i32 {
        // Punctuation is attached after conversion, so its declared head does not matter.
        if let Some(label) = self.rules.scheme.get_punctuation_label()
            && self.words[arc.dependent].relation == label
            && arc.head.is_some()
        {
            return HEAD_SCORE + LABEL_SCORE * i32::from(arc.label() == label);
        }
        let is_stranded = |label| self.rules.is_stranded_label(label);
        if let Some(gap) = arc.head
            && arc.fills_gap
            && is_stranded(arc.label())
        {
            return (HEAD_SCORE + LABEL_SCORE)
                * i32::from(self.words[gap].head == arc.dependent + 1);
        }
        // A stranded word is scored by the arc of the preceding filler on which it depends.
        let mut expected = &self.words[arc.dependent];
        let follows_head = (1..=arc.dependent).contains(&expected.head);
        if follows_head && is_stranded(&expected.relation) && !is_stranded(arc.label()) {
            expected = &self.words[expected.head - 1];
        }
        let has_gold_head = match arc.head {
            None => expected.head == 0,
            Some(head) if expected.head == head + 1 => true,
            // The arc will be raised to the gold head, provided that `head` gets its gold arc.
            Some(head) => {
                self.words[head].head == expected.head
                    && self.rules.is_raised(&self.words[head].relation, arc.label())
            }
        };
        if !has_gold_head {
            return 0;
        }
        match arc
            .labels
            .split('/')
            .position(|label| strip_subtype(label) == expected.universal_relation())
        {
            None => HEAD_SCORE,
            Some(0) => HEAD_SCORE + LABEL_SCORE,
            Some(_) => HEAD_SCORE + LABEL_SCORE - ALTERNATIVE_LABEL_PENALTY,
        }
    }
}

impl GoldScorer for GoldDependencies<'_> {
    type State = AttachmentSites;

    fn create_token_state(&self, token_index: usize) -> AttachmentSites {
        AttachmentSites::from_token(token_index)
    }

    fn score_tag(&self, token_index: usize, tag: &str, flags: CategoryFlags) -> i32 {
        TAG_SCORE
            * i32::from(self.words[token_index].upos == self.rules.find_universal_tag(tag, flags))
    }

    fn score_step(
        &self,
        step: ConversionStep,
        daughters: &[OracleConstituent<AttachmentSites>],
    ) -> (AttachmentSites, i32) {
        let sites: SmallVec<AttachmentSites, 2> =
            daughters.iter().map(|daughter| daughter.state).collect();
        let choices =
            self.rules.templates.find_choices(step, &OracleConstituent::collect_flags(daughters));
        let (index, score) =
            select_best_choice(choices, |template| self.score_template(template, &sites));
        let template = choices.get(index).map_or(ArcTemplate::DEFAULT, |choice| &choice.action);
        (template.compute_mother_sites(&sites), score)
    }

    fn max_score(&self) -> i32 {
        (HEAD_SCORE + LABEL_SCORE + TAG_SCORE) * self.words.len() as i32
    }
}
