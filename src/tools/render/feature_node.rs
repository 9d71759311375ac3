//! Draws a node of a reading's feature structure as an attribute-value matrix.

use super::{Avm, AvmDetail, Figure, Svg};
use crate::pipeline::FeatureNode;

fn build_avm(node: &FeatureNode) -> Avm {
    Avm::new(node.sign().grammar, node.node(), node.sign().strings, AvmDetail::Informative)
}

impl Figure for FeatureNode {
    fn to_text(&self) -> String {
        build_avm(self).to_text()
    }

    fn to_svg(&self) -> Svg {
        build_avm(self).to_svg()
    }

    fn to_latex(&self) -> String {
        build_avm(self).to_latex()
    }
}
