//! Ctrl-C and SIGTERM.

use std::io;

/// Completes when the process is interrupted: by Ctrl-C or, on Unix, by SIGTERM.
///
/// The handlers are in place when this returns, so no signal slips in before the first poll.
#[cfg(unix)]
pub fn interrupted() -> io::Result<impl Future<Output = ()> + Send> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move { _ = crate::io::runtime::until(interrupt.recv(), terminate.recv()).await })
}

/// As on Unix, for Ctrl-C alone.
#[cfg(windows)]
pub fn interrupted() -> io::Result<impl Future<Output = ()> + Send> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { _ = interrupt.recv().await })
}
