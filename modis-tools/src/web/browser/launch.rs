//! Starts Chromium with an empty profile and no network of its own.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde_json::json;
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};
use tokio::task::JoinHandle;

use super::program::{self, Pipes};
use super::{fault, proxy};
use crate::ToolError;
use crate::io::text::first_chars;
use crate::process::{Child, Command};

const MAX_START_OUTPUT_BYTES: u64 = 1 << 20;
/// Chromium makes a socket under `TMPDIR`, and a socket's whole path has about 100 bytes.
const MAX_TMPDIR_BYTES: usize = 48;

const FLAGS: [&str; 18] = [
    "--headless",
    "--remote-debugging-pipe",
    "--no-startup-window",
    "--no-first-run",
    "--no-proxy-server",
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-extensions",
    "--disable-breakpad",
    "--disable-features=AutofillServerCommunication,BackForwardCache,HttpsUpgrades,MediaRouter,\
     OptimizationHints,Translate,WebRtcHideLocalIpsWithMdns",
    // A failed load would be repeated unasked, and its cause be lost.
    "--disable-auto-reload",
    "--hide-scrollbars",
    "--mute-audio",
    // Without these, Chromium asks the desktop's keyring, which may prompt a person.
    "--password-store=basic",
    "--use-mock-keychain",
];

/// Dropping it ends every process, and then removes the profile.
pub(super) struct Process {
    _child: Child,
    profile: TempDir,
    /// What its output says went wrong, once it has ended.
    complaint: JoinHandle<String>,
}

impl Process {
    pub(super) fn start(chosen: Option<&Path>) -> Result<(Self, Pipes), ToolError> {
        let program = program::find(chosen).ok_or_else(|| match chosen {
            Some(program) => missing(&format!("{} does not exist", program.display())),
            None => missing("None was found"),
        })?;
        let profile =
            make_profile().map_err(|error| failed(format!("cannot make its profile: {error}")))?;
        let (mut child, pipes) =
            program::spawn(&program, |command| prepare(command, profile.path()))
                .map_err(|error| failed(format!("{}: {error}", program.display())))?;
        let mut output = child.stderr.take().ok_or_else(|| failed("it has no output".into()))?;
        let complaint = tokio::spawn(async move {
            let complaint = read_complaint(&mut output).await;
            // Chromium would block on a full pipe. This ends when the process does.
            _ = tokio::io::copy(&mut output, &mut tokio::io::sink()).await;
            complaint
        });
        Ok((Self { _child: child, profile, complaint }, pipes))
    }

    /// The error for one that closed its pipes without answering.
    pub(super) async fn why_it_ended(self) -> ToolError {
        drop(self._child);
        failed(format!("it ended at once. {}", self.complaint.await.unwrap_or_default()))
    }

    /// Where a download lies until it is whole.
    pub(super) fn incoming(&self) -> PathBuf {
        self.profile.path().join("incoming")
    }
}

fn make_profile() -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let profile = builder.prefix("modis-browser-").tempdir()?;
    let preferences = json!({
        // The PDF viewer has no document that could be read, so a PDF is a download.
        "plugins": { "always_open_pdf_externally": true },
        // WebRTC would otherwise send UDP past the proxy.
        "webrtc": { "ip_handling_policy": "disable_non_proxied_udp" },
    });
    fs::create_dir(profile.path().join("Default"))?;
    fs::write(profile.path().join("Default/Preferences"), preferences.to_string())?;
    Ok(profile)
}

fn prepare(command: Command, profile: &Path) -> Command {
    let mut data_dir = OsString::from("--user-data-dir=");
    data_dir.push(profile);
    // Nothing resolves but the proxy's name, not even an address, so no request can go round it.
    let resolver = format!("--host-resolver-rules=MAP {} 127.0.0.1, MAP * ~NOTFOUND", proxy::NAME);
    let command = command
        .with_args(FLAGS)
        .with_args([data_dir, resolver.into()])
        .with_args(is_root().then_some("--no-sandbox"))
        .with_minimal_env()
        .with_env("XDG_CONFIG_HOME", profile)
        .with_env("XDG_CACHE_HOME", profile);
    match profile.as_os_str().len() <= MAX_TMPDIR_BYTES {
        true => command.with_env("TMPDIR", profile),
        false => command,
    }
}

/// Chromium refuses to run as root with its sandbox.
fn is_root() -> bool {
    #[cfg(unix)]
    return rustix::process::geteuid().is_root();
    #[cfg(not(unix))]
    false
}

async fn read_complaint(output: impl AsyncRead + Unpin) -> String {
    let mut lines = BufReader::new(output.take(MAX_START_OUTPUT_BYTES)).split(b'\n');
    let mut complaint = String::new();
    while let Ok(Some(line)) = lines.next_segment().await {
        let line = String::from_utf8_lossy(&line);
        // A stack trace follows the line that names a fatal cause.
        if !complaint.contains("FATAL") && !line.trim().is_empty() {
            complaint = first_chars(line.trim(), 500).to_owned();
        }
    }
    complaint
}

fn missing(why: &str) -> ToolError {
    let message = format!(
        "The browser tools need Chromium or Chrome. {why}. Install it with `apt install chromium`, \
         `brew install --cask google-chrome` or `winget install Google.Chrome`, or set the \
         variable CHROME to its path."
    );
    fault("missing_program", message)
}

fn failed(why: String) -> ToolError {
    fault("browser", format!("Chromium did not start: {why}"))
}
