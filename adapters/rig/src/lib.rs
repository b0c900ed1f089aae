//! Gives [rig](https://docs.rs/rig-core)'s agents the tools of a [`ToolRegistry`].
//!
//! ```
//! use modis_tools::{Session, ToolRegistry, tool};
//! use rig_agent::AgentBuilder;
//!
//! /// Get the weather in a city.
//! #[tool(read_only)]
//! fn weather(city: &str) -> String {
//!     format!("It is raining in {city}.")
//! }
//!
//! # let model = rig_core::test_utils::MockCompletionModel::text("Take a coat.");
//! let mut registry = ToolRegistry::new();
//! registry.register(WeatherTool)?;
//! let tools = modis_tools_rig::tools(&registry, &Session::new())?;
//! let agent = AgentBuilder::new(model).dynamic_tools(tools).build();
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![warn(missing_docs)]

use std::sync::atomic::{AtomicU64, Ordering};

use modis_tools::serde_json::Value;
use modis_tools::{CallStatus, ContentPart, Dialect, DialectError, ErrorKind, Session};
use modis_tools::{ToolCall, ToolRegistry, ToolResult};
use rig_core::message::{ImageMediaType, MimeType, ToolName, ToolResultContent};
use rig_core::tool::{DynamicTool, ToolErrorKind, ToolExecutionError, ToolOutput};

/// The registry's tools, for an agent's `dynamic_tools`. They run in `session`, so make them anew
/// for each conversation.
///
/// Each call takes the registry's whole path: checks and repairs, hooks, wrappers and limits.
/// A rig tool cannot be suspended, so give the registry a [handler](ToolRegistry::wait_for) for
/// approvals and questions. Without one, a call that asks is refused.
///
/// # Errors
/// A tool's parameters cannot be given as one object schema. The error names the tool.
pub fn tools(registry: &ToolRegistry, session: &Session) -> Result<Vec<DynamicTool>, DialectError> {
    // This dialect's schemas are bound to no provider: rig fits them to its own.
    let Value::Array(definitions) = registry.definitions_for(Dialect::Mcp)? else {
        unreachable!("MCP has a list of tools");
    };
    Ok(definitions.into_iter().map(|it| adapt(it, registry.clone(), session.clone())).collect())
}

fn adapt(mut definition: Value, registry: ToolRegistry, session: Session) -> DynamicTool {
    /// rig does not pass on the model's id, and a session tells its calls apart by theirs.
    static CALLS: AtomicU64 = AtomicU64::new(1);

    let schema = definition["inputSchema"].take();
    let text = |key: &str| definition[key].as_str().unwrap_or_default().to_owned();
    let name = ToolName::new(text("name")).expect("a registered tool has a name");
    DynamicTool::new(name.clone(), text("description"), schema, move |arguments| {
        let id = format!("rig_{}", CALLS.fetch_add(1, Ordering::Relaxed));
        let call = ToolCall::from_value(id, name.as_str(), &arguments);
        let (registry, session) = (registry.clone(), session.clone());
        Box::pin(async move { outcome(&registry.execute_tool_call_with(&call, &session).await) })
    })
}

fn outcome(result: &ToolResult) -> Result<ToolOutput, ToolExecutionError> {
    let text = result.content();
    let Some(error) = result.error() else {
        let has_text = !text.is_empty() || result.parts().is_empty();
        let text = has_text.then(|| ToolResultContent::text(text));
        return ToolOutput::content(
            text.into_iter().chain(result.parts().iter().map(part)).collect(),
        );
    };
    let failed = |kind| ToolExecutionError::new(kind, text);
    let failure = match (result.status(), error.kind()) {
        (CallStatus::Denied, _) => ToolExecutionError::refused(text),
        (CallStatus::Suspended, _) => ToolExecutionError::refused(format!(
            "{text}\nNobody can answer here, so it will not go on."
        )),
        (_, ErrorKind::InvalidArguments) => failed(ToolErrorKind::InvalidArgs),
        // rig would call a timeout worth retrying, but the call may have had effects.
        (_, ErrorKind::Timeout) => failed(ToolErrorKind::Timeout).with_retryable(false),
        (_, ErrorKind::Cancelled) => failed(ToolErrorKind::Cancelled),
        _ => failed(ToolErrorKind::Other),
    };
    Err(failure.with_code(error.kind().as_str()).with_source(error.clone()))
}

/// rig's results hold only text and images, so the model is told of anything else.
fn part(part: &ContentPart) -> ToolResultContent {
    let mime_type = part.mime_type();
    match (ImageMediaType::from_mime_type(mime_type), part.base64()) {
        (kind @ Some(_), Some(data)) => ToolResultContent::image_base64(data, kind, None),
        (kind @ Some(_), None) => ToolResultContent::image_url(part.url(), kind, None),
        (None, Some(_)) => {
            ToolResultContent::text(format!("[A file of type {mime_type} is left out.]"))
        }
        (None, None) => {
            ToolResultContent::text(format!("[A file of type {mime_type}: {}]", part.url()))
        }
    }
}
