//! Extracts gold supertags and stems from oracle derivations.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::engine::forest::{Derivation, EdgeLabel};
use crate::engine::grammar::{Grammar, RuleId, fold_case};
use crate::engine::lexical::Lattice;
use crate::error::Result;
use crate::ml::hash_text;
use crate::ml::orthography::is_capitalized;
use crate::model::supertagger::acquired::StemOccurrence;
use crate::model::supertagger::candidates::format_entry_stem;
use crate::model::supertagger::inventory::{TaggingContext, select_best_stems};

/// A sentence with an oracle derivation.
pub struct SupertagExample<'a> {
    /// The words that the grammar's lexicon gives the sentence.
    pub base_lattice: &'a Lattice,
    /// The lattice after `Supertagger::add_gold_candidates`, which `reading` indexes.
    pub gold_lattice: &'a Lattice,
    pub reading: &'a Derivation,
    pub fold: usize,
}

pub struct LabelledSentence {
    pub fold: usize,
    /// The hash of each case-folded token.
    pub form_hashes: Vec<u64>,
    /// The first token index and the supertag index of each word.
    pub supertags: Vec<(usize, u32)>,
    pub stem_occurrences: Vec<StemOccurrence>,
}

pub fn label_examples(
    context: &mut TaggingContext,
    examples: &[SupertagExample],
) -> Result<Vec<LabelledSentence>> {
    let grammar = context.chart.grammar().clone();
    let form_counts = count_forms_by_stem(context, examples)?;
    // The best stem of a form is the one that accounts for the most distinct forms.
    let score_stem = |stem: &str| {
        let is_listed = !grammar.find_entries_by_last_word(stem).is_empty();
        form_counts.get(stem).copied().unwrap_or(0) + 2 * u32::from(is_listed)
    };
    let label_example = |&SupertagExample { gold_lattice, reading, fold, .. }: &SupertagExample| {
        let form_hashes =
            gold_lattice.tokens.iter().map(|token| hash_text(&fold_case(&token.text))).collect();
        let mut sentence = LabelledSentence {
            fold,
            form_hashes,
            supertags: Vec::new(),
            stem_occurrences: Vec::new(),
        };
        for (word_index, rules) in collect_lexical_items(&grammar, reading) {
            let word = &gold_lattice.words[word_index];
            let mut supertags = context.find_supertags(word.entry, &word.orthographic_rules)?;
            let supertag =
                supertags.find(|&index| context.inventory.get_supertag(index).rules == rules);
            let Some(supertag) = supertag else { continue };
            let (entry, form) =
                (grammar.entry(word.entry), &gold_lattice.tokens[word.start as usize].text);
            let stem = if entry.is_generic() {
                select_best_stems(&context.analyze_form(form)?, score_stem)
                    .iter()
                    .find(|analysis| analysis.rules == word.orthographic_rules)
                    .map_or_else(|| fold_case(form), |analysis| analysis.stem.clone())
            } else {
                format_entry_stem(&grammar, word.entry)
            };
            sentence.supertags.push((word.start as usize, supertag));
            sentence.stem_occurrences.push(StemOccurrence {
                is_acquired: entry.is_generic()
                    && grammar.find_open_entry(entry.lexical_type()).is_some()
                    && stem.contains(char::is_alphabetic),
                stem,
                lexical_type: context.inventory.get_supertag(supertag).lexical_type,
                is_capitalized: word.start > 0 && is_capitalized(form),
            });
        }
        Ok(sentence)
    };
    examples.iter().map(label_example).collect()
}

/// Counts, for each stem, the distinct forms in `examples` that have an analysis with that stem.
fn count_forms_by_stem(
    context: &mut TaggingContext,
    examples: &[SupertagExample],
) -> Result<FxHashMap<String, u32>> {
    let tokens = examples.iter().flat_map(|example| &example.base_lattice.tokens);
    let mut counts = FxHashMap::default();
    for form in tokens.map(|token| fold_case(&token.text)).unique() {
        for stem in context.analyze_form(&form)?.iter().map(|analysis| &analysis.stem).dedup() {
            *counts.entry(stem.clone()).or_default() += 1;
        }
    }
    Ok(counts)
}

/// Returns the lattice index of each word of `reading`, with its lexical rules, outermost first.
fn collect_lexical_items(
    grammar: &Grammar,
    reading: &Derivation,
) -> Vec<(usize, SmallVec<RuleId, 4>)> {
    let (mut items, mut rules) = (Vec::new(), SmallVec::new());
    for node in reading.preorder() {
        match node.label {
            EdgeLabel::Rule(rule) if grammar.rule(rule).is_lexical => rules.push(rule),
            EdgeLabel::Word { index, .. } => {
                items.push((index as usize, std::mem::take(&mut rules)))
            }
            _ => {}
        }
    }
    items
}
