//! One conversation's own users, mounts, processes and network.
//!
//! The `keeper` is their first process. It builds the file system that `layout` describes, and later
//! the `covers` over protected paths. Each command's supervisor joins it.

mod covers;
mod keeper;
mod layout;

use std::ffi::c_int;
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, SocketAddrV4, TcpListener};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::{fs, ptr};

use rustix::process::{
    Pid, PidfdFlags, PidfdGetfdFlags, getegid, geteuid, pidfd_getfd, pidfd_open,
};

use self::covers::Covers;
pub(super) use self::keeper::hide_command_line;
use self::keeper::{Order, Step};
use self::layout::Layout;
use super::stack::Stack;
use super::syscall::{block_signals, kill, reap};
use crate::io::lock;
use crate::process::folders::PrivateFolders;
use crate::process::paths::is_within;
use crate::process::platform::Grants;
use crate::process::protected::{Protected, Role};

const ALWAYS: c_int =
    libc::CLONE_NEWUSER | libc::CLONE_NEWNS | libc::CLONE_NEWPID | libc::CLONE_NEWIPC;

pub(super) struct Namespace {
    /// The kinds of namespace, and the keeper's descriptor by which to join them.
    pub(super) kinds: c_int,
    pub(super) entrance: OwnedFd,
    pub(super) has_own_tmp: bool,
    is_killed: AtomicBool,
    covers: Mutex<Covers>,
    keeper: Keeper,
}

impl Namespace {
    pub(super) fn new(grants: &Grants, private: &PrivateFolders) -> io::Result<Self> {
        let kinds = if grants.network { ALWAYS } else { ALWAYS | libc::CLONE_NEWNET };
        let keeper = Keeper::start(kinds)?;
        let outsider = map_ids(keeper.pid)?;

        let stage = private.path.join("stage");
        fs::create_dir_all(stage.join("root"))?;
        let mut views = grants.writable.clone();
        views.retain(|path| path.is_dir() && !path.starts_with(&private.path));
        let covers = Covers::new(&stage, views, outsider)?;

        let layout = Layout::new(grants);
        let mut steps = vec![Step::Detach];
        steps.extend((!grants.network).then_some(Step::Loopback));
        steps.extend(layout.steps(&stage, &private.temporary)?);
        let pivot = steps.len() - 1;
        steps.splice(pivot..pivot, covers.steps()?);
        let pid = Pid::from_raw(keeper.pid).ok_or(io::ErrorKind::NotFound)?;
        let namespace = Self {
            kinds,
            entrance: pidfd_open(pid, PidfdFlags::empty())?,
            has_own_tmp: layout.has_own_tmp(),
            is_killed: AtomicBool::new(false),
            covers: Mutex::new(covers),
            keeper,
        };
        namespace.perform(&steps)?;
        Ok(namespace)
    }

    /// How the host reaches what the sandbox knows as the absolute `path`.
    pub(super) fn path_to(&self, path: &Path) -> PathBuf {
        let root = PathBuf::from(format!("/proc/{}/root", self.keeper.pid));
        root.join(path.strip_prefix("/").unwrap_or(path))
    }

    fn stage(&self) -> PathBuf {
        format!("/proc/{}/cwd", self.keeper.pid).into()
    }

    pub(super) fn is_alive(&self) -> bool {
        !self.is_killed.load(SeqCst) && self.stage().exists()
    }

    /// Ends every process in the sandbox, for good.
    pub(super) fn kill(&self) {
        self.is_killed.store(true, SeqCst);
        let _ = kill(self.keeper.pid, libc::SIGKILL);
    }

    /// A listener of the host's on the sandbox's own loopback, at `port` or, for 0, at any.
    pub(super) fn listen(&self, port: u16) -> io::Result<TcpListener> {
        self.perform(&[Step::Loopback])?;
        let socket = pidfd_getfd(&self.entrance, keeper::TCP_SOCKET, PidfdGetfdFlags::empty())?;
        rustix::net::bind(&socket, &SocketAddrV4::new(Ipv4Addr::LOCALHOST, port))?;
        rustix::net::listen(&socket, 1024)?;
        Ok(socket.into())
    }

