//! Builds the Penn tree of a reading.

use smallvec::SmallVec;

use super::features::extract_phrase_features;
use super::gold::GoldBrackets;
use super::phrases::{DeclaredBracket, PhraseTree};
use super::rules::BracketRules;
use super::template::BracketTemplate;
use crate::formats::corpus::Tree;
use crate::model::conversion::annotated_tree::AnnotatedTree;
use crate::model::conversion::model::{Chooser, LabelKind, extract_tag_features};
use crate::model::conversion::oracle::OracleConstituent;
use crate::model::conversion::steps::ConversionStep;

/// Returns the declared brackets, as relabelled by `chooser`. Given `gold`, a chooser that is not
/// recording gets the declared choices that agree best with it instead.
pub fn convert_to_brackets(
    rules: &BracketRules,
    tree: &AnnotatedTree,
    chooser: &mut Chooser,
    gold: Option<&GoldBrackets>,
) -> Tree {
    let tags: Vec<&str> = tree
        .tokens
        .iter()
        .enumerate()
        .map(|(index, token)| {
            let declared = if token.tag.is_empty() { &rules.default_tag } else { token.tag };
            // Some treebanks give opening and closing straight quotes the same tag.
            let gold_tag = gold.filter(|_| token.form != "\"").map(|gold| gold.tags[index]);
            chooser.select_label(LabelKind::Tag, declared, gold_tag, || {
                extract_tag_features(tree, index)
            })
        })
        .collect();
    let is_word: Vec<bool> =
        tags.iter().map(|tag| !rules.punctuation.is_punctuation(tag)).collect();
    let oracle = if chooser.is_recording() { None } else { gold };
    let mut phrases =
        PhraseTree::new(tree, &collect_declared_brackets(rules, tree, oracle), &is_word);
    if oracle.is_none() {
        relabel_phrases(&mut phrases, chooser, gold);
    }
    let leaves = tags.iter().zip(&tree.tokens).map(|(&tag, token)| Tree::leaf(tag, token.form));
    rules
        .punctuation
        .raise_punctuation(Tree::phrase(&rules.root_label, phrases.build_trees(leaves)))
}

/// Gives each phrase the labels that the treebank would give it, from the top down.
fn relabel_phrases(phrases: &mut PhraseTree, chooser: &mut Chooser, gold: Option<&GoldBrackets>) {
    for index in 0..phrases.phrases.len() {
        let phrase = &phrases.phrases[index];
        let gold_labels = gold.and_then(|gold| gold.find_labels(&phrase.words));
        let labels =
            chooser.select_label(LabelKind::Phrase, &phrase.labels, gold_labels.as_deref(), || {
                extract_phrase_features(phrases, index)
            });
        let replacement = (labels != phrase.labels).then(|| labels.to_owned());
        phrases.phrases[index].finalize_labels(replacement);
    }
}

/// Returns the brackets of all steps, innermost first. Each step uses its first choice, or the one
/// that agrees best with `gold`.
fn collect_declared_brackets<'r>(
    rules: &'r BracketRules,
    tree: &AnnotatedTree,
    gold: Option<&GoldBrackets>,
) -> Vec<DeclaredBracket<'r>> {
    let select_template = |step, daughters: &[_]| {
        let (index, _, matched) =
            gold.map(|gold| gold.select_template(step, daughters)).unwrap_or_default();
        let choices =
            rules.templates.find_choices(step, &OracleConstituent::collect_flags(daughters));
        (choices.get(index).map(|choice| &choice.action), matched)
    };
    let mut brackets = Vec::new();
    let mut matched = vec![0; tree.nodes.len()];
    for (index, node) in tree.nodes.iter().enumerate() {
        let Some(step) = node.step else { continue };
        let daughters: SmallVec<_, 2> = node
            .daughters
            .iter()
            .map(|&daughter| OracleConstituent::from_node(&tree.nodes[daughter], matched[daughter]))
            .collect();
        let template;
        (template, matched[index]) = select_template(step, &daughters);
        let default_template = BracketTemplate::default_for(daughters.len());
        let close_steps = daughters
            .chunks(1)
            .zip(&template.unwrap_or(&default_template).is_closed)
            .filter(|(_, is_closed)| **is_closed)
            .map(|(daughter, _)| (select_template(ConversionStep::CLOSE, daughter).0, daughter));
        for (template, constituents) in close_steps.chain([(template, &daughters[..])]) {
            for (label, covered) in template.iter().flat_map(|template| &template.brackets) {
                let tokens = OracleConstituent::join_spans(&constituents[covered.clone()]);
                brackets.push(DeclaredBracket { label, tokens, node: index });
            }
        }
    }
    brackets
}
