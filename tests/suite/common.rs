//! Helpers that several test modules share.

use std::path::PathBuf;
use std::process::Command;

/// Returns `path` in the reference data. Mark callers `#[cfg_attr(not(reference_data), ignore)]`.
pub fn get_reference_path(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("HEADWARD_DATA").expect("HEADWARD_DATA is not set")).join(path)
}

/// Returns a `headward` command that runs in the repository root, with its image cache under `target/`.
pub fn create_headward_command() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_headward"));
    command.current_dir(env!("CARGO_MANIFEST_DIR"));
    command.env("HEADWARD_CACHE", env!("CARGO_TARGET_TMPDIR")).env("NO_COLOR", "1");
    command
}

/// Returns a property test configuration with a fixed seed.
pub fn create_seeded_config(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}

/// Compiles the grammar `tests/grammars/NAME`.
pub fn compile_test_grammar(name: &str) -> headward::engine::grammar::Grammar {
    compile_grammar(
        &PathBuf::from(env!("CARGO_MANIFEST_DIR"))
            .join(format!("tests/grammars/{name}/config.tdl")),
    )
}

/// Compiles the grammar at `config` without the image cache.
pub fn compile_grammar(config: &std::path::Path) -> headward::engine::grammar::Grammar {
    let origin =
        headward::engine::grammar::GrammarOrigin::from_config_path(config, headward::files::UTF_8)
            .unwrap();
    headward::engine::grammar::Grammar::compile(&origin).into_result().unwrap()
}

pub const OWLS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/grammars/owls");

/// Returns a parser for the `owls` grammar, which builds MRS, under the file `config_name`.
pub fn load_owls_parser(config_name: &str) -> headward::Parser {
    headward::Parser::new(&compile_grammar(&PathBuf::from(OWLS).join(config_name))).unwrap()
}

/// Returns an `owls` sentence whose reading count is the Catalan number of `modifier_count + 1`.
pub fn make_ambiguous_sentence(modifier_count: usize) -> String {
    format!("owls saw owls{}", " near owls".repeat(modifier_count))
}

/// A copy of a grammar, in a temporary directory with a space in its name.
pub struct Project(tempfile::TempDir);

impl Project {
    /// Copies the tutorial's grammar and test suite.
    pub fn new() -> Self {
        Self::copy_directory("docs/tutorial")
    }

    pub fn with_owls() -> Self {
        Self::copy_directory("tests/grammars/owls")
    }

    fn copy_directory(source_directory: &str) -> Self {
        let project = Self(tempfile::Builder::new().prefix("a project ").tempdir().unwrap());
        let source_directory = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(source_directory);
        for file in std::fs::read_dir(source_directory).unwrap().map(Result::unwrap) {
            let copy = project.0.path().join(file.file_name());
            std::fs::copy(file.path(), &copy).unwrap();
            // The workbench loads a grammar a second time if its modification time is recent.
            let copy = std::fs::File::options().write(true).open(copy).unwrap();
            copy.set_modified(std::time::UNIX_EPOCH).unwrap();
        }
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn append(&self, name: &str, text: &str) {
        self.write(name, self.read(name) + text + "\n");
    }

    pub fn replace(&self, name: &str, old: &str, new: &str) {
        assert!(self.read(name).contains(old), "{name} has no {old}");
        self.write(name, self.read(name).replacen(old, new, 1));
    }

    /// Returns a `headward` command that runs in the project's directory with its grammar.
    pub fn create_command(&self, arguments: &[&str]) -> Command {
        let mut command = create_headward_command();
        command.current_dir(self.0.path()).env("HEADWARD_CACHE", self.path(".cache"));
        command.args(arguments).args(["-g", "config.tdl"]);
        command
    }

    /// Asserts that the command exits with `exit_code`, and that its standard output followed by
    /// its standard error contains `expected_texts` in order.
    #[track_caller]
    pub fn assert_output(&self, arguments: &[&str], exit_code: i32, expected_texts: &[&str]) {
        let output = self.create_command(arguments).output().unwrap();
        let actual = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        let normalized =
            itertools::join(actual.split_whitespace().filter(|&word| word != "│"), " ");
        let rest = expected_texts
            .iter()
            .try_fold(&*normalized, |rest, text| Some(rest.split_once(text)?.1));
        assert!(rest.is_some(), "expected {expected_texts:?} in\n{actual}");
        assert_eq!(output.status.code(), Some(exit_code), "{actual}");
    }
}
