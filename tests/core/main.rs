//! The default build: the macro, arguments, the registry and the executor.

mod agreement;
mod arguments;
// These build their own copy of the library, and rustc lists more types when features add them.
#[cfg(not(feature = "full"))]
mod compile_errors;
mod corrections;
mod descriptions;
mod errors;
mod executor;
mod groups;
mod hooks;
mod host_values;
mod keywords;
mod layers;
mod limits;
mod output;
mod registry;
mod repair;
mod schemas;
mod signatures;
mod state;
mod stress;
mod suspension;
mod wire;
mod wrappers;

use modis_tools::{AnyTool, DynamicTool, ErrorKind, Tool, ToolCall, ToolRegistry, ToolResult};
use serde_json::Value;

fn holding(tool: impl Tool) -> ToolRegistry {
    let mut registry = ToolRegistry::new();
    registry.register(tool).unwrap();
    registry
}

/// A tool called `echo` that returns the arguments it gets.
fn echo(schema: Value) -> AnyTool {
    AnyTool::new(
        DynamicTool::new("echo", "Echo.", schema, |arguments, _| async { Ok(arguments) }).unwrap(),
    )
}

/// Calls a registry's first tool.
fn run(registry: &ToolRegistry, arguments: impl ToString) -> ToolResult {
    let call = ToolCall::new("call_1", registry.names()[0], arguments.to_string());
    registry.execute_tool_call_blocking(&call)
}

#[track_caller]
fn accepted(registry: &ToolRegistry, arguments: impl ToString) -> Value {
    let result = run(registry, arguments);
    assert!(result.is_ok(), "{} gave {}", result.call().arguments(), result.content());
    result.structured_content().unwrap_or_default()
}

#[track_caller]
fn refused(registry: &ToolRegistry, arguments: impl ToString, words: &[&str]) {
    let result = run(registry, arguments);
    let (sent, content) = (result.call().arguments(), result.content());
    assert_eq!(kind(&result), Some(ErrorKind::InvalidArguments), "{sent} gave {content}");
    assert_eq!(result.call().id(), "call_1");
    for word in words {
        assert!(content.contains(word), "{sent} gave {content:?}, without {word:?}");
    }
}

fn kind(result: &ToolResult) -> Option<ErrorKind> {
    result.error().map(|error| error.kind().clone())
}
