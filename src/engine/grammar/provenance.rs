//! Finds the lines of TDL that require a type at a node.
//!
//! The definitions of the entries and rules are traversed in parallel with the unified structure,
//! and so are those of every type that they name. Each type that reaches the target node is
//! recorded, through any number of reentrancies.

use std::collections::VecDeque;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::description::{FIRST, REST};
use crate::engine::tfs::{Feature, Node, NodeId, TypeSignature, Unifier, UnifierCell};
use crate::engine::types::TypeId;
use crate::formats::tdl::{Conjunction, Definition, ListEnd, Span, Term};

/// An entry, a rule or a root condition that is part of the unified structure.
pub struct ProvenanceRoot<'a> {
    pub name: &'a str,
    pub definitions: Vec<&'a Definition>,
    pub cell: UnifierCell,
    /// A rule's deleted daughters.
    pub deleted_arcs: Vec<(Feature, UnifierCell)>,
}

/// A source span that requires a type at the target node.
pub struct TypeMention<'a> {
    /// `None` for the empty list that a `>` requires.
    type_id: Option<TypeId>,
    /// Whether the type is only implied by the use of one of its features.
    is_implied: bool,
    pub span: Span,
    /// The name of the definition that contains `span`.
    pub definition_name: &'a str,
    /// The name of the [`ProvenanceRoot`] from which the definition was reached.
    pub root_name: &'a str,
}

pub struct TypeProvenance<'a> {
    signature: &'a TypeSignature,
    get_definitions: &'a dyn Fn(&str) -> Vec<&'a Definition>,
    target: NodeId,
    deleted_arcs: FxHashMap<(NodeId, Feature), Node<'a>>,
    /// Two queues: the types that definitions name, and the types that nodes acquired by
    /// unification.
    pending: [VecDeque<(TypeId, Node<'a>, &'a str)>; 2],
    mentions: Vec<TypeMention<'a>>,
    /// The names of the current definition and of the root from which it was reached.
    context: (&'a str, &'a str),
}

impl<'a> TypeProvenance<'a> {
    /// Collects the mentions of types at `target`. `get_definitions` returns the definition and
    /// addenda of a type.
    pub fn new(
        unifier: &'a Unifier,
        get_definitions: &'a dyn Fn(&str) -> Vec<&'a Definition>,
        roots: &[ProvenanceRoot<'a>],
        target: UnifierCell,
    ) -> Self {
        let node = |cell| unifier.get_node(cell);
        let deleted_arcs = roots.iter().flat_map(|root| {
            let arcs = root.deleted_arcs.iter();
            arcs.map(|&(feature, value)| ((node(root.cell).id(), feature), node(value)))
        });
        let mut provenance = Self {
            signature: unifier.signature(),
            get_definitions,
            target: node(target).id(),
            deleted_arcs: deleted_arcs.collect(),
            pending: Default::default(),
            mentions: Vec::new(),
            context: ("", ""),
        };
        let mut visited = FxHashSet::default();
        for ProvenanceRoot { name, definitions, cell, .. } in roots {
            definitions
                .iter()
                .for_each(|definition| provenance.visit_definition(definition, node(*cell), name));
            provenance.pending[1].push_back((node(*cell).type_id(), node(*cell), name));
            provenance.visit_pending_types(0, &mut visited);
        }
        provenance.visit_pending_types(1, &mut visited);
        provenance
    }

    /// Drains the queues of `pending` up to and including `last_queue_index`.
    fn visit_pending_types(
        &mut self,
        last_queue_index: usize,
        visited: &mut FxHashSet<(TypeId, NodeId)>,
    ) {
        let hierarchy = self.signature.hierarchy();
        while let Some((type_id, node, root_name)) =
            self.pending[..=last_queue_index].iter_mut().find_map(VecDeque::pop_front)
        {
            if visited.insert((type_id, node.id())) {
                let parents = hierarchy.parents(type_id).iter();
                self.pending[0].extend(parents.map(|&parent| (parent, node, root_name)));
                for definition in (self.get_definitions)(hierarchy.name(type_id)) {
                    self.visit_definition(definition, node, root_name);
                }
            }
        }
    }

    fn visit_definition(&mut self, definition: &'a Definition, node: Node<'a>, root_name: &'a str) {
        self.context = (&definition.spelling, root_name);
        self.visit_conjunction(&definition.body, node);
    }

    fn record_mention(
        &mut self,
        type_id: Option<TypeId>,
        node: Node<'a>,
        span: Span,
        is_implied: bool,
    ) {
        let (definition, root_name) = self.context;
        if node.id() == self.target {
            self.mentions.push(TypeMention {
                type_id,
                is_implied,
                span,
                definition_name: definition,
                root_name,
            });
        } else if let Some(type_id) = type_id
            && !node.is_bare()
            && !self.signature.hierarchy().is_string(type_id)
        {
            self.pending[0].push_back((type_id, node, root_name));
            self.pending[1].push_back((node.type_id(), node, root_name));
        }
    }

    /// Returns the value of the feature `name`. A bare node shares nothing, so the target cannot be
    /// below one, and the result is `None`.
    fn follow_feature(
        &mut self,
        node: Node<'a>,
        name: &str,
        span: Span,
        is_implied: bool,
    ) -> Option<Node<'a>> {
        let feature = self.signature.find_feature(name)?;
        self.record_mention(Some(self.signature.introducer(feature)), node, span, is_implied);
        let deleted_arcs = self.deleted_arcs.get(&(node.id(), feature)).copied();
        deleted_arcs.or_else(|| node.get(feature).filter(|_| !node.is_bare()))
    }

