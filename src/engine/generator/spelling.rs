//! The text of a derivation: forward morphology, and post-generation mapping.

use itertools::Itertools;

use super::resources::GenerationGrammar;
use crate::engine::chart::ChartParser;
use crate::engine::forest::{Derivation, EdgeLabel};
use crate::engine::grammar::RuleId;
use crate::engine::lexical::{Inflector, Lattice, MappedItem, RegexMatchCache, apply_rules};
use crate::engine::tfs::{FeatureStructure, FeatureStructureRef, Restrictor, Unifier};
use crate::engine::types::StringTable;
use crate::error::Result;

#[derive(Clone, Copy)]
pub(super) struct Speller<'a> {
    pub resources: &'a GenerationGrammar,
    pub inflector: &'a Inflector,
    /// Word `n` has token `n`, whose text is its stem.
    pub lattice: &'a Lattice,
}

impl Speller<'_> {
    pub fn is_lexical(self, tree: &Derivation) -> bool {
        !matches!(tree.label, EdgeLabel::Rule(rule) if !self.resources.grammar.rule(rule).is_lexical)
    }

    /// Appends the topmost lexical nodes of `tree` to `items`, from left to right.
    fn collect_lexical_items<'t>(self, tree: &'t Derivation, items: &mut Vec<&'t Derivation>) {
        if self.is_lexical(tree) {
            items.push(tree);
        } else {
            tree.daughters.iter().for_each(|daughter| self.collect_lexical_items(daughter, items));
        }
    }

    /// Returns the form of the lexical `tree`, or `None` if one of its rules cannot spell its input.
    pub fn inflect_item(self, tree: &Derivation) -> Option<String> {
        let rule = match tree.label {
            EdgeLabel::Rule(rule) => rule,
            EdgeLabel::Word { index, .. } => return Some(self.lattice.get_form(index)),
            _ => return None,
        };
        let form = self.inflect_item(&tree.daughters[0])?;
        let Some(affix) = self.resources.grammar.rule(rule).affix() else { return Some(form) };
        let mut words: Vec<&str> = form.split(' ').collect();
        let index = if affix.is_prefix { 0 } else { words.len() - 1 };
        let inflected = self.inflect_word(rule, words[index])?;
        words[index] = &inflected;
        Some(words.join(" "))
    }

    /// The patterns of a rule are in lower case, so a word that they do not match is tried in lower
    /// case too.
    fn inflect_word(self, rule: RuleId, word: &str) -> Option<String> {
        self.inflector.inflect_word(rule, word).or_else(|| {
            let folded = word.to_lowercase();
            Some(self.inflector.inflect_word(rule, &folded)?.replacen(&folded, word, 1))
        })
    }

    /// Returns the text of `tree`, whose signs are those of `chart`, unless a word has no form.
    pub fn spell(
        self,
        tree: &Derivation,
        chart: &ChartParser,
        unifier: &mut Unifier,
    ) -> Result<Option<String>> {
        let mut items = Vec::new();
        self.collect_lexical_items(tree, &mut items);
        let rules = &self.resources.post_generation_rules;
        let forms: Option<Vec<String>> = items.iter().map(|item| self.inflect_item(item)).collect();
        let Some(forms) = forms else { return Ok(None) };
        if rules.is_empty() {
            return Ok(Some(apply_default_spacing(&forms.join(" "))));
        }
        let (mut strings, mut matches) = (chart.strings().clone(), RegexMatchCache::default());
        let build_sign = |(item, form): (&&Derivation, &String)| {
            self.replace_orthography(unifier, &mut strings, chart.get_sign(item.sign), form)
        };
        let signs: Option<Vec<FeatureStructure>> =
            items.iter().zip(&forms).map(build_sign).collect();
        let Some(signs) = signs else { return Ok(None) };
        let lattice = signs.iter().zip(0..).map(|(sign, start)| (start..start + 1, sign.borrow()));
        let mut mapped = apply_rules(rules, lattice, &[], unifier, &mut strings, &mut matches)?;
        mapped.sort_by_key(|(span, _)| span.start);
        let texts = mapped.iter().map(|(_, item)| match item {
            MappedItem::Kept(index) => forms[*index].clone(),
            MappedItem::Created(sign) => self.read_orthography(sign.borrow(), &strings),
        });
        Ok(Some(texts.filter(|text| !text.is_empty()).join(" ")))
    }

    /// Returns `sign` with the words of `form` as its orthography. Lexical rules may leave that open.
    fn replace_orthography(
        self,
        unifier: &mut Unifier,
        strings: &mut StringTable,
        sign: FeatureStructureRef,
        form: &str,
    ) -> Option<FeatureStructure> {
        let GenerationGrammar { grammar, layout, .. } = self.resources;
        unifier.clear();
        let root = unifier.load(sign);
        let mut cell = unifier.descend_path(root, &layout.orthography_path)?;
        unifier.remove_features(cell, &[layout.first, layout.rest]);
        for word in form.split(' ') {
            let element = unifier.descend_path(cell, &[layout.first])?;
            unifier.constrain_type(element, strings.intern(word)).then_some(())?;
            cell = unifier.descend_path(cell, &[layout.rest])?;
        }
        unifier
            .constrain_type(cell, grammar.resolve_list_type(&grammar.config().null_type)?)
            .then_some(())?;
        Some(unifier.freeze_in_place(root, &[], &Restrictor::NONE)?.to_structure())
    }

    fn read_orthography(self, sign: FeatureStructureRef, strings: &StringTable) -> String {
        let layout = &self.resources.layout;
        let list = self.resources.grammar.get_root_node(sign).follow_path(&layout.orthography_path);
        let cells = std::iter::successors(list, |cell| cell.get(layout.rest));
        let words = cells.map_while(|cell| Some(cell.get(layout.first)?.type_id()));
        words.filter(|&word| strings.is_string(word)).map(|word| strings.text(word)).join(" ")
    }
}

/// Does what ACE does for a grammar without post-generation mapping: capitalises the first letter,
/// turns `_` into a space, and drops a space after a hyphen or before a clitic.
fn apply_default_spacing(text: &str) -> String {
    let (mut output, mut is_initial) = (String::with_capacity(text.len()), true);
    for (offset, character) in text.char_indices() {
        let precedes_clitic = || {
            text[offset..]
                .strip_prefix(" '")
                .is_some_and(|rest| rest.starts_with(|next| next != ' '))
        };
        match character {
            ' ' if text[..offset].ends_with('-') || precedes_clitic() => {}
            '_' => output.push(' '),
            _ if is_initial && character.is_alphanumeric() => {
                output.extend(character.to_uppercase());
                is_initial = false;
            }
            _ => output.push(character),
        }
    }
    output
}

/// Whether two texts are equal but for case, spacing and punctuation, which an MRS does not determine.
pub fn have_same_words(left: &str, right: &str) -> bool {
    let [left, right] = [left, right].map(|text| {
        text.chars().filter(|character| character.is_alphanumeric()).flat_map(char::to_lowercase)
    });
    left.eq(right)
}
