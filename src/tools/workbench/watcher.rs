//! A grammar that is compiled again whenever one of its files is saved.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use serde::Serialize;
use tokio::sync::watch;

use super::browse::list_roots;
use super::context::{LoadedGrammar, STACK_BYTES};
use crate::engine::grammar::{Compilation, Grammar, GrammarOrigin};
use crate::files::Encoding;
use crate::model::file::Model;
use crate::pipeline::Parser;
use crate::tools::diagnose::{self, DefinitionIndex};
use crate::{Error, Result};

/// Polling a few dozen files costs little, and works on network drives and with every editor.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// The files to load. The defaults are the bundled grammar and the grammar's configured model.
#[derive(Clone)]
pub struct GrammarFiles {
    pub grammar: Option<PathBuf>,
    pub model: Option<PathBuf>,
    pub encoding: &'static Encoding,
}

#[derive(Clone, Serialize)]
pub(super) struct GrammarProblem {
    /// The message with its source lines.
    text: String,
    file: Option<Arc<str>>,
    line: Option<usize>,
}

impl From<&Error> for GrammarProblem {
    fn from(error: &Error) -> Self {
        let (file, line) =
            error.location().map(|location| (location.file.clone(), location.line)).unzip();
        Self { text: diagnose::render_diagnostic(error, false), file, line }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum LoadPhase {
    Compiling,
    /// The grammar is in use, but `warnings` lacks those of `headward check`.
    Checking,
    #[default]
    Ready,
}

#[derive(Clone, Default, Serialize)]
pub(super) struct GrammarState {
    /// Unique to each load, also across restarts of the server.
    pub revision: String,
    /// Unique to each state.
    pub version: String,
    pub phase: LoadPhase,
    pub name: String,
    pub errors: Vec<GrammarProblem>,
    pub warnings: Vec<GrammarProblem>,
    pub roots: Vec<String>,
    /// The sources of the last compilation.
    #[serde(skip)]
    pub definitions: Option<Arc<DefinitionIndex>>,
    /// The last grammar that compiled.
    #[serde(rename = "has_grammar", serialize_with = "serialize_is_some")]
    pub loaded: Option<Arc<LoadedGrammar>>,
}

impl GrammarState {
    fn set_phase(&mut self, phase: LoadPhase) {
        (self.phase, self.version) = (phase, format!("{}-{phase:?}", self.revision));
    }
}

fn serialize_is_some<S: serde::Serializer>(
    loaded: &Option<Arc<LoadedGrammar>>,
    out: S,
) -> Result<S::Ok, S::Error> {
    out.serialize_bool(loaded.is_some())
}

#[derive(Clone)]
pub struct WatchedGrammar(pub(super) watch::Receiver<GrammarState>);

/// A file's modification time and length, if it exists.
type FileStamp = Option<(SystemTime, u64)>;

fn read_file_stamp(path: &Path) -> FileStamp {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

struct Watcher {
    files: GrammarFiles,
    /// `None` for the bundled grammar and for an image, which are not compiled here.
    origin: Option<GrammarOrigin>,
    stamps: Vec<(PathBuf, FileStamp)>,
    /// Whether a file was saved during the last compilation.
    needs_reload: bool,
    sender: watch::Sender<GrammarState>,
}

impl WatchedGrammar {
    /// Loads the grammar, which may have errors, and watches it until every clone is dropped.
    pub fn start(files: GrammarFiles) -> Result<Self> {
        let mut origin = None;
        if let Some(path) = &files.grammar
            && !Grammar::is_image(path)?
        {
            origin = Some(GrammarOrigin::from_config_path(path, files.encoding)?);
        }
        let (sender, receiver) = watch::channel(GrammarState::default());
        let mut watcher =
            Watcher { files, origin, stamps: Vec::new(), needs_reload: false, sender };
        watcher.load();
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || watcher.run())?;
        Ok(Self(receiver))
    }

    /// The errors of the last load, with their source lines.
    pub fn errors(&self) -> Vec<String> {
        self.0.borrow().errors.iter().map(|error| error.text.clone()).collect()
    }
}

impl Watcher {
    fn run(mut self) {
        while !self.sender.is_closed() {
            std::thread::sleep(POLL_INTERVAL);
            if self.needs_reload
                || self.stamps.iter().any(|(path, previous)| read_file_stamp(path) != *previous)
            {
                self.sender.send_modify(|state| state.set_phase(LoadPhase::Compiling));
                // An editor may take several steps to save a file.
                std::thread::sleep(POLL_INTERVAL / 2);
                self.load();
            }
        }
    }

    fn load(&mut self) {
        let start_time = SystemTime::now();
        let GrammarFiles { grammar, model, encoding } = &self.files;
        let mut paths: Vec<PathBuf> = grammar.iter().chain(model).cloned().collect();
        let (mut problems, mut definitions) = (Vec::new(), None);
        let parser = match &self.origin {
            None => Some(Parser::load(grammar.as_deref(), model.as_deref(), encoding)),
            Some(origin) => {
                let Compilation {
                    grammar,
                    sources,
                    definitions: compiled_definitions,
                    paths: source_paths,
                    diagnostics,
                } = Grammar::compile(origin);
                paths.extend(source_paths);
                problems = diagnostics;
                definitions = Some(Arc::new(DefinitionIndex::new(sources, compiled_definitions)));
                grammar.map(|grammar| self.build_parser(&grammar))
            }
        };
        let parser = parser.and_then(|parser| parser.map_err(|error| problems.push(error)).ok());
        self.stamps =
            paths.into_iter().map(|path| (path.clone(), read_file_stamp(&path))).collect();
        // File modification times are coarse, and may lag behind the system clock.
        let load_interval = start_time - POLL_INTERVAL / 5..=SystemTime::now();
        self.needs_reload = self
            .stamps
            .iter()
            .filter_map(|(_, stamp)| *stamp)
            .any(|(time, _)| load_interval.contains(&time));

        let (warnings, errors): (Vec<Error>, _) = problems.into_iter().partition(Error::is_warning);
        let compiled_grammar = parser.as_ref().map(|parser| parser.grammar().clone());
        let loaded_grammar = parser.map(|parser| LoadedGrammar {
            parser,
            definitions: definitions.clone().map_or_else(OnceLock::new, OnceLock::from),
            load_time: start_time,
            generator: Default::default(),
            forests: Default::default(),
            charts: Default::default(),
        });
        let loaded = loaded_grammar.map(Arc::new).or_else(|| self.sender.borrow().loaded.clone());
        let roots = loaded.iter().flat_map(|loaded| list_roots(loaded.parser.grammar()));
        let timestamp = start_time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        let revision = timestamp.as_nanos().to_string();
        let mut state = GrammarState {
            revision: revision.clone(),
            name: grammar
                .as_ref()
                .map_or("the bundled grammar".into(), |path| path.display().to_string()),
            errors: errors.iter().map(GrammarProblem::from).collect(),
            warnings: warnings.iter().map(GrammarProblem::from).collect(),
            roots: roots.map(str::to_owned).collect(),
            definitions: definitions.clone(),
            loaded,
            ..GrammarState::default()
        };
        state.set_phase(if definitions.is_some() { LoadPhase::Checking } else { LoadPhase::Ready });
        self.sender.send_replace(state);
        if let Some(definitions) = definitions {
            self.start_check(revision, compiled_grammar, definitions);
        }
    }

    /// Adds the warnings of `headward check` to the state of `revision`. They take seconds for a
    /// large grammar, so they delay neither parsing nor the next load.
    fn start_check(
        &self,
        revision: String,
        grammar: Option<Grammar>,
        definitions: Arc<DefinitionIndex>,
    ) {
        let sender = self.sender.clone();
        let check = move || {
            let problems = diagnose::find_problems(grammar.as_ref(), &definitions, false);
            sender.send_if_modified(|state| {
                let is_current = state.revision == revision && state.phase == LoadPhase::Checking;
                if is_current {
                    state.warnings.extend(problems.iter().map(GrammarProblem::from));
                    state.set_phase(LoadPhase::Ready);
                }
                is_current
            });
        };
        if std::thread::Builder::new().stack_size(STACK_BYTES).spawn(check).is_err() {
            self.sender.send_modify(|state| state.set_phase(LoadPhase::Ready));
        }
    }

    fn build_parser(&self, grammar: &Grammar) -> Result<Parser> {
        let model = match &self.files.model {
            Some(path) => Some(Model::load(path, grammar, self.files.encoding)?),
            None => Model::load_configured(grammar, self.files.encoding)?,
        };
        Parser::with_model(grammar, model)
    }
}
