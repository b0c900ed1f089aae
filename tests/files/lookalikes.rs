//! Names and text that miss only by characters that look alike, and `~`.

use serde_json::json;

use crate::project::{Project, edit, patch};

#[test]
fn the_one_name_that_looks_the_same_is_found() {
    for (saved, typed) in [
        ("Shot at 9.15\u{202F}AM.txt", "Shot at 9.15 AM.txt"),
        ("cafe\u{301}/menu\u{200B}.txt", "caf\u{E9}/menu.txt"),
        ("Ann\u{2019}s.txt", "Ann's.txt"),
    ] {
        let project = Project::with(saved, "oak");
        assert_eq!(project.ok("read", json!({"path": typed})), "oak");
        project.ok("edit", edit(typed, "oak", "elm"));
        assert_eq!(project.text(saved), "elm");
        project.refuses("apply_patch", patch(&format!("*** Delete File: {typed}")), saved);
    }
}

#[test]
fn a_name_that_looks_like_two_or_like_a_denied_one_is_not() {
    let project = Project::under(|root| {
        modis_tools::process::ShellPolicy::workspace(root).unwrap().deny_path("my\u{A0}key")
    });
    project.put("a\u{A0}b", "").put("a\u{202F}b", "").put("my\u{A0}key", "");
    for path in ["a b", "my key"] {
        project.refuses("read", json!({"path": path}), &format!(": {path} does not exist"));
    }
}

#[test]
fn a_miss_names_the_characters_that_nobody_can_see() {
    for (saved, typed, named) in [
        ("30\u{A0}days", "30 days", "it has U+00A0 (no-break space)"),
        ("30 da\u{200B}ys", "30 days", "it has U+200B (zero-width character)"),
        ("30 days", "30\u{202F}days", "yours has U+202F"),
        ("cafe\u{301}", "caf\u{E9}", "it has U+0301 (combining accent) where yours has U+00E9"),
    ] {
        let project = Project::with("a", format!("Terms\nPay within {saved}.\n"));
        let said = format!("at line 2. It looks the same, but {named}");
        project.refuses("edit", edit("a", typed, "60"), &said);
        let hunk = format!("*** Update File: a\n@@\n-Pay within {typed}.\n+Never");
        project.refuses("apply_patch", patch(&hunk), &said);
    }
}

#[test]
fn a_tilde_is_the_users_home_and_never_a_new_folder() {
    let project = Project::new();
    project.refuses("write", json!({"path": "~/notes/a", "content": ""}), "outside the root");
    project.refuses("apply_patch", patch("*** Add File: ~/notes/a\n+x"), "outside the root");
    project.ok("write", json!({"path": "~draft", "content": ""}));
}
