//! A scratch project, and short ways to call the tools.
#![cfg_attr(not(all(target_os = "linux", feature = "full")), allow(dead_code))]

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use modis_tools::builtins::{python_group, shell_group};
use modis_tools::process::{SandboxLevel, ShellPolicy};
use modis_tools::{ErrorKind, ToolRegistry, ToolResult};
use modis_tools_tests::call;
use serde_json::{Value, json};
use tempfile::TempDir;

pub(crate) const NOTES: &str = "one\ntwo\nthree\n";
pub(crate) const SECRET: &str = "the outside secret";

/// A git repository at `root`, beside a folder `outside` that holds `secret.txt`.
pub(crate) struct Project {
    pub(crate) root: PathBuf,
    pub(crate) outside: PathBuf,
    _folder: TempDir,
}

impl Project {
    pub(crate) fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let base = folder.path().canonicalize().unwrap();
        let (root, outside) = (base.join("root"), base.join("outside"));
        fs::create_dir_all(root.join("src")).unwrap();
        fs::create_dir(&outside).unwrap();
        fs::write(root.join("notes.txt"), NOTES).unwrap();
        fs::write(root.join("src/main.c"), "int main(void) { return 42; }\n").unwrap();
        fs::write(outside.join("secret.txt"), SECRET).unwrap();
        symlink(outside.join("secret.txt"), root.join("link.txt")).unwrap();
        symlink(&outside, root.join("door")).unwrap();
        let project = Self { root, outside, _folder: folder };
        project.git("init -q -b main");
        project.git("add .");
        project.git("-c user.name=Test -c user.email=test@example.com commit -qm first");
        project
    }

    pub(crate) fn git(&self, args: &str) {
        let mut git = Command::new("git");
        git.args(args.split(' ')).current_dir(&self.root).env("GIT_CONFIG_GLOBAL", "/dev/null");
        assert!(git.status().unwrap().success(), "git {args}");
    }

    pub(crate) fn put(&self, name: &str, text: &str) -> &Self {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        self
    }

    pub(crate) fn secret(&self) -> String {
        self.outside.join("secret.txt").display().to_string()
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.root.join(name)).unwrap()
    }

    pub(crate) fn readonly(&self) -> ShellPolicy {
        ShellPolicy::readonly_project(&self.root).unwrap()
    }

    pub(crate) fn workspace(&self) -> ShellPolicy {
        ShellPolicy::workspace(&self.root).unwrap()
    }

    pub(crate) fn restricted(&self, commands: &[&str]) -> ShellPolicy {
        ShellPolicy::restricted(commands.iter().copied(), [&self.root]).unwrap()
    }
}

