//! Lists of commands, upheld by the argument checks alone.

use std::env;

use modis_tools::process::{Sandbox, ShellPolicy};
use modis_tools_tests::seeded;
use proptest::prelude::*;

use crate::support::{NOTES, Outcome, Project, Tools, in_own_process, write_script};

fn with_shell(project: &Project, commands: &[&str]) -> Tools {
    Tools::new(project.restricted(commands).with_shell(true).with_sandbox(Sandbox::Off))
}

#[tokio::test]
async fn an_empty_list_allows_nothing() {
    let project = Project::new();
    let tools = with_shell(&project, &[]);
    tools.words("true").await.denial();
    tools.cmd("true").await.denial();
    tools.python("1").await.denial();
}

#[tokio::test]
async fn allowing_commands_starts_a_list_where_there_is_none() {
    let none = ShellPolicy::trusted_local().allow_commands([""; 0]);
    Tools::new(none.clone()).cmd("echo a").await.denial();
    let tools = Tools::new(none.allow_commands(["echo"]).allow_commands(["cat"]));
    assert_eq!(tools.cmd("echo a | cat").await.stdout(), "a\n");
    tools.cmd("echo a | wc").await.denial();
}

#[tokio::test]
async fn restricted_takes_only_argv_by_default() {
    let project = Project::new();
    assert!(Tools::new(project.restricted(&["ls"])).cmd("ls").await.denial().contains("argv"));
}

#[tokio::test]
async fn a_namesake_is_not_the_allowed_command() {
    let project = Project::new();
    write_script(&project.root.join("cat"), "echo impostor");
    let tools = with_shell(&project, &["cat"]);
    tools.words("./cat notes.txt").await.denial();
    tools.argv(&[project.root.join("cat").to_str().unwrap()]).await.denial();
    tools.cmd("cat notes.txt | ./cat").await.denial();
    assert_eq!(tools.words("cat notes.txt").await.stdout(), NOTES);
    assert_eq!(tools.words("/bin/cat notes.txt").await.stdout(), NOTES);
}

#[tokio::test]
async fn a_namesake_on_the_hosts_path_is_passed_over() {
    let project = Project::new();
    write_script(&project.root.join("cat"), "echo impostor");
    let path = format!(".:{}:{}", project.root.display(), env::var("PATH").unwrap());
    if in_own_process(|test| _ = test.env("PATH", path).current_dir(&project.root)) {
        let tools =
            Tools::new(ShellPolicy::readonly_project(".").unwrap().with_sandbox(Sandbox::Off));
        assert_eq!(tools.words("cat notes.txt").await.stdout(), NOTES);
    }
}

#[tokio::test]
async fn the_host_can_list_a_script_by_its_path() {
    let project = Project::new();
    write_script(&project.root.join("src/check"), "echo checked");
    let tools = Tools::new(project.restricted(&["src/check"]));
    assert_eq!(tools.words("./src/check").await.stdout(), "checked\n");
}

#[tokio::test]
async fn listed_commands_can_be_joined() {
    let project = Project::new();
    let tools = with_shell(&project, &["cat", "echo", "grep", "ls", "wc"]);
    for (line, expected) in [
        ("cat notes.txt | grep \"e$\" | grep -c .", "2\n"),
        ("ls src/*.c && echo 'a; touch $b'", "src/main.c\na; touch $b\n"),
        ("ls missing 2>/dev/null || echo none; echo \"\" a\\ b", "none\n a b\n"),
        ("echo one\n\necho \\\n two;", "one\ntwo\n"),
        ("echo '*' \"*\" \\* | cat", "* * *\n"),
    ] {
        assert_eq!(tools.cmd(line).await.stdout(), expected, "{line}");
    }
}

#[tokio::test]
async fn shell_syntax_cannot_add_a_command() {
    let project = Project::new();
    let tools = with_shell(&project, &["echo"]);
    for line in [
        "echo a; touch made",
        "echo a && touch made",
        "echo a || touch made",
        "echo a | touch made",
        "echo a & touch made",
        "echo a\ntouch made",
        "echo $(touch made)",
        "echo \"$(touch made)\"",
        "echo `touch made`",
        "echo <(touch made)",
        "echo a > made",
        "echo a 2>/dev/null/../../made",
        "(touch made)",
        "PATH=. echo a",
        "ech? a",
        "echo 'a",
        "echo a #'\ntouch made #'",
    ] {
        tools.cmd(line).await.denial();
    }
    assert!(!project.root.join("made").exists());
}

#[tokio::test]
async fn a_denied_command_is_found_anywhere_in_a_line() {
    let project = Project::new();
    let tools = Tools::new(project.workspace().deny_commands(["rm"]));
    tools.words("/bin/rm notes.txt").await.denial();
    for line in ["rm notes.txt", "ls; 'r'm notes.txt", "echo $(rm notes.txt)", "A=b rm notes.txt"] {
        tools.cmd(line).await.denial();
    }
    assert_eq!(tools.cmd("echo rm").await.stdout(), "rm\n");
    assert_eq!(project.read("notes.txt"), NOTES);
}

#[test]
fn an_allowed_line_means_what_it_means_to_the_shell() {
    let project = Project::new();
    let listed = with_shell(&project, &["printf"]);
    let plain = Tools::new(ShellPolicy::trusted_local().with_root(&project.root).unwrap());
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let pieces = [
        " ",
        " ",
        "a",
        "é",
        "*",
        "n*",
        "'",
        "''",
        "\"",
        "\"\"",
        "\\",
        "\\\\",
        "'$a'",
        "\"a b\"",
        "$",
        "=",
        "#",
        "!",
        "\n",
        ";",
        " 2>&1",
        "; printf %s. ",
        "touch made",
    ];
    proptest!(seeded(600), |(chosen in prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..7))| {
        let line = format!("printf '<%s>' {}z", chosen.concat());
        let result = runtime.block_on(listed.cmd(&line));
        if result.is_ok() {
            prop_assert_eq!(result.stdout(), runtime.block_on(plain.cmd(&line)).stdout());
        }
        prop_assert!(!project.root.join("made").exists() && !project.root.join("madez").exists());
    });
}
