//! `list`, `call` and `skills`.

use serde_json::{Value, json};

use crate::Project;

const EVERY_BUILTIN: &str = "--builtins shell,python,coding,file-search,web,research,browser";

#[test]
fn every_builtin_is_listed_together_in_every_dialect() {
    let project = Project::with(&[]);
    let table = project.run(&format!("list {EVERY_BUILTIN}"), &[]).stdout;
    let names: Vec<_> = table.lines().map(|row| row.split(' ').next().unwrap()).collect();
    for name in
        ["shell.run", "python.run", "webfetch", "file_search", "web.search", "research_web_search"]
    {
        assert!(names.contains(&name), "{name} is not in {names:?}");
    }
    for dialect in ["openai-chat", "openai-responses", "anthropic", "gemini", "mcp"] {
        let ended = project.run(&format!("list --dialect {dialect} {EVERY_BUILTIN}"), &[]);
        let tools: Value = serde_json::from_str(&ended.stdout).expect(&ended.stderr);
        let tools = tools[0].get("functionDeclarations").unwrap_or(&tools);
        assert_eq!(tools.as_array().unwrap().len(), names.len());
    }
}

#[test]
fn call_prints_the_content_and_its_exit_code_tells_failure_from_misuse() {
    let project = Project::with(&[("notes.txt", "milk\n")]);
    let read = project.run("call read --builtins coding", &[r#"{"path": "notes.txt"}"#]);
    assert_eq!((read.code, read.stdout.as_str()), (Some(0), "milk\n"));

    let failed = project.run("call read --json --builtins coding", &["{}"]);
    let result: Value = serde_json::from_str(&failed.stdout).unwrap();
    assert_eq!((failed.code, &result["error"]["type"]), (Some(1), &json!("invalid_arguments")));

    let misused = project.run("call read --builtins coding --root nowhere", &[]);
    assert!(misused.code == Some(2) && misused.stderr.contains("nowhere"), "{}", misused.stderr);
}

#[test]
fn nothing_is_written_unless_the_policy_says_so() {
    let (project, write) = (Project::with(&[]), [r#"{"path": "a.txt", "content": "x"}"#]);
    assert_eq!(project.run("call write --builtins coding", &write).code, Some(1));
    assert_eq!(project.read("a.txt"), None);
    assert_eq!(
        project.run("call write --builtins coding --policy workspace", &write).code,
        Some(0)
    );
    assert_eq!(project.read("a.txt").unwrap(), "x");
}

#[cfg(target_os = "linux")]
#[test]
fn an_interruption_leaves_no_process_behind() {
    let script = r#"{"cmd": "setsid sleep 600 & echo $! > pid.new; mv pid.new pid; sleep 600"}"#;
    for signal in ["-INT", "-TERM"] {
        let project = Project::with(&[]);
        let command =
            project.command("call shell.run --builtins shell --policy workspace", &[script]);
        let mut running = crate::Running::new(command);
        while project.read("pid").is_none() {
            assert!(running.child.try_wait().unwrap().is_none());
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        // The sandbox numbers its processes in its own way, so they are found by their folder.
        let folder = project.0.path().canonicalize().unwrap();
        let processes = || {
            let all = std::fs::read_dir("/proc").unwrap().flatten();
            all.filter(|it| it.path().join("cwd").read_link().is_ok_and(|cwd| cwd == folder))
                .count()
        };
        assert!(processes() >= 3);
        let kill = format!("kill {signal} {}", running.child.id());
        assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        assert_eq!(running.child.wait().unwrap().code(), Some(130));
        assert_eq!(processes(), 0);
    }
}

#[test]
fn skills_are_inventoried_and_become_tools() {
    let project = Project::with(&[
        ("skills/tidy/SKILL.md", "---\nname: tidy\ndescription: Tidies notes.\n---\nSteps."),
        ("skills/broken/SKILL.md", "---\nname: broken\n"),
    ]);
    let inventory: Value =
        serde_json::from_str(&project.run("skills skills --json", &[]).stdout).unwrap();
    assert_eq!(inventory["skills"][0]["name"], "tidy");
    assert_eq!(inventory["skipped"][0]["reason"], "malformed-frontmatter");
    assert_eq!(project.run("skills skills", &[]).code, Some(0));
    assert_eq!(project.run("skills skills --strict", &[]).code, Some(1));

    let read = project.run("call skills.read --skills skills", &[r#"{"name": "tidy"}"#]);
    assert!(read.stdout.contains("Steps.") && read.stderr.contains("broken"), "{}", read.stderr);
}

#[test]
fn without_a_terminal_an_approval_is_shown_with_its_arguments_and_not_granted() {
    let project = Project::with(&[]);
    let words = "call write --builtins coding --policy workspace --require-approval write";
    let ended = project.run(words, &[r#"{"path": "a.txt", "content": "x"}"#]);
    assert_eq!((ended.code, project.read("a.txt")), (Some(1), None));
    assert!(ended.stderr.contains(r#""path": "a.txt""#), "{}", ended.stderr);
}
