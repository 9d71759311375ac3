//! The entry point to lexical analysis, which turns a sentence into a lattice of words.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::cache::LexicalCache;
use super::form_analyzer::FormAnalyzer;
use super::generic_entries::GenericEntrySet;
use super::inflection::Inflector;
use super::input::SentenceInput;
use super::lattice::{Lattice, LatticeWord};
use super::lookup::WordLookup;
use super::mapping::{MappedItem, MappingRuleSet, Provenance, apply_rules};
use super::morphology::MorphAnalysis;
use super::penn_spelling::apply_penn_spellings;
use super::pos_tagger::TAG_PROBABILITY;
use super::token::{InputToken, SurfaceToken, renumber_vertices};
use super::token_layout::TokenLayout;
use super::tokenizer::{SentenceTokenizer, TokenizedSentence};
use super::vertex_numbering::number_vertices;
use crate::engine::grammar::{EntryId, Grammar};
use crate::engine::tfs::{FeatureStructureRef, Unifier, UnifierCell};
use crate::engine::types::StringTable;
use crate::error::{Error, Result};

/// The lexical stages of one grammar. It is immutable: a [`LexicalCache`] holds all mutable state.
pub struct LexicalAnalyzer {
    grammar: Grammar,
    tokenizer: SentenceTokenizer,
    /// `None` if the grammar has no token mapping.
    token_layout: Option<TokenLayout>,
    token_mapping: MappingRuleSet,
    form_analyzer: FormAnalyzer,
    inflector: Inflector,
    generic_entries: GenericEntrySet,
    lexical_filters: MappingRuleSet,
    warnings: Vec<Error>,
}

impl LexicalAnalyzer {
    pub fn new(grammar: &Grammar) -> Result<Self> {
        let tokenizer = SentenceTokenizer::new(grammar)?;
        let mut lexical_filters = MappingRuleSet::new(grammar, "lexical-filtering-rule")?;
        let mut warnings = lexical_filters.drop_rules_with_outputs();
        warnings.extend(grammar.check_irregular_forms());
        let has_token_mapping = grammar.config().token_mapping.value;
        let token_layout = if has_token_mapping { Some(TokenLayout::new(grammar)?) } else { None };
        Ok(Self {
            grammar: grammar.clone(),
            tokenizer,
            token_mapping: MappingRuleSet::new(grammar, "token-mapping-rule")?,
            form_analyzer: FormAnalyzer::new(grammar)?,
            inflector: Inflector::new(grammar),
            generic_entries: GenericEntrySet::new(grammar, token_layout.as_ref())?,
            token_layout,
            lexical_filters,
            warnings,
        })
    }

    pub fn inflector(&self) -> &Inflector {
        &self.inflector
    }

    pub fn create_cache(&self) -> LexicalCache {
        LexicalCache::new(&self.grammar)
    }

    /// Compiles every regular expression, and returns the errors followed by all warnings.
    pub fn collect_diagnostics(&self) -> Vec<Error> {
        let repp = self.tokenizer.repp();
        let mut diagnostics = Vec::from_iter(repp.and_then(|repp| repp.validate().err()));
        diagnostics.extend(self.token_mapping.validate().err());
        diagnostics.extend(self.lexical_filters.validate().err());
        diagnostics.extend(self.generic_entries.collect_pattern_errors());
        diagnostics.extend(repp.into_iter().flat_map(|repp| repp.warnings()).cloned());
        diagnostics.extend_from_slice(&self.warnings);
        diagnostics
    }

    /// Returns the word lattice of `input`. After an error, `cache` remains usable.
    #[cfg(feature = "internals")]
    pub fn build_lattice(
        &self,
        cache: &mut LexicalCache,
        strings: &mut StringTable,
        input: SentenceInput<'_>,
    ) -> Result<Lattice> {
        self.build_lattice_from_tokens(cache, strings, self.tokenize(input)?)
    }

    /// The first step of [`Self::build_lattice`]. It is fast even for a long sentence.
    pub fn tokenize(&self, input: SentenceInput<'_>) -> Result<TokenizedSentence> {
        self.tokenizer.tokenize(input)
    }

