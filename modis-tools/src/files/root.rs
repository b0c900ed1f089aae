//! From a model's path to an open file under the root, if the policy allows it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{fmt, io};

use cap_std::fs::{Dir, File, Metadata};

use super::{FileError, lookalikes};
use crate::io::confined::{Folder, open_regular};
use crate::io::paths::{expand_home, resolve};
use crate::process::ShellPolicy;

const MAX_PATH_BYTES: usize = 4096;

/// The folder that a call may work in, and the policy that governs it.
pub(crate) struct Root {
    folder: Folder,
    policy: ShellPolicy,
}

/// A path relative to the root, free of links, `.` and `..`. It need not exist.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Location(PathBuf);

impl Root {
    pub(crate) fn open(policy: &ShellPolicy) -> Result<Self, FileError> {
        if !policy.is_enabled() {
            return Err(FileError::Denied("the policy disables the file tools".into()));
        }
        policy
            .check_denied_paths()
            .map_err(|error| FileError::Denied(format!("the host {error}")))?;
        let given = policy.root().unwrap_or(Path::new("."));
        let failed = |error| FileError::io(format!("the root, {}", given.display()), error);
        Ok(Self { folder: Folder::open(given).map_err(failed)?, policy: policy.clone() })
    }

    /// Where `path` leads, if the policy lets it be read.
    pub(crate) fn locate(&self, path: &str) -> Result<Location, FileError> {
        let given = self.folder.path.join(checked(path)?);
        // An env file may be a link to a file of any name.
        if let Some(why) = self.policy.why_closed(&given).filter(|_| given.is_symlink()) {
            return Err(closed(path, why));
        }
        self.admit(path, resolve(&given))
    }

    /// Like [`Self::locate`], but if nothing is there, the one path that looks the same.
    pub(super) fn locate_alike(&self, path: &str) -> Result<Location, FileError> {
        let location = self.locate(path)?;
        match self.lookalike(&location) {
            Some(real) => self.admit(path, resolve(&self.absolute(&real))),
            None => Ok(location),
        }
    }

    /// If nothing is at `location`, the one path that differs only by characters that look alike.
    fn lookalike(&self, location: &Location) -> Option<Location> {
        let mut found = PathBuf::new();
        for name in location.as_path() {
            let folder = self.open_folder(&found).ok()?;
            if folder.symlink_metadata(name).is_ok() {
                found.push(name);
                continue;
            }
            let plain = lookalikes::plain(name.to_str()?);
            let names = folder.entries().ok()?.flatten().map(|entry| entry.file_name());
            let mut alike =
                names.filter(|it| it.to_str().is_some_and(|it| lookalikes::plain(it) == plain));
            found.push(alike.next().filter(|_| alike.next().is_none())?);
        }
        let found = Location(found);
        (found != *location && self.may_read(&self.absolute(&found))).then_some(found)
    }

    /// Like [`Self::locate_alike`], for something that has to be there.
    pub(crate) fn locate_existing(&self, path: &str) -> Result<Location, FileError> {
        let location = self.locate_alike(path)?;
        match self.metadata(&location)? {
            Some(_) => Ok(location),
            None => Err(self.not_found(path, &location)),
        }
    }

    /// Says that nothing is at `location`, and names the dangling link if `path` has one.
    pub(super) fn not_found(&self, path: &str, location: &Location) -> FileError {
        if let Some(real) = self.lookalike(location).map(|real| real.to_string()) {
            let difference = lookalikes::difference(&real, &location.to_string());
            return FileError::NotFound(format!(
                "{real} looks the same, but {difference}: {location}"
            ));
        }
        let dangles = |part: &&Path| {
            let entry = self.folder.path.join(part);
            entry.is_symlink() && !entry.exists()
        };
        FileError::NotFound(match Path::new(path).ancestors().find(dangles) {
            Some(link) => format!("the link {} leads to {location}, which", link.display()),
            None => location.to_string(),
        })
    }

    /// Like [`Self::locate`], but if `path` names a link, the link itself.
    pub(crate) fn locate_entry(&self, path: &str) -> Result<Location, FileError> {
        let given = checked(path)?;
        let Some((parent, name)) = given.parent().zip(given.file_name()) else {
            return self.locate(path);
        };
        match resolve(&self.folder.path.join(parent)).join(name) {
            entry if entry.is_symlink() => self.admit(path, entry),
            _ => self.locate(path),
        }
    }

