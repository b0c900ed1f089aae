//! The other files of a skill: listing them, and opening one without leaving the skill's folder.

use std::fs;
use std::io::{self, Cursor};
use std::path::Path;

use super::discovery::{self, MAX_DEPTH, is_ignored, is_skill_file};
use super::disk::OnDisk;
use super::document::composed;
use super::error::SkillError;
use super::skill::{Skill, Source};
use super::window::{self, ResourceContent};
use crate::ErrorKind;
use crate::io::confined::Folder;
use crate::io::names::suggestion;
use crate::io::text::shortened;

const MAX_LISTED_ENTRIES: usize = 100_000;
const MAX_PATH_BYTES: usize = 4096;

/// A file that belongs to a skill.
pub(crate) struct SkillResource {
    /// Within the skill, with `/` between folders.
    pub(crate) path: String,
    pub(crate) size_bytes: u64,
}

impl Skill {
    /// Lists the skill's files other than SKILL.md, by path, 32 levels deep.
    pub(crate) fn resources(&self) -> Result<Vec<SkillResource>, SkillError> {
        match &self.source {
            Source::Disk(disk) => list(&disk.real_folder)
                .map_err(|cause| SkillError::unreadable(disk.real_folder.display(), cause)),
            Source::Memory(definition) => {
                let resource = |(path, content): (&String, &Vec<u8>)| SkillResource {
                    path: path.clone(),
                    size_bytes: content.len() as u64,
                };
                Ok(definition.resources.iter().map(resource).collect())
            }
        }
    }

    /// Reads an image, PDF or audio file of up to 10 MiB whole, or a window of a text file.
    ///
    /// The window starts `offset` bytes into the file and spans at most `limit` bytes, which is
    /// itself held to 64 KiB. It never splits a character.
    pub(crate) fn read_resource(
        &self,
        path: &str,
        offset: u64,
        limit: usize,
    ) -> Result<ResourceContent, SkillError> {
        if path.len() > MAX_PATH_BYTES {
            return Err(refused(&shortened(path, 64), "the path is over 4096 bytes long"));
        }
        if let Some(content) = self.read_exactly(path, offset, limit)? {
            return Ok(content);
        }
        // Instructions written on one system name files that were saved on another.
        let spelling = |path: &str| composed(path).replace('\\', "/");
        let wanted = spelling(path);
        let wanted = wanted.trim().trim_start_matches("./");
        let resources = self.resources()?;
        let paths = resources.iter().map(|resource| resource.path.as_str());
        let content = match paths.clone().find(|listed| spelling(listed) == wanted) {
            Some(listed) => self.read_exactly(listed, offset, limit)?,
            None => None,
        };
        content.ok_or_else(|| {
            let (skill, hint) = (self.name(), suggestion(wanted, paths));
            SkillError::not_found(format!("the skill {skill:?} has no resource {path:?}.{hint}"))
        })
    }

    fn read_exactly(
        &self,
        path: &str,
        offset: u64,
        limit: usize,
    ) -> Result<Option<ResourceContent>, SkillError> {
        let content = match &self.source {
            Source::Disk(disk) => {
                open(disk, path)?.map(|file| window::read(file, path, offset, limit))
            }
            Source::Memory(definition) => {
                let path = path.strip_prefix(&definition.base).unwrap_or(path);
                let bytes = definition.resources.get(path);
                bytes.map(|bytes| window::read(Cursor::new(bytes), path, offset, limit))
            }
        };
        content.transpose()
    }
}

fn refused(path: &str, reason: &str) -> SkillError {
    let message = format!("{path:?} is not a resource: {reason}");
    SkillError { kind: ErrorKind::PolicyDenied, message }
}

/// The regular file that `path` names, or `None` if there is none.
fn open(disk: &OnDisk, path: &str) -> Result<Option<cap_std::fs::File>, SkillError> {
    let outside = || refused(path, "it is outside the skill's folder");
    let folder =
        Folder::open(&disk.real_folder).map_err(|cause| SkillError::unreadable(path, cause))?;
    // A folder that has become a link is no longer the skill's.
    let inside = folder.locate(Path::new(path)).filter(|_| folder.path == disk.real_folder);
    let inside = inside.ok_or_else(outside)?;
    if is_skill_file(inside.as_os_str()) {
        return Err(refused(path, "it holds the skill's instructions, so read the skill itself"));
    }
    if inside.iter().any(is_ignored) {
        return Err(refused(path, "it is in a folder of version control or installed packages"));
    }
    match folder.open_file(&inside) {
        Err(cause) if cause.kind() == io::ErrorKind::PermissionDenied => {
            Err(SkillError::unreadable(path, cause))
        }
        file => Ok(file.ok()),
    }
}

/// Links to folders are passed over: their files are listed where they really are, or are outside.
fn list(root: &Path) -> io::Result<Vec<SkillResource>> {
    if fs::canonicalize(root)? != root {
        return Err(io::Error::other("it has been replaced by a link; load the skills again"));
    }
    let mut resources = Vec::new();
    let mut pending = vec![(root.to_owned(), String::new(), 0)];
    let mut entry_count = 0;
    while let Some((folder, prefix, depth)) = pending.pop() {
        let entries = match discovery::list(&folder) {
            Err(error) if depth == 0 => return Err(error),
            entries => entries.unwrap_or_default(),
        };
        entry_count += entries.len();
        if entry_count > MAX_LISTED_ENTRIES {
            return Err(io::Error::other(format!("it has over {MAX_LISTED_ENTRIES} entries")));
        }
        for (name, kind) in entries {
            let (file, path) = (folder.join(&name), format!("{prefix}{}", name.display()));
            let is_inside = || fs::canonicalize(&file).is_ok_and(|real| real.starts_with(root));
            if kind.is_dir() && depth < MAX_DEPTH {
                pending.push((file, path + "/", depth + 1));
            } else if !(depth == 0 && is_skill_file(&name))
                && (!kind.is_symlink() || is_inside())
                && let Ok(metadata) = fs::metadata(&file)
                && metadata.is_file()
            {
                resources.push(SkillResource { path, size_bytes: metadata.len() });
            }
        }
    }
    resources.sort_unstable_by(|a, b| a.path.cmp(&b.path));
    Ok(resources)
}
