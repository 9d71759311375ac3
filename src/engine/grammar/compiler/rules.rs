//! Compiles syntactic and lexical rules.

use super::builder::{StructureBuilder, collect_list_members};
use crate::engine::grammar::config::Config;
use crate::engine::grammar::description::Description;
use crate::engine::grammar::diagnostics::make_error_at;
use crate::engine::grammar::rule::{GrammarRule, PreparedRule};
use crate::engine::tfs::{Restrictor, UnifierCell};
use crate::error::Result;
use crate::formats::tdl::Definition;

const MAX_DAUGHTERS: usize = 8;

impl StructureBuilder<'_> {
    /// Builds the rule that `group` defines, and locates its daughters in the `ARGS` list.
    pub fn compile_rule(
        &mut self,
        group: &[&Definition],
        description: &Description,
        is_lexical: bool,
        config: &Config,
    ) -> Result<GrammarRule> {
        let instance = self.compile_instance(group, description)?;
        let unifier = &mut self.unifier;
        unifier.clear();
        let mother = unifier.load_pooled(instance.words);
        let list = unifier
            .signature
            .find_feature("ARGS")
            .and_then(|feature| unifier.find_value(mother, &[feature]));
        let daughters =
            list.map_or(Vec::new(), |list| collect_list_members(unifier, list, MAX_DAUGHTERS + 1));
        let max_daughter_count = if is_lexical { 1 } else { MAX_DAUGHTERS };
        if !(1..=max_daughter_count).contains(&daughters.len()) {
            let allowed = if is_lexical {
                "one daughter".into()
            } else {
                format!("1 to {max_daughter_count} daughters")
            };
            let message = format!("the rule `{}` needs {allowed} in its ARGS list", instance.name);
            return Err(make_error_at(self.sources, group[0].name.span, message));
        }
        unifier
            .remove_features(mother, &config.deleted_daughters.value.resolve(&unifier.signature));
        let full = self.prepare_rule(&[&[mother], &daughters[..]].concat(), &Restrictor::NONE);
        Ok(GrammarRule {
            is_lexical,
            is_spanning_only: config
                .spanning_only_rules
                .value
                .0
                .iter()
                .any(|name| instance.is_named(name)),
            affix: group
                .iter()
                .find_map(|definition| definition.affix.clone())
                .map(|affix| (affix.is_prefix, affix.patterns)),
            key: 0,
            restricted: full.clone(),
            full,
            instance,
        })
    }

    /// Stores a variant of `rule` without the features of `restrictor`.
    pub fn restrict_rule(&mut self, rule: &mut GrammarRule, restrictor: &Restrictor) {
        self.unifier.clear();
        let loaded = rule.full.load(&mut self.unifier);
        let parts: Vec<UnifierCell> = (0..=rule.arity()).map(|part| loaded.part(part)).collect();
        rule.restricted = self.prepare_rule(&parts, restrictor);
    }

    fn prepare_rule(&mut self, parts: &[UnifierCell], restrictor: &Restrictor) -> PreparedRule {
        let frozen = self.unifier.freeze_parts(parts, restrictor);
        let mut words =
            frozen.expect("these are parts of a structure that has been frozen").to_vec();
        let parts = words.split_off(words.len() - parts.len());
        PreparedRule { words: self.signature_mut().pool.add(&words), parts }
    }
}
