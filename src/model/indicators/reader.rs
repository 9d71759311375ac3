//! Reads user-defined indicators from TDL.

use rustc_hash::FxHashMap;

use super::graph::{IndicatorGraph, IndicatorValue, TEXT_FEATURES, TYPE_FEATURE};
use crate::engine::grammar::Grammar;
use crate::error::{Error, Result, Source};
use crate::formats::tdl::{Definition, Environment, Loader, Name, Span, Term};
use crate::ml::Symbol;

const SYNTAX_HELP: &str = "an indicator looks like \
    `name := predicate & [ WORD \"…\", ARG1 #x, ARG2 [ TAG \"…\", ARG1 #x ], ARG3 absent ].`";

/// Returns the definitions in `source`, each of which is to be an indicator.
pub fn read_definitions(source: &Source) -> Result<Vec<Definition>> {
    let reject_include = |_: &_| Err(Error::new("an indicator file cannot include others"));
    let mut loader = Loader::new(&reject_include);
    loader.add_source(source.clone(), Environment::Instance(None));
    loader.errors.append(&mut loader.missing_includes);
    Error::gather(loader.errors)?;
    Ok(loader.definitions)
}

/// Returns the graph of `definition`, whose root is node 0, and adds to `warnings`.
pub(super) fn build_indicator(
    source: &Source,
    definition: &Definition,
    grammar: &Grammar,
    warnings: &mut Vec<String>,
) -> Result<IndicatorGraph> {
    let (graph, coreferences) = Default::default();
    let mut builder = IndicatorBuilder { source, grammar, graph, coreferences, warnings };
    let root = builder.graph.add_node(IndicatorValue::OpenPredicate);
    builder.add_terms(root, &definition.body, None, definition.name.span)?;
    Ok(builder.graph)
}

struct IndicatorBuilder<'a> {
    source: &'a Source,
    grammar: &'a Grammar,
    graph: IndicatorGraph,
    /// The node of each coreference tag.
    coreferences: FxHashMap<String, usize>,
    warnings: &'a mut Vec<String>,
}

