//! Parses `traces.txt`.

use crate::error::{Result, Source};
use crate::model::conversion::annotation::SchemeCases;
use crate::model::conversion::notation::{
    DeclarationLine, create_unknown_setting_error, parse_lines,
};

const SETTING_KEYWORDS: &str = "empty-elements, subject, topic-tag, clauses, verb-phrases, subordinate-clause, \
    subject-labels, passive-labels, object-labels";
const CASE_KEYWORDS: &str = "function, inner-function, predicate, filler";

/// `docs/conversion.md` describes each field.
#[derive(Debug, Default)]
pub struct TraceRules {
    /// The words for an understood noun phrase, an extracted phrase and a silent word.
    pub empty_elements: [String; 3],
    /// The category and the function tag of an empty subject.
    pub subject: [String; 2],
    /// The category of a subordinate clause, and that of its silent filler.
    pub subordinate_clause: [String; 2],
    pub topic_tag: Vec<String>,
    pub clauses: Vec<String>,
    pub verb_phrases: Vec<String>,
    pub subject_labels: Vec<String>,
    pub passive_labels: Vec<String>,
    pub object_labels: Vec<String>,
    pub functions: SchemeCases,
    pub inner_functions: SchemeCases,
    pub predicates: SchemeCases,
    pub fillers: SchemeCases,
}

impl TraceRules {
    pub fn parse(source: &Source) -> Result<Self> {
        let mut rules = Self::default();
        for line in parse_lines(source)? {
            match line {
                DeclarationLine::Setting { keyword, words } => rules.add_setting(
                    source,
                    keyword,
                    words.into_iter().map(String::from).collect(),
                )?,
                DeclarationLine::Case(case) => {
                    let (target, condition_count) = match case.names[0] {
                        "function" => (&mut rules.functions, 2),
                        "inner-function" => (&mut rules.inner_functions, 2),
                        "predicate" => (&mut rules.predicates, 2),
                        "filler" => (&mut rules.fillers, 0),
                        _ => {
                            return Err(SchemeCases::create_keyword_error(
                                source,
                                &case,
                                CASE_KEYWORDS,
                            ));
                        }
                    };
                    target.add_line(source, &case, condition_count)?
                }
            }
        }
        Ok(rules)
    }

    fn add_setting(&mut self, source: &Source, keyword: &str, words: Vec<String>) -> Result<()> {
        let create_error =
            |count| source.error_in(keyword, format!("expected {count} words after `{keyword}`"));
        match keyword {
            "empty-elements" => {
                self.empty_elements = words.try_into().map_err(|_| create_error(3))?
            }
            "subject" => self.subject = words.try_into().map_err(|_| create_error(2))?,
            "subordinate-clause" => {
                self.subordinate_clause = words.try_into().map_err(|_| create_error(2))?
            }
            "topic-tag" => self.topic_tag = words,
            "clauses" => self.clauses = words,
            "verb-phrases" => self.verb_phrases = words,
            "subject-labels" => self.subject_labels = words,
            "passive-labels" => self.passive_labels = words,
            "object-labels" => self.object_labels = words,
            _ => return Err(create_unknown_setting_error(source, keyword, SETTING_KEYWORDS)),
        }
        Ok(())
    }
}
