//! Learns which of the realisations of an MRS people write, from the sentences of a treebank.
//!
//! Each gold MRS is generated from, and a conditional log-linear model is trained to prefer the
//! candidates whose text is the treebank's. Its weights are added to those of the grammar's `.mem`
//! model, and the result is again a `.mem` model.

use std::num::NonZeroUsize;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use serde::Serialize;

use crate::engine::generator::{Realization, have_same_words};
use crate::engine::grammar::Grammar;
use crate::error::{Error, Result};
use crate::files;
use crate::formats::mem::{MemNodeLabel, read_features};
use crate::formats::mrs::Quoted;
use crate::formats::tsdb::{GoldItem, UdfNode};
use crate::ml::{FeatureParts, RerankingLoss, StructuredExample, train_lbfgs};
use crate::pipeline::{GenerationOptions, Generator, Limits, parallel_map_ordered};

const CANDIDATE_COUNT: usize = 50;
const SECONDS_PER_ITEM: f64 = 5.0;
const MAX_ANCESTOR_COUNT: usize = 2;
const DEFAULT_VARIANCE: f64 = 1.0;

#[derive(Debug, Default, Serialize)]
pub struct RealizationReport {
    pub item_count: usize,
    /// The items whose own text is among their candidates.
    pub used_count: usize,
    /// Of those, the items whose own text is ranked first, before and after training.
    pub correct_counts: [usize; 2],
}

/// Returns the text of the `.mem` model, and a report.
pub fn train_realization_model(
    generator: &Generator,
    items: &[GoldItem],
    variance: Option<f64>,
    job_count: NonZeroUsize,
    on_item: impl Fn() + Sync,
) -> Result<(String, RealizationReport)> {
    let grammar = generator.parser().grammar();
    let mut weights = read_base_weights(grammar)?;
    let limits =
        Limits { time: Limits::timeout_from_seconds(SECONDS_PER_ITEM), ..Limits::default() };
    let options =
        GenerationOptions { realizations: CANDIDATE_COUNT, limits, ..GenerationOptions::default() };
    let (mut features, mut examples) = (IndexSet::<String, FxBuildHasher>::default(), Vec::new());
    let generate = |(): &mut (), index: usize| {
        let generation =
            items[index].mrs.as_ref().map(|mrs| generator.generate_with(mrs, &options));
        on_item();
        (index, generation.unwrap_or_default().realizations)
    };
    parallel_map_ordered(
        job_count,
        0..items.len(),
        || (),
        generate,
        |(index, candidates): (usize, Vec<Realization>)| {
            let is_gold =
                |candidate: &Realization| have_same_words(&candidate.text, &items[index].input);
            if candidates.iter().any(is_gold) {
                let mut parts = FeatureParts::default();
                for candidate in &candidates {
                    let mut names = Vec::new();
                    collect_features(
                        grammar,
                        &candidate.derivation.top,
                        &mut vec!["^"],
                        &mut names,
                    );
                    parts.push_part(
                        names.into_iter().map(|name| (features.insert_full(name).0 as u32, 1.0)),
                    );
                }
                // Without a model, scores only count nodes, and the trained model replaces them.
                let get_score = |candidate: &Realization| {
                    candidate.probability.map_or(0.0, |_| candidate.score)
                };
                let loss = RerankingLoss(
                    candidates
                        .iter()
                        .map(|candidate| (get_score(candidate), is_gold(candidate)))
                        .collect(),
                );
                examples.push(StructuredExample { parts, loss });
            }
            Ok(())
        },
    )?;
    if examples.is_empty() {
        return Err(Error::new("no item has a gold MRS from which its own sentence is generated"));
    }
    let learned = train_lbfgs(
        &examples.iter().collect_vec(),
        features.len(),
        variance.unwrap_or(DEFAULT_VARIANCE),
    )?;
    let is_correct = |example: &&StructuredExample<RerankingLoss>| {
        let scores = example.parts.compute_scores(|feature| learned[feature as usize]);
        let candidates = example.loss.0.iter().zip(scores);
        let totals = candidates.map(|(&(base, is_gold), score)| (base + f64::from(score), is_gold));
        totals.min_by(|left, right| right.0.total_cmp(&left.0)).is_some_and(|(_, is_gold)| is_gold)
    };
    let initial_count = examples.iter().filter(|example| example.loss.0[0].1).count();
    let correct_counts = [initial_count, examples.iter().filter(is_correct).count()];
    for (feature, weight) in features.into_iter().zip(&learned) {
        *weights.entry(feature).or_default() += weight;
    }
    let report =
        RealizationReport { item_count: items.len(), used_count: examples.len(), correct_counts };
    Ok((format_model(&weights), report))
}

