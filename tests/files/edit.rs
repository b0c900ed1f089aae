use serde_json::json;

use crate::project::{Encoding, Project, edit};

#[track_caller]
fn assert_edit(before: impl AsRef<[u8]>, old: &str, new: &str, after: impl AsRef<[u8]>) {
    let project = Project::with("a.txt", before);
    assert_eq!(project.ok("edit", edit("a.txt", old, new)), "Edited a.txt (1 replacement)");
    let shown = |bytes: &[u8]| bytes.escape_ascii().to_string();
    assert_eq!(shown(&project.bytes("a.txt")), shown(after.as_ref()));
}

#[test]
fn lf_matches_any_ending_and_new_lines_follow_the_file() {
    assert_edit("a\r\nb\r\nc", "a\nb", "a\nx\ny", "a\r\nx\r\ny\r\nc");
    assert_edit("a\rb\rc\r", "b\nc", "b\nx\nc", "a\rb\rx\rc\r");
    assert_edit("a\r\nb", "b", "b\nc", "a\r\nb\r\nc");
    assert_edit("a\nb\n", "a\r\nb", "a\r\nx\r\nb", "a\nx\nb\n");
    assert_edit("a\r\nb\r\n", "\nb", "", "a\r\n");
    assert_edit("10%\r20%\ndone\n", "done", "ok", "10%\r20%\nok\n");
}

#[test]
fn mixed_endings_stay_with_their_lines() {
    assert_edit("a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "A\nB\nC\nD", "A\r\nB\nC\r\nD\n");
    assert_edit("a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "x\ny\nb\nc\nz", "x\r\ny\r\nb\nc\r\nz\n");
    assert_edit("a\r\nb\nc\r\n", "a\nb\nc\n", "b\nc\n", "b\nc\r\n");
}

#[test]
fn endings_change_when_nothing_else_is_asked() {
    let project = Project::with("a.txt", "a\r\nb\r\n");
    let arguments =
        json!({"path": "a.txt", "oldString": "\r\n", "newString": "\n", "replaceAll": true});
    assert_eq!(project.ok("edit", arguments), "Edited a.txt (2 replacements)");
    assert_eq!(project.text("a.txt"), "a\nb\n");
}

#[test]
fn every_encoding_is_kept() {
    for encoding in Encoding::ALL {
        let [a, b, c, d] = encoding.words();
        let text = |word| encoding.encode(&format!("{a} {b} {c}\r\nname = {word}\r\n"));
        let project = Project::with("a", text(d));
        let change = edit("a", &format!("{c}\nname = {d}"), &format!("{c}\nname = {a}"));
        project.ok("edit", encoding.stated(change));
        assert_eq!(project.bytes("a"), text(a), "{encoding:?}");
    }
}

#[test]
fn invalid_bytes_survive() {
    let file = |word: &str| [b"\xC3\xA9\xC3\xA9 \xFF ", word.as_bytes(), b" \xE2\x82 z"].concat();
    assert_edit(file("old"), " old ", " new ", file("new"));
    assert_edit(b"\xFF\xFEa\0\0\xD8b\0c", "b", "x", b"\xFF\xFEa\0\0\xD8x\0c");

    let mut change = edit("a.txt", "é \u{FFFD} old", "e \u{FFFD} new");
    change["encoding"] = "utf-8".into();
    Project::with("a.txt", file("old")).refuses("edit", change, "invalid bytes");
}

#[test]
fn a_miss_shows_the_nearest_text() {
    let project = Project::with("a.py", "import os\n\ndef total(items):\n\treturn sum(items)\n");
    let nearest = "line 3:\n3: def total(items):\n4: \treturn sum(items)";
    project.refuses("edit", edit("a.py", "def total(items):\n    return sum(items)", "x"), nearest);
    project.refuses("edit", edit("a.py", "sum(item )", "x"), "line 4:");
    let result = project.refuses("edit", edit("a.py", "zzzqqq", "x"), "not found in a.py.");
    assert!(!result.content().contains("nearest"));
}

#[test]
fn several_matches_list_their_lines() {
    let project = Project::with("a.txt", "x = 1\ny\nx = 1\naaa\n");
    project.refuses("edit", edit("a.txt", "x = 1", "z"), "2 times in a.txt, at lines 1, 3.");
    project.refuses("edit", edit("a.txt", "aa", "z"), "2 times in a.txt, at line 4.");
}

#[test]
fn what_cannot_be_edited_is_named() {
    let project = Project::with("a.txt", "a");
    project.put("a.bin", b"a\0\x01\x02").put("a.pdf", "%PDF-1.4 a").put("folder/b", "");
    project.refuses("edit", edit("a.txt", "", "x"), "oldString is empty");
    project.refuses("edit", edit("a.txt", "a", "a"), "the same");
    project.refuses("edit", edit("b.txt", "a", "x"), "b.txt does not exist");
    project.refuses("edit", edit("a.bin", "a", "x"), "binary");
    project.refuses("edit", edit("a.pdf", "a", "x"), "application/pdf");
    project.refuses("edit", edit("folder", "a", "x"), "is a folder");

    std::fs::File::create(project.root.join("huge")).unwrap().set_len(65 << 20).unwrap();
    assert!(project.call("edit", edit("huge", "a", "x")).content().contains("64 MiB"));
}
