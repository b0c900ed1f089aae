//! An rmcp server on stdio that has a tool of its own, and a registry's tools beside it.

use std::error::Error;

use modis_tools::{Dialect, Session, ToolCall, ToolRegistry};
use rmcp::handler::server::tool::{ToolCallContext, ToolRoute, ToolRouter};
use rmcp::model::{CallToolResult, Tool};
use rmcp::{ErrorData, ServerHandler, ServiceExt, tool_handler, tool_router};
use serde_json::{from_value, json};

/// Get the weather in a city.
#[modis_tools::tool(read_only, name = "weather.now")]
fn weather(
    /// The city's name.
    city: &str,
) -> String {
    format!("It is raining in {city}.")
}

struct Server {
    router: ToolRouter<Self>,
}

#[tool_router]
impl Server {
    /// Say which version this server is.
    #[rmcp::tool]
    fn version(&self) -> String {
        "1.0".into()
    }
}

#[tool_handler(router = self.router)]
impl ServerHandler for Server {}

impl Server {
    /// A server for one client, whose calls share a session.
    fn new() -> Result<Self, Box<dyn Error>> {
        let (mut registry, session) = (ToolRegistry::new(), Session::new());
        registry.register(WeatherTool)?;

        let mut router = Self::tool_router();
        for tool in from_value::<Vec<Tool>>(registry.definitions_for(Dialect::Mcp)?)? {
            if router.has_route(&tool.name) {
                return Err(format!("two tools are called `{}`", tool.name).into());
            }
            router.add_route(route(tool, registry.clone(), session.clone()));
        }
        Ok(Self { router })
    }
}

fn route(tool: Tool, registry: ToolRegistry, session: Session) -> ToolRoute<Server> {
    ToolRoute::new_dyn(tool, move |context: ToolCallContext<'_, Server>| {
        let request = context.request_context;
        let call =
            ToolCall::from_value(request.id.to_string(), context.name, &json!(context.arguments));
        let (registry, session) = (registry.clone(), session.clone());
        Box::pin(async move {
            // Dropping a call interrupts it.
            let running = registry.execute_tool_call_with(&call, &session);
            let result = request.ct.run_until_cancelled(running).await;
            let result = result.ok_or_else(|| ErrorData::internal_error("cancelled", None))?;
            from_value::<CallToolResult>(Dialect::Mcp.result_messages(&[result]).remove(0))
                .map(Into::into)
                .map_err(|error| ErrorData::internal_error(error.to_string(), None))
        })
    })
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    Server::new()?.serve(rmcp::transport::stdio()).await?.waiting().await?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use rmcp::model::CallToolRequestParams;
    use serde_json::Value;

    use super::*;

    #[tokio::test]
    async fn a_client_lists_and_calls_both_kinds() {
        let (near, far) = tokio::io::duplex(4096);
        let (server, client) = tokio::join!(Server::new().unwrap().serve(far), ().serve(near));
        let (_server, client) = (server.unwrap(), client.unwrap());

        let tools = client.list_all_tools().await.unwrap();
        assert_eq!(
            Vec::from_iter(tools.iter().map(|tool| &*tool.name)),
            ["version", "weather_now"]
        );
        assert_eq!(tools[1].annotations.as_ref().unwrap().read_only_hint, Some(true));

        let call = async |name: &'static str, arguments: Value| {
            let request =
                CallToolRequestParams::new(name).with_arguments(from_value(arguments).unwrap());
            let result = client.call_tool(request).await.unwrap();
            (result.is_error == Some(true), result.content[0].as_text().unwrap().text.clone())
        };
        assert_eq!(call("version", json!({})).await, (false, "1.0".into()));
        let answer = call("weather_now", json!({"city": "Oslo"})).await;
        assert_eq!(answer, (false, "It is raining in Oslo.".into()));
        let (is_error, refusal) = call("weather_now", json!({"town": "Oslo"})).await;
        assert!(is_error && refusal.contains("city"), "{refusal}");
    }
}
