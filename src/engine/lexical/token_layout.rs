//! Tokens as feature structures, for grammars with token mapping.

use std::ops::Range;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::grammar_error::make_grammar_error;
use super::token::InputToken;
use super::token_printer::TokenPrinter;
use crate::engine::grammar::{EntryId, Grammar, Setting, fold_case};
use crate::engine::tfs::{Feature, FeatureStructure, Node, Restrictor, Unifier, UnifierCell};
use crate::engine::types::{StringTable, TypeId};
use crate::error::{Error, Result};
use crate::formats::tdl::Span;

/// The constraints that entries put on their tokens. Many entries have the same one.
#[derive(Default)]
pub struct TokenConstraintCache {
    structures: IndexSet<FeatureStructure, FxBuildHasher>,
    /// The index in `structures` of each entry's constraint, or `None` if it cannot have tokens.
    indices_by_entry: FxHashMap<EntryId, Option<usize>>,
    /// For the current sentence, the result of unifying a constraint with tokens, by their indices.
    instantiated: FxHashMap<(usize, SmallVec<u32, 2>), Option<FeatureStructure>>,
}

impl TokenConstraintCache {
    pub fn begin_sentence(&mut self) {
        self.instantiated.clear();
    }
}

/// The types and paths with which a grammar encodes tokens, and the tokens of an entry.
pub struct TokenLayout {
    grammar: Grammar,
    token_type: TypeId,
    null_type: TypeId,
    first: Feature,
    rest: Feature,
    form_path: Vec<Feature>,
    id_path: Option<Vec<Feature>>,
    from_path: Option<Vec<Feature>>,
    to_path: Option<Vec<Feature>>,
    tags_path: Option<Vec<Feature>>,
    probabilities_path: Option<Vec<Feature>>,
    entry_tokens_path: Vec<Feature>,
    entry_last_token_path: Option<Vec<Feature>>,
    printer: TokenPrinter,
}

impl TokenLayout {
    pub fn new(grammar: &Grammar) -> Result<Self> {
        let config = grammar.config();
        let make_error = |key: &str, location: Option<Span>| {
            let message = format!(
                "token mapping requires the setting `{key}`, with names that the grammar defines"
            );
            make_grammar_error(grammar, location.or(config.token_mapping.location), message)
        };
        let make_type_error =
            |setting: &Setting<String>| make_error(&setting.key, setting.location);
        let require_path = |setting| {
            let path = grammar.resolve_path(setting).filter(|path| !path.is_empty());
            path.ok_or_else(|| make_error(&setting.key, setting.location))
        };
        let entry_tokens_path = require_path(&config.lexicon_tokens_path)?;
        let printing_order = [
            &config.token_form_path,
            &config.token_from_path,
            &config.token_to_path,
            &config.token_id_path,
            &config.token_postags_path,
            &config.token_posprobs_path,
        ];
        let paths = printing_order.map(|setting| grammar.resolve_path(setting));
        Ok(Self {
            printer: TokenPrinter::new(grammar, paths.into_iter().flatten().flatten().collect()),
            grammar: grammar.clone(),
            token_type: grammar
                .hierarchy()
                .find_type(&config.token_type.value)
                .ok_or_else(|| make_type_error(&config.token_type))?,
            null_type: grammar
                .resolve_list_type(&config.null_type)
                .ok_or_else(|| make_type_error(&config.null_type))?,
            first: grammar
                .find_feature("FIRST")
                .ok_or_else(|| make_type_error(&config.cons_type))?,
            rest: grammar.find_feature("REST").ok_or_else(|| make_type_error(&config.cons_type))?,
            form_path: require_path(&config.token_form_path)?,
            id_path: grammar.resolve_path(&config.token_id_path),
            from_path: grammar.resolve_path(&config.token_from_path),
            to_path: grammar.resolve_path(&config.token_to_path),
            tags_path: grammar.resolve_path(&config.token_postags_path),
            probabilities_path: grammar.resolve_path(&config.token_posprobs_path),
            entry_tokens_path,
            entry_last_token_path: grammar.resolve_path(&config.lexicon_last_token_path),
        })
    }

