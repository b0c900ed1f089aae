//! Saves files in the host's folder. Chromium itself writes only inside its profile, and only
//! while a download has been asked for.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use serde_json::json;
use tokio::time::{Instant, sleep};
use url::Url;

use super::activity::Transfer;
use super::scripts::POLL_INTERVAL;
use super::{Browser, Chromium, fault};
use crate::ToolError;
use crate::io::text::first_chars;

/// With a number added, a name stays within the 255 bytes that file systems allow.
const MAX_NAME_BYTES: usize = 240;
const MAX_SAME_NAMES: usize = 10_000;
/// Names that are devices on Windows, whatever their extension. Each may have a digit after it.
const DEVICES: [&str; 6] = ["con", "prn", "aux", "nul", "com", "lpt"];

/// What starts a download.
pub(crate) enum Trigger<'a> {
    Click(&'a str),
    Visit(Url),
}

/// Where a file is to be saved.
pub(crate) struct Destination {
    folder: PathBuf,
    name: Option<String>,
}

#[derive(Serialize)]
pub(crate) struct Saved {
    path: String,
    bytes: u64,
    url: String,
}

impl Browser {
    /// The host's folder, with the file name that a model gave, if it is only a name.
    pub(crate) fn destination(&self, name: Option<&str>) -> Result<Destination, ToolError> {
        let unset =
            || fault("policy_denied", "The host application has set no folder to save files in.");
        let folder = self.download_dir.clone().ok_or_else(unset)?;
        if let Some(name) = name.filter(|name| safe_name(name) != *name) {
            let (name, safe) = (first_chars(name, 300), safe_name(name));
            let message = format!(
                "`{name}` is not a plain file name, such as `{safe}`. Files go to the host's folder."
            );
            return Err(fault("invalid_arguments", message));
        }
        Ok(Destination { folder, name: name.map(str::to_owned) })
    }
}

impl Destination {
    /// Writes a new file, by default called `suggested`, and gives its path and size.
    pub(crate) async fn save(
        self,
        suggested: &str,
        mut content: impl Read + Send + 'static,
    ) -> Result<(String, u64), ToolError> {
        let name = self.name.unwrap_or_else(|| safe_name(suggested));
        let write = move || {
            let (path, mut file) = create_new(&self.folder, &name)?;
            let bytes =
                io::copy(&mut content, &mut file).inspect_err(|_| drop(fs::remove_file(&path)))?;
            io::Result::Ok((path.display().to_string(), bytes))
        };
        tokio::task::spawn_blocking(write)
            .await?
            .map_err(|error| format!("Cannot save the file: {error}").into())
    }
}

/// Makes `name`, or else `name (2)` and so on. It never opens an existing file or follows a link.
fn create_new(folder: &Path, name: &str) -> io::Result<(PathBuf, File)> {
    fs::create_dir_all(folder)?;
    let (stem, extension) = name.split_at(name.find('.').unwrap_or(name.len()));
    for number in 1..=MAX_SAME_NAMES {
        let path = folder.join(if number == 1 {
            name.to_owned()
        } else {
            format!("{stem} ({number}){extension}")
        });
        match File::create_new(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            file => return Ok((path, file?)),
        }
    }
    Err(io::ErrorKind::AlreadyExists.into())
}

/// The last part of `path` as a name that is neither hidden nor special on any system.
fn safe_name(path: &str) -> String {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    let name = name.replace(|c: char| c.is_control() || r#"<>:"|?*"#.contains(c), "_");
    let name = name[name.ceil_char_boundary(name.len().saturating_sub(MAX_NAME_BYTES))..]
        .trim_matches(['.', ' ']);
    let stem = name.split('.').next().unwrap_or(name).to_ascii_lowercase();
    match stem.strip_suffix(|c: char| c.is_ascii_digit()).unwrap_or(&stem) {
        _ if name.is_empty() => "download".to_owned(),
        stem if DEVICES.contains(&stem) => format!("_{name}"),
        _ => name.to_owned(),
    }
}

impl Chromium {
    /// Saves the file that `trigger` leads to, which has as long as `wait` to begin.
    pub(crate) async fn download(
        &self,
        trigger: Trigger<'_>,
        destination: Destination,
        wait: Duration,
    ) -> Result<Saved, ToolError> {
        self.set_downloads("allowAndName").await?;
        let saved = async {
            let transfer = self.receive(trigger, wait).await?;
            let file = File::open(self.process.incoming().join(&transfer.id))?;
            let (path, bytes) = destination.save(&transfer.name, file).await?;
            Ok(Saved { path, bytes, url: first_chars(&transfer.url, 500).to_owned() })
        };
        let saved = saved.await;
        // If the browser has crashed by now, the file is saved all the same.
        let _ = self.refuse_downloads().await;
        saved
    }

    async fn receive(&self, trigger: Trigger<'_>, wait: Duration) -> Result<Transfer, ToolError> {
        let has_document = match trigger {
            Trigger::Click(selector) => self.click(selector, false, wait).await.map(|()| true)?,
            Trigger::Visit(url) => self.navigate(&url).await?,
        };
        if has_document && self.activity().transfer.is_none() {
            self.settle().await?;
            // Chromium shows pictures and text rather than download them.
            let is_pending = self.activity().transfer.is_none();
            if is_pending && !self.check_loaded().await?.media_type.contains("html") {
                self.ask::<bool>("save", json!([]), Duration::ZERO).await?;
            }
        }
        let began = Instant::now();
        loop {
            let transfer = self.activity().transfer.clone();
            self.check_transfer()?;
            match transfer {
                Some(transfer) if transfer.state == "completed" => return Ok(transfer),
                Some(transfer) if transfer.state == "canceled" => {
                    let message = format!(
                        "The download of {:?} failed after {} bytes.",
                        transfer.name, transfer.bytes
                    );
                    return Err(fault("network", message));
                }
                None if began.elapsed() > wait => {
                    return Err(fault(
                        "no_download",
                        format!("No download began within {wait:?}."),
                    ));
                }
                _ => sleep(POLL_INTERVAL).await,
            }
        }
    }

    /// Ends the download that is going on, removes what it left, and lets no other begin.
    pub(super) async fn refuse_downloads(&self) -> Result<(), ToolError> {
        self.set_downloads("deny").await?;
        let transfer = self.activity().transfer.take();
        if let Some(Transfer { id, .. }) = transfer {
            let cancel = json!({"guid": id, "browserContextId": self.context});
            // Both fail if there is nothing left to undo.
            let _ = self.devtools.send(None, "Browser.cancelDownload", cancel).await;
            let _ = fs::remove_dir_all(self.process.incoming());
        }
        Ok(())
    }

    async fn set_downloads(&self, behavior: &str) -> Result<(), ToolError> {
        let setting = json!({
            "behavior": behavior, "browserContextId": self.context, "eventsEnabled": true,
            "downloadPath": self.process.incoming().display().to_string(),
        });
        self.devtools.send(None, "Browser.setDownloadBehavior", setting).await.map(drop)
    }
}
