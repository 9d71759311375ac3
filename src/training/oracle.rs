//! Finds the oracle readings of a forest: those that agree best with a sentence's gold.

use rustc_hash::FxHashSet;

use super::sentence::SentenceLexicon;
use crate::engine::forest::{Derivation, EdgeLabel, Forest, ForestNodeId};
use crate::engine::grammar::Grammar;
use crate::engine::tfs::Unifier;
use crate::formats::corpus::GoldSentence;
use crate::formats::corpus::relations::TokenRelation;
use crate::formats::tsdb::{self, UdfNode};
use crate::ml::Symbol;
pub use crate::model::conversion::OracleForest;
use crate::model::conversion::RelationExtractor;
use crate::model::ranker::feature_forest::maximize_related_heads;
use crate::pipeline::Parser;

// Relations are not local in a packed forest, so comparing them requires enumerating readings.
/// The maximum number of readings enumerated to break ties that a gold tree leaves.
const MAX_TIED_READINGS: usize = 12;
/// The maximum number of readings enumerated to find those with the listed relations.
const MAX_ENUMERATED_READINGS: usize = 1000;

/// Returns the oracle readings of the exact `forest`. Returns `None` if it is empty, or if the
/// grammar has no output that is comparable with `gold`.
pub fn find_oracle_forest(
    parser: &Parser,
    lexicon: &SentenceLexicon,
    forest: &Forest,
    gold: &GoldSentence,
    relation_extractor: Option<&RelationExtractor>,
) -> Option<OracleForest> {
    if let Some(treebanked) = &gold.gold_reading {
        return match_derivation(parser.grammar(), &lexicon.vertex_numbers, forest, treebanked);
    }
    let relations = collect_gold_relations(lexicon, gold, relation_extractor);
    let match_conversion = |forest: &Forest| {
        let oracle = parser.converter()?.find_oracle_forest(forest, gold)?;
        let forest =
            break_ties(parser, lexicon, &oracle.forest, &relations).unwrap_or(oracle.forest);
        Some(OracleForest { forest, agreement: oracle.agreement })
    };
    let oracle = match_conversion(forest);
    let is_satisfying = |oracle: &OracleForest| {
        list_missing_relations(parser, lexicon, &oracle.forest, gold).is_empty()
    };
    if gold.relations.is_empty() || oracle.as_ref().is_some_and(is_satisfying) {
        return oracle;
    }
    // Listed relations outrank a tree, whose brackets may fit a wrong reading better.
    let matching = match count_readings(forest) {
        ..=MAX_ENUMERATED_READINGS => match_relations(parser, lexicon, forest, &relations)?,
        _ => match_relations(
            parser,
            lexicon,
            &select_related_heads(parser, forest, &relations)?,
            &relations,
        )?,
    };
    match_conversion(&matching.forest).or(Some(matching))
}

/// Returns the relations that `gold` lists and the first reading of `oracle` lacks.
pub fn list_missing_relations(
    parser: &Parser,
    lexicon: &SentenceLexicon,
    oracle: &Forest,
    gold: &GoldSentence,
) -> Vec<TokenRelation> {
    let mut relations = collect_gold_relations(lexicon, gold, None);
    if !relations.is_empty()
        && let Some(reading) =
            oracle.iterate_best_first(&vec![0.0; oracle.hyperedges().len()]).next()
    {
        let is_predicted =
            create_relation_test(parser, lexicon, &mut parser.grammar().create_unifier(), &reading);
        relations.retain(|relation| !is_predicted(relation));
    }
    relations
}

/// Returns a test for whether `reading` has a relation.
fn create_relation_test(
    parser: &Parser,
    lexicon: &SentenceLexicon,
    unifier: &mut Unifier,
    reading: &Derivation,
) -> impl Fn(&TokenRelation) -> bool + use<> {
    let arguments = lexicon.build_arguments(parser, unifier, reading).unwrap_or_default();
    let predicted: Vec<_> = (arguments.relations().iter())
        .map(|relation| (relation.predicate, relation.role.to_string(), relation.argument))
        .collect();
    move |gold| {
        predicted.iter().any(|(predicate, role, argument)| {
            (*predicate, role, *argument) == (gold.predicate, &gold.role, gold.argument)
        })
    }
}

