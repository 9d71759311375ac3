//! Reads `.rpp` files.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::rule::{
    MAX_NESTING_DEPTH, ReplacementSegment, ReppAction, ReppLine, ReppProgram, ReppRule,
};
use crate::engine::lexical::lazy_regex::LazyRegex;
use crate::error::{Error, Result, Source};

/// The maximum total number of includes. Nested includes can multiply within the depth limit.
const MAX_INCLUDE_COUNT: usize = 1000;

struct ReppReader<'a> {
    read_source: &'a dyn Fn(&Path) -> Result<Source>,
    module_paths: &'a [PathBuf],
    groups: Vec<Vec<ReppRule>>,
    separator: Option<(LazyRegex, ReppLine)>,
    include_count: usize,
    warnings: Vec<Error>,
}

/// The state of one module, which is shared by the files that it includes.
#[derive(Default)]
struct ModuleState {
    group_index: usize,
    /// For each group number, the index of the group and, while it is undefined, its first call.
    numbered_groups: IndexMap<String, (usize, Option<ReppLine>)>,
    /// The stack of unclosed groups, each with its index and its opening line.
    open_groups: Vec<(usize, ReppLine)>,
}

/// Reads the top module at `top_path` and the modules at `module_paths`.
pub fn read_program(
    top_path: &Path,
    module_paths: &[PathBuf],
    read_source: &dyn Fn(&Path) -> Result<Source>,
) -> Result<ReppProgram> {
    let mut reader = ReppReader {
        read_source,
        module_paths,
        groups: (0..=module_paths.len()).map(|_| Vec::new()).collect(),
        separator: None,
        include_count: 0,
        warnings: Vec::new(),
    };
    let paths = std::iter::once(top_path).chain(module_paths.iter().map(PathBuf::as_path));
    for (group_index, path) in paths.enumerate() {
        let mut module = ModuleState { group_index, ..ModuleState::default() };
        reader.read_file(path, &read_source(path)?, &mut module, 0)?;
        if let Some((_, location)) = module.open_groups.last() {
            return Err(location.make_error("this group is never closed by `#`"));
        }
        for call in module.numbered_groups.values().filter_map(|(_, call)| call.as_ref()) {
            let warning = call.make_error("no group of this file has this number");
            reader.warnings.push(warning.into_warning());
        }
    }
    let separator = reader.separator.ok_or_else(|| {
        Error::new(format!("{}: no `:` line defines the token separator", top_path.display()))
    })?;
    Ok(ReppProgram { groups: reader.groups, separator, warnings: reader.warnings })
}

impl ReppReader<'_> {
    fn read_file(
        &mut self,
        path: &Path,
        source: &Source,
        module: &mut ModuleState,
        depth: usize,
    ) -> Result<()> {
        let mut offset = 0;
        for line in source.text.split('\n') {
            let location =
                ReppLine { source: source.clone(), byte_range: offset..offset + line.len() };
            offset += line.len() + 1;
            if let Some(name) = line.strip_prefix('<') {
                self.include_count += 1;
                if depth >= MAX_NESTING_DEPTH || self.include_count > MAX_INCLUDE_COUNT {
                    return Err(location.make_error("these files include each other"));
                }
                let path = path.parent().unwrap_or(path).join(get_first_field(name).trim());
                let included =
                    (self.read_source)(&path).map_err(|cause| location.make_error(cause))?;
                self.read_file(&path, &included, module, depth + 1)?;
            } else if let Some(action) = self
                .parse_line(line, &location, module)
                .map_err(|cause| location.make_error(cause))?
            {
                let group_index =
                    module.open_groups.last().map_or(module.group_index, |(index, _)| *index);
                self.groups[group_index].push(ReppRule { action, location });
            }
        }
        Ok(())
    }

    /// Returns the action of `line`, or `None` for a comment or a declaration.
    fn parse_line(
        &mut self,
        line: &str,
        location: &ReppLine,
        module: &mut ModuleState,
    ) -> Result<Option<ReppAction>, String> {
        if line.trim().is_empty() || line.trim_start().starts_with(';') {
            return Ok(None);
        }
        let (operator, operand) = line.split_at(line.ceil_char_boundary(1));
        let field = get_first_field(operand);
        let name = field.trim();
        let is_number = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_digit());
        match operator {
            "!" => return parse_rewrite_rule(operand).map(Some),
            "=" => return Ok(Some(ReppAction::Mask(LazyRegex::new(field)?))),
            ">" if is_number => {
                return Ok(Some(ReppAction::Iterate(
                    self.get_numbered_group(module, name, location).0,
                )));
            }
            ">" => {
                let has_name = |path: &PathBuf| path.file_prefix().is_some_and(|stem| stem == name);
                let module_index = self.module_paths.iter().position(has_name);
                return Ok(module_index.map(|index| ReppAction::Call(index + 1)));
            }
            "#" if is_number => {
                let (group_index, unresolved_call) =
                    self.get_numbered_group(module, name, location);
                // As in ACE, a second group with this number continues the first.
                *unresolved_call = None;
                let group_index = *group_index;
                module.open_groups.push((group_index, location.clone()));
            }
            "#" if name.is_empty() => {
                _ = module.open_groups.pop().ok_or("no group is open here")?
            }
            // As in ACE, the last `:` line of any module overrides the others.
            ":" => self.separator = Some((LazyRegex::new(field)?, location.clone())),
            "@" => {}
            _ => {
                let message = "this line is ignored: a line begins with one of ! : = < > # @ ; \
                               and a group has a number";
                self.warnings.push(location.make_error(message).into_warning());
            }
        }
        Ok(None)
    }

    /// Returns the entry for `number` in `module.numbered_groups`, and creates it if it is missing.
    fn get_numbered_group<'m>(
        &mut self,
        module: &'m mut ModuleState,
        number: &str,
        location: &ReppLine,
    ) -> &'m mut (usize, Option<ReppLine>) {
        module.numbered_groups.entry(number.to_owned()).or_insert_with(|| {
            self.groups.push(Vec::new());
            (self.groups.len() - 1, Some(location.clone()))
        })
    }
}

/// Returns `text` up to its first tab. A tab at the start of `text` or inside a character class
/// is part of the field.
fn get_first_field(text: &str) -> &str {
    let field = text.split('\t').next().unwrap_or_default();
    if field.is_empty() || LazyRegex::new(field).is_err() { text } else { field }
}

fn parse_rewrite_rule(operands: &str) -> Result<ReppAction, String> {
    let (pattern, replacement) =
        operands.split_once('\t').ok_or("a tab must separate a pattern from its replacement")?;
    let pattern = LazyRegex::new(pattern)?;
    let mut segments = Vec::new();
    let mut characters = replacement.trim_start_matches('\t').chars().peekable();
    while let Some(character) = characters.next() {
        let escaped =
            characters.next_if(|next| character == '\\' && matches!(next, '0'..='9' | '\\' | 't'));
        let literal = match escaped.map(|escaped| (escaped, escaped.to_digit(10))) {
            Some((_, Some(number))) if number as usize > pattern.group_count() => {
                return Err(format!("the pattern has no group {number}"));
            }
            Some((_, Some(number))) => {
                segments.push(ReplacementSegment::Group(number as usize));
                continue;
            }
            Some(('t', _)) => '\t',
            _ => character,
        };
        match segments.last_mut() {
            Some(ReplacementSegment::Literal(text)) => text.push(literal),
            _ => segments.push(ReplacementSegment::Literal(literal.into())),
        }
    }
    Ok(ReppAction::Rewrite(pattern, segments))
}
