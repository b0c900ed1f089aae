//! Each stated limit, just past its edge, and at the edge or far beyond the usual size.

use std::fs::File;
use std::io::Write;

use serde_json::{Value, json};

use crate::project::{Project, edit, patch};

const MIB: usize = 1 << 20;
const PNG: &[u8] = b"\x89PNG\r\n\x1A\n";

/// A file that starts with `head` and takes no room for the rest.
fn put_sparse(project: &Project, path: &str, head: &[u8], size: usize) {
    let mut file = File::create(project.root.join(path)).unwrap();
    file.write_all(head).unwrap();
    file.set_len(size as u64).unwrap();
}

/// Like `Project::refuses`, without reading every file twice.
#[track_caller]
fn assert_fails(project: &Project, tool: &str, arguments: Value, expected: &str) {
    let result = project.call(tool, arguments);
    assert!(!result.is_ok() && result.content().contains(expected), "{:.300}", result.content());
}

#[test]
fn read_gives_2000_lines_and_100_000_bytes() {
    let project = Project::new();
    for (line, most) in [("x\n".to_owned(), 2000), ("x".repeat(99) + "\n", 1000)] {
        let read = |lines| project.put("a", line.repeat(lines)).ok("read", json!({"path": "a"}));
        assert_eq!(read(most), line.repeat(most));
        let note = format!("[Lines 1-{most}. For more, read with offset={}.]", most + 1);
        assert_eq!(read(most + 1), line.repeat(most) + &note);
    }
}

#[test]
fn each_tool_shows_a_line_up_to_its_own_length() {
    let project = Project::new();
    for (tool, arguments, most) in [
        ("read", json!({"path": "a"}), 4000),
        ("grep", json!({"pattern": "z"}), 500),
        ("file_search", json!({"query": "z"}), 200),
        ("edit", edit("a", "zzzzq", ""), 300),
    ] {
        for length in [most, most + 1] {
            let result = project.put("a", "z".repeat(length)).call(tool, arguments.clone());
            assert_eq!(result.content().matches('z').count(), most, "{tool}");
            assert_eq!(result.content().contains('…'), length > most, "{tool}");
        }
    }
}

#[test]
fn grep_searches_a_line_of_up_to_64_mib() {
    let project = Project::with("a", "x".repeat(4 * MIB) + "needle");
    assert!(project.ok("grep", json!({"pattern": "needle"})).ends_with("xneedle"));
    project.put("a", "x".repeat(64 * MIB + 1));
    let found = project.ok("grep", json!({"pattern": "needle"}));
    assert!(found.starts_with("No matches.\n[Not searched: a ("), "{found}");
}

#[test]
fn a_search_gives_100_results_unless_asked_and_100_000_bytes_at_most() {
    let project = Project::new();
    let grep = |lines, arguments| {
        let result = project.put("a", "x\n".repeat(lines)).call("grep", arguments);
        assert!(result.content().len() < 100_100);
        (result.metadata()["count"].as_u64().unwrap(), result.metadata()["truncated"] == true)
    };
    assert_eq!(grep(100, json!({"pattern": "x"})), (100, false));
    assert_eq!(grep(101, json!({"pattern": "x"})), (100, true));
    assert_eq!(grep(10_000, json!({"pattern": "x", "limit": 1_000_000})), (10_000, false));
    assert!(matches!(grep(20_001, json!({"pattern": "x", "limit": 1_000_000})), (10_001.., true)));
}

#[test]
fn an_image_has_at_most_20_mb() {
    let project = Project::new();
    put_sparse(&project, "a", PNG, 20_000_000);
    assert_eq!(project.ok("read", json!({"path": "a"})), "a (image/png, 20000000 bytes)");
    put_sparse(&project, "a", PNG, 20_000_001);
    assert_fails(&project, "read", json!({"path": "a"}), "the limit is 20000000");
}

