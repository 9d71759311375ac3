//! `headward-ace -e`: what ACE prints for an MRS.

use std::num::NonZeroUsize;

use itertools::Itertools;

use super::protocol::ResponseOptions;
use crate::Result;
use crate::cli::output::{print_note, print_output};
use crate::engine::generator::Realization;
use crate::formats::mrs::{Mrs, Quoted, normalize_predicate};
use crate::formats::tsdb::Udf;
use crate::pipeline::{Generation, GenerationOptions, Generator, MrsReader, parallel_map_ordered};

#[derive(clap::Args)]
pub struct RealizationOptions {
    /// Generate from MRSs
    #[arg(short = 'e')]
    pub generate: bool,
    /// With -e, print each derivation
    #[arg(long)]
    show_realization_trees: bool,
    /// With -e, print the MRS of each realisation
    #[arg(long)]
    show_realization_mrses: bool,
}

pub struct GenerationSession<'a> {
    pub generator: Generator,
    pub options: GenerationOptions,
    pub realization_options: &'a RealizationOptions,
    pub response_options: &'a ResponseOptions,
}

impl GenerationSession<'_> {
    /// Answers each MRS of `reader`. Returns how many had a realisation, and how many there were.
    pub fn run(&self, reader: MrsReader, job_count: NonZeroUsize) -> Result<(usize, usize)> {
        let (mut realized_count, mut input_count) = (0, 0);
        let generate = |(): &mut (), input: Result<Result<Mrs>>| {
            Ok(input?.map_or_else(Generation::from, |mrs| self.generate(&mrs)))
        };
        parallel_map_ordered(
            job_count,
            reader,
            || (),
            generate,
            |generation: Result<Generation>| {
                let generation = generation?;
                let Generation { realizations, edge_count, .. } = &generation;
                if !self.response_options.tsdb_stdout {
                    let problem =
                        generation.describe_problem().map(|problem| format!("; {problem}"));
                    print_note(format_args!(
                        "NOTE: {edge_count} passive edges in final generation chart{} [{} results]",
                        problem.unwrap_or_default(),
                        realizations.len(),
                    ));
                }
                realized_count += usize::from(!realizations.is_empty());
                input_count += 1;
                print_output(&self.format_response(&generation))
            },
        )?;
        Ok((realized_count, input_count))
    }

    /// Under a SEM-I, ACE rejects each realisation that has specialised a predicate. They are dropped
    /// here too, unless there are no others.
    fn generate(&self, mrs: &Mrs) -> Generation {
        let mut generation = self.generator.generate_with(mrs, &self.options);
        let count_predicates = |mrs: &Mrs| {
            mrs.predications
                .iter()
                .map(|predication| normalize_predicate(&predication.predicate))
                .counts()
        };
        let expected = count_predicates(mrs);
        let is_exact = |realization: &Realization| {
            let actual = count_predicates(&realization.mrs);
            expected.iter().all(|(name, count)| actual.get(name) >= Some(count))
        };
        let (config, realizations) =
            (self.generator.parser().grammar().config(), &mut generation.realizations);
        if config.semantic_interface.value.first().is_some() && realizations.iter().any(is_exact) {
            realizations.retain(is_exact);
            let total: f64 = realizations.iter().filter_map(|kept| kept.probability).sum();
            realizations
                .iter_mut()
                .flat_map(|kept| &mut kept.probability)
                .for_each(|value| *value /= total);
        }
        generation
    }

    fn format_response(&self, generation: &Generation) -> String {
        let Generation { realizations, edge_count, time, .. } = generation;
        let time = time.as_millis();
        let error =
            generation.describe_problem().map(|text| format!(" (:error . {})", Quoted(&text)));
        let costs = format!(
            "(:readings . {}) (:pedges . {edge_count}) (:total . {time}) (:treal . {time}) \
             (:tcpu . {time}){}",
            realizations.len(),
            error.unwrap_or_default(),
        );
        if self.response_options.tsdb_stdout {
            let mut results = (0..).zip(realizations).map(|pair| self.format_tsdb_result(pair));
            return format!("(:results . ({})) {costs}\n\n", results.join(" "));
        }
        let shown = realizations.iter().filter(|_| !self.response_options.no_results);
        let mut response = shown.map(|realization| self.format_plain_result(realization)).join("");
        if self.response_options.tsdb_notes {
            response += &format!("NOTE: tsdb parse: {costs}\n");
        }
        response + "\n"
    }

    fn format_derivation(&self, Realization { derivation, .. }: &Realization) -> String {
        let root = derivation.root.clone().filter(|_| self.response_options.rooted_derivations);
        Udf { root, top: derivation.top.clone() }.to_string()
    }

    fn format_plain_result(&self, realization: &Realization) -> String {
        let mut lines = String::new();
        if let Some(probability) =
            realization.probability.filter(|_| self.response_options.show_probability)
        {
            // As a note, since PyDelphin takes any other line for a result.
            let prefix = if self.response_options.tsdb_notes { "NOTE: " } else { "" };
            lines += &format!("{prefix}probability = {probability:.6}\n");
        }
        lines += &format!("{}\n", realization.text);
        if self.realization_options.show_realization_trees {
            lines += &format!("DTREE = {}\n", self.format_derivation(realization));
        }
        if self.realization_options.show_realization_mrses {
            lines += &format!("MRS = {}\n", realization.mrs);
        }
        lines
    }

    fn format_tsdb_result(&self, (id, realization): (usize, &Realization)) -> String {
        format!(
            "((:result-id . {id}) (:derivation . {}) (:surface . {}) (:mrs . {}) (:score . {:.6}))",
            Quoted(&self.format_derivation(realization)),
            Quoted(&realization.text),
            Quoted(&realization.mrs.to_string()),
            realization.score,
        )
    }
}
