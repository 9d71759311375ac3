//! The routes for the chart: its cells, its edges, and a rule applied to chosen edges.

use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Value, json};

use super::cache::SentenceKey;
use super::context::{ListPage, RequestContext};
use super::figures::MatrixOptions;
use crate::engine::forest::{ForestNodeId, Hyperedge};
use crate::engine::grammar::Grammar;
use crate::tools::diagnose::{DaughterChoice, DefinitionKind, SentenceChart};
use crate::tools::render::Avm;
use crate::{Error, Result};

/// The number of ways to build an edge that are listed with it. Its pane pages through all.
const MAX_LISTED_ALTERNATIVES: usize = 3;

/// An edge by its [`SentenceChart::format_edge_key`] or, without `key`, all edges over a span.
#[derive(Deserialize)]
struct EdgeReference {
    span: (u32, u32),
    key: Option<String>,
}

impl EdgeReference {
    fn resolve(&self, chart: &SentenceChart) -> Result<DaughterChoice> {
        let span = self.span.0..self.span.1;
        let create_error = || Error::new("the chart no longer has this edge");
        let edge =
            self.key.as_ref().map(|key| chart.find_edge(&span, key).ok_or_else(create_error));
        Ok(DaughterChoice { edge: edge.transpose()?, span })
    }
}

fn describe_reference(chart: &SentenceChart, edge: ForestNodeId) -> Value {
    let span = chart.get_span(edge);
    json!({
        "span": [span.start, span.end],
        "key": chart.format_edge_key(edge),
        "words": chart.lattice.join_original_texts(span),
    })
}

fn describe_alternative(grammar: &Grammar, chart: &SentenceChart, hyperedge: &Hyperedge) -> Value {
    let (kind, name) = DefinitionKind::identify_step(grammar, hyperedge.label).unzip();
    let daughters = hyperedge.daughters.iter().map(|&edge| describe_reference(chart, edge));
    json!({ "kind": kind, "name": name, "daughters": daughters.collect_vec() })
}

#[derive(Deserialize)]
pub(super) struct ChartRequest {
    #[serde(flatten)]
    key: SentenceKey,
    /// The span whose edges are requested.
    cell: Option<(u32, u32)>,
    #[serde(default)]
    offset: usize,
}

/// Responds with the edge count of each span, the edges of `cell`, and the rules with their arities.
pub(super) fn get_chart(
    context: &RequestContext,
    ChartRequest { key, cell, offset }: ChartRequest,
) -> Result<Value> {
    let parser = &context.grammar.parser;
    let (grammar, mut unifier) = (parser.grammar(), parser.grammar().create_unifier());
    context.with_chart(&key, |chart| {
        let edges = cell.and_then(|(start, end)| chart.list_edges(&(start..end), false).ok());
        let edges = ListPage::new(edges.unwrap_or_default(), offset, |edge| {
            let mut description = describe_reference(chart, edge);
            description["label"] =
                json!(parser.semantics().find_label(&mut unifier, chart.get_sign(edge).0));
            let hyperedges = chart.forest.get_hyperedges(edge);
            let listed = hyperedges.iter().take(MAX_LISTED_ALTERNATIVES);
            description["alternatives"] =
                listed.map(|hyperedge| describe_alternative(grammar, chart, hyperedge)).collect();
            description["alternative_count"] = json!(hyperedges.len());
            description
        });
        let spans = chart.forest.roots.iter().map(|&edge| chart.get_span(edge));
        let counts = spans.map(|span| (span.start, span.end)).sorted().dedup_with_count();
        Ok(json!({
            "edges": edges,
            "tokens": chart.lattice.list_original_texts(),
            "cells": counts.map(|(count, (start, end))| (start, end, count)).collect_vec(),
            "rules": grammar.rules().map(|(_, rule)| (rule.name(), rule.arity())).collect_vec(),
        }))
    })
}

#[derive(Deserialize)]
pub(super) struct EdgeRequest {
    #[serde(flatten)]
    key: SentenceKey,
    edge: EdgeReference,
    #[serde(default)]
    offset: usize,
    #[serde(flatten)]
    options: MatrixOptions,
}

/// Responds with the sign of an edge and the ways to build it.
pub(super) fn get_edge(
    context: &RequestContext,
    EdgeRequest { key, edge, offset, options }: EdgeRequest,
) -> Result<Value> {
    let grammar = context.grammar.parser.grammar();
    context.with_chart(&key, |chart| {
        let DaughterChoice { span, edge } = edge.resolve(chart)?;
        let edge = edge.ok_or_else(|| Error::new("the edge has no key"))?;
        let (sign, strings) = chart.get_sign(edge);
        let matrix = Avm::new(grammar, grammar.get_root_node(sign), strings, options.detail);
        let (hyperedges, words) = (chart.forest.get_hyperedges(edge), chart.lattice.join_original_texts(span));
        let (kind, name) = DefinitionKind::identify_step(grammar, hyperedges[0].label).unzip();
        Ok(json!({
            "kind": kind,
            "name": name,
            "matrix": options.describe_matrix(&matrix, &words),
            "words": words,
            "alternatives": ListPage::new(hyperedges, offset, |hyperedge| describe_alternative(grammar, chart, hyperedge)),
        }))
    })
}

#[derive(Deserialize)]
pub(super) struct RuleRequest {
    #[serde(flatten)]
    key: SentenceKey,
    rule: String,
    daughters: Vec<EdgeReference>,
}

pub(super) fn try_rule(
    context: &RequestContext,
    RuleRequest { key, rule, daughters }: RuleRequest,
) -> Result<Value> {
    let options = context.build_options(&key)?;
    let trial = context.with_chart(&key, |chart| {
        let daughters: Vec<_> = daughters.iter().map(|edge| edge.resolve(chart)).try_collect()?;
        context.create_explainer(&options).try_rule(chart, &rule, &daughters)
    })?;
    Ok(json!({ "summary": trial.format_summary(), "trial": trial }))
}