    fn visit_conjunction(&mut self, terms: &'a Conjunction, node: Node<'a>) {
        terms.iter().for_each(|term| _ = self.visit_term(term, node));
    }

    fn visit_term(&mut self, term: &'a Term, node: Node<'a>) -> Option<()> {
        let hierarchy = self.signature.hierarchy();
        match term {
            Term::Type(name) => {
                self.record_mention(Some(hierarchy.find_type(&name.text)?), node, name.span, false)
            }
            Term::String(text, span) => {
                self.record_mention(Some(hierarchy.find_string(text)?), node, *span, false)
            }
            Term::Regex(..) | Term::Coreference(_) => {}
            Term::Matrix(pairs) => {
                for (path, value) in pairs {
                    let end = path.iter().try_fold(node, |parent, name| {
                        self.follow_feature(parent, &name.text, name.span, true)
                    });
                    end.into_iter().for_each(|end| self.visit_conjunction(value, end));
                }
            }
            Term::List(members, end, span) => {
                let rest = self.visit_members(members, node, *span)?;
                match end {
                    ListEnd::Closed => self.record_mention(None, rest, *span, false),
                    ListEnd::Open => {}
                    ListEnd::Dotted(terms) => self.visit_conjunction(terms, rest),
                }
            }
            Term::DiffList(members, span) => {
                let list = self.follow_feature(node, "LIST", *span, false)?;
                self.visit_members(members, list, *span)?;
            }
        }
        Some(())
    }

    fn visit_members(
        &mut self,
        members: &'a [Conjunction],
        list: Node<'a>,
        span: Span,
    ) -> Option<Node<'a>> {
        members.iter().try_fold(list, |cell, member| {
            let first = self.follow_feature(cell, FIRST, span, false)?;
            self.visit_conjunction(member, first);
            self.follow_feature(cell, REST, span, false)
        })
    }

    /// Returns the mentions responsible for `required_type`, which clashes with `clashing_type`.
    pub fn find_clash_mentions(
        &self,
        required_type: TypeId,
        clashing_type: TypeId,
    ) -> Vec<&TypeMention<'a>> {
        let (hierarchy, first) = (self.signature.hierarchy(), self.signature.find_feature(FIRST));
        let has_member =
            |type_id| first.is_some_and(|first| self.signature.is_appropriate(first, type_id));
        let empty_list_type = Some(required_type)
            .filter(|&required_type| !has_member(required_type) && has_member(clashing_type));
        let typed_mentions = self
            .mentions
            .iter()
            .filter_map(|mention| Some((mention.type_id.or(empty_list_type)?, mention)));
        let candidates = typed_mentions.filter(|&(type_id, _)| {
            hierarchy.subsumes(type_id, required_type)
                && !hierarchy.subsumes(type_id, clashing_type)
        });
        // Several mentions may cause the clash jointly, although none does alone.
        let best_matches = candidates.min_set_by_key(|&(type_id, mention)| {
            (hierarchy.glb(type_id, clashing_type).is_some(), mention.is_implied)
        });
        best_matches.into_iter().map(|(_, mention)| mention).collect()
    }
}
