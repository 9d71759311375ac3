//! The routes for the readings and the discriminants of one sentence.

use std::cmp::Reverse;
use std::sync::Arc;

use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Value, json};

use super::cache::{MAX_READINGS, find_rank};
use super::context::{ListPage, RequestContext, SentenceQuery};
use crate::formats::tsdb::{Parse, ResultRecord, Udf};
use crate::tools::diagnose::Bracketing;
use crate::tools::treebanking::{Discriminant, TreebankSentence};
use crate::{Analysis, Error, GenerationOptions, Generator, Reading, Result};

impl SentenceQuery {
    /// Returns the chosen result of the query's item, with its derivation.
    pub fn load_gold(&self, context: &RequestContext) -> Result<Option<(ResultRecord, Udf)>> {
        let Some(id) = &self.item_id else { return Ok(None) };
        let items = context.data.treebank.load_items()?;
        let item = items.iter().find(|item| id.parse() == Ok(item.id));
        let mut results = item
            .and_then(|item| item.parse.as_ref())
            .into_iter()
            .flat_map(Parse::preferred_results);
        Ok(results
            .next()
            .and_then(|result| Some((result.clone(), result.derivation.parse().ok()?))))
    }

    /// Returns the readings that the page lists.
    pub fn list_readings(&self, context: &RequestContext) -> Result<Arc<Analysis>> {
        let gold = self.load_gold(context)?.map(|(_, udf)| udf);
        context.with_forest(self, |open| open.list_readings(&self.choices, gold.as_ref()))
    }
}

pub(super) fn get_reading(analysis: &Analysis, rank: usize) -> Result<Reading<'_>> {
    analysis.reading(rank).ok_or_else(|| Error::new(format!("there is no reading of rank {rank}")))
}

/// Returns the start and the end token of `discriminant`.
fn find_tokens(sentence: &TreebankSentence, discriminant: &Discriminant) -> Option<(u32, u32)> {
    sentence.find_tokens(discriminant).map(|tokens| (tokens.start, tokens.end))
}

/// Responds with the best readings under the query's choices, and the count of all of them.
pub(super) fn parse_sentence(context: &RequestContext, query: SentenceQuery) -> Result<Value> {
    let gold = query.load_gold(context)?.map(|(_, udf)| udf);
    context.with_forest(&query, |open| {
        let analysis = open.list_readings(&query.choices, gold.as_ref())?;
        let narrowed = open.sentence.narrow(&query.choices)?;
        let conflict = match analysis.best() {
            None => open.sentence.find_conflict(&query.choices)?,
            Some(_) => None,
        };
        let readings = analysis.readings().map(|reading| {
            json!({
                "probability": reading.probability().filter(|_| reading.rank() < MAX_READINGS),
                "root": reading.root(),
                "repairs": reading.repairs(),
            })
        });
        let choices = query.choices.iter();
        let choice_tokens = choices.map(|choice| find_tokens(&open.sentence, &choice.discriminant));
        Ok(json!({
            "revision": context.revision,
            "tokens": analysis.tokens,
            "status": analysis.status.to_string(),
            "milliseconds": analysis.time.as_secs_f64() * 1000.0,
            "count": analysis.count.as_ref().unwrap_or(&narrowed.tree_count).to_string(),
            "is_exact": analysis.count.is_some(),
            "readings": readings.collect_vec(),
            "has_gold": gold.is_some(),
            "gold_rank": gold.as_ref().and_then(|gold| find_rank(&analysis, gold)),
            "choice_tokens": choice_tokens.collect_vec(),
            "conflict": conflict,
        }))
    })
}

#[derive(Deserialize)]
pub(super) struct DiscriminantsRequest {
    #[serde(flatten)]
    query: SentenceQuery,
    /// Only the discriminants within these tokens.
    focus: Option<(u32, u32)>,
    /// The selected reading.
    #[serde(default)]
    rank: usize,
    #[serde(default)]
    offset: usize,
}

/// Lists the discriminants of the selected reading first, in order of decreasing width, because
/// accepting those confirms it in the fewest steps.
pub(super) fn list_discriminants(
    context: &RequestContext,
    DiscriminantsRequest { query, focus, rank, offset }: DiscriminantsRequest,
) -> Result<Value> {
    let analysis = query.list_readings(context)?;
    context.with_forest(&query, |open| {
        let discriminants = open.list_discriminants(&query.choices)?;
        let sentence = &open.sentence;
        let steps =
            analysis.reading(rank).map(|reading| sentence.list_steps(reading)).unwrap_or_default();
        let rows = discriminants.iter().filter_map(|(discriminant, count)| {
            let tokens = find_tokens(sentence, discriminant)?;
            let is_in_focus = focus.is_none_or(|(start, end)| start <= tokens.0 && tokens.1 <= end);
            is_in_focus.then(|| (steps.contains(discriminant), tokens, count, discriminant))
        });
        let rows = rows.sorted_by_key(|&(is_selected, (start, end), count, _)| {
            (!is_selected, Reverse(end - start), start, Reverse(count))
        });
        Ok(json!(ListPage::new(rows, offset, |(is_selected, tokens, count, discriminant)| {
            json!({
                "discriminant": discriminant,
                "tokens": tokens,
                "count": count.to_string(),
                "is_selected": is_selected,
            })
        })))
    })
}

#[derive(Deserialize)]
pub(super) struct GenerationRequest {
    #[serde(flatten)]
    query: SentenceQuery,
    rank: usize,
}

/// Generates the best strings from the MRS of a reading, under the grammar's settings.
pub(super) fn generate_from_reading(
    context: &RequestContext,
    request: GenerationRequest,
) -> Result<Value> {
    let analysis = request.query.list_readings(context)?;
    let mrs = get_reading(&analysis, request.rank)?.mrs().unwrap_or_default();
    let generator =
        context.grammar.generator.get_or_init(|| Generator::new(&context.grammar.parser));
    let limits = context.limits.clone();
    let options = GenerationOptions {
        realizations: MAX_READINGS,
        strict: true,
        limits,
        ..Default::default()
    };
    Ok(generator.clone()?.generate_with(&mrs, &options).to_json())
}

#[derive(Deserialize)]
pub(super) struct ExplainRequest {
    #[serde(flatten)]
    query: SentenceQuery,
    brackets: Option<String>,
}

pub(super) fn explain_sentence(
    context: &RequestContext,
    ExplainRequest { query, brackets }: ExplainRequest,
) -> Result<Value> {
    let expected = brackets.as_deref().map(Bracketing::read).transpose()?;
    let options = context.build_options(&query.key)?;
    let text = expected.as_ref().map_or(&query.key.sentence, |expected| &expected.sentence);
    let explanation = context.create_explainer(&options).explain(text, expected.as_ref())?;
    let unknown = explanation.failure.iter().flat_map(|failure| &failure.unknown_words);
    Ok(json!({
        "summary": explanation.format_summary(),
        "unknown": unknown.map(ToString::to_string).collect_vec(),
        "failure": explanation.failure,
        "contrasts": explanation.contrasts,
        "indicators": explanation.indicators,
    }))
}
