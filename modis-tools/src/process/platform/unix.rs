//! A tree as a session and process group, on macOS and other Unix systems.
//!
//! A process that leaves the group is out of reach here.
#![allow(unsafe_code, reason = "a session and its limits are set between fork and exec")]

use std::io;
use std::path::Path;

use rustix::process::{Pid, Rlimit, Signal, kill_process_group, setrlimit, setsid};

pub(crate) use super::portable::{Confinement, Guard, Watch};
use super::{Streams, portable, posix};
use crate::process::Command;

#[derive(Debug)]
pub(crate) struct Tree {
    leader: tokio::process::Child,
    /// `None` once killed, since the number may then pass to another group.
    group: Option<Pid>,
    left_processes: bool,
}

impl Tree {
    pub(crate) fn spawn(program: &Path, command: &Command, streams: Streams) -> io::Result<Self> {
        let mut prepared = portable::prepare(program, command, streams);
        let limits = posix::rlimits(command.limits);
        let detach = move || {
            setsid()?;
            for &(resource, limit) in &limits {
                setrlimit(resource, Rlimit { current: Some(limit), maximum: Some(limit) })?;
            }
            Ok(())
        };
        // SAFETY: `detach` only makes system calls: it neither allocates nor takes a lock.
        let leader = unsafe { prepared.args(&command.args).pre_exec(detach) }.spawn()?;
        let group = leader.id().and_then(|id| Pid::from_raw(id.cast_signed()));
        Ok(Self { leader, group, left_processes: false })
    }

    pub(crate) async fn wait(&mut self) -> io::Result<i32> {
        let status = self.leader.wait().await?;
        if let Some(group) = self.group.take() {
            self.left_processes = kill_process_group(group, Signal::KILL).is_ok();
        }
        Ok(posix::exit_code(status))
    }

    pub(crate) fn left_processes(&self) -> bool {
        self.left_processes
    }

    pub(crate) fn loose_group(&self) -> Option<i32> {
        self.group.map(|group| group.as_raw_nonzero().get())
    }

    pub(crate) fn terminate(&mut self) {
        if let Some(group) = self.group {
            let _ = kill_process_group(group, Signal::TERM);
        }
    }

    pub(crate) fn kill(&mut self) {
        if let Some(group) = self.group.take() {
            let _ = kill_process_group(group, Signal::KILL);
        }
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        self.kill();
    }
}
