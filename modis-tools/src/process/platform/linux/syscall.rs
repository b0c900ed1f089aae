//! System calls that leave `errno` alone, since the supervisor's belongs to a thread of the host.

use std::arch::asm;
use std::ffi::{CStr, CString, OsString, c_int, c_long};
use std::io::{self, Write};
use std::os::unix::ffi::OsStringExt;
use std::{fmt, ptr};

/// A call's value, or its error number.
pub(super) type Result<T = usize> = std::result::Result<T, c_int>;

/// Makes a system call with up to five arguments, each an integer or a raw pointer.
macro_rules! syscall {
    ($number:ident $(, $argument:expr)*) => {
        $crate::process::platform::system::syscall::call(libc::$number, [$($argument as usize),*])
    };
}
pub(super) use syscall;

/// # Safety
/// The arguments must be what the kernel expects for this call.
pub(super) unsafe fn call<const N: usize>(number: c_long, arguments: [usize; N]) -> Result {
    let argument = |index: usize| arguments.get(index).copied().unwrap_or(0);
    let value: isize;
    // SAFETY: this is the kernel's calling convention, and the caller answers for the arguments.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!(
            "syscall",
            inlateout("rax") number as isize => value,
            in("rdi") argument(0), in("rsi") argument(1), in("rdx") argument(2),
            in("r10") argument(3), in("r8") argument(4),
            lateout("rcx") _, lateout("r11") _,
            options(nostack),
        );
        #[cfg(target_arch = "aarch64")]
        asm!(
            "svc 0",
            in("x8") number,
            inlateout("x0") argument(0) => value,
            in("x1") argument(1), in("x2") argument(2), in("x3") argument(3), in("x4") argument(4),
            options(nostack),
        );
    }
    if (-4095..0).contains(&value) { Err(-value as c_int) } else { Ok(value as usize) }
}

/// A descriptor that closes on drop.
pub(super) struct Fd(pub(super) c_int);

impl Fd {
    pub(super) fn open(folder: c_int, path: &CStr, flags: c_int) -> Result<Self> {
        // SAFETY: `path` is a C string.
        let fd = unsafe { syscall!(SYS_openat, folder, path.as_ptr(), flags | libc::O_CLOEXEC) }?;
        Ok(Self(fd as c_int))
    }
}

impl Drop for Fd {
    fn drop(&mut self) {
        close(self.0);
    }
}

pub(super) fn close(fd: c_int) {
    // SAFETY: the supervisor has a table of descriptors to itself, which no `OwnedFd` refers to.
    let _ = unsafe { syscall!(SYS_close, fd) };
}

/// Closes `first` and every higher descriptor.
pub(super) fn close_from(first: c_int) -> Result<()> {
    // SAFETY: `limit` is the pair of numbers that the kernel fills.
    unsafe {
        if syscall!(SYS_close_range, first, u32::MAX).is_err() {
            // Linux before 5.9.
            let mut limit = [0_u64; 2];
            syscall!(SYS_prlimit64, 0, libc::RLIMIT_NOFILE, 0, &raw mut limit)?;
            (first..limit[0].min(1 << 20) as c_int).for_each(close);
        }
    }
    Ok(())
}

/// Waits for a child of any kind to end.
pub(super) fn reap(child: c_int) {
    // SAFETY: no status or usage is asked for, so no memory is involved.
    while unsafe { syscall!(SYS_wait4, child, 0, libc::__WALL) } == Err(libc::EINTR) {}
}

pub(super) fn read(fd: c_int, buffer: &mut [u8]) -> Result<&[u8]> {
    // SAFETY: the kernel writes no more than the buffer's length.
    let length = unsafe { syscall!(SYS_read, fd, buffer.as_mut_ptr(), buffer.len()) }?;
    buffer.get(..length).ok_or(libc::EIO)
}

/// Signals a process, or with a negative `target` a process group.
pub(super) fn kill(target: c_int, signal: c_int) -> Result {
    // SAFETY: no memory is involved.
    unsafe { syscall!(SYS_kill, target, signal) }
}

/// Sets which signals the calling thread blocks, one bit each, and returns the earlier set.
pub(super) fn block_signals(signals: u64) -> u64 {
    let mut earlier = 0_u64;
    // SAFETY: both sets have the 8 bytes that the last argument states.
    let _ = unsafe {
        syscall!(
            SYS_rt_sigprocmask,
            libc::SIG_SETMASK,
            ptr::from_ref(&signals),
            &raw mut earlier,
            8
        )
    };
    earlier
}

/// Text for a later call. It allocates, so only the host may make one.
pub(super) fn c_string(text: OsString) -> io::Result<CString> {
    let message = "an argument, a variable or a path contains a NUL character";
    CString::new(text.into_vec()).map_err(|_| io::Error::new(io::ErrorKind::InvalidInput, message))
}

/// A short path, formatted without allocating.
pub(super) struct ShortPath([u8; 64]);

impl ShortPath {
    pub(super) fn new(path: fmt::Arguments<'_>) -> Self {
        let mut bytes = [0; 64];
        let _ = (&mut bytes[..63]).write_fmt(path);
        Self(bytes)
    }

    pub(super) fn as_c_str(&self) -> &CStr {
        CStr::from_bytes_until_nul(&self.0).unwrap_or_default()
    }

    pub(super) fn open(&self, flags: c_int) -> Result<Fd> {
        Fd::open(libc::AT_FDCWD, self.as_c_str(), flags)
    }
}
