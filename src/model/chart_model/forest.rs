//! Scores the hyperedges of a forest by the chart model.
//!
//! A supertag's score depends on where its chain of lexical rules ends, and a unary rule's on the
//! rule below it. So the forest is copied, with one node for each use of an original node.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::arcs::get_head_class;
use super::network::DecisionKind;
use super::scores::ChartScores;
use crate::engine::forest::{Derivation, EdgeLabel, Forest, ForestNodeId, Hyperedge};
use crate::engine::grammar::RuleId;
use crate::engine::lexical::RuleChain;
use crate::model::schemata::Schemata;

/// One value for each of supertags, spans, branching rules, unary rules, arcs, and the linear model
/// that the chart model is combined with.
pub type ScoreTerms = [f64; 6];

const UNARY_TERM: usize = 3;
const ARC_TERM: usize = 4;
const LINEAR_TERM: usize = 5;

/// A forest with the terms of the score of each hyperedge.
#[derive(Default)]
pub struct TermForest {
    pub forest: Forest,
    pub terms: Vec<ScoreTerms>,
}

pub fn weigh_terms(terms: &ScoreTerms, factors: &ScoreTerms) -> f64 {
    terms.iter().zip(factors).map(|(term, factor)| term * factor).sum()
}

impl TermForest {
    pub fn compute_edge_scores(&self, factors: &ScoreTerms) -> Vec<f64> {
        self.terms.iter().map(|terms| weigh_terms(terms, factors)).collect()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum NodeUse {
    /// The daughter of a lexical rule.
    Lexical,
    /// The daughter of a unary rule, with only the hyperedges that have this unary rule, or none.
    Unary(Option<RuleId>),
    /// A root, or the daughter of any other hyperedge.
    Complete,
}

struct ForestScorer<'a> {
    scores: &'a ChartScores,
    original: &'a Forest,
    /// The terms of each original hyperedge that do not depend on its use.
    original_terms: Vec<ScoreTerms>,
    copy: TermForest,
    copies: FxHashMap<(ForestNodeId, NodeUse), ForestNodeId>,
    class_scores: FxHashMap<(u32, u32, DecisionKind), Vec<f32>>,
}

impl ChartScores {
    /// Returns a forest with the trees of `original`. The sum of a tree's terms is its log
    /// probability plus a constant.
    pub fn score_forest(&self, schemata: &Schemata, original: &Forest) -> TermForest {
        match self.heads.is_empty() {
            true => self.score_headed_forest(schemata, original, &[]),
            false => {
                self.score_headed_forest(schemata, &schemata.split_by_heads(original).forest, &[])
            }
        }
    }

    /// Like [`Self::score_forest`], but all trees of a node of `original` must have one lexical
    /// head. `linear_scores` is empty, or has the linear model's score of each hyperedge.
    pub fn score_headed_forest(
        &self,
        schemata: &Schemata,
        original: &Forest,
        linear_scores: &[f64],
    ) -> TermForest {
        let mut original_terms = vec![ScoreTerms::default(); original.hyperedges().len()];
        for (terms, &score) in original_terms.iter_mut().zip(linear_scores) {
            terms[LINEAR_TERM] = score;
        }
        if !self.heads.is_empty() {
            schemata.for_each_arc(original, self.heads.len(), |index, dependent, head| {
                let score = self.heads[dependent as usize][get_head_class(head)];
                original_terms[index][ARC_TERM] += f64::from(score);
            });
        }
        let mut scorer = ForestScorer {
            scores: self,
            original,
            original_terms,
            copy: TermForest::default(),
            copies: FxHashMap::default(),
            class_scores: FxHashMap::default(),
        };
        let roots = original.roots.iter().map(|&root| scorer.copy_node(root, NodeUse::Complete));
        scorer.copy.forest.roots = roots.collect();
        scorer.copy
    }

    /// Returns the terms of the score of each of `trees`.
    pub fn score_trees<'a>(
        &self,
        schemata: &Schemata,
        trees: impl IntoIterator<Item = &'a Derivation>,
    ) -> Vec<ScoreTerms> {
        let mut original = Forest::default();
        trees.into_iter().for_each(|tree| original.add_tree(tree));
        let TermForest { forest, terms } = self.score_headed_forest(schemata, &original, &[]);
        let totals: [Vec<f64>; LINEAR_TERM + 1] = std::array::from_fn(|index| {
            forest.compute_viterbi_scores(&Vec::from_iter(terms.iter().map(|terms| terms[index])))
        });
        let get_terms = |root: &ForestNodeId| totals.each_ref().map(|totals| totals[root.index()]);
        forest.roots.iter().map(get_terms).collect()
    }

    /// Returns the sum of the scores of the right-branching spans over the parts that begin at
    /// `starts`.
    fn sum_span_scores(&self, starts: impl Iterator<Item = u32>, end: u32) -> f32 {
        let get_score = |(start, _)| self.span_scores[(start as usize, end as usize)];
        starts.tuple_windows().map(get_score).sum()
    }
}

