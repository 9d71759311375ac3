//! One setting of a configuration, and the types that its value may have.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::engine::tfs::{Feature, TypeSignature};
use crate::engine::types::NameTable;
use crate::formats::tdl::{Span, normalize_path};

#[derive(Clone, Debug, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct Setting<T> {
    pub key: String,
    /// The default value if the configuration does not set the key.
    pub value: T,
    /// `None` if the configuration does not set the key.
    pub location: Option<Span>,
}

/// The words of a `key := values.` statement.
pub struct SettingWords<'a> {
    pub values: &'a [String],
    /// The directory of the statement's file, relative to that of the main configuration file.
    pub directory: &'a Path,
}

/// A value whose names can be checked against the compiled grammar.
pub enum SettingReference<'a> {
    Path(&'a FeaturePath),
    Rules(&'a RuleNames),
    Files(&'a FileNames),
}

pub trait SettingValue: Default {
    /// Converts `words`, or returns a description of what was expected.
    fn parse(words: SettingWords<'_>) -> Result<Self, &'static str>;

    fn as_reference(&self) -> Option<SettingReference<'_>> {
        None
    }
}

impl SettingValue for bool {
    fn parse(words: SettingWords<'_>) -> Result<Self, &'static str> {
        match words.values.join(" ").to_lowercase().as_str() {
            "enabled" | "on" | "yes" | "true" | "t" => Ok(true),
            "disabled" | "off" | "no" | "false" | "f" | "nil" | "0" | "" => Ok(false),
            _ => Err("`yes` or `no`"),
        }
    }
}

impl SettingValue for u32 {
    fn parse(words: SettingWords<'_>) -> Result<Self, &'static str> {
        words.values.join(" ").parse().map_err(|_| "a non-negative integer")
    }
}

impl SettingValue for Option<String> {
    fn parse(words: SettingWords<'_>) -> Result<Self, &'static str> {
        Ok(words.values.first().cloned())
    }
}

impl SettingValue for String {
    fn parse(words: SettingWords<'_>) -> Result<Self, &'static str> {
        words.values.first().cloned().ok_or("a name")
    }
}

impl SettingValue for Vec<String> {
    fn parse(words: SettingWords<'_>) -> Result<Self, &'static str> {
        Ok(words.values.to_vec())
    }
}

/// The names of the features on a path; `None` if no path is given.
#[derive(Clone, Debug, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct FeaturePath(pub Option<Vec<String>>);

impl FeaturePath {
    /// Splits `text` at spaces and dots.
    pub fn from_text(text: &str) -> Self {
        let names = text.split(|character: char| character == '.' || character.is_whitespace());
        Self(Some(names.filter(|name| !name.is_empty()).map(String::from).collect()))
    }

    /// Returns `None` if no path is given or `signature` lacks one of its features.
    pub fn resolve(&self, signature: &TypeSignature) -> Option<Vec<Feature>> {
        self.0.as_ref()?.iter().map(|name| signature.find_feature(name)).collect()
    }
}

impl SettingValue for FeaturePath {
    fn parse(words: SettingWords<'_>) -> Result<Self, &'static str> {
        Ok(Self::from_text(&words.values.join(" ")))
    }

    fn as_reference(&self) -> Option<SettingReference<'_>> {
        Some(SettingReference::Path(self))
    }
}

#[derive(Clone, Debug, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct FeatureNames(pub Vec<String>);

impl FeatureNames {
    /// Skips the names that `signature` lacks, because configurations are copied between grammars.
    pub fn resolve(&self, signature: &TypeSignature) -> Vec<Feature> {
        self.0.iter().filter_map(|name| signature.find_feature(name)).collect()
    }
}

impl SettingValue for FeatureNames {
    fn parse(words: SettingWords<'_>) -> Result<Self, &'static str> {
        Ok(Self(words.values.to_vec()))
    }
}

#[derive(Clone, Debug, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct RuleNames(pub Vec<String>);

impl SettingValue for RuleNames {
    fn parse(words: SettingWords<'_>) -> Result<Self, &'static str> {
        Ok(Self(words.values.to_vec()))
    }

    fn as_reference(&self) -> Option<SettingReference<'_>> {
        Some(SettingReference::Rules(self))
    }
}

/// A file that only the compiler reads, relative to the main configuration file.
#[derive(Clone, Debug, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct SourceFile(pub Option<String>);

impl SettingValue for SourceFile {
    fn parse(words: SettingWords<'_>) -> Result<Self, &'static str> {
        Ok(Self(FileNames::parse(words)?.0.into_iter().next()))
    }
}

/// Files that are copied into the image, relative to the main configuration file. A name that
/// ends in `/` stands for all files in that directory.
#[derive(Clone, Debug, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct FileNames(pub Vec<String>);

impl FileNames {
    pub fn first(&self) -> Option<&str> {
        self.0.first().map(String::as_str)
    }
}

impl SettingValue for FileNames {
    fn parse(words: SettingWords<'_>) -> Result<Self, &'static str> {
        let paths = words.values.iter().map(|name| words.directory.join(name));
        Ok(Self(paths.map(|path| path.to_string_lossy().into_owned()).collect()))
    }

    fn as_reference(&self) -> Option<SettingReference<'_>> {
        Some(SettingReference::Files(self))
    }
}

/// Returns the relative path from the directory `base` to `target`, computed lexically.
pub(super) fn make_relative(target: &Path, base: &Path) -> PathBuf {
    let (target, base) = (normalize_path(target), normalize_path(base));
    let common_count = target.iter().zip(&base).take_while(|(left, right)| left == right).count();
    let ascent = base.iter().skip(common_count).map(|_| "..".as_ref());
    ascent.chain(target.iter().dropping(common_count)).collect()
}

/// Returns the name of the list type that `setting` gives. If it is not set and `types` lacks its
/// default, that is the default between asterisks.
pub(super) fn get_list_type_name(setting: &Setting<String>, types: &NameTable) -> String {
    let name = setting.value.to_lowercase();
    if setting.location.is_some() || types.find_index(&name).is_some() {
        return name;
    }
    let starred = format!("*{name}*");
    if types.find_index(&starred).is_some() { starred } else { name }
}
