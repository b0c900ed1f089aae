//! A replica for the tests to kill: `a2a-replica STORE JOURNAL TOKEN`. It prints its URL.
//!
//! Each task makes three calls, each of which notes itself in the journal. The answer is their results.

use std::fs::{File, OpenOptions};
use std::io::Write;
use std::time::Duration;

use modis_tools::a2a::A2aServer;
use modis_tools::agent::{Client, ScriptedModel, ScriptedReply, Turn};
use modis_tools::server::Access;
use modis_tools::store::TaskStore;
use modis_tools::{ToolRegistry, tool, tool_group};
use serde_json::json;

struct Journal(File);

#[tool_group]
impl Journal {
    /// Charge for something, which must not happen twice.
    #[tool]
    async fn charge(&self, entry: &str) -> std::io::Result<&'static str> {
        (&self.0).write_all(format!("{entry}\n").as_bytes())?;
        tokio::time::sleep(Duration::from_millis(30)).await;
        Ok("done")
    }

    /// Look something up.
    #[tool(idempotent)]
    async fn look(&self, entry: &str) -> std::io::Result<&'static str> {
        self.charge(entry).await
    }
}

fn next_step(turn: &Turn<'_>) -> ScriptedReply {
    let results = turn.messages().iter().filter(|message| message["role"] == "tool");
    let results: Vec<_> = results.map(|message| &message["content"]).collect();
    let entry =
        format!("{}/{}", turn.messages()[0]["content"].as_str().unwrap_or_default(), results.len());
    match ["charge", "look", "charge"].get(results.len()) {
        Some(&tool) => ScriptedReply::call(tool, json!({ "entry": entry })),
        None => ScriptedReply::text(json!(results).to_string()),
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let arguments: Vec<_> = std::env::args().collect();
    let [_, store, journal, token] = &arguments[..] else {
        anyhow::bail!("usage: STORE JOURNAL TOKEN")
    };
    let mut registry = ToolRegistry::new();
    registry.include(Journal(OpenOptions::new().create(true).append(true).open(journal)?))?;
    let server = A2aServer::new(Client::new(ScriptedModel::from_fn(next_step)), registry)
        .with_store(TaskStore::open(store).await?)
        .with_max_running_tasks(16)
        .with_lease(Duration::from_secs(1))
        .serve("127.0.0.1:0", &Access::new().with_token(token))
        .await?;
    println!("{}", server.url());
    server.run_until_interrupted().await;
    Ok(())
}
