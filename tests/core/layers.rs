//! Imports run one way, and each module opens with a map, as docs/architecture.md says.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

/// A folder may name only itself and those before it.
#[rustfmt::skip]
const ORDER: &[&str] = &[
    "io",
    "call::schema", "call::strict", "call::data", "call::session", "call::arguments", "call::tool",
    "call::registry", "call::support",
    "dialect",
    "process", "files", "skills", "web", "media",
    "server", "store", "http", "mcp", "agent", "a2a",
    "builtins", "toolkit",
];
/// These know no registry.
const ENGINES: &[&str] = &["process", "files", "skills", "web", "media"];

/// The library's files, each with its text.
fn sources() -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../modis-tools/src");
    let (mut waiting, mut found) = (vec![root.clone()], Vec::new());
    while let Some(path) = waiting.pop() {
        if path.is_dir() {
            waiting.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let name = path.strip_prefix(&root).unwrap().to_owned();
            found.push((name, fs::read_to_string(path).unwrap()));
        }
    }
    assert!(found.len() > 100);
    found
}

/// The place in [`ORDER`] of the folder that a path such as `call::data::ToolCall` lies in.
fn rank(path: &str) -> Option<usize> {
    ORDER.iter().position(|folder| format!("{path}::").starts_with(&format!("{folder}::")))
}

/// The paths that follow `crate::` in code, with one for each item of a `{…}` list.
fn named_in(text: &str) -> Vec<String> {
    let code: String = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let start = |text: &str| -> String {
        text.trim_start().chars().take_while(|c| c.is_alphanumeric() || "_:".contains(*c)).collect()
    };
    // A macro's `$crate` is the name of the crate that its user calls.
    let code = code.replace("$crate::", "");
    let paths = code.split("crate::").skip(1).flat_map(|rest| {
        let path = start(rest);
        match rest[path.len()..].strip_prefix('{') {
            Some(list) => {
                let items = list.split(';').next().unwrap().split(',').map(start);
                items.filter(|item| !item.is_empty()).map(|item| path.clone() + &item).collect()
            }
            None => vec![path],
        }
    });
    paths.collect()
}

#[test]
fn imports_run_one_way() {
    let sources = sources();
    let (_, lib) = sources.iter().find(|(path, _)| path == Path::new("lib.rs")).unwrap();
    let last = |path: &str| path.rsplit("::").next().unwrap().to_owned();
    let mut at_root: HashMap<_, _> = named_in(lib).into_iter().map(|it| (last(&it), it)).collect();
    at_root.insert("__private".into(), "call::support".into());
    assert_eq!(rank(&at_root["ToolRegistry"]), rank("call::registry"));

    let mut faults = Vec::new();
    for (file, text) in &sources {
        if file.starts_with("bin")
            || file == Path::new("lib.rs")
            || file == Path::new("call/mod.rs")
        {
            continue;
        }
        let own = rank(&file.with_extension("").to_str().unwrap().replace('/', "::"));
        let own = own.unwrap_or_else(|| panic!("{} is in no layer", file.display()));
        for name in named_in(text) {
            let named = rank(at_root.get(name.split("::").next().unwrap()).unwrap_or(&name));
            if named > Some(own)
                || (ENGINES.contains(&ORDER[own]) && named == rank("call::registry"))
            {
                faults.push(format!("{} names {name}", file.display()));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn each_file_says_what_it_is_for() {
    let silent = sources().into_iter().filter(|(_, text)| !text.starts_with("//! "));
    assert_eq!(silent.map(|(path, _)| path).collect::<Vec<_>>(), [] as [PathBuf; 0]);
}
