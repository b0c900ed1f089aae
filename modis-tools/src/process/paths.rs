//! Finds programs, follows links, and tells whether a path lies in a folder.

use std::fs;
use std::path::{Component, Path, PathBuf};

use super::environment::Environment;
use super::platform;

/// As many symlinks as Linux follows in one path.
const MAX_LINKS: usize = 40;

/// Finds a program on our own `PATH`.
pub(crate) fn find_program(name: impl AsRef<Path>) -> Option<PathBuf> {
    search(name.as_ref(), Environment::inherited().search_path())
}

pub(super) fn search(
    name: &Path,
    folders: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Option<PathBuf> {
    folders.into_iter().find_map(|folder| platform::executable(folder.as_ref().join(name)))
}

/// Whether `program` is a name to look up, rather than a path.
pub(super) fn is_bare_name(program: &Path) -> bool {
    program.file_name() == Some(program.as_os_str())
}

/// Whether `path` is one of `folders` or lies in one. All must be resolved already.
pub(super) fn is_within<'a>(path: &Path, folders: impl IntoIterator<Item = &'a PathBuf>) -> bool {
    folders.into_iter().any(|folder| path.starts_with(folder))
}

/// The name by which commands are compared.
pub(super) fn file_name(program: &str) -> &str {
    let name = program.rsplit(std::path::is_separator).next().unwrap_or(program);
    name.strip_suffix(std::env::consts::EXE_SUFFIX).unwrap_or(name)
}

/// The links that `path` passes through from the resolved folder `base`, and where it then leads.
pub(super) fn route(base: &Path, path: &Path) -> (Vec<PathBuf>, PathBuf) {
    fn follow(mut reached: PathBuf, path: &Path, links: &mut Vec<PathBuf>) -> PathBuf {
        for component in path.components() {
            match component {
                Component::CurDir => {}
                Component::ParentDir => drop(reached.pop()),
                other => reached.push(other),
            }
            if let (Component::Normal(_), true) = (component, links.len() < MAX_LINKS)
                && let Ok(target) = fs::read_link(&reached)
            {
                links.push(reached.clone());
                reached.pop();
                reached = follow(reached, &target, links);
            }
        }
        reached
    }
    let mut links = Vec::new();
    let real = follow(base.into(), path, &mut links);
    (links, real)
}
