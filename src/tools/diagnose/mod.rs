//! Diagnostics for grammar writers: static checks, and explanations of parse failures and rankings.

mod bracketing;
mod candidates;
mod check;
mod clash_cost;
mod constraint_sources;
mod costs;
mod daughter_paths;
mod dead_rules;
mod definitions;
mod diagnosis;
mod edits;
mod explain;
mod explainer;
mod failure;
mod list_clash;
mod replay;
mod report;
mod robust_chart;
mod robust_edge;
mod robust_unifier;
mod robust_words;
mod rule_trial;
mod sentence_chart;
mod settings;
mod structure;
mod unknown_words;
mod unused_types;
mod value_producers;

pub use bracketing::Bracketing;
pub use check::{check_grammar, find_problems, render_diagnostic};
pub use constraint_sources::{ClashOperand, ConstraintSource};
pub use definitions::{DefinitionIndex, SourceLine};
pub use diagnosis::{
    FailureDiagnosis, NamedPhrase, NearMiss, ReorderedRule, RuleFailure, TypeClash,
};
pub use explain::{Explanation, FeatureDifference, ReadingContrast};
pub use explainer::Explainer;
pub use report::format_count;
pub use rule_trial::{DaughterChoice, RuleTrial};
pub use sentence_chart::{SentenceChart, resolve_roots};
pub use structure::{DefinitionKind, find_named_structure};
pub use unknown_words::UnknownWord;
