//! What a script costs: to start and end, and for each call that it makes.

use std::process::Command;

use modis_tools::builtins::{enable_scripts, script_group};
use modis_tools::{ToolCall, ToolRegistry, tool};
use modis_tools_benches::{medians, report};
use serde_json::json;

const ROUNDS: usize = 51;
const CALLS: u32 = 1000;

/// Add one.
#[tool(read_only)]
async fn next(n: u32) -> u32 {
    n + 1
}

fn main() {
    enable_scripts();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let mut registry = ToolRegistry::new();
    registry.register(NextTool).unwrap();
    registry.include(script_group()).unwrap();
    let run = |code: &str| {
        let call = ToolCall::from_value("1", "script.run", &json!({ "code": code }));
        let result = runtime.block_on(registry.execute_tool_call(&call));
        assert!(result.is_ok(), "{}", result.content());
    };
    let looping = format!("for (let n = 0; n < {CALLS}; ) n = await tools.next({{n}});");
    let mut bare = || assert!(Command::new("true").status().unwrap().success());
    let [bare, empty, looping] =
        medians(ROUNDS, [&mut bare, &mut || run(""), &mut || run(&looping)]);

    println!("an empty script / running `true`: {:.2}", empty.div_duration_f64(bare));
    report("an empty script, ms", empty.as_secs_f64() * 1e3, 5.0);
    report(
        "a call from a script, µs",
        (looping.saturating_sub(empty) / CALLS).as_secs_f64() * 1e6,
        100.0,
    );
}
