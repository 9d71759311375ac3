//! Bayesian decision lists, after Tsuruoka and Chikayama.
//!
//! A [`RuleList`] works on evidence ids and class ids, and can serve any classifier. A
//! [`DecisionList`] adds the evidence templates and names of a word-sense task, so that users can
//! read and edit it as text.

mod context;
mod estimator;
mod evidence;
mod list;
mod reader;
mod rules;
mod vocabulary;
mod writer;

pub use estimator::Estimator;
pub use evidence::{EvidenceTemplate, EvidenceType};
pub use list::{
    DecisionList, DecisionListConfig, EncodedTask, SenseDecision, decide_by_form, label_words,
};
pub use reader::{read_lists, read_plain_text_lists};
pub use rules::{
    DecisionExample, DecisionRule, RuleCombination, RuleList, count_rules, fit_rule_weights,
};
pub use vocabulary::StemmerLanguage;
pub use writer::{write_lists, write_summary};
