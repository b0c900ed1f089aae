//! The output folder, and work on files off the runtime's threads.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::engine::Settings;
use super::{MediaError, MediaErrorKind};
use crate::io::runtime::handle;

/// Makes the output folder, so that a wrong one shows before anything is paid for.
pub(super) async fn prepare_folder(settings: &Settings) -> Result<(), MediaError> {
    let Some(folder) = &settings.output_dir else { return Ok(()) };
    let owned = folder.clone();
    blocking(move || fs::create_dir_all(owned)).await.map_err(|error| {
        let message = format!("the output folder {} cannot be made: {error}", folder.display());
        MediaError::new(MediaErrorKind::Output, message)
    })
}

/// Writes a new file. Neither a model nor a service has a say in its name.
pub(super) fn save(
    folder: &Path,
    stem: &str,
    extension: &str,
    bytes: &[u8],
) -> io::Result<PathBuf> {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    let mut number = 1_u32;
    loop {
        let path = std::path::absolute(folder.join(format!("{stem}-{now}-{number}.{extension}")))?;
        match File::create_new(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
            created => {
                let written = created?.write_all(bytes);
                if written.is_err() {
                    let _ = fs::remove_file(&path);
                }
                return written.map(|()| path);
            }
        }
    }
}

pub(super) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    handle().spawn_blocking(work).await.map_err(io::Error::other)?
}
