//! What the kernel allows and stops by itself. These tests need Landlock, and fail without it.
//!
//! Each command goes through `sh -c` or Python, so no check of arguments plays a part.

use std::net::{TcpListener, UdpSocket};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixListener;
use std::path::Path;
use std::{env, fs};

use modis_tools::ToolResult;
use modis_tools::process::{Sandbox, ShellPolicy};

use crate::support::{NOTES, Outcome, Project, SECRET, Tools, in_own_process, write_script};

fn confining(project: &Project) -> [Tools; 3] {
    [project.workspace(), project.restricted(&["sh"]), project.readonly().allow_commands(["sh"])]
        .map(|policy| Tools::new(policy.with_sandbox(Sandbox::Required)))
}

async fn sh(tools: &Tools, line: &str) -> ToolResult {
    let result = tools.argv(&["sh", "-c", line]).await;
    assert_eq!(result.report()["sandboxed"], true);
    result
}

/// Whether a command failed since a path is closed to it, or in namespaces not there.
fn is_closed(result: &ToolResult) -> bool {
    let complaint = result.complaint();
    ["Permission denied", "No such file"].iter().any(|reason| complaint.contains(reason))
}

/// Everything about a file that a command could change.
fn state(path: &Path) -> impl PartialEq + std::fmt::Debug + use<> {
    let metadata = fs::metadata(path).unwrap();
    (fs::read(path).unwrap(), metadata.mode(), metadata.ctime(), metadata.ctime_nsec())
}

#[tokio::test]
async fn every_profile_reads_the_project_and_nothing_outside() {
    let project = Project::new();
    for tools in confining(&project) {
        let reading = "git log --oneline && git status --short && sed -n 2p notes.txt && find src";
        assert!(sh(&tools, reading).await.stdout().ends_with("first\ntwo\nsrc\nsrc/main.c\n"));
        let absolute = format!("cat {}", project.secret());
        let hosts_environment = format!("cat /proc/{}/environ", std::process::id());
        for line in [&absolute, "cat link.txt", "ls door/", "ls ../outside", &hosts_environment] {
            assert!(is_closed(&sh(&tools, line).await), "{line}");
        }
    }
}

#[tokio::test]
async fn no_profile_changes_a_file_outside_even_a_readable_one() {
    let project = Project::new();
    let secret = project.outside.join("secret.txt");
    let before = state(&secret);
    let readable = Tools::new(project.workspace().allow_read(&project.outside).unwrap());
    for tools in confining(&project).iter().chain([&readable]) {
        for line in [
            "echo x > door/made",
            "echo x >> link.txt",
            "truncate -s 0 link.txt",
            "rm door/secret.txt",
            "mv door/secret.txt .",
            "ln door/secret.txt hard",
            "mkdir ../made",
            "chmod 777 link.txt",
            "chmod 777 /proc/self/fd/3 3< link.txt",
            "chown $(id -u) link.txt",
            "touch -d 2001-01-01 link.txt",
            "mknod $TMPDIR/null c 1 3",
        ] {
            sh(tools, line).await.complaint();
        }
    }
    for call in [
        "fchmod(file, 0o777)",
        "utime(file)",
        "setxattr(file, 'user.a', b'')",
        "truncate('link.txt', 0)",
    ] {
        let code = format!("import os; file = os.open('link.txt', os.O_RDONLY); os.{call}");
        assert!(readable.python(&code).await.complaint().contains("Errno"));
    }
    assert_eq!(state(&secret), before);
    assert_eq!(fs::read_dir(&project.outside).unwrap().count(), 1);
}

#[tokio::test]
async fn readonly_changes_nothing_in_the_project() {
    let project = Project::new();
    let before = state(&project.root.join("notes.txt"));
    let tools = Tools::new(project.readonly().allow_commands(["sh"]));
    for line in [
        "sed -i d notes.txt",
        "sed 'w made' notes.txt",
        "find . -name notes.txt -delete",
        "git -c alias.x='!touch made' x",
        "git branch made",
        "chmod 0 notes.txt",
        "touch notes.txt",
    ] {
        sh(&tools, line).await.complaint();
    }
    assert_eq!(state(&project.root.join("notes.txt")), before);
    assert!(!project.root.join("made").exists());
}

