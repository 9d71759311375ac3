//! Where a grammar keeps the parts of its semantics, and access to them inside a unifier.

use crate::engine::grammar::Grammar;
use crate::engine::tfs::{Feature, Unifier, UnifierCell};
use crate::engine::types::TypeId;
use crate::error::{Error, Result};

/// Bounds the walk along a list, which may be cyclic.
const MAX_LIST_LENGTH: usize = 1000;

/// The paths to the lists that a word or a rule contributes.
pub(super) struct ContributionPaths {
    pub relations: Vec<Feature>,
    pub individual_constraints: Option<Vec<Feature>>,
}

pub(super) struct SemanticLayout {
    pub word: ContributionPaths,
    /// `None` if rules add no relations.
    pub rule: Option<ContributionPaths>,
    /// From a sign to the skolems of its INDEX, LTOP and XARG.
    pub hook_skolem_paths: [Option<Vec<Feature>>; 3],
    /// From a sign to its INDEX.
    pub index_path: Option<Vec<Feature>>,
    /// From a sign to its list of individual constraints.
    pub individual_constraints_path: Option<Vec<Feature>>,
    pub orthography_path: Vec<Feature>,
    pub predicate: Feature,
    pub label: Feature,
    pub constant: Option<Feature>,
    pub skolem: Feature,
    pub first: Feature,
    pub rest: Feature,
    list: Option<Feature>,
    last: Option<Feature>,
    pub variable_type: TypeId,
}

impl SemanticLayout {
    pub fn new(grammar: &Grammar) -> Result<Self> {
        let config = grammar.config();
        let require_feature = |name: &str| {
            let message = || format!("generation needs the feature {name}, which is not defined");
            grammar.find_feature(name).ok_or_else(|| Error::new(message()))
        };
        let require_path = |setting| {
            grammar.resolve_path(setting).ok_or_else(|| {
                Error::new(format!(
                    "generation needs `{}` to be a path of the grammar",
                    setting.key
                ))
            })
        };
        let skolem = require_feature(&config.skolem_feature.value)?;
        let content = require_path(&config.semantics_path)?;
        let hook =
            [content.clone(), grammar.resolve_path(&config.hook_path).unwrap_or_default()].concat();
        let list = grammar.find_feature("LIST");
        let individual_constraints =
            grammar.resolve_path(&config.mrs_icons_list).filter(|_| config.enable_icons.value);
        let create_paths = |mut relations: Vec<Feature>| {
            relations.pop_if(|feature| Some(*feature) == list);
            let content = relations.split_last().map_or(&[][..], |(_, content)| content);
            let holder = individual_constraints.as_ref().and_then(|path| path.first());
            ContributionPaths {
                individual_constraints: holder.map(|&holder| [content, &[holder]].concat()),
                relations,
            }
        };
        Ok(Self {
            word: create_paths(require_path(&config.lex_rels_path)?),
            rule: grammar.resolve_path(&config.rule_rels_path).map(create_paths),
            hook_skolem_paths: ["INDEX", "LTOP", "XARG"]
                .map(|name| Some([&hook[..], &[grammar.find_feature(name)?, skolem]].concat())),
            index_path: grammar.find_feature("INDEX").map(|index| [&hook[..], &[index]].concat()),
            individual_constraints_path: (individual_constraints.as_ref())
                .map(|path| [&content[..], path].concat()),
            orthography_path: require_path(&config.orth_path)?,
            predicate: require_feature("PRED")?,
            label: require_feature("LBL")?,
            constant: grammar.find_feature("CARG"),
            skolem,
            first: require_feature("FIRST")?,
            rest: require_feature("REST")?,
            list,
            last: grammar.find_feature("LAST"),
            variable_type: grammar.signature().introducer(skolem),
        })
    }

    /// Returns the list at `path` below `root`, or the one inside the list wrapper there, and the
    /// cell at which a difference list ends.
    pub fn find_list(
        &self,
        unifier: &mut Unifier,
        root: UnifierCell,
        path: &[Feature],
    ) -> Option<(UnifierCell, Option<UnifierCell>)> {
        let holder = unifier.find_value(root, path)?;
        let [list, end] =
            [self.list, self.last].map(|feature| unifier.find_value(holder, &[feature?]));
        Some((list.unwrap_or(holder), end))
    }

    /// Returns the elements of the list that [`Self::find_list`] finds.
    pub fn list_elements(
        &self,
        unifier: &mut Unifier,
        root: UnifierCell,
        path: &[Feature],
    ) -> Vec<UnifierCell> {
        let mut elements = Vec::new();
        let Some((mut cell, end)) = self.find_list(unifier, root, path) else { return elements };
        while elements.len() < MAX_LIST_LENGTH
            && end.is_none_or(|end| {
                unifier.find_representative(end) != unifier.find_representative(cell)
            })
            && let Some(element) = unifier.find_value(cell, &[self.first])
            && let Some(rest) = unifier.find_value(cell, &[self.rest])
        {
            elements.push(element);
            cell = rest;
        }
        elements
    }
}