/// Returns the weights of the grammar's `.mem` model by the text of their features.
fn read_base_weights(grammar: &Grammar) -> Result<IndexMap<String, f32, FxBuildHasher>> {
    let mut weights = IndexMap::default();
    let name = grammar.config().maxent_model.value.first();
    let Some(name) = name.filter(|_| grammar.mem_table().is_some()) else { return Ok(weights) };
    let path = grammar.origin().config_path().with_file_name("").join(name);
    read_features(&files::read_text(&path, files::UTF_8)?, |feature| {
        let mut labels =
            feature.ancestors.iter().chain(feature.local_tree).map(|label| match label {
                MemNodeLabel::Root => "^".to_owned(),
                MemNodeLabel::Name(name) => name.to_lowercase(),
                MemNodeLabel::Form(form) => Quoted(form).to_string(),
            });
        let kind = 1 + u8::from(feature.is_single_daughter);
        let text = format!("{kind} ({}) {}", feature.ancestors.len(), labels.join(" "));
        weights.insert(text, feature.weight);
    })?;
    Ok(weights)
}

/// Returns the name of the rule or the lexical type of `node`.
fn get_label<'a>(grammar: &'a Grammar, node: &'a UdfNode) -> &'a str {
    let entry = grammar.find_entry(&node.entity).filter(|_| node.daughters.is_empty());
    entry
        .map_or(&node.entity, |entry| grammar.hierarchy().name(grammar.entry(entry).lexical_type()))
}

/// Appends the features of `node` and its descendants to `features`, as a `.mem` file writes them.
fn collect_features<'a>(
    grammar: &'a Grammar,
    node: &'a UdfNode,
    ancestors: &mut Vec<&'a str>,
    features: &mut Vec<String>,
) {
    let label = get_label(grammar, node);
    let below = match grammar.find_entry(&node.entity).filter(|_| node.daughters.is_empty()) {
        Some(entry) => Quoted(&grammar.entry(entry).stem().join(" ")).to_string(),
        None => node
            .daughters
            .iter()
            .map(|daughter| get_label(grammar, daughter))
            .join(" ")
            .to_lowercase(),
    };
    for count in 0..=MAX_ANCESTOR_COUNT.min(ancestors.len()) {
        let path = ancestors[ancestors.len() - count..].iter().chain([&label]).join(" ");
        features.push(format!("1 ({count}) {} {below}", path.to_lowercase()));
    }
    ancestors.push(label);
    node.daughters
        .iter()
        .for_each(|daughter| collect_features(grammar, daughter, ancestors, features));
    ancestors.pop();
}

fn format_model(weights: &IndexMap<String, f32, FxBuildHasher>) -> String {
    let lines = weights.iter().enumerate();
    let mut lines = lines.map(|(index, (text, weight))| {
        format!("({index}) [{text}] {weight:.6} {{0 0 0 0}} [0 0]\n")
    });
    format!(
        ":begin :model 1.\n*feature-grandparenting* := 3.\n*feature-use-preterminal-types-p* := yes.\n\
         :begin :features {}.\n{}:end :features.\n:end :model.\n",
        weights.len(),
        lines.join(""),
    )
}
