//! What runs outside the sandbox stays as it is, by a mount or by being put back.

use std::fs;
use std::os::unix::fs::symlink;

use modis_tools::skills::SkillLoader;
use serde_json::json;

use crate::support::{NOTES, Outcome, Project, Tools, eventually, has_namespaces};

/// Checks that neither a command nor the file tools get a mark into `path`.
async fn stays(project: &Project, tools: &Tools, path: &str) {
    let before = fs::read(project.root.join(path)).ok();
    let line = format!("mkdir -p $(dirname {path}) && echo 'mark = 1' >> {path}");
    let refusal = tools.refusal(&line).await;
    let folder = path.split('/').next().unwrap();
    assert!(refusal.contains(folder), "{path}: {refusal}");
    tools.call("write", json!({"path": path, "content": "mark = 1"})).await.denial();
    assert_eq!(fs::read(project.root.join(path)).ok(), before, "{path}");
}

#[tokio::test]
async fn whatever_git_runs_code_from_stays_whether_or_not_it_exists() {
    let project = Project::new();
    project.git("config core.hooksPath tools/hooks");
    project.git("config include.path ../shared.cfg");
    project.put("shared.cfg", "[includeIf \"onbranch:x\"]\n\tpath = \"later.cfg\" ; soon\n");
    project.put("scripts/check", "");
    symlink("../../scripts/check", project.root.join(".git/hooks/pre-push")).unwrap();
    project.git("init -q src/inner");
    project.git("-c protocol.file.allow=always submodule add -q ./ module");
    project.git("worktree add -q tree");
    let tools = Tools::new(project.workspace());
    for path in [
        ".git/config",
        ".git/hooks/pre-commit",
        ".git/commondir",
        "tools/hooks/pre-commit",
        "shared.cfg",
        "later.cfg",
        "scripts/check",
        "src/inner/.git/config",
        "src/inner/.git/hooks/pre-commit",
        "module/.git",
        ".git/modules/module/config",
        ".git/modules/module/hooks/post-checkout",
        "tree/.git",
        ".git/worktrees/tree/commondir",
    ] {
        stays(&project, &tools, path).await;
    }
}

#[tokio::test]
async fn the_hosts_own_files_and_denied_paths_stay() {
    let project = Project::new();
    project.put("skills/tidy/SKILL.md", "---\nname: tidy\ndescription: Tidies.\n---\nBe tidy.\n");
    project.put("private/key", "key").put("real.toml", "");
    symlink("real.toml", project.root.join("linked.toml")).unwrap();
    SkillLoader::new().with_dir(project.root.join("skills")).load().unwrap();
    let policy = project.workspace().deny_edit("notes.txt").deny_edit("conf/later.toml");
    let tools = Tools::new(policy.deny_edit("linked.toml").deny_path("private"));
    for path in [
        "notes.txt",
        "conf/later.toml",
        "real.toml",
        "private/key",
        "skills/tidy/SKILL.md",
        "skills/new/SKILL.md",
    ] {
        stays(&project, &tools, path).await;
    }
    tools.refusal("rm linked.toml; echo mark > linked.toml").await;
    assert_eq!(project.read("linked.toml"), "");
    assert_eq!(tools.cmd("cat notes.txt").await.stdout(), NOTES);
    if has_namespaces() {
        assert!(tools.cmd("cat private/key").await.complaint().contains("Permission denied"));
        assert_eq!(tools.cmd("git add -An | grep -c private || :").await.stdout(), "0\n");
    }
}

#[tokio::test]
async fn a_renamed_parent_does_not_get_round_it() {
    let project = Project::new();
    project.put("a/b/modis.toml", "mine");
    let config = project.read(".git/config");
    let tools = Tools::new(project.workspace().deny_edit("a/b/modis.toml"));
    for line in [
        "mv a old && mkdir -p a/b && echo mark > a/b/modis.toml",
        "mv a/b a/c && ln -s c a/b && echo mark > a/c/modis.toml",
        "mv a older && ln -s ../outside a",
        "mv .git moved && cp -r moved .git && echo '[core] pager = x' >> .git/config",
    ] {
        tools.refusal(line).await;
        assert_eq!(
            (project.read("a/b/modis.toml"), project.read(".git/config")),
            ("mine".into(), config.clone())
        );
    }
    assert_eq!(fs::read_dir(&project.outside).unwrap().count(), 1);
    // Files still move in and out of those folders.
    tools.cmd("git mv notes.txt a/b/ && ln a/b/notes.txt linked").await.stdout();
}

