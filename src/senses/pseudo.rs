//! Pseudo-words: several words replaced by one placeholder, whose senses are the original words.

use itertools::Itertools;

use crate::formats::senseval::{TARGET_END, TARGET_START};
use crate::{Error, Result};

/// A task as the rows of two plain tables.
#[derive(Clone, Debug, PartialEq)]
pub struct PseudoWord {
    pub name: String,
    pub train: Vec<String>,
    pub test: Vec<String>,
}

/// The maximum instance counts and the random seed.
#[derive(Clone, Copy, Debug)]
pub struct SamplingConfig {
    pub train_count: usize,
    pub test_count: usize,
    pub seed: u64,
}

/// Samples equally many instances of each of `words` from space-separated `sentences`.
///
/// A sentence is used once, however often it occurs, so that no test sentence is trained on. If a
/// word is too rare, both tables shrink in proportion.
pub fn build_pseudo_word(
    sentences: &[&str],
    words: &[&str],
    config: SamplingConfig,
) -> Result<PseudoWord> {
    if words.len() < 2 || !words.iter().all_unique() {
        return Err(Error::new(format!(
            "`{}` is not two or more different words",
            words.join("/")
        )));
    }
    let mut rng = fastrand::Rng::with_seed(config.seed);
    let placeholder = words.join("_").replace(|character: char| !character.is_alphanumeric(), "_");
    let mut rows = vec![Vec::new(); words.len()];
    for sentence in sentences.iter().unique() {
        let tokens = sentence.split_whitespace().collect_vec();
        let find_word = |index: usize| words.iter().position(|word| *word == tokens[index]);
        let occurrences = (0..tokens.len()).filter_map(|index| Some((index, find_word(index)?)));
        let Some((target, word)) = rng.choice(occurrences.collect_vec()) else { continue };
        let format_token = |index: usize| match find_word(index) {
            Some(_) if index == target => format!("{TARGET_START}{placeholder}{TARGET_END}"),
            // Other occurrences are masked too, because they would reveal the sense.
            Some(_) => placeholder.clone(),
            None => tokens[index].replace('[', "[ ").replace('<', "< "),
        };
        rows[word].push(format!(
            "{}\t{}\n",
            words[word],
            (0..tokens.len()).map(format_token).join(" ")
        ));
    }
    if let Some((word, rows)) = words.iter().zip(&rows).find(|(_, rows)| rows.len() < 2) {
        let message = format!("`{word}` is in {} sentences, too few to train and test", rows.len());
        return Err(
            Error::new(message).with_help("the words of the corpus must be set off by spaces")
        );
    }
    let requested_count = config.train_count.saturating_add(config.test_count);
    let count_per_word =
        rows.iter().map(Vec::len).fold(requested_count / words.len(), usize::min).max(2);
    let train_ratio = config.train_count as f64 / requested_count as f64;
    let train_count =
        ((count_per_word as f64 * train_ratio).round() as usize).clamp(1, count_per_word - 1);
    let mut task = PseudoWord { name: placeholder, train: Vec::new(), test: Vec::new() };
    for mut rows in rows {
        rng.shuffle(&mut rows);
        task.test.extend(rows.drain(train_count..count_per_word));
        task.train.extend(rows.drain(..train_count));
    }
    rng.shuffle(&mut task.train);
    rng.shuffle(&mut task.test);
    Ok(task)
}
