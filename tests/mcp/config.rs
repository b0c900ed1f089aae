//! Config files as people have them. Nothing here starts or contacts a server.

use std::fs;
use std::time::Duration;

use modis_tools::mcp::{McpConfig, McpConfigError, ServerConfig};
use serde_json::{Value, json};

use crate::support::assert_has;

fn from_bytes(bytes: impl AsRef<[u8]>) -> Result<McpConfig, McpConfigError> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("mcp.json"), bytes).unwrap();
    McpConfig::from_file(folder.path().join("mcp.json"))
}

fn entry(entry: Value) -> Result<ServerConfig, String> {
    let config = McpConfig::from_value(&json!({"mcpServers": {"notes": entry}})).unwrap();
    config.with_variable("NOTES_DIR", "/data").server("notes").map_err(|error| error.to_string())
}

#[test]
fn comments_and_trailing_commas_leave_strings_whole() {
    let config = from_bytes(
        r#"{
          // "old": {"command": "notes-server"},
          "mcpServers": {
            "web": {"type": "http", "url": "https://notes.invalid/mcp"}, /* kept */
            "notes": {"command": "notes-server", "args": ["docs/*", "*/a,]",],},
          },
        }"#,
    )
    .unwrap();
    assert_eq!(config.names().len(), 2);
    assert_eq!(config.server("web").unwrap(), ServerConfig::http("https://notes.invalid/mcp"));
    let notes = ServerConfig::stdio("notes-server").with_args(["docs/*", "*/a,]"]);
    assert_eq!(config.server("notes").unwrap(), notes);
}

#[test]
fn byte_order_marks_and_utf_16_are_read() {
    let text = "\u{feff}{\"mcpServers\": {\"notes\": {\"command\": \"nötes\"}}}\r\n";
    let utf_16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for config in [from_bytes(text), from_bytes(utf_16), McpConfig::from_json(text)] {
        assert_eq!(config.unwrap().server("notes").unwrap(), ServerConfig::stdio("nötes"));
    }
}

