//! Variable property mapping, from the grammar's types and paths to an MRS's sorts and properties.

use crate::engine::grammar::Grammar;
use crate::engine::tfs::Feature;
use crate::engine::types::{Hierarchy, TypeId};
use crate::error::{Result, Source};

/// The LKB's default sort mapping, for grammars whose VPM predates sort rules.
const DEFAULT_SORT_RULES: &str =
    "event >> e\nref-ind >> x\nindividual >> i\nhandle >> h\nnon_event >> p";

/// A type with its name, or a string with its text.
pub(super) type VpmValue<'a> = (TypeId, &'a str);

/// The forward direction of a `.vpm` file.
#[derive(Debug, Default)]
pub(super) struct Vpm {
    /// Whether the configuration names a `.vpm` file.
    pub is_declared: bool,
    sort_rules: Vec<VpmRule>,
    /// Whether a variable that matches no sort rule has its type name as its sort, instead of `u`.
    keeps_unmapped_sorts: bool,
    sections: Vec<VpmSection>,
}

/// A line `PATHS : PROPERTIES` and the rules that follow it.
#[derive(Debug)]
struct VpmSection {
    /// A path is `None` if it contains an undefined feature. No variable has a value there.
    paths: Vec<Option<Vec<Feature>>>,
    properties: Vec<String>,
    rules: Vec<VpmRule>,
}

/// A rule with one condition for each path of its section, and one output for each property.
#[derive(Debug)]
struct VpmRule {
    conditions: Vec<VpmCondition>,
    outputs: Vec<String>,
}

#[derive(Debug)]
enum VpmCondition {
    /// `*`
    Present,
    /// `!`
    Absent,
    /// `[event]`, which tests the type of the variable. It holds `None` for an undefined type.
    VariableSubtypeOf(Option<TypeId>),
    SubtypeOf(TypeId),
    NameEquals(String),
}

impl Vpm {
    pub fn new(source: Option<&Source>, grammar: &Grammar) -> Result<Self> {
        let mut vpm = source.map_or(Ok(Self::default()), |source| Self::parse(source, grammar))?;
        vpm.keeps_unmapped_sorts = grammar.config().is_written_for_ace();
        if vpm.sort_rules.is_empty() && !vpm.keeps_unmapped_sorts {
            vpm.sort_rules = Self::parse(&Source::new("", DEFAULT_SORT_RULES), grammar)?.sort_rules;
        }
        Ok(Self { is_declared: source.is_some(), ..vpm })
    }

    fn parse(source: &Source, grammar: &Grammar) -> Result<Self> {
        let parse_path =
            |path: &str| path.split('.').map(|name| grammar.find_feature(name)).collect();
        let mut vpm = Self::default();
        for line in source.text.lines() {
            let line = line.split(';').next().unwrap_or_default().trim();
            if line.is_empty() {
                continue;
            }
            let Some((operator, (left, right))) = split_at_operator(line) else {
                return Err(source.error_in(line, "expected `PATHS : PROPERTIES` or `a <> b`"));
            };
            let left = left.split_whitespace();
            let right: Vec<_> = right.split_whitespace().map(str::to_owned).collect();
            if operator == ":" {
                let paths = left.map(parse_path).collect();
                let properties = right.iter().map(|name| name.to_uppercase()).collect();
                vpm.sections.push(VpmSection { paths, properties, rules: Vec::new() });
                continue;
            }
            // These rules apply only in the reverse direction.
            if matches!(operator, "<<" | "<=") {
                continue;
            }
            let conditions = left
                .map(|text| VpmCondition::new(text, operator.contains('='), grammar.hierarchy()));
            let rule = VpmRule { conditions: conditions.collect(), outputs: right };
            let (left_count, right_count, rules) = match vpm.sections.last_mut() {
                Some(section) => {
                    (section.paths.len(), section.properties.len(), &mut section.rules)
                }
                None => (1, 1, &mut vpm.sort_rules),
            };
            if (rule.conditions.len(), rule.outputs.len()) != (left_count, right_count) {
                let message = format!(
                    "expected {left_count} values before `{operator}`, {right_count} after"
                );
                return Err(source.error_in(line, message));
            }
            rules.push(rule);
        }
        Ok(vpm)
    }

