//! The process that a script runs in.

use std::process::Command;

use modis_tools::builtins::script_group;

use crate::support::*;

#[test]
fn a_host_without_a_runtime_is_its_own_worker_in_any_time_zone() {
    let code = "return new Date(2030, 0, 1).getTimezoneOffset()";
    let output = Command::new(HOST).arg(code).env("TZ", "JST-9").output().unwrap();
    assert_eq!(String::from_utf8(output.stdout).unwrap(), "0\n");
}

#[tokio::test]
async fn a_host_that_forgot_the_line_in_main_is_told() {
    let (registry, _) = shop_with(script_group());
    assert_fails(&run(&registry, "").await, "internal", &["enable_scripts()", "`main`"]);
    let (registry, _) = shop_with(script_group().with_worker("true"));
    assert_fails(&run(&registry, "").await, "internal", &["is no worker", "enable_scripts()"]);
    let (registry, _) = shop_with(script_group().with_worker("/no/such/worker"));
    assert_fails(&run(&registry, "").await, "internal", &["/no/such/worker, did not start"]);
}

#[cfg(target_os = "linux")]
mod linux {
    use std::io::{BufRead, BufReader};
    use std::path::{Path, PathBuf};
    use std::process::Stdio;
    use std::time::Duration;

    use modis_tools::DynamicTool;
    use serde_json::json;

    use super::*;

    /// A running worker, picked by its folder under `/proc` and its command line.
    fn worker(is_ours: impl Fn(&Path, &str) -> bool) -> Option<PathBuf> {
        std::fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path()).find(|process| {
            let words = std::fs::read_to_string(process.join("cmdline")).unwrap_or_default();
            words.ends_with("--modis-script-worker\0") && is_ours(process, &words)
        })
    }

    #[tokio::test]
    async fn a_crash_of_the_engine_is_an_error() {
        let folder = tempfile::tempdir().unwrap();
        let program = folder.path().join("worker").display().to_string();
        std::os::unix::fs::symlink(HOST, &program).unwrap();
        let (mut registry, _) = shop_with(script_group().with_worker(&program));
        let crash = DynamicTool::new("crash", "", json!({"type": "object"}), move |_, _| {
            let process = worker(|_, words| words.starts_with(&program)).unwrap();
            let mut kill = Command::new("sh");
            kill.args(["-c", "kill -KILL $0"]).arg(process.file_name().unwrap());
            async move { Ok(kill.status()?.success()) }
        });
        registry.register(crash.unwrap()).unwrap();
        let result = run(&registry, "await tools.crash()").await;
        assert_fails(&result, "panic", &["engine crashed", "1. crash({}): ok"]);
        assert_eq!(run(&registry, "return 2").await.content(), "2");
    }

    #[test]
    fn a_worker_has_none_of_its_hosts_secrets_and_dies_with_it() {
        let mut host = Command::new(HOST);
        host.arg("await tools.announce(); for (;;);")
            .env("API_KEY", "hunter2")
            .stdout(Stdio::piped());
        // The worker keeps this variable, which marks it as ours.
        let mark = tempfile::tempdir().unwrap();
        let mut host = host.env("TMPDIR", mark.path()).spawn().unwrap();
        BufReader::new(host.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let variables =
            |process: &Path| std::fs::read_to_string(process.join("environ")).unwrap_or_default();
        let ours =
            || worker(|process, _| variables(process).contains(mark.path().to_str().unwrap()));
        let seen = ours().map(|process| variables(&process));
        host.kill().unwrap();
        host.wait().unwrap();
        assert!(!seen.unwrap().contains("hunter2"));
        let is_gone = (0..2000).any(|_| {
            std::thread::sleep(Duration::from_millis(10));
            ours().is_none()
        });
        assert!(is_gone);
    }
}
