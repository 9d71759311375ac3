//! Writes SimpleMRS.

use std::fmt::{self, Display, Formatter};

use super::quoting::Quoted;
use super::structure::{
    CONSTANT_ROLE, INTRINSIC_ROLE, Mrs, MrsConstraint, Predication, Value, VariableId,
};
use super::syntax::{VariableName, is_delimiter};

impl Display for Mrs {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let (part_separator, predication_separator) =
            if out.alternate() { ("\n  ", "\n         ") } else { (" ", "") };
        let mut writer =
            SimpleMrsWriter { mrs: self, is_mentioned: vec![false; self.variables.len()], out };
        writer.out.write_str("[ ")?;
        for (feature, variable) in [("LTOP", self.top), ("INDEX", self.index)] {
            if let Some(variable) = variable {
                write!(writer.out, "{feature}:")?;
                writer.write_variable(variable)?;
                writer.out.write_str(part_separator)?;
            }
        }
        writer.out.write_str("RELS: <")?;
        for (index, predication) in self.predications.iter().enumerate() {
            if index > 0 {
                writer.out.write_str(predication_separator)?;
            }
            writer.write_predication(predication)?;
        }
        write!(writer.out, " >{part_separator}HCONS:")?;
        writer.write_constraints(&self.handle_constraints)?;
        if let Some(constraints) = &self.individual_constraints {
            write!(writer.out, "{part_separator}ICONS:")?;
            writer.write_constraints(constraints)?;
        }
        writer.out.write_str(" ]")
    }
}

/// Returns whether `symbol` must be quoted in `role`. PyDelphin reads only strings in `CARG`, and
/// elsewhere the symbol must not look like a variable.
fn needs_quotes(role: &str, symbol: &str) -> bool {
    [INTRINSIC_ROLE, CONSTANT_ROLE].contains(&role) || VariableName::parse(symbol).is_some()
}

struct SimpleMrsWriter<'a, 'f> {
    mrs: &'a Mrs,
    /// A variable's properties are written at its first mention only.
    is_mentioned: Vec<bool>,
    out: &'a mut Formatter<'f>,
}

impl SimpleMrsWriter<'_, '_> {
    fn write_variable(&mut self, id: VariableId) -> fmt::Result {
        let variable = &self.mrs.variables[id];
        write!(self.out, " {variable}")?;
        if std::mem::replace(&mut self.is_mentioned[id], true) || variable.properties.is_empty() {
            return Ok(());
        }
        write!(self.out, " [ {}", variable.sort)?;
        for (property, value) in &variable.properties {
            write!(self.out, " {property}: ")?;
            self.write_symbol(value, false)?;
        }
        self.out.write_str(" ]")
    }

    fn write_symbol(&mut self, text: &str, is_quoted: bool) -> fmt::Result {
        if is_quoted || text.is_empty() || text.starts_with('\'') || text.contains(is_delimiter) {
            Quoted(text).fmt(self.out)
        } else {
            self.out.write_str(text)
        }
    }

    fn write_predication(&mut self, predication: &Predication) -> fmt::Result {
        self.out.write_str(" [ ")?;
        self.write_symbol(&predication.predicate, predication.is_quoted)?;
        match &predication.span {
            Some(span) => write!(self.out, "<{}:{}> LBL:", span.start, span.end)?,
            None => self.out.write_str("<-1:-1> LBL:")?,
        }
        self.write_variable(predication.label)?;
        for (role, value) in &predication.arguments {
            write!(self.out, " {role}:")?;
            match value {
                Value::Variable(variable) => self.write_variable(*variable)?,
                Value::Symbol(text) => {
                    self.out.write_str(" ")?;
                    self.write_symbol(text, needs_quotes(role, text))?;
                }
                Value::Constant(text) => write!(self.out, " {}", Quoted(text))?,
            }
        }
        self.out.write_str(" ]")
    }

    fn write_constraints(&mut self, constraints: &[MrsConstraint]) -> fmt::Result {
        self.out.write_str(" <")?;
        for constraint in constraints {
            self.write_variable(constraint.left)?;
            self.out.write_str(" ")?;
            self.write_symbol(&constraint.relation, false)?;
            self.write_variable(constraint.right)?;
        }
        self.out.write_str(" >")
    }
}
