//! Reads a query: one or more named indicators, rules or lexical types.

use std::path::Path;

use memchr::memmem::Finder;

use super::gaps::GapBindingRules;
use crate::engine::grammar::{Grammar, find_similar_name};
use crate::engine::types::TypeId;
use crate::files::{self, Encoding};
use crate::formats::tdl::{Definition, Name, Term};
use crate::model::indicators::{UserIndicators, is_label, read_definitions};
use crate::pipeline::Parser;
use crate::{Error, Result, Source};

/// As the value of a role, a predicate that fills the role through a gap.
const LONG_DISTANCE: &str = "long-distance";
/// The names that an indicator's own signature has.
const INDICATOR_TYPES: [&str; 4] = ["predicate", "absent", "*top*", LONG_DISTANCE];
/// The name of a query that is not a definition.
const DEFAULT_NAME: &str = "query";

#[derive(Clone)]
pub(super) enum SearchPattern {
    Indicator {
        indicator: UserIndicators,
        /// The role paths that must end in a long-distance relation. An empty one is any role.
        long_distance_paths: Vec<Vec<String>>,
    },
    Rule(String),
    LexicalType(TypeId),
}

/// A label of the predicate at a path from the matched one.
#[derive(Clone)]
pub(super) struct GroupPath {
    pub text: String,
    pub roles: Vec<String>,
    pub label: String,
}

/// One or more named patterns, for [`Parser::search`]. Each is an indicator, a rule or a lexical type.
#[derive(Clone)]
pub struct SearchQuery {
    pub(super) grammar: Grammar,
    pub(super) patterns: Vec<(String, SearchPattern)>,
    pub(super) group_paths: Vec<GroupPath>,
    pub(super) gap_rules: GapBindingRules,
    pub(super) counts_paths: bool,
    /// Labels and rules of which a matching reading has at least one, if each pattern has some.
    required_strings: Option<Vec<Finder<'static>>>,
}

impl SearchQuery {
    /// Reads `query`, which is TDL definitions or the body of one.
    pub fn new(parser: &Parser, query: &str) -> Result<Self> {
        Self::read(parser.grammar(), Source::new("the query", files::normalize(query)))
    }

    /// Like [`SearchQuery::new`], but reads the file that `query` names if there is one.
    pub fn open(parser: &Parser, query: &str, encoding: &'static Encoding) -> Result<Self> {
        let path = Path::new(query);
        match path.is_file() || path.extension().is_some_and(|extension| extension == "tdl") {
            true => Self::read(parser.grammar(), files::read_text(path, encoding)?),
            false => Self::new(parser, query),
        }
    }

    fn read(grammar: &Grammar, mut source: Source) -> Result<Self> {
        let body = source.text.trim_end();
        if !body.is_empty() && !body.contains(":=") {
            let body = body.strip_suffix('.').unwrap_or(body);
            source.text = format!("{DEFAULT_NAME} := {body}.").into();
        }
        let mut strings = Vec::new();
        let read_pattern = |definition: Definition| {
            let string = find_longest_string(&definition.body, false);
            let (name, pattern) =
                (definition.name.text.clone(), read_pattern(grammar, &source, definition)?);
            strings.push(if let SearchPattern::Rule(rule) = &pattern {
                Some(rule.clone())
            } else {
                string
            });
            Ok((name, pattern))
        };
        let patterns: Vec<_> =
            read_definitions(&source)?.into_iter().map(read_pattern).collect::<Result<_>>()?;
        if patterns.is_empty() {
            return Err(Error::new(format!("{} is empty", source.name)));
        }
        let mut gap_rules = GapBindingRules::default();
        let needs_gap = |pattern: &SearchPattern| matches!(pattern, SearchPattern::Indicator { long_distance_paths, .. } if !long_distance_paths.is_empty());
        if patterns.iter().any(|(_, pattern)| needs_gap(pattern)) {
            gap_rules = GapBindingRules::find(grammar);
            if gap_rules.is_empty() {
                return Err(Error::new(format!(
                    "the query has `{LONG_DISTANCE}`, but no rule of the grammar binds a gap in SLASH"
                )));
            }
        }
        let create_finder = |string: Option<String>| {
            // JSON may escape any other character.
            let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b" _-+".contains(&byte);
            Some(Finder::new(&string.filter(|string| string.bytes().all(is_plain))?).into_owned())
        };
        let list_alternatives =
            |(string, (_, pattern)): (Option<String>, &(String, SearchPattern))| match string
                .is_none()
                && needs_gap(pattern)
            {
                true => gap_rules.names().map(|name| Some(name.to_owned())).collect(),
                false => vec![string],
            };
        let required_strings = strings
            .into_iter()
            .zip(&patterns)
            .flat_map(list_alternatives)
            .map(create_finder)
            .collect();
        Ok(Self {
            grammar: grammar.clone(),
            patterns,
            group_paths: Vec::new(),
            gap_rules,
            counts_paths: true,
            required_strings,
        })
    }

