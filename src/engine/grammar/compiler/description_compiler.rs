//! Compiles TDL terms to the instructions of a [`Description`].

use super::definitions::get_status;
use crate::engine::grammar::config::Config;
use crate::engine::grammar::description::{
    CONSTRAIN, Description, ENTER, FIRST, LEAVE, OPERAND, REST, TAG,
};
use crate::engine::grammar::diagnostics::{MAX_ERRORS, add_name_suggestion, make_error_at};
use crate::engine::grammar::setting::{Setting, get_list_type_name};
use crate::engine::tfs::Feature;
use crate::engine::types::{NameTable, TypeId};
use crate::error::{Error, Source};
use crate::formats::tdl::{Conjunction, Definition, ListEnd, Name, Span, Term};

/// Compiles definitions to descriptions, resolving the names of types and features.
pub(super) struct DescriptionCompiler<'a> {
    pub types: &'a NameTable,
    pub features: &'a NameTable,
    pub intern_string: &'a mut dyn FnMut(&str) -> TypeId,
    pub config: &'a Config,
    pub sources: &'a [Source],
    pub errors: &'a mut Vec<Error>,
}

struct InstructionWriter<'a, 'b> {
    compiler: &'a mut DescriptionCompiler<'b>,
    description: Description,
    path: Vec<Feature>,
    /// The coreference tags of the current definition. Each difference list adds an anonymous one.
    tags: Vec<&'a str>,
    tag_offset: usize,
    /// Older chart-mapping rules write their regular expressions as strings.
    quotes_patterns: bool,
    /// A root condition or a label may have features that no type introduces.
    is_condition: bool,
}

fn is_pattern(text: &str) -> bool {
    text.starts_with('^') && text.ends_with('$')
}

impl DescriptionCompiler<'_> {
    /// Returns the description of a definition and its addenda.
    pub fn describe(&mut self, definitions: &[&Definition]) -> Description {
        self.write_description(definitions, false)
    }

    /// Like [`Self::describe`], for a root condition or a label. As in ACE, its features imply no
    /// types: each constrains only the signs that have it.
    pub fn describe_condition(&mut self, definitions: &[&Definition]) -> Description {
        self.write_description(definitions, true).without_type_inference(u32::MAX)
    }

    fn write_description(
        &mut self,
        definitions: &[&Definition],
        is_condition: bool,
    ) -> Description {
        let status = definitions.first().and_then(|first| get_status(first));
        let quotes_patterns = status.is_some_and(|status| {
            status.ends_with("mapping-rule") || status.ends_with("filtering-rule")
        });
        let description = Description::default();
        let mut writer = InstructionWriter {
            compiler: self,
            description,
            path: Vec::new(),
            tags: Vec::new(),
            tag_offset: 0,
            quotes_patterns,
            is_condition,
        };
        for definition in definitions {
            writer.emit_conjunction(&definition.body, definition.name.span);
            writer.tag_offset += std::mem::take(&mut writer.tags).len();
        }
        writer.description
    }
}

