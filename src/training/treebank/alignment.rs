//! Rebuilds a treebanked derivation over the lattice of its sentence, without parsing.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::engine::forest::{Derivation, EdgeLabel};
use crate::engine::grammar::{EntryId, Grammar, RuleId};
use crate::engine::lexical::{Lattice, LatticeWord};
use crate::engine::semantics::SignBuilder;
use crate::engine::tfs::Unifier;
use crate::formats::tsdb::{Udf, UdfNode};
use crate::pipeline::{Parser, Worker};
use crate::training::network::create_node;
use crate::training::report::{UnusableCause, UnusableTree};

/// A lexical entry of a gold tree.
struct GoldWord {
    entry: EntryId,
    /// The lexical rules over it, innermost first.
    rules: Vec<RuleId>,
    /// `None` if the treebank records no character offsets.
    characters: Option<Range<u32>>,
}

pub struct AlignedTree {
    pub derivation: Arc<Derivation>,
    /// The parts of speech that the tree's generic entries need and the lattice lacked, for
    /// [`Worker::retag_lattice`].
    pub tags: Vec<(u32, String)>,
}

pub struct TreeAligner {
    parser: Parser,
    rule_ids: FxHashMap<String, RuleId>,
    unifier: Unifier,
}

fn reject(cause: UnusableCause, name: &str) -> UnusableTree {
    UnusableTree { cause, name: name.to_owned() }
}

impl TreeAligner {
    pub fn new(parser: &Parser) -> Self {
        let rules = parser.grammar().rules();
        Self {
            parser: parser.clone(),
            rule_ids: rules.map(|(id, rule)| (rule.name().to_lowercase(), id)).collect(),
            unifier: parser.grammar().create_unifier(),
        }
    }

    /// Returns `gold` as a derivation over `lattice`, which `worker` has just built.
    pub fn align_tree(
        &mut self,
        worker: &mut Worker,
        lattice: &mut Lattice,
        gold: &Udf,
    ) -> Result<AlignedTree, UnusableTree> {
        let (parser, mut words) = (self.parser.clone(), Vec::new());
        self.collect_words(&gold.top, Vec::new(), &mut words)?;
        let mut tags = Vec::new();
        let mut path = find_word_path(parser.grammar(), lattice, &words);
        if path.is_err() {
            tags.extend(words.iter().filter_map(|word| {
                let tag = parser.lexical().get_required_tag(word.entry)?;
                Some((word.characters.as_ref()?.start, tag.to_owned()))
            }));
            if worker.retag_lattice(lattice, &tags).unwrap_or(false) {
                path = find_word_path(parser.grammar(), lattice, &words);
            }
        }
        let path = path.map_err(|index| {
            reject(UnusableCause::TokenMismatch, parser.grammar().entry(words[index].entry).name())
        })?;
        let derivation = self.build_derivation(&gold.top, lattice, &mut path.into_iter());
        let (grammar, lexical, strings) =
            (parser.grammar(), parser.lexical(), worker.chart().strings());
        self.check_unification(SignBuilder { grammar, lexical, lattice, strings }, &derivation)?;
        Ok(AlignedTree { derivation, tags })
    }

    /// Adds the words of `node` to `words`, and checks that the grammar defines its names.
    /// `lexical_rules` are those directly above `node`, innermost first.
    fn collect_words(
        &self,
        node: &UdfNode,
        mut lexical_rules: Vec<RuleId>,
        words: &mut Vec<GoldWord>,
    ) -> Result<(), UnusableTree> {
        let grammar = self.parser.grammar();
        if node.daughters.is_empty() {
            let entry = grammar.find_entry(&node.entity);
            let entry = entry.ok_or_else(|| reject(UnusableCause::UndefinedEntry, &node.entity))?;
            let characters = read_character_range(grammar, node);
            words.push(GoldWord { entry, rules: lexical_rules, characters });
            return Ok(());
        }
        let rule = self.rule_ids.get(&node.entity.to_lowercase());
        let rule = *rule.ok_or_else(|| reject(UnusableCause::UndefinedRule, &node.entity))?;
        let is_lexical = grammar.rule(rule).is_lexical;
        if grammar.rule(rule).arity() != node.daughters.len()
            || !is_lexical && !lexical_rules.is_empty()
        {
            return Err(reject(UnusableCause::RuleFailure, &node.entity));
        }
        if is_lexical {
            lexical_rules.insert(0, rule);
        }
        let mut daughters = node.daughters.iter();
        daughters
            .try_for_each(|daughter| self.collect_words(daughter, lexical_rules.clone(), words))
    }

