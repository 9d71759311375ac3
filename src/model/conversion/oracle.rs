//! Finds the readings of a packed forest whose conversion agrees best with gold, without
//! enumeration.
//!
//! Given the gold, the score of a step depends only on the flags, spans and heads of its daughters.
//! Splitting the forest's nodes by those makes the agreement a sum over hyperedges.

use std::hash::Hash;
use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::annotated_tree::AnnotatedNode;
use super::flags::CategoryFlags;
use super::lexicon::ConversionLexicon;
use super::steps::ConversionStep;
use super::words::{EntryProperties, get_token_tag};
use crate::engine::forest::{EdgeLabel, Forest, Hyperedge, SplitForest};
use crate::engine::grammar::RuleId;

/// The readings that agree best with a gold analysis.
pub struct OracleForest {
    pub forest: Forest,
    /// Close to 1 for a match, and 0 when errors cancel matches.
    pub agreement: f64,
}

/// A completed phrase, with the state that a [`GoldScorer`] keeps for it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct OracleConstituent<S> {
    pub flags: CategoryFlags,
    pub tokens: Range<usize>,
    pub state: S,
}

impl<S> OracleConstituent<S> {
    pub fn from_node(node: &AnnotatedNode, state: S) -> Self {
        Self { flags: node.flags, tokens: node.tokens.clone(), state }
    }

    /// Returns the token range that the adjacent `constituents` cover.
    pub fn join_spans(constituents: &[Self]) -> Range<usize> {
        constituents[0].tokens.start..constituents[constituents.len() - 1].tokens.end
    }

    pub fn collect_flags(constituents: &[Self]) -> SmallVec<CategoryFlags, 2> {
        constituents.iter().map(|constituent| constituent.flags).collect()
    }
}

/// Scores each step of a conversion against one gold analysis.
pub trait GoldScorer {
    type State: Clone + Eq + Hash;

    fn create_token_state(&self, token_index: usize) -> Self::State;

    fn score_tag(&self, token_index: usize, tag: &str, flags: CategoryFlags) -> i32;

    /// Returns the mother's state and the score under the best choice of `step`.
    fn score_step(
        &self,
        step: ConversionStep,
        daughters: &[OracleConstituent<Self::State>],
    ) -> (Self::State, i32);

    /// Returns the score of a conversion that equals the gold.
    fn max_score(&self) -> i32;
}

/// A constituent with its tags. A word keeps them, because a lexical rule may replace them.
type SplitState<'a, G> = (OracleConstituent<<G as GoldScorer>::State>, &'a str);

/// Returns `None` if `forest` is empty or its spans do not index `tokens`.
pub fn find_oracle_forest<G: GoldScorer>(
    lexicon: &ConversionLexicon,
    forest: &Forest,
    tokens: &[String],
    gold: &G,
) -> Option<OracleForest> {
    let mut scorer = HyperedgeScorer { lexicon, gold, tokens, word_scores: FxHashMap::default() };
    scorer.score_words(forest)?;
    let SplitForest { forest: mut split, states, origins } =
        forest.split_nodes(|_, edge_index, daughters| {
            Some(scorer.score_hyperedge(forest, edge_index, daughters).0)
        });
    let mut edge_scores: Vec<f64> = split
        .hyperedges()
        .iter()
        .zip(&origins)
        .map(|(hyperedge, &origin)| {
            let daughters: SmallVec<_, 4> =
                hyperedge.daughters.iter().map(|daughter| &states[daughter.index()]).collect();
            scorer.score_hyperedge(forest, origin as usize, &daughters).1.into()
        })
        .collect();
    // A temporary unary hyperedge above each root carries the score of the root step.
    for root in std::mem::take(&mut split.roots) {
        let node = split.get_node(root).clone();
        let hyperedge = Hyperedge { label: EdgeLabel::Glue, daughters: [root].into() };
        let goal = split.add_node(node.start..node.end, node.sign, [hyperedge]);
        split.roots.push(goal);
        edge_scores
            .push(scorer.score_step(ConversionStep::ROOT, &[&states[root.index()]]).1.into());
    }
    let (best, score) = split.select_best_trees(&edge_scores)?;
    let roots: Vec<_> =
        best.roots.iter().map(|&goal| best.get_hyperedges(goal)[0].daughters[0]).collect();
    Some(OracleForest {
        forest: best.filter_hyperedges(&roots, |_| true).0,
        agreement: (score / f64::from(gold.max_score().max(1))).clamp(0.0, 1.0),
    })
}

