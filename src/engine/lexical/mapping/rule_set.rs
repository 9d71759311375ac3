//! The chart-mapping rules of one phase, in order of application.

use std::fmt::Display;

use super::rule::{MappingRule, MappingRuleReader};
use crate::engine::grammar::Grammar;
use crate::engine::lexical::grammar_error::make_grammar_error;
use crate::engine::lexical::lazy_regex::LazyRegex;
use crate::engine::lexical::probes::ProbeSet;
use crate::engine::tfs::Node;
use crate::error::{Error, Result};

pub struct MappingRuleSet {
    pub(super) grammar: Grammar,
    pub(super) rules: Vec<MappingRule>,
    pub(super) probes: ProbeSet,
    pub(super) patterns: Vec<LazyRegex>,
}

impl MappingRuleSet {
    /// Reads the instances of `grammar` that have `status`.
    pub fn new(grammar: &Grammar, status: &str) -> Result<Self> {
        let mut reader = MappingRuleReader {
            grammar,
            probes: ProbeSet::default(),
            patterns: Default::default(),
        };
        let mut rules = Vec::new();
        for instance in grammar.instances() {
            if instance.status.as_deref() == Some(status) {
                let make_error =
                    |cause| make_grammar_error(grammar, Some(instance.location), cause);
                rules.push(reader.read_rule(instance).map_err(make_error)?);
            }
        }
        let patterns = reader.patterns.into_values().collect();
        let rule_set = Self { grammar: grammar.clone(), rules, probes: reader.probes, patterns };
        for rule in &rule_set.rules {
            if let Some(name) = &rule.jump_target
                && rule_set.find_jump_target(rule).is_none()
            {
                let message = format!("the `+JUMP` target `{name}` is not a rule of this phase");
                return Err(rule_set.make_error(rule, message));
            }
        }
        Ok(rule_set)
    }

    pub fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }

    /// Returns whether `item` passes the type tests of an input of a rule with several arguments.
    pub fn may_consume_in_context(&self, item: Node) -> bool {
        let mut cache = self.probes.create_cache();
        let rules = self.rules.iter().filter(|rule| rule.arguments.len() > 1);
        let mut inputs = rules.flat_map(|rule| &rule.arguments[..rule.arity.input_count]);
        inputs.any(|input| self.probes.passes_tests(item, &mut cache, &input.type_tests))
    }

    /// Removes the rules that have outputs, and returns one warning for each.
    pub fn drop_rules_with_outputs(&mut self) -> Vec<Error> {
        let dropped: Vec<_> =
            self.rules.extract_if(.., |rule| !rule.output_paths.is_empty()).collect();
        let message = "lexical filtering only removes items, so this rule with outputs is ignored";
        dropped.iter().map(|rule| self.make_error(rule, message).into_warning()).collect()
    }

    /// Compiles every regular expression. Otherwise each is compiled on first use.
    pub fn validate(&self) -> Result<()> {
        Error::gather(self.rules.iter().filter_map(|rule| {
            let mut tests = rule.arguments.iter().flat_map(|argument| &argument.regex_tests);
            let cause =
                tests.find_map(|test| self.patterns[test.pattern_index].validate().err())?;
            Some(self.make_error(rule, cause))
        }))
    }

    /// Returns the index of the rule that `rule` names in `+JUMP`.
    pub(super) fn find_jump_target(&self, rule: &MappingRule) -> Option<usize> {
        let name = rule.jump_target.as_ref()?;
        self.rules.iter().position(|other| other.instance.is_named(name))
    }

    pub(super) fn make_error(&self, rule: &MappingRule, message: impl Display) -> Error {
        make_grammar_error(&self.grammar, Some(rule.instance.location), message)
    }
}
