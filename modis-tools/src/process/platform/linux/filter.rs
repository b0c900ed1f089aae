//! The seccomp filter: the system calls that would reach past the Landlock rules.

use std::ffi::{c_int, c_long};
use std::mem::offset_of;

use libc::{
    EACCES, ENOSYS, EOPNOTSUPP, EPERM, SECCOMP_RET_ALLOW as ALLOW, seccomp_data, sock_filter,
};

use super::attributes;
use crate::process::platform::Grants;

/// `AUDIT_ARCH_*`. Another architecture's calls have other numbers, so all of them are refused.
const ARCHITECTURE: u32 = if cfg!(target_arch = "x86_64") { 0xc000_003e } else { 0xc000_00b7 };
/// `setxattrat`. From here on, calls are newer than these rules, and programs do without them.
const FIRST_UNKNOWN: u32 = 463;
/// The first Landlock versions that govern truncation, and Unix sockets without and with a path.
const TRUNCATE_ABI: usize = 3;
const ABSTRACT_SOCKET_ABI: usize = 6;
const UNIX_SOCKET_ABI: usize = 9;

/// State that is shared with the rest of the machine and has no path.
const SHARED_STATE: &[c_long] = &[
    libc::SYS_add_key,
    libc::SYS_request_key,
    libc::SYS_keyctl,
    libc::SYS_bpf,
    libc::SYS_syslog,
    libc::SYS_open_tree,
];
/// The same, unless the sandbox has namespaces.
const MESSAGES_AND_MEMORY: &[c_long] = &[
    libc::SYS_shmget,
    libc::SYS_shmat,
    libc::SYS_shmctl,
    libc::SYS_msgget,
    libc::SYS_msgsnd,
    libc::SYS_msgrcv,
    libc::SYS_msgctl,
    libc::SYS_semget,
    libc::SYS_semop,
    libc::SYS_semtimedop,
    libc::SYS_semctl,
    libc::SYS_mq_open,
    libc::SYS_mq_unlink,
];
/// Calls with a usual substitute. io_uring would make calls that the filter never sees.
const ABSENT: &[c_long] = &[
    libc::SYS_io_uring_setup,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_utime,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_utimes,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_futimesat,
];
/// Programs that copy files accept a file system without extended attributes.
const EXTENDED_ATTRIBUTES: &[c_long] = &[
    libc::SYS_setxattr,
    libc::SYS_lsetxattr,
    libc::SYS_fsetxattr,
    libc::SYS_removexattr,
    libc::SYS_lremovexattr,
    libc::SYS_fremovexattr,
];
/// `FS_IOC_SETFLAGS` and `FS_IOC_FSSETXATTR`, which work on a file opened only for reading.
const CHATTR: [c_int; 2] = [0x4008_6602, 0x401c_5820];

pub(super) fn build(
    landlock_abi: usize,
    grants: &Grants,
    has_namespaces: bool,
) -> Vec<sock_filter> {
    let mut filter = Filter::new();
    filter.answer(attributes::CALLS, libc::SECCOMP_RET_USER_NOTIF);
    filter.answer(SHARED_STATE, fail(EPERM));
    filter.answer(if has_namespaces { &[] } else { MESSAGES_AND_MEMORY }, fail(EPERM));
    filter.answer(ABSENT, fail(ENOSYS));
    filter.answer(EXTENDED_ATTRIBUTES, fail(EOPNOTSUPP));
    filter.refuse_values(libc::SYS_ioctl, Argument::whole(1), &CHATTR);
    // Only a process's own limits: the supervisor's must stay as they are.
    filter.allow_values(libc::SYS_prlimit64, Argument::whole(0), &[0]);

    let mut families = Vec::new();
    if grants.network || has_namespaces {
        families.extend([libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK]);
    }
    // In namespaces, the host's sockets are not there to be found.
    let hides_sockets = has_namespaces
        && grants.shown.is_empty()
        && (!grants.network || landlock_abi >= ABSTRACT_SOCKET_ABI);
    if hides_sockets || landlock_abi >= UNIX_SOCKET_ABI {
        families.push(libc::AF_UNIX);
    } else {
        // One of a pair of datagram sockets can still send to any path.
        let kind = Argument { index: 1, mask: 0xf };
        filter.allow_values(libc::SYS_socketpair, kind, &[libc::SOCK_STREAM, libc::SOCK_SEQPACKET]);
    }
    filter.allow_values(libc::SYS_socket, Argument::whole(0), &families);

    if landlock_abi < TRUNCATE_ABI {
        filter.answer(&[libc::SYS_truncate], fail(EACCES));
        filter.answer(&[libc::SYS_openat2], fail(ENOSYS));
        // Opening with `O_TRUNC` empties a file even if it does not ask to write.
        let flags = |index| Argument { index, mask: (libc::O_TRUNC | 0b11) as u32 };
        let without_writing = [libc::O_TRUNC, libc::O_TRUNC | 0b11];
        filter.refuse_values(libc::SYS_openat, flags(2), &without_writing);
        #[cfg(target_arch = "x86_64")]
        filter.refuse_values(libc::SYS_open, flags(1), &without_writing);
    }
    filter.finish()
}

