//! The line syntax that all declaration files share.
//!
//! ```text
//! name name: condition condition => choice | choice
//! keyword word word
//! ```

use std::fmt::Display;

use crate::error::{Error, Result, Source};

/// Every string is a slice of the source, so that an error can point at it.
pub enum DeclarationLine<'a> {
    Setting { keyword: &'a str, words: Vec<&'a str> },
    Case(CaseLine<'a>),
}

pub struct CaseLine<'a> {
    pub names: Vec<&'a str>,
    pub conditions: Vec<&'a str>,
    pub choices: Vec<&'a str>,
}

/// Parses `source`. An indented line continues the previous one, and `;;` starts a comment.
pub fn parse_lines(source: &Source) -> Result<Vec<DeclarationLine<'_>>> {
    let mut logical_lines: Vec<Vec<&str>> = Vec::new();
    for line in source.text.lines() {
        let content = line.split(";;").next().unwrap_or_default();
        match logical_lines.last_mut() {
            _ if content.trim().is_empty() => {}
            Some(segments) if content.starts_with(char::is_whitespace) => segments.push(content),
            _ => logical_lines.push(vec![content]),
        }
    }
    logical_lines.iter().map(|segments| parse_line(source, segments)).collect()
}

/// Parses one logical line, whose physical lines are `segments`.
fn parse_line<'a>(source: &Source, segments: &[&'a str]) -> Result<DeclarationLine<'a>> {
    let Some(arrow_index) = segments.iter().position(|segment| segment.contains("=>")) else {
        let mut words = segments.iter().flat_map(|segment| segment.split_whitespace());
        let keyword = words.next().unwrap_or_default();
        return Ok(DeclarationLine::Setting { keyword, words: words.collect() });
    };
    let (before, after) = segments[arrow_index].split_once("=>").unwrap_or_default();
    let mut names: Vec<&str> = segments[..arrow_index]
        .iter()
        .chain([&before])
        .flat_map(|segment| segment.split_whitespace())
        .collect();
    let colon_index = names
        .iter()
        .position(|name| name.len() > 1 && name.ends_with(':'))
        .ok_or_else(|| source.error_in(segments[0], "expected `names: conditions => choices`"))?;
    let conditions = names.split_off(colon_index + 1);
    names[colon_index] = &names[colon_index][..names[colon_index].len() - 1];
    let choices: Vec<&str> = [after]
        .into_iter()
        .chain(segments[arrow_index + 1..].iter().copied())
        .flat_map(|segment| segment.split('|'))
        .map(str::trim)
        .filter(|choice| !choice.is_empty())
        .collect();
    if choices.is_empty() {
        return Err(source.error_in(segments[arrow_index], "nothing follows `=>`"));
    }
    Ok(DeclarationLine::Case(CaseLine { names, conditions, choices }))
}

pub fn create_unknown_setting_error(
    source: &Source,
    keyword: &str,
    valid_keywords: impl Display,
) -> Error {
    source
        .error_in(keyword, format!("`{keyword}` is not a setting, and the line has no `=>`"))
        .with_help(format!("the settings of this file are {valid_keywords}"))
}

/// Parses a one-based daughter number into a zero-based index.
pub fn parse_daughter_index(text: &str) -> Option<usize> {
    text.parse::<usize>().ok()?.checked_sub(1)
}