/// Returns the readings of `forest` in which the most heads and dependents are in a relation.
fn select_related_heads(
    parser: &Parser,
    forest: &Forest,
    relations: &[TokenRelation],
) -> Option<Forest> {
    let related_pairs: FxHashSet<_> = relations
        .iter()
        .map(|relation| (relation.predicate as u32, relation.argument as u32))
        .flat_map(|(predicate, argument)| [(predicate, argument), (argument, predicate)])
        .collect();
    let are_related = |head, dependent| related_pairs.contains(&(head, dependent));
    maximize_related_heads(parser.ranker().schemata(), forest, are_related)
}

/// Selects by `gold_relations` among the readings of `tied`. If they are too many to enumerate,
/// local head-dependent pairs filter them first. Returns `None` if there is nothing to select.
fn break_ties(
    parser: &Parser,
    lexicon: &SentenceLexicon,
    tied: &Forest,
    gold_relations: &[TokenRelation],
) -> Option<Forest> {
    let select_by_enumeration = |forest: &Forest| {
        if !(2..=MAX_TIED_READINGS).contains(&count_readings(forest)) {
            return None;
        }
        Some(match_relations(parser, lexicon, forest, gold_relations)?.forest)
    };
    if gold_relations.is_empty() {
        return None;
    }
    if count_readings(tied) <= MAX_TIED_READINGS {
        return select_by_enumeration(tied);
    }
    let filtered = select_related_heads(parser, tied, gold_relations)?;
    select_by_enumeration(&filtered).or(Some(filtered))
}

fn count_readings(forest: &Forest) -> usize {
    usize::try_from(forest.count_trees()).unwrap_or(usize::MAX)
}

/// Returns the relations that `gold` lists or, if it lists none, those that its tree implies.
fn collect_gold_relations(
    lexicon: &SentenceLexicon,
    gold: &GoldSentence,
    relation_extractor: Option<&RelationExtractor>,
) -> Vec<TokenRelation> {
    if let (Some(extractor), Some(tree), []) = (relation_extractor, &gold.tree, &gold.relations[..])
    {
        return extractor
            .extract_relations(tree)
            .map(|extracted| extracted.relations)
            .unwrap_or_default();
    }
    let tokens: Vec<_> = lexicon.lattice.tokens.iter().map(|token| token.text.clone()).collect();
    gold.relations.iter().filter_map(|relation| relation.resolve_tokens(&tokens)).collect()
}

/// Enumerates the smallest readings of `forest`, and keeps those that have the most `gold_relations`.
fn match_relations(
    parser: &Parser,
    lexicon: &SentenceLexicon,
    forest: &Forest,
    gold_relations: &[TokenRelation],
) -> Option<OracleForest> {
    let mut unifier = parser.grammar().create_unifier();
    let mut count_matches = |reading: &Derivation| {
        let is_predicted = create_relation_test(parser, lexicon, &mut unifier, reading);
        gold_relations.iter().filter(|relation| is_predicted(relation)).count()
    };
    let edge_scores = vec![-1.0; forest.hyperedges().len()];
    let readings: Vec<_> = forest
        .iterate_best_first(&edge_scores)
        .take(MAX_ENUMERATED_READINGS)
        .map(|reading| (count_matches(&reading), reading))
        .collect();
    let max_match_count = readings.iter().map(|&(match_count, _)| match_count).max()?;
    let mut oracle = Forest::default();
    for (_, reading) in readings.iter().filter(|(match_count, _)| *match_count == max_match_count) {
        oracle.add_tree(reading);
    }
    Some(OracleForest {
        forest: oracle,
        agreement: max_match_count as f64 / gold_relations.len().max(1) as f64,
    })
}

