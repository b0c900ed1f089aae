//! Two tenants in one axum app: injection, a wrapper, an approval that outlives a restart, and traces.
//!
//! `cargo run --features tenants --bin tenants -- FOLDER` prints its URL, and keeps waiting calls in
//! the folder. With `Authorization: Bearer north-key` or `south-key`, post a MoDIS call to `/calls`.
//! If it waits, the reply has an `approval`: post `{"ok": true}` to `/approvals/<approval>`.

use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::routing::post;
use axum::{Json, Router};
use modis_tools::{Answer, Pending, Session, ToolCall, ToolRegistry, ToolResult, tool};
use serde_json::{Value, json};
use tokio::fs;
use tokio::sync::Semaphore;
use tracing_subscriber::fmt::format::FmtSpan;

struct Tenant {
    name: &'static str,
    key: &'static str,
    /// One busy tenant must not starve the other.
    seats: Semaphore,
}

/// Refund an order.
#[tool(requires_approval)]
async fn refund(
    #[arg(from_session)] tenant: &Arc<Tenant>,
    #[arg(pattern = r"^A-\d+$", example = "A-17")] order: &str,
) -> String {
    format!("{} refunded {order}", tenant.name)
}

struct App {
    registry: ToolRegistry,
    tenants: [Arc<Tenant>; 2],
    folder: PathBuf,
}

type Reply = Result<Json<Value>, StatusCode>;

impl App {
    /// A session for whoever made the request, and their name.
    fn sign_in(&self, headers: &HeaderMap) -> Result<(Session, &str), StatusCode> {
        let key = headers.get("authorization").and_then(|value| value.to_str().ok());
        let key = key.and_then(|key| key.strip_prefix("Bearer "));
        let tenant = self.tenants.iter().find(|tenant| Some(tenant.key) == key);
        let tenant = tenant.ok_or(StatusCode::UNAUTHORIZED)?;
        let session = Session::new();
        session.set_owner(tenant.name);
        session.insert(tenant.clone());
        Ok((session, tenant.name))
    }

    fn file(&self, tenant: &str, approval: u64) -> PathBuf {
        self.folder.join(format!("{tenant}-{approval}.json"))
    }

    /// Stores the call if it waits for an answer.
    async fn reply(&self, tenant: &str, result: ToolResult) -> Reply {
        let Some(pending) = result.pending() else { return Ok(Json(json!({ "result": result }))) };
        let approval = RandomState::new().hash_one(tenant);
        fs::write(self.file(tenant, approval), json!(pending).to_string()).await.map_err(failed)?;
        Ok(Json(json!({ "result": result, "approval": approval.to_string() })))
    }
}

async fn call(
    State(app): State<Arc<App>>,
    headers: HeaderMap,
    Json(call): Json<ToolCall>,
) -> Reply {
    let (session, tenant) = app.sign_in(&headers)?;
    app.reply(tenant, app.registry.execute_tool_call_with(&call, &session).await).await
}

async fn approve(
    State(app): State<Arc<App>>,
    Path(approval): Path<u64>,
    headers: HeaderMap,
    Json(answer): Json<Answer>,
) -> Reply {
    let (session, tenant) = app.sign_in(&headers)?;
    let file = app.file(tenant, approval);
    let stored = fs::read(&file).await.map_err(|_| StatusCode::NOT_FOUND)?;
    let pending: Pending = serde_json::from_slice(&stored).map_err(failed)?;
    // Only one request can remove the file, so the call runs at most once.
    fs::remove_file(&file).await.map_err(|_| StatusCode::NOT_FOUND)?;
    app.reply(tenant, app.registry.resume_with(&pending, answer, &session).await).await
}

fn failed(error: impl std::fmt::Display) -> StatusCode {
    eprintln!("cannot keep an approval: {error}");
    StatusCode::INTERNAL_SERVER_ERROR
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    // This prints the spans. The layer of `tracing-opentelemetry` sends them to a collector instead.
    tracing_subscriber::fmt().with_span_events(FmtSpan::CLOSE).with_writer(std::io::stderr).init();

    let mut registry = ToolRegistry::new();
    registry.register(RefundTool)?;
    registry.around_call(|call, next| async move {
        let tenant = call.context().value::<Arc<Tenant>>().expect("each session has a tenant");
        let _seat = tenant.seats.acquire().await;
        let result = next.run(call.clone()).await;
        eprintln!(
            "audit: {} ran {} {}: {}",
            tenant.name,
            call.name(),
            call.arguments(),
            result.status()
        );
        result
    });

    let folder = PathBuf::from(std::env::args_os().nth(1).unwrap_or("approvals".into()));
    fs::create_dir_all(&folder).await?;
    let tenants = [("north", "north-key"), ("south", "south-key")]
        .map(|(name, key)| Arc::new(Tenant { name, key, seats: Semaphore::new(4) }));
    let router = Router::new()
        .route("/calls", post(call))
        .route("/approvals/{approval}", post(approve))
        .with_state(Arc::new(App { registry, tenants, folder }));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    println!("http://{}", listener.local_addr()?);
    Ok(axum::serve(listener, router).await?)
}
