use serde_json::json;

use crate::project::{Project, patch};

const TWO_FUNCTIONS: &str =
    "def a():\n    x = 1\n    return x\n\ndef ab():\n    y = 2\n    return x\n";

#[track_caller]
fn assert_patched(before: &str, hunks: &str, after: &str) {
    let project = Project::with("a.py", before);
    project.ok("apply_patch", patch(&format!("*** Update File: a.py\n{hunks}")));
    assert_eq!(project.text("a.py"), after);
}

#[track_caller]
fn assert_refused(before: &str, hunks: &str, expected: &str) {
    let sections = format!("*** Update File: a.py\n{hunks}");
    Project::with("a.py", before).refuses("apply_patch", patch(&sections), expected);
}

#[test]
fn adds_updates_moves_and_deletes() {
    let project = Project::with("old.txt", "gone");
    project.put("app.py", "a\nb\n").put("logo.bin", b"\0\x01");
    let sections = "*** Add File: docs/new.md\n+# Title\n\n+text\n\n*** Delete File: old.txt\n\
        *** Update File: app.py\n*** Move to: src/main.py\n@@\n a\n-b\n+c\n\
        *** Update File: logo.bin\n*** Move to: art/logo.bin";
    let result = project.call("apply_patch", patch(sections));
    assert_eq!(result.content(), "Applied patch: 4 file operations");
    assert_eq!(json!(result.metadata()), json!({"added": 1, "updated": 2, "deleted": 1}));
    let files = project.ok("glob", json!({"pattern": "*"}));
    assert_eq!(files, "art/logo.bin\ndocs/new.md\nsrc/main.py");
    assert_eq!(project.text("docs/new.md"), "# Title\n\ntext\n");
    assert_eq!(project.text("src/main.py"), "a\nc\n");
}

#[test]
fn matches_whole_lines() {
    assert_patched("max = 10\nx = 1\n", "-x = 1\n+x = 2", "max = 10\nx = 2\n");
    assert_refused(
        "max = 10\n",
        "-x = 1\n+x = 2",
        "hunk 1 for a.py does not match. The nearest text is at line 1",
    );
    assert_refused("  x = 1\n", "-x = 1\n+x = 2", "does not match");
    assert_patched("a  \nb\n", " a\n-b\n+c", "a  \nc\n");
}

#[test]
fn an_anchor_picks_the_function() {
    let changed = |from: usize| {
        format!(
            "{}{}",
            &TWO_FUNCTIONS[..from],
            TWO_FUNCTIONS[from..].replacen("return x", "pass", 1)
        )
    };
    for (anchor, from) in
        [("def a():", 0), ("def a", 0), ("def ab():", 40), ("ab", 40), ("-7,1 +7,1 @@", 40)]
    {
        assert_patched(
            TWO_FUNCTIONS,
            &format!("@@ {anchor}\n-    return x\n+    pass"),
            &changed(from),
        );
    }
    assert_refused(TWO_FUNCTIONS, "@@\n-    return x\n+    pass", "matches at lines 3, 7.");
    assert_refused(
        TWO_FUNCTIONS,
        "@@ def c():\n-    return x\n+    pass",
        "`@@ def c():`, which was not found",
    );
    assert_refused(
        TWO_FUNCTIONS,
        "@@ def a():\n-    y = 2\n+    pass",
        "does not match under `@@ def a():`",
    );
}

#[test]
fn anchors_nest() {
    let classes = |a, b| format!("class A:\n  def f():\n    {a}\nclass B:\n  def f():\n    {b}\n");
    assert_patched(&classes(1, 1), "@@ class B:\n@@   def f():\n-    1\n+    2", &classes(1, 2));
    assert_refused(&classes(1, 1), "@@ def f():\n-    1\n+    2", "lines 3, 6");
    assert_refused(&"x\n".repeat(1001), "@@ x\n+y", "fits 1001 lines");
}

#[test]
fn hunks_may_share_an_anchor_or_come_out_of_order() {
    let before = "def f():\n  a\n  x\n  b\n  x\n";
    assert_patched(
        before,
        "@@ def f():\n-  x\n+  1\n@@ def f():\n-  x\n+  2",
        "def f():\n  a\n  1\n  b\n  2\n",
    );
    assert_patched("a\nb\nc\n", "@@\n-c\n+C\n@@\n-a\n+A", "A\nb\nC\n");
    assert_refused("a\nb\n", "@@\n-a\n+1\n@@\n-a\n+2", "two hunks change line 1");
}

#[test]
fn end_of_file_and_additions() {
    assert_patched("x\ny\nx\n", "-x\n+z\n*** End of File", "x\ny\nz\n");
    assert_refused("x\ny\n", "-x\n+z\n*** End of File", "at the end of the file");
    assert_patched("a\nb\n", "@@\n+c", "a\nb\nc\n");
    assert_patched("a\nb\n", "@@ a\n+c", "a\nc\nb\n");
    assert_patched("", "@@\n+c", "c\n");
}

