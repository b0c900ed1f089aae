//! The host's side of a supervised tree of processes.

use std::fs::File;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;
use std::{fmt, mem, thread};

use tokio::io::Interest;

use super::plan::{NO_STATUS, Plan};
use super::stack::Stack;
use super::supervisor;
use super::syscall::{block_signals, kill, reap};
use crate::process::Command;
use crate::process::platform::{Streams, posix};

/// How long a drop waits for the tree to end, before it leaves the waiting to a thread.
const DROP_WAIT: Duration = Duration::from_secs(1);
const LAUNCH_WAIT: Duration = Duration::from_secs(10);

pub(crate) struct Tree {
    /// The supervisor's socket again, for the runtime to watch.
    hangup: tokio::net::UnixStream,
    supervisor: Supervisor,
}

impl Tree {
    pub(crate) fn spawn(program: &Path, command: &Command, streams: Streams) -> io::Result<Self> {
        let stdin: OwnedFd = match streams.stdin {
            Some(pipe) => pipe.into(),
            None => File::open("/dev/null")?.into(),
        };
        let (socket, their_socket) = UnixStream::pair()?;
        let theirs = [stdin, streams.stdout.into(), streams.stderr.into(), their_socket.into()];
        let plan = Plan::new(program, command, theirs.each_ref().map(AsRawFd::as_raw_fd))?;
        let supervisor = Supervisor::start(Arc::new(plan), socket)?;
        drop(theirs);
        supervisor.await_launch()?;
        supervisor.socket.set_nonblocking(true)?;
        Ok(Self {
            hangup: tokio::net::UnixStream::from_std(supervisor.socket.try_clone()?)?,
            supervisor,
        })
    }

    pub(crate) async fn wait(&mut self) -> io::Result<i32> {
        self.hangup.async_io(Interest::READABLE, || self.supervisor.await_exit()).await?;
        Ok(match self.supervisor.plan.status.load(SeqCst) {
            NO_STATUS => -libc::SIGKILL,
            status => posix::exit_code(ExitStatus::from_raw(status)),
        })
    }

    /// Whether processes were left to kill when the program had exited.
    pub(crate) fn left_processes(&self) -> bool {
        self.supervisor.plan.left_processes.load(SeqCst)
    }

    /// The program's process group, unless that is sure to end with the host.
    pub(crate) fn loose_group(&self) -> Option<i32> {
        let plan = &self.supervisor.plan;
        plan.namespace().is_none().then(|| plan.leader.load(SeqCst))
    }

    pub(crate) fn terminate(&mut self) {
        let _ = (&self.supervisor.socket).write(&[0]);
    }

    pub(crate) fn kill(&mut self) {
        let _ = self.supervisor.socket.shutdown(Shutdown::Write);
    }
}

impl fmt::Debug for Tree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tree").field("leader", &self.supervisor.plan.leader).finish()
    }
}

/// A supervisor process. It sends one byte once the program runs, and then only hangs up.
struct Supervisor {
    pid: i32,
    socket: UnixStream,
    /// Holds the supervisor's stack, so it must not be freed until that process is reaped.
    plan: Arc<Plan>,
}

impl Supervisor {
    fn start(plan: Arc<Plan>, socket: UnixStream) -> io::Result<Self> {
        let entry_stack = plan.namespace().map(|_| Stack::new()).transpose()?;
        // The supervisor inherits the mask, so no handler of ours ever runs in it.
        let earlier = block_signals(u64::MAX);
        // With no exit signal in the flags, a host that reaps children itself does not see it.
        // SAFETY: the stacks are unused, signals are blocked, and `drop` keeps the plan long enough.
        let pid = unsafe {
            match &entry_stack {
                None => plan.supervisor_stack.start(supervisor::main, 0, plan.address()),
                Some(stack) => {
                    let flags = libc::CLONE_VFORK | libc::CLONE_FILES;
                    let entry = stack.start(supervisor::main_in_namespace, flags, plan.address());
                    entry.map(reap).and_then(|()| match plan.supervisor.load(SeqCst) {
                        0 => Err(plan.errno.load(SeqCst)),
                        pid => Ok(pid),
                    })
                }
            }
        };
        block_signals(earlier);
        Ok(Self { pid: pid.map_err(io::Error::from_raw_os_error)?, socket, plan })
    }

    /// Blocks until the program is executing, as `posix_spawn` does. Until then the supervisor
    /// may use this thread's `errno`.
    fn await_launch(&self) -> io::Result<()> {
        // In a namespace, the program may stop or kill the supervisor before that has told us.
        let is_exposed = self.plan.namespace().is_some();
        self.socket.set_read_timeout(is_exposed.then_some(LAUNCH_WAIT))?;
        let launched = (&self.socket).read_exact(&mut [0]);
        match self.plan.errno.load(SeqCst) {
            0 if is_exposed => Ok(()),
            0 => launched,
            errno => Err(io::Error::from_raw_os_error(errno)),
        }
    }

    /// Succeeds once the supervisor has hung up, and otherwise fails with `WouldBlock`.
    fn await_exit(&self) -> io::Result<()> {
        match (&self.socket).read_to_end(&mut Vec::new()) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => Err(error),
            _ => Ok(()),
        }
    }

    /// Has the tree killed, and says whether that was done within `DROP_WAIT`.
    fn end(&self) -> bool {
        let _ = self.socket.shutdown(Shutdown::Write);
        let _ = self.socket.set_nonblocking(false);
        let _ = self.socket.set_read_timeout(Some(DROP_WAIT));
        self.await_exit().is_ok()
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        if self.plan.status.load(SeqCst) != NO_STATUS || self.end() {
            return bury(self.pid, &self.plan);
        }
        // In a namespace, a command can stop its supervisor.
        if let Some(namespace) = self.plan.namespace() {
            namespace.kill();
        }
        // If no thread can be started, the plan leaks rather than vanish under the supervisor.
        let (pid, plan) = (self.pid, mem::ManuallyDrop::new(Arc::clone(&self.plan)));
        let _ = thread::Builder::new().spawn(move || {
            let plan = mem::ManuallyDrop::into_inner(plan);
            bury(pid, &plan);
        });
    }
}

fn bury(supervisor: i32, plan: &Plan) {
    reap(supervisor);
    // Someone killed the supervisor, and the program must not get past its limits by that.
    if plan.status.load(SeqCst) == NO_STATUS && plan.errno.load(SeqCst) == 0 {
        match (plan.namespace(), plan.leader.load(SeqCst)) {
            (Some(namespace), _) => namespace.kill(),
            (None, leader @ 1..) => drop(kill(-leader, libc::SIGKILL)),
            (None, _) => {}
        }
    }
}
