//! The memory that the host prepares for a supervisor, which cannot allocate any itself.

use std::cell::UnsafeCell;
use std::ffi::{CString, OsString, c_char, c_int, c_void};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStringExt;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicI32;
use std::{io, iter, ptr};

use rustix::process::Resource;

use super::Confinement;
use crate::process::Command;
use crate::process::platform::posix;

/// Nothing recurses on these stacks, and their deepest calls hold two paths of 4 KiB.
const STACK_BYTES: usize = 64 * 1024;
/// In `Plan::status`, until the program has been reaped. No wait status is negative.
pub(super) const NO_STATUS: c_int = -1;

/// What to run, and room for the supervisor to say how it went.
pub(super) struct Plan {
    pub(super) program: CString,
    pub(super) argv: CStrings,
    pub(super) envp: CStrings,
    pub(super) workdir: Option<CString>,
    pub(super) limits: Vec<(Resource, u64)>,
    pub(super) confinement: Option<Arc<Confinement>>,
    /// The program's stdin, stdout and stderr, and the supervisor's end of the socket.
    pub(super) descriptors: [c_int; 4],
    pub(super) supervisor_stack: Stack,
    pub(super) launch_stack: Stack,

    /// Why the program did not start, or 0.
    pub(super) errno: AtomicI32,
    /// The program's process id, which is also its group's, or 0.
    pub(super) leader: AtomicI32,
    /// The descriptor on which the seccomp filter passes calls to the supervisor, or -1.
    pub(super) listener: AtomicI32,
    /// The program's wait status.
    pub(super) status: AtomicI32,
}

impl Plan {
    pub(super) fn new(
        program: &Path,
        command: &Command,
        descriptors: [c_int; 4],
    ) -> io::Result<Self> {
        let variables = command.environment.variables().map(|(mut entry, value)| {
            entry.reserve_exact(value.len() + "=\0".len());
            entry.push("=");
            entry.push(value);
            entry
        });
        Ok(Self {
            program: c_string(program.into())?,
            argv: CStrings::new(iter::once(program.into()).chain(command.args.iter().cloned()))?,
            envp: CStrings::new(variables)?,
            workdir: command.workdir.as_ref().map(|path| c_string(path.into())).transpose()?,
            limits: posix::rlimits(command.limits),
            confinement: command.confinement.clone(),
            descriptors,
            supervisor_stack: Stack::new(),
            launch_stack: Stack::new(),
            errno: AtomicI32::new(0),
            leader: AtomicI32::new(0),
            listener: AtomicI32::new(-1),
            status: AtomicI32::new(NO_STATUS),
        })
    }
}

fn c_string(text: OsString) -> io::Result<CString> {
    let message = "an argument, a variable or a path contains a NUL character";
    CString::new(text.into_vec()).map_err(|_| io::Error::new(io::ErrorKind::InvalidInput, message))
}

/// A null-terminated array of C strings.
pub(super) struct CStrings {
    pointers: Vec<*const c_char>,
    _strings: Vec<CString>,
}

// SAFETY: the pointers lead into `_strings`, which is owned and never changed.
unsafe impl Send for CStrings {}
// SAFETY: as above.
unsafe impl Sync for CStrings {}

impl CStrings {
    fn new(texts: impl Iterator<Item = OsString>) -> io::Result<Self> {
        let strings = texts.map(c_string).collect::<io::Result<Vec<_>>>()?;
        let pointers = strings.iter().map(|it| it.as_ptr()).chain([ptr::null()]).collect();
        Ok(Self { pointers, _strings: strings })
    }

    pub(super) fn as_ptr(&self) -> *const *const c_char {
        self.pointers.as_ptr()
    }
}

/// A stack for one process. `u128` gives it the alignment that both architectures ask for.
pub(super) struct Stack(Box<[MaybeUninit<UnsafeCell<u128>>]>);

// SAFETY: only the one process that runs on the stack touches its contents.
unsafe impl Sync for Stack {}

impl Stack {
    fn new() -> Self {
        Self(Box::new_uninit_slice(STACK_BYTES / size_of::<u128>()))
    }

    /// Starts a process on this stack that shares our memory and runs `main(plan)`.
    ///
    /// # Safety
    /// Nothing else may run on this stack, every signal must be blocked, and `plan` must outlive
    /// the process. A failure sets `errno`, so the thread that owns it must not be running on.
    pub(super) unsafe fn start(
        &self,
        main: extern "C" fn(*mut c_void) -> c_int,
        flags: c_int,
        plan: &Plan,
    ) -> Result<c_int, c_int> {
        let top = self.0.as_ptr_range().end.cast_mut().cast();
        let plan = ptr::from_ref(plan).cast_mut().cast();
        // SAFETY: the caller's promises are those that `clone` needs.
        match unsafe { libc::clone(main, top, libc::CLONE_VM | flags, plan) } {
            -1 => Err(io::Error::last_os_error().raw_os_error().unwrap_or(libc::EAGAIN)),
            pid => Ok(pid),
        }
    }
}
