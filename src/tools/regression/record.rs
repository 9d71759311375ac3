//! Converts analyses to the records of a profile.

use super::mode::ParseMode;
use crate::engine::lexical::{InputToken, Lattice, format_yy_tokens};
use crate::engine::semantics::ArgumentStructure;
use crate::formats::mrs::{Mrs, Predication, Value, Variable};
use crate::formats::tsdb::{Parse, ResultRecord, TokenList};
use crate::pipeline::{Analysis, Reading, ReadingStream, Status};

/// Converts `reading` to a result. For a grammar without MRS, the `mrs` field holds the argument
/// structure.
pub fn record_reading(reading: Reading) -> ResultRecord {
    let (mrs, arguments) = reading.extract_semantics();
    let mrs = mrs.or_else(|| arguments.as_ref().map(convert_to_mrs));
    let arguments = reading.annotate_arguments(&arguments.unwrap_or_default());
    let mut derivation = reading.udf();
    derivation.root = reading.root().map(Into::into);
    ResultRecord {
        derivation: derivation.to_string(),
        surface: String::new(),
        tree: reading.brackets().map(|tree| tree.to_string()).unwrap_or_default(),
        mrs: mrs.map(|mrs| mrs.to_string()).unwrap_or_default(),
        arguments: serde_json::to_string(&arguments).unwrap_or_default(),
    }
}

/// Returns the tokens of `lattice` before and after token mapping.
pub fn record_tokens(lattice: &Lattice) -> [TokenList; 2] {
    let create_list = |tokens: &[InputToken], first_id| TokenList {
        count: Some(tokens.len()),
        text: format_yy_tokens(tokens, first_id),
    };
    [
        create_list(&lattice.input_tokens, 1),
        create_list(&lattice.mapped_tokens, lattice.get_first_mapped_id()),
    ]
}

/// Records `analysis`, with `readings` as its results if they are complete.
pub fn record_parse(analysis: &Analysis, readings: ReadingStream, mode: ParseMode) -> Parse {
    let count = analysis.count.as_ref().filter(|_| analysis.error.is_none());
    let complete_readings = readings.filter(|_| analysis.status != Status::Partial);
    let error = analysis.problem().filter(|_| count.is_none() || !analysis.unknown.is_empty());
    let [input_tokens, mapped_tokens] = record_tokens(&analysis.lattice);
    Parse {
        readings: count.map(|count| count.try_into().unwrap_or(i64::MAX).unsigned_abs()),
        milliseconds: Some((analysis.time.as_secs_f64() * 1000.0).round() as u64),
        edges: Some(analysis.edges as u64),
        error: error.unwrap_or_default(),
        input_tokens,
        mapped_tokens,
        environment: mode.to_string(),
        results: complete_readings.map(record_reading).collect(),
        annotation: None,
    }
}

/// Encodes an argument structure as an MRS without scope.
fn convert_to_mrs(structure: &ArgumentStructure) -> Mrs {
    let predicate_count = structure.predicates.len();
    let predications = structure.predicates.iter().enumerate().map(|(index, predicate)| {
        let roles = predicate.arguments.iter().map(|(role, filler)| (role.to_string(), *filler));
        let roles = [("ARG0".into(), index)].into_iter().chain(roles);
        Predication {
            predicate: predicate.name.clone(),
            is_quoted: true,
            span: None,
            label: predicate_count + index,
            arguments: roles.map(|(role, filler)| (role, Value::Variable(filler))).collect(),
        }
    });
    let variables = (0..2 * predicate_count).map(|index| Variable {
        sort: if index < predicate_count { "i" } else { "h" }.into(),
        number: index as u32,
        properties: Vec::new(),
    });
    Mrs {
        index: structure.top,
        predications: predications.collect(),
        variables: variables.collect(),
        ..Mrs::default()
    }
}
