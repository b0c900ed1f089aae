//! How a command is started, limited and stopped.

use std::fs;
use std::time::Duration;

use modis_tools::process::ShellPolicy;
use serde_json::json;

use crate::support::{Outcome, Project, Tools, in_own_process, time_runs_out, write_script};

#[tokio::test]
async fn the_hosts_stdin_is_left_alone() {
    let project = Project::new();
    let notes = fs::File::open(project.root.join("notes.txt")).unwrap();
    if in_own_process(|test| _ = test.stdin(notes)) {
        assert_eq!(Tools::trusted().cmd("cat").await.stdout(), "");
        assert_eq!(std::io::read_to_string(std::io::stdin()).unwrap(), crate::support::NOTES);
    }
}

#[tokio::test]
async fn nothing_waits_for_a_person() {
    let project = Project::new();
    let tools = Tools::new(ShellPolicy::trusted_local().with_root(&project.root).unwrap());
    assert!(tools.cmd("cat /dev/tty").await.complaint().contains("/dev/tty"));
    assert_eq!(tools.cmd("echo $PAGER $GIT_PAGER $TERM").await.stdout(), "cat cat dumb\n");
    let commit = "git -c user.name=T -c user.email=t@example.com commit --allow-empty";
    assert!(tools.cmd(commit).await.complaint().contains("empty commit message"));
}

#[tokio::test]
async fn a_background_child_does_not_hold_the_call() {
    assert_eq!(Tools::trusted().cmd("sleep 600 & echo done").await.stdout(), "done\n");
}

#[tokio::test]
async fn a_timeout_returns_the_output_so_far() {
    let (project, tools) = (Project::new(), Tools::trusted());
    let cmd = "trap '' TERM; echo started; : > ready; sleep 6000";
    let arguments = json!({"cmd": cmd, "workdir": project.root, "timeout_seconds": 600});
    let ready = project.root.join("ready");
    let (result, ()) = tokio::join!(tools.shell(arguments), time_runs_out(&ready, ready.clone()));
    let report = result.report();
    assert_eq!((&report["timedOut"], &report["exitCode"]), (&json!(true), &json!(-1)));
    assert_eq!(report["stdout"], "started\n");
}

#[tokio::test]
async fn endless_output_does_not_delay_the_timeout() {
    let report =
        Tools::trusted().shell(json!({"cmd": "yes", "timeout_seconds": 0.3})).await.report();
    assert_eq!(report["timedOut"], true);
}

#[tokio::test]
async fn signals_have_their_default_actions() {
    let tools = Tools::trusted();
    assert_eq!(tools.cmd("yes | head -n 1").await.stdout(), "y\n");
    assert_eq!(tools.cmd("kill -TERM $$; sleep 5").await.report()["exitCode"], -15);
}

#[tokio::test]
async fn a_relative_program_starts_at_the_workdir() {
    let project = Project::new();
    write_script(&project.root.join("src/hello"), "echo hello from $(basename \"$PWD\")");
    let arguments = json!({"argv": ["./hello"], "workdir": "src"});
    assert_eq!(Tools::new(project.workspace()).shell(arguments).await.stdout(), "hello from src\n");
}

#[tokio::test]
async fn cpu_time_and_file_size_are_limited() {
    let project = Project::new();
    let policy = project.workspace().with_max_cpu_time(Duration::from_secs(1));
    let tools = Tools::new(policy.with_max_file_bytes(1000));
    tools.cmd("head -c 1000 /dev/zero > big").await.stdout();
    tools.cmd("head -c 5000 /dev/zero > big").await.complaint();
    assert_eq!(project.read("big").len(), 1000);
    tools.shell(json!({"cmd": "while :; do :; done", "timeout_seconds": 300})).await.complaint();
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn memory_is_limited() {
    let tools = Tools::new(ShellPolicy::trusted_local().with_max_memory_bytes(200 << 20));
    assert_eq!(tools.python("len(bytearray(10**7))").await.stdout(), "10000000\n");
    assert!(tools.python("bytearray(10**9)").await.complaint().contains("MemoryError"));
}
