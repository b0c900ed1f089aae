//! `modis.toml`, and tools from other programs.

use serde_json::json;

use crate::Project;

#[test]
fn paths_are_relative_to_the_file_and_flags_override_it() {
    let config = "\u{feff}builtins = 'coding'\r\nroot = '..'\r\npolicy = 'workspace'\r\ndisable = ['bash']\r\n";
    let project = Project::with(&[("app/conf/modis.toml", config)]);
    let run = |words: &str, path: &str| {
        let arguments = json!({ "path": path, "content": "x" }).to_string();
        project.run(&format!("{words} --config app/conf/modis.toml"), &[&arguments])
    };
    assert_eq!(run("call write", "a.txt").code, Some(0));
    assert_eq!(project.read("app/a.txt").unwrap(), "x");
    assert_eq!(run("call write --policy readonly-project", "b.txt").code, Some(1));
    assert!(run("call bash", "").stdout.contains("no tool called `bash`"));

    assert_eq!(run("call write", "conf/modis.toml").code, Some(1));
    assert_eq!(project.read("app/conf/modis.toml").unwrap(), config);
}

#[test]
fn a_mistake_in_the_file_is_named_and_no_secret_is_quoted() {
    let cases: [(&str, &[&str]); 14] = [
        ("[mcp.a]\ncommand = 'a'\nrequire-approval = 'a_*'", &["`require-approval` is inside"]),
        ("[mcp.a.env]\nPOLICY = 'x'\ndeny_path = 'keys'", &["`deny_path` is inside"]),
        ("{\"mcpServers\": {}}", &["it is JSON", "mcp_config"]),
        ("[mcp.a]\ncommand = 'a'\npolicy = 'disabled'", &["`policy` is inside a table"]),
        ("[mcp.a.env]\nrequire_approval = 'write'", &["`require_approval` is inside a table"]),
        ("[[agent]]\nurl = 'a'\n[agent.headers]\ndisable = 'bash'", &["`disable` is inside"]),
        ("[mcp]\ncommand = 'hunter2'", &["`mcp.command` is no server", "[mcp.NAME]"]),
        ("builtins = 'coding'\nroot = 'nope'", &["root", "nope"]),
        (
            "builtins = 'coding'\nrequire_approval = 'wirte'\n[mcp.a]\ncommand = 'no-such-program'",
            &["require_approval", "`write`"],
        ),
        (
            "bultins = ['shell']\npolicy = 'workspce'",
            &["did you mean `builtins`", "did you mean \"workspace\""],
        ),
        ("[[openapi]]\nfile = 'a.json'\nbaseurl_ = 'x'", &["openapi[0].baseurl_", "`base_url`"]),
        ("\n[mcp.a]\nheaders = { key = \"hunter2 }", &["modis.toml", "line 3"]),
        ("builtins = 'coding'\nrequire_approval = 'bahs'", &["require_approval", "`bash`"]),
        ("mcp_config = 'missing.json'", &["missing.json"]),
    ];
    for (config, words) in cases {
        let ended = Project::with(&[("modis.toml", config)]).run("list --config modis.toml", &[]);
        assert_eq!(ended.code, Some(2), "{config}");
        assert!(words.iter().all(|word| ended.stderr.contains(word)), "{}", ended.stderr);
        assert!(!ended.stderr.contains("hunter2"));
    }
}

#[test]
fn one_modis_uses_another_over_mcp_and_a_dead_server_is_a_warning() {
    let inner = json!({ "command": env!("CARGO_BIN_EXE_modis"), "args": ["serve", "--builtins", "coding"] });
    let servers =
        json!({ "mcpServers": { "inner": inner, "dead": { "command": "no-such-program" } } });
    let project = Project::with(&[("a.txt", "one"), (".mcp.json", &servers.to_string())]);
    let ended = project.run("call inner_read --mcp-config .mcp.json", &[r#"{"path": "a.txt"}"#]);
    assert_eq!(ended.stdout, "one\n", "{}", ended.stderr);
    assert!(
        ended.stderr.contains("`dead`") && ended.stderr.contains("no-such-program"),
        "{}",
        ended.stderr
    );
}

#[test]
fn an_openapi_file_is_imported_with_its_settings() {
    let spec = "openapi: 3.1.0\ninfo: {title: Shop, version: '1'}\nservers: [{url: 'http://127.0.0.1:1'}]\n\
        paths:\n  /orders:\n    get: {operationId: orders}\n    delete: {operationId: wipe}\n";
    let config = "[[openapi]]\nfile = 'shop.yaml'\nprefix = 'shop'\nexclude = 'DELETE *'";
    let project = Project::with(&[("shop.yaml", spec), ("modis.toml", config)]);
    let table = project.run("list --config modis.toml --openapi shop.yaml", &[]).stdout;
    let names: Vec<_> = table.lines().map(|row| row.split(' ').next().unwrap()).collect();
    assert_eq!(names, ["shop.orders", "orders", "wipe"]);
}

#[test]
fn a_servers_table_beats_a_files_entry_and_its_program_starts_beside_it() {
    let table = format!(
        "mcp_config = 'mcp.json'\n[mcp.s]\ncommand = {:?}\nargs = ['serve', '--builtins', 'coding']\nenv.MAX_TOKENS = '128000'",
        env!("CARGO_BIN_EXE_modis")
    );
    let project = Project::with(&[
        ("conf/modis.toml", &table),
        ("conf/mcp.json", r#"{"s": {"command": "no-such-program"}}"#),
        ("conf/note.txt", "128000 oaks"),
    ]);
    let ended = project.run("call s_read --config conf/modis.toml", &[r#"{"path": "note.txt"}"#]);
    assert!(ended.stdout.contains("128000 oaks"), "{}{}", ended.stdout, ended.stderr);
    assert!(project.run("login s", &[]).stderr.contains("--mcp-config"));
}

#[test]
fn skills_are_not_served_as_resources_past_a_guard() {
    for (guard, is_served) in [("", true), (", '--disable', 'skills.*'", false)] {
        let table = format!(
            "[mcp.s]\ncommand = {:?}\nargs = ['serve', '--skills', 'skills'{guard}]",
            env!("CARGO_BIN_EXE_modis")
        );
        let skill = "---\nname: tidy\ndescription: Tidies notes.\n---\nSteps.";
        let project = Project::with(&[("modis.toml", &table), ("skills/tidy/SKILL.md", skill)]);
        let ended = project.run("list --config modis.toml", &[]);
        assert_eq!((ended.stdout.contains("mcp.read_resource"), ended.code), (is_served, Some(0)));
    }
}