    /// Groups the matches by the label at `path`, such as `NAME` or `ARG2.TAG`, after any earlier
    /// paths. A path that ends in a role stands for its `WORD`.
    pub fn group_by(mut self, path: &str) -> Result<Self> {
        let text = path.trim().to_uppercase();
        let mut roles = Vec::from_iter(text.split('.').map(str::to_owned));
        let label = roles.pop_if(|last| is_label(last)).unwrap_or("WORD".into());
        if let Some(role) =
            roles.iter().find(|role| self.grammar.find_feature(role).is_none() || is_label(role))
        {
            return Err(Error::new(format!("cannot group by `{path}`: `{role}` is not a role"))
                .with_help("give roles and then WORD, NAME, TAG, TYPE or SENSE, as in ARG2.NAME"));
        }
        self.group_paths.push(GroupPath { text, roles, label });
        Ok(self)
    }

    /// Sets whether a predicate that matches an indicator counts once, and not once for each path.
    pub fn count_once(self, counts_once: bool) -> Self {
        Self { counts_paths: !counts_once, ..self }
    }

    /// Returns false only if `record`, a line of JSON whose readings have `arguments`, has no match.
    pub(super) fn may_match_record(&self, record: &str) -> bool {
        let is_in_record = |finder: &Finder| finder.find(record.as_bytes()).is_some();
        self.required_strings.as_ref().is_none_or(|finders| finders.iter().any(is_in_record))
    }

    /// Returns the names of the patterns.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.patterns.iter().map(|(name, _)| name.as_str())
    }

    /// Returns the paths of [`SearchQuery::group_by`].
    pub fn group_paths(&self) -> impl Iterator<Item = &str> {
        self.group_paths.iter().map(|path| path.text.as_str())
    }

    /// Returns a line for each tag that the query names and the grammar lacks.
    pub fn warnings(&self) -> Vec<String> {
        let warnings = self.patterns.iter().flat_map(|(_, pattern)| match pattern {
            SearchPattern::Indicator { indicator, .. } => indicator.warnings(),
            _ => &[],
        });
        warnings.cloned().collect()
    }
}

fn read_pattern(
    grammar: &Grammar,
    source: &Source,
    mut definition: Definition,
) -> Result<SearchPattern> {
    if let [Term::Type(name)] = &definition.body[..]
        && !INDICATOR_TYPES.contains(&&*name.text)
    {
        return resolve_name(grammar, source, name);
    }
    let mut long_distance_paths = Vec::new();
    extract_long_distance_paths(&mut definition.body, &[], &mut long_distance_paths);
    let indicator = UserIndicators::from_definitions(source, &[definition], grammar)?;
    Ok(SearchPattern::Indicator { indicator, long_distance_paths })
}

fn resolve_name(grammar: &Grammar, source: &Source, name: &Name) -> Result<SearchPattern> {
    let hierarchy = grammar.hierarchy();
    if let Some(rule) = grammar.find_rule(&name.text) {
        return Ok(SearchPattern::Rule(grammar.rule(rule).name().to_owned()));
    }
    let create_error = |message: String| source.error(name.span.byte_range(), message);
    let Some(type_id) = hierarchy.find_type(&name.text) else {
        let names = grammar.rules().map(|(_, rule)| rule.name()).chain(hierarchy.names().iter());
        let help = match find_similar_name(&name.text, names) {
            Some(similar) => format!("did you mean `{similar}`?"),
            None => format!("to find a word, write [ WORD \"{}\" ]", name.text),
        };
        let message = format!("the grammar has no rule or type `{}`", name.text);
        return Err(create_error(message).with_help(help));
    };
    let has_type = |entry| hierarchy.subsumes(type_id, grammar.entry(entry).lexical_type());
    match grammar.entries().any(has_type) {
        true => Ok(SearchPattern::LexicalType(type_id)),
        false => Err(create_error(format!("`{}` is not the type of any lexical entry", name.text))),
    }
}

/// Returns the longest string in `terms`, in lower case if it is the value of `WORD`.
fn find_longest_string(terms: &[Term], is_word: bool) -> Option<String> {
    let strings = terms.iter().filter_map(|term| match term {
        Term::String(text, _) => Some(if is_word { text.to_lowercase() } else { text.clone() }),
        Term::Matrix(rows) => {
            let strings = rows.iter().filter_map(|(path, value)| {
                find_longest_string(value, path.last().is_some_and(|last| last.text == "WORD"))
            });
            strings.max_by_key(String::len)
        }
        _ => None,
    });
    strings.max_by_key(String::len)
}

/// Replaces each [`LONG_DISTANCE`] in `terms`, the value at `path`, by `predicate`, and adds its
/// path to `paths`.
fn extract_long_distance_paths(terms: &mut [Term], path: &[String], paths: &mut Vec<Vec<String>>) {
    for term in terms {
        match term {
            Term::Type(name) if name.text == LONG_DISTANCE => {
                name.text = INDICATOR_TYPES[0].to_owned();
                paths.push(path.to_vec());
            }
            Term::Matrix(rows) => {
                for (features, value) in rows {
                    let features = features.iter().map(|feature| feature.text.clone());
                    let path = Vec::from_iter(path.iter().cloned().chain(features));
                    extract_long_distance_paths(value, &path, paths);
                }
            }
            _ => {}
        }
    }
}
