//! Replays the decisions of a treebank against another version of its grammar.

use itertools::Itertools;
use serde::Serialize;

use super::decisions::{DiscriminantChoice, update_lexical_type};
use super::sentence::TreebankSentence;
use crate::formats::tsdb::{Annotation, Parse, ProfileItem, Udf};
use crate::pipeline::{Analysis, Options, Parser, Status};
use crate::tools::regression::{ParseMode, record_parse};
use crate::{ErrorKind, Result};

pub struct UpdateOptions {
    /// The input format and `strict` apply to the items whose run records no mode.
    pub parsing: Options,
    /// Whether an item's previous tree resolves any ambiguity that its decisions leave.
    pub keeps_trees: bool,
}

/// What became of an item. It serialises as a part of `update --json`.
#[derive(Serialize)]
#[serde(tag = "state", rename_all = "lowercase")]
pub enum UpdateOutcome {
    Resolved {
        /// Whether the new tree differs from the previous one.
        is_changed: bool,
    },
    Ambiguous {
        /// `None` if the readings were not counted.
        readings: Option<String>,
        has_previous_tree: bool,
    },
    Lost {
        /// The first decision after which no reading remains.
        decision: Option<DiscriminantChoice>,
        reason: String,
    },
    /// The item had no chosen tree.
    Unannotated { is_rejected: bool },
}

/// Returns the annotation of `item`, with the lexical types that `parser` gives its gold's entries.
pub fn update_annotation(parser: &Parser, item: &ProfileItem) -> Option<Annotation> {
    let mut annotation = item.annotation()?.clone();
    let gold = item.parse.iter().flat_map(Parse::preferred_results).next();
    if let Some(Ok(Udf { top, .. })) = gold.map(|result| result.derivation.parse()) {
        let decisions = annotation.decisions.iter();
        annotation.decisions =
            decisions.filter_map(|old| update_lexical_type(parser.grammar(), &top, old)).collect();
    }
    Some(annotation)
}

/// Returns `item` with a new parse that has the previous decisions, and the outcome. Only the lexical
/// types in the decisions may change.
pub fn update_item(
    parser: &Parser,
    item: &ProfileItem,
    options: &UpdateOptions,
) -> Result<(ProfileItem, UpdateOutcome)> {
    let mode = item.parse.as_ref().and_then(ParseMode::from_parse);
    let mode = mode.unwrap_or(ParseMode::from_options(&options.parsing));
    let parsing = Options { form: mode.form, strict: mode.is_strict, ..options.parsing.clone() };
    let previous = item.parse.iter().flat_map(Parse::preferred_results).next();
    let previous_tree = previous.and_then(|result| result.derivation.parse::<Udf>().ok());
    let annotation = update_annotation(parser, item);
    let (mut parse, outcome) = match annotation.as_ref().filter(|_| previous.is_some()) {
        None => {
            let analysis = parser.parse_with(&item.input, &parsing);
            analysis.check_internal_error()?;
            let is_rejected = item.annotation().is_some_and(|annotation| annotation.is_rejected);
            let parse = record_parse(&analysis, &mut analysis.readings(), mode);
            (parse, UpdateOutcome::Unannotated { is_rejected })
        }
        Some(annotation) => {
            let replay = DecisionReplay {
                choices: annotation.decisions.iter().map_into().collect(),
                previous_tree,
                keeps_tree: options.keeps_trees || annotation.decisions.is_empty(),
            };
            match replay.run(parser, &item.input, &parsing) {
                Ok((analysis, outcome)) => {
                    (record_parse(&analysis, &mut analysis.readings().take(1), mode), outcome)
                }
                Err(error) if error.kind() == ErrorKind::Limit => {
                    let (reason, environment) = (error.to_string(), mode.to_string());
                    let parse = Parse { error: reason.clone(), environment, ..Parse::default() };
                    (parse, UpdateOutcome::Lost { decision: None, reason })
                }
                Err(error) => return Err(error),
            }
        }
    };
    let is_resolved = matches!(outcome, UpdateOutcome::Resolved { .. });
    parse.annotation = annotation.map(|annotation| Annotation {
        preferred: Vec::from_iter(is_resolved.then_some(0)),
        ..annotation
    });
    Ok((ProfileItem { parse: Some(parse), ..item.clone() }, outcome))
}

struct DecisionReplay {
    choices: Vec<DiscriminantChoice>,
    previous_tree: Option<Udf>,
    keeps_tree: bool,
}

impl DecisionReplay {
    /// Returns an analysis whose best reading, if any, is the one to record.
    fn run(
        &self,
        parser: &Parser,
        input: &str,
        options: &Options,
    ) -> Result<(Analysis, UpdateOutcome)> {
        let mut sentence = TreebankSentence::parse(parser, input, options, &self.choices)?;
        let narrowed = sentence.narrow(&self.choices)?;
        let mut analysis = sentence.rank_readings(&narrowed, 2)?;
        let remaining_count = analysis.count.clone();
        // After a decision, the count covers only the remaining readings.
        analysis.count.take_if(|_| !self.choices.is_empty());
        if analysis.best().is_none() {
            return Ok((analysis, self.explain_loss(&mut sentence)?));
        }
        let previous = match &self.previous_tree {
            Some(udf) => sentence.find_reading(&narrowed, &udf.top)?,
            None => None,
        };
        if analysis.readings().len() == 1 {
            return Ok((analysis, UpdateOutcome::Resolved { is_changed: previous.is_none() }));
        }
        // No decision can separate the entries of one lexical type, so the previous tree does.
        let is_decided = |previous: &Analysis| {
            let mut readings = previous.readings();
            self.keeps_tree
                || readings.all(|tree| sentence.infer_choices(&narrowed, tree).is_empty())
        };
        Ok(match previous {
            Some(previous) if is_decided(&previous) => {
                (previous, UpdateOutcome::Resolved { is_changed: false })
            }
            _ => {
                let readings = remaining_count.map(|count| count.to_string());
                (
                    analysis,
                    UpdateOutcome::Ambiguous { readings, has_previous_tree: previous.is_some() },
                )
            }
        })
    }

    fn explain_loss(&self, sentence: &mut TreebankSentence) -> Result<UpdateOutcome> {
        let conflict = match sentence.analysis().status {
            Status::Ok => sentence.find_conflict(&self.choices)?,
            _ => None,
        };
        let Some(decision) = conflict.map(|index| self.choices[index].clone()) else {
            let reason = sentence.analysis().problem().unwrap_or("no parse".into());
            return Ok(UpdateOutcome::Lost { decision: None, reason });
        };
        let reason = match sentence.find_tokens(&decision.discriminant) {
            Some(tokens) => {
                let words = sentence.analysis().lattice.join_original_texts(tokens);
                format!("no reading is left after the decision {decision}, “{words}”")
            }
            None => format!("the sentence lacks the vertices of the decision {decision}"),
        };
        Ok(UpdateOutcome::Lost { decision: Some(decision), reason })
    }
}
