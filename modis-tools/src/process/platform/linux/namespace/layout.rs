//! The file system that a sandbox sees: what its policy grants, each at its usual path, and a
//! `/tmp`, `/dev` and `/proc` of its own. The rest, with the host's sockets, is not there.

use std::collections::BTreeMap;
use std::ffi::CStr;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::keeper::Step;
use crate::process::paths::route;
use crate::process::platform::Grants;
use crate::process::platform::system::ruleset::{SINKS, system_paths};
use crate::process::platform::system::syscall::c_string;

/// Landlock opens only parts of these, but programs look around in them.
const SHOWN: [&str; 3] = ["/etc", "/sys", "/dev/tty"];
const DEVICE_LINKS: [(&str, &str); 5] = [
    ("/dev/ptmx", "pts/ptmx"),
    ("/dev/fd", "/proc/self/fd"),
    ("/dev/stdin", "/proc/self/fd/0"),
    ("/dev/stdout", "/proc/self/fd/1"),
    ("/dev/stderr", "/proc/self/fd/2"),
];
/// Holds only folders and links, and is read-only once they are made.
const SKELETON: Place = Place::New(c"tmpfs", c"mode=755");

#[derive(Clone, PartialEq)]
enum Place {
    /// The host's file or folder at this same path.
    Host {
        is_writable: bool,
    },
    /// The conversation's own temporary folder.
    Temporary,
    Link(PathBuf),
    /// A new file system of this kind, with these options.
    New(&'static CStr, &'static CStr),
}

pub(super) struct Layout(BTreeMap<PathBuf, Place>);

impl Layout {
    pub(super) fn new(grants: &Grants) -> Self {
        let mut layout = Self(BTreeMap::new());
        let system = SHOWN.iter().chain(&SINKS).map(PathBuf::from).chain(system_paths());
        for path in system.chain(grants.readable.iter().chain(&grants.shown).cloned()) {
            layout.add(&path, Some(false));
        }
        grants.writable.iter().for_each(|path| layout.add(path, Some(true)));
        grants.routes.iter().for_each(|path| layout.add(path, None));

        let places = &mut layout.0;
        let temporary = Path::new("/tmp");
        // Landlock's rule for `/tmp` holds for all below it, also for what is only to be shown.
        if !temporary.ancestors().any(|folder| places.contains_key(folder))
            && !grants.shown.iter().any(|path| path.starts_with(temporary))
        {
            // A write beside a root in `/tmp` must fail as it does elsewhere, not vanish.
            let tops: Vec<PathBuf> = (places.keys().filter(|path| path.starts_with(temporary)))
                .map(|path| path.iter().take(3).collect())
                .collect();
            tops.into_iter().for_each(|top| _ = places.entry(top).or_insert(SKELETON));
            places.insert(temporary.into(), Place::Temporary);
        }
        places.retain(|path, _| !path.starts_with("/proc") && !path.starts_with("/dev/pts"));
        places.entry("/dev/shm".into()).or_insert(Place::New(c"tmpfs", c"mode=1777"));
        places.insert("/dev".into(), SKELETON);
        places.insert("/dev/pts".into(), Place::New(c"devpts", c"ptmxmode=666,mode=620"));
        places.insert("/proc".into(), Place::New(c"proc", c""));
        places.extend(DEVICE_LINKS.map(|(path, to)| (path.into(), Place::Link(to.into()))));
        layout
    }

    /// Adds the links on the way to `path` and, given whether it is writable, what is there.
    fn add(&mut self, path: &Path, is_writable: Option<bool>) {
        let (links, real) = route(Path::new("/"), path);
        for link in links {
            self.0.extend(fs::read_link(&link).map(|target| (link, Place::Link(target))));
        }
        if let Some(is_writable) = is_writable.filter(|_| real.exists()) {
            self.0.insert(real, Place::Host { is_writable });
        }
    }

    pub(super) fn has_own_tmp(&self) -> bool {
        self.0.get(Path::new("/tmp")) == Some(&Place::Temporary)
    }

    /// Builds it all in `stage/root`, and leaves the keeper in `stage`, which no path then leads to.
    pub(super) fn steps(&self, stage: &Path, temporary: &Path) -> io::Result<Vec<Step>> {
        let root = stage.join("root");
        let inside = |path: &Path| {
            c_string(root.iter().chain(path.iter().skip(1)).collect::<PathBuf>().into())
        };
        let bind = |source: &Path, target, is_writable| -> io::Result<Step> {
            Ok(Step::Bind { source: c_string(source.into())?, target, is_writable })
        };
        let top = inside(Path::new("/"))?;
        let mut steps =
            vec![Step::Mount { kind: c"tmpfs", path: top.clone(), options: c"mode=755" }];
        let mut seals = Vec::new();
        if !self.0.contains_key(Path::new("/")) {
            seals.push(Step::Seal(top.clone()));
        }
        let mut mounted: Vec<(&Path, &Place)> = Vec::new();
        for (path, place) in &self.0 {
            mounted.retain(|(folder, _)| path.starts_with(folder));
            match (mounted.last(), place) {
                (
                    Some((_, Place::Host { is_writable: false })),
                    Place::Host { is_writable: true },
                )
                | (Some((_, Place::Host { .. })), Place::New(..)) => {}
                (Some((_, Place::Host { .. })), _) => continue,
                (holder, _) => {
                    let holder = holder.map_or(Path::new("/"), |(folder, _)| folder);
                    let missing: Vec<_> = path.ancestors().take_while(|it| *it != holder).collect();
                    for part in missing.into_iter().rev() {
                        let made = inside(part)?;
                        steps.push(match place {
                            Place::Link(target) if part == path => {
                                Step::Link { path: made, target: c_string(target.into())? }
                            }
                            Place::Host { .. } if !part.is_dir() => Step::File(made),
                            _ => Step::Folder(made),
                        });
                    }
                }
            }
            let target = inside(path)?;
            if path == Path::new("/dev") {
                // The mount that follows hides the stage.
                steps.extend([bind(stage, target.clone(), true)?, Step::Enter(target.clone())]);
            }
            if *place == SKELETON {
                seals.push(Step::Seal(target.clone()));
            }
            steps.push(match *place {
                Place::Link(_) => continue,
                Place::Host { is_writable } => bind(path, target, is_writable)?,
                Place::Temporary => bind(temporary, target, true)?,
                Place::New(kind, options) => Step::Mount { kind, path: target, options },
            });
            mounted.push((path, place));
        }
        steps.extend(seals);
        steps.push(Step::Pivot(top));
        Ok(steps)
    }
}
