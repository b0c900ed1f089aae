//! The same promises for another user, without namespaces, and with no sandbox at all.

use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::{env, fs};

use modis_tools::process::{Sandbox, SandboxLevel};

use crate::support::{Outcome, Project, Tools};

const NOBODY: u32 = 65_534;

/// This program, on a kernel that refuses `what`.
fn refusing(what: &str) -> Command {
    let mut python = Command::new("python3");
    python.args(["-c", include_str!("refusing.py"), what]).arg(env::current_exe().unwrap());
    python
}

fn assert_passes(tests: &mut Command, level: &str) {
    let output = tests.env("EXPECTED_LEVEL", level).output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    let complaints = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && !text.contains(" 0 passed"), "{text}{complaints}");
}

/// The tests that hold at each level. Those that need a toolchain in a user's home are left out.
fn sandbox_tests(tests: &mut Command) -> &mut Command {
    tests.args(["sandbox::", "protected::", "secrets::", "git::", "jobs::", "trees::", "says_"]);
    tests.args(["--skip", "compiles", "--skip", "thousand"])
}

#[tokio::test]
async fn a_result_says_which_level_is_in_force() {
    let expected = env::var("EXPECTED_LEVEL").unwrap_or("namespaces".into());
    let project = Project::new();
    let policy = project.workspace().with_sandbox(Sandbox::Preferred);
    assert_eq!(policy.sandbox_level().to_string(), expected);
    let report = Tools::new(policy).words("true").await.report();
    assert_eq!(report["sandbox"], expected);
    assert_eq!(report["sandboxed"], expected != "none");
}

#[test]
fn the_sandbox_holds_for_a_user_who_is_not_root() {
    let mut tests = Command::new("/proc/self/exe");
    let home = tempfile::tempdir().unwrap();
    if home.path().metadata().unwrap().uid() == 0 {
        std::os::unix::fs::chown(&home, Some(NOBODY), Some(NOBODY)).unwrap();
        tests.uid(NOBODY).gid(NOBODY).current_dir("/").env_clear();
        tests.env("HOME", home.path()).env("PATH", "/usr/local/bin:/usr/bin:/bin");
    }
    assert_passes(sandbox_tests(&mut tests).args(["conversations::", "network::"]), "namespaces");
}

#[test]
fn the_sandbox_holds_where_namespaces_are_refused() {
    assert_passes(sandbox_tests(&mut refusing("namespaces")), "landlock");
}

#[tokio::test]
async fn without_any_sandbox_commands_are_denied_until_the_host_waives_it() {
    if env::var_os("EXPECTED_LEVEL").is_none() {
        return assert_passes(refusing("landlock").args(["without_any_sandbox", "says_"]), "none");
    }
    let project = Project::new();
    for policy in [project.workspace(), project.restricted(&["touch"])] {
        assert_eq!(policy.sandbox_level(), SandboxLevel::None);
        let denial = Tools::new(policy.clone()).words("touch made").await.denial();
        assert!(denial.contains("Sandbox::Preferred") && !project.root.join("made").exists());
        Tools::new(policy.with_sandbox(Sandbox::Preferred)).words("touch made").await.stdout();
        fs::remove_file(project.root.join("made")).unwrap();
    }
    Tools::new(project.readonly()).words("cat notes.txt").await.stdout();
}
