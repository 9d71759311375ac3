//! The words and phrases of a reading, with their feature structures.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use self_cell::{MutBorrow, self_cell};

use super::analysis::Analysis;
use crate::engine::semantics::Sign;
use crate::engine::tfs::{Feature, Node, NodeId, Unifier};
use crate::engine::unify::LimitError;
use crate::error::{Error, Result};

self_cell!(
    /// An analysis, the rank of a reading, and the reading's sign in a dedicated unifier.
    struct OwnedSign {
        owner: (Arc<Analysis>, usize, MutBorrow<Unifier>),
        #[covariant]
        dependent: Sign,
    }
);

/// A word or a phrase of a reading.
#[derive(Clone, Debug)]
pub struct Constituent {
    /// The name of its lexical entry or rule.
    pub name: String,
    /// Its start vertex and end vertex.
    pub span: Range<u32>,
    /// Its feature structure, including the information that its context adds.
    pub sign: FeatureNode,
}

impl Analysis {
    /// Returns the words and phrases of the reading with `rank`, in pre-order. They share
    /// ownership of the analysis.
    pub fn build_constituents(self: &Arc<Self>, rank: usize) -> Result<Vec<Constituent>> {
        let create_error = || Error::new(format!("the analysis has no reading of rank {rank}"));
        let reading = self.reading(rank).ok_or_else(create_error)?;
        let unifier = MutBorrow::new(self.parser.grammar().create_unifier());
        let sign = OwnedSign::try_new((self.clone(), rank, unifier), |(analysis, _, unifier)| {
            let reading = analysis.reading(rank);
            let sign = reading.and_then(|reading| reading.build_sign(unifier.borrow_mut()));
            sign.ok_or(LimitError::Structure)
        });
        let sign = Arc::new(sign?);
        let parts = sign.borrow_dependent().parts().iter().enumerate();
        let constituents = parts.map(|(part_index, part)| Constituent {
            name: reading.get_node_name(part.derivation).to_owned(),
            span: part.derivation.start..part.derivation.end,
            sign: FeatureNode { sign: sign.clone(), part_index, path: Vec::new() },
        });
        Ok(constituents.collect())
    }
}

/// A node of a reading's feature structure. Two nodes of one reading are equal if they are
/// reentrant.
#[derive(Clone)]
pub struct FeatureNode {
    sign: Arc<OwnedSign>,
    part_index: usize,
    /// The path from the root of the constituent. It always exists.
    path: Vec<Feature>,
}

impl FeatureNode {
    /// Returns the name of the node's type, or its text if it is a string.
    pub fn type_name(&self) -> &str {
        self.sign().strings.text(self.node().type_id())
    }

    /// Returns whether the node is a string.
    pub fn is_string(&self) -> bool {
        self.sign().strings.is_string(self.node().type_id())
    }

    /// Returns whether the type `type_name` subsumes the node's type, or `None` if it is undefined.
    pub fn has_type(&self, type_name: &str) -> Option<bool> {
        let hierarchy = self.sign().grammar.hierarchy();
        Some(hierarchy.subsumes(hierarchy.find_type(type_name)?, self.node().type_id()))
    }

    /// Returns the name and the value of each feature of the node.
    pub fn list_features(&self) -> Vec<(&str, Self)> {
        let grammar = self.sign().grammar;
        let features = self.node().arcs().map(|(feature, _)| feature);
        features.map(|feature| (grammar.feature_name(feature), self.descend(&[feature]))).collect()
    }

    /// Returns the value at `path`, such as `CONT.HOOK`, or `None` if the node has no such path.
    pub fn follow_path(&self, path: &str) -> Option<Self> {
        let path = self.sign().grammar.parse_path(path)?;
        self.node().follow_path(&path).map(|_| self.descend(&path))
    }

    pub(crate) fn sign(&self) -> &Sign<'_> {
        self.sign.borrow_dependent()
    }

    pub(crate) fn node(&self) -> Node<'_> {
        let root = self.sign().parts()[self.part_index].node;
        root.follow_path(&self.path).expect("the path was validated on construction")
    }

    fn descend(&self, path: &[Feature]) -> Self {
        let path = [&self.path, path].concat();
        Self { sign: self.sign.clone(), part_index: self.part_index, path }
    }

    /// Node ids are deterministic, so nodes from two builds of one reading can be compared.
    fn identity(&self) -> (*const Analysis, usize, NodeId) {
        let (analysis, rank, _) = self.sign.borrow_owner();
        (Arc::as_ptr(analysis), *rank, self.node().id())
    }
}

impl PartialEq for FeatureNode {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for FeatureNode {}

impl Hash for FeatureNode {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.identity().hash(hasher);
    }
}

impl fmt::Debug for FeatureNode {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("FeatureNode").field(&self.type_name()).finish()
    }
}
