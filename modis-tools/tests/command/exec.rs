//! `modis exec`. Each test waits for a result before it sends more, which shows the flushing.

use serde_json::{Value, json};

use crate::Project;

pub(crate) fn call(id: &str, name: &str, arguments: Value) -> Value {
    json!({ "id": id, "type": "function", "function": { "name": name, "arguments": arguments } })
}

#[test]
fn a_bad_line_gets_a_failed_result_and_the_stream_goes_on() {
    let project = Project::with(&[("a.txt", "one")]);
    let mut exec = project.start("exec --builtins coding");
    let endless = vec![b'x'; 33 << 20];
    for line in [&b"{nope"[..], b"\xff\xfe", b"[1]", br#"{"id": "7"}"#, &endless] {
        exec.send(line);
        let result = exec.receive();
        assert_eq!(
            json!([result["name"], result["ok"], result["error"]["type"]]),
            json!(["unknown", false, "validation"])
        );
        assert_eq!(result["toolCallId"] == "7", line.ends_with(b"}"));
    }
    exec.send(format!("\r\n\u{feff}{}\r", call("8", "read", json!({ "path": "a.txt" }))));
    assert_eq!(exec.receive()["content"], "one");
    drop(exec.child.stdin.take());
    assert!(exec.child.wait().unwrap().success());
}

#[test]
fn a_command_cannot_eat_the_stream() {
    let project = Project::with(&[]);
    let mut exec = project.start("exec --builtins shell --policy trusted-local");
    let calls = [["cat"], ["true"]].map(|argv| call(argv[0], "shell.run", json!({ "argv": argv })));
    exec.send(format!("{}\n{}", calls[0], calls[1]));
    assert_eq!(exec.receive()["structuredContent"]["stdout"], "");
    assert_eq!(exec.receive()["toolCallId"], "true");
}

#[test]
fn a_suspended_call_is_answered_once() {
    let project = Project::with(&[]);
    let mut exec =
        project.start("exec --builtins coding --policy workspace --require-approval write");
    let asked = exec.exchange(call("2", "write", json!({ "path": "a.txt", "content": "x" })));
    assert_eq!(project.read("a.txt"), None);
    let answer = json!({ "id": asked["metadata"]["pending"]["id"], "answer": { "ok": true } });
    assert_eq!(exec.exchange(answer.clone())["toolCallId"], "2");
    assert_eq!(project.read("a.txt").unwrap(), "x");
    assert_eq!(exec.exchange(answer)["error"]["type"], "validation");
}

#[test]
fn an_id_may_be_a_number() {
    let project = Project::with(&[("a.txt", "one")]);
    let mut exec = project.start("exec --builtins coding");
    for arguments in [json!({ "path": "a.txt" }), json!(r#"{"path": "a.txt"}"#)] {
        let result = exec
            .exchange(json!({ "id": 7, "function": { "name": "read", "arguments": arguments } }));
        assert_eq!((&result["toolCallId"], &result["content"]), (&json!("7"), &json!("one")));
    }
    assert_eq!(exec.exchange(json!({ "id": 8 }))["toolCallId"], "8");
}
