//! The public interface of generation: an MRS in, a [`Generation`] out.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::json;

use super::options::{Limits, Options};
use super::parallel::lock;
use super::parser::Parser;
use crate::engine::generator::{
    ChartGenerator, GenerationFailure, GenerationGrammar, GenerationRequest, Realization,
    RealizationScorer,
};
use crate::error::{Error, ErrorKind, Result};
use crate::formats::mrs::Mrs;
use crate::ml::log_sum_exp;
use crate::model::realization_model::RealizationModel;

/// How to generate. The default gives the best realisation.
#[derive(Clone, Debug)]
pub struct GenerationOptions {
    /// How many realisations to return, or [`Options::ALL`], which prunes nothing.
    pub realizations: usize,
    /// Keep to the grammar's settings for generation even if they allow no realisation. This always
    /// holds for [`Options::ALL`].
    pub strict: bool,
    /// Return each derivation of a text, and not only the best one.
    pub keep_duplicates: bool,
    /// Instead of `generation-roots`, as indices of the grammar's instances.
    #[doc(hidden)]
    pub roots: Option<Vec<usize>>,
    /// [`Limits::readings`] bounds the number of realisations.
    pub limits: Limits,
}

impl Default for GenerationOptions {
    fn default() -> Self {
        let limits = Limits::default();
        Self { realizations: 1, strict: false, keep_duplicates: false, roots: None, limits }
    }
}

/// The outcome for one MRS.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Generation {
    /// Best first.
    pub realizations: Vec<Realization>,
    /// Why the grammar has no realisation.
    pub failure: Option<GenerationFailure>,
    /// A limit that was exceeded, or a defect of the input. Realisations may precede a limit.
    pub error: Option<Error>,
    /// The packed edges in the last chart.
    pub edge_count: usize,
    pub time: Duration,
}

impl From<Error> for Generation {
    fn from(error: Error) -> Self {
        Self { error: Some(error), ..Self::default() }
    }
}

impl Generation {
    /// `ok`, `no-realization`, `limit` or `error`.
    pub fn status(&self) -> &'static str {
        match &self.error {
            Some(error) if error.kind() == ErrorKind::Limit => "limit",
            Some(_) => "error",
            None if self.realizations.is_empty() => "no-realization",
            None => "ok",
        }
    }

    /// Describes the error and the failure, unless the status is `ok`.
    pub fn describe_problem(&self) -> Option<String> {
        let (error, failure) = (self.error.iter(), self.failure.iter());
        let causes = error.map(Error::to_string).chain(failure.map(GenerationFailure::to_string));
        causes.reduce(|error, failure| format!("{error}; before that, {failure}"))
    }

    /// Returns the object that `headward generate --format jsonl` prints.
    pub fn to_json(&self) -> serde_json::Value {
        let convert = |realization: &Realization| {
            json!({
                "text": realization.text,
                "score": realization.score,
                "probability": realization.probability,
                "derivation": realization.derivation.to_string(),
                "mrs": realization.mrs,
                "relaxations": Vec::from_iter(realization.relaxations.iter().map(ToString::to_string)),
            })
        };
        json!({
            "status": self.status(),
            "problem": self.describe_problem(),
            "edges": self.edge_count,
            "seconds": self.time.as_secs_f64(),
            "realizations": Vec::from_iter(self.realizations.iter().map(convert)),
        })
    }
}

/// Generates sentences with a parser's grammar and model. Clones share it, and any thread may use
/// it.
#[derive(Clone)]
pub struct Generator(Arc<GeneratorState>);

struct GeneratorState {
    parser: Parser,
    resources: GenerationGrammar,
    model: Option<RealizationModel>,
    /// Scratch memory that is not in use. It is kept for its caches, which change only the speed.
    idle_workers: Mutex<Vec<ChartGenerator>>,
}

