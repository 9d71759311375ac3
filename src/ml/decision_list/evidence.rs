//! Evidence templates: the conditions that a rule can test on the context of a word.
//!
//! A template such as `word[-1] word[+1]` names layers and token offsets. Instantiated in a
//! context, it gives an evidence string such as `word[-1]=the word[+1]=of`.

use std::fmt::{self, Display};
use std::str::FromStr;

use itertools::Itertools;

use super::vocabulary::ContextVocabulary;
use crate::formats::senseval::{SenseTask, SenseToken};

/// The predefined evidence types with their templates. The paper's types are first.
const PREDEFINED_TYPES: &[(&str, &[&str])] = &[
    ("window", &["word[-10..+10]"]),
    ("adjacent", &["word[-1]", "word[+1]"]),
    ("pair", &["word[-2] word[-1]", "word[-1] word[+1]", "word[+1] word[+2]"]),
    ("form", &["word[0]"]),
    ("spelling", &["text[0]"]),
    ("form-adjacent", &["word[-1] word[0]", "word[0] word[+1]"]),
    ("form-frame", &["frame[-1] word[0]", "word[0] frame[+1]"]),
    ("frame-pair", &["frame[-2] frame[-1]", "frame[-1] frame[+1]", "frame[+1] frame[+2]"]),
    ("lemma-adjacent", &["lemma[-1]", "lemma[+1]"]),
    ("near", &["lemma[-3..-1]", "lemma[+1..+3]"]),
    ("content-nearest", &["content[<]", "content[>]"]),
    ("content-near", &["content[-4..+4]"]),
    ("content-window", &["content[-10..+10]"]),
    ("topic", &["content[-100..+100]"]),
    ("tag", &["word[0] tag[0]"]),
    ("tag-adjacent", &["tag[-1] tag[0]", "tag[0] tag[+1]"]),
    ("tag-pair", &["tag[-2] tag[-1]", "tag[-1] tag[+1]", "tag[+1] tag[+2]"]),
    ("role", &["role[-100..+100]"]),
    ("relation", &["relation[-100..+100]"]),
];
const PAPER_TYPE_COUNT: usize = 3;
/// The number of instantiations is exponential in a template's number of ranges.
const MAX_RANGE_COUNT: usize = 2;

/// A property of a token. The discriminants index [`LAYER_NAMES`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum TokenLayer {
    Word,
    Text,
    Lemma,
    Content,
    Frame,
    Tag,
    Role,
    Relation,
}

const LAYER_NAMES: [(TokenLayer, &str); TokenLayer::COUNT] = [
    (TokenLayer::Word, "word"),
    (TokenLayer::Text, "text"),
    (TokenLayer::Lemma, "lemma"),
    (TokenLayer::Content, "content"),
    (TokenLayer::Frame, "frame"),
    (TokenLayer::Tag, "tag"),
    (TokenLayer::Role, "role"),
    (TokenLayer::Relation, "relation"),
];

impl TokenLayer {
    pub const COUNT: usize = 8;

    /// Returns this layer's value for `token`, or `None` if the token has none.
    pub fn compute_value(
        self,
        token: &SenseToken,
        vocabulary: &ContextVocabulary,
    ) -> Option<String> {
        let word = token.text.to_lowercase();
        let compute_lemma = || match &token.lemma {
            Some(lemma) => vocabulary.stem_word(&lemma.to_lowercase()),
            None => vocabulary.stem_word(&word),
        };
        let is_content =
            || !vocabulary.is_function_word(&word) && word.starts_with(char::is_alphabetic);
        match self {
            Self::Word => Some(word),
            Self::Text => Some(token.text.clone()),
            Self::Lemma => Some(compute_lemma()),
            Self::Content => is_content().then(compute_lemma),
            Self::Frame if word.starts_with(char::is_numeric) => Some("<9>".to_owned()),
            Self::Frame if !is_content() => Some(word),
            Self::Frame if word == token.text => Some("<a>".to_owned()),
            Self::Frame => Some("<A>".to_owned()),
            Self::Tag => token.tag.clone(),
            Self::Role => token.role.clone(),
            Self::Relation => Some(format!("{}:{}", token.role.as_ref()?, compute_lemma())),
        }
    }

    fn is_annotation(self) -> bool {
        matches!(self, Self::Tag | Self::Role | Self::Relation)
    }
}

/// Selects tokens by their offset from the target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum TokenSelector {
    Offset(i16),
    /// Each offset in the inclusive range, except 0.
    Range(i16, i16),
    /// The nearest token that has a value, in the direction -1 or 1.
    Nearest(i16),
}

/// One condition of a template, such as `word[-1]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct EvidenceCondition {
    pub layer: TokenLayer,
    pub selector: TokenSelector,
}

