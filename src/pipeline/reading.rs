//! One reading, and its conversion to each output form.

use std::sync::Arc;

use super::analysis::{Analysis, ReadingData};
use super::parser::Parser;
use crate::engine::forest::{Derivation, EdgeLabel};
use crate::engine::semantics::{ArgumentStructure, Sign};
use crate::engine::tfs::Unifier;
use crate::formats::corpus::Tree;
use crate::formats::mrs::{Dmrs, Eds, Mrs};
use crate::model::indicators::AnnotatedArguments;

// The names of the nodes of a partial analysis that have no rule or lexical entry.
const FRAGMENT_COVER_NAME: &str = "partial";
const GAP_NAME: &str = "gap";

/// One reading of a sentence. Each form of it is built on demand, and is `None` if the
/// grammar cannot supply it.
#[derive(Clone, Copy)]
pub struct Reading<'a> {
    pub(super) analysis: &'a Analysis,
    pub(super) data: &'a ReadingData,
    pub(super) rank: usize,
}

/// The readings that an output function is to write.
pub type ReadingStream<'i, 'a> = &'i mut dyn Iterator<Item = Reading<'a>>;

/// Identifies a reading among those of one sentence, also across calls that parse it again.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ReadingKey(Vec<EdgeLabel>);

impl<'a> Reading<'a> {
    /// Returns the analysis that the reading belongs to.
    pub fn analysis(self) -> &'a Analysis {
        self.analysis
    }

    /// Returns a key that is equal for equal derivations of one sentence.
    pub fn key(self) -> ReadingKey {
        ReadingKey(self.derivation().preorder().map(|tree| tree.label).collect())
    }

    /// Returns the zero-based index of the reading among those of its sentence.
    pub fn rank(self) -> usize {
        self.rank
    }

    /// Returns the probability under the model. Without a model, it is uniform if the readings
    /// were counted, and otherwise `None`.
    pub fn probability(self) -> Option<f64> {
        let count = || u64::try_from(self.analysis.count.as_ref()?).ok().filter(|&count| count > 0);
        self.data.probability.or_else(|| Some(1.0 / count()? as f64))
    }

    /// Returns the derivation. In a partial analysis, its root joins the fragments.
    #[cfg_attr(feature = "internals", visibility::make(pub))]
    pub(crate) fn derivation(self) -> &'a Arc<Derivation> {
        &self.data.derivation
    }

    /// Returns the derivation or, in a partial analysis, its fragments from left to right.
    #[cfg_attr(feature = "internals", visibility::make(pub))]
    pub(crate) fn list_fragments(self) -> Vec<Arc<Derivation>> {
        self.list_fragments_and_gaps()
            .into_iter()
            .filter(|fragment| fragment.label != EdgeLabel::Gap)
            .cloned()
            .collect()
    }

    /// Returns the name of the first root condition that accepts the reading.
    pub fn root(self) -> Option<&'a str> {
        Some(&self.parser().grammar().instances()[self.data.root?].name)
    }

    /// Returns the names of the grammar's repair rules that the reading needed.
    pub fn repairs(self) -> Vec<&'a str> {
        let parser = self.parser();
        let get_repair_name = |tree: &Derivation| match tree.label {
            EdgeLabel::Rule(rule) if parser.is_repair_rule(rule) => {
                Some(parser.grammar().rule(rule).name())
            }
            _ => None,
        };
        self.derivation().preorder().filter_map(get_repair_name).collect()
    }

    /// Returns Penn-style brackets, if the grammar declares a conversion to them.
    pub fn brackets(self) -> Option<Tree> {
        let (converter, fragments) = (self.parser().converter()?, self.list_fragments());
        let (tokens, model) =
            (&self.analysis.tokens, self.parser().ranker().conversion_model().ok()?);
        let brackets = converter.to_brackets(&fragments, tokens, model)?;
        if !self.analysis.writes_traces {
            return Some(brackets);
        }
        let relations = self.arguments().unwrap_or_default().relations();
        converter.add_traces(&brackets, &fragments, tokens, &relations).or(Some(brackets))
    }

    /// Returns the MRS. It displays as SimpleMRS, and serialises as MRS-JSON.
    pub fn mrs(self) -> Option<Mrs> {
        let semantics = Some(self.parser().semantics()).filter(|semantics| semantics.has_mrs())?;
        self.with_sign(|sign| semantics.extract_mrs(sign))?
    }

    /// Returns the Dependency MRS. It displays as SimpleDMRS, and serialises as DMRS-JSON.
    pub fn dmrs(self) -> Option<Dmrs> {
        self.mrs().as_ref().map(Dmrs::from)
    }

    /// Returns the Elementary Dependency Structure. It displays in the native EDS format, and
    /// serialises as EDS-JSON.
    pub fn eds(self) -> Option<Eds> {
        self.mrs().as_ref().map(Eds::from)
    }

    /// Returns the argument structure that the grammar builds, or the one that its MRS implies.
    pub fn arguments(self) -> Option<ArgumentStructure> {
        self.with_sign(|sign| self.parser().semantics().extract_arguments(sign))?
    }

    /// Returns the results of [`Reading::mrs`] and [`Reading::arguments`] from one sign.
    pub(crate) fn extract_semantics(self) -> (Option<Mrs>, Option<ArgumentStructure>) {
        let semantics = self.parser().semantics();
        self.with_sign(|sign| semantics.extract_mrs_and_arguments(sign)).unwrap_or_default()
    }

    /// Adds the labels that indicators test to `structure`, the reading's argument structure.
    pub(crate) fn annotate_arguments(
        self,
        structure: &ArgumentStructure,
    ) -> AnnotatedArguments<'a> {
        let Analysis { parser, lattice, .. } = self.analysis;
        let senses = parser.ranker().predict_senses(lattice);
        AnnotatedArguments::new(parser.grammar(), structure, self.derivation(), lattice, &senses)
    }

    /// Calls `inspect` with the full feature structure of every word and phrase.
    #[cfg_attr(feature = "internals", visibility::make(pub))]
    pub(crate) fn with_sign<T>(self, inspect: impl FnOnce(&Sign) -> T) -> Option<T> {
        let Analysis { parser, lattice, strings, .. } = self.analysis;
        parser.with_sign(lattice, strings, self.derivation(), inspect)
    }

    /// Builds the full feature structure of every word and phrase in `unifier`.
    #[cfg_attr(feature = "internals", visibility::make(pub))]
    pub(crate) fn build_sign(self, unifier: &'a mut Unifier) -> Option<Sign<'a>> {
        let Analysis { parser, lattice, strings, .. } = self.analysis;
        parser.create_sign_builder(lattice, strings).build(unifier, self.derivation())
    }

    /// Returns the derivation with the grammar's node labels. A node that matches no label has
    /// the name of its rule or entry.
    pub fn labelled_tree(self) -> Tree {
        self.build_labelled_tree(None, &|tree| self.get_node_text(tree))
    }

    /// Returns the labelled tree as ACE reports it: `?` if no label matches, and words in the form
    /// in which they were looked up.
    #[cfg_attr(feature = "internals", visibility::make(pub))]
    pub(crate) fn ace_labelled_tree(self) -> Tree {
        self.build_labelled_tree(Some("?"), &|tree| match tree.label {
            EdgeLabel::Word { index, .. } => self.analysis.lattice.get_form(index),
            _ => self.get_node_text(tree),
        })
    }

    fn build_labelled_tree(
        self,
        fallback_label: Option<&str>,
        get_form: &dyn Fn(&Derivation) -> String,
    ) -> Tree {
        let Analysis { parser, lattice, strings, .. } = self.analysis;
        let mut labels = rustc_hash::FxHashMap::default();
        parser.create_sign_builder(lattice, strings).visit_local_signs(
            &mut parser.grammar().create_unifier(),
            self.derivation(),
            &mut |unifier, tree, sign| {
                labels
                    .insert(std::ptr::from_ref(tree), parser.semantics().find_label(unifier, sign));
            },
        );
        self.fold_derivation(self.derivation(), &|tree, children: Vec<Tree>| {
            let label = labels.get(&std::ptr::from_ref(tree)).and_then(Option::as_deref);
            let label =
                label.or(fallback_label).unwrap_or_else(|| self.get_node_name(tree)).to_owned();
            if children.is_empty() {
                Tree::leaf(label, get_form(tree))
            } else {
                Tree::phrase(label, children)
            }
        })
    }

    /// Returns the brackets if the grammar declares them, and otherwise the labelled tree.
    pub fn tree(self) -> Tree {
        self.brackets().unwrap_or_else(|| self.labelled_tree())
    }

    pub(super) fn parser(self) -> &'a Parser {
        &self.analysis.parser
    }

    /// Returns the name of the entry or rule at the root of `tree`.
    #[cfg_attr(feature = "internals", visibility::make(pub))]
    pub(crate) fn get_node_name(self, tree: &Derivation) -> &'a str {
        match tree.label {
            EdgeLabel::Word { entry, .. } => self.parser().grammar().entry(entry).name(),
            EdgeLabel::Rule(rule) => self.parser().grammar().rule(rule).name(),
            EdgeLabel::Glue => FRAGMENT_COVER_NAME,
            EdgeLabel::Gap => GAP_NAME,
        }
    }

    /// Returns the model's score for `tree`, or 0 without a model.
    #[cfg_attr(feature = "internals", visibility::make(pub))]
    pub(crate) fn get_node_score(self, tree: &Derivation) -> f64 {
        self.parser().ranker().model().map_or(0.0, |_| tree.score)
    }

    pub(super) fn get_node_text(self, tree: &Derivation) -> String {
        self.analysis.lattice.join_original_texts(tree.start..tree.end)
    }

    /// Returns the fragments and gaps of a partial analysis, or else the whole derivation.
    fn list_fragments_and_gaps(self) -> Vec<&'a Arc<Derivation>> {
        let (mut pending, mut fragments) = (vec![self.derivation()], Vec::new());
        while let Some(tree) = pending.pop() {
            match tree.label {
                EdgeLabel::Glue => pending.extend(tree.daughters.iter().rev()),
                _ => fragments.push(tree),
            }
        }
        fragments
    }

    /// Visits the daughters of `tree`. The fragments of a partial analysis are all sisters.
    pub(super) fn for_each_daughter(self, tree: &Derivation, mut visit: impl FnMut(&Derivation)) {
        match tree.label {
            EdgeLabel::Glue => {
                self.list_fragments_and_gaps().into_iter().for_each(|fragment| visit(fragment))
            }
            _ => tree.daughters.iter().for_each(|daughter| visit(daughter)),
        }
    }

    /// Builds a tree bottom-up.
    fn fold_derivation<T>(self, tree: &Derivation, build: &impl Fn(&Derivation, Vec<T>) -> T) -> T {
        let mut daughters = Vec::new();
        self.for_each_daughter(tree, |daughter| {
            daughters.push(self.fold_derivation(daughter, build))
        });
        build(tree, daughters)
    }
}

