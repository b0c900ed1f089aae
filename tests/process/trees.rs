//! No process, zombie or descriptor outlives its call.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use modis_tools::process::ShellPolicy;
use modis_tools::{Session, ToolCall};
use serde_json::json;

use crate::support::{
    Outcome, Project, Tools, eventually, in_own_process, processes_in, this_test_again,
    time_runs_out,
};

/// Starts a child, one in a session of its own, and an orphan in another, and writes their ids.
const FAMILY: &str = r#"
    sleep 600 & echo $! >> ids
    setsid sleep 600 & echo $! >> ids
    (setsid env -i sh -c 'trap "" TERM; echo $$ >> ids; exec sleep 600' &)
    until [ $(wc -l < ids) = 3 ]; do sleep 0.01; done
    echo started; mv ids family"#;

async fn family_started(root: &Path) {
    eventually("the family to start", || root.join("family").exists()).await;
}

/// The family, its shell, and whatever that runs just now.
fn survivors(root: &Path) -> usize {
    assert_eq!(fs::read_to_string(root.join("family")).unwrap().lines().count(), 3);
    processes_in(root)
}

/// A project under `trusted_local`, and one in the sandbox.
fn both_kinds() -> [(Project, Tools); 2] {
    let (plain, confined) = (Project::new(), Project::new());
    let trusted = Tools::new(ShellPolicy::trusted_local().with_root(&plain.root).unwrap());
    let sandboxed = Tools::new(confined.workspace());
    [(plain, trusted), (confined, sandboxed)]
}

#[tokio::test]
async fn the_tree_ends_with_the_command() {
    for (project, tools) in both_kinds() {
        assert_eq!(tools.cmd(FAMILY).await.stdout(), "started\n");
        assert_eq!(survivors(&project.root), 0);
    }
}

#[tokio::test]
async fn the_tree_ends_on_a_timeout_after_a_chance_to_clean_up() {
    let project = Project::new();
    let cmd = format!("trap 'echo tidied; : > tidy; exit' TERM; {FAMILY}; : > ready; wait");
    let (tools, ready) = (Tools::new(project.workspace()), project.root.join("ready"));
    let (result, ()) = tokio::join!(
        tools.shell(json!({"cmd": cmd, "timeout_seconds": 600})),
        time_runs_out(&ready, project.root.join("tidy")),
    );
    assert_eq!(result.report()["stdout"], "started\ntidied\n");
    assert_eq!(survivors(&project.root), 0);
}

#[tokio::test]
async fn the_tree_ends_on_cancellation_which_keeps_the_output() {
    for (project, tools) in both_kinds() {
        let session = Session::new();
        let arguments = json!({"cmd": format!("{FAMILY}; wait")});
        let calls = [ToolCall::from_value("1", "shell.run", &arguments)];
        let (results, ()) =
            tokio::join!(tools.0.execute_tool_calls_with(&calls, &session), async {
                family_started(&project.root).await;
                session.cancel();
            });
        assert!(!results[0].is_ok());
        assert!(
            results[0].content().contains(r#""stdout":"started\n""#),
            "{}",
            results[0].content()
        );
        assert_eq!(survivors(&project.root), 0);
    }
}

#[tokio::test]
async fn the_tree_ends_when_the_call_is_dropped() {
    for (project, tools) in both_kinds() {
        let cmd = format!("{FAMILY}; wait");
        tokio::select! {
            result = tools.cmd(&cmd) => panic!("{}", result.content()),
            () = async {
                family_started(&project.root).await;
                assert!(survivors(&project.root) > 3);
            } => {}
        }
        eventually("the family to end", || survivors(&project.root) == 0).await;
    }
}

#[tokio::test]
async fn the_tree_ends_when_the_host_is_killed() {
    let Some(mut host) = this_test_again() else {
        Tools::trusted()
            .shell(json!({"cmd": format!("{FAMILY}; wait"), "timeout_seconds": 600}))
            .await;
        return;
    };
    let project = Project::new();
    let mut host = host.current_dir(&project.root).stdout(Stdio::null()).spawn().unwrap();
    family_started(&project.root).await;
    host.kill().unwrap();
    host.wait().unwrap();
    eventually("the family to end", || survivors(&project.root) == 0).await;
}

#[tokio::test]
async fn ending_one_tree_leaves_another_running() {
    let project = Project::new();
    let tools = Tools::new(project.workspace());
    let waiter = format!("{FAMILY}; until [ -e go ]; do sleep 0.01; done");
    tokio::join!(tools.cmd(&waiter), async {
        family_started(&project.root).await;
        tools.cmd("setsid sleep 600 &").await.stdout();
        assert!(survivors(&project.root) > 3);
        fs::write(project.root.join("go"), "").unwrap();
    });
}

#[tokio::test]
async fn a_command_gets_three_descriptors() {
    let listing = Tools::trusted().cmd("ls /proc/$$/fd; :").await.stdout();
    assert_eq!(listing, "0\n1\n2\n");
}

#[tokio::test]
async fn a_thousand_calls_leak_no_descriptor_and_no_zombie() {
    if !in_own_process(|_| {}) {
        return;
    }
    let entries = |folder| -> Vec<PathBuf> {
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
    };
    let kinds = both_kinds();
    kinds[1].1.words("true").await.stdout();
    let descriptors = entries("/proc/self/fd").len();
    let calls = [
        json!({"argv": ["true"]}),
        json!({"cmd": "sleep 600 &"}),
        json!({"argv": ["./missing"]}),
        json!({"argv": ["sleep", "600"], "timeout_seconds": 0.001}),
        json!({"argv": ["touch", "notes.txt"]}),
    ];
    for index in 0..1000 {
        let result = kinds[index % 2].1.shell(calls[index % 5].clone()).await;
        assert_eq!(result.is_ok(), index % 5 != 2, "{}", result.content());
    }
    assert_eq!(entries("/proc/self/fd").len(), descriptors);
    // What stays until now is the first process of the sandbox.
    drop(kinds);
    for thread in entries("/proc/self/task") {
        assert_eq!(fs::read_to_string(thread.join("children")).unwrap_or_default(), "");
    }
}
