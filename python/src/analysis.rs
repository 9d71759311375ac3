//! `headward.Analysis` and `headward.Reading`

use std::sync::Arc;

use headward::{ArgumentGraph, Figure, LocatedRelation, SemanticFormat, Svg, Tree};
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::types::{PyInt, PyList};

use crate::errors::{HeadwardError, to_exception};
use crate::structure::{Constituent, FeatureStructure};

/// The result of parsing one sentence. Iterating over it gives its readings, best first.
#[pyclass(frozen, module = "headward")]
pub struct Analysis(pub Arc<headward::Analysis>);

#[pymethods]
impl Analysis {
    #[getter]
    fn input(&self) -> &str {
        &self.0.input
    }

    #[getter]
    fn tokens(&self) -> Vec<String> {
        self.0.tokens.clone()
    }

    /// The character offsets of the sentence in its running text, or else in its input.
    #[getter]
    fn span(&self) -> (usize, usize) {
        let span = self.0.span();
        (span.start, span.end)
    }

    /// The character offsets of each token, in the same text as `span`.
    #[getter]
    fn token_spans(&self) -> Vec<(usize, usize)> {
        self.0.token_spans().into_iter().map(|span| (span.start, span.end)).collect()
    }

    /// Return the blocks that `headward parse --format conllu` prints for the sentence with this
    /// one-based number. It has a tree even if it has no reading.
    #[pyo3(signature = (number = 1))]
    fn to_conllu(&self, py: Python, number: usize) -> String {
        py.detach(|| self.0.conllu(number))
    }

    /// "ok", "partial", "no-parse", "unknown-word", "limit" or "internal-error".
    #[getter]
    fn status(&self) -> String {
        self.0.status.to_string()
    }

    /// A message that says why there is no complete reading.
    #[getter]
    fn problem(&self) -> Option<String> {
        self.0.problem()
    }

    /// The number of complete readings, when it is known exactly.
    #[getter]
    fn count<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let count = self.0.count.as_ref();
        count.map(|count| py.get_type::<PyInt>().call1((count.to_string(),))).transpose()
    }

    /// The requested readings, best first.
    #[getter]
    pub fn readings(&self) -> Vec<Reading> {
        (0..self.0.readings().len()).map(|rank| Reading(self.0.clone(), rank)).collect()
    }

    #[getter]
    fn best(&self) -> Option<Reading> {
        self.0.best().map(|_| Reading(self.0.clone(), 0))
    }

    /// Return the line that `headward parse --format jsonl` prints.
    fn to_json(&self, py: Python) -> String {
        py.detach(|| self.0.json())
    }

    fn __len__(&self) -> usize {
        self.0.readings().len()
    }

    fn __getitem__(&self, rank: isize) -> PyResult<Reading> {
        let count = self.__len__();
        let rank =
            if rank < 0 { count.checked_add_signed(rank) } else { Some(rank.unsigned_abs()) };
        let reading = rank.filter(|&rank| rank < count).map(|rank| Reading(self.0.clone(), rank));
        reading.ok_or_else(|| PyIndexError::new_err("reading index out of range"))
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(PyList::new(py, self.readings())?.try_iter()?.into_any())
    }

    fn __repr__(&self) -> String {
        format!("<Analysis {}: {}>", self.0.status, self.0.format_caption())
    }

    fn _repr_svg_(&self) -> String {
        let best = self.0.best().map(|reading| reading.to_svg());
        Svg::stack_vertically(
            std::iter::once(Svg::from_caption(&self.0.format_caption())).chain(best),
        )
        .to_string()
    }
}

/// One reading. Each form is built when it is read, and is None if the grammar cannot supply it.
#[derive(Clone)]
#[pyclass(frozen, module = "headward")]
pub struct Reading(Arc<headward::Analysis>, usize);

impl Reading {
    pub fn as_inner(&self) -> headward::Reading<'_> {
        self.0.reading(self.1).expect("the rank was validated on construction")
    }

    /// Writes the MRS in `format`, and reads it with PyDelphin's `codec`.
    fn decode_with_delphin<'py>(
        &self,
        py: Python<'py>,
        format: SemanticFormat,
        codec: &str,
    ) -> PyResult<Bound<'py, PyAny>> {
        let mrs = self.as_inner().mrs();
        let mrs = mrs.ok_or_else(|| HeadwardError::new_err("this grammar builds no MRS"))?;
        let codec = py.import(format!("delphin.codecs.{codec}"))?;
        codec.call_method1("decode", (format.encode_mrs(&mrs),))
    }
}

#[pymethods]
impl Reading {
    #[getter]
    fn probability(&self) -> Option<f64> {
        self.as_inner().probability()
    }

    #[getter]
    fn tokens(&self) -> Vec<String> {
        self.0.tokens.clone()
    }

