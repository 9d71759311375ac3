//! Finds configuration settings that are invalid or have no effect.

use itertools::Itertools;

use super::definitions::DefinitionIndex;
use crate::Error;
use crate::engine::grammar::{Config, Grammar, Setting, SettingReference};

pub(super) fn find_ignored_settings(grammar: &Grammar) -> Option<Error> {
    let keys = grammar.config().statements.iter().map(|statement| &statement.key);
    let keys = keys.filter(|key| Config::is_inert_key(key)).unique().join("`, `");
    let message = format!("these settings have no effect here: `{keys}`");
    (!keys.is_empty()).then(|| Error::new(message).into_warning())
}

/// Returns warnings for misspelt keys, and for values that name an undefined feature or rule.
pub(super) fn find_invalid_settings(
    grammar: &Grammar,
    definitions: &DefinitionIndex,
) -> Vec<Error> {
    let config = grammar.config();
    let mut warnings = Vec::new();
    for Setting { key, location, .. } in &config.statements {
        let distances = Config::KEYS.iter().map(|known| (strsim::osa_distance(key, known), known));
        if let Some((1 | 2, intended)) = distances.min().filter(|_| !Config::is_inert_key(key)) {
            let message = format!("`{key}` is not a setting");
            let warning = definitions.create_warning(location.unwrap_or_default(), message);
            warnings.push(warning.with_help(format!("did you mean `{intended}`?")));
        }
    }
    for (key, location, reference) in config.list_references() {
        let messages: Vec<String> = match reference {
            SettingReference::Path(path) => (path.0.iter().flatten())
                .filter(|name| grammar.find_feature(name).is_none())
                .take(1)
                .map(|name| format!("`{name}` is not a feature, so `{key}` leads nowhere"))
                .collect(),
            SettingReference::Rules(names) => (names.0.iter())
                .filter(|name| grammar.find_rule(name).is_none())
                .map(|name| format!("`{name}` in `{key}` is not a rule"))
                .collect(),
            // The compiler warns of missing files.
            SettingReference::Files(_) => Vec::new(),
        };
        warnings.extend(
            messages.into_iter().map(|message| definitions.create_warning(location, message)),
        );
    }
    warnings
}
