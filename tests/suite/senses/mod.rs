//! Tests of decision lists, the Senseval readers and `headward senses`.

mod commands;
mod lists;
mod readers;

use headward::error::Source;
use headward::formats::senseval::{SenseCorpus, SenseTask};

/// In each sense of *bank*, one neighbour is informative and the other is not.
pub const BANK: &str = "\
money\tThe [[bank]] lent us money.
money\tA [[bank]] lent them nothing.
money\tShe robbed the [[bank]] in town.
money\tThat [[bank]] lent to a café.
shore\tWe sat on the river [[bank]] all day.
shore\tThe river [[bank]] was muddy.
shore\tReeds hid the river [[banks]].
";

fn read_tasks(files: &[(&str, &str)]) -> headward::Result<Vec<SenseTask>> {
    let mut corpus = SenseCorpus::default();
    for &(name, text) in files {
        corpus.add_source(Source::new(name, text), false)?;
    }
    Ok(corpus.into_tasks()?.0)
}

fn read_task(name: &str, text: &str) -> SenseTask {
    read_tasks(&[(name, text)]).unwrap().remove(0)
}
