//! Where the repositories and env files under a folder are.
//!
//! The folder is walked once. After that, only the folders that changed are read again: the kernel
//! reports those that it watches, and the rest are told by their times.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::fs::DirEntryExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::io::ioctl_fionread;

use super::snapshot::Stamp;
use crate::process::folders::is_private_folder;
use crate::process::platform::system::confinement::identity;
use crate::process::protected::env_files::is_env_name;

const MAX_FOLDERS: usize = 1_000_000;
/// These hold no files of anyone's, even if the root is `/`.
const SKIPPED: [&str; 3] = ["/proc", "/sys", "/dev"];

pub(super) struct Survey {
    top: PathBuf,
    folders: BTreeMap<PathBuf, Folder>,
    /// For each folder that has any, its `.git`, its env files, and itself if it is a repository.
    finds: BTreeMap<PathBuf, Vec<PathBuf>>,
    notifier: Option<OwnedFd>,
    max_watches: usize,
    watched: HashMap<i32, PathBuf>,
    unwatched: BTreeMap<PathBuf, Stamp>,
    /// The top's device and inode, by which a new one at the same path shows.
    identity: Option<(u64, u64)>,
    stale: BTreeSet<PathBuf>,
}

struct Folder {
    watch: Option<i32>,
    /// The folders in it, with their inodes.
    children: BTreeSet<(PathBuf, u64)>,
}

impl Survey {
    pub(super) fn new(top: &Path) -> Self {
        // The user's editor and dev servers draw on the same allowance.
        let allowance = fs::read_to_string("/proc/sys/fs/inotify/max_user_watches");
        let allowance = allowance.ok().and_then(|text| text.trim().parse::<usize>().ok());
        Self {
            top: top.into(),
            folders: BTreeMap::new(),
            finds: BTreeMap::new(),
            notifier: inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok(),
            max_watches: allowance.unwrap_or(0) / 4,
            watched: HashMap::new(),
            unwatched: BTreeMap::new(),
            identity: None,
            stale: BTreeSet::new(),
        }
    }

    /// The `.git` entries, repositories and env files that are there now.
    pub(super) fn finds(&mut self) -> io::Result<impl Iterator<Item = &PathBuf>> {
        let identity = identity(&self.top);
        if identity != self.identity {
            self.identity = identity;
            self.forget(&self.top.clone());
            self.stale.insert(self.top.clone());
        }
        self.take_events();
        for (path, stamp) in &self.unwatched {
            if !path.symlink_metadata().is_ok_and(|now| stamp.vouches_for(&now)) {
                self.stale.insert(path.clone());
            }
        }
        // Parents come first, so a folder that has moved is forgotten before it would be read.
        while let Some(path) = self.stale.pop_first() {
            self.read(path);
            if self.folders.len() > MAX_FOLDERS && !self.stale.is_empty() {
                self.identity = None;
                let top = self.top.display();
                return Err(io::Error::other(format!("{top} has over {MAX_FOLDERS} folders")));
            }
        }
        Ok(self.finds.values().flatten())
    }

    /// Whether [`finds`](Self::finds) has no folder to look at.
    pub(super) fn is_quiet(&self) -> bool {
        let has_no_events = self.notifier.as_ref().is_some_and(|it| ioctl_fionread(it) == Ok(0));
        has_no_events && self.unwatched.is_empty() && self.identity.is_some()
    }

    fn take_events(&mut self) {
        let Some(notifier) = &self.notifier else { return };
        let mut buffer = [MaybeUninit::uninit(); 8192];
        let mut events = inotify::Reader::new(notifier, &mut buffer);
        let mut changed = BTreeSet::new();
        while let Ok(event) = events.next() {
            let name = event.file_name().map(|name| name.to_bytes());
            let flags = event.events();
            if flags.contains(ReadFlags::QUEUE_OVERFLOW) {
                changed.extend(self.watched.keys());
            } else if flags.contains(ReadFlags::ISDIR) || name.is_none_or(is_telling) {
                changed.insert(event.wd());
            }
        }
        self.stale.extend(changed.iter().filter_map(|watch| self.watched.get(watch)).cloned());
    }