struct HyperedgeScorer<'a, G: GoldScorer> {
    lexicon: &'a ConversionLexicon,
    gold: &'a G,
    tokens: &'a [String],
    /// The state and score of each word and gap, by hyperedge index.
    word_scores: FxHashMap<usize, (SplitState<'a, G>, i32)>,
}

impl<'a, G: GoldScorer> HyperedgeScorer<'a, G> {
    fn score_words(&mut self, forest: &Forest) -> Option<()> {
        for id in forest.node_ids() {
            let span = forest.get_node(id).start as usize..forest.get_node(id).end as usize;
            for edge_index in forest.get_hyperedge_range(id) {
                let entry = match forest.hyperedges()[edge_index].label {
                    EdgeLabel::Word { entry, .. } => self.lexicon.get_entry(entry),
                    EdgeLabel::Gap => None,
                    _ => continue,
                };
                self.word_scores.insert(edge_index, self.score_word(entry, span.clone())?);
            }
        }
        Some(())
    }

    fn score_word(
        &self,
        entry: Option<&'a EntryProperties>,
        span: Range<usize>,
    ) -> Option<(SplitState<'a, G>, i32)> {
        let flags =
            self.lexicon.categories.compute_word_flags(entry, self.tokens.get(span.clone())?);
        let create_leaf = |index| {
            let state = self.gold.create_token_state(index);
            ((OracleConstituent { flags, tokens: index..index + 1, state }, ""), 0)
        };
        let ((constituent, _), score) =
            span.map(create_leaf).reduce(|(prefix, score), (leaf, _)| {
                let (joined, step_score) =
                    self.score_step(ConversionStep::TOKENS, &[&prefix, &leaf]);
                (joined, score + step_score)
            })?;
        let word = (constituent, entry.map_or("", |entry| &*entry.tags));
        let score = score + self.score_tags(&word);
        Some((word, score))
    }

    fn score_tags(&self, (word, tags): &SplitState<'a, G>) -> i32 {
        word.tokens
            .clone()
            .enumerate()
            .map(|(offset, index)| {
                self.gold.score_tag(index, get_token_tag(tags, offset), word.flags)
            })
            .sum()
    }

    fn score_hyperedge(
        &self,
        forest: &Forest,
        edge_index: usize,
        daughters: &[&SplitState<'a, G>],
    ) -> (SplitState<'a, G>, i32) {
        match (forest.hyperedges()[edge_index].label, daughters) {
            (EdgeLabel::Rule(rule), [word]) if self.lexicon.grammar.rule(rule).is_lexical => {
                self.score_lexical_rule(rule, word)
            }
            (EdgeLabel::Rule(rule), _) => {
                self.score_step(ConversionStep::from_rule(rule), daughters)
            }
            (EdgeLabel::Glue, &[fragment]) => (fragment.clone(), 0),
            (EdgeLabel::Glue, _) => self.score_step(ConversionStep::GLUE, daughters),
            (EdgeLabel::Word { .. } | EdgeLabel::Gap, _) => self.word_scores[&edge_index].clone(),
        }
    }

    fn score_lexical_rule(
        &self,
        rule: RuleId,
        input: &SplitState<'a, G>,
    ) -> (SplitState<'a, G>, i32) {
        let ((constituent, _), score) = self.score_step(ConversionStep::from_rule(rule), &[input]);
        let output = (constituent, self.lexicon.get_rule_tags(rule).unwrap_or(input.1));
        let score = score + self.score_tags(&output) - self.score_tags(input);
        (output, score)
    }

    fn score_step(
        &self,
        step: ConversionStep,
        daughters: &[&SplitState<'a, G>],
    ) -> (SplitState<'a, G>, i32) {
        let daughters: SmallVec<_, 2> =
            daughters.iter().map(|(constituent, _)| constituent.clone()).collect();
        let (flags, _) = self
            .lexicon
            .categories
            .compute_phrase_flags(step, &OracleConstituent::collect_flags(&daughters));
        let (state, score) = self.gold.score_step(step, &daughters);
        (
            (
                OracleConstituent {
                    flags,
                    tokens: OracleConstituent::join_spans(&daughters),
                    state,
                },
                "",
            ),
            score,
        )
    }
}