    /// Mounts what is missing over `protected`. A new env file is left open unless `is_new_call`,
    /// since it is then most likely the running command's own.
    pub(super) fn cover(
        &self,
        protected: &Protected,
        is_new_call: bool,
        stand_in: impl Fn(&Path) -> Option<Vec<u8>>,
    ) -> io::Result<()> {
        let mut covers = lock(&self.covers);
        let (env_files, others): (Vec<_>, Vec<_>) =
            protected.0.iter().partition(|(_, role)| **role == Role::Env);
        let mut covered = Vec::new();
        for &(path, &role) in &others {
            if role.is_closed() || !is_within(path, covered.last()) {
                covers.cover(self, path, role, || None)?;
                covered.extend(covers.has(path).then(|| path.clone()));
            }
        }
        covers.pin(self, covered.iter())?;
        // An env file is known by its name, so it stays closed wherever its folder goes.
        for (path, &role) in env_files {
            if is_new_call || covers.has(path) {
                covers.cover(self, path, role, || stand_in(path))?;
            }
        }
        Ok(())
    }

    fn perform(&self, steps: &[Step]) -> io::Result<()> {
        let order = Order { steps, done: 0.into(), errno: 0.into() };
        let mut socket = lock(&self.keeper.socket);
        socket.write_all(&ptr::from_ref(&order).expose_provenance().to_ne_bytes())?;
        socket.read_exact(&mut [0])?;
        steps.get(order.done.load(SeqCst)).map_or(Ok(()), |step| {
            let cause = io::Error::from_raw_os_error(order.errno.load(SeqCst));
            Err(io::Error::other(format!("{step:?}: {cause}")))
        })
    }
}

struct Keeper {
    /// Ours until we reap it.
    pid: c_int,
    socket: Mutex<UnixStream>,
    _stack: Stack,
}

impl Keeper {
    fn start(kinds: c_int) -> io::Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        let stack = Stack::new()?;
        let argument = ptr::without_provenance(theirs.as_raw_fd() as usize);
        let earlier = block_signals(u64::MAX);
        // SAFETY: the stack is unused, signals are blocked, and `drop` keeps the stack long enough.
        let pid = unsafe { stack.start(keeper::main, kinds, argument) };
        block_signals(earlier);
        let pid = pid.map_err(io::Error::from_raw_os_error)?;
        Ok(Self { pid, socket: Mutex::new(socket), _stack: stack })
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        let _ = kill(self.pid, libc::SIGKILL);
        reap(self.pid);
    }
}

/// Has users and groups keep their numbers inside. Anyone may map their own. Root maps all, so as to
/// work on other users' files, but for one group, which is returned.
fn map_ids(keeper: c_int) -> io::Result<Option<u32>> {
    let write = |name: &str, text: String| fs::write(format!("/proc/{keeper}/{name}"), text);
    let map_all = |name: &str, spared: u32| {
        let mut ranges = Vec::new();
        for line in fs::read_to_string(Path::new("/proc/self").join(name)).ok()?.lines() {
            let mut numbers = line.split_whitespace().flat_map(str::parse::<u32>);
            ranges.push((numbers.next()?, numbers.nth(1)?));
        }
        let (first, count) = ranges.last_mut().filter(|(_, count)| *count > 1)?;
        *count -= spared;
        let end = *first + *count;
        let lines = ranges.iter().map(|(first, count)| format!("{first} {first} {count}\n"));
        write(name, lines.collect()).ok().map(|()| end)
    };
    let (user, group) = (geteuid(), getegid().as_raw());
    if user.is_root().then(|| map_all("uid_map", 0)).flatten().is_none() {
        write("uid_map", format!("{0} {0} 1", user.as_raw()))?;
    }
    let outsider = user.is_root().then(|| map_all("gid_map", 1)).flatten();
    if outsider.is_none() {
        write("setgroups", "deny".into())?;
        write("gid_map", format!("{group} {group} 1"))?;
    }
    Ok(outsider)
}
