//! Distinguishes a model's grammar, including edited versions of it, from other grammars.

use serde::{Deserialize, Serialize};

use crate::engine::grammar::{Grammar, GrammarOrigin};

const SAMPLE_SIZE: usize = 64;
/// The fraction of the sampled rules, and of the sampled entries, that a grammar must define.
/// Grammars derived from one starter kit share most rules but few entries.
const MIN_DEFINED_RATIO: f64 = 0.6;

/// A grammar's name, with its rule names and a sample of its entry names. Models from version 0.1.0
/// have only a sample of the rule names.
#[derive(Clone, Serialize, Deserialize)]
pub struct GrammarFingerprint {
    #[serde(rename = "name")]
    pub grammar_name: String,
    #[serde(rename = "rules")]
    rule_names: Vec<String>,
    #[serde(rename = "entries")]
    entry_names: Vec<String>,
}

impl GrammarFingerprint {
    pub fn new(grammar: &Grammar) -> Self {
        let take_sample = |names: Vec<&str>| {
            let stride = names.len().div_ceil(SAMPLE_SIZE).max(1);
            names.into_iter().step_by(stride).map(String::from).collect()
        };
        Self {
            grammar_name: format_grammar_name(grammar),
            rule_names: grammar.rules().map(|(_, rule)| rule.name().to_owned()).collect(),
            entry_names: take_sample(
                grammar.entries().map(|id| grammar.entry(id).name()).collect(),
            ),
        }
    }

    /// Returns the names of the recorded rules that `grammar` does not define.
    pub fn list_missing_rules(&self, grammar: &Grammar) -> Vec<&str> {
        let names = self.rule_names.iter().map(String::as_str);
        names.filter(|name| grammar.find_rule(name).is_none()).collect()
    }

    pub fn matches(&self, grammar: &Grammar) -> bool {
        let are_mostly_defined = |names: &[String], is_defined: &dyn Fn(&str) -> bool| {
            let defined_count = names.iter().filter(|name| is_defined(name)).count();
            defined_count as f64 >= MIN_DEFINED_RATIO * names.len() as f64
        };
        are_mostly_defined(&self.rule_names, &|name| grammar.find_rule(name).is_some())
            && are_mostly_defined(&self.entry_names, &|name| grammar.find_entry(name).is_some())
    }
}

/// Returns the last two path components of the grammar's top file, which do not depend on where the
/// grammar is installed.
pub fn format_grammar_name(grammar: &Grammar) -> String {
    if *grammar.origin() == GrammarOrigin::Bundled {
        return "the bundled grammar".to_owned();
    }
    let top_path = grammar
        .origin()
        .config_path()
        .with_file_name(grammar.config().grammar_top.value.0.as_deref().unwrap_or(""));
    let top_path = crate::formats::tdl::normalize_path(&top_path);
    let components: Vec<_> = top_path.iter().map(|component| component.to_string_lossy()).collect();
    format!("`{}`", components[components.len().saturating_sub(2)..].join("/"))
}
