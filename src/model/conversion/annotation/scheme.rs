//! Parses `annotation.txt`.

use itertools::Itertools;

use crate::error::{Error, Result, Source};
use crate::formats::corpus::conllu::{ConlluWord, strip_subtype};
use crate::formats::corpus::normalize_spelling;
use crate::model::conversion::flags::{CategoryFlags, FlagInventory, FlagPattern};
use crate::model::conversion::notation::{
    CaseLine, DeclarationLine, create_unknown_setting_error, parse_lines,
};

const SETTING_KEYWORDS: &str = "default-label, punctuation, paired-punctuation, word-part, \
    clitics, cased-tags, coordination, auxiliary-labels";
const CASE_KEYWORDS: &str = "tags, head-tags, dependents, lemmas, lemma, head-initial, unique, \
    nominal, role, control, relative-clause, markers";

/// A line `keyword NAME...: CONDITION... => VALUE...`. A condition lists alternatives with `|`.
#[derive(Debug)]
pub struct SchemeCase {
    pub names: Vec<String>,
    pub conditions: Vec<Vec<String>>,
    /// Not empty.
    pub values: Vec<String>,
}

impl SchemeCase {
    pub fn has_name(&self, name: &str) -> bool {
        self.names.iter().any(|listed| listed == name)
    }

    /// Returns whether `text` is among the alternatives of the condition at `index`.
    pub fn satisfies(&self, index: usize, text: &str) -> bool {
        self.conditions[index].iter().any(|listed| listed == text)
    }
}

/// The lines that start with one keyword.
#[derive(Debug, Default)]
pub struct SchemeCases(pub Vec<SchemeCase>);

impl SchemeCases {
    pub fn create_keyword_error(source: &Source, line: &CaseLine, valid_keywords: &str) -> Error {
        let error = source.error_in(line.names[0], format!("`{}` is not a keyword", line.names[0]));
        error.with_help(format!("a line with `=>` starts with {valid_keywords}"))
    }

    pub fn add_line(
        &mut self,
        source: &Source,
        line: &CaseLine,
        condition_count: usize,
    ) -> Result<()> {
        let (keyword, names) = (line.names[0], &line.names[1..]);
        if names.is_empty() || line.conditions.len() != condition_count {
            let message = format!(
                "`{keyword}` takes names before the colon and {condition_count} conditions after it"
            );
            return Err(source.error_in(keyword, message));
        }
        self.0.push(SchemeCase {
            names: collect_strings(names.iter().copied()),
            conditions: line
                .conditions
                .iter()
                .map(|text| collect_strings(text.split('|')))
                .collect(),
            values: collect_strings(line.choices.iter().flat_map(|text| text.split_whitespace())),
        });
        Ok(())
    }

    /// Returns the values of the first line that has `name`, ignoring a subtype of `name`.
    pub fn find_values(&self, name: &str) -> Option<&[String]> {
        self.0.iter().find(|case| case.has_name(strip_subtype(name))).map(|case| &case.values[..])
    }

    /// Returns whether the line for `name`, if there is one, lists `value`.
    pub fn allows(&self, name: &str, value: &str) -> bool {
        self.find_values(name).is_none_or(|values| values.iter().any(|listed| listed == value))
    }
}

/// The default scheme constrains and adds nothing. `docs/conllu.md` describes each field.
#[derive(Debug, Default)]
pub struct AnnotationScheme {
    pub default_label: Vec<String>,
    /// A tag and a label.
    punctuation: Vec<String>,
    pub paired_punctuation: Vec<String>,
    /// A label, the tag of its dependents, and a feature of its heads.
    pub word_part: Vec<String>,
    pub clitics: Vec<String>,
    cased_tags: Vec<String>,
    pub coordination: Vec<String>,
    auxiliary_labels: Vec<String>,
    pub tags: SchemeCases,
    pub head_tags: SchemeCases,
    pub dependents: SchemeCases,
    lemmas: SchemeCases,
    declared_lemmas: SchemeCases,
    pub head_initial: SchemeCases,
    pub unique: SchemeCases,
    pub nominal: SchemeCases,
    /// A role, the flags of its predicate and the label that expresses it.
    pub roles: Vec<(String, FlagPattern, String)>,
    pub control: SchemeCases,
    pub relative_clause: SchemeCases,
    pub markers: SchemeCases,
}

/// Returns the indices of the dependents of each of `words`, from left to right.
pub fn list_dependents(words: &[ConlluWord]) -> Vec<Vec<usize>> {
    let mut dependents = vec![Vec::new(); words.len()];
    for (index, word) in words.iter().enumerate() {
        if let Some(head) = word.head_index() {
            dependents[head].push(index);
        }
    }
    dependents
}

fn collect_strings<'a>(words: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    words.into_iter().map(String::from).collect()
}

impl AnnotationScheme {
    pub fn parse(source: &Source, inventory: &FlagInventory) -> Result<Self> {
        let mut scheme = Self::default();
        for line in parse_lines(source)? {
            match line {
                DeclarationLine::Setting { keyword, words } => {
                    scheme.add_setting(source, keyword, words)?
                }
                DeclarationLine::Case(case) => scheme.add_case(source, inventory, &case)?,
            }
        }
        Ok(scheme)
    }

