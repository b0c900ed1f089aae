//! Git in the sandbox behaves as the user's does.

use std::{env, fs};

use modis_tools::process::ShellPolicy;

use crate::support::{Outcome, Project, Tools, in_own_process};

const COMMIT: &str = "git -c user.name=a -c user.email=a@example.com commit -q";

#[tokio::test]
async fn the_users_ignores_and_conditional_includes_hold_and_no_helper_comes_along() {
    let home = tempfile::tempdir().unwrap();
    let at_home = |test: &mut std::process::Command| {
        test.env("HOME", home.path()).env_remove("XDG_CONFIG_HOME").env_remove("GIT_CONFIG_GLOBAL");
    };
    if !in_own_process(at_home) {
        return;
    }
    let home = env::home_dir().unwrap();
    for (name, text) in [
        (".config/git/ignore", "*.local\n"),
        ("ignored at work", "*.work\n"),
        (
            "work.cfg",
            "[user] email = work@example.com\n[core]\nexcludesFile = \"~/ignored at work\"\n",
        ),
        (
            ".gitconfig",
            "\u{FEFF}[User]\r\n\tname = \"A \\\"B\\\"\" C # me\r\n\temail = home@example.com\r\n\
             [credential]\nhelper = store\n[includeIf \"gitdir:~/work/\"]\npath = work.cfg\n",
        ),
        ("work/project/a.work", ""),
        ("play/a.local", ""),
    ] {
        fs::create_dir_all(home.join(name).parent().unwrap()).unwrap();
        fs::write(home.join(name), text).unwrap();
    }
    for (root, email, ignored) in [("work/project", "work", "a.work"), ("play", "home", "a.local")]
    {
        let tools = Tools::new(ShellPolicy::workspace(home.join(root)).unwrap());
        let work =
            "git init -qb main && git clean -fdq && git add -A && git commit -qm a --allow-empty
            git log --format='%an %ae' --name-only; git config credential.helper | tr -d '\\n'; ls";
        assert_eq!(
            tools.cmd(work).await.stdout(),
            format!("A \"B\" C {email}@example.com\n{ignored}\n")
        );
    }
}

#[tokio::test]
async fn a_worktree_and_a_submodule_commit_but_cannot_steer_their_repository() {
    let project = Project::new();
    project.git("worktree add -q ../tree");
    project.git("-c protocol.file.allow=always submodule add -q ./ module");
    for root in [project.root.with_file_name("tree"), project.root.join("module")] {
        let tools = Tools::new(ShellPolicy::workspace(root).unwrap());
        let work = format!("echo b > b && git add b && {COMMIT} -m b && git log --format=%s");
        assert_eq!(tools.cmd(&work).await.stdout(), "b\nfirst\n");
        assert!(tools.refusal("git config core.pager run").await.contains("config"));
        tools.refusal("echo run > $(git rev-parse --git-common-dir)/hooks/pre-commit").await;
        assert_eq!(tools.cmd("git config core.pager || :").await.stdout(), "");
    }
}

#[tokio::test]
async fn a_commit_below_the_top_deletes_nothing_above() {
    let project = Project::new();
    let policy = ShellPolicy::workspace(project.root.join("src")).unwrap();
    let tools = Tools::new(policy.allow_write(project.root.join(".git")).unwrap());
    assert_eq!(tools.cmd("git ls-files --deleted ..").await.stdout(), "");
}

#[tokio::test]
async fn branching_works_and_a_new_remote_names_the_protected_file() {
    let project = Project::new();
    let tools = Tools::new(project.workspace());
    let work = format!(
        "git switch -qc topic && echo 4 >> notes.txt && {COMMIT} -am 4 && git switch -q main"
    );
    tools.cmd(&work).await.stdout();
    assert!(tools.refusal("git remote add up ../up").await.contains(".git/config"));
    assert!(!project.read(".git/config").contains("remote"));
}
