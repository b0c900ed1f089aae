//! `python.run` and its safe mode.

use std::fs;

use modis_tools::builtins::python_group;
use modis_tools::process::ShellPolicy;
use modis_tools::{ErrorKind, ToolRegistry};
use modis_tools_tests::call;
use serde_json::json;

use crate::support::{Outcome, Project, Tools, write_script};

fn safe_mode(policy: ShellPolicy) -> Tools {
    let mut registry = ToolRegistry::new();
    registry.include(python_group(policy).with_safe_mode(true)).unwrap();
    Tools(registry)
}

#[tokio::test]
async fn code_runs_as_a_main_module() {
    let project = Project::new();
    fs::write(project.root.join("helper.py"), "WORD = 'é'\n").unwrap();
    let code = "import pickle, sys, helper\nclass A: x: int\npickle.dumps(A())\n\
        print(__name__, sys.argv, helper.WORD, repr(sys.stdin.read()), A.__annotations__)";
    let result = Tools::new(project.workspace()).python(code).await;
    assert_eq!(result.stdout(), "__main__ ['-c'] é '' {'x': <class 'int'>}\n");
    let report = result.report();
    assert_eq!((&report["code"], &report["command"]), (&json!(code), &json!("python3")));
    assert_eq!(report["policyDecision"]["profile"], "workspace");
}

#[tokio::test]
async fn only_a_lone_expression_prints_its_value() {
    let tools = Tools::trusted();
    for (code, printed) in
        [("2 ** 10\n", "1024\n"), ("print(1)", "1\n"), ("x = 1\nx", ""), ("", "")]
    {
        assert_eq!(tools.python(code).await.stdout(), printed);
    }
}

#[tokio::test]
async fn errors_show_the_codes_own_lines() {
    let tools = Tools::trusted();
    let traceback = tools.python("x = 0\nprint(1 / x)").await.complaint();
    assert!(traceback.contains("line 2") && traceback.contains("print(1 / x)"), "{traceback}");
    assert_eq!(traceback.matches("File ").count(), 1, "{traceback}");
    assert_eq!(tools.python("def f(:").await.complaint().matches("SyntaxError").count(), 1);
    assert_eq!(tools.python("raise SystemExit(7)").await.report()["exitCode"], 7);
}

#[tokio::test]
async fn source_longer_than_any_command_line_runs() {
    let code = format!("text = '{}'\nprint(len(text))", "x".repeat(3 << 20));
    let result = Tools::trusted().python(&code).await;
    assert!(result.is_ok() && result.content().contains(r#""stdout":"3145728\n""#));
}

#[tokio::test]
async fn the_interpreter_is_subject_to_the_policy() {
    let project = Project::new();
    write_script(&project.root.join("python3"), "echo impostor");
    let with = async |policy, executable| {
        let arguments = json!({"code": "6 * 7", "python_executable": executable});
        call(&Tools::new(policy).0, "python.run", arguments).await
    };
    for policy in [project.restricted(&["python3"]), project.readonly()] {
        with(policy.clone(), "./python3").await.denial();
        with(policy, "/bin/sh").await.denial();
    }
    with(project.restricted(&["ls"]), "python3").await.denial();
    assert_eq!(with(project.restricted(&["python3"]), "python3").await.stdout(), "42\n");
    assert_eq!(with(project.workspace(), "./python3").await.stdout(), "impostor\n");
}

#[tokio::test]
async fn safe_mode_runs_ordinary_code() {
    let project = Project::new();
    fs::write(project.root.join("json.py"), "raise SystemExit('impostor')").unwrap();
    let tools = safe_mode(project.workspace());
    let code = r#"
import datetime, functools, itertools, json, math, random, re, statistics
import collections.abc
from collections import namedtuple

class Sizes(collections.abc.Sized):
    def __init__(self):
        super().__init__()
    @functools.cached_property
    def point(self):
        return namedtuple("Point", "x y")(3, 4)
    def __len__(self):
        return int(math.hypot(*self.point))

day = datetime.datetime.strptime("2024-02-29", "%Y-%m-%d")
try:
    json.loads("{")
except ValueError:
    print(len(Sizes()), day.strftime("%d %b"), statistics.mean([1, 2]), random.choice([7]))
print(re.sub(r"(a)", r"\1\1", "".join(itertools.repeat("a", 2))))
"#;
    assert_eq!(tools.python(code).await.stdout(), "5 29 Feb 1.5 7\naaaa\n");
    assert_eq!(tools.python("sum(range(5))").await.stdout(), "10\n");
}

#[tokio::test]
async fn safe_mode_refuses_other_modules_and_files() {
    let tools = safe_mode(ShellPolicy::trusted_local());
    for code in ["import os", "from os import path", "import os.path", "__import__('socket')"] {
        assert!(tools.python(code).await.complaint().contains("safe mode cannot import"));
    }
    for code in ["open('x')", "eval('1')", "exec('1')"] {
        assert!(tools.python(code).await.complaint().contains("NameError"));
    }
    for extra in
        [json!({"code": "1", "python_executable": "sh"}), json!({"code": "1", "env": {"A": "b"}})]
    {
        call(&tools.0, "python.run", extra).await.failure(ErrorKind::InvalidArguments);
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn the_sandbox_holds_where_safe_mode_does_not() {
    let project = Project::new();
    let tools = safe_mode(project.readonly());
    let result = tools.python("import random; random._os.remove('notes.txt')").await;
    assert!(result.complaint().contains("Errno") && project.root.join("notes.txt").exists());
}
