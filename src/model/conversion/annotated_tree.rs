//! A derivation, or the fragments of a partial one, as one tree over tokens with flags on each
//! node.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::flags::CategoryFlags;
use super::lexicon::ConversionLexicon;
use super::steps::ConversionStep;
use super::words::{EntryProperties, get_token_tag};
use crate::engine::forest::{Derivation, EdgeLabel};
use crate::formats::corpus::to_penn_spellings;
use crate::ml::hash_text;
use crate::ml::orthography::{is_capitalized, suffix};

/// The hashed features of a token. All are 0 for an index outside the sentence.
#[derive(Clone, Copy, Default)]
pub struct LeafFeatures {
    /// The lower-case form.
    pub word: u64,
    pub tag: u64,
    pub lexical_type: u64,
    /// Three bits: is capitalised, has a digit, has a non-alphanumeric character.
    pub shape: u64,
    pub suffix: u64,
    /// The lexical type if the declarations make the word interchangeable, and otherwise `word`.
    pub word_class: u64,
}

impl LeafFeatures {
    fn new(form: &str, tag: &str, lexical_type: u64, is_interchangeable: bool) -> Self {
        let lowercase = form.to_lowercase();
        let word = hash_text(&lowercase);
        Self {
            word,
            tag: hash_text(tag),
            lexical_type,
            shape: u64::from(is_capitalized(form))
                | u64::from(form.contains(char::is_numeric)) << 1
                | u64::from(!form.chars().all(char::is_alphanumeric)) << 2,
            suffix: hash_text(suffix(&lowercase, 3)),
            word_class: if is_interchangeable { lexical_type } else { word },
        }
    }
}

pub struct AnnotatedToken<'a> {
    pub form: &'a str,
    /// The stem of the token's entry, unless that is generic or has several tokens.
    pub stem: Option<&'a str>,
    /// The tag and the flags of the token's word after its lexical rules.
    pub tag: &'a str,
    pub flags: CategoryFlags,
    pub features: LeafFeatures,
    /// The index of the token's leaf node.
    pub node: usize,
}

pub struct AnnotatedNode {
    /// `None` for a leaf.
    pub step: Option<ConversionStep>,
    /// The hash of the rule's name, or of a leaf's lexical type.
    pub name: u64,
    pub daughters: SmallVec<usize, 2>,
    pub mother: Option<usize>,
    pub flags: CategoryFlags,
    pub flags_hash: u64,
    pub tokens: Range<usize>,
    pub head_token: usize,
}

pub struct AnnotatedTree<'a> {
    pub lexicon: &'a ConversionLexicon,
    /// The Penn spelling of every token of the sentence, from which features are computed.
    spellings: Vec<String>,
    pub tokens: Vec<AnnotatedToken<'a>>,
    /// In post-order.
    pub nodes: Vec<AnnotatedNode>,
}

impl<'a> AnnotatedTree<'a> {
    /// Joins `fragments` and the tokens between them into one tree. Returns `None` if `forms` is
    /// empty or the spans of `fragments` do not index it.
    pub fn build(
        lexicon: &'a ConversionLexicon,
        fragments: &[Arc<Derivation>],
        forms: &'a [String],
    ) -> Option<Self> {
        let mut tree = Self {
            lexicon,
            spellings: to_penn_spellings(forms),
            tokens: Vec::new(),
            nodes: Vec::new(),
        };
        let mut fragments = fragments.iter().peekable();
        let mut prefix = None;
        while let index = tree.tokens.len()
            && index < forms.len()
        {
            let next = match fragments.next_if(|fragment| fragment.start as usize == index) {
                Some(fragment) => tree.add_derivation(fragment, forms)?,
                None => tree.add_word(None, &forms[index..=index])?,
            };
            prefix =
                Some(prefix.map_or(next, |prefix| {
                    tree.add_phrase(ConversionStep::GLUE, "", &[prefix, next])
                }));
        }
        tree.add_phrase(ConversionStep::ROOT, "", &[prefix?]);
        Some(tree)
    }

    pub fn get_flags(&self, nodes: &[usize]) -> SmallVec<CategoryFlags, 2> {
        nodes.iter().map(|&node| self.nodes[node].flags).collect()
    }

    /// Returns the features of the token at `index`, which may be out of range.
    pub fn get_token_features(&self, index: usize) -> LeafFeatures {
        self.tokens.get(index).map(|token| token.features).unwrap_or_default()
    }

