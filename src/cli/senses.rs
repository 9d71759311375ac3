//! `headward senses`

mod arguments;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use itertools::Itertools;

pub use self::arguments::SensesArguments;
use self::arguments::{
    AnnotationArguments, ApplyListsArguments, EvalListsArguments, ListTrainingArguments,
    PseudoWordArguments, SensesCommand, ShowListsArguments, TrainListsArguments,
};
use super::output::{print_note, print_output};
use crate::formats::senseval::{SenseCorpus, SenseTask};
use crate::ml::decision_list::{self, DecisionList, DecisionListConfig, Estimator, EvidenceType};
use crate::senses::{annotation::annotate_tasks, experiment, figures, pseudo, report};
use crate::{Error, Result, files};

pub fn run(arguments: SensesArguments) -> Result<ExitCode> {
    let build_thread_pool = |training: &ListTrainingArguments| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(training.jobs.job_count().get())
            .build()
            .map_err(Error::new)
    };
    let output = match arguments.action {
        SensesCommand::Train(train) => build_thread_pool(&train.training)?.install(|| train.run()),
        SensesCommand::Eval(eval) => build_thread_pool(&eval.training)?.install(|| eval.run()),
        SensesCommand::Apply(apply) => apply.run(),
        SensesCommand::Show(show) => show.run(),
        SensesCommand::Pseudo(pseudo) => pseudo.run(),
    }?;
    print_output(&output)?;
    Ok(ExitCode::SUCCESS)
}

fn print_notes((tasks, warnings): (Vec<SenseTask>, Vec<String>)) -> Vec<SenseTask> {
    warnings.iter().for_each(|text| print_note(format_args!("note: {text}")));
    tasks
}

impl AnnotationArguments {
    fn annotate(&self, tasks: &mut [SenseTask]) -> Result<()> {
        if self.parse {
            annotate_tasks(&self.parser.load()?, tasks)?;
        } else if self.parser.grammar.is_some() || self.parser.model.is_some() {
            return Err(Error::new("--grammar and --model are for use with --parse"));
        }
        Ok(())
    }
}

impl ListTrainingArguments {
    fn load_tasks(&self) -> Result<Vec<SenseTask>> {
        let corpus = SenseCorpus::read(&self.data, self.encoding.encoding)?;
        let mut tasks = print_notes(corpus.into_labelled_tasks()?);
        if !self.dictionary_examples {
            tasks.iter_mut().for_each(|task| task.dictionary_examples.clear());
        }
        self.annotation.annotate(&mut tasks)?;
        Ok(tasks)
    }

    fn parse_evidence(&self, tasks: &[SenseTask]) -> Result<Vec<EvidenceType>> {
        let mut evidence = Vec::new();
        for name in &self.evidence {
            if name == "all" {
                evidence.extend(
                    EvidenceType::list_predefined()
                        .into_iter()
                        .filter(|evidence_type| evidence_type.is_supported_by(tasks)),
                );
                continue;
            }
            let evidence_type: EvidenceType = name.parse().map_err(Error::new)?;
            if !evidence_type.is_supported_by(tasks) {
                let message = format!("`{name}` needs tags or relations that the data lacks");
                return Err(Error::new(message).with_help("add them with --parse"));
            }
            evidence.push(evidence_type);
        }
        Ok(evidence.into_iter().unique_by(|evidence_type| evidence_type.name.clone()).collect())
    }

    fn build_config(
        &self,
        estimator: Estimator,
        tasks: &[SenseTask],
    ) -> Result<DecisionListConfig> {
        let estimator = match estimator {
            Estimator::Pruned { .. } => Estimator::Pruned { threshold: self.threshold },
            Estimator::LogOdds { .. } => Estimator::LogOdds { alpha: self.alpha },
            other => other,
        };
        let mut config = DecisionListConfig {
            estimator,
            evidence: self.parse_evidence(tasks)?,
            stemmer: self.stemmer,
        };
        if self.choose {
            let (evidence, accuracy) = experiment::select_evidence_types(tasks, &config);
            let names = evidence.iter().map(|evidence_type| &evidence_type.name).join(",");
            let name = estimator.name();
            print_note(format_args!(
                "{name}: {accuracy:.1}% in cross-validation with --evidence {names}"
            ));
            config.evidence = evidence;
        }
        Ok(config)
    }
}

impl TrainListsArguments {
    fn run(&self) -> Result<String> {
        files::validate_outputs(
            &[(&self.output, files::OutputKind::DecisionLists)],
            &self.training.data,
        )?;
        let tasks = self.training.load_tasks()?;
        let config = self.training.build_config(self.estimator, &tasks)?;
        let lists = tasks.iter().map(|task| DecisionList::train(task, &config)).collect_vec();
        DecisionList::save_all(&lists, &self.output)?;
        let format_line =
            |task: &SenseTask| format!("{}: {} instances\n", task.name, task.train.len());
        Ok(tasks.iter().map(format_line).collect())
    }
}

impl EvalListsArguments {
    fn run(&self) -> Result<String> {
        let tasks = self.training.load_tasks()?;
        let evaluate = |&estimator: &_| {
            experiment::evaluate_tasks(&tasks, &self.training.build_config(estimator, &tasks)?)
        };
        let evaluations: Vec<_> = self.estimator.iter().map(evaluate).try_collect()?;
        if let Some(directory) = &self.figures {
            write_file(
                directory,
                "reliability.svg",
                &figures::draw_reliability_diagram(&evaluations),
            )?;
            for task in evaluations.last().into_iter().flat_map(|evaluation| &evaluation.tasks) {
                let name = task.task.replace(
                    |character: char| !character.is_alphanumeric() && !".-".contains(character),
                    "_",
                );
                write_file(directory, &format!("priors-{name}.svg"), &figures::draw_priors(task))?;
            }
        }
        if !self.json {
            return Ok(report::format_tables(&evaluations));
        }
        evaluations
            .iter()
            .map(|evaluation| Ok(serde_json::to_string(evaluation).map_err(Error::new)? + "\n"))
            .collect()
    }
}