impl<'a> InstructionWriter<'a, '_> {
    fn emit_instruction(&mut self, instruction: u32, span: Span) {
        self.description.instructions.push(instruction);
        self.description.spans.push(span);
    }

    fn resolve_name(
        &mut self,
        known_names: &NameTable,
        name: &str,
        span: Span,
        problem: &str,
        is_fatal: bool,
    ) -> u32 {
        known_names.find_index(name).unwrap_or_else(|| {
            if self.compiler.errors.len() < MAX_ERRORS {
                let error =
                    make_error_at(self.compiler.sources, span, format!("`{name}` {problem}"));
                let error = add_name_suggestion(error, name, known_names.iter());
                self.compiler.errors.push(if is_fatal { error } else { error.into_warning() });
            }
            OPERAND
        })
    }

    fn constrain_to_type(&mut self, name: &str, span: Span) {
        let type_id =
            self.resolve_name(self.compiler.types, name, span, "is not a defined type", true);
        if type_id != OPERAND {
            self.emit_instruction(CONSTRAIN | type_id, span);
        }
    }

    fn constrain_to_list_type(&mut self, setting: &Setting<String>, span: Span) {
        self.constrain_to_type(&get_list_type_name(setting, self.compiler.types), span);
    }

    fn enter_feature(&mut self, name: &str, span: Span) {
        let (problem, is_fatal) = ("is not a feature of any type", !self.is_condition);
        let feature = self.resolve_name(self.compiler.features, name, span, problem, is_fatal);
        self.path.push(Feature(feature as u16));
        self.emit_instruction(ENTER | feature, span);
    }

    fn leave_features(&mut self, depth: usize, span: Span) {
        self.path.truncate(self.path.len() - depth);
        self.emit_instruction(LEAVE | depth as u32, span);
    }

    fn emit_tag(&mut self, index: usize, span: Span) {
        self.emit_instruction(TAG | (self.tag_offset + index) as u32, span);
    }

    fn emit_conjunction(&mut self, terms: &'a Conjunction, enclosing_span: Span) {
        for term in terms {
            match term {
                Term::Type(Name { text, span }) => self.constrain_to_type(text, *span),
                Term::String(text, span) if !(self.quotes_patterns && is_pattern(text)) => {
                    let id = (self.compiler.intern_string)(text);
                    self.emit_instruction(CONSTRAIN | id.0, *span);
                }
                Term::Regex(pattern, span) | Term::String(pattern, span) => {
                    self.description.patterns.push((self.path.clone(), pattern.clone()));
                    self.constrain_to_type(&get_string_type_name(self.compiler.config), *span);
                }
                Term::Coreference(Name { text, span }) => {
                    let index = self.tags.iter().position(|tag| tag == text).unwrap_or_else(|| {
                        self.tags.push(text);
                        self.tags.len() - 1
                    });
                    self.emit_tag(index, *span);
                }
                Term::Matrix(pairs) => {
                    for (path, value) in pairs {
                        path.iter()
                            .for_each(|feature| self.enter_feature(&feature.text, feature.span));
                        self.emit_conjunction(value, enclosing_span);
                        self.leave_features(path.len(), enclosing_span);
                    }
                }
                Term::List(members, end, span) => {
                    self.emit_members(members, *span);
                    match end {
                        ListEnd::Closed => {
                            self.constrain_to_list_type(&self.compiler.config.null_type, *span)
                        }
                        ListEnd::Open => {
                            self.constrain_to_list_type(&self.compiler.config.list_type, *span)
                        }
                        ListEnd::Dotted(rest) => self.emit_conjunction(rest, *span),
                    }
                    self.leave_features(members.len(), *span);
                }
                Term::DiffList(members, span) => self.emit_difference_list(members, *span),
            }
        }
    }

    /// Emits a list cell for each of `members`, and leaves the current path at the last `REST`.
    fn emit_members(&mut self, members: &'a [Conjunction], span: Span) {
        for member in members {
            self.constrain_to_list_type(&self.compiler.config.cons_type, span);
            self.enter_feature(FIRST, span);
            self.emit_conjunction(member, span);
            self.leave_features(1, span);
            self.enter_feature(REST, span);
        }
    }

    fn emit_difference_list(&mut self, members: &'a [Conjunction], span: Span) {
        let end = self.tags.len();
        self.tags.push("");
        self.constrain_to_list_type(&self.compiler.config.diff_list_type, span);
        self.enter_feature("LIST", span);
        self.emit_members(members, span);
        self.emit_tag(end, span);
        self.leave_features(members.len() + 1, span);
        self.enter_feature("LAST", span);
        self.emit_tag(end, span);
        self.leave_features(1, span);
    }
}

pub(super) fn get_string_type_name(config: &Config) -> String {
    config.string_type.value.to_lowercase()
}
