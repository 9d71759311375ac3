//! The decision list of one ambiguous word, with the names of its evidence and senses.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::context::TargetContext;
use super::estimator::Estimator;
use super::evidence::{EvidenceTemplate, EvidenceType};
use super::rules::{DecisionExample, DecisionRule, RuleList};
use super::vocabulary::{ContextVocabulary, StemmerLanguage};
use crate::formats::senseval::{SenseInstance, SenseTask, SenseToken, tokenize_context};
use crate::ml::beta_prior::BetaPrior;

/// The name of [`RuleList::DEFAULT_EVIDENCE`].
pub(super) const DEFAULT_EVIDENCE_NAME: &str = "otherwise";

/// Maps names to ids in order of insertion.
pub(super) type NameIndex = IndexSet<String, FxBuildHasher>;

/// The training options of a decision list.
#[derive(Clone, Debug)]
pub struct DecisionListConfig {
    /// The method that scores rules.
    pub estimator: Estimator,
    /// The types of evidence from which rules are built.
    pub evidence: Vec<EvidenceType>,
    /// The stemmer for tokens that have no lemma.
    pub stemmer: Option<StemmerLanguage>,
}

impl Default for DecisionListConfig {
    fn default() -> Self {
        Self {
            estimator: Estimator::Beta,
            evidence: EvidenceType::list_paper_types(),
            stemmer: None,
        }
    }
}

/// A task with its evidence and senses replaced by ids.
pub struct EncodedTask {
    /// The training instances, followed by the dictionary examples.
    pub examples: Vec<DecisionExample>,
    /// For each evidence id, the index of its type in the configuration.
    pub evidence_types: Vec<usize>,
    evidence_names: NameIndex,
    sense_names: NameIndex,
    vocabulary: ContextVocabulary,
}

impl EncodedTask {
    pub fn new(task: &SenseTask, config: &DecisionListConfig) -> Self {
        let instances = task.train.iter().chain(&task.dictionary_examples);
        // Sense ids are in descending order of frequency, so that the more frequent sense wins a
        // tie.
        let sense_counts = instances.clone().flat_map(|instance| &instance.senses).counts();
        let sense_names: NameIndex = sense_counts
            .into_iter()
            .sorted_by_key(|&(sense, count)| (Reverse(count), sense))
            .map(|(sense, _)| sense.clone())
            .collect();
        let vocabulary = ContextVocabulary::from_instances(&task.train, config.stemmer);
        let mut evidence_names = NameIndex::from_iter([DEFAULT_EVIDENCE_NAME.to_owned()]);
        let mut evidence_types = vec![0];
        let encode_instance = |instance: &SenseInstance| {
            let context = TargetContext::new(&instance.tokens, instance.target, &vocabulary);
            let mut evidence_ids = vec![RuleList::DEFAULT_EVIDENCE];
            for (type_index, evidence_type) in config.evidence.iter().enumerate() {
                for name in evidence_type
                    .templates
                    .iter()
                    .flat_map(|template| context.extract_evidence(template))
                {
                    evidence_ids.push(evidence_names.insert_full(name).0 as u32);
                    evidence_types.resize(evidence_names.len(), type_index);
                }
            }
            let classes =
                instance.senses.iter().filter_map(|sense| sense_names.get_index_of(sense));
            DecisionExample {
                evidence: evidence_ids.into_iter().sorted().dedup().collect(),
                classes: classes.map(|class| class as u32).unique().collect(),
            }
        };
        let examples = instances.map(encode_instance).collect();
        Self { examples, evidence_types, evidence_names, sense_names, vocabulary }
    }
}

/// Rules of the form "evidence => sense" for one ambiguous word, in descending reliability.
#[derive(Clone, Debug)]
pub struct DecisionList {
    /// The name of the task.
    pub name: String,
    /// The lower-case words to which the list applies.
    pub forms: BTreeSet<String>,
    /// The fitted prior of each evidence type. They are informative only.
    pub priors: Vec<(String, BetaPrior)>,
    pub(super) vocabulary: ContextVocabulary,
    pub(super) templates: Vec<EvidenceTemplate>,
    pub(super) evidence_names: NameIndex,
    pub(super) sense_names: NameIndex,
    pub(super) rules: RuleList,
}

/// A sense, with the rule that selected it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SenseDecision<'a> {
    /// The name of the list.
    pub task: &'a str,
    /// The selected sense.
    pub sense: &'a str,
    /// The estimated probability that the sense is correct.
    pub probability: f64,
    /// The one-based index of the deciding rule.
    pub rank: usize,
    /// The evidence that the deciding rule tests.
    pub evidence: &'a str,
}

