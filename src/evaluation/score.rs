//! Scores one analysis against one gold sentence, by every measure that the gold allows.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::brackets::{ScoredTree, TreeComparison, compare_trees};
use super::words::list_word_measures;
use super::{Counts, Measure, Scores, edm};
use crate::formats::corpus::prm::EvalbParameters;
use crate::formats::corpus::relations::TokenRelation;
use crate::formats::corpus::{GoldSentence, Tree, are_words_equivalent, conllu};
use crate::formats::mrs::Mrs;
use crate::model::conversion::{ExtractedRelations, RelationExtractor};

/// A parser's output for a sentence. The default is no parse.
#[derive(Clone, Debug, Default)]
pub struct Prediction {
    pub tokens: Vec<String>,
    pub tree: Option<Tree>,
    /// Whether the root of `tree` was added to join several trees from one line of a file.
    pub has_added_root: bool,
    pub dependencies: Option<conllu::ConlluSentence>,
    /// `None` if the parser does not find relations at all.
    pub relations: Option<Vec<TokenRelation>>,
    /// The outline of the derivation.
    pub derivation: Option<String>,
    pub mrs: Option<Mrs>,
}

impl Prediction {
    pub fn from_tree(tree: Tree) -> Self {
        let tokens = tree.words();
        Self { tree: (!tokens.is_empty()).then_some(tree), tokens, ..Self::default() }
    }

    /// Returns the trees as the parser wrote them: none, one, or the pieces of a failed parse.
    pub(super) fn get_top_level_trees(&self) -> &[Tree] {
        match &self.tree {
            Some(tree) if self.has_added_root => &tree.children,
            tree => tree.as_slice(),
        }
    }

    pub fn from_dependencies(sentence: conllu::ConlluSentence) -> Self {
        if !sentence.has_heads() {
            return Self::default();
        }
        Self { tokens: sentence.forms(), dependencies: Some(sentence), ..Self::default() }
    }
}

/// An analysis that is missing, or has other words, matches nothing and so lowers recall.
#[derive(Debug, Default)]
pub struct Scorer {
    pub parameters: EvalbParameters,
    /// Finds gold relations in trees that have function tags and traces.
    pub relation_extractor: Option<RelationExtractor>,
    /// Whether the parser builds MRS. Otherwise elementary dependencies are not scored.
    pub has_mrs: bool,
}

/// The scores of a sentence.
#[derive(Clone, Debug, Default)]
pub struct SentenceScore {
    pub scores: Scores,
    /// The number of predicted brackets that cross a gold bracket.
    pub crossing_count: usize,
    /// Whether the character spans of the gold MRS belong to another text or tokenisation.
    pub has_stale_spans: bool,
    pub words_differ: bool,
    /// The gold relations that were missed, and the predicted ones that are not gold.
    pub unmatched_relations: [Vec<TokenRelation>; 2],
}

impl Scorer {
    pub fn score_analysis(&self, gold: &GoldSentence, analysis: &Prediction) -> SentenceScore {
        let mut scored = SentenceScore::default();
        if let Some(tree) = &gold.tree {
            self.score_tree(tree, analysis.tree.as_ref(), &mut scored);
        }
        if let Some(sentence) = &gold.dependencies {
            score_dependencies(sentence, analysis.dependencies.as_ref(), &mut scored);
        }
        if let Some(item) = &gold.gold_reading {
            let mut outlines = std::iter::once(&item.derivation)
                .chain(&item.alternatives)
                .map(|udf| udf.top.format_outline());
            let is_exact = outlines.any(|outline| Some(outline) == analysis.derivation);
            scored.scores.insert(Measure::ExactDerivation, Counts::from_boolean(is_exact));
            if let Some(gold_mrs) = item.mrs.as_ref().filter(|_| self.has_mrs) {
                let counts = edm::compare_triples(gold_mrs, analysis.mrs.as_ref());
                scored.scores.insert(Measure::ElementaryDependencies, counts);
                scored.has_stale_spans =
                    edm::has_stale_spans(gold_mrs, analysis.mrs.as_ref(), &item.input);
            }
        }
        if let Some(predicted) = &analysis.relations {
            self.score_relations(gold, &analysis.tokens, predicted, &mut scored);
        }
        scored
    }

    fn score_relations(
        &self,
        gold: &GoldSentence,
        tokens: &[String],
        predicted: &[TokenRelation],
        scored: &mut SentenceScore,
    ) {
        if !gold.relations.is_empty() {
            let expected: Vec<_> =
                gold.relations.iter().filter_map(|named| named.resolve_tokens(tokens)).collect();
            compare_relations(&expected, gold.relations.len(), predicted, scored);
        } else if let Some((recovery, tree)) =
            self.relation_extractor.as_ref().zip(gold.tree.as_ref())
            && let Some(ExtractedRelations { relations, is_scored }) =
                recovery.extract_relations(tree)
        {
            let scored_relations = predicted
                .iter()
                .filter(|relation| is_scored.get(relation.predicate) == Some(&true));
            compare_relations(
                &relations,
                relations.len(),
                &scored_relations.cloned().collect::<Vec<_>>(),
                scored,
            );
        }
    }

