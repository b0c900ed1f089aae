//! The first process in a set of namespaces. It mounts what the host asks for, and when it ends the
//! kernel kills every other process in them.
//!
//! It shares the host's memory, so it ends with the host even if the OOM killer picks that.
//! Nothing here may allocate, lock, panic or use thread-local storage.

use std::ffi::{CStr, CString, c_int, c_ulong, c_void};
use std::ptr;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI32, AtomicUsize};

use libc::{AT_EMPTY_PATH, AT_FDCWD, AT_RECURSIVE};

use crate::process::platform::system::syscall::{Fd, Result, close, close_from, read, syscall};

const SOCKET: c_int = 0;
/// Where each `Step::Loopback` leaves a new TCP socket of the new network.
pub(super) const TCP_SOCKET: c_int = 1;

const MOUNT_ATTR_RDONLY: u64 = 1;
const OPEN_TREE_CLONE: c_int = 1;
/// `MOVE_MOUNT_F_EMPTY_PATH` and `MOVE_MOUNT_T_EMPTY_PATH`.
const MOVE_BY_DESCRIPTORS: c_int = 0x04 | 0x40;

#[derive(Debug)]
pub(super) enum Step {
    /// Keeps mounts from passing between the host and us.
    Detach,
    Loopback,
    Folder(CString),
    File(CString),
    Link {
        path: CString,
        target: CString,
    },
    Mount {
        kind: &'static CStr,
        path: CString,
        options: &'static CStr,
    },
    /// Neither path may pass through a link.
    Bind {
        source: CString,
        target: CString,
        is_writable: bool,
    },
    /// Makes one mount read-only, but not those below it.
    Seal(CString),
    Enter(CString),
    /// Makes this mount the root, and lets go of the old one.
    Pivot(CString),
}

/// The host sends its address, and keeps it in place until the keeper answers with a byte.
pub(super) struct Order<'a> {
    pub(super) steps: &'a [Step],
    pub(super) done: AtomicUsize,
    /// Why the next step failed, or 0.
    pub(super) errno: AtomicI32,
}

/// The argument is the keeper's end of its socket.
pub(super) extern "C" fn main(socket: *mut c_void) -> c_int {
    serve(socket.addr() as c_int).err().unwrap_or(0)
}

fn serve(socket: c_int) -> Result<()> {
    let ignore = [libc::SIG_IGN as u64, 0, 0, 0];
    // SAFETY: the name is a C string, and `ignore` is a kernel `sigaction`.
    unsafe {
        syscall!(SYS_prctl, libc::PR_SET_NAME, c"sandbox".as_ptr())?;
        // Orphans come to us, and this has the kernel reap them.
        syscall!(SYS_rt_sigaction, libc::SIGCHLD, ignore.as_ptr(), 0, 8)?;
        // Ctrl-Z and the like are for the host alone.
        syscall!(SYS_setsid)?;
        if socket != SOCKET {
            syscall!(SYS_dup3, socket, SOCKET)?;
        }
    }
    close_from(TCP_SOCKET)?;
    loop {
        let mut address = [0; size_of::<usize>()];
        if read(SOCKET, &mut address)?.len() != size_of::<usize>() {
            return Ok(());
        }
        // SAFETY: only the host holds the other end, and it waits with the order.
        let order =
            unsafe { &*ptr::with_exposed_provenance::<Order>(usize::from_ne_bytes(address)) };
        for step in order.steps {
            if let Err(errno) = perform(step) {
                order.errno.store(errno, SeqCst);
                break;
            }
            order.done.fetch_add(1, SeqCst);
        }
        // SAFETY: one byte is read from a string of one byte.
        unsafe { syscall!(SYS_write, SOCKET, c"".as_ptr(), 1) }?;
    }
}

