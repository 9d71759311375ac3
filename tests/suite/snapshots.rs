//! Snapshots of the output of the commands in `tests/snapshots/commands.txt`.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use fancy_regex::Regex;

/// Patterns and replacements for output that varies between runs, releases or processors.
const REDACTIONS: [(&str, &str); 5] = [
    (r"(?m)^time( +[\d.]+ s)+$", "time [SECONDS]"),
    (r"time [\d.]+s", "time [SECONDS]"),
    (r"\(:(total|treal|tcpu) \. \d+\)", "(:$1 . [MILLISECONDS])"),
    (r"headward \d+\.\d+\.\d+", "headward [VERSION]"),
    (r"(\d\.\d{4})\d{3,}", "$1…"),
];

/// Pairs of a directory in the repository and the name of its copy in the working directory.
const INPUT_DIRECTORIES: [(&str, &str); 3] = [
    ("tests/snapshots/inputs", "inputs"),
    ("tests/grammars/owls", "owls"),
    ("docs/tutorial", "tutorial"),
];

fn create_working_directory() -> tempfile::TempDir {
    let directory = tempfile::tempdir().unwrap();
    for (source, name) in INPUT_DIRECTORIES {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join(source);
        let destination = directory.path().join(name);
        fs::create_dir(&destination).unwrap();
        for entry in fs::read_dir(source).unwrap().map(Result::unwrap) {
            fs::copy(entry.path(), destination.join(entry.file_name())).unwrap();
        }
    }
    directory
}

/// Runs one line of `commands.txt` in `directory`, and returns its output and its exit code.
fn run_command_line(command_line: &str, directory: &Path) -> String {
    let words = shlex::split(command_line).expect("the quotes are balanced");
    let program = match words[0].as_str() {
        "headward" => env!("CARGO_BIN_EXE_headward"),
        "headward-ace" => env!("CARGO_BIN_EXE_headward-ace"),
        "append" => {
            let mut file = fs::File::options().append(true).open(directory.join(&words[1]));
            writeln!(file.as_mut().unwrap(), "{}", words[2]).unwrap();
            return String::new();
        }
        name => panic!("unknown command `{name}`"),
    };
    let output = Command::new(program)
        .args(&words[1..])
        .current_dir(directory)
        .env_clear()
        .env("HEADWARD_CACHE", env!("CARGO_TARGET_TMPDIR"))
        .envs([("NO_COLOR", "1"), ("COLUMNS", "100")])
        .stdin(Stdio::null())
        .output()
        .unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    let stderr_heading = if stderr.is_empty() { "" } else { "--- stderr\n" };
    format!("{stdout}{stderr_heading}{stderr}--- exit code {}\n\n", output.status.code().unwrap())
}

fn redact_transcript(transcript: String) -> String {
    REDACTIONS.iter().fold(transcript, |text, &(pattern, replacement)| {
        Regex::new(pattern).unwrap().replace_all(&text, replacement).into_owned()
    })
}

#[test]
#[cfg_attr(windows, ignore = "the snapshots contain Unix paths and error messages")]
fn command_output_matches_the_snapshots() {
    for section in include_str!("../snapshots/commands.txt").split("\n[").skip(1) {
        let (snapshot_name, command_lines) = section.split_once("]\n").unwrap();
        let directory = create_working_directory();
        let transcript = command_lines
            .lines()
            .filter(|line| !line.is_empty())
            .map(|line| format!("$ {line}\n{}", run_command_line(line, directory.path())))
            .collect();
        insta::with_settings!({
            snapshot_path => "../snapshots",
            prepend_module_to_snapshot => false,
            omit_expression => true,
        }, {
            insta::assert_snapshot!(snapshot_name, redact_transcript(transcript));
        });
    }
}
