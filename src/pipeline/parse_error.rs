//! The error that ends the parsing of one sentence.

use std::fmt::{self, Display};

use crate::engine::unify::LimitError;
use crate::error::{Error, ErrorKind};

/// The reason why a sentence was abandoned. The worker can still parse the next one.
#[derive(Clone, Debug)]
pub enum ParseError {
    Limit(String),
    Other(Error),
}

impl From<LimitError> for ParseError {
    fn from(error: LimitError) -> Self {
        Self::Limit(error.to_string())
    }
}

impl From<Error> for ParseError {
    fn from(error: Error) -> Self {
        match error.kind() {
            ErrorKind::Limit => Self::Limit(error.to_string()),
            _ => Self::Other(error),
        }
    }
}

impl Display for ParseError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Limit(cause) => cause.fmt(formatter),
            Self::Other(cause) => cause.fmt(formatter),
        }
    }
}

impl From<ParseError> for Error {
    fn from(error: ParseError) -> Self {
        match error {
            ParseError::Limit(message) => Self::new(message).with_kind(ErrorKind::Limit),
            ParseError::Other(error) => error,
        }
    }
}
