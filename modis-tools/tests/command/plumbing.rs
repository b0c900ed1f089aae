//! Proxies, secrets and paths follow one rule, whichever source a tool comes from.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, channel};

use serde_json::{Value, json};

use crate::Project;

/// Answers one request with what `reply` makes of its head, which it returns.
fn answer(stream: &mut TcpStream, reply: impl Fn(&str) -> (&'static str, Value)) -> String {
    let (mut reader, mut head) = (BufReader::new(&*stream), String::new());
    while reader.read_line(&mut head).unwrap() > 2 {}
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
    reader.read_exact(&mut vec![0; length.map_or(0, |it| it.parse().unwrap())]).unwrap();
    let (status, body) = reply(&head);
    let (body, headers) = (body.to_string(), "connection: close\r\ncontent-type: application/json");
    write!(
        stream,
        "HTTP/1.1 {status}\r\n{headers}\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    )
    .unwrap();
    head
}

/// A server's address, and what `handle` has made of each connection.
fn listen(
    mut handle: impl FnMut(&mut TcpStream) -> String + Send + 'static,
) -> (String, Receiver<String>) {
    let (listener, (sender, seen)) = (TcpListener::bind("127.0.0.1:0").unwrap(), channel());
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        listener.incoming().for_each(|stream| _ = sender.send(handle(&mut stream.unwrap())));
    });
    (address, seen)
}

fn api(server: &str) -> String {
    let paths = json!({"/": {"get": {"operationId": "ping"}}});
    json!({"openapi": "3.1.0", "servers": [{"url": server}], "paths": paths}).to_string()
}

fn through(project: &Project, proxy: (&str, String), words: &str, arguments: &str) -> String {
    let mut command = project.command(words, &[arguments]);
    for (name, _) in std::env::vars().filter(|(name, _)| name.to_lowercase().ends_with("_proxy")) {
        command.env_remove(name);
    }
    String::from_utf8(command.env(proxy.0, proxy.1).output().unwrap().stdout).unwrap()
}

