//! On Windows a new file takes its access rights from its folder.

use std::fs::File;
use std::io;

use cap_std::fs::{Dir, OpenOptions};

pub(crate) fn create(dir: &Dir, name: &str, _is_private: bool) -> io::Result<File> {
    Ok(dir.open_with(name, OpenOptions::new().write(true).create_new(true))?.into_std())
}

pub(crate) fn copy(from: &File, to: &File) -> io::Result<()> {
    to.set_permissions(from.metadata()?.permissions())
}