    /// Returns the sort of a variable of `variable_type`. Trailing digits are removed, because the
    /// variable's number is written directly after its sort.
    pub fn map_sort<'a>(&'a self, hierarchy: &Hierarchy, variable_type: VpmValue<'a>) -> &'a str {
        let (type_id, type_name) = variable_type;
        let rule = (self.sort_rules.iter())
            .find(|rule| rule.conditions[0].matches(hierarchy, Some(variable_type), type_id));
        let sort = rule.and_then(|rule| rule.get_output(0, &[Some(variable_type)]));
        sort.unwrap_or(if self.keeps_unmapped_sorts { type_name } else { "u" })
            .trim_end_matches(|character: char| character.is_ascii_digit())
    }

    /// Returns the properties of a variable of `variable_type`. `get_value` returns the variable's
    /// value at a path. In each section, the first matching rule applies.
    pub fn map_properties<'a>(
        &self,
        hierarchy: &Hierarchy,
        variable_type: TypeId,
        mut get_value: impl FnMut(&[Feature]) -> Option<VpmValue<'a>>,
    ) -> Vec<(String, String)> {
        let mut properties = Vec::<(String, String)>::new();
        let mut values = Vec::new();
        for section in &self.sections {
            values.clear();
            values.extend(section.paths.iter().map(|path| get_value(path.as_ref()?)));
            let is_match = |rule: &&VpmRule| {
                let mut pairs = rule.conditions.iter().zip(&values);
                pairs.all(|(condition, &value)| condition.matches(hierarchy, value, variable_type))
            };
            let Some(rule) = section.rules.iter().find(is_match) else { continue };
            for (index, property) in section.properties.iter().enumerate() {
                if let Some(value) = rule.get_output(index, &values) {
                    properties.retain(|(name, _)| name != property);
                    properties.push((property.clone(), value.to_owned()));
                }
            }
        }
        properties
    }
}

/// Returns the operator of `line` and its two sides. An operator between spaces has priority, so
/// that a value may contain a colon.
pub(super) fn split_at_operator(line: &str) -> Option<(&'static str, (&str, &str))> {
    let operators = ["<>", ">>", "<<", "==", "=>", "<=", ":"];
    let split_at_word = |word: &str| {
        let operator = operators.into_iter().find(|&operator| operator == word)?;
        let range = line.substr_range(word)?;
        Some((operator, (&line[..range.start], &line[range.end..])))
    };
    let split_anywhere = |operator| Some((operator, line.split_once(operator)?));
    (line.split_whitespace().find_map(split_at_word))
        .or_else(|| operators.into_iter().find_map(split_anywhere))
}

impl VpmRule {
    /// Returns the value of the property at `index`, or `None` if the rule leaves it unset.
    /// The output `*` copies one of `inputs`.
    fn get_output<'a>(&'a self, index: usize, inputs: &[Option<VpmValue<'a>>]) -> Option<&'a str> {
        match self.outputs[index].as_str() {
            name if name == "!" || name.starts_with('[') => None,
            "*" => inputs.get(index).or(inputs.last())?.map(|(_, name)| name),
            name => Some(name),
        }
    }
}

impl VpmCondition {
    fn new(text: &str, requires_equality: bool, hierarchy: &Hierarchy) -> Self {
        let sort = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        match (text, sort, hierarchy.find_type(text)) {
            ("*", ..) => Self::Present,
            ("!", ..) => Self::Absent,
            (_, Some(sort), _) => Self::VariableSubtypeOf(hierarchy.find_type(sort)),
            (.., Some(supertype)) if !requires_equality => Self::SubtypeOf(supertype),
            _ => Self::NameEquals(text.trim_matches('"').to_lowercase()),
        }
    }

    fn matches(
        &self,
        hierarchy: &Hierarchy,
        value: Option<VpmValue>,
        variable_type: TypeId,
    ) -> bool {
        match (self, value) {
            (Self::Present, Some(_)) | (Self::Absent, None) => true,
            (Self::VariableSubtypeOf(Some(supertype)), _) => {
                hierarchy.subsumes(*supertype, variable_type)
            }
            (Self::SubtypeOf(supertype), Some((type_id, _))) => {
                hierarchy.subsumes(*supertype, type_id)
            }
            (Self::NameEquals(expected), Some((_, name))) => expected.eq_ignore_ascii_case(name),
            _ => false,
        }
    }
}
