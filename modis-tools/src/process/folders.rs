//! A conversation's own home and temporary folder.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::{env, io, thread};

const PREFIX: &str = "modis-sandbox-";
/// Locked for as long as its folder is in use.
const LOCK: &str = "lock";

/// They go when this is dropped or, if the host is killed, when the next one starts.
pub(super) struct PrivateFolders {
    pub(super) path: PathBuf,
    pub(super) home: PathBuf,
    pub(super) temporary: PathBuf,
    lock: Option<File>,
}

impl PrivateFolders {
    pub(super) fn new() -> io::Result<Self> {
        static SWEPT: Once = Once::new();
        SWEPT.call_once(|| drop(thread::Builder::new().spawn(remove_abandoned)));

        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let path = builder.prefix(PREFIX).tempdir()?.keep();
        let path = if cfg!(windows) { path } else { path.canonicalize()? };
        let mut made =
            Self { home: path.join("home"), temporary: path.join("tmp"), path, lock: None };
        // It gets its name only once it is locked. Where nothing can be locked, nothing is swept.
        let unnamed = made.path.join("new");
        if made.lock.insert(File::create(&unnamed)?).try_lock().is_ok() {
            fs::rename(unnamed, made.path.join(LOCK))?;
        }
        fs::create_dir(&made.home)?;
        fs::create_dir(&made.temporary)?;
        Ok(made)
    }

    /// A command may have removed them, or the system may have, in a host that runs for weeks.
    pub(super) fn exist(&self) -> bool {
        self.home.is_dir() && self.temporary.is_dir()
    }
}

impl Drop for PrivateFolders {
    fn drop(&mut self) {
        self.lock = None;
        remove(&self.path);
    }
}

/// Whether this is some conversation's folder.
pub(super) fn is_private_folder(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(PREFIX.as_bytes()))
        && path.parent() == env::temp_dir().canonicalize().ok().as_deref()
}

fn remove_abandoned() {
    let entries = env::temp_dir().canonicalize().and_then(fs::read_dir).into_iter().flatten();
    for path in entries.flatten().map(|entry| entry.path()).filter(|it| is_private_folder(it)) {
        #[cfg(unix)]
        if !path.symlink_metadata().is_ok_and(|found| {
            use std::os::unix::fs::MetadataExt;
            found.is_dir() && found.uid() == rustix::process::geteuid().as_raw()
        }) {
            continue;
        }
        if File::open(path.join(LOCK)).is_ok_and(|lock| lock.try_lock().is_ok()) {
            remove(&path);
        }
    }
}

fn remove(folder: &Path) {
    // The lock goes last, so that a removal which is cut short is taken up again.
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    for path in entries.filter(|entry| entry.file_name() != LOCK).map(|entry| entry.path()) {
        if fs::remove_dir_all(&path).is_err() {
            #[cfg(unix)]
            open_up(&path);
        }
    }
    let _ = fs::remove_dir_all(folder);
}

/// Makes folders writable, which those in Go's cache, for one, are not.
#[cfg(unix)]
fn open_up(top: &Path) {
    let mut waiting = vec![top.to_owned()];
    while let Some(path) = waiting.pop() {
        if path.symlink_metadata().is_ok_and(|found| found.is_dir()) {
            let _ = fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o700));
            waiting.extend(fs::read_dir(path).into_iter().flatten().flatten().map(|it| it.path()));
        }
    }
}
