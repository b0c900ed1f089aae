//! A stack for a process that shares the host's memory.

use std::ffi::{c_int, c_void};
use std::sync::Mutex;
use std::{io, ptr};

use rustix::mm::{MapFlags, MprotectFlags, ProtFlags, mmap_anonymous, mprotect, munmap};

use crate::io::lock;

/// Nothing recurses on these stacks, and their deepest calls hold two paths of 4 KiB.
const STACK_BYTES: usize = 64 * 1024;
/// A whole page for each size of page that Linux has.
const GUARD_BYTES: usize = 64 * 1024;
const MAX_SPARE: usize = 16;

/// Addresses of stacks to use again, since unmapping one interrupts every thread of the host.
static SPARE: Mutex<Vec<usize>> = Mutex::new(Vec::new());

/// The address of a mapping whose lowest part faults, so that an overflow ends the process on it
/// rather than write to the host's heap.
pub(super) struct Stack(usize);

impl Stack {
    pub(super) fn new() -> io::Result<Self> {
        if let Some(address) = lock(&SPARE).pop() {
            return Ok(Self(address));
        }
        let (size, flags) = (GUARD_BYTES + STACK_BYTES, MapFlags::PRIVATE | MapFlags::STACK);
        // SAFETY: the mapping is new, so nothing else is in it.
        unsafe {
            let start = mmap_anonymous(ptr::null_mut(), size, ProtFlags::empty(), flags)?;
            let usable = MprotectFlags::READ | MprotectFlags::WRITE;
            if let Err(error) = mprotect(start.byte_add(GUARD_BYTES), STACK_BYTES, usable) {
                munmap(start, size)?;
                return Err(error.into());
            }
            Ok(Self(start.expose_provenance()))
        }
    }

    /// Starts a process on this stack that shares our memory and runs `main(argument)`.
    ///
    /// # Safety
    /// Nothing else may run on this stack, every signal must be blocked, and the stack and
    /// `argument` must outlive the process. A failure sets `errno`, so the thread that owns it must
    /// not be running on.
    pub(super) unsafe fn start(
        &self,
        main: extern "C" fn(*mut c_void) -> c_int,
        flags: c_int,
        argument: *const c_void,
    ) -> Result<c_int, c_int> {
        let top = ptr::with_exposed_provenance_mut(self.0 + GUARD_BYTES + STACK_BYTES);
        // SAFETY: the caller's promises are those that `clone` needs.
        match unsafe { libc::clone(main, top, libc::CLONE_VM | flags, argument.cast_mut()) } {
            -1 => Err(io::Error::last_os_error().raw_os_error().unwrap_or(libc::EAGAIN)),
            pid => Ok(pid),
        }
    }
}

impl Drop for Stack {
    fn drop(&mut self) {
        let mut spare = lock(&SPARE);
        if spare.len() < MAX_SPARE {
            return spare.push(self.0);
        }
        let start = ptr::with_exposed_provenance_mut(self.0);
        // SAFETY: the mapping is ours, and the process that ran on it has ended.
        let _ = unsafe { munmap(start, GUARD_BYTES + STACK_BYTES) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_memory_below_a_stack_is_closed() {
        let stack = Stack::new().unwrap();
        let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
        let guard = format!("-{:x} ---p", stack.0 + GUARD_BYTES);
        assert!(maps.contains(&guard), "{guard} in {maps}");
    }
}
