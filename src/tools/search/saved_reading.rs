//! The best reading of a corpus sentence, from an analysis, a line of JSON or a profile.

use std::borrow::Cow;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::engine::grammar::Grammar;
use crate::engine::semantics::ArgumentStructure;
use crate::formats::mrs::Mrs;
use crate::formats::tsdb::{ResultRecord, Terminal, Udf, UdfNode};
use crate::model::indicators::{AnnotatedArguments, AnnotatedPredicate, LabelText};
use crate::pipeline::Reading;
use crate::{Error, Result};

/// A derivation, which is decoded only for the queries that need it.
enum DerivationSource<'a> {
    Reading(Reading<'a>),
    /// It starts with a JSON string.
    Json(&'a str),
    Text(&'a str),
}

pub struct SavedReading<'a> {
    pub input: Cow<'a, str>,
    pub arguments: AnnotatedArguments<'a>,
    /// Whether the derivation names an entry that the grammar lacks, where that was checked.
    pub has_unknown_entry: bool,
    derivation: DerivationSource<'a>,
}

/// The fields of `--format jsonl` that a search reads.
#[derive(Deserialize)]
struct JsonAnalysis<'a> {
    #[serde(borrow)]
    input: LabelText<'a>,
    #[serde(borrow)]
    results: Vec<JsonReading<'a>>,
}

#[derive(Deserialize)]
struct JsonReading<'a> {
    #[serde(borrow)]
    derivation: &'a RawValue,
    #[serde(borrow)]
    mrs: Option<&'a RawValue>,
    #[serde(borrow)]
    arguments: Option<AnnotatedArguments<'a>>,
}

static DERIVATION_KEY: LazyLock<Finder> = LazyLock::new(|| Finder::new("\"derivation\":"));
static ARGUMENTS_KEY: LazyLock<Finder> = LazyLock::new(|| Finder::new("\"arguments\":"));

/// Returns the JSON after the first `key`. It cannot be inside a string, where quotes are escaped.
fn skip_past_key<'a>(json: &'a str, key: &Finder) -> Option<&'a str> {
    Some(&json[key.find(json.as_bytes())? + key.needle().len()..])
}

/// Decodes the JSON value at the start of `text`.
fn decode_json<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T> {
    T::deserialize(&mut serde_json::Deserializer::from_str(text)).map_err(|cause| {
        let message = cause.to_string().replace(" at line 1 column ", " at column ");
        Error::new(format!("not a record of `parse --format jsonl`: {message}"))
    })
}

impl<'a> SavedReading<'a> {
    pub(super) fn from_reading(reading: Reading<'a>) -> Self {
        Self {
            input: reading.analysis().input.as_str().into(),
            arguments: reading.annotate_arguments(&reading.arguments().unwrap_or_default()),
            has_unknown_entry: false,
            derivation: DerivationSource::Reading(reading),
        }
    }

    /// Reads a line of `--format jsonl`. Returns `None` if the sentence has no reading.
    pub fn from_json(grammar: &'a Grammar, line: &'a str) -> Result<Option<Self>> {
        if let Some(saved) = Self::from_compact_json(line) {
            return Ok(Some(saved));
        }
        let JsonAnalysis { input, results } = decode_json(line)?;
        let Some(JsonReading { derivation, mrs, arguments }) = results.into_iter().next() else {
            return Ok(None);
        };
        let read_mrs = || mrs.map_or(Ok(String::new()), |mrs| decode_json(mrs.get()));
        Self::new(grammar, input.0, DerivationSource::Json(derivation.get()), arguments, read_mrs)
            .map(Some)
    }

    /// Returns `line` from the value of its first `arguments` on, if it is as `parse` wrote it.
    pub(super) fn find_arguments(line: &str) -> Option<&str> {
        skip_past_key(line, &ARGUMENTS_KEY).filter(|rest| rest.ends_with("]}"))
    }

    /// Reads a line as `parse` wrote it, and does not decode the fields that a search does not need.
    fn from_compact_json(line: &'a str) -> Option<Self> {
        let input: LabelText = decode_json(line.strip_prefix("{\"input\":")?).ok()?;
        let derivation = DerivationSource::Json(skip_past_key(line, &DERIVATION_KEY)?);
        let arguments: AnnotatedArguments = decode_json(Self::find_arguments(line)?).ok()?;
        arguments.is_valid().then_some(Self {
            input: input.0,
            arguments,
            has_unknown_entry: false,
            derivation,
        })
    }