    /// Returns the feature structure of `token` before token mapping.
    pub fn build_structure(
        &self,
        unifier: &mut Unifier,
        strings: &mut StringTable,
        token: &InputToken,
    ) -> Result<FeatureStructure> {
        unifier.clear();
        let root = unifier.create_node(self.token_type);
        let structure = self
            .fill_structure(unifier, strings, root, token)
            .and_then(|()| finish_structure(unifier, root));
        structure.ok_or_else(|| {
            Error::new(format!(
                "the token `{}` does not unify with the grammar's token type",
                token.form
            ))
        })
    }

    fn fill_structure(
        &self,
        unifier: &mut Unifier,
        strings: &mut StringTable,
        root: UnifierCell,
        token: &InputToken,
    ) -> Option<()> {
        let mut create_string =
            |unifier: &mut Unifier, text: &str| unifier.create_node(strings.intern(text));
        let (from, to) = (token.characters.start.to_string(), token.characters.end.to_string());
        for (path, text) in [
            (Some(&self.form_path), &token.form),
            (self.from_path.as_ref(), &from),
            (self.to_path.as_ref(), &to),
        ] {
            if let Some(path) = path {
                let value = create_string(unifier, text);
                unify_at(unifier, root, path, value)?;
            }
        }
        let (tags, probabilities): (Vec<_>, Vec<_>) = token
            .tags
            .iter()
            .map(|(tag, probability)| {
                (create_string(unifier, tag), create_string(unifier, probability))
            })
            .unzip();
        for (path, elements) in [(&self.tags_path, tags), (&self.probabilities_path, probabilities)]
        {
            if let Some(path) = path {
                let null = unifier.create_node(self.null_type);
                self.unify_list_at(unifier, root, path, &elements, null)?;
            }
        }
        if let Some(path) = &self.id_path {
            let ids = unifier.descend_path(root, path)?;
            let last = unifier.descend_path(ids, &[self.grammar.find_feature("LAST")?])?;
            let id = create_string(unifier, &token.id.to_string());
            self.unify_list_at(unifier, ids, &[self.grammar.find_feature("LIST")?], &[id], last)?;
        }
        Some(())
    }

    /// Unifies the list of `elements` that ends in `tail` with the value at `path` from `root`.
    fn unify_list_at(
        &self,
        unifier: &mut Unifier,
        root: UnifierCell,
        path: &[Feature],
        elements: &[UnifierCell],
        tail: UnifierCell,
    ) -> Option<()> {
        let mut list = unifier.descend_path(root, path)?;
        for &element in elements {
            unify_at(unifier, list, &[self.first], element)?;
            list = unifier.descend_path(list, &[self.rest])?;
        }
        unify_at(unifier, list, &[], tail)
    }

    /// Returns the token for `structure`, an output of token mapping. It inherits the text and the
    /// rules of the one of `input_tokens` that has the same characters and form.
    pub fn read_mapped_token(
        &self,
        strings: &StringTable,
        structure: FeatureStructure,
        vertices: Range<u32>,
        input_tokens: &[InputToken],
    ) -> InputToken {
        let get_text = |path: Option<&Vec<Feature>>| {
            let id = self.grammar.get_root_node(&structure).follow_path(path?)?.type_id();
            strings.is_string(id).then(|| strings.text(id))
        };
        let get_offset = |path: &Option<Vec<Feature>>| get_text(path.as_ref())?.parse().ok();
        let characters =
            get_offset(&self.from_path).unwrap_or(0)..get_offset(&self.to_path).unwrap_or(0);
        let form = get_text(Some(&self.form_path)).unwrap_or_default().to_owned();
        let is_source = |token: &&InputToken| {
            token.characters == characters && fold_case(&token.form) == fold_case(&form)
        };
        let source_token = input_tokens.iter().find(is_source);
        InputToken {
            text: source_token.map_or(&form, |token| &token.text).clone(),
            rules: source_token.and_then(|token| token.rules.clone()),
            form,
            vertices,
            characters,
            structure: Some(structure),
            ..InputToken::default()
        }
    }

