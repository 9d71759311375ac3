//! The entry point to the semantics of one grammar.

use std::borrow::Cow;
use std::sync::OnceLock;

use num_bigint::BigUint;

use super::argument_layout::ArgumentLayout;
use super::argument_structure::ArgumentStructure;
use super::idiom_count::IdiomCounter;
use super::idioms::{Idiom, IdiomCandidates, PredicateName};
use super::labels::LabelMatcher;
use super::mrs_extractor::extract_mrs;
use super::mrs_layout::MrsLayout;
use super::sign::Sign;
use super::type_pattern::TypePattern;
use crate::engine::chart::ChartParser;
use crate::engine::forest::Forest;
use crate::engine::grammar::Grammar;
use crate::engine::tfs::{FeatureStructureRef, Node, Unifier};
use crate::error::Result;
use crate::formats::mrs::Mrs;

/// The semantic settings of a grammar, resolved to paths and types. It is immutable and shared.
pub struct Semantics {
    grammar: Grammar,
    mrs_layout: Option<MrsLayout>,
    argument_layout: Option<ArgumentLayout>,
    /// Matches the signs that contain no idiom predicate.
    non_idiom_pattern: Option<TypePattern>,
    // Most runs need neither of these, so they are initialized on first use.
    label_matcher: OnceLock<LabelMatcher>,
    idioms: OnceLock<Result<Vec<Idiom>>>,
}

impl Semantics {
    pub fn new(grammar: &Grammar) -> Result<Self> {
        let non_idiom_root = grammar.config().non_idiom_root.value.as_deref();
        Ok(Self {
            grammar: grammar.clone(),
            mrs_layout: MrsLayout::new(grammar)?,
            argument_layout: ArgumentLayout::new(grammar)?,
            non_idiom_pattern: non_idiom_root
                .and_then(|name| grammar.find_instance(name))
                .map(|root| TypePattern::new(grammar.get_root_node(grammar.get_structure(root)))),
            label_matcher: OnceLock::new(),
            idioms: OnceLock::new(),
        })
    }

    pub fn has_mrs(&self) -> bool {
        self.mrs_layout.is_some()
    }

    pub fn has_arguments(&self) -> bool {
        self.argument_layout.is_some() || self.has_mrs()
    }

    /// Returns the MRS of `sign`, or `None` if the grammar builds no MRS.
    pub fn extract_mrs(&self, sign: &Sign) -> Option<Mrs> {
        Some(extract_mrs(self.mrs_layout.as_ref()?, sign, true).mrs)
    }

    /// Returns the argument structure that the grammar builds, or else one derived from its MRS.
    pub fn extract_arguments(&self, sign: &Sign) -> Option<ArgumentStructure> {
        if let Some(layout) = &self.argument_layout {
            return Some(layout.extract_arguments(sign));
        }
        Some(extract_mrs(self.mrs_layout.as_ref()?, sign, false).to_arguments())
    }

    /// Returns the results of [`Self::extract_mrs`] and [`Self::extract_arguments`], and extracts
    /// the MRS only once.
    pub fn extract_mrs_and_arguments(
        &self,
        sign: &Sign,
    ) -> (Option<Mrs>, Option<ArgumentStructure>) {
        match &self.mrs_layout {
            Some(layout) if self.argument_layout.is_none() => {
                let extracted = extract_mrs(layout, sign, true);
                let arguments = extracted.to_arguments();
                (Some(extracted.mrs), Some(arguments))
            }
            _ => (self.extract_mrs(sign), self.extract_arguments(sign)),
        }
    }

    /// Returns the node label of `sign`, or `None` if it unifies with no label template.
    pub fn find_label(
        &self,
        unifier: &mut Unifier,
        sign: FeatureStructureRef<'_>,
    ) -> Option<String> {
        self.label_matcher
            .get_or_init(|| LabelMatcher::new(&self.grammar))
            .find_label(unifier, sign)
    }

    /// Returns whether a reading whose root is `sign` must be checked by
    /// [`Self::passes_idiom_filter`]. `sign` may be restricted.
    pub fn is_idiomatic(&self, sign: Node) -> bool {
        self.non_idiom_pattern.as_ref().is_some_and(|pattern| !pattern.matches(sign))
    }

    /// Returns whether an idiom rule licenses every idiom predicate in `sign`.
    pub fn passes_idiom_filter(&self, sign: &Sign) -> Result<bool> {
        let Some(layout) = &self.mrs_layout else { return Ok(true) };
        if !sign.roots().any(|root| self.is_idiomatic(root)) {
            return Ok(true);
        }
        let contents = || sign.roots().filter_map(|root| root.follow_path(&layout.content_path));
        let relations = contents().flat_map(|content| layout.relations.iterate_elements(content));
        let constraints =
            contents().flat_map(|content| layout.handle_constraints.iterate_elements(content));
        let candidates = IdiomCandidates {
            hierarchy: self.grammar.hierarchy(),
            strings: sign.strings,
            relations: relations
                .map(|node| (PredicateName::new(layout, sign.strings, node), node))
                .collect(),
            handle_constraints: constraints.filter_map(|node| layout.get_handles(node)).collect(),
        };
        Ok(candidates.are_licensed(self.load_idioms(layout)?))
    }

    /// Counts the trees of `exact_forest` that pass the idiom filter. `chart` holds its signs.
    pub fn count_readings(&self, chart: &ChartParser, exact_forest: &Forest) -> Result<BigUint> {
        Ok(self.apply_idiom_filter(chart, exact_forest)?.count_trees())
    }

    /// Returns the trees of `exact_forest` that pass the idiom filter. `chart` holds its signs.
    pub fn apply_idiom_filter<'a>(
        &self,
        chart: &ChartParser,
        exact_forest: &'a Forest,
    ) -> Result<Cow<'a, Forest>> {
        let (idiomatic_roots, other_roots): (Vec<_>, Vec<_>) =
            exact_forest.roots.iter().partition(|&&root| {
                let sign = chart.get_sign(exact_forest.get_node(root).sign);
                self.is_idiomatic(self.grammar.get_root_node(sign))
            });
        let Some(layout) = self.mrs_layout.as_ref().filter(|_| !idiomatic_roots.is_empty()) else {
            return Ok(Cow::Borrowed(exact_forest));
        };
        let (idiomatic_forest, _) = exact_forest.filter_hyperedges(&idiomatic_roots, |_| true);
        let counter =
            IdiomCounter::new(layout, self.load_idioms(layout)?, chart, &idiomatic_forest);
        let (mut forest, _) = exact_forest.filter_hyperedges(&other_roots, |_| true);
        forest.add_forest(&counter.select_licensed_trees()?);
        Ok(Cow::Owned(forest))
    }

    fn load_idioms(&self, layout: &MrsLayout) -> Result<&[Idiom]> {
        let idioms = self.idioms.get_or_init(|| {
            match self.grammar.read_named_file(&self.grammar.config().idiom_rules)? {
                Some(source) => Idiom::read_rules(&self.grammar, layout, source),
                None => Ok(Vec::new()),
            }
        });
        idioms.as_deref().map_err(Clone::clone)
    }
}
