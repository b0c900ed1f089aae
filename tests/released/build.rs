//! Reads the release's manual and examples from git, and makes a doctest of each program.

use std::process::Command;
use std::{env, fs};

const RELEASE: &str = include_str!("commit");
const CHANGELOG: &str = include_str!("../../CHANGELOG.md");

/// The intended breaks: a text in the programs that no longer compile, and one in the upgrade step.
const BREAKS: &[(&str, &str)] = &[];

fn git(words: &[&str]) -> String {
    let output = Command::new("git").args(words).current_dir("../..").output().expect("git runs");
    let problem = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{problem}A shallow clone needs `git fetch --unshallow`.");
    String::from_utf8(output.stdout).expect("the files are UTF-8")
}

fn released(path: &str) -> String {
    git(&["show", &format!("{}:{path}", RELEASE.trim())])
}

/// The whole programs in a file, each with the attributes of its doctest.
fn programs(path: &str) -> Vec<(&'static str, String)> {
    let text = released(path);
    if path.ends_with(".md") {
        let samples = text.split("\n```rust").skip(1);
        let code = samples.filter_map(|rest| rest.split_once('\n')?.1.split("\n```").next());
        return code.map(|code| ("", code.to_owned())).collect();
    }
    let inlined = |line: &str| match line.strip_prefix("mod ").and_then(|it| it.strip_suffix(';')) {
        Some(name) => format!("mod {name} {{\n{}}}\n", released(&path.replace("main", name))),
        None => format!("{line}\n"),
    };
    let is_program = text.contains("fn main(");
    is_program
        .then(|| (",standalone_crate", text.lines().map(inlined).collect()))
        .into_iter()
        .collect()
}

fn main() {
    println!("cargo::rerun-if-changed=commit");
    for (_, step) in BREAKS {
        assert!(CHANGELOG.contains(step), "CHANGELOG.md lacks the upgrade step `{step}`");
    }
    let paths =
        git(&["ls-tree", "-r", "--name-only", RELEASE.trim(), "README.md", "docs", "examples"]);
    let mut modules = Vec::new();
    for path in paths.lines().filter(|path| path.ends_with(".md") || path.ends_with(".rs")) {
        for (number, (attributes, code)) in (1..).zip(programs(path)) {
            let is_broken = BREAKS.iter().any(|(text, _)| code.contains(text));
            let kind = if is_broken { "compile_fail" } else { "no_run" };
            let test = format!("`````{kind}{attributes}\n{code}\n`````");
            let name = path.to_lowercase().replace(['/', '.', '-'], "_");
            modules.push(format!("#[cfg(doctest)]\n#[doc = {test:?}]\nmod {name}_{number} {{}}\n"));
        }
    }
    assert!(modules.len() > 30, "only {} programs were found", modules.len());
    let folder = env::var("OUT_DIR").expect("cargo sets it");
    fs::write(format!("{folder}/samples.rs"), modules.concat()).expect("the folder is writable");
}
