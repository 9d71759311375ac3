//! Tests of the server behind `headward serve`. `tests/workbench` drives its page.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};
use std::sync::Mutex;

use serde_json::{Value, json};

use crate::common::{Project, make_ambiguous_sentence};

pub struct Server {
    child: Mutex<Child>,
    address: String,
}

impl Server {
    pub fn start(project: &Project) -> Self {
        let mut command = project.create_command(&["serve", "--port", "0", "--treebank", "gold"]);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let line = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { child: Mutex::new(child), address: line.split('/').nth(2).unwrap().to_owned() }
    }

    pub fn kill(&self) {
        let mut child = self.child.lock().unwrap();
        _ = child.kill();
        _ = child.wait();
    }

    /// Returns the status code and the body, or `None` if the server does not respond in full.
    pub fn try_send(&self, request: &str, headers: &str, body: &str) -> Option<(u16, String)> {
        let (mut stream, mut response) = (TcpStream::connect(&self.address).ok()?, String::new());
        let message = format!(
            "{request} HTTP/1.1\r\n{headers}\r\nConnection: close\r\n\
             Content-Type: application/json\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        );
        stream.write_all(message.as_bytes()).ok()?;
        stream.read_to_string(&mut response).ok()?;
        Some((response.get(9..12)?.parse().ok()?, response.split_once("\r\n\r\n")?.1.to_owned()))
    }

    fn send(&self, request: &str, headers: &str, body: &str) -> (u16, String) {
        self.try_send(request, headers, body).expect("the server did not respond")
    }

    fn send_json(&self, request: &str, body: &str) -> Value {
        let (status, response) = self.send(request, "Host: localhost", body);
        assert_eq!(status, 200, "{response}");
        serde_json::from_str(&response).unwrap()
    }

    pub fn post(&self, route: &str, request: Value) -> Value {
        self.send_json(&format!("POST /api/{route}"), &request.to_string())
    }

    /// Waits for a grammar revision whose state satisfies `predicate`.
    pub fn wait_for_state(&self, predicate: impl Fn(&Value) -> bool) -> Value {
        let mut version = String::new();
        for _ in 0..15 {
            let state = self.send_json(&format!("GET /api/state?version={version}"), "");
            if predicate(&state) {
                return state;
            }
            version = state["version"].as_str().unwrap().to_owned();
        }
        panic!("the grammar was not loaded again");
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}

#[test]
fn cross_origin_requests_are_forbidden() {
    let project = Project::new();
    let server = Server::start(&project);
    assert!(server.address.starts_with("127.0.0.1:"));
    for (headers, status) in [
        ("Host: localhost:9\r\nOrigin: http://localhost:9", 200),
        ("Host: example.invalid", 403),
        ("Host: localhost.example.invalid", 403),
        ("Host: localhost\r\nOrigin: http://example.invalid", 403),
        ("Host: localhost:9\r\nOrigin: http://localhost:8", 403),
        ("Host: localhost\r\nOrigin: null", 403),
    ] {
        assert_eq!(server.send("GET /", headers, "").0, status, "{headers}");
        assert_eq!(server.send("POST /api/treebank", headers, "{}").0, status, "{headers}");
    }
}

#[test]
fn a_broken_edit_keeps_the_last_good_grammar() {
    let project = Project::new();
    let server = Server::start(&project);
    let get_status =
        |sentence| server.post("parse", json!({ "sentence": sentence }))["status"].clone();
    project.replace("lexicon.tdl", "\"dog\" >", "\"fox\"");
    let state = server.wait_for_state(|state| state["errors"] != json!([]));
    assert!(state["errors"][0]["text"].as_str().unwrap().contains("lexicon.tdl:3"));
    assert_eq!(get_status("the dog sleeps"), "ok");
    project.replace("lexicon.tdl", "\"fox\"", "\"fox\" >");
    server.wait_for_state(|state| state["errors"] == json!([]));
    assert_eq!(
        [get_status("the dog sleeps"), get_status("the fox sleeps")],
        ["unknown-word", "ok"]
    );
}

#[test]
fn the_count_the_readings_and_the_discriminants_describe_one_forest() {
    let project = Project::with_owls();
    let server = Server::start(&project);
    let send = |route, choices: Value| {
        server.post(route, json!({ "sentence": make_ambiguous_sentence(3), "choices": choices }))
    };
    let get_count = |value: &Value| value["count"].as_str().unwrap().parse::<usize>().unwrap();
    let rows = send("discriminants", json!([]))["rows"].take();
    assert!(rows.as_array().unwrap().len() > 5);
    for row in rows.as_array().unwrap() {
        let [accepted, rejected] = [true, false].map(|is_accepted| {
            let mut choice = row["discriminant"].clone();
            choice["is_accepted"] = is_accepted.into();
            let analysis = send("parse", json!([choice]));
            assert_eq!(get_count(&analysis), analysis["readings"].as_array().unwrap().len());
            get_count(&analysis)
        });
        assert_eq!((accepted, rejected), (get_count(row), 14 - get_count(row)));
    }
}

#[test]
fn gold_is_listed_even_if_it_is_not_among_the_best_readings() {
    let project = Project::with_owls();
    let (server, sentence) = (Server::start(&project), make_ambiguous_sentence(5));
    let revision = server.wait_for_state(|_| true)["revision"].take();
    let rows = server.post("discriminants", json!({ "sentence": sentence }))["rows"].take();
    let mut choice = rows.as_array().unwrap().last().unwrap()["discriminant"].clone();
    choice["is_accepted"] = true.into();
    let request =
        json!({ "sentence": sentence, "choices": [choice], "rank": 19, "revision": revision });
    server.post("save", request);
    let analysis = server.post("parse", json!({ "sentence": sentence, "item_id": "1" }));
    assert_eq!(analysis["gold_rank"], 20);
}

#[test]
fn a_type_lists_only_its_direct_parents_and_children() {
    let project = Project::new();
    // `left` and `right` have two common subtypes, so the compiler adds a type between them.
    project.append(
        "types.tdl",
        "above := *top*. left := above. right := *top*. one := left & right. two := left & right. \
         three := one & above.",
    );
    let server = Server::start(&project);
    let describe = |name| server.post("definition", json!({ "kind": "type", "name": name }));
    assert_eq!(describe("three")["parents"], json!(["one"]));
    assert_eq!(describe("one")["parents"], json!(["left", "right"]));
    assert_eq!(describe("left")["children"], json!(["one", "two"]));
}
