//! Finds the function tags and the empty elements that a reading's arcs and relations imply.

use super::rules::TraceRules;
use super::tree::EditableTree;
use crate::engine::semantics::Relation;
use crate::formats::corpus::Tree;
use crate::model::conversion::annotated_tree::AnnotatedTree;
use crate::model::conversion::annotation::SchemeCases;
use crate::model::conversion::dependencies::{DeclaredArcs, DependencyRules, iterate_ancestors};

/// A relation that the scheme gives a dependency label.
struct LabelledRelation<'a> {
    predicate: usize,
    /// The predicate or, if that is an auxiliary, its head.
    host: usize,
    label: &'a str,
    argument: usize,
}

struct TraceInserter<'a> {
    rules: &'a TraceRules,
    dependency_rules: &'a DependencyRules,
    arcs: DeclaredArcs<'a>,
    relations: Vec<LabelledRelation<'a>>,
    tree: EditableTree,
}

fn contains_text(list: &[String], text: &str) -> bool {
    list.iter().any(|listed| listed == text)
}

/// Returns `brackets`, which are those of `reading`, with function tags and empty elements.
pub fn add_traces(
    rules: &TraceRules,
    dependency_rules: &DependencyRules,
    reading: &AnnotatedTree,
    brackets: &Tree,
    relations: &[Relation],
) -> Tree {
    let (arcs, scheme) =
        (DeclaredArcs::without_model(dependency_rules, reading), &dependency_rules.scheme);
    let depths = Vec::from_iter(
        (0..arcs.heads.len()).map(|index| iterate_ancestors(&arcs.heads, index).count()),
    );
    let label_relation = |relation: &Relation| {
        let &Relation { predicate, argument, .. } = relation;
        let label = scheme.find_role_label(&relation.role, reading.tokens.get(predicate)?.flags)?;
        let host =
            arcs.heads[predicate].filter(|_| scheme.is_auxiliary_label(arcs.labels[predicate]));
        (argument < depths.len()).then_some(LabelledRelation {
            predicate,
            host: host.unwrap_or(predicate),
            label,
            argument,
        })
    };
    let relations = relations.iter().filter_map(label_relation).collect();
    let mut inserter = TraceInserter {
        rules,
        dependency_rules,
        arcs,
        relations,
        tree: EditableTree::new(brackets, &depths),
    };
    let phrases = Vec::from_iter(
        (0..inserter.tree.nodes.len()).filter(|&node| inserter.tree.nodes[node].word.is_none()),
    );
    for &phrase in &phrases {
        inserter.tree.nodes[phrase].function = inserter.find_function(phrase);
    }
    let filled_gaps =
        Vec::from_iter(phrases.iter().filter_map(|&phrase| inserter.add_filler_trace(phrase)));
    for token in (0..depths.len()).filter(|token| !filled_gaps.contains(token)) {
        inserter.add_silent_filler(token);
    }
    for &phrase in &phrases {
        inserter.add_understood_subject(phrase);
        inserter.add_silent_complementizer(phrase);
    }
    (0..depths.len()).for_each(|token| _ = inserter.add_passive_trace(token));
    inserter.tree.to_tree()
}

