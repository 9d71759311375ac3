use std::collections::BTreeMap;

use headward::engine::tfs::{Feature, Node, NodeId, TypeSignature};
use headward::engine::types::TypeId;
use rustc_hash::FxHashMap;

#[derive(Clone)]
struct Vertex {
    type_id: TypeId,
    arcs: BTreeMap<Feature, usize>,
    forward: Option<usize>,
}

#[derive(Clone, Default)]
pub struct Graph(Vec<Vertex>);

impl Graph {
    pub fn import(&mut self, node: Node) -> usize {
        fn copy(graph: &mut Graph, node: Node, copies: &mut FxHashMap<NodeId, usize>) -> usize {
            if let Some(&vertex) = copies.get(&node.id()) {
                return vertex;
            }
            let arcs =
                node.arcs().map(|(feature, value)| (feature, copy(graph, value, copies))).collect();
            graph.0.push(Vertex { type_id: node.type_id(), arcs, forward: None });
            copies.insert(node.id(), graph.0.len() - 1);
            graph.0.len() - 1
        }
        copy(self, node, &mut FxHashMap::default())
    }

    /// Copies the subgraph of `other` under `root`. Returns `None` if it is cyclic.
    pub fn copy_from(&mut self, other: &Self, root: usize) -> Option<usize> {
        fn copy(
            destination: &mut Graph,
            source: &Graph,
            vertex: usize,
            copies: &mut FxHashMap<usize, Option<usize>>,
        ) -> Option<usize> {
            let vertex = source.find_representative(vertex);
            if let Some(&copied) = copies.get(&vertex) {
                return copied;
            }
            copies.insert(vertex, None);
            let arcs = source.0[vertex].arcs.iter().map(|(&feature, &value)| {
                Some((feature, copy(destination, source, value, copies)?))
            });
            let arcs = arcs.collect::<Option<_>>()?;
            destination.0.push(Vertex { type_id: source.0[vertex].type_id, arcs, forward: None });
            copies.insert(vertex, Some(destination.0.len() - 1));
            Some(destination.0.len() - 1)
        }
        copy(self, other, root, &mut FxHashMap::default())
    }

    fn find_representative(&self, vertex: usize) -> usize {
        self.0[vertex].forward.map_or(vertex, |next| self.find_representative(next))
    }

    pub fn get(&self, vertex: usize, feature: Feature) -> Option<usize> {
        self.0[self.find_representative(vertex)].arcs.get(&feature).copied()
    }

    pub fn remove(&mut self, vertex: usize, feature: Feature) {
        let vertex = self.find_representative(vertex);
        self.0[vertex].arcs.remove(&feature);
    }

    pub fn unify(&mut self, left: usize, right: usize, signature: &TypeSignature) -> bool {
        let (left, right) = (self.find_representative(left), self.find_representative(right));
        if left == right {
            return true;
        }
        let types = [self.0[left].type_id, self.0[right].type_id];
        let Some(glb) = signature.hierarchy().glb(types[0], types[1]) else { return false };
        self.0[left].forward = Some(right);
        self.0[right].type_id = glb;
        for (feature, value) in self.0[left].arcs.clone() {
            let representative = self.find_representative(right);
            let other = *self.0[representative].arcs.entry(feature).or_insert(value);
            if !self.unify(value, other, signature) {
                return false;
            }
        }
        types.contains(&glb) || {
            let constraint = self.import(signature.get_root_node(signature.constraint(glb)));
            self.unify(right, constraint, signature)
        }
    }

    /// Returns a text that is the same for equal structures, or `None` for a cyclic one.
    pub fn format_canonical(&self, root: usize, signature: &TypeSignature) -> Option<String> {
        let mut copy = Self::default();
        copy.copy_from(self, root)?;
        let format_line = |(index, vertex): (usize, &Vertex)| {
            let arcs = vertex
                .arcs
                .iter()
                .map(|(&feature, value)| format!(" {} #{value}", signature.feature_name(feature)));
            format!(
                "#{index} {}{}\n",
                signature.hierarchy().name(vertex.type_id),
                arcs.collect::<String>()
            )
        };
        Some(copy.0.iter().enumerate().map(format_line).collect())
    }
}