#[test]
fn a_file_to_change_has_at_most_64_mib_before_and_after() {
    let text = ("x".repeat(79) + "\n").repeat(50_000);
    let project = Project::with("a", format!("{text}old\n"));
    project.ok("edit", edit("a", "old", "new"));
    project.ok("apply_patch", patch("*** Update File: a\n-new\n+newer"));
    assert!(project.text("a") == format!("{text}newer\n"));

    let moving = patch("*** Update File: huge\n*** Move to: moved");
    put_sparse(&project, "huge", b"", 64 * MIB + 1);
    assert_fails(&project, "apply_patch", moving.clone(), "the limit is 64 MiB");
    put_sparse(&project, "huge", b"", 64 * MIB);
    project.ok("apply_patch", moving);

    let mut growing = edit("a", "x", &"y".repeat(MIB));
    growing["replaceAll"] = true.into();
    let before = "x".repeat(64) + "\n";
    assert_fails(project.put("a", &before), "edit", growing, "the limit is 64 MiB");
    assert_eq!(project.text("a"), before);
}

#[test]
fn a_patch_changes_at_most_256_mib() {
    let project = Project::with("4", "x");
    (0..4).for_each(|name| put_sparse(&project, &name.to_string(), b"", 64 * MIB));
    let moves = (0..5).map(|name| format!("*** Update File: {name}\n*** Move to: moved/{name}\n"));
    assert_fails(&project, "apply_patch", patch(&moves.collect::<String>()), "at most 256 MiB");
    assert!(!project.root.join("moved").exists());

    let additions: String =
        (0..100).map(|name| format!("*** Add File: new/{name}\n+x\n")).collect();
    assert_eq!(project.ok("apply_patch", patch(&additions)), "Applied patch: 100 file operations");
}

#[test]
fn a_path_has_at_most_4096_bytes_and_a_pattern_10_000() {
    let project = Project::with("ab", "text");
    let path = "./".repeat(2047) + "ab";
    assert_eq!(project.ok("read", json!({"path": path})), "text");
    project.refuses("read", json!({"path": path + "c"}), "at most 4096 bytes");
    for tool in ["grep", "glob"] {
        assert_eq!(project.ok(tool, json!({"pattern": "z".repeat(10_000)})), "No matches.");
        project.refuses(tool, json!({"pattern": "z".repeat(10_001)}), "at most 10000 bytes");
    }
}

#[test]
fn an_expression_compiles_to_at_most_16_mib() {
    let project = Project::with("a", "x".repeat(500));
    assert!(project.ok("grep", json!({"pattern": "[x-z]{500}"})).starts_with("a:1:x"));
    project.refuses("grep", json!({"pattern": "(x{1000}){1000}"}), "exceeds size limit");
}

#[cfg(unix)]
#[test]
fn a_chain_of_40_links_is_followed_and_one_of_81_is_not() {
    let project = Project::with("0", "text");
    for number in 1..=81 {
        project.link(&number.to_string(), (number - 1).to_string());
    }
    assert_eq!(project.ok("read", json!({"path": "40"})), "text");
    project.refuses("read", json!({"path": "81"}), "symbolic link");
}

#[test]
fn an_anchor_fits_at_most_1000_lines() {
    let sections = patch("*** Update File: a\n@@ x\n-old\n+new");
    let with_anchors = |count| Project::with("a", "x\n".repeat(count) + "old\n");
    with_anchors(1000).ok("apply_patch", sections.clone());
    with_anchors(1001).refuses("apply_patch", sections, "fits 1001 lines");
}

#[test]
fn a_failed_edit_lists_20_lines_and_a_search_5_unread_files() {
    for (count, ending) in [(20, "19, 20. "), (21, "19, 20 and 1 more. ")] {
        Project::with("a", "x\n".repeat(count)).refuses("edit", edit("a", "x", "y"), ending);
    }
    let project = Project::new();
    for (count, ending) in [(5, ").]"), (6, ") and 1 more.]")] {
        (0..count).for_each(|name| _ = project.put(&name.to_string(), b"caf\xE9"));
        let found = project.ok("grep", json!({"pattern": "é"}));
        assert!(found.ends_with(ending) && found.matches("not UTF-8").count() == 5, "{found}");
    }
}

