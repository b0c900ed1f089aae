//! What outlives the process: the conversation and the notebook.
//!
//! A run does not hold its tools' state. Both go in one file, so that they cannot get out of step.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use modis_tools::agent::Run;
use serde::Deserialize;
use serde_json::json;

use crate::notebook::Notebook;

#[derive(Default, Deserialize)]
struct State {
    notes: Notebook,
    run: Option<Run>,
}

pub(crate) struct Store {
    path: PathBuf,
    notebook: Arc<Notebook>,
    /// Held until the process ends: two processes that resumed one run would both run its calls.
    _lock: File,
}

impl Store {
    /// Takes the folder for this process, and gives its conversation if it has one.
    pub(crate) fn open(dir: &Path) -> Result<(Self, Option<Run>)> {
        fs::create_dir_all(dir).with_context(|| format!("cannot create {}", dir.display()))?;
        let lock = File::create(dir.join("lock"))?;
        lock.try_lock().with_context(|| format!("another assistant is using {}", dir.display()))?;

        let path = dir.join("state.json");
        let state = read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok((Self { path, notebook: Arc::new(state.notes), _lock: lock }, state.run))
    }

    pub(crate) fn notebook(&self) -> Arc<Notebook> {
        Arc::clone(&self.notebook)
    }

    /// Replaces the file in one step, so that a crash leaves the old state or the new.
    pub(crate) fn save(&self, run: &Run) -> Result<()> {
        let partial = self.path.with_extension("partial");
        fs::write(&partial, json!({"notes": *self.notebook, "run": run}).to_string())?;
        Ok(fs::rename(partial, &self.path)?)
    }
}

fn read(path: &Path) -> Result<State> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(State::default()),
        bytes => Ok(serde_json::from_slice(&bytes?)?),
    }
}
