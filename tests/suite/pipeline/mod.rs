//! Tests of `pipeline`.

mod internal_error;
mod parser;
mod penn_spelling;
mod running_text;
mod unpacking;
