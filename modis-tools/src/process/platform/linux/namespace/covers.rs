//! Mounts that make a protected path read-only or closed, and keep its folders from being renamed.
//!
//! A mount goes when someone outside replaces the file under it, so each is looked for anew.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, chown};
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, FileType, StatxAttributes, StatxFlags, statx};

use super::Namespace;
use super::keeper::Step;
use crate::process::platform::system::syscall::c_string;
use crate::process::protected::Role;
use crate::process::protected::env_files::STAND_IN;

const CLOSED_FILE: &str = "closed-file";
const CLOSED_FOLDER: &str = "closed-folder";

/// What has been mounted so far.
pub(super) struct Covers {
    roles: BTreeMap<PathBuf, Role>,
    /// The writable folders. Each is mounted once more on the stage, under its position here.
    views: Vec<PathBuf>,
    copies: usize,
}

impl Covers {
    /// Lays out what closed paths show. Not even root gets into that if `outsider` is its group.
    pub(super) fn new(
        stage: &Path,
        views: Vec<PathBuf>,
        outsider: Option<u32>,
    ) -> io::Result<Self> {
        fs::write(stage.join(CLOSED_FILE), "")?;
        fs::create_dir(stage.join(CLOSED_FOLDER))?;
        for name in [CLOSED_FILE, CLOSED_FOLDER] {
            fs::set_permissions(stage.join(name), Permissions::from_mode(0o000))?;
            // Where this is refused, root finds the path empty instead.
            let _ = chown(stage.join(name), None, outsider);
        }
        Ok(Self { roles: BTreeMap::new(), views, copies: 0 })
    }

    /// The steps that mount the views, once the keeper is on the stage.
    pub(super) fn steps(&self) -> io::Result<Vec<Step>> {
        let mut steps = Vec::new();
        for (index, folder) in self.views.iter().enumerate() {
            let view = PathBuf::from(index.to_string());
            steps
                .extend([Step::Folder(c_string(view.clone().into())?), bind(folder, &view, true)?]);
        }
        Ok(steps)
    }

    pub(super) fn has(&self, path: &Path) -> bool {
        self.roles.contains_key(path)
    }

    /// Covers `path` unless it is covered, absent or a link. `stand_in` gives an env file's text.
    pub(super) fn cover(
        &mut self,
        namespace: &Namespace,
        path: &Path,
        role: Role,
        stand_in: impl FnOnce() -> Option<Vec<u8>>,
    ) -> io::Result<()> {
        let inside = namespace.path_to(path);
        let Some((kind, is_mount)) = look(&inside) else {
            self.roles.remove(path);
            return Ok(());
        };
        let is_covered = is_mount && self.roles.get(path) == Some(&role);
        let source = match role {
            _ if is_covered || kind == FileType::Symlink => return Ok(()),
            Role::Env => {
                self.copies += 1;
                let name = format!("env-{}", self.copies);
                let copy = namespace.stage().join(&name);
                fs::write(&copy, stand_in().unwrap_or(STAND_IN.into()))?;
                fs::set_permissions(copy, inside.metadata()?.permissions())?;
                name.into()
            }
            _ if !role.is_closed() => path.to_owned(),
            _ if kind == FileType::Directory => CLOSED_FOLDER.into(),
            _ => CLOSED_FILE.into(),
        };
        match namespace.perform(&[bind(&source, path, false)?]) {
            Err(_) if look(&inside).is_none() => return Ok(()),
            outcome => outcome?,
        }
        self.roles.insert(path.into(), role);
        Ok(())
    }

    /// Keeps the folders above each of `paths` in place.
    ///
    /// A folder with a mount on it cannot be renamed, wherever that mount is. These are on the
    /// stage, since no file can be moved across a mount that commands see.
    pub(super) fn pin<'a>(
        &self,
        namespace: &Namespace,
        paths: impl Iterator<Item = &'a PathBuf>,
    ) -> io::Result<()> {
        let mut pins = BTreeSet::new();
        for path in paths {
            for (index, folder) in self.views.iter().enumerate() {
                let above = path.strip_prefix(folder).into_iter().flat_map(Path::ancestors).skip(1);
                let above = above.filter(|part| !part.as_os_str().is_empty());
                pins.extend(above.map(|part| Path::new(&index.to_string()).join(part)));
            }
        }
        let is_loose =
            |pin: &Path| look(&namespace.stage().join(pin)) == Some((FileType::Directory, false));
        for pin in pins.iter().filter(|pin| is_loose(pin)) {
            namespace.perform(&[bind(pin, pin, true)?]).or_else(|error| match is_loose(pin) {
                true => Err(error),
                false => Ok(()),
            })?;
        }
        Ok(())
    }
}

fn bind(source: &Path, target: &Path, is_writable: bool) -> io::Result<Step> {
    let (source, target) = (c_string(source.into())?, c_string(target.into())?);
    Ok(Step::Bind { source, target, is_writable })
}

/// What is at `path`, and whether it is mounted there.
fn look(path: &Path) -> Option<(FileType, bool)> {
    let found = statx(CWD, path, AtFlags::SYMLINK_NOFOLLOW, StatxFlags::TYPE).ok()?;
    let is_mount = found.stx_attributes.contains(StatxAttributes::MOUNT_ROOT);
    Some((FileType::from_raw_mode(found.stx_mode.into()), is_mount))
}
