//! Our client and our protected server, with authorization servers of several kinds.

use std::io;
use std::sync::{Arc, Mutex};

use axum::routing::{get, post};
use axum::{Json, Router};
use modis_tools::mcp::{
    Denial, IncomingRequest, McpConfig, McpServer, OAuth, ProtectedResource, ServerConfig, Tenant,
    TokenStore,
};
use modis_tools::server::Access;
use modis_tools::{Answer, ToolRegistry};
use modis_tools_tests::call;
use serde_json::{Value, json};

use crate::support::*;
use crate::tools;

/// A host's own store, with the same entry under every key.
struct OneEntry(Option<&'static str>);

impl TokenStore for OneEntry {
    async fn load(&self, _: &str) -> io::Result<Option<String>> {
        Ok(self.0.map(str::to_owned))
    }

    async fn save(&self, _: &str, _: &str) -> io::Result<()> {
        Err(io::ErrorKind::ReadOnlyFilesystem.into())
    }

    async fn remove(&self, key: &str) -> io::Result<()> {
        self.save(key, "").await
    }
}

/// Serves the sample tools to whoever has the token in the mutex. The issuer's metadata has these
/// `changes`, and it gives the client `robot` a new token each time.
async fn protected(changes: Value) -> (String, Arc<Mutex<String>>) {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let root = format!("http://{}", listener.local_addr().unwrap());
    let mut metadata = json!({
        "issuer": root,
        "authorization_endpoint": format!("{root}/authorize"),
        "token_endpoint": format!("{root}/token"),
        "code_challenge_methods_supported": ["S256"],
    });
    metadata.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    let valid = Arc::new(Mutex::new("stored-token".to_owned()));
    let (issued, checked) = (valid.clone(), valid.clone());
    let issue = move |form: String| async move {
        assert_has(&form, "grant_type=client_credentials");
        if !form.contains("client_secret=right-secret") {
            let refusal = json!({"error": "invalid_client", "error_description": form});
            return (axum::http::StatusCode::BAD_REQUEST, Json(refusal));
        }
        let mut token = issued.lock().unwrap();
        token.push('x');
        (axum::http::StatusCode::OK, Json(json!({"access_token": *token, "token_type": "Bearer"})))
    };
    let admit = move |request: IncomingRequest| {
        let is_valid = request.bearer_token() == Some(&checked.lock().unwrap());
        async move { is_valid.then(|| Tenant::new("robot")).ok_or(Denial::Unauthorized) }
    };
    let url = format!("{root}/mcp");
    let server = McpServer::new(tools::registry()).with_tenants(admit);
    let routes = Router::new()
        .route(
            "/.well-known/oauth-authorization-server",
            get(move || async move { Json(metadata) }),
        )
        .route("/token", post(issue))
        .merge(
            server
                .with_protected_resource(ProtectedResource::new(&url, root))
                .router(&Access::new()),
        );
    tokio::spawn(axum::serve(listener, routes).into_future());
    (url, valid)
}

fn config(url: &str, oauth: OAuth, entry: Option<&'static str>) -> McpConfig {
    let server = ServerConfig::http(url).with_oauth(oauth).with_timeout(PATIENCE);
    McpConfig::new().with_server("s", server).with_token_store(OneEntry(entry))
}

async fn registry(config: McpConfig) -> ToolRegistry {
    let mut registry = ToolRegistry::new();
    registry.include(config.connect().await).unwrap();
    registry
}

#[tokio::test]
async fn client_credentials_need_no_person_and_no_store() {
    let (url, valid) = protected(json!({})).await;
    let registry =
        registry(config(&url, OAuth::client_credentials("robot", "right-secret"), None)).await;
    for _ in 0..2 {
        assert_eq!(call(&registry, "s_whoami", "{}").await.content(), "robot");
        valid.lock().unwrap().push('y');
    }
    let refused =
        config(&url, OAuth::client_credentials("robot", "wrong-secret"), None).connect().await;
    assert_has(&refused.statuses()[0], "invalid_client");
    assert_has(&refused.statuses()[0], "client_secret=[redacted]");
}

#[tokio::test]
async fn an_entry_of_format_1_works_and_stays_with_its_issuer() {
    let ((url, valid), entry) = (protected(json!({})).await, Some(include_str!("tokens-v1.json")));
    let registry = registry(config(&url, OAuth::new().with_client_id("client-7"), entry)).await;
    assert_eq!(call(&registry, "s_whoami", "{}").await.content(), "robot");
    valid.lock().unwrap().push('y');
    let moved = call(&registry, "s_whoami", "{}").await;
    assert_has(moved.content(), "its `clientId` was used with https://login.invalid");
}

#[tokio::test]
async fn nobody_is_sent_to_an_issuer_that_is_unsafe() {
    for (changes, cause) in [
        (json!({"code_challenge_methods_supported": null}), "PKCE"),
        (json!({"authorization_endpoint": "file:///sign-in"}), "not HTTPS"),
    ] {
        let config = config(&protected(changes).await.0, OAuth::new().with_client_id("id"), None);
        assert_has(config.sign_in("s", async |_| Answer::decline()).await.unwrap_err(), cause);
    }
}
