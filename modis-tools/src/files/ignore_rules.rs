//! The `.gitignore` rules in force in a folder, read through the folder's own handle.

use std::ffi::OsStr;
use std::path::Path;
use std::sync::Arc;

use cap_fs_ext::DirExt;
use cap_std::ambient_authority;
use cap_std::fs::Dir;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::io::confined::open_regular;
use crate::io::read;

/// Rules beyond this are not read.
const MAX_FILE_BYTES: usize = 1 << 20;

/// The rules of a folder and of those above it, outermost first.
#[derive(Clone, Default)]
pub(super) struct IgnoreRules(Arc<[Arc<Gitignore>]>);

impl IgnoreRules {
    /// The rules that `folder` inherits: from the top of its repository, or else from `root`.
    pub(super) fn above(folder: &Path, root: &Path) -> Self {
        let top = folder.ancestors().find(|above| above.join(".git").exists()).unwrap_or(root);
        let folders = folder.ancestors().skip(1).take_while(|above| above.starts_with(top));
        folders.collect::<Vec<_>>().into_iter().rev().fold(Self::default(), |rules, path| {
            match Dir::open_ambient_dir(path, ambient_authority()) {
                Ok(dir) => rules.within(&dir, path, |name| dir.symlink_metadata(name).is_ok()),
                Err(_) => rules,
            }
        })
    }

    /// The rules inside `dir`, whose absolute path is `path` and which `has` certain entries.
    pub(super) fn within(self, dir: &Dir, path: &Path, has: impl Fn(&str) -> bool) -> Self {
        let is_repository = has(".git");
        let mut texts = Vec::new();
        if is_repository {
            let info = dir.open_dir_nofollow(".git").and_then(|git| git.open_dir_nofollow("info"));
            texts.extend(info.ok().and_then(|info| text_of(&info, "exclude")));
        }
        let names = [".gitignore", ".ignore"].into_iter().filter(|name| has(name));
        texts.extend(names.filter_map(|name| text_of(dir, name)));

        // A repository inside another is not subject to the outer one's rules.
        let inherited = if is_repository { Self::default() } else { self };
        if texts.is_empty() {
            return inherited;
        }
        let mut builder = GitignoreBuilder::new(path);
        for line in texts.iter().flat_map(|text| text.lines()) {
            // Git, too, passes over a line that is no pattern.
            let _ = builder.add_line(None, line);
        }
        Self(inherited.0.iter().cloned().chain(builder.build().map(Arc::new)).collect())
    }

    pub(super) fn ignores(&self, path: &Path, is_folder: bool) -> bool {
        let mut verdicts = self.0.iter().rev().map(|rules| rules.matched(path, is_folder));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }
}

fn text_of(dir: &Dir, name: &str) -> Option<String> {
    dir.symlink_metadata(name).ok().filter(|metadata| metadata.is_file())?;
    let (file, _) = open_regular(dir, OsStr::new(name)).ok()?;
    let (bytes, is_cut) = read::up_to(file, MAX_FILE_BYTES).ok()?;
    // A comment that is not UTF-8 must not cost the rules.
    let mut text = encoding_rs::UTF_8.decode(&bytes).0.into_owned();
    if is_cut {
        // The start of a rule is another rule: `*.log` cut short would ignore everything.
        text.truncate(text.rfind('\n').unwrap_or(0));
    }
    Some(text)
}
