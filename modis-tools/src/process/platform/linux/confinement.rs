//! A sandbox, built once for a policy and entered by each of its commands.

use std::io;
use std::os::fd::OwnedFd;
use std::path::PathBuf;
use std::ptr;
use std::sync::OnceLock;

use super::syscall::syscall;
use super::{filter, ruleset};
use crate::process::platform::Grants;

pub(crate) struct Confinement {
    pub(super) ruleset: OwnedFd,
    pub(super) filter: Vec<libc::sock_filter>,
    pub(super) writable: Vec<PathBuf>,
}

impl Confinement {
    /// Whether this kernel has both Landlock and seccomp.
    pub(crate) fn is_supported() -> bool {
        static SUPPORTED: OnceLock<bool> = OnceLock::new();
        *SUPPORTED.get_or_init(|| landlock_abi() > 0 && has_seccomp())
    }

    pub(crate) fn new(grants: &Grants) -> io::Result<Self> {
        Ok(Self {
            ruleset: ruleset::build(grants)?,
            filter: filter::build(landlock_abi(), grants.network),
            writable: grants.writable.clone(),
        })
    }
}

/// The version of Landlock that the kernel offers, or 0.
fn landlock_abi() -> usize {
    const ASK_VERSION: u32 = 1;
    // SAFETY: with this flag the call reads no attributes.
    unsafe { syscall!(SYS_landlock_create_ruleset, 0, 0, ASK_VERSION) }.unwrap_or(0)
}

fn has_seccomp() -> bool {
    let action = libc::SECCOMP_RET_USER_NOTIF;
    // SAFETY: the call reads one 32-bit action.
    unsafe { syscall!(SYS_seccomp, libc::SECCOMP_GET_ACTION_AVAIL, 0, ptr::from_ref(&action)) }
        .is_ok()
}
