//! What `shell.run` costs: time per command against a bare spawn, and memory under endless output.

use std::time::Instant;

use modis_tools::builtins::shell_group;
use modis_tools::process::{Sandbox, ShellPolicy};
use modis_tools::{ToolCall, ToolRegistry};
use modis_tools_benches::{medians, peak_memory_mb, report};
use tokio::runtime::Runtime;

const ROUNDS: usize = 101;
const CALLS_PER_ROUND: u32 = 20;

fn main() {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let root = tempfile::tempdir().unwrap();
    let trusted = registry(ShellPolicy::trusted_local());
    let sandboxed =
        registry(ShellPolicy::workspace(&root).unwrap().with_sandbox(Sandbox::Required));
    // Memory comes first, while the peak is still that of an idle process.
    output_memory(&runtime, &trusted);
    spawn_cost(&runtime, &trusted, &sandboxed);
}

fn registry(policy: ShellPolicy) -> ToolRegistry {
    let mut registry = ToolRegistry::new();
    registry.include(shell_group(policy)).unwrap();
    registry
}

async fn run(registry: &ToolRegistry, arguments: &str) -> String {
    let result = registry.execute_tool_call(&ToolCall::new("1", "shell.run", arguments)).await;
    assert!(result.content().contains(r#""exitCode":0"#), "{}", result.content());
    result.content().into()
}

fn output_memory(runtime: &Runtime, trusted: &ToolRegistry) {
    let Some(before) = peak_memory_mb() else { return };
    let started = Instant::now();
    let content = runtime.block_on(run(trusted, r#"{"cmd": "yes | head -c 1000000000"}"#));
    assert!(content.contains("[truncated 99998"), "the whole gigabyte was not read");
    println!("1 GB of output: {:.2?}", started.elapsed());
    report("extra memory for 1 GB of output, MB", peak_memory_mb().unwrap() - before, 20.0);
}

fn spawn_cost(runtime: &Runtime, trusted: &ToolRegistry, sandboxed: &ToolRegistry) {
    let bare = async || {
        let output = tokio::process::Command::new("true").output().await.unwrap();
        assert!(output.status.success());
    };
    let through = async |registry| drop(run(registry, r#"{"argv": ["true"]}"#).await);
    let times = medians(
        ROUNDS,
        [
            &mut || runtime.block_on(repeat(bare)),
            &mut || runtime.block_on(repeat(async || through(trusted).await)),
            &mut || runtime.block_on(repeat(async || through(sandboxed).await)),
        ],
    );
    let [bare, trusted, sandboxed] = times.map(|time| time / CALLS_PER_ROUND);
    println!(
        "`true`: tokio::process {bare:.2?}, trusted_local {trusted:.2?}, workspace {sandboxed:.2?}"
    );
    report("trusted_local / tokio::process", trusted.div_duration_f64(bare), 1.2);
    report("sandboxed workspace / tokio::process", sandboxed.div_duration_f64(bare), 2.0);
}

async fn repeat(call: impl AsyncFn()) {
    for _ in 0..CALLS_PER_ROUND {
        call().await;
    }
}
