//! A tree as a job object, which Windows ends when its last handle closes.

use std::path::{Path, PathBuf};
use std::{env, io};

use process_wrap::tokio::{ChildWrapper, CommandWrap, JobObject, KillOnDrop};

pub(crate) use super::portable::{Confinement, Guard, Watch};
use super::{Streams, portable};
use crate::process::Command;

pub(crate) type Handle = std::os::windows::io::OwnedHandle;

pub(crate) const DEFAULT_SHELL: &str = "cmd.exe";

fn is_cmd(shell: &Path) -> bool {
    shell.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("cmd"))
}

/// The options that make `shell` run its next argument.
pub(crate) fn shell_options(shell: &Path) -> &'static [&'static str] {
    if is_cmd(shell) { &["/d", "/s", "/c"] } else { &["-c"] }
}

/// `path`, with one of the extensions that make a program if it has none, if that file exists.
pub(crate) fn executable(path: PathBuf) -> Option<PathBuf> {
    let extensions = env::var("PATHEXT").unwrap_or_else(|_| ".COM;.EXE;.BAT;.CMD".into());
    let extended = extensions.split(';').map(|it| path.with_added_extension(it.trim_matches('.')));
    let as_given = path.extension().map(|_| path.clone());
    as_given.into_iter().chain(extended).find(|candidate| candidate.is_file())
}

/// `path` without the `\\?\` of a canonical path, which cmd.exe refuses as its directory.
fn plain(path: &Path) -> &Path {
    let stripped = path.to_str().and_then(|path| path.strip_prefix(r"\\?\"));
    stripped.filter(|rest| !rest.starts_with("UNC")).map_or(path, Path::new)
}

#[derive(Debug)]
pub(crate) struct Tree {
    job: Box<dyn ChildWrapper>,
}

impl Tree {
    pub(crate) fn spawn(program: &Path, command: &Command, streams: Streams) -> io::Result<Self> {
        let mut prepared = portable::prepare(program, command, streams);
        match command.args.split_last() {
            // cmd.exe takes the outer quotes off and reads the rest as it stands.
            Some((line, options)) if command.is_shell && is_cmd(program) => {
                prepared.args(options).raw_arg(format!("\"{}\"", line.display()))
            }
            _ => prepared.args(&command.args),
        };
        if let Some(workdir) = &command.workdir {
            prepared.current_dir(plain(workdir));
        }
        Ok(Self { job: CommandWrap::from(prepared).wrap(KillOnDrop).wrap(JobObject).spawn()? })
    }

    pub(crate) async fn wait(&mut self) -> io::Result<i32> {
        // The job's own `wait` would wait for background processes too.
        let status = self.job.inner_mut().wait().await?;
        self.kill();
        Ok(status.code().unwrap_or(-1))
    }

    /// The job object does not tell.
    pub(crate) fn left_processes(&self) -> bool {
        false
    }

    /// The job object ends with the host.
    pub(crate) fn loose_group(&self) -> Option<i32> {
        None
    }

    /// Windows has no request to end that every program understands.
    pub(crate) fn terminate(&mut self) {
        self.kill();
    }

    pub(crate) fn kill(&mut self) {
        let _ = self.job.start_kill();
    }
}
