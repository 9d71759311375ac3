//! The state that request handlers share.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::cache::{OpenSentence, SentenceCache, SentenceKey};
use crate::files::Encoding;
use crate::tools::diagnose::{DefinitionIndex, Explainer, SentenceChart, resolve_roots};
use crate::tools::treebanking::{DiscriminantChoice, TreebankStore};
use crate::{Generator, Limits, Options, Parser, Result};

/// The stack size of a main thread, so that the server handles any input that the command line
/// does.
pub(super) const STACK_BYTES: usize = 8 << 20;
const PAGE_LENGTH: usize = 100;

/// A sentence, and the choices that narrow its readings.
#[derive(Deserialize)]
pub(super) struct SentenceQuery {
    #[serde(flatten)]
    pub key: SentenceKey,
    #[serde(default)]
    pub choices: Vec<DiscriminantChoice>,
    /// The treebank item whose gold is listed with the best readings.
    pub item_id: Option<String>,
}

/// A part of a list.
#[derive(Serialize)]
pub(super) struct ListPage<T> {
    pub total: usize,
    pub offset: usize,
    pub page_length: usize,
    pub rows: Vec<T>,
}

impl<T> ListPage<T> {
    /// Takes the rows from `offset` on. If the list has become shorter, it takes the last page.
    pub fn new<R>(
        list: impl IntoIterator<Item = R, IntoIter: ExactSizeIterator>,
        offset: usize,
        describe_row: impl FnMut(R) -> T,
    ) -> Self {
        let list = list.into_iter();
        let total = list.len();
        let offset = offset.min(total.saturating_sub(1) / PAGE_LENGTH * PAGE_LENGTH);
        let rows = list.skip(offset).take(PAGE_LENGTH).map(describe_row).collect();
        Self { total, offset, page_length: PAGE_LENGTH, rows }
    }
}

/// A grammar that compiled.
pub(super) struct LoadedGrammar {
    pub parser: Parser,
    pub load_time: SystemTime,
    pub definitions: OnceLock<Arc<DefinitionIndex>>,
    pub generator: OnceLock<Result<Generator>>,
    pub forests: SentenceCache<OpenSentence>,
    pub charts: SentenceCache<SentenceChart>,
}

impl LoadedGrammar {
    pub fn definitions(&self) -> &DefinitionIndex {
        self.definitions.get_or_init(|| DefinitionIndex::read(self.parser.grammar()).into())
    }
}

/// The data that the command line gives a server.
pub struct WorkbenchData {
    pub treebank: TreebankStore,
    /// What the page searches. If it is empty, the page searches the treebank.
    pub corpus: Vec<PathBuf>,
    pub encoding: &'static Encoding,
}

/// The environment of one request.
pub(super) struct RequestContext {
    pub grammar: Arc<LoadedGrammar>,
    pub revision: String,
    /// The sources of the last compilation, which may have failed.
    pub latest_definitions: Option<Arc<DefinitionIndex>>,
    pub data: Arc<WorkbenchData>,
    /// Includes a cancellation flag that is set when the client disconnects.
    pub limits: Limits,
}

impl RequestContext {
    pub fn build_options(&self, key: &SentenceKey) -> Result<Options> {
        Ok(Options {
            strict: key.strict,
            roots: resolve_roots(&self.grammar.parser, key.root.as_slice())?,
            limits: self.limits.clone(),
            ..Options::default()
        })
    }

    pub fn create_explainer<'a>(&'a self, options: &'a Options) -> Explainer<'a> {
        Explainer { parser: &self.grammar.parser, definitions: self.grammar.definitions(), options }
    }

    /// Calls `inspect` with the forest of `query`, which is parsed unless it is cached.
    pub fn with_forest<T>(
        &self,
        SentenceQuery { key, choices, .. }: &SentenceQuery,
        inspect: impl FnOnce(&mut OpenSentence) -> Result<T>,
    ) -> Result<T> {
        self.grammar.forests.with_value(
            key,
            |open| open.sentence.covers_choices(choices),
            || OpenSentence::parse(&self.grammar.parser, key, &self.build_options(key)?, choices),
            |open| {
                open.sentence.set_limits(&self.limits);
                inspect(open)
            },
        )
    }

    /// Calls `inspect` with the chart of `key`, which is built unless it is cached.
    pub fn with_chart<T>(
        &self,
        key: &SentenceKey,
        inspect: impl FnOnce(&mut SentenceChart) -> Result<T>,
    ) -> Result<T> {
        let build_chart =
            || SentenceChart::new(&self.grammar.parser, &key.sentence, &self.build_options(key)?);
        self.grammar.charts.with_value(key, |_| true, build_chart, inspect)
    }
}
