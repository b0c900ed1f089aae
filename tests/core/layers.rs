//! Imports run one way, and each module opens with a map, as docs/architecture.md says.

use std::fs;
use std::path::{Path, PathBuf};

/// A module may name those of earlier layers, and those before it in its own. The core is one whole.
const LAYERS: &[&[&str]] = &[
    &["text", "tool", "session", "schema", "arguments", "registry", "dialect", "support"],
    &["encoding", "net", "process", "files", "skills", "web", "media"],
    &["builtins"],
    &["server", "http", "mcp", "agent", "store", "a2a"],
    &["toolkit"],
];
const ENGINES: usize = 1;

/// The library's files, each with its top module and its text.
fn sources() -> Vec<(PathBuf, String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../modis-tools/src");
    let (mut waiting, mut found) = (vec![root.clone()], Vec::new());
    while let Some(path) = waiting.pop() {
        if path.is_dir() {
            waiting.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let name = path.strip_prefix(&root).unwrap().to_owned();
            let module = name.with_extension("").iter().next().unwrap().display().to_string();
            found.push((name, module, fs::read_to_string(path).unwrap()));
        }
    }
    assert!(found.len() > 100);
    found
}

/// Its layer, and its place in that.
fn rank(module: &str) -> Option<(usize, usize)> {
    LAYERS.iter().enumerate().find_map(|(layer, modules)| {
        let place = modules.iter().position(|name| *name == module)?;
        Some((layer, if layer == 0 { 0 } else { place }))
    })
}

/// The words that follow `crate::` in code, with those of a `crate::{…}` list.
fn named_in(text: &str) -> Vec<String> {
    let code: String = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let first_word = |path: &str| {
        path.trim_start().chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect()
    };
    let paths = code.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(list) => list.split(';').next().unwrap().split(',').collect(),
        None => vec![rest],
    });
    paths.map(first_word).collect()
}

#[test]
fn imports_run_one_way() {
    let mut faults = Vec::new();
    for (path, module, text) in sources() {
        if module == "lib" || module == "bin" {
            continue;
        }
        let own = rank(&module).unwrap_or_else(|| panic!("`{module}` is in no layer"));
        for name in named_in(&text) {
            let is_registry = matches!(name.as_str(), "ToolRegistry" | "registry");
            if rank(&name) > Some(own) || (own.0 == ENGINES && is_registry) {
                faults.push(format!("{} names {name}", path.display()));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn each_file_says_what_it_is_for() {
    let silent = sources().into_iter().filter(|(_, _, text)| !text.starts_with("//! "));
    assert_eq!(silent.map(|(path, ..)| path).collect::<Vec<_>>(), [] as [PathBuf; 0]);
}