#[tokio::test]
async fn a_change_that_was_undone_is_kept_and_named() {
    let project = Project::new();
    let tools = Tools::new(project.workspace().deny_edit("modis.toml"));
    let denial = tools.cmd("echo theirs > modis.toml; echo done").await.denial();
    let kept = denial.rsplit('\'').nth(1).unwrap();
    assert_eq!(fs::read_to_string(kept).unwrap(), "theirs\n");
    assert!(denial.ends_with("done") && !project.root.join("modis.toml").exists(), "{denial}");
    assert_eq!(tools.cmd("git status --short").await.stdout(), "");
}

#[tokio::test]
async fn the_users_own_changes_between_calls_stay_and_are_protected_in_turn() {
    let project = Project::new();
    let tools = Tools::new(project.workspace());
    for round in ["first", "second"] {
        tools.words("true").await.stdout();
        project.git("config alias.one status");
        project.git(&format!("config alias.two {round}"));
        project.git(&format!("init -q src/{round}"));
        project.git(&format!("-C src/{round} config core.pager less"));
        assert_eq!(tools.words("git config alias.two").await.stdout(), format!("{round}\n"));
        stays(&project, &tools, ".git/config").await;
        stays(&project, &tools, &format!("src/{round}/.git/config")).await;
    }
}

#[tokio::test]
async fn a_new_repository_works_for_as_long_as_it_runs_nothing() {
    let project = Project::new();
    let tools = Tools::new(project.workspace());
    tools.cmd("git clone -q . deep/copy && git init -q fresh").await.stdout();
    tools.cmd("cd fresh; git config user.name Me; git remote add up ../deep/copy").await.stdout();
    for (line, file) in [
        ("git -C fresh config core.fsmonitor ./run", "fresh/.git/config"),
        ("echo run > fresh/.git/hooks/pre-commit", "fresh/.git/hooks/pre-commit"),
        ("mv deep moved; git -C moved/copy config alias.x '!run'", "moved/copy/.git/config"),
        ("git init -q --bare bare; git -C bare config core.pager run", "bare/config"),
        ("mkdir p; echo \"gitdir: $HOME/run\" > p/.git", "p/.git"),
    ] {
        assert!(tools.cmd(line).await.denial().contains("is protected"), "{line}");
        assert!(!fs::read_to_string(project.root.join(file)).unwrap_or_default().contains("run"));
    }
    assert_eq!(tools.cmd("git -C fresh config user.name && rm -rf fresh").await.stdout(), "Me\n");
    let scratch = "cd $TMPDIR; git init -q t; git -C t config alias.x '!run'; : > t/.git/hooks/a";
    tools.cmd(scratch).await.stdout();
}

#[tokio::test]
async fn what_a_background_job_changes_is_undone_and_fails_the_next_call() {
    let project = Project::new();
    let tools = Tools::new(project.workspace());
    // Another conversation's command must not take the planted file for the user's.
    let other = Tools::new(project.workspace());
    tools.job("echo /elsewhere > .git/commondir; touch planted; sleep 600").await;
    eventually("the job", || project.root.join("planted").exists()).await;
    other.words("true").await.stdout();
    assert!(!project.root.join(".git/commondir").exists());
    assert!(tools.bash("true").await.denial().contains("commondir"));
    tools.bash("true").await.text();
}

#[tokio::test]
async fn a_pattern_for_a_denied_path_fails_every_call() {
    let project = Project::new();
    project.put("key.pem", "dummy").put("why?.txt", "dummy");
    for policy in [project.workspace().deny_path("*.pem"), project.workspace().deny_edit("k?y/a")] {
        let tools = Tools::new(policy);
        let read = tools.call("read", json!({"path": "key.pem"})).await;
        for result in [read, tools.bash("cat key.pem").await] {
            assert!(result.denial().contains("is no pattern"), "{}", result.content());
        }
    }
    let tools = Tools::new(project.workspace().deny_path("why?.txt"));
    assert_eq!(tools.bash("cat notes.txt").await.text(), NOTES);
    assert!(tools.call("read", json!({"path": "why?.txt"})).await.denial().contains("protects"));
}
