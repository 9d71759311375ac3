//! Builds the compiler's errors and suggestions.

use crate::error::{Error, Source};
use crate::formats::tdl::Span;

/// The maximum number of errors. More would obscure the first ones and be slow to format.
pub(super) const MAX_ERRORS: usize = 200;

pub(super) fn make_error_at(
    sources: &[Source],
    span: Span,
    message: impl std::fmt::Display,
) -> Error {
    sources[span.file as usize].error(span.byte_range(), message)
}

/// Returns an error at the `location` of a setting or, if it is not set, at the start of the
/// configuration.
pub(super) fn make_setting_error(
    sources: &[Source],
    location: Option<Span>,
    message: impl std::fmt::Display,
) -> Error {
    make_error_at(sources, location.unwrap_or_default(), message)
}

/// Returns the member of `known_names` that `name` is most likely a misspelling of.
pub(crate) fn find_similar_name<'a>(
    name: &str,
    known_names: impl Iterator<Item = &'a str>,
) -> Option<&'a str> {
    let max_distance = (name.chars().count() / 3).clamp(1, 3);
    let candidates =
        known_names.filter(|other| other.len().abs_diff(name.len()) <= 4 * max_distance);
    let (distance, other) =
        candidates.map(|other| (strsim::osa_distance(name, other), other)).min()?;
    (distance <= max_distance).then_some(other)
}

/// Adds help text to `error` that suggests the member of `known_names` most similar to `name`.
pub(super) fn add_name_suggestion<'a>(
    error: Error,
    name: &str,
    known_names: impl Iterator<Item = &'a str>,
) -> Error {
    error.with_help(match find_similar_name(name, known_names) {
        Some(other) => format!("did you mean `{other}`?"),
        None => format!("define `{name}`, or include the file that does"),
    })
}

pub(super) fn has_errors(diagnostics: &[Error]) -> bool {
    !diagnostics.iter().all(Error::is_warning)
}
