//! Reads the tables of irregular forms, and links their lines to lexical rules.

use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::engine::grammar::config::Config;
use crate::engine::grammar::diagnostics::make_setting_error;
use crate::engine::grammar::input_files::InputFiles;
use crate::engine::grammar::irregulars::IrregularForm;
use crate::engine::grammar::lexicon::fold_case;
use crate::engine::grammar::tables::GrammarTables;
use crate::error::{Error, Source};
use crate::files::compose;
use crate::formats::irregulars::read_irregular_forms;
use crate::formats::tdl::{Affix, Definition, Environment};

/// The table that ACE reads if `irregular-forms` names none, relative to the configuration.
const DEFAULT_TABLE: &str = "../irregs.tab";

/// Reads the tables of irregular forms. As in ACE, a missing table is no error.
pub(super) fn read_irregular_tables(
    config: &Config,
    inputs: &mut InputFiles,
    sources: &[Source],
    diagnostics: &mut Vec<Error>,
) -> Vec<Source> {
    let setting = &config.irregular_forms;
    let mut paths: Vec<PathBuf> = setting.value.0.iter().map(PathBuf::from).collect();
    if paths.is_empty() {
        let location = setting.location.or(config.grammar_top.location).unwrap_or_default();
        paths.push(Config::get_directory(sources, location).join(DEFAULT_TABLE));
    }
    let mut tables = Vec::new();
    for path in paths {
        let path = inputs.origin.directory().join(path);
        match inputs.read(&path).map(|bytes| inputs.origin.decode(&path, &bytes)) {
            Ok(Ok(table)) => tables.push(Source::new(table.name, compose(&table.text))),
            Ok(Err(error)) => diagnostics.push(error),
            Err(_) if setting.value.0.is_empty() => {}
            Err(error) => {
                let message =
                    format!("cannot read the table that `{}` names: {error}", setting.key);
                diagnostics
                    .push(make_setting_error(sources, setting.location, message).into_warning());
            }
        }
    }
    tables
}

fn make_rule_name(name_in_table: &str, config: &Config) -> String {
    let suffix = config.irregular_form_rule_suffix.value.as_deref().unwrap_or_default();
    format!("{name_in_table}{suffix}").to_lowercase()
}

/// Adds the affix `(* *)` to each lexical rule that has irregular forms and no affix. That makes it
/// a spelling rule, so its irregular forms block its regular ones.
pub(super) fn add_identity_affixes(
    definitions: &mut [Definition],
    sources: &[Source],
    config: &Config,
) {
    let forms = sources.iter().flat_map(|source| read_irregular_forms(source).0);
    let names: FxHashSet<String> =
        forms.map(|line| make_rule_name(line.rule_name, config)).collect();
    let environment = Environment::Instance(Some("lex-rule".into()));
    for definition in definitions {
        if definition.environment == environment
            && !definition.is_addendum
            && names.contains(&definition.name.text)
        {
            let patterns = vec![("*".into(), "*".into())];
            definition.affix.get_or_insert(Affix { is_prefix: false, patterns });
        }
    }
}

/// Stores the forms of the tables in `sources`, once the rules are in `tables`.
pub(super) fn store_irregular_forms(
    sources: &[Source],
    tables: &mut GrammarTables,
    warnings: &mut Vec<Error>,
) {
    let GrammarTables { config, rules, irregulars, .. } = tables;
    let mut rule_indices = FxHashMap::default();
    for source in sources {
        let (forms, warning) = read_irregular_forms(source);
        warnings.extend(warning);
        for line in forms {
            let rule_index = *rule_indices.entry(line.rule_name).or_insert_with(|| {
                let name = make_rule_name(line.rule_name, config);
                let index =
                    rules.iter().position(|rule| rule.is_lexical && rule.instance.is_named(&name));
                if index.is_none() {
                    let rule_name = line.rule_name;
                    let message =
                        format!("`{rule_name}` is not a lexical rule, so its forms are left out");
                    let message = source.error_in(rule_name, message).to_string();
                    irregulars.unknown_rule_messages.push(message);
                }
                index
            });
            irregulars.forms.extend(rule_index.map(|index| IrregularForm {
                stem: fold_case(line.stem),
                form: fold_case(line.form),
                rule_index: index as u32,
            }));
        }
    }
    irregulars.forms.sort_by(|left, right| left.stem.cmp(&right.stem));
}
