//! Compiles lexical entries.

use itertools::Itertools;

use super::builder::{StructureBuilder, collect_list_members};
use crate::engine::grammar::config::Config;
use crate::engine::grammar::description::Description;
use crate::engine::grammar::diagnostics::make_error_at;
use crate::engine::grammar::lexicon::{EntryId, EntryRecord, Lexicon, fold_case};
use crate::engine::tfs::{Feature, Unifier, UnifierCell};
use crate::engine::types::TypeId;
use crate::error::Result;
use crate::formats::tdl::{Definition, Environment, Name, Term};

const MAX_STEM_WORDS: usize = 1000;

/// Returns a generic entry for each open lexical type, with the type's name and no stem.
pub(super) fn define_open_entries(config: &Config) -> Vec<Definition> {
    let Some(span) = config.open_lexical_types.location else { return Vec::new() };
    let names = config.open_lexical_types.value.iter().map(|name| fold_case(name));
    let define = |text: String| Definition {
        body: vec![Term::Type(Name { text: text.clone(), span })],
        name: Name { text: text.clone(), span },
        spelling: text,
        environment: Environment::Instance(Some("generic-lex-entry".into())),
        is_addendum: false,
        affix: None,
        docstring: None,
        span,
    };
    names.unique().map(define).collect()
}

impl StructureBuilder<'_> {
    /// Checks the entry that `group` defines, and adds it to `lexicon` with the strings at
    /// `stem_path` as its stem.
    pub fn compile_entry(
        &mut self,
        lexicon: &mut Lexicon,
        group: &[&Definition],
        description: &Description,
        stem_path: &[Feature],
        relations_path: Option<&[Feature]>,
        is_generic: bool,
    ) -> Result<()> {
        let root = self.build_instance(group, description)?;
        let unifier = &mut self.unifier;
        let lexical_type = unifier.get_type(root);
        let mut stem = Vec::new();
        if let Some(value) = unifier.find_value(root, stem_path) {
            let members = collect_list_members(unifier, value, MAX_STEM_WORDS);
            let words = [value].into_iter().chain(members).map(|word| unifier.get_type(word));
            stem.extend(
                words
                    .filter(|&word| unifier.signature.hierarchy.is_string(word))
                    .map(|word| word.0),
            );
        }
        if stem.is_empty() && !is_generic {
            let message = format!(
                "`{}` has no strings at the configuration's `orth-path`",
                group[0].spelling
            );
            return Err(make_error_at(self.sources, group[0].name.span, message));
        }
        let id = EntryId(lexicon.names.intern(&group[0].spelling));
        if let Some(path) = relations_path.filter(|_| !is_generic) {
            lexicon.relation_index.push((read_relation_key(&mut self.unifier, root, path), id));
        }
        lexicon.generics.extend(is_generic.then_some(id));
        let pool = &mut self.signature_mut().pool;
        let (stem, description) = (pool.add(&stem), pool.add(&description.instructions));
        lexicon.records.push(EntryRecord {
            lexical_type,
            location: group[0].span,
            stem,
            description,
        });
        Ok(())
    }
}

/// Returns the constant, or else the predicate, of the first relation at `path` in `entry`.
fn read_relation_key(
    unifier: &mut Unifier,
    entry: UnifierCell,
    path: &[Feature],
) -> Option<TypeId> {
    let holder = unifier.find_value(entry, path)?;
    let mut find_value = |cell, name| {
        let feature = unifier.signature().find_feature(name)?;
        unifier.find_value(cell, &[feature]).map(|value| (value, unifier.get_type(value)))
    };
    let list = find_value(holder, "LIST").map_or(holder, |(list, _)| list);
    let (relation, _) = find_value(list, "FIRST")?;
    let [constant, predicate] = ["CARG", "PRED"].map(|name| Some(find_value(relation, name)?.1));
    constant.filter(|&constant| unifier.signature.hierarchy.is_string(constant)).or(predicate)
}
