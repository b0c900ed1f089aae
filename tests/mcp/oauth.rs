//! Signing in, against a server of the official Python SDK. `conformance` has the protocol's details.

use std::path::Path;
use std::process::Stdio;

use modis_tools::mcp::{McpConfig, McpTools, OAuth, ServerConfig, ServerState, TokenFolder};
use modis_tools::{Answer, ErrorKind, Request, ToolRegistry};
use modis_tools_tests::{call, http_client};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use crate::support::*;

struct Protected {
    _process: Child,
    url: String,
    folder: tempfile::TempDir,
}

impl Protected {
    async fn start() -> Self {
        let mut command = Command::new(python());
        command.arg(script("protected_server.py")).env_clear();
        let mut process = command.stdout(Stdio::piped()).kill_on_drop(true).spawn().unwrap();
        let url = BufReader::new(process.stdout.take().unwrap()).lines().next_line().await;
        Self { _process: process, url: url.unwrap().unwrap(), folder: tempfile::tempdir().unwrap() }
    }

    fn config_for(&self, server: ServerConfig) -> McpConfig {
        let store = TokenFolder::new(self.folder.path().join("tokens"));
        McpConfig::new().with_server("s", server.with_timeout(PATIENCE)).with_token_store(store)
    }

    fn config(&self) -> McpConfig {
        self.config_for(ServerConfig::http(&self.url))
    }

    async fn connect(&self) -> (McpTools, ToolRegistry) {
        let (tools, mut registry) = (self.config().connect().await, ToolRegistry::new());
        registry.follow(tools.live()).unwrap();
        (tools, registry)
    }

    fn entry(&self) -> std::path::PathBuf {
        let files = std::fs::read_dir(self.folder.path().join("tokens")).unwrap();
        files
            .map(|file| file.unwrap().path())
            .find(|path| path.extension().unwrap() == "json")
            .unwrap()
    }
}

async fn browse(request: Request) -> Answer {
    let page = http_client().get(request.url().unwrap()).send().await.unwrap();
    assert_has(page.text().await.unwrap(), "You are signed in");
    Answer::accept()
}

/// Answers with the address that the browser is sent back to, without going there.
async fn come_back(request: Request) -> Answer {
    let client = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
    let page = client.build().unwrap().get(request.url().unwrap()).send().await.unwrap();
    Answer::accept().with_data(page.headers()["location"].to_str().unwrap())
}

fn stored(path: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

#[tokio::test]
async fn signing_in_is_a_suspension_and_tokens_are_refreshed_and_hidden() {
    let server = Protected::start().await;
    let (tools, registry) = server.connect().await;
    assert_eq!(
        (tools.statuses()[0].state(), registry.names()),
        (ServerState::NeedsSignIn, vec!["s_sign_in"])
    );
    let suspended = call(&registry, "s_sign_in", "{}").await;
    let pending = suspended.pending().unwrap_or_else(|| panic!("{}", suspended.content()));
    assert_eq!(pending.request().kind(), "authorization");
    let declined = registry.resume(pending, Answer::decline()).await;
    assert_eq!(declined.error().unwrap().kind(), &ErrorKind::Declined);
    assert_has(
        registry.resume(pending, browse(pending.request().clone()).await).await.content(),
        "Signed in",
    );

    let mut registry = registry.latest();
    assert_eq!(
        registry.names(),
        ["s_count", "s_expire", "mcp.list_resources", "mcp.read_resource"]
    );
    assert_eq!(call(&registry, "s_expire", "{}").await.content(), "[redacted]");
    let note =
        call(&registry, "mcp.read_resource", json!({"server": "s", "uri": "note://oaks"})).await;
    assert_eq!(note.content(), "three oaks");
    assert_eq!(call(&registry, "s_count", "{}").await.content(), "1 1");

    call(&registry, "s_expire", json!({"everything": true})).await;
    registry.wait_for(browse);
    assert_eq!(call(&registry, "s_count", "{}").await.content(), "2 1");
    #[cfg(unix)]
    for (path, mode) in [(server.entry(), 0o600), (server.entry().parent().unwrap().into(), 0o700)]
    {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, mode);
    }
}

