//! The standard streams on Windows.
#![allow(unsafe_code, reason = "std has no way to set a standard handle")]

use std::fs::File;
use std::io;
use std::os::windows::io::{AsHandle, IntoRawHandle, RawHandle};

use super::{Input, Output};

pub(super) const NULL_DEVICE: &str = "NUL";

const STD_INPUT_HANDLE: u32 = (-10_i32).cast_unsigned();
const STD_OUTPUT_HANDLE: u32 = (-11_i32).cast_unsigned();

#[link(name = "kernel32")]
unsafe extern "system" {
    fn SetStdHandle(which: u32, handle: RawHandle) -> i32;
}

pub(super) fn copy(stream: impl AsHandle) -> io::Result<File> {
    stream.as_handle().try_clone_to_owned().map(File::from)
}

/// Makes these the process's stdin and stdout. Those that they replace stay open, since another
/// thread may be using them.
pub(super) fn install(stdin: File, stdout: File) -> io::Result<()> {
    for (which, file) in [(STD_INPUT_HANDLE, stdin), (STD_OUTPUT_HANDLE, stdout)] {
        // SAFETY: the handle is open, and is given up here, so it is never closed.
        if unsafe { SetStdHandle(which, file.into_raw_handle()) } == 0 {
            return Err(io::Error::last_os_error());
        }
    }
    Ok(())
}

#[allow(clippy::unnecessary_wraps, reason = "it can fail on Unix")]
pub(super) fn reader(file: File) -> io::Result<Input> {
    Ok(Box::new(tokio::fs::File::from_std(file)))
}

#[allow(clippy::unnecessary_wraps, reason = "it can fail on Unix")]
pub(super) fn writer(file: File) -> io::Result<Output> {
    Ok(Box::new(tokio::fs::File::from_std(file)))
}
