use serde_json::Value;
use tempfile::TempDir;

use super::BANK;
use crate::common::create_headward_command;

struct TestDirectory(TempDir);

impl TestDirectory {
    fn new(files: &[(&str, &str)]) -> Self {
        let directory = tempfile::tempdir().unwrap();
        for (name, text) in files {
            std::fs::write(directory.path().join(name), text).unwrap();
        }
        Self(directory)
    }

    /// Returns standard output, or on failure standard error.
    fn run_senses(&self, arguments: &str) -> Result<String, String> {
        let mut command = create_headward_command();
        command.current_dir(self.0.path()).arg("senses").args(arguments.split(' '));
        let output = command.output().unwrap();
        let decode = |bytes| String::from_utf8(bytes).unwrap();
        if output.status.success() { Ok(decode(output.stdout)) } else { Err(decode(output.stderr)) }
    }

    fn read_file(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap()
    }
}

#[test]
fn a_trained_list_is_shown_and_applied() {
    let directory =
        TestDirectory::new(&[("bank.tsv", BANK), ("new.txt", "A river [[bank]]\nA [[dog]]\n")]);
    assert_eq!(directory.run_senses("train bank.tsv -o lists").unwrap(), "bank: 7 instances\n");
    let shown = directory.run_senses("show lists --sense shore --top 1").unwrap();
    assert!(shown.ends_with("=river  =>  shore  # 3/3\n"), "{shown}");
    let applied = directory.run_senses("apply lists new.txt --json").unwrap();
    let records: Vec<Value> =
        applied.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!((&records[0]["sense"], &records[0]["probability"]), (&"shore".into(), &0.8.into()));
    assert!(records[1]["sense"].is_null());
    assert!(directory.run_senses("train bank.tsv -o bank.tsv").unwrap_err().contains("inputs"));
}

#[test]
fn eval_reports_accuracy_and_calibration_gap_and_escapes_task_names() {
    let test = "money\tNo [[bank]] lent it\nmoney\tMy river [[bank]] account\n";
    let directory = TestDirectory::new(&[("a<b.train.tsv", BANK), ("a<b.test.tsv", test)]);
    let report: Value =
        serde_json::from_str(&directory.run_senses("eval . --json").unwrap()).unwrap();
    assert_eq!((&report["accuracy"], &report["calibration_gap"]), (&50.0.into(), &30.0.into()));
    let table = directory.run_senses("eval . --estimator pruned,beta --figures out").unwrap();
    assert!(table.contains("50.0 (50.0)  50.0 (30.0)"), "{table}");
    assert!(
        directory.read_file("out/priors-a_b.svg").contains(">a&lt;b: window, Beta(1.00, 1.00)<")
    );
    assert!(directory.read_file("out/reliability.svg").contains(">pruned<"));
}

#[test]
fn the_parser_supplies_relations_when_asked() {
    let table =
        "eat\tThe dog [[ate]] a bone.\neat\tThe bones were [[eaten]].\nrot\tRust [[ate]] it.\n";
    let directory = TestDirectory::new(&[("eat.tsv", table)]);
    let train = "train eat.tsv -o lists --evidence relation";
    assert!(directory.run_senses(train).unwrap_err().contains("--parse"));
    directory.run_senses(&format!("{train} --parse")).unwrap();
    let lists = directory.read_file("lists");
    assert!(lists.contains("=ARG2:bone  =>  eat  # 2/2"), "{lists}");
    assert!(directory.run_senses("apply lists eat.tsv").unwrap_err().contains("--parse"));
}
