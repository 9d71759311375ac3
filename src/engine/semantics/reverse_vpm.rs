//! Variable property mapping, from an MRS's sorts and properties to the grammar's types and paths.

use super::vpm::{Vpm, split_at_operator};
use crate::Result;
use crate::engine::grammar::Grammar;
use crate::engine::tfs::Feature;
use crate::engine::types::TypeId;
use crate::formats::mrs::Variable;

/// Tells whether its first name subsumes its second.
type SubsumptionTest<'a> = &'a dyn Fn(&str, &str) -> bool;

/// The backward direction of a `.vpm` file.
pub struct ReverseVpm {
    forward: Vpm,
    sort_rules: Vec<ReverseRule>,
    sections: Vec<ReverseSection>,
}

struct ReverseSection {
    paths: Vec<String>,
    properties: Vec<String>,
    rules: Vec<ReverseRule>,
}

struct ReverseRule {
    conditions: Vec<String>,
    outputs: Vec<String>,
    needs_equality: bool,
}

impl ReverseVpm {
    pub fn new(grammar: &Grammar) -> Result<Self> {
        let source = grammar.read_named_file(&grammar.config().variable_property_mapping)?;
        // This reports the syntax errors.
        let forward = Vpm::new(source.as_ref(), grammar)?;
        let mut vpm = Self { forward, sort_rules: Vec::new(), sections: Vec::new() };
        let lines = source.iter().flat_map(|source| source.text.lines());
        let statements = lines.filter_map(|line| split_at_operator(line.split(';').next()?));
        for (operator, (left, right)) in statements {
            let [left, right] =
                [left, right].map(|side| side.split_whitespace().map(String::from).collect());
            let rules = vpm.sections.last_mut().map_or(&mut vpm.sort_rules, |last| &mut last.rules);
            match operator {
                ":" => vpm.sections.push(ReverseSection {
                    paths: left,
                    properties: right,
                    rules: Vec::new(),
                }),
                ">>" | "=>" => {}
                _ => rules.push(ReverseRule {
                    conditions: right,
                    outputs: left,
                    needs_equality: operator.contains('='),
                }),
            }
        }
        Ok(vpm)
    }

    /// Returns the sort that an MRS gives to a variable of type `type_id`.
    pub fn get_sort<'a>(&'a self, grammar: &'a Grammar, type_id: TypeId) -> &'a str {
        let hierarchy = grammar.hierarchy();
        self.forward.map_sort(hierarchy, (type_id, hierarchy.name(type_id)))
    }

    /// Yields the dotted path of each value that the mapping reads or writes.
    pub fn iterate_paths(&self) -> impl Iterator<Item = &str> {
        self.sections.iter().flat_map(|section| &section.paths).map(String::as_str)
    }

    /// Yields the dotted paths of the sections that have the property `name`.
    pub fn iterate_property_paths(&self, name: &str) -> impl Iterator<Item = &str> {
        let has_property = move |section: &&ReverseSection| {
            section.properties.iter().any(|other| other.eq_ignore_ascii_case(name))
        };
        self.sections
            .iter()
            .filter(has_property)
            .flat_map(|section| &section.paths)
            .map(String::as_str)
    }

    /// Maps forwards a variable of type `type_id`, whose value at a path `get_value` returns.
    pub fn map_to_variable(
        &self,
        grammar: &Grammar,
        type_id: TypeId,
        get_value: impl Fn(&[Feature]) -> Option<TypeId>,
    ) -> Variable {
        let (hierarchy, signature) = (grammar.hierarchy(), grammar.signature());
        let properties = self.forward.map_properties(hierarchy, type_id, |path| {
            let value = get_value(path).filter(|value| value.0 < hierarchy.first_free_id())?;
            let is_atomic = !signature.features().any(|name| signature.is_appropriate(name, value));
            is_atomic.then(|| (value, hierarchy.name(value)))
        });
        Variable { sort: self.get_sort(grammar, type_id).to_owned(), number: 0, properties }
    }

    /// Returns the type of the variables of `sort`, if the grammar has one.
    pub fn find_type(&self, grammar: &Grammar, sort: &str) -> Option<TypeId> {
        let is_equal = |left: &str, right: &str| left == right;
        let rule = self.sort_rules.iter().find(|rule| rule.matches(&[Some(sort)], sort, &is_equal));
        let name = rule.and_then(|rule| rule.get_output(0, &[Some(sort)])).unwrap_or(sort);
        let hierarchy = grammar.hierarchy();
        // Without a backward rule, the most general type that has the sort stands for it.
        let has_sort = |&type_id: &TypeId| self.get_sort(grammar, type_id) == sort;
        hierarchy.find_type(name).or_else(|| hierarchy.types().find(has_sort))
    }

    /// Returns the dotted paths and type names that the properties of `variable` stand for.
    pub fn map_properties<'a>(
        &'a self,
        variable: &'a Variable,
        subsumes: SubsumptionTest,
    ) -> Vec<(&'a str, &'a str)> {
        let properties = || variable.properties.iter().map(|(name, value)| (&**name, &**value));
        if !self.forward.is_declared {
            return properties().collect();
        }
        let mut mapped = Vec::new();
        for section in &self.sections {
            let find_value = |name: &String| {
                properties().find(|(other, _)| other.eq_ignore_ascii_case(name)).map(|pair| pair.1)
            };
            let values: Vec<_> = section.properties.iter().map(find_value).collect();
            let mut rules = section.rules.iter();
            if let Some(rule) = rules.find(|rule| rule.matches(&values, &variable.sort, subsumes)) {
                let paths = section.paths.iter().enumerate();
                mapped.extend(paths.filter_map(|(position, path)| {
                    Some((path.as_str(), rule.get_output(position, &values)?))
                }));
            }
        }
        mapped
    }
}

impl ReverseRule {
    fn matches(&self, values: &[Option<&str>], sort: &str, subsumes: SubsumptionTest) -> bool {
        self.conditions.iter().zip(values).all(|(condition, value)| {
            let required_sort = condition.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
            match (condition.as_str(), required_sort) {
                ("*", _) => value.is_some(),
                ("!", _) => value.is_none(),
                (_, Some(required_sort)) => subsumes(required_sort, sort),
                _ => value.is_some_and(|value| {
                    value.eq_ignore_ascii_case(condition)
                        || !self.needs_equality && subsumes(condition, value)
                }),
            }
        })
    }

    fn get_output<'a>(&'a self, position: usize, values: &[Option<&'a str>]) -> Option<&'a str> {
        match self.outputs.get(position)?.as_str() {
            name if name == "!" || name.starts_with('[') => None,
            "*" => *values.get(position).or(values.last())?,
            name => Some(name),
        }
    }
}
