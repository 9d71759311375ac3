//! Memoised unification of signs that have markers instead of skolems.
//!
//! The markers of two operands are numbered in one sequence, those of the rule first. A successful
//! unification yields equations between these numbers, which the caller's skolems must satisfy.

use std::ops::Range;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::properties::{ValuationTable, VariableState, VariableStates};
use super::resources::GenerationGrammar;
use super::signs::{BoundSign, Fingerprint, NO_POSITION, Position, VariableCells, get_skolem};
use super::skolem::Skolem;
use crate::engine::forest::SignId;
use crate::engine::grammar::{QuickCheckReader, QuickCheckVector};
use crate::engine::tfs::{FeatureStructureRef, Unifier, UnifierCell, layout};
use crate::engine::unify::LimitError;
use crate::engine::unify::SignTable;

const FAILED: u32 = u32::MAX;
/// As a second operand, stands for the restriction of a lexical sign to a phrasal one.
const RESTRICTION: SignId = SignId(u32::MAX);

#[derive(Clone, Default)]
struct SignRecord {
    /// A range of [`OperationCache::marker_addresses`].
    markers: Range<usize>,
    /// The number of addresses after the words. It is 0 for a complete sign.
    part_count: usize,
    fingerprint: Option<Fingerprint<Position>>,
}

/// A successful unification. Its ranges are of [`OperationCache::positions`].
struct Unification {
    operands: [SignId; 2],
    /// Pairs of markers that it equates.
    equations: Range<u32>,
    /// Of the next daughter, if the rule has one.
    fingerprint: Fingerprint<Position>,
    /// Once it is frozen: the result, unless that is cyclic.
    result: Option<Option<FrozenResult>>,
}

struct FrozenResult {
    sign: SignId,
    /// The source of each of its markers.
    sources: Range<u32>,
    /// A range of [`OperationCache::variables`]: one for each set of equated markers.
    variables: Range<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct UnificationId(u32);

/// The state of the unifier after an operation.
#[derive(Default)]
struct LoadedOperation {
    id: Option<UnificationId>,
    parts: SmallVec<UnifierCell, 4>,
    /// The representative of each marker, with its variable.
    markers: Vec<VariableCells>,
}

pub(super) struct OperationCache {
    pub table: SignTable,
    pub valuations: ValuationTable,
    records: Vec<SignRecord>,
    /// The address of a marker, and that of its variable.
    marker_addresses: Vec<[u32; 2]>,
    /// They have positions instead of skolems.
    variables: Vec<VariableState>,
    vectors: IndexSet<QuickCheckVector, FxBuildHasher>,
    reader: QuickCheckReader,
    unification_ids: FxHashMap<[SignId; 2], u32>,
    unifications: Vec<Unification>,
    positions: Vec<Position>,
    subsumptions: FxHashMap<[SignId; 2], bool>,
    loaded: LoadedOperation,
    buffers: [Vec<u32>; 2],
    property_cells: Vec<UnifierCell>,
}

impl OperationCache {
    pub fn new(resources: &GenerationGrammar) -> Self {
        Self {
            table: SignTable::new(&resources.grammar),
            valuations: ValuationTable::default(),
            variables: Vec::new(),
            records: Vec::new(),
            marker_addresses: Vec::new(),
            vectors: IndexSet::default(),
            reader: QuickCheckReader::new(),
            unification_ids: FxHashMap::default(),
            unifications: Vec::new(),
            positions: Vec::new(),
            subsumptions: FxHashMap::default(),
            loaded: LoadedOperation::default(),
            buffers: Default::default(),
            property_cells: Vec::new(),
        }
    }

    /// Returns an estimate of the memory in use, not counting `table`.
    pub fn estimate_bytes(&self) -> usize {
        size_of_val(&self.records[..])
            + size_of_val(&self.marker_addresses[..])
            + size_of_val(&self.unifications[..])
            + size_of_val(&self.variables[..])
            + self.positions.len()
            + self.vectors.len() * size_of::<QuickCheckVector>()
            + (self.unification_ids.capacity() + self.subsumptions.capacity()) * 13
    }

    #[inline]
    pub fn get_vector(&self, class: u32) -> &QuickCheckVector {
        &self.vectors[class as usize]
    }