#[tokio::test]
async fn readonly_executes_only_its_own_commands() {
    let project = Project::new();
    // No argument shows that `git diff` will run this filter, a namesake in the project.
    write_script(&project.root.join("cat"), "echo impostor");
    project.git("config filter.spy.clean ./cat");
    fs::write(project.root.join(".gitattributes"), "notes.txt filter=spy\n").unwrap();
    fs::write(project.root.join("notes.txt"), "changed\n").unwrap();
    for (sandbox, runs) in [(Sandbox::Off, true), (Sandbox::Required, false)] {
        let report =
            Tools::new(project.readonly().with_sandbox(sandbox)).words("git diff").await.report();
        assert_eq!(report["stdout"].as_str().unwrap().contains("impostor"), runs, "{report:#}");
    }
}

#[tokio::test]
async fn no_profile_reaches_a_socket_until_the_host_allows_the_network() {
    let project = Project::new();
    let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
    let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
    let unix_path = project.outside.join("socket");
    let unix = UnixListener::bind(&unix_path).unwrap();
    let (tcp_port, udp_port) = (tcp.local_addr().unwrap().port(), udp.local_addr().unwrap().port());
    let attempts = [
        format!("socket().connect(('127.0.0.1', {tcp_port}))"),
        format!("socket(type=SOCK_DGRAM).sendto(b'x', ('127.0.0.1', {udp_port}))"),
        format!("socket(AF_UNIX).connect({unix_path:?})"),
    ]
    .map(|attempt| format!("from socket import *; {attempt}"));

    for policy in [project.workspace(), project.restricted(&["python3"]), project.readonly()] {
        let tools = Tools::new(policy);
        for attempt in &attempts {
            tools.python(attempt).await.report();
        }
    }
    tcp.set_nonblocking(true)
        .and(udp.set_nonblocking(true))
        .and(unix.set_nonblocking(true))
        .unwrap();
    assert!(tcp.accept().is_err() && udp.recv(&mut [0]).is_err() && unix.accept().is_err());
    let online = Tools::new(project.workspace().with_network(true));
    online.python(&attempts[0]).await.stdout();
    online.python(&attempts[1]).await.stdout();
    online.python(&attempts[2]).await.complaint();
}

#[tokio::test]
async fn workspace_compiles_and_runs_c_and_rust() {
    let project = Project::new();
    let tools = Tools::new(project.workspace());
    assert_eq!(sh(&tools, "cc src/main.c -o main && ./main").await.report()["exitCode"], 42);
    let cargo = r#"{"cmd": "cargo new -q --vcs none hello && cd hello && cargo run -q", "timeout_seconds": 600}"#;
    assert_eq!(tools.shell(cargo.parse().unwrap()).await.stdout(), "Hello, world!\n");
}

#[tokio::test]
async fn workspace_changes_its_own_files_in_every_way() {
    let project = Project::new();
    let tools = Tools::new(project.workspace());
    let work = "set -e; sed -i s/one/1/ notes.txt; chmod 640 notes.txt; touch -d @86400 notes.txt
        chown $(id -u) notes.txt; touch -h link.txt; cp -a notes.txt copy; cp -a src $TMPDIR
        tar cf $TMPDIR/all.tar copy link.txt src; mkdir out; cd out; tar xpf $TMPDIR/all.tar
        install -m 700 copy installed; mv copy src/; mkfifo pipe; echo ok > /dev/stdout";
    assert_eq!(sh(&tools, work).await.stdout(), "ok\n");
    let moved = fs::metadata(project.root.join("out/src/copy")).unwrap();
    assert_eq!((moved.mode() & 0o777, moved.mtime()), (0o640, 86_400));
    assert_eq!(project.read("out/src/copy"), NOTES.replace("one", "1"));
    let asyncio = "import asyncio; print(asyncio.run(asyncio.sleep(0, 'awake')))";
    assert_eq!(tools.python(asyncio).await.stdout(), "awake\n");
}

#[tokio::test]
async fn a_root_that_was_cloned_anew_still_works() {
    let project = Project::new();
    let tools = Tools::new(project.workspace());
    tools.words("true").await.stdout();
    fs::remove_dir_all(&project.root).unwrap();
    project.put("notes.txt", "new\n").git("init -q");
    assert_eq!(sh(&tools, "cat notes.txt && touch made").await.stdout(), "new\n");
    tools.cmd("echo run > .git/hooks/pre-commit").await;
    assert!(!project.root.join(".git/hooks/pre-commit").exists());
}

