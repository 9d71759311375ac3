//! Formats the analysis of a sentence for each value of `--format`.

use std::fmt::Display;

use clap::ValueEnum;
use itertools::Itertools;

use crate::formats::mrs::SemanticFormat;
use crate::pipeline::{Analysis, Parser, Reading, ReadingStream, Status, UdfWriter};
use crate::tools::render::{
    ArgumentGraph, Figure, LATEX_FOOTER, LATEX_HEADER, Svg, format_latex_page, sanitize_text,
};
use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum OutputFormat {
    /// A tree, an argument structure and a probability, for reading
    Pretty,
    /// Penn brackets, one tree a line; node labels for a grammar that declares no brackets
    Brackets,
    /// Argument structures
    Arguments,
    /// Universal Dependencies
    Conllu,
    /// Derivations in UDF, one a line
    Derivation,
    /// SimpleMRS, one a line
    Mrs,
    /// MRS-JSON, one a line
    MrsJson,
    /// SimpleDMRS, one a line
    Dmrs,
    /// DMRS-JSON, one a line
    DmrsJson,
    /// Elementary Dependency Structures, one a line
    Eds,
    /// EDS-JSON, one a line
    EdsJson,
    /// One object for each sentence, with all that the grammar supplies
    Jsonl,
    /// One image of all trees and argument graphs
    Svg,
    /// A LaTeX document with a page for each reading
    Latex,
}

/// The position of a sentence in the output.
#[derive(Clone, Copy)]
pub struct OutputPosition {
    /// Counted from 1.
    pub sentence_number: usize,
    /// Whether more than one reading was requested.
    pub allows_multiple_readings: bool,
}

pub enum SentenceOutput {
    Text(String),
    /// An SVG file holds one image, so these are stacked at the end.
    Image(Svg),
}

impl OutputFormat {
    fn to_semantic_format(self) -> Option<SemanticFormat> {
        SemanticFormat::from_name(self.to_possible_value()?.get_name())
    }

    /// Returns the line for a sentence without a reading, if a reading takes one line.
    pub fn get_placeholder_line(self) -> Option<&'static str> {
        match self {
            Self::Brackets => Some("(())"),
            Self::Derivation | Self::Mrs | Self::Dmrs | Self::Eds => Some(""),
            Self::MrsJson | Self::DmrsJson | Self::EdsJson => Some("null"),
            _ => None,
        }
    }

    /// Returns an error if the grammar of `parser` cannot supply this format.
    pub fn validate_grammar(self, parser: &Parser) -> Result<()> {
        let needs_mrs = self.to_semantic_format().is_some();
        if !needs_mrs && !matches!(self, Self::Arguments | Self::Derivation) {
            parser.ranker().conversion_model()?;
        }
        let cause = match self {
            _ if needs_mrs && !parser.semantics().has_mrs() => "builds no MRS",
            Self::Arguments if !parser.semantics().has_arguments() => {
                "builds neither argument structures nor MRS"
            }
            Self::Conllu if !parser.has_dependencies() => "declares no conversion to dependencies",
            _ => return Ok(()),
        };
        Err(Error::new(format!("this grammar {cause}"))
            .with_help("--format jsonl gives all that it supplies"))
    }

    /// Returns the text before the first sentence and the text after the last.
    pub fn get_header_and_footer(self) -> (&'static str, &'static str) {
        if self == Self::Latex { (LATEX_HEADER, LATEX_FOOTER) } else { ("", "") }
    }

    pub fn format_analysis(
        self,
        analysis: &Analysis,
        readings: ReadingStream,
        position: OutputPosition,
    ) -> SentenceOutput {
        let placeholder = self.get_placeholder_line().unwrap_or_default();
        SentenceOutput::Text(match self {
            Self::Jsonl => analysis.to_json_with(readings) + "\n",
            Self::Brackets => {
                position.format_lines(readings, placeholder, |reading| Some(reading.tree()))
            }
            Self::Derivation => {
                let mut writer = UdfWriter::default();
                position
                    .write_lines(readings, placeholder, |reading, text| writer.write(reading, text))
            }
            Self::Mrs | Self::MrsJson | Self::Dmrs | Self::DmrsJson | Self::Eds | Self::EdsJson => {
                let format = self.to_semantic_format();
                position.format_lines(readings, placeholder, |reading| {
                    Some(format?.encode_mrs(&reading.mrs()?))
                })
            }
            Self::Conllu => analysis.to_conllu_with(
                readings,
                position.sentence_number,
                position.allows_multiple_readings,
            ),
            Self::Arguments => format_arguments(analysis, readings),
            Self::Pretty => {
                let figures: String = readings.map(|reading| reading.to_text() + "\n").collect();
                format!("{}\n\n{figures}", analysis.format_caption())
            }
            Self::Latex if analysis.best().is_none() => {
                format_latex_page(&analysis.format_caption(), &[])
            }
            Self::Latex => readings.map(|reading| reading.to_latex()).collect(),
            Self::Svg => {
                let caption = std::iter::once(Svg::from_caption(&analysis.format_caption()));
                return SentenceOutput::Image(Svg::stack_vertically(
                    caption.chain(readings.map(|reading| reading.to_svg())),
                ));
            }
        })
    }

    /// Returns a note for standard error with the information that the format cannot represent.
    pub fn format_note(self, analysis: &Analysis) -> Option<String> {
        let is_blank = analysis.input.trim().is_empty();
        if is_blank || matches!(self, Self::Jsonl | Self::Pretty | Self::Conllu) {
            return None;
        }
        let repairs = analysis.best().map(Reading::repairs).filter(|repairs| !repairs.is_empty());
        let count = analysis.count.as_ref().filter(|_| analysis.status == Status::Ok);
        let notes = [
            analysis.problem(),
            repairs.map(|repairs| format!("repaired by {}", repairs.join(", "))),
            count.map(|count| format!("readings: {count}")),
        ];
        let notes = notes.into_iter().flatten().join("; ");
        (!notes.is_empty()).then(|| sanitize_text(&format!("{:.80}: {notes}", analysis.input)))
    }
}

impl OutputPosition {
    fn format_lines<T: Display>(
        self,
        readings: ReadingStream,
        placeholder: &str,
        format_line: impl Fn(Reading) -> Option<T>,
    ) -> String {
        self.write_lines(readings, placeholder, |reading, text| match format_line(reading) {
            Some(line) => *text += &line.to_string(),
            None => *text += placeholder,
        })
    }

    /// A sentence without a reading still gets a line, so that output and input stay aligned.
    /// Where sentences may have several lines, a blank one separates them.
    fn write_lines(
        self,
        readings: ReadingStream,
        placeholder: &str,
        mut write: impl FnMut(Reading, &mut String),
    ) -> String {
        let separator =
            if self.allows_multiple_readings && self.sentence_number > 1 { "\n" } else { "" };
        let mut text = separator.to_owned();
        for reading in readings {
            write(reading, &mut text);
            text.push('\n');
        }
        if text == separator {
            text.extend([placeholder, "\n"]);
        }
        text
    }
}

fn join_lines(sentence: &str) -> String {
    sanitize_text(&sentence.split_whitespace().join(" "))
}

fn format_arguments(analysis: &Analysis, readings: ReadingStream) -> String {
    let format_graph =
        |structure| ArgumentGraph { structure: &structure, tokens: &analysis.tokens }.to_text();
    let graphs = readings.filter_map(Reading::arguments).map(format_graph).join("\n");
    format!("# {}\n{graphs}\n", join_lines(&analysis.input))
}
