//! Puts a set of changes on disk, all or none.
//!
//! First every new content is written to a temporary file beside its target, which is where a
//! full disk shows. Then the files are swapped in by renaming, each old one kept under a second
//! name. Undoing therefore writes no data, and a reader sees each file whole, old or new.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, Metadata, OpenOptions};

use super::journal::{Journal, Stage, Stamp, stamp, temporary_names};
use super::root::Location;
use super::{FileError, Root, attributes};

/// What is to become of one path.
pub(super) struct Change {
    /// What was there when it was first looked at.
    before: Option<Metadata>,
    /// `None` removes the file.
    pub(super) content: Option<Vec<u8>>,
    /// The file whose owner and permissions the content gets.
    pub(super) attributes_from: Option<Location>,
}

impl Change {
    pub(super) fn of(location: &Location, before: Option<Metadata>) -> Self {
        let is_file = before.as_ref().is_some_and(Metadata::is_file);
        Self { before, content: None, attributes_from: is_file.then(|| location.clone()) }
    }
}

/// How far one change has got.
struct Step<'a> {
    location: &'a Location,
    change: &'a Change,
    /// For the new content and for the old. The next two hold each while it is in use.
    names: [String; 2],
    staged: Option<String>,
    backup: Option<String>,
    /// Whether the old file has left its place, or a new one has arrived.
    is_swapped: bool,
}

pub(super) fn commit(root: &Root, changes: &BTreeMap<Location, Change>) -> Result<(), FileError> {
    let id = format!("{:016x}", RandomState::new().hash_one(()));
    let mut steps: Vec<Step> = (changes.iter())
        .filter(|(_, change)| change.before.is_some() || change.content.is_some())
        .enumerate()
        .map(|(position, (location, change))| {
            Step::new(location, change, temporary_names(&id, position))
        })
        .collect();
    let mut new_folders = Vec::new();
    let needs_backups = steps.len() > 1;
    let mut journal = needs_backups.then(|| open_journal(root, &id, &steps)).flatten();
    let mut record = |stage| {
        let recorded = journal.as_mut().map_or(Ok(()), |journal| journal.record(&stage));
        recorded.map_err(|error| FileError::io("the patch's journal", error))
    };
    let mut outcome = steps
        .iter_mut()
        .map(|step| step.stage(root, &mut new_folders))
        .collect::<Result<_, _>>()
        .and_then(|stamps| record(Stage::Swapping(stamps)))
        .and_then(|()| steps.iter_mut().try_for_each(|step| step.swap(root, needs_backups)))
        .and_then(|()| record(Stage::Whole));
    if let Err(cause) = outcome {
        outcome = Err(undo(root, &mut steps, cause));
    }
    steps.iter().for_each(|step| step.remove_leftovers(root));
    if outcome.is_err() {
        for folder in new_folders.iter().rev() {
            let _ = root.dir().remove_dir(folder);
        }
    }
    journal.into_iter().for_each(Journal::remove);
    outcome
}

/// A user without a state folder can still patch, as safely as ever short of a kill.
fn open_journal(root: &Root, id: &str, steps: &[Step]) -> Option<Journal> {
    let paths = || steps.iter().map(|step| step.location.as_path());
    let folders: BTreeSet<_> = paths().flat_map(|path| path.ancestors().skip(1)).collect();
    let new_folders = folders.into_iter().filter(|folder| !root.path().join(folder).exists());
    let existing = steps.iter().map(|step| step.change.before.is_some());
    let stage = Stage::Staging {
        root: root.path().into(),
        id: id.into(),
        files: paths().map(PathBuf::from).zip(existing).collect(),
        new_folders: new_folders.map(PathBuf::from).collect(),
    };
    let opened = Journal::create(id).and_then(|mut journal| match journal.record(&stage) {
        Ok(()) => Ok(journal),
        Err(error) => {
            journal.remove();
            Err(error)
        }
    });
    opened.inspect_err(|error| tracing::warn!(%error, "a patch goes without a journal")).ok()
}

/// Returns the error to report: `cause`, with anything that could not be put back.
fn undo(root: &Root, steps: &mut [Step], mut cause: FileError) -> FileError {
    for step in steps.iter_mut().rev().filter(|step| step.is_swapped) {
        let (location, backup) = (step.location, step.backup.take());
        let undone = root.open_parent(location).and_then(|dir| match &backup {
            Some(backup) => dir.rename(backup, &dir, location.name()),
            None => dir.remove_file(location.name()),
        });
        if let Err(error) = undone {
            let kept = backup.map(|name| format!("; its old content is beside it in {name}"));
            cause = FileError::Conflict(format!(
                "{cause}. {location} could not be put back ({error}){}",
                kept.unwrap_or_default()
            ));
        }
    }
    cause
}