impl Analysis {
    /// Returns the requested readings, best first.
    pub fn readings(&self) -> impl ExactSizeIterator<Item = Reading<'_>> {
        self.reading_data.iter().enumerate().map(|(rank, data)| Reading {
            analysis: self,
            data,
            rank,
        })
    }

    /// Returns the reading with the zero-based `rank`.
    pub fn reading(&self, rank: usize) -> Option<Reading<'_>> {
        Some(Reading { analysis: self, data: self.reading_data.get(rank)?, rank })
    }

    /// Adds `derivation`, a tree of [`Analysis::forest`], as the last reading.
    #[cfg_attr(feature = "internals", visibility::make(pub))]
    pub(crate) fn add_reading(&mut self, derivation: Arc<Derivation>) -> Reading<'_> {
        let rank = self.reading_data.len();
        self.reading_data.push(ReadingData { derivation, probability: None, root: None });
        Reading { analysis: self, data: &self.reading_data[rank], rank }
    }

    /// Returns a copy that also has the readings of `other`, a later analysis of the same forest.
    /// They lose their probabilities, which were normalised apart from these.
    pub(crate) fn append_readings(&self, other: &Self) -> Self {
        let mut analysis = Self { strings: other.strings.clone(), ..self.clone() };
        let added =
            other.reading_data.iter().map(|data| ReadingData { probability: None, ..data.clone() });
        analysis.reading_data.extend(added);
        analysis
    }

    /// Returns the best reading, or `None` if there is neither a complete nor a partial reading.
    pub fn best(&self) -> Option<Reading<'_>> {
        self.reading(0)
    }
}
