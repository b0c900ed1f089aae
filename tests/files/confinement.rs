//! The root and the policy. "Outside" is always the test's own scratch folder.

use modis_tools::ErrorKind;
use modis_tools::process::ShellPolicy;
use serde_json::{Value, json};

use crate::project::{Project, edit, patch};

fn reads(path: &str) -> Vec<(&'static str, Value)> {
    vec![
        ("read", json!({"path": path})),
        ("grep", json!({"path": path, "pattern": "x"})),
        ("glob", json!({"path": path, "pattern": "*"})),
        ("file_search", json!({"read_file": path})),
        ("file_search", json!({"directory": path})),
    ]
}

fn writes(path: &str) -> Vec<(&'static str, Value)> {
    vec![
        ("write", json!({"path": path, "content": "y"})),
        ("edit", edit(path, "x", "y")),
        ("apply_patch", patch(&format!("*** Update File: {path}\n-x\n+y"))),
    ]
}

/// These act on a link itself, not on what it leads to.
fn entry_changes(path: &str) -> Vec<(&'static str, Value)> {
    vec![
        ("apply_patch", patch(&format!("*** Add File: {path}\n+y"))),
        ("apply_patch", patch(&format!("*** Delete File: {path}"))),
        ("apply_patch", patch(&format!("*** Update File: inside\n*** Move to: {path}"))),
    ]
}

#[track_caller]
fn assert_denied<const N: usize>(project: &Project, calls: [Vec<(&str, Value)>; N]) {
    for (tool, arguments) in calls.concat() {
        let result = project.refuses(tool, arguments.clone(), "");
        let kind = result.error().unwrap().kind();
        assert_eq!(kind, &ErrorKind::PolicyDenied, "{tool} {arguments}: {}", result.content());
    }
}

/// The profile that forbids least, so that only the root is at work.
fn trusted() -> Project {
    let project = Project::under(|root| ShellPolicy::trusted_local().with_root(root).unwrap());
    project.put("inside", "x\n").put("../outside/file", "x\n").put("../root2/file", "x\n");
    project
}

#[test]
fn no_path_leaves_the_root() {
    let project = trusted();
    let absolute = project.root.with_file_name("outside").join("file");
    for path in [
        "../outside/file",
        "new/../../outside/new",
        "../root2/file",
        "..",
        absolute.to_str().unwrap(),
    ] {
        assert_denied(&project, [reads(path), writes(path), entry_changes(path)]);
    }
}

#[test]
fn any_spelling_of_a_path_inside_works() {
    let project = trusted();
    for path in [
        "./inside",
        "new/../inside",
        "../root/inside",
        project.root.join("inside").to_str().unwrap(),
    ] {
        assert_eq!(project.ok("read", json!({"path": path})), "x\n");
    }
}

#[cfg(unix)]
#[test]
fn no_link_leaves_the_root() {
    let project = trusted();
    project.link("file", "../outside/file").link("folder", project.root.with_file_name("outside"));
    project.link("dangling", "../outside/new").link("chain", "dangling").link("loop", "loop");
    for path in ["file", "dangling", "chain"] {
        assert_denied(&project, [reads(path), writes(path)]);
    }
    for path in ["folder/file", "folder/new/file", "folder/../outside/file"] {
        assert_denied(&project, [reads(path), writes(path), entry_changes(path)]);
    }
    project.refuses("apply_patch", patch("*** Add File: dangling\n+y"), "already exists");
    project.refuses("read", json!({"path": "loop"}), "symbolic link");
    assert_eq!(project.ok("grep", json!({"pattern": "x"})), "inside:1:x");
}

#[cfg(unix)]
#[test]
fn a_folder_that_turns_into_a_link_midway_leads_nowhere() {
    use std::sync::atomic::{AtomicBool, Ordering};

    let project = trusted();
    project
        .put("../outside/file", "secret")
        .put("../outside/secret", "")
        .put("folder/file", "open");
    project.link("link", "../outside");
    let is_done = AtomicBool::new(false);
    let mut seen = String::new();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::Relaxed) {
                for from in ["folder", "link"] {
                    let (from, to) = (project.root.join(from), project.root.join("swapped"));
                    let _ = std::fs::remove_dir_all(&to);
                    if std::fs::rename(&from, &to).is_ok() {
                        std::thread::yield_now();
                        let _ = std::fs::rename(&to, &from);
                    }
                }
            }
        });
        for _ in 0..300 {
            seen += project.call("read", json!({"path": "swapped/file"})).content();
            seen += project.call("grep", json!({"pattern": "."})).content();
            seen += project.call("glob", json!({"pattern": "*"})).content();
            project.call("write", json!({"path": "swapped/file", "content": "open"}));
        }
        is_done.store(true, Ordering::Relaxed);
    });
    assert!(!seen.contains("secret"));
    assert_eq!(project.text("../outside/file"), "secret");
}

