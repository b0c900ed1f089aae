//! The memory that the host prepares for a supervisor, which cannot allocate any itself.

use std::ffi::{CString, OsString, c_char, c_int};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI32};
use std::{io, iter, ptr};

use rustix::process::Resource;

use super::Confinement;
use super::namespace::Namespace;
use super::stack::Stack;
use super::syscall::c_string;
use crate::process::Command;
use crate::process::platform::posix;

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

    /// The supervisor's process id, if another process started it in a namespace.
    pub(super) supervisor: AtomicI32,
    /// Why the program did not start, or 0.
    pub(super) errno: AtomicI32,
    /// The program's process id, which is also its group's, as the supervisor knows it, or 0.
    pub(super) leader: AtomicI32,
    /// The descriptor on which the seccomp filter passes calls to the supervisor, or -1.
    pub(super) listener: AtomicI32,
    /// The program's wait status.
    pub(super) status: AtomicI32,
    /// Whether any process outlived the program.
    pub(super) left_processes: AtomicBool,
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
            supervisor_stack: Stack::new()?,
            launch_stack: Stack::new()?,
            supervisor: AtomicI32::new(0),
            errno: AtomicI32::new(0),
            leader: AtomicI32::new(0),
            listener: AtomicI32::new(-1),
            status: AtomicI32::new(NO_STATUS),
            left_processes: AtomicBool::new(false),
        })
    }

    pub(super) fn namespace(&self) -> Option<&Namespace> {
        self.confinement.as_ref()?.namespace.as_ref()
    }

    /// The plan as the argument of a new process.
    pub(super) fn address(&self) -> *const std::ffi::c_void {
        ptr::from_ref(self).cast()
    }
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
