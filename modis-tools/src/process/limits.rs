//! Limits on what a process may consume.

use std::time::Duration;

/// Limits on each process that a command starts. There are none by default.
///
/// Linux applies all three, macOS the limits on CPU time and file size, and Windows none.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ResourceLimits {
    pub(super) memory: Option<u64>,
    pub(super) cpu_seconds: Option<u64>,
    pub(super) file_size: Option<u64>,
}

impl ResourceLimits {
    pub(crate) fn new() -> Self {
        Self::default()
    }

    /// Limits private writable memory. Address space that is only reserved does not count.
    pub(crate) fn with_memory(mut self, bytes: u64) -> Self {
        self.memory = Some(bytes);
        self
    }

    /// Limits processor time, rounded up to whole seconds.
    pub(crate) fn with_cpu_time(mut self, time: Duration) -> Self {
        self.cpu_seconds = Some((time.as_secs_f64().ceil() as u64).max(1));
        self
    }

    pub(crate) fn with_file_size(mut self, bytes: u64) -> Self {
        self.file_size = Some(bytes);
        self
    }
}