impl DecisionList {
    /// Trains a list on the training instances and the dictionary examples of `task`.
    pub fn train(task: &SenseTask, config: &DecisionListConfig) -> Self {
        Self::train_with_samples(task, config).0
    }

    /// Returns the list and, for each evidence type, the sample to which its prior was fitted.
    #[cfg_attr(feature = "internals", visibility::make(pub))]
    pub(crate) fn train_with_samples(
        task: &SenseTask,
        config: &DecisionListConfig,
    ) -> (Self, Vec<Vec<f64>>) {
        let EncodedTask { examples, evidence_types, evidence_names, sense_names, vocabulary } =
            EncodedTask::new(task, config);
        let (rules, mut samples) =
            RuleList::train(&Vec::from_iter(&examples), &evidence_types, config.estimator);
        samples.resize(config.evidence.len(), Vec::new());
        let list = Self {
            name: task.name.clone(),
            forms: task
                .train
                .iter()
                .map(|instance| instance.tokens[instance.target].text.to_lowercase())
                .collect(),
            priors: config
                .evidence
                .iter()
                .zip(&samples)
                .map(|(evidence_type, sample)| (evidence_type.name.clone(), BetaPrior::fit(sample)))
                .collect(),
            templates: config
                .evidence
                .iter()
                .flat_map(|evidence_type| &evidence_type.templates)
                .unique()
                .cloned()
                .collect(),
            vocabulary,
            evidence_names,
            sense_names,
            rules,
        };
        (list, samples)
    }

    /// Returns the sense of `tokens[target]`. It is `None` only if the list has no default rule.
    pub fn decide(&self, tokens: &[SenseToken], target: usize) -> Option<SenseDecision<'_>> {
        let context = TargetContext::new(tokens, target, &self.vocabulary);
        let evidence_ids = self
            .templates
            .iter()
            .flat_map(|template| context.extract_evidence(template))
            .filter_map(|name| Some(self.evidence_names.get_index_of(&name)? as u32))
            .chain([RuleList::DEFAULT_EVIDENCE])
            .collect_vec();
        let (rule_index, probability) = self.rules.decide(&evidence_ids)?;
        let (evidence, sense) = self.get_rule_names(&self.rules.as_slice()[rule_index]);
        Some(SenseDecision { task: &self.name, sense, probability, rank: rule_index + 1, evidence })
    }

    /// Returns whether any rule tests tags or relations.
    pub fn needs_annotation(&self) -> bool {
        self.templates.iter().any(EvidenceTemplate::needs_annotation)
    }

    /// Iterates over the senses. In a trained list, the most frequent is first.
    pub fn senses(&self) -> impl ExactSizeIterator<Item = &str> {
        self.sense_names.iter().map(String::as_str)
    }

    /// Returns the evidence name and the sense name of `rule`.
    pub(super) fn get_rule_names(&self, rule: &DecisionRule) -> (&str, &str) {
        (&self.evidence_names[rule.evidence as usize], &self.sense_names[rule.class as usize])
    }
}

/// Returns the most probable decision of those `lists` whose forms include `tokens[target]`.
pub fn decide_by_form<'a>(
    lists: &'a [DecisionList],
    tokens: &[SenseToken],
    target: usize,
) -> Option<SenseDecision<'a>> {
    let form = tokens[target].text.to_lowercase();
    lists
        .iter()
        .filter(|list| list.forms.contains(&form))
        .filter_map(|list| list.decide(tokens, target))
        .max_by(|left, right| left.probability.total_cmp(&right.probability))
}

/// Returns the sense of each of `words` to which a list applies. The result is empty if `lists` is.
pub fn label_words<'a, 'w>(
    lists: &'a [DecisionList],
    words: impl Iterator<Item = &'w str>,
) -> Vec<Option<&'a str>> {
    if lists.is_empty() {
        return Vec::new();
    }
    let (mut tokens, mut targets) = (Vec::new(), Vec::new());
    for word in words {
        // Lists use finer tokens than the parser. The target of a compound is its last component.
        let components = tokenize_context(word);
        let head_index =
            components.iter().rposition(|token| token.text.starts_with(char::is_alphanumeric));
        targets.push(head_index.map(|index| tokens.len() + index));
        tokens.extend(components);
    }
    targets.into_iter().map(|target| Some(decide_by_form(lists, &tokens, target?)?.sense)).collect()
}
