//! Too many connections, and too large requests. Their limits hold for a whole process.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;

use futures_util::future::join_all;

use super::url_of;
use crate::{Project, Running};

fn start(project: &Project, shell_setting: &str) -> (Running, String) {
    let script = format!(r#"{shell_setting} exec "$0" serve --listen 0 --builtins coding"#);
    let mut command = Command::new("sh");
    command.args(["-c", &script, env!("CARGO_BIN_EXE_modis")]);
    command.current_dir(project.0.path()).env_remove("MODIS_TOKEN");
    let mut server = Running::new(command);
    let url = url_of(&mut server);
    (server, url)
}

fn peak_megabytes(server: &Running) -> usize {
    let status = std::fs::read_to_string(format!("/proc/{}/status", server.child.id())).unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    peak.trim_end_matches("kB").trim().parse::<usize>().unwrap() / 1024
}

/// Calls `read` with this JSON as its path.
async fn read(url: &str, path: &str) -> (u16, String) {
    let meta = r#"{"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}"#;
    let params = format!(r#"{{"name": "read", "arguments": {{"path": {path}}}, "_meta": {meta}}}"#);
    let request = (reqwest::Client::builder().no_proxy().build().unwrap())
        .post(format!("{url}/mcp"))
        .header("content-type", "application/json")
        .header("accept", "application/json, text/event-stream")
        .header("mcp-protocol-version", "2026-07-28")
        .header("mcp-method", "tools/call")
        .header("mcp-name", "read")
        .body(format!(
            r#"{{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {params}}}"#
        ));
    let response = request.send().await.unwrap();
    (response.status().as_u16(), response.text().await.unwrap())
}

#[tokio::test]
async fn idle_connections_make_room_and_leave_files_for_the_tools() {
    let project = Project::with(&[("a.txt", "one")]);
    let (_server, url) = start(&project, "ulimit -n 128;");
    let visit = |_| {
        let mut connection = TcpStream::connect(&url["http://".len()..]).unwrap();
        connection.write_all(b"GET /health HTTP/1.1\r\nhost: localhost\r\n\r\n").unwrap();
        let mut start = [0; 12];
        connection.read_exact(&mut start).unwrap();
        assert_eq!(&start, b"HTTP/1.1 200");
        connection
    };
    let _idle: Vec<_> = (0..300).map(visit).collect();
    assert!(read(&url, r#""a.txt""#).await.1.contains("one"));
}

#[tokio::test]
async fn oversized_requests_are_refused_unparsed_and_share_a_bound() {
    let project = Project::with(&[]);
    let (server, url) = start(&project, "");
    let many = format!("[{}0]", r#"{"id":1,"v":2},"#.repeat(1_000_000));
    let (status, text) = read(&url, &many).await;
    assert!(status == 413 && text.contains("at most 250000 JSON values"), "{status} {text}");
    assert!(peak_megabytes(&server) < 200);

    let statuses = join_all((0..24).map(|_| read(&url, &many))).await;
    assert!(statuses.iter().all(|(status, _)| [413, 503].contains(status)), "{statuses:?}");
    assert!(peak_megabytes(&server) < 400, "{}", peak_megabytes(&server));

    // Commas in a string are no values, and the model hears of the registry's own limit.
    let (status, text) = read(&url, &format!(r#""\"{}""#, ",".repeat(5 << 20))).await;
    assert!(status == 200 && text.contains("4194304"), "{status} {text}");
}

#[test]
fn an_oversized_message_on_stdio_is_refused_unparsed() {
    let project = Project::with(&[]);
    let mut server = project.start("serve --builtins coding");
    let many = r#"{"id":1,"v":2},"#.repeat(1_000_000);
    let params = format!(r#"{{"name": "read", "arguments": {{"path": [{many}0]}}}}"#);
    server.send(format!(
        r#"{{"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": {params}}}"#
    ));
    let response = server.receive();
    assert!(response["id"] == 7 && response.to_string().contains("JSON values"), "{response}");
    assert!(peak_megabytes(&server) < 200);
}
