//! Applies the role rules to each head and its sisters.

use itertools::{Itertools, iproduct};

use super::referents::ReferentResolver;
use super::rules::{RelationRules, RoleTemplate};
use crate::engine::grammar::Grammar;
use crate::error::Result;
use crate::formats::corpus::relations::TokenRelation;
use crate::formats::corpus::{EMPTY_TAG, Tree};
use crate::model::conversion::context::read_declaration_file;
use crate::model::conversion::query::IndexedTree;

#[derive(Debug, Default)]
pub struct RelationExtractor {
    rules: RelationRules,
}

pub struct ExtractedRelations {
    pub relations: Vec<TokenRelation>,
    /// For each token, whether `relations` includes those of which it is the predicate.
    pub is_scored: Vec<bool>,
}

impl RelationExtractor {
    /// Returns `None` if `grammar` has no `relations.txt`.
    pub fn new(grammar: &Grammar) -> Result<Option<Self>> {
        let Some(source) = read_declaration_file(grammar, "relations.txt")? else {
            return Ok(None);
        };
        Ok(Some(Self { rules: RelationRules::parse(&source)? }))
    }

    /// Returns `None` if `tree` has neither function tags nor traces, which determine its
    /// relations.
    pub fn extract_relations(&self, tree: &Tree) -> Option<ExtractedRelations> {
        if !tree
            .nodes()
            .any(|node| node.label == EMPTY_TAG || node.function_tags().next().is_some())
        {
            return None;
        }
        let tree = IndexedTree::new(tree);
        let leaves = (0..tree.nodes.len()).filter(|&index| tree.nodes[index].token.is_some());
        let is_scored: Vec<bool> = leaves.map(|leaf| self.rules.is_scored(&tree, leaf)).collect();
        let mut relations = resolve_indirect_roles(self.apply_role_rules(&tree));
        relations.retain(|relation| {
            is_scored[relation.predicate] && relation.predicate != relation.argument
        });
        relations.sort();
        relations.dedup_by(|left, right| {
            (left.predicate, &left.role, left.argument)
                == (right.predicate, &right.role, right.argument)
        });
        Some(ExtractedRelations { relations, is_scored })
    }

    /// Returns the relations between each head and its sisters, each with the template that made
    /// it.
    fn apply_role_rules(&self, tree: &IndexedTree) -> Vec<(TokenRelation, &RoleTemplate)> {
        let mut resolver = ReferentResolver::new(&self.rules, tree);
        let mut relations = Vec::new();
        for (mother, node) in tree.nodes.iter().enumerate() {
            let heads = resolver.head_daughters[mother].clone();
            let sisters = node.daughters.iter().filter(|daughter| !heads.contains(daughter));
            for (&sister, &head) in iproduct!(sisters, &heads) {
                let (head_words, sister_words) =
                    (resolver.find_referents(head), resolver.find_referents(sister));
                for (head_word, sister_word) in iproduct!(head_words, sister_words) {
                    let rule = self.rules.role_rules.iter().find(|rule| {
                        rule.mother.matches(tree, mother, None)
                            && rule.head.matches(tree, head, Some(head_word.leaf))
                            && rule.sister.matches(tree, sister, Some(sister_word.leaf))
                    });
                    for role in rule.iter().flat_map(|rule| &rule.roles) {
                        let [predicate, argument] = if role.is_head_predicate {
                            [head_word, sister_word]
                        } else {
                            [sister_word, head_word]
                        };
                        let relation = TokenRelation {
                            predicate: predicate.token,
                            role: role.name.clone(),
                            argument: argument.token,
                            is_long_distance: predicate.is_long_distance
                                || argument.is_long_distance,
                        };
                        relations.push((relation, role));
                    }
                }
            }
        }
        relations
    }
}

/// Replaces the argument of each relation that has an indirect role with the fillers of that role.
fn resolve_indirect_roles(relations: Vec<(TokenRelation, &RoleTemplate)>) -> Vec<TokenRelation> {
    let direct_relations = relations
        .iter()
        .filter(|(_, role)| role.indirect_role.is_none())
        .map(|(relation, _)| ((relation.predicate, &relation.role), relation))
        .into_group_map();
    let resolve_relation = |(relation, role): &(TokenRelation, &RoleTemplate)| {
        let Some(indirect_role) = &role.indirect_role else { return vec![relation.clone()] };
        direct_relations
            .get(&(relation.argument, indirect_role))
            .into_iter()
            .flatten()
            .map(|direct| TokenRelation {
                argument: direct.argument,
                is_long_distance: relation.is_long_distance || direct.is_long_distance,
                ..relation.clone()
            })
            .collect()
    };
    relations.iter().flat_map(resolve_relation).collect()
}
