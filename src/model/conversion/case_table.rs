//! Declared cases, looked up by a step and the flags of its daughters.

use smallvec::SmallVec;

use super::context::DeclarationContext;
use super::flags::{CategoryFlags, FlagInventory, FlagPattern};
use super::notation::CaseLine;
use super::steps::ConversionStep;
use crate::error::{Result, Source};
use crate::ml::hash_text;

/// The right-hand side of a case.
pub trait CaseAction: Sized {
    fn parse(source: &Source, inventory: &FlagInventory, text: &str) -> Result<Self>;

    /// Returns whether the action is well-formed for a step with `arity` daughters.
    fn is_valid_for(&self, arity: usize) -> bool;
}

#[derive(Debug)]
pub struct CaseChoice<T> {
    /// The hash of the choice's text, which identifies it in a model.
    pub text_hash: u64,
    pub action: T,
}

#[derive(Debug)]
struct DeclaredCase<T> {
    /// One pattern per daughter, or none.
    patterns: SmallVec<FlagPattern, 2>,
    choices: Vec<CaseChoice<T>>,
}

#[derive(Debug)]
pub struct CaseTable<T> {
    cases: Vec<DeclaredCase<T>>,
    case_indices_by_step: Vec<Vec<usize>>,
}

impl<T> Default for CaseTable<T> {
    fn default() -> Self {
        Self { cases: Vec::new(), case_indices_by_step: Vec::new() }
    }
}

impl<T: CaseAction> CaseTable<T> {
    pub fn add_case(
        &mut self,
        context: &mut DeclarationContext,
        inventory: &FlagInventory,
        line: &CaseLine,
    ) -> Result<()> {
        let source = context.source;
        let parse_choice = |text: &&str| {
            Ok(CaseChoice {
                text_hash: hash_text(text),
                action: T::parse(source, inventory, text)?,
            })
        };
        let case = DeclaredCase {
            patterns: line
                .conditions
                .iter()
                .map(|text| inventory.parse_pattern(source, text))
                .collect::<Result<_>>()?,
            choices: line.choices.iter().map(parse_choice).collect::<Result<_>>()?,
        };
        for name in &line.names {
            let mut steps = ConversionStep::resolve_name(context.grammar, name);
            steps.retain(|&(_, arity)| {
                [0, arity].contains(&case.patterns.len())
                    && case.choices.iter().all(|choice| choice.action.is_valid_for(arity))
            });
            if steps.is_empty() {
                let message =
                    format!("no rule `{name}` has the number of daughters that this line requires");
                context.add_warning(name, message);
            }
            for (step, _) in steps {
                if self.case_indices_by_step.len() <= step.index() {
                    self.case_indices_by_step.resize(step.index() + 1, Vec::new());
                }
                self.case_indices_by_step[step.index()].push(self.cases.len());
            }
        }
        self.cases.push(case);
        Ok(())
    }

    /// Iterates over the choices of each matching case, in file order.
    pub fn find_matches(
        &self,
        step: ConversionStep,
        daughters: &[CategoryFlags],
    ) -> impl Iterator<Item = &[CaseChoice<T>]> {
        self.case_indices_by_step
            .get(step.index())
            .into_iter()
            .flatten()
            .map(|&index| &self.cases[index])
            .filter(move |case| {
                case.patterns.iter().zip(daughters).all(|(pattern, &flags)| pattern.matches(flags))
            })
            .map(|case| &case.choices[..])
    }

    /// Returns the choices of the first matching case, or an empty slice.
    pub fn find_choices(
        &self,
        step: ConversionStep,
        daughters: &[CategoryFlags],
    ) -> &[CaseChoice<T>] {
        self.find_matches(step, daughters).next().unwrap_or_default()
    }
}

/// Returns the index and score of the best of `choices`. Each choice but the first loses a point,
/// so that a reading that matches the gold by default choices beats one that needs others.
pub fn select_best_choice<T>(
    choices: &[CaseChoice<T>],
    score_action: impl Fn(&T) -> i32,
) -> (usize, i32) {
    choices
        .iter()
        .enumerate()
        .map(|(index, choice)| (index, score_action(&choice.action) - i32::from(index > 0)))
        .rev()
        .max_by_key(|&(_, score)| score)
        .unwrap_or_default()
}
