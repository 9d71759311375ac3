//! Collects sense-tagged tasks from files and directories of any supported format.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::instance::{SenseInstance, SenseTask};
use super::{senseval1, senseval2, table};
use crate::error::{Error, Result, Source};
use crate::files::{self, Encoding};

/// The tasks that have been read, and warnings about omitted data.
#[derive(Debug, Default)]
pub struct SenseCorpus {
    tasks: IndexMap<String, SenseTask, FxBuildHasher>,
    keys: Vec<Source>,
    warnings: Vec<String>,
}

impl SenseCorpus {
    /// Reads Senseval-1 directories, files, and directories of files.
    ///
    /// A file holds test instances if its name says so, as in `bank.test.tsv`, or if it lies in a
    /// directory `test` below one of `paths`. A file `*.key` holds Senseval-2 answers.
    pub fn read(paths: &[PathBuf], encoding: &'static Encoding) -> Result<Self> {
        let mut corpus = Self::default();
        for path in paths {
            if senseval1::has_layout(path) {
                for task in senseval1::read_tasks(path, encoding, &mut corpus.warnings)? {
                    let existing = corpus.get_or_create_task(&task.name);
                    existing.train.extend(task.train);
                    existing.dictionary_examples.extend(task.dictionary_examples);
                    existing.test.extend(task.test);
                }
                continue;
            }
            for file in files::list_files_recursively(path)? {
                let directories = file.strip_prefix(path).ok().and_then(Path::parent);
                let is_in_test_directory = directories
                    .into_iter()
                    .flatten()
                    .any(|directory| directory.eq_ignore_ascii_case("test"));
                corpus.add_source(files::read_text(&file, encoding)?, is_in_test_directory)?;
            }
        }
        Ok(corpus)
    }

    /// Adds the instances of `source`. Its file name gives a table's task, and may mark test data.
    pub fn add_source(&mut self, source: Source, is_test: bool) -> Result<()> {
        let file = Path::new(&*source.name).file_name().unwrap_or_default().to_string_lossy();
        let name = file.split('.').next().unwrap_or_default();
        let has_name_part =
            |word: &str| file.split('.').skip(1).any(|part| part.eq_ignore_ascii_case(word));
        if has_name_part("key") {
            self.keys.push(source);
            return Ok(());
        }
        let instances = match senseval2::is_xml(&source.text) {
            true => senseval2::read_instances(&source, name)?,
            false => table::read_instances(&source, name)?
                .into_iter()
                .map(|instance| (name.to_owned(), instance))
                .collect(),
        };
        if instances.is_empty() {
            self.warnings.push(format!("{} holds no instances", source.name));
        }
        let is_test = is_test || has_name_part("test") || name.eq_ignore_ascii_case("test");
        for (name, instance) in instances {
            let task = self.get_or_create_task(&name);
            if is_test { &mut task.test } else { &mut task.train }.push(instance);
        }
        Ok(())
    }

    fn get_or_create_task(&mut self, name: &str) -> &mut SenseTask {
        // `train.tsv` and `test.tsv` are the two parts of one task.
        let name = if name.eq_ignore_ascii_case("test") { "train" } else { name };
        let create_task = || SenseTask { name: name.to_owned(), ..SenseTask::default() };
        self.tasks.entry(name.to_owned()).or_insert_with(create_task)
    }

    /// Returns the tasks with all their instances, labelled or not, and the warnings.
    pub fn into_tasks(mut self) -> Result<(Vec<SenseTask>, Vec<String>)> {
        for key in &self.keys {
            senseval2::apply_key(key, &mut self.tasks)?;
        }
        Ok((self.tasks.into_values().collect(), self.warnings))
    }

    /// Returns the tasks that have training data, with only their labelled instances, and the
    /// warnings.
    pub fn into_labelled_tasks(self) -> Result<(Vec<SenseTask>, Vec<String>)> {
        let (mut tasks, mut warnings) = self.into_tasks()?;
        let (mut unlabelled, mut untrained) = (Vec::new(), Vec::new());
        tasks.retain_mut(|task| {
            let instance_count = task.train.len() + task.test.len();
            let has_sense = |instance: &SenseInstance| !instance.senses.is_empty();
            task.train.retain(has_sense);
            task.test.retain(has_sense);
            let unlabelled_count = instance_count - task.train.len() - task.test.len();
            if task.train.is_empty() {
                untrained.push(task.name.clone());
            } else if unlabelled_count > 0 {
                unlabelled.push(format!("{} {unlabelled_count}", task.name));
            }
            !task.train.is_empty()
        });
        if tasks.is_empty() {
            return Err(Error::new("there are no training instances with a sense").with_help(
                "a row of a table is a sense, a tab, and a sentence with a [[word]] marked",
            ));
        }
        for (names, description) in
            [(untrained, "tasks without training data"), (unlabelled, "instances without a sense")]
        {
            if !names.is_empty() {
                warnings.push(format!("left out {description}: {}", names.join(", ")));
            }
        }
        Ok((tasks, warnings))
    }
}
