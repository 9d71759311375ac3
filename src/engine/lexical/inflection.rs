//! Applies orthographic rules forwards, to give their mothers the inflected form at `orth-path`.

use smallvec::SmallVec;

use super::affix::{AffixPattern, LetterSetTable};
use crate::engine::grammar::{Grammar, RuleId, fold_case};
use crate::engine::tfs::{Feature, Node, Unifier, UnifierCell};
use crate::engine::types::{StringTable, TypeId};

/// Bounds the traversal of an orthography list, which may be cyclic before it is frozen.
const MAX_STEM_WORDS: usize = 1000;

pub struct Inflector {
    grammar: Grammar,
    /// For each rule, its patterns from stems to inflected forms. A rule without an affix has none.
    patterns: Vec<Vec<AffixPattern>>,
    /// `None` if the grammar has no lists at `orth-path`.
    layout: Option<StemLayout>,
}

struct StemLayout {
    path: Vec<Feature>,
    first: Feature,
    rest: Feature,
    null_type: TypeId,
}

/// The words of a daughter's orthography, and the inflected form of the word at `index`.
pub struct InflectedStem {
    words: SmallVec<TypeId, 4>,
    index: usize,
    pub form: String,
}

impl Inflector {
    pub fn new(grammar: &Grammar) -> Self {
        let letter_sets = LetterSetTable::new(grammar);
        let patterns = grammar.rules().map(|(_, rule)| {
            let Some(affix) = rule.affix().filter(|_| rule.is_lexical) else { return Vec::new() };
            // `Morphology::new` reports malformed pairs.
            let parse_pair = |(stem, inflected): &(String, String)| {
                AffixPattern::new(affix.is_prefix, stem, inflected, &letter_sets).ok()
            };
            affix.patterns.iter().filter_map(parse_pair).collect()
        });
        let read_layout = || {
            Some(StemLayout {
                path: grammar.resolve_path(&grammar.config().orth_path)?,
                first: grammar.find_feature("FIRST")?,
                rest: grammar.find_feature("REST")?,
                null_type: grammar.resolve_list_type(&grammar.config().null_type)?,
            })
        };
        Self { grammar: grammar.clone(), patterns: patterns.collect(), layout: read_layout() }
    }

    /// Returns the first irregular form of `stem` under `rule`, or else the form that the last
    /// matching pattern gives.
    pub fn inflect_word(&self, rule: RuleId, stem: &str) -> Option<String> {
        let (irregulars, folded_stem) = (self.grammar.irregular_forms(), fold_case(stem));
        let start = irregulars.partition_point(|irregular| irregular.stem < folded_stem);
        let mut candidates =
            irregulars[start..].iter().take_while(|irregular| irregular.stem == folded_stem);
        match candidates.find(|irregular| irregular.rule() == rule) {
            Some(irregular) => Some(irregular.form.clone()),
            None => (self.patterns[rule.index()].iter().rev())
                .find_map(|pattern| pattern.rewrite_word(stem).into_iter().next()),
        }
    }

    /// Returns the orthography that `rule` gives to `mother`. Returns `None` if the rule has no
    /// affix, shares a word between `daughter` and `mother`, or has no matching pattern.
    #[inline]
    pub fn inflect(
        &self,
        unifier: &Unifier,
        strings: &StringTable,
        rule: RuleId,
        mother: UnifierCell,
        daughter: UnifierCell,
    ) -> Option<InflectedStem> {
        let is_prefix = self.patterns[rule.index()].first()?.is_prefix;
        let layout = self.layout.as_ref()?;
        let [inputs, outputs] = [daughter, mother].map(|sign| {
            let list = unifier.get_node(sign).follow_path(&layout.path);
            let conses = std::iter::successors(list, |cons| cons.get(layout.rest));
            let elements = conses.map_while(|cons| cons.get(layout.first)).take(MAX_STEM_WORDS);
            elements.collect::<SmallVec<Node, 4>>()
        });
        let words: SmallVec<TypeId, 4> = inputs.iter().map(|word| word.type_id()).collect();
        let last_index = words.len().checked_sub(1)?;
        let index = if is_prefix { 0 } else { last_index };
        let is_shared = outputs.get(index).is_some_and(|word| word.id() == inputs[index].id());
        if is_shared || !words.iter().all(|&word| strings.is_string(word)) {
            return None;
        }
        let form = self.inflect_word(rule, strings.text(words[index]))?;
        Some(InflectedStem { words, index, form })
    }

    /// Unifies `stem` into `mother`, where `form` is the id of `stem.form`.
    pub fn unify_orthography(
        &self,
        unifier: &mut Unifier,
        mother: UnifierCell,
        stem: &InflectedStem,
        form: TypeId,
    ) -> bool {
        let Some(layout) = &self.layout else { return true };
        let mut unify_words = || {
            let mut list = unifier.descend_path(mother, &layout.path)?;
            for (index, &word) in stem.words.iter().enumerate() {
                let element = unifier.descend_path(list, &[layout.first])?;
                let word = if index == stem.index { form } else { word };
                unifier.constrain_type(element, word).then_some(())?;
                list = unifier.descend_path(list, &[layout.rest])?;
            }
            unifier.constrain_type(list, layout.null_type).then_some(())
        };
        unify_words().is_some()
    }
}
