//! One endpoint for many tenants, tools that change, and clients of every kind.

use std::sync::{Arc, Mutex};

use modis_tools::mcp::{
    Denial, IncomingRequest, McpServer, ProtectedResource, ServerConfig, Tenant,
};
use modis_tools::server::Access;
use modis_tools::{AnyTool, LiveTools, Tool, ToolContext, ToolRegistry, tool};
use modis_tools_tests::{call, http_client};
use serde_json::{Value, json};

use crate::support::*;
use crate::tools;

#[derive(Clone)]
struct Role(String);

/// Say what the caller may do.
#[tool]
async fn role(context: &ToolContext) -> String {
    context.value::<Role>().map_or("none".to_owned(), |role| role.0.clone())
}

async fn admit(request: IncomingRequest) -> Result<Tenant, Denial> {
    let mut own = ToolRegistry::new();
    own.register(RoleTool).unwrap();
    let tenant = match request.bearer_token() {
        Some("ann's token") => Tenant::new("ann").with_registry(own),
        Some("bob's token") => Tenant::new("bob"),
        Some("cy's token") => return Err(Denial::NeedsScopes("a b".into())),
        _ => return Err(Denial::Unauthorized),
    };
    Ok(request
        .header("x-role")
        .into_iter()
        .fold(tenant, |it, role| it.with_value(Role(role.into()))))
}

fn hello() -> Value {
    json!({"protocolVersion": OLDER, "capabilities": {"elicitation": {}}, "clientInfo": {"name": "t", "version": "1"}})
}

/// A request from a client that takes only JSON.
fn plain(url: &str, caller: &str, method: &str, params: Value) -> reqwest::RequestBuilder {
    let accept = [(reqwest::header::ACCEPT, "application/json".parse().unwrap())];
    post(url, caller, method, params).headers(accept.into_iter().collect())
}

#[tokio::test]
async fn each_tenant_has_its_own_tools_values_and_sessions() {
    let server = McpServer::new(tools::registry()).with_tenants(admit);
    let server = server.serve_http("127.0.0.1:0", &Access::new()).await.unwrap();
    let url = server.url() + "/mcp";
    assert_eq!(text(&call_tool(&url, "bob", json!({"name": "whoami"})).await), "bob");
    assert_eq!(call_tool(&url, "bob", json!({"name": "role"})).await["error"]["code"], -32602);
    assert_eq!(call_tool(&url, "ann", json!({"name": "whoami"})).await["error"]["code"], -32602);

    let opened = post(&url, "ann", "initialize", hello()).send().await.unwrap();
    let in_session = |caller| {
        let request = plain(&url, caller, "tools/call", json!({"name": "role"}));
        request.header("mcp-session-id", &opened.headers()["mcp-session-id"])
    };
    for role in [Some("admin"), Some("reader"), None] {
        let request =
            role.into_iter().fold(in_session("ann"), |it, role| it.header("x-role", role));
        assert_eq!(
            text(&request.send().await.unwrap().json().await.unwrap()),
            role.unwrap_or("none")
        );
    }
    assert_eq!(in_session("bob").send().await.unwrap().status(), 404);
}

