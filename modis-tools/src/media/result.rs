//! What a call gives back, and what it reports on the way.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Serialize, Serializer};
use serde_json::json;

use crate::{ContentPart, PartKind};

/// What a finished job made: files, or text.
///
/// It serializes as `{"files": [{"type", "mimeType", "url"}], "text", "jobId", "status",
/// "warnings"}`, without `text`, `jobId` and `warnings` where there are none. A file's `type` is
/// `image`, `audio` or `file`.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct MediaResult {
    pub(super) files: Vec<MediaFile>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) job_id: Option<String>,
    pub(super) status: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) warnings: Vec<String>,
}

impl MediaResult {
    pub(super) fn new(status: &str) -> Self {
        let status = status.to_owned();
        Self { files: Vec::new(), text: None, job_id: None, status, warnings: Vec::new() }
    }

    /// The images, videos or sounds. There is at least one unless the result is text.
    pub fn files(&self) -> &[MediaFile] {
        &self.files
    }

    /// The transcript, or the id of a cloned voice.
    pub fn text(&self) -> Option<&str> {
        self.text.as_deref()
    }

    /// The service's id for the job, if it was queued.
    pub fn job_id(&self) -> Option<&str> {
        self.job_id.as_deref()
    }

    /// The last status that the service gave, or `completed` if the job was not queued.
    pub fn status(&self) -> &str {
        &self.status
    }

    /// Why a file could not be downloaded or saved. It is still in [`files`](Self::files), as the
    /// URL or the bytes that the service gave. Also says why a file was left out as unreadable.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

/// A file that a job made: at the service's URL, in memory, or saved in the output folder.
#[derive(Clone, Debug)]
pub struct MediaFile {
    pub(super) part: ContentPart,
    pub(super) path: Option<PathBuf>,
}

impl MediaFile {
    /// Its MIME type, such as `image/png`.
    pub fn mime_type(&self) -> &str {
        self.part.mime_type()
    }

    /// Its web, `data:` or `file:` URL, which another verb takes as input.
    pub fn url(&self) -> Cow<'_, str> {
        self.part.url()
    }

    /// Its bytes, if it is in memory.
    pub fn bytes(&self) -> Option<Vec<u8>> {
        self.part.bytes()
    }

    /// Its absolute path, if it was saved.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// The file as a tool's result holds it.
    pub fn part(&self) -> &ContentPart {
        &self.part
    }
}

impl Serialize for MediaFile {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let kind = match self.part.kind() {
            PartKind::Image => "image",
            PartKind::Audio => "audio",
            PartKind::File => "file",
        };
        json!({"type": kind, "mimeType": self.mime_type(), "url": self.url()}).serialize(serializer)
    }
}

/// Where a queued job stands after a poll.
#[derive(Clone, Debug)]
pub struct JobProgress {
    pub(super) verb: String,
    pub(super) job_id: String,
    pub(super) status: String,
    pub(super) error: Option<String>,
    pub(super) elapsed: Duration,
}

impl JobProgress {
    /// The verb, such as `video`.
    pub fn verb(&self) -> &str {
        &self.verb
    }

    /// The service's id for the job.
    pub fn job_id(&self) -> &str {
        &self.job_id
    }

    /// The status in the service's own words. Empty if this poll gave none.
    pub fn status(&self) -> &str {
        &self.status
    }

    /// Why this poll failed, if it did.
    pub fn error(&self) -> Option<&str> {
        self.error.as_deref()
    }

    /// The time since the job was queued.
    pub fn elapsed(&self) -> Duration {
        self.elapsed
    }
}
