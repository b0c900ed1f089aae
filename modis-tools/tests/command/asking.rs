//! `modis ask` with attachments, stdin and a schema for its answer.

use axum::{Json, Router};
use serde_json::{Value, json};

use crate::Project;

const SCHEMA: &str =
    r#"{"type": "object", "properties": {"said": {"type": "string"}, "n": {"type": "integer"}}}"#;

/// Answers with its prompt, and with a number in quotes.
async fn model(Json(request): Json<Value>) -> Json<Value> {
    let arguments = json!({"said": request["messages"][1]["content"], "n": "3"}).to_string();
    let call = json!({"id": "c1", "function": {"name": "final_answer", "arguments": arguments}});
    Json(json!({"choices": [{"message": {"content": "Here it is.", "tool_calls": [call]}}]}))
}

/// The flags for a server of that model.
async fn serve() -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let flags = format!("--model m --base-url http://{}", listener.local_addr().unwrap());
    tokio::spawn(async { axum::serve(listener, Router::new().fallback(model)).await });
    flags
}

#[tokio::test(flavor = "multi_thread")]
async fn ask_reads_its_prompt_or_an_attachment_from_stdin() {
    let (flags, project) = (serve().await, Project::with(&[]));
    let ask = |words: &str, piped: &[u8]| {
        std::fs::write(project.0.path().join("piped"), piped).unwrap();
        let stdin = std::fs::File::open(project.0.path().join("piped")).unwrap();
        let mut command =
            project.command(&format!("ask {words} {flags} --output-schema"), &[SCHEMA]);
        let output = command.stdin(stdin).output().unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    let cases: [(&str, &[u8], &str); 4] = [
        ("Well? --attach -", b"one", r#""<file name=\"stdin\">\none\n</file>\n\nWell?""#),
        ("-", b"\xEF\xBB\xBFHi", r#""said":"Hi""#),
        ("-", b"\xFF\xFEH\0i\0", r#""said":"Hi""#),
        ("-", b"caf\xE9", "stdin is not UTF-8 text"),
    ];
    for (words, piped, expected) in cases {
        let shown = ask(words, piped);
        assert!(shown.contains(expected), "{shown}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn ask_sends_attachments_and_prints_only_an_answer_that_fits_its_schema() {
    let ask = format!("ask Well? {}", serve().await);
    let project = Project::with(&[("a.ts", "one"), ("s.json", &format!("\u{feff}{SCHEMA}"))]);
    let expected = json!({"said": "<file name=\"a.ts\">\none\n</file>\n\nWell?", "n": 3});
    let printed = |last: &[&str]| {
        let ended = project.run(&format!("{ask} --attach a.ts --output-schema"), last);
        serde_json::from_str::<Value>(&ended.stdout).expect(&ended.stderr)
    };
    assert_eq!(printed(&["s.json"]), expected);
    assert_eq!(printed(&[SCHEMA, "--json"])["output"], expected);

    for (flags, cause) in [
        ("--attach b.ts", "cannot read b.ts"),
        ("--output-schema a.ts", "not JSON"),
        ("--attach - --attach -", "only once"),
    ] {
        let ended = project.run(&format!("{ask} {flags}"), &[]);
        assert!(ended.code == Some(2) && ended.stderr.contains(cause), "{}", ended.stderr);
    }
}