impl Generator {
    /// Reads the trigger rules and the SEM-I. Fails if the grammar builds no MRS.
    pub fn new(parser: &Parser) -> Result<Self> {
        let grammar = parser.grammar();
        if !parser.semantics().has_mrs() {
            let error = Error::new("the grammar builds no MRS, so it cannot generate");
            return Err(
                error.with_help("use a grammar that sets `semantics-path`, such as the ERG")
            );
        }
        Ok(Self(Arc::new(GeneratorState {
            parser: parser.clone(),
            resources: GenerationGrammar::new(grammar)?,
            model: RealizationModel::select(grammar, parser.ranker().model()),
            idle_workers: Mutex::default(),
        })))
    }

    pub fn parser(&self) -> &Parser {
        &self.0.parser
    }

    /// The best realisation of `mrs`.
    pub fn generate(&self, mrs: &Mrs) -> Generation {
        self.generate_with(mrs, &GenerationOptions::default())
    }

    /// Whatever happens to `mrs` is in the result: having no realisation is not an error.
    pub fn generate_with(&self, mrs: &Mrs, options: &GenerationOptions) -> Generation {
        let start_time = Instant::now();
        let outcome = catch_unwind(AssertUnwindSafe(|| self.run_worker(mrs, options)));
        let generation =
            outcome.unwrap_or_else(|payload| Error::from_panic("generating", &*payload).into());
        Generation { time: start_time.elapsed(), ..generation }
    }

    /// Parses `sentence`, and generates from the MRS of its best reading.
    pub fn paraphrase(&self, sentence: &str, options: &GenerationOptions) -> Generation {
        let limits = options.limits.clone();
        let analysis =
            self.parser().parse_with(sentence, &Options { limits, ..Options::default() });
        match analysis.best().and_then(|reading| reading.mrs()) {
            Some(mrs) => self.generate_with(&mrs, options),
            None => {
                let cause = analysis.problem().unwrap_or_default();
                Error::new(format!("the sentence has no reading: {cause}")).into()
            }
        }
    }

    /// Whether `general` subsumes `specific`, as every input subsumes the MRSs of its realisations.
    pub fn subsumes(&self, general: &Mrs, specific: &Mrs) -> bool {
        self.0.resources.subsumes(general, specific)
    }

    fn run_worker(&self, mrs: &Mrs, options: &GenerationOptions) -> Generation {
        let GeneratorState { parser, resources, model, idle_workers } = &*self.0;
        let is_exhaustive = options.realizations == Options::ALL;
        let max_listed = options.limits.readings;
        let request = GenerationRequest {
            resources,
            lexical: parser.lexical(),
            semantics: parser.semantics(),
            scorer: model.as_ref().map(|model| model as &dyn RealizationScorer),
            max_count: options.realizations.min(max_listed.saturating_add(1)).max(1),
            is_exhaustive,
            is_strict: options.strict || is_exhaustive,
            keeps_duplicates: options.keep_duplicates,
            roots: options.roots.as_deref(),
            limits: (&options.limits).into(),
        };
        let idle_worker = lock(idle_workers).pop();
        let mut worker = idle_worker.unwrap_or_else(|| ChartGenerator::new(resources));
        let outcome = worker.generate(mrs, &request);
        lock(idle_workers).push(worker);
        let (mut realizations, mut error) = (outcome.realizations, outcome.error);
        if realizations.len() > max_listed {
            realizations.truncate(max_listed);
            let message = format!("realisation count exceeded --max-readings ({max_listed})");
            error = Some(Error::new(message).with_kind(ErrorKind::Limit));
        }
        let scores: Vec<f64> = realizations.iter().map(|realization| realization.score).collect();
        let log_total = log_sum_exp(scores.iter().copied());
        for realization in realizations.iter_mut().filter(|_| model.is_some()) {
            realization.probability = Some((realization.score - log_total).exp());
        }
        let (failure, edge_count) = (outcome.failure, outcome.edge_count);
        Generation { realizations, failure, error, edge_count, time: Duration::ZERO }
    }
}
