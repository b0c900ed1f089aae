//! What git needs from outside the root in order to work in a sandbox.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use crate::io::paths::resolve;
use crate::process::paths::is_within;
use crate::process::protected::git_config::{self, MAX_INCLUDE_DEPTH, Setting};
use crate::process::protected::read_text;
use crate::process::protected::repositories::follow;

/// Files that include each other would otherwise multiply at each level.
const MAX_COPIES: usize = 100;

/// Gives the private `home` a copy of the user's git settings, less those that name a program or a
/// credential. Includes are copied with their conditions, so git picks among them as it would
/// outside. `ignores` go before the user's own.
pub(super) fn write_config(
    home: &Path,
    ignores: &str,
    may_copy: &dyn Fn(&Path) -> bool,
) -> io::Result<()> {
    let folder = home.join(".config/git");
    fs::create_dir_all(&folder)?;
    let mut mirror = Mirror { folder, ignores, may_copy, copies: 0 };
    for (name, start) in [("ignore", ignores), ("attributes", "")] {
        let own = git_config::user_file(name).and_then(|file| mirror.text_of(&file));
        fs::write(mirror.folder.join(name), start.to_owned() + &own.unwrap_or_default())?;
    }
    // In the background, git's upkeep would be killed with its locks in place.
    let mut config = String::from("[gc]\n\tautoDetach = false\n");
    for file in git_config::user_files() {
        config += &mirror.settings_of(&file, 0)?;
    }
    let system = git_config::read("/etc/gitconfig".as_ref());
    if system.iter().any(|setting| setting.name.starts_with("credential.")) {
        config += "[credential]\n\thelper =\n";
    }
    fs::write(home.join(".gitconfig"), config)
}

struct Mirror<'a> {
    folder: PathBuf,
    ignores: &'a str,
    may_copy: &'a dyn Fn(&Path) -> bool,
    copies: usize,
}

impl Mirror<'_> {
    fn text_of(&self, file: &Path) -> Option<String> {
        let text = read_text(file).filter(|_| (self.may_copy)(file))?;
        Some(text.trim_start_matches('\u{FEFF}').into())
    }

    fn settings_of(&mut self, file: &Path, depth: usize) -> io::Result<String> {
        let mut text = String::new();
        for mut setting in git_config::read(file) {
            let path = setting.path();
            let copy = match (setting.name.as_str(), setting.included(file)) {
                (_, Some(_)) if depth >= MAX_INCLUDE_DEPTH || self.copies >= MAX_COPIES => continue,
                (_, Some(included)) => {
                    anchor_condition(&mut setting, file);
                    Some(self.settings_of(&included, depth + 1)?)
                }
                // A relative one lies in each repository.
                ("core.excludesfile" | "core.attributesfile", _) if path.is_relative() => None,
                ("core.excludesfile", _) => {
                    Some(self.ignores.to_owned() + &self.text_of(&path).unwrap_or_default())
                }
                ("core.attributesfile", _) => Some(self.text_of(&path).unwrap_or_default()),
                // Without its filter, git would commit large files whole.
                (name, _) if setting.is_preference() || name.starts_with("filter.lfs.") => None,
                _ => continue,
            };
            if let Some(copy) = copy {
                self.copies += 1;
                let place = self.folder.join(format!("copy-{}", self.copies));
                fs::write(&place, copy)?;
                setting.value = place.display().to_string();
            }
            text += &setting.written();
        }
        Ok(text)
    }
}

/// Spells out the `~/` or `./` in an include's condition, which would mean other folders in the copy.
fn anchor_condition(include: &mut Setting, file: &Path) {
    let own = resolve(file).parent().map(PathBuf::from);
    for (short, folder) in [("~/", env::home_dir().map(|home| resolve(&home))), ("./", own)] {
        for kind in ["includeif.gitdir:", "includeif.gitdir/i:"] {
            let rest = include.name.strip_prefix(kind).and_then(|rest| rest.strip_prefix(short));
            if let Some((rest, folder)) = rest.zip(folder.as_ref()) {
                let folder = folder.display().to_string().replace(std::path::MAIN_SEPARATOR, "/");
                include.name = format!("{kind}{}/{rest}", folder.trim_start_matches("//?/"));
            }
        }
    }
}

/// The top of the work tree that `folder` lies in.
pub(super) fn top(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|above| above.join(".git").exists())
}

/// Where a worktree or a submodule whose top is `folder` keeps its commits, if that is elsewhere.
pub(super) fn own_repository(folder: &Path) -> Option<PathBuf> {
    let pointer = Some(folder.join(".git")).filter(|it| it.is_file() && !it.is_symlink())?;
    main_repository(&pointer).or_else(|| {
        let own = follow(&pointer)?;
        let points_back =
            |it: &Setting| it.name == "core.worktree" && resolve(&own.join(it.path())) == folder;
        git_config::read(&own.join("config")).iter().any(points_back).then_some(own)
    })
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
    let own = follow(pointer)?;
    let worktrees = own.parent().filter(|folder| folder.ends_with("worktrees"))?;
    let main = worktrees.parent().filter(|main| main.join("objects").is_dir())?;
    (follow(&own.join("gitdir"))? == pointer).then(|| main.into())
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
