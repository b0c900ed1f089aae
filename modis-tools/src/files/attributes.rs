//! Gives a replacement file the mode, the owner and the extended attributes of the one it replaces.
//!
//! On Linux those include access control lists. On Windows a new file takes its folder's rights.

use std::fs::File;
use std::io;

use cap_std::fs::{Dir, OpenOptions};

/// Creates a file. A private one hides its content from other users until [`copy`] is called.
pub(super) fn create(dir: &Dir, name: &str, is_private: bool) -> io::Result<File> {
    let mut options = OpenOptions::new();
    if is_private {
        #[cfg(unix)]
        cap_std::fs::OpenOptionsExt::mode(&mut options, 0o600);
    }
    Ok(dir.open_with(name, options.write(true).create_new(true))?.into_std())
}

/// Copies the mode, and as much of the rest as this user may set.
pub(super) fn copy(from: &File, to: &File) -> io::Result<()> {
    let metadata = from.metadata()?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // The owner goes first because changing it clears the set-user-id bit.
        if fchown(to, Some(metadata.uid()), Some(metadata.gid())).is_err() {
            let _ = fchown(to, None, Some(metadata.gid()));
        }
    }
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    copy_extended(from, to);
    to.set_permissions(metadata.permissions())
}

#[cfg(any(target_os = "linux", target_os = "macos"))]
fn copy_extended(from: &File, to: &File) {
    use rustix::fs::{XattrFlags, fgetxattr, flistxattr, fsetxattr};

    const LINUX_MAX_BYTES: usize = 64 * 1024;
    let (mut names, mut value) = (vec![0_u8; LINUX_MAX_BYTES], vec![0_u8; LINUX_MAX_BYTES]);
    let length = flistxattr(from, &mut names[..]).unwrap_or(0);
    // Capabilities and signatures vouch for the old content, and any write would void them.
    let carries_over = |name: &&[u8]| !name.starts_with(b"security.") || name.ends_with(b"selinux");
    for name in names[..length].split(|&byte| byte == 0).filter(carries_over) {
        if let Ok(length) = fgetxattr(from, name, &mut value[..]) {
            let _ = fsetxattr(to, name, &value[..length], XattrFlags::empty());
        }
    }
}
