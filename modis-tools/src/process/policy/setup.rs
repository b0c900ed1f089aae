//! What all of a policy's commands share, made when the first one runs.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::{env, fmt, fs, io};

use tempfile::TempDir;

use super::{Profile, ShellPolicy, git, readonly, toolchains};
use crate::io::lock;
use crate::io::paths::resolve;
use crate::process::environment::Environment;
use crate::process::paths;
use crate::process::paths::file_name;
use crate::process::platform::{Confinement, Grants};

/// These hold the real programs even if the root is `/`.
pub(super) const SYSTEM_PROGRAMS: [&str; 3] = ["/bin", "/usr/bin", "/usr/local/bin"];

#[derive(Clone, Default)]
pub(super) struct SharedSetup(Arc<Mutex<Option<Arc<Setup>>>>);

impl SharedSetup {
    pub(super) fn get(&self, policy: &ShellPolicy) -> io::Result<Arc<Setup>> {
        let mut slot = lock(&self.0);
        match &*slot {
            Some(setup) if setup.private.as_ref().is_none_or(PrivateFolders::exist) => {
                Ok(Arc::clone(setup))
            }
            _ => Ok(Arc::clone(slot.insert(Arc::new(Setup::new(policy)?)))),
        }
    }
}

impl fmt::Debug for SharedSetup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

pub(super) struct Setup {
    pub(super) environment: Environment,
    /// Where the allowed commands are looked up: the host's `PATH`, less the project's folders.
    pub(super) search_path: Vec<PathBuf>,
    pub(super) confinement: Option<Arc<Confinement>>,
    private: Option<PrivateFolders>,
}

impl Setup {
    fn new(policy: &ShellPolicy) -> io::Result<Self> {
        let mut search_path = Environment::inherited().search_path();
        search_path.retain(|folder| !is_in_project(policy, folder));
        if !policy.profile.confines() {
            let environment = Environment::inherited().unattended();
            return Ok(Self { environment, search_path, confinement: None, private: None });
        }
        let private = PrivateFolders::new()?;
        let confine = || Confinement::new(&grants(policy, &search_path, &private)).map(Arc::new);
        Ok(Self {
            environment: confined_environment(policy, &search_path, &private),
            confinement: policy.is_sandboxed().then(confine).transpose()?,
            search_path,
            private: Some(private),
        })
    }
}

/// Whether a model, or the author of the project, could have put programs in `folder`.
fn is_in_project(policy: &ShellPolicy, folder: &Path) -> bool {
    let project = || policy.workdirs.iter().chain(&policy.writable);
    let passes_through = |part: &Path| paths::is_within(&resolve(part), project());
    folder.ancestors().any(passes_through) && !SYSTEM_PROGRAMS.iter().any(|it| folder == *it)
}

fn confined_environment(
    policy: &ShellPolicy,
    search_path: &[PathBuf],
    private: &PrivateFolders,
) -> Environment {
    let mut environment = Environment::minimal().unattended();
    ["HOME", "USERPROFILE"].into_iter().for_each(|key| environment.set(key, &private.home));
    ["TMPDIR", "TEMP", "TMP"].into_iter().for_each(|key| environment.set(key, &private.temporary));
    toolchains::locations().for_each(|(key, folder)| environment.set(key, folder));
    if let (Some(_), Ok(path)) = (&policy.allowed_commands, env::join_paths(search_path)) {
        environment.set("PATH", path);
    }
    if policy.profile == Profile::ReadonlyProject {
        readonly::restrain_git(&mut environment, policy.is_sandboxed());
    }
    policy.passed_env_keys.iter().for_each(|key| environment.pass_on(key));
    environment
}

fn grants(policy: &ShellPolicy, search_path: &[PathBuf], private: &PrivateFolders) -> Grants {
    let listed = policy.allowed_commands.as_deref().unwrap_or_default();
    let mut programs: Vec<_> =
        listed.iter().filter_map(|it| policy.find(it, search_path)).collect();
    let shell = policy.shell_program().to_str().filter(|_| policy.shell);
    programs.extend(shell.and_then(|shell| policy.find(shell, search_path)));

    let mut readable = [&policy.workdirs[..], &policy.readable].concat();
    readable.extend(policy.workdirs.iter().flat_map(|folder| git::enclosing_repository(folder)));
    let installed = programs.iter().filter(|program| !is_in_project(policy, program));
    readable.extend(toolchains::readable(search_path, installed));
    // Part of a granted folder cannot be closed, but a grant that is denied whole can be left out.
    let is_open = |path: &PathBuf| !policy.denied_paths.cover(path);
    readable.retain(is_open);
    let writable = policy.writable_folders().filter(|path| is_open(path));

    // Only the ten built-in commands are known to need no other program, but for git itself.
    let is_built_in = |entry: &String| readonly::COMMANDS.contains(&file_name(entry));
    let only_these = policy.profile == Profile::ReadonlyProject && listed.iter().all(is_built_in);
    programs.extend(programs.iter().flat_map(|it| git::other_copies(it)).collect::<Vec<_>>());
    Grants {
        readable,
        writable: writable.chain([&private.path]).cloned().collect(),
        programs: only_these.then_some(programs),
        network: policy.network,
    }
}

/// A home and a temporary folder, which go when this is dropped.
struct PrivateFolders {
    path: PathBuf,
    home: PathBuf,
    temporary: PathBuf,
    _removal: TempDir,
}

impl PrivateFolders {
    fn new() -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix("modis-").tempdir()?;
        let path =
            if cfg!(windows) { folder.path().into() } else { folder.path().canonicalize()? };
        let (home, temporary) = (path.join("home"), path.join("tmp"));
        fs::create_dir(&home)?;
        fs::create_dir(&temporary)?;
        fs::write(home.join(".gitconfig"), git::portable_config())?;
        Ok(Self { path, home, temporary, _removal: folder })
    }

    /// A command may have removed them, or the system may have, in a host that runs for weeks.
    fn exist(&self) -> bool {
        self.home.is_dir() && self.temporary.is_dir()
    }
}
