//! The settings that every profile shares.

use std::path::Path;
use std::time::Duration;

use modis_tools::Answer;
use modis_tools::process::{Sandbox, ShellPolicy};
use serde_json::json;

use crate::support::{Outcome, Project, SECRET, Tools, in_own_process};

#[tokio::test]
async fn disabled_denies_everything() {
    let tools = Tools::new(ShellPolicy::disabled().allow_commands(["true", "python3"]));
    assert!(tools.words("true").await.denial().contains("disabled"));
    assert!(tools.python("1").await.denial().contains("disabled"));
}

#[test]
fn a_root_must_be_a_folder() {
    let project = Project::new();
    for root in ["missing", "notes.txt"] {
        let error = ShellPolicy::workspace(project.root.join(root)).unwrap_err();
        assert!(error.to_string().contains(root), "{error}");
    }
    let error = ShellPolicy::restricted(["ls"], [""; 0]).unwrap_err();
    assert!(error.to_string().contains("at least one workdir"), "{error}");
}

#[tokio::test]
async fn the_workdir_is_the_root_or_inside_it() {
    let project = Project::new();
    for policy in [project.readonly(), project.workspace(), project.restricted(&["pwd"])] {
        let tools = Tools::new(policy.deny_path(project.root.join(".git")));
        let pwd =
            async |workdir: &str| tools.shell(json!({"argv": ["pwd"], "workdir": workdir})).await;
        assert_eq!(Path::new(tools.words("pwd").await.stdout().trim()), project.root);
        assert_eq!(Path::new(pwd("src").await.stdout().trim()), project.root.join("src"));
        for workdir in ["..", "/", "door", "src/../../outside", "missing/../door", ".git/refs"] {
            assert!(pwd(workdir).await.denial().contains("workdir"));
        }
    }
}

#[tokio::test]
async fn excess_limits_are_denied_and_defaults_are_lowered() {
    let policy = ShellPolicy::trusted_local().with_max_timeout(Duration::from_secs(20));
    let tools = Tools::new(policy.with_max_output_chars(5));
    for (key, value, limit) in [
        ("timeout_seconds", json!(21), "20"),
        ("timeout_seconds", json!(1e300), "20"),
        ("max_output_chars", json!(6), "5"),
    ] {
        assert!(tools.shell(json!({"cmd": "true", key: value})).await.denial().contains(limit));
    }
    assert_eq!(tools.cmd("echo abcdefgh").await.stdout(), "abcde");
}

#[tokio::test]
async fn only_trusted_local_sees_the_hosts_environment() {
    if !in_own_process(|test| _ = test.env("API_TOKEN", SECRET).env("SHARED", "on purpose")) {
        return;
    }
    let project = Project::new();
    assert!(Tools::trusted().words("env").await.stdout().contains("API_TOKEN=[redacted]"));
    let readonly = project.readonly().allow_commands(["env"]);
    for policy in [project.workspace(), project.restricted(&["env"]), readonly] {
        let env = Tools::new(policy.allow_host_env(["SHARED"])).words("env").await.stdout();
        assert!(!env.contains("API_TOKEN") && env.contains("SHARED=on purpose"), "{env}");
    }
}

#[tokio::test]
async fn environment_keys_follow_the_policy() {
    let project = Project::new();
    let set = async |policy: ShellPolicy, key: &str| {
        Tools::new(policy).shell(json!({"argv": ["printenv", key], "env": {key: "set"}})).await
    };
    let listed = project.restricted(&["printenv"]);
    assert_eq!(set(project.workspace(), "MODE").await.stdout(), "set\n");
    assert_eq!(set(listed.clone().allow_env_keys(["MODE"]), "MODE").await.stdout(), "set\n");
    let two = project.workspace().allow_env_keys(["MODE"]).allow_env_keys(["LEVEL"]);
    assert_eq!(set(two.clone(), "MODE").await.stdout(), "set\n");
    assert!(set(two, "OTHER").await.denial().contains("OTHER"));
    assert!(set(listed, "LD_PRELOAD").await.denial().contains("LD_PRELOAD"));
    assert!(
        set(project.workspace().deny_env_keys(["MODE"]), "MODE").await.denial().contains("MODE")
    );
}

#[tokio::test]
async fn the_private_home_lasts_as_long_as_the_conversation() {
    let project = Project::new();
    let tools = Tools::new(project.workspace());
    let home = tools.cmd("echo kept > ~/note; printf %s ~").await.stdout();
    assert_ne!(Some(home.as_ref()), std::env::home_dir().as_deref());
    assert_eq!(tools.cmd("cat ~/note").await.stdout(), "kept\n");
    // As a system does that clears out old temporary files.
    std::fs::remove_dir_all(&home).unwrap();
    let home = tools.cmd("touch ~/note $TMPDIR/note && printf %s ~").await.stdout();
    drop(tools);
    assert!(!Path::new(&home).parent().unwrap().exists());
}

#[tokio::test]
async fn approval_comes_before_the_command_and_after_the_checks() {
    let project = Project::new();
    let tools = Tools::new(project.restricted(&["touch"]).with_approval(true));
    tools.words("rm notes.txt").await.denial();

    let asked = tools.words("touch made").await;
    let request = json!(asked.pending().unwrap().request());
    assert!(request["prompt"].as_str().unwrap().contains("touch made"));
    assert_eq!(request["data"]["policyDecision"]["action"], "require_approval");
    assert!(!tools.0.resume(asked.pending().unwrap(), Answer::decline()).await.is_ok());
    assert!(!project.root.join("made").exists());

    let asked = tools.words("touch made").await;
    let report = tools.0.resume(asked.pending().unwrap(), Answer::accept()).await.report();
    assert_eq!(report["policyDecision"]["action"], "allow");
    assert!(project.root.join("made").exists());
}

#[tokio::test]
async fn a_required_sandbox_is_never_skipped() {
    let tools = Tools::new(ShellPolicy::trusted_local().with_sandbox(Sandbox::Required));
    assert!(tools.words("true").await.denial().contains("sandbox"));
    let project = Project::new();
    let tools = Tools::new(project.workspace().with_sandbox(Sandbox::Off));
    assert_eq!(tools.words("true").await.report()["sandboxed"], false);
}
