//! What a policy's commands run in: the part that all conversations share, and each one's own.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::{env, fmt, io};

use super::{Profile, ShellPolicy, git, readonly, toolchains};
use crate::io::paths::resolve;
use crate::io::private;
use crate::process::environment::Environment;
use crate::process::folders::PrivateFolders;
use crate::process::paths::{self, file_name, is_within};
use crate::process::platform::{Confinement, Grants, Guard, Watch};
use crate::process::protected::repositories::UserSettings;
use crate::process::protected::{Protection, env_files};

/// These hold the real programs even if the root is `/`.
pub(super) const SYSTEM_PROGRAMS: [&str; 3] = ["/bin", "/usr/bin", "/usr/local/bin"];

/// Made when the first command runs, and shared with the policy's clones.
#[derive(Clone, Default)]
pub(super) struct SharedSetup(Arc<OnceLock<Arc<Common>>>);

impl fmt::Debug for SharedSetup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

pub(super) struct Common {
    /// Where the allowed commands are looked up: the host's `PATH`, less the project's folders.
    pub(super) search_path: Vec<PathBuf>,
    /// The listed commands and the shell.
    programs: Vec<PathBuf>,
    toolchains: OnceLock<Vec<PathBuf>>,
    guard: OnceLock<Guard>,
}

impl ShellPolicy {
    pub(super) fn common(&self) -> &Arc<Common> {
        self.setup.0.get_or_init(|| {
            let mut search_path = Environment::inherited().search_path();
            search_path.retain(|folder| !is_in_project(self, folder));
            let listed = self.allowed_commands.iter().flatten().map(String::as_str);
            let shell = self.shell_program().to_str().filter(|_| self.has_shell());
            let programs =
                listed.chain(shell).filter_map(|it| self.find(it, &search_path)).collect();
            let (toolchains, guard) = Default::default();
            Arc::new(Common { search_path, programs, toolchains, guard })
        })
    }
}

/// One conversation's environment, private folders and sandbox, under a policy that confines.
pub(super) struct Setup {
    pub(super) environment: Environment,
    sandbox: Option<(Arc<Confinement>, Guard, Arc<Protection>)>,
    private: Arc<PrivateFolders>,
}

impl Setup {
    pub(super) fn new(policy: &ShellPolicy) -> io::Result<Self> {
        let private = Arc::new(PrivateFolders::new()?);
        // A link that a command put in the project could lead to any file of the user's.
        let may_copy = |file: &Path| !is_in_project(policy, file) || policy.reaches(&resolve(file));
        git::write_config(&private.home, &ignore_patterns(policy), &may_copy)?;
        let mut environment = environment(policy, &private);
        let mut sandbox = None;
        if let Some(root) = policy.root().filter(|_| policy.is_sandboxed()) {
            let mut grants = grants(policy);
            let protection = Arc::new(protection(policy, &grants));
            grants.writable.extend([private.home.clone(), private.temporary.clone()]);
            let confinement = Arc::new(Confinement::new(&grants, Some(&private))?);
            confinement
                .variables()
                .into_iter()
                .for_each(|(key, value)| environment.set(key, value));
            let guard = policy.common().guard.get_or_init(|| Guard::of(root));
            sandbox = Some((confinement, guard.clone(), protection));
        }
        policy.passed_env_keys.iter().for_each(|key| environment.pass_on(key));
        Ok(Self { environment, sandbox, private })
    }

    pub(super) fn confinement(&self) -> Option<Arc<Confinement>> {
        self.sandbox.as_ref().map(|(confinement, ..)| confinement.clone())
    }

    pub(super) fn watch(&self) -> io::Result<Option<Watch>> {
        let sandbox = self.sandbox.as_ref();
        sandbox.map(|(confinement, guard, paths)| guard.watch(confinement, paths)).transpose()
    }

    pub(super) fn is_quiet(&self) -> bool {
        self.sandbox.as_ref().is_none_or(|(_, guard, _)| guard.is_quiet())
    }

    pub(super) fn is_intact(&self) -> bool {
        self.private.exist() && self.sandbox.as_ref().is_none_or(|(it, ..)| it.is_intact())
    }
}

/// Whether a model, or the author of the project, could have put programs in `folder`.
fn is_in_project(policy: &ShellPolicy, folder: &Path) -> bool {
    let project = || policy.workdirs.iter().chain(&policy.writable);
    let passes_through = |part: &Path| is_within(&resolve(part), project());
    folder.ancestors().any(passes_through) && !SYSTEM_PROGRAMS.iter().any(|it| folder == *it)
}

