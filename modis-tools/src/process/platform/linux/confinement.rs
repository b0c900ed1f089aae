//! A sandbox, built once for a conversation and entered by each of its commands.

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::ptr;
use std::sync::{Arc, OnceLock};

use super::namespace::Namespace;
use super::proxy::Proxy;
use super::syscall::syscall;
use super::{filter, ruleset};
use crate::process::folders::PrivateFolders;
use crate::process::notices::Notices;
use crate::process::platform::Grants;

pub(crate) struct Confinement {
    pub(super) ruleset: OwnedFd,
    pub(super) filter: Vec<libc::sock_filter>,
    /// As commands know them.
    pub(super) writable: Vec<PathBuf>,
    pub(super) notices: Arc<Notices>,
    /// The rules hold on to these folders, and not to their names.
    anchors: Vec<(PathBuf, Option<(u64, u64)>)>,
    proxy: Option<Proxy>,
    pub(super) namespace: Option<Namespace>,
    /// Last, so that they go once no process is left to use them.
    _private: Option<Arc<PrivateFolders>>,
}

impl Confinement {
    /// Whether this kernel has both Landlock and seccomp.
    pub(crate) fn is_supported() -> bool {
        static SUPPORTED: OnceLock<bool> = OnceLock::new();
        *SUPPORTED.get_or_init(|| landlock_abi() > 0 && has_seccomp())
    }

    /// Whether a whole set can be built. Some systems allow the first steps, and refuse a later one.
    pub(crate) fn has_namespaces() -> bool {
        static ALLOWED: OnceLock<bool> = OnceLock::new();
        *ALLOWED.get_or_init(|| {
            let build = |private| Namespace::new(&Grants::default(), &private).map(drop);
            let built = PrivateFolders::new().and_then(build);
            built.inspect_err(|error| tracing::info!(%error, "namespaces are refused")).is_ok()
        })
    }

    /// A sandbox with namespaces if it has `private` folders and the system allows them.
    pub(in crate::process) fn new(
        grants: &Grants,
        private: Option<&Arc<PrivateFolders>>,
    ) -> io::Result<Self> {
        let anchors = grants.anchors.iter().map(|it| (it.clone(), identity(it))).collect();
        let namespace = private.filter(|_| Self::has_namespaces());
        let namespace = namespace.map(|private| Namespace::new(grants, private)).transpose()?;
        let (notices, mut writable) = (Arc::new(Notices::new()), grants.writable.clone());
        let mut proxy = None;
        if let Some(namespace) = &namespace {
            writable.extend(["/dev/shm", "/dev/pts"].map(PathBuf::from));
            writable.extend(namespace.has_own_tmp.then(|| "/tmp".into()));
            if !grants.network && !grants.hosts.is_empty() {
                proxy = Some(Proxy::start(|port| namespace.listen(port), &grants.hosts, &notices)?);
            }
        }
        Ok(Self {
            ruleset: ruleset::build(grants, namespace.as_ref().map(|it| it.path_to("/".as_ref())))?,
            filter: filter::build(landlock_abi(), grants, namespace.is_some()),
            writable,
            notices,
            anchors,
            proxy,
            namespace,
            _private: private.cloned(),
        })
    }

    /// What commands need in their environment.
    pub(crate) fn variables(&self) -> Vec<(&'static str, String)> {
        let mut variables = self.proxy.as_ref().map(|it| it.variables.clone()).unwrap_or_default();
        if self.namespace.as_ref().is_some_and(|namespace| namespace.has_own_tmp) {
            variables.extend(["TMPDIR", "TEMP", "TMP"].map(|key| (key, "/tmp".into())));
        }
        variables
    }

    pub(in crate::process) fn notices(&self) -> Arc<Notices> {
        self.notices.clone()
    }

    pub(crate) fn is_intact(&self) -> bool {
        self.anchors.iter().all(|(path, earlier)| identity(path) == *earlier)
            && self.namespace.as_ref().is_none_or(Namespace::is_alive)
    }
}

/// The device and inode of the folder at `path`.
pub(super) fn identity(path: &Path) -> Option<(u64, u64)> {
    let found = path.symlink_metadata().ok().filter(|found| found.is_dir())?;
    Some((found.dev(), found.ino()))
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
