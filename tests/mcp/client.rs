//! Our client against servers that misbehave, and against our own.

use std::time::Duration;

use axum::Router;
use axum::http::{HeaderMap, StatusCode};
use axum::response::Redirect;
use axum::routing::any;
use modis_tools::mcp::{McpConfig, ServerConfig, ServerState, load_mcp};
use modis_tools::server::Access;
use modis_tools::{Answer, CallStatus, ErrorKind, Pending, Session, Tool, ToolRegistry};
use modis_tools_tests::call;
use serde_json::json;

use crate::support::*;
use crate::tools;

fn scripted(faults: &[&str]) -> ServerConfig {
    ServerConfig::stdio(python()).with_args([script("scripted.py")]).with_args(faults.to_vec())
}

#[cfg(target_os = "linux")]
async fn assert_ended(pids: serde_json::Value) {
    for pid in pids.as_array().unwrap() {
        let stat = || std::fs::read_to_string(format!("/proc/{pid}/stat"));
        eventually("the process ends", async || !stat().is_ok_and(|stat| !stat.contains(") Z")))
            .await;
    }
}

#[tokio::test]
async fn every_page_is_read_and_a_bad_tool_costs_only_itself() {
    let (tools, registry) = connect(scripted(&[])).await;
    let names = "s_pids s_die s_grow s_env s_ask s_hang s_seen s_odd s_a_b s_a_b_2";
    assert_eq!(registry.names().join(" "), names);
    assert_eq!(parsed(&call(&registry, "s_a_b", "{}").await), "a.b");
    assert_eq!(parsed(&call(&registry, "s_a_b_2", "{}").await), "a_b");
    assert_has(call(&registry, "s_odd", "{}").await.content(), "\"video\"}]\nkept");

    let status = &tools.statuses()[0];
    assert_eq!(status.warnings().len(), 2, "{status}");
    assert_has(status, "`remote_ref`");
    assert_has(status, "`mistyped`");
}

#[tokio::test]
async fn servers_fail_one_by_one() {
    let brief = Duration::from_millis(300);
    let tools = McpConfig::new()
        .with_server("good", scripted(&["touchy"]).with_timeout(PATIENCE))
        .with_server("silent", scripted(&["silent"]).with_timeout(brief))
        .with_server("endless", scripted(&["endless"]).with_timeout(PATIENCE))
        .with_server("quits", ServerConfig::stdio(python()).with_args(["-c", "exit('no licence')"]))
        .with_server("joined", ServerConfig::stdio("notes-server --fast"))
        .with_server("lost", scripted(&[]).with_workdir("/no/such/folder"))
        .with_server("off", scripted(&[]).with_enabled(false))
        .connect()
        .await;
    let expected = [
        "`good`: connected, 10 tools",
        "`silent`: failed: it did not answer within 300ms (`timeout` is in milliseconds)",
        "`endless`: connected, 6 tools",
        "`quits`: failed: it exited with code 1 (its stderr ends: no licence)",
        "`joined`: failed: there is no program called `notes-server --fast`; `command` is the program alone, and its arguments go in `args`",
        "`lost`: failed: its `cwd`, /no/such/folder, is not a folder",
        "`off`: disabled",
    ];
    assert_eq!(tools.statuses().len(), expected.len());
    tools.statuses().iter().zip(expected).for_each(|(status, line)| assert_has(status, line));
    assert_eq!(tools.tools().len(), 16);
}

#[tokio::test]
async fn a_wrong_address_is_explained() {
    let routes = Router::new().route("/sse", axum::routing::get(|| async { "" }));
    let url = modis_tools_tests::serve(routes).await;
    for (path, status) in [("/", "HTTP 404"), ("/sse", "HTTP 405")] {
        let server = ServerConfig::http(format!("{url}{path}")).with_timeout(PATIENCE);
        let tools = McpConfig::new().with_server("s", server).connect().await;
        assert_has(&tools.statuses()[0], status);
        assert_has(&tools.statuses()[0], "usually ends in /mcp");
    }
}

