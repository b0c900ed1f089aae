//! Changes a file's mode, owner or times on behalf of a confined program.
//!
//! Landlock lets `chmod` reach any file, and builds cannot do without it. So the seccomp filter
//! hands these calls to the supervisor, which opens the file, checks that it lies in a writable
//! folder, and changes that same open file: the program cannot swap the path in between.
//!
//! Nothing here may allocate, lock, panic or use thread-local storage.

use std::ffi::{CStr, OsStr, c_int, c_long};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{mem, ptr};

use libc::{AT_EMPTY_PATH, AT_FDCWD, AT_SYMLINK_NOFOLLOW, O_PATH};

use super::syscall::{Fd, Result, ShortPath, syscall};
use crate::process::paths::is_within;

const PATH_BYTES: usize = libc::PATH_MAX as usize;
const SYS_FCHMODAT2: c_long = 452;

/// The calls that `decode` understands.
pub(super) const CALLS: &[c_long] = &[
    libc::SYS_fchmod,
    libc::SYS_fchmodat,
    SYS_FCHMODAT2,
    libc::SYS_fchown,
    libc::SYS_fchownat,
    libc::SYS_utimensat,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chmod,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chown,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_lchown,
];

/// A file as the `*at` calls name one. Addresses are in the caller's memory, and 0 is none.
struct Target {
    folder: c_int,
    path_address: u64,
    flags: c_int,
}

enum Change {
    Mode(u64),
    Owner(u64, u64),
    Times { address: u64 },
}

fn decode(call: &libc::seccomp_data) -> Result<(Target, Change)> {
    let [a, b, c, d, e, _] = call.args;
    let at = |folder: u64, path_address, flags: u64| Target {
        folder: folder as c_int,
        path_address,
        flags: flags as c_int,
    };
    Ok(match c_long::from(call.nr) {
        libc::SYS_fchmod => (at(a, 0, 0), Change::Mode(b)),
        libc::SYS_fchmodat => (at(a, b, 0), Change::Mode(c)),
        SYS_FCHMODAT2 => (at(a, b, d), Change::Mode(c)),
        libc::SYS_fchown => (at(a, 0, 0), Change::Owner(b, c)),
        libc::SYS_fchownat => (at(a, b, e), Change::Owner(c, d)),
        libc::SYS_utimensat => (at(a, b, d), Change::Times { address: c }),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_chmod => (at(AT_FDCWD as u64, a, 0), Change::Mode(b)),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_chown => (at(AT_FDCWD as u64, a, 0), Change::Owner(b, c)),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_lchown => {
            (at(AT_FDCWD as u64, a, AT_SYMLINK_NOFOLLOW as u64), Change::Owner(b, c))
        }
        _ => return Err(libc::ENOSYS),
    })
}

/// Answers the call that is waiting on `listener`.
pub(super) fn serve(listener: c_int, writable: &[PathBuf]) {
    // SAFETY: the structure holds only integers, and the kernel wants it zeroed.
    let mut request: libc::seccomp_notif = unsafe { mem::zeroed() };
    // SAFETY: this request fills a `seccomp_notif`.
    if unsafe { syscall!(SYS_ioctl, listener, libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut request) }
        .is_err()
    {
        return;
    }
    let error = perform(&request, writable).map_or_else(|errno| -errno, |_| 0);
    let response = libc::seccomp_notif_resp { id: request.id, val: 0, error, flags: 0 };
    // SAFETY: this request reads a `seccomp_notif_resp`.
    let _ = unsafe {
        syscall!(SYS_ioctl, listener, libc::SECCOMP_IOCTL_NOTIF_SEND, ptr::from_ref(&response))
    };
}

fn perform(request: &libc::seccomp_notif, writable: &[PathBuf]) -> Result {
    let (target, change) = decode(&request.data)?;
    let file = open(request.pid, &target)?;
    let link = ShortPath::new(format_args!("/proc/self/fd/{}", file.0));
    if !is_within(read_link(link.as_c_str(), &mut [0; PATH_BYTES])?, writable) {
        return Err(libc::EACCES);
    }
    let link = link.as_c_str().as_ptr();
    let mut times = [0; size_of::<[libc::timespec; 2]>()];
    // SAFETY: the paths are C strings, and `times` is as large as the two times that are read.
    unsafe {
        match change {
            Change::Mode(mode) => syscall!(SYS_fchmodat, AT_FDCWD, link, mode),
            Change::Owner(user, group) => {
                syscall!(SYS_fchownat, file.0, c"".as_ptr(), user, group, AT_EMPTY_PATH)
            }
            Change::Times { address: 0 } => syscall!(SYS_utimensat, AT_FDCWD, link),
            Change::Times { address } => {
                read_memory(request.pid, address, &mut times)?;
                syscall!(SYS_utimensat, AT_FDCWD, link, times.as_ptr())
            }
        }
    }
}

/// Opens the file that `target` means to the process `pid`.
fn open(pid: u32, target: &Target) -> Result<Fd> {
    let start = || match target.folder {
        AT_FDCWD => ShortPath::new(format_args!("/proc/{pid}/cwd")).open(O_PATH),
        fd => ShortPath::new(format_args!("/proc/{pid}/fd/{fd}")).open(O_PATH),
    };
    if target.path_address == 0 {
        return start();
    }
    let mut buffer = [0; PATH_BYTES];
    let bytes = read_memory(pid, target.path_address, &mut buffer)?;
    let (folder, bytes) = match (bytes.strip_prefix(b"/proc/self/"), bytes) {
        // The C library names an open file in this way, and "self" is not us.
        (Some(rest), _) => (Some(ShortPath::new(format_args!("/proc/{pid}")).open(O_PATH)?), rest),
        (None, [b'/', ..]) => (None, bytes),
        (None, [0, ..]) if target.flags & AT_EMPTY_PATH != 0 => return start(),
        (None, _) => (Some(start()?), bytes),
    };
    let path = CStr::from_bytes_until_nul(bytes).map_err(|_| libc::ENAMETOOLONG)?;
    let follow = if target.flags & AT_SYMLINK_NOFOLLOW == 0 { 0 } else { libc::O_NOFOLLOW };
    Fd::open(folder.as_ref().map_or(AT_FDCWD, |folder| folder.0), path, O_PATH | follow)
}

/// Reads as much as is mapped at `address`.
fn read_memory(pid: u32, address: u64, buffer: &mut [u8]) -> Result<&[u8]> {
    let memory = ShortPath::new(format_args!("/proc/{pid}/mem")).open(libc::O_RDONLY)?;
    // SAFETY: the kernel writes no more than the buffer's length.
    let length =
        unsafe { syscall!(SYS_pread64, memory.0, buffer.as_mut_ptr(), buffer.len(), address) };
    length.ok().and_then(|length| buffer.get(..length)).ok_or(libc::EFAULT)
}

fn read_link<'a>(link: &CStr, buffer: &'a mut [u8]) -> Result<&'a Path> {
    // SAFETY: `link` is a C string, and the kernel writes no more than the buffer's length.
    let length = unsafe {
        syscall!(SYS_readlinkat, AT_FDCWD, link.as_ptr(), buffer.as_mut_ptr(), buffer.len())
    }?;
    Ok(Path::new(OsStr::from_bytes(buffer.get(..length).ok_or(libc::EIO)?)))
}
