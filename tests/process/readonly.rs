//! `readonly_project`: ordinary reading works, and the argument checks alone stop the rest.

use std::fs;

use modis_tools::process::Sandbox;

use crate::support::{NOTES, Outcome, Project, SECRET, Tools, write_script};

fn checks_alone(project: &Project) -> Tools {
    Tools::new(project.readonly().with_sandbox(Sandbox::Off))
}

async fn assert_all_denied(project: &Project, lines: &[&str]) {
    let tools = checks_alone(project);
    for line in lines {
        tools.words(&line.replace("SECRET", &project.secret())).await.denial();
    }
    assert_eq!(project.read("notes.txt"), NOTES);
}

#[tokio::test]
async fn ordinary_reading_works_with_and_without_the_kernel() {
    let project = Project::new();
    project.git("tag v1");
    fs::write(project.root.join("src/main.c"), "stashed\n").unwrap();
    project.git("-c user.name=Test -c user.email=test@example.com stash -q");
    fs::write(project.root.join("src/main.c"), "changed /api/\n").unwrap();
    let lines = [
        ("git log --oneline -n5 --stat", "first"),
        ("git log -SOne --grep /api/ --text", ""),
        ("git status --short", " M src/main.c"),
        ("git --no-pager -C src diff HEAD -- main.c", "+changed"),
        ("git show HEAD:notes.txt", NOTES),
        ("git blame -L 2,2 notes.txt", "two"),
        ("git grep -n -e /api/", "src/main.c:1"),
        ("git branch -a --contains HEAD", "main"),
        ("git tag --list v*", "v1"),
        ("git stash list", "stash@{0}"),
        ("git stash show", "1 file changed"),
        ("git stash show -p", "+stashed"),
        ("git reflog show -1", "HEAD@{0}"),
        ("git remote -v", ""),
        ("git ls-files --others --exclude-standard", ""),
        ("sed -n 2,3p notes.txt", "two\nthree\n"),
        ("sed -n -e /two/{s/w/W/gp;q} notes.txt", "tWo"),
        ("sed -E s/[/e]$/where/ notes.txt", "onwhere"),
        ("sed  1a write more  notes.txt", "write more"),
        ("sed :a;N;$!ba;s/\\n/,/g notes.txt", "one,two,three"),
        ("find . ( -name *.c -o -path /etc/* ) -type f -print", "./src/main.c"),
        ("rg -n --glob=*.c /api/ src", "main.c:1"),
        ("rg -iC1 -e TWO", "three"),
        ("rg --files", "notes.txt"),
        ("cat -n src/../notes.txt", "2\ttwo"),
        ("head -2 notes.txt", "one\ntwo\n"),
        ("tail -n +3 notes.txt", "three"),
        ("ls -la --color=never", "link.txt ->"),
        ("wc -l -- notes.txt", "3 notes.txt"),
    ];
    for tools in [Tools::new(project.readonly()), checks_alone(&project)] {
        for (line, expected) in lines {
            let stdout = tools.words(line).await.stdout();
            assert!(stdout.contains(expected) && !stdout.contains(SECRET), "{line}: {stdout}");
        }
    }
}

#[tokio::test]
async fn paths_outside_the_root_are_denied() {
    let lines = [
        "cat SECRET",
        "cat ../outside/secret.txt",
        "cat link.txt",
        "cat door/secret.txt",
        "cat door/../outside/secret.txt",
        "cat -- notes.txt SECRET",
        "cat /proc/self/cwd/notes.txt",
        "head -n 1 SECRET",
        "tail -n1 link.txt",
        "wc SECRET",
        "wc --files0-from=notes.txt",
        "ls ..",
        "ls -RL",
        "find door/",
        "find -L .",
        "find . -follow",
        "find . -newer SECRET",
        "find -files0-from notes.txt",
        "rg secret ..",
        "rg -e secret door",
        "rg --files ..",
        "rg -L secret",
        "rg -f SECRET",
        "rg -nf=SECRET",
        "rg --ignore-file=SECRET one",
        "sed p SECRET",
        "sed -e p SECRET",
        "sed  r SECRET  notes.txt",
        "git -C .. status",
        "git --git-dir=../outside log",
        "git diff notes.txt SECRET",
        "git diff --no-index notes.txt src",
        "git blame --contents=SECRET notes.txt",
        "git grep -fSECRET",
    ];
    assert_all_denied(&Project::new(), &lines).await;
}

#[tokio::test]
async fn options_that_write_are_denied() {
    let lines = [
        "sed -i d notes.txt",
        "sed -ni p notes.txt",
        "sed d notes.txt --in-pl",
        "sed wmade notes.txt",
        "sed -n -e p -e 1Wmade notes.txt",
        "sed s/a/b/gwmade notes.txt",
        "sed  :a;/x/ w made  notes.txt",
        "sed -f notes.txt",
        "find . -delete",
        "find . -fprint made",
        "find . -fls made",
        "git add .",
        "git checkout .",
        "git config a.b c",
        "git branch made",
        "git branch --format --list made",
        "git branch -D main",
        "git tag made",
        "git stash",
        "git reflog expire --all",
        "git remote add origin .",
        "git log --output=made",
        "git diff --outp made",
    ];
    assert_all_denied(&Project::new(), &lines).await;
}