#[test]
fn an_ignore_file_counts_for_1_mib_and_no_rule_is_read_in_part() {
    let project = Project::with("a.rs", "");
    project.put("b.log", "");
    let listed = |bytes_within_limit: usize| {
        let comment = "#".repeat(MIB - bytes_within_limit - 1);
        project.put(".gitignore", comment + "\n*.log").ok("glob", json!({"pattern": "?.*"}))
    };
    assert_eq!(listed("*.log".len()), "a.rs");
    assert_eq!(listed("*".len()), "a.rs\nb.log");
}

#[test]
fn a_call_has_at_most_20_questions_or_500_todos() {
    let project = Project::new();
    let questions = |count| json!({"questions": vec![json!({"question": "Why?"}); count]});
    assert!(project.call("question", questions(20)).pending().is_some());
    assert!(project.refuses("question", questions(21), "20").pending().is_none());

    let todo = |id: usize| json!({"id": id.to_string(), "text": "Step", "completed": false});
    let todos = |count| json!({"todos": Vec::from_iter((0..count).map(todo))});
    assert_eq!(project.ok("todowrite", todos(500)).lines().count(), 500);
    project.refuses("todowrite", todos(501), "500");
}

#[cfg(unix)]
#[test]
fn bash_returns_20_000_characters_and_has_a_minute() {
    let project = Project::new();
    for (size, is_cut) in [(20_000, false), (20_001, true)] {
        let command = format!("head -c {size} /dev/zero | tr '\\0' x");
        let result = project.call("bash", json!({"command": command}));
        assert_eq!(result.metadata()["truncated"], is_cut);
        assert_eq!(result.content().contains("...[truncated "), is_cut);
    }
    // From here on the clock jumps to the next timer whenever the runtime waits.
    project.runtime.block_on(async { tokio::time::pause() });
    project.refuses("bash", json!({"command": "sleep 600"}), "timed out after 60000 ms");
}

#[test]
fn file_search_shows_50_files_10_matches_in_each_and_500_in_all() {
    let project = Project::new();
    let search = |files: usize, lines: usize| {
        (0..files).for_each(|name| _ = project.put(&format!("{name:02}"), "z\n".repeat(lines)));
        let found = project.ok("file_search", json!({"query": "z"}));
        let notes = ["has more matches", "cut this list"].map(|note| found.contains(note));
        (found.matches(": z").count(), notes)
    };
    assert_eq!(search(1, 11), (10, [true, false]));
    assert_eq!(search(50, 10), (500, [false, false]));
    assert!(!project.ok("file_search", json!({})).contains("cut this list"));
    assert_eq!(search(51, 10), (500, [false, true]));
    assert_eq!(search(51, 1), (50, [false, true]));
    assert!(project.ok("file_search", json!({})).contains("The limit of 50 cut this list"));
}

#[test]
fn file_search_enters_10_levels_searches_100_000_bytes_and_reads_10_000() {
    let project = Project::new();
    project.put(&("d/".repeat(10) + "near"), "").put(&("d/".repeat(11) + "far"), "");
    assert!(project.ok("file_search", json!({"pattern": "near"})).ends_with("near (0 bytes)"));
    assert!(project.ok("file_search", json!({"pattern": "far"})).contains("deeply nested"));

    for (extra, is_over) in [("", false), ("z", true)] {
        let found =
            project.put("a", "z\n".repeat(50_000) + extra).ok("file_search", json!({"query": "z"}));
        assert_eq!(found.contains("Not searched: a (over 100000 bytes)"), is_over);
        let read = project
            .put("a", "z\n".repeat(5000) + extra)
            .ok("file_search", json!({"read_file": "a"}));
        assert_eq!(
            (read.matches('z').count(), read.contains("[Cut after line 5000")),
            (5000, is_over)
        );
    }
}
