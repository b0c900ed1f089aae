//! The host's settings.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use super::instances::Instances;
use crate::web::Fetcher;

const DEFAULT_INSTANCES: usize = 8;

/// How Chromium is run. Give it to [`browser_group`](crate::builtins::browser_group),
/// or to [`Web::with_browser`](crate::web::Web::with_browser).
///
/// Each conversation gets its own process and profile at its first call, and they end with its
/// [`Session`](crate::Session). Every connection of a page passes the [`Fetcher`]'s address guard.
#[derive(Clone, Debug)]
#[must_use]
pub struct Browser {
    pub(super) program: Option<PathBuf>,
    pub(super) fetcher: Fetcher,
    pub(super) download_dir: Option<PathBuf>,
    pub(super) timeout: Duration,
    pub(super) idle_timeout: Duration,
    pub(super) max_bytes: u64,
    pub(crate) max_content_chars: usize,
    pub(super) viewport: (u32, u32),
    pub(super) instances: Arc<Instances>,
    /// Tells the Chromiums apart where one conversation has several groups of browser tools.
    pub(super) id: u64,
}

impl Default for Browser {
    fn default() -> Self {
        Self::new()
    }
}

impl Browser {
    /// A browser for the public internet that saves no files. Nothing is started yet.
    pub fn new() -> Self {
        Self {
            program: None,
            fetcher: Fetcher::new(),
            download_dir: None,
            timeout: Duration::from_secs(30),
            idle_timeout: Duration::from_secs(15 * 60),
            max_bytes: 100_000_000,
            max_content_chars: 20_000,
            viewport: (1280, 800),
            instances: Instances::new(DEFAULT_INSTANCES),
            id: 0,
        }
    }

    /// Sets the program. By default it is the one that the variable `CHROME` names, or else
    /// Chrome, Chromium or Edge from `PATH` or from where they are usually installed.
    pub fn with_program(mut self, program: impl Into<PathBuf>) -> Self {
        self.program = Some(program.into());
        self
    }

    /// Sets the fetcher whose allowed hosts pages may reach, and whose size limit holds for a
    /// rendered document. The default is [`Fetcher::new`]. The browser does not use its proxy.
    pub fn with_fetcher(mut self, fetcher: Fetcher) -> Self {
        self.fetcher = fetcher;
        self
    }

    /// Sets the folder for downloads and saved screenshots, which is made when it is needed. By
    /// default there is none, and saving fails. No file in it is ever replaced.
    pub fn with_download_dir(mut self, dir: impl Into<PathBuf>) -> Self {
        self.download_dir = Some(dir.into());
        self
    }

    /// Sets the time for one action, beside any wait for an element. The default is 30 seconds; a
    /// slower action fails, and its script or page load is stopped.
    pub fn with_timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// Sets how long an unused Chromium stays. The default is 15 minutes; then it is closed, with
    /// its page and cookies.
    pub fn with_idle_timeout(mut self, timeout: Duration) -> Self {
        self.idle_timeout = timeout;
        self
    }

    /// Sets the most bytes that one action may receive, and that a download may have. The default
    /// is 100,000,000; beyond it the action fails with `too_large`.
    pub fn with_max_transfer_bytes(mut self, bytes: u64) -> Self {
        self.max_bytes = bytes;
        self
    }

    /// Sets how many characters of pages or of a script's value one call shows, at least 1. The
    /// default is 20,000; the model is told that there is more.
    pub fn with_max_content_chars(mut self, chars: usize) -> Self {
        self.max_content_chars = chars.max(1);
        self
    }

    /// Sets the window's size in pixels, each side from 100 to 4,000; any other counts as the
    /// nearest of those. The default is 1280 by 800.
    pub fn with_viewport(mut self, width: u32, height: u32) -> Self {
        self.viewport = (width.clamp(100, 4000), height.clamp(100, 4000));
        self
    }

    /// Sets how many conversations can have a Chromium at once. The default is 8; the next one
    /// waits for an action's time, and then gets a `browser_busy` error. A served agent's
    /// conversation whose tasks have all ended gives its Chromium up instead.
    pub fn with_max_instances(mut self, instances: usize) -> Self {
        self.instances = Instances::new(instances);
        self
    }

    /// These settings with Chromiums of their own, so that a clone with other allowed hosts never
    /// gets a process that was started under this one's guard.
    pub(crate) fn distinct(mut self) -> Self {
        static GROUPS: AtomicU64 = AtomicU64::new(1);
        self.id = GROUPS.fetch_add(1, Ordering::Relaxed);
        self
    }
}
