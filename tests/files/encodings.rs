//! A file is UTF-8 unless its byte order mark or the call says otherwise.

use serde_json::json;

use crate::project::{Encoding, Project, edit, patch};

/// `mąka` in windows-1250, which windows-1252 would read as `m¹ka`.
const POLISH: &[u8] = b"flour = m\xB9ka\r\nsalt = s\xF3l\r\n";

#[test]
fn what_a_text_says_does_not_choose_its_encoding() {
    let project = Project::new();
    for text in ["# Coding: Mac setup\ncafé\n", "<?xml version=\"1.0\" encoding=\"UTF-16\"?>é\n"]
    {
        project.ok("write", json!({"path": "a", "content": text}));
        assert_eq!(project.text("a"), text);
    }
    project.put("a", "# coding: latin-1\nx\n").ok("edit", edit("a", "x", "é"));
    assert_eq!(project.text("a"), "# coding: latin-1\né\n");
}

#[test]
fn a_file_that_is_not_utf8_says_so_and_is_read_as_stated() {
    let project = Project::with("a", POLISH);
    project.refuses("read", json!({"path": "a"}), "a is not UTF-8: line 1");
    let read = |encoding| project.ok("read", json!({"path": "a", "encoding": encoding}));
    assert_eq!(read("cp1250"), "flour = mąka\nsalt = sól\n");
    assert_eq!(read("utf-8"), "flour = m\u{FFFD}ka\nsalt = s\u{FFFD}l\n");
    project.refuses("read", json!({"path": "a", "encoding": "polish"}), "no known encoding");
}

#[test]
fn ascii_is_found_and_changed_in_any_file_and_nothing_else_is() {
    let project = Project::with("a", [POLISH, b"end\r\n"].concat());
    assert_eq!(project.ok("grep", json!({"pattern": "^salt"})), "a:2:salt = s\u{FFFD}l");
    assert!(project.ok("grep", json!({"pattern": "mąka"})).contains("a (not UTF-8"));
    project.refuses("edit", edit("a", "mąka", "x"), "not UTF-8");
    project.refuses("edit", edit("a", "flour", "mąka"), "not UTF-8");
    project.refuses("apply_patch", patch("*** Update File: a\n-end\n+é"), "not UTF-8");
    project.refuses("apply_patch", patch("*** Update File: a\n-salt = sól\n+x"), "not UTF-8");
    project.refuses("write", json!({"path": "a", "content": "mąka"}), "not UTF-8");

    project.ok("edit", edit("a", "flour", "meal"));
    project.ok("apply_patch", patch("*** Update File: a\n-end\n+stop"));
    assert_eq!(project.bytes("a"), b"meal = m\xB9ka\r\nsalt = s\xF3l\r\nstop\r\n");
}

#[test]
fn the_second_byte_of_a_character_is_not_taken_for_ascii() {
    // `表` in Shift JIS, which ends in a backslash's byte.
    let project = Project::with("a", b"\x95\\ C:\\\n");
    let mut change = json!({"path": "a", "oldString": "\\", "newString": "/", "replaceAll": true});
    project.refuses("edit", change.clone(), "inside a character");
    change["encoding"] = "cp932".into();
    project.ok("edit", change);
    assert_eq!(project.bytes("a"), b"\x95\\ C:/\n");
}

#[test]
fn utf16_without_a_mark_says_how_to_read_it() {
    let project = Project::with("a", b"o\0k\0");
    project.refuses("read", json!({"path": "a"}), "utf-16le");
    assert_eq!(project.ok("read", json!({"path": "a", "encoding": "utf_16_le"})), "ok");
}

#[test]
fn write_stores_or_converts_as_stated_and_keeps_the_line_endings() {
    let written = |before: &[u8], encoding: &str| {
        let project = Project::with("a", before);
        project.ok("write", json!({"path": "a", "content": "mąka\n", "encoding": encoding}));
        project.bytes("a")
    };
    assert_eq!(written(POLISH, "cp1250"), b"m\xB9ka\r\n");
    assert_eq!(written(POLISH, "utf-8"), "mąka\r\n".as_bytes());
    assert_eq!(written(b"x\n", "ascii"), "mąka\n".as_bytes());
    assert_eq!(written(b"x\n", "utf-16"), Encoding::Utf16Le.encode("mąka\n"));
    assert_eq!(written(&Encoding::Utf16Be.encode("x\n"), "utf-8"), "mąka\n".as_bytes());

    let arrow = json!({"path": "a", "content": "→", "encoding": "latin1"});
    Project::new().refuses("write", arrow, "windows-1252 cannot store '→'");
}

#[test]
fn ignore_rules_hold_beside_a_comment_that_is_not_utf8() {
    let project = Project::with(".gitignore", b"# caf\xE9\n*.log\n");
    assert_eq!(
        project.put("a.log", "").put("a.rs", "").ok("glob", json!({"pattern": "a.*"})),
        "a.rs"
    );
}
