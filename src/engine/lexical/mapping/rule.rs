//! A chart-mapping rule, compiled so that most items are rejected without unification.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::position::{Anchor, Arity, PositionConstraints};
use super::provenance::TypeConflict;
use crate::engine::grammar::{Grammar, Instance};
use crate::engine::lexical::lazy_regex::LazyRegex;
use crate::engine::lexical::probes::{ProbeSet, TypeTest, traverse_breadth_first};
use crate::engine::tfs::{Feature, Node};

/// An input or a context item of a rule.
pub struct MappingArgument {
    /// From the root of the rule to this argument.
    pub path: Vec<Feature>,
    pub type_tests: Vec<TypeTest>,
    pub regex_tests: Vec<RegexTest>,
}

/// Requires that an item's string at a probe matches a pattern of the rule set.
#[derive(Clone, Copy)]
pub struct RegexTest {
    pub probe_index: usize,
    pub pattern_index: usize,
}

/// A segment of an output string, such as `un` or `${lc(I1:+FORM:1)}`.
pub enum OutputSegment {
    Literal(String),
    /// The text of the capture group `group_number` in `test`, converted by `convert_case`.
    Capture {
        argument_index: usize,
        test: RegexTest,
        group_number: usize,
        convert_case: fn(&str) -> String,
    },
}

pub struct MappingRule {
    pub instance: Instance,
    pub arity: Arity,
    /// The inputs, followed by the context items.
    pub arguments: Vec<MappingArgument>,
    pub conflicts: Vec<TypeConflict>,
    pub output_paths: Vec<Vec<Feature>>,
    /// The output strings that contain captures, each with its path from the root of the rule.
    pub templates: Vec<(Vec<Feature>, Vec<OutputSegment>)>,
    pub positions: PositionConstraints,
    /// The name of the rule at which processing continues after this rule has applied.
    pub jump_target: Option<String>,
}

/// Reads the rules of one rule set, which share their probes and patterns.
pub struct MappingRuleReader<'a> {
    pub grammar: &'a Grammar,
    pub probes: ProbeSet,
    /// The regular expressions by their source text.
    pub patterns: IndexMap<String, LazyRegex, FxBuildHasher>,
}

