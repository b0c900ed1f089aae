use modis_tools::PartKind;
use serde_json::json;

use crate::project::{Encoding, Project, edit};

#[test]
fn a_window_says_how_to_get_the_rest() {
    let project = Project::with("a", "1\n2\n3\n4");
    let read =
        |offset, limit| project.ok("read", json!({"path": "a", "offset": offset, "limit": limit}));
    assert_eq!(project.ok("read", json!({"path": "a"})), "1\n2\n3\n4");
    assert_eq!(read(2, 2), "2\n3\n[Lines 2-3. For more, read with offset=4.]");
    assert_eq!(read(3, 2), "3\n4");
    assert_eq!(read(0, 4), "1\n2\n3\n4");
    project.refuses("read", json!({"path": "a", "offset": 5}), "whose last line is 4");
    assert_eq!(project.put("empty", "").ok("read", json!({"path": "empty"})), "(empty file)");
}

#[test]
fn following_the_offsets_gives_the_whole_text_in_every_form() {
    for (encoding, ending) in
        Encoding::ALL.into_iter().zip(["\r\n", "\n", "\r"].into_iter().cycle())
    {
        let words = encoding.words().repeat(3).join(" ");
        let text: String = (0..3000).map(|number| format!("line {number} of {words}\n")).collect();
        let project = Project::with("a", encoding.encode(&text.replace('\n', ending)));
        let (mut whole, mut offset) = (String::new(), Some(json!(1)));
        while let Some(next) = offset {
            let result =
                project.call("read", encoding.stated(json!({"path": "a", "offset": next})));
            whole += result.content().split("[Lines").next().unwrap();
            offset = result.metadata().get("nextOffset").cloned();
        }
        assert!(whole == text, "{encoding:?} with {ending:?}");
    }
}

#[test]
fn nothing_is_misread_at_the_edge_of_a_chunk() {
    for encoding in [Encoding::Utf8, Encoding::Latin1, Encoding::Windows1251, Encoding::ShiftJis] {
        let words = encoding.words().join(" ");
        for length in 65_531..65_537 {
            let start = format!("a\n{}\r\n", "x".repeat(length - 2));
            let project = Project::with("a", encoding.encode(&format!("{start}{words}\r\nend")));
            assert_eq!(
                project.ok("read", encoding.stated(json!({"path": "a", "offset": 3}))),
                format!("{words}\nend")
            );
            let found = project.ok("grep", json!({"pattern": format!("^{words}$")}));
            match encoding {
                Encoding::Utf8 => assert_eq!(found, format!("a:3:{words}")),
                _ => assert!(found.contains("not UTF-8"), "{found}"),
            }
            project.ok("edit", encoding.stated(edit("a", &words, "found")));
        }
    }
}

#[test]
fn a_huge_line_is_shortened_between_characters() {
    let project = Project::with("a", format!("{}\nnext\n", "日".repeat(100_000)));
    let expected = format!("{}… [line shortened to 4000 bytes]\nnext\n", "日".repeat(1333));
    assert_eq!(project.ok("read", json!({"path": "a"})), expected);
}

#[test]
fn media_comes_back_as_a_part_whatever_its_name() {
    let project = Project::new();
    for (bytes, media_type, kind) in [
        (&b"\x89PNG\r\n\x1A\n\0\0"[..], "image/png", PartKind::Image),
        (b"\xFF\xD8\xFF\xE0\0", "image/jpeg", PartKind::Image),
        (b"RIFF\0\0\0\0WEBPVP8 ", "image/webp", PartKind::Image),
        (b"%PDF-1.7\n", "application/pdf", PartKind::File),
        (b"RIFF\0\0\0\0WAVEfmt ", "audio/wav", PartKind::Audio),
        (b"ID3\x04\0\0", "audio/mpeg", PartKind::Audio),
    ] {
        let result = project.put("a.png", bytes).call("read", json!({"path": "a.png"}));
        assert_eq!(result.content(), format!("a.png ({media_type}, {} bytes)", bytes.len()));
        assert_eq!((result.parts()[0].mime_type(), result.parts()[0].kind()), (media_type, kind));
    }
    assert_eq!(
        project.put("a.gif", "GIF89a").call("read", json!({"path": "a.gif"})).parts()[0].base64(),
        Some("R0lGODlh")
    );
    assert_eq!(project.put("a.png", "Not found").ok("read", json!({"path": "a.png"})), "Not found");
}

#[test]
fn what_is_not_text_is_named() {
    let project = Project::with("a.bin", b"\x7FELF\x02\x01\0\0");
    project.put("folder/utf32", b"\xFF\xFE\0\0a\0\0\0").put("names", "one\0two\0three\0four\0");
    project.refuses(
        "read",
        json!({"path": "a.bin"}),
        "a.bin (8 bytes) is not readable as text: it is binary",
    );
    project.refuses("read", json!({"path": "names"}), "binary");
    project.refuses("read", json!({"path": "folder/utf32"}), "not UTF-8");
    project.refuses("read", json!({"path": "folder"}), "folder is a folder");
    project.refuses("read", json!({"path": ""}), ". is a folder");
    project.refuses("read", json!({"path": "no/file"}), "no/file does not exist");
    project.refuses("read", json!({"path": "a\0"}), "NUL");
}

#[cfg(unix)]
#[test]
fn a_pipe_hangs_nothing() {
    let project = Project::with("a", "x");
    project.pipe("pipe");
    project.pipe(".gitignore");
    project.refuses("read", json!({"path": "pipe"}), "pipe, socket or device");
    project.refuses("write", json!({"path": "pipe", "content": "x"}), "pipe, socket or device");
    project.refuses("grep", json!({"path": "pipe", "pattern": "x"}), "pipe, socket or device");
    assert_eq!(project.ok("grep", json!({"pattern": "x"})), "a:1:x");
}
