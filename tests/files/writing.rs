//! What every change has in common, whichever tool makes it.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use crate::project::{Encoding, Project, edit, patch};

#[test]
fn write_creates_folders_and_stores_the_text_as_given() {
    let project = Project::new();
    let result = project.call("write", json!({"path": "a/b/c.txt", "content": "é\r\nx\n"}));
    assert_eq!(result.content(), "Wrote 6 bytes to a/b/c.txt");
    assert_eq!(result.metadata()["bytes"], 6);
    assert_eq!(project.text("a/b/c.txt"), "é\r\nx\n");
    project.refuses("write", json!({"path": "a/b", "content": ""}), "is a folder");
    project.refuses("write", json!({"path": "new/", "content": ""}), "names a folder");
    project.refuses("write", json!({"path": "a/b/c.txt/d", "content": ""}), "a/b/c.txt/d");
}

#[test]
fn writing_back_what_was_read_changes_nothing() {
    for encoding in Encoding::ALL {
        let stored = encoding.encode(&format!("{}\r\nb\nc\r\nd", encoding.words().join(" ")));
        let project = Project::with("a.txt", &stored);
        let text = project.ok("read", encoding.stated(json!({"path": "a.txt"})));
        project.ok("write", encoding.stated(json!({"path": "a.txt", "content": text})));
        assert_eq!(project.bytes("a.txt"), stored, "{encoding:?}");
    }
}

#[test]
fn stray_crs_do_not_pass_for_a_change_of_endings() {
    for stored in ["10%\r20%\r\ndone\r\n", "a\r\r\nb\r\r\n"] {
        let project = Project::with("a.txt", stored);
        let text = project.ok("read", json!({"path": "a.txt"}));
        project.ok("write", json!({"path": "a.txt", "content": text}));
        project.ok("edit", edit("a.txt", &text, &format!(">{text}")));
        assert_eq!(project.text("a.txt"), format!(">{stored}"));
    }
}

#[test]
fn write_follows_the_file_that_it_replaces() {
    let project = Project::with("a.txt", Encoding::Utf16Le.encode("old\r\n"));
    project.ok("write", json!({"path": "a.txt", "content": "one\ntwo\n"}));
    assert_eq!(project.bytes("a.txt"), Encoding::Utf16Le.encode("one\r\ntwo\r\n"));
}

#[test]
fn a_read_only_file_is_left_alone() {
    let project = Project::with("a.txt", "a");
    let mut permissions = fs::metadata(project.root.join("a.txt")).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(project.root.join("a.txt"), permissions).unwrap();
    project.refuses("edit", edit("a.txt", "a", "b"), "a.txt is read-only");
}

#[cfg(unix)]
#[test]
fn permissions_and_owner_are_kept() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};

    let project = Project::with("run.sh", "a\n");
    let path = project.root.join("run.sh");
    // Only root can give a file away; anyone else checks that it stays their own.
    let _ = chown(&path, Some(1234), Some(5678));
    fs::set_permissions(&path, fs::Permissions::from_mode(0o751)).unwrap();
    let attributes = |name: &str| {
        let metadata = fs::metadata(project.root.join(name)).unwrap();
        (metadata.mode(), metadata.uid(), metadata.gid())
    };
    let before = attributes("run.sh");
    project.ok("edit", edit("run.sh", "a", "b"));
    project.ok("write", json!({"path": "run.sh", "content": "c\n"}));
    project.ok("apply_patch", patch("*** Update File: run.sh\n*** Move to: bin/run\n-c\n+d"));
    assert_eq!(attributes("bin/run"), before);
}

#[cfg(unix)]
#[test]
fn a_link_stays_a_link() {
    let project = Project::with("real.txt", "a\n");
    project.link("relative", "real.txt").link("absolute", project.root.join("real.txt"));
    project.link("dangling", "later.txt");
    project.ok("edit", edit("relative", "a", "b"));
    project.ok(
        "apply_patch",
        patch("*** Update File: absolute\n-b\n+c\n*** Update File: relative\n-c\n+d"),
    );
    project.ok("write", json!({"path": "dangling", "content": "new"}));
    assert!(
        ["relative", "absolute", "dangling"]
            .iter()
            .all(|link| project.root.join(link).is_symlink())
    );
    assert_eq!((project.text("real.txt"), project.text("later.txt")), ("d\n".into(), "new".into()));

    project.refuses(
        "apply_patch",
        patch("*** Update File: relative\n*** Move to: x"),
        "symbolic link",
    );
    project.ok("apply_patch", patch("*** Delete File: relative"));
    assert!(!project.root.join("relative").is_symlink());
    assert_eq!(project.text("real.txt"), "d\n");
}

#[test]
fn concurrent_edits_all_land_and_readers_see_whole_files() {
    let lines = |state: &str| (0..32).map(|n| format!("<{n} {state}>\n")).collect::<String>();
    let project = Project::with("a.txt", lines("old"));
    let is_done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::Relaxed) {
                assert_eq!(project.bytes("a.txt").len(), lines("old").len());
            }
        });
        let project = &project;
        let change = |n| edit("a.txt", &format!("<{n} old>"), &format!("<{n} new>"));
        let editors =
            Vec::from_iter((0..32).map(|n| scope.spawn(move || project.call("edit", change(n)))));
        let results = Vec::from_iter(editors.into_iter().map(|editor| editor.join()));
        is_done.store(true, Ordering::Relaxed);
        for result in results.into_iter().map(Result::unwrap) {
            assert!(result.is_ok(), "{}", result.content());
        }
    });
    assert_eq!(project.text("a.txt"), lines("new"));
    assert_eq!(fs::read_dir(&project.root).unwrap().count(), 1);
}

#[cfg(target_os = "linux")]
#[test]
fn a_change_waits_for_the_lock_that_another_process_would_hold() {
    let project = Project::with("a.txt", "a b");
    let lock = fs::File::open(&project.root).unwrap();
    lock.lock().unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| project.ok("edit", edit("a.txt", "a", "A")));
        // We hold the root open, the call does to work in it, and then once more to lock it.
        let is_root =
            |entry: &fs::DirEntry| entry.path().read_link().is_ok_and(|it| it == project.root);
        while fs::read_dir("/proc/self/fd").unwrap().flatten().filter(is_root).count() < 3 {
            std::thread::yield_now();
        }
        project.put("a.txt", "a B");
        lock.unlock().unwrap();
    });
    assert_eq!(project.text("a.txt"), "A B");
}

#[cfg(unix)]
#[test]
fn a_change_gives_up_on_a_lock_that_is_held_for_thirty_seconds() {
    let project = Project::with("a.txt", "a");
    let lock = fs::File::open(&project.root).unwrap();
    lock.lock().unwrap();
    project.refuses("edit", edit("a.txt", "a", "b"), "locked for 30s");
}
