//! The grammar's rules for which lexical types a treebank token may have.

use rustc_hash::FxHashMap;

use crate::engine::grammar::Grammar;
use crate::engine::types::TypeId;
use crate::error::{Error, Result, Source};
use crate::formats::corpus::{GoldSentence, Tree, conllu};
use crate::model::conversion::notation::{
    CaseLine, DeclarationLine, create_unknown_setting_error, parse_lines,
};
use crate::model::conversion::query::{IndexedNode, IndexedTree, TreeQuery};

#[derive(Clone, Copy)]
pub struct TypeChoice {
    pub lexical_type: TypeId,
    /// Whether it matches only listed entries of the type or its subtypes, and is never acquired.
    pub must_be_listed: bool,
}

/// A token that satisfies all `conditions` may have `choices`, in descending order of preference.
struct AcquisitionRule {
    conditions: Vec<TreeQuery>,
    choices: Vec<TypeChoice>,
}

/// The first matching rule applies to each token.
#[derive(Default)]
pub struct AcquisitionRules {
    tree_rules: Vec<AcquisitionRule>,
    dependency_rules: Vec<AcquisitionRule>,
    pub warnings: Vec<Error>,
}

/// The constraint that the gold puts on one token.
pub struct TokenConstraint<'a> {
    /// The gold part of speech. Only the tags of trees are comparable with the grammar's.
    pub pos: Option<&'a str>,
    /// `None` if no rule applies.
    pub choices: Option<&'a [TypeChoice]>,
}

impl AcquisitionRules {
    pub fn load(grammar: &Grammar) -> Result<Self> {
        let mut rules = Self::default();
        for file_name in &grammar.config().acquisition.value.0 {
            if let Some(source) = grammar.read_attachment(file_name)? {
                rules.parse_file(grammar, &source)?;
            }
        }
        Ok(rules)
    }

    fn parse_file(&mut self, grammar: &Grammar, source: &Source) -> Result<()> {
        let mut sets = FxHashMap::default();
        for line in parse_lines(source)? {
            match line {
                DeclarationLine::Setting { keyword: "set", words } if !words.is_empty() => {
                    sets.insert(words[0], words[1..].to_vec());
                }
                DeclarationLine::Setting { keyword, .. } => {
                    return Err(create_unknown_setting_error(source, keyword, "set"));
                }
                DeclarationLine::Case(CaseLine { names, conditions, choices }) => {
                    let rule = AcquisitionRule {
                        conditions: conditions
                            .iter()
                            .map(|text| TreeQuery::parse(source, &sets, text))
                            .collect::<Result<_>>()?,
                        choices: choices
                            .iter()
                            .filter_map(|text| self.parse_choice(grammar, source, text))
                            .collect(),
                    };
                    match names[..] {
                        ["tree"] => self.tree_rules.push(rule),
                        ["arcs"] => self.dependency_rules.push(rule),
                        _ => return Err(source.error_in(names[0], "expected `tree:` or `arcs:`")),
                    }
                }
            }
        }
        Ok(())
    }

    fn parse_choice(
        &mut self,
        grammar: &Grammar,
        source: &Source,
        text: &str,
    ) -> Option<TypeChoice> {
        let (name, must_be_listed) = (text.trim_end_matches('?'), text.ends_with('?'));
        let lexical_type = grammar.hierarchy().find_type(&name.to_lowercase());
        let warning = match lexical_type {
            None => Some(format!("the grammar has no type {name}")),
            Some(id) if must_be_listed || grammar.find_open_entry(id).is_some() => None,
            Some(_) => Some(format!("{name} is not among the `open-lexical-types`")),
        };
        self.warnings.extend(warning.map(|message| source.error_in(text, message).into_warning()));
        Some(TypeChoice { lexical_type: lexical_type?, must_be_listed })
    }

    /// Returns whether any rule for trees has `lexical_type` among its choices.
    pub fn mentions_type(&self, lexical_type: TypeId) -> bool {
        self.tree_rules
            .iter()
            .flat_map(|rule| &rule.choices)
            .any(|choice| choice.lexical_type == lexical_type)
    }

    /// Returns one constraint per token, or none if `gold` has neither a tree nor dependencies.
    pub fn compute_constraints<'a>(&'a self, gold: &'a GoldSentence) -> Vec<TokenConstraint<'a>> {
        if let Some(tree) = &gold.tree {
            let tree = IndexedTree::new(tree);
            let leaves = tree.nodes.iter().enumerate().filter(|(_, node)| node.token.is_some());
            let create_constraint = |(index, node): (usize, &IndexedNode<'a>)| TokenConstraint {
                pos: Some(&node.tree.label),
                choices: find_choices(&self.tree_rules, &tree, index),
            };
            return leaves.map(create_constraint).collect();
        }
        let words = gold.dependencies.iter().flat_map(|sentence| &sentence.words);
        let leaves: Vec<Tree> = words.clone().map(convert_to_leaf).collect();
        let tree = index_dependency_tree(&leaves, words.map(|word| word.head));
        (0..leaves.len())
            .map(|index| TokenConstraint {
                pos: None,
                choices: find_choices(&self.dependency_rules, &tree, index),
            })
            .collect()
    }
}

fn find_choices<'a>(
    rules: &'a [AcquisitionRule],
    tree: &IndexedTree,
    leaf: usize,
) -> Option<&'a [TypeChoice]> {
    let applies = |rule: &&AcquisitionRule| {
        rule.conditions.iter().all(|query| query.matches(tree, leaf, Some(leaf)))
    };
    rules.iter().find(applies).map(|rule| &rule.choices[..])
}

/// Makes the relation of `word` a function tag, so that the query `NOUN/obj` matches an object.
fn convert_to_leaf(word: &conllu::ConlluWord) -> Tree {
    Tree::leaf(format!("{}-{}", word.upos, word.relation.replace(':', "-")), &word.form)
}

/// Makes each word's dependents its daughters. `heads` are one-based.
fn index_dependency_tree(leaves: &[Tree], heads: impl Iterator<Item = usize>) -> IndexedTree<'_> {
    let mut nodes: Vec<_> = leaves
        .iter()
        .enumerate()
        .map(|(index, tree)| IndexedNode {
            tree,
            mother: None,
            daughters: Vec::new(),
            token: Some(index),
        })
        .collect();
    for (index, head) in heads.enumerate().filter(|&(_, head)| (1..=leaves.len()).contains(&head)) {
        nodes[index].mother = Some(head - 1);
        nodes[head - 1].daughters.push(index);
    }
    IndexedTree { nodes }
}