    /// Freezes `parts`, which have skolems, out of the unifier of `table`. One part is a complete
    /// sign. Also returns the states of `variables`. Returns `None` if `parts` are cyclic.
    pub fn freeze_parts(
        &mut self,
        resources: &GenerationGrammar,
        parts: &[UnifierCell],
        variables: &[VariableCells],
        is_lexical: bool,
    ) -> Result<Option<(BoundSign, VariableStates)>, LimitError> {
        self.loaded.id = None;
        let GenerationGrammar { vocabulary, skolem_strings, .. } = resources;
        let Self { table, valuations, property_cells, buffers: [buffer, _], .. } = self;
        property_cells.clear();
        let read_state = |cells: &VariableCells| VariableState {
            skolem: skolem_strings.get_skolem(table.unifier.get_type(cells.skolem)),
            valuation: valuations.read(vocabulary, &table.unifier, cells.variable, property_cells),
            is_hidden: false,
            open_paths: 0,
        };
        let mut states: VariableStates = variables.iter().map(read_state).collect();
        let unifier = &mut table.unifier;
        let restrictor =
            if is_lexical { &resources.lexical_restrictor } else { &resources.phrase_restrictor };
        if let Some(top_type) = resources.grammar.edge_top_type().filter(|_| !is_lexical) {
            unifier.widen_type(parts[0], top_type);
        }
        let (frozen, part_count) = match *parts {
            [root] => (unifier.freeze_in_place(root, &[], restrictor).map(|sign| sign.0), 0),
            _ => (unifier.freeze_parts(parts, restrictor), parts.len()),
        };
        let Some(frozen) = frozen else { return Ok(table.convert_failure().map(|_| None)?) };
        buffer.clear();
        buffer.extend_from_slice(frozen);
        let path_count = vocabulary.property_paths.len();
        for (index, (state, cells)) in states.iter_mut().zip(variables).enumerate() {
            state.is_hidden = !unifier.was_frozen(cells.skolem);
            for (path, &cell) in
                property_cells[index * path_count..][..path_count].iter().enumerate()
            {
                state.open_paths |= u32::from(unifier.was_frozen(cell)) << path;
            }
        }
        let word_count = buffer.len() - part_count;
        let skolems = skolem_strings.extract_skolems(&mut buffer[..word_count]);
        if skolems.len() > usize::from(NO_POSITION / 2) {
            return Err(LimitError::Structure);
        }
        let sign = table.intern(FeatureStructureRef(buffer));
        if sign.0 as usize >= self.records.len() {
            let (start, addresses) = (self.marker_addresses.len(), &mut self.marker_addresses);
            skolem_strings.locate_markers(
                &buffer[..word_count],
                resources.layout.skolem,
                addresses,
            );
            let markers = start..self.marker_addresses.len();
            self.records.push(SignRecord { markers, part_count, fingerprint: None });
        }
        Ok(Some((BoundSign { sign, skolems }, states)))
    }

    fn intern_vector(&mut self, vector: QuickCheckVector) -> u32 {
        self.vectors.insert_full(vector).0 as u32
    }

    pub fn get_fingerprint(
        &mut self,
        resources: &GenerationGrammar,
        bound: &BoundSign,
    ) -> Fingerprint<Skolem> {
        let SignRecord { markers, part_count, fingerprint } =
            self.records[bound.sign.0 as usize].clone();
        let fingerprint = fingerprint.unwrap_or_else(|| {
            let (grammar, words) = (&resources.grammar, self.table.get(bound.sign).0);
            let last = words.len() - 1;
            let root = if part_count == 0 { last } else { words[last] as usize };
            let hook = resources.layout.hook_skolem_paths.each_ref().map(|path| {
                let follow = |address, &feature| layout::find_value(words, address, feature);
                let address = path.as_ref()?.iter().try_fold(root, follow)?;
                self.marker_addresses[markers.clone()]
                    .iter()
                    .position(|other| other[0] as usize == address)
            });
            let vector = self.reader.read(grammar.quick_check(), grammar.signature(), words, root);
            Fingerprint::new(self.intern_vector(vector), hook)
        });
        self.records[bound.sign.0 as usize].fingerprint = Some(fingerprint);
        fingerprint.bind(&bound.skolems, &[])
    }

