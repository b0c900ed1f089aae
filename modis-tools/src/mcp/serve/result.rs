//! A tool's result as the client gets it.

use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::Value;

use super::catalog::SESSION_ARGUMENT;
use crate::mcp::structured::holds_text;
use crate::{Dialect, ToolResult};

/// The key in a result's `_meta` under which a program finds a new session's handle.
const SESSION_META: &str = "modis-tools/session";
/// Where structured content repeats a text that says more. Some hosts show their model nothing else.
pub(super) const TEXT_FIELD: &str = "_text";

pub(super) fn of_call(result: ToolResult, handle: Option<String>) -> CallToolResult {
    let mut reply = translated(result);
    if let Some(handle) = handle {
        reply.content.push(ContentBlock::text(format!(
            "To go on from here, pass \"{SESSION_ARGUMENT}\": \"{handle}\" in later calls to this server."
        )));
        reply.meta.get_or_insert_default().insert(SESSION_META.to_owned(), handle.into());
    }
    if let Some(structured) = &mut reply.structured_content {
        let texts = reply.content.iter().filter_map(|block| Some(&*block.as_text()?.text));
        let unsaid: Vec<_> = texts.filter(|text| !holds_text(structured, text)).collect();
        if !unsaid.is_empty() {
            let own = structured.get(TEXT_FIELD).and_then(Value::as_str);
            let own = own.filter(|own| !unsaid.iter().any(|text| text.contains(own)));
            structured[TEXT_FIELD] =
                Vec::from_iter(own.into_iter().chain(unsaid)).join("\n").into();
        }
    }
    reply
}

pub(super) fn translated(result: ToolResult) -> CallToolResult {
    // The usual result skips the dialect's JSON, which would cost more than its call.
    if result.is_ok() && result.parts().is_empty() {
        let mut reply = CallToolResult::success(vec![ContentBlock::text(result.content())]);
        reply.structured_content = result.structured_content().filter(Value::is_object);
        return reply;
    }
    let message = Dialect::Mcp.result_messages(&[result]).pop().unwrap_or_default();
    serde_json::from_value(message).expect("the MCP dialect writes MCP results")
}
