//! Reads and writes git's configuration files, and knows which settings run nothing.

use std::env;
use std::iter::Peekable;
use std::path::{Path, PathBuf};
use std::str::Chars;

use super::read_text;
use crate::io::paths::expand_home;

/// As deep as git follows includes.
pub(crate) const MAX_INCLUDE_DEPTH: usize = 10;
/// Files that include each other would otherwise multiply at each level.
const MAX_FILES: usize = 100;

/// Preferences that name no program, file or credential. `*` stands for one subsection or key.
const PREFERENCES: &str = "user.name user.email user.useconfigonly author.* committer.* advice.* \
    init.defaultbranch safe.directory core.autocrlf core.eol core.safecrlf core.ignorecase \
    core.filemode core.symlinks core.precomposeunicode core.quotepath core.whitespace core.abbrev \
    core.commentchar commit.cleanup pull.rebase pull.ff push.default fetch.prune merge.ff \
    merge.conflictstyle rebase.autostash rebase.autosquash rebase.updaterefs rerere.enabled \
    branch.autosetupmerge branch.autosetuprebase branch.sort tag.sort diff.algorithm diff.renames \
    status.* clean.requireforce log.date gc.auto";
/// What `git init`, `clone`, `branch` and `submodule` write.
const BOOKKEEPING: &str = "core.repositoryformatversion core.bare core.logallrefupdates \
    core.sparsecheckout core.sparsecheckoutcone index.sparse extensions.objectformat \
    extensions.refstorage extensions.worktreeconfig commit.gpgsign lfs.repositoryformatversion \
    remote.*.url remote.*.fetch remote.*.tagopt remote.*.mirror remote.*.promisor \
    remote.*.partialclonefilter branch.*.remote branch.*.merge branch.*.rebase submodule.active \
    submodule.*.url submodule.*.active";

pub(crate) struct Setting {
    /// `section.key` or `section.subsection.key`, in lower case but for the subsection.
    pub(crate) name: String,
    pub(crate) value: String,
}

impl Setting {
    fn parts(&self) -> (&str, Option<&str>, &str) {
        let (head, key) = self.name.rsplit_once('.').unwrap_or(("", &self.name));
        head.split_once('.').map_or((head, None, key), |(section, sub)| (section, Some(sub), key))
    }

    fn is_among(&self, patterns: &str) -> bool {
        let (section, subsection, key) = self.parts();
        patterns.split_whitespace().any(|pattern| {
            let rest = pattern.strip_prefix(section).and_then(|rest| rest.strip_prefix('.'));
            match subsection {
                Some(_) => rest.and_then(|rest| rest.strip_prefix("*.")) == Some(key),
                None => rest == Some(key) || rest == Some("*"),
            }
        })
    }

    pub(crate) fn is_preference(&self) -> bool {
        self.is_among(PREFERENCES)
    }

    /// Whether a repository that a command made may keep this. `helper::` in a URL runs a program.
    pub(super) fn runs_nothing(&self) -> bool {
        self.is_preference() || self.is_among(BOOKKEEPING) && !self.value.contains("::")
    }

    /// The file that this includes, on whatever condition, if it is written in `file`.
    pub(crate) fn included(&self, file: &Path) -> Option<PathBuf> {
        let is_include = self.is_among("include.path includeif.*.path");
        is_include.then(|| Some(file.parent()?.join(self.path())))?
    }

    /// The value as a path, in which `~` is the user's home.
    pub(crate) fn path(&self) -> PathBuf {
        expand_home(self.value.as_ref())
    }

    /// The setting under a heading of its own.
    pub(crate) fn written(&self) -> String {
        let quoted = |text: &str| {
            format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"))
        };
        let (section, subsection, key) = self.parts();
        let subsection = subsection.map(|name| format!(" {}", quoted(name))).unwrap_or_default();
        format!("[{section}{subsection}]\n\t{key} = {}\n", quoted(&self.value))
    }
}

/// Where the user keeps a file that git reads for every repository, such as `ignore`.
pub(crate) fn user_file(name: &str) -> Option<PathBuf> {
    let given = env::var_os("XDG_CONFIG_HOME").filter(|folder| !folder.is_empty());
    let folder = given.map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".config")))?;
    Some(folder.join("git").join(name))
}

