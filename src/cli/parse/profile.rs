//! `headward parse --profile`

use std::path::Path;

use super::batch::{BatchErrors, ParseBatch};
use crate::Result;
use crate::cli::output::print_note;
use crate::formats::tsdb::{Profile, ProfileItem, RunWriter};
use crate::pipeline::{Analysis, InputLine, InputLines, Limits, Options, Status};
use crate::tools::regression::{ParseMode, record_parse};

/// Readings are counted without `--count` if the unpruned chart has at most this many edges.
const MAX_EDGES_FOR_COUNTING: usize = 300;

pub(super) fn write_profile(
    batch: &ParseBatch,
    mut lines: InputLines,
    directory: &Path,
    source: Option<Profile>,
) -> Result<BatchErrors> {
    let writer = RunWriter::new(directory, source.as_ref())?;
    let mut source_items = Vec::new();
    if let Some(profile) = &source {
        source_items = profile.read_items()?;
        // The sentences must come from the same version of the profile as the ids.
        let inputs = Vec::from_iter(source_items.iter().map(|item| item.input.clone()));
        lines = Box::new(inputs.into_iter().map(|text| Ok(InputLine::new(text))));
    }
    let mode = ParseMode::from_options(&batch.options);
    let record_item = |number: usize, analysis: &mut Analysis| {
        let mut parse = analysis.write_with_timeout(&batch.options.limits, |analysis, readings| {
            record_parse(analysis, readings, mode)
        });
        if analysis.status == Status::Ok && parse.readings.is_none() {
            parse.readings = count_small_chart(analysis, &batch.options);
        }
        let item = source_items.get(number - 1).cloned().unwrap_or_else(|| ProfileItem {
            id: number as i64,
            input: analysis.input.clone(),
            is_grammatical: Some(true),
            ..ProfileItem::default()
        });
        let has_readings = analysis.status != Status::Partial && analysis.best().is_some();
        (ProfileItem { parse: Some(parse), ..item }, has_readings)
    };
    let (mut items, mut parsed_count) = (Vec::new(), 0);
    let errors = batch.run(lines, record_item, |(item, is_parsed)| {
        items.push(item);
        parsed_count += usize::from(is_parsed);
        Ok(())
    })?;
    writer.write(&batch.parser.grammar().origin().config_path().to_string_lossy(), &items)?;
    print_note(format_args!(
        "{}: {parsed_count} of {} items parsed",
        directory.display(),
        items.len()
    ));
    Ok(errors)
}

/// Returns the exact number of readings, or `None` if counting them would be expensive.
fn count_small_chart(analysis: &Analysis, options: &Options) -> Option<u64> {
    if analysis.edges > MAX_EDGES_FOR_COUNTING {
        return None;
    }
    let limits = Limits { edges: MAX_EDGES_FOR_COUNTING, ..options.limits.clone() };
    let options = Options { count: true, readings: 1, limits, ..options.clone() };
    let recount = analysis.parser().parse_with(&analysis.input, &options);
    recount.count.filter(|_| recount.status == Status::Ok)?.try_into().ok()
}