    /// Returns the structure of `token` as text. It is written once, however many readings have it.
    pub fn format_token<'a>(
        &self,
        token: &'a InputToken,
        strings: &StringTable,
    ) -> Option<&'a str> {
        let root = self.grammar.get_root_node(token.structure.as_ref()?);
        Some(token.structure_text.get_or_init(|| {
            let mut text = String::new();
            self.printer.write_node(root, strings, &mut text);
            text
        }))
    }

    /// Returns the constraint on the first token of the sign `entry`, if it has one.
    pub fn get_first_token<'a>(&self, entry: Node<'a>) -> Option<Node<'a>> {
        entry.follow_path(&self.entry_tokens_path)?.get(self.first)
    }

    /// Returns the string that `token`, a constraint on tokens, requires as the first tag.
    pub fn get_required_tag(&self, token: Node) -> Option<&str> {
        let tag = token.follow_path(self.tags_path.as_ref()?)?.get(self.first)?.type_id();
        let hierarchy = self.grammar.hierarchy();
        hierarchy.is_string(tag).then(|| hierarchy.name(tag))
    }

    /// Returns the token constraint of `entry` unified with `tokens`, or `None` on failure.
    pub fn build_token_constraint(
        &self,
        unifier: &mut Unifier,
        constraints: &mut TokenConstraintCache,
        entry: EntryId,
        tokens: &[&InputToken],
    ) -> Option<FeatureStructure> {
        let TokenConstraintCache { structures, indices_by_entry, instantiated } = constraints;
        let index = (*indices_by_entry.entry(entry).or_insert_with(|| {
            Some(structures.insert_full(self.extract_constraint(unifier, entry)?).0)
        }))?;
        let key = (index, tokens.iter().map(|token| token.id).collect());
        let unify = || self.unify_tokens(unifier, &structures[index], tokens);
        instantiated.entry(key).or_insert_with(unify).clone()
    }

    /// Returns a structure that has only the token paths of `entry`.
    fn extract_constraint(
        &self,
        unifier: &mut Unifier,
        entry: EntryId,
    ) -> Option<FeatureStructure> {
        unifier.clear();
        let (entry_root, constraint) =
            (self.grammar.entry(entry).load(unifier)?, unifier.create_node(TypeId::TOP));
        for path in self.entry_last_token_path.iter().chain([&self.entry_tokens_path]) {
            let value = unifier.descend_path(entry_root, path)?;
            unify_at(unifier, constraint, path, value)?;
        }
        finish_structure(unifier, constraint)
    }

    fn unify_tokens(
        &self,
        unifier: &mut Unifier,
        constraint: &FeatureStructure,
        tokens: &[&InputToken],
    ) -> Option<FeatureStructure> {
        unifier.clear();
        let root = unifier.load(constraint);
        let load = |token: &&InputToken| Some(unifier.load(token.structure.as_ref()?));
        let elements: Vec<UnifierCell> = tokens.iter().map(load).collect::<Option<_>>()?;
        let null = unifier.create_node(self.null_type);
        self.unify_list_at(unifier, root, &self.entry_tokens_path, &elements, null)?;
        if let Some(path) = &self.entry_last_token_path {
            unify_at(unifier, root, path, *elements.last()?)?;
        }
        finish_structure(unifier, root)
    }
}

fn unify_at(
    unifier: &mut Unifier,
    root: UnifierCell,
    path: &[Feature],
    value: UnifierCell,
) -> Option<()> {
    let slot = unifier.descend_path(root, path)?;
    unifier.unify(slot, value).then_some(())
}

fn finish_structure(unifier: &mut Unifier, root: UnifierCell) -> Option<FeatureStructure> {
    Some(unifier.freeze_in_place(root, &[], &Restrictor::NONE)?.to_structure())
}