    /// The second step of [`Self::build_lattice`]: token mapping and lexical lookup.
    pub fn build_lattice_from_tokens(
        &self,
        cache: &mut LexicalCache,
        strings: &mut StringTable,
        sentence: TokenizedSentence,
    ) -> Result<Lattice> {
        let TokenizedSentence { mut tokens, mut surface_tokens } = sentence;
        let original_texts = apply_penn_spellings(&self.grammar, &mut tokens, &mut surface_tokens);
        let lattice = self.look_up_tokens(cache, strings, tokens.into(), surface_tokens)?;
        Ok(Lattice { original_texts, ..lattice })
    }

    /// Builds `lattice` again with other parts of speech. `tags` pairs each with the offset of a
    /// character of its token. Returns `None` if the tokens already have these tags.
    pub fn retag_lattice(
        &self,
        cache: &mut LexicalCache,
        strings: &mut StringTable,
        lattice: &Lattice,
        tags: &[(u32, String)],
    ) -> Result<Option<Lattice>> {
        let mut tokens = Cow::Borrowed(&*lattice.input_tokens);
        for (offset, tag) in tags {
            if let Some(index) = lattice.find_input_token(*offset)
                && tokens[index].tags.iter().all(|(other, _)| other != tag)
            {
                tokens.to_mut()[index].tags = vec![(tag.clone(), TAG_PROBABILITY.to_owned())];
            }
        }
        let Cow::Owned(tokens) = tokens else { return Ok(None) };
        let retagged =
            self.look_up_tokens(cache, strings, tokens.into(), lattice.tokens.clone())?;
        Ok(Some(Lattice { original_texts: lattice.original_texts.clone(), ..retagged }))
    }

    /// Returns the part of speech that the generic `entry` requires of its token.
    pub fn get_required_tag(&self, entry: EntryId) -> Option<&str> {
        self.generic_entries.get_required_tag(entry)
    }

    fn look_up_tokens(
        &self,
        cache: &mut LexicalCache,
        strings: &mut StringTable,
        input_tokens: Arc<[InputToken]>,
        mut surface_tokens: Vec<SurfaceToken>,
    ) -> Result<Lattice> {
        let mut mapped_tokens = input_tokens.clone();
        if let Some(layout) = &self.token_layout {
            let mut tokens = self.map_tokens(layout, cache, strings, &input_tokens)?;
            tokens.iter_mut().zip(0..).for_each(|(token, index)| token.id = index);
            surface_tokens = renumber_vertices(&mut tokens);
            mapped_tokens = tokens.into();
        }
        let lookup = WordLookup {
            grammar: &self.grammar,
            form_analyzer: &self.form_analyzer,
            generic_entries: &self.generic_entries,
            token_layout: self.token_layout.as_ref(),
            cache,
        };
        Ok(Lattice {
            words: lookup.look_up_words(strings, &mapped_tokens)?,
            end_vertex: surface_tokens.len() as u32,
            tokens: surface_tokens,
            original_texts: Vec::new(),
            input_tokens,
            mapped_tokens,
        })
    }

    fn map_tokens(
        &self,
        layout: &TokenLayout,
        cache: &mut LexicalCache,
        strings: &mut StringTable,
        tokens: &[InputToken],
    ) -> Result<Vec<InputToken>> {
        let LexicalCache { unifier, token_matches, .. } = cache;
        let structures = tokens.iter().map(|token| layout.build_structure(unifier, strings, token));
        let structures = structures.collect::<Result<Vec<_>>>()?;
        let items = (tokens.iter().zip(&structures))
            .map(|(token, structure)| (token.vertices.clone(), structure.borrow()));
        let mapped_items =
            apply_rules(&self.token_mapping, items, &[], unifier, strings, token_matches)?;
        let to_token = |(vertices, item)| match item {
            MappedItem::Kept(index) => InputToken {
                vertices,
                structure: Some(structures[index].clone()),
                ..tokens[index].clone()
            },
            MappedItem::Created(structure) => {
                layout.read_mapped_token(strings, structure, vertices, tokens)
            }
        };
        Ok(mapped_items.into_iter().map(to_token).collect())
    }