    /// Loads `sign`, and appends its markers to `loaded`. Returns its root, or its parts.
    fn load_operand(&mut self, sign: SignId) -> SmallVec<UnifierCell, 4> {
        let record = &self.records[sign.0 as usize];
        let base = self.table.unifier.word_count() as u32;
        let last = self.table.load_sign(sign);
        let to_cell = |address: &u32| UnifierCell(base + address);
        let to_cells = |[skolem, variable]: &[u32; 2]| VariableCells {
            skolem: to_cell(skolem),
            variable: to_cell(variable),
        };
        self.loaded
            .markers
            .extend(self.marker_addresses[record.markers.clone()].iter().map(to_cells));
        let words = self.table.get(sign).0;
        match record.part_count {
            0 => [last].into(),
            count => words[words.len() - count..].iter().map(to_cell).collect(),
        }
    }

    fn load_operation(&mut self, [left, right]: [SignId; 2]) -> bool {
        self.table.unifier.clear();
        self.loaded.id = None;
        self.loaded.markers.clear();
        self.loaded.parts = self.load_operand(left);
        if right != RESTRICTION
            && let Some(slot) = self.loaded.parts.pop()
        {
            let daughter = self.load_operand(right)[0];
            if !self.table.unifier.unify(slot, daughter) {
                return false;
            }
        }
        for marker in &mut self.loaded.markers {
            marker.skolem = self.table.unifier.find_representative(marker.skolem);
        }
        true
    }

    #[cold]
    fn compute_unification(
        &mut self,
        resources: &GenerationGrammar,
        operands: [SignId; 2],
    ) -> Result<u32, LimitError> {
        if !self.load_operation(operands) {
            return Ok(self.table.convert_failure().map(|_| FAILED)?);
        }
        let LoadedOperation { parts, markers, .. } = &self.loaded;
        let find_position = |cell| markers.iter().position(|marker| marker.skolem == cell);
        let start = self.positions.len() as u32;
        for (position, marker) in markers.iter().enumerate() {
            if let Some(first) = find_position(marker.skolem).filter(|&first| first < position) {
                self.positions.extend([first as Position, position as Position]);
            }
        }
        let mut fingerprint = Fingerprint::default();
        if let [_, .., slot] = parts[..] {
            let (grammar, unifier) = (&resources.grammar, &self.table.unifier);
            let hook = resources.layout.hook_skolem_paths.each_ref().map(|path| {
                let cell = unifier.find_stored_value(slot, path.as_ref()?.iter().copied())?;
                find_position(unifier.find_representative(cell))
            });
            let (check, signature) = (grammar.quick_check(), grammar.signature());
            let vector = self.reader.read(check, signature, unifier.words(), slot.index());
            fingerprint = Fingerprint::new(self.intern_vector(vector), hook);
        }
        let (id, equations) = (self.unifications.len() as u32, start..self.positions.len() as u32);
        self.unifications.push(Unification { operands, equations, fingerprint, result: None });
        self.loaded.id = Some(UnificationId(id));
        Ok(id)
    }

    #[inline]
    fn find_unification(
        &mut self,
        resources: &GenerationGrammar,
        operands: [SignId; 2],
    ) -> Result<Option<UnificationId>, LimitError> {
        self.table.count_step()?;
        let id = match self.unification_ids.get(&operands) {
            Some(&id) => id,
            None => {
                let id = self.compute_unification(resources, operands)?;
                *self.unification_ids.entry(operands).or_insert(id)
            }
        };
        Ok((id != FAILED).then_some(UnificationId(id)))
    }

    fn get_positions(&self, range: &Range<u32>) -> &[Position] {
        &self.positions[range.start as usize..range.end as usize]
    }

    /// Unifies `daughter` with the next daughter of `rule`, without freezing the result.
    pub fn unify_daughter(
        &mut self,
        resources: &GenerationGrammar,
        rule: &BoundSign,
        daughter: &BoundSign,
    ) -> Result<Option<UnificationId>, LimitError> {
        let id = self.find_unification(resources, [rule.sign, daughter.sign])?;
        let get = |position| get_skolem(&rule.skolems, &daughter.skolems, position);
        Ok(id.filter(|id| {
            let equations = self.get_positions(&self.unifications[id.0 as usize].equations);
            equations.as_chunks().0.iter().all(|&[left, right]| get(left) == get(right))
        }))
    }

    /// Returns the fingerprint of the daughter that is next after unification `id`.
    pub fn get_next_fingerprint(
        &self,
        id: UnificationId,
        rule: &BoundSign,
        daughter: &BoundSign,
    ) -> Fingerprint<Skolem> {
        self.unifications[id.0 as usize].fingerprint.bind(&rule.skolems, &daughter.skolems)
    }

