//! Builds a [`Hierarchy`], adding the types that make greatest lower bounds unique.

use fixedbitset::FixedBitSet;
use indexmap::IndexSet;
use petgraph::algo::{kosaraju_scc, toposort};
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxBuildHasher;

use super::bits::iterate_set_bits;
use super::hierarchy::Hierarchy;
use super::name_table::NameTable;
use super::type_id::TypeId;

/// The maximum number of types in a grammar, including generated glb types.
pub const MAX_TYPES: usize = 60_000;

#[derive(Debug, PartialEq)]
pub enum ClosureError {
    /// The indices of the declared types that form an inheritance cycle.
    Cycle(Vec<u32>),
    TooManyTypes,
}

/// A bit set of declared types, without its leading and trailing zero words.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Extension {
    first_word: usize,
    words: Vec<u64>,
}

impl Extension {
    fn from_bit_set(members: &FixedBitSet) -> Self {
        let first_word = members.minimum().unwrap_or(0) / 64;
        let mut words = vec![0; members.maximum().unwrap_or(0) / 64 + 1 - first_word];
        members.ones().for_each(|member| words[member / 64 - first_word] |= 1 << (member % 64));
        Self { first_word, words }
    }

    fn words_from(&self, word: usize) -> &[u64] {
        self.words.get(word - self.first_word..).unwrap_or_default()
    }

    fn first_member(&self) -> usize {
        self.first_word * 64 + self.words[0].trailing_zeros() as usize
    }

    fn member_count(&self) -> u32 {
        self.words.iter().map(|word| word.count_ones()).sum()
    }

    fn set_to_intersection(&mut self, a: &Self, b: &Self) {
        let start = a.first_word.max(b.first_word);
        let common = a.words_from(start).iter().zip(b.words_from(start)).map(|(a, b)| a & b);
        let skipped = common.clone().take_while(|&word| word == 0).count();
        self.first_word = start + skipped;
        self.words.clear();
        self.words.extend(common.skip(skipped));
        while self.words.pop_if(|word| *word == 0).is_some() {}
    }

    fn includes(&self, other: &Self) -> bool {
        self.first_word <= other.first_word && {
            let words = self.words_from(other.first_word);
            words.len() >= other.words.len()
                && words.iter().zip(&other.words).all(|(a, b)| b & !a == 0)
        }
    }
}

impl Hierarchy {
    /// Builds the glb closure of a declared hierarchy. Index 0 of `names` is the top type,
    /// `parents` lists the parent indices of each name, and `string_type` is the index of the
    /// parent of all strings.
    pub fn new(
        names: &NameTable,
        parents: &[Vec<u32>],
        string_type: u32,
    ) -> Result<Self, ClosureError> {
        if names.len() > MAX_TYPES {
            return Err(ClosureError::TooManyTypes);
        }
        let order = sort_supertypes_first(parents)?;
        let mut rank = vec![0; order.len()];
        order.iter().enumerate().for_each(|(position, &declared)| rank[declared] = position);
        let ranked_parents: Vec<Vec<usize>> = order
            .iter()
            .map(|&type_index| {
                parents[type_index].iter().map(|&parent| rank[parent as usize]).collect()
            })
            .collect();
        let extensions = close_under_intersection(&ranked_parents)?;

        let closed_parents = compute_immediate_parents(&extensions, order.len());
        let closed_order = sort_supertypes_first(&closed_parents)?;
        let mut type_ids = vec![TypeId::TOP; closed_order.len()];
        closed_order
            .iter()
            .zip(0..)
            .for_each(|(&type_index, final_index)| type_ids[type_index] = TypeId(final_index));

        let mut hierarchy = Self {
            names: NameTable::default(),
            strings: NameTable::default(),
            string_type: type_ids[rank[string_type as usize]],
            is_generated: closed_order
                .iter()
                .map(|&type_index| type_index >= order.len())
                .collect(),
            parent_starts: vec![0],
            parents: Vec::new(),
            row_starts: vec![0],
            rows: Vec::new(),
        };
        let mut unused_names = (1..)
            .map(|suffix| format!("glbtype{suffix}"))
            .filter(|name| names.find_index(name).is_none());
        for &type_index in &closed_order {
            match order.get(type_index) {
                Some(&declared) => hierarchy.names.intern(names.name(declared as u32)),
                None => hierarchy.names.intern(&unused_names.next().unwrap_or_default()),
            };
            hierarchy
                .parents
                .extend(closed_parents[type_index].iter().map(|&parent| type_ids[parent as usize]));
            hierarchy.parent_starts.push(hierarchy.parents.len() as u32);
        }
        let final_parents: Vec<Vec<usize>> = hierarchy
            .types()
            .map(|type_index| {
                hierarchy.parents(type_index).iter().map(|parent| parent.index()).collect()
            })
            .collect();
        for descendants in compute_descendants(&final_parents) {
            hierarchy.rows.extend(Extension::from_bit_set(&descendants).words);
            hierarchy.row_starts.push(hierarchy.rows.len() as u32);
        }
        Ok(hierarchy)
    }
}