#[tokio::test]
async fn hosts_that_share_a_store_refresh_once_and_no_other_address_gets_its_token() {
    let server = Protected::start().await;
    server.config().sign_in("s", browse).await.unwrap();
    let hosts = futures_util::future::join_all((0..4).map(|_| server.connect())).await;
    call(&hosts[0].1, "s_expire", "{}").await;
    let counts = hosts.iter().map(|(_, registry)| call(registry, "s_count", "{}"));
    for count in futures_util::future::join_all(counts).await {
        assert_eq!(count.content(), "1 1");
    }

    // A token near its end is renewed before the server refuses it.
    let mut entry = stored(&server.entry());
    entry["renew_at"] = 1.into();
    std::fs::write(server.entry(), entry.to_string()).unwrap();
    assert_eq!(call(&server.connect().await.1, "s_count", "{}").await.content(), "1 2");

    let namesake = server.config_for(ServerConfig::http(format!("{}?team=2", server.url)));
    assert_eq!(namesake.connect().await.statuses()[0].state(), ServerState::NeedsSignIn);
    let without = server.config_for(ServerConfig::http(&server.url).with_oauth(None));
    assert_has(&without.connect().await.statuses()[0], "failed: it answered HTTP 401");

    assert_eq!(
        [server.config().sign_out("s").await, server.config().sign_out("s").await],
        [Ok(true), Ok(false)]
    );
    call(&hosts[0].1, "s_expire", "{}").await;
    assert!(call(&hosts[0].1, "s_count", "{}").await.pending().is_some());
}

