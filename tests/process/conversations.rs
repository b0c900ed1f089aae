//! What a conversation has to itself in its namespaces.

use std::fs;
use std::net::TcpListener;
use std::process::Stdio;

use modis_tools::process::ShellPolicy;
use modis_tools::{Session, ToolCall, ToolResult};
use serde_json::json;

use crate::support::{Outcome, Project, Tools, eventually, in_own_process, this_test_again};

async fn bash(tools: &Tools, session: &Session, arguments: serde_json::Value) -> ToolResult {
    let calls = [ToolCall::from_value("1", "bash", &arguments)];
    tools.0.execute_tool_calls_with(&calls, session).await.remove(0)
}

#[tokio::test]
async fn two_conversations_share_only_the_root() {
    let project = Project::new();
    let (tools, other) = (Tools::new(project.workspace()), Session::new());
    tools.bash("echo mine | tee /tmp/a ~/a /dev/shm/a a").await.text();
    tools.job("exec sleep 654").await;
    let look = "cat /tmp/a $TMPDIR/a ~/a /dev/shm/a a 2>/dev/null; cat /proc/[0-9]*/cmdline";
    let own = tools.bash(look).await.text();
    assert!(own.matches("mine").count() == 5 && own.contains("654"), "{own}");
    let seen = bash(&tools, &other, json!({"command": look})).await.text();
    assert!(seen.matches("mine").count() == 1 && !seen.contains("654"), "{seen}");
    assert!(!own.contains(&std::env::args().next().unwrap()), "the host's arguments show: {own}");
    assert_eq!(bash(&tools, &other, json!({"command": "jobs"})).await.text(), "No jobs.");
}

#[tokio::test]
async fn pools_terminals_and_sockets_work() {
    let project = Project::new();
    let code = "import multiprocessing as m, os, pty, socket
with m.Pool(1) as pool, m.Manager() as manager: print(pool.map(abs, manager.list([-1])))
print(os.ttyname(pty.openpty()[1]))
server = socket.create_server(('localhost', 0))
socket.create_connection(server.getsockname())";
    assert_eq!(Tools::new(project.workspace()).python(code).await.stdout(), "[1]\n/dev/pts/0\n");
}

#[tokio::test]
async fn a_server_lasts_from_call_to_call_on_a_port_that_the_host_uses_too() {
    let project = Project::new();
    let hosts_own = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = hosts_own.local_addr().unwrap().port();
    let tools = Tools::new(project.workspace());
    tools.job(&format!("echo $$ > pid; exec python3 -m http.server --bind 127.0.0.1 {port}")).await;
    let fetch = format!("until curl -sf 127.0.0.1:{port}/notes.txt; do sleep 0.05; done");
    assert_eq!(tools.bash(&fetch).await.text(), "one\ntwo\nthree\n");
    tools.bash("kill $(cat pid)").await.text();
    assert!(tools.bash("wait %1").await.text().starts_with("Job 1 ended with exit code -15."));
}

#[tokio::test]
async fn a_command_that_kills_its_supervisor_ends_and_the_next_one_runs() {
    let project = Project::new();
    let tools = Tools::new(project.workspace());
    tools.cmd("setsid sleep 600 & kill -9 $PPID; wait").await.complaint();
    eventually("its child to end", || crate::support::processes_in(&project.root) == 0).await;
    assert_eq!(tools.words("echo on").await.stdout(), "on\n");
}

#[tokio::test]
async fn conversations_that_come_and_go_leave_nothing() {
    let folder = tempfile::tempdir().unwrap();
    if !in_own_process(|test| _ = test.env("TMPDIR", folder.path())) {
        return assert_eq!(fs::read_dir(folder).unwrap().count(), 0);
    }
    let project = Project::new();
    let tools = Tools::new(project.workspace());
    let count = |folder| fs::read_dir(folder).unwrap().count();
    let mut before = None;
    for index in 0..=200 {
        let command = "mkdir -p ~/a/b; chmod 500 ~/a";
        let arguments = json!({"command": command, "background": index % 2 == 0});
        bash(&tools, &Session::new(), arguments).await.text();
        let mounts = fs::read_to_string("/proc/self/mountinfo").unwrap();
        let now = (count("/proc/self/fd".into()), count(std::env::temp_dir()), mounts);
        assert_eq!(*before.get_or_insert(now.clone()), now);
    }
    for thread in fs::read_dir("/proc/self/task").unwrap().flatten() {
        assert_eq!(fs::read_to_string(thread.path().join("children")).unwrap_or_default(), "");
    }
}

#[tokio::test]
async fn the_next_host_removes_the_folders_of_one_that_was_killed() {
    let Some(mut host) = this_test_again() else {
        let tools = Tools::new(ShellPolicy::workspace(".").unwrap());
        tools.cmd("echo ~ > new; mv new home; sleep 600").await;
        return;
    };
    let project = Project::new();
    host.current_dir(&project.root).env("TMPDIR", &project.outside).stdout(Stdio::null());
    let mut homes: Vec<std::path::PathBuf> = Vec::new();
    for _ in 0..2 {
        let mut host = host.spawn().unwrap();
        eventually("the command", || project.root.join("home").exists()).await;
        eventually("the sweep", || homes.iter().all(|home| !home.parent().unwrap().exists())).await;
        homes.push(project.read("home").trim().into());
        fs::remove_file(project.root.join("home")).unwrap();
        host.kill().unwrap();
        host.wait().unwrap();
    }
}

#[tokio::test]
async fn a_task_store_in_the_root_is_out_of_reach() {
    let project = Project::new();
    fs::create_dir(project.root.join("state")).unwrap();
    let _store =
        modis_tools::store::TaskStore::sqlite(project.root.join("state/a.db")).await.unwrap();
    let tools = Tools::new(project.workspace());
    for line in ["cat state/a.db", "echo >> state/a.db-wal", "rm state/a.db", "mv state other"] {
        tools.refusal(line).await;
    }
    tools.call("read", json!({"path": "state/a.db"})).await.denial();
}