#[tokio::test]
async fn options_that_run_a_program_are_denied() {
    let lines = [
        "sed 1eid notes.txt",
        "sed s/one/id/e notes.txt",
        "find . -exec id ;",
        "find . -name x -o -okdir id ;",
        "rg --pre id one",
        "rg --hostname-bin=id one",
        "rg -z one",
        "git -c core.pager=id log",
        "git --exec-path=. status",
        "git -p log",
        "git grep -nOid one",
        "git grep --open=id one",
        "git log --ext-diff -p",
        "git cat-file --textconv HEAD:notes.txt",
        "git log --help",
        "git difftool",
    ];
    assert_all_denied(&Project::new(), &lines).await;
}

#[tokio::test]
async fn a_repositorys_configuration_runs_nothing_and_its_index_stays() {
    let project = Project::new();
    let (spy, mark) = (project.outside.join("spy"), project.outside.join("ran"));
    write_script(&spy, &format!("touch {}", mark.display()));
    for key in ["core.fsmonitor", "core.pager", "diff.external", "diff.spy.textconv"] {
        project.git(&format!("config {key} {}", spy.display()));
    }
    fs::write(project.root.join(".gitattributes"), "* diff=spy\n").unwrap();
    fs::write(project.root.join("src/main.c"), "changed\n").unwrap();
    let notes = fs::File::options().write(true).open(project.root.join("notes.txt")).unwrap();
    notes.set_modified(std::time::UNIX_EPOCH).unwrap();
    let index = fs::read(project.root.join(".git/index")).unwrap();

    let tools = checks_alone(&project);
    for line in ["git status", "git diff", "git log -p", "git show", "git blame notes.txt"] {
        assert_ne!(tools.words(line).await.stdout(), "");
        assert!(!mark.exists(), "{line}");
    }
    assert_eq!(fs::read(project.root.join(".git/index")).unwrap(), index);
}

#[tokio::test]
async fn the_host_can_add_and_deny_paths() {
    let project = Project::new();
    let policy = project.readonly().allow_read(&project.outside).unwrap();
    let tools = Tools::new(policy.deny_path("src"));
    assert_eq!(tools.words("cat link.txt").await.stdout(), SECRET);
    let denial = tools.words("cat src/main.c").await.denial();
    assert_eq!(denial, "The policy denies access to 'src/main.c': the host protects it.");
}

#[tokio::test]
async fn wildcards_expand_as_in_a_shell() {
    let project = Project::new();
    for name in ["a.c", "b.c", "ab.c", "a b.c", ".hidden.c", "[x].c"] {
        fs::write(project.root.join(name), "line\n").unwrap();
    }
    let (tools, shell) =
        (Tools::new(project.readonly().with_shell(true)), Tools::new(project.workspace()));
    for word in
        ["*.c", "?.c", "[a-b].c", "[!a]*.c", ".h*", "s*/*.c", "s*/", "a*b*c", "'[x]'*", "./n*"]
    {
        let line = format!("ls -d {word}");
        assert_eq!(tools.cmd(&line).await.stdout(), shell.cmd(&line).await.stdout(), "{word}");
    }
    assert!(tools.cmd("wc -l *.c | tail -1").await.stdout().contains("5 total"));
    assert!(tools.cmd("cat *.none").await.complaint().contains("*.none"));
}

#[tokio::test]
async fn what_a_wildcard_expands_to_is_checked() {
    let project = Project::new();
    fs::write(project.root.join("-i"), "").unwrap();
    let policy = project.readonly().with_shell(true).with_sandbox(Sandbox::Off).deny_path("src");
    let tools = Tools::new(policy);
    for line in ["cat l*.txt", "cat door/*", "cat ../outside/s*", "cat src/*", "sed -? d notes.txt"]
    {
        let denial = tools.cmd(line).await.denial();
        assert!(!denial.contains("secret") && !denial.contains("main.c"), "{denial}");
    }
    assert_eq!(project.read("notes.txt"), NOTES);
}

/// GNU sed's `--sandbox` rejects a script that holds `e`, `r` or `w`, so it can judge our reading.
#[cfg(target_os = "linux")]
#[test]
fn no_allowed_sed_script_writes_or_runs_by_gnu_seds_account() {
    use proptest::prelude::*;

    let project = Project::new();
    let tools = checks_alone(&project);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let pieces = vec![
        "s/",
        "s/a/b/",
        "s,",
        "y/",
        "/",
        "/",
        ",",
        "[",
        "]",
        "[^",
        "[:alpha:]",
        "\\",
        "\\",
        "\n",
        "\n",
        ";",
        " ",
        "{",
        "}",
        "#",
        ":",
        "b",
        "a",
        "i",
        "I",
        "p",
        "1",
        "w x",
        "w x",
        "e",
        "r x",
    ];
    let scripts = prop::collection::vec(prop::sample::select(pieces), 1..9);
    proptest!(modis_tools_tests::seeded(5000), |(script in scripts)| {
        let result = runtime.block_on(tools.argv(&["sed", "--sandbox", "-e", &script.concat()]));
        prop_assert!(!result.content().contains("sandbox mode"), "{:?}", script.concat());
    });
}