impl ForestScorer<'_> {
    fn is_lexical(&self, label: EdgeLabel) -> bool {
        match label {
            EdgeLabel::Rule(rule) => self.scores.model.vocabulary.grammar.rule(rule).is_lexical,
            _ => matches!(label, EdgeLabel::Word { .. }),
        }
    }

    fn get_unary_rule(&self, hyperedge: &Hyperedge) -> Option<RuleId> {
        let EdgeLabel::Rule(rule) = hyperedge.label else { return None };
        (hyperedge.daughters.len() == 1 && !self.is_lexical(hyperedge.label)).then_some(rule)
    }

    /// Returns the log probability of `rule`, or else of class 0, in a decision about node `id`.
    fn score_decision(
        &mut self,
        id: ForestNodeId,
        kind: DecisionKind,
        rule: Option<RuleId>,
    ) -> f32 {
        let (start, end) = (self.original.get_node(id).start, self.original.get_node(id).end);
        let entry = self.class_scores.entry((start, end, kind));
        let class_scores = entry.or_insert_with(|| self.scores.classify_rule(start, end, kind));
        rule.map_or(class_scores[0], |rule| self.scores.select_rule_score(class_scores, rule))
    }

    fn copy_node(&mut self, id: ForestNodeId, node_use: NodeUse) -> ForestNodeId {
        if let Some(&copy) = self.copies.get(&(id, node_use)) {
            return copy;
        }
        let mut hyperedges = Vec::new();
        for index in self.original.get_hyperedge_range(id) {
            let hyperedge = &self.original.hyperedges()[index];
            let (first_index, unary_rule) = (hyperedges.len(), self.get_unary_rule(hyperedge));
            if matches!(node_use, NodeUse::Unary(rule) if rule != unary_rule) {
                continue;
            }
            match unary_rule {
                Some(rule) => self.copy_unary_hyperedge(hyperedge, rule, &mut hyperedges),
                None => hyperedges.push(self.copy_hyperedge(id, hyperedge, node_use)),
            }
            let has_sign = !matches!(hyperedge.label, EdgeLabel::Glue | EdgeLabel::Gap);
            let mut common_terms = self.original_terms[index];
            if node_use == NodeUse::Complete && has_sign {
                let decision = self.scores.get_unary_decision(unary_rule);
                common_terms[UNARY_TERM] = self.score_decision(id, decision, None).into();
            }
            for (_, terms) in &mut hyperedges[first_index..] {
                terms.iter_mut().zip(common_terms).for_each(|(term, common)| *term += common);
            }
        }
        self.copy.terms.extend(hyperedges.iter().map(|&(_, terms)| terms));
        let node = self.original.get_node(id);
        let hyperedges = hyperedges.into_iter().map(|(hyperedge, _)| hyperedge);
        let copy = self.copy.forest.add_node(node.start..node.end, node.sign, hyperedges);
        self.copies.insert((id, node_use), copy);
        copy
    }

    /// Adds one copy of `hyperedge` to `copies` for each unary rule that its daughter may end in.
    fn copy_unary_hyperedge(
        &mut self,
        hyperedge: &Hyperedge,
        rule: RuleId,
        copies: &mut Vec<(Hyperedge, ScoreTerms)>,
    ) {
        let daughter = hyperedge.daughters[0];
        let below = self.original.get_hyperedges(daughter).iter();
        for previous in below.map(|below| self.get_unary_rule(below)).sorted().dedup() {
            let kind = self.scores.get_unary_decision(previous);
            let daughters = [self.copy_node(daughter, NodeUse::Unary(previous))].into();
            let score = self.score_decision(daughter, kind, Some(rule));
            copies.push((
                Hyperedge { label: hyperedge.label, daughters },
                [0.0, 0.0, 0.0, score.into(), 0.0, 0.0],
            ));
        }
    }

    fn copy_hyperedge(
        &mut self,
        id: ForestNodeId,
        hyperedge: &Hyperedge,
        node_use: NodeUse,
    ) -> (Hyperedge, ScoreTerms) {
        let (original, is_lexical) = (self.original, self.is_lexical(hyperedge.label));
        let (start, end) = (original.get_node(id).start, original.get_node(id).end);
        let [supertag, spans, branching] = match (hyperedge.label, &hyperedge.daughters[..]) {
            _ if node_use == NodeUse::Lexical => [0.0; 3],
            _ if is_lexical => {
                [self.score_supertag(hyperedge), self.scores.sum_span_scores(start..end, end), 0.0]
            }
            (EdgeLabel::Rule(rule), daughters @ [first, ..]) => {
                let kind =
                    DecisionKind::Branching { split: original.get_node(*first).end as usize };
                let starts = daughters.iter().map(|&daughter| original.get_node(daughter).start);
                [
                    0.0,
                    self.scores.sum_span_scores(starts, end),
                    self.score_decision(id, kind, Some(rule)),
                ]
            }
            _ => [0.0; 3],
        };
        let daughter_use = if is_lexical { NodeUse::Lexical } else { NodeUse::Complete };
        let daughters = hyperedge.daughters.iter().map(|&id| self.copy_node(id, daughter_use));
        let terms = [supertag, spans, branching, 0.0, 0.0, 0.0].map(f64::from);
        (Hyperedge { label: hyperedge.label, daughters: daughters.collect() }, terms)
    }

    /// The daughter of a lexical rule has one tree, so `top` determines the supertag.
    fn score_supertag(&self, top: &Hyperedge) -> f32 {
        let (mut hyperedge, mut rules) = (top, RuleChain::new());
        while let EdgeLabel::Rule(rule) = hyperedge.label {
            rules.insert(0, rule);
            hyperedge = &self.original.get_hyperedges(hyperedge.daughters[0])[0];
        }
        let EdgeLabel::Word { index, .. } = hyperedge.label else { return 0.0 };
        self.scores.score_supertag(index, &rules)
    }
}
