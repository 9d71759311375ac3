//! The unrestricted sign of a reading and of each node of its derivation.

use std::ops::Range;

use rustc_hash::FxHashSet;

use crate::engine::forest::{Derivation, EdgeLabel};
use crate::engine::grammar::Grammar;
use crate::engine::lexical::{Lattice, LexicalAnalyzer};
use crate::engine::tfs::{
    FeatureStructure, FeatureStructureRef, Node, Restrictor, Unifier, UnifierCell, layout,
};
use crate::engine::types::StringTable;
use crate::engine::unify::{RebuildStrategy, rebuild_sign};

/// Builds the signs of the derivations of one sentence.
#[derive(Clone, Copy)]
pub struct SignBuilder<'a> {
    pub grammar: &'a Grammar,
    pub lexical: &'a LexicalAnalyzer,
    pub lattice: &'a Lattice,
    pub strings: &'a StringTable,
}

/// The unrestricted feature structure of a derivation. All parts are in one graph, so a part
/// includes the constraints of its context, and a node that two parts share has one id.
pub struct Sign<'a> {
    pub grammar: &'a Grammar,
    pub strings: &'a StringTable,
    parts: Vec<SignPart<'a>>,
}

/// The sign of one word or rule application in a derivation.
pub struct SignPart<'a> {
    pub node: Node<'a>,
    pub derivation: &'a Derivation,
    /// For a word or a lexical rule, the index of its first token.
    pub token: Option<usize>,
    pub characters: Range<usize>,
    /// Whether this is the root of the derivation or of one of its fragments.
    is_root: bool,
}

impl<'a> Sign<'a> {
    /// Returns every word and rule application in the order of [`Derivation::preorder`]. Glue and
    /// gap nodes are omitted.
    pub fn parts(&self) -> &[SignPart<'a>] {
        &self.parts
    }

    /// Yields the root node or, for a partial analysis, the root node of each fragment.
    pub fn roots(&self) -> impl Iterator<Item = Node<'a>> {
        self.parts.iter().filter(|part| part.is_root).map(|part| part.node)
    }
}

impl<'a> SignBuilder<'a> {
    /// Unifies all of `derivation` in `unifier`, without copying. For a tree of the sentence's
    /// exact forest, this fails only if the structure is too large for the unifier.
    pub fn build(self, unifier: &'a mut Unifier, derivation: &'a Derivation) -> Option<Sign<'a>> {
        // Deleting features at every depth of each mother is slow, and few grammars need it.
        let part_cells = self.unify_fragments(unifier, derivation, None).or_else(|| {
            self.unify_fragments(unifier, derivation, Some(&self.grammar.get_daughter_restrictor()))
        })?;
        let unifier = &*unifier;
        let make_part = |PartCell { cell, derivation, is_root }: PartCell<'a>| {
            let characters = self.lattice.get_character_range(derivation.start..derivation.end);
            let is_phrase = match derivation.label {
                EdgeLabel::Rule(rule) => !self.grammar.rule(rule).is_lexical,
                _ => false,
            };
            SignPart {
                node: unifier.get_node(cell),
                derivation,
                token: (!is_phrase).then_some(derivation.start as usize),
                characters: characters.start as usize..characters.end as usize,
                is_root,
            }
        };
        let parts = part_cells.into_iter().map(make_part).collect();
        Some(Sign { grammar: self.grammar, strings: self.strings, parts })
    }

    /// Calls `visit` in postorder with each word and rule application of `derivation` and its
    /// local sign, which has no constraints from its context.
    pub fn visit_local_signs(
        self,
        unifier: &mut Unifier,
        derivation: &'a Derivation,
        visit: &mut impl FnMut(&mut Unifier, &'a Derivation, FeatureStructureRef<'_>),
    ) {
        let restrictor = self.grammar.get_daughter_restrictor();
        let mut strategy = LocalSignStrategy { builder: self, unifier, restrictor, visit };
        for fragment in iterate_fragments(derivation) {
            strategy.unifier.clear();
            rebuild_sign(self.grammar, self.lattice, &mut strategy, fragment);
        }
    }

    fn unify_fragments(
        self,
        unifier: &mut Unifier,
        derivation: &'a Derivation,
        restrictor: Option<&Restrictor>,
    ) -> Option<Vec<PartCell<'a>>> {
        unifier.clear();
        let mut strategy = SharedGraphStrategy {
            builder: self,
            unifier,
            restrictor,
            parts: Vec::new(),
            open_parts: Vec::new(),
        };
        for fragment in iterate_fragments(derivation) {
            rebuild_sign(self.grammar, self.lattice, &mut strategy, fragment)?;
        }
        Some(strategy.parts)
    }

    /// Sets the orthography of `cells[0]`, the sign of `derivation`: the stem of a generic word, or
    /// the inflected form of a rule's mother if the chart has interned that form. Returns false if
    /// unification fails.
    fn set_orthography(
        self,
        unifier: &mut Unifier,
        derivation: &Derivation,
        cells: &[UnifierCell],
    ) -> bool {
        let inflector = self.lexical.inflector();
        match derivation.label {
            EdgeLabel::Word { index, .. } => {
                let word = &self.lattice.words[index as usize];
                self.lexical.apply_generic_stem(unifier, cells[0], word)
            }
            EdgeLabel::Rule(rule)
                if let Some(stem) =
                    inflector.inflect(unifier, self.strings, rule, cells[0], cells[1])
                    && let Some(form) = self.strings.get(&stem.form) =>
            {
                inflector.unify_orthography(unifier, cells[0], &stem, form)
            }
            _ => true,
        }
    }
}