    /// `path` yields the index in `lattice` of each word of `node`.
    fn build_derivation(
        &self,
        node: &UdfNode,
        lattice: &Lattice,
        path: &mut dyn Iterator<Item = u32>,
    ) -> Arc<Derivation> {
        if node.daughters.is_empty() {
            let index = path.next().expect("the path has one word for each leaf");
            let LatticeWord { entry, start, end, .. } = lattice.words[index as usize];
            return create_node(EdgeLabel::Word { index, entry }, start..end, Default::default());
        }
        let daughters: smallvec::SmallVec<_, 2> =
            node.daughters.iter().map(|node| self.build_derivation(node, lattice, path)).collect();
        let span = daughters[0].start..daughters[daughters.len() - 1].end;
        create_node(EdgeLabel::Rule(self.rule_ids[&node.entity.to_lowercase()]), span, daughters)
    }

    /// Checks that `tree` unifies, and that a root condition accepts it.
    fn check_unification(
        &mut self,
        builder: SignBuilder,
        tree: &Derivation,
    ) -> Result<(), UnusableTree> {
        let grammar = builder.grammar;
        for root in grammar.resolve_roots(&grammar.config().parsing_roots) {
            let sign = builder.build(&mut self.unifier, tree);
            let Some(cell) = sign.and_then(|sign| sign.roots().next()?.to_cell()) else {
                return Err(self.find_failure(builder, tree));
            };
            let condition = self.unifier.load(grammar.get_structure(&grammar.instances()[root]));
            if self.unifier.unify(cell, condition) {
                return Ok(());
            }
        }
        Err(reject(UnusableCause::NoRoot, get_node_name(grammar, tree)))
    }

    /// Names the lowest node of `tree` that does not unify.
    fn find_failure(&mut self, builder: SignBuilder, tree: &Derivation) -> UnusableTree {
        let mut daughters = tree.daughters.iter();
        match daughters.find(|daughter| builder.build(&mut self.unifier, daughter).is_none()) {
            Some(daughter) => self.find_failure(builder, daughter),
            None => reject(UnusableCause::RuleFailure, get_node_name(builder.grammar, tree)),
        }
    }
}

fn get_node_name<'a>(grammar: &'a Grammar, node: &Derivation) -> &'a str {
    match node.label {
        EdgeLabel::Rule(rule) => grammar.rule(rule).name(),
        EdgeLabel::Word { entry, .. } => grammar.entry(entry).name(),
        EdgeLabel::Glue | EdgeLabel::Gap => "",
    }
}

/// Returns the characters that the token structures of the entry `node` cover.
fn read_character_range(grammar: &Grammar, node: &UdfNode) -> Option<Range<u32>> {
    let tokens = || node.terminals.iter().flat_map(|terminal| &terminal.tokens);
    let read_offset = |setting, (_, structure): &(i64, String)| {
        let feature = grammar.feature_name(*grammar.resolve_path(setting)?.last()?);
        let (_, rest) = structure.split_once(&format!(" {feature} "))?;
        rest.split('"').nth(1)?.trim_end_matches('\\').parse().ok()
    };
    let start = read_offset(&grammar.config().token_from_path, tokens().next()?)?;
    Some(start..read_offset(&grammar.config().token_to_path, tokens().next_back()?)?)
}

/// Returns the indices of consecutive words that span `lattice` and match `gold_words`, preferring
/// equal characters. If there are none, the error is the index of the first unmatched gold word.
fn find_word_path(
    grammar: &Grammar,
    lattice: &Lattice,
    gold_words: &[GoldWord],
) -> Result<Vec<u32>, usize> {
    let indices_by_entry = (lattice.words.iter().map(|word| word.entry)).zip(0..).into_group_map();
    let (mut stack, mut visited) = (vec![(0, Vec::new())], FxHashSet::default());
    let mut max_length = 0;
    while let Some((vertex, path)) = stack.pop() {
        let Some(gold) = gold_words.get(path.len()) else {
            if vertex == lattice.end_vertex {
                return Ok(path);
            }
            continue;
        };
        if !visited.insert((vertex, path.len())) {
            continue;
        }
        max_length = max_length.max(path.len());
        let get_word = |index: u32| &lattice.words[index as usize];
        let indices = indices_by_entry.get(&gold.entry).into_iter().flatten().copied();
        let matches = indices.filter(|&index| {
            get_word(index).start == vertex && has_spelling(grammar, get_word(index), &gold.rules)
        });
        // The stack yields the last match first.
        let matches = matches.rev().sorted_by_key(|&index| {
            gold.characters == Some(lattice.get_character_range(vertex..get_word(index).end))
        });
        stack.extend(matches.map(|index| (get_word(index).end, [&path[..], &[index]].concat())));
    }
    Err(max_length)
}

/// Returns whether `rules` include the orthographic rules of `word`, and no other affix.
fn has_spelling(grammar: &Grammar, word: &LatticeWord, rules: &[RuleId]) -> bool {
    let mut required = word.orthographic_rules.iter().peekable();
    rules
        .iter()
        .all(|rule| required.next_if_eq(&rule).is_some() || !grammar.rule(*rule).has_affix())
        && required.next().is_none()
}