#[tokio::test]
async fn a_refusal_says_where_to_sign_in_also_from_a_nested_router() {
    let resource = ProtectedResource::new("https://tools.invalid/api/mcp", "https://login.invalid");
    let unchecked =
        McpServer::new(tools::registry()).with_protected_resource(resource.with_scopes(["a"]));
    let routes = axum::Router::new()
        .nest("/api", unchecked.clone().with_tenants(admit).router(&Access::new()))
        .nest("/unchecked", unchecked.router(&Access::new()));
    let root = modis_tools_tests::serve(routes).await;
    let path = "/api/.well-known/oauth-protected-resource/mcp";
    let pointer = format!(r#"resource_metadata="https://tools.invalid{path}""#);
    for (at, caller, status, fields) in [
        ("api", "nobody", 401, r#"scope="a""#),
        ("api", "cy", 403, r#"error="insufficient_scope", scope="a b""#),
        ("unchecked", "ann", 401, r#"scope="a""#),
    ] {
        let refusal =
            post(&format!("{root}/{at}/mcp"), caller, "initialize", hello()).send().await.unwrap();
        assert_eq!(refusal.status(), status);
        assert_eq!(refusal.headers()["www-authenticate"], format!("Bearer {fields}, {pointer}"));
    }
    let metadata: Value =
        http_client().get(root + path).send().await.unwrap().json().await.unwrap();
    assert_eq!(metadata["resource"], "https://tools.invalid/api/mcp");
    assert_eq!(metadata["authorization_servers"], json!(["https://login.invalid"]));
}

#[tokio::test]
async fn a_client_that_asks_for_no_stream_gets_json_at_either_path() {
    let (_server, url) = serve(tools::registry(), &two_callers()).await;
    for (path, accept, status) in
        [("", "*/*", 200), ("/", "application/json", 200), ("", "text/html", 406)]
    {
        let accept = [(reqwest::header::ACCEPT, accept.parse().unwrap())].into_iter().collect();
        let request = post(&format!("{url}{path}"), "ann", "initialize", hello()).headers(accept);
        let opened = request.send().await.unwrap();
        assert_eq!(opened.status(), status);
        let Some(session) = opened.headers().get("mcp-session-id").cloned() else { continue };
        assert_eq!(opened.json::<Value>().await.unwrap()["result"]["protocolVersion"], OLDER);
        for (name, words) in [("count", "counted"), ("interview", "no event stream")] {
            let params = json!({"name": name, "_meta": {"progressToken": 1}});
            let request =
                plain(&url, "ann", "tools/call", params).header("mcp-session-id", &session);
            assert_has(text(&request.send().await.unwrap().json().await.unwrap()), words);
        }
    }
}

fn changeable() -> (LiveTools, impl Fn(&[&str])) {
    let current = Arc::new(Mutex::new(Vec::new()));
    let read = current.clone();
    let live = LiveTools::new(move || read.lock().unwrap().clone());
    (live.clone(), move |names: &[&str]| {
        *current.lock().unwrap() =
            names.iter().map(|name| AnyTool::new(RoleTool).renamed(*name)).collect();
        live.announce_change();
    })
}

#[tokio::test]
async fn clients_are_told_when_tools_change() {
    for is_older in [false, true] {
        let ((live, set), mut registry) = (changeable(), ToolRegistry::new());
        registry.follow(live).unwrap();
        let (_server, url) = serve(registry, &Access::new()).await;
        let (tools, _) = connect(ServerConfig::http(url).with_older_handshake(is_older)).await;
        let mut theirs = ToolRegistry::new();
        theirs.follow(tools.live()).unwrap();
        for name in ["first", "second"] {
            set(&[name]);
            eventually("it hears", async || theirs.latest().names() == [format!("s_{name}")]).await;
        }
        assert_eq!(call(&theirs.latest(), "s_second", "{}").await.content(), "none");
    }
}

#[test]
fn what_the_host_did_to_followed_tools_outlasts_their_changes() {
    let ((live, set), mut registry) = (changeable(), ToolRegistry::new());
    set(&["kept", "removed", "guarded", "gone"]);
    registry.follow(live).unwrap();
    registry.register(RoleTool).unwrap();
    registry.remove("removed");
    registry.replace(registry.get("guarded").unwrap().clone().with_approval(true)).unwrap();
    let subset = registry.subset(["kept"]).unwrap();

    set(&["kept"]);
    let between = registry.latest();
    set(&["new", "role", "guarded", "removed", "kept"]);
    for latest in [registry.latest(), between.latest()] {
        assert_eq!(latest.names(), ["kept", "guarded", "role", "new"]);
        assert!(latest.get("guarded").unwrap().definition().requires_approval());
    }
    assert_eq!(subset.latest().names(), ["kept"]);
}
