//! Finds the folders that hold a SKILL.md, shallowest first.
//!
//! Links in a skills folder are the host's, and are followed. Links inside a skill are its
//! author's, and are not: they could otherwise turn any folder on the machine into a skill.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::fs::{self, FileType};
use std::io;
use std::path::{Path, PathBuf};

use super::inventory::{SkillInventory, SkillSkip, SkipReason};

pub(super) const MAX_DEPTH: usize = 32;
const MAX_FOLDERS: usize = 100_000;

/// Whether this is a folder that programs fill, which holds neither skills nor resources.
pub(super) fn is_ignored(name: &OsStr) -> bool {
    let ignored = [".git", ".venv", "__MACOSX", "__pycache__", "node_modules"];
    ignored.iter().any(|ignored| name.eq_ignore_ascii_case(ignored))
}

/// Whether this is `SKILL.md`, in any letter case and with any stray spaces.
pub(super) fn is_skill_file(name: &OsStr) -> bool {
    name.as_encoded_bytes().trim_ascii().eq_ignore_ascii_case(b"skill.md")
}

/// Whether this was probably meant to be `SKILL.md`, as `SKILL.md.txt` is.
fn is_misnamed_skill_file(name: &OsStr) -> bool {
    let names =
        ["skill", "skill.markdown", "skill.md.md", "skill.md.txt", "skill.txt", "skills.md"];
    names.iter().any(|misnamed| name.eq_ignore_ascii_case(misnamed))
}

/// A folder that holds a SKILL.md.
pub(super) struct SkillFolder {
    /// The absolute path through which it was found.
    pub(super) path: PathBuf,
    pub(super) real_path: PathBuf,
    pub(super) file_name: OsString,
    pub(super) is_inside_skill: bool,
    pub(super) warnings: Vec<String>,
}

/// A folder waiting to be listed.
struct Folder {
    path: PathBuf,
    real_path: PathBuf,
    is_link: bool,
    is_inside_skill: bool,
}

/// Searches folders, each real folder once however many paths lead to it.
#[derive(Default)]
pub(super) struct Discovery {
    visited: HashSet<OsString>,
}

impl Discovery {
    /// The skill folders in `root` by depth, then by path. Only `root` itself can fail the search:
    /// other trouble goes into `inventory`.
    pub(super) fn search(
        &mut self,
        root: &Path,
        inventory: &mut SkillInventory,
    ) -> io::Result<Vec<SkillFolder>> {
        let path = std::path::absolute(root)?;
        let real_path = fs::canonicalize(root)?;
        let mut level = vec![Folder { path, real_path, is_link: false, is_inside_skill: false }];
        let mut found = Vec::new();
        for depth in 0..=MAX_DEPTH {
            // Of a folder and a link to it side by side, the folder has the skill's name.
            level.sort_unstable_by(|a, b| {
                (a.is_link, a.path.as_os_str()).cmp(&(b.is_link, b.path.as_os_str()))
            });
            let level_start = found.len();
            for folder in std::mem::take(&mut level) {
                if self.visited.len() >= MAX_FOLDERS {
                    let detail =
                        format!("the search stopped at the limit of {MAX_FOLDERS} folders");
                    inventory.skip(unreadable(&folder.path, detail));
                    return Ok(found);
                }
                if !self.visited.insert(folder.real_path.as_os_str().to_owned()) {
                    continue;
                }
                match list(&folder.path) {
                    Ok(entries) => {
                        found.extend(visit(folder, entries, depth == 0, &mut level, inventory));
                    }
                    Err(error) if depth == 0 => return Err(error),
                    Err(error) => inventory.skip(unreadable(&folder.path, error)),
                }
            }
            found[level_start..].sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        }
        for folder in level {
            let detail = format!("the folder is more than {MAX_DEPTH} levels deep");
            inventory.skip(unreadable(&folder.path, detail));
        }
        Ok(found)
    }
}

/// A folder's entries by name, without the ignored ones.
pub(super) fn list(folder: &Path) -> io::Result<Vec<(OsString, FileType)>> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name();
        if !is_ignored(&name) {
            entries.push((name, entry.file_type()?));
        }
    }
    entries.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
    Ok(entries)
}

/// Adds a folder's subfolders to `next_level`, and returns the folder if it is a skill.
fn visit(
    folder: Folder,
    entries: Vec<(OsString, FileType)>,
    is_root: bool,
    next_level: &mut Vec<Folder>,
    inventory: &mut SkillInventory,
) -> Option<SkillFolder> {
    let is_skill = entries.iter().any(|(name, kind)| is_skill_file(name) && !kind.is_dir());
    let in_skill = folder.is_inside_skill || (is_skill && !is_root);
    let mut file_name = None;
    let mut warnings = Vec::new();
    for (name, kind) in entries {
        let path = || folder.path.join(&name);
        let subfolder = |real_path, is_link| Folder {
            path: path(),
            real_path,
            is_link,
            is_inside_skill: in_skill,
        };
        if kind.is_dir() {
            next_level.push(subfolder(folder.real_path.join(&name), false));
        } else if is_skill_file(&name) {
            match (require_file(path, kind), &file_name) {
                (Err(error), _) => inventory.skip(unreadable(&path(), error)),
                (Ok(()), None) => file_name = Some(name),
                (Ok(()), Some(first)) => warnings.push(format!("{name:?} is hidden by {first:?}")),
            }
        } else if kind.is_symlink() && in_skill {
            let target = fs::canonicalize(path());
            if !target.is_ok_and(|target| target.starts_with(&folder.real_path)) {
                warnings.push(format!("the link {name:?} leads to nothing in the skill's folder"));
            }
        } else if kind.is_symlink() {
            match fs::canonicalize(path()) {
                Ok(target) if target.is_dir() => next_level.push(subfolder(target, true)),
                Ok(_) => {}
                Err(error) => inventory.skip(unreadable(&path(), broken_link(error))),
            }
        } else if !is_skill && !in_skill && is_misnamed_skill_file(&name) {
            inventory.warn(format!("{} is not read: it is not named SKILL.md", path().display()));
        }
    }
    let Folder { path, real_path, is_inside_skill, .. } = folder;
    Some(SkillFolder { path, real_path, file_name: file_name?, is_inside_skill, warnings })
}

/// Opening a pipe or a device could block for ever.
fn require_file(path: impl Fn() -> PathBuf, kind: FileType) -> Result<(), String> {
    let is_file = kind.is_file() || fs::metadata(path()).map_err(broken_link)?.is_file();
    if is_file { Ok(()) } else { Err("it is not a regular file".into()) }
}

fn broken_link(error: io::Error) -> String {
    format!("the link cannot be followed: {error}")
}

fn unreadable(path: &Path, detail: impl ToString) -> SkillSkip {
    SkillSkip::new(path, SkipReason::Unreadable, detail.to_string())
}