fn perform(step: &Step) -> Result {
    // SAFETY: every pointer is to a C string.
    let outcome = unsafe {
        match step {
            Step::Detach => mount(c"", c"/", c"", libc::MS_REC | libc::MS_PRIVATE, c""),
            Step::Loopback => raise_loopback(),
            Step::Folder(path) => syscall!(SYS_mkdirat, AT_FDCWD, path.as_ptr(), 0o755),
            Step::File(path) => syscall!(SYS_mknodat, AT_FDCWD, path.as_ptr(), libc::S_IFREG),
            Step::Link { path, target } => {
                syscall!(SYS_symlinkat, target.as_ptr(), AT_FDCWD, path.as_ptr())
            }
            Step::Mount { kind, path, options } => {
                let devices = if *kind == c"devpts" { 0 } else { libc::MS_NODEV };
                let programs = if *kind == c"tmpfs" { 0 } else { libc::MS_NOEXEC };
                mount(kind, path, kind, libc::MS_NOSUID | devices | programs, options)
            }
            Step::Bind { source, target, is_writable } => bind(source, target, *is_writable),
            Step::Seal(path) => open_without_links(path).and_then(|mount| seal(&mount, 0)),
            Step::Enter(path) => syscall!(SYS_chdir, path.as_ptr()),
            Step::Pivot(path) => syscall!(SYS_pivot_root, path.as_ptr(), path.as_ptr())
                .and_then(|_| syscall!(SYS_umount2, c"/".as_ptr(), libc::MNT_DETACH))
                .and_then(|_| hide_command_line()),
        }
    };
    if outcome == Err(libc::EEXIST) { Ok(0) } else { outcome }
}

/// Keeps the host's arguments, which this process shares, out of the sandbox's process list.
pub(crate) fn hide_command_line() -> Result {
    mount(c"/dev/null", c"/proc/self/cmdline", c"", libc::MS_BIND, c"")?;
    mount(c"/dev/null", c"/proc/thread-self/cmdline", c"", libc::MS_BIND, c"")
}

fn mount(source: &CStr, target: &CStr, kind: &CStr, flags: c_ulong, options: &CStr) -> Result {
    let [source, target, kind, options] = [source, target, kind, options].map(CStr::as_ptr);
    // SAFETY: all four are C strings.
    unsafe { syscall!(SYS_mount, source, target, kind, flags, options) }
}

/// Works on descriptors, so that a running command cannot swap either path for a link.
fn bind(source: &CStr, target: &CStr, is_writable: bool) -> Result {
    let (source, target) = (open_without_links(source)?, open_without_links(target)?);
    let (flags, empty) = (OPEN_TREE_CLONE | AT_EMPTY_PATH | AT_RECURSIVE, c"".as_ptr());
    // SAFETY: the path is a C string.
    let tree = Fd(unsafe { syscall!(SYS_open_tree, source.0, empty, flags) }? as c_int);
    if !is_writable {
        seal(&tree, AT_RECURSIVE)?;
    }
    // SAFETY: the paths are C strings.
    unsafe { syscall!(SYS_move_mount, tree.0, empty, target.0, empty, MOVE_BY_DESCRIPTORS) }
}

fn seal(mount: &Fd, flags: c_int) -> Result {
    let change = [MOUNT_ATTR_RDONLY, 0, 0, 0];
    let (flags, size) = (flags | AT_EMPTY_PATH, size_of_val(&change));
    // SAFETY: `change` is a `mount_attr` of that size.
    unsafe { syscall!(SYS_mount_setattr, mount.0, c"".as_ptr(), flags, change.as_ptr(), size) }
}

fn open_without_links(path: &CStr) -> Result<Fd> {
    let how = [libc::O_PATH as u64, 0, libc::RESOLVE_NO_SYMLINKS];
    // SAFETY: `how` is an `open_how` of that size.
    unsafe { syscall!(SYS_openat2, AT_FDCWD, path.as_ptr(), how.as_ptr(), size_of_val(&how)) }
        .map(|fd| Fd(fd as c_int))
}

fn raise_loopback() -> Result {
    close(TCP_SOCKET);
    // An `ifreq`: the name, and then the flags.
    let mut request = [0_u16; 20];
    (request[0], request[8]) = (u16::from_ne_bytes(*b"lo"), libc::IFF_UP as u16);
    // SAFETY: `request` has the size and the layout that this call reads.
    unsafe {
        let socket = syscall!(SYS_socket, libc::AF_INET, libc::SOCK_STREAM)?;
        syscall!(SYS_ioctl, socket, libc::SIOCSIFFLAGS, request.as_ptr())
    }
}
