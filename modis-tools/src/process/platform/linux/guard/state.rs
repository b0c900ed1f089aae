//! What the guard of one root knows, and what it does each time that it looks.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use super::snapshot::{Mover, Snapshot};
use super::survey::Survey;
use crate::io::lock;
use crate::io::private::{self, LOADED, PRIVATE};
use crate::process::command::{Command, block_on};
use crate::process::notices::Notices;
use crate::process::paths::is_within;
use crate::process::platform::Confinement;
use crate::process::protected::env_files::{add_secrets, is_copy, is_env_name};
use crate::process::protected::repositories::{harmless_part, is_harmless, live_hooks};
use crate::process::protected::{Protected, Protection, Role, read_text};

const MAX_NAMED: usize = 5;
/// For this long, an update may hold up a thread that has other tasks.
const QUICK: Duration = Duration::from_millis(1);

#[derive(Default)]
pub(super) struct State {
    surveys: BTreeMap<PathBuf, Survey>,
    /// Whom to tell, for each command that runs and can write.
    pub(super) running: Vec<Arc<Notices>>,
    known: BTreeMap<PathBuf, Known>,
    /// Whether the last update was.
    was_quick: bool,
    /// Whether a command was running at the last update, which may have taken its events.
    was_busy: bool,
}

/// How far a command has come.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Moment {
    Start,
    Midway,
    End,
}

enum Known {
    /// With the writable folder that it lies in.
    Saved(Snapshot, PathBuf),
    /// Under a mount, so any change is the user's own.
    Covered,
    /// A command made it.
    Made,
}

impl State {
    /// Whether the next update will likely be quick.
    pub(super) fn is_quiet(&self) -> bool {
        self.was_quick && self.surveys.values().all(Survey::is_quiet)
    }

    /// Whether a command under mounts can have changed nothing that matters. No name has come or
    /// gone, and it had no file of git's that it could write.
    fn is_untouched(&mut self) -> bool {
        let is_safe = |known: &mut Known| match known {
            Known::Covered => true,
            Known::Saved(snapshot, _) => snapshot.is_current(),
            Known::Made => false,
        };
        self.running.len() == 1
            && !self.was_busy
            && self.surveys.values().all(Survey::is_quiet)
            && self.known.values_mut().all(is_safe)
    }

    /// Undoes what the running commands changed, and protects what has come since.
    pub(super) fn update(
        &mut self,
        sandbox: &Arc<Confinement>,
        protection: &Protection,
        moment: Moment,
    ) -> io::Result<()> {
        let (is_new_call, has_mounts) = (moment == Moment::Start, sandbox.namespace.is_some());
        let can_write = !protection.writable.is_empty();
        let (is_idle, started) = (self.running.is_empty(), Instant::now());
        if moment == Moment::End && has_mounts && self.is_untouched() {
            return Ok(());
        }
        (self.was_quick, self.was_busy) = (false, !is_idle);
        if can_write && !is_idle {
            self.restore(protection);
        }
        let mut protected = self.find(protection, has_mounts)?;
        if can_write {
            // What a harmful file named needs no protection once that file is gone.
            if !is_idle && self.judge(&protected, protection) {
                protected = self.find(protection, has_mounts)?;
            }
            self.adopt(&protected, protection, has_mounts, is_new_call)?;
            protected.0.retain(|path, _| !matches!(self.known.get(path), Some(Known::Made)));
        }
        match &sandbox.namespace {
            Some(namespace) if moment != Moment::End && namespace.is_alive() => {
                let stand_in = |path: &Path| tracked_version(path, sandbox, protection);
                namespace.cover(&protected, is_new_call, stand_in)?;
            }
            Some(_) => {}
            None => {
                let env_files = protected.0.iter().filter(|(_, role)| **role == Role::Env);
                for text in env_files.filter_map(|(path, _)| read_text(path)) {
                    add_secrets(&text, &mut lock(&sandbox.notices.secrets));
                }
            }
        }
        self.running.extend((can_write && is_new_call).then(|| sandbox.notices.clone()));
        self.was_quick = started.elapsed() < QUICK;
        Ok(())
    }

