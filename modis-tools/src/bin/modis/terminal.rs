//! The person at the terminal: notes for them, and their Ctrl-C.

use std::fmt::Display;
use std::io::{self, Write};

pub(crate) use modis_tools::__private::{printable, shortened};
use modis_tools::{Progress, Session};

/// The exit code after an interruption, as shells give it.
pub(crate) const INTERRUPTED: u8 = 130;

/// Writes a line to stderr. It may quote a model or a server, so it cannot steer the terminal.
pub(crate) fn note(line: impl Display) {
    let _ = writeln!(io::stderr(), "{}", printable(&line.to_string()));
}

pub(crate) fn how_far(progress: &Progress) -> String {
    let total = progress.total().map(|total| format!("/{total}")).unwrap_or_default();
    let done = (progress.done() * 100.0).round() / 100.0;
    format!("{done}{total} {}", progress.message().unwrap_or_default())
}

/// Cancels the session on Ctrl-C or SIGTERM, which ends its calls and all their processes.
///
/// The handlers are in place when this returns, so no signal can slip in before the first call.
pub(crate) fn cancel_on_interrupt(session: &Session) -> io::Result<()> {
    let (interruption, session) = (modis_tools::server::interrupted()?, session.clone());
    tokio::spawn(async move {
        interruption.await;
        session.cancel();
    });
    Ok(())
}