    fn admit(&self, given: &str, resolved: PathBuf) -> Result<Location, FileError> {
        let Ok(relative) = resolved.strip_prefix(&self.folder.path) else {
            let root = self.folder.path.display();
            return Err(FileError::Denied(format!("{given} leads outside the root, {root}")));
        };
        if let Some(why) = self.policy.why_closed(&resolved) {
            return Err(closed(given, why));
        }
        Ok(Location(relative.to_owned()))
    }

    /// Whether the policy lets the tools see this absolute, resolved path.
    pub(super) fn may_read(&self, path: &Path) -> bool {
        self.policy.why_closed(path).is_none()
    }

    pub(crate) fn check_writable(&self, location: &Location) -> Result<(), FileError> {
        self.policy.check_write(location.as_path()).map_err(FileError::Denied)?;
        // The policy judges a link by where it leads, but removing one changes its folder.
        if self.absolute(location).is_symlink() {
            self.policy.check_write(location.parent()).map_err(FileError::Denied)?;
        }
        Ok(())
    }

    pub(super) fn absolute(&self, location: &Location) -> PathBuf {
        let mut path = self.folder.path.clone();
        path.extend(location.as_path());
        path
    }

    pub(super) fn path(&self) -> &Path {
        &self.folder.path
    }

    pub(super) fn dir(&self) -> &Dir {
        &self.folder.dir
    }

    /// The location of an absolute path that a walk from the root came upon.
    pub(super) fn location_of(&self, path: &Path) -> Location {
        Location(path.strip_prefix(&self.folder.path).unwrap_or(path).to_owned())
    }

    pub(super) fn open_folder(&self, relative: &Path) -> io::Result<Dir> {
        self.folder.open_folder(relative)
    }

    pub(super) fn open_parent(&self, location: &Location) -> io::Result<Dir> {
        self.open_folder(location.parent())
    }

    /// What is at `location`, if anything. A link is described, not followed.
    pub(crate) fn metadata(&self, location: &Location) -> Result<Option<Metadata>, FileError> {
        match self.open_parent(location).and_then(|dir| dir.symlink_metadata(location.name())) {
            Ok(metadata) => Ok(Some(metadata)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(FileError::io(location, error)),
        }
    }

    /// Opens a regular file for reading. Anything else is refused unopened, since merely opening
    /// a pipe or a device has effects.
    pub(super) fn open_file(&self, location: &Location) -> Result<(File, Metadata), FileError> {
        let metadata = self.metadata(location)?;
        location
            .expect_file(&metadata.ok_or_else(|| FileError::NotFound(location.to_string()))?)?;
        self.open_parent(location)
            .and_then(|dir| open_regular(&dir, location.name()))
            .map_err(|error| FileError::io(location, error))
    }
}

fn closed(path: &str, why: &str) -> FileError {
    FileError::Denied(format!("the policy denies access to {path}: {why}"))
}

fn checked(path: &str) -> Result<PathBuf, FileError> {
    if path.len() > MAX_PATH_BYTES {
        Err(FileError::Invalid(format!("a path has at most {MAX_PATH_BYTES} bytes")))
    } else if path.contains('\0') {
        Err(FileError::Invalid("a path cannot contain a NUL character".into()))
    } else {
        let homeless = || FileError::Invalid("there is no home folder for `~` to mean".into());
        Some(expand_home(path.as_ref())).filter(|it| !it.starts_with("~")).ok_or_else(homeless)
    }
}

impl Location {
    pub(crate) fn as_path(&self) -> &Path {
        &self.0
    }

    pub(super) fn parent(&self) -> &Path {
        self.0.parent().unwrap_or(Path::new(""))
    }

    pub(super) fn name(&self) -> &OsStr {
        self.0.file_name().unwrap_or(OsStr::new("."))
    }

    pub(super) fn expect_file(&self, metadata: &Metadata) -> Result<(), FileError> {
        let what = match metadata.file_type() {
            kind if kind.is_file() => return Ok(()),
            kind if kind.is_dir() => "a folder",
            kind if kind.is_symlink() => "a symbolic link",
            _ => "a pipe, socket or device",
        };
        Err(FileError::Unsupported(format!("{self} is {what}, not a regular file")))
    }
}

/// With forward slashes on every platform.
impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.to_string_lossy() {
            path if path.is_empty() => formatter.write_str("."),
            path => formatter.write_str(&path.replace(std::path::MAIN_SEPARATOR, "/")),
        }
    }
}
