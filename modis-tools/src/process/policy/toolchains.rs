//! Finds the compilers and interpreters that are installed outside the system's folders.
//!
//! They often live in the user's home, next to keys and tokens, so only the parts that hold
//! programs and libraries are named.

use std::env;
use std::path::{Path, PathBuf};

use crate::io::paths::resolve;
use crate::process::paths;

/// Version managers: the variable that locates each, its place in a home, and the parts to read.
/// Under a private `HOME`, they find their files only through the variable.
const MANAGERS: [(&str, &str, &[&str]); 10] = [
    ("RUSTUP_HOME", ".rustup", &["."]),
    ("CARGO_HOME", ".cargo", &["bin", "registry", "git", "config.toml", "config"]),
    ("PYENV_ROOT", ".pyenv", &["."]),
    ("RBENV_ROOT", ".rbenv", &["."]),
    ("NVM_DIR", ".nvm", &["versions", "alias"]),
    ("VOLTA_HOME", ".volta", &["."]),
    ("ASDF_DATA_DIR", ".asdf", &["."]),
    ("MISE_DATA_DIR", ".local/share/mise", &["."]),
    ("SDKMAN_DIR", ".sdkman", &["candidates"]),
    ("UV_PYTHON_INSTALL_DIR", ".local/share/uv/python", &["."]),
];
/// Variables that name one installation, and have no usual place.
const INSTALLATIONS: [&str; 2] = ["JAVA_HOME", "GOROOT"];
/// What belongs to the programs in a `bin` folder, beside it.
const BESIDE_BIN: &str = "lib lib64 libexec include share pyvenv.cfg";
/// What else belongs to the installation that holds one of these programs.
const BESIDE_PROGRAM: [(&str, &str); 4] = [
    ("go", "pkg src go.env"),
    ("java", "conf release"),
    ("mvn", "boot conf"),
    ("brew", "Cellar opt"),
];

fn managers() -> impl Iterator<Item = (&'static str, PathBuf, &'static [&'static str])> {
    let managed = MANAGERS.into_iter().filter_map(|(key, in_home, parts)| {
        let usual = || Some(env::home_dir()?.join(in_home));
        Some((key, env::var_os(key).map(PathBuf::from).or_else(usual)?, parts))
    });
    let installed = INSTALLATIONS
        .into_iter()
        .filter_map(|key| Some((key, env::var_os(key)?.into(), &["."][..])));
    managed.chain(installed).filter(|(_, folder, _)| folder.is_absolute() && folder.is_dir())
}

/// The variables that lead to the toolchains on this machine.
pub(super) fn locations() -> impl Iterator<Item = (&'static str, PathBuf)> {
    managers().map(|(key, folder, _)| (key, folder))
}

/// What must be readable for `programs`, and for those on `search_path`, to run.
pub(super) fn readable<'a>(
    search_path: &[PathBuf],
    programs: impl Iterator<Item = &'a PathBuf>,
) -> Vec<PathBuf> {
    let home = env::home_dir().map(|home| resolve(&home));
    let mut found: Vec<_> = managers()
        .flat_map(|(_, folder, parts)| parts.iter().map(move |part| folder.join(part)))
        .collect();
    for folder in search_path {
        found.push(folder.clone());
        found.extend(installation(folder, home.as_deref()));
    }
    // A virtual environment's Python is a symlink into the installation that it came from.
    let python = paths::search("python3".as_ref(), search_path);
    for program in programs.cloned().chain(python).flat_map(|it| [resolve(&it), it]) {
        found.extend(program.parent().into_iter().flat_map(|it| installation(it, home.as_deref())));
        found.push(program);
    }
    let holds_home = |path: &PathBuf| home.as_ref().is_some_and(|home| home.starts_with(path));
    let mut found: Vec<_> = found.iter().filter_map(|path| path.canonicalize().ok()).collect();
    found.retain(|path| !holds_home(path) && path.parent().is_some());
    found.sort();
    found.dedup();
    found
}

/// If `folder` is the `bin` of an installation, the parts of that installation.
fn installation(folder: &Path, home: Option<&Path>) -> Vec<PathBuf> {
    let Some(prefix) = folder.parent().filter(|_| folder.ends_with("bin")).map(resolve) else {
        return Vec::new();
    };
    // Beside `~/bin`, `~/.local/bin` and `~/go/bin` lie the user's own files.
    let is_personal = home.is_some_and(|home| {
        prefix == home || prefix == home.join(".local") || prefix == home.join("go")
    });
    if is_personal || prefix.parent().is_none() {
        return vec![folder.into(), prefix.join("lib")];
    }
    let present = BESIDE_PROGRAM.into_iter().filter(|(program, _)| folder.join(program).exists());
    let parts = present.map(|(_, parts)| parts).chain([BESIDE_BIN]).flat_map(|it| it.split(' '));
    parts.map(|part| prefix.join(part)).chain([folder.into()]).collect()
}
