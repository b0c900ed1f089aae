//! What `shell.run` costs: time per command against a bare spawn, time and leftovers for each
//! conversation, and memory under endless output.

use std::path::Path;
use std::time::Instant;
use std::{env, fs};

use modis_tools::builtins::shell_group;
use modis_tools::process::ShellPolicy;
use modis_tools::{Session, ToolCall, ToolRegistry};
use modis_tools_benches::{medians, peak_memory_mb, report};
use tokio::runtime::Runtime;

const ROUNDS: usize = 101;
const CALLS_PER_ROUND: u32 = 20;
const CONVERSATIONS: usize = 200;

fn main() {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let root = tempfile::tempdir().unwrap();
    let trusted = registry(ShellPolicy::trusted_local());
    make_project(root.path());
    let policy = ShellPolicy::workspace(&root).unwrap();
    println!("The sandbox: {}", policy.sandbox_level());
    let sandboxed = registry(policy);
    // Memory comes first, while the peak is still that of an idle process.
    output_memory(&runtime, &trusted);
    spawn_cost(&runtime, &trusted, &sandboxed);
    conversations(&runtime, &sandboxed);
}

/// A repository with a thousand folders and an env file, all of which the sandbox has to mind.
fn make_project(root: &Path) {
    let mut git = std::process::Command::new("git");
    assert!(git.args(["init", "-q"]).current_dir(root).status().unwrap().success());
    fs::write(root.join(".env"), "API_KEY=not-a-real-one\n").unwrap();
    for number in 0..1000 {
        fs::create_dir_all(root.join(format!("src/{}/{number}", number % 30))).unwrap();
    }
}

fn conversations(runtime: &Runtime, sandboxed: &ToolRegistry) {
    let before = holdings();
    let calls = [ToolCall::new("1", "shell.run", r#"{"argv": ["true"]}"#)];
    let first_command = |_| {
        let (session, started) = (Session::new(), Instant::now());
        let results = runtime.block_on(sandboxed.execute_tool_calls_with(&calls, &session));
        assert!(results[0].content().contains(r#""exitCode":0"#), "{}", results[0].content());
        started.elapsed()
    };
    let mut times: Vec<_> = (0..CONVERSATIONS).map(first_command).collect();
    times.sort();
    report("a conversation's first `true`, ms", times[CONVERSATIONS / 2].as_secs_f64() * 1e3, 20.0);
    let left = holdings().saturating_sub(before) as f64;
    report("processes, mounts and folders left by 200 conversations", left, 0.0);
}

/// Our children, the mounts that we see, and the sandboxes' folders.
fn holdings() -> usize {
    let entries = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();
    let threads = entries("/proc/self/task".as_ref());
    let children: String =
        threads.flat_map(|it| fs::read_to_string(it.path().join("children"))).collect();
    let mounts = fs::read_to_string("/proc/self/mountinfo").unwrap_or_default();
    let folders = entries(&env::temp_dir())
        .filter(|it| it.file_name().to_string_lossy().starts_with("modis-sandbox-"));
    children.split_whitespace().count() + mounts.lines().count() + folders.count()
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
