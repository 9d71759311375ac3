//! Tests whether a difference list is empty.

use crate::engine::tfs::layout;
use crate::engine::tfs::{Feature, TypeSignature};
use crate::engine::types::Hierarchy;

#[derive(Clone, Copy, Debug, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct DifferenceLists {
    list: Feature,
    last: Feature,
    rest: Feature,
}

impl DifferenceLists {
    pub fn from_signature(signature: &TypeSignature) -> Option<Self> {
        let [list, last, rest] = ["LIST", "LAST", "REST"].map(|name| signature.find_feature(name));
        Some(Self { list: list?, last: last?, rest: rest? })
    }

    /// Returns whether the expanded node at `address` is an empty difference list, or `None` if
    /// that is undetermined.
    pub fn is_empty(self, hierarchy: &Hierarchy, words: &[u32], address: usize) -> Option<bool> {
        let find_value = |address, feature| {
            Some(layout::resolve_forwards(words, layout::find_value(words, address, feature)?))
        };
        let (list, last) = (find_value(address, self.list)?, find_value(address, self.last)?);
        if list == last {
            return Some(true);
        }
        let has_type_clash =
            || hierarchy.glb(layout::decode_type(list.1), layout::decode_type(last.1)).is_none();
        (find_value(list.0, self.rest) == Some(last) || has_type_clash()).then_some(false)
    }
}
