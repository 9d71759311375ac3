//! Reads MRS-JSON.

use indexmap::IndexMap;
use serde::Deserialize;

use super::structure::{CONSTANT_ROLE, Mrs, MrsConstraint, Predication, Value};
use super::syntax::{SyntaxError, VariableName, VariableTable};

#[derive(Deserialize)]
struct JsonMrs {
    top: Option<VariableName>,
    index: Option<VariableName>,
    relations: Vec<JsonRelation>,
    #[serde(default)]
    constraints: Vec<JsonConstraint>,
    #[serde(default)]
    variables: IndexMap<VariableName, JsonVariable>,
}

#[derive(Deserialize)]
struct JsonRelation {
    label: VariableName,
    predicate: String,
    #[serde(default)]
    arguments: IndexMap<String, String>,
    lnk: Option<JsonLink>,
}

/// Character offsets, or -1 where they are unknown.
#[derive(Deserialize)]
struct JsonLink {
    from: i64,
    to: i64,
}

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "expected a relation between variables high and low, or left and right"
)]
enum JsonConstraint {
    Handle { relation: String, high: VariableName, low: VariableName },
    Individual { relation: String, left: VariableName, right: VariableName },
}

#[derive(Deserialize)]
struct JsonVariable {
    #[serde(default)]
    properties: IndexMap<String, String>,
}

/// Reads the MRS at byte `offset` of `text`. Returns it with the offset of its end.
pub(super) fn read_mrs(text: &str, offset: usize) -> Result<(Mrs, usize), SyntaxError> {
    let mut stream = serde_json::Deserializer::from_str(&text[offset..]).into_iter::<JsonMrs>();
    let json = stream.next().ok_or_else(|| SyntaxError::expected("`{`", text, offset))?;
    let json = json.map_err(|cause| convert_error(&cause, text, offset))?;
    Ok((json.into(), offset + stream.byte_offset()))
}

pub(super) fn read_array(text: &str) -> Result<Vec<Mrs>, SyntaxError> {
    let array: Vec<JsonMrs> =
        serde_json::from_str(text).map_err(|cause| convert_error(&cause, text, 0))?;
    Ok(array.into_iter().map(Mrs::from).collect())
}

/// The line and column of `cause` are relative to byte `offset` of `text`.
fn convert_error(cause: &serde_json::Error, text: &str, offset: usize) -> SyntaxError {
    let previous_lines = text[offset..].split_inclusive('\n').take(cause.line().saturating_sub(1));
    let line_start = offset + previous_lines.map(str::len).sum::<usize>();
    let location = format!(" at line {} column {}", cause.line(), cause.column());
    SyntaxError {
        offset: line_start + cause.column().saturating_sub(1),
        message: cause.to_string().trim_end_matches(&location).to_owned(),
    }
}

impl From<JsonMrs> for Mrs {
    fn from(json: JsonMrs) -> Self {
        let mut variables = VariableTable::default();
        let mut mrs = Self {
            top: json.top.map(|name| variables.intern(name)),
            index: json.index.map(|name| variables.intern(name)),
            ..Self::default()
        };
        for relation in json.relations {
            mrs.predications.push(relation.into_predication(&mut variables));
        }
        for constraint in json.constraints {
            let (constraints, left, relation, right) = match constraint {
                JsonConstraint::Handle { relation, high, low } => {
                    (&mut mrs.handle_constraints, high, relation, low)
                }
                JsonConstraint::Individual { relation, left, right } => {
                    (mrs.individual_constraints.get_or_insert_default(), left, relation, right)
                }
            };
            let [left, right] = [left, right].map(|name| variables.intern(name));
            constraints.push(MrsConstraint { left, relation, right });
        }
        for (name, variable) in json.variables {
            let id = variables.intern(name);
            for (property, value) in variable.properties {
                variables.set_property(id, property.to_uppercase(), value);
            }
        }
        Self { variables: variables.into_variables(), ..mrs }
    }
}

impl JsonRelation {
    fn into_predication(self, variables: &mut VariableTable) -> Predication {
        let label = variables.intern(self.label);
        let arguments = self.arguments.into_iter().map(|(role, text)| {
            let role = role.to_uppercase();
            let value = match VariableName::parse(&text) {
                Some(name) if role != CONSTANT_ROLE => Value::Variable(variables.intern(name)),
                _ if role == CONSTANT_ROLE => Value::Constant(text),
                // MRS-JSON does not distinguish strings from types.
                _ => Value::Symbol(text),
            };
            (role, value)
        });
        let span =
            self.lnk.and_then(|link| Some(link.from.try_into().ok()?..link.to.try_into().ok()?));
        Predication {
            predicate: self.predicate,
            is_quoted: false,
            span,
            label,
            arguments: arguments.collect(),
        }
    }
}