    /// The derivation, in UDF.
    #[getter]
    fn derivation(&self) -> String {
        self.as_inner().udf().to_string()
    }

    /// Penn brackets or, for a grammar that declares none, the tree under its node labels.
    #[getter]
    fn brackets(&self) -> String {
        self.as_inner().tree().to_string()
    }

    #[getter]
    fn conllu(&self) -> Option<String> {
        Some(self.as_inner().dependencies()?.to_string())
    }

    /// The MRS, in SimpleMRS.
    #[getter]
    fn mrs(&self) -> Option<String> {
        Some(self.as_inner().mrs()?.to_string())
    }

    /// The DMRS, in SimpleDMRS.
    #[getter]
    fn dmrs(&self) -> Option<String> {
        Some(self.as_inner().dmrs()?.to_string())
    }

    /// The EDS, in the native EDS format.
    #[getter]
    fn eds(&self) -> Option<String> {
        Some(self.as_inner().eds()?.to_string())
    }

    /// The name of the first root condition that accepts the reading.
    #[getter]
    fn root(&self) -> Option<&str> {
        self.as_inner().root()
    }

    /// The argument structure as text, one predicate a line.
    #[getter]
    fn arguments(&self) -> Option<String> {
        Some(
            ArgumentGraph { structure: &self.as_inner().arguments()?, tokens: &self.0.tokens }
                .to_text(),
        )
    }

    /// Triples (predicate, role, argument), which index the tokens from 0.
    #[getter]
    fn relations(&self) -> Option<Vec<(usize, String, usize)>> {
        let relations = self.as_inner().arguments()?.relations().into_iter();
        Some(
            relations
                .map(|relation| (relation.predicate, relation.role.to_string(), relation.argument))
                .collect(),
        )
    }

    /// Those of `relations` that are due to extraction, a relative clause, control or raising.
    #[getter]
    fn long_distance_relations(&self) -> Option<Vec<(usize, String, usize)>> {
        let mut triples = Vec::new();
        for LocatedRelation { relation, is_long_distance, .. } in
            self.as_inner().located_relations()?
        {
            if is_long_distance? {
                triples.push((relation.predicate, relation.role.to_string(), relation.argument));
            }
        }
        Some(triples)
    }

    /// The lemma of each token.
    #[getter]
    fn lemmas(&self) -> Vec<String> {
        self.as_inner().lemmas()
    }

    /// The repair rules that the reading needed.
    #[getter]
    fn repairs(&self) -> Vec<&str> {
        self.as_inner().repairs()
    }

    /// The feature structure of the root or, in a partial analysis, of the first fragment.
    #[getter]
    fn sign(&self) -> PyResult<Option<FeatureStructure>> {
        Ok(self.constituents()?.into_iter().next().map(|root| root.sign))
    }

    /// Every word and phrase, mothers first and from left to right.
    #[getter]
    fn constituents(&self) -> PyResult<Vec<Constituent>> {
        let constituents = self.0.build_constituents(self.1).map_err(to_exception)?;
        Ok(constituents.into_iter().map(Constituent::from).collect())
    }

    /// Return the tree in LaTeX, for a document that loads `forest`.
    fn to_latex(&self) -> String {
        self.as_inner().tree().to_latex()
    }

    /// Return the brackets as an `nltk.Tree`.
    fn to_nltk<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        build_nltk_tree(&py.import("nltk")?.getattr("Tree")?, &self.as_inner().tree())
    }

    /// Return the MRS as a `delphin.mrs.MRS`.
    fn to_delphin_mrs<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.decode_with_delphin(py, SemanticFormat::Mrs, "simplemrs")
    }

    /// Return the MRS as a `delphin.dmrs.DMRS`.
    fn to_delphin_dmrs<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.decode_with_delphin(py, SemanticFormat::DmrsJson, "dmrsjson")
    }

    /// Return the MRS as a `delphin.eds.EDS`.
    fn to_delphin_eds<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.decode_with_delphin(py, SemanticFormat::EdsJson, "edsjson")
    }

    /// Return the derivation as a `delphin.derivation.Derivation`.
    fn to_delphin_derivation<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        py.import("delphin.derivation")?.call_method1("from_string", (self.derivation(),))
    }

    fn __str__(&self) -> String {
        self.as_inner().to_text()
    }

    fn __repr__(&self) -> String {
        format!("<Reading {}>", self.brackets())
    }

    fn _repr_svg_(&self) -> String {
        self.as_inner().to_svg().to_string()
    }
}

fn build_nltk_tree<'py>(class: &Bound<'py, PyAny>, tree: &Tree) -> PyResult<Bound<'py, PyAny>> {
    if let Some(word) = &tree.word {
        return class.call1((&tree.label, [word]));
    }
    let children = tree.children.iter().map(|child| build_nltk_tree(class, child));
    class.call1((&tree.label, children.collect::<PyResult<Vec<_>>>()?))
}