    fn add_setting(&mut self, source: &Source, keyword: &str, words: Vec<&str>) -> Result<()> {
        let (target, expected_count) = match keyword {
            "default-label" => (&mut self.default_label, Some(1)),
            "punctuation" => (&mut self.punctuation, Some(2)),
            "paired-punctuation" => {
                (&mut self.paired_punctuation, Some(words.len().next_multiple_of(2)))
            }
            "word-part" => (&mut self.word_part, Some(3)),
            "clitics" => (&mut self.clitics, None),
            "cased-tags" => (&mut self.cased_tags, None),
            "coordination" => (&mut self.coordination, None),
            "auxiliary-labels" => (&mut self.auxiliary_labels, None),
            _ => return Err(create_unknown_setting_error(source, keyword, SETTING_KEYWORDS)),
        };
        if let Some(count) = expected_count.filter(|&count| count != words.len()) {
            let message =
                format!("expected {count} words after `{keyword}`, found {}", words.len());
            return Err(source.error_in(keyword, message));
        }
        target.extend(collect_strings(words));
        Ok(())
    }

    fn add_case(
        &mut self,
        source: &Source,
        inventory: &FlagInventory,
        line: &CaseLine,
    ) -> Result<()> {
        let (keyword, names) = (line.names[0], &line.names[1..]);
        let (target, condition_count) = match keyword {
            "tags" => (&mut self.tags, 0),
            "head-tags" => (&mut self.head_tags, 0),
            "dependents" => (&mut self.dependents, 0),
            "lemmas" => (&mut self.lemmas, 0),
            "lemma" => (&mut self.declared_lemmas, 1),
            "head-initial" => (&mut self.head_initial, 0),
            "unique" => (&mut self.unique, 0),
            "nominal" => (&mut self.nominal, 3),
            "control" => (&mut self.control, 1),
            "relative-clause" => (&mut self.relative_clause, 2),
            "markers" => (&mut self.markers, 1),
            "role" => {
                let pattern =
                    inventory.parse_pattern(source, line.conditions.first().unwrap_or(&"_"))?;
                let create_role = |&name: &&str| (name.into(), pattern, line.choices[0].into());
                self.roles.extend(names.iter().map(create_role));
                return Ok(());
            }
            _ => return Err(SchemeCases::create_keyword_error(source, line, CASE_KEYWORDS)),
        };
        target.add_line(source, line, condition_count)
    }

    pub fn get_punctuation_tag(&self) -> Option<&str> {
        self.punctuation.first().map(String::as_str)
    }

    pub fn get_punctuation_label(&self) -> Option<&str> {
        self.punctuation.get(1).map(String::as_str)
    }

    pub fn is_word_part(&self, word: &ConlluWord) -> bool {
        self.word_part.first() == Some(&word.relation)
    }

    pub fn is_auxiliary_label(&self, label: &str) -> bool {
        self.auxiliary_labels.iter().any(|listed| listed == strip_subtype(label))
    }

    /// Returns the label that expresses `role` of a predicate with `flags`.
    pub fn find_role_label(&self, role: &str, flags: CategoryFlags) -> Option<&str> {
        let mut roles = self.roles.iter();
        roles
            .find(|(name, pattern, _)| name == role && pattern.matches(flags))
            .map(|(.., label)| &**label)
    }

    pub fn is_conjunct(&self, word: &ConlluWord) -> bool {
        self.coordination.contains(&word.relation)
    }

    pub fn is_relative_clause_label(&self, label: &str) -> bool {
        self.relative_clause.0.iter().any(|case| case.has_name(label))
    }

    /// Returns whether `tag` suits the label of the word at `index` and those of its `dependents`.
    pub fn allows_tag(
        &self,
        words: &[ConlluWord],
        index: usize,
        dependents: &[usize],
        tag: &str,
    ) -> bool {
        self.tags.allows(&words[index].relation, tag)
            && dependents.iter().all(|&other| self.head_tags.allows(&words[other].relation, tag))
    }

    pub fn allows_lemma(&self, word: &ConlluWord, lemma: &str) -> bool {
        self.lemmas.allows(&word.upos, lemma) && self.lemmas.allows(&word.relation, lemma)
    }

    /// Returns the lemma that the declarations give `word`, or else the `stem` of its entry.
    pub fn find_declared_lemma(&self, word: &ConlluWord, stem: Option<&str>) -> Option<String> {
        let form = normalize_spelling(&word.form).to_lowercase();
        let declared = self.declared_lemmas.0.iter().find(|case| {
            (case.satisfies(0, &word.upos) || case.satisfies(0, &word.xpos))
                && case.values.contains(&form)
        });
        if let Some(case) = declared {
            return Some(case.names[0].clone());
        }
        // The entry of a quotation mark may have another spelling.
        let stem = stem.filter(|stem| stem.contains(char::is_alphabetic))?;
        if !self.cased_tags.contains(&word.upos) {
            return Some(stem.into());
        }
        let mut typed = word.form.chars();
        let restore_case = |character: char| match typed.next() {
            Some(typed) if typed.to_lowercase().contains(&character) => typed,
            _ => character,
        };
        Some(stem.chars().map(restore_case).collect())
    }
}
