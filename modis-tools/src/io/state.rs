//! The user's state folder, for what must outlast a run and is no part of a project.

use std::io;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;

/// Our own folder in it, by the platform's convention. It may not exist yet.
pub(crate) fn folder() -> io::Result<PathBuf> {
    let folders = etcetera::base_strategy::choose_native_strategy().map_err(io::Error::other)?;
    Ok(folders.state_dir().unwrap_or_else(|| folders.data_dir()).join("modis"))
}

/// Makes a folder, and any that it lies in, for this user alone.
pub(crate) fn create_private_folder(path: &Path) -> io::Result<()> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}