    pub(super) fn from_result(
        grammar: &'a Grammar,
        input: &'a str,
        result: &'a ResultRecord,
    ) -> Result<Self> {
        let arguments = Some(&result.arguments).filter(|text| !text.is_empty());
        let arguments = arguments.map(|text| decode_json(text)).transpose()?;
        let derivation = DerivationSource::Text(&result.derivation);
        Self::new(grammar, input.into(), derivation, arguments, || Ok(result.mrs.clone()))
    }

    fn new(
        grammar: &'a Grammar,
        input: Cow<'a, str>,
        derivation: DerivationSource<'a>,
        arguments: Option<AnnotatedArguments<'a>>,
        read_mrs: impl FnOnce() -> Result<String>,
    ) -> Result<Self> {
        let has_arguments = arguments.is_some();
        let arguments = arguments.unwrap_or_default();
        if !arguments.is_valid() {
            return Err(Error::new("an index in the reading's `arguments` is out of range"));
        }
        let mut saved = Self { input, arguments, has_unknown_entry: false, derivation };
        if !has_arguments {
            saved.annotate_from_mrs(grammar, &read_mrs()?)?;
        }
        Ok(saved)
    }

    /// Returns the derivation as UDF.
    pub(super) fn decode_derivation(&self) -> Result<Cow<'a, str>> {
        Ok(match self.derivation {
            DerivationSource::Reading(reading) => reading.udf().to_string().into(),
            DerivationSource::Json(text) => decode_json::<LabelText>(text)?.0,
            DerivationSource::Text(text) => text.into(),
        })
    }

    /// Builds the arguments of a reading that another parser saved. A predicate belongs to the word
    /// that has its character span.
    fn annotate_from_mrs(&mut self, grammar: &'a Grammar, mrs: &str) -> Result<()> {
        let mrs: Mrs = if mrs.is_empty() { Mrs::default() } else { mrs.parse()? };
        if mrs.predications.iter().all(|predication| predication.span.is_none()) {
            return Err(Error::new(
                "the reading has no `arguments`, and no MRS with character spans",
            )
            .with_help("parse the corpus again, or search its text"));
        }
        let udf = self.decode_derivation()?.parse::<Udf>()?.top;
        let leaves = Vec::from_iter(udf.nodes().filter(|node| node.daughters.is_empty()));
        let words = locate_words(&self.input, &leaves);
        let entries = Vec::from_iter(leaves.iter().map(|leaf| grammar.find_entry(&leaf.entity)));
        let structure = ArgumentStructure::from_mrs(&mrs, |_| None);
        let pairs = structure.predicates.iter().zip(&mrs.predications);
        let predicates = pairs.map(|(predicate, predication)| {
            let mut annotated = AnnotatedPredicate::new(predicate);
            // A rule adds an abstract quantifier, with the span of a phrase that may be one word.
            let is_from_rule = predication.is_quantifier() && !predicate.name.starts_with('_');
            if let Some(span) = predication.span.clone().filter(|_| !is_from_rule)
                && let Some(index) = words.iter().position(|&word| word == (span.start, span.end))
            {
                let forms = leaves[index].terminals.iter().map(|terminal| &terminal.form);
                let get_type =
                    |entry| grammar.hierarchy().name(grammar.entry(entry).lexical_type());
                annotated.word = Some(index);
                annotated.form = Some(itertools::join(forms, " ").to_lowercase().into());
                annotated.lexical_type = entries[index].map(|entry| get_type(entry).into());
            }
            annotated
        });
        let predicates = predicates.collect();
        self.arguments = AnnotatedArguments { top: structure.top, words, predicates };
        self.has_unknown_entry = entries.contains(&None);
        Ok(())
    }
}

/// Returns the character range of each of `leaves`: that of its tokens, or else of the next
/// occurrence of its form in `input`.
fn locate_words(input: &str, leaves: &[&UdfNode]) -> Vec<(usize, usize)> {
    let fold_case = |text: &str| Vec::from_iter(text.chars().flat_map(|c| c.to_lowercase().next()));
    let (characters, mut offset) = (fold_case(input), 0);
    let locate_leaf = |leaf: &&UdfNode| {
        let search_form = |terminal: &Terminal| {
            let form = fold_case(&terminal.form);
            let start =
                (offset..characters.len()).find(|&start| characters[start..].starts_with(&form))?;
            Some(start..start + form.len())
        };
        let terminal = leaf.terminals.first();
        let range =
            terminal.and_then(|first| first.find_character_range().or_else(|| search_form(first)));
        let range = range.unwrap_or(offset..offset);
        offset = range.end;
        (range.start, range.end)
    };
    leaves.iter().map(locate_leaf).collect()
}
