//! Reads the preferred readings of a treebanked profile.

use std::path::Path;

use super::tables::{Profile, ProfileRow};
use super::udf::Udf;
use crate::files::Encoding;
use crate::formats::mrs::Mrs;
use crate::{Error, Result};

#[derive(Clone, Debug, Default)]
pub struct Treebank {
    pub items: Vec<GoldItem>,
    /// The number of items without a chosen reading.
    pub unannotated_count: usize,
}

/// An item with its chosen reading.
#[derive(Clone, Debug)]
pub struct GoldItem {
    pub id: i64,
    pub input: String,
    pub derivation: Udf,
    pub mrs: Option<Mrs>,
    /// The other readings that the annotator accepted.
    pub alternatives: Vec<Udf>,
}

type MrsParser = fn(&str) -> Result<Option<Mrs>>;

/// Reads the preferred reading of each item. Returns an error if no item has one.
pub fn read_gold(directory: &Path, encoding: &'static Encoding) -> Result<Treebank> {
    read_preferred_readings(directory, encoding, parse_optional_mrs)
}

/// Like [`read_gold`], but ignores the MRSs, which may be malformed without harm to the derivations.
pub fn read_gold_derivations(directory: &Path, encoding: &'static Encoding) -> Result<Treebank> {
    read_preferred_readings(directory, encoding, |_| Ok(None))
}

fn read_preferred_readings(
    directory: &Path,
    encoding: &'static Encoding,
    parse_mrs: MrsParser,
) -> Result<Treebank> {
    let mut treebank = Treebank::default();
    let validate = |row: &ProfileRow| validate_result(row, parse_mrs);
    for item in Profile::open(directory, encoding)?.read_validated_items(validate)? {
        let parse = item.parse.unwrap_or_default();
        let preferred = parse.annotation.unwrap_or_default().preferred;
        let mut chosen = preferred.iter().map(|&index| &parse.results[index]);
        match chosen.next() {
            Some(first) => treebank.items.push(GoldItem {
                id: item.id,
                input: item.input,
                derivation: first.derivation.parse()?,
                mrs: parse_mrs(&first.mrs)?,
                alternatives: chosen
                    .map(|other| other.derivation.parse())
                    .collect::<Result<_>>()?,
            }),
            None => treebank.unannotated_count += 1,
        }
    }
    if treebank.items.is_empty() {
        return Err(Error::new(format!("{}: no item has a chosen reading", directory.display()))
            .with_help(
                "gold readings are listed in the `preference` table; treebank the profile first",
            ));
    }
    Ok(treebank)
}

fn parse_optional_mrs(text: &str) -> Result<Option<Mrs>> {
    if matches!(text.trim(), "" | "0") { Ok(None) } else { text.parse().map(Some) }
}

/// Reports a malformed result with its file and line.
fn validate_result(row: &ProfileRow, parse_mrs: MrsParser) -> Result<()> {
    row.get_text("derivation")
        .parse::<Udf>()
        .map_err(|cause| row.create_error("derivation", cause))?;
    parse_mrs(&row.get_text("mrs")).map_err(|cause| row.create_error("mrs", cause))?;
    Ok(())
}
