//! [`Media`]: several styles, and the host's settings.

use std::error::Error;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::style::{Operation, Service};
use super::transport::{self, Transport};
use super::{JobProgress, MediaStyle, MediaStyleError, TransportRequest, TransportResponse};

pub(super) type Listener = Arc<dyn Fn(&JobProgress) + Send + Sync>;

/// Makes images, video, speech and transcripts through the services that its styles describe.
///
/// Clones are cheap, and share connections.
#[doc = include_str!("rules.md")]
#[derive(Clone)]
#[must_use]
pub struct Media {
    services: Arc<[Service]>,
    pub(super) settings: Settings,
}

#[derive(Clone)]
pub(super) struct Settings {
    pub(super) root: Option<PathBuf>,
    pub(super) input_origins: Vec<String>,
    pub(super) output_dir: Option<PathBuf>,
    pub(super) downloads: bool,
    pub(super) max_input_bytes: usize,
    pub(super) max_result_bytes: usize,
    pub(super) request_timeout: Duration,
    pub(super) transport: Transport,
    pub(super) listeners: Vec<Listener>,
}

impl Media {
    /// Each verb goes to the first of `styles` that declares it, passing over one whose vendor is
    /// ending that verb. Their variables are read now.
    ///
    /// # Errors
    /// A variable is not set, or its value does not fit where it is used.
    pub fn new(styles: impl IntoIterator<Item = MediaStyle>) -> Result<Self, MediaStyleError> {
        let services = styles.into_iter().map(|style| style.resolve());
        let settings = Settings {
            root: None,
            input_origins: Vec::new(),
            output_dir: None,
            downloads: false,
            max_input_bytes: 64 << 20,
            max_result_bytes: 64 << 20,
            request_timeout: Duration::from_secs(300),
            transport: transport::standard(),
            listeners: Vec::new(),
        };
        Ok(Self { services: services.collect::<Result<_, _>>()?, settings })
    }

    /// Lets inputs name media files under this folder, where relative paths start. By default no
    /// local file is read.
    pub fn with_root(mut self, root: impl Into<PathBuf>) -> Self {
        self.settings.root = Some(root.into());
        self
    }

    /// Lets an input be fetched from this origin, such as `https://files.example`, for a service
    /// that takes uploads but no links. By default such a URL is refused.
    pub fn allow_input_origin(mut self, origin: impl Into<String>) -> Self {
        self.settings.input_origins.push(origin.into());
        self
    }

    /// Saves bytes in this folder, under new names. By default they stay in memory.
    pub fn with_output_dir(mut self, dir: impl Into<PathBuf>) -> Self {
        self.settings.output_dir = Some(dir.into());
        self
    }

    /// Fetches results that are URLs, and treats them as bytes. Off by default.
    pub fn with_downloads(mut self, downloads: bool) -> Self {
        self.settings.downloads = downloads;
        self
    }

    /// Limits the bytes of all the files that one call uploads. The default is 64 MiB. More is an
    /// error, and nothing is started.
    pub fn with_max_input_bytes(mut self, bytes: usize) -> Self {
        self.settings.max_input_bytes = bytes;
        self
    }

    /// Limits the bytes of all the files in one result. The default is 64 MiB. More is an error,
    /// except that a download which does not fit stays a URL.
    pub fn with_max_result_bytes(mut self, bytes: usize) -> Self {
        self.settings.max_result_bytes = bytes;
        self
    }

    /// Limits each HTTP request, after which it has failed. The default is five minutes. A style
    /// sets the limit for a whole queued job.
    pub fn with_request_timeout(mut self, timeout: Duration) -> Self {
        self.settings.request_timeout = timeout;
        self
    }

    /// Sends every request through `send`, which must not follow redirects or repeat a request.
    /// Time limits, and the choice of which headers go where, still apply.
    pub fn with_transport<F>(
        mut self,
        send: impl Fn(TransportRequest) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<TransportResponse, Box<dyn Error + Send + Sync>>>,
        F: Send + 'static,
    {
        self.settings.transport = transport::custom(send);
        self
    }

    /// Calls `listener` after every poll of every job.
    pub fn on_progress(mut self, listener: impl Fn(&JobProgress) + Send + Sync + 'static) -> Self {
        self.settings.listeners.push(Arc::new(listener));
        self
    }

    /// The verbs that the styles declare, in alphabetical order.
    pub fn verbs(&self) -> Vec<&str> {
        let declared = self.services.iter().flat_map(|service| service.operations.keys());
        let mut verbs: Vec<_> = declared.map(String::as_str).collect();
        verbs.sort_unstable();
        verbs.dedup();
        verbs
    }

    pub(super) fn find(&self, verb: &str) -> Option<(&Service, &Operation)> {
        let services = self.services.iter();
        let able = services.filter_map(|service| Some((service, service.operations.get(verb)?)));
        able.min_by_key(|(service, operation)| service.replacement(operation).is_some())
    }
}

impl fmt::Debug for Media {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Media").field("verbs", &self.verbs()).finish_non_exhaustive()
    }
}
