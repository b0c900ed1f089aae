//! The paths that stay as they are, or closed, inside the folders that a model works in.
//!
//! `repositories` finds those that steer git, with the help of `git_config`, and `env_files` those
//! that hold keys. The file tools consult them before each change, and the sandbox around each
//! command.

pub(super) mod env_files;
pub(super) mod git_config;
pub(super) mod repositories;

use std::collections::BTreeMap;
use std::fs::OpenOptions;
use std::io::Read;
use std::path::{Path, PathBuf};

use self::repositories::UserSettings;
use super::paths;
use crate::io::paths::resolve;
use crate::io::private;

const MAX_TEXT_BYTES: u64 = 4 << 20;

/// Why a path is protected. Where several reasons meet, the last of these counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    /// A repository's configuration.
    Config,
    /// A repository's own folder of hooks.
    Hooks,
    /// A `.git` file or link, or a `commondir`.
    Pointer,
    /// Anything else that may be read but not changed.
    Fixed,
    Env,
    Denied,
    /// The host changes it as it goes, and nobody else opens it.
    Private,
}

impl Role {
    /// Whether a command may make one, as `git init` does, provided that it is harmless.
    pub(super) fn is_judged(self) -> bool {
        self < Self::Fixed
    }

    pub(super) fn is_closed(self) -> bool {
        self > Self::Fixed
    }
}

/// What a policy asks of the sandbox within the folders that it grants.
pub(super) struct Protection {
    /// The root comes first.
    pub(super) workdirs: Vec<PathBuf>,
    pub(super) writable: Vec<PathBuf>,
    /// Absolute, and as the host gave them.
    pub(super) fixed: Vec<PathBuf>,
    pub(super) denied: Vec<PathBuf>,
    /// The env files that the host opened, or `None` if it opened all.
    pub(super) open_env_files: Option<Vec<PathBuf>>,
    pub(super) user: UserSettings,
    /// The program that tells what a tracked env file holds.
    pub(super) git: Option<PathBuf>,
}

impl Protection {
    pub(super) fn closes(&self, env_file: &Path) -> bool {
        // Some packages come with one, and an install has to replace it.
        let below = self.workdirs.iter().find_map(|folder| env_file.strip_prefix(folder).ok());
        let is_shipped =
            below.into_iter().flatten().any(|it| it == "node_modules" || it == "site-packages");
        let is_open = |open: &Vec<PathBuf>| !open.is_empty() && open.contains(&resolve(env_file));
        !is_shipped && self.open_env_files.as_ref().is_some_and(|open| !is_open(open))
    }
}

/// Resolved paths, which need not exist, and the links that lead to them.
#[derive(Default)]
pub(super) struct Protected(pub(super) BTreeMap<PathBuf, Role>);

impl Protected {
    /// Adds `path`, which starts at the resolved folder `base`, and returns where it leads.
    pub(super) fn add(&mut self, base: &Path, path: &Path, role: Role) -> PathBuf {
        let (links, real) = paths::route(base, path);
        let given = base.join(path);
        // Only the link can be judged. What it leads to may be any file of the project.
        let target_role = if role.is_judged() && !links.is_empty() { Role::Fixed } else { role };
        for link in links {
            let is_judged = role.is_judged() && link == given;
            self.insert(link, if is_judged { role } else { Role::Fixed });
        }
        self.insert(real.clone(), target_role);
        real
    }

    fn insert(&mut self, path: PathBuf, role: Role) {
        let known = self.0.entry(path).or_insert(role);
        *known = role.max(*known);
    }
}

/// The text of a regular file of moderate size. A command may have put anything in its place.
pub(super) fn read_text(path: &Path) -> Option<String> {
    let metadata = path.metadata().ok()?;
    if !metadata.is_file() || metadata.len() > MAX_TEXT_BYTES || private::is_private(&resolve(path))
    {
        return None;
    }
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NONBLOCK);
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    options.read(true).open(path).ok()?.take(MAX_TEXT_BYTES).read_to_end(&mut bytes).ok()?;
    // PowerShell saves text as UTF-16.
    let unit = match bytes.first_chunk() {
        Some(b"\xFF\xFE") => u16::from_le_bytes,
        Some(b"\xFE\xFF") => u16::from_be_bytes,
        _ => return Some(String::from_utf8_lossy(&bytes).into_owned()),
    };
    let units: Vec<_> = bytes[2..].as_chunks().0.iter().copied().map(unit).collect();
    Some(String::from_utf16_lossy(&units))
}