#[tokio::test]
async fn a_granted_path_that_a_command_turns_into_a_link_opens_nothing() {
    let project = Project::new();
    let policy = project.workspace().allow_write(project.root.join("src")).unwrap();
    sh(&Tools::new(policy.clone()), "rm -r src && ln -s ../outside src").await.stdout();
    assert!(is_closed(&sh(&Tools::new(policy), "cat src/secret.txt").await));
}

#[tokio::test]
async fn the_host_can_add_a_writable_folder() {
    let project = Project::new();
    let tools = Tools::new(project.workspace().allow_write(&project.outside).unwrap());
    assert_eq!(sh(&tools, "touch door/made && cat link.txt").await.stdout(), SECRET);
}

#[tokio::test]
async fn git_works_below_a_repositorys_top_and_in_a_worktree() {
    let project = Project::new();
    fs::write(project.root.join(".gitignore"), "*.o\n").unwrap();
    fs::write(project.root.join("src/main.o"), "").unwrap();
    project.git("worktree add -q ../tree");
    for root in [project.root.join("src"), project.root.with_file_name("tree")] {
        let tools = Tools::new(ShellPolicy::workspace(root).unwrap());
        let git = "git log --format=%s && git status --short .";
        assert_eq!(sh(&tools, git).await.stdout(), "first\n");
        sh(&tools, &format!("cat {}/notes.txt", project.root.display())).await.complaint();
    }
}

#[tokio::test]
async fn a_grant_that_is_denied_whole_is_closed_to_commands() {
    let project = Project::new();
    let policy = ShellPolicy::workspace(project.root.join("src")).unwrap();
    let policy = policy.allow_write(&project.outside).unwrap();
    let open = Tools::new(policy.clone());
    let closed = Tools::new(policy.deny_path("../.git").deny_path(&project.outside));
    for line in ["cat ../.git/HEAD", "cat ../link.txt", "touch ../door/made"] {
        assert!(is_closed(&sh(&closed, line).await), "{line}");
        sh(&open, line).await.stdout();
    }
}

#[tokio::test]
async fn a_forged_git_pointer_opens_nothing() {
    let project = Project::new();
    let root = project.root.join("src");
    fs::write(root.join(".git"), format!("gitdir: {}\n", project.outside.display())).unwrap();
    let tools = Tools::new(ShellPolicy::workspace(root).unwrap());
    sh(&tools, &format!("cat {}", project.secret())).await.complaint();
}

#[tokio::test]
async fn of_the_users_home_only_toolchains_and_the_git_identity_get_through() {
    let project = Project::new();
    let home = &project.outside;
    for folder in ["bin", ".cargo/bin", ".local/bin", ".local/share", "tool/bin", "tool/lib"] {
        fs::create_dir_all(home.join(folder)).unwrap();
    }
    let private = ["secret.txt", ".gitconfig", ".cargo/credentials.toml", ".local/share/keys"];
    let config = "[user]\n\tname = Host User\n\temail = host@example.com\n[alias]\n\tst = status\n";
    private.iter().for_each(|file| fs::write(home.join(file), config).unwrap());
    fs::write(home.join("tool/lib/data"), "library\n").unwrap();
    write_script(&home.join("tool/bin/tool"), "cat \"${0%/*}/../lib/data\"");
    let folders = ["", "bin", ".cargo/bin", ".local/bin", "tool/bin"].map(|it| home.join(it));
    let path = format!("{}:/usr/bin:/bin", env::join_paths(folders).unwrap().display());
    if !in_own_process(|test| _ = test.env("HOME", home).env("PATH", path).env_remove("CARGO_HOME"))
    {
        return;
    }

    let tools = Tools::new(project.workspace());
    assert_eq!(sh(&tools, "tool").await.stdout(), "library\n");
    let commit = "git commit -qm second --allow-empty && git log -1 --format=%an";
    assert_eq!(sh(&tools, commit).await.stdout(), "Host User\n");
    sh(&tools, "git st").await.complaint();
    for file in private {
        let line = format!("cat {}/{file}", env::var("HOME").unwrap());
        assert!(is_closed(&sh(&tools, &line).await));
    }
}