    /// Returns the lowest ancestor of `node` that covers more tokens.
    pub fn find_wider_ancestor<'n>(&'n self, node: &'n AnnotatedNode) -> Option<&'n AnnotatedNode> {
        std::iter::successors(Some(node), |node| Some(&self.nodes[node.mother?]))
            .find(|ancestor| ancestor.tokens != node.tokens)
    }

    /// Adds the nodes of `derivation`, and returns the index of the highest.
    fn add_derivation(&mut self, derivation: &Derivation, forms: &'a [String]) -> Option<usize> {
        let lexicon = self.lexicon;
        let daughters: Vec<usize> = derivation
            .daughters
            .iter()
            .map(|daughter| self.add_derivation(daughter, forms))
            .collect::<Option<_>>()?;
        let is_next = derivation.start as usize == self.tokens.len();
        let word_forms =
            forms.get(derivation.start as usize..derivation.end as usize).filter(|_| is_next);
        match derivation.label {
            EdgeLabel::Word { entry, .. } => self.add_word(lexicon.get_entry(entry), word_forms?),
            EdgeLabel::Gap => self.add_word(None, word_forms?),
            EdgeLabel::Glue if daughters.len() < 2 => daughters.first().copied(),
            EdgeLabel::Glue => Some(self.add_phrase(ConversionStep::GLUE, "", &daughters)),
            EdgeLabel::Rule(id) => {
                let rule = lexicon.grammar.rule(id);
                let node = self.add_phrase(ConversionStep::from_rule(id), rule.name(), &daughters);
                if rule.is_lexical {
                    self.update_tokens(node, lexicon.get_rule_tags(id));
                }
                Some(node)
            }
        }
    }

    /// Adds a word whose tokens are `forms`, and returns the index of its node.
    fn add_word(
        &mut self,
        entry: Option<&'a EntryProperties>,
        forms: &'a [String],
    ) -> Option<usize> {
        let categories = &self.lexicon.categories;
        let flags = categories.compute_word_flags(entry, forms);
        let lexical_type = entry.map_or(0, |entry| entry.lexical_type);
        let stem = entry.and_then(|entry| entry.lemma.as_deref()).filter(|_| forms.len() == 1);
        let is_interchangeable = !(flags & categories.interchangeable).is_empty();
        let mut prefix = None;
        for (offset, form) in forms.iter().enumerate() {
            let index = self.tokens.len();
            let tag = entry.map_or("", |entry| get_token_tag(&entry.tags, offset));
            self.tokens.push(AnnotatedToken {
                form,
                stem,
                tag,
                flags,
                features: LeafFeatures::new(
                    &self.spellings[index],
                    tag,
                    lexical_type,
                    is_interchangeable,
                ),
                node: self.nodes.len(),
            });
            let leaf = self.push_node(AnnotatedNode {
                step: None,
                name: lexical_type,
                daughters: SmallVec::new(),
                mother: None,
                flags,
                flags_hash: categories.inventory.hash_flags(flags),
                tokens: index..index + 1,
                head_token: index,
            });
            prefix = Some(prefix.map_or(leaf, |prefix| {
                self.add_phrase(ConversionStep::TOKENS, "", &[prefix, leaf])
            }));
        }
        prefix
    }

    fn add_phrase(&mut self, step: ConversionStep, rule_name: &str, daughters: &[usize]) -> usize {
        let categories = &self.lexicon.categories;
        let (flags, head) = categories.compute_phrase_flags(step, &self.get_flags(daughters));
        let get_daughter = |index: usize| &self.nodes[daughters[index]];
        let node = AnnotatedNode {
            step: Some(step),
            name: hash_text(rule_name),
            daughters: daughters.into(),
            mother: None,
            flags,
            flags_hash: categories.inventory.hash_flags(flags),
            tokens: get_daughter(0).tokens.start..get_daughter(daughters.len() - 1).tokens.end,
            head_token: get_daughter(head).head_token,
        };
        self.push_node(node)
    }

    /// Copies the flags of the lexical rule at `node`, and its `tags` if it has any, to its tokens.
    fn update_tokens(&mut self, node: usize, tags: Option<&'a str>) {
        let AnnotatedNode { tokens, flags, .. } = &self.nodes[node];
        for (offset, token) in self.tokens[tokens.clone()].iter_mut().enumerate() {
            token.flags = *flags;
            token.tag = tags.map_or(token.tag, |tags| get_token_tag(tags, offset));
            token.features.tag = hash_text(token.tag);
        }
    }

    fn push_node(&mut self, node: AnnotatedNode) -> usize {
        for &daughter in &node.daughters {
            self.nodes[daughter].mother = Some(self.nodes.len());
        }
        self.nodes.push(node);
        self.nodes.len() - 1
    }
}
