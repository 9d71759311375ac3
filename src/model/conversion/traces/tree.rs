//! A Penn tree in which nodes can be tagged, coindexed and inserted.

use std::ops::Range;

use crate::formats::corpus::{EMPTY_TAG, Tree};

#[derive(Default)]
pub struct EditableNode {
    pub category: String,
    pub function: Option<String>,
    pub word: Option<String>,
    pub mother: Option<usize>,
    pub daughters: Vec<usize>,
    /// Empty for an inserted node.
    pub tokens: Range<usize>,
    /// The token that is highest in the dependency tree. An inserted node has none.
    pub head: Option<usize>,
    /// The node to which an empty element refers.
    antecedent: Option<usize>,
}

/// The original nodes come first, in pre-order.
pub struct EditableTree {
    pub nodes: Vec<EditableNode>,
    /// The node of each token.
    pub leaves: Vec<usize>,
}

impl EditableTree {
    /// `depths` has the depth of each token in the dependency tree.
    pub fn new(tree: &Tree, depths: &[usize]) -> Self {
        let mut result = Self { nodes: Vec::new(), leaves: Vec::new() };
        result.copy_node(tree, None, depths);
        result
    }

    fn copy_node(&mut self, tree: &Tree, mother: Option<usize>, depths: &[usize]) -> usize {
        let (index, start) = (self.nodes.len(), self.leaves.len());
        let (category, word) = (tree.label.clone(), tree.word.clone());
        self.leaves.extend(word.is_some().then_some(index));
        self.nodes.push(EditableNode { category, word, mother, ..EditableNode::default() });
        let daughters =
            tree.children.iter().map(|child| self.copy_node(child, Some(index), depths)).collect();
        let tokens = start..self.leaves.len();
        let node = &mut self.nodes[index];
        (node.head, node.tokens, node.daughters) =
            (tokens.clone().min_by_key(|&token| depths[token]), tokens, daughters);
        index
    }

    /// Iterates over the nodes above `node`, from the lowest.
    pub fn iterate_ancestors(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.nodes[node].mother, |&node| self.nodes[node].mother)
    }

    /// Returns the position of `node` among the daughters of `mother`.
    pub fn find_position(&self, mother: usize, node: usize) -> usize {
        self.nodes[mother].daughters.iter().take_while(|&&daughter| daughter != node).count()
    }

    pub fn insert_phrase(&mut self, mother: usize, position: usize, category: &str) -> usize {
        let index = self.nodes.len();
        self.nodes.push(EditableNode {
            category: category.into(),
            mother: Some(mother),
            ..EditableNode::default()
        });
        self.nodes[mother].daughters.insert(position, index);
        index
    }

    /// Makes the empty element `word` the first daughter of `mother`.
    pub fn insert_empty_element(&mut self, mother: usize, word: &str, antecedent: Option<usize>) {
        let index = self.insert_phrase(mother, 0, EMPTY_TAG);
        (self.nodes[index].word, self.nodes[index].antecedent) = (Some(word.into()), antecedent);
    }

    /// Returns the tree, with its antecedents numbered from left to right.
    pub fn to_tree(&self) -> Tree {
        let (mut antecedents, mut pending) = (Vec::new(), vec![0]);
        while let Some(index) = pending.pop() {
            if self.nodes.iter().any(|node| node.antecedent == Some(index)) {
                antecedents.push(index);
            }
            pending.extend(self.nodes[index].daughters.iter().rev());
        }
        self.build_tree(0, &antecedents)
    }

    fn build_tree(&self, index: usize, antecedents: &[usize]) -> Tree {
        let format_index = |target: Option<usize>| {
            let position = antecedents.iter().position(|&node| Some(node) == target);
            position.map(|position| format!("-{}", position + 1)).unwrap_or_default()
        };
        let node = &self.nodes[index];
        let function = node.function.as_ref().map(|tag| format!("-{tag}")).unwrap_or_default();
        Tree {
            label: format!("{}{function}{}", node.category, format_index(Some(index))),
            word: node.word.as_ref().map(|word| format!("{word}{}", format_index(node.antecedent))),
            children: node
                .daughters
                .iter()
                .map(|&node| self.build_tree(node, antecedents))
                .collect(),
        }
    }
}
