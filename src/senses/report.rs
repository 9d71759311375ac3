//! Formats evaluations as the paper's tables.

use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::experiment::{FOLD_COUNT, SenseEvaluation, compute_mean};

/// Returns the accuracy of each task with one column per evaluation, and the mean of each prior.
/// All `evaluations` must have the same tasks.
pub fn format_tables(evaluations: &[SenseEvaluation]) -> String {
    let Some(first) = evaluations.first() else { return String::new() };
    let mut text =
        String::from("Accuracy in percent (and its distance from the expected accuracy)\n\n");
    text += &format_accuracy_table(first, evaluations);
    if first.tasks.iter().any(|task| task.cross_validated) {
        text += &format!("* no test instances: {FOLD_COUNT}-fold cross-validation\n");
    }
    for evaluation in evaluations.iter().unique_by(|evaluation| &evaluation.evidence) {
        text += &format!(
            "\nMean of the prior fitted to each evidence type\n\n{}",
            format_prior_table(evaluation)
        );
    }
    text
}

fn format_accuracy_table(first: &SenseEvaluation, evaluations: &[SenseEvaluation]) -> String {
    let format_cell =
        |accuracy: f64, gap: f64| format!("{accuracy:.1} {:>6}", format!("({gap:.1})"));
    let header = ["task", "senses", "train", "test", "baseline"].into_iter();
    let mut rows = vec![
        header
            .chain(evaluations.iter().map(|evaluation| evaluation.estimator))
            .map_into()
            .collect(),
    ];
    for (index, task) in first.tasks.iter().enumerate() {
        let mut row = vec![format!("{}{}", task.task, if task.cross_validated { "*" } else { "" })];
        row.extend(
            [task.sense_count, task.train_count, task.test_count].map(|count| count.to_string()),
        );
        row.push(format!("{:.1}", task.baseline));
        let results = evaluations.iter().filter_map(|evaluation| evaluation.tasks.get(index));
        row.extend(results.map(|result| format_cell(result.accuracy, result.calibration_gap)));
        rows.push(row);
    }
    let mut means = ["mean", "", "", ""].map(String::from).to_vec();
    means.push(format!("{:.1}", first.baseline));
    means.extend(
        evaluations
            .iter()
            .map(|evaluation| format_cell(evaluation.accuracy, evaluation.calibration_gap)),
    );
    rows.push(means);
    align_columns(&rows)
}

fn format_prior_table(evaluation: &SenseEvaluation) -> String {
    let format_row = |name: &str, means: Vec<f64>| {
        let cells = means.into_iter().map(|value| format!("{value:.2}"));
        std::iter::once(name.to_owned()).chain(cells).collect_vec()
    };
    let mut rows = vec![[&["task".to_owned()], &evaluation.evidence[..]].concat()];
    for task in &evaluation.tasks {
        rows.push(format_row(&task.task, task.priors.iter().map(|fitted| fitted.mean).collect()));
    }
    let average_prior = |type_index: usize| {
        compute_mean(evaluation.tasks.iter().map(|task| task.priors[type_index].mean))
    };
    rows.push(format_row("mean", (0..evaluation.evidence.len()).map(average_prior).collect()));
    align_columns(&rows)
}

/// Formats `rows` of equal length, with the first column left-aligned and the others right-aligned.
fn align_columns(rows: &[Vec<String>]) -> String {
    let compute_width =
        |column: usize| rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
    let widths = (0..rows[0].len()).map(compute_width).collect_vec();
    let pad_cell = |(column, cell): (usize, &String)| {
        let padding = " ".repeat(widths[column] - cell.width());
        if column == 0 { format!("{cell}{padding}") } else { format!("{padding}{cell}") }
    };
    rows.iter().map(|row| row.iter().enumerate().map(pad_cell).join("  ") + "\n").collect()
}
