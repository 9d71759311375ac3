//! The options that decide which readings a sentence has, as a profile records them.

use std::fmt::{self, Display};

use crate::formats::tsdb::Parse;
use crate::pipeline::{Form, Options};

/// It displays as the `environment` of a run, such as `robust` or `strict tokenized`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ParseMode {
    pub is_strict: bool,
    pub form: Form,
}

impl ParseMode {
    pub fn from_options(options: &Options) -> Self {
        Self { is_strict: options.strict, form: options.form }
    }

    /// Returns `None` for a parse whose run records no mode, such as one by another parser.
    pub fn from_parse(parse: &Parse) -> Option<Self> {
        [Form::Text, Form::Tokenized, Form::Yy, Form::YyWithoutRules]
            .into_iter()
            .flat_map(|form| [true, false].map(|is_strict| Self { is_strict, form }))
            .find(|mode| mode.to_string() == parse.environment)
    }
}

impl Display for ParseMode {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(if self.is_strict { "strict" } else { "robust" })?;
        out.write_str(match self.form {
            Form::Text => "",
            Form::Tokenized => " tokenized",
            Form::Yy => " yy",
            Form::YyWithoutRules => " yy-without-rules",
        })
    }
}
