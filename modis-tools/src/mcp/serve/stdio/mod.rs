//! Keeps stdin and stdout for the protocol alone.
//!
//! The server works on private copies of the two. For the rest of the process and its children,
//! stdout leads to stderr and stdin is empty, so a stray `println!` breaks nothing. The
//! `transport` reads and writes the messages.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;
mod transport;

use std::fs::File;
use std::io::{self, Write};

use self::transport::Streams;
use crate::mcp::lines::{Input, Output};

/// The real stdin and stdout, which the process gets back when this is dropped.
pub(super) struct Restore(Option<(File, File)>);

pub(super) fn take_over() -> io::Result<(Streams, Restore)> {
    let (stdin, stdout) = (platform::copy(io::stdin())?, platform::copy(io::stdout())?);
    let (input, output) = (stdin.try_clone()?, stdout.try_clone()?);
    let restore = Restore(Some((stdin, stdout)));
    platform::install(File::open(platform::NULL_DEVICE)?, platform::copy(io::stderr())?)?;
    Ok((Streams::new(platform::reader(input)?, platform::writer(output)?), restore))
}

impl Drop for Restore {
    fn drop(&mut self) {
        // Half a line that a tool printed may still be in the buffer.
        _ = io::stdout().flush();
        if let Some((stdin, stdout)) = self.0.take() {
            _ = platform::install(stdin, stdout);
        }
    }
}