fn environment(policy: &ShellPolicy, private: &PrivateFolders) -> Environment {
    let mut environment = Environment::minimal().unattended();
    ["HOME", "USERPROFILE"].into_iter().for_each(|key| environment.set(key, &private.home));
    ["TMPDIR", "TEMP", "TMP"].into_iter().for_each(|key| environment.set(key, &private.temporary));
    toolchains::locations().for_each(|(key, folder)| environment.set(key, folder));
    let search_path = env::join_paths(&policy.common().search_path);
    if let (Some(_), Ok(path)) = (&policy.allowed_commands, search_path) {
        environment.set("PATH", path);
    }
    if policy.profile == Profile::ReadonlyProject {
        readonly::restrain_git(&mut environment, policy.is_sandboxed());
    }
    environment
}

/// What git is to pass over, since it would commit a closed file's stand-in, or fail on it.
fn ignore_patterns(policy: &ShellPolicy) -> String {
    let mut patterns = String::from("*.displaced-*\n");
    patterns.extend(policy.closes_env_files().then(env_files::ignore_patterns));
    for folder in &policy.workdirs {
        let top = git::top(folder).unwrap_or(folder);
        let private = private::PRIVATE.within(folder);
        let closed = policy.denied_paths.resolved.iter().chain(&private);
        for path in closed.filter_map(|path| path.strip_prefix(top).ok()?.to_str()) {
            let escaped = path.chars().filter(|&c| c != '\n').flat_map(|c| {
                let c = if std::path::is_separator(c) { '/' } else { c };
                "\\*?[ ".contains(c).then_some('\\').into_iter().chain([c])
            });
            patterns.extend(['/'].into_iter().chain(escaped).chain(['\n']));
        }
    }
    patterns
}

fn grants(policy: &ShellPolicy) -> Grants {
    let Common { search_path, programs, toolchains, .. } = &**policy.common();
    let installed = || programs.iter().filter(|program| !is_in_project(policy, program));
    let mut readable = [&policy.workdirs[..], &policy.readable].concat();
    readable.extend(policy.workdirs.iter().flat_map(|folder| git::enclosing_repository(folder)));
    readable.extend_from_slice(
        toolchains.get_or_init(|| toolchains::readable(search_path, installed())),
    );
    let mut writable: Vec<_> = policy.writable_folders().cloned().collect();
    writable.extend(policy.writable_folders().filter_map(|folder| git::own_repository(folder)));

    // A command may have put a link in the place of a path that was real when it was granted.
    let is_open = |path: &PathBuf| {
        !policy.denied_paths.cover(path)
            && !private::is_private(path)
            && path.canonicalize().is_ok_and(|real| real == *path)
    };
    writable.retain(is_open);
    writable.sort();
    writable.dedup_by(|inner, outer| inner.starts_with(outer));
    readable.retain(|path| !is_within(path, &writable) && is_open(path));

    // Git takes a file of its repository that it cannot see for a deleted one.
    let tops = policy.workdirs.iter().filter_map(|folder| git::top(folder));
    let shown = tops.filter(|top| !is_within(top, readable.iter().chain(&writable)));
    let locations = toolchains::locations().map(|(_, folder)| folder).chain(env::home_dir());

    // Only the ten built-in commands are known to need no other program, but for git itself.
    let is_built_in = |entry: &String| readonly::COMMANDS.contains(&file_name(entry));
    let only_these = policy.profile == Profile::ReadonlyProject
        && policy.allowed_commands.iter().flatten().all(is_built_in);
    let copies = programs.iter().flat_map(|program| git::other_copies(program));
    Grants {
        shown: shown.map(PathBuf::from).collect(),
        routes: search_path.iter().chain(installed()).cloned().chain(locations).collect(),
        programs: only_these.then(|| programs.iter().cloned().chain(copies).collect()),
        network: policy.network,
        hosts: policy.hosts.clone(),
        anchors: policy.workdirs.iter().chain(&policy.writable).cloned().collect(),
        readable,
        writable,
    }
}

fn protection(policy: &ShellPolicy, grants: &Grants) -> Protection {
    let root = policy.root().unwrap_or(Path::new("."));
    Protection {
        workdirs: policy.workdirs.clone(),
        writable: grants.writable.clone(),
        fixed: policy.protected.starting_at(root),
        denied: policy.denied_paths.starting_at(root),
        open_env_files: policy.closes_env_files().then(|| policy.readable.clone()),
        user: UserSettings::read(),
        git: paths::search("git".as_ref(), &policy.common().search_path),
    }
}

#[cfg(feature = "web")]
impl crate::process::Command {
    /// Runs a program of the host's that reads strangers' data. Where the kernel can see to it, the
    /// program reads only its own installation, and neither writes, connects nor starts another.
    pub(crate) async fn run_confined(mut self) -> io::Result<crate::process::command::Output> {
        if Confinement::is_supported() {
            let program = self.locate()?;
            let mut readable = toolchains::readable(&[], [&program].into_iter());
            readable.push("/var/cache/fontconfig".into());
            let grants = Grants { readable, programs: Some(vec![program]), ..Grants::default() };
            self.confinement = Some(Arc::new(Confinement::new(&grants, None)?));
        }
        self.run(std::future::pending()).await
    }
}
