//! Finds the parts of each hyperedge, and extracts the features of each distinct part once.

use std::ops::ControlFlow;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::context::ForestContext;
use super::forest::FeatureForest;
use super::heads::HeadedPhrase;
use super::templates;
use crate::engine::forest::{EdgeLabel, Forest, ForestNode, ForestNodeId, Hyperedge};
use crate::engine::grammar::RuleId;
use crate::ml::{PartSink, Symbol};
use crate::model::heads::HeadState;
use crate::model::schemata::{RuleSchema, Schemata};
use crate::model::token_features::SentenceFeatures;

/// The approximate memory that a feature forest needs per hyperedge.
const BYTES_PER_HYPEREDGE: usize = size_of::<Hyperedge>() + 48;
/// The number of hyperedges between two checks of the resource limits.
const LIMIT_CHECK_INTERVAL: usize = 4096;

/// Builds feature forests of one sentence. They share `sink`, and therefore their part indices.
pub struct FeatureExtractor<'a, S> {
    schemata: &'a Schemata,
    context: &'a ForestContext<'a>,
    /// The index of each part, by the hash of its kind and signature.
    part_indices: FxHashMap<Symbol, u32>,
    /// The parts of the hyperedges of the forest under construction.
    edge_parts: Vec<u32>,
    pub sink: S,
}

#[derive(Clone, Copy)]
enum PartKind {
    Word,
    LexicalRule,
    LocalTree,
    Span,
    SplitPoint,
    Dependency,
    Grandchild,
    Sibling,
    Root,
    Fragment,
}

impl<'a, S: PartSink> FeatureExtractor<'a, S> {
    pub fn new(schemata: &'a Schemata, context: &'a ForestContext<'a>, sink: S) -> Self {
        Self { schemata, context, part_indices: FxHashMap::default(), edge_parts: Vec::new(), sink }
    }

    pub fn part_count(&self) -> usize {
        self.part_indices.len()
    }

    /// Returns the feature forest of `forest`, which is the sentence's exact forest or a subset of
    /// it. `check_limits` is called periodically with the bytes in use, and its error aborts
    /// extraction.
    pub fn extract<E>(
        &mut self,
        forest: &Forest,
        check_limits: impl Fn(usize) -> Result<(), E>,
    ) -> Result<FeatureForest, E> {
        let check_periodically = |step_count: usize, edge_count| {
            if step_count.is_multiple_of(LIMIT_CHECK_INTERVAL) {
                check_limits(edge_count * BYTES_PER_HYPEREDGE)
            } else {
                Ok(())
            }
        };
        let mut edge_count = 0;
        let split = forest.try_split_nodes(|node, edge_index, daughters: &[&HeadState]| {
            edge_count += 1;
            if let Err(error) = check_periodically(edge_count, edge_count) {
                return ControlFlow::Break(error);
            }
            ControlFlow::Continue(Some(match forest.hyperedges()[edge_index].label {
                EdgeLabel::Word { index, .. } => {
                    let word = &self.context.words[index as usize];
                    HeadState {
                        label: word.lexical_type,
                        needs_complement: word.is_function_word,
                        head_index: forest.get_node(node).end - 1,
                        ..HeadState::default()
                    }
                }
                EdgeLabel::Rule(rule) => {
                    HeadState::from_daughters(self.schemata.rule(rule), daughters)
                }
                EdgeLabel::Glue | EdgeLabel::Gap => HeadState::default(),
            }))
        });
        let split = match split {
            ControlFlow::Continue(split) => split,
            ControlFlow::Break(error) => return Err(error),
        };
        let create_phrase = |(node, &heads): (&ForestNode, _)| {
            let category = self.context.categories.get(&node.sign).copied().unwrap_or_default();
            HeadedPhrase { start: node.start as usize, end: node.end as usize, category, heads }
        };
        let phrases: Vec<_> =
            split.forest.nodes().iter().zip(&split.states).map(create_phrase).collect();
        let mut end_offsets = Vec::with_capacity(split.origins.len());
        for id in split.forest.node_ids() {
            let mother = &phrases[id.index()];
            let is_root = mother.end - mother.start == self.context.span_prior.tokens.token_count()
                && self.context.root_signs.contains(&split.forest.get_node(id).sign);
            for hyperedge in split.forest.get_hyperedges(id) {
                self.add_hyperedge_parts(id, hyperedge, &phrases);
                if is_root {
                    let signature =
                        [mother.heads.label, mother.category.fine, mother.head_symbol()];
                    self.add_part(PartKind::Root, &signature, |tokens, sink| {
                        templates::add_root_features(mother, tokens, sink)
                    });
                }
                end_offsets.push(self.edge_parts.len() as u32);
                check_periodically(end_offsets.len(), edge_count)?;
            }
        }
        Ok(FeatureForest {
            forest: split.forest,
            end_offsets,
            parts: std::mem::take(&mut self.edge_parts),
        })
    }

    /// Adds a part to the current hyperedge. `signature` must determine all features that
    /// `add_features` adds, because it is called only for the first part with that signature.
    #[inline]
    fn add_part(
        &mut self,
        kind: PartKind,
        signature: &[Symbol],
        add_features: impl FnOnce(&SentenceFeatures, &mut S),
    ) {
        let key =
            signature.iter().copied().fold(Symbol::from_number(kind as usize), Symbol::combine);
        self.edge_parts.push(*self.part_indices.entry(key).or_insert_with(|| {
            add_features(&self.context.span_prior.tokens, &mut self.sink);
            self.sink.finish_part()
        }));
    }

