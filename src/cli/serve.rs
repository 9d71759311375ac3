//! `headward serve`

use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::process::ExitCode;

use super::options::{EncodingOption, GrammarOptions, LimitOptions};
use super::output::{print_note, print_output};
use crate::tools::treebanking::TreebankStore;
use crate::tools::workbench::{self, GrammarFiles, WatchedGrammar, WorkbenchData};
use crate::{Error, ErrorKind, Result};

/// The first free port is used, so that bookmarks work and several servers can run.
const DEFAULT_PORTS: std::ops::Range<u16> = 8470..8490;

/// Open the workbench: a web page for parsing, browsing and treebanking that reloads the grammar
#[derive(clap::Args)]
#[command(after_help = "Example:\n  headward serve -g my-grammar/ace/config.tdl --treebank gold")]
pub struct ServeArguments {
    #[command(flatten)]
    grammar: GrammarOptions,
    /// The port on 127.0.0.1; 0 for any [default: the first free one from 8470]
    #[arg(short, long)]
    port: Option<u16>,
    /// The profile that chosen readings are saved in; it is created at the first save
    #[arg(long, value_name = "PROFILE", default_value = "headward-gold")]
    treebank: PathBuf,
    /// What the Search tab reads: text, jsonl or a profile; it may be repeated [default: the treebank]
    #[arg(long, value_name = "PATH")]
    corpus: Vec<PathBuf>,
    #[command(flatten)]
    encoding: EncodingOption,
    #[command(flatten)]
    limits: LimitOptions,
}

pub fn run(arguments: ServeArguments) -> Result<ExitCode> {
    let GrammarOptions { grammar, model, encoding } = arguments.grammar;
    let treebank = TreebankStore::open(arguments.treebank, arguments.encoding.encoding)?;
    let ports = arguments.port.map_or_else(|| DEFAULT_PORTS.collect(), |port| vec![port]);
    let addresses: Vec<_> = ports.iter().map(|&port| (Ipv4Addr::LOCALHOST, port).into()).collect();
    let listener = TcpListener::bind(&addresses[..]).map_err(|cause| {
        let kind = ErrorKind::Io(cause.kind());
        Error::new(format!("port {}: {cause}", ports[0]))
            .with_kind(kind)
            .with_help("choose another with --port")
    })?;
    let grammar = WatchedGrammar::start(GrammarFiles {
        grammar,
        model,
        encoding: encoding.grammar_encoding,
    })?;
    grammar.errors().iter().for_each(print_note);
    print_output(&format!(
        "The workbench is at http://{}/ (Ctrl-C stops it)\n",
        listener.local_addr()?
    ))?;
    let data =
        WorkbenchData { treebank, corpus: arguments.corpus, encoding: arguments.encoding.encoding };
    workbench::serve(listener, grammar, data, arguments.limits.to_limits())?;
    Ok(ExitCode::SUCCESS)
}
