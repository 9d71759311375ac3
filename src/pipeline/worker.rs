//! The scratch memory of one thread, and the stages that build a sentence's packed forest.

use super::options::Limits;
use super::parse_error::ParseError;
use super::parser::{Parser, Pass, WorkerState};
use crate::engine::chart::{self, Chart, LexicalItems};
use crate::engine::lexical::{self, Lattice, SentenceInput};
use crate::model::supertagger::{Supertagger, TaggingContext};

/// Parses one sentence at a time. [`Worker::parse`] runs all stages. Tools that need single stages
/// call [`Worker::build_lattice`], [`Worker::build_chart`] and then [`Worker::chart`].
pub struct Worker {
    pub(super) parser: Parser,
    /// Created on first use, and returned to the parser's pool when the worker is dropped.
    pub(super) state: Option<WorkerState>,
}

impl Parser {
    /// Creates a worker, which reuses the scratch memory of a dropped one if possible.
    #[cfg_attr(feature = "internals", visibility::make(pub))]
    pub(crate) fn create_worker(&self) -> Worker {
        Worker { parser: self.clone(), state: self.idle_workers().pop() }
    }
}

impl Worker {
    pub fn parser(&self) -> &Parser {
        &self.parser
    }

    /// Starts the timer of a sentence, tokenises `input` and looks up its words.
    pub fn build_lattice(
        &mut self,
        input: SentenceInput<'_>,
        limits: &Limits,
    ) -> Result<Lattice, ParseError> {
        let create_length_error = |unit, max_count| {
            ParseError::Limit(format!("{unit} count exceeded the limit ({max_count})"))
        };
        if let Some(max_count) = input.get_exceeded_length_limit() {
            return Err(create_length_error("character", max_count));
        }
        let (parser, state) = self.split_borrow();
        state.chart.begin_sentence(limits.into());
        let tokens = parser.lexical().tokenize(input)?;
        // Token mapping changes the length, and takes seconds over thousands of tokens.
        if tokens.token_count() > limits.tokens {
            return Err(create_length_error("token", limits.tokens));
        }
        let strings = state.chart.strings_mut();
        let lattice =
            parser.lexical().build_lattice_from_tokens(&mut state.lexical, strings, tokens)?;
        if lattice.tokens.len() > limits.tokens {
            return Err(create_length_error("token", limits.tokens));
        }
        Ok(lattice)
    }

    /// Applies lexical rules to the words of `lattice`, and then the grammar's lexical filters.
    pub fn build_lexical_items(
        &mut self,
        lattice: &Lattice,
        pass: &Pass,
    ) -> Result<LexicalItems, ParseError> {
        let mut items = self.chart().build_lexical_items(lattice, pass.excluded_rules)?;
        self.filter_lexical_items(lattice, &mut items)?;
        Ok(items)
    }

    /// Gives tokens of `lattice` other parts of speech. `tags` pairs each with the offset of a
    /// character of its token. Returns whether that changed `lattice`.
    pub fn retag_lattice(
        &mut self,
        lattice: &mut Lattice,
        tags: &[(u32, String)],
    ) -> Result<bool, ParseError> {
        let (parser, WorkerState { chart, lexical, .. }) = self.split_borrow();
        let retagged =
            parser.lexical().retag_lattice(lexical, chart.strings_mut(), lattice, tags)?;
        Ok(retagged.map(|retagged| *lattice = retagged).is_some())
    }

    pub(super) fn filter_lexical_items(
        &mut self,
        lattice: &Lattice,
        items: &mut LexicalItems,
    ) -> Result<(), ParseError> {
        let (parser, WorkerState { chart, lexical, .. }) = self.split_borrow();
        let mut strings =
            std::mem::replace(chart.strings_mut(), parser.grammar().create_string_table());
        let mut complete_items = std::mem::take(&mut items.complete);
        let filter_result =
            parser.lexical().filter_items(lexical, &mut strings, &mut complete_items, |item| {
                let (vertices, rules) =
                    ((item.start, item.end), items.iterate_rules(item).collect());
                let token_indices = lattice.words[item.word as usize].token_indices.clone();
                let provenance =
                    lexical::Provenance { entry: item.entry, vertices, token_indices, rules };
                (provenance, chart.get_sign(item.sign))
            });
        items.complete = complete_items;
        *chart.strings_mut() = strings;
        Ok(filter_result?)
    }

    pub fn build_chart(&mut self, lattice: &Lattice, pass: &Pass) -> Result<Chart, ParseError> {
        let items = self.build_lexical_items(lattice, pass)?;
        Ok(self.chart().parse(&items, pass)?)
    }

    pub fn chart(&mut self) -> &mut chart::ChartParser {
        &mut self.split_borrow().1.chart
    }

    pub(super) fn borrow_supertagger(&mut self) -> (&Supertagger, TaggingContext<'_>) {
        let (parser, WorkerState { chart, lexical: scratch, inventory, .. }) = self.split_borrow();
        (
            parser.supertagger(),
            TaggingContext { lexical: parser.lexical(), scratch, chart, inventory },
        )
    }

    fn split_borrow(&mut self) -> (&Parser, &mut WorkerState) {
        let Self { parser, state } = self;
        let create_state = || WorkerState {
            chart: chart::ChartParser::new(parser.grammar()),
            lexical: parser.lexical().create_cache(),
            inventory: parser.supertagger().create_inventory(),
        };
        (parser, state.get_or_insert_with(create_state))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.parser.idle_workers().extend(self.state.take());
        }
    }
}
