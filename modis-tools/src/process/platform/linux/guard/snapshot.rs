//! A protected path as it was, and how it is put back.
//!
//! A command may still be running meanwhile, so nothing is changed by a path that could pass
//! through a link of its making.

use std::collections::BTreeMap;
use std::fs::{self, File, Metadata, Permissions};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown, symlink};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use rustix::fs::{Mode, OFlags};

use crate::io::private;

/// What is kept in memory of one protected path. Changes to the rest are noticed, but stay.
const MAX_SAVED_BYTES: u64 = 64 << 20;
const MAX_ENTRIES: usize = 200_000;
/// File times are no finer than this everywhere.
const CLOCK_STEP_SECONDS: i64 = 2;

/// What changes with a file or a folder, and that no command can set.
#[derive(Clone, Copy)]
pub(super) struct Stamp {
    values: (u64, u64, i64, i64),
    /// Whether a further change is sure to get another time.
    is_settled: bool,
}

impl Stamp {
    pub(super) fn of(metadata: &Metadata) -> Self {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |it| it.as_secs() as i64);
        Self {
            values: (metadata.ino(), metadata.len(), metadata.ctime(), metadata.ctime_nsec()),
            is_settled: metadata.ctime() + CLOCK_STEP_SECONDS < now,
        }
    }

    pub(super) fn vouches_for(&self, now: &Metadata) -> bool {
        self.is_settled && self.values == Self::of(now).values
    }
}

struct Entry {
    metadata: Metadata,
    stamp: Stamp,
    /// A file's bytes or a link's target. `None` for a folder, and for what could not be saved.
    content: Option<Vec<u8>>,
}

impl Entry {
    fn is_like(&mut self, path: &Path, now: &Metadata) -> bool {
        let is_like = match &self.content {
            _ if now.is_dir() || self.stamp.vouches_for(now) => {
                now.is_dir() == self.metadata.is_dir()
            }
            Some(saved) => {
                saved.len() as u64 == now.len() && content(path, now).as_ref() == Some(saved)
            }
            None => self.stamp.values == Stamp::of(now).values,
        } && now.mode() == self.metadata.mode();
        if is_like {
            self.stamp = Stamp::of(now);
        }
        is_like
    }

    fn is_saved(&self) -> bool {
        self.content.is_some() || self.metadata.is_dir()
    }

    fn recreate(&self, at: &Path) -> io::Result<()> {
        match &self.content {
            Some(target) if self.metadata.is_symlink() => {
                symlink::<&std::ffi::OsStr, _>(std::os::unix::ffi::OsStrExt::from_bytes(target), at)
            }
            Some(bytes) => {
                let mut file = File::options().write(true).create_new(true).mode(0o600).open(at)?;
                file.write_all(bytes)?;
                let _ = fchown(&file, Some(self.metadata.uid()), Some(self.metadata.gid()));
                file.set_permissions(self.metadata.permissions())
            }
            None => fs::create_dir(at),
        }
    }
}

/// All that was at `top`, which may be nothing.
pub(super) struct Snapshot {
    top: PathBuf,
    entries: BTreeMap<PathBuf, Entry>,
}

impl Snapshot {
    pub(super) fn take(top: &Path) -> io::Result<Self> {
        let (mut entries, mut room) = (BTreeMap::new(), MAX_SAVED_BYTES);
        for (path, metadata) in list(top)? {
            let content = (metadata.len() <= room).then(|| content(&path, &metadata)).flatten();
            room -= content.as_ref().map_or(0, |_| metadata.len());
            entries.insert(path, Entry { stamp: Stamp::of(&metadata), metadata, content });
        }
        Ok(Self { top: top.into(), entries })
    }

    pub(super) fn is_current(&mut self) -> bool {
        let Ok(now) = list(&self.top) else { return false };
        let is_in_place = |folder: &Path| folder.canonicalize().is_ok_and(|real| real == folder);
        now.len() == self.entries.len()
            && (now.is_empty() || self.top.parent().is_none_or(is_in_place))
            && now.iter().all(|(path, metadata)| {
                self.entries.get_mut(path).is_some_and(|entry| entry.is_like(path, metadata))
            })
    }

