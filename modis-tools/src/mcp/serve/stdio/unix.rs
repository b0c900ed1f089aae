//! The standard streams on Unix.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;

use tokio::net::unix::pipe::{Receiver, Sender};

use super::{Input, Output};

pub(super) const NULL_DEVICE: &str = "/dev/null";

pub(super) fn copy(stream: impl AsFd) -> io::Result<File> {
    stream.as_fd().try_clone_to_owned().map(File::from)
}

/// Makes these the process's stdin and stdout. They block, as programs expect of those.
pub(super) fn install(stdin: File, stdout: File) -> io::Result<()> {
    for stream in [&stdin, &stdout].into_iter().filter(|stream| is_pollable(stream)) {
        rustix::io::ioctl_fionbio(stream, false)?;
    }
    rustix::stdio::dup2_stdin(stdin)?;
    Ok(rustix::stdio::dup2_stdout(stdout)?)
}

pub(super) fn reader(file: File) -> io::Result<Input> {
    if !is_pollable(&file) {
        return Ok(Box::new(tokio::fs::File::from_std(file)));
    }
    rustix::io::ioctl_fionbio(&file, true)?;
    Ok(Box::new(Receiver::from_file_unchecked(file)?))
}

pub(super) fn writer(file: File) -> io::Result<Output> {
    if !is_pollable(&file) {
        return Ok(Box::new(tokio::fs::File::from_std(file)));
    }
    rustix::io::ioctl_fionbio(&file, true)?;
    Ok(Box::new(Sender::from_file_unchecked(file)?))
}

/// Hosts give pipes or, under Node, sockets. Polling those spares two thread switches a message.
/// After `2>&1` the mode would be stderr's too, whose writers expect it to block.
fn is_pollable(file: &File) -> bool {
    let identity = |fd| rustix::fs::fstat(fd).ok().map(|stat| (stat.st_dev, stat.st_ino));
    let kind = file.metadata().map(|metadata| metadata.file_type());
    kind.is_ok_and(|kind| kind.is_fifo() || kind.is_socket())
        && identity(file.as_fd()) != identity(rustix::stdio::stderr())
}