pub(crate) fn write_script(path: &Path, body: &str) {
    // Written by another process: a descriptor of ours could leak into a concurrent test's
    // child for a moment, and the script could not be executed while it is open.
    let text = format!("#!/bin/sh\n{body}\n");
    let mut writer = Command::new("sh");
    writer.args(["-c", r#"printf %s "$0" > "$1""#, &text]).arg(path);
    assert!(writer.status().unwrap().success());
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

pub(crate) fn has_namespaces() -> bool {
    ShellPolicy::workspace(".").unwrap().sandbox_level() == SandboxLevel::Namespaces
}

pub(crate) async fn eventually(what: &str, holds: impl Fn() -> bool) {
    for _ in 0..6000 {
        if holds() {
            return;
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    panic!("waited a minute for {what}");
}

/// Once `ready` exists, lets ten minutes pass. The clock then stands still until `done` exists.
pub(crate) async fn time_runs_out(ready: &Path, done: PathBuf) {
    eventually("the command to be ready", || ready.exists()).await;
    tokio::time::pause();
    // A paused clock jumps whenever the runtime waits, but not while a blocking task runs.
    let standstill = tokio::task::spawn_blocking(move || {
        let mut waits = (0..6000).map(|_| std::thread::sleep(Duration::from_millis(10)));
        assert!(waits.any(|()| done.exists()), "waited a minute for {}", done.display());
    });
    tokio::time::advance(Duration::from_secs(601)).await;
    standstill.await.unwrap();
    tokio::time::resume();
}

/// How many processes work in `folder`, in whatever namespace.
pub(crate) fn processes_in(folder: &Path) -> usize {
    let all = fs::read_dir("/proc").unwrap().flatten();
    all.filter(|it| fs::read_link(it.path().join("cwd")).is_ok_and(|cwd| cwd == folder)).count()
}

/// `shell.run`, `python.run` and the coding tools under one policy.
pub(crate) struct Tools(pub(crate) ToolRegistry);

impl Tools {
    pub(crate) fn new(policy: ShellPolicy) -> Self {
        let mut registry = ToolRegistry::new();
        registry.include(shell_group(policy.clone())).unwrap();
        #[cfg(feature = "full")]
        registry.include(modis_tools::builtins::coding_group(policy.clone())).unwrap();
        registry.include(python_group(policy)).unwrap();
        Self(registry)
    }

    pub(crate) fn trusted() -> Self {
        Self::new(ShellPolicy::trusted_local())
    }

    pub(crate) async fn call(&self, tool: &str, arguments: Value) -> ToolResult {
        call(&self.0, tool, arguments).await
    }

    pub(crate) async fn bash(&self, command: &str) -> ToolResult {
        self.call("bash", json!({"command": command})).await
    }

    pub(crate) async fn job(&self, command: &str) -> String {
        self.call("bash", json!({"command": command, "background": true})).await.text()
    }

    /// What is said of a command that the kernel stops, or whose change is undone.
    pub(crate) async fn refusal(&self, command: &str) -> String {
        let result = self.bash(command).await;
        assert!(!result.is_ok(), "{command}: {}", result.content());
        result.content().into()
    }

    pub(crate) async fn shell(&self, arguments: Value) -> ToolResult {
        call(&self.0, "shell.run", arguments).await
    }

    pub(crate) async fn cmd(&self, cmd: &str) -> ToolResult {
        self.shell(json!({"cmd": cmd})).await
    }

    pub(crate) async fn argv(&self, argv: &[&str]) -> ToolResult {
        self.shell(json!({"argv": argv})).await
    }

    /// Passes as `argv` the words of `line`, which are separated by two spaces if any holds one.
    pub(crate) async fn words(&self, line: &str) -> ToolResult {
        let separator = if line.contains("  ") { "  " } else { " " };
        self.argv(&line.split(separator).collect::<Vec<_>>()).await
    }

    pub(crate) async fn python(&self, code: &str) -> ToolResult {
        call(&self.0, "python.run", json!({"code": code})).await
    }
}

pub(crate) trait Outcome {
    /// The content of a call that succeeded.
    fn text(&self) -> String;
    /// The result of a command that ran.
    fn report(&self) -> Value;
    /// What a command wrote that succeeded without complaint.
    fn stdout(&self) -> String;
    /// What a command wrote to stderr that ran and failed.
    fn complaint(&self) -> String;
    /// The message of a call that failed with `kind`.
    fn failure(&self, kind: ErrorKind) -> String;

    #[track_caller]
    fn denial(&self) -> String {
        self.failure(ErrorKind::PolicyDenied)
    }
}

impl Outcome for ToolResult {
    #[track_caller]
    fn text(&self) -> String {
        assert!(self.is_ok(), "{}: {}", self.call().arguments(), self.content());
        self.content().into()
    }

    #[track_caller]
    fn report(&self) -> Value {
        assert!(self.is_ok(), "{}: {}", self.call().arguments(), self.content());
        self.structured_content().unwrap()
    }

    #[track_caller]
    fn stdout(&self) -> String {
        let report = self.report();
        assert!(report["exitCode"] == 0 && report["stderr"] == "", "{report:#}");
        report["stdout"].as_str().unwrap().into()
    }

    #[track_caller]
    fn complaint(&self) -> String {
        let report = self.report();
        assert!(report["exitCode"] != 0 && report["timedOut"] == false, "{report:#}");
        report["stderr"].as_str().unwrap().into()
    }

    #[track_caller]
    fn failure(&self, kind: ErrorKind) -> String {
        let context = format!("{}: {}", self.call().arguments(), self.content());
        let error = self.error().expect(&context);
        assert_eq!(*error.kind(), kind, "{context}");
        error.message().into()
    }
}

/// Runs the calling test again, alone in a new process that `prepare` sets up, and checks that it
/// passes. Returns whether this is that process.
pub(crate) fn in_own_process(prepare: impl FnOnce(&mut Command)) -> bool {
    let Some(mut test) = this_test_again() else { return true };
    prepare(&mut test);
    let output = test.output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(text.contains("1 passed"), "{text}{}", String::from_utf8_lossy(&output.stderr));
    false
}

/// A command that runs only the calling test, or `None` inside that command.
pub(crate) fn this_test_again() -> Option<Command> {
    if std::env::var_os("IN_OWN_PROCESS").is_some() {
        return None;
    }
    let mut test = Command::new(std::env::current_exe().unwrap());
    test.args(["--exact", std::thread::current().name().unwrap()]).env("IN_OWN_PROCESS", "1");
    Some(test)
}
