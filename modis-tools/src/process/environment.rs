//! The environment variables that a command starts with.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

/// What programs need in order to run, and no secret. The second row is for Windows.
const ESSENTIAL: &str = "PATH HOME USER LOGNAME LANG LANGUAGE LC_ALL LC_CTYPE TZ TMPDIR \
    SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT TEMP TMP USERPROFILE PROGRAMFILES PROGRAMDATA";

/// What lets a caller into the `modis` command's server or store. No command inherits these.
const WITHHELD: [&str; 2] = ["MODIS_STORE", "MODIS_TOKEN"];

/// Keeps programs from waiting for a person, or holding back output that a timeout would lose.
const UNATTENDED: [(&str, &str); 10] = [
    ("TERM", "dumb"),
    ("PAGER", "cat"),
    ("MANPAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("EDITOR", "false"),
    ("VISUAL", "false"),
    // Git goes on with the message it proposed, as in `git rebase --continue`.
    ("GIT_EDITOR", "true"),
    ("GIT_SEQUENCE_EDITOR", "true"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("PYTHONUNBUFFERED", "1"),
];

/// Variables to set, over ours or in place of them. Values may be secret, so there is no `Debug`.
#[derive(Clone)]
pub(super) struct Environment {
    inherits: bool,
    variables: Vec<(OsString, OsString)>,
}

impl Environment {
    pub(super) fn inherited() -> Self {
        Self { inherits: true, variables: Vec::new() }
    }

    pub(super) fn minimal() -> Self {
        let mut environment = Self { inherits: false, variables: Vec::new() };
        ESSENTIAL.split_whitespace().for_each(|key| environment.pass_on(key));
        environment
    }

    pub(super) fn unattended(mut self) -> Self {
        UNATTENDED.into_iter().for_each(|(key, value)| self.set(key, value));
        self
    }

    pub(super) fn set(&mut self, key: impl Into<OsString>, value: impl Into<OsString>) {
        let key = key.into();
        self.variables.retain(|(other, _)| !same_key(other, &key));
        self.variables.push((key, value.into()));
    }

    /// Copies our own variable, if it is set.
    pub(super) fn pass_on(&mut self, key: &str) {
        if let Some(value) = env::var_os(key) {
            self.set(key, value);
        }
    }

    fn own(&self, key: &OsStr) -> Option<&OsString> {
        self.variables.iter().find(|(other, _)| same_key(other, key)).map(|(_, value)| value)
    }

    /// The absolute folders of `PATH`. A relative one would find whatever lies in the workdir.
    pub(super) fn search_path(&self) -> Vec<PathBuf> {
        let path = self.own("PATH".as_ref()).cloned().or_else(|| env::var_os("PATH"));
        let path = path.unwrap_or_else(|| "/usr/local/bin:/usr/bin:/bin".into());
        env::split_paths(&path).filter(|folder| folder.is_absolute()).collect()
    }

    /// Every variable that the command gets.
    pub(super) fn variables(&self) -> impl Iterator<Item = (OsString, OsString)> {
        let ours = self.inherits.then(env::vars_os).into_iter().flatten();
        let ours = ours.filter(|(key, _)| !WITHHELD.iter().any(|name| same_key(key, name)));
        ours.filter(|(key, _)| self.own(key).is_none()).chain(self.variables.iter().cloned())
    }
}

/// Whether two names mean one variable. Windows ignores their case.
pub(super) fn same_key(left: impl AsRef<OsStr>, right: impl AsRef<OsStr>) -> bool {
    let (left, right) = (left.as_ref(), right.as_ref());
    if cfg!(windows) { left.eq_ignore_ascii_case(right) } else { left == right }
}
