//! Tests of `headward parse`, `headward-ace` and the behaviour that all commands share.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use headward::formats::tsdb::{ProfileItem, read_items, write_items};
use serde_json::Value;

use crate::common::{OWLS, create_headward_command, make_ambiguous_sentence};

fn create_parse_command(options: &[&str]) -> Command {
    let mut command = create_headward_command();
    command.args(["parse", "-g", &format!("{OWLS}/config.tdl")]).args(options);
    command
}

fn create_ace_command(options: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_headward-ace"));
    command.env("HEADWARD_CACHE", env!("CARGO_TARGET_TMPDIR")).env("NO_COLOR", "1");
    command.args(["-g", &format!("{OWLS}/config.tdl")]).args(options);
    command
}

/// Returns the exit code, standard output and standard error.
fn run_command(mut command: Command, input: impl AsRef<[u8]>) -> (i32, String, String) {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(input.as_ref()).unwrap();
    let output = command.stdin(file.reopen().unwrap()).output().unwrap();
    let decode = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), decode(output.stdout), decode(output.stderr))
}

fn parse_records(output: &str) -> Vec<Value> {
    output.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn jsonl_has_a_record_for_every_status() {
    let input = format!("owls\u{a0}hoot\n\nhoot owls\nyodel\n{}\nowls hoot", "owls ".repeat(600));
    let (status, stdout, stderr) = run_command(create_parse_command(&["--format", "jsonl"]), input);
    assert_eq!((status, stderr.as_str()), (0, ""));
    let records = parse_records(&stdout);
    let statuses: Vec<_> = records.iter().map(|record| &record["status"]).collect();
    assert_eq!(statuses, ["ok", "no-parse", "unknown-word", "limit", "ok"]);
    assert_eq!((&records[0]["readings"], &records[1]["readings"]), (&Value::Null, &0.into()));
    let best = records[0]["results"][0].as_object().unwrap();
    assert_eq!(best.keys().collect::<Vec<_>>(), ["arguments", "derivation", "mrs", "relations"]);
}

#[test]
fn an_undecodable_line_is_reported_after_the_rest_is_parsed() {
    let (status, stdout, stderr) =
        run_command(create_parse_command(&["-f", "jsonl"]), b"Zo\xeb saw oil\nowls hoot\n");
    assert_eq!((status, &parse_records(&stdout)[1]["status"]), (1, &"ok".into()));
    assert!(stderr.contains("<stdin>:1") && stderr.contains("--encoding"), "{stderr}");
    let (_, stdout, _) = run_command(
        create_parse_command(&["-f", "jsonl", "--encoding", "latin1"]),
        b"Zo\xeb saw oil\n",
    );
    assert_eq!(parse_records(&stdout)[0]["status"], "ok");
}

#[test]
fn output_is_the_same_on_any_number_of_threads() {
    let input: String =
        (0..120).map(|index| make_ambiguous_sentence(index * 7 % 9) + "\n").collect();
    let output =
        |jobs| run_command(create_parse_command(&["-f", "jsonl", "-n", "3", "-j", jobs]), &input).1;
    assert_eq!(output("1").lines().count(), 120);
    assert_eq!(output("1"), output("4"));
}

#[test]
fn a_directory_of_plain_and_gzipped_files_is_read_in_order() {
    let directory = tempfile::Builder::new().prefix("my corpus").tempdir().unwrap();
    let gzip_file = std::fs::File::create(directory.path().join("a 1.txt.gz")).unwrap();
    flate2::write::GzEncoder::new(gzip_file, Default::default()).write_all(b"oil").unwrap();
    std::fs::write(directory.path().join("b.txt"), "Zoë").unwrap();
    let (_, stdout, _) = run_command(
        create_parse_command(&["-f", "brackets", "-i", directory.path().to_str().unwrap()]),
        "",
    );
    assert_eq!(stdout, "(NPS (oil oil))\n(NP Zoë)\n");
    let (status, _, stderr) = run_command(create_parse_command(&["-i", "no such file"]), "");
    assert!(status == 1 && stderr.contains("no such file"));
}

#[test]
fn a_blank_input_line_gets_a_line_in_one_line_formats() {
    let input = "\nowls hoot\r\n \t\r\nowls hoot\n";
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(input.as_bytes()).unwrap();
    for (format, placeholder, prefix) in [
        ("brackets", "(())", "(S "),
        ("dmrs", "", "dmrs { [top="),
        ("eds", "", "{e"),
        ("dmrs-json", "null", "{"),
        ("eds-json", "null", "{"),
    ] {
        for path in ["-", file.path().to_str().unwrap()] {
            let (status, stdout, stderr) =
                run_command(create_parse_command(&["-f", format, "-i", path]), input);
            let lines: Vec<_> = stdout.lines().collect();
            assert_eq!((status, stderr.as_str()), (0, ""));
            assert_eq!(lines, [placeholder, lines[1], placeholder, lines[1]]);
            assert!(lines[1].starts_with(prefix) && lines[1].contains("hoot"), "{stdout}");
        }
    }
}

#[test]
fn zero_readings_are_rejected_where_they_would_look_like_no_parse() {
    let (status, stdout, stderr) =
        run_command(create_parse_command(&["-n", "0", "-f", "brackets", "owls hoot"]), "");
    assert!(status == 2 && stdout.is_empty() && stderr.contains("-n 0"), "{stderr}");
    let (_, stdout, _) =
        run_command(create_parse_command(&["-n", "0", "--count", "-f", "jsonl", "owls hoot"]), "");
    assert_eq!(parse_records(&stdout)[0]["readings"], 1);
}

#[test]
fn line_formats_stay_aligned_with_their_input() {
    for (format, placeholder) in
        [("brackets", "(())"), ("derivation", ""), ("mrs", ""), ("mrs-json", "null")]
    {
        let (_, stdout, stderr) =
            run_command(create_parse_command(&["-f", format, "hoot", "owls hoot"]), "");
        assert!(
            matches!(stdout.lines().collect::<Vec<_>>()[..], [first, second] if first == placeholder && second.contains("hoot"))
        );
        assert_eq!(stderr, "hoot: no parse\n");
    }
}

#[test]
fn a_blank_line_separates_sentences_that_may_have_several_readings() {
    let (_, stdout, _) = run_command(
        create_parse_command(&[
            "-f",
            "brackets",
            "--all",
            &make_ambiguous_sentence(1),
            "hoot",
            "Zoë",
        ]),
        "",
    );
    let groups: Vec<_> = stdout.split("\n\n").map(|group| group.lines().count()).collect();
    assert_eq!(groups, [2, 1, 1]);
}

#[test]
fn an_output_profile_keeps_the_items_of_the_input_profile() {
    let directory = tempfile::tempdir().unwrap();
    let (skeleton, parsed) = (directory.path().join("skeleton"), directory.path().join("parsed"));
    let item = |id, input: &str| ProfileItem { id, input: input.into(), ..ProfileItem::default() };
    write_items(&skeleton, "", &[item(10, &make_ambiguous_sentence(2)), item(20, "yodel")])
        .unwrap();
    let mut command = create_parse_command(&["-n", "2", "--count", "-i"]);
    command.arg(&skeleton).arg("--profile").arg(&parsed);
    assert_eq!(run_command(command, "").0, 0);
    let items = read_items(&parsed, headward::files::UTF_8).unwrap().into_iter();
    let summaries =
        items.map(|item| item.parse.map(|parse| (item.id, parse.readings, parse.results.len())));
    assert_eq!(summaries.flatten().collect::<Vec<_>>(), [(10, Some(5), 2), (20, Some(0), 0)]);
}

#[test]
fn a_profile_that_cannot_be_written_is_rejected_before_parsing() {
    let (status, _, stderr) =
        run_command(create_parse_command(&["--profile", "Cargo.toml/run"]), "owls hoot");
    assert!(status == 1 && stderr.contains("not a directory"), "{stderr}");
}

#[test]
fn an_error_keeps_a_long_path_on_one_line() {
    let path = "no such directory/".repeat(10);
    assert!(run_command(create_parse_command(&["-i", &path]), "").2.contains(&path));
}

#[test]
fn svg_and_latex_output_are_complete_documents() {
    let render = |format| {
        run_command(create_parse_command(&["-f", format, "owls hoot", "<b>&", "Zoë saw oil"]), "").1
    };
    assert_eq!(render("svg").matches("xmlns=").count(), 1);
    assert!(render("svg").contains("&lt;b&gt;&amp;"));
    let latex = render("latex");
    assert!(latex.starts_with("\\documentclass") && latex.ends_with("\\end{document}\n"));
    assert!(render("arguments").contains("_hoot_v") && render("pretty").contains("Reading 1"));
}

#[test]
fn a_format_that_the_grammar_lacks_is_rejected() {
    let (status, stdout, stderr) =
        run_command(create_parse_command(&["-f", "conllu", "owls hoot"]), "");
    assert!(status == 1 && stdout.is_empty() && stderr.contains("no conversion to dependencies"));
}

#[test]
fn conllu_has_a_tree_even_without_a_parse() {
    let mut command = create_headward_command();
    command.args(["parse", "--strict", "--tokenized", "-f", "conllu", "the the", "They sleep"]);
    let stdout = run_command(command, "").1;
    assert!(stdout.contains("# status = no-parse") && stdout.matches("\t0\troot\t").count() == 2);
    assert!(stdout.contains("\t2\tnsubj\t"), "{stdout}");
}

#[test]
fn output_is_flushed_per_line_and_a_broken_pipe_is_no_error() {
    for mut command in [
        create_parse_command(&["-f", "mrs", "-j", "2"]),
        create_ace_command(&["-q", "--tsdb-stdout"]),
    ] {
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped.spawn().unwrap();
        let (mut input, output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
        let lines = BufReader::new(output).lines().map(Result::unwrap);
        let mut responses = lines.filter(|line| !line.is_empty() && !line.starts_with("NOTE"));
        for _ in 0..3 {
            input.write_all(b"owls hoot\n").unwrap();
            assert!(responses.next().unwrap().contains("_hoot_v_rel"));
        }
        drop(responses);
        while input.write_all(b"owls hoot\n").is_ok() {}
        let final_output = child.wait_with_output().unwrap();
        assert!(final_output.status.success() && final_output.stderr.is_empty());
    }
}

#[test]
fn every_command_has_an_example_and_completes() {
    let get_stdout = |arguments: &[&str]| {
        String::from_utf8(create_headward_command().args(arguments).output().unwrap().stdout)
            .unwrap()
    };
    let script = get_stdout(&["completions", "bash"]);
    let commands = "parse train eval compile check explain test show serve senses completions";
    for command in commands.split(' ') {
        assert!(
            get_stdout(&[command, "--help"]).contains(&format!("  headward {command}")),
            "{command}"
        );
        assert!(script.contains(command));
    }
}

#[test]
fn ace_prints_plain_results_and_skips() {
    let (_, stdout, _) = run_command(
        create_ace_command(&["--rooted-derivations", "--udx"]),
        "owls burn oil\nhoot\n",
    );
    let lines: Vec<_> = stdout.lines().collect();
    assert_eq!(
        [lines[0], lines[3], lines[4], lines[5]],
        ["SENT: owls burn oil", "", "", "SKIP: hoot"]
    );
    assert!(lines[1].contains(" ] ; (root_clause (") && lines[1].contains(" oil@noun-word "));
    assert_eq!(
        run_command(create_ace_command(&["-1", "-T", "-q"]), "owls burn oil")
            .1
            .trim()
            .lines()
            .count(),
        1
    );
    assert!(run_command(create_ace_command(&["-r", "root_clause"]), "owls").1.starts_with("SKIP"));
    assert!(
        run_command(create_ace_command(&["--report-labels"]), "Zoë")
            .1
            .contains(" ; (\"NP\" (\"Zoë\"))")
    );
    assert!(
        run_command(create_ace_command(&["--tsdb-stdout", "--max-words=1"]), "owls hoot")
            .1
            .contains("(:error . ")
    );
}

#[test]
fn ace_responds_once_per_line_feed() {
    let (_, stdout, _) = run_command(create_ace_command(&["--tsdb-stdout"]), "\nowls\rhoot\r\n \n");
    let has_reading = stdout.split_terminator("\n\n\n").map(|response| response.contains(":mrs"));
    assert_eq!(has_reading.collect::<Vec<_>>(), [false, true, false]);
}

#[test]
fn ace_exits_with_255_if_no_sentence_has_a_reading() {
    for (input, expected) in [("", 0), ("hoot\nowls hoot", 0), ("hoot\n\n", 255)] {
        assert_eq!(run_command(create_ace_command(&["-"]), input).0, expected, "{input}");
    }
}

#[test]
fn ace_responds_to_every_line_of_a_file() {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(b"hoot\n\n hoot \n").unwrap();
    let (_, stdout, _) =
        run_command(create_ace_command(&[file.path().to_str().unwrap()]), "owls hoot");
    assert_eq!(stdout, "SKIP: hoot\n\n\nSKIP: \n\n\nSKIP:  hoot \n\n\n");
    assert_eq!(run_command(create_ace_command(&["-R"]), "owls hoot\nhoot").1, "");
}

#[test]
fn ace_prints_only_tokens() {
    assert_eq!(
        run_command(create_ace_command(&["-E"]), "Owls  yodel\n\n").1,
        "Owls yodel\n\n\nSKIP: \n\n\n"
    );
    assert_eq!(
        run_command(create_ace_command(&["-Ev"]), "Owls  yodel").1,
        "Owls<0:4> yodel<6:11>\n\n\n"
    );
}

#[test]
fn ace_accepts_option_prefixes_and_warns_about_ubertagging() {
    for option in ["--ubertagging", "--uber=0.001", "--übertagging"] {
        let (status, stdout, stderr) =
            run_command(create_ace_command(&["--rooted", option, "-"]), "owls hoot");
        assert!(
            status == 0 && stdout.contains("(root_clause (") && stderr.contains("warning"),
            "{stderr}"
        );
    }
}

#[test]
fn ace_applies_yy_rules_only_on_request() {
    let input = r#"(1, 0, 1, <0:4>, 1, "owls", 0, "no_such_rule", "N" 0.5)"#;
    assert!(run_command(create_ace_command(&["-y"]), input).1.starts_with("SENT: (yy mode)\n"));
    assert!(
        run_command(create_ace_command(&["-y", "--yy-rules"]), input)
            .1
            .starts_with("SKIP: (yy mode)\n")
    );
    let expected = r#"(:p-input . "(1, 0, 1, <0:4>, 1, \"owls\", 0, \"null\", \"N\" 0.500000)")"#;
    assert!(run_command(create_ace_command(&["-y", "--tsdb-stdout"]), input).1.contains(expected));
}

#[test]
fn ace_rejects_unsupported_options() {
    for (option, expected_message) in [
        ("--disable-subsumption-test", "subsumption"),
        ("--pcfg=model", "PCFG"),
        ("-rnone", "no root"),
    ] {
        let (status, stdout, stderr) = run_command(create_ace_command(&[option]), "owls hoot");
        assert!(status == 1 && stdout.is_empty() && stderr.contains(expected_message), "{stderr}");
    }
    assert!(run_command(create_ace_command(&["-V"]), "").1.contains("ACE version 0.9."));
}

/// Copies the `owls` grammar to `directory`, compiles it, and returns its config and image paths.
fn compile_owls_copy(directory: &Path) -> [String; 2] {
    for file in std::fs::read_dir(OWLS).unwrap().map(Result::unwrap) {
        std::fs::copy(file.path(), directory.join(file.file_name())).unwrap();
    }
    let paths = ["config.tdl", "owls.image"].map(|name| directory.join(name).display().to_string());
    assert_eq!(run_headward(&["compile", &paths[0], "-o", &paths[1]]).0, 0);
    paths
}

fn run_headward(arguments: &[&str]) -> (i32, String, String) {
    let mut command = create_headward_command();
    command.args(arguments);
    run_command(command, "")
}

#[test]
fn compile_replaces_neither_a_source_nor_a_working_image() {
    let directory = tempfile::tempdir().unwrap();
    let [config, image] = compile_owls_copy(directory.path());
    for name in ["config.tdl", "owls.tdl", "semi.vpm"] {
        let source = directory.path().join(name).display().to_string();
        assert_eq!(run_headward(&["compile", &config, "-o", &source]).0, 1);
        let original = std::fs::read(Path::new(OWLS).join(name)).unwrap();
        assert_eq!(std::fs::read(source).unwrap(), original);
    }
    assert_eq!(run_headward(&["compile", &image, "-o", &config]).0, 1);
    let valid_image = std::fs::read(&image).unwrap();
    std::fs::write(directory.path().join("semi.vpm"), "no mapping").unwrap();
    let (status, _, stderr) = run_headward(&["compile", &config, "-o", &image]);
    assert!(status == 1 && stderr.contains("semi.vpm"), "{stderr}");
    assert_eq!(std::fs::read(&image).unwrap(), valid_image);
}

#[test]
fn only_ace_uses_an_image_whose_sources_have_changed() {
    let directory = tempfile::tempdir().unwrap();
    let [_, image] = compile_owls_copy(directory.path());
    std::fs::write(directory.path().join("owls.tdl"), "").unwrap();
    assert_eq!(run_headward(&["parse", "-g", &image, "owls hoot"]).0, 1);
    assert!(
        run_command(create_ace_command(&["-g", &image]), "owls hoot").1.contains("_hoot_v_rel")
    );
}

#[test]
fn a_file_name_given_as_a_sentence_gets_a_warning() {
    let (status, _, stderr) = run_command(create_parse_command(&["-f", "jsonl", "Cargo.toml"]), "");
    assert!(status == 0 && stderr.contains("-i reads the file"), "{stderr}");
}

#[cfg(unix)]
#[test]
fn the_ace_launcher_runs_through_a_symbolic_link() {
    let directory = tempfile::tempdir().unwrap();
    let link = directory.path().join("ace");
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_headward-ace"), &link).unwrap();
    let output = Command::new(&link).env_remove("PATH").arg("--undefined").output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("Usage: ace "));
}
