//! The command with more tools than a model can be shown.

use serde_json::{Value, json};

use crate::Project;

const API: &str = "--openapi api.json --openapi-base-url http://127.0.0.1:9";

fn project(settings: &str) -> Project {
    let path = |n| {
        let summary = if n == 77 { "Water the plants." } else { "Read a sensor." };
        (
            format!("/s{n}"),
            json!({ "get": { "operationId": format!("op{n}"), "summary": summary } }),
        )
    };
    let api =
        json!({ "openapi": "3.0.3", "info": {}, "paths": Value::from_iter((0..200).map(path)) });
    Project::with(&[("api.json", &api.to_string()), ("modis.toml", settings)])
}

#[test]
fn list_shows_every_tool_or_what_a_search_finds() {
    let project = project("");
    assert_eq!(project.run(&format!("list {API}"), &[]).stdout.lines().count(), 202);
    let found = project.run(&format!("list {API} --search"), &["watering a plant"]);
    assert!(found.stdout.starts_with("op77 ") && found.stdout.contains("Water the plants."));
    let none = project.run(&format!("list {API} --search"), &["zzz"]);
    assert!(none.stdout.is_empty() && none.stderr.contains("No tool"), "{}", none.stderr);
    let small =
        project.run("list --builtins coding --search-service duckduckgo --search grep", &[]);
    assert!(small.stdout.starts_with("grep "), "{}", small.stderr);
    let ended = project.run("exec --builtins web --search duckduckgo", &[]);
    assert!(ended.code == Some(2) && ended.stderr.contains("--search-"), "{}", ended.stderr);
}

#[test]
fn an_embedder_that_fails_is_reported_and_words_still_count() {
    // This port stays ours, and hangs up on whoever comes.
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let flags =
        format!("--embeddings-model m --embeddings-url http://{}", server.local_addr().unwrap());
    std::thread::spawn(move || server.incoming().for_each(drop));
    let found = project("").run(&format!("list {API} {flags} --search plant"), &[]);
    assert!(found.stdout.starts_with("op77 "), "{}", found.stdout);
    assert!(found.stderr.contains("the embedder failed"), "{}", found.stderr);
}

#[test]
fn the_limits_come_from_the_file_or_the_flags() {
    let has_search = |settings, flags| {
        let ended = project(settings).run(&format!("list {API} --config modis.toml{flags}"), &[]);
        assert_eq!(ended.code, Some(0), "{}", ended.stderr);
        ended.stdout.contains("tools.search")
    };
    assert!(!has_search("max_tools = 200", ""));
    assert!(has_search("max_tools = 200", " --max-tools 199"));
    assert!(has_search("max_tools = 200\nmax_tool_bytes = 999", ""));
    let half = project("embeddings_model = 'm'").run("list --config modis.toml", &[]);
    assert!(half.code == Some(2) && half.stderr.contains("embeddings_url"), "{}", half.stderr);
}

#[test]
fn serve_lists_every_tool_or_just_the_two() {
    for (flags, count) in [("", 202), (" --search-only", 2), (" --search-only --pin op7", 3)] {
        let project = project("");
        let mut server = project.start(&format!("serve {API}{flags}"));
        let mut ask = |method: &str, params: Value| {
            let request = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
            server.exchange(request)["result"].take()
        };
        let client = json!({ "name": "test", "version": "1" });
        ask(
            "initialize",
            json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client }),
        );
        assert_eq!(ask("tools/list", json!({}))["tools"].as_array().unwrap().len(), count);
        let found =
            ask("tools/call", json!({ "name": "tools_search", "arguments": { "query": "plant" } }));
        assert_eq!(found["structuredContent"]["tools"][0]["name"], "op77");
    }
}
