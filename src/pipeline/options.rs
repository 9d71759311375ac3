//! The options and limits of parsing.

use std::sync::Arc;
use std::time::Duration;

use crate::engine::lexical::SentenceInput;
use crate::engine::unify;
use crate::formats::corpus::GoldInput;

/// The options of parsing. The default returns the best reading of untokenised text.
#[derive(Clone, Debug)]
pub struct Options {
    /// The format of the input.
    pub form: Form,
    /// The maximum number of readings to return, or [`Options::ALL`].
    pub readings: usize,
    /// Whether to count all readings exactly.
    pub count: bool,
    /// Whether to use the grammar's strict roots, without repair rules or partial analyses.
    pub strict: bool,
    /// Whether a sentence without a complete reading gets a sequence of fragments, even if the
    /// grammar has no `fallback-roots` or a limit was exceeded. [`Options::strict`] overrides it.
    pub fragments: bool,
    /// Whether [`super::Reading::brackets`] has Penn function tags and traces, if the grammar
    /// declares them.
    pub traces: bool,
    /// Root conditions from [`super::Parser::find_root`] that override the grammar's.
    pub roots: Option<Vec<usize>>,
    /// The resource limits of each sentence.
    pub limits: Limits,
}

impl Options {
    /// For [`Options::readings`]: every reading.
    pub const ALL: usize = usize::MAX;

    /// Returns whether pruning is disabled.
    #[cfg_attr(feature = "internals", visibility::make(pub))]
    pub(crate) fn is_exhaustive(&self) -> bool {
        self.count || self.readings == Self::ALL
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            form: Form::Text,
            readings: 1,
            count: false,
            strict: false,
            fragments: false,
            traces: false,
            roots: None,
            limits: Limits::default(),
        }
    }
}

/// The input format of a sentence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Running text, for the grammar's tokeniser.
    Text,
    /// Penn-style tokens, separated by spaces.
    Tokenized,
    /// A lattice of tokens in the YY format.
    Yy,
    /// Like [`Form::Yy`], but ignores the spelling rules that tokens name, as ACE does by default.
    YyWithoutRules,
}

impl Form {
    #[cfg_attr(feature = "internals", visibility::make(pub))]
    pub(crate) fn to_input(self, sentence: &str) -> SentenceInput<'_> {
        match self {
            Self::Text => SentenceInput::Text(sentence),
            Self::Tokenized => SentenceInput::Tokenized(sentence),
            Self::Yy => SentenceInput::Yy(sentence),
            Self::YyWithoutRules => SentenceInput::YyWithoutRules(sentence),
        }
    }
}

impl From<&GoldInput> for Form {
    fn from(input: &GoldInput) -> Self {
        match input {
            GoldInput::Tokens(_) => Self::Tokenized,
            GoldInput::Text(_) => Self::Text,
        }
    }
}

/// The resource limits of one sentence. If one is exceeded, the status is [`super::Status::Limit`].
#[derive(Clone, Debug)]
pub struct Limits {
    /// The maximum number of tokens.
    pub tokens: usize,
    /// The timeout, or `None` for no limit.
    pub time: Option<Duration>,
    /// The maximum memory of the chart and the readings.
    pub megabytes: usize,
    /// The maximum number of packed edges in the chart.
    pub edges: usize,
    /// The maximum number of readings to return. It does not limit counting.
    pub readings: usize,
    /// A cancellation flag, such as an `AtomicBool` that another thread sets.
    pub cancel: Option<Arc<dyn unify::Cancel>>,
    /// The first attempt prunes each supertag whose probability, divided by that of its token's
    /// best supertag, is below this. 0 disables pruning.
    pub word_beam: f32,
}

impl Limits {
    /// The default of [`Limits::tokens`].
    pub const TOKENS: usize = 500;
    /// The default of [`Limits::time`], in seconds.
    pub const SECONDS: f64 = 60.0;
    /// The default of [`Limits::megabytes`].
    pub const MEGABYTES: usize = 2000;
    /// The default of [`Limits::edges`].
    pub const EDGES: usize = 5_000_000;
    /// The default of [`Limits::readings`].
    pub const READINGS: usize = 200_000;
    /// The default of [`Limits::word_beam`].
    pub const WORD_BEAM: f32 = 0.002;

    /// Converts `seconds` to a value of [`Limits::time`]. 0 means no limit.
    pub fn timeout_from_seconds(seconds: f64) -> Option<Duration> {
        Duration::try_from_secs_f64(seconds).ok().filter(|time| !time.is_zero())
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            tokens: Self::TOKENS,
            time: Self::timeout_from_seconds(Self::SECONDS),
            megabytes: Self::MEGABYTES,
            edges: Self::EDGES,
            readings: Self::READINGS,
            cancel: None,
            word_beam: Self::WORD_BEAM,
        }
    }
}

impl From<&Limits> for unify::ResourceLimits {
    fn from(limits: &Limits) -> Self {
        Self {
            time: limits.time,
            memory: Some(limits.megabytes.saturating_mul(1 << 20)),
            edges: Some(limits.edges),
            cancel: limits.cancel.clone(),
        }
    }
}