impl<'a> Step<'a> {
    fn new(location: &'a Location, change: &'a Change, names: [String; 2]) -> Self {
        Self { location, change, names, staged: None, backup: None, is_swapped: false }
    }

    fn stage(
        &mut self,
        root: &Root,
        new_folders: &mut Vec<PathBuf>,
    ) -> Result<Option<Stamp>, FileError> {
        let Some(content) = &self.change.content else { return Ok(None) };
        let location = self.location;
        let failed = |error| FileError::io(location, error);
        let dir = create_folders(root, location.parent(), new_folders).map_err(failed)?;
        if self.change.attributes_from.as_ref() == Some(location) {
            self.check_not_read_only(&dir)?;
        }
        let original = self.change.attributes_from.as_ref().map(|from| root.open_file(from));
        let original = original.transpose()?.map(|(file, _)| file.into_std());

        let name = self.names[0].clone();
        let mut file = attributes::create(&dir, &name, original.is_some()).map_err(failed)?;
        self.staged = Some(name);
        file.write_all(content).map_err(failed)?;
        if let Some(original) = original {
            attributes::copy(&original, &file).map_err(failed)?;
        }
        file.sync_all().map_err(failed)?;
        Ok(Some(stamp(&Metadata::from_file(&file).map_err(failed)?)))
    }

    /// Renaming needs only the folder's permission, and so would get past the file's own.
    fn check_not_read_only(&self, dir: &Dir) -> Result<(), FileError> {
        let mut options = OpenOptions::new();
        options.write(true).follow(FollowSymlinks::No).nonblock(true);
        let is_denied = |error: io::Error| error.kind() == io::ErrorKind::PermissionDenied;
        if self.change.before.as_ref().is_some_and(|before| before.permissions().readonly())
            || dir.open_with(self.location.name(), &options).is_err_and(is_denied)
        {
            return Err(FileError::Unsupported(format!("{} is read-only", self.location)));
        }
        Ok(())
    }

    fn swap(&mut self, root: &Root, needs_backup: bool) -> Result<(), FileError> {
        let location = self.location;
        if root.metadata(location)?.as_ref().map(stamp) != self.change.before.as_ref().map(stamp) {
            let problem = format!("{location} was changed or created while this call was at work");
            return Err(FileError::Conflict(problem));
        }
        let swapped = root.open_parent(location).and_then(|dir| self.rename(&dir, needs_backup));
        swapped.map_err(|error| FileError::io(location, error))
    }

    fn rename(&mut self, dir: &Dir, needs_backup: bool) -> io::Result<()> {
        let name = self.location.name();
        let is_removal = self.staged.is_none();
        if is_removal || (needs_backup && self.change.before.is_some()) {
            let backup = self.names[1].clone();
            // A hard link leaves no moment without the file, but not every file system has them.
            if is_removal || dir.hard_link(name, dir, &backup).is_err() {
                dir.rename(name, dir, &backup)?;
                self.is_swapped = true;
            }
            self.backup = Some(backup);
        }
        if let Some(staged) = &self.staged {
            dir.rename(staged, dir, name)?;
            (self.staged, self.is_swapped) = (None, true);
        }
        Ok(())
    }

    fn remove_leftovers(&self, root: &Root) {
        for name in self.staged.iter().chain(&self.backup) {
            let dir = root.open_parent(self.location);
            if let Err(error) = dir.and_then(|dir| dir.remove_file_or_symlink(name)) {
                tracing::warn!(%error, beside = %self.location, name, "a temporary file is left");
            }
        }
    }
}

/// Opens the folder at `relative`, creating what is missing and noting that in `created`.
fn create_folders(root: &Root, relative: &Path, created: &mut Vec<PathBuf>) -> io::Result<Dir> {
    let mut path = PathBuf::new();
    relative.iter().try_fold(root.dir().try_clone()?, |dir, name| {
        path.push(name);
        match dir.open_dir_nofollow(name) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                dir.create_dir(name)?;
                created.push(path.clone());
                dir.open_dir_nofollow(name)
            }
            opened => opened,
        }
    })
}
