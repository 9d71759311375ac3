//! Unpacks a generation forest, and keeps the trees whose MRS the input subsumes.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::candidates::Candidate;
use super::diagnosis::{GenerationFailure, Relaxation};
use super::lookup::WordInstance;
use super::spelling::Speller;
use super::templates::{Instantiator, TemplateSource};
use crate::engine::chart::{Chart, ChartParser, KBest, UnpackRequest};
use crate::engine::forest::{Derivation, EdgeLabel, Forest, Hypergraph};
use crate::engine::lexical::{Lattice, LatticeWord, LexicalAnalyzer, RuleChain, SurfaceToken};
use crate::engine::semantics::{Semantics, SignBuilder};
use crate::engine::tfs::{FeatureStructureRef, Restrictor, Unifier};
use crate::engine::types::StringTable;
use crate::engine::unify::LimitError;
use crate::error::{Error, Result};
use crate::formats::mrs::Mrs;
use crate::formats::tsdb::{Terminal, Udf, UdfNode};

/// A sentence that expresses an MRS.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Realization {
    pub text: String,
    /// It displays as UDF. Its spans count lexical entries.
    pub derivation: Udf,
    /// The MRS of the derivation, which the input subsumes.
    pub mrs: Mrs,
    /// The log-linear score under the model.
    pub score: f64,
    /// Normalised over the realisations that are returned. `None` without a model.
    pub probability: Option<f64>,
    /// Empty unless the grammar's settings for generation allow no realisation.
    pub relaxations: Vec<Relaxation>,
}

/// Returns a lattice whose word `n` is `words[n]` before the input is unified into it.
pub(super) fn build_lattice(
    instantiator: Instantiator,
    words: &[WordInstance],
    strings: &StringTable,
) -> Lattice {
    let mut lattice = Lattice::default();
    for (word, index) in words.iter().zip(0..) {
        let mut lattice_word = LatticeWord::new(word.entry, index..index + 1, RuleChain::new());
        let mut text =
            itertools::join(instantiator.resources.grammar.entry(word.entry).stem(), " ");
        if let TemplateSource::Entry { structure, generic: Some(generic), .. } =
            &word.candidate.template.source
        {
            lattice_word.token_constraint = Some(structure.clone());
            lattice_word.stem = Some(generic.stem);
            text = strings.text(generic.stem).to_owned();
        }
        lattice.tokens.push(SurfaceToken { text, from: 0, to: 0 });
        lattice.words.push(lattice_word);
    }
    lattice
}

#[derive(Clone, Copy)]
pub(super) struct UnpackLimits {
    pub max_count: usize,
    /// The search ends after this many trees have been rejected.
    pub max_rejection_count: usize,
    /// Whether several derivations of one text count.
    pub keeps_duplicates: bool,
}

pub(super) struct Unpacker<'a> {
    pub instantiator: Instantiator<'a>,
    pub lexical: &'a LexicalAnalyzer,
    pub semantics: &'a Semantics,
    pub words: &'a [WordInstance],
    pub lattice: &'a Lattice,
    pub unifier: &'a mut Unifier,
    /// Why the best rejected tree was rejected.
    pub failure: Option<GenerationFailure>,
}