impl IndicatorBuilder<'_> {
    fn create_error(&self, span: Span, message: impl std::fmt::Display) -> Error {
        self.source.error(span.byte_range(), message).with_help(SYNTAX_HELP)
    }

    /// Unifies `terms` into `node`, which is the value of `feature`. Errors point at `span`.
    fn add_terms(
        &mut self,
        node: usize,
        terms: &[Term],
        feature: Option<&str>,
        span: Span,
    ) -> Result<()> {
        for term in terms {
            if let Term::Matrix(rows) = term {
                self.unify_value(node, IndicatorValue::OpenPredicate, span)?;
                for (path, terms) in rows {
                    self.add_path(node, path, terms, feature)?;
                }
            } else if let Term::Coreference(tag) = term {
                let tagged_node = *self.coreferences.entry(tag.text.clone()).or_insert(node);
                self.unify_nodes(node, tagged_node, tag.span)?;
            } else {
                if let (Term::String(tag, span), Some("TAG")) = (term, feature) {
                    self.check_tag(tag, *span);
                }
                let value = self.parse_value(term, feature, span)?;
                self.unify_value(node, value, span)?;
            }
        }
        Ok(())
    }

    /// Unifies `terms` into the value at `path` below `node`, which is the value of
    /// `parent_feature`.
    fn add_path(
        &mut self,
        node: usize,
        path: &[Name],
        terms: &[Term],
        parent_feature: Option<&str>,
    ) -> Result<()> {
        let Some(last) = path.last() else { return Ok(()) };
        let parents = [parent_feature].into_iter().chain(path.iter().map(|name| Some(&*name.text)));
        for (name, parent) in path.iter().zip(parents) {
            if let Some(label) = parent.filter(|parent| is_label(parent)) {
                return Err(self.create_error(name.span, format!("{label} has no features")));
            }
            if !is_label(&name.text) && self.grammar.find_feature(&name.text).is_none() {
                let labels = TEXT_FEATURES.join(", ");
                let message = format!("{} is not a role, {labels} or {TYPE_FEATURE}", name.text);
                return Err(self.create_error(name.span, message));
            }
        }
        let value = self.graph.add_node(IndicatorValue::Any);
        self.add_terms(value, terms, Some(&last.text), last.span)?;
        let path_root = path.iter().rev().fold(value, |target, name| {
            self.graph.add_parent(Symbol::from_text(&name.text), target)
        });
        self.unify_nodes(node, path_root, last.span)
    }

    /// Adds a warning if no predicate can have `tag`. A predicate without a part of speech has the
    /// name of its lexical type as its tag, or else its own name.
    fn check_tag(&mut self, tag: &str, span: Span) {
        let (grammar, hierarchy) = (self.grammar, self.grammar.hierarchy());
        let is_lexical_type = |type_id| {
            hierarchy.name(type_id) == tag
                && grammar.entries().any(|entry| grammar.entry(entry).lexical_type() == type_id)
        };
        if hierarchy.find_string(tag).is_some()
            || hierarchy.find_type(tag).is_some_and(is_lexical_type)
            || hierarchy.find_type(&format!("{tag}_rel")).is_some()
        {
            return;
        }
        let mut message = format!("the grammar has no tag \"{tag}\"");
        if hierarchy.find_string(&tag.to_uppercase()).is_some() {
            message += &format!("; did you mean \"{}\"?", tag.to_uppercase());
        }
        self.warnings.push(self.source.error(span.byte_range(), message).to_string());
    }

    fn parse_value(
        &self,
        term: &Term,
        feature: Option<&str>,
        span: Span,
    ) -> Result<IndicatorValue> {
        let is_text_feature = feature.is_some_and(|feature| TEXT_FEATURES.contains(&feature));
        match term {
            Term::Type(name) if name.text == "absent" => Ok(IndicatorValue::Absent),
            Term::Type(name) if name.text == "*top*" => Ok(IndicatorValue::Any),
            Term::Type(name) if feature == Some(TYPE_FEATURE) => self
                .grammar
                .hierarchy()
                .find_type(&name.text)
                .map(IndicatorValue::Type)
                .ok_or_else(|| {
                    self.create_error(name.span, format!("the grammar has no type {}", name.text))
                }),
            Term::Type(name) if name.text == "predicate" && !is_text_feature => {
                Ok(IndicatorValue::OpenPredicate)
            }
            Term::String(text, _) if feature == Some(TEXT_FEATURES[0]) => {
                Ok(IndicatorValue::Text(Symbol::from_text(&text.to_lowercase())))
            }
            Term::String(text, _) if is_text_feature => {
                Ok(IndicatorValue::Text(Symbol::from_text(text)))
            }
            _ if is_text_feature => {
                Err(self.create_error(span, "this feature takes a string or `absent`"))
            }
            _ if feature == Some(TYPE_FEATURE) => {
                Err(self.create_error(span, "this feature takes a type"))
            }
            _ => Err(self.create_error(span, "expected `predicate`, `absent`, a tag or a matrix")),
        }
    }

    fn unify_value(&mut self, node: usize, value: IndicatorValue, span: Span) -> Result<()> {
        let value_node = self.graph.add_node(value);
        self.unify_nodes(node, value_node, span)
    }

    fn unify_nodes(&mut self, left: usize, right: usize, span: Span) -> Result<()> {
        if self.graph.unify(left, right, self.grammar.hierarchy()) {
            Ok(())
        } else {
            Err(self.create_error(span, "this contradicts the rest of the indicator"))
        }
    }
}

/// Returns whether `feature` has an atomic value, unlike a role.
pub fn is_label(feature: &str) -> bool {
    feature == TYPE_FEATURE || TEXT_FEATURES.contains(&feature)
}
