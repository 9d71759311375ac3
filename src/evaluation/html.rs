//! A self-contained page with the scores, and the gold and predicted analyses of each error.

use html_escape::encode_text;
use itertools::Itertools;

use super::{ErrorClass, SentenceOutcome, Summary, brackets, is_correct};
use crate::formats::corpus::prm::EvalbParameters;
use crate::formats::corpus::relations::TokenRelation;
use crate::formats::corpus::{EMPTY_TAG, GoldSentence, Tree, conllu};

const STYLE: &str = "body{font:15px system-ui,sans-serif;margin:2em;color:#222}\
table{border-collapse:collapse}td,th{padding:.15em .7em;text-align:left}\
.figures td+td,.figures th+th{text-align:right}.wrong{background:#fde3e0}\
details{border-top:1px solid #ddd;padding:.4em 0}summary{cursor:pointer}small{color:#666}\
h4{margin:.5em 0}.pair{display:flex;flex-wrap:wrap;gap:0 1em}\
.pair>div{flex:1 0 auto;min-width:calc(50% - 1em);max-width:100%;overflow-x:auto}";

const ANALYSIS_TITLES: [&str; 2] = ["gold", "predicted"];

/// `render_tree` returns a tree as SVG.
pub fn render_report(
    summary: &Summary,
    gold: &[GoldSentence],
    outcomes: &[SentenceOutcome],
    parameters: &EvalbParameters,
    render_tree: impl Fn(&Tree) -> String,
) -> String {
    let table = summary.build_table();
    let rows = table
        .iter()
        .enumerate()
        .map(|(index, cells)| render_row("", if index == 0 { "th" } else { "td" }, cells));
    let mut page = format!(
        "<!doctype html>\n<html lang=en><meta charset=utf-8><title>Headward evaluation</title>\
         <style>{STYLE}</style>\n<h1>Evaluation</h1>\n<p>{}</p>\n\
         <table class=figures>{}</table>\n<pre>{}</pre>\n",
        summary.format_coverage().join("<br>"),
        rows.format(""),
        summary.format_notes().join("\n"),
    );
    let incorrect =
        gold.iter().zip(outcomes).filter(|(_, outcome)| !is_correct(&outcome.scored.scores));
    let groups = incorrect.into_group_map_by(|(_, outcome)| outcome.error_class);
    for (error_class, sentences) in groups.iter().sorted_by_key(|(error_class, _)| **error_class) {
        let title = error_class.map_or("differs from the gold", ErrorClass::title);
        page += &format!("<h2>{title}: {}</h2>\n", sentences.len());
        page.extend(
            sentences
                .iter()
                .map(|(gold, outcome)| render_sentence(gold, outcome, parameters, &render_tree)),
        );
    }
    page
}

fn render_row(class: &str, tag: &str, cells: &[String]) -> String {
    let cells = cells.iter().map(|cell| format!("<{tag}>{}</{tag}>", encode_text(cell)));
    format!("<tr class=\"{class}\">{}</tr>", cells.format(""))
}

/// The second goes below the first if either is too wide.
fn render_side_by_side(titles: [&str; 2], contents: [String; 2]) -> String {
    let columns = titles.iter().zip(contents);
    let columns = columns.map(|(title, content)| format!("<div><h4>{title}</h4>{content}</div>"));
    format!("<div class=pair>{}</div>", columns.format(""))
}

/// Renders the missed and the spurious items, or nothing if there are none.
fn render_differences<const N: usize>(items: &str, sides: [Vec<[String; N]>; 2]) -> String {
    if sides.iter().all(Vec::is_empty) {
        return String::new();
    }
    let tables = sides.map(|rows| {
        format!(
            "<table>{}</table>",
            rows.iter().map(|cells| render_row("wrong", "td", cells)).format("")
        )
    });
    render_side_by_side([&format!("missed {items}"), &format!("spurious {items}")], tables)
}

fn render_sentence(
    gold: &GoldSentence,
    outcome: &SentenceOutcome,
    parameters: &EvalbParameters,
    render_tree: impl Fn(&Tree) -> String,
) -> String {
    let analysis = &outcome.analysis;
    let mut body = String::new();
    if let Some(tree) = gold.tree.as_ref().and_then(|tree| tree.without_tags(&[EMPTY_TAG])) {
        let predicted = analysis.tree.as_ref();
        body += &render_side_by_side(
            ANALYSIS_TITLES,
            [render_tree(&tree), predicted.map_or("no parse".into(), &render_tree)],
        );
        if let Some(predicted) = predicted.filter(|_| !outcome.scored.words_differ) {
            body += &render_differences(
                "brackets",
                brackets::describe_unmatched_brackets(parameters, &tree, predicted),
            );
        }
    }
    if let Some(expected) = &gold.dependencies {
        let predicted = analysis.dependencies.clone().unwrap_or_default();
        body += &render_side_by_side(
            ANALYSIS_TITLES,
            [render_arcs(expected, &predicted), render_arcs(&predicted, expected)],
        );
    }
    if let Some(item) = &gold.gold_reading {
        let render_outline = |outline: &str| format!("<code>{}</code>", encode_text(outline));
        let predicted = analysis.derivation.as_deref().unwrap_or("no parse");
        body += &render_side_by_side(
            ANALYSIS_TITLES,
            [&item.derivation.top.format_outline(), predicted].map(render_outline),
        );
    }
    let word = |index: usize| analysis.tokens.get(index).cloned().unwrap_or_default();
    let cells = |relation: &TokenRelation| {
        [word(relation.predicate), relation.role.clone(), word(relation.argument)]
    };
    let relations = outcome.scored.unmatched_relations.each_ref();
    body +=
        &render_differences("relations", relations.map(|side| side.iter().map(cells).collect()));
    let (text, location) = (gold.input.text(), encode_text(&gold.location));
    format!(
        "<details><summary>{} <small>{location}</small></summary>{body}</details>\n",
        encode_text(&text)
    )
}

/// The arcs of a sentence, marking those that the other lacks.
fn render_arcs(sentence: &conllu::ConlluSentence, other: &conllu::ConlluSentence) -> String {
    let rows = sentence.words.iter().enumerate().map(|(index, word)| {
        let is_shared = other.words.get(index).is_some_and(|other| word.has_same_arc(other));
        let head = word.head.checked_sub(1).map_or("", |head| &sentence.words[head].form);
        let cells = [
            (index + 1).to_string(),
            word.form.clone(),
            word.relation.clone(),
            format!("{} {head}", word.head),
        ];
        render_row(if is_shared { "" } else { "wrong" }, "td", &cells)
    });
    format!("<table>{}</table>", rows.format(""))
}
