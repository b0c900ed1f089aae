//! Real projects pass their tests under `workspace`, each with a server on loopback, and commit.

use serde_json::json;

use crate::support::{Outcome, Project, Tools, in_own_process};

async fn passes_and_commits(files: &[(&str, &str)], test: &str, success: &str) {
    let project = Project::new();
    project.git("config user.name Test");
    project.git("config user.email test@example.com");
    let tools = Tools::new(project.workspace());
    for (path, content) in files {
        tools.call("write", json!({"path": path, "content": content})).await.text();
    }
    let output = tools.call("bash", json!({"command": test, "timeout": 600_000})).await.text();
    assert!(output.contains(success), "{output}");
    let commit = "git add -A && git commit -qm tests && git status --short && git log --format=%s";
    assert_eq!(tools.bash(commit).await.text(), "tests\nfirst\n");
}

#[tokio::test]
async fn cargo() {
    let test = "#[test] fn connects() {
        let server = std::net::TcpListener::bind(\"127.0.0.1:0\").unwrap();
        std::net::TcpStream::connect(server.local_addr().unwrap()).unwrap();
    }";
    let manifest = "[package]\nname = \"demo\"\nedition = \"2021\"\n";
    let files = [("Cargo.toml", manifest), ("src/lib.rs", test), (".gitignore", "target\n")];
    passes_and_commits(&files, "cargo test --lib", "1 passed").await;
}

#[tokio::test]
async fn pytest() {
    let peer = modis_tools_tests::peer("pytest/bin").canonicalize().unwrap();
    let path = format!("{}:{}", peer.display(), std::env::var("PATH").unwrap());
    if !in_own_process(|test| _ = test.env("PATH", path)) {
        return;
    }
    let test = "import functools, http.server, threading, urllib.request

def test_serves(tmp_path):
    (tmp_path / 'a').write_text('served')
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    server = http.server.HTTPServer(('127.0.0.1', 0), handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    assert urllib.request.urlopen(f'http://localhost:{server.server_port}/a').read() == b'served'
";
    passes_and_commits(&[("test_server.py", test)], "python -m pytest", "1 passed").await;
}

#[tokio::test]
async fn npm() {
    let test = "require('node:test')('serves', async () => {
        const server = require('node:http').createServer((_, reply) => reply.end('served'));
        await new Promise((ready) => server.listen(0, '127.0.0.1', ready));
        const reply = await fetch(`http://127.0.0.1:${server.address().port}`);
        require('node:assert').equal(await reply.text(), 'served');
        server.close();
    });";
    let files = [
        ("package.json", r#"{"scripts": {"test": "node --test a.test.js"}}"#),
        ("a.test.js", test),
    ];
    passes_and_commits(&files, "npm test", "pass 1").await;
}
