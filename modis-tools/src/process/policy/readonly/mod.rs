//! The argument checks of `readonly_project`: no writing, no other program, no path outside.
//!
//! `options` knows the commands with ordinary options, and `find`, `git` and `sed` each have a
//! language of their own. These checks are all that holds where there is no kernel sandbox.

mod find;
mod git;
mod options;
mod sed;

use std::path::{Path, PathBuf};

pub(super) use self::git::restrain_git;
use super::ShellPolicy;
use crate::process::protected::env_files;

pub(super) const COMMANDS: [&str; 10] =
    ["cat", "find", "git", "head", "ls", "pwd", "rg", "sed", "tail", "wc"];

/// The arguments with which `command` only reads the project, or the reason to deny it.
pub(super) fn vet(
    command: &str,
    args: &[String],
    policy: &ShellPolicy,
    workdir: &Path,
) -> Result<Vec<String>, String> {
    let scope = Scope { command, policy, workdir: workdir.into() };
    match command {
        "git" => return git::vet(args, scope),
        "find" => find::check(args, &scope),
        "sed" => sed::check(args, &scope),
        // No kernel closes the env files here, so ripgrep has to pass over them.
        "rg" if policy.closes_env_files() && !policy.is_sandboxed() => {
            options::check_ripgrep(args, &scope)?;
            return match args.iter().any(|arg| arg.starts_with("--iglob")) {
                true => scope.refuse("--iglob"),
                false => {
                    Ok([&[format!("--iglob=!{{{}}}", env_files::PATTERNS.join(","))], args]
                        .concat())
                }
            };
        }
        "rg" => options::check_ripgrep(args, &scope),
        "cat" => options::CAT.check(args, &scope),
        "head" | "tail" => options::HEAD_AND_TAIL.check(args, &scope),
        "ls" => options::LS.check(args, &scope),
        "wc" => options::WC.check(args, &scope),
        // `pwd` opens nothing, and a command that the host added is left to the kernel.
        _ => Ok(()),
    }?;
    Ok(args.to_vec())
}

/// Where one command runs.
struct Scope<'a> {
    command: &'a str,
    policy: &'a ShellPolicy,
    workdir: PathBuf,
}

impl Scope<'_> {
    fn resolve(&self, path: &str) -> PathBuf {
        crate::io::paths::resolve(&self.workdir.join(path))
    }

    fn check_path(&self, path: &str) -> Result<(), String> {
        let resolved = self.resolve(path);
        if path == "/dev/null" || self.policy.reaches(&resolved) {
            Ok(())
        } else if let Some(why) = self.policy.why_closed(&resolved) {
            Err(format!("The policy denies access to '{path}': {why}."))
        } else {
            Err(format!("The path '{path}' is outside what the policy allows."))
        }
    }

    fn refuse<T>(&self, what: &str) -> Result<T, String> {
        Err(format!("'{what}' is not allowed with {} under a read-only policy.", self.command))
    }
}

/// Whether `word` is in a list separated by blanks.
fn is_among(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}
