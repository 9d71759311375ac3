//! `headward show`

use std::ops::Range;
use std::process::ExitCode;

use clap::ValueEnum;
use clap::builder::TypedValueParser;

use super::choices::create_choice_parser;
use super::options::{GrammarOptions, parse_span};
use super::output::{print_note, print_output};
use crate::engine::grammar::Grammar;
use crate::engine::tfs::Node;
use crate::engine::types::StringTable;
use crate::pipeline::{Options, Parser, Status};
use crate::tools::diagnose::{DefinitionKind, SentenceChart, find_named_structure, format_count};
use crate::tools::render::{Avm, AvmDetail, Figure, LATEX_FOOTER, LATEX_HEADER, format_latex_page};
use crate::{Error, Result};

const EXAMPLES: &str = "\
Examples:
  headward show subject_head
  headward show --sentence \"The dog sleeps.\" --span 0:2 --path CAT --format latex > dog.tex";

/// Draw the feature structure of a type, an entry, a rule or a parsed phrase
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("grammar_encoding", super::options::add_encoding_alias))]
pub struct ShowArguments {
    /// The name of an entry, a rule, another instance or a type, which are tried in this order
    #[arg(required_unless_present = "sentence", conflicts_with_all = ["sentence", "span", "reading"])]
    name: Option<String>,
    /// Try only this kind of name
    #[arg(long, conflicts_with = "sentence", value_parser = create_kind_parser())]
    kind: Option<DefinitionKind>,
    /// Show the sign of this sentence
    #[arg(short, long)]
    sentence: Option<String>,
    /// The one-based rank of the reading to show or, without a parse, of the edge [default: 1]
    #[arg(long, value_name = "N")]
    reading: Option<std::num::NonZeroUsize>,
    /// Show its phrase between these vertices; 0:2 is the first two tokens
    #[arg(long, value_name = "START:END", value_parser = parse_span)]
    span: Option<Range<u32>>,
    /// Show only the value at this path
    #[arg(short, long, value_name = "A.B.C", default_value = "", hide_default_value = true)]
    path: String,
    /// Also show the features whose values are unconstrained
    #[arg(long)]
    complete: bool,
    #[arg(short, long, value_enum, default_value_t = AvmFormat::Text)]
    format: AvmFormat,
    #[command(flatten)]
    grammar: GrammarOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum AvmFormat {
    Text,
    Svg,
    Latex,
}

fn create_kind_parser() -> impl TypedValueParser<Value = DefinitionKind> {
    use DefinitionKind::*;
    let choices = [("entry", Entry), ("rule", Rule), ("instance", Instance), ("type", Type)];
    create_choice_parser(choices, |kind| {
        (kind == Instance).then_some("A root, a label or a chart-mapping rule")
    })
}

impl ShowArguments {
    fn build_avm(&self, grammar: &Grammar, node: Node, strings: &StringTable) -> Result<Avm> {
        let value = grammar.parse_path(&self.path).and_then(|path| node.follow_path(&path));
        let value =
            value.ok_or_else(|| Error::new(format!("the structure has no path {}", self.path)))?;
        let detail = if self.complete { AvmDetail::Complete } else { AvmDetail::Informative };
        Ok(Avm::new(grammar, value, strings, detail))
    }

    fn build_named_avm(&self, grammar: &Grammar, name: &str) -> Result<Avm> {
        let kinds = DefinitionKind::ALL
            .into_iter()
            .filter(|&kind| self.kind.is_none_or(|requested_kind| requested_kind == kind));
        if let Some((structure, _)) =
            kinds.clone().find_map(|kind| find_named_structure(grammar, kind, name))
        {
            return self.build_avm(
                grammar,
                grammar.get_root_node(&structure),
                &grammar.create_string_table(),
            );
        }
        let names = kinds.flat_map(|kind| kind.list_names(grammar));
        let closest =
            names.min_by_key(|candidate| strsim::osa_distance(name, candidate)).unwrap_or_default();
        if closest == name {
            return Err(Error::new(format!("the structure of `{name}` is cyclic or too large")));
        }
        Err(Error::new(format!("the grammar has no `{name}`"))
            .with_help(format!("the closest name is `{closest}`")))
    }

    /// Draws the edge over `span` that has `rank`, counted from 1, by the size of its derivation.
    fn build_edge_avm(
        &self,
        parser: &Parser,
        sentence: &str,
        span: &Range<u32>,
        rank: usize,
    ) -> Result<Avm> {
        let mut chart = SentenceChart::new(parser, sentence, &Options::default())?;
        let edges = chart.list_edges(span, false)?;
        let count =
            format!("{} over {}:{}", format_count(edges.len(), "edge"), span.start, span.end);
        let create_error =
            || Error::new(format!("the sentence has no parse, and its chart has {count}"));
        let edge = *edges.get(rank - 1).ok_or_else(create_error)?;
        let avm = chart.with_sign(edge, |sign, tree| {
            let name =
                DefinitionKind::identify_step(sign.grammar, tree.label).unzip().1.unwrap_or("");
            print_note(format_args!(
                "The sentence has no parse. This is {name}, number {rank} of {count}."
            ));
            self.build_avm(sign.grammar, sign.parts()[0].node, sign.strings)
        });
        avm.ok_or_else(|| {
            Error::new(format!("edge {rank} of {count} fails with unrestricted signs"))
        })?
    }

    fn build_sentence_avm(&self, parser: &Parser, sentence: &str) -> Result<Avm> {
        let rank = self.reading.map_or(1, usize::from);
        let analysis =
            parser.parse_with(sentence, &Options { readings: rank, ..Options::default() });
        if let Some(span) = &self.span
            && matches!(analysis.status, Status::NoParse | Status::UnknownWord | Status::Partial)
        {
            return self.build_edge_avm(parser, sentence, span, rank);
        }
        let format_count_message = || {
            format!("the sentence has only {}", format_count(analysis.readings().len(), "reading"))
        };
        let reading = analysis
            .reading(rank - 1)
            .ok_or_else(|| Error::new(analysis.problem().unwrap_or_else(format_count_message)))?;
        let span = self.span.clone().unwrap_or(0..analysis.lattice.end_vertex);
        let avm = reading.with_sign(|sign| {
            let mut parts = sign.parts().iter();
            let part = parts.find(|part| (part.derivation.start..part.derivation.end) == span)?;
            Some(self.build_avm(sign.grammar, part.node, sign.strings))
        });
        let create_span_error = || {
            Err(Error::new(format!("the reading has no phrase over {}:{}", span.start, span.end)))
        };
        avm.flatten().unwrap_or_else(create_span_error)
    }
}

pub fn run(arguments: ShowArguments) -> Result<ExitCode> {
    let parser = arguments.grammar.load()?;
    let caption = arguments.name.as_deref().or(arguments.sentence.as_deref()).unwrap_or_default();
    let avm = match arguments.name {
        Some(_) => arguments.build_named_avm(parser.grammar(), caption)?,
        None => arguments.build_sentence_avm(&parser, caption)?,
    };
    let text = match arguments.format {
        AvmFormat::Text => avm.to_text(),
        AvmFormat::Svg => avm.to_svg().to_string(),
        AvmFormat::Latex => {
            [LATEX_HEADER, &format_latex_page(caption, &[avm.to_latex()]), LATEX_FOOTER].concat()
        }
    };
    print_output(&text)?;
    Ok(ExitCode::SUCCESS)
}