/// Yields `derivation` itself or, for a partial analysis, its fragments from left to right.
fn iterate_fragments(derivation: &Derivation) -> impl Iterator<Item = &Derivation> {
    let mut stack = vec![derivation];
    std::iter::from_fn(move || {
        loop {
            let tree = stack.pop()?;
            if !matches!(tree.label, EdgeLabel::Glue | EdgeLabel::Gap) {
                return Some(tree);
            }
            stack.extend(tree.daughters.iter().rev().map(|daughter| &**daughter));
        }
    })
}

/// A [`SignPart`] while the unifier is still mutable.
struct PartCell<'a> {
    cell: UnifierCell,
    derivation: &'a Derivation,
    is_root: bool,
}

/// Keeps all signs in the unifier as one graph.
struct SharedGraphStrategy<'a, 'b> {
    builder: SignBuilder<'a>,
    unifier: &'b mut Unifier,
    /// The features to remove from every depth of each mother.
    restrictor: Option<&'b Restrictor>,
    /// In preorder.
    parts: Vec<PartCell<'a>>,
    /// The indices in `parts` of the entered, unfinished nodes. Their cells are unset.
    open_parts: Vec<usize>,
}

impl<'a> RebuildStrategy<'a> for SharedGraphStrategy<'a, '_> {
    type Output = UnifierCell;

    fn unifier(&mut self) -> &mut Unifier {
        self.unifier
    }

    fn enter_node(&mut self, derivation: &'a Derivation) {
        let is_root = self.open_parts.is_empty();
        self.open_parts.push(self.parts.len());
        self.parts.push(PartCell { cell: UnifierCell(0), derivation, is_root });
    }

    fn unify_daughter(&mut self, slot: UnifierCell, daughter: UnifierCell) -> bool {
        self.unifier.unify(slot, daughter)
    }

    fn finish_node(
        &mut self,
        derivation: &'a Derivation,
        cells: &[UnifierCell],
    ) -> Option<UnifierCell> {
        if !self.builder.set_orthography(self.unifier, derivation, cells) {
            return None;
        }
        if let (Some(restrictor), EdgeLabel::Rule(_)) = (self.restrictor, derivation.label) {
            restrict_in_place(self.unifier, cells[0], restrictor);
        }
        self.parts[self.open_parts.pop()?].cell = cells[0];
        Some(cells[0])
    }
}

/// Freezes each sign before its mother is built. The unifier is empty between two nodes.
struct LocalSignStrategy<'a, 'b, Visitor> {
    builder: SignBuilder<'a>,
    unifier: &'b mut Unifier,
    /// The features to remove from each mother.
    restrictor: Restrictor,
    visit: Visitor,
}

impl<'a, Visitor> RebuildStrategy<'a> for LocalSignStrategy<'a, '_, Visitor>
where
    Visitor: FnMut(&mut Unifier, &'a Derivation, FeatureStructureRef<'_>),
{
    type Output = FeatureStructure;

    fn unifier(&mut self) -> &mut Unifier {
        self.unifier
    }

    fn unify_daughter(&mut self, slot: UnifierCell, daughter: FeatureStructure) -> bool {
        let daughter = self.unifier.load(&daughter);
        self.unifier.unify(slot, daughter)
    }

    fn finish_node(
        &mut self,
        derivation: &'a Derivation,
        cells: &[UnifierCell],
    ) -> Option<FeatureStructure> {
        if !self.builder.set_orthography(self.unifier, derivation, cells) {
            return None;
        }
        let restrictor = match derivation.label {
            EdgeLabel::Rule(_) => &self.restrictor,
            _ => &Restrictor::NONE,
        };
        let sign = self.unifier.freeze_in_place(cells[0], &[], restrictor)?.to_structure();
        (self.visit)(self.unifier, derivation, sign.borrow());
        self.unifier.clear();
        Some(sign)
    }
}

/// Removes the features of `restrictor` from `root` and from every node below it.
fn restrict_in_place(unifier: &mut Unifier, root: UnifierCell, restrictor: &Restrictor) {
    let (mut stack, mut visited) = (vec![root], FxHashSet::default());
    while let Some(cell) = stack.pop().map(|cell| unifier.find_representative(cell)) {
        if visited.insert(cell) {
            let (removed, kept): (Vec<_>, Vec<_>) =
                layout::iterate_arcs(unifier.words(), cell.index())
                    .partition(|&(feature, _)| restrictor.removes(feature));
            stack.extend(kept.into_iter().map(|(_, value)| UnifierCell(value as u32)));
            if !removed.is_empty() {
                let features: Vec<_> = removed.into_iter().map(|(feature, _)| feature).collect();
                unifier.remove_features(cell, &features);
            }
        }
    }
}
