//! `modis serve --listen`, `modis ask` and `--agent`, with a model that always reads one file.

#[cfg(target_os = "linux")]
mod crowds;
mod stores;

use std::io::{BufRead, BufReader, Read};

use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::{Value, json};

use crate::{Project, Running};

/// Asks to read `a.txt`, then repeats what it held.
async fn model(Json(request): Json<Value>) -> Json<Value> {
    let last = request["messages"].as_array().unwrap().last().unwrap();
    let read = json!({ "id": "c1", "type": "function", "function": { "name": "read", "arguments": r#"{"path":"a.txt"}"# } });
    let message = match last["role"].as_str() {
        Some("tool") => {
            json!({ "role": "assistant", "content": format!("It says {}", last["content"].as_str().unwrap()) })
        }
        _ => json!({ "role": "assistant", "tool_calls": [read] }),
    };
    Json(json!({ "choices": [{ "index": 0, "message": message, "finish_reason": "stop" }] }))
}

async fn serve(router: Router) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async { axum::serve(listener, router).await });
    url
}

/// The flags that name that model.
pub(crate) async fn start_model() -> String {
    let url = serve(Router::new().route("/v1/chat/completions", post(model))).await;
    format!("--model m --base-url {url}")
}

fn url_of(server: &mut Running) -> String {
    let mut lines =
        BufReader::new(server.child.stderr.as_mut().unwrap()).lines().map(Result::unwrap);
    lines
        .find_map(|line| Some(line.strip_prefix("MCP at ")?.split_once("/mcp")?.0.to_owned()))
        .unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn ask_prints_the_answer_and_shows_the_calls_apart() {
    let ended = Project::with(&[("a.txt", "one")])
        .run(&format!("ask Well? --builtins coding {}", start_model().await), &[]);
    assert_eq!((ended.code, ended.stdout.trim()), (Some(0), "It says one"), "{}", ended.stderr);
    assert!(ended.stderr.contains("read"));
}

#[tokio::test(flavor = "multi_thread")]
async fn ask_shows_an_approved_call_once() {
    let project = Project::with(&[("a.txt", "one")]);
    let mut ask = project.start(&format!(
        "ask Well? --builtins coding --require-approval read {}",
        start_model().await
    ));
    ask.send("yes");
    let mut notes = String::new();
    ask.child.stderr.take().unwrap().read_to_string(&mut notes).unwrap();
    assert_eq!(
        (notes.matches("> read").count(), notes.matches("< read: one").count()),
        (1, 1),
        "{notes}"
    );
    assert!(ask.child.wait().unwrap().success());
}

#[tokio::test(flavor = "multi_thread")]
async fn ask_says_why_an_answer_was_cut_off() {
    let reply = json!({ "choices": [{ "message": { "content": "It" }, "finish_reason": "content_filter" }] });
    let url = serve(Router::new().fallback(post(Json(reply)))).await;
    let ended =
        Project::with(&[]).run(&format!("ask Well? --json --model m --base-url {url}"), &[]);
    let summary: Value = serde_json::from_str(&ended.stdout).unwrap();
    assert_eq!((ended.code, &summary["stopReason"]), (Some(4), &json!("content_filter")));
    assert!(ended.stderr.contains("cut the answer off (content_filter)"), "{}", ended.stderr);
}

#[tokio::test(flavor = "multi_thread")]
async fn one_port_serves_mcp_and_an_agent_to_those_with_the_token() {
    let host = Project::with(&[("a.txt", "one")]);
    let mut command =
        host.command(&format!("serve --listen 0 --builtins coding {}", start_model().await), &[]);
    let home = Project::with(&[]);
    command
        .env("MODIS_TOKEN", "a-long-test-token")
        .env("HOME", home.0.path())
        .env_remove("XDG_STATE_HOME");
    let mut server = Running::new(command);
    let url = url_of(&mut server);

    let headers = "headers = { Authorization = 'Bearer a-long-test-token' }";
    let config = format!(
        "[mcp.far]\nurl = '{url}/mcp'\n{headers}\n[[agent]]\nurl = '{url}'\nname = 'helper'\n{headers}"
    );
    let guest = Project::with(&[("modis.toml", &config)]);
    let read = guest.run("call far_read --config modis.toml", &[r#"{"path": "a.txt"}"#]);
    assert_eq!(read.stdout, "one\n", "{}", read.stderr);
    let asked = guest.run("call helper --config modis.toml", &[r#"{"message": "Well?"}"#]);
    assert_eq!(asked.stdout, "It says one\n", "{}", asked.stderr);

    let stranger = guest.run(&format!("list --agent {url}"), &[]);
    assert!(stranger.stdout.is_empty() && stranger.stderr.contains("401"), "{}", stranger.stderr);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_agent_gets_the_instructions_of_a_server_that_comes_up_late() {
    let repeat_prompt = async |Json(request): Json<Value>| {
        let message = json!({ "role": "assistant", "content": request["messages"][0]["content"] });
        Json(json!({ "choices": [{ "index": 0, "message": message, "finish_reason": "stop" }] }))
    };
    let model = serve(Router::new().route("/v1/chat/completions", post(repeat_prompt))).await;
    let late = [env!("CARGO_BIN_EXE_modis"), "serve", "--config", "late.toml"];
    let host = Project::with(&[
        (".mcp.json", &json!({ "mcpServers": { "late": { "command": late } } }).to_string()),
        ("skills/tidy/SKILL.md", "---\nname: tidy\ndescription: Tidies.\n---\nBe tidy.\n"),
    ]);
    let flags = format!("--mcp-config .mcp.json --store tasks.db --model m --base-url {model}");
    let mut server = host.start(&format!("serve --listen 0 --system Help. {flags}"));
    let config = format!("[[agent]]\nurl = '{}'\nname = 'helper'", url_of(&mut server));
    let guest = Project::with(&[("modis.toml", &config)]);
    let ask = || guest.run("call helper --config modis.toml", &[r#"{"message": "Well?"}"#]).stdout;
    assert_eq!(ask(), "Help.\n");

    std::fs::write(host.0.path().join("late.toml"), "skills = 'skills'").unwrap();
    let pause = || std::thread::sleep(std::time::Duration::from_millis(200));
    let prompt = (0..300).map(|_| ask()).inspect(|_| pause()).find(|it| it != "Help.\n").unwrap();
    assert!(prompt.starts_with("Help.\n\n") && prompt.contains("Tidies."), "{prompt}");
}

#[tokio::test(flavor = "multi_thread")]
async fn an_api_is_imported_from_its_own_server() {
    let spec =
        json!({ "openapi": "3.1.0", "paths": { "/ping": { "get": { "operationId": "ping" } } } });
    let url =
        serve(Router::new().route("/openapi.json", get(Json(spec))).route("/ping", get("pong")))
            .await;
    let ended = Project::with(&[]).run(&format!("call ping --openapi {url}/openapi.json"), &[]);
    assert_eq!(ended.stdout, "pong\n", "{}", ended.stderr);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_media_job_shows_its_progress() {
    let done = json!({ "state": "ok", "url": "https://media.example/cat.png" });
    let routes = Router::new()
        .route("/jobs", post(Json(json!({ "id": "j1" }))))
        .route("/jobs/j1", get(Json(done)));
    let poll =
        json!({ "path": "/jobs/{id}", "statusPath": "state", "done": ["ok"], "intervalMs": 100 });
    let image = json!({
        "mode": "async", "kind": "image", "start": { "path": "/jobs" }, "args": { "prompt": "text" },
        "idPath": "id", "poll": poll, "resultPath": "url",
    });
    let style = json!({ "baseUrl": serve(routes).await, "verbs": { "image": image } }).to_string();
    let ended = Project::with(&[("style.json", &style)])
        .run("call generate_image --media style.json", &[r#"{"prompt": "A cat."}"#]);
    assert!(
        ended.stdout.contains("https://media.example/cat.png"),
        "{}{}",
        ended.stdout,
        ended.stderr
    );
    assert!(ended.stderr.contains("job j1: ok"), "{}", ended.stderr);
}