#[test]
fn a_faulty_file_is_an_error_with_its_path_and_line() {
    for (text, fault) in [
        ("{\n\"mcpServers\": {\n\"a\": {\"command\" \"x\"}}}", "mcp.json, line 3: not JSON"),
        ("{\"a\": {\"command\": \"x\", \"args\": [\"b\" \"c\"]}}", "line 1: not JSON"),
        ("{\"servers\": {\"a\": {},\n\"a\": {}}}", "line 2: `a` is given twice"),
        (r#"{"servers": {"a": {}}, "mcp": {"a": {}}}"#, "two servers called `a`"),
        (r#"{"mcpservers": {"notes": {"command": "x"}}}"#, "Did you mean `mcpServers`?"),
        (r#"{"mcp_servers": {"notes": {"command": "x"}}}"#, "Did you mean `mcpServers`?"),
        (r#"{"mcpServer": {"notes": {"command": "x"}}}"#, "Did you mean `mcpServers`?"),
        (r#"{"context_servers": {"notes": {"command": "x"}}}"#, "under `context_servers`"),
        (r#"{"a": {"command": "C:\Users\x.exe"}}"#, r"write each `\` of a path as `\\`"),
        (r#"{"a": {"command": "C:\users\x.exe"}}"#, r"write each `\` of a path as `\\`"),
        (r#""mcpServers": {"a": {"command": "x"}}"#, "put `{` and `}` around the whole"),
        ("```json\n{}\n```", "Markdown fence"),
        ("model = \"m\"\n[mcp_servers.a]\ncommand = \"x\"", "looks like TOML"),
        (r#"{"name": "a package"}"#, "lists no servers"),
        (r#"{"command": "notes-server"}"#, "is one server's entry"),
        (r#"{"mcpServers": []}"#, "`mcpServers` must be an object"),
        ("[]", "must be an object"),
        (" \n", "is empty"),
        (&"[".repeat(100_000), "not JSON"),
    ] {
        assert_has(from_bytes(text).unwrap_err(), fault);
    }
    assert_has(McpConfig::from_file("no-such.json").unwrap_err(), "no-such.json: cannot be read");
}

#[test]
fn servers_are_found_under_every_programs_key() {
    let notes = json!({"notes": {"command": "notes-server"}});
    for document in [
        json!({"mcpServers": notes, "preferences": {"theme": "dark"}}),
        json!({"servers": notes, "inputs": []}),
        json!({"$schema": "https://notes.invalid/config.json", "mcp": notes}),
        json!({"mcp": {"servers": notes}}),
        json!({"notes": notes["notes"], "builtins": {"enabled": false}}),
        notes.clone(),
    ] {
        assert_eq!(McpConfig::from_value(&document).unwrap().names(), ["notes"], "{document}");
    }
    assert_eq!(McpConfig::from_value(&json!({"mcp": notes["notes"]})).unwrap().names(), ["mcp"]);
}

#[test]
fn the_transport_may_be_missing_or_spelled_another_way() {
    let url = "https://notes.invalid/mcp";
    for kind in [Value::Null, json!("streamable-http"), json!("streamableHttp"), json!("remote")] {
        assert_eq!(entry(json!({"type": kind, "url": url})).unwrap(), ServerConfig::http(url));
    }
    assert_eq!(entry(json!({"type": "sse", "url": url})).unwrap(), ServerConfig::sse(url));
    assert_has(entry(json!({"type": "ws", "url": url})).unwrap_err(), "`notes`: `type` must be");
}

#[test]
fn variables_are_filled_in_once_or_named_as_unset() {
    let args =
        ["${NOTES_DIR}/a", "${env:NOTES_DIR}", "{env:NOTES_DIR}", "${CARGO_PKG_NAME}", "$5 {x}"];
    let server =
        entry(json!({"command": "x", "args": args, "env": {"MODE": "${NOTES_MODE:-fast}"}}))
            .unwrap();
    let filled = ["/data/a", "/data", "/data", env!("CARGO_PKG_NAME"), "$5 {x}"];
    assert_eq!(server, ServerConfig::stdio("x").with_args(filled).with_env("MODE", "fast"));

    for name in ["NOTES_TEAM", "input:team"] {
        let unset = entry(json!({"command": "x", "env": {"TEAM": format!("${{{name}}}")}}));
        assert_has(
            unset.unwrap_err(),
            &format!("`notes`: in `env.TEAM`, the variable `{name}` is not set"),
        );
    }
    let config = McpConfig::from_value(&json!({"a": {"command": "${A}"}})).unwrap();
    assert_eq!(
        config.with_variable("A", "{env:B}").server("a").unwrap(),
        ServerConfig::stdio("{env:B}")
    );
}

#[test]
fn an_editors_config_knows_its_workspace() {
    let project = tempfile::tempdir().unwrap();
    let root = project.path();
    fs::create_dir(root.join(".vscode")).unwrap();
    let settings = "# keys\r\nexport A=1 # one\r\nB=\"two # \\\"2\\\"\"\r\nC='3'\rD=old\r\n";
    fs::write(root.join(".env"), settings).unwrap();
    let document = json!({
        "inputs": [{"id": "team", "type": "promptString", "default": "sales"}],
        "servers": {"notes": {
            "command": "${workspaceFolder}${/}serve", "args": ["${input:team}", 8080],
            "cwd": "sub", "envFile": "${workspaceFolder}/.env", "env": {"D": "new", "E": null},
        }},
    });
    fs::write(root.join(".vscode/mcp.json"), document.to_string()).unwrap();

    let server =
        McpConfig::from_file(root.join(".vscode/mcp.json")).unwrap().server("notes").unwrap();
    let expected = ServerConfig::stdio(root.join("serve").to_str().unwrap())
        .with_args(["sales", "8080"])
        .with_workdir(root.join("sub"));
    let env = [("A", "1"), ("B", "two # \"2\""), ("C", "3"), ("D", "new")];
    assert_eq!(server, env.iter().fold(expected, |all, (name, value)| all.with_env(*name, *value)));
}

#[test]
fn opencode_has_its_own_spellings() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("key"), "k3y\n").unwrap();
    let document = json!({"mcp": {
        "local": {"type": "local", "command": ["npx", "-y", "notes"], "environment": {"A": "b"}, "timeout": 5000},
        "remote": {"type": "remote", "url": "https://notes.invalid", "headers": {"Key": "{file:key}"}, "oauth": false},
        "broken": {"type": "remote", "url": "{file:gone}"},
    }});
    fs::write(folder.path().join("opencode.json"), document.to_string()).unwrap();

    let config = McpConfig::from_file(folder.path().join("opencode.json")).unwrap();
    let local = ServerConfig::stdio("npx").with_args(["-y", "notes"]).with_env("A", "b");
    assert_eq!(config.server("local").unwrap(), local.with_timeout(Duration::from_secs(5)));
    let remote = ServerConfig::http("https://notes.invalid").with_header("Key", "k3y");
    assert_eq!(config.server("remote").unwrap(), remote.with_oauth(None));
    assert_has(config.server("broken").unwrap_err(), "gone cannot be read");
}

#[test]
fn a_server_is_switched_off_in_two_ways_and_other_programs_keys_pass() {
    let is_enabled = |written| {
        let server = entry(written).unwrap();
        server == server.clone().with_enabled(true)
    };
    assert!(!is_enabled(json!({"command": "${UNSET_IN_THIS_TEST}", "disabled": true})));
    assert!(!is_enabled(json!({"command": "x", "enabled": false})));
    assert!(!is_enabled(json!({"command": "x", "enabled": "False"})));
    let foreign = json!({"command": "x", "disabled": false, "alwaysAllow": ["read"], "dev": {}, "trust": true});
    assert!(is_enabled(foreign.clone()));
    assert_eq!(entry(foreign).unwrap(), ServerConfig::stdio("x"));
}

#[test]
fn a_faulty_entry_names_its_cause() {
    for (written, fault) in [
        (json!({"type": "http"}), "lacks `url`"),
        (json!({"args": ["--fast"]}), "lacks `command`"),
        (json!({"command": []}), "`command` is empty"),
        (json!({"command": "x", "url": "https://notes.invalid"}), "keep one"),
        (json!({"command": "x", "env": {}, "environment": {"A": "b"}}), "one setting"),
        (json!({"command": "x", "arg": ["a"]}), "Did you mean `args`?"),
        (json!({"command": "x", "Disabled": true}), "Did you mean `disabled`?"),
        (json!({"command": "x", "requireApproval": "always"}), "would do nothing here"),
        (json!({"command": "x", "args": "--fast"}), "`args` must be a list"),
        (json!({"command": "x", "args": [1.10]}), "`args[0]` must be a string"),
        (json!({"command": "x", "disabled": "maybe"}), "true or false"),
        (json!({"command": "x", "timeout": "30s"}), "milliseconds"),
        (json!({"command": "x", "timeout": 1e300}), "milliseconds"),
        (json!({"command": "C:\tools\notes.exe"}), r"as `\\`"),
        (json!({"url": "notes.invalid/mcp"}), "whole URL"),
        (json!("notes-server"), "must be an object"),
    ] {
        let config = json!({"mcpServers": {"bad": written, "good": {"command": "notes-server"}}});
        let config = McpConfig::from_value(&config).unwrap();
        assert_has(config.server("bad").unwrap_err(), fault);
        assert!(config.server("good").is_ok());
    }
}

#[test]
fn a_command_is_never_split() {
    for command in [r"C:\My Tools\notes.exe", "notes-server --fast"] {
        let server = entry(json!({"command": command})).unwrap();
        assert_eq!(server, ServerConfig::stdio(command));
    }
}

#[test]
fn a_merged_server_takes_the_name_but_not_the_trust() {
    let config = |server| McpConfig::new().with_server("notes", server);
    let first = config(ServerConfig::stdio("first").with_trust(true));
    let merged = first.merge(config(ServerConfig::stdio("second")));
    assert_eq!(merged.server("notes").unwrap(), ServerConfig::stdio("second"));
}

#[test]
fn opencode_switches_tools_off_beside_its_servers() {
    let config = McpConfig::from_value(&json!({
        "mcp": {"my notes": {"command": "x"}, "wiki": {"command": "x"}, "web": {"command": "x"}},
        "tools": {"my_notes_drop": false, "write": false, "web_get": true},
        "permission": {"wik*": "deny", "web_*": "allow"},
    }))
    .unwrap();
    let plain = || ServerConfig::stdio("x");
    assert_eq!(config.server("my notes").unwrap(), plain().deny_tool("drop"));
    assert_eq!(config.server("wiki").unwrap(), plain().deny_tool("*"));
    assert_eq!(config.server("web").unwrap(), plain());
}

#[test]
fn gemini_switches_servers_off_beside_them() {
    let config = McpConfig::from_value(&json!({
        "mcp": {"allowed": ["notes", "wiki"], "excluded": ["wiki"]},
        "mcpServers": {"notes": {"command": "x"}, "wiki": {"command": "x"}, "web": {"command": "x"}},
    }))
    .unwrap();
    let mut enabled = config.names();
    enabled.retain(|name| {
        let server = config.server(name).unwrap();
        server == server.clone().with_enabled(true)
    });
    assert_eq!(enabled, ["notes"]);
}

#[test]
fn a_program_starts_in_its_project_unless_the_file_may_be_the_users_own() {
    let project = tempfile::tempdir().unwrap();
    for (file, is_projects) in
        [(".mcp.json", true), (".vscode/mcp.json", true), (".cursor/mcp.json", false)]
    {
        let path = project.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, r#"{"notes": {"command": "x"}}"#).unwrap();
        let folder = is_projects.then_some(project.path());
        let expected =
            folder.into_iter().fold(ServerConfig::stdio("x"), ServerConfig::with_workdir);
        assert_eq!(McpConfig::from_file(path).unwrap().server("notes").unwrap(), expected);
    }
}
