//! What git needs from outside the root in order to work in a sandbox.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::process::paths::is_within;

/// The user's settings that carry over. Others name programs, files or credentials.
const PORTABLE: [(&str, &str); 5] = [
    ("[user]", "name"),
    ("[user]", "email"),
    ("[safe]", "directory"),
    ("[core]", "autocrlf"),
    ("[init]", "defaultbranch"),
];

/// A `.gitconfig` for the private home, with which `git commit` knows its author.
pub(super) fn portable_config() -> String {
    let files =
        env::home_dir().map(|home| [home.join(".config/git/config"), home.join(".gitconfig")]);
    let mut config = String::new();
    for text in files.iter().flatten().filter_map(|file| fs::read_to_string(file).ok()) {
        let mut section = String::new();
        for line in text.lines().map(str::trim) {
            let key = line.split('=').next().unwrap_or(line).trim().to_ascii_lowercase();
            if line.starts_with('[') {
                section = key;
            } else if PORTABLE.contains(&(&section, &key)) && !line.ends_with('\\') {
                config.extend([&section, "\n\t", line, "\n"]);
            }
        }
    }
    config
}

/// The repositories that `root` lies in: their `.git`, and their rules for ignoring files.
pub(super) fn enclosing_repository(root: &Path) -> Vec<PathBuf> {
    // A symlink in the project could lead anywhere, so none is followed.
    let kind = |path: &PathBuf| path.symlink_metadata().ok().map(|it| it.file_type());
    let is_file = |path: &PathBuf| kind(path).is_some_and(|kind| kind.is_file());
    let in_each_folder = |name| root.ancestors().map(move |folder| folder.join(name));

    let mut found: Vec<_> =
        in_each_folder(".git").filter(|it| kind(it).is_some_and(|kind| kind.is_dir())).collect();
    for pointer in in_each_folder(".git").filter(is_file) {
        found.extend(main_repository(&pointer).filter(|main| !is_within(main, &found)));
        found.push(pointer);
    }
    if !found.is_empty() {
        let rules = [".gitignore", ".gitattributes", ".gitmodules", ".mailmap"];
        found.extend(rules.into_iter().flat_map(in_each_folder).filter(is_file));
    }
    found
}

/// The repository of which the `.git` file `pointer` marks a worktree.
///
/// A command could have written the pointer, so the repository must point back at it.
fn main_repository(pointer: &Path) -> Option<PathBuf> {
    let follow = |file: &Path, prefix| {
        let text = fs::read_to_string(file).ok()?;
        file.parent()?.join(text.strip_prefix(prefix)?.trim()).canonicalize().ok()
    };
    let own = follow(pointer, "gitdir:")?;
    let worktrees = own.parent().filter(|folder| folder.ends_with("worktrees"))?;
    let main = worktrees.parent().filter(|main| main.join("objects").is_dir())?;
    (follow(&own.join("gitdir"), "")? == pointer).then(|| main.into())
}

/// If `program` is git, the copies that it runs for submodules and for `git stash list`.
pub(super) fn other_copies(program: &Path) -> Vec<PathBuf> {
    let real = program.canonicalize().ok().filter(|real| real.ends_with("git"));
    let Some(prefix) = real.as_ref().and_then(|real| real.ancestors().nth(2)) else {
        return Vec::new();
    };
    let copies = ["lib/git-core/git", "libexec/git-core/git"].map(|copy| prefix.join(copy));
    copies.into_iter().filter(|copy| copy.is_file()).collect()
}
