//! The group's switches, approval, and the tools that are not about files.

use modis_tools::builtins::{CodingTool, Todo, coding_group};
use modis_tools::process::ShellPolicy;
use modis_tools::{Answer, ErrorKind, Session, ToolRegistry};
use serde_json::json;

use crate::project::{Project, edit, patch};

const NAMES: [&str; 9] =
    ["bash", "read", "write", "edit", "apply_patch", "grep", "glob", "question", "todowrite"];
const TOOLS: [CodingTool; 9] = {
    use CodingTool::{ApplyPatch, Bash, Edit, Glob, Grep, Question, Read, TodoWrite, Write};
    [Bash, Read, Write, Edit, ApplyPatch, Grep, Glob, Question, TodoWrite]
};

#[test]
fn each_tool_has_its_own_switch() {
    let names = |group| {
        let mut registry = ToolRegistry::new();
        registry.include(group).unwrap();
        let mut names = Vec::from_iter(registry.names().into_iter().map(str::to_owned));
        // It comes with the feature `web`, whose suite tests it.
        names.retain(|name| name != "webfetch");
        names.sort_by_key(|name| NAMES.iter().position(|known| known == name));
        names
    };
    for (name, tool) in NAMES.into_iter().zip(TOOLS) {
        let without = coding_group(ShellPolicy::disabled()).with_tool(tool, false);
        assert_eq!(
            names(without.clone()),
            Vec::from_iter(NAMES.into_iter().filter(|other| *other != name))
        );
        assert_eq!(names(without.with_tool(tool, true)), NAMES);
    }
}

#[cfg(unix)]
#[test]
fn bash_merges_its_streams_and_fails_with_its_command() {
    let project = Project::with("sub/a", "text\n");
    let result =
        project.call("bash", json!({"command": "cat a; echo problem >&2", "workdir": "sub"}));
    assert_eq!((result.content(), &result.metadata()["exitCode"]), ("text\nproblem\n", &json!(0)));

    let result =
        project.refuses("bash", json!({"command": "echo why; exit 3"}), "exit code 3\nwhy");
    assert_eq!(result.metadata()["exitCode"], 3);

    let result =
        project.refuses("bash", json!({"command": "sleep 600", "timeout": 50}), "after 50 ms");
    assert_eq!(result.error().unwrap().kind(), &ErrorKind::Timeout);
    assert_eq!(result.metadata()["timedOut"], true);
}

#[cfg(unix)]
#[test]
fn bash_obeys_the_policy() {
    let project = Project::under(|root| ShellPolicy::readonly_project(root).unwrap());
    assert_eq!(project.put("a", "text").ok("bash", json!({"command": "cat a"})), "text");
    for command in ["rm a", "cat a > b"] {
        let result = project.refuses("bash", json!({"command": command}), "");
        assert_eq!(result.error().unwrap().kind(), &ErrorKind::PolicyDenied);
    }
}

#[test]
fn changes_wait_for_approval_if_the_policy_says_so() {
    let project = Project::under(|root| ShellPolicy::workspace(root).unwrap().with_approval(true));
    for (tool, arguments) in [
        ("write", json!({"path": "a", "content": "new\n"})),
        ("edit", edit("a", "old", "new")),
        ("apply_patch", patch("*** Update File: a\n-old\n+new")),
    ] {
        for (answer, expected) in [(Answer::decline(), "old\n"), (Answer::accept(), "new\n")] {
            let result = project.put("a", "old\n").refuses(tool, arguments.clone(), "");
            let pending = result.pending().unwrap();
            assert_eq!(pending.request().data(), Some(&json!({"paths": ["a"]})));
            project.runtime.block_on(project.registry.resume(pending, answer));
            assert_eq!(project.ok("read", json!({"path": "a"})), expected);
        }
    }
    assert!(project.refuses("edit", edit("../a", "a", "b"), "outside").pending().is_none());
}

#[test]
fn question_suspends_and_returns_the_answers() {
    let project = Project::new();
    let questions =
        json!({"questions": [{"question": "Which?", "options": ["A", "B"]}, {"question": "Why?"}]});
    let result = project.call("question", questions.clone());
    let pending = result.pending().unwrap();
    let request = pending.request();
    assert_eq!((request.kind(), request.prompt()), ("question", "Which? (options: A, B)\nWhy?"));
    assert_eq!(request.data(), Some(&questions));

    let answer = Answer::accept().with_data(json!({"answers": ["B", "Speed"]}));
    let result = project.runtime.block_on(project.registry.resume(pending, answer));
    assert_eq!(result.content(), r#"{"answers":["B","Speed"]}"#);
}

#[test]
fn the_host_reads_the_todo_list_of_its_session() {
    let project = Project::new();
    let todo = |id, text, completed| json!({"id": id, "text": text, "completed": completed});
    let todos = json!([todo("1", "Plan", true), todo("2", "Build", false)]);
    assert_eq!(project.ok("todowrite", json!({"todos": todos})), "[x] Plan\n[ ] Build");
    project.refuses(
        "todowrite",
        json!({"todos": [todo("1", "a", true), todo("1", "b", true)]}),
        "two todos",
    );

    let list = Todo::list(project.registry.session()).unwrap();
    let second = &list[1];
    assert_eq!((second.id(), second.text(), second.is_completed()), ("2", "Build", false));
    assert!(Todo::list(&Session::new()).unwrap().is_empty());

    assert_eq!(project.ok("todowrite", json!({"todos": []})), "(no todos)");
    assert_eq!(Todo::list(project.registry.session()).unwrap(), []);
}

#[cfg(unix)]
#[test]
fn bash_is_bash_unless_the_host_chose_a_shell() {
    let chosen =
        Project::under(|root| ShellPolicy::workspace(root).unwrap().with_shell_program("/bin/sh"));
    for (project, shell) in [(Project::new(), "bash"), (chosen, "sh")] {
        let name = project.ok("bash", json!({"command": "echo ${0##*/}"}));
        assert_eq!(name.trim_end(), shell);
        let definitions = project.registry.definitions();
        let bash = definitions.iter().find(|it| it.name() == "bash").unwrap();
        assert!(bash.description().contains(&format!("The shell is {shell}.")));
    }
    assert_eq!(Project::new().ok("bash", json!({"command": "[[ 1 ]] && echo {a,b}"})), "a b\n");
}

#[cfg(unix)]
#[test]
fn bash_joins_the_default_policys_commands_unless_the_host_allows_no_shell() {
    let project = Project::under(|root| ShellPolicy::readonly_project(root).unwrap());
    project.put("a.txt", "1\n2\n").put("b.txt", "3\n");
    let line = json!({"command": "cat *.txt 2>/dev/null | tail -2 && ls a*"});
    assert_eq!(project.ok("bash", line.clone()), "2\n3\na.txt\n");
    project.refuses("bash", json!({"command": "ls | rm a.txt"}), "'rm' is not allowed");
    let plain =
        Project::under(|root| ShellPolicy::readonly_project(root).unwrap().with_shell(false));
    plain.refuses("bash", line, "one plain command");
}
