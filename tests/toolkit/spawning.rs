//! Every future that a host awaits can be in a spawned task or a request handler.

use std::time::SystemTime;

use modis_tools::a2a::{A2aServer, RemoteAgent};
use modis_tools::agent::{Agent, Client};
use modis_tools::http::{HttpOptions, OpenApi};
use modis_tools::mcp::{McpServer, load_mcp};
use modis_tools::media::Media;
use modis_tools::server::Access;
use modis_tools::skills::{SkillDef, SkillLoader};
use modis_tools::store::TaskStore;
use modis_tools::toolkit::Toolkit;
use modis_tools::web::{Fetcher, SearchQuery, Web};
use modis_tools::{Answer, Pending, ToolCall, ToolRegistry};

/// The test is that this compiles: a future can lose `Send` through a change deep inside it.
#[expect(dead_code)]
fn spawn_all(
    (tools, calls, pending): (ToolRegistry, Vec<ToolCall>, Pending),
    (client, agent, media, web): (Client, Agent, Media, Web),
) -> tokio::task::JoinHandle<anyhow::Result<()>> {
    tokio::spawn(async move {
        tools.execute_tool_calls(&calls).await;
        tools.try_execute_tool_calls(&calls).await?;
        tools.try_execute_tool_call(&calls[0]).await?;
        tools.resume(&pending, Answer::accept()).await;
        client.ask("", &tools).await?;
        agent.run("", &tools).await?;
        media.image("").await?;
        web.search(&SearchQuery::new(""), tools.session()).await?;
        Fetcher::new().read("").await?;
        OpenApi::fetch("", &HttpOptions::new()).await?.import()?;
        SkillLoader::new()
            .with_provider(async { anyhow::Ok(Vec::<SkillDef>::new()) })
            .await
            .load()?;
        Toolkit::builder().build().await?.shutdown().await;
        TaskStore::open("").await?.prune(SystemTime::now()).await?;
        RemoteAgent::new("").connect().await?;

        let mut mcp = load_mcp("").await?;
        mcp.refresh().await;
        mcp.changed().await;
        McpServer::new(tools.clone()).serve_stdio().await?;
        McpServer::new(tools.clone()).serve_http("", &Access::new()).await?.shutdown().await;
        A2aServer::new(client, tools)
            .serve("", &Access::new())
            .await?
            .run_until_interrupted()
            .await;
        Ok(())
    })
}
