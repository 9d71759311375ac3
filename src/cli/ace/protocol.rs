//! Formats the response to a sentence as ACE does: plain lines, or S-expressions for \[incr tsdb()\].

use std::path::Path;

use itertools::Itertools;

use super::forest::{ForestEdge, list_forest_edges};
use crate::engine::grammar::Grammar;
use crate::engine::lexical::{InputToken, Lattice};
use crate::formats::corpus::Tree;
use crate::formats::mrs::Quoted;
use crate::pipeline::{Analysis, Form, FullForest, Reading, ReadingStream, Status, UdfWriter};
use crate::tools::regression::record_tokens;

#[derive(clap::Args)]
pub struct ResponseOptions {
    /// Print S-expressions for [incr tsdb()]
    #[arg(long)]
    pub tsdb_stdout: bool,
    /// Print notes on the run and on each sentence
    #[arg(long)]
    pub tsdb_notes: bool,
    /// Give trees with node labels
    #[arg(long)]
    report_labels: bool,
    /// Put the root condition on top of each derivation
    #[arg(long)]
    pub rooted_derivations: bool,
    /// Add types to lexical entries, or with =all to rules too
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "entries")]
    #[arg(value_name = "WHICH", value_parser = ["entries", "all"], ignore_case = true)]
    udx: Option<String>,
    /// Print each reading's probability
    #[arg(long)]
    pub show_probability: bool,
    /// Print each predication on its own line
    #[arg(short = 'f')]
    indent: bool,
    /// Print only MRSs, and no derivations
    #[arg(short = 'T')]
    no_trees: bool,
    /// Print no results
    #[arg(short = 'R')]
    pub no_results: bool,
    /// Do not repeat a sentence that is parsed
    #[arg(short)]
    quiet: bool,
    /// With -E, print each token's character span
    #[arg(short = 'v', action = clap::ArgAction::Count)]
    verbosity: u8,
}

impl ResponseOptions {
    pub fn format_run_note(&self, grammar: &Grammar, path: &Path) -> String {
        if !self.tsdb_notes && !self.tsdb_stdout {
            return String::new();
        }
        let lexical_rule_count = grammar.rules().filter(|(_, rule)| rule.is_lexical).count();
        format!(
            "NOTE: tsdb run: (:application . \"headward-ace\") (:platform . \"headward {}\") \
             (:grammar . {}) (:avms . {}) (:lexicon . {}) (:lrules . {lexical_rule_count}) (:rules . {})\n",
            env!("CARGO_PKG_VERSION"),
            Quoted(&path.display().to_string()),
            grammar.hierarchy().type_count(),
            grammar.entries().len(),
            grammar.rules().count() - lexical_rule_count,
        )
    }

    /// Returns the response to a sentence in the given `form`. Two blank lines end it, except
    /// under `-R`.
    pub fn format_response(
        &self,
        analysis: &Analysis,
        readings: ReadingStream,
        form: Form,
    ) -> String {
        let mut writer = UdfWriter::default();
        writer.with_entry_types = self.udx.is_some();
        writer.with_rule_types =
            self.udx.as_ref().is_some_and(|udx| udx.eq_ignore_ascii_case("all"));
        if self.tsdb_stdout {
            return format!(
                "{} (:results . ({})) (:readings . {}) (:pedges . {}) {}\n\n\n",
                format_token_fields(&analysis.lattice),
                readings.map(|reading| self.format_tsdb_result(reading, &mut writer)).join(" "),
                analysis.readings().len(),
                analysis.edges,
                format_cost_fields(analysis),
            );
        }
        let notes = match self.tsdb_notes {
            true => format!("NOTE: tsdb parse: {}\n", format_cost_fields(analysis)),
            false => String::new(),
        };
        if self.no_results {
            return notes;
        }
        let input = match form {
            Form::Yy | Form::YyWithoutRules => "(yy mode)".to_owned(),
            Form::Text | Form::Tokenized => analysis.input.replace('\n', " "),
        };
        let mut response = match analysis.best() {
            None => format!("SKIP: {input}\n"),
            Some(_) if self.quiet => String::new(),
            Some(_) => format!("SENT: {input}\n"),
        };
        response.extend(readings.map(|reading| self.format_plain_result(reading, &mut writer)));
        response + &notes + "\n\n"
    }

    /// Returns the response of `-O` or `--itsdb-forest`, and a note for standard error.
    pub fn format_forest(&self, full: &mut FullForest) -> (String, Option<String>) {
        let (edges, analysis) = (list_forest_edges(full), &full.analysis);
        if self.tsdb_stdout {
            let response = format!(
                "{} (:chart . ({})) (:readings . 0) (:pedges . {}) {}\n\n\n",
                format_token_fields(&analysis.lattice),
                edges.iter().map(ForestEdge::format_tsdb).join(" "),
                analysis.edges,
                format_cost_fields(analysis),
            );
            return (response, None);
        }
        let lines: String = edges.iter().map(ForestEdge::format_line).collect();
        let note = analysis.problem().unwrap_or(format!("a forest of {} edges", edges.len()));
        (lines + "\n\n", Some(note))
    }

