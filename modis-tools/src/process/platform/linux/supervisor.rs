//! The supervisor's life: start the program, watch it, and leave no descendant behind.
//!
//! Nothing here may allocate, lock, panic or use thread-local storage.

use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;
use std::os::fd::AsRawFd;
use std::ptr;
use std::sync::atomic::Ordering::SeqCst;

use super::attributes;
use super::launch::{self, SOCKET};
use super::plan::{NO_STATUS, Plan};
use super::syscall::{Fd, Result, kill, read, syscall};

/// Joins the plan's namespaces, and starts the supervisor there as another child of the host's.
/// A process itself always stays in the process list that it began in.
pub(super) extern "C" fn main_in_namespace(plan: *mut c_void) -> c_int {
    // SAFETY: this is the plan that `Stack::start` was given, which outlives us.
    let plan = unsafe { &*plan.cast::<Plan>() };
    // SAFETY: the stack is unused, signals are blocked, and the host's thread waits for us.
    let started = plan.namespace().ok_or(libc::EINVAL).and_then(|namespace| unsafe {
        syscall!(SYS_setns, namespace.entrance.as_raw_fd(), namespace.kinds)?;
        plan.supervisor_stack.start(main, libc::CLONE_PARENT, plan.address())
    });
    match started {
        Ok(supervisor) => plan.supervisor.store(supervisor, SeqCst),
        Err(errno) => plan.errno.store(errno, SeqCst),
    }
    0
}

pub(super) extern "C" fn main(plan: *mut c_void) -> c_int {
    // SAFETY: this is the plan that `Stack::start` was given, which outlives us.
    let plan = unsafe { &*plan.cast::<Plan>() };
    match launch::start_program(plan) {
        Ok(leader) => {
            let mut family = Family { leader, status: NO_STATUS };
            // Whatever ends the watch, the tree must end with it.
            let _ = watch(plan, &mut family);
            plan.left_processes.store(family.reap(), SeqCst);
            family.kill_all();
            plan.status.store(family.status, SeqCst);
        }
        Err(errno) => plan.errno.store(errno, SeqCst),
    }
    0
}

/// Returns when the program has exited, or the host has hung up.
fn watch(plan: &Plan, family: &mut Family) -> Result<()> {
    let child_signal = 1_u64 << (libc::SIGCHLD - 1);
    // SAFETY: the set has the 8 bytes that the call is told of.
    let exits = unsafe { syscall!(SYS_signalfd4, -1_i32, ptr::from_ref(&child_signal), 8, 0) }?;
    // SAFETY: one byte is read from a string of one byte.
    unsafe { syscall!(SYS_write, SOCKET, c"".as_ptr(), 1) }?;

    let mut watched = [exits as c_int, SOCKET, plan.listener.load(SeqCst)].map(|fd| libc::pollfd {
        fd,
        events: libc::POLLIN,
        revents: 0,
    });
    let mut terminating = false;
    loop {
        // SAFETY: the array has the stated length, and there is no timeout or mask.
        match unsafe { syscall!(SYS_ppoll, watched.as_mut_ptr(), watched.len()) } {
            Err(libc::EINTR) => continue,
            polled => polled?,
        };
        let [exits, socket, listener] = &mut watched;
        if exits.revents != 0 {
            read(exits.fd, &mut [0; size_of::<libc::signalfd_siginfo>()])?;
            // After a request to terminate, the others get their time to clean up too.
            if !family.reap() || (family.status != NO_STATUS && !terminating) {
                return Ok(());
            }
        }
        if socket.revents != 0 {
            if read(SOCKET, &mut [0])?.is_empty() {
                return Ok(());
            }
            terminating = true;
            let _ = kill(-family.leader, libc::SIGTERM);
        }
        match (listener.revents, &plan.confinement) {
            (0, _) => {}
            (libc::POLLIN, Some(rules)) => attributes::serve(listener.fd, &rules.writable),
            _ => listener.fd = -1,
        }
    }
}

/// The supervisor's children: the program, and each descendant whose parent has died.
struct Family {
    leader: c_int,
    /// The leader's wait status.
    status: c_int,
}

impl Family {
    /// Reaps one child, and says whether there was one to reap.
    fn reap_one(&mut self, options: c_int) -> Result<bool> {
        let mut status: c_int = 0;
        // SAFETY: `status` is an integer for the kernel to fill.
        let pid = unsafe { syscall!(SYS_wait4, -1_i32, &raw mut status, options | libc::__WALL) }?;
        if pid as c_int == self.leader && self.status == NO_STATUS {
            self.status = status;
        }
        Ok(pid != 0)
    }

    /// Reaps the children that have exited, and says whether any still run.
    fn reap(&mut self) -> bool {
        loop {
            match self.reap_one(libc::WNOHANG) {
                Ok(true) => {}
                outcome => return outcome.is_ok(),
            }
        }
    }

    /// Kills the tree a generation at a time: a dead parent's children become ours.
    fn kill_all(&mut self) {
        if !self.reap() {
            return;
        }
        let _ = kill(-self.leader, libc::SIGKILL);
        // A child that cannot be killed, as after `sudo`, is not waited for.
        while kill_children() {
            let _ = self.reap_one(0);
            if !self.reap() {
                return;
            }
        }
    }
}

/// Kills as many children as one read lists, and says whether there were any.
fn kill_children() -> bool {
    let mut buffer = [0; 4096];
    let listed = Fd::open(libc::AT_FDCWD, c"/proc/thread-self/children", libc::O_RDONLY)
        .and_then(|file| read(file.0, &mut buffer));
    let pids = str::from_utf8(listed.unwrap_or_default()).unwrap_or_default().split(' ');
    let mut killed = false;
    for pid in pids.filter_map(|pid| pid.parse().ok()).filter(|&pid| is_child(pid)) {
        // Killing the group that it may lead stops a loop of forks in one step.
        let _ = kill(-pid, libc::SIGKILL);
        killed |= kill(pid, libc::SIGKILL).is_ok();
    }
    killed
}

/// The list cannot be taken at its word: its last number may be cut short, and `/proc` may count
/// in another namespace. A child's id stays its own until we reap it.
fn is_child(pid: c_int) -> bool {
    let mut info = MaybeUninit::<libc::siginfo_t>::uninit();
    let peek = libc::WEXITED | libc::WNOHANG | libc::WNOWAIT | libc::__WALL;
    // SAFETY: `info` has room for what the kernel writes.
    unsafe { syscall!(SYS_waitid, libc::P_PID, pid, info.as_mut_ptr(), peek) }.is_ok()
}
