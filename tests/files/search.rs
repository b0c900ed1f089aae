use std::process::{Command, Stdio};

use modis_tools::process::ShellPolicy;
use serde_json::json;

use crate::project::{Encoding, Project};

fn with_files(paths: &[&str]) -> Project {
    let project = Project::new();
    for path in paths {
        project.put(path, "one\nneedle\n");
    }
    project
}

#[test]
fn results_and_their_order_are_those_of_ripgrep() {
    let project = with_files(&[
        "a.rs",
        "a/b.rs",
        "a-b/c.rs",
        "B.rs",
        ".github/ci.yml",
        "a.log",
        "keep.log",
        "target/x.rs",
        "top.txt",
        "a/top.txt",
        "a/gen/x.rs",
        "a/again.log",
        "private.rs",
        "dot.tmp",
        "inner/a.log",
    ]);
    project.put(".gitignore", "*.log\r\n!keep.log\r\ntarget/\r\n/top.txt\r\n");
    project.put("a/.gitignore", "gen\n!again.log\n").put(".ignore", "*.tmp\n");
    project.put(".git/info/exclude", "private.rs\n").put("inner/.git/HEAD", "needle");
    project.put("binary", b"\0\x01needle\n");
    let ripgrep = |flags: &[&str]| {
        let mut command = Command::new("rg");
        command.args([
            "--no-config",
            "--no-ignore-global",
            "--hidden",
            "--glob=!.git",
            "--sort=path",
        ]);
        let output = command.args(flags).current_dir(&project.root).stdin(Stdio::null()).output();
        String::from_utf8(output.expect("rg is on PATH").stdout).unwrap().trim_end().to_owned()
    };
    assert_eq!(project.ok("glob", json!({"pattern": "*"})), ripgrep(&["--files"]));
    for pattern in ["^ne+dle$", "(?i)N.EDLE", "n(?:nothing)?e.", "nothing.|one", "o(?i:NE)$"] {
        assert_eq!(project.ok("grep", json!({"pattern": pattern})), ripgrep(&["-n", pattern]));
    }
    assert_eq!(
        project.ok("glob", json!({"pattern": "*", "path": "a"})),
        ripgrep(&["--files", "a"])
    );
}

#[test]
fn ignore_rules_hold_without_a_repository_and_from_above_the_root() {
    let project = with_files(&["a.rs", "a.log", "sub/b.log", "node_modules/p/i.js", "b.tmp"]);
    project.put(".gitignore", "\u{FEFF}*.log");
    project.put("../.git/HEAD", "").put("../.gitignore", "*.tmp");
    assert_eq!(project.ok("grep", json!({"pattern": "needle"})), "a.rs:2:needle");
    let asked_for = |path| project.ok("grep", json!({"pattern": "needle", "path": path}));
    assert!(asked_for("sub").starts_with("No matches.\n[No file was selected"));
    assert_eq!(asked_for("a.log"), "a.log:2:needle");
    assert_eq!(asked_for("node_modules"), "node_modules/p/i.js:2:needle");
}

#[test]
fn globs() {
    let project = with_files(&["a.ts", "src/b.tsx", "src/deep/c.ts", "src/d.js"]);
    let absolute = format!("{}/src/*.js", project.root.display());
    for (pattern, path, expected) in [
        ("*.{ts,tsx}", ".", "a.ts src/b.tsx src/deep/c.ts"),
        ("*.ts{,x}", "src", "src/b.tsx src/deep/c.ts"),
        ("src/*", ".", "src/b.tsx src/d.js"),
        ("./*.ts", ".", "a.ts"),
        ("**/?.ts", ".", "a.ts src/deep/c.ts"),
        ("deep/", "src", "src/deep/c.ts"),
        ("!*.ts*", ".", "src/d.js"),
        (&absolute, ".", "src/d.js"),
        ("*.ts", "a.ts", "a.ts"),
        ("*.js", "a.ts", "No matches."),
    ] {
        let found = project.ok("glob", json!({"pattern": pattern, "path": path}));
        assert_eq!(found.replace('\n', " "), expected, "{pattern} in {path}");
    }
    assert_eq!(
        project.ok("grep", json!({"pattern": "one", "include": "*.{js,py}"})),
        "src/d.js:1:one"
    );
}

#[test]
fn a_cut_list_is_the_start_of_the_whole_one_every_time() {
    let paths: Vec<String> = (0..300).map(|n| format!("{}/{n:03}", n / 40)).collect();
    let project = with_files(&paths.iter().map(String::as_str).collect::<Vec<_>>());
    for limit in [1, 16, 39, 40, 41, 299].repeat(3) {
        let note = format!("\n[The limit of {limit} cut this list.");
        let result = project.call("glob", json!({"pattern": "*", "limit": limit}));
        assert!(result.content().starts_with(&(paths[..limit].join("\n") + &note)));
        assert_eq!(result.metadata()["count"], limit);
        let lines = project.ok("grep", json!({"pattern": "one", "limit": limit}));
        assert!(lines.replace(":1:one", "").starts_with(&(paths[..limit].join("\n") + &note)));
    }
    assert_eq!(project.ok("glob", json!({"pattern": "*", "limit": 300})), paths.join("\n"));
}

