//! Changes to files, gathered in memory under a lock and then handed to [`commit`] together.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs::{File, TryLockError};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use super::commit::{Change, commit};
use super::journal::{self, Journal};
use super::root::Location;
use super::{FileError, Root};
use crate::io::net::Secrets;
use crate::io::{lock, read};
use crate::process::ShellPolicy;

const MAX_FILE_BYTES: u64 = 64 << 20;
const MAX_TOTAL_BYTES: usize = 256 << 20;
const LOCK_WAIT: Duration = Duration::from_secs(30);

/// Orders the changes of this process, whose roots may lie inside one another.
static CHANGING: Mutex<()> = Mutex::new(());

/// Later steps see the effect of earlier ones. Dropped without [`Self::commit`], it has none.
pub(super) struct Transaction<'a> {
    root: &'a Root,
    changes: BTreeMap<Location, Change>,
    _locks: (Option<File>, MutexGuard<'static, ()>),
}

impl<'a> Transaction<'a> {
    pub(super) fn begin(root: &'a Root) -> Result<Self, FileError> {
        let locks = (lock_folder(root)?, lock(&CHANGING));
        journal::recover(root);
        Ok(Self { root, changes: BTreeMap::new(), _locks: locks })
    }

    /// The file that `path` leads to, if the policy lets it be changed.
    pub(super) fn locate(&self, path: &str) -> Result<Location, FileError> {
        let entry = self.locate_entry(path)?;
        if self.changes.contains_key(&entry) {
            return Ok(entry);
        }
        let target = self.root.locate_alike(path)?;
        self.root.check_writable(&target)?;
        Ok(target)
    }

    /// Like [`Self::locate`], for a file that has to be there.
    pub(super) fn locate_existing(&self, path: &str) -> Result<Location, FileError> {
        let location = self.locate(path)?;
        match self.exists(&location)? {
            true => Ok(location),
            false => Err(self.root.not_found(path, &location)),
        }
    }

    /// Like [`Self::locate`], but if `path` names a link, the link itself.
    pub(super) fn locate_entry(&self, path: &str) -> Result<Location, FileError> {
        let entry = self.root.locate_entry(path)?;
        self.root.check_writable(&entry)?;
        if path.ends_with(std::path::is_separator) {
            return Err(FileError::Invalid(format!("{path} names a folder, not a file")));
        }
        Ok(entry)
    }

    pub(super) fn exists(&self, location: &Location) -> Result<bool, FileError> {
        match self.changes.get(location) {
            Some(change) => Ok(change.content.is_some()),
            None => Ok(self.root.metadata(location)?.is_some()),
        }
    }

    pub(super) fn read(&mut self, location: &Location) -> Result<Vec<u8>, FileError> {
        if let Some(change) = self.changes.get(location) {
            return change.content.clone().ok_or_else(|| FileError::NotFound(location.to_string()));
        }
        let (file, metadata) = self.root.open_file(location)?;
        check_size(location, metadata.len())?;
        let content = read::whole(file, MAX_FILE_BYTES as usize);
        let content = content.map_err(|error| FileError::io(location, error))?;
        let mut change = Change::of(location, Some(metadata));
        change.content = Some(content.clone());
        self.changes.insert(location.clone(), change);
        Ok(content)
    }

    pub(super) fn put(&mut self, location: &Location, content: Vec<u8>) -> Result<(), FileError> {
        check_size(location, content.len() as u64)?;
        let change = self.change(location)?;
        if change.content.as_ref().is_some_and(|old| loses_a_key(old, &content)) {
            return Err(FileError::Conflict(format!(
                "{location} holds a key that was shown as [redacted], and this would overwrite it. \
                 Use edit on the text around it."
            )));
        }
        change.content = Some(content);
        let contents = self.changes.values().filter_map(|change| change.content.as_ref());
        if contents.map(Vec::len).sum::<usize>() > MAX_TOTAL_BYTES {
            let limit = MAX_TOTAL_BYTES >> 20;
            return Err(FileError::Unsupported(format!("one call changes at most {limit} MiB")));
        }
        Ok(())
    }

    pub(super) fn remove(&mut self, location: &Location) -> Result<(), FileError> {
        if !self.exists(location)? {
            return Err(self.root.not_found(&location.to_string(), location));
        }
        self.change(location)?.content = None;
        Ok(())
    }

    /// Moves a file, with its permissions, to a place that is free.
    pub(super) fn rename(&mut self, from: &Location, to: &Location) -> Result<(), FileError> {
        let content = self.read(from)?;
        self.remove(from)?;
        self.put(to, content)?;
        self.change(to)?.attributes_from = self.change(from)?.attributes_from.take();
        Ok(())
    }

    pub(super) fn commit(self) -> Result<(), FileError> {
        commit(self.root, &self.changes)
    }

    fn change(&mut self, location: &Location) -> Result<&mut Change, FileError> {
        Ok(match self.changes.entry(location.clone()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let before = self.root.metadata(location)?;
                if let Some(metadata) = before.as_ref().filter(|found| !found.is_symlink()) {
                    location.expect_file(metadata)?;
                }
                entry.insert(Change::of(location, before))
            }
        })
    }
}

/// Settles any change under the policy's root that a kill cut short.
pub(crate) fn recover(policy: &ShellPolicy) {
    if let Some(root) = Root::open(policy).ok().filter(|it| !Journal::abandoned(it).is_empty()) {
        drop(Transaction::begin(&root));
    }
}

/// Whether `new` has the mark that stood for a key of `old` when a model read it.
fn loses_a_key(old: &[u8], new: &[u8]) -> bool {
    let marks = |bytes: &[u8]| memchr::memmem::find_iter(bytes, "[redacted]").count();
    let keys = |bytes| {
        marks(Secrets::held().hide(&String::from_utf8_lossy(bytes)).as_bytes())
            .saturating_sub(marks(bytes))
    };
    marks(new) > marks(old) && keys(new) < keys(old)
}

pub(super) fn check_size(location: &Location, bytes: u64) -> Result<(), FileError> {
    if bytes > MAX_FILE_BYTES {
        return Err(FileError::Unsupported(format!(
            "{location} is too large to change: the limit is {} MiB, before and after",
            MAX_FILE_BYTES >> 20
        )));
    }
    Ok(())
}

/// Keeps out other processes that work in the same root. Where a folder cannot be locked (Windows,
/// some network drives), the check just before each file is replaced has to do.
fn lock_folder(root: &Root) -> Result<Option<File>, FileError> {
    let Ok(folder) = root.dir().open(".").map(cap_std::fs::File::into_std) else { return Ok(None) };
    let deadline = Instant::now() + LOCK_WAIT;
    loop {
        match folder.try_lock() {
            Ok(()) => return Ok(Some(folder)),
            Err(TryLockError::Error(_)) => return Ok(None),
            Err(TryLockError::WouldBlock) if Instant::now() < deadline => {
                std::thread::sleep(Duration::from_millis(2));
            }
            Err(TryLockError::WouldBlock) => {
                let problem = format!("another call has kept the root locked for {LOCK_WAIT:?}");
                return Err(FileError::Conflict(problem));
            }
        }
    }
}
