//! Where the `modis` command keeps an agent's tasks by default. It is no part of the API.
//!
//! Each root and agent name has a folder under the user's state folder, away from what the agent's
//! tools work on. Release 0.1 kept its store in the current folder, from where it is copied once.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

pub use super::sql::has_password;
use super::sql::{side_files, upgrade_copy};
use super::{StoreError, TaskStore};
use crate::io::digest::sha256_hex;
use crate::io::{private, state};

const OLD_STORE: &str = "modis-tasks.db";
const MAX_LABEL_CHARS: usize = 32;

/// An agent's default store, which this process has to itself until this is dropped.
#[derive(Debug)]
pub struct Home {
    /// The store.
    pub store: TaskStore,
    /// What to tell the user: where it is, and what became of an old one.
    pub notes: Vec<String>,
    _lock: File,
}

/// Keeps the model's tools from every default store, and from an old one in the current folder.
///
/// Call it before a store is opened: it looks into that file, which drops this process's locks on it.
pub fn keep_private() {
    if let Ok(stores) = stores() {
        private::keep(stores);
    }
    if is_sqlite(Path::new(OLD_STORE)) {
        side_files(Path::new(OLD_STORE)).iter().for_each(private::keep);
    }
}

/// Opens the store of the agent with this name that works in `root`.
///
/// # Errors
/// Another process serves it, the state folder cannot be written, or an old store cannot be copied.
pub async fn open(root: &Path, agent: &str) -> Result<Home, StoreError> {
    let advise = |location: String| {
        move |cause: io::Error| StoreError::Open {
            location,
            reason: format!("{cause}. Name another with --store or MODIS_STORE"),
        }
    };
    let folder = folder_of(root, agent).map_err(advise("in the state folder".to_owned()))?;
    let file = folder.join("tasks.db");
    let location = format!("`{}`", file.display());
    let lock = lock(&folder).map_err(advise(location.clone()))?;

    let mut notes = vec![format!("Tasks are kept in {}", file.display())];
    if !file.exists() && is_sqlite(Path::new(OLD_STORE)) {
        let adopted = adopt(&file)
            .map_err(|cause| io::Error::other(format!("cannot copy {OLD_STORE} there: {cause}")));
        notes.extend(adopted.map_err(advise(location))?);
    }
    Ok(Home { store: TaskStore::sqlite(file).await?, notes, _lock: lock })
}

fn stores() -> io::Result<PathBuf> {
    Ok(state::folder()?.join("tasks"))
}

/// The words in its name are for people. The digest is what tells two apart, and must never change.
fn folder_of(root: &Path, agent: &str) -> io::Result<PathBuf> {
    let root = fs::canonicalize(root)?;
    let label = |text: &str| -> String {
        text.chars().filter(char::is_ascii_alphanumeric).take(MAX_LABEL_CHARS).collect()
    };
    let project = label(&root.file_name().unwrap_or_default().to_string_lossy());
    Ok(stores()?.join(format!("{}-{project}-{}", label(agent), digest(&root, agent))))
}

fn digest(path: &Path, name: &str) -> String {
    sha256_hex(&[path.as_os_str().as_encoded_bytes(), name.as_bytes()].join(&0))[..16].to_owned()
}

/// The lock is on a file of its own, so that a backup can read the store meanwhile.
fn lock(folder: &Path) -> io::Result<File> {
    state::create_private_folder(folder)?;
    let file = File::create(folder.join("lock"))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::Error(error)) => Err(error),
        Err(TryLockError::WouldBlock) => Err(io::Error::other(
            "another process serves an agent of this --name and --root from it",
        )),
    }
}

fn is_sqlite(path: &Path) -> bool {
    let mut start = [0; 16];
    // Opening a pipe of that name would wait for ever.
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && &start == b"SQLite format 3\0"
}

/// Copies the old store to `file`, which appears whole or not at all, and says so. Its tasks go to one
/// agent only, or another would run them again and show them to its own callers.
fn adopt(file: &Path) -> io::Result<Option<String>> {
    let (old, stores) = (fs::canonicalize(OLD_STORE)?, stores()?);
    let turn = File::create(stores.join("copying"))?;
    turn.lock()?;
    let (record, ours) = (stores.join(format!("copied-{}", digest(&old, ""))), file.as_os_str());
    if fs::read(&record).is_ok_and(|taker| taker != ours.as_encoded_bytes()) {
        return Ok(Some(format!("{OLD_STORE} is not used: its tasks went to another agent")));
    }
    #[cfg(unix)]
    if rustix::process::fcntl_getlk(
        File::open(&old)?,
        &rustix::process::FlockType::WriteLock.into(),
    )?
    .is_some()
    {
        return Err(io::Error::other("another process has it open, so stop that first"));
    }

    // SQLite is shown only the copy, since it would change the original even to read it.
    let copy = file.with_extension("part");
    let remove_copy = || side_files(&copy).iter().for_each(|file| _ = fs::remove_file(file));
    remove_copy();
    for (from, to) in side_files(&old).iter().zip(side_files(&copy)).filter(|(it, _)| it.is_file())
    {
        io::copy(&mut File::open(from)?, &mut super::sql::private_file().open(to)?)?;
    }
    if !upgrade_copy(&copy).map_err(io::Error::other)? {
        remove_copy();
        return Ok(Some(format!("{OLD_STORE} is not used: it is no sound store of release 0.1")));
    }
    fs::write(record, ours.as_encoded_bytes())?;
    File::options().write(true).open(&copy)?.sync_all()?;
    // A log that a deleted store left would be taken for this one's.
    side_files(file).iter().for_each(|file| _ = fs::remove_file(file));
    fs::rename(copy, file)?;
    Ok(Some(format!(
        "The tasks of {} were copied there. That file is now only a backup, which the model cannot read",
        old.display()
    )))
}
