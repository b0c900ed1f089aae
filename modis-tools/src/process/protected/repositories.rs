//! The files from which git would run code, and whether a new one is harmless.

use std::fs;
use std::path::{Path, PathBuf};

use super::git_config::{self, Setting};
use super::{Protected, Role, read_text};
use crate::io::paths::resolve;
use crate::process::paths::is_within;

/// What the user's and the system's configuration add to every repository.
#[derive(Default)]
pub(crate) struct UserSettings {
    files: Vec<PathBuf>,
    programs: Vec<PathBuf>,
}

impl UserSettings {
    pub(crate) fn read() -> Self {
        let mut files = git_config::user_files();
        files.extend(cfg!(unix).then(|| "/etc/gitconfig".into()));
        let (settings, included) = git_config::read_with_includes(&files);
        files.extend(included);
        Self { files, programs: settings.iter().filter_map(program).collect() }
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.iter().chain(self.programs.iter().filter(|path| path.is_absolute()))
    }
}

/// The hooks or the file monitor that a setting names. A relative one starts at the work tree.
fn program(setting: &Setting) -> Option<PathBuf> {
    let is_program = setting.name == "core.hookspath"
        || setting.name == "core.fsmonitor" && setting.value.contains('/');
    let path = Some(setting.path()).filter(|_| is_program && !setting.value.is_empty())?;
    // Husky's own hooks only pass on to the user's, one folder up.
    Some(if path.ends_with(".husky/_") { path.parent()?.into() } else { path })
}

/// Where a `.git` or a `commondir` file leads.
pub(crate) fn follow(pointer: &Path) -> Option<PathBuf> {
    let text = read_text(pointer)?;
    let target = text.strip_prefix("gitdir: ").unwrap_or(&text).trim_end_matches(['\r', '\n']);
    Some(resolve(&pointer.parent()?.join(target)))
}

impl Protected {
    /// Adds the repository that `entry` stands for: a `.git` of any kind, or a folder like one.
    /// The folder that holds `entry` is resolved already.
    pub(crate) fn add_repository(&mut self, entry: &Path, user: &UserSettings) {
        let (Ok(metadata), Some(parent)) = (entry.symlink_metadata(), entry.parent()) else {
            return;
        };
        let mut own = entry.to_owned();
        if !metadata.is_dir() {
            self.insert(entry.into(), Role::Pointer);
            own = follow(entry).unwrap_or_else(|| resolve(entry));
            if metadata.is_symlink() && entry.is_file() {
                self.add(parent, Path::new(".git"), Role::Pointer);
            }
        }
        let common = follow(&own.join("commondir")).unwrap_or_else(|| own.clone());
        self.add(&own, Path::new("commondir"), Role::Pointer);
        self.add(&own, Path::new("config.worktree"), Role::Config);
        self.add(&common, Path::new("config"), Role::Config);
        self.add_hooks(&common, Path::new("hooks"), Role::Hooks);

        let files = [common.join("config"), own.join("config.worktree")];
        let (settings, included) = git_config::read_with_includes(&files);
        let top = if entry.ends_with(".git") { parent } else { entry };
        included.iter().for_each(|file| drop(self.add(top, file, Role::Fixed)));
        for path in settings.iter().filter_map(program).chain(user.programs.iter().cloned()) {
            self.add_hooks(top, &path, Role::Fixed);
        }
    }

    /// Hooks are often links to scripts among the project's files.
    fn add_hooks(&mut self, base: &Path, path: &Path, role: Role) {
        let folder = self.add(base, path, role);
        for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
            if entry.file_type().is_ok_and(|kind| kind.is_symlink()) {
                self.add(&folder, entry.file_name().as_ref(), Role::Fixed);
            }
        }
    }
}

/// The entries of a hooks folder that git might run.
pub(crate) fn live_hooks(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
    Ok(paths.filter(|path| path.extension().is_none_or(|it| it != "sample")).collect())
}

/// Whether a part of a repository that a command made would have git run nothing, and work nowhere
/// but in `folders`, where whatever it leads to is judged in turn.
pub(crate) fn is_harmless(path: &Path, role: Role, folders: &[PathBuf]) -> bool {
    let Ok(metadata) = path.symlink_metadata() else { return true };
    match role {
        Role::Hooks => metadata.is_dir() && live_hooks(path).is_ok_and(|hooks| hooks.is_empty()),
        Role::Config if metadata.is_file() => read_text(path).is_some_and(|text| {
            let (settings, is_whole) = git_config::parse(&text);
            is_whole && settings.iter().all(|setting| may_stay(setting, path, folders))
        }),
        Role::Pointer if metadata.is_file() => follow(path).is_some_and(|target| {
            // Git writes a `commondir` only for a worktree, two folders down in its repository.
            let is_usual = path.ends_with(".git")
                || metadata.len() == 0
                || path.ancestors().nth(3) == Some(&target)
                    && path.ancestors().nth(2).is_some_and(|it| it.ends_with("worktrees"));
            is_usual && is_within(&target, folders)
        }),
        _ => false,
    }
}

/// What is left of a configuration file at `path` without the settings that are not harmless.
pub(crate) fn harmless_part(text: &str, path: &Path, folders: &[PathBuf]) -> String {
    let (settings, _) = git_config::parse(text);
    let kept = settings.iter().filter(|it| may_stay(it, path, folders)).map(Setting::written);
    kept.filter(|text| !text.contains('\0')).collect()
}

fn may_stay(setting: &Setting, file: &Path, folders: &[PathBuf]) -> bool {
    match (setting.name.as_str(), file.parent()) {
        ("core.worktree", Some(own)) => is_within(&resolve(&own.join(setting.path())), folders),
        _ => setting.runs_nothing(),
    }
}
