//! The Landlock rules: which files a command may read, write and execute.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use landlock::{
    ABI, Access, AccessFs, BitFlags, Ruleset, RulesetAttr, RulesetCreatedAttr, Scope,
    path_beneath_rules,
};

use crate::process::platform::Grants;

/// The newest rights that we know of. The crate leaves out those that the kernel lacks.
const KNOWN: ABI = ABI::V9;

/// What programs need in order to run. `/etc` is not here whole, since it holds keys.
const SYSTEM: &str = "/usr /bin /sbin /lib /lib32 /lib64 /nix/store /gnu/store /snap \
    /dev/random /dev/urandom /sys/devices/system/cpu /sys/fs/cgroup /sys/kernel/mm \
    /proc/cpuinfo /proc/meminfo /proc/stat /proc/filesystems";
/// The beginnings of the names in `/etc` that libraries and toolchains read.
const ETC: &str = "ld.so. ld-musl locale localtime timezone passwd group nsswitch.conf os-release \
    debian_version mime.types magic terminfo fonts gitconfig gitattributes python perl java maven \
    php protocols services hosts host.conf resolv.conf gai.conf ca-certificates crypto-policies";
const CERTIFICATES: &str =
    "/etc/ssl/certs /etc/ssl/cert.pem /etc/ssl/openssl.cnf /etc/pki/ca-trust /etc/pki/tls/certs";
pub(super) const SINKS: [&str; 3] = ["/dev/null", "/dev/zero", "/dev/full"];

/// `inside` is the way to the root of the sandbox's own file system, if it has one.
pub(super) fn build(grants: &Grants, inside: Option<PathBuf>) -> io::Result<OwnedFd> {
    let programs = grants.programs.as_deref().and_then(with_loaders);
    let mut read = AccessFs::ReadFile | AccessFs::ReadDir;
    let mut system = system_paths();
    if programs.is_none() {
        read |= AccessFs::Execute;
        // Runtimes read `/proc/self`, which is another folder in each process. Landlock itself
        // keeps the memory, environment and files of processes outside the sandbox closed.
        system.push("/proc".into());
    }
    // A device node of the command's own making would be a way round every other rule.
    let devices = AccessFs::MakeChar | AccessFs::MakeBlock | AccessFs::IoctlDev;
    let write = read | (AccessFs::from_write(KNOWN) & !devices);
    let sink = AccessFs::ReadFile | AccessFs::WriteFile | AccessFs::Truncate | AccessFs::IoctlDev;

    let (mut writable, mut sinks) = (grants.writable.clone(), SINKS.map(PathBuf::from).to_vec());
    let mut scopes = Scope::from_all(KNOWN);
    if let Some(inside) = inside {
        for path in system.iter_mut().filter(|path| path.starts_with("/proc")) {
            *path = inside.iter().chain(path.iter().skip(1)).collect();
        }
        writable.push(inside.join("dev/shm"));
        sinks.extend(["dev/pts", "dev/tty"].map(|path| inside.join(path)));
        // A conversation's commands may reach each other, and the namespaces hold no one else.
        scopes = if grants.network { Scope::AbstractUnixSocket.into() } else { BitFlags::EMPTY };
    }

    let create = || {
        let ruleset = Ruleset::default().handle_access(AccessFs::from_all(KNOWN))?;
        (if scopes.is_empty() { ruleset } else { ruleset.scope(scopes)? })
            .create()?
            .add_rules(path_beneath_rules(system.iter().chain(&grants.readable), read))?
            .add_rules(path_beneath_rules(&writable, write))?
            .add_rules(path_beneath_rules(&sinks, sink))?
            .add_rules(path_beneath_rules(programs.iter().flatten(), read | AccessFs::Execute))
    };
    Option::from(create().map_err(io::Error::other)?).ok_or(io::ErrorKind::Unsupported.into())
}

pub(super) fn system_paths() -> Vec<PathBuf> {
    let is_needed = |entry: &fs::DirEntry| {
        let name = entry.file_name();
        ETC.split_whitespace().any(|start| name.as_encoded_bytes().starts_with(start.as_bytes()))
    };
    let etc = fs::read_dir("/etc").into_iter().flatten().flatten().filter(is_needed);
    let listed = SYSTEM.split_whitespace().chain(CERTIFICATES.split_whitespace());
    listed.map(PathBuf::from).chain(etc.map(|entry| entry.path())).collect()
}

/// `programs` and the dynamic loaders that start them. `None` if one is a script, since there is
/// no telling what a script needs to execute.
fn with_loaders(programs: &[PathBuf]) -> Option<Vec<PathBuf>> {
    let mut all = programs.to_vec();
    for program in programs {
        let start = first_bytes(program).ok().filter(|start| start.starts_with(b"\x7fELF"))?;
        all.extend(loader(&start));
    }
    Some(all)
}

fn first_bytes(program: &Path) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    File::open(program)?.take(64 * 1024).read_to_end(&mut start)?;
    Ok(start)
}

/// The interpreter that a 64-bit little-endian ELF file names. A static program has none.
fn loader(elf: &[u8]) -> Option<PathBuf> {
    const PT_INTERP: usize = 3;
    let number = |bytes: &[u8], offset: usize, width: usize| {
        let field = bytes.get(offset..)?.get(..width)?;
        Some(field.iter().rfold(0, |number, &byte| number << 8 | usize::from(byte)))
    };
    let (table, entry_size, count) =
        (number(elf, 32, 8)?, number(elf, 54, 2)?, number(elf, 56, 2)?);
    let mut entries = elf.get(table..)?.chunks(entry_size.max(1)).take(count);
    let entry = entries.find(|entry| number(entry, 0, 4) == Some(PT_INTERP))?;
    let name = std::ffi::CStr::from_bytes_until_nul(elf.get(number(entry, 8, 8)?..)?).ok()?;
    Some(name.to_str().ok()?.into())
}
