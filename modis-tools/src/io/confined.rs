//! Confinement: from someone else's path to an open file within one folder.
//!
//! There are two steps. [`Folder::locate`] resolves links and `..` and judges the result. Opening
//! then descends from the folder's handle and follows no link at all, so a link that appears in
//! between makes it fail instead of redirecting it.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::ambient_authority;
use cap_std::fs::{Dir, File, Metadata, OpenOptions};

use super::paths::resolve;
use super::private::is_private;

pub(crate) struct Folder {
    pub(crate) dir: Dir,
    /// Free of links.
    pub(crate) path: PathBuf,
}

impl Folder {
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        let path = path.canonicalize()?;
        Ok(Self { dir: Dir::open_ambient_dir(&path, ambient_authority())?, path })
    }

    /// Where `path` leads within the folder, or nothing if it leads outside, whatever is there.
    pub(crate) fn locate(&self, path: &Path) -> Option<PathBuf> {
        Some(resolve(&self.path.join(path)).strip_prefix(&self.path).ok()?.to_owned())
    }

    pub(crate) fn open_folder(&self, located: &Path) -> io::Result<Dir> {
        located.iter().try_fold(self.dir.try_clone()?, |dir, name| dir.open_dir_nofollow(name))
    }

    /// Anything but a regular file is refused unopened, since opening a pipe or a device has effects.
    pub(crate) fn open_file(&self, located: &Path) -> io::Result<File> {
        if is_private(&self.path.join(located)) {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it belongs to the host"));
        }
        let dir = self.open_folder(located.parent().unwrap_or(located))?;
        let name = located.file_name().unwrap_or(OsStr::new("."));
        if !dir.symlink_metadata(name)?.is_file() {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not a regular file"));
        }
        Ok(open_regular(&dir, name)?.0)
    }
}

/// Opens what was a regular file a moment ago, without hanging if it has become a pipe.
pub(crate) fn open_regular(dir: &Dir, name: &OsStr) -> io::Result<(File, Metadata)> {
    let mut options = OpenOptions::new();
    options.read(true).follow(FollowSymlinks::No).nonblock(true);
    let file = dir.open_with(name, &options)?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    Ok((file, metadata))
}
