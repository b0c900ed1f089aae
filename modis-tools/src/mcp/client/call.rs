//! A server's tools as ours, and the one that stands for them until somebody signs in.

use std::sync::Arc;

use rmcp::model::JsonObject;
use serde_json::{Value, json};

use super::exchange::Exchange;
use super::listing::Listed;
use super::remote::Remote;
use super::{instructions, output};
use crate::{Arguments, DynamicTool, Tool, ToolContext, ToolDefinition, ToolError, ToolOutput};

pub(super) struct RemoteTool {
    pub(super) remote: Arc<Remote>,
    pub(super) listed: Listed,
}

impl Tool for RemoteTool {
    fn definition(&self) -> &ToolDefinition {
        &self.listed.definition
    }

    async fn call(
        &self,
        arguments: Arguments<'_>,
        context: &ToolContext,
    ) -> Result<ToolOutput, ToolError> {
        let Self { remote, listed: Listed { definition, needs_task } } = self;
        let mut params = json!({"name": definition.name()});
        params["arguments"] = arguments.parse::<JsonObject>()?.into();
        let exchange = Exchange {
            remote,
            context,
            method: "tools/call",
            params,
            is_repeatable: definition.is_idempotent() || definition.is_read_only(),
            needs_task: *needs_task,
        };
        output::read(exchange.run().await?, &remote.secrets())
    }
}

pub(super) fn sign_in_tool(remote: &Arc<Remote>) -> DynamicTool {
    let description = format!(
        "Has the user sign in to the MCP server `{}`, whose tools are not available until then.",
        remote.name()
    );
    let remote = remote.clone();
    let sign_in = move |_: Value, context: ToolContext| {
        let remote = remote.clone();
        async move {
            Exchange::reading(&remote, &context, "tools/list", json!({})).run().await?;
            let count = remote.tools().len();
            // The conversation's system prompt was made without them.
            let advice = instructions::of([&remote].into_iter());
            let text = format!(
                "Signed in. The server has {count} tools. Any that are not in your list can be found with tool search, or in a new conversation.\n\n{advice}"
            );
            Ok(text.trim_end().to_owned())
        }
    };
    DynamicTool::new("sign_in", description, json!({"type": "object", "properties": {}}), sign_in)
        .expect("the definition is valid")
}
