//! The tests' worker, and a host of its own: `script-host CODE` prints what came of the script.

use modis_tools::builtins::{enable_scripts, script_group};
use modis_tools::{ToolCall, ToolRegistry, tool};
use serde_json::json;

/// Say that the script is running.
#[tool]
fn announce() {
    println!("running");
}

fn main() -> anyhow::Result<()> {
    enable_scripts();
    let mut registry = ToolRegistry::new();
    registry.include(script_group())?;
    registry.register(AnnounceTool)?;
    let call = ToolCall::from_value("1", "script.run", &json!({"code": std::env::args().nth(1)}));
    println!("{}", registry.execute_tool_call_blocking(&call).content());
    Ok(())
}