/// Returns a topological order that keeps subtrees contiguous, so that subtype sets are compact.
fn sort_supertypes_first(parents: &[Vec<u32>]) -> Result<Vec<usize>, ClosureError> {
    let mut graph = DiGraph::<(), ()>::new();
    (0..parents.len()).for_each(|_| _ = graph.add_node(()));
    for (child, parents) in parents.iter().enumerate() {
        for &parent in parents {
            graph.add_edge(NodeIndex::new(parent as usize), NodeIndex::new(child), ());
        }
    }
    // Subtrees stay contiguous only if the depth-first search starts from the top type alone.
    if let Err(cycle) = toposort(&graph, None) {
        let members = kosaraju_scc(&graph).into_iter().find(|set| set.contains(&cycle.node_id()));
        let members = members.unwrap_or_default().into_iter().map(|node| node.index() as u32);
        return Err(ClosureError::Cycle(members.collect()));
    }
    let mut search = petgraph::visit::DfsPostOrder::new(&graph, NodeIndex::new(0));
    let mut order: Vec<usize> = std::iter::from_fn(|| Some(search.next(&graph)?.index())).collect();
    order.reverse();
    Ok(order)
}

/// Returns the set of each type and its subtypes. `parents` must be in topological order.
fn compute_descendants(parents: &[Vec<usize>]) -> Vec<FixedBitSet> {
    let mut descendants = vec![FixedBitSet::with_capacity(parents.len()); parents.len()];
    for (type_index, parents) in parents.iter().enumerate().rev() {
        let (earlier, current) = descendants.split_at_mut(type_index);
        current[0].insert(type_index);
        parents.iter().for_each(|&parent| earlier[parent].union_with(&current[0]));
    }
    descendants
}

/// Returns the extensions of the declared types, followed by their new intersections.
fn close_under_intersection(
    parents: &[Vec<usize>],
) -> Result<IndexSet<Extension, FxBuildHasher>, ClosureError> {
    let descendants = compute_descendants(parents);
    let mut extensions: IndexSet<_, FxBuildHasher> =
        descendants.iter().map(Extension::from_bit_set).collect();
    // A generated glb subsumes at least two types that have several parents.
    let multi_parent_types: FixedBitSet =
        (0..parents.len()).filter(|&type_index| parents[type_index].len() > 1).collect();
    let glb_operands: Vec<usize> = (0..parents.len())
        .filter(|&type_index| {
            descendants[type_index].intersection_count(&multi_parent_types)
                > 1 + usize::from(multi_parent_types.contains(type_index))
        })
        .collect();
    // Every intersection is reachable by intersecting with one declared type at a time.
    let mut intersection = Extension::default();
    let mut pending: Vec<(usize, usize)> = glb_operands.iter().copied().zip(0..).collect();
    while let Some((type_index, operand_count)) = pending.pop() {
        for &other in &glb_operands[..operand_count] {
            intersection.set_to_intersection(&extensions[type_index], &extensions[other]);
            if !intersection.words.is_empty()
                && intersection != extensions[intersection.first_member()]
                && !extensions.contains(&intersection)
            {
                pending.push((extensions.len(), glb_operands.len()));
                extensions.insert(intersection.clone());
            }
        }
        if extensions.len() > MAX_TYPES {
            return Err(ClosureError::TooManyTypes);
        }
    }
    Ok(extensions)
}

/// Returns, for each of `extensions`, the indices of its minimal proper supersets.
fn compute_immediate_parents(
    extensions: &IndexSet<Extension, FxBuildHasher>,
    declared_count: usize,
) -> Vec<Vec<u32>> {
    let mut smallest_first: Vec<usize> = (0..extensions.len()).collect();
    smallest_first.sort_by_cached_key(|&type_index| extensions[type_index].member_count());
    let mut containing_types = vec![Vec::new(); declared_count];
    for &type_index in &smallest_first {
        for (&word, word_index) in
            extensions[type_index].words.iter().zip(extensions[type_index].first_word..)
        {
            iterate_set_bits(word)
                .for_each(|bit| containing_types[word_index * 64 + bit].push(type_index as u32));
        }
    }
    let find_parents = |(type_index, extension): (usize, &Extension)| {
        let mut parents: Vec<u32> = Vec::new();
        for &candidate in &containing_types[extension.first_member()] {
            let candidate_extension = &extensions[candidate as usize];
            if candidate as usize != type_index
                && (type_index < declared_count || candidate_extension.includes(extension))
                && !parents
                    .iter()
                    .any(|&parent| candidate_extension.includes(&extensions[parent as usize]))
            {
                parents.push(candidate);
            }
        }
        parents
    };
    extensions.iter().enumerate().map(find_parents).collect()
}