impl<'a> Unpacker<'a> {
    fn speller(&self) -> Speller<'a> {
        let inflector = self.lexical.inflector();
        Speller { resources: self.instantiator.resources, inflector, lattice: self.lattice }
    }

    /// Gives `validator` the unrestricted signs of the words in `forest`, with the input's
    /// constraints.
    pub fn load_words(
        &mut self,
        validator: &mut ChartParser,
        forest: &Forest,
        roots: &[usize],
    ) -> Chart {
        let mut signs = vec![None; self.words.len()];
        for hyperedge in forest.hyperedges() {
            if let EdgeLabel::Word { index, .. } = hyperedge.label
                && signs[index as usize].is_none()
            {
                let sign = self.build_word(index as usize);
                signs[index as usize] = sign.map(|sign| validator.sign_table.intern(sign));
            }
        }
        Chart::from_words(signs, roots)
    }

    fn build_word(&mut self, index: usize) -> Option<FeatureStructureRef<'_>> {
        let Candidate { template, alignment, constraint, .. } = &self.words[index].candidate;
        let instantiator = Instantiator { binds_properties: true, ..self.instantiator };
        let root =
            instantiator.instantiate(self.unifier, template, alignment, constraint.as_ref())?[0];
        self.lexical
            .apply_generic_stem(self.unifier, root, &self.lattice.words[index])
            .then_some(())?;
        self.unifier.freeze_in_place(root, &[], &Restrictor::NONE)
    }

    /// Returns the best realisations of `graph`, each with its derivation.
    pub fn unpack(
        &mut self,
        chart: &mut ChartParser,
        words: &Chart,
        graph: Box<dyn Hypergraph + '_>,
        limits: UnpackLimits,
    ) -> KBest<(Realization, Arc<Derivation>)> {
        // The search offers a tree again each time that it has validated more of the forest.
        let mut checked = FxHashMap::<Vec<EdgeLabel>, Option<(String, Mrs)>>::default();
        let (mut texts, mut rejection_count) = (FxHashSet::default(), 0);
        let get_key =
            |tree: &Derivation| tree.preorder().map(|node| node.label).collect::<Vec<_>>();
        let mut filter = |chart: &ChartParser, tree: &Derivation| {
            let key = get_key(tree);
            if let Some(result) = checked.get(&key) {
                return Ok(result.is_some());
            }
            let result = self.check_tree(chart, tree)?;
            let result =
                result.filter(|(text, _)| limits.keeps_duplicates || texts.insert(text.clone()));
            rejection_count += usize::from(result.is_none());
            chart.check_limits(checked.len() * key.len() * BYTES_PER_CHECKED_NODE)?;
            if rejection_count > limits.max_rejection_count {
                return Err(Error::new("too many trees were rejected"));
            }
            Ok(checked.entry(key).or_insert(result).is_some())
        };
        let mut request = UnpackRequest {
            max_count: limits.max_count,
            unchecked_chart: Some(words),
            filter: &mut filter,
        };
        let KBest { readings: trees, error } = chart.unpack_k_best(graph, &mut request);
        let create_realization = |tree: Arc<Derivation>| {
            let (text, mrs) = checked.remove(&get_key(&tree))??;
            let root = chart
                .find_root(words, tree.sign)
                .map(|root| chart.grammar().instances()[root].name.clone());
            let derivation = Udf { root, top: self.build_udf_node(&tree, None, &mut (0, 0)) };
            let (score, relaxations) = (tree.score, Vec::new());
            Some((
                Realization { text, derivation, mrs, score, probability: None, relaxations },
                tree,
            ))
        };
        KBest {
            readings: trees.into_iter().filter_map(create_realization).collect(),
            error: error.filter(|_| rejection_count <= limits.max_rejection_count),
        }
    }

    /// Rebuilds `tree` without the input's constraints. Returns its text and its MRS if the input
    /// subsumes that.
    fn check_tree(
        &mut self,
        chart: &ChartParser,
        tree: &Derivation,
    ) -> Result<Option<(String, Mrs)>> {
        let Instantiator { resources, input, .. } = self.instantiator;
        let Self { lexical, lattice, .. } = *self;
        let builder =
            SignBuilder { grammar: &resources.grammar, lexical, lattice, strings: chart.strings() };
        let sign = builder.build(self.unifier, tree).ok_or(LimitError::Structure)?;
        let mut mrs = self.semantics.extract_mrs(&sign).unwrap_or_default();
        let result = input.mrs.check_subsumes(&mrs, input);
        if result.is_err() && self.failure.is_some() {
            return Ok(None);
        }
        let Some(text) = self.speller().spell(tree, chart, self.unifier)? else { return Ok(None) };
        if let Err(cause) = result {
            self.failure = Some(GenerationFailure::NotSubsumed { text, cause });
            return Ok(None);
        }
        mrs.predications.iter_mut().for_each(|predication| predication.span = None);
        Ok(Some((text, mrs)))
    }

    /// `form` is that of the lexical item that `tree` is part of. `counts` has the numbers of nodes
    /// and of words so far.
    fn build_udf_node(
        &self,
        tree: &Derivation,
        form: Option<&str>,
        counts: &mut (i64, usize),
    ) -> UdfNode {
        let (grammar, speller) = (&self.instantiator.resources.grammar, self.speller());
        let own_form = if form.is_none() && speller.is_lexical(tree) {
            speller.inflect_item(tree)
        } else {
            None
        };
        let form = form.or(own_form.as_deref());
        counts.0 += 1;
        let mut node =
            UdfNode { id: counts.0, score: tree.score, span: counts.1..0, ..UdfNode::default() };
        node.daughters =
            tree.daughters.iter().map(|tree| self.build_udf_node(tree, form, counts)).collect();
        match tree.label {
            EdgeLabel::Word { entry, index } => {
                let form = form.map_or_else(|| self.lattice.get_form(index), String::from);
                node.entity = grammar.entry(entry).name().into();
                node.terminals.push(Terminal { form, tokens: Vec::new() });
                counts.1 += 1;
            }
            EdgeLabel::Rule(rule) => node.entity = grammar.rule(rule).name().into(),
            _ => {}
        }
        node.span.end = counts.1;
        node
    }
}

/// An estimate of the memory of a checked tree's key, text and MRS, for each of its nodes.
const BYTES_PER_CHECKED_NODE: usize = 300;