    /// Returns the feature structure of a mapped `token` in the format of derivations, or `None`
    /// if the grammar has no token mapping. `strings` is the string table of the token's sentence.
    pub fn format_token<'a>(
        &self,
        token: &'a InputToken,
        strings: &StringTable,
    ) -> Option<&'a str> {
        self.token_layout.as_ref()?.format_token(token, strings)
    }

    /// Returns the morphological analyses of `form`, sorted by stem.
    pub fn analyze_form(
        &self,
        cache: &mut LexicalCache,
        form: &str,
    ) -> Result<Arc<[MorphAnalysis]>> {
        self.form_analyzer.analyze_form(cache, form)
    }

    /// Like [`Self::analyze_form`], but includes chains of rules that cannot feed one another.
    /// They explain why `form` is not a word.
    pub fn analyze_form_unfiltered(&self, form: &str) -> Vec<MorphAnalysis> {
        self.form_analyzer.analyze_form_unfiltered(form)
    }

    /// Removes from `items` those that a lexical filtering rule consumes. Lexical rules must have
    /// been applied. `describe_item` returns the provenance and the sign of an item.
    pub fn filter_items<'a, T>(
        &self,
        cache: &mut LexicalCache,
        strings: &mut StringTable,
        items: &mut Vec<T>,
        describe_item: impl Fn(&T) -> (Provenance, FeatureStructureRef<'a>),
    ) -> Result<()> {
        if self.lexical_filters.is_empty() {
            return Ok(());
        }
        let LexicalCache { unifier, filter_matches, .. } = cache;
        let mut sorted_items: Vec<_> = items.iter().map(describe_item).enumerate().collect();
        sorted_items
            .sort_by_cached_key(|(_, (provenance, _))| provenance.make_sort_key(&self.grammar));
        let (item_indices, (provenances, signs)): (Vec<_>, (Vec<_>, Vec<_>)) =
            sorted_items.into_iter().unzip();
        let spans = provenances.iter().map(|item: &Provenance| item.vertices.0..item.vertices.1);
        let inputs = spans.zip(signs);
        let mapped_items = apply_rules(
            &self.lexical_filters,
            inputs,
            &provenances,
            unifier,
            strings,
            filter_matches,
        )?;
        let mut is_kept = vec![false; items.len()];
        for (_, item) in mapped_items {
            if let MappedItem::Kept(index) = item {
                is_kept[item_indices[index]] = true;
            }
        }
        let mut is_kept = is_kept.into_iter();
        items.retain(|_| is_kept.next() == Some(true));
        Ok(())
    }

    /// Returns whether other items may decide if a lexical filtering rule removes the item `sign`.
    pub fn has_contextual_filter(&self, sign: FeatureStructureRef) -> bool {
        self.lexical_filters.may_consume_in_context(self.grammar.get_root_node(sign))
    }

    /// Writes [`LatticeWord::stem`], if it is set, into `entry`, the loaded entry of `word`.
    /// Returns false if unification fails.
    pub fn apply_generic_stem(
        &self,
        unifier: &mut Unifier,
        entry: UnifierCell,
        word: &LatticeWord,
    ) -> bool {
        word.stem.is_none_or(|stem| self.generic_entries.write_stem(unifier, entry, stem))
    }

    /// Returns the generic entries that token mapping also assigned to every known word of
    /// `lattice`. Such an entry, like one for any word between quotation marks, identifies no
    /// unknown word.
    pub fn find_catch_all_entries(&self, lattice: &Lattice) -> FxHashSet<EntryId> {
        self.generic_entries.find_catch_all_entries(lattice)
    }

    /// Returns the number that each vertex of `lattice` has in derivations. `item_spans` are the
    /// spans of the lexical items that are parsed.
    pub fn compute_vertex_numbers(
        &self,
        lattice: &Lattice,
        item_spans: impl IntoIterator<Item = Range<u32>>,
    ) -> Vec<u32> {
        match self.token_layout {
            Some(_) => number_vertices(lattice, item_spans),
            None => (0..=lattice.end_vertex).collect(),
        }
    }
}
