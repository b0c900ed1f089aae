//! `--builtins script`, for which the command is its own worker.

use serde_json::json;

use crate::Project;

#[test]
fn a_script_waits_for_an_approval_and_repeats_nothing() {
    let project = Project::with(&[]);
    let mut exec =
        project.start("exec --builtins script,coding --policy workspace --require-approval write");
    let code = "await tools.bash({command: 'echo before >> log'});
        await tools.write({path: 'note', content: 'agreed'});
        await tools.bash({command: 'echo after >> log'});";
    let function = json!({"name": "script.run", "arguments": {"code": code}});
    let paused = exec.exchange(json!({"id": "1", "function": function}));
    let pending = &paused["metadata"]["pending"];
    assert_eq!(pending["data"]["arguments"]["content"], "agreed");
    assert_eq!(project.read("note"), None);

    let result = exec.exchange(json!({"id": pending["id"], "answer": {"ok": true}}));
    assert_eq!(result["ok"], true, "{result}");
    assert_eq!(project.read("log").as_deref(), Some("before\nafter\n"));
}
