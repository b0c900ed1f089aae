//! Finds Chromium, and starts it with an empty profile and no network of its own.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use chromiumoxide::detection::{DetectionOptions, default_executable};
use serde_json::json;
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};

use super::{fault, proxy};
use crate::ToolError;
use crate::io::text::first_chars;
use crate::process::{Child, Command};

const START_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_START_OUTPUT_BYTES: u64 = 1 << 20;
/// Chromium makes a socket under `TMPDIR`, and a socket's whole path has about 100 bytes.
const MAX_TMPDIR_BYTES: usize = 48;

const FLAGS: [&str; 18] = [
    "--headless",
    "--remote-debugging-port=0",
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
    /// The DevTools WebSocket's URL.
    pub(super) endpoint: String,
}

impl Process {
    pub(super) async fn start(program: Option<&Path>) -> Result<Self, ToolError> {
        let program =
            program.map(Path::to_owned).or_else(find).ok_or_else(|| missing("None was found"))?;
        let profile =
            make_profile().map_err(|error| failed(format!("cannot make its profile: {error}")))?;
        let mut child =
            command(&program, profile.path()).spawn().map_err(|error| match error.kind() {
                io::ErrorKind::NotFound => {
                    missing(&format!("{} does not exist", program.display()))
                }
                _ => failed(format!("{}: {error}", program.display())),
            })?;
        let mut output = child.stdout.take().ok_or_else(|| failed("it has no output".into()))?;
        let endpoint = tokio::time::timeout(START_TIMEOUT, read_endpoint(&mut output)).await;
        let endpoint =
            endpoint.map_err(|_| failed(format!("it took over {START_TIMEOUT:?}")))??;
        // Chromium would block on a full pipe. This ends when the process does.
        tokio::spawn(async move { tokio::io::copy(&mut output, &mut tokio::io::sink()).await });
        Ok(Self { _child: child, profile, endpoint })
    }

    /// Where a download lies until it is whole.
    pub(super) fn incoming(&self) -> PathBuf {
        self.profile.path().join("incoming")
    }
}

fn find() -> Option<PathBuf> {
    default_executable(DetectionOptions { msedge: true, unstable: false }).ok()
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

fn command(program: &Path, profile: &Path) -> Command {
    let mut data_dir = OsString::from("--user-data-dir=");
    data_dir.push(profile);
    // Nothing resolves but the proxy's name, not even an address, so no request can go round it.
    let resolver = format!("--host-resolver-rules=MAP {} 127.0.0.1, MAP * ~NOTFOUND", proxy::NAME);
    let command = Command::new(program)
        .with_args(FLAGS)
        .with_args([data_dir, resolver.into()])
        .with_args(is_root().then_some("--no-sandbox"))
        .with_minimal_env()
        .with_env("XDG_CONFIG_HOME", profile)
        .with_env("XDG_CACHE_HOME", profile)
        .merging_streams();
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

async fn read_endpoint(output: impl AsyncRead + Unpin) -> Result<String, ToolError> {
    let mut lines = BufReader::new(output.take(MAX_START_OUTPUT_BYTES)).split(b'\n');
    let mut complaint = String::new();
    while let Ok(Some(line)) = lines.next_segment().await {
        let line = String::from_utf8_lossy(&line);
        if let Some((_, endpoint)) = line.split_once("DevTools listening on ") {
            return Ok(endpoint.trim().to_owned());
        }
        // A stack trace follows the line that names a fatal cause.
        if !complaint.contains("FATAL") && !line.trim().is_empty() {
            complaint = first_chars(line.trim(), 500).to_owned();
        }
    }
    Err(failed(format!("it ended at once. {complaint}")))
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
