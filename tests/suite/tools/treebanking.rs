//! Tests of saving verdicts through `headward serve`.

use std::collections::BTreeMap;
use std::io::Write;
use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering};

use headward::files::{UTF_8, list_files_recursively, read_bytes};
use headward::formats::tsdb::{ProfileItem, read_gold, read_items, write_items};
use serde_json::{Value, json};

use super::workbench::Server;
use crate::common::Project;

const AMBIGUOUS: &str = "owls saw owls near oil";

/// Creates the profile `gold` with one parsed item for each sentence, numbered from 1.
fn create_project(sentences: &[&str]) -> Project {
    let project = Project::with_owls();
    project.assert_output(&[&["parse", "--profile", "gold"], sentences].concat(), 0, &[]);
    project
}

fn open_item(server: &Server, sentence: &str, id: usize) -> Value {
    server.post("item", json!({ "sentence": sentence, "id": id.to_string() }))["item"].take()
}

fn build_save_request(server: &Server, item: &Value, rank: Option<usize>) -> Value {
    let revision = server.wait_for_state(|_| true)["revision"].take();
    json!({ "sentence": item["sentence"], "item": item, "rank": rank, "revision": revision })
}

fn try_save(server: &Server, request: &Value) -> Option<(u16, String)> {
    server.try_send("POST /api/save", "Host: localhost", &request.to_string())
}

fn list_states(server: &Server) -> Vec<Value> {
    let items = server.post("treebank", json!({}))["items"]["rows"].take();
    items.as_array().unwrap().iter().map(|item| item["state"].clone()).collect()
}

#[test]
fn items_with_equal_text_are_saved_separately() {
    let project = create_project(&[AMBIGUOUS; 3]);
    project.write("gold/tree", "1@1@-1@-1@annotator@@@\n");
    let server = Server::start(&project);
    assert_eq!(list_states(&server), ["unannotated"; 3]);
    for (id, rank) in [(1, Some(0)), (2, Some(1)), (3, None)] {
        let item = open_item(&server, AMBIGUOUS, id);
        server.post("save", build_save_request(&server, &item, rank));
    }
    assert_eq!(list_states(&server), ["accepted", "accepted", "rejected"]);
    let gold = read_gold(&project.path("gold"), UTF_8).unwrap().items;
    assert_eq!(gold.iter().map(|item| item.id).collect::<Vec<_>>(), [1, 2]);
    assert_ne!(gold[0].derivation.top.format_outline(), gold[1].derivation.top.format_outline());
    project.assert_output(&["train", "gold", "-o", "model"], 0, &[]);
    project.assert_output(&["test", "gold"], 0, &["no regressions"]);
    project.assert_output(&["test", "gold", "--save", "gold"], 1, &["would erase"]);
}

