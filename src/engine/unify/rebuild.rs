//! Rebuilds the sign of a derivation from the grammar's entries and rules.

use smallvec::SmallVec;

use crate::engine::forest::{Derivation, EdgeLabel};
use crate::engine::grammar::{Grammar, RuleId};
use crate::engine::lexical::{Lattice, LatticeWord};
use crate::engine::tfs::{Unifier, UnifierCell};

/// The cell of a word, or the cell of a rule's mother followed by those of its daughter slots.
pub type NodeCells = SmallVec<UnifierCell, 4>;

/// Defines how [`rebuild_sign`] unifies a daughter with its slot, and what it keeps of each node.
pub trait RebuildStrategy<'a> {
    /// The sign of a finished node, such as a cell or a frozen structure.
    type Output;

    /// The unifier into which words and rules are loaded.
    fn unifier(&mut self) -> &mut Unifier;

    /// Is called for each node in preorder, before its daughters are rebuilt.
    fn enter_node(&mut self, _derivation: &'a Derivation) {}

    /// Loads `rule` after its daughters are rebuilt.
    fn load_rule(&mut self, grammar: &Grammar, rule: RuleId) -> Option<NodeCells> {
        Some(grammar.load_rule(rule, self.unifier()))
    }

    /// Unifies `daughter` with `slot`. Returns false if that fails.
    fn unify_daughter(&mut self, slot: UnifierCell, daughter: Self::Output) -> bool;

    /// Returns the sign of `derivation`, whose [`NodeCells`] are `cells`. Is called for each node
    /// in postorder, after its daughters are unified.
    fn finish_node(
        &mut self,
        derivation: &'a Derivation,
        cells: &[UnifierCell],
    ) -> Option<Self::Output>;
}

/// Returns the sign of `derivation`, whose words are in `lattice`. Returns `None` at the first
/// unification that fails, and for a derivation with a glue or gap node.
pub fn rebuild_sign<'a, Strategy: RebuildStrategy<'a>>(
    grammar: &Grammar,
    lattice: &Lattice,
    strategy: &mut Strategy,
    derivation: &'a Derivation,
) -> Option<Strategy::Output> {
    strategy.enter_node(derivation);
    let mut daughters = SmallVec::<Strategy::Output, 2>::new();
    for daughter in &derivation.daughters {
        daughters.push(rebuild_sign(grammar, lattice, strategy, daughter)?);
    }
    let cells = match derivation.label {
        EdgeLabel::Word { index, .. } => {
            let word = lattice.words.get(index as usize)?;
            [load_word(grammar, strategy.unifier(), word)?].into()
        }
        EdgeLabel::Rule(rule) => strategy.load_rule(grammar, rule)?,
        EdgeLabel::Glue | EdgeLabel::Gap => return None,
    };
    for (&slot, daughter) in cells[1..].iter().zip(daughters) {
        if !strategy.unify_daughter(slot, daughter) {
            return None;
        }
    }
    strategy.finish_node(derivation, &cells)
}

/// Loads the entry of `word` and unifies it with the word's tokens. Returns `None` on failure.
pub fn load_word(
    grammar: &Grammar,
    unifier: &mut Unifier,
    word: &LatticeWord,
) -> Option<UnifierCell> {
    let entry = grammar.entry(word.entry).load(unifier)?;
    let tokens = word.token_constraint.as_ref().map(|constraint| unifier.load(constraint));
    tokens.is_none_or(|tokens| unifier.unify(entry, tokens)).then_some(entry)
}
