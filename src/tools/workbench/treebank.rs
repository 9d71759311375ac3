//! The routes that list, open and save the items of the treebank.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::context::{ListPage, RequestContext, SentenceQuery};
use super::readings::get_reading;
use crate::formats::tsdb::{self, Parse, ProfileItem, Session};
use crate::tools::regression::{ParseMode, normalize_sentence, record_parse};
use crate::tools::treebanking::{
    AnnotationTarget, DiscriminantChoice, NewAnnotation, compute_item_version, find_items_by_text,
    update_annotation,
};
use crate::{Error, ErrorKind, Result};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum ItemState {
    Accepted,
    Rejected,
    Unannotated,
}

fn get_state(item: &ProfileItem) -> ItemState {
    match item.annotation() {
        Some(annotation) if annotation.is_rejected => ItemState::Rejected,
        Some(annotation) if !annotation.preferred.is_empty() => ItemState::Accepted,
        _ => ItemState::Unannotated,
    }
}

fn summarize_item(item: &ProfileItem) -> Value {
    json!({
        // JavaScript numbers cannot hold every 64-bit id.
        "id": item.id.to_string(),
        "sentence": normalize_sentence(&item.input),
        "state": get_state(item),
        "comment": item.annotation().map_or("", |annotation| &annotation.comment),
    })
}

fn describe_item(context: &RequestContext, item: &ProfileItem) -> Value {
    let annotation = update_annotation(&context.grammar.parser, item).unwrap_or_default();
    let decisions = annotation.decisions.iter().filter(|decision| !decision.is_inferred);
    let mode = item.parse.as_ref().and_then(ParseMode::from_parse);
    let mut description = summarize_item(item);
    description["version"] = json!(compute_item_version(item));
    description["choices"] = json!(decisions.map(DiscriminantChoice::from).collect_vec());
    description["author"] = json!(annotation.author);
    description["date"] = json!(annotation.date);
    description["strict"] =
        json!(mode.filter(|_| item.annotation().is_some()).map(|mode| mode.is_strict));
    description
}

fn parse_item_id(text: &str) -> Result<i64> {
    text.parse().map_err(|_| Error::new(format!("item id `{text}` is not an integer")))
}

#[derive(Deserialize)]
pub(super) struct ItemListRequest {
    /// Only the items in this state.
    state: Option<ItemState>,
    #[serde(default)]
    offset: usize,
}

pub(super) fn list_items(context: &RequestContext, request: ItemListRequest) -> Result<Value> {
    let items = context.data.treebank.load_items()?;
    let listed =
        items.iter().filter(|item| request.state.is_none_or(|state| get_state(item) == state));
    Ok(json!({
        "directory": context.data.treebank.directory().to_string_lossy(),
        "item_count": items.len(),
        "judged_count": items.iter().filter(|item| get_state(item) != ItemState::Unannotated).count(),
        "items": ListPage::new(listed.collect_vec(), request.offset, summarize_item),
    }))
}

#[derive(Deserialize)]
pub(super) struct ItemRequest {
    sentence: String,
    /// Selects among the items that have this sentence. The default is the first.
    id: Option<String>,
}

/// Responds with the item, which is null for a new sentence, its neighbours, and the ids of its
/// duplicates.
pub(super) fn get_item(context: &RequestContext, request: ItemRequest) -> Result<Value> {
    let items = context.data.treebank.load_items()?;
    let matches = find_items_by_text(&items, &request.sentence);
    let item = match request.id.as_deref().map(parse_item_id).transpose()? {
        Some(id) => Some(matches.iter().find(|item| item.id == id).ok_or_else(|| {
            Error::new(format!("the treebank has no item {id} with this sentence"))
        })?),
        None => matches.first(),
    };
    let index = item.and_then(|item| items.iter().position(|other| other.id == item.id));
    let (before, after) =
        index.map_or((&items[..0], &items[..]), |index| (&items[..index], &items[index + 1..]));
    let next_unjudged =
        after.iter().chain(before).find(|item| get_state(item) == ItemState::Unannotated);
    Ok(json!({
        "item": item.map(|item| describe_item(context, item)),
        "matching_ids": matches.iter().map(|item| item.id.to_string()).collect_vec(),
        "position": index.map(|index| (index + 1, items.len())),
        "previous": before.last().map(summarize_item),
        "next": after.first().map(summarize_item),
        "next_unjudged": next_unjudged.map(summarize_item),
    }))
}

#[derive(Deserialize)]
struct ItemReference {
    id: String,
    version: String,
}

#[derive(Deserialize)]
pub(super) struct SaveRequest {
    #[serde(flatten)]
    query: SentenceQuery,
    /// `None` adds the sentence as a new item.
    item: Option<ItemReference>,
    /// The rank of the gold reading. `None` rejects every reading, unless `is_unjudged`.
    rank: Option<usize>,
    /// Whether to save only the decisions and the comment.
    #[serde(default)]
    is_unjudged: bool,
    comment: Option<String>,
    /// The grammar revision whose readings the page shows.
    revision: String,
}

/// Responds only when the annotation is on disk.
pub(super) fn save_item(context: &RequestContext, request: SaveRequest) -> Result<Value> {
    let SaveRequest { query, item, rank, is_unjudged, comment, revision } = request;
    if revision != context.revision {
        return Err(Error::new("not saved: the grammar has changed; review the readings again"));
    }
    let mode = ParseMode::from_options(&context.build_options(&query.key)?);
    let mut decisions = query.choices.iter().map(|choice| choice.to_decision(false)).collect_vec();
    let analysis = query.list_readings(context);
    let (mut parse, gold) = match &analysis {
        Ok(analysis) => {
            let gold = rank.map(|rank| get_reading(analysis, rank)).transpose()?;
            (record_parse(analysis, &mut std::iter::empty(), mode), gold)
        }
        Err(error) if error.kind() == ErrorKind::Limit && rank.is_none() => (
            Parse { error: error.to_string(), environment: mode.to_string(), ..Parse::default() },
            None,
        ),
        Err(error) => return Err(error.clone()),
    };
    // After a choice, the count covers only the remaining readings.
    parse.readings.take_if(|_| !query.choices.is_empty());
    if let Some(gold) = gold {
        // An update replays decisions, so they must select the gold without its rank.
        let inferred = context.with_forest(&query, |open| {
            let narrowed = open.sentence.narrow(&query.choices)?;
            Ok(open.sentence.infer_choices(&narrowed, gold))
        })?;
        decisions.extend(inferred.iter().map(|choice| choice.to_decision(true)));
    }
    let new_annotation = NewAnnotation {
        sentence: &query.key.sentence,
        parse,
        gold,
        is_rejected: gold.is_none() && !is_unjudged,
        decisions,
        comment: comment.as_deref(),
    };
    let target = match &item {
        Some(ItemReference { id, version }) => {
            AnnotationTarget::Item { id: parse_item_id(id)?, version }
        }
        None => AnnotationTarget::NewSentence,
    };
    let session = Session {
        grammar: context
            .grammar
            .parser
            .grammar()
            .origin()
            .config_path()
            .to_string_lossy()
            .into_owned(),
        start_date: tsdb::format_date(context.grammar.load_time),
    };
    let item = context.data.treebank.save(&session, &target, new_annotation)?;
    Ok(json!({
        "directory": context.data.treebank.directory().to_string_lossy(),
        "item": describe_item(context, &item),
    }))
}
