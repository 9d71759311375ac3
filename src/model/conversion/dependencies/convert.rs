//! Builds the dependency tree of a reading.

use smallvec::SmallVec;

use super::arcs::{ArcTemplate, AttachmentSites, TokenArc};
use super::features::{
    extract_choice_features, extract_label_features, extract_reading_features,
    extract_reattachment_features,
};
use super::gold::GoldDependencies;
use super::punctuation::{attach_punctuation, detach_punctuation};
use super::rules::DependencyRules;
use super::tree::{DependencyTree, HeadCandidate, iterate_ancestors};
use crate::formats::corpus::conllu::{ConlluSentence, ConlluWord};
use crate::model::conversion::annotated_tree::AnnotatedTree;
use crate::model::conversion::annotation::{enforce_constraints, relabel_nominal_dependents};
use crate::model::conversion::case_table::select_best_choice;
use crate::model::conversion::model::{Chooser, ConversionModel, LabelKind, extract_tag_features};
use crate::model::conversion::morphology::{
    SentenceForms, WordTags, add_features_and_lemmas, record_reading, select_style, select_tags,
};

/// The arcs that the declarations give a reading.
pub struct DeclaredArcs<'r> {
    pub heads: Vec<Option<usize>>,
    pub labels: Vec<&'r str>,
    /// Whether each token is attached as the filler of a gap.
    pub is_filler: Vec<bool>,
    /// Whether each token opens a gap.
    pub has_gap: Vec<bool>,
}

impl<'r> DeclaredArcs<'r> {
    /// Returns the arcs of the first choice of each step.
    pub fn without_model(rules: &'r DependencyRules, tree: &AnnotatedTree) -> Self {
        Self::new(rules, tree, &mut Chooser::new(&ConversionModel::default()), None)
    }

    fn new(
        rules: &'r DependencyRules,
        tree: &AnnotatedTree,
        chooser: &mut Chooser,
        gold: Option<&GoldDependencies>,
    ) -> Self {
        let (arcs, sites) = collect_declared_arcs(rules, tree, chooser, gold);
        let (heads, labels) = normalize_arcs(rules, tree.tokens.len(), &arcs);
        let (mut is_filler, mut has_gap) = (vec![false; heads.len()], vec![false; heads.len()]);
        arcs.iter().for_each(|arc| is_filler[arc.dependent] = arc.fills_gap);
        sites.iter().filter_map(|sites| sites.gap).for_each(|index| has_gap[index] = true);
        Self { heads, labels, is_filler, has_gap }
    }
}

/// Returns the dependencies of `tree`. Given `gold`, each decision is the one that agrees best with
/// it.
pub fn convert_to_dependencies(
    rules: &DependencyRules,
    tree: &AnnotatedTree,
    chooser: &mut Chooser,
    gold: Option<&GoldDependencies>,
) -> ConlluSentence {
    let (scheme, gold_words) = (&rules.scheme, gold.map(|gold| gold.words));
    let forms = SentenceForms::new(tree.lexicon, tree.tokens.iter().map(|token| token.form));
    select_style(chooser, &forms, gold_words);
    let DeclaredArcs { mut heads, mut labels, .. } = DeclaredArcs::new(rules, tree, chooser, gold);
    let tags = choose_tags(rules, tree, &forms, (&heads, &labels), chooser, gold_words);
    let is_punctuation: Vec<bool> =
        tags.iter().map(|tags| Some(tags.upos) == scheme.get_punctuation_tag()).collect();
    detach_punctuation(scheme, &is_punctuation, &mut heads, &mut labels);
    if gold.is_none() || chooser.is_recording() {
        let declared = DependencyTree::new(rules, tree, &heads, &labels, &tags);
        heads = reattach_tokens(tree, &declared, chooser, gold_words);
    }
    let dependencies = DependencyTree::new(rules, tree, &heads, &labels, &tags);
    let words = tree.tokens.iter().enumerate().map(|(index, token)| {
        let head = heads[index].map_or(0, |head| head + 1);
        let gold_word = gold_words.map(|words| &words[index]).filter(|word| word.head == head);
        let gold_label = gold_word.map(|word| &*word.relation);
        let label = match heads[index] {
            Some(_) => chooser.select_label(LabelKind::Relation, labels[index], gold_label, || {
                extract_label_features(tree, &dependencies, index)
            }),
            None => labels[index],
        };
        ConlluWord {
            form: token.form.into(),
            upos: tags[index].upos.into(),
            xpos: tags[index].xpos.into(),
            head,
            relation: label.into(),
            ..ConlluWord::default()
        }
    });
    let mut words: Vec<_> = words.collect();
    // A root has no head to be chosen, even in a sentence of nothing but punctuation.
    let is_detached: Vec<bool> = (words.iter().zip(is_punctuation))
        .map(|(word, is_punctuation)| {
            is_punctuation && Some(&*word.relation) == scheme.get_punctuation_label()
        })
        .collect();
    enforce_constraints(scheme, &mut words, &is_detached);
    attach_punctuation(scheme, &mut words, &is_detached, chooser, gold_words);
    if !chooser.is_recording() {
        let stems: Vec<_> = tree.tokens.iter().map(|token| token.stem).collect();
        add_features_and_lemmas(scheme, chooser, &forms, &stems, &mut words);
        relabel_nominal_dependents(scheme, &mut words);
    }
    ConlluSentence { words, ..ConlluSentence::default() }
}

