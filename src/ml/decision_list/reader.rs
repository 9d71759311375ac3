//! Reads decision lists from the text that `writer` produces and users edit.

use itertools::Itertools;

use super::evidence::EvidenceTemplate;
use super::list::{DEFAULT_EVIDENCE_NAME, DecisionList, NameIndex};
use super::rules::{DecisionRule, RuleCombination, RuleList};
use super::writer::{END_KEYWORD, FORMAT_VERSION, SIGNATURE};
use crate::error::{Error, Result, Source};
use crate::formats::senseval::SenseToken;
use crate::ml::beta_prior::{BetaPrior, RuleCounts};

const MAX_NUMBER_MAGNITUDE: f64 = 1e9;

pub fn read_lists(source: &Source) -> Result<Vec<DecisionList>> {
    let mut lines = source
        .text
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with('#'));
    validate_header(source, lines.clone().next().unwrap_or(&source.text))?;
    let header = lines.next().unwrap_or(&source.text);
    let mut lists: Vec<DecisionList> = Vec::new();
    while let Some(task_line) = lines.next() {
        let mut builder = match split_first_word(task_line) {
            ("task", name) if lists.iter().any(|list| list.name == name) => {
                return Err(source.error_in(task_line, format!("a second list for `{name}`")));
            }
            ("task", name) if !name.is_empty() => DecisionListBuilder::new(name),
            _ => return Err(source.error_in(task_line, "expected `task NAME`")),
        };
        let truncation_error = || {
            let message = format!("this list has no `{END_KEYWORD}`; the file may be truncated");
            source.error_in(task_line, message)
        };
        loop {
            match lines.next().ok_or_else(truncation_error)? {
                END_KEYWORD => break,
                line => builder.parse_line(line).map_err(|cause| source.error_in(line, cause))?,
            }
        }
        lists.push(builder.build().map_err(|cause| source.error_in(task_line, cause))?);
    }
    if lists.is_empty() {
        return Err(source.error_in(header, "no list follows"));
    }
    Ok(lists)
}

/// Reads lists for `label_words`. Returns an error if one tests tags or relations, because those
/// are not available before parsing.
pub fn read_plain_text_lists(source: &Source) -> Result<Vec<DecisionList>> {
    let lists = read_lists(source)?;
    let Some(list) = lists.iter().find(|list| list.needs_annotation()) else { return Ok(lists) };
    let message =
        format!("{}: the list for `{}` asks for tags or relations", source.name, list.name);
    Err(Error::new(message)
        .with_help("words get their senses before parsing; train it without those"))
}

fn validate_header(source: &Source, header: &str) -> Result<()> {
    let message = match split_first_word(header) {
        (SIGNATURE, version) if version.parse() == Ok(FORMAT_VERSION) => return Ok(()),
        (SIGNATURE, version) => {
            format!("this release reads lists of format {FORMAT_VERSION}, not `{version}`")
        }
        _ => format!("not a decision list: it should start with `{SIGNATURE} {FORMAT_VERSION}`"),
    };
    Err(source.error_in(header, message))
}

fn split_first_word(line: &str) -> (&str, &str) {
    line.split_once(char::is_whitespace)
        .map_or((line, ""), |(word, rest)| (word, rest.trim_start()))
}

fn parse_number(text: &str) -> Result<f64, String> {
    match text.parse::<f64>() {
        Ok(number) if number.abs() <= MAX_NUMBER_MAGNITUDE => Ok(number),
        _ => Err(format!("`{text}` is not a number such as 0.95")),
    }
}

struct DecisionListBuilder {
    list: DecisionList,
    combination: RuleCombination,
    rules: Vec<DecisionRule>,
}

impl DecisionListBuilder {
    fn new(name: &str) -> Self {
        let list = DecisionList {
            name: name.to_owned(),
            forms: Default::default(),
            priors: Vec::new(),
            vocabulary: Default::default(),
            templates: Vec::new(),
            evidence_names: NameIndex::from_iter([DEFAULT_EVIDENCE_NAME.to_owned()]),
            sense_names: NameIndex::default(),
            rules: RuleList::new(RuleCombination::First, Vec::new()),
        };
        Self { list, combination: RuleCombination::First, rules: Vec::new() }
    }