impl MappingRuleReader<'_> {
    pub fn read_rule(&mut self, instance: &Instance) -> Result<MappingRule, String> {
        let grammar = self.grammar;
        let root = grammar.get_root_node(grammar.get_structure(instance));
        let config = grammar.config();
        let require_path = |setting| {
            let path = grammar.resolve_path(setting);
            path.ok_or_else(|| format!("chart mapping requires the setting `{}`", setting.key))
        };
        let inputs = self.list_elements(root, require_path(&config.lattice_mapping_input_path)?);
        let contexts =
            self.list_elements(root, require_path(&config.lattice_mapping_context_path)?);
        let outputs = self.list_elements(root, require_path(&config.lattice_mapping_output_path)?);
        let arity = Arity {
            input_count: inputs.len(),
            context_count: contexts.len(),
            output_count: outputs.len(),
        };
        if inputs.is_empty() && contexts.is_empty() {
            return Err("this rule has neither input nor context".into());
        }
        let find_string = |path: &[Feature]| get_string(root.follow_path(path)?);
        let position_text = find_string(&require_path(&config.lattice_mapping_position_path)?);
        let positions = PositionConstraints::parse(position_text.unwrap_or_default(), arity)?;
        if positions.compute_output_spans(arity.output_count, 1, |_| 0..1).contains(&None) {
            return Err("this rule does not give every output a position".into());
        }
        let jump_target =
            grammar.parse_path("+JUMP").and_then(|path| find_string(&path)).map(String::from);
        let nodes = inputs.iter().chain(&contexts).map(|&(_, node)| node).collect_vec();
        let conflicts =
            if outputs.is_empty() { TypeConflict::find_all(&nodes) } else { Vec::new() };
        let arguments: Vec<MappingArgument> = (inputs.into_iter().chain(contexts))
            .map(|(path, node)| self.read_argument(instance, path, node))
            .try_collect()?;
        let mut templates = Vec::new();
        for (path, node) in
            outputs.iter().flat_map(|(path, node)| traverse_breadth_first(path.clone(), *node))
        {
            if let Some(text) = get_string(node).filter(|text| text.contains("${")) {
                templates.push((path, self.parse_template(text, arity, &arguments)?));
            }
        }
        Ok(MappingRule {
            instance: instance.clone(),
            arity,
            arguments,
            conflicts,
            output_paths: outputs.into_iter().map(|(path, _)| path).collect(),
            templates,
            positions,
            jump_target,
        })
    }

    /// Returns the elements of the list at `path`, each with its path from `root`.
    fn list_elements<'n>(
        &self,
        root: Node<'n>,
        mut path: Vec<Feature>,
    ) -> Vec<(Vec<Feature>, Node<'n>)> {
        let mut elements = Vec::new();
        if let [Some(first), Some(rest)] =
            ["FIRST", "REST"].map(|name| self.grammar.find_feature(name))
        {
            while let Some(element) = root.follow_path(&path).and_then(|list| list.get(first)) {
                elements.push(([&path[..], &[first]].concat(), element));
                path.push(rest);
            }
        }
        elements
    }

    /// Compiles the tests for the argument `node`, which is at `path` in `instance`.
    fn read_argument(
        &mut self,
        instance: &Instance,
        path: Vec<Feature>,
        node: Node<'_>,
    ) -> Result<MappingArgument, String> {
        let type_tests = self.probes.add_tests(node);
        let mut regex_tests = Vec::new();
        for (pattern_path, text) in &instance.patterns {
            if let Some(relative_path) = pattern_path.strip_prefix(&path[..])
                && let Some(probe_index) = self.probes.add_path(relative_path)
            {
                let pattern_index = match self.patterns.get_index_of(text) {
                    Some(index) => index,
                    None => {
                        self.patterns.insert_full(text.clone(), LazyRegex::new_anchored(text)?).0
                    }
                };
                regex_tests.push(RegexTest { probe_index, pattern_index });
            }
        }
        Ok(MappingArgument { path, type_tests, regex_tests })
    }

    fn parse_template(
        &mut self,
        text: &str,
        arity: Arity,
        arguments: &[MappingArgument],
    ) -> Result<Vec<OutputSegment>, String> {
        let mut chunks = text.split("${");
        let mut segments =
            vec![OutputSegment::Literal(chunks.next().unwrap_or_default().to_owned())];
        for chunk in chunks {
            let (reference, literal) = chunk.split_once('}').ok_or("a `${` has no closing `}`")?;
            segments.push(self.parse_capture(reference, arity, arguments).ok_or_else(|| {
                format!("`${{{reference}}}` names no group of a regular expression in this rule")
            })?);
            segments.push(OutputSegment::Literal(literal.to_owned()));
        }
        Ok(segments)
    }

    /// Parses a `reference` such as `I1:+FORM:1`, optionally inside `lc()` or `uc()`.
    fn parse_capture(
        &mut self,
        reference: &str,
        arity: Arity,
        arguments: &[MappingArgument],
    ) -> Option<OutputSegment> {
        let (convert_case, reference): (fn(&str) -> String, _) = match reference.split_once('(') {
            Some(("lc", rest)) => (str::to_lowercase, rest.strip_suffix(')')?),
            Some(("uc", rest)) => (str::to_uppercase, rest.strip_suffix(')')?),
            _ => (str::to_owned, reference),
        };
        let (item_name, path, group_number) = reference.split(':').collect_tuple()?;
        let Ok(Anchor::Argument(argument_index)) = arity.parse_anchor(item_name) else {
            return None;
        };
        let probe_index = self.probes.add_path(&self.grammar.parse_path(path)?)?;
        let mut tests = arguments[argument_index].regex_tests.iter().copied();
        let test = tests.find(|test| test.probe_index == probe_index)?;
        let group_number = group_number.parse().ok()?;
        if group_number > self.patterns[test.pattern_index].group_count() {
            return None;
        }
        Some(OutputSegment::Capture { argument_index, test, group_number, convert_case })
    }
}

/// Returns the text of `node`, or `None` if it is not a string.
fn get_string(node: Node<'_>) -> Option<&str> {
    let hierarchy = node.signature().hierarchy();
    hierarchy.is_string(node.type_id()).then(|| hierarchy.name(node.type_id()))
}
