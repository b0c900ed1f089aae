//! The policy's flags and keys, and the files that the command itself loaded.

use crate::Project;

fn bash(project: &Project, flags: &str, command: &str) -> String {
    let arguments = serde_json::json!({"command": command}).to_string();
    let ended = project.run(&format!("call {flags} bash"), &[&arguments]);
    ended.stdout + &ended.stderr
}

#[test]
fn each_policy_setting_has_a_flag_and_a_key() {
    let keys = "builtins = 'coding'\npolicy = 'workspace'\nroot = 'root'\nallow_write = 'cache'
        deny_path = 'closed'\ndeny_edit = ['root/fixed']\nallow_env_files = true
        allow_network = ['pypi.test']\nmax_command_seconds = 50\nmax_memory_mb = 300
        network = false\nsandbox = 'required'";
    let flags = "--builtins coding --policy workspace --root root --allow-write cache --deny-path \
        closed --deny-edit root/fixed --allow-env-files --allow-network pypi.test \
        --max-command-seconds 50 --max-memory-mb 300 --sandbox required";
    let files = [("root/closed", "hidden"), ("root/fixed", ""), ("root/.env", "opened\n")];
    let project = Project::with(&[&files[..], &[("cache/a", ""), ("modis.toml", keys)]].concat());
    for settings in ["--config modis.toml", flags] {
        let line =
            "cat closed .env; echo x | tee fixed > ../cache/a; ulimit -d; curl -s other.test";
        let said = bash(&project, settings, line);
        for part in ["Permission denied", "opened", "Read-only", "307200", "allows only pypi.test"]
        {
            assert!(said.contains(part), "{part} in {said}");
        }
        assert_eq!(project.read("cache/a").unwrap(), "x\n");
        let slow =
            project.run(&format!("call {settings} bash"), &[r#"{"command":"ls","timeout":51000}"#]);
        assert!((slow.stdout + &slow.stderr).contains("at most 50 seconds"));
        assert!(
            project.run(&format!("list {settings}"), &[]).stderr.contains("commands: namespaces")
        );
    }
    assert!(
        project.run("list --builtins coding --sandbox off", &[]).stderr.contains("commands: none")
    );
}

#[test]
fn a_pattern_for_a_denied_path_is_an_error() {
    let project = Project::with(&[("modis.toml", "deny_path = '*.pem'")]);
    let said = project.run("list --builtins coding --config modis.toml", &[]).stderr;
    assert!(said.contains("*.pem") && said.contains("no pattern"), "{said}");
}

#[test]
fn what_was_loaded_stays_as_it_is() {
    let servers = r#"{"mcpServers": {"notes": {"command": "true", "envFile": "notes.env"}}}"#;
    let settings =
        "builtins = 'coding'\npolicy = 'workspace'\nmcp_config = 'mcp.json'\nskills = '.'";
    let skill = "---\nname: tidy\ndescription: Tidies.\n---\nBe tidy.\n";
    let files = [
        ("modis.toml", settings),
        ("mcp.json", servers),
        ("notes.env", "A=1\n"),
        ("tidy/SKILL.md", skill),
    ];
    let project = Project::with(&files);
    for (path, text) in files {
        bash(&project, "--config modis.toml", &format!("echo mark | tee -a other {path}"));
        project.run(
            "call --config modis.toml write",
            &[&format!(r#"{{"path":"{path}","content":""}}"#)],
        );
        assert_eq!(project.read(path).unwrap(), text);
    }
    assert_eq!(project.read("other").unwrap(), "mark\n".repeat(4));
}