#[tokio::test]
async fn a_host_with_a_page_of_its_own_hands_in_the_address_and_others_notice() {
    let server = Protected::start().await;
    let (_tools, waiting) = server.connect().await;
    let oauth = OAuth::new().with_redirect_uri("https://app.invalid/back");
    let config = server.config_for(ServerConfig::http(&server.url).with_oauth(oauth));
    let forged = config.sign_in("s", async |_| {
        Answer::accept().with_data("https://app.invalid/back?code=a&state=b")
    });
    assert_has(forged.await.unwrap_err(), "not from this sign-in");

    let in_brackets = async |request| {
        let address = come_back(request).await;
        Answer::accept().with_data(format!("<{}>", address.data().unwrap().as_str().unwrap()))
    };
    config.sign_in("s", in_brackets).await.unwrap();
    eventually("its tools arrive", async || waiting.latest().get("s_count").is_some()).await;

    std::fs::write(server.entry(), r#"{"version": 2}"#).unwrap();
    assert_has(&server.connect().await.0.statuses()[0], "stored in format 2");
    std::fs::write(server.entry(), r#"{"version": 1, "acc"#).unwrap();
    assert_eq!(server.connect().await.0.statuses()[0].state(), ServerState::NeedsSignIn);
}

#[test]
fn other_programs_keys_are_read() {
    let read = |keys: Value| {
        let mut entry = json!({"url": "https://notes.invalid/mcp"});
        entry.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
        McpConfig::from_value(&json!({"s": entry})).unwrap().server("s")
    };
    let known = OAuth::new().with_client_id("id").with_scopes(["a", "b"]);
    for (keys, oauth) in [
        (
            json!({"oauth": {"clientId": "id", "callbackPort": 8080, "scopes": "a b", "authServerMetadataUrl": "https://as.invalid/m"}}),
            Some(
                known
                    .clone()
                    .with_redirect_uri("http://localhost:8080/callback")
                    .with_metadata_url("https://as.invalid/m"),
            ),
        ),
        (
            json!({"auth": {"CLIENT_ID": "id", "CLIENT_SECRET": "hush-hush", "scopes": ["a", "b"]}}),
            Some(known.clone().with_client_secret("hush-hush")),
        ),
        (json!({"oauth": {"clientId": "id", "scope": "a b", "enabled": true}}), Some(known)),
        (
            json!({"oauth": {"clientId": "id", "clientSecret": "hush-hush", "grantType": "client_credentials"}}),
            Some(OAuth::client_credentials("id", "hush-hush")),
        ),
        (json!({"auth": "oauth"}), Some(OAuth::new())),
        (json!({"oauth": false}), None),
    ] {
        assert!(!format!("{oauth:?}").contains("hush"));
        assert_eq!(
            read(keys).unwrap(),
            ServerConfig::http("https://notes.invalid/mcp").with_oauth(oauth)
        );
    }
    assert_has(read(json!({"oauth": {"clientID": "id"}})).unwrap_err(), "Did you mean `clientId`?");
    assert_has(read(json!({"oauth": {"clientSecret": "hush-hush"}})).unwrap_err(), "no `clientId`");
}

#[tokio::test]
async fn a_sign_in_is_finished_by_a_host_that_did_not_begin_it() {
    let server = Protected::start().await;
    let stored_form = |result: modis_tools::ToolResult| json!(result.pending().unwrap());
    let first = stored_form(call(&server.connect().await.1, "s_sign_in", "{}").await);

    let first = serde_json::from_value(first).unwrap();
    let again = stored_form(server.connect().await.1.resume(&first, Answer::accept()).await);
    let proof = stored(&server.entry())["proof"]["pkce_verifier"].take();
    assert!(!again.to_string().contains(proof.as_str().unwrap()));
    let again: modis_tools::Pending = serde_json::from_value(again).unwrap();
    assert_has(again.request().prompt(), "answer with its address");

    let (answer, (_tools, last)) =
        (come_back(again.request().clone()).await, server.connect().await);
    let signed_in = last.resume(&again, answer).await;
    assert_has(signed_in.content(), "Signed in");
    assert_has(signed_in.content(), "> Count twice.");
    assert_eq!(call(&last.latest(), "s_count", "{}").await.content(), "1 0");
    assert!(!server.entry().to_str().unwrap().ends_with("begun.json"));
}

#[cfg(feature = "a2a")]
#[tokio::test]
async fn one_of_several_callers_is_not_asked_to_sign_in_for_all() {
    use modis_tools::a2a::A2aServer;
    use modis_tools::agent::{Client, ScriptedModel};
    use modis_tools::server::Access;

    let protected = Protected::start().await;
    let (_tools, registry) = protected.connect().await;
    let alone = Access::new().with_caller("bob", "bob's token").with_caller("bob", "his other");
    for (access, may_sign_in) in [(two_callers(), false), (alone, true)] {
        let client = Client::new(ScriptedModel::new().calls("s_sign_in", json!({})).says("No."));
        let server = A2aServer::new(client, registry.clone()).with_mcp(true);
        let server = server.serve("127.0.0.1:0", &access).await.unwrap();

        let message = json!({"messageId": "1", "role": "ROLE_USER", "parts": [{"text": "Go."}]});
        let sent =
            post(&(server.url() + "/a2a"), "bob", "SendMessage", json!({"message": message}));
        let sent: Value =
            sent.header("a2a-version", "1.0").send().await.unwrap().json().await.unwrap();
        let state = if may_sign_in { "TASK_STATE_AUTH_REQUIRED" } else { "TASK_STATE_COMPLETED" };
        assert_eq!(sent["result"]["task"]["status"]["state"], state);

        let can_open =
            json!({"io.modelcontextprotocol/clientCapabilities": {"elicitation": {"url": {}}}});
        let params = json!({"name": "s_sign_in", "_meta": can_open});
        let called = call_tool(&(server.url() + "/mcp"), "bob", params).await.to_string();
        assert_has(called, if may_sign_in { "/authorize?" } else { "`modis login`" });
    }
}