impl FromStr for EvidenceCondition {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (layer_name, selector) = text
            .strip_suffix(']')
            .and_then(|text| text.split_once('['))
            .ok_or_else(|| format!("`{text}` is not like `word[-1]`"))?;
        let Some(&(layer, _)) = LAYER_NAMES.iter().find(|(_, name)| *name == layer_name) else {
            let names = LAYER_NAMES.iter().map(|(_, name)| name).join(", ");
            return Err(format!("`{layer_name}` is not a layer; the layers are {names}"));
        };
        let parse_offset =
            |text: &str| text.parse().map_err(|_| format!("`{text}` is not an offset"));
        let selector = match (selector, selector.split_once("..")) {
            ("<", _) => TokenSelector::Nearest(-1),
            (">", _) => TokenSelector::Nearest(1),
            (_, None) => TokenSelector::Offset(parse_offset(selector)?),
            (_, Some((first, last))) if parse_offset(first)? > parse_offset(last)? => {
                return Err(format!("the range `{selector}` runs backwards"));
            }
            (_, Some((first, last))) => {
                TokenSelector::Range(parse_offset(first)?, parse_offset(last)?)
            }
        };
        Ok(Self { layer, selector })
    }
}

impl Display for EvidenceCondition {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = LAYER_NAMES[self.layer as usize].1;
        match self.selector {
            TokenSelector::Offset(0) => write!(formatter, "{name}[0]"),
            TokenSelector::Offset(offset) => write!(formatter, "{name}[{offset:+}]"),
            TokenSelector::Range(first, last) => write!(formatter, "{name}[{first:+}..{last:+}]"),
            TokenSelector::Nearest(..0) => write!(formatter, "{name}[<]"),
            TokenSelector::Nearest(_) => write!(formatter, "{name}[>]"),
        }
    }
}

/// A conjunction of conditions, without their values.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct EvidenceTemplate {
    pub(super) conditions: Vec<EvidenceCondition>,
}

impl EvidenceTemplate {
    fn new(conditions: Vec<EvidenceCondition>) -> Result<Self, String> {
        let range_count = conditions
            .iter()
            .filter(|condition| matches!(condition.selector, TokenSelector::Range(..)))
            .count();
        if conditions.is_empty() {
            Err("a condition such as `word[-1]` is missing".to_owned())
        } else if range_count > MAX_RANGE_COUNT {
            Err(format!("at most {MAX_RANGE_COUNT} conditions may have a range"))
        } else {
            Ok(Self { conditions })
        }
    }

    /// Parses `fields` such as `word[-1]=the`. Returns their template and the normalised evidence
    /// string.
    pub(super) fn parse_evidence(fields: &[&str]) -> Result<(Self, String), String> {
        let (mut conditions, mut normalized) = (Vec::new(), Vec::new());
        for field in fields {
            let (condition, value) = field
                .split_once('=')
                .ok_or_else(|| format!("`{field}` is not like `word[-1]=value`"))?;
            let condition: EvidenceCondition = condition.parse()?;
            let mut value = SenseToken::new(value).text;
            if matches!(condition.layer, TokenLayer::Word | TokenLayer::Lemma | TokenLayer::Content)
            {
                value = value.to_lowercase();
            }
            normalized.push(format!("{condition}={value}"));
            conditions.push(condition);
        }
        Ok((Self::new(conditions)?, normalized.join(" ")))
    }

    /// Returns whether the template tests tags or relations, which plain text lacks.
    pub fn needs_annotation(&self) -> bool {
        self.conditions.iter().any(|condition| condition.layer.is_annotation())
    }
}

impl FromStr for EvidenceTemplate {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::new(text.split_whitespace().map(str::parse).try_collect()?)
    }
}

/// A set of templates whose rules share a prior.
#[derive(Clone, Debug, PartialEq)]
pub struct EvidenceType {
    pub name: String,
    pub templates: Vec<EvidenceTemplate>,
}

impl EvidenceType {
    pub fn list_predefined() -> Vec<Self> {
        let parse_type = |&(name, templates): &(&str, &[&str])| Self {
            name: name.to_owned(),
            templates: templates.iter().flat_map(|template| template.parse()).collect(),
        };
        PREDEFINED_TYPES.iter().map(parse_type).collect()
    }

    /// Returns the paper's types: Window, Adjacent and Pair.
    pub fn list_paper_types() -> Vec<Self> {
        Self::list_predefined().into_iter().take(PAPER_TYPE_COUNT).collect()
    }

    /// Returns whether the training instances of `tasks` have the annotations that this type tests.
    pub fn is_supported_by(&self, tasks: &[SenseTask]) -> bool {
        let tokens =
            tasks.iter().flat_map(|task| &task.train).flat_map(|instance| &instance.tokens);
        let vocabulary = ContextVocabulary::default();
        self.templates
            .iter()
            .flat_map(|template| &template.conditions)
            .map(|condition| condition.layer)
            .filter(|layer| layer.is_annotation())
            .unique()
            .all(|layer| {
                tokens.clone().any(|token| layer.compute_value(token, &vocabulary).is_some())
            })
    }
}

impl FromStr for EvidenceType {
    type Err = String;

    /// Parses the name of a predefined type, or a single template, which becomes its own type.
    fn from_str(text: &str) -> Result<Self, String> {
        if text.contains('[') {
            let template: EvidenceTemplate = text.parse()?;
            return Ok(Self {
                name: template.conditions.iter().join("&"),
                templates: vec![template],
            });
        }
        Self::list_predefined()
            .into_iter()
            .find(|predefined| predefined.name == text.trim())
            .ok_or_else(|| {
                let names = PREDEFINED_TYPES.iter().map(|(name, _)| name).join(", ");
                format!("`{text}` is neither a template such as `word[-2]` nor one of {names}")
            })
    }
}
