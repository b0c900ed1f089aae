//! Starting, crashing and ending, watched through `/proc`.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

use modis_tools::web::Browser;
use serde_json::json;
use tempfile::TempDir;
use tokio::sync::Notify;

use crate::{PATIENCE, User, assert_has, browser, shop};

/// Tells of the Chromium that a test's browser started last.
struct Recorder(TempDir);

impl Recorder {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        symlink(
            concat!(env!("CARGO_MANIFEST_DIR"), "/browser/recorded.sh"),
            folder.path().join("run"),
        )
        .unwrap();
        Self(folder)
    }

    fn browser(&self) -> Browser {
        browser().with_program(self.0.path().join("run"))
    }

    /// The process id, and then the arguments.
    fn started(&self) -> Vec<String> {
        fs::read_to_string(self.0.path().join("started"))
            .unwrap()
            .lines()
            .map(str::to_owned)
            .collect()
    }

    fn profile(&self) -> String {
        self.started()
            .iter()
            .find_map(|flag| flag.strip_prefix("--user-data-dir="))
            .unwrap()
            .to_owned()
    }

    /// The ids of the processes that have this profile, and `flag`, in their command lines.
    fn processes(&self, flag: &str) -> Vec<String> {
        let (profile, entries) = (self.profile(), fs::read_dir("/proc").unwrap().flatten());
        let is_ours = |entry: &fs::DirEntry| {
            fs::read_to_string(entry.path().join("cmdline"))
                .is_ok_and(|line| line.contains(&profile) && line.contains(flag))
        };
        entries.filter(is_ours).map(|entry| entry.file_name().into_string().unwrap()).collect()
    }

    fn is_gone(&self) -> bool {
        self.processes("").is_empty() && !Path::new(&self.profile()).exists()
    }
}

fn kill(ids: &[String]) {
    assert!(!ids.is_empty());
    Command::new("sh").args(["-c", r#"kill -KILL "$@""#, "sh"]).args(ids).status().unwrap();
}

async fn eventually(condition: impl Fn() -> bool) {
    let began = Instant::now();
    while !condition() {
        assert!(began.elapsed() < PATIENCE);
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
}

#[tokio::test]
async fn without_chromium_the_error_says_how_to_get_it() {
    let (site, empty) = (shop::start().await, tempfile::tempdir().unwrap());
    let user = User::new(browser().with_program(empty.path().join("chromium")));
    let error = user.failure("fetch", json!({ "url": site })).await;
    assert!(
        error.starts_with("missing_program") && error.contains("apt install chromium"),
        "{error}"
    );
    let user = User::new(browser().with_program("false"));
    assert_has(user.failure("fetch", json!({ "url": site })).await, "Chromium did not start");
}

#[tokio::test]
async fn a_crashed_browser_or_tab_is_replaced() {
    let stalled = Arc::new(Notify::new());
    let (site, recorder) = (shop::start_with(stalled.clone()).await, Recorder::new());
    let user = User::new(recorder.browser());
    user.fetch(site.clone()).await;
    kill(&recorder.started()[..1]);
    assert_has(user.failure("get_content", json!({})).await, "crashed");
    let page = user.fetch(site.clone()).await;
    assert!(page.contains("in stock") && page.contains("This is a new one"), "{page}");

    let (error, ()) =
        tokio::join!(user.failure("execute_js", json!({ "js_code": "fetch('/stall')" })), async {
            stalled.notified().await;
            kill(&recorder.processes("--type=renderer"));
        });
    assert_has(error, "crashed");
    assert_has(user.fetch(site).await, "in stock");
}

#[tokio::test]
async fn a_browser_ends_with_its_conversation() {
    let (site, recorder) = (shop::start().await, Recorder::new());
    let user = User::new(recorder.browser());
    user.fetch(site.clone()).await;
    let is_root = recorder.0.path().metadata().unwrap().uid() == 0;
    assert_eq!(recorder.started().contains(&"--no-sandbox".to_owned()), is_root);

    // Chromium writes this file whenever it can be steered through a port.
    assert!(!Path::new(&recorder.profile()).join("DevToolsActivePort").exists());
    assert!(recorder.started().iter().all(|flag| !flag.starts_with("--remote-debugging-port")));
    // Or it would repeat a failed load by itself, and the cause would be lost.
    assert!(recorder.started().contains(&"--disable-auto-reload".to_owned()));

    assert!(recorder.processes("").len() > 1);
    drop(user);
    eventually(|| recorder.is_gone()).await;
}

#[tokio::test]
async fn an_idle_browser_makes_room_for_another() {
    let (site, recorder) = (shop::start().await, Recorder::new());
    let user = User::new(
        recorder.browser().with_max_instances(1).with_idle_timeout(Duration::from_millis(100)),
    );
    user.fetch(site.clone()).await;
    eventually(|| recorder.is_gone()).await;
    assert_has(user.failure("get_content", json!({})).await, "closed after lying idle");
    assert_has(user.another().fetch(site.clone()).await, "in stock");

    let crowded_out =
        User::new(browser().with_max_instances(0).with_timeout(Duration::from_millis(10)));
    assert_has(crowded_out.failure("fetch", json!({ "url": site })).await, "browser_busy");
}
