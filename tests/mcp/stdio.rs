//! What our server does with its standard streams.

use std::io::{Seek, Write};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::{OLDER, OUR_PEER, assert_has};

fn requests() -> String {
    let hello = json!({"protocolVersion": OLDER, "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
    let request = |id, method, params| json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
    let chatter = request(2, "tools/call", json!({"name": "chatter"}));
    let add = request(3, "tools/call", json!({"name": "math.add", "arguments": {"a": 1, "b": 2}}));
    format!("{}\r\n\nnot JSON\n{chatter}\n{add}\n", request(1, "initialize", hello))
}

fn server() -> Command {
    let mut server = Command::new(OUR_PEER);
    server.arg("serve").stdout(Stdio::piped()).stderr(Stdio::piped());
    server
}

fn check(output: &std::process::Output) {
    assert!(output.status.success());
    let lines = std::str::from_utf8(&output.stdout).unwrap().lines();
    let mut replies: Vec<Value> = lines.map(|line| serde_json::from_str(line).unwrap()).collect();
    replies.sort_by_key(|reply| reply["id"].as_u64());
    assert_eq!(replies.len(), 3, "{replies:?}");
    assert_eq!(replies[1]["result"]["content"][0]["text"], "read 0 bytes");
    assert_eq!(replies[2]["result"]["structuredContent"], json!({"sum": 3}));
    assert_has(String::from_utf8_lossy(&output.stderr), "a stray line\nhalf a stray line");
}

#[test]
fn only_protocol_goes_to_stdout() {
    let mut server = server().stdin(Stdio::piped()).spawn().unwrap();
    server.stdin.take().unwrap().write_all(requests().as_bytes()).unwrap();
    check(&server.wait_with_output().unwrap());
}

#[test]
fn stdin_may_be_a_file() {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(requests().as_bytes()).unwrap();
    file.rewind().unwrap();
    check(&server().stdin(file).output().unwrap());
}

/// Hosts that run on Node start their servers this way.
#[cfg(unix)]
#[test]
fn the_streams_may_be_sockets() {
    use std::io::Read;
    use std::os::fd::OwnedFd;
    use std::os::unix::net::UnixStream;

    let ((mut input, stdin), (mut replies, stdout)) =
        (UnixStream::pair().unwrap(), UnixStream::pair().unwrap());
    let server =
        server().stdin(OwnedFd::from(stdin)).stdout(OwnedFd::from(stdout)).spawn().unwrap();
    input.write_all(requests().as_bytes()).unwrap();
    input.shutdown(std::net::Shutdown::Write).unwrap();
    let mut output = server.wait_with_output().unwrap();
    replies.read_to_end(&mut output.stdout).unwrap();
    check(&output);
}

#[test]
fn a_host_that_says_nothing_is_no_error() {
    let output = server().stdin(Stdio::null()).output().unwrap();
    assert!(output.status.success() && output.stdout.is_empty());
}