    fn find(&mut self, protection: &Protection, has_mounts: bool) -> io::Result<Protected> {
        let Protection { workdirs, writable, user, .. } = protection;
        let (mut protected, top) = (Protected::default(), Path::new("/"));
        let mut folders: Vec<_> = workdirs.iter().chain(writable).collect();
        folders.sort();
        folders.dedup_by(|inner, outer| inner.starts_with(outer));
        for folder in folders {
            let survey = self.surveys.entry(folder.clone()).or_insert_with(|| Survey::new(folder));
            for path in survey.finds()? {
                let (parent, name) =
                    path.parent().zip(path.file_name()).unwrap_or((top, "".as_ref()));
                if !is_env_name(name) || path.is_dir() {
                    if is_within(path, writable) {
                        protected.add_repository(path, user);
                    }
                } else if protection.closes(path)
                    && path.is_file()
                    && !(has_mounts && is_copy(path))
                {
                    protected.add(parent, name.as_ref(), Role::Env);
                }
            }
        }
        for folder in writable {
            // A repository around the folder may keep its hooks or an include inside.
            for outer in folder.ancestors().skip(1) {
                protected.add_repository(&outer.join(".git"), user);
            }
            // A folder of skills that is the root itself cannot stay as it is.
            for path in LOADED.within(folder).iter().filter(|path| *path != folder) {
                protected.add(top, path, Role::Fixed);
            }
        }
        for path in protection.fixed.iter().chain(user.paths()).filter(|_| !writable.is_empty()) {
            protected.add(top, path, Role::Fixed);
        }
        protection.denied.iter().for_each(|path| drop(protected.add(top, path, Role::Denied)));
        PRIVATE.within(top).iter().for_each(|path| drop(protected.add(top, path, Role::Private)));
        protected.0.retain(|path, role| role.is_closed() || is_within(path, writable));
        Ok(protected)
    }

    /// Records the protected paths that are new. With no command running, any change is the user's.
    fn adopt(
        &mut self,
        protected: &Protected,
        protection: &Protection,
        has_mounts: bool,
        is_new_call: bool,
    ) -> io::Result<()> {
        let is_idle = self.running.is_empty();
        self.known.retain(|path, known| match (known, protected.0.get(path)) {
            (Known::Covered, _) => {
                path.symlink_metadata().is_ok_and(|it| !it.is_symlink()) && !is_idle
            }
            _ if !is_idle => true,
            (_, None) => false,
            (Known::Saved(snapshot, _), _) => snapshot.is_current(),
            (Known::Made, Some(&role)) => is_harmless(path, role, &protection.writable),
        });
        for (path, &role) in &protected.0 {
            let Some(folder) = protection.writable.iter().find(|it| path.starts_with(it)) else {
                continue;
            };
            let is_early = role == Role::Env && !is_new_call;
            if role == Role::Private || is_early || self.known.contains_key(path) {
                continue;
            }
            let known = match path.symlink_metadata() {
                Err(_) if role.is_judged() || role == Role::Env => continue,
                Ok(_) if role.is_judged() && !is_idle => Known::Made,
                Ok(found) if has_mounts && !found.is_symlink() => Known::Covered,
                _ => Known::Saved(Snapshot::take(path)?, folder.clone()),
            };
            self.known.insert(path.clone(), known);
        }
        if is_idle {
            self.known.retain(|path, known| !matches!(known, Known::Made) || path.exists());
        }
        Ok(())
    }