    fn parse_line(&mut self, line: &str) -> Result<(), String> {
        let (keyword, rest) = split_first_word(line);
        let words = rest.split_whitespace().map(|word| SenseToken::new(word).text.to_lowercase());
        match keyword {
            "decide" if !self.rules.is_empty() => {
                return Err("`decide` goes before the rules".into());
            }
            "decide" if rest == "first" => self.combination = RuleCombination::First,
            "decide" if rest == "sum" => self.combination = RuleCombination::Sum,
            "decide" => return Err("expected `decide first` or `decide sum`".into()),
            "forms" => self.list.forms.extend(words),
            "function-words" => self.list.vocabulary.function_words.extend(words),
            "stemmer" => self.list.vocabulary.stemmer = Some(rest.parse()?),
            "prior" => {
                let (name, a, b) =
                    rest.split_whitespace().collect_tuple().ok_or("expected `prior TYPE A B`")?;
                let prior = BetaPrior { a: parse_number(a)?, b: parse_number(b)? };
                self.list.priors.push((name.to_owned(), prior));
            }
            "task" => return Err(format!("the list before this one has no `{END_KEYWORD}`")),
            score => self.parse_rule(score, rest)?,
        }
        Ok(())
    }

    /// Parses a rule line, whose first field is `score` and whose other fields are in `rest`.
    fn parse_rule(&mut self, score: &str, mut rest: &str) -> Result<(), String> {
        let mut conditions = Vec::new();
        loop {
            let field;
            (field, rest) = split_first_word(rest);
            match field {
                "=>" => break,
                "" => {
                    return Err("expected a rule such as `0.95  word[+1]=value  =>  sense`".into());
                }
                condition => conditions.push(condition),
            }
        }
        let score = parse_number(score)?;
        if self.combination == RuleCombination::First {
            if !(0.0..=1.0).contains(&score) {
                return Err(format!("{score} is not a probability"));
            }
            if self.rules.last().is_some_and(|rule| rule.evidence == RuleList::DEFAULT_EVIDENCE) {
                return Err(format!(
                    "this rule can never apply: move it above `{DEFAULT_EVIDENCE_NAME}`"
                ));
            }
        }
        let mut evidence = RuleList::DEFAULT_EVIDENCE;
        if conditions != [DEFAULT_EVIDENCE_NAME] {
            let (template, evidence_name) = EvidenceTemplate::parse_evidence(&conditions)?;
            if !self.list.templates.contains(&template) {
                self.list.templates.push(template);
            }
            evidence = self.list.evidence_names.insert_full(evidence_name).0 as u32;
        }
        let (sense, comment) = split_sense_and_comment(rest)?;
        let counts = comment.trim().split_once('/').and_then(|(correct, total)| {
            Some(RuleCounts { correct: correct.parse().ok()?, total: total.parse().ok()? })
        });
        let class = self.list.sense_names.insert_full(sense).0 as u32;
        self.rules.push(DecisionRule {
            evidence,
            class,
            score,
            counts: counts.unwrap_or_default(),
        });
        Ok(())
    }

    fn build(self) -> Result<DecisionList, String> {
        if self.rules.is_empty() {
            return Err("this list has no rules".into());
        }
        Ok(DecisionList { rules: RuleList::new(self.combination, self.rules), ..self.list })
    }
}

/// Splits the text after `=>` into the sense, which may be a JSON string, and the `#` comment.
fn split_sense_and_comment(text: &str) -> Result<(String, &str), String> {
    if text.starts_with('"') {
        let mut strings = serde_json::Deserializer::from_str(text).into_iter::<String>();
        let sense =
            strings.next().and_then(Result::ok).ok_or("the sense's quotes are not closed")?;
        let rest = text[strings.byte_offset()..].trim_start();
        let comment = rest.strip_prefix('#').or(rest.is_empty().then_some(""));
        return Ok((sense, comment.ok_or("only a comment may follow the sense")?));
    }
    match text.split_once('#').unwrap_or((text, "")) {
        ("", _) => Err("a sense is missing after `=>`".into()),
        (sense, comment) => Ok((sense.trim_end().to_owned(), comment)),
    }
}
