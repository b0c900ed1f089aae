//! The variables of config files, and the files that they point to.

use std::collections::HashMap;
use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};

use serde_json::Value;

use super::file::read_text;
use super::permissions::Permissions;
use crate::io::net::{self, Secrets};

/// What a document gives all its entries.
pub(super) struct Origin {
    folder: PathBuf,
    /// VS Code's declarations of what it would ask the user for.
    inputs: Vec<Value>,
    /// Whether it is a kind of file that belongs to one project, and never to the user at large.
    is_projects: bool,
    pub(super) permissions: Permissions,
}

impl Origin {
    pub(super) fn new(document: &Value, path: Option<&Path>) -> Self {
        let file = path.and_then(|path| std::path::absolute(path).ok());
        let folder = file.and_then(|file| file.parent().map(Path::to_owned));
        let inputs = document["inputs"].as_array().or(document["mcp"]["inputs"].as_array());
        let is_projects = path.is_some_and(|path| {
            path.ends_with(".mcp.json") || path.extension().is_some_and(|kind| kind == "toml")
        });
        Self {
            is_projects: is_projects || folder.as_ref().is_some_and(|it| it.ends_with(".vscode")),
            permissions: Permissions::of(document),
            folder: folder.or_else(|| std::env::current_dir().ok()).unwrap_or_default(),
            inputs: inputs.cloned().unwrap_or_default(),
        }
    }

    fn input(&self, name: &str) -> Option<&Value> {
        let id = name.strip_prefix("input:")?;
        self.inputs.iter().find(|input| input["id"] == id)
    }
}

/// Fills in one entry, and remembers the credentials among the values.
pub(super) struct Variables<'a> {
    given: &'a HashMap<String, String>,
    origin: &'a Origin,
    /// Each value that was used, under a name that says whether it is a credential.
    pub(super) used: Vec<(String, String)>,
}

impl<'a> Variables<'a> {
    pub(super) fn new(given: &'a HashMap<String, String>, origin: &'a Origin) -> Self {
        Self { given, origin, used: Vec::new() }
    }

    pub(super) fn add_secrets_to(&self, secrets: &mut Secrets) {
        self.used.iter().for_each(|(name, value)| secrets.add_setting(name, value));
    }

    pub(super) fn expand(&mut self, text: &str) -> Result<String, String> {
        let (mut unreadable, mut last) = (None, String::new());
        let expanded = net::expand(&with_dollar_signs(text), |name| {
            name.clone_into(&mut last);
            let value = match name.strip_prefix("file:") {
                Some(path) => self.read_file(path).map_err(|reason| unreadable = Some(reason)).ok(),
                None => self.look_up(name),
            }?;
            let is_secret = name.starts_with("file:")
                || self.origin.input(name).is_some_and(|input| input["password"] == true);
            self.used.push((if is_secret { "secret" } else { name }.to_owned(), value.clone()));
            Some(value)
        });
        expanded.map_err(|unset| {
            let (unset, input) =
                (unset.to_string(), last.strip_prefix("input:").map(input_variable));
            unreadable.or(input.map(|name| format!("{unset}; {name} can give it"))).unwrap_or(unset)
        })
    }

    fn look_up(&self, name: &str) -> Option<String> {
        let text = |path: &Path| path.to_string_lossy().into_owned();
        if let Some(value) = self.given.get(name.strip_prefix("env:").unwrap_or(name)) {
            return Some(value.clone());
        }
        match name {
            "workspaceFolder" | "workspaceRoot" => Some(text(&self.workspace())),
            "workspaceFolderBasename" => Some(text(self.workspace().file_name()?.as_ref())),
            "userHome" => std::env::home_dir().as_deref().map(text),
            "pathSeparator" | "/" => Some(MAIN_SEPARATOR_STR.to_owned()),
            _ => match name.strip_prefix("input:") {
                Some(id) => net::from_environment(&input_variable(id))
                    .or_else(|| Some(self.origin.input(name)?["default"].as_str()?.to_owned())),
                None => net::from_environment(name),
            },
        }
    }

    /// The project that the config is for: the folder of the file, or the one above an editor's own.
    fn workspace(&self) -> PathBuf {
        let folder = &self.origin.folder;
        let is_editors = folder.ends_with(".vscode") || folder.ends_with(".cursor");
        let above = folder.parent().filter(|_| is_editors);
        self.given.get("workspaceFolder").map_or(above.unwrap_or(folder), Path::new).to_owned()
    }

    /// Where a program starts that names no folder, so that paths in its arguments start at the file.
    pub(super) fn project(&self) -> Option<PathBuf> {
        self.origin.is_projects.then(|| self.workspace())
    }

    pub(super) fn in_workspace(&self, path: &str) -> PathBuf {
        self.workspace().join(self.with_home(path))
    }

    pub(super) fn with_home(&self, path: &str) -> String {
        match (path.strip_prefix('~'), self.look_up("userHome")) {
            (Some(rest), Some(home)) if rest.is_empty() || rest.starts_with(['/', '\\']) => {
                home + rest
            }
            _ => path.to_owned(),
        }
    }

    fn read_file(&self, path: &str) -> Result<String, String> {
        let path = self.origin.folder.join(self.with_home(path));
        Ok(read_named(&path)?.trim().to_owned())
    }

    /// Lines of `NAME=value`, with comments, quotes and `export` as `.env` files have them.
    pub(super) fn read_env_file(&self, path: &str) -> Result<Vec<(String, String)>, String> {
        let path = self.in_workspace(path);
        let text = read_named(&path)?.replace("\r\n", "\n").replace('\r', "\n");
        let lines = text.lines().map(str::trim).zip(1..);
        let settings = lines.filter(|(line, _)| !line.is_empty() && !line.starts_with('#'));
        let read = |(line, number)| {
            env_line(line).ok_or(format!("line {number} of {} is not NAME=value", path.display()))
        };
        settings.map(read).collect()
    }
}

/// Where the environment has an input's value, which keeps it out of the list of processes.
fn input_variable(id: &str) -> String {
    let plain = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_uppercase() } else { '_' };
    format!("MODIS_INPUT_{}", String::from_iter(id.chars().map(plain)))
}

fn read_named(path: &Path) -> Result<String, String> {
    read_text(path).map_err(|reason| format!("the file {} {reason}", path.display()))
}

/// opencode writes `{env:NAME}` and `{file:path}`.
fn with_dollar_signs(text: &str) -> String {
    ["{env:", "{file:"].iter().fold(text.to_owned(), |text, opening| {
        let with_sign = format!("${opening}");
        text.replace(&with_sign, opening).replace(opening, &with_sign)
    })
}

fn env_line(line: &str) -> Option<(String, String)> {
    let (name, value) = line.strip_prefix("export ").unwrap_or(line).split_once('=')?;
    let (name, value) = (name.trim(), value.trim());
    let value = match value.chars().next() {
        Some('\'') => value[1..].split_once('\'')?.0.to_owned(),
        Some('"') => double_quoted(&value[1..])?,
        _ => value.split(" #").next()?.trim_end().to_owned(),
    };
    (!name.is_empty() && !name.contains(char::is_whitespace)).then(|| (name.to_owned(), value))
}

/// The text up to the closing quote. Other backslashes than those of `\n` and `\"` stay.
fn double_quoted(rest: &str) -> Option<String> {
    let (end, _) = rest.match_indices('"').find(|(at, _)| !rest[..*at].ends_with('\\'))?;
    Some(rest[..end].replace("\\n", "\n").replace("\\\"", "\""))
}
