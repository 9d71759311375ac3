//! Converts an annotated tree to a Penn-style tree, by the rules of `brackets.txt`.

mod convert;
mod features;
mod gold;
mod phrases;
mod punctuation;
mod rules;
mod template;

pub use convert::convert_to_brackets;
pub use gold::GoldBrackets;
pub use rules::BracketRules;