impl TraceInserter<'_> {
    fn has_category(&self, node: usize, categories: &[String]) -> bool {
        contains_text(categories, &self.tree.nodes[node].category)
    }

    fn find_function(&self, phrase: usize) -> Option<String> {
        let node = &self.tree.nodes[phrase];
        let (mother, head) = (&self.tree.nodes[node.mother?], node.head?);
        let find_tag = |cases: &SchemeCases, token: usize| {
            let case = cases.0.iter().find(|case| {
                case.satisfies(0, &node.category)
                    && case.satisfies(1, &mother.category)
                    && contains_text(&case.values, self.arcs.labels[token])
            });
            Some(case?.names[0].clone())
        };
        if mother.head != Some(head) {
            return find_tag(&self.rules.functions, head);
        }
        let mut sister_tokens = (mother.tokens.clone())
            .filter(|token| !node.tokens.contains(token) && self.arcs.heads[*token] == Some(head));
        find_tag(&self.rules.inner_functions, head)
            .or_else(|| sister_tokens.find_map(|token| find_tag(&self.rules.predicates, token)))
    }

    /// Returns the clause above the verb phrases that contain `token`.
    fn find_clause(&self, token: usize) -> Option<usize> {
        let mut ancestors = self.tree.iterate_ancestors(self.tree.leaves[token]);
        ancestors.find(|&node| self.has_category(node, &self.rules.clauses))
    }

    fn find_subject(&self, clause: usize) -> Option<usize> {
        let is_subject =
            |&node: &usize| self.tree.nodes[node].function.as_ref() == Some(&self.rules.subject[1]);
        self.tree.nodes[clause].daughters.iter().copied().find(is_subject)
    }

    /// Inserts a subject before the verb phrase of `clause`, unless it has one.
    fn insert_subject(
        &mut self,
        clause: usize,
        word: &str,
        antecedent: Option<usize>,
    ) -> Option<()> {
        let daughters = &self.tree.nodes[clause].daughters;
        let position =
            daughters.iter().position(|&node| self.has_category(node, &self.rules.verb_phrases))?;
        if self.find_subject(clause).is_none() {
            let subject = self.tree.insert_phrase(clause, position, &self.rules.subject[0]);
            self.tree.nodes[subject].function = Some(self.rules.subject[1].clone());
            self.tree.insert_empty_element(subject, word, antecedent);
        }
        Some(())
    }

    /// Inserts an empty phrase directly after `token`, or else as its last sister.
    fn insert_sister(&mut self, token: usize, is_adjacent: bool, category: &str) -> Option<usize> {
        let leaf = self.tree.leaves[token];
        let mother = self.tree.nodes[leaf].mother?;
        let position = match is_adjacent {
            true => self.tree.find_position(mother, leaf) + 1,
            false => self.tree.nodes[mother].daughters.len(),
        };
        Some(self.tree.insert_phrase(mother, position, category))
    }

    /// Inserts the trace of `filler` where the word `host` lacks a dependent with `label`.
    fn insert_gap(
        &mut self,
        host: usize,
        label: &str,
        category: &str,
        filler: usize,
    ) -> Option<()> {
        let word = &self.rules.empty_elements[1];
        if contains_text(&self.rules.subject_labels, label) {
            return self.insert_subject(self.find_clause(host)?, word, Some(filler));
        }
        let has_object = (0..self.arcs.heads.len()).any(|token| {
            token > host
                && self.arcs.heads[token] == Some(host)
                && contains_text(&self.rules.object_labels, self.arcs.labels[token])
        });
        let is_adjacent = contains_text(&self.rules.object_labels, label) && !has_object;
        let trace = self.insert_sister(host, is_adjacent, category)?;
        self.tree.insert_empty_element(trace, word, Some(filler));
        Some(())
    }

    /// Adds the trace of `phrase` if that is a filler, and returns the token that has its gap.
    fn add_filler_trace(&mut self, phrase: usize) -> Option<usize> {
        let node = &self.tree.nodes[phrase];
        let (head, mother) = (node.head?, node.mother?);
        let declared = self.rules.fillers.find_values(&node.category);
        let is_inner = self.rules.fillers.find_values(&self.tree.nodes[mother].category).is_some();
        let is_topic = self.arcs.is_filler[head] && self.tree.nodes[mother].head != Some(head);
        if is_inner || declared.is_none() && !is_topic {
            return None;
        }
        let category = declared.map_or(&node.category, |categories| &categories[0]).clone();
        // A stranded preposition and a copula depend on their filler.
        let function_word = (node.tokens.end..self.tree.nodes[mother].tokens.end).rfind(|&token| {
            self.arcs.heads[token] == Some(head)
                && self.dependency_rules.is_function_label(self.arcs.labels[token])
        });
        let host =
            function_word.or(self.arcs.heads[head]).filter(|&host| host >= node.tokens.end)?;
        let label = if function_word.is_some() { "" } else { self.arcs.labels[head] };
        self.tree.nodes[phrase].function =
            self.rules.topic_tag.first().filter(|_| declared.is_none()).cloned();
        self.insert_gap(host, label, &category, phrase);
        Some(host)
    }

    /// Adds a silent filler for the gap of `token` to the clause that binds it, and its trace.
    fn add_silent_filler(&mut self, token: usize) -> Option<()> {
        if !self.arcs.has_gap[token] {
            return None;
        }
        let [clause_category, filler_category] = &self.rules.subordinate_clause;
        let is_subject = |relation: &&LabelledRelation| {
            contains_text(&self.rules.subject_labels, relation.label)
        };
        let relation = (self.relations.iter())
            .filter(|relation| {
                relation.predicate == token && self.arcs.heads[relation.argument] != Some(token)
            })
            .min_by_key(is_subject);
        // The gap is bound by the highest subordinate clause that excludes the gap's antecedent.
        let (label, argument) =
            relation.map_or(("", None), |relation| (relation.label, Some(relation.argument)));
        let mut clauses = self.tree.iterate_ancestors(self.tree.leaves[token]).filter(|&node| {
            let node = &self.tree.nodes[node];
            node.category == *clause_category
                && argument.is_none_or(|argument| !node.tokens.contains(&argument))
        });
        let (lowest, highest) = (clauses.next()?, clauses.last());
        let clause = highest.filter(|_| argument.is_some()).unwrap_or(lowest);
        let category = self.rules.fillers.find_values(filler_category)?[0].as_str();
        let filler = self.tree.insert_phrase(clause, 0, filler_category);
        self.tree.insert_empty_element(filler, &self.rules.empty_elements[2], None);
        self.insert_gap(token, label, category, filler)
    }

    /// Gives `phrase`, if it is a clause without a subject, one that refers to its controller.
    fn add_understood_subject(&mut self, phrase: usize) -> Option<()> {
        let node = &self.tree.nodes[phrase];
        let head = node.head.filter(|_| self.has_category(phrase, &self.rules.clauses))?;
        let controller = self.relations.iter().find(|relation| {
            relation.host == head && contains_text(&self.rules.subject_labels, relation.label)
        });
        let antecedent = controller.and_then(|relation| {
            // The subject of a clause between the two stands for a controller above it.
            let outer_subject = (self.tree.iterate_ancestors(phrase))
                .take_while(|&outer| !self.tree.nodes[outer].tokens.contains(&relation.argument))
                .find_map(|outer| {
                    self.find_subject(outer)
                        .filter(|&subject| self.tree.nodes[subject].head.is_none())
                });
            let phrases = self
                .tree
                .iterate_ancestors(self.tree.leaves[relation.argument])
                .take_while(|&outer| {
                    let outer = &self.tree.nodes[outer];
                    outer.category == self.rules.subject[0] && !outer.tokens.contains(&head)
                });
            outer_subject.or(phrases.last())
        });
        self.insert_subject(phrase, &self.rules.empty_elements[0], antecedent)
    }

    fn add_silent_complementizer(&mut self, phrase: usize) {
        let node = &self.tree.nodes[phrase];
        if node.category == self.rules.subordinate_clause[0]
            && node
                .daughters
                .first()
                .is_some_and(|&first| self.has_category(first, &self.rules.clauses))
        {
            self.tree.insert_empty_element(phrase, &self.rules.empty_elements[2], None);
        }
    }

    /// Adds the object of `token`, if that is a passive verb, as a trace of the clause's subject.
    fn add_passive_trace(&mut self, token: usize) -> Option<()> {
        let leaf = self.tree.leaves[token];
        let verb_phrase = self.tree.nodes[leaf]
            .mother
            .filter(|&node| self.has_category(node, &self.rules.verb_phrases))?;
        self.relations.iter().find(|relation| {
            relation.predicate == token
                && contains_text(&self.rules.passive_labels, relation.label)
                && !self.tree.nodes[verb_phrase].tokens.contains(&relation.argument)
        })?;
        let clause = self
            .tree
            .iterate_ancestors(leaf)
            .find(|&node| !self.has_category(node, &self.rules.verb_phrases));
        let subject = self.find_subject(clause?);
        let trace = self.insert_sister(token, true, &self.rules.subject[0])?;
        self.tree.insert_empty_element(trace, &self.rules.empty_elements[0], subject);
        Some(())
    }
}