    fn restore(&mut self, protection: &Protection) {
        for (path, known) in &mut self.known {
            if let Known::Saved(snapshot, folder) = known
                && !snapshot.is_current()
            {
                let mut mover = Mover::new(folder);
                let outcome = snapshot.restore(&mut mover).and_then(|is_whole| {
                    let problem = "a file in it was too large to keep a copy of";
                    if is_whole { Ok(()) } else { Err(io::Error::other(problem)) }
                });
                // A changed copy of a closed file may still hold its secrets.
                if is_within(path, &protection.denied) {
                    mover.kept.iter().for_each(private::keep);
                }
                report(&self.running, path, outcome, &mover);
            }
        }
    }

    /// Disarms the new repositories that are not harmless, and says whether there were any.
    fn judge(&mut self, protected: &Protected, protection: &Protection) -> bool {
        let (folders, mut found_any) = (&protection.writable, false);
        for (path, &role) in protected.0.iter().filter(|(_, role)| role.is_judged()) {
            let is_new = matches!(self.known.get(path), None | Some(Known::Made));
            let folder = folders.iter().find(|folder| path.starts_with(folder));
            if let Some(folder) = folder.filter(|_| is_new && !is_harmless(path, role, folders)) {
                let mut mover = Mover::new(folder);
                let outcome = disarm(path, role, folders, &mut mover);
                report(&self.running, path, outcome, &mover);
                found_any = true;
            }
        }
        found_any
    }
}

fn disarm(path: &Path, role: Role, folders: &[PathBuf], mover: &mut Mover) -> io::Result<()> {
    if let (Role::Hooks, false, Ok(hooks)) = (role, path.is_symlink(), live_hooks(path)) {
        return hooks.iter().try_for_each(|hook| mover.move_aside(hook, path).map(drop));
    }
    let kept = mover.move_aside(path, path)?;
    let text = read_text(&kept.path).filter(|_| role == Role::Config && !kept.path.is_symlink());
    let Some(text) = text else { return Ok(()) };
    let mut file = fs::File::create_new(&mover.reach(path)?.path)?;
    io::Write::write_all(&mut file, harmless_part(&text, path, folders).as_bytes())
}

fn report(running: &[Arc<Notices>], path: &Path, outcome: io::Result<()>, mover: &Mover) {
    let mut text =
        format!("'{}' is protected, and was changed while a command ran. ", path.display());
    text += &match outcome {
        Ok(()) => "The change was undone.".into(),
        Err(error) => format!("The change could not be undone: {error}."),
    };
    if !mover.kept.is_empty() {
        let names = mover.kept.iter().take(MAX_NAMED).map(|kept| format!("'{}'", kept.display()));
        let more = if mover.kept.len() > MAX_NAMED { " and beside them" } else { "" };
        let names = names.collect::<Vec<_>>().join(", ");
        text += &format!(" In case it was the user's own, it is kept as {names}{more}.");
    }
    tracing::warn!("{text}");
    running.iter().for_each(|notices| notices.breach(text.clone()));
}

/// What git's index holds for an env file, and so hands out anyway. In place of a tracked file,
/// anything else would show as a change, and be committed.
fn tracked_version(
    path: &Path,
    sandbox: &Arc<Confinement>,
    protection: &Protection,
) -> Option<Vec<u8>> {
    path.ancestors().find(|folder| folder.join(".git").exists())?;
    let name = format!(":./{}", path.file_name()?.to_str()?);
    let mut git = Command::new(protection.git.as_ref()?)
        .with_args(["-c", "safe.directory=*", "cat-file", "blob", &name])
        .with_minimal_env()
        .with_env("GIT_CONFIG_GLOBAL", "/dev/null")
        .with_workdir(path.parent()?);
    git.confinement = Some(sandbox.clone());
    // This thread may be a runtime's, which cannot start another.
    let run = || block_on(git.run(std::future::pending()));
    let output = thread::scope(|scope| scope.spawn(run).join()).ok()?.flatten().ok()?;
    let bytes = output.stdout.into_bytes().filter(|_| output.ending.exit_code() == 0)?;
    add_secrets(&String::from_utf8_lossy(&bytes), &mut lock(&sandbox.notices.secrets));
    Some(bytes)
}
