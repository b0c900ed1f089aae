//! A scratch project with the tools registered on it, and text in the encodings that people use.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use modis_tools::builtins::{coding_group, file_search_group};
use modis_tools::process::ShellPolicy;
use modis_tools::{ToolRegistry, ToolResult};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::runtime::Runtime;

/// The root is a folder inside the scratch folder, so that tests have an outside of their own.
pub(crate) struct Project {
    _scratch: TempDir,
    pub(crate) root: PathBuf,
    pub(crate) registry: ToolRegistry,
    pub(crate) runtime: Runtime,
}

impl Project {
    pub(crate) fn new() -> Self {
        Self::under(|root| ShellPolicy::workspace(root).unwrap())
    }

    pub(crate) fn under(policy: impl FnOnce(&Path) -> ShellPolicy) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap().join("root");
        fs::create_dir(&root).unwrap();
        let policy = policy(&root);
        let mut registry = ToolRegistry::new();
        registry.include(coding_group(policy.clone())).unwrap();
        registry.include(file_search_group(policy)).unwrap();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        Self { _scratch: scratch, root, registry, runtime }
    }

    pub(crate) fn with(path: &str, content: impl AsRef<[u8]>) -> Self {
        let project = Self::new();
        project.put(path, content);
        project
    }

    pub(crate) fn put(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    #[cfg(unix)]
    pub(crate) fn link(&self, path: &str, target: impl AsRef<Path>) -> &Self {
        std::os::unix::fs::symlink(target, self.root.join(path)).unwrap();
        self
    }

    #[cfg(unix)]
    pub(crate) fn pipe(&self, path: &str) {
        let made = std::process::Command::new("mkfifo").arg(self.root.join(path)).status();
        assert!(made.unwrap().success());
    }

    pub(crate) fn bytes(&self, path: &str) -> Vec<u8> {
        fs::read(self.root.join(path)).unwrap()
    }

    pub(crate) fn text(&self, path: &str) -> String {
        String::from_utf8(self.bytes(path)).unwrap()
    }

    /// Everything in and beside the root: a file's bytes, or `None` for a folder or a link.
    pub(crate) fn snapshot(&self) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
        let mut found = BTreeMap::new();
        let mut folders = vec![self.root.parent().unwrap().to_owned()];
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
                let (path, kind) = (entry.path(), entry.file_type().unwrap());
                folders.extend(kind.is_dir().then(|| path.clone()));
                found.insert(path.clone(), kind.is_file().then(|| fs::read(path).unwrap()));
            }
        }
        found
    }

    pub(crate) fn call(&self, tool: &str, arguments: Value) -> ToolResult {
        self.runtime.block_on(modis_tools_tests::call(&self.registry, tool, arguments))
    }

    /// The content of a call that must succeed.
    #[track_caller]
    pub(crate) fn ok(&self, tool: &str, arguments: Value) -> String {
        let result = self.call(tool, arguments);
        assert!(result.is_ok(), "{}", result.content());
        result.content().to_owned()
    }

    /// Checks that a call fails, says `expected`, and changes nothing.
    #[track_caller]
    pub(crate) fn refuses(&self, tool: &str, arguments: Value, expected: &str) -> ToolResult {
        let before = self.snapshot();
        let result = self.call(tool, arguments.clone());
        assert!(!result.is_ok(), "{tool} {arguments} gave {}", result.content());
        assert!(result.content().contains(expected), "{tool} {arguments}: {}", result.content());
        assert_eq!(self.snapshot(), before, "{tool} {arguments}");
        result
    }
}

pub(crate) fn edit(path: &str, old: &str, new: &str) -> Value {
    json!({"path": path, "oldString": old, "newString": new})
}

pub(crate) fn patch(sections: &str) -> Value {
    json!({"patchText": format!("*** Begin Patch\n{sections}\n*** End Patch")})
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Encoding {
    Utf8,
    Utf8Bom,
    Utf16Le,
    Utf16Be,
    Utf16LeUnmarked,
    Utf16BeUnmarked,
    Latin1,
    Windows1251,
    ShiftJis,
}

impl Encoding {
    pub(crate) const ALL: [Self; 9] = [
        Self::Utf8,
        Self::Utf8Bom,
        Self::Utf16Le,
        Self::Utf16Be,
        Self::Utf16LeUnmarked,
        Self::Utf16BeUnmarked,
        Self::Latin1,
        Self::Windows1251,
        Self::ShiftJis,
    ];

    /// Those that need not be stated.
    pub(crate) const EVIDENT: [Self; 4] = [Self::Utf8, Self::Utf8Bom, Self::Utf16Le, Self::Utf16Be];

    /// The arguments, with the `encoding` if it is needed.
    pub(crate) fn stated(self, mut arguments: Value) -> Value {
        arguments["encoding"] = match self {
            Self::Utf16LeUnmarked => "utf-16le",
            Self::Utf16BeUnmarked => "UTF-16BE",
            Self::Latin1 => "latin-1",
            Self::Windows1251 => "cp1251",
            Self::ShiftJis => "shift_jis",
            _ => return arguments,
        }
        .into();
        arguments
    }

    /// Words beyond ASCII that this encoding can store.
    pub(crate) fn words(self) -> [&'static str; 4] {
        match self {
            Self::Latin1 => ["café", "déjà", "élève", "français"],
            Self::Windows1251 => ["привет", "строка", "который", "значение"],
            Self::ShiftJis => ["こんにちは", "ありがとう", "さようなら", "これは"],
            _ => ["café", "привет", "日本語", "🦀"],
        }
    }

    pub(crate) fn encode(self, text: &str) -> Vec<u8> {
        let marked = format!("\u{FEFF}{text}");
        let beyond_ascii = |encode: fn(u32) -> Vec<u8>| {
            text.chars()
                .flat_map(|c| if c.is_ascii() { vec![c as u8] } else { encode(c as u32) })
                .collect()
        };
        match self {
            Self::Utf8 => text.into(),
            Self::Utf8Bom => marked.into(),
            Self::Utf16Le => Self::Utf16LeUnmarked.encode(&marked),
            Self::Utf16Be => Self::Utf16BeUnmarked.encode(&marked),
            Self::Utf16LeUnmarked => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Self::Utf16BeUnmarked => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            Self::Latin1 => beyond_ascii(|code| vec![code as u8]),
            Self::Windows1251 => beyond_ascii(|cyrillic| vec![(cyrillic - 0x410 + 0xC0) as u8]),
            Self::ShiftJis => beyond_ascii(|hiragana| vec![0x82, (hiragana - 0x3041 + 0x9F) as u8]),
        }
    }
}
