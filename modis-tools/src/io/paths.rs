//! Where a path really leads.

use std::fs;
use std::path::{Component, Path, PathBuf};

/// As many symlinks as Linux follows in one path.
const MAX_LINKS: u32 = 40;

/// `path`, with the user's home for a leading `~`, as in a shell. A file of that name is `./~`.
pub(crate) fn expand_home(path: &Path) -> PathBuf {
    let expanded = |rest| Some(std::env::home_dir()?.join(rest));
    path.strip_prefix("~").ok().and_then(expanded).unwrap_or_else(|| path.into())
}

/// Where an absolute path leads, whether or not anything is there yet.
///
/// Unlike `fs::canonicalize`, it follows a dangling symlink, through which a file can be created.
pub(crate) fn resolve(path: &Path) -> PathBuf {
    match fs::canonicalize(path) {
        Ok(real) if real == path => real,
        _ => follow(PathBuf::new(), path, &mut { MAX_LINKS }),
    }
}

fn follow(mut reached: PathBuf, path: &Path, links_left: &mut u32) -> PathBuf {
    for component in path.components() {
        // Links there, such as `self/cwd`, lead elsewhere for a command than they do for us.
        if reached == Path::new("/proc") {
            break;
        }
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(reached.pop()),
            Component::Prefix(_) | Component::RootDir => reached.push(component),
            Component::Normal(name) => {
                let next = reached.join(name);
                reached = match fs::read_link(&next) {
                    Ok(target) if *links_left > 0 => {
                        *links_left -= 1;
                        follow(reached, &target, links_left)
                    }
                    // This settles the spelling, where the file system ignores case.
                    _ => fs::canonicalize(&next).unwrap_or(next),
                };
            }
        }
    }
    reached
}
