//! A hierarchy in which any two compatible types have one greatest lower bound.

use super::bits::iterate_set_bits;
use super::name_table::NameTable;
use super::type_id::TypeId;

#[derive(Debug, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct Hierarchy {
    pub(super) names: NameTable,
    pub(super) strings: NameTable,
    pub(super) string_type: TypeId,
    pub(super) is_generated: Vec<bool>,
    /// Type `t` has the parents `parents[parent_starts[t]..parent_starts[t + 1]]`.
    pub(super) parent_starts: Vec<u32>,
    pub(super) parents: Vec<TypeId>,
    /// Indexes `rows` in the same way. Row `t` is the bit set of `t` and its subtypes, from word `t
    /// / 64` to the last nonzero word.
    pub(super) row_starts: Vec<u32>,
    pub(super) rows: Vec<u64>,
}

impl Hierarchy {
    /// Returns the number of types, excluding strings.
    pub fn type_count(&self) -> usize {
        self.is_generated.len()
    }

    /// Yields all types, supertypes first.
    pub fn types(&self) -> impl DoubleEndedIterator<Item = TypeId> + use<> {
        (0..self.type_count() as u32).map(TypeId)
    }

    /// The names of the types, by id.
    pub fn names(&self) -> &NameTable {
        &self.names
    }

    /// Returns the type called `name`, ignoring case.
    pub fn find_type(&self, name: &str) -> Option<TypeId> {
        self.names
            .find_index(name)
            .or_else(|| self.names.find_index(&name.to_lowercase()))
            .map(TypeId)
    }

    /// Returns the name of a type, or the text of one of the grammar's strings.
    pub fn name(&self, id: TypeId) -> &str {
        if !self.is_string(id) {
            self.names.name(id.0)
        } else if id.0 < self.first_free_id() {
            self.strings.name(id.0 - self.type_count() as u32)
        } else {
            self.name(self.string_type)
        }
    }

    /// Returns the id of `text` if it occurs as a string in the grammar.
    pub fn find_string(&self, text: &str) -> Option<TypeId> {
        self.strings.find_index(text).map(|index| TypeId(self.type_count() as u32 + index))
    }

    pub(crate) fn add_string(&mut self, text: &str) -> TypeId {
        TypeId(self.type_count() as u32 + self.strings.intern(text))
    }

    pub(crate) fn first_free_id(&self) -> u32 {
        (self.type_count() + self.strings.len()) as u32
    }

    pub fn is_string(&self, id: TypeId) -> bool {
        id.index() >= self.type_count()
    }

    /// The parent of all strings.
    pub fn string_type(&self) -> TypeId {
        self.string_type
    }

    /// Returns the string type if `id` is a string, and otherwise `id`.
    pub fn to_proper_type(&self, id: TypeId) -> TypeId {
        if self.is_string(id) { self.string_type } else { id }
    }

    /// Whether `id` is a generated glb type, which has no definition.
    pub fn is_generated(&self, id: TypeId) -> bool {
        self.is_generated.get(id.index()) == Some(&true)
    }

    /// Returns the immediate supertypes of `id`.
    pub fn parents(&self, id: TypeId) -> &[TypeId] {
        if self.is_string(id) {
            return std::slice::from_ref(&self.string_type);
        }
        let starts = &self.parent_starts[id.index()..];
        &self.parents[starts[0] as usize..starts[1] as usize]
    }

    /// Yields the immediate subtypes of `id`, excluding strings.
    pub fn children(&self, id: TypeId) -> impl Iterator<Item = TypeId> {
        self.descendants(id).filter(move |&subtype| self.parents(subtype).contains(&id))
    }

    /// Yields `id` and all its subtypes, excluding strings.
    pub fn descendants(&self, id: TypeId) -> impl Iterator<Item = TypeId> {
        let row = if self.is_string(id) { &[] } else { self.row(id) };
        row.iter().zip(id.0 / 64..).flat_map(|(&word, word_index)| {
            iterate_set_bits(word).map(move |bit| TypeId(word_index * 64 + bit as u32))
        })
    }

    /// Whether `id` has no subtypes other than strings.
    pub fn is_leaf(&self, id: TypeId) -> bool {
        self.is_string(id) || matches!(self.row(id), [word] if word.count_ones() == 1)
    }

    #[inline]
    pub fn subsumes(&self, general: TypeId, specific: TypeId) -> bool {
        if self.is_string(general) {
            return general == specific;
        }
        let specific = self.to_proper_type(specific).index();
        let word = self.row(general).get((specific / 64).wrapping_sub(general.index() / 64));
        word.is_some_and(|word| word >> (specific % 64) & 1 == 1)
    }

    /// Returns the greatest lower bound of `a` and `b`, or `None` if they are incompatible.
    pub fn glb(&self, a: TypeId, b: TypeId) -> Option<TypeId> {
        let (first, second) = (a.min(b), a.max(b));
        if self.is_string(second) {
            return self.subsumes(first, second).then_some(second);
        }
        // Supertypes come first, so the first common subtype is the greatest.
        let overlap = self.row(first).get(second.index() / 64 - first.index() / 64..)?;
        let mut common =
            overlap.iter().zip(self.row(second)).map(|(a, b)| a & b).zip(second.0 / 64..);
        let (word, word_index) = common.find(|&(word, _)| word != 0)?;
        Some(TypeId(word_index * 64 + word.trailing_zeros()))
    }

    /// Returns the least upper bound of `a` and `b`, which is unique because glbs are.
    pub fn lub(&self, a: TypeId, b: TypeId) -> TypeId {
        if a == b {
            return a;
        }
        let (a, b) = (self.to_proper_type(a), self.to_proper_type(b));
        let mut candidates = (0..=a.0.min(b.0)).rev().map(TypeId);
        candidates
            .find(|&candidate| self.subsumes(candidate, a) && self.subsumes(candidate, b))
            .unwrap_or(TypeId::TOP)
    }

    #[inline]
    fn row(&self, id: TypeId) -> &[u64] {
        let starts = &self.row_starts[id.index()..];
        &self.rows[starts[0] as usize..starts[1] as usize]
    }
}
