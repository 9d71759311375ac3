//! Queries on the nodes of a treebank tree, in the style of `tgrep`.

use rustc_hash::FxHashMap;

use crate::error::{Result, Source};
use crate::formats::corpus::{EMPTY_TAG, Tree};

const MAX_QUERY_BYTES: usize = 400;
/// The tests: `/` has a function tag, `!` lacks it, `=` is a word. The axes: `<` a daughter, `>`
/// the mother, `~` a later sister, `+` the next sister, `%` an earlier sister, `^` the head word.
const OPERATORS: [char; 9] = ['/', '!', '=', '<', '>', '~', '+', '%', '^'];

/// A tree whose nodes are stored in pre-order, with links to their mothers and daughters.
pub struct IndexedTree<'a> {
    pub nodes: Vec<IndexedNode<'a>>,
}

pub struct IndexedNode<'a> {
    pub tree: &'a Tree,
    pub mother: Option<usize>,
    pub daughters: Vec<usize>,
    /// The token index of a leaf that is not an empty element.
    pub token: Option<usize>,
}

impl<'a> IndexedTree<'a> {
    pub fn new(root: &'a Tree) -> Self {
        let (mut nodes, mut token_indices) = (Vec::<IndexedNode>::new(), 0..);
        let mut stack: Vec<(&Tree, Option<usize>)> = vec![(root, None)];
        while let Some((tree, mother)) = stack.pop() {
            let index = nodes.len();
            if let Some(mother) = mother {
                nodes[mother].daughters.push(index);
            }
            let is_overt = tree.word.is_some() && tree.label != EMPTY_TAG;
            let token = if is_overt { token_indices.next() } else { None };
            nodes.push(IndexedNode { tree, mother, daughters: Vec::new(), token });
            stack.extend(tree.children.iter().rev().map(|child| (child, Some(index))));
        }
        Self { nodes }
    }

    /// Iterates over the daughters of the mother of `node`, including `node`.
    fn get_sisters(&self, node: usize) -> impl Iterator<Item = usize> {
        self.nodes[node]
            .mother
            .into_iter()
            .flat_map(|mother| &self.nodes[mother].daughters)
            .copied()
    }
}

/// Splits an empty element such as `*T*-1` into `*T*` and 1. Any other word has no index.
pub fn split_trace_index(leaf: &Tree) -> Option<(&str, Option<u32>)> {
    let word = leaf.word.as_deref()?;
    match word.rsplit_once('-') {
        Some((kind, index)) if leaf.label == EMPTY_TAG => Some((kind, index.parse().ok())),
        _ => Some((word, None)),
    }
}

/// An operator with its list of names.
type QueryStep = (char, Vec<String>);

/// A conjunction, written with `&`, of step chains such as `NP/SBJ<PRP`.
#[derive(Debug)]
pub struct TreeQuery(Vec<Vec<QueryStep>>);

impl TreeQuery {
    /// Parses `text`. The names in a list are separated by commas, and `@name` expands one of
    /// `sets`.
    pub fn parse(source: &Source, sets: &FxHashMap<&str, Vec<&str>>, text: &str) -> Result<Self> {
        if text.len() > MAX_QUERY_BYTES {
            return Err(source.error_in(text, "this condition is too long; name its lists as sets"));
        }
        let parse_list = |text: &str| -> Result<Vec<String>> {
            let mut names = Vec::new();
            for item in text.split(',').filter(|item| !matches!(*item, "" | "_")) {
                let undefined_error = || source.error_in(item, format!("there is no set `{item}`"));
                match item.strip_prefix('@') {
                    Some(set_name) => names
                        .extend(sets.get(set_name).ok_or_else(undefined_error)?.iter().copied()),
                    None => names.push(item),
                }
            }
            Ok(names.into_iter().map(String::from).collect())
        };
        let parse_chain = |text: &str| {
            let operators = std::iter::once(' ')
                .chain(text.chars().filter(|character| OPERATORS.contains(character)));
            operators
                .zip(text.split(OPERATORS))
                .map(|(operator, list)| Ok((operator, parse_list(list)?)))
                .collect()
        };
        text.split('&').map(parse_chain).collect::<Result<_>>().map(Self)
    }

    /// `head_word` is the leaf to which `^` moves, if it is known.
    pub fn matches(&self, tree: &IndexedTree, node: usize, head_word: Option<usize>) -> bool {
        self.0.iter().all(|chain| match_chain(chain, tree, node, head_word))
    }
}

fn match_chain(
    chain: &[QueryStep],
    tree: &IndexedTree,
    index: usize,
    head_word: Option<usize>,
) -> bool {
    let Some(((operator, names), rest)) = chain.split_first() else { return true };
    let node = &tree.nodes[index];
    let is_listed = |name: &str| names.iter().any(|listed| listed.eq_ignore_ascii_case(name));
    let matches_at = |target: usize| {
        (names.is_empty() || is_listed(tree.nodes[target].tree.category()))
            && match_chain(rest, tree, target, head_word)
    };
    let matches_rest = || match_chain(rest, tree, index, head_word);
    match operator {
        '/' => node.tree.function_tags().any(is_listed) && matches_rest(),
        '!' => !node.tree.function_tags().any(is_listed) && matches_rest(),
        '=' => {
            split_trace_index(node.tree).is_some_and(|(word, _)| is_listed(word)) && matches_rest()
        }
        '<' => node.daughters.iter().copied().any(matches_at),
        '>' => node.mother.is_some_and(matches_at),
        '~' => tree.get_sisters(index).filter(|&sister| sister > index).any(matches_at),
        '+' => tree.get_sisters(index).find(|&sister| sister > index).is_some_and(matches_at),
        '%' => tree.get_sisters(index).filter(|&sister| sister < index).any(matches_at),
        '^' => head_word.is_some_and(matches_at),
        _ => matches_at(index),
    }
}
