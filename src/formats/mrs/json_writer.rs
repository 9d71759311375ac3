//! Writes MRS-JSON.

use std::ops::Range;

use serde::{Serialize, Serializer};
use serde_json::{Map, Value as Json, json};

use super::structure::{Mrs, MrsConstraint, Value};

pub(super) fn format_span(span: &Range<usize>) -> Json {
    json!({"from": span.start, "to": span.end})
}

impl Serialize for Mrs {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let get_name = |id: usize| self.variables[id].to_string();
        let relations = self.predications.iter().map(|predication| {
            let arguments = predication.arguments.iter().map(|(role, value)| match value {
                Value::Variable(id) => (role.clone(), json!(get_name(*id))),
                Value::Constant(text) | Value::Symbol(text) => (role.clone(), json!(text)),
            });
            let mut relation = json!({
                "label": get_name(predication.label),
                "predicate": predication.normalized_predicate(),
                "arguments": Map::from_iter(arguments),
            });
            if let Some(span) = &predication.span {
                relation["lnk"] = format_span(span);
            }
            relation
        });
        let scopal = self.handle_constraints.iter().map(|MrsConstraint { left, relation, right }| {
            json!({"relation": relation, "high": get_name(*left), "low": get_name(*right)})
        });
        let individual = self.individual_constraints.iter().flatten();
        let individual = individual.map(|MrsConstraint { left, relation, right }| {
            json!({"relation": relation, "left": get_name(*left), "right": get_name(*right)})
        });
        let variables = self.variables.iter().map(|variable| {
            let mut object = json!({"type": variable.sort});
            if !variable.properties.is_empty() {
                object["properties"] = Json::from_iter(variable.properties.iter().cloned());
            }
            (variable.to_string(), object)
        });
        json!({
            "top": self.top.map(get_name),
            "index": self.index.map(get_name),
            "relations": Json::from_iter(relations),
            "constraints": Json::from_iter(scopal.chain(individual)),
            "variables": Map::from_iter(variables),
        })
        .serialize(serializer)
    }
}
