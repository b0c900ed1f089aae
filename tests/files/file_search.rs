use modis_tools::ToolRegistry;
use modis_tools::builtins::{FileSearchGroup, file_search_group};
use modis_tools::process::ShellPolicy;
use serde_json::json;

use crate::project::Project;

fn project(configure: impl FnOnce(FileSearchGroup) -> FileSearchGroup) -> Project {
    let mut project = Project::with("a.py", "class Graph:\n    f(x)\n");
    project.put("docs/b.MD", "a graph\n").put("docs/deep/c.py", "pass\n").put(".env", "graph");
    let group = file_search_group(ShellPolicy::readonly_project(&project.root).unwrap());
    project.registry = ToolRegistry::new();
    project.registry.include(configure(group)).unwrap();
    project
}

#[test]
fn lists_searches_and_reads() {
    let project = project(|group| group);
    for (arguments, expected) in [
        (json!({}), "a.py (22 bytes)\ndocs/b.MD (8 bytes)\ndocs/deep/c.py (5 bytes)"),
        (json!({"pattern": "**/*.py", "directory": "docs"}), "docs/deep/c.py (5 bytes)"),
        (json!({"query": "GRAPH"}), "=== a.py ===\n1: class Graph:\n=== docs/b.MD ===\n1: a graph"),
        (json!({"query": "f(x"}), "=== a.py ===\n2:     f(x)"),
        (json!({"query": r"g\w+h", "regex": true}), "=== docs/b.MD ===\n1: a graph"),
        (
            json!({"query": "graph", "read_file": "docs/deep/c.py"}),
            "=== docs/deep/c.py ===\npass\n",
        ),
    ] {
        assert_eq!(project.ok("file_search", arguments), expected);
    }
}

#[test]
fn extensions_and_depth_narrow_what_is_seen() {
    let project = project(|group| group.with_extensions([".md", "PY"]).with_max_depth(1));
    project.put("c.txt", "graph");
    assert_eq!(project.ok("file_search", json!({})), "a.py (22 bytes)\ndocs/b.MD (8 bytes)");
    project.refuses("file_search", json!({"read_file": "c.txt"}), "allowed: .md, .py");
    assert_eq!(
        project.ok("file_search", json!({"directory": "c.txt", "query": "g"})),
        "No matches.\n[No file was selected, so no text was searched.]"
    );
}

#[test]
fn every_limit_leaves_a_note() {
    let project =
        project(|group| group.with_max_results(1).with_max_file_bytes(30).with_max_read_bytes(15));
    project.put("big", "many\n".repeat(7)).put("eleven", "z\n".repeat(11));
    for (arguments, expected) in [
        (json!({}), "a.py (22 bytes)\n[The limit of 1 cut this list."),
        (json!({"query": "graph"}), "1: class Graph:\n[The limit of 1 cut this list."),
        (json!({"query": "many"}), "[Not searched: big (over 30 bytes).]"),
        (json!({"query": "z"}), "10: z\n[This file has more matches.]"),
        (json!({"read_file": "a.py"}), "class Graph:\n[Cut after line 1."),
    ] {
        let found = project.ok("file_search", arguments);
        assert!(found.contains(expected), "{found}");
    }
}