#[test]
fn a_list_too_long_for_a_result_says_so() {
    let project = Project::with("a", format!("{}\n", "x".repeat(400)).repeat(1000));
    let lines = project.ok("grep", json!({"pattern": "x", "limit": u64::MAX >> 12}));
    assert!(lines.ends_with("results fit. Narrow the search.]") && lines.len() < 101_000);
}

#[test]
fn every_encoding_and_ending_is_searched() {
    for encoding in Encoding::EVIDENT {
        for ending in ["\n", "\r\n", "\r"] {
            let [a, b, c, d] = encoding.words();
            let text = format!("the first line{ending}{a} {b} {c} {d}{ending}");
            let project = Project::with("a", encoding.encode(&text));
            let found = project.ok("grep", json!({"pattern": format!("^the|{d}$")}));
            assert_eq!(found, format!("a:1:the first line\na:2:{a} {b} {c} {d}"), "{encoding:?}");
        }
    }
}

#[test]
fn an_accent_matches_composed_or_not() {
    let project = Project::with("a", "cafe\u{301}\ncafé\ncafe\n");
    let grep = |pattern| project.ok("grep", json!({"pattern": pattern}));
    assert_eq!(grep("fé+$"), "a:1:cafe\u{301}\na:2:café");
    assert_eq!(grep("f[éè]"), "a:2:café");
    let found = project.ok("file_search", json!({"query": "CAFÉ"}));
    assert_eq!(found, "=== a ===\n1: cafe\u{301}\n2: café");
}

#[test]
fn a_stray_nul_does_not_hide_a_text_file() {
    let project = Project::with("a", format!("{}\0\nneedle\n", "café ".repeat(10)));
    assert_eq!(project.ok("grep", json!({"pattern": "needle"})), "a:2:needle");
}

#[test]
fn a_long_line_shows_the_match() {
    let project = Project::with("a.js", format!("{0}needle{0}", "é".repeat(100_000)));
    let found = project.ok("grep", json!({"pattern": "needle"}));
    assert!(found.starts_with("a.js:1:…é") && found.contains("éneedleé") && found.len() < 600);
}

#[test]
fn bad_requests_and_unsearched_files_are_named() {
    let project = Project::with("a.bin", b"\0\x01");
    project.refuses("grep", json!({"pattern": "("}), "unclosed group");
    project.refuses("grep", json!({"pattern": "a\nb"}), "not allowed");
    project.refuses("grep", json!({"pattern": "a", "path": "a.bin"}), "binary");
    project.refuses("grep", json!({"pattern": "a", "path": "missing"}), "does not exist");
    project.refuses("glob", json!({"pattern": "{a"}), "unclosed");
    project.refuses("glob", json!({"pattern": "../*"}), "leaves the folder");
    let nested = format!("{}a{}", "{b,".repeat(2400), "}".repeat(2400));
    project.refuses("glob", json!({"pattern": nested}), "");

    let found = project.put("old", b"\xE9").ok("grep", json!({"pattern": "é"}));
    assert!(found.starts_with("No matches.\n[Not searched: old (not UTF-8"), "{found}");
}

#[test]
fn denied_paths_are_invisible() {
    let project =
        Project::under(|root| ShellPolicy::workspace(root).unwrap().deny_path(root.join("keys")));
    project.put("keys/a", "needle").put("b", "needle");
    assert_eq!(project.ok("grep", json!({"pattern": "needle"})), "b:1:needle");
    project.refuses("read", json!({"path": "keys/a"}), "denies");
    project.refuses("glob", json!({"pattern": "*", "path": "keys"}), "denies");
}

#[test]
fn an_empty_result_says_what_was_not_looked_at() {
    let project = with_files(&["src/a.rs", ".github/ci.yml"]);
    assert_eq!(project.ok("grep", json!({"pattern": "absent"})), "No matches.");
    project.put(".gitignore", "out/\n").put("out/b.rs", "needle");
    for (tool, arguments, expected) in [
        ("grep", json!({"pattern": "one", "include": "*.rs,*.tsx"}), "No file was selected"),
        ("glob", json!({"pattern": "*.rs,*.tsx"}), "in braces"),
        ("glob", json!({"pattern": "src/*", "path": "src"}), "starts at the folder"),
        ("glob", json!({"pattern": "out/*"}), "Skipped ignored files"),
        ("file_search", json!({"pattern": ".github/*"}), "Skipped ignored and hidden files"),
        ("file_search", json!({"directory": ".github"}), ".github/ci.yml"),
    ] {
        let found = project.ok(tool, arguments);
        assert!(found.contains(expected), "{found}");
    }
    assert_eq!(project.ok("glob", json!({"pattern": "*.rs"})), "src/a.rs");
}