/// Scores each labelled span and each local tree by whether the treebanked derivation has it. The
/// treebank may predate the grammar, so the closest readings are accepted if none is identical.
fn match_derivation(
    grammar: &Grammar,
    vertex_numbers: &[u32],
    forest: &Forest,
    gold: &tsdb::GoldItem,
) -> Option<OracleForest> {
    let hash_span = |name: &str, start: usize, end: usize| {
        Symbol::from_text(&name.to_lowercase())
            .combine(Symbol::from_number(start))
            .combine(Symbol::from_number(end))
    };
    let hash_gold_node = |node: &UdfNode| hash_span(&node.entity, node.span.start, node.span.end);
    let gold_nodes =
        || [&gold.derivation].into_iter().chain(&gold.alternatives).flat_map(|udf| udf.top.nodes());
    let gold_spans: FxHashSet<_> = gold_nodes().map(hash_gold_node).collect();
    let gold_local_trees: FxHashSet<_> = gold_nodes()
        .map(|node| {
            node.daughters.iter().map(hash_gold_node).fold(hash_gold_node(node), Symbol::combine)
        })
        .collect();
    // The state of a node is its labelled span if the gold has that span, and `None` otherwise.
    let split = forest.split_nodes(|id, edge_index, _| {
        let name = match forest.hyperedges()[edge_index].label {
            EdgeLabel::Word { entry, .. } => grammar.entry(entry).name(),
            EdgeLabel::Rule(rule) => grammar.rule(rule).name(),
            EdgeLabel::Glue | EdgeLabel::Gap => "",
        };
        let [start, end] = [forest.get_node(id).start, forest.get_node(id).end]
            .map(|vertex| vertex_numbers[vertex as usize] as usize);
        Some(gold_spans.get(&hash_span(name, start, end)).copied())
    });
    let mut edge_scores = Vec::new();
    for id in split.forest.node_ids() {
        edge_scores.extend(split.forest.get_hyperedges(id).iter().map(|hyperedge| {
            let Some(mother) = split.states[id.index()] else { return -1.0 };
            let local_tree = hyperedge.daughters.iter().try_fold(mother, |hash, daughter| {
                Some(hash.combine(split.states[daughter.index()]?))
            });
            1.0 + f64::from(local_tree.is_some_and(|hash| gold_local_trees.contains(&hash)))
        }));
    }
    let (forest, score) = split.forest.select_best_trees(&edge_scores)?;
    let max_score = 2.0 * gold.derivation.top.nodes().count() as f64;
    Some(OracleForest { forest, agreement: (score / max_score).clamp(0.0, 1.0) })
}

/// Returns whether `derivation` is one of the readings of `forest`.
pub fn contains_derivation(forest: &Forest, derivation: &Derivation) -> bool {
    find_matching_nodes(forest, derivation).iter().any(|id| forest.roots.contains(id))
}

/// Returns the nodes of `forest` that have `derivation` among their trees.
fn find_matching_nodes(forest: &Forest, derivation: &Derivation) -> Vec<ForestNodeId> {
    let daughter_matches: Vec<_> =
        derivation.daughters.iter().map(|daughter| find_matching_nodes(forest, daughter)).collect();
    if daughter_matches.iter().any(Vec::is_empty) {
        return Vec::new();
    }
    let is_match = |&id: &ForestNodeId| {
        (forest.get_node(id).start, forest.get_node(id).end) == (derivation.start, derivation.end)
            && forest.get_hyperedges(id).iter().any(|hyperedge| {
                (hyperedge.label, hyperedge.daughters.len())
                    == (derivation.label, daughter_matches.len())
                    && hyperedge
                        .daughters
                        .iter()
                        .zip(&daughter_matches)
                        .all(|(id, matches)| matches.contains(id))
            })
    };
    forest.node_ids().filter(is_match).collect()
}