    fn read(&mut self, path: PathBuf) {
        let Some(metadata) = path.symlink_metadata().ok().filter(fs::Metadata::is_dir) else {
            return self.forget(&path);
        };
        let earlier = self.folders.remove(&path);
        let watch = self.watch(&path, earlier.as_ref().and_then(|folder| folder.watch));
        match watch {
            Some(_) => self.unwatched.remove(&path),
            None => self.unwatched.insert(path.clone(), Stamp::of(&metadata)),
        };
        let (children, finds) = list(&path);
        let earlier = earlier.map(|folder| folder.children).unwrap_or_default();
        earlier.difference(&children).for_each(|(child, _)| self.forget(child));
        let new = children.iter().filter(|(child, _)| !self.folders.contains_key(child));
        self.stale.extend(new.map(|(child, _)| child.clone()));
        match finds.is_empty() {
            true => self.finds.remove(&path),
            false => self.finds.insert(path.clone(), finds),
        };
        self.folders.insert(path, Folder { watch, children });
    }

    fn watch(&mut self, path: &Path, earlier: Option<i32>) -> Option<i32> {
        let has_room = earlier.is_some() || self.watched.len() < self.max_watches;
        let notifier = self.notifier.as_ref().filter(|_| has_room)?;
        let events = WatchFlags::CREATE | WatchFlags::DELETE | WatchFlags::MOVE;
        let watch = inotify::add_watch(notifier, path, events | WatchFlags::DONT_FOLLOW).ok();
        if earlier != watch {
            self.unwatch(path, earlier);
        }
        // A folder that has moved, or is mounted twice, has one watch for both of its paths.
        watch.filter(|&watch| self.watched.entry(watch).or_insert_with(|| path.into()) == path)
    }

    fn unwatch(&mut self, path: &Path, watch: Option<i32>) {
        let watch = watch.filter(|watch| self.watched.get(watch).is_some_and(|it| it == path));
        if let (Some(watch), Some(notifier)) = (watch, &self.notifier) {
            self.watched.remove(&watch);
            let _ = inotify::remove_watch(notifier, watch);
        }
    }

    fn forget(&mut self, path: &Path) {
        let mut gone = vec![path.to_owned()];
        while let Some(path) = gone.pop() {
            self.finds.remove(&path);
            self.unwatched.remove(&path);
            self.stale.remove(&path);
            if let Some(folder) = self.folders.remove(&path) {
                self.unwatch(&path, folder.watch);
                gone.extend(folder.children.into_iter().map(|(child, _)| child));
            }
        }
    }
}

/// Whether a file of this name could change what `list` finds.
fn is_telling(name: &[u8]) -> bool {
    matches!(name, b".git" | b"HEAD" | b"commondir" | b"objects" | b"refs")
        || is_env_name(std::os::unix::ffi::OsStrExt::from_bytes(name))
}

/// The folders in `folder`, and what it holds of interest.
fn list(folder: &Path) -> (BTreeSet<(PathBuf, u64)>, Vec<PathBuf>) {
    let (mut children, mut finds, mut marks) = (BTreeSet::new(), Vec::new(), 0);
    let Ok(entries) = fs::read_dir(folder) else {
        // Git needs no right to list a folder.
        return (children, vec![folder.join(".git"), folder.join(".env")]);
    };
    let is_dot_git = folder.ends_with(".git");
    for entry in entries.flatten() {
        let (name, is_folder) = (entry.file_name(), entry.file_type().is_ok_and(|it| it.is_dir()));
        match name.as_encoded_bytes() {
            b"HEAD" => marks += 4,
            b"commondir" => marks += 2,
            b"objects" | b"refs" => marks += 1,
            b".git" => finds.push(entry.path()),
            _ if !is_folder && is_env_name(&name) => finds.push(entry.path()),
            _ => {}
        }
        if is_folder && !(is_dot_git && name == "objects") {
            let path = entry.path();
            if !SKIPPED.iter().any(|it| path == Path::new(it)) && !is_private_folder(&path) {
                children.insert((path, entry.ino()));
            }
        }
    }
    // Git takes any folder for a repository that has `HEAD`, with `commondir` or with the other two.
    if marks >= 6 && !is_dot_git {
        finds.push(folder.into());
    }
    (children, finds)
}
