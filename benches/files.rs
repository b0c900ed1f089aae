//! `grep` and `glob` against `rg`, and the memory that a window of a 1 GB file takes.
//!
//! It searches a generated tree of 24,000 source files, or the folder that `MODIS_BENCH_TREE`
//! names.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use modis_tools::builtins::coding_group;
use modis_tools::process::ShellPolicy;
use modis_tools::{ToolCall, ToolRegistry};
use modis_tools_benches::{medians, peak_memory_mb, report};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

const FILES: usize = 24_000;
const ROUNDS: usize = 11;

struct Tools {
    runtime: Runtime,
    registry: ToolRegistry,
}

impl Tools {
    fn new(root: &Path) -> Self {
        let mut registry = ToolRegistry::new();
        registry.include(coding_group(ShellPolicy::readonly_project(root).unwrap())).unwrap();
        Self { runtime: Runtime::new().unwrap(), registry }
    }

    fn call(&self, name: &str, arguments: &Value) -> String {
        let call = ToolCall::from_value("call_1", name, arguments);
        let result = self.runtime.block_on(self.registry.execute_tool_call(&call));
        assert!(result.is_ok(), "{}", result.content());
        result.content().to_owned()
    }
}

fn main() {
    // First, because the peak only ever rises.
    read_windows();

    let scratch = tempfile::tempdir().unwrap();
    let tree = std::env::var_os("MODIS_BENCH_TREE").map(PathBuf::from).unwrap_or_else(|| {
        generate_tree(scratch.path());
        scratch.path().to_owned()
    });
    println!("searching {} files", ripgrep(&tree, &["--files"]).lines().count());
    let tools = Tools::new(&tree);
    for pattern in ["FIXME: overflow", r"(?i)\bxxx\s+\w+ races", r"^fn \w+_unchecked_\w+\(\) \{$"] {
        let arguments = json!({"pattern": pattern, "limit": 10_000});
        compare(&tools, "grep", &arguments, &tree, &["--line-number", pattern]);
    }
    for pattern in ["*_17.{rs,py}", "**/part_3/*_1.*"] {
        let arguments = json!({"pattern": pattern, "limit": 10_000});
        compare(&tools, "glob", &arguments, &tree, &["--files", "--glob", pattern]);
    }
}

fn read_windows() {
    let scratch = tempfile::tempdir().unwrap();
    let tools = Tools::new(scratch.path());
    let write_gigabyte = |piece: &str| {
        let mut file = File::create(scratch.path().join("big.log")).unwrap();
        let block = piece.repeat(1000);
        (0..1_000_000_000 / block.len()).for_each(|_| file.write_all(block.as_bytes()).unwrap());
    };
    let Some(before) = peak_memory_mb() else { return println!("memory is measured on Linux") };

    write_gigabyte(&format!("{}\n", "x".repeat(99)));
    let start = std::time::Instant::now();
    let window = tools.call("read", &json!({"path": "big.log", "offset": 9_999_996, "limit": 5}));
    println!("the last 5 lines of 1 GB took {:.0?}", start.elapsed());
    assert_eq!(window.len(), 500);

    write_gigabyte(&"x".repeat(100));
    assert!(tools.call("read", &json!({"path": "big.log"})).contains("line shortened"));
    let extra = peak_memory_mb().unwrap() - before;
    report("extra MB to read them, and 1 GB that is one line", extra, 20.0);
}

fn compare(tools: &Tools, tool: &str, arguments: &Value, tree: &Path, flags: &[&str]) {
    let sorted = |text: String| {
        let lines = text.lines().filter(|line| *line != "No matches.");
        let mut lines: Vec<String> = lines.map(str::to_owned).collect();
        lines.sort();
        lines
    };
    let results = sorted(tools.call(tool, arguments));
    assert_eq!(results, sorted(ripgrep(tree, flags)), "both must do the same search");
    let [ours, theirs] = medians(
        ROUNDS,
        [&mut || drop(tools.call(tool, arguments)), &mut || drop(ripgrep(tree, flags))],
    );
    let (pattern, count) = (arguments["pattern"].as_str().unwrap(), results.len());
    let what = format!("{tool} {pattern} ({count} results; {ours:.1?}, rg {theirs:.1?}), ratio");
    report(&what, ours.as_secs_f64() / theirs.as_secs_f64(), 1.1);
}

fn ripgrep(tree: &Path, flags: &[&str]) -> String {
    let mut command = Command::new("rg");
    command.args(["--no-config", "--hidden", "--no-require-git", "--no-ignore-global"]).args(flags);
    let output = command.current_dir(tree).stdin(Stdio::null()).output().expect("rg is on PATH");
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// Sixty packages of twenty folders each, with files of 0.5 to 20 KB and ignored build output.
fn generate_tree(root: &Path) {
    let mut state = 17_u64;
    let mut random = |below: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % below
    };
    fs::write(root.join(".gitignore"), "target/\n*.o\n*.log\n").unwrap();
    for index in 0..FILES {
        let package = root.join(format!("package_{}", index / 400));
        let folder = package.join(format!("src/part_{}", index / 20 % 20));
        fs::create_dir_all(&folder).unwrap();
        if index % 400 == 0 {
            fs::create_dir(package.join("target")).unwrap();
            fs::write(package.join("target/built.rs"), "// FIXME: overflow\n").unwrap();
            fs::write(package.join(".gitignore"), "/generated\n").unwrap();
        }
        let name = format!("module_{}.{}", index % 20, ["rs", "py", "c", "ts"][random(4)]);
        fs::write(folder.join(name), source_text(&mut random)).unwrap();
    }
}

fn source_text(random: &mut impl FnMut(usize) -> usize) -> String {
    const WORDS: [&str; 8] =
        ["buffer", "index", "parse", "value", "state", "token", "read", "next"];
    let mut text = String::from(if random(10) == 0 { "// © Zoë, naïve café\n" } else { "" });
    for _ in 0..15 + random(25) * random(25) {
        let [a, b, c] = [(); 3].map(|()| WORDS[random(WORDS.len())]);
        text += &match random(20_000) {
            0 => "    // FIXME: overflow\n".to_owned(),
            1 => format!("    // XXX {a} races with {b}\n"),
            2 => format!("fn {a}_unchecked_{b}() {{\n"),
            3..2000 => format!("}}\n\nfn {a}_{b}({c}: usize) {{\n"),
            2000..5000 => format!("    // The {a} follows the {b} {c}.\n"),
            number => format!("    let {a}_{b} = {c}.get({number})?;\n"),
        };
    }
    text
}
