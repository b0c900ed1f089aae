//! Each limit at its edge and just past it.

use serde_json::json;

use crate::Project;
use crate::exec::call;
use crate::serving::start_model;

#[test]
fn a_line_may_have_32_mebibytes() {
    let project = Project::with(&[("a.txt", "one")]);
    let mut exec = project.start("exec --builtins coding");
    let read = call("1", "read", json!({ "path": "a.txt" })).to_string();
    for (bytes, content) in [((32 << 20) + 1, "over 33554432 bytes"), (32 << 20, "one")] {
        exec.send(read.clone() + &" ".repeat(bytes - read.len()));
        let result = exec.receive();
        assert!(result["content"].as_str().unwrap().contains(content), "{result}");
    }
}

#[test]
fn the_newest_thousand_requests_can_be_answered() {
    let project = Project::with(&[("a.txt", "one")]);
    let mut exec = project.start("exec --builtins coding --require-approval read");
    for id in 0..=1000 {
        exec.exchange(call(&id.to_string(), "read", json!({ "path": "a.txt" })));
    }
    let mut answer = |id| exec.exchange(json!({ "id": id, "answer": { "ok": true } }));
    assert_eq!(answer("0:1")["error"]["message"], "No request with this id is waiting.");
    assert_eq!(answer("1:1")["content"], "one");
}

#[test]
fn a_summary_in_the_list_has_ninety_characters() {
    let get = |name, chars| json!({ "get": { "operationId": name, "summary": "é".repeat(chars) } });
    let paths = json!({ "/a": get("fits", 90), "/b": get("long", 91) });
    let spec = json!({ "openapi": "3.1.0", "servers": [{ "url": "https://shop.example" }], "paths": paths });
    let table = Project::with(&[("api.json", &spec.to_string())])
        .run("list --openapi api.json", &[])
        .stdout;
    let summaries: Vec<_> = table.lines().map(|row| row.rsplit(' ').next().unwrap()).collect();
    assert_eq!(summaries, ["é".repeat(90), "é".repeat(90) + "…"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_note_shows_160_characters_of_a_result() {
    let words = format!("ask Well? --builtins coding {}", start_model().await);
    for (chars, mark) in [(160, ""), (161, "…")] {
        let notes = Project::with(&[("a.txt", &"é".repeat(chars))]).run(&words, &[]).stderr;
        assert!(notes.contains(&format!("< read: {}{mark}\n", "é".repeat(160))), "{notes}");
    }
}