    /// Returns the response of `-E` to `line`, whose `tokens` are `None` if it was skipped.
    pub fn format_tokens(&self, line: &str, tokens: Option<&[InputToken]>) -> String {
        let format_token = |InputToken { form, characters, .. }: &InputToken| match self.verbosity {
            0 => form.clone(),
            _ => format!("{form}<{}:{}>", characters.start, characters.end),
        };
        match tokens {
            _ if self.no_results => String::new(),
            Some(tokens) => tokens.iter().map(format_token).join(" ") + "\n\n\n",
            None => format!("SKIP: {line}\n\n\n"),
        }
    }

    /// Returns the note about `analysis` for standard error.
    pub fn format_note(&self, analysis: &Analysis) -> Option<String> {
        let (reading_count, edge_count) = (analysis.readings().len(), analysis.edges);
        match analysis.problem() {
            _ if self.tsdb_stdout => None,
            Some(problem) => Some(format!("{reading_count} readings, {problem}")),
            None => Some(format!("{reading_count} readings, added {edge_count} edges to chart")),
        }
    }

    fn format_plain_result(&self, reading: Reading, writer: &mut UdfWriter) -> String {
        let probability = reading.probability().filter(|_| self.show_probability);
        // It is a note, because PyDelphin treats any other line as a result.
        let prefix = if self.tsdb_notes { "NOTE: " } else { "" };
        let mut lines = probability
            .map(|probability| format!("{prefix}probability = {probability:.6}\n"))
            .unwrap_or_default();
        let (mrs, tree) = self.format_mrs_and_tree(reading, self.indent);
        lines += &mrs;
        if !self.no_trees {
            lines += " ; ";
            lines += &tree.unwrap_or_else(|| self.format_derivation(reading, writer));
        }
        lines + "\n"
    }

    fn format_tsdb_result(&self, reading: Reading, writer: &mut UdfWriter) -> String {
        let (mrs, tree) = self.format_mrs_and_tree(reading, false);
        let probability =
            reading.probability().map(|probability| format!(" (:probability . {probability:.6})"));
        format!(
            "((:result-id . {}) (:derivation . {}) (:mrs . {}){} (:flags . ((:ascore . {:.6}){})))",
            reading.rank(),
            Quoted(&self.format_derivation(reading, writer)),
            Quoted(&mrs),
            tree.map(|tree| format!(" (:tree . {})", Quoted(&tree))).unwrap_or_default(),
            reading.get_node_score(reading.derivation()),
            probability.unwrap_or_default(),
        )
    }

    fn format_mrs_and_tree(&self, reading: Reading, indent: bool) -> (String, Option<String>) {
        let texts = reading.with_sign(|sign| {
            let mrs = reading.analysis().parser().semantics().extract_mrs(sign).unwrap_or_default();
            let mrs = if indent { format!("{mrs:#}") } else { mrs.to_string() };
            (mrs, self.report_labels.then(|| format_quoted_tree(&reading.ace_labelled_tree())))
        });
        texts.unwrap_or_default()
    }

    fn format_derivation(&self, reading: Reading, writer: &mut UdfWriter) -> String {
        let mut text = String::new();
        writer.write(reading, &mut text);
        match reading.root().filter(|_| self.rooted_derivations) {
            Some(root) => format!("({root} {text})"),
            None => text,
        }
    }
}

fn format_cost_fields(analysis: &Analysis) -> String {
    let milliseconds = analysis.time.as_millis();
    let error = analysis
        .problem()
        .filter(|_| analysis.error.is_some() || analysis.status != Status::NoParse);
    let error = error.map(|error| format!(" (:error . {})", Quoted(&error))).unwrap_or_default();
    format!("(:total . {milliseconds}) (:treal . {milliseconds}) (:tcpu . {milliseconds}){error}")
}

/// Returns the fields that list the tokens before and after token mapping.
fn format_token_fields(lattice: &Lattice) -> String {
    let [input_tokens, mapped_tokens] = record_tokens(lattice);
    format!(
        "(:ninputs . {}) (:p-input . {}) (:ntokens . {}) (:p-tokens . {})",
        input_tokens.count.unwrap_or_default(),
        Quoted(&input_tokens.text),
        mapped_tokens.count.unwrap_or_default(),
        Quoted(&mapped_tokens.text),
    )
}

fn format_quoted_tree(tree: &Tree) -> String {
    let content = match &tree.word {
        Some(word) => format!("({})", Quoted(word)),
        None => tree.children.iter().map(format_quoted_tree).join(" "),
    };
    format!("({} {content})", Quoted(&tree.label))
}