#[tokio::test]
async fn a_file_gives_filters_and_trust() {
    let entry = |more: &str| {
        format!(r#"{{"command": {:?}, "args": [{:?}], {more}}}"#, python(), script("scripted.py"))
    };
    let wary = entry(r#""tools": {"pids": true, "evn": true}"#);
    let sure = entry(
        r#""tools": ["pids", "a*"], "disabledTools": ["a?b", "a.b", "a_b"], "trusted": true"#,
    );
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, format!(r#"{{"mcpServers": {{"my notes": {wary}, "sure": {sure}}}}}"#))
        .unwrap();

    let tools = load_mcp(&file).await.unwrap();
    let mut registry = ToolRegistry::new();
    registry.include(&tools).unwrap();
    assert_eq!(registry.names(), ["my_notes_pids", "sure_pids", "sure_ask"]);
    let is_read_only = |name| registry.get(name).unwrap().definition().is_read_only();
    assert!(is_read_only("sure_pids") && !is_read_only("my_notes_pids"));
    assert_has(&tools.statuses()[0], "no tool matches `evn`. Did you mean `env`?");
}

#[tokio::test]
async fn filters_are_lists_or_switches() {
    for (filter, taken) in [
        (json!({"pids": true, "die": false}), [true, false, false]),
        (json!({"die": false}), [true, false, true]),
        (json!({"evn": false, "gone": false}), [true, true, false]),
        (json!({"s_die": false}), [true, false, true]),
        (json!(["*"]), [true, true, true]),
        (json!([]), [false, false, false]),
    ] {
        let entry = json!({"command": python(), "args": [script("scripted.py")], "tools": filter});
        let server = McpConfig::from_value(&json!({"s": entry})).unwrap().server("s").unwrap();
        let (_tools, registry) = connect(server).await;
        let has = |name| registry.get(name).is_some();
        assert_eq!(["s_pids", "s_die", "s_env"].map(has), taken, "{filter}");
    }
}

#[tokio::test]
async fn a_server_that_dies_fails_its_calls_and_is_restarted() {
    let (tools, registry) = connect(scripted(&[]).with_env("API_KEY", "sk-very-secret")).await;
    let before = parsed(&call(&registry, "s_pids", "{}").await);
    let hanging = call_in(&registry, &Session::new(), "s_hang", json!({}));
    eventually("it hangs", async || parsed(&call(&registry, "s_seen", "{}").await)["hanging"] == 1)
        .await;

    for lost in [call(&registry, "s_die", "{}").await, hanging.await.unwrap()] {
        assert_has(lost.content(), "`s` was lost: it exited with code 3");
        assert_has(lost.content(), "out of cheese, key [redacted]");
    }
    assert_eq!(tools.statuses()[0].state(), ServerState::Stopped);
    assert_ne!(parsed(&call(&registry, "s_pids", "{}").await), before);
    assert_eq!(tools.statuses()[0].state(), ServerState::Connected);
    #[cfg(target_os = "linux")]
    assert_ended(before).await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn no_process_outlives_a_shutdown_or_the_last_tool() {
    let (tools, registry) = connect(scripted(&["stubborn"])).await;
    let pids = parsed(&call(&registry, "s_pids", "{}").await);
    tools.shutdown().await;
    assert_ended(pids).await;
    let late = call(&registry, "s_pids", "{}").await;
    assert_eq!(late.status(), CallStatus::NotStarted);
    assert_has(late.content(), "shut down");

    let (tools, registry) = connect(scripted(&["stubborn"])).await;
    drop(tools);
    let pids = parsed(&call(&registry, "s_pids", "{}").await);
    drop(registry);
    assert_ended(pids).await;
}

#[tokio::test]
async fn a_server_gets_its_own_variables_and_none_of_ours() {
    let server =
        scripted(&[]).with_env("NOTES_DIR", "/data/notes").with_env("NOTES_TOKEN", "t0p-s3cret");
    let env = parsed(&call(&connect(server).await.1, "s_env", "{}").await);
    assert_eq!(
        (&env["NOTES_DIR"], &env["NOTES_TOKEN"]),
        (&json!("/data/notes"), &json!("[redacted]"))
    );
    // Cargo sets this one for every test.
    assert!(std::env::var("CARGO_PKG_NAME").is_ok() && env.get("CARGO_PKG_NAME").is_none());
    assert!(env["PATH"].is_string());

    let env = parsed(
        &call(&connect(scripted(&[]).with_inherited_env(true)).await.1, "s_env", "{}").await,
    );
    assert_eq!(env["CARGO_PKG_NAME"], env!("CARGO_PKG_NAME"));
}

#[tokio::test]
async fn a_changed_list_is_fetched() {
    let (mut tools, registry) = connect(scripted(&[])).await;
    call(&registry, "s_grow", "{}").await;
    tokio::time::timeout(PATIENCE, tools.changed()).await.unwrap();
    let mut fresh = ToolRegistry::new();
    fresh.include(&tools).unwrap();
    assert_eq!(parsed(&call(&fresh, "s_grown", "{}").await), "grown");
    assert_eq!(fresh.names()[..10], registry.names());
}

#[tokio::test]
async fn a_timeout_is_passed_on_as_a_cancellation() {
    let (_tools, mut registry) = connect(scripted(&[])).await;
    let hasty = registry.get("s_hang").unwrap().clone().with_timeout(Duration::from_millis(50));
    registry.replace(hasty).unwrap();
    assert_eq!(call(&registry, "s_hang", "{}").await.error().unwrap().kind(), &ErrorKind::Timeout);
    eventually("it hears", async || {
        parsed(&call(&registry, "s_seen", "{}").await)["cancelled"] == 1
    })
    .await;
}

#[tokio::test]
async fn a_question_in_mid_call_suspends_it() {
    let (_tools, mut registry) = connect(scripted(&[])).await;
    for (answer, reply) in [
        (Answer::accept(), json!({"action": "accept", "content": {"city": "Oslo"}})),
        (
            Answer::accept().with_data("Rome"),
            json!({"action": "accept", "content": {"city": "Rome"}}),
        ),
        (Answer::decline(), json!({"action": "decline"})),
    ] {
        let suspended = call(&registry, "s_ask", "{}").await;
        let pending = suspended.pending().unwrap();
        assert_eq!((pending.request().kind(), pending.request().prompt()), ("input", "Where?"));
        assert_eq!(parsed(&registry.resume(pending, answer.clone()).await), reply);
        assert_has(registry.resume(pending, answer).await.content(), "no longer waiting");
    }

    registry.replace(registry.get("s_ask").unwrap().clone().with_approval(true)).unwrap();
    registry.wait_for(|_| async { Answer::accept() });
    assert_eq!(parsed(&call(&registry, "s_ask", "{}").await)["content"]["city"], "Oslo");
}

#[tokio::test]
async fn a_question_never_goes_to_another_conversation() {
    let (_tools, registry) = connect(scripted(&[])).await;
    let (busy, other) = (Session::new(), Session::new());
    let _hanging = call_in(&registry, &busy, "s_hang", json!({}));
    eventually("it hangs", async || parsed(&call(&registry, "s_seen", "{}").await)["hanging"] == 1)
        .await;

    assert_eq!(parsed(&call_in(&registry, &other, "s_ask", json!({})).await.unwrap()), "refused");
    assert!(call_in(&registry, &busy, "s_ask", json!({})).await.unwrap().pending().is_some());
}

#[tokio::test]
async fn a_stored_suspension_resumes_on_another_connection() {
    let (_server, url) = serve(tools::registry(), &Access::new()).await;
    let mut result = call(&connect(ServerConfig::http(&url)).await.1, "s_interview", "{}").await;
    for data in [json!({"answer": "Ada"}), json!({"age": 36})] {
        let stored = serde_json::to_string(result.pending().unwrap()).unwrap();
        let pending: Pending = serde_json::from_str(&stored).unwrap();
        let (_tools, registry) = connect(ServerConfig::http(&url)).await;
        result = registry.resume(&pending, Answer::accept().with_data(data)).await;
    }
    assert_eq!(result.content(), r#""Ada" is 36"#);
}

#[tokio::test]
async fn a_server_over_http_is_found_again_after_a_restart() {
    for older in [false, true] {
        let (server, url) = serve(tools::registry(), &Access::new()).await;
        let config = ServerConfig::http(format!("{url}?api_key=k3y-in-the-url"));
        let (_tools, registry) =
            connect(if older { config.with_older_handshake(true) } else { config }).await;
        let address = server.address().to_string();
        server.shutdown().await;

        let lost = call(&registry, "s_whoami", "{}").await;
        assert_has(lost.content(), "The MCP server `s`");
        assert!(!lost.content().contains("k3y"), "{}", lost.content());
        let restarted = modis_tools::mcp::McpServer::new(tools::registry());
        let _server = restarted.serve_http(&address, &Access::new()).await.unwrap();
        assert_eq!(call(&registry, "s_whoami", "{}").await.content(), "nobody");
    }
}

#[tokio::test]
async fn credentials_stay_out_of_errors_and_other_origins() {
    let (reached, mut visits) = tokio::sync::mpsc::unbounded_channel();
    let elsewhere = Router::new().fallback(move || async move { reached.send(()).unwrap() });
    let elsewhere = modis_tools_tests::serve(elsewhere).await;
    let echo = |headers: HeaderMap| async move {
        (StatusCode::BAD_GATEWAY, format!("bad key {}", headers["x-api-key"].to_str().unwrap()))
    };
    let routes = Router::new()
        .route("/moved", any(move || async move { Redirect::temporary(&elsewhere) }))
        .route("/echo", any(echo));
    let root = modis_tools_tests::serve(routes).await;
    let (_server, guarded) = serve(tools::registry(), &Access::new().with_token("right")).await;

    let server = |url: String| ServerConfig::http(url).with_header("X-Api-Key", "sk-very-secret");
    let config = McpConfig::new()
        .with_server("moved", server(format!("{root}/moved")))
        .with_server("echo", server(format!("{root}/echo")))
        .with_server("guarded", server(guarded));
    let tools = config.connect().await;
    for (status, cause) in tools.statuses().iter().zip(["307", "502", "401"]) {
        assert_has(status.error().unwrap(), cause);
    }
    assert!(!format!("{tools:?} {config:?} {:?}", config.server("echo")).contains("very-secret"));
    assert!(visits.try_recv().is_err());
}

#[tokio::test]
async fn a_tool_that_opencode_would_ask_about_needs_approval() {
    let tools = json!({"tools": [{"name": "read"}, {"name": "drop"}, {"name": "pay.out"}]});
    let replies = json!({
        "initialize": reply(hello_with(json!({"tools": {}}))),
        "tools/list": reply(tools),
    });
    let command = [python(), script("canned.py"), replies.to_string()];
    for (permission, expected) in [
        (json!({"db_pay_out": "ask", "bash": "ask"}), &["db_pay_out"][..]),
        (json!({"*_drop": {"*": "ask"}, "other_*": "ask"}), &["db_drop"]),
        (json!("ask"), &["db_read", "db_drop", "db_pay_out"]),
    ] {
        let document = json!({"mcp": {"db": {"command": command}}, "permission": permission});
        let servers = McpConfig::from_value(&document).unwrap().connect().await;
        let mut registry = ToolRegistry::new();
        registry.include(&servers).unwrap();
        let mut asking = registry.definitions();
        asking.retain(|tool| tool.requires_approval());
        assert_eq!(Vec::from_iter(asking.iter().map(|tool| tool.name())), expected);
        assert!(call(&registry, expected[0], "{}").await.pending().is_some());
    }
}