fn fail(errno: c_int) -> u32 {
    libc::SECCOMP_RET_ERRNO | errno as u32
}

/// Some of the low 32 bits of one of a call's arguments.
struct Argument {
    index: usize,
    mask: u32,
}

impl Argument {
    fn whole(index: usize) -> Self {
        Self { index, mask: u32::MAX }
    }
}

/// A classic BPF program. Between rules, its accumulator holds the call's number.
struct Filter(Vec<sock_filter>);

impl Filter {
    fn new() -> Self {
        Self(vec![
            load(offset_of!(seccomp_data, arch)),
            jump(libc::BPF_JEQ, ARCHITECTURE, 0, 2),
            load(offset_of!(seccomp_data, nr)),
            jump(libc::BPF_JGE, FIRST_UNKNOWN, 0, 1),
            decide(fail(ENOSYS)),
        ])
    }

    fn answer(&mut self, calls: &[c_long], action: u32) {
        let numbers: Vec<_> = calls.iter().map(|&call| call as c_int).collect();
        self.0.extend(decide_if_among(&numbers, action));
    }

    fn allow_values(&mut self, call: c_long, argument: Argument, values: &[c_int]) {
        self.inspect(call, argument, decide_if_among(values, ALLOW), fail(EACCES));
    }

    fn refuse_values(&mut self, call: c_long, argument: Argument, values: &[c_int]) {
        self.inspect(call, argument, decide_if_among(values, fail(EACCES)), ALLOW);
    }

    fn inspect(&mut self, call: c_long, argument: Argument, test: Vec<sock_filter>, or: u32) {
        let mut body = vec![
            load(offset_of!(seccomp_data, args) + argument.index * size_of::<u64>()),
            instruction(libc::BPF_ALU | libc::BPF_AND, argument.mask),
        ];
        body.extend(test);
        body.push(decide(or));
        self.0.push(jump(libc::BPF_JEQ, call as u32, 0, body.len()));
        self.0.extend(body);
    }

    fn finish(mut self) -> Vec<sock_filter> {
        self.0.push(decide(ALLOW));
        self.0
    }
}

/// Ends with `action` if the accumulator is one of `values`, and otherwise goes on.
fn decide_if_among(values: &[c_int], action: u32) -> Vec<sock_filter> {
    let Some(last) = values.len().checked_sub(1) else { return Vec::new() };
    let tests = values.iter().enumerate().map(|(index, &value)| {
        jump(libc::BPF_JEQ, value as u32, last - index, usize::from(index == last))
    });
    tests.chain([decide(action)]).collect()
}

fn instruction(code: u32, k: u32) -> sock_filter {
    sock_filter { code: code as u16, jt: 0, jf: 0, k }
}

fn load(offset: usize) -> sock_filter {
    instruction(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, offset as u32)
}

fn decide(action: u32) -> sock_filter {
    instruction(libc::BPF_RET, action)
}

/// Compares the accumulator with `value`, and skips one of two numbers of instructions.
fn jump(comparison: u32, value: u32, if_true: usize, if_false: usize) -> sock_filter {
    let compare = instruction(libc::BPF_JMP | comparison, value);
    sock_filter { jt: if_true as u8, jf: if_false as u8, ..compare }
}
