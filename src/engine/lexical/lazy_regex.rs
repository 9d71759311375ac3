//! Perl-style regular expressions, as REPP and chart mapping use them.
//!
//! A large grammar has hundreds, of which a sentence needs few, and compiling one costs as much as
//! a thousand searches. So each is compiled only when a text contains its required literals.

use std::cmp::Reverse;
use std::sync::OnceLock;

use fancy_regex::{Expr, Regex};

use super::regex_syntax::{CharacterSet, translate_regex};

/// The maximum number of clauses that are tested before a search.
const MAX_CLAUSE_COUNT: usize = 3;

/// A disjunction: a text must contain at least one of these literals.
type LiteralClause = Vec<String>;

pub struct LazyRegex {
    text: String,
    required_literals: Vec<LiteralClause>,
    group_count: usize,
    /// The compiled expression for any text, and the one for ASCII text.
    compiled: [OnceLock<Result<Regex, String>>; 2],
}

impl LazyRegex {
    pub fn new(text: &str) -> Result<Self, String> {
        let tree = Expr::parse_tree(&translate_regex(text, CharacterSet::Ascii))
            .map_err(format_syntax_error)?;
        let mut required_literals = extract_required_literals(&tree.expr);
        required_literals.sort_by_key(|clause| Reverse(rank_selectivity(clause)));
        required_literals.truncate(MAX_CLAUSE_COUNT);
        let group_count = count_groups(&tree.expr);
        Ok(Self {
            text: text.to_owned(),
            required_literals,
            group_count,
            compiled: Default::default(),
        })
    }

    /// Parses a TDL pattern. Its `^` and `$` are delimiters, which anchor every alternative.
    pub fn new_anchored(text: &str) -> Result<Self, String> {
        let inner = text.strip_prefix('^').and_then(|rest| rest.strip_suffix('$')).unwrap_or(text);
        Self::new(&format!("^(?:{inner})$"))
    }

    /// The number of capture groups.
    pub fn group_count(&self) -> usize {
        self.group_count
    }

    /// Compiles the expression, to report the errors that parsing does not detect.
    pub fn validate(&self) -> Result<(), String> {
        self.get_or_compile(true).map(drop)
    }

    /// Returns the compiled expression for `text`, or `None` if `text` lacks a required literal.
    pub fn get_regex_for(&self, text: &str) -> Result<Option<&Regex>, String> {
        let is_satisfied =
            |clause: &LiteralClause| clause.iter().any(|literal| text.contains(literal.as_str()));
        self.required_literals
            .iter()
            .all(is_satisfied)
            .then(|| self.get_or_compile(text.is_ascii()))
            .transpose()
    }

    pub fn is_match(&self, text: &str) -> Result<bool, String> {
        self.get_regex_for(text)?
            .map_or(Ok(false), |regex| regex.is_match(text).map_err(format_search_error))
    }

    fn get_or_compile(&self, is_ascii: bool) -> Result<&Regex, String> {
        let character_set = if is_ascii { CharacterSet::Ascii } else { CharacterSet::Unicode };
        let compile =
            || Regex::new(&translate_regex(&self.text, character_set)).map_err(format_syntax_error);
        self.compiled[usize::from(is_ascii)].get_or_init(compile).as_ref().map_err(String::clone)
    }
}

fn format_syntax_error(cause: fancy_regex::Error) -> String {
    format!("this regular expression is malformed: {cause}")
}

pub fn format_search_error(cause: fancy_regex::Error) -> String {
    format!("this regular expression failed on the input: {cause}")
}

/// Returns a key that is greater for a `clause` that fewer texts are likely to satisfy.
fn rank_selectivity(clause: &LiteralClause) -> (usize, bool, Reverse<usize>) {
    let min_length = clause.iter().map(String::len).min().unwrap_or(0);
    let is_rare =
        |literal: &String| literal.bytes().any(|byte| !byte.is_ascii_lowercase() && byte != b' ');
    (min_length, clause.iter().all(is_rare), Reverse(clause.len()))
}

/// Returns clauses that every text satisfies in which `expr` matches.
fn extract_required_literals(expr: &Expr) -> Vec<LiteralClause> {
    match expr {
        Expr::Literal { val, casei: false } => vec![vec![val.clone()]],
        Expr::Delegate { inner, casei: false, .. } => {
            list_class_members(inner).into_iter().collect()
        }
        Expr::Group(child) => extract_required_literals(child),
        Expr::AtomicGroup(child) | Expr::Repeat { child, lo: 1.., .. } => {
            extract_required_literals(child)
        }
        Expr::Alt(branches) => {
            let find_best_clause =
                |branch| extract_required_literals(branch).into_iter().max_by_key(rank_selectivity);
            let clauses: Option<Vec<LiteralClause>> =
                branches.iter().map(find_best_clause).collect();
            clauses.map(|clauses| clauses.concat()).into_iter().collect()
        }
        Expr::Concat(parts) => {
            let mut clauses = Vec::new();
            let mut literal = String::new();
            for part in parts.iter().chain([&Expr::Empty]) {
                if let Expr::Literal { val, casei: false } = part {
                    literal.push_str(val);
                } else {
                    clauses
                        .extend((!literal.is_empty()).then(|| vec![std::mem::take(&mut literal)]));
                    clauses.extend(extract_required_literals(part));
                }
            }
            clauses
        }
        _ => Vec::new(),
    }
}

/// Returns the characters of `class`, or `None` if it is large or has a range, escape or negation.
fn list_class_members(class: &str) -> Option<LiteralClause> {
    let members = class.strip_prefix('[')?.strip_suffix(']')?.replace("[:digit:]", "0-9");
    let members = members.replace("0-9", "0123456789");
    let has_range = members.trim_matches('-').contains('-') || members.contains("--");
    let is_enumerated = !has_range && !members.contains(['^', '[', '\\']) && members.len() <= 16;
    is_enumerated.then(|| members.chars().map(String::from).collect())
}

fn count_groups(expr: &Expr) -> usize {
    match expr {
        Expr::Group(child) => 1 + count_groups(child),
        Expr::AtomicGroup(child) | Expr::LookAround(child, _) | Expr::Repeat { child, .. } => {
            count_groups(child)
        }
        Expr::Concat(parts) | Expr::Alt(parts) => parts.iter().map(count_groups).sum(),
        Expr::Conditional { condition, true_branch, false_branch } => {
            count_groups(condition) + count_groups(true_branch) + count_groups(false_branch)
        }
        _ => 0,
    }
}
