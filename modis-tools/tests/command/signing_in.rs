//! `modis login` and `modis logout`, and what else the command gives an MCP server's config.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::json;

use crate::{Project, Running};

const PYTHON: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../.peers/mcp-python/bin/python");
const SERVER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/mcp/peers/protected_server.py");

#[test]
fn a_sign_in_lasts_until_logout_and_is_closed_to_the_model() {
    let mut server = Command::new(PYTHON);
    server.arg(SERVER);
    let (mut server, mut url) = (Running::new(server), String::new());
    server.stdout.read_line(&mut url).unwrap();
    let config = json!({"mcpServers": {"s": {"url": "${input:root}/${input:last-part}", "timeout": 120_000}}});
    let browser = format!(
        "#!/bin/sh\nexec '{PYTHON}' -c 'import sys, urllib.request as it; it.urlopen(sys.argv[1])' \"$1\"\n"
    );
    let project = Project::with(&[("mcp.json", &config.to_string()), ("browser", &browser)]);
    let home = project.0.path();
    std::fs::set_permissions(home.join("browser"), PermissionsExt::from_mode(0o700)).unwrap();
    let run = |words: &str| {
        let root = format!("root={}", url.trim().trim_end_matches("/mcp"));
        let mut command =
            project.command(words, &["--mcp-config", "mcp.json", "--mcp-input", &root]);
        command.env_clear().env("HOME", home).env("BROWSER", home.join("browser"));
        let output = command.env("MODIS_INPUT_LAST_PART", "mcp").output().unwrap();
        let said = [output.stdout, output.stderr].concat();
        let lines: Vec<_> = BufReader::new(&*said).lines().map(Result::unwrap).collect();
        (output.status.success(), lines.join("\n"))
    };
    let says = |words: &str, is_ok: bool, part: &str| {
        let (succeeded, said) = run(words);
        assert!(succeeded == is_ok && said.contains(part), "{words}: {said}");
        said
    };

    says("call s_count", false, "`modis login`");
    says("login z", false, "no such server");
    assert!(says("login s", true, "Signed in to `s`.").contains("/authorize?"));
    says("call s_count", true, "1 0");
    let search = r#"call grep {"pattern":"access_token","path":".local/state/modis/mcp-tokens"} --builtins coding"#;
    assert!(!run(search).1.contains("refresh_token"));
    says("logout s", true, "Signed out of `s`.");
    says("call s_count", false, "`modis login`");
}
