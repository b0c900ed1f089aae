//! Limits on what a process may consume.

use std::time::Duration;

/// Limits on each process that a command starts. There are none by default.
///
/// Linux applies all three, macOS the limits on CPU time and file size, and Windows none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ResourceLimits {
    pub(super) memory: Option<u64>,
    pub(super) cpu_seconds: Option<u64>,
    pub(super) file_size: Option<u64>,
}

impl ResourceLimits {
    /// No limits.
    pub fn new() -> Self {
        Self::default()
    }

    /// Limits private writable memory, in bytes. Beyond it, allocations fail.
    ///
    /// Address space that is only reserved does not count, so Node.js, Go and Java still start.
    #[must_use]
    pub fn with_memory(mut self, bytes: u64) -> Self {
        self.memory = Some(bytes);
        self
    }

    /// Limits processor time, rounded up to whole seconds. Beyond it, the process is killed.
    #[must_use]
    pub fn with_cpu_time(mut self, time: Duration) -> Self {
        self.cpu_seconds = Some((time.as_secs_f64().ceil() as u64).max(1));
        self
    }

    /// Limits the size of each file written, in bytes. A write beyond it ends the process, or
    /// fails if the process ignores `SIGXFSZ`.
    #[must_use]
    pub fn with_file_size(mut self, bytes: u64) -> Self {
        self.file_size = Some(bytes);
        self
    }
}