#[test]
fn saving_appends_a_version_and_keeps_every_existing_byte() {
    let project = create_project(&[AMBIGUOUS]);
    project.append("gold/relations", "# a comment");
    project.write("gold/tree", "1@4@1@-1@annotator@1-1-2020@2-1-2020@a remark");
    project.write(
        "gold/preference",
        "\u{feff}1@4@0\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    project.write("gold/decision", "1@-1@1@7@old_chain@@0@5@\n");
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(project.read("gold/result").as_bytes()).unwrap();
    project.write("gold/result.gz", encoder.finish().unwrap());
    std::fs::remove_file(project.path("gold/result")).unwrap();
    let read_files = || -> BTreeMap<_, _> {
        let paths = list_files_recursively(&project.path("gold")).unwrap().into_iter();
        paths.map(|path| (path.clone(), std::fs::read(path).unwrap())).collect()
    };
    let original_files = read_files();

    let server = Server::start(&project);
    let mut item = open_item(&server, AMBIGUOUS, 1);
    for (key, start) in [("verb_adjunct", 1), ("noun_adjunct", 2)] {
        let mut request = build_save_request(&server, &item, Some(0));
        request["choices"] =
            json!([{ "kind": 3, "key": key, "start": start, "end": 5, "is_accepted": true }]);
        item = server.post("save", request)["item"].take();
    }
    drop(server);

    let current_files = read_files();
    assert!(current_files.keys().eq(original_files.keys()));
    for (path, content) in &original_files {
        assert!(current_files[path].starts_with(content), "{}", path.display());
    }
    let results = String::from_utf8(read_bytes(&project.path("gold/result.gz")).unwrap()).unwrap();
    assert_eq!((results.lines().count(), project.read("gold/run").lines().count()), (3, 2));
    assert!(project.read("gold/parse").lines().last().unwrap().starts_with("3@1@1@"));
    let items = read_items(&project.path("gold"), UTF_8).unwrap();
    let verdict = items[0].annotation().unwrap();
    assert_eq!((verdict.version, &*verdict.comment, verdict.decisions.len()), (6, "a remark", 1));
    let derivation = &read_gold(&project.path("gold"), UTF_8).unwrap().items[0].derivation;
    assert!(derivation.top.format_outline().contains("noun_adjunct"));
    assert_eq!(derivation.root.as_deref(), Some("root_clause"));
    assert_eq!(open_item(&Server::start(&project), AMBIGUOUS, 1), item);
}

#[test]
fn stale_page_cannot_overwrite_a_newer_verdict() {
    let project = Project::with_owls();
    let servers = [Server::start(&project), Server::start(&project)];
    let mut requests = [0, 1].map(|index| {
        let mut request =
            build_save_request(&servers[index], &json!({ "sentence": AMBIGUOUS }), Some(index));
        request["item"] = Value::Null;
        request
    });
    for expected_message in ["already has this sentence", "has been changed since it was opened"] {
        let item = servers[0].post("save", requests[0].clone())["item"].take();
        let (status, message) = try_save(&servers[1], &requests[1]).unwrap();
        assert!(status == 422 && message.contains(expected_message), "{message}");
        assert_eq!(open_item(&servers[1], AMBIGUOUS, 1), item);
        requests.iter_mut().for_each(|request| request["item"] = item.clone());
    }
}

#[test]
fn running_parse_does_not_erase_a_verdict_that_is_saved_meanwhile() {
    let project = create_project(&[AMBIGUOUS]);
    let server = Server::start(&project);
    let mut command = project.create_command(&["parse", "--profile", "gold"]);
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // This exceeds a pipe's capacity, so the command has validated the profile and started reading.
    let input = format!("owls hoot{}\n", " ".repeat(1 << 18));
    child.stdin.as_mut().unwrap().write_all(input.as_bytes()).unwrap();
    server.post("save", build_save_request(&server, &open_item(&server, AMBIGUOUS, 1), Some(0)));
    let output = child.wait_with_output().unwrap();
    assert!(String::from_utf8(output.stderr).unwrap().contains("would erase"));
    assert_eq!(list_states(&server), ["accepted"]);
}

#[test]
fn concurrent_saves_survive_a_killed_server() {
    const SAVE_COUNT: usize = 200;
    const CLIENT_COUNT: usize = 8;
    let project = Project::with_owls();
    let create_item =
        |id| ProfileItem { id: id as i64, input: AMBIGUOUS.into(), ..ProfileItem::default() };
    write_items(&project.path("gold"), "", &Vec::from_iter((0..SAVE_COUNT).map(create_item)))
        .unwrap();
    let servers = [Server::start(&project), Server::start(&project)];
    let item = open_item(&servers[0], AMBIGUOUS, 0);
    let templates = servers.each_ref().map(|server| build_save_request(server, &item, Some(0)));
    let confirmed_count = AtomicUsize::new(0);
    let save = |server_index: usize, id: usize| {
        let mut request = templates[server_index].clone();
        request["item"]["id"] = id.to_string().into();
        request["comment"] = format!("comment {id}").into();
        try_save(&servers[server_index], &request)
    };
    let run_client = |client_index: usize| {
        for id in (client_index..SAVE_COUNT).step_by(CLIENT_COUNT) {
            match save(client_index % 2, id) {
                Some((status, message)) => assert_eq!(status, 200, "{message}"),
                // The killed server may have committed a save without confirming it.
                None => {
                    let (status, message) = save(0, id).unwrap();
                    assert!(status == 200 || message.contains("has been changed"), "{message}");
                }
            }
            if confirmed_count.fetch_add(1, Ordering::Relaxed) == SAVE_COUNT / 2 {
                servers[1].kill();
            }
        }
    };
    std::thread::scope(|scope| {
        for client_index in 0..CLIENT_COUNT {
            scope.spawn(move || run_client(client_index));
        }
    });
    drop(servers);
    let items = read_items(&project.path("gold"), UTF_8).unwrap();
    assert_eq!(items.len(), SAVE_COUNT);
    for item in &items {
        let verdict = item.annotation().unwrap();
        assert_eq!((verdict.version, &verdict.comment), (1, &format!("comment {}", item.id)));
    }
    assert_eq!(read_gold(&project.path("gold"), UTF_8).unwrap().items.len(), SAVE_COUNT);
}
