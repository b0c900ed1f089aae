//! Results and denials in the MoDIS wire format.

use modis_tools::ErrorKind;
use serde_json::json;

use crate::support::{Outcome, Project, Tools};

#[tokio::test]
async fn a_result_has_the_modis_keys() {
    let project = Project::new();
    let arguments =
        json!({"argv": ["echo", "it's here"], "workdir": project.root, "env": {"A": "b"}});
    let mut report = Tools::trusted().shell(arguments).await.report();
    assert!(report["durationSeconds"].take().as_f64().unwrap() > 0.0);
    let expected = json!({
        "command": r"echo 'it'\''s here'", "argv": ["echo", "it's here"], "shell": false,
        "stdout": "it's here\n", "stderr": "", "exitCode": 0, "durationSeconds": null,
        "timedOut": false, "truncated": false, "workdir": project.root, "sandboxed": false,
        "sandbox": "none",
        "policyDecision": {
            "action": "allow", "reason": "Allowed by policy.", "profile": "trusted_local",
            "metadata": {"command": "echo", "shell": false, "workdir": project.root, "envKeys": ["A"]},
        },
    });
    assert_eq!(report, expected);
}

#[tokio::test]
async fn a_failing_command_is_a_successful_call() {
    let report = Tools::trusted().cmd("echo out; echo err >&2; exit 3").await.report();
    assert_eq!((&report["stdout"], &report["stderr"]), (&json!("out\n"), &json!("err\n")));
    assert_eq!((&report["exitCode"], &report["shell"]), (&json!(3), &json!(true)));
    assert!(report.get("argv").is_none() && report.get("workdir").is_none());
    assert_eq!(report["policyDecision"]["metadata"]["command"], "echo");
}

#[tokio::test]
async fn a_denial_carries_the_decision_twice() {
    let project = Project::new();
    let result = Tools::new(project.readonly()).words("rm notes.txt").await;
    assert_eq!(result.content(), "Tool shell.run failed: Command 'rm' is not allowed by policy.");
    let decision = json!({
        "action": "deny", "reason": "Command 'rm' is not allowed by policy.", "profile": "restricted",
        "metadata": {"command": "rm", "shell": false, "workdir": project.root, "envKeys": []},
    });
    let wire = json!(result);
    assert_eq!(wire["error"]["type"], "policy_denied");
    assert_eq!(wire["error"]["details"], decision);
    assert_eq!(wire["metadata"]["policyDecision"], decision);
}

#[tokio::test]
async fn bad_arguments_name_their_fault() {
    let tools = Tools::trusted();
    for (arguments, fault) in [
        (json!({}), "exactly one"),
        (json!({"cmd": "ls", "argv": ["ls"]}), "exactly one"),
        (json!({"cmd": " "}), "empty"),
        (json!({"argv": [""]}), "empty"),
        (json!({"argv": ["echo", "a\0b"]}), "NUL"),
        (json!({"cmd": "ls", "timeout_seconds": 0}), "timeout_seconds"),
        (json!({"cmd": "ls", "max_output_chars": 0}), "max_output_chars"),
        (json!({"cmd": "ls", "workdir": "/no/such/folder"}), "/no/such/folder"),
        (json!({"cmd": "ls", "env": {"A=B": "c"}}), "A=B"),
        (json!({"cmd": "ls", "policy": "trusted_local"}), "policy"),
        (json!({"cmd": format!("echo {}", "x".repeat(3 << 20))}), "too long"),
    ] {
        let message = tools.shell(arguments).await.failure(ErrorKind::InvalidArguments);
        assert!(message.contains(fault), "{message}");
    }
    assert_eq!(
        tools.shell(json!({"cmd": "", "argv": ["echo"], "workdir": ""})).await.stdout(),
        "\n"
    );
}

#[tokio::test]
async fn a_missing_program_is_named() {
    for program in ["no-such-program", "./no-such-program"] {
        let result = Tools::trusted().argv(&[program]).await;
        assert!(result.failure(ErrorKind::custom("not_found")).contains(program));
        assert_eq!(result.metadata()["policyDecision"]["action"], "allow");
    }
}

#[test]
fn definitions_list_the_parameters_and_the_rules() {
    let definitions = Tools::new(Project::new().readonly()).0.definitions();
    let named = |name| definitions.iter().find(|it| it.name() == name).unwrap();
    let parameters = |name| {
        let mut keys: Vec<_> =
            named(name).parameters()["properties"].as_object().unwrap().keys().collect();
        keys.sort();
        json!(keys)
    };
    assert_eq!(
        parameters("shell.run"),
        json!(["argv", "cmd", "env", "max_output_chars", "timeout_seconds", "workdir"])
    );
    assert_eq!(
        parameters("python.run"),
        json!([
            "code",
            "env",
            "max_output_chars",
            "python_executable",
            "timeout_seconds",
            "workdir"
        ])
    );
    let description = named("shell.run").description();
    assert!(description.contains("no shell") && description.contains("cat, find, git"));
}