fn write_file(directory: &Path, name: &str, text: &str) -> Result<()> {
    std::fs::create_dir_all(directory).map_err(|cause| Error::io(directory, cause))?;
    files::write_atomically(&directory.join(name), text.as_bytes())
}

/// Returns the lists in `source`, or only the one for `task`.
fn read_lists(source: &crate::error::Source, task: Option<&str>) -> Result<Vec<DecisionList>> {
    let mut lists = decision_list::read_lists(source)?;
    let names = lists.iter().map(|list| &list.name).join(", ");
    lists.retain(|list| task.is_none_or(|task| task == list.name));
    match task {
        Some(task) if lists.is_empty() => {
            Err(Error::new(format!("{} has no list for `{task}`, only for {names}", source.name)))
        }
        _ => Ok(lists),
    }
}

impl ApplyListsArguments {
    fn run(&self) -> Result<String> {
        let lists = read_lists(&files::read_utf8(&self.lists)?, self.task.as_deref())?;
        let mut corpus = SenseCorpus::read(&self.input, self.encoding.encoding)?;
        if self.input.is_empty() {
            let mut bytes = Vec::new();
            std::io::copy(&mut std::io::stdin(), &mut bytes)?;
            corpus.add_source(files::decode("stdin", &bytes, self.encoding.encoding)?, false)?;
        }
        let mut tasks = print_notes(corpus.into_tasks()?);
        for task in &mut tasks {
            task.dictionary_examples.clear();
            if !task.test.is_empty() {
                task.train = std::mem::take(&mut task.test);
            }
        }
        self.annotation.annotate(&mut tasks)?;
        let mut tokens =
            tasks.iter().flat_map(|task| &task.train).flat_map(|instance| &instance.tokens);
        let is_unannotated = !self.annotation.parse && tokens.all(|token| token.tag.is_none());
        if let Some(list) = lists.iter().find(|list| is_unannotated && list.needs_annotation()) {
            let message = format!("the list for `{}` needs tags or relations", list.name);
            return Err(Error::new(message).with_help("add them with --parse"));
        }
        let mut output = String::new();
        for task in tasks {
            for instance in &task.train {
                let (tokens, target) = (&instance.tokens, instance.target);
                let task_list =
                    lists.iter().find(|list| self.task.is_some() || list.name == task.name);
                let decision = match task_list {
                    Some(list) => list.decide(tokens, target),
                    None => decision_list::decide_by_form(&lists, tokens, target),
                };
                if task_list.is_none() && decision.is_none() {
                    let word = &tokens[target].text;
                    let location = format!("{} {}", task.name, instance.id);
                    print_note(format_args!(
                        "note: {location}: no list has `{word}`; name one with --task"
                    ));
                }
                output += &self.format_decision(&task.name, &instance.id, decision);
            }
        }
        Ok(output)
    }

    fn format_decision(
        &self,
        task_name: &str,
        id: &str,
        decision: Option<decision_list::SenseDecision>,
    ) -> String {
        match decision {
            _ if self.json => {
                let object = serde_json::json!({
                    "task": decision.map_or(task_name, |decision| decision.task),
                    "id": id,
                    "sense": decision.map(|decision| decision.sense),
                    "probability": decision.map(|decision| decision.probability),
                    "rule": decision.map(|decision| decision.rank),
                    "evidence": decision.map(|decision| decision.evidence),
                });
                format!("{object}\n")
            }
            Some(decision_list::SenseDecision { task, sense, probability, rank, evidence }) => {
                format!("{task}\t{id}\t{sense}\t{probability:.4}\t{rank}\t{evidence}\n")
            }
            None => format!("{task_name}\t{id}\t\t\t\t\n"),
        }
    }
}

impl ShowListsArguments {
    fn run(&self) -> Result<String> {
        let source = files::read_text(&self.lists, self.encoding.encoding)?;
        let lists = read_lists(&source, self.task.as_deref())?;
        let format_summary =
            |list| decision_list::write_summary(list, self.sense.as_deref(), self.top);
        Ok(lists.iter().map(format_summary).join("\n"))
    }
}

impl PseudoWordArguments {
    fn run(&self) -> Result<String> {
        let paths: Vec<_> = self
            .corpus
            .iter()
            .map(|path| files::list_files_recursively(path))
            .flatten_ok()
            .try_collect()?;
        let read_source = |path: &PathBuf| files::read_text(path, self.encoding.encoding);
        let sources: Vec<_> = paths.iter().map(read_source).try_collect()?;
        let sentences = sources.iter().flat_map(|source| source.text.lines()).collect_vec();
        let (train_count, test_count) = (self.train as usize, self.test as usize);
        let sampling = pseudo::SamplingConfig { train_count, test_count, seed: self.seed };
        let build_task = |words: &String| {
            let words = files::normalize(words);
            pseudo::build_pseudo_word(
                &sentences,
                &words.split('/').map(str::trim).collect_vec(),
                sampling,
            )
        };
        let tasks: Vec<_> = self.words.iter().map(build_task).try_collect()?;
        let mut output = String::new();
        for pseudo::PseudoWord { name, train, test } in tasks {
            write_file(&self.output, &format!("{name}.train.tsv"), &train.concat())?;
            write_file(&self.output, &format!("{name}.test.tsv"), &test.concat())?;
            output += &format!("{name}: {} to train on, {} to test on\n", train.len(), test.len());
        }
        Ok(output)
    }
}
