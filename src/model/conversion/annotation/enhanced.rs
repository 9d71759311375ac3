//! Builds the enhanced graph from the basic tree and the relations of the argument structure.

use itertools::Itertools;

use super::scheme::{AnnotationScheme, list_dependents};
use crate::engine::semantics::Relation;
use crate::formats::corpus::conllu::{ConlluWord, strip_subtype};
use crate::model::conversion::flags::CategoryFlags;

/// Fills in the DEPS column of `words`, if `scheme` declares roles. `flags` is by word.
pub fn add_enhanced_graph(
    scheme: &AnnotationScheme,
    words: &mut [ConlluWord],
    flags: &[CategoryFlags],
    relations: &[Relation],
) {
    if scheme.roles.is_empty() {
        return;
    }
    let mut graph =
        EnhancedGraph { scheme, words, dependents: list_dependents(words), arcs: Vec::new() };
    graph.arcs = (0..words.len())
        .map(|index| vec![(words[index].head, graph.add_marker(&words[index].relation, index))])
        .collect();
    graph.resolve_relative_pronouns();
    for relation in relations {
        if let Some(&flags) = flags.get(relation.predicate)
            && relation.argument < words.len()
            && let Some(label) = scheme.find_role_label(&relation.role, flags)
        {
            graph.add_relation(relation, label);
        }
    }
    graph.propagate_heads_to_conjuncts();
    let arcs = graph.arcs;
    for (word, arcs) in words.iter_mut().zip(arcs) {
        word.enhanced = arcs.into_iter().sorted().dedup().collect();
    }
}

struct EnhancedGraph<'a> {
    scheme: &'a AnnotationScheme,
    words: &'a [ConlluWord],
    dependents: Vec<Vec<usize>>,
    /// The one-based heads of each word, with their labels. The first arc connects it to the root.
    arcs: Vec<Vec<(usize, String)>>,
}

impl EnhancedGraph<'_> {
    /// Adds an arc unless it is a loop, or the two words already have one in this direction.
    fn add_arc(&mut self, head: usize, dependent: usize, label: String) {
        if head != dependent
            && !self.scheme.is_word_part(&self.words[dependent])
            && self.arcs[dependent].iter().all(|(other, _)| *other != head + 1)
        {
            self.arcs[dependent].push((head + 1, label));
        }
    }

    /// Returns `label` with the declared function word of the word at `index`, as in `nmod:of`.
    fn add_marker(&self, label: &str, index: usize) -> String {
        let find_marker = |index: usize| {
            let mut cases = self.scheme.markers.0.iter().filter(|case| case.has_name(label));
            cases.find_map(|case| {
                let mut dependents = self.dependents[index].iter().copied();
                let first =
                    dependents.find(|&other| case.satisfies(0, &self.words[other].relation))?;
                let parts = std::iter::once(first).chain(self.dependents[first].iter().copied());
                let marker = parts.map(|part| self.words[part].form.to_lowercase()).join("_");
                case.values.contains(&marker).then_some(marker)
            })
        };
        // In a list, the conjunction is on the last conjunct.
        let last_conjunct = self.find_first_conjunct(index).and_then(|first| {
            let sisters = self.dependents[first].iter().copied();
            sisters.rev().find(|&sister| self.scheme.is_conjunct(&self.words[sister]))
        });
        match find_marker(index).or_else(|| find_marker(last_conjunct?)) {
            Some(marker) => format!("{label}:{marker}"),
            None => label.into(),
        }
    }

    /// Returns the first conjunct if the word at `index` is a later one.
    fn find_first_conjunct(&self, index: usize) -> Option<usize> {
        self.words[index].head_index().filter(|_| self.scheme.is_conjunct(&self.words[index]))
    }

    /// Returns the word that the innermost relative clause around the word at `index` modifies,
    /// and the clause's head.
    fn find_antecedent(&self, index: usize) -> Option<(usize, usize)> {
        let clause = std::iter::successors(Some(index), |&index| self.words[index].head_index())
            .find(|&index| self.scheme.is_relative_clause_label(&self.words[index].relation))?;
        Some((self.words[clause].head_index()?, clause))
    }

    /// Moves the arc of each relative pronoun to its antecedent, which then refers to the pronoun.
    fn resolve_relative_pronouns(&mut self) {
        for (index, word) in self.words.iter().enumerate() {
            for case in &self.scheme.relative_clause.0 {
                if case.satisfies(0, &word.xpos)
                    && case.satisfies(1, word.universal_relation())
                    && let Some(head) = word.head_index()
                    && let Some((antecedent, clause)) = self.find_antecedent(index)
                    && case.has_name(&self.words[clause].relation)
                    && (antecedent..clause).contains(&index)
                {
                    let reference = (antecedent + 1, case.values[0].clone());
                    let (_, label) = std::mem::replace(&mut self.arcs[index][0], reference);
                    self.add_arc(head, antecedent, label);
                }
            }
        }
    }

    /// Adds the arc of `relation` if it is due to control, a relative clause or coordination.
    fn add_relation(&mut self, relation: &Relation, label: &str) {
        let (words, argument) = (self.words, relation.argument);
        let predicate = &words[relation.predicate];
        let is_auxiliary = self.scheme.is_auxiliary_label(&predicate.relation);
        let host = predicate.head_index().filter(|_| is_auxiliary).unwrap_or(relation.predicate);
        let is_filled = self.dependents[host]
            .iter()
            .any(|&other| words[other].universal_relation() == strip_subtype(label));
        if is_filled {
            return;
        }
        let first_conjunct = self.find_first_conjunct(host);
        let host_label = &words[first_conjunct.unwrap_or(host)].relation;
        let control = (self.scheme.control.0.iter())
            .find(|case| case.has_name(host_label) && case.satisfies(0, label));
        let first_argument = self.find_first_conjunct(argument).unwrap_or(argument);
        let is_shared = first_conjunct.is_some_and(|first| {
            let head = words[first_argument].head_index();
            head.is_some_and(|head| head == first || self.find_first_conjunct(head) == Some(first))
        });
        let is_relativized =
            self.find_antecedent(host).is_some_and(|(antecedent, _)| antecedent == first_argument);
        match control {
            Some(case) => self.add_arc(host, argument, format!("{label}:{}", case.values[0])),
            None if is_shared || is_relativized => self.add_arc(host, argument, label.into()),
            None => {}
        }
    }

    /// Gives each later conjunct the basic head of the first.
    fn propagate_heads_to_conjuncts(&mut self) {
        for index in 0..self.words.len() {
            if let Some(first) = self.find_first_conjunct(index)
                && let Some(head) = self.words[first].head_index()
            {
                let own_label = self.add_marker(&self.words[first].relation, index);
                let has_marker = own_label != self.words[first].relation;
                let label = if has_marker { own_label } else { self.add_marker(&own_label, first) };
                self.add_arc(head, index, label);
            }
        }
    }
}
