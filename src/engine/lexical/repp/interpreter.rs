//! Applies REPP rules to a sentence.

use std::path::{Path, PathBuf};

use super::aligned_text::AlignedText;
use super::reader::read_program;
use super::rule::{MAX_NESTING_DEPTH, ReppAction, ReppProgram, ReppRule};
use crate::engine::grammar::Grammar;
use crate::engine::lexical::lazy_regex::format_search_error;
use crate::engine::lexical::token::SurfaceToken;
use crate::error::{Error, Result, Source};

/// The maximum number of bytes that the rules search for one sentence. An iterative group without
/// a fixed point exceeds it.
const MAX_SEARCHED_BYTES: usize = 50_000_000;
/// The fixed cost of applying one rule, in searched bytes.
const RULE_OVERHEAD_BYTES: usize = 100;

pub struct Repp {
    program: ReppProgram,
}

impl Repp {
    /// Reads the files that the configuration names. Returns `None` if `preprocessor` is not set.
    pub fn load(grammar: &Grammar) -> Result<Option<Self>> {
        let config = grammar.config();
        let Some(top_path) = config.preprocessor.value.first() else { return Ok(None) };
        let module_paths =
            Vec::from_iter(config.preprocessor_modules.value.0.iter().map(PathBuf::from));
        let read_source = |path: &Path| {
            let name = path.to_string_lossy();
            grammar.read_attachment(&name)?.ok_or_else(|| {
                Error::new(format!("{name}: this file of the `preprocessor` does not exist"))
            })
        };
        Self::read(Path::new(top_path), &module_paths, &read_source).map(Some)
    }

    /// Reads the top module at `top_path`. A call of a module that is not in `module_paths` has no
    /// effect.
    pub fn read(
        top_path: &Path,
        module_paths: &[PathBuf],
        read_source: &dyn Fn(&Path) -> Result<Source>,
    ) -> Result<Self> {
        Ok(Self { program: read_program(top_path, module_paths, read_source)? })
    }

    /// Returns the tokens of `sentence`, each with its character offsets in `sentence`.
    pub fn tokenize(&self, sentence: &str) -> Result<Vec<SurfaceToken>> {
        let mut text = AlignedText::new(sentence);
        self.apply_group(0, &mut text, 0, &mut 0)?;
        let (separator, location) = &self.program.separator;
        let mut tokens = Vec::new();
        let mut start = 0;
        let regex =
            separator.get_regex_for(text.as_str()).map_err(|cause| location.make_error(cause))?;
        for result in regex.into_iter().flat_map(|regex| regex.find_iter(text.as_str())) {
            let boundary =
                result.map_err(|cause| location.make_error(format_search_error(cause)))?;
            tokens.extend(text.make_token(start..boundary.start()));
            start = boundary.end();
        }
        tokens.extend(text.make_token(start..text.as_str().len()));
        Ok(tokens)
    }

    /// One warning for each line that is ignored.
    pub fn warnings(&self) -> &[Error] {
        &self.program.warnings
    }

    /// Compiles every regular expression. Otherwise each is compiled on first use.
    pub fn validate(&self) -> Result<()> {
        let rules = self.program.groups.iter().flatten();
        let patterns = rules.filter_map(|ReppRule { action, location }| match action {
            ReppAction::Rewrite(pattern, _) | ReppAction::Mask(pattern) => {
                Some((pattern, location))
            }
            ReppAction::Call(_) | ReppAction::Iterate(_) => None,
        });
        let (separator, separator_location) = &self.program.separator;
        let patterns = patterns.chain([(separator, separator_location)]);
        Error::gather(
            patterns.filter_map(|(pattern, location)| {
                Some(location.make_error(pattern.validate().err()?))
            }),
        )
    }

    fn apply_group(
        &self,
        group_index: usize,
        text: &mut AlignedText,
        depth: usize,
        searched_bytes: &mut usize,
    ) -> Result<()> {
        for ReppRule { action, location } in &self.program.groups[group_index] {
            *searched_bytes += RULE_OVERHEAD_BYTES + text.as_str().len();
            if *searched_bytes > MAX_SEARCHED_BYTES || depth > MAX_NESTING_DEPTH {
                return Err(
                    location.make_error("these tokenizer rules do not terminate on this input")
                );
            }
            let make_error = |cause| location.make_error(cause);
            match action {
                ReppAction::Rewrite(pattern, replacement) => {
                    text.rewrite(pattern, replacement).map_err(make_error)?;
                }
                ReppAction::Mask(pattern) => text.mask_matches(pattern).map_err(make_error)?,
                ReppAction::Call(index) => {
                    self.apply_group(*index, text, depth + 1, searched_bytes)?
                }
                ReppAction::Iterate(index) => loop {
                    let previous_text = text.as_str().to_owned();
                    self.apply_group(*index, text, depth + 1, searched_bytes)?;
                    if text.as_str() == previous_text {
                        break;
                    }
                },
            }
        }
        Ok(())
    }
}
