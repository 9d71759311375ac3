//! Read access to a feature structure, including the values that its types imply.

use super::cell::UnifierCell;
use super::feature::Feature;
use super::layout;
use super::signature::TypeSignature;
use super::structure::FeatureStructureRef;
use super::unifier::Unifier;
use crate::engine::types::TypeId;

/// Identifies a node within one structure. Two paths are reentrant if their nodes have equal ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(u64);

/// A node of a structure, with every feature that is appropriate to its type.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    signature: &'a TypeSignature,
    type_id: TypeId,
    /// The words that hold the node; empty for a value that is only implied.
    words: &'a [u32],
    /// The address of its header.
    address: usize,
    /// Identifies the occurrence of the type constraint that `words` belongs to; 0 for the
    /// structure itself.
    context: u64,
}

impl TypeSignature {
    /// Returns the root node of `structure`.
    pub fn get_root_node<'a>(&'a self, structure: impl Into<FeatureStructureRef<'a>>) -> Node<'a> {
        Node::from_root(self, structure.into().0, 0)
    }
}

impl Unifier {
    /// Returns a view of `cell`, whose substructure must be acyclic. Reentrancy is visible in
    /// [`Node::id`] but not in [`Node::is_shared`].
    pub fn get_node(&self, cell: UnifierCell) -> Node<'_> {
        Node::from_address(&self.signature, &self.heap, cell.index(), 0)
    }
}

impl<'a> Node<'a> {
    fn from_root(signature: &'a TypeSignature, words: &'a [u32], context: u64) -> Self {
        match words.len().checked_sub(1) {
            Some(address) => Self::from_address(signature, words, address, context),
            None => Self { signature, type_id: TypeId::TOP, words, address: 0, context },
        }
    }

    fn from_address(
        signature: &'a TypeSignature,
        words: &'a [u32],
        address: usize,
        context: u64,
    ) -> Self {
        let (address, header) = layout::resolve_forwards(words, address);
        Self { signature, type_id: layout::decode_type(header), words, address, context }
    }

    pub fn signature(self) -> &'a TypeSignature {
        self.signature
    }

    pub fn type_id(self) -> TypeId {
        self.type_id
    }

    pub fn id(self) -> NodeId {
        NodeId(self.context.wrapping_add(self.address as u64))
    }

    /// Returns the cell of a node reached from [`Unifier::get_node`], or `None` if it is only
    /// implied.
    pub(crate) fn to_cell(self) -> Option<UnifierCell> {
        (self.context == 0).then_some(UnifierCell(self.address as u32))
    }

    /// Whether more than one arc points to the node.
    pub fn is_shared(self) -> bool {
        self.words.get(self.address).is_some_and(|header| header & layout::REFERENCES != 0)
    }

    /// Whether the node has no stored arcs, so that it equals the constraint of its type.
    pub fn is_bare(self) -> bool {
        self.words.get(self.address).is_none_or(|&header| layout::decode_arc_count(header) == 0)
    }

    /// Returns the value of `feature`, or `None` if it is not appropriate to the node's type.
    pub fn get(self, feature: Feature) -> Option<Self> {
        let expanded = self.expand();
        let value_address = layout::find_value(expanded.words, expanded.stored_address()?, feature);
        match value_address {
            Some(address) => {
                Some(Self::from_address(self.signature, expanded.words, address, expanded.context))
            }
            None => self.signature.is_appropriate(feature, self.type_id).then(|| Self {
                signature: self.signature,
                type_id: self.signature.value_type(feature),
                words: &[],
                address: 0,
                context: self.hash_inner_context(1 + u64::from(feature.0)),
            }),
        }
    }

    pub fn follow_path(self, path: &[Feature]) -> Option<Self> {
        path.iter().try_fold(self, |node, &feature| node.get(feature))
    }

    /// Yields every appropriate feature with its value, in order of feature index.
    pub fn arcs(self) -> impl Iterator<Item = (Feature, Node<'a>)> {
        let appropriate = self
            .signature
            .features()
            .filter(move |&feature| self.signature.is_appropriate(feature, self.type_id));
        appropriate.filter_map(move |feature| Some((feature, self.get(feature)?)))
    }

    /// A faster [`Node::arcs`] that omits each unshared value that is the most general one for its
    /// feature.
    pub fn informative_arcs(self) -> impl Iterator<Item = (Feature, Node<'a>)> {
        let expanded @ Self { signature, words, context, .. } = self.expand();
        let arcs = expanded
            .stored_address()
            .into_iter()
            .flat_map(|address| layout::iterate_arcs(words, address));
        arcs.map(move |(feature, address)| {
            (feature, Self::from_address(signature, words, address, context))
        })
    }

    /// Returns the root of the type's constraint if the node is bare, and otherwise the node.
    fn expand(self) -> Self {
        if !self.is_bare() {
            return self;
        }
        let constraint = self.signature.constraint(self.type_id).0;
        Self {
            type_id: self.type_id,
            ..Self::from_root(self.signature, constraint, self.hash_inner_context(0))
        }
    }

    fn stored_address(self) -> Option<usize> {
        (!self.words.is_empty()).then_some(self.address)
    }

    /// Implied nodes have no address, so their ids are hashes of the path to them.
    fn hash_inner_context(self, step: u64) -> u64 {
        xxhash_rust::xxh3::xxh3_64(bytemuck::bytes_of(&[self.id().0, step]))
    }
}
