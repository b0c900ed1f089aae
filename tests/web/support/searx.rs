//! A real searx, whose only engine is `run_searx.py`.

use std::process::Stdio;
use std::time::Duration;

use modis_tools_tests::peer;
use serde_json::Value;
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

/// Ends when it is dropped.
pub(crate) struct Searx {
    url: String,
    _process: Child,
    _folder: TempDir,
}

impl Searx {
    /// `results` maps each query to what the engine finds. Results with an `img_src` answer image
    /// searches. The query `fail` crashes the engine, and one that starts with `echo` finds one
    /// result whose content is the search's parameters as JSON.
    pub(crate) async fn start(results: Value) -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("results.json"), results.to_string()).unwrap();
        std::fs::write(folder.path().join("fixture.py"), include_str!("run_searx.py")).unwrap();
        // Debian's own Python, for which its packages are built.
        let mut process = Command::new("/usr/bin/python3")
            .arg(folder.path().join("fixture.py"))
            .arg(peer("searx"))
            .env("PYTHONPATH", peer("searx/usr/lib/python3/dist-packages"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let port = tokio::time::timeout(Duration::from_secs(180), lines.next_line()).await;
        let port = port.unwrap().unwrap().expect("searx ended before it listened");
        Self { url: format!("http://127.0.0.1:{port}"), _process: process, _folder: folder }
    }

    pub(crate) fn url(&self) -> &str {
        &self.url
    }
}