    /// Returns the result of unification `id`, given the skolems of its operands, and the state of
    /// each variable node of the operands.
    pub fn build_result(
        &mut self,
        resources: &GenerationGrammar,
        id: UnificationId,
        [left, right]: [&[Skolem]; 2],
        is_lexical: bool,
    ) -> Result<Option<(BoundSign, VariableStates)>, LimitError> {
        if self.unifications[id.0 as usize].result.is_none() {
            let result = self.freeze_unification(resources, id, is_lexical)?;
            self.unifications[id.0 as usize].result = Some(result);
        }
        let result = self.unifications[id.0 as usize].result.iter().flatten().next();
        Ok(result.map(|FrozenResult { sign, sources, variables }| {
            let sources = self.get_positions(sources).iter();
            let skolems = sources.map(|&position| get_skolem(left, right, position)).collect();
            let bind = |&state: &VariableState| VariableState {
                skolem: get_skolem(left, right, state.skolem as Position),
                ..state
            };
            let states = self.variables[variables.clone()].iter().map(bind).collect();
            (BoundSign { sign: *sign, skolems }, states)
        }))
    }

    #[cold]
    fn freeze_unification(
        &mut self,
        resources: &GenerationGrammar,
        id: UnificationId,
        is_lexical: bool,
    ) -> Result<Option<FrozenResult>, LimitError> {
        if self.loaded.id != Some(id) {
            self.load_operation(self.unifications[id.0 as usize].operands);
        }
        // Each set of equated markers gets the number of its first one as its skolem, which freezing
        // then reports.
        let mut variables = SmallVec::<VariableCells, 16>::new();
        for (position, &marker) in self.loaded.markers.iter().enumerate() {
            if variables.iter().all(|other| other.skolem != marker.skolem) {
                let string = resources.skolem_strings.get_string(position);
                self.table.unifier.replace_string(marker.skolem, string);
                variables.push(marker);
            }
        }
        let parts = self.loaded.parts.clone();
        let frozen = self.freeze_parts(resources, &parts, &variables, is_lexical)?;
        Ok(frozen.map(|(BoundSign { sign, skolems }, states)| {
            let (start, first_state) = (self.positions.len() as u32, self.variables.len());
            self.positions.extend(skolems.iter().map(|&position| position as Position));
            self.variables.extend(states);
            let sources = start..self.positions.len() as u32;
            FrozenResult { sign, sources, variables: first_state..self.variables.len() }
        }))
    }

    /// Returns a lexical sign as syntactic rules see it, like [`Self::build_result`].
    pub fn restrict_to_phrase(
        &mut self,
        resources: &GenerationGrammar,
        lexical: &BoundSign,
    ) -> Result<Option<(BoundSign, VariableStates)>, LimitError> {
        let id = self.find_unification(resources, [lexical.sign, RESTRICTION])?;
        id.map_or(Ok(None), |id| self.build_result(resources, id, [&lexical.skolems, &[]], false))
    }

    /// Whether `general` subsumes `specific` when both have the same list of skolems.
    pub fn subsumes(
        &mut self,
        resources: &GenerationGrammar,
        general: SignId,
        specific: SignId,
    ) -> bool {
        let Self { subsumptions, table, loaded, buffers, records, marker_addresses, .. } = self;
        *subsumptions.entry([general, specific]).or_insert_with(|| {
            loaded.id = None;
            for (buffer, sign) in buffers.iter_mut().zip([general, specific]) {
                table.get(sign).0.clone_into(buffer);
                let markers = marker_addresses[records[sign.0 as usize].markers.clone()].iter();
                resources
                    .skolem_strings
                    .number_markers(buffer, markers.map(|pair| pair[0] as usize));
            }
            table
                .unifier
                .subsumes(FeatureStructureRef(&buffers[0]), FeatureStructureRef(&buffers[1]))
        })
    }

    /// Whether `sign` unifies with the instance `root`.
    pub fn is_root(&mut self, sign: SignId, root: usize) -> Result<bool, LimitError> {
        self.loaded.id = None;
        Ok(self.table.find_root(sign, &[root])?.is_some())
    }

    /// Returns the unifier, for building the parts that [`Self::freeze_parts`] takes.
    pub fn borrow_unifier(&mut self) -> &mut Unifier {
        self.loaded.id = None;
        &mut self.table.unifier
    }
}