    fn add_hyperedge_parts(
        &mut self,
        node: ForestNodeId,
        hyperedge: &Hyperedge,
        phrases: &[HeadedPhrase],
    ) {
        let mother = &phrases[node.index()];
        let daughters: SmallVec<&HeadedPhrase, 4> =
            hyperedge.daughters.iter().map(|daughter| &phrases[daughter.index()]).collect();
        match (hyperedge.label, daughters.last()) {
            (EdgeLabel::Word { index, .. }, _) => {
                let word = &self.context.words[index as usize];
                self.add_part(
                    PartKind::Word,
                    &[Symbol::from_number(index as usize)],
                    |tokens, sink| {
                        templates::add_word_features(word, mother, tokens, sink);
                    },
                );
            }
            (EdgeLabel::Rule(rule), _) => self.add_rule_parts(rule, mother, &daughters),
            (EdgeLabel::Glue, Some(fragment)) => {
                let signature = [
                    fragment.span_symbol(),
                    fragment.heads.label,
                    fragment.category.fine,
                    fragment.head_symbol(),
                ];
                self.add_part(PartKind::Fragment, &signature, |tokens, sink| {
                    templates::add_fragment_features(fragment, tokens, sink)
                });
            }
            (EdgeLabel::Glue | EdgeLabel::Gap, _) => {}
        }
    }

    fn add_rule_parts(
        &mut self,
        rule_id: RuleId,
        mother: &HeadedPhrase,
        daughters: &[&HeadedPhrase],
    ) {
        let schema = self.schemata.rule(rule_id);
        let (rule, head) = (schema.name, daughters[schema.head_daughter]);
        if daughters.len() == 1 && (schema.is_transparent || mother.end - mother.start == 1) {
            let signature = [rule, mother.span_symbol(), head.heads.label, mother.category.fine];
            let log_probabilities = self.context.rule_log_probabilities;
            self.add_part(PartKind::LexicalRule, &signature, |tokens, sink| {
                let log_probability =
                    log_probabilities.get(&(mother.start as u32, rule_id)).copied();
                templates::add_lexical_rule_features(
                    rule,
                    mother,
                    head,
                    log_probability,
                    tokens,
                    sink,
                );
            });
            return;
        }
        let daughter_symbols =
            daughters.iter().flat_map(|daughter| [daughter.heads.label, daughter.category.fine]);
        let signature: SmallVec<_, 8> =
            [rule, mother.category.fine].into_iter().chain(daughter_symbols).collect();
        self.add_part(PartKind::LocalTree, &signature, |_, sink| {
            templates::add_local_tree_features(rule, mother, daughters, sink)
        });
        let probabilities =
            self.context.span_prior.probabilities.as_ref().filter(|_| daughters.len() > 1);
        let signature = [rule, mother.span_symbol(), mother.category.coarse];
        self.add_part(PartKind::Span, &signature, |tokens, sink| {
            let probability = probabilities.map(|table| table[(mother.start, mother.end)]);
            templates::add_span_features(rule, mother, probability, tokens, sink);
        });
        if schema.is_transparent {
            return;
        }
        for (left, right) in daughters.iter().zip(&daughters[1..]) {
            let signature = [rule, left.span_symbol(), right.span_symbol(), right.category.coarse];
            self.add_part(PartKind::SplitPoint, &signature, |tokens, sink| {
                templates::add_split_point_features(rule, left, right, tokens, sink);
            });
        }
        for (index, dependent) in daughters.iter().enumerate() {
            if index != schema.head_daughter {
                self.add_dependency_parts(schema, head, dependent);
            }
        }
    }

    fn add_dependency_parts(
        &mut self,
        schema: RuleSchema,
        head: &HeadedPhrase,
        dependent: &HeadedPhrase,
    ) {
        let rule = schema.name;
        let to_symbol = |index: u32| Symbol::from_number(index as usize);
        let dependency = [
            rule,
            head.head_symbol(),
            head.category.coarse,
            dependent.head_symbol(),
            dependent.category.coarse,
        ];
        let dependency = dependency.into_iter().fold(Symbol::NONE, Symbol::combine);
        let marker = dependent.heads.marker_index.map_or(Symbol::NONE, to_symbol);
        let signature = [dependency, marker, head.heads.label, dependent.category.fine];
        self.add_part(PartKind::Dependency, &signature, |tokens, sink| {
            templates::add_dependency_features(rule, head, dependent, tokens, sink)
        });
        if let Some(index) = dependent.heads.last_dependent_index {
            self.add_part(PartKind::Grandchild, &[dependency, to_symbol(index)], |tokens, sink| {
                let object = tokens.get(index as usize);
                templates::add_grandchild_features(rule, head, dependent, object, tokens, sink);
            });
        }
        if let Some(index) = head.heads.last_dependent_index {
            self.add_part(PartKind::Sibling, &[dependency, to_symbol(index)], |tokens, sink| {
                let sibling = tokens.get(index as usize);
                templates::add_sibling_features(rule, head, dependent, sibling, tokens, sink);
            });
        }
    }
}
