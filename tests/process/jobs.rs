//! Background jobs last from call to call, and no longer than their conversation or their host.

use std::fs;
use std::process::{Command, Stdio};
use std::time::Duration;

use modis_tools::ErrorKind;
use modis_tools::process::ShellPolicy;
use serde_json::json;

use crate::support::{Outcome, Project, Tools, eventually, processes_in, this_test_again};

#[tokio::test]
async fn a_job_is_read_awaited_and_stopped() {
    let project = Project::new();
    let trusted = ShellPolicy::trusted_local().with_root(&project.root).unwrap();
    for tools in [Tools::new(project.workspace()), Tools::new(trusted)] {
        let started =
            tools.job("echo one; until [ -e go ]; do sleep 0.01; done; echo two; exit 3").await;
        assert!(started.contains("`jobs %1`") && started.contains("`kill %1`"), "{started}");
        while tools.bash("jobs %1").await.text() != "Job 1 is running.\none\n" {}
        let impatient = tools.call("bash", json!({"command": "wait", "timeout": 1})).await;
        assert!(impatient.text().starts_with("%1 running"));
        tools.bash("touch go").await.text();
        assert!(tools.bash("wait").await.text().starts_with("%1 ended"));
        assert_eq!(tools.bash("wait %1").await.text(), "Job 1 ended with exit code 3.\ntwo\n");

        tools.job("rm go; sleep 600 &").await;
        eventually("the second job", || !project.root.join("go").exists()).await;
        assert!(tools.bash("jobs").await.text().ends_with("%2 running: rm go; sleep 600 \n"));
        assert_eq!(tools.bash("kill %2").await.text(), "Job 2 was stopped.\n");
        assert_eq!(processes_in(&project.root), 0);
        tools.bash("kill %3").await.failure(ErrorKind::custom("not_found"));
    }
}

#[tokio::test]
async fn a_job_obeys_the_policy_and_its_limits() {
    let project = Project::new();
    let tools = Tools::new(project.readonly().with_max_timeout(Duration::from_millis(100)));
    tools.call("bash", json!({"command": "sleep 1", "background": true})).await.denial();
    tools.job("tail -f notes.txt").await;
    while !tools.bash("wait %1").await.text().contains("time limit") {}

    let tools = Tools::new(project.workspace());
    for _ in 0..32 {
        tools.job("sleep 600").await;
    }
    let refused = tools.call("bash", json!({"command": "true", "background": true})).await;
    assert!(!refused.is_ok() && refused.content().contains("32 jobs"), "{}", refused.content());
    drop(tools);
    assert_eq!(processes_in(&project.root), 0);
}

#[tokio::test]
async fn a_trailing_ampersand_is_told_that_its_job_was_killed() {
    let project = Project::new();
    let tools = Tools::new(project.workspace());
    assert!(tools.bash("sleep 600 &").await.text().contains("`background: true`"));
    assert!(
        tools.cmd("sleep 600 &").await.report()["notes"][0].as_str().unwrap().contains("killed")
    );
    assert!(tools.bash("setsid -f sleep 600").await.text().contains("were killed"));
    assert!(Tools::trusted().bash("sleep 600 &").await.text().contains("were killed"));
    let commit = "git -c user.name=a -c user.email=a@example.com commit -qm b --allow-empty";
    assert_eq!(tools.bash(commit).await.text(), "");
    assert_eq!(tools.bash("sleep 0.01 & wait").await.text(), "");
}

#[tokio::test]
async fn jobs_end_when_the_host_dies_with_all_that_shares_its_memory() {
    if this_test_again().is_none() {
        let tools = Tools::new(ShellPolicy::workspace(".").unwrap());
        tools.job("sleep 600 & sleep 600 & touch started; wait").await;
        return std::future::pending().await;
    }
    let project = Project::new();
    let mut host = this_test_again().unwrap();
    host.current_dir(&project.root).env("TMPDIR", &project.outside).stdout(Stdio::null());
    let mut host = host.spawn().unwrap();
    eventually("the job", || project.root.join("started").exists()).await;

    // The OOM killer takes these at one stroke, so none may get the time to clean up.
    let threads = fs::read_dir(format!("/proc/{}/task", host.id())).unwrap().flatten();
    let children = threads.flat_map(|thread| fs::read_to_string(thread.path().join("children")));
    let mut victims: Vec<String> =
        children.collect::<String>().split_whitespace().map(Into::into).collect();
    victims.retain(|id| fs::read_to_string(format!("/proc/{id}/comm")).unwrap() != "sh\n");
    victims.push(host.id().to_string());
    for signal in ["STOP", "KILL"] {
        Command::new("sh")
            .args(["-c", "kill -s $0 \"$@\"", signal])
            .args(&victims)
            .status()
            .unwrap();
    }
    host.wait().unwrap();
    eventually("the job to end", || processes_in(&project.root) == 0).await;
}
