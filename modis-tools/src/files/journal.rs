//! Lets the next start finish or undo a change to several files that a kill cut short.
//!
//! A journal lies in the user's state folder, out of a model's reach, and is locked while its
//! writer lives. It is a line of JSON for each stage that the change has reached.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::SystemTime;

use cap_fs_ext::DirExt;
use cap_std::fs::Metadata;
use serde::{Deserialize, Serialize};

use super::Root;
use crate::io::{private, state};

static FOLDER: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    Some(state::folder().ok()?.join("journals")).inspect(|folder| private::keep(folder))
});

/// A file's size and time, by which a later change to it shows.
pub(super) type Stamp = (u64, Option<SystemTime>);

pub(super) fn stamp(metadata: &Metadata) -> Stamp {
    (metadata.len(), metadata.modified().ok().map(|time| time.into_std()))
}

#[derive(Deserialize, Serialize)]
pub(super) enum Stage {
    /// Temporary files and `new_folders` are being made. Each file comes with whether it exists.
    Staging { root: PathBuf, id: String, files: Vec<(PathBuf, bool)>, new_folders: Vec<PathBuf> },
    /// The files are being replaced by these, or removed.
    Swapping(Vec<Option<Stamp>>),
    /// Only the old files' second names are left to remove.
    Whole,
}

/// The names of one file's new content and of its old, while a change is under way.
pub(super) fn temporary_names(id: &str, position: usize) -> [String; 2] {
    ["new", "old"].map(|which| format!(".modis-{id}-{position}-{which}.tmp"))
}

pub(super) struct Journal {
    file: File,
    path: PathBuf,
}

impl Journal {
    pub(super) fn create(id: &str) -> io::Result<Self> {
        let folder = FOLDER.as_ref().ok_or_else(|| io::Error::other("the user has no home"))?;
        state::create_private_folder(folder)?;
        let path = folder.join(id);
        let file = File::create_new(&path)?;
        file.lock()?;
        Ok(Self { file, path })
    }

    pub(super) fn record(&mut self, stage: &Stage) -> io::Result<()> {
        self.file.write_all((serde_json::to_string(stage)? + "\n").as_bytes())?;
        self.file.sync_data()
    }

    pub(super) fn remove(self) {
        let _ = fs::remove_file(&self.path);
    }

    /// The journals of `root` whose writers have died, each with its whole lines.
    pub(super) fn abandoned(root: &Root) -> Vec<(Self, Vec<Stage>)> {
        let entries = FOLDER.iter().flat_map(fs::read_dir).flatten().flatten();
        let open = |path: PathBuf| {
            let file = File::open(&path).ok().filter(|file| file.try_lock().is_ok())?;
            let stages = serde_json::Deserializer::from_reader(io::BufReader::new(&file));
            let stages: Vec<Stage> = stages.into_iter().map_while(Result::ok).collect();
            let is_ours =
                matches!(stages.first()?, Stage::Staging { root: it, .. } if it == root.path());
            (is_ours && path.exists()).then_some((Self { file, path }, stages))
        };
        entries.filter_map(|entry| open(entry.path())).collect()
    }
}

/// Settles each change in `root` that was cut short. The caller holds the root's lock.
pub(super) fn recover(root: &Root) {
    for (journal, stages) in Journal::abandoned(root) {
        match settle(root, &stages) {
            Ok(()) => journal.remove(),
            Err(error) => tracing::warn!(%error, "a patch that was cut short is not yet undone"),
        }
    }
}

fn settle(root: &Root, stages: &[Stage]) -> io::Result<()> {
    let Some(Stage::Staging { id, files, new_folders, .. }) = stages.first() else { return Ok(()) };
    let locate = |path: &Path| root.location_of(&root.path().join(path));
    for (path, _) in files {
        root.check_writable(&locate(path)).map_err(io::Error::other)?;
    }
    for (position, (path, existed)) in files.iter().enumerate() {
        let location = locate(path);
        let Ok(dir) = root.open_parent(&location) else { continue };
        let ([staged, backup], name) = (temporary_names(id, position), location.name());
        let is_there = |name: &str| dir.symlink_metadata(name).is_ok();
        if let [_, Stage::Swapping(stamps)] = stages {
            let now = dir.symlink_metadata(name).ok().as_ref().map(stamp);
            let written = stamps.get(position).copied().flatten();
            // Anything else there is the old file still, or someone's later work.
            let is_ours = now == if is_there(&staged) { None } else { written };
            if is_ours && is_there(&backup) {
                dir.rename(&backup, &dir, name)?;
            } else if is_ours && !existed && now.is_some() {
                dir.remove_file(name)?;
            }
        }
        for leftover in [&backup, &staged].into_iter().filter(|name| is_there(name)) {
            dir.remove_file_or_symlink(leftover)?;
        }
    }
    if !matches!(stages.last(), Some(Stage::Whole)) {
        new_folders.iter().rev().for_each(|folder| drop(root.dir().remove_dir(folder)));
    }
    Ok(())
}