#[test]
fn endings_and_the_last_newline_stay() {
    assert_patched("a\r\nb\r\n", " a\n+x\n b", "a\r\nx\r\nb\r\n");
    assert_patched("a\r\nb\nc\r\n", " a\n-b\n+B\n c", "a\r\nB\nc\r\n");
    assert_patched("a\r\nb", "-b\n+c\n+d", "a\r\nc\r\nd");
    assert_patched("a\r\nb", "+c", "a\r\nb\r\nc");
    assert_patched("a\nb", "-b", "a");
    assert_patched("a", "-a", "");
    assert_patched("\u{FEFF}a\n", "-a\n+b", "\u{FEFF}b\n");
    assert_patched("a\n\nb\n", " a\r\n\r\n-b\r\n+c\r", "a\n\nc\n");
}

#[test]
fn later_sections_see_earlier_ones() {
    let project = Project::with("a", "1\n2\n");
    let sections = "*** Update File: a\n-1\n+one\n*** Update File: ./a\n*** Move to: b\n-2\n+two\n\
        *** Add File: a\n+new\n*** Update File: a\n+more\n*** Add File: c\n+c\n*** Delete File: c";
    project.ok("apply_patch", patch(sections));
    assert_eq!((project.text("a"), project.text("b")), ("new\nmore\n".into(), "one\ntwo\n".into()));
    assert_eq!(project.snapshot().len(), 3);
}

#[test]
fn a_bad_section_stops_them_all() {
    let project = Project::with("a", "1\n");
    project.put("b", "2\n").put("folder/c", "");
    for (section, expected) in [
        ("*** Add File: b\n+x", "b already exists"),
        ("*** Delete File: missing", "missing does not exist"),
        ("*** Delete File: folder", "is a folder"),
        ("*** Update File: b\n*** Move to: a", "a already exists"),
        ("*** Update File: b\n 2", "no line that starts with"),
        ("*** Add File: c\nx", "line 6 of the patch: each line of an added file starts with `+`"),
        ("*** Rename File: b", "unknown"),
        ("*** End Patch\n*** Delete File: b", "outside"),
    ] {
        project.refuses(
            "apply_patch",
            patch(&format!("*** Update File: a\n-1\n+x\n{section}")),
            expected,
        );
    }
    let cut_off = json!({"patchText": "*** Begin Patch\n*** Delete File: a"});
    project.refuses("apply_patch", cut_off, "`*** End Patch` is missing");
}

#[test]
fn a_write_that_fails_midway_is_undone() {
    let project = Project::with("a", "1\n");
    project.put("b", "2\n");
    // The name is found too long only once its folder exists, after the other files are in place.
    let name = "n".repeat(300);
    let sections = format!(
        "*** Update File: a\n-1\n+x\n*** Delete File: b\n*** Add File: c/d\n+x\n*** Add File: z/{name}\n+x"
    );
    project.refuses("apply_patch", patch(&sections), &name);
}

#[test]
fn a_fence_around_the_patch_is_no_obstacle() {
    let project = Project::new();
    let text = "```diff\n*** Begin Patch\n*** Add File: a\n+x\n*** End Patch\n```\n";
    assert_eq!(
        project.ok("apply_patch", json!({"patchText": text})),
        "Applied patch: 1 file operation"
    );
}

#[test]
fn a_hunk_must_fit_one_place_under_its_anchor_too() {
    let body = |a, b| format!("def f():\n  if a:\n    {a}\n  if b:\n    {b}\n");
    let (before, hunk) = (body("go", "go"), "@@ def f():\n-    go\n+    stop");
    assert_refused(&before, hunk, "matches at lines 3, 5.");
    assert_patched(&before, &format!("{hunk}\n   if b:"), &body("stop", "go"));
    assert_patched(&before, "@@ def f():\n@@ if b:\n-    go\n+    stop", &body("go", "stop"));
    let then_between = format!("{hunk}\n@@\n-  if b:\n+  if c:");
    assert_patched(&before, &then_between, &body("stop", "go").replace("if b", "if c"));
    assert_refused(&before, &format!("{hunk}\n@@\n+end"), "matches at lines 3, 5.");
}

#[test]
fn a_label_does_not_end_a_function_but_a_key_ends_a_mapping() {
    let source = |f| format!("int f()\n{{\n  a;\nout:\n  {f};\n}}\nint g()\n{{\n  x;\n}}\n");
    assert_patched(&source("x"), "@@ int f()\n-  x;\n+  y;", &source("y"));
    assert_patched("a:\n  x\nb:\n  x\n", "@@ a:\n-  x\n+  y", "a:\n  y\nb:\n  x\n");
}

#[test]
fn the_headers_of_a_unified_diff_are_passed_over() {
    for header in [
        "--- a/a.py\n+++ b/a.py\n@@",
        "diff --git a/a.py b/a.py\nindex 1..2\n--- a.py\t2020\n+++ a.py\n@@ -1 +1 @@",
        "*** Move to: a.py\n--- a/a.py\n+++ b/a.py",
        "@@ ... @@",
        "@@ ...",
    ] {
        assert_patched("a\n", &format!("{header}\n-a\n+b"), "b\n");
    }
    assert_patched("a\nb\n", "@@ ... @@ a\n+c", "a\nc\nb\n");
    assert_patched("-- old\n", "--- old\n+++ new", "++ new\n");
    let project = Project::new();
    project.ok("apply_patch", patch("*** Add File: a\n--- /dev/null\n+++ b/a\n@@ -0,0 +1 @@\n+x"));
    assert_eq!(project.text("a"), "x\n");
}