    fn score_tree(&self, gold: &Tree, predicted: Option<&Tree>, scored: &mut SentenceScore) {
        let (parameters, empty_tree) = (&self.parameters, Tree::default());
        let trees = ScoredTree::build_pair(parameters, gold, predicted.unwrap_or(&empty_tree));
        let are_equal =
            |left: &str, correct_words: &str| parameters.are_words_equivalent(left, correct_words);
        scored.words_differ = predicted.is_some() && !trees[0].has_words_of(&trees[1], are_equal);
        let is_parsed = predicted.is_some() && !scored.words_differ;
        let no_parse = ScoredTree { leaves: Vec::new(), brackets: Vec::new() };
        let TreeComparison { labelled, unlabelled, tags, crossing_count } =
            compare_trees(parameters, &trees[0], if is_parsed { &trees[1] } else { &no_parse });
        let is_exact = if parameters.is_labelled { labelled } else { unlabelled }.is_perfect();
        scored.crossing_count = crossing_count;
        scored.scores.extend([
            (Measure::LabelledBrackets, labelled),
            (Measure::UnlabelledBrackets, unlabelled),
            (Measure::ExactMatch, Counts::from_boolean(is_parsed && is_exact)),
            (Measure::NoCrossing, Counts::from_boolean(is_parsed && crossing_count == 0)),
            (Measure::Tags, tags),
        ]);
    }
}

/// Every word counts, punctuation too, and subtypes do not, as in the CoNLL shared tasks.
fn score_dependencies(
    gold: &conllu::ConlluSentence,
    predicted: Option<&conllu::ConlluSentence>,
    scored: &mut SentenceScore,
) {
    scored.words_differ =
        predicted.is_some_and(|predicted| !are_words_equivalent(&gold.forms(), &predicted.forms()));
    let predicted =
        predicted.filter(|_| !scored.words_differ).map_or(&[][..], |predicted| &predicted.words);
    for (measure, is_match) in list_word_measures(gold.words.iter()) {
        let pairs = gold.words.iter().zip(predicted);
        let correct_words =
            pairs.filter(|(gold, word)| is_match(gold, word, gold.head == word.head));
        scored
            .scores
            .insert(measure, Counts::from_accuracy(correct_words.count(), gold.words.len()));
    }
}

/// `gold_count` also counts the gold relations whose words are not among the parser's tokens.
fn compare_relations(
    gold: &[TokenRelation],
    gold_count: usize,
    predicted: &[TokenRelation],
    scored: &mut SentenceScore,
) {
    fn get_unlabelled_key(relation: &TokenRelation) -> (usize, usize) {
        (relation.predicate, relation.argument)
    }
    fn get_labelled_key(relation: &TokenRelation) -> ((usize, usize), &str) {
        (get_unlabelled_key(relation), &relation.role)
    }
    let with_gold_count = |counts| Counts { gold: gold_count, ..counts };
    let unmatched = [(gold, predicted), (predicted, gold)].map(|(side, other_side)| {
        let other_side: FxHashSet<_> = other_side.iter().map(get_labelled_key).collect();
        side.iter()
            .filter(|relation| !other_side.contains(&get_labelled_key(relation)))
            .cloned()
            .collect_vec()
    });
    // A predicted relation has no distance of its own. It has that of the gold role that it fills.
    let long_distance = || gold.iter().filter(|relation| relation.is_long_distance);
    let roles: FxHashSet<_> =
        long_distance().map(|relation| (relation.predicate, &relation.role)).collect();
    let spurious = unmatched[1]
        .iter()
        .filter(|relation| roles.contains(&(relation.predicate, &relation.role)));
    let long_distance = Counts::from_multisets(
        long_distance().map(get_labelled_key),
        predicted.iter().map(get_labelled_key),
    );
    let long_distance =
        Counts { predicted: long_distance.matched + spurious.count(), ..long_distance };
    scored.scores.extend([
        (
            Measure::LabelledRelations,
            with_gold_count(Counts::from_multisets(
                gold.iter().map(get_labelled_key),
                predicted.iter().map(get_labelled_key),
            )),
        ),
        (
            Measure::UnlabelledRelations,
            with_gold_count(Counts::from_multisets(
                gold.iter().map(get_unlabelled_key),
                predicted.iter().map(get_unlabelled_key),
            )),
        ),
        (Measure::LongDistanceRelations, long_distance),
    ]);
    scored.unmatched_relations = unmatched;
}