#[test]
fn loopback_never_goes_to_a_proxy_and_other_hosts_do() {
    let (proxy, _) = listen(|stream| answer(stream, |_| ("200 OK", json!("proxied"))));
    let hit = json!({"results": [{"url": "https://example.com/", "title": "direct"}]});
    let (local, _) = listen(move |stream| answer(stream, |_| ("200 OK", hit.clone())));
    let project = Project::with(&[
        ("near.json", &api(&format!("http://{local}"))),
        ("far.json", &api("http://shop.invalid")),
    ]);
    let run = |words: &str, arguments| {
        through(&project, ("HTTP_PROXY", format!("http://{proxy}")), words, arguments)
    };
    assert!(run("call ping --openapi far.json", "{}").contains("proxied"));
    assert!(run("call ping --openapi near.json", "{}").contains("direct"));
    let search = format!("call web.search --builtins web --search-url http://{local}");
    assert!(run(&search, r#"{"query": "x"}"#).contains("direct"));
}

#[test]
fn a_socks_proxy_is_used() {
    let (proxy, seen) = listen(|stream| {
        let take = |stream: &mut TcpStream, count: u8| {
            let mut bytes = vec![0; count.into()];
            stream.read_exact(&mut bytes).unwrap();
            bytes
        };
        let methods = take(stream, 2)[1];
        take(stream, methods);
        stream.write_all(&[5, 0]).unwrap();
        let length = take(stream, 5)[4];
        let host = String::from_utf8(take(stream, length)).unwrap();
        take(stream, 2);
        stream.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).unwrap();
        answer(stream, |_| ("200 OK", json!("tunnelled")));
        host
    });
    let project = Project::with(&[("far.json", &api("http://shop.invalid"))]);
    let proxy = ("ALL_PROXY", format!("socks5h://{proxy}"));
    assert!(through(&project, proxy, "call ping --openapi far.json", "{}").contains("tunnelled"));
    assert_eq!(seen.recv().unwrap(), "shop.invalid");
}

#[test]
fn retry_after_is_read_in_each_of_its_forms() {
    for busy in ["429 Busy\r\nretry-after: 0.01", "429 Busy\r\nretry-after-ms: 10"] {
        let mut statuses = [busy].into_iter();
        let (server, _) = listen(move |stream| {
            let status = statuses.next().unwrap_or("200 OK");
            answer(stream, |_| {
                (status, json!({"results": [{"url": "https://example.com/", "title": "found"}]}))
            })
        });
        let words = format!("call web.search --builtins web --search-url http://{server}");
        assert!(
            Project::with(&[]).run(&words, &[r#"{"query": "x"}"#]).stdout.contains("found"),
            "{busy}"
        );
    }
}

#[test]
fn a_header_is_hidden_only_if_its_name_or_its_value_is_that_of_a_key() {
    const TEXT: &str = "Ask engineering about swordfish and a1b2c3d4.";
    let (server, _) = listen(|stream| {
        answer(stream, |head| {
            let message =
                json!({"messageId": "m", "role": "ROLE_AGENT", "parts": [{"text": TEXT}]});
            let rpc =
                json!({"url": "/rpc", "protocolBinding": "JSONRPC", "protocolVersion": "1.0"});
            (
                "200 OK",
                match head {
                    _ if head.contains("agent-card") => {
                        json!({"name": "desk", "description": "Helps.", "supportedInterfaces": [rpc]})
                    }
                    _ if head.contains("/rpc") => {
                        json!({"jsonrpc": "2.0", "id": 1, "result": {"message": message}})
                    }
                    _ => json!(TEXT),
                },
            )
        })
    });
    let headers =
        "headers = { X-Team = 'engineering', X-Token = 'swordfish', X-Other = 'a1b2c3d4' }";
    let config = format!(
        "[[agent]]\nurl = 'http://{server}'\n{headers}\n[[openapi]]\nfile = 'api.json'\n{headers}"
    );
    let project =
        Project::with(&[("modis.toml", &config), ("api.json", &api(&format!("http://{server}")))]);
    for (tool, arguments) in [("desk", r#"{"message": "Who?"}"#), ("ping", "{}")] {
        let ended = project.run(&format!("call {tool} --config modis.toml"), &[arguments]);
        assert!(
            ended.stdout.contains("Ask engineering about [redacted] and [redacted]."),
            "{}{}",
            ended.stdout,
            ended.stderr
        );
    }
}

#[test]
fn a_servers_paths_start_at_the_file_and_its_list_of_tools_is_obeyed_or_refused() {
    let listed = |key: &str| {
        let config = format!(
            "[mcp.s]\ncommand = './modis'\nargs = ['serve', '--builtins', 'coding']\nenvFile = 's.env'\n{key} = ['read']"
        );
        let project = Project::with(&[("conf/modis.toml", &config), ("conf/s.env", "A=1")]);
        std::os::unix::fs::symlink(
            env!("CARGO_BIN_EXE_modis"),
            project.0.path().join("conf/modis"),
        )
        .unwrap();
        project.run("list --config conf/modis.toml", &[])
    };
    for key in ["enabled_tools", "enabledTools", "includeTools", "allowedTools"] {
        let ended = listed(key);
        assert!(
            ended.stdout.starts_with("s_read") && ended.stdout.lines().count() == 1,
            "{key}: {}",
            ended.stderr
        );
    }
    let denying = listed("disabled_tools").stdout;
    assert!(denying.contains("s_grep") && !denying.contains("s_read"));
    let unknown = listed("toolAllowlist");
    assert!(
        !unknown.stdout.contains("s_") && unknown.stderr.contains("`toolAllowlist` seems to limit")
    );
    assert!(listed("alwaysAllow").stdout.contains("s_grep"));
}
