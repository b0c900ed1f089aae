//! The conversation's file, which one process holds at a time.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use modis_tools::agent::Run;

pub(crate) struct Store {
    path: PathBuf,
    /// Two processes that resumed one run would both run its calls.
    _lock: File,
}

impl Store {
    pub(crate) fn open(dir: &Path) -> Result<Self> {
        fs::create_dir_all(dir).with_context(|| format!("cannot create {}", dir.display()))?;
        let lock = File::create(dir.join("lock"))?;
        lock.try_lock().with_context(|| format!("another assistant is using {}", dir.display()))?;
        Ok(Self { path: dir.join("state.json"), _lock: lock })
    }

    pub(crate) fn load(&self) -> Result<Option<Run>> {
        let read = || match fs::read(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => anyhow::Ok(None),
            bytes => Ok(Some(serde_json::from_slice(&bytes?)?)),
        };
        read().with_context(|| format!("cannot read {}", self.path.display()))
    }

    /// Replaces the file in one step, so that a crash leaves the old run or the new.
    pub(crate) fn save(&self, run: &Run) -> Result<()> {
        let partial = self.path.with_extension("partial");
        fs::write(&partial, serde_json::to_vec(run)?)?;
        Ok(fs::rename(partial, &self.path)?)
    }
}