#[test]
fn readonly_project_reads_and_never_writes() {
    let project = Project::under(|root| ShellPolicy::readonly_project(root).unwrap());
    project.put("inside", "x\n").put("other", "x\n");
    assert_denied(&project, [writes("other"), entry_changes("other"), writes("new/file")]);
    for (tool, arguments) in reads("other") {
        project.ok(tool, arguments);
    }
}

#[test]
fn disabled_does_neither() {
    let project = Project::under(|root| ShellPolicy::disabled().with_root(root).unwrap());
    assert_denied(project.put("inside", "x\n"), [reads("inside"), writes("inside")]);
}

#[test]
fn workspace_protects_what_would_run_later() {
    let project = Project::under(|root| {
        ShellPolicy::workspace(root).unwrap().deny_edit(root.join("modis.toml"))
    });
    project.put("inside", "x\n").put(".git/config", "x\n").put("modis.toml", "x\n");
    for path in [".git/config", ".git/hooks/pre-commit", "a/../.git/config", "modis.toml"] {
        assert_denied(&project, [writes(path), entry_changes(path)]);
    }
    assert_denied(
        &project,
        [vec![("apply_patch", patch("*** Update File: modis.toml\n*** Move to: x"))]],
    );
    assert_eq!(project.ok("read", json!({"path": ".git/config"})), "x\n");
    project.ok("write", json!({"path": ".gitignore", "content": "target"}));
}

#[cfg(unix)]
#[test]
fn links_do_not_get_around_the_protection() {
    let project = Project::with("inside", "x\n");
    project.put(".git/config", "x\n").put(".git/hooks/sample", "");
    project
        .link("git", ".git")
        .link("settings", ".git/config")
        .link(".git/hooks/pre-push", "../../inside");
    assert_denied(
        &project,
        [writes("git/config"), writes("settings"), entry_changes("git/hooks/new")],
    );
    assert_denied(&project, [entry_changes(".git/hooks/pre-push")]);
}

#[cfg(unix)]
#[test]
fn deleting_a_link_to_the_outside_removes_only_the_link() {
    let project = trusted();
    project.link("link", "../outside/file").ok("apply_patch", patch("*** Delete File: link"));
    assert!(!project.root.join("link").is_symlink());
    assert_eq!(project.text("../outside/file"), "x\n");
}

#[test]
fn relative_guards_start_at_the_root_whenever_it_is_set() {
    let guarded = |policy: ShellPolicy| policy.deny_path(".env").deny_edit("LICENSE");
    for project in [
        Project::under(|root| guarded(ShellPolicy::workspace(root).unwrap())),
        Project::under(|root| guarded(ShellPolicy::trusted_local()).with_root(root).unwrap()),
    ] {
        project.put(".env", "token").put("LICENSE", "terms");
        project.refuses("read", json!({"path": ".env"}), "denies");
        project.refuses("write", json!({"path": "LICENSE", "content": ""}), "protects");
        assert_eq!(project.ok("grep", json!({"pattern": "^t"})), "LICENSE:1:terms");
    }
}

#[cfg(unix)]
#[test]
fn a_dangling_link_is_named_with_its_target() {
    let project = Project::new();
    project.link("link", "gone");
    for (tool, arguments) in [
        ("read", json!({"path": "link"})),
        ("grep", json!({"pattern": "a", "path": "link"})),
        ("file_search", json!({"read_file": "link"})),
        ("edit", edit("link", "a", "b")),
        ("apply_patch", patch("*** Update File: link\n+a")),
    ] {
        project.refuses(tool, arguments, "the link link leads to gone, which does not exist");
    }
}