/// Returns the tags of the model's tagger or, if it has none, the declared tags or their variants.
fn choose_tags<'t, 'm: 't>(
    rules: &'t DependencyRules,
    tree: &AnnotatedTree<'t>,
    forms: &SentenceForms,
    (heads, labels): (&[Option<usize>], &[&str]),
    chooser: &mut Chooser<'m>,
    gold: Option<&'t [ConlluWord]>,
) -> Vec<WordTags<'t>> {
    let declared_tags = tree.tokens.iter().map(|token| WordTags {
        upos: rules.find_universal_tag(token.tag, token.flags),
        xpos: token.tag,
    });
    let mut tags: Vec<_> = declared_tags.collect();
    let declared = DependencyTree::new(rules, tree, heads, labels, &tags);
    let extract_features = |index| extract_reading_features(tree, &declared, index);
    if let Some(gold) = gold.filter(|_| chooser.is_recording()) {
        let stems = tree.tokens.iter().map(|token| token.stem);
        record_reading(&rules.scheme, chooser, forms, gold, stems, extract_features);
    }
    if select_tags(chooser, forms, &mut tags, gold, extract_features) {
        return tags;
    }
    for (index, tags) in tags.iter_mut().enumerate() {
        let gold_tag = gold.map(|words| &*words[index].upos).filter(|tag| !tag.is_empty());
        tags.upos = chooser.select_label(LabelKind::UniversalTag, tags.upos, gold_tag, || {
            extract_tag_features(tree, index)
        });
    }
    tags
}

/// Returns the arcs of the selected template of each step, bottom-up, and the sites of each node.
fn collect_declared_arcs<'r>(
    rules: &'r DependencyRules,
    tree: &AnnotatedTree,
    chooser: &mut Chooser,
    gold: Option<&GoldDependencies>,
) -> (Vec<TokenArc<'r>>, Vec<AttachmentSites>) {
    let mut sites: Vec<AttachmentSites> = Vec::with_capacity(tree.nodes.len());
    let mut choice_hashes = vec![0; tree.nodes.len()];
    let mut arcs = Vec::new();
    for (index, node) in tree.nodes.iter().enumerate() {
        let Some(step) = node.step else {
            sites.push(AttachmentSites::from_token(node.head_token));
            continue;
        };
        let daughters: SmallVec<AttachmentSites, 2> =
            node.daughters.iter().map(|&daughter| sites[daughter]).collect();
        let choices = rules.templates.find_choices(step, &tree.get_flags(&node.daughters));
        // If no choice matches the gold, the reading is wrong here, and there is no gold choice.
        let gold_index = gold
            .map(|gold| {
                select_best_choice(choices, |template| gold.score_template(template, &daughters))
            })
            .filter(|&(_, score)| score > 0)
            .map(|(choice_index, _)| choice_index);
        let choice = chooser.select_choice(choices, gold_index, || {
            extract_choice_features(tree, node, &choice_hashes, |node| sites[node].head)
        });
        choice_hashes[index] =
            choice.map_or(choice_hashes[node.daughters[0]], |choice| choice.text_hash);
        let template = choice.map_or(ArcTemplate::DEFAULT, |choice| &choice.action);
        arcs.extend(template.instantiate_arcs(&daughters));
        sites.push(template.compute_mother_sites(&daughters));
    }
    (arcs, sites)
}

/// Returns each token's head and label, after raising the dependents of function words and list
/// members and resolving stranded words. Both operations preserve the tree property.
fn normalize_arcs<'l>(
    rules: &DependencyRules,
    token_count: usize,
    arcs: &[TokenArc<'l>],
) -> (Vec<Option<usize>>, Vec<&'l str>) {
    let (mut heads, mut labels) = (vec![None; token_count], vec![""; token_count]);
    for arc in arcs {
        (heads[arc.dependent], labels[arc.dependent]) = (arc.head, arc.label());
    }
    for dependent in 0..token_count {
        while let Some(head) = heads[dependent]
            && heads[head].is_some()
            && rules.is_raised(labels[head], labels[dependent])
        {
            heads[dependent] = heads[head];
        }
    }
    for arc in arcs.iter().filter(|arc| arc.fills_gap) {
        if let Some(stranded) = arc.head
            && rules.is_stranded_label(arc.label())
        {
            // The filler replaces the stranded word, which becomes its dependent.
            let filler = arc.dependent;
            for head in heads.iter_mut().filter(|head| **head == Some(stranded)) {
                *head = Some(filler);
            }
            (heads[filler], labels[filler]) = (heads[stranded], labels[stranded]);
            (heads[stranded], labels[stranded]) = (Some(filler), arc.label());
        }
    }
    (heads, labels)
}

/// Returns each token's head after `chooser` has selected among the tokens near its declared head.
/// Features are computed on `declared`, and a reattachment that makes a cycle is skipped.
fn reattach_tokens(
    tree: &AnnotatedTree,
    declared: &DependencyTree,
    chooser: &mut Chooser,
    gold: Option<&[ConlluWord]>,
) -> Vec<Option<usize>> {
    let mut heads = declared.heads.to_vec();
    for index in 0..heads.len() {
        let candidates = declared.find_head_candidates(index);
        let gold_index = gold.and_then(|gold| {
            candidates.iter().position(|candidate| candidate.head + 1 == gold[index].head)
        });
        if candidates.is_empty() || gold.is_some() && gold_index.is_none() {
            continue;
        }
        let extract_features = |candidate: &HeadCandidate| {
            extract_reattachment_features(tree, declared, index, candidate)
        };
        let head =
            candidates[chooser.select_candidate(&candidates, gold_index, extract_features)].head;
        if iterate_ancestors(&heads, head).all(|ancestor| ancestor != index) {
            heads[index] = Some(head);
        }
    }
    heads
}
