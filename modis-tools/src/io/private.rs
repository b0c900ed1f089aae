//! The files and folders that belong to the host, in two lists for the whole process.
//!
//! Whatever opens a store or loads a setting names its path here. The file tools and the sandbox
//! then keep a model from it under every policy, whether or not the path exists yet.
#![allow(dead_code, reason = "some features only add to the lists, and some only consult them")]

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{PoisonError, RwLock};

use super::paths::resolve;

/// What a model may neither read nor change.
pub(crate) static PRIVATE: Paths = Paths::new();
/// What a model may read but not change, since it steers the host.
pub(crate) static LOADED: Paths = Paths::new();

/// Closes a file, or a folder with all that is in it, to the file tools and to sandboxed commands.
///
/// The file tools never open it, not even to look: closing a file drops this process's locks on it.
/// A database's companions, such as `-wal`, are files of their own and need a call each.
pub(crate) fn keep(path: impl AsRef<Path>) {
    PRIVATE.add(path.as_ref());
}

/// Makes a file or a folder that the host loaded read-only to the file tools and to sandboxed
/// commands.
pub(crate) fn protect(path: impl AsRef<Path>) {
    LOADED.add(path.as_ref());
}

/// Whether a path, which is absolute and resolved, was given to [`keep`] or lies in one that was.
pub(crate) fn is_private(path: &Path) -> bool {
    PRIVATE.covering(path).is_some()
}

/// Absolute paths, each both as it was given and as it resolves.
pub(crate) struct Paths(RwLock<BTreeSet<PathBuf>>);

impl Paths {
    const fn new() -> Self {
        Self(RwLock::new(BTreeSet::new()))
    }

    fn add(&self, path: &Path) {
        let Ok(path) = std::path::absolute(path) else { return };
        let both = [resolve(&path), path];
        self.0.write().unwrap_or_else(PoisonError::into_inner).extend(both);
    }

    /// The nearest entry that is `path` or holds it.
    pub(crate) fn covering<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        let paths = self.0.read().unwrap_or_else(PoisonError::into_inner);
        path.ancestors().take_while(|_| !paths.is_empty()).find(|part| paths.contains(*part))
    }

    /// The entries that are `folder` or lie in it.
    pub(crate) fn within(&self, folder: &Path) -> Vec<PathBuf> {
        let paths = self.0.read().unwrap_or_else(PoisonError::into_inner);
        let from_there = paths.range(folder.to_owned()..);
        from_there.take_while(|path| path.starts_with(folder)).cloned().collect()
    }
}
