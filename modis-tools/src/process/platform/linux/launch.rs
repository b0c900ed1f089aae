//! From a new supervisor to a running program: descriptors, signals, limits and the sandbox.
//!
//! Nothing here may allocate, lock, panic or use thread-local storage.

use std::convert::Infallible;
use std::ffi::{c_int, c_void};
use std::os::fd::AsRawFd;
use std::ptr;
use std::sync::atomic::Ordering::SeqCst;

use super::Confinement;
use super::namespace::hide_command_line;
use super::plan::Plan;
use super::syscall::{Result, block_signals, close, close_from, syscall};

/// The supervisor's descriptors after the three standard streams.
pub(super) const SOCKET: c_int = 3;
const RULESET: c_int = 4;
const FIRST_UNUSED: c_int = 5;

/// `CAP_CHOWN`, `CAP_DAC_OVERRIDE`, `CAP_FOWNER` and `CAP_FSETID`. Root in a container needs them
/// for a project that another user owns, and they do not get past Landlock.
const FILE_CAPABILITIES: u32 = 0b1_1011;

/// Makes this process a supervisor, starts the program, and returns the program's id.
pub(super) fn start_program(plan: &Plan) -> Result<c_int> {
    // SAFETY: the name is a C string, and the other calls involve no memory.
    unsafe {
        // A kill aimed at the host's group or name must leave us to clean up after it.
        syscall!(SYS_setpgid, 0, 0)?;
        syscall!(SYS_prctl, libc::PR_SET_NAME, c"tree-supervisor".as_ptr())?;
        syscall!(SYS_prctl, libc::PR_SET_CHILD_SUBREAPER, 1)?;
    }
    arrange_descriptors(plan)?;
    reset_signal_actions();
    if plan.namespace().is_some() {
        hide_command_line()?;
    }
    if plan.confinement.is_some() {
        drop_capabilities()?;
    }

    // Sharing descriptors until the exec leaves the seccomp listener with us.
    let flags = libc::CLONE_VFORK | libc::CLONE_FILES | libc::SIGCHLD;
    // SAFETY: the stack is unused, signals are blocked, and the host's thread waits for us.
    let leader = unsafe { plan.launch_stack.start(program_main, flags, plan.address()) }?;
    if let errno @ 1.. = plan.errno.load(SeqCst) {
        // SAFETY: no status or usage is asked for, so no memory is involved.
        let _ = unsafe { syscall!(SYS_wait4, leader) };
        return Err(errno);
    }
    plan.leader.store(leader, SeqCst);
    (0..SOCKET).for_each(close);
    Ok(leader)
}

/// Moves the plan's descriptors to 0 to 4 and closes every other, so that neither we nor the
/// program hold the host's files and connections open.
fn arrange_descriptors(plan: &Plan) -> Result<()> {
    let [stdin, stdout, stderr, socket] = plan.descriptors;
    let ruleset = plan.confinement.as_ref().map_or(socket, |rules| rules.ruleset.as_raw_fd());
    let mut sources = [stdin, stdout, stderr, socket, ruleset];
    for source in sources.iter_mut().filter(|source| **source < FIRST_UNUSED) {
        // SAFETY: no memory is involved.
        *source = unsafe { syscall!(SYS_fcntl, *source, libc::F_DUPFD, FIRST_UNUSED) }? as c_int;
    }
    for (target, source) in (0..).zip(sources) {
        let flags = if target < SOCKET { 0 } else { libc::O_CLOEXEC };
        // SAFETY: no memory is involved.
        unsafe { syscall!(SYS_dup3, source, target, flags) }?;
    }
    close_from(FIRST_UNUSED)
}

/// Forgets the host's handlers, and what it ignores: Rust programs ignore `SIGPIPE`.
fn reset_signal_actions() {
    let default_action = [0_u64; 4];
    for signal in 1..=64 {
        // SAFETY: zeroes are a kernel `sigaction` for the default action.
        let _ = unsafe { syscall!(SYS_rt_sigaction, signal, default_action.as_ptr(), 0, 8) };
    }
}

/// Without this, a confined root could still load a module, set the clock or reboot.
fn drop_capabilities() -> Result {
    const VERSION_3: u32 = 0x2008_0522;
    let mut header = [VERSION_3, 0];
    // Effective, permitted and inheritable: the low words, then the high words.
    let mut sets = [0_u32; 6];
    // SAFETY: both arrays have the layout of version 3.
    unsafe { syscall!(SYS_capget, header.as_mut_ptr(), sets.as_mut_ptr()) }?;
    let kept = [sets[0] & FILE_CAPABILITIES, sets[1] & FILE_CAPABILITIES, 0, 0, 0, 0];
    // SAFETY: as above.
    unsafe { syscall!(SYS_capset, header.as_mut_ptr(), kept.as_ptr()) }
}

extern "C" fn program_main(plan: *mut c_void) -> c_int {
    // SAFETY: this is the plan that `Stack::start` was given, which outlives us.
    let plan = unsafe { &*plan.cast::<Plan>() };
    let Err(errno) = execute(plan);
    plan.errno.store(errno, SeqCst);
    127
}

fn execute(plan: &Plan) -> Result<Infallible> {
    // SAFETY: the plan holds C strings and null-terminated arrays of them, and a limit is a pair.
    unsafe {
        // A new session has no terminal, so a prompt on `/dev/tty` fails at once.
        syscall!(SYS_setsid)?;
        // The OOM killer takes the supervisor along with the host, whose memory it shares.
        syscall!(SYS_prctl, libc::PR_SET_PDEATHSIG, libc::SIGKILL)?;
        if let Some(workdir) = &plan.workdir {
            syscall!(SYS_chdir, workdir.as_ptr())?;
        }
        if let Some(confinement) = &plan.confinement {
            plan.listener.store(confine(confinement)?, SeqCst);
        }
        for &(resource, limit) in &plan.limits {
            let soft_and_hard = [limit; 2];
            syscall!(SYS_prlimit64, 0, resource, soft_and_hard.as_ptr())?;
        }
        block_signals(0);
        syscall!(SYS_execve, plan.program.as_ptr(), plan.argv.as_ptr(), plan.envp.as_ptr())?;
    }
    Err(libc::ENOEXEC)
}

/// Enters the sandbox for good, and returns the seccomp listener or -1.
fn confine(confinement: &Confinement) -> Result<c_int> {
    // SAFETY: no memory is involved.
    unsafe {
        syscall!(SYS_prctl, libc::PR_SET_NO_NEW_PRIVS, 1)?;
        syscall!(SYS_landlock_restrict_self, RULESET)?;
    }
    let filter = &confinement.filter;
    let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_ptr().cast_mut() };
    // SAFETY: `program` describes the filter's instructions, which the kernel only reads.
    let install = |flags: libc::c_ulong| unsafe {
        syscall!(SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, ptr::from_ref(&program))
    };
    // The second flag, from Linux 5.19, keeps a signal from interrupting a call being served.
    let listening = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER;
    match install(listening | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
        .or_else(|_| install(listening))
    {
        Ok(listener) => Ok(listener as c_int),
        // An outer sandbox has the one listener allowed. The calls meant for ours then all fail.
        Err(_) => install(0).map(|_| -1),
    }
}
