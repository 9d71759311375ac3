//! Compiles the text of a `.mem` model to the words of a [`MemTable`](super::MemTable), and checks
//! its rules against those of a grammar.

use std::cmp::Reverse;

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::hash_index::HashIndex;
use super::mem_table::{
    MemContext, MemLabel, UNUSED_SLOT, WeightSlot, find_slot, find_weight, hash_labels,
    iterate_suffixes,
};
use crate::error::{Result, Source};
use crate::formats::mem::{MemNodeLabel, read_features};

/// The maximum number of missing rules that a warning names.
const MAX_LISTED_RULES: usize = 5;

/// A compiled model that is not in an image yet.
pub struct CompiledMem {
    /// The argument of [`MemTable::new`](super::MemTable::new).
    pub words: Vec<u32>,
    /// The mothers of the features with several daughters.
    rules: FxHashSet<MemLabel>,
    /// The name of each rule, unary ones included, and the number of features whose mother it is.
    rule_feature_counts: FxHashMap<MemLabel, (String, usize)>,
}

impl CompiledMem {
    pub fn compile(source: &Source) -> Result<Self> {
        // Context `index + 1` is the pair at `index`: its longest proper prefix and its last label.
        let mut contexts = IndexSet::<(u32, MemLabel), FxBuildHasher>::default();
        let mut features: Vec<(u64, u32, f32)> = Vec::new();
        let (mut rules, mut has_single_daughters) = (FxHashSet::default(), false);
        let mut rule_feature_counts = FxHashMap::default();
        let mut labels = Vec::new();
        read_features(source, |feature| {
            let context = feature.ancestors.iter().fold(0, |prefix, label| {
                contexts.insert_full((prefix, MemLabel::from_label(label))).0 as u32 + 1
            });
            labels.clear();
            labels.extend(feature.local_tree.iter().map(MemLabel::from_label));
            if labels.len() > 2 {
                rules.insert(labels[0]);
            }
            // The mother of a surface form is a lexical type, not a rule.
            if let [MemNodeLabel::Name(name), MemNodeLabel::Name(_), ..] = feature.local_tree {
                rule_feature_counts.entry(labels[0]).or_insert_with(|| (name.to_string(), 0)).1 +=
                    1;
            }
            has_single_daughters |= feature.is_single_daughter;
            let key = hash_labels(feature.is_single_daughter.into(), &labels);
            features.push((key, context, feature.weight));
        })?;

        let (suffix_links, depths) = compute_suffix_links(&contexts);
        // Shorter contexts come first, because the weights of longer ones include theirs.
        features.sort_by_key(|&(key, context, _)| (key, depths[context as usize]));
        let (mut local_trees, mut weights) = (Vec::new(), Vec::<WeightSlot>::new());
        for group in features.chunk_by(|left, right| left.0 == right.0) {
            let (offset, length) = (weights.len() + 1, 2 * group.len());
            local_trees.push((group[0].0, [offset as u32, length as u32]));
            weights.resize(offset + length, [UNUSED_SLOT, 0]);
            let slots = &mut weights[offset..];
            for &(_, context, weight) in group {
                let inherited = match context {
                    0 => 0.0,
                    _ => find_weight(
                        &suffix_links,
                        slots,
                        MemContext(suffix_links[context as usize]),
                    ),
                };
                slots[find_slot(slots, context)] = [context, (inherited + weight).to_bits()];
            }
            let max = slots.iter().map(|slot| f32::from_bits(slot[1])).fold(0.0, f32::max);
            weights[offset - 1][1] = max.to_bits();
        }

        let transitions = contexts.iter().zip(1..);
        let transitions: Vec<_> = transitions
            .map(|(&(prefix, label), id)| (hash_labels(prefix, &[label]), [id, 0]))
            .collect();
        let sections =
            [suffix_links, HashIndex::build(&transitions), HashIndex::build(&local_trees)];
        let mut words = vec![u32::from(has_single_daughters)];
        words.extend(sections.iter().map(|section| section.len() as u32));
        words.extend(sections.iter().flatten().chain(weights.as_flattened()));
        Ok(Self { words, rules, rule_feature_counts })
    }

    /// Returns a warning if the model has weights for rules that are not in `rule_names`. It gives
    /// their number, and names those with the most features.
    pub fn check_rules<'a>(&self, rule_names: impl Iterator<Item = &'a str>) -> Option<String> {
        let defined_rules: FxHashSet<MemLabel> = rule_names.map(MemLabel::from_name).collect();
        let missing_rules = (self.rule_feature_counts.iter())
            .filter(|(label, _)| !defined_rules.contains(label))
            .map(|(_, (name, feature_count))| (Reverse(feature_count), name))
            .sorted()
            .collect_vec();
        let rule_count = missing_rules.len();
        if rule_count == 0 {
            return None;
        }
        let names = missing_rules.iter().take(MAX_LISTED_RULES).map(|(_, name)| name).join(", ");
        let ellipsis = if rule_count > MAX_LISTED_RULES { ", ..." } else { "" };
        let noun = if rule_count == 1 { "rule" } else { "rules" };
        Some(format!(
            "the model has weights for {rule_count} {noun} that the grammar lacks \
             ({names}{ellipsis}), which may lower its accuracy"
        ))
    }

    /// Whether `rule_names` has at least a quarter of the model's branching rules.
    pub fn matches_rules<'a>(&self, rule_names: impl Iterator<Item = &'a str>) -> bool {
        let shared = rule_names.filter(|name| self.rules.contains(&MemLabel::from_name(name)));
        4 * shared.count() >= self.rules.len()
    }
}

/// Returns the suffix link and the length of each context.
fn compute_suffix_links(
    contexts: &IndexSet<(u32, MemLabel), FxBuildHasher>,
) -> (Vec<u32>, Vec<u32>) {
    let mut depths = vec![0];
    for &(prefix, _) in contexts {
        depths.push(depths[prefix as usize] + 1);
    }
    let mut order: Vec<usize> = (1..depths.len()).filter(|&id| depths[id] > 1).collect();
    order.sort_by_key(|&id| depths[id]);
    let mut links = vec![0; depths.len()];
    for id in order {
        let (prefix, label) = contexts[id - 1];
        let link = iterate_suffixes(&links, MemContext(links[prefix as usize]))
            .find_map(|suffix| contexts.get_index_of(&(suffix.0, label)));
        links[id] = link.map_or(0, |index| index as u32 + 1);
    }
    (links, depths)
}
