//! Descriptions: TDL terms compiled to flat instructions, and the interpreter that builds feature
//! structures from them.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::engine::tfs::{Feature, Unifier, UnifierCell};
use crate::engine::types::TypeId;
use crate::formats::tdl::Span;

/// An instruction is one of these opcodes, combined with a type, feature or tag index as its
/// operand.
pub(super) const CONSTRAIN: u32 = 0;
pub(super) const ENTER: u32 = 1 << 30;
pub(super) const TAG: u32 = 2 << 30;
pub(super) const LEAVE: u32 = 3 << 30;
/// Like `ENTER`, but does not infer a type from the feature.
pub(super) const ATTACH: u32 = ENTER | 1 << 29;
pub(super) const OPERAND: u32 = (1 << 29) - 1;

pub(super) const FIRST: &str = "FIRST";
pub(super) const REST: &str = "REST";

#[derive(Default)]
pub(super) struct Description {
    pub instructions: Vec<u32>,
    /// The source span of each instruction.
    pub spans: Vec<Span>,
    pub patterns: Vec<(Vec<Feature>, String)>,
}

impl Description {
    /// Removes the instructions whose spans are in `excluded_spans`.
    pub fn without_spans(self, excluded_spans: &[Span]) -> Self {
        let instructions_with_spans = self.instructions.into_iter().zip(self.spans);
        let (instructions, spans) =
            instructions_with_spans.filter(|(_, span)| !excluded_spans.contains(span)).unzip();
        Self { instructions, spans, patterns: self.patterns }
    }

    /// Returns each instruction's depth, which is 0 at the top level.
    fn compute_depths(&self) -> Vec<u32> {
        let advance = |depth: &mut u32, &instruction: &u32| {
            let current = *depth;
            match instruction & !OPERAND {
                ENTER | ATTACH => *depth += 1,
                LEAVE => *depth -= instruction & OPERAND,
                _ => {}
            }
            Some(current)
        };
        self.instructions.iter().scan(0, advance).collect()
    }

    /// Stops the features down to `max_depth` from making the types of their nodes more specific.
    pub fn without_type_inference(mut self, max_depth: u32) -> Self {
        for (depth, instruction) in self.compute_depths().into_iter().zip(&mut self.instructions) {
            if depth <= max_depth && *instruction & !OPERAND == ENTER {
                *instruction |= ATTACH;
            }
        }
        self
    }

    /// Replaces each type below the top level that is a key of `replacements` by its value.
    pub fn with_nested_types(mut self, replacements: &FxHashMap<TypeId, TypeId>) -> Self {
        if replacements.is_empty() {
            return self;
        }
        for (depth, instruction) in self.compute_depths().into_iter().zip(&mut self.instructions) {
            if depth > 0 && *instruction & !OPERAND == CONSTRAIN {
                *instruction = replacements
                    .get(&TypeId(*instruction))
                    .map_or(*instruction, |replacement| replacement.0);
            }
        }
        self
    }
}

/// Yields the types that `instructions` name, at any depth.
pub(super) fn iterate_mentioned_types(instructions: &[u32]) -> impl Iterator<Item = TypeId> {
    instructions
        .iter()
        .filter(|&&instruction| instruction & !OPERAND == CONSTRAIN)
        .map(|&id| TypeId(id))
}

/// Applies `instructions` to `root`, or returns the index of the one that fails. It skips the
/// values of unknown features, which have already been reported.
pub(super) fn apply_instructions(
    instructions: &[u32],
    root: UnifierCell,
    unifier: &mut Unifier,
) -> Result<(), usize> {
    let mut path: SmallVec<Option<UnifierCell>, 16> = SmallVec::new();
    let mut tagged: SmallVec<Option<UnifierCell>, 16> = SmallVec::new();
    for (index, &instruction) in instructions.iter().enumerate() {
        let operand = instruction & OPERAND;
        match (instruction & !OPERAND, path.last().copied().unwrap_or(Some(root))) {
            (LEAVE, _) => path.truncate(path.len() - operand as usize),
            (ENTER, Some(cell)) if operand != OPERAND => {
                path.push(Some(
                    unifier.descend_path(cell, &[Feature(operand as u16)]).ok_or(index)?,
                ));
            }
            (ATTACH, Some(cell)) if operand != OPERAND => {
                path.push(Some(
                    unifier.attach_feature(cell, Feature(operand as u16)).ok_or(index)?,
                ));
            }
            (ENTER | ATTACH, _) => path.push(None),
            (_, None) => {}
            (TAG, Some(cell)) => {
                tagged.resize(tagged.len().max(operand as usize + 1), None);
                let first = *tagged[operand as usize].get_or_insert(cell);
                unifier.unify(first, cell).then_some(()).ok_or(index)?;
            }
            (_, Some(cell)) => {
                unifier.constrain_type(cell, TypeId(operand)).then_some(()).ok_or(index)?
            }
        }
    }
    Ok(())
}
