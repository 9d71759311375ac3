//! Reads a configuration and the TDL files that it names.

use std::path::Path;

use crate::engine::grammar::config::Config;
use crate::engine::grammar::origin::GrammarOrigin;
use crate::error::Error;
use crate::formats::tdl::{Definition, Environment, Loader, normalize_path};

/// The status of the instances in the `parse-node-labels` file.
pub const LABEL_STATUS: &str = "tree-node-label";

/// Reads the grammar at `origin` into `loader`, and returns its configuration.
pub fn load_sources(origin: &GrammarOrigin, loader: &mut Loader<'_>) -> Config {
    let statements = loader.read_config(origin.config_path());
    let config = Config::new(&statements, &loader.sources, &mut loader.errors);
    match &config.grammar_top.value.0 {
        Some(name) => loader.include(&origin.directory().join(name), Environment::Type),
        None if loader.errors.iter().any(|error| !error.is_warning()) => {}
        None => loader.errors.push(
            Error::new(format!("{}: `grammar-top` is not set", origin.config_path().display()))
                .with_help("a grammar is given by its ACE-style config.tdl"),
        ),
    }
    let labels = &config.parse_node_labels;
    if let Some((name, location)) = labels.value.0.as_ref().zip(labels.location) {
        let path = normalize_path(&origin.directory().join(name));
        let environment = Environment::Instance(Some(LABEL_STATUS.into()));
        let file = loader
            .sources
            .iter()
            .position(|source| normalize_path(Path::new(&*source.name)) == path);
        // `grammar-top` often includes the same file, for other parsers.
        let is_label = |definition: &&mut Definition| {
            Some(definition.span.file as usize) == file
                && definition.environment == Environment::Instance(None)
                && !config.is_root(&definition.name.text)
        };
        let mut labels = loader.definitions.iter_mut().filter(is_label).peekable();
        if labels.peek().is_some() {
            labels.for_each(|definition| definition.environment = environment.clone());
        } else {
            loader.include_optional(&path, location, environment);
        }
    }
    config
}