    /// Puts back what was saved. Returns whether that was everything.
    pub(super) fn restore(&mut self, mover: &mut Mover) -> io::Result<bool> {
        mover.reach(&self.top)?;
        let folders = self.entries.iter().filter(|(_, entry)| entry.metadata.is_dir());
        for (path, _) in folders.clone() {
            mover.open(path)?;
        }
        let (mut now, mut is_whole) = (list(&self.top)?, true);
        let mut moved: Option<PathBuf> = None;
        for (path, metadata) in &mut now {
            let entry = self.entries.get_mut(path);
            if moved.as_ref().is_some_and(|folder| path.starts_with(folder)) {
                continue;
            } else if let Some(entry) = entry {
                if metadata.is_dir() && entry.metadata.is_dir() || entry.is_like(path, metadata) {
                    continue;
                } else if !entry.is_saved() {
                    (entry.stamp, entry.metadata) = (Stamp::of(metadata), metadata.clone());
                    is_whole = false;
                    continue;
                }
            }
            mover.move_aside(path, &self.top)?;
            moved = Some(path.clone());
        }
        let before = self.entries.len();
        self.entries.retain(|path, entry| entry.is_saved() || now.contains_key(path));
        for (path, entry) in self.entries.iter().rev() {
            if entry.metadata.is_dir() {
                fs::set_permissions(&mover.open(path)?.path, entry.metadata.permissions())?;
            } else if path.symlink_metadata().is_err() {
                entry.recreate(&mover.reach(path)?.path)?;
            }
        }
        Ok(is_whole && before == self.entries.len())
    }
}

/// `top` and all below it, but for the host's private files.
fn list(top: &Path) -> io::Result<BTreeMap<PathBuf, Metadata>> {
    let (mut found, mut waiting) = (BTreeMap::new(), vec![top.to_owned()]);
    while let Some(path) = waiting.pop() {
        let Some(metadata) = path.symlink_metadata().ok().filter(|_| !private::is_private(&path))
        else {
            continue;
        };
        if metadata.is_dir() {
            waiting.extend(fs::read_dir(&path).into_iter().flatten().flatten().map(|it| it.path()));
        }
        found.insert(path, metadata);
        if found.len() > MAX_ENTRIES {
            let problem = format!("the protected {} has over {MAX_ENTRIES} files", top.display());
            return Err(io::Error::other(problem));
        }
    }
    Ok(found)
}

fn content(path: &Path, metadata: &Metadata) -> Option<Vec<u8>> {
    if metadata.is_symlink() {
        return Some(fs::read_link(path).ok()?.into_os_string().into_encoded_bytes());
    }
    let flags = libc::O_NOFOLLOW | libc::O_NONBLOCK;
    let open = || File::options().read(true).custom_flags(flags).open(path).ok();
    let file = metadata.is_file().then(open)??;
    let is_same = file.metadata().ok()?.ino() == metadata.ino();
    let mut bytes = Vec::new();
    file.take(metadata.len()).read_to_end(&mut bytes).ok()?;
    is_same.then_some(bytes)
}

/// A path that leads through an open folder, whatever becomes of that folder's name.
pub(super) struct Held {
    pub(super) path: PathBuf,
    _folder: OwnedFd,
}

/// Moves what a command left out of the way, within one writable folder.
pub(super) struct Mover<'a> {
    folder: &'a Path,
    suffix: String,
    /// Where things went.
    pub(super) kept: Vec<PathBuf>,
}

impl<'a> Mover<'a> {
    pub(super) fn new(folder: &'a Path) -> Self {
        let suffix = format!("displaced-{:08x}", RandomState::new().hash_one(()) as u32);
        Self { folder, suffix, kept: Vec::new() }
    }

    /// Holds `path` by its folder, which is first made a real and writable one again.
    pub(super) fn reach(&mut self, path: &Path) -> io::Result<Held> {
        let (parent, name) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::NotFound)?;
        let mut held = self.open(parent)?;
        held.path.push(name);
        Ok(held)
    }

    fn open(&mut self, folder: &Path) -> io::Result<Held> {
        let mut entry = None;
        if folder.starts_with(self.folder) && folder != self.folder {
            let held = entry.insert(self.reach(folder)?);
            if held.path.symlink_metadata().is_ok_and(|found| !found.is_dir()) {
                self.move_aside(folder, folder)?;
            }
            let _ = fs::create_dir(&held.path);
        }
        let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let path = entry.as_ref().map_or(folder, |held| &held.path);
        let opened = rustix::fs::open(path, flags, Mode::empty())?;
        let path = PathBuf::from(format!("/proc/self/fd/{}", opened.as_raw_fd()));
        let mode = path.metadata()?.mode();
        if mode & 0o700 != 0o700 && folder.starts_with(self.folder) {
            fs::set_permissions(&path, Permissions::from_mode(mode | 0o700))?;
        }
        Ok(Held { path, _folder: opened })
    }

    /// Renames `path`, which is `top` or lies in it, to its like beside `top`, and holds it there.
    pub(super) fn move_aside(&mut self, path: &Path, top: &Path) -> io::Result<Held> {
        let mut kept = top.with_added_extension(&self.suffix);
        kept.extend(path.strip_prefix(top).unwrap_or(path));
        let (from, to) = (self.reach(path)?, self.reach(&kept)?);
        fs::rename(&from.path, &to.path)?;
        self.kept.push(kept);
        Ok(to)
    }
}
