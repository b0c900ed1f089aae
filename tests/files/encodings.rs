//! Which encoding a file is taken to be in, and what becomes of one that it declares.

use serde_json::json;

use crate::project::{Encoding, Project, edit, patch};

const LATIN1_SOURCE: &[u8] = b"# coding: latin-1\r\ns = '\xE9'\r\n";

fn xml(encoding: &str) -> String {
    format!("<?xml version=\"1.0\" encoding=\"{encoding}\"?>\n<a>é</a>\n")
}

#[test]
fn weak_evidence_means_windows_1252_and_strong_evidence_wins() {
    let cases: [(&[u8], &str); 7] = [
        (b"price \xA35", "price £5"),
        (b"na\xEFve", "naïve"),
        (b"\xA35 or \xA36 for a na\xEFve caf\xE9", "£5 or £6 for a naïve café"),
        (b"it\x92s \xBD", "it’s ½"),
        (b"Za\xBF\xF3\xB3\xE6 g\xEA\x9Cl\xB9 ja\x9F\xF1", "Zażółć gęślą jaźń"),
        (b"\xEF\xF0\xE8\xE2\xE5\xF2 \xEC\xE8\xF0", "привет мир"),
        (b"# coding: cp1250\n\xA3", "# coding: cp1250\nŁ"),
    ];
    for (stored, text) in cases {
        assert_eq!(Project::with("a", stored).ok("read", json!({"path": "a"})), text);
    }
}

#[test]
fn a_change_that_would_make_the_declaration_untrue_is_refused() {
    let remedy = "give write the whole new text";
    let project = Project::with("a", LATIN1_SOURCE);
    project.refuses("edit", edit("a", "latin-1", "utf-8"), remedy);
    project.refuses("edit", edit("a", "latin-1", "cp1251"), remedy);
    project.refuses("edit", edit("a", "# coding: latin-1\n", ""), remedy);
    let sections = "*** Update File: a\n-# coding: latin-1\n+# coding: utf-8";
    project.refuses("apply_patch", patch(sections), remedy);
    project.put("a", xml("UTF-8")).refuses("edit", edit("a", "UTF-8", "ISO-8859-1"), remedy);
    project.put("a", Encoding::Utf16Le.encode(&xml("UTF-16")));
    project.refuses("edit", edit("a", "UTF-16", "UTF-8"), remedy);
}

#[test]
fn a_declaration_may_change_if_it_is_true_afterwards() {
    let project = Project::with("a", "# coding: latin-1\nx\n");
    project.ok("edit", edit("a", "latin-1", "utf-8"));
    assert_eq!(project.text("a"), "# coding: utf-8\nx\n");
    project.put("a", xml("ISO-8859-1")).ok("edit", edit("a", "ISO-8859-1", "UTF-8"));
    assert_eq!(project.text("a"), xml("UTF-8"));
}

#[test]
fn a_whole_text_is_stored_as_it_declares() {
    let written = |before: &[u8], content: &str| {
        let project = Project::with("a", before);
        project.ok("write", json!({"path": "a", "content": content}));
        project.bytes("a")
    };
    assert_eq!(written(b"caf\xE9\n", &xml("UTF-8")), xml("UTF-8").as_bytes());
    assert_eq!(written(b"x\n", &xml("UTF-16")), Encoding::Utf16Le.encode(&xml("UTF-16")));
    assert_eq!(written(b"x\r\n", "# coding: latin-1\ns = 'é'\n"), LATIN1_SOURCE);
    assert_eq!(written(LATIN1_SOURCE, "s = 'é'\n"), "s = 'é'\r\n".as_bytes());
    assert_eq!(written(xml("latin1").as_bytes(), &xml("latin1")), xml("latin1").as_bytes());

    let project = Project::new();
    project.ok("write", json!({"path": "a", "content": xml("latin1")}));
    assert_eq!(project.bytes("a"), Encoding::Latin1.encode(&xml("latin1")));
    project.ok("apply_patch", patch("*** Add File: b\n+# coding: latin-1\n+é"));
    assert_eq!(project.bytes("b"), b"# coding: latin-1\n\xE9\n");
    let arrow = json!({"path": "c", "content": "# coding: latin-1\n→"});
    project.refuses("write", arrow, "Declare UTF-8");
}

#[test]
fn the_remedy_for_a_character_that_cannot_be_stored_works() {
    let project = Project::with("a", b"caf\xE9\n");
    project.refuses("edit", edit("a", "caf", "→"), "delete it and add it again in one apply_patch");
    project.ok("apply_patch", patch("*** Delete File: a\n*** Add File: a\n+→é"));
    assert_eq!(project.text("a"), "→é\n");
}