/// The user's own configuration files, in the order in which git reads them.
pub(crate) fn user_files() -> Vec<PathBuf> {
    let usual = [user_file("config"), env::home_dir().map(|home| home.join(".gitconfig"))];
    let given = env::var_os("GIT_CONFIG_GLOBAL").map(|file| vec![file.into()]);
    let mut files = given.unwrap_or_else(|| usual.into_iter().flatten().collect());
    files.retain(|file: &PathBuf| file.is_absolute());
    files
}

/// The settings of one file, as far as they can be read.
pub(crate) fn read(file: &Path) -> Vec<Setting> {
    read_text(file).map(|text| parse(&text).0).unwrap_or_default()
}

/// The settings of `files` and of all that they include, and the included files.
pub(super) fn read_with_includes(files: &[PathBuf]) -> (Vec<Setting>, Vec<PathBuf>) {
    let (mut settings, mut all, mut next) = (Vec::new(), files.to_vec(), 0);
    while let Some(file) = all.get(next).filter(|_| next < MAX_FILES).cloned() {
        let found = read(&file);
        all.extend(found.iter().filter_map(|setting| setting.included(&file)));
        settings.extend(found);
        next += 1;
    }
    (settings, all.split_off(files.len()))
}

/// The settings before the first fault, and whether there was none.
pub(super) fn parse(text: &str) -> (Vec<Setting>, bool) {
    let text = text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n");
    let mut settings = Vec::new();
    // Git would end a name at a NUL, and so read another setting than we do.
    let is_whole = read_all(&mut text.chars().peekable(), &mut settings).is_some();
    (settings, is_whole && !text.contains('\0'))
}

type Text<'a> = Peekable<Chars<'a>>;

fn read_all(text: &mut Text, settings: &mut Vec<Setting>) -> Option<()> {
    let mut heading = String::new();
    while let Some(&next) = text.peek() {
        match next {
            '#' | ';' => drop(take(text, |c| c != '\n')),
            ' ' | '\t' | '\r' | '\n' => drop(text.next()),
            '[' => heading = read_heading(text)?,
            'a'..='z' | 'A'..='Z' => {
                let key = take(text, |c| c.is_ascii_alphanumeric() || c == '-');
                take(text, |c| c == ' ' || c == '\t');
                let value = match text.next() {
                    None | Some('\n') => "true".into(),
                    Some('=') => read_value(text)?,
                    Some(_) => return None,
                };
                let name = format!("{heading}.{}", key.to_ascii_lowercase());
                settings.push(Setting { name, value });
            }
            _ => return None,
        }
    }
    Some(())
}

fn read_heading(text: &mut Text) -> Option<String> {
    text.next();
    let mut heading = take(text, |c| c.is_ascii_alphanumeric() || c == '-' || c == '.');
    heading.make_ascii_lowercase();
    if !take(text, |c| c == ' ' || c == '\t').is_empty() {
        text.next_if_eq(&'"')?;
        heading.push('.');
        loop {
            match text.next().filter(|&c| c != '\n')? {
                '"' => break,
                '\\' => heading.push(text.next().filter(|&c| c != '\n')?),
                c => heading.push(c),
            }
        }
    }
    text.next_if_eq(&']').map(|_| heading)
}

fn read_value(text: &mut Text) -> Option<String> {
    let (mut value, mut blanks, mut is_quoted) = (String::new(), String::new(), false);
    while let Some(c) = text.next_if(|&c| c != '\n') {
        match c {
            '#' | ';' if !is_quoted => drop(take(text, |c| c != '\n')),
            ' ' | '\t' | '\r' if !is_quoted => blanks.extend((!value.is_empty()).then_some(c)),
            _ => {
                value.extend(blanks.drain(..));
                match c {
                    '"' => is_quoted = !is_quoted,
                    '\\' => match text.next()? {
                        '\n' => {}
                        'n' => value.push('\n'),
                        't' => value.push('\t'),
                        'b' => value.push('\u{8}'),
                        c @ ('\\' | '"') => value.push(c),
                        _ => return None,
                    },
                    _ => value.push(c),
                }
            }
        }
    }
    (!is_quoted).then_some(value)
}

fn take(text: &mut Text, wanted: impl Fn(char) -> bool) -> String {
    std::iter::from_fn(|| text.next_if(|&c| wanted(c))).collect()
}
