//! The proxy lets the allowed hosts through, and says why it refuses the others.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use modis_tools::process::ShellPolicy;

use crate::support::{NOTES, Outcome, Project, Tools, in_own_process};

/// A server on the host's loopback that answers each request with its head. Gives its port.
fn echo_server() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for stream in listener.incoming().map(Result::unwrap) {
            let lines = BufReader::new(&stream).lines().map(Result::unwrap);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            write!(&stream, "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n{}", head.join("\n"))
                .unwrap();
        }
    });
    port
}

#[tokio::test]
async fn only_an_allowed_host_and_port_are_reached() {
    let (project, allowed, other) = (Project::new(), echo_server(), echo_server());
    let tools =
        Tools::new(project.workspace().allow_network(format!("LocalHost:{allowed}")).unwrap());
    for options in ["--noproxy ''", "--noproxy '' --proxytunnel"] {
        let head = tools.bash(&format!("curl -sS {options} localhost:{allowed}/a?b")).await.text();
        assert!(head.starts_with("GET /a?b HTTP/1.1\n") && !head.contains("Proxy"), "{head}");
        for host in [format!("localhost:{other}"), format!("127.0.0.1:{allowed}")] {
            let refused = tools.bash(&format!("curl -fsS {options} {host}")).await;
            let reason = format!("refused {host}. The policy allows only localhost:{allowed}.");
            assert!(
                !refused.is_ok() && refused.content().contains(&reason),
                "{}",
                refused.content()
            );
        }
    }
    assert!(!tools.bash(&format!("curl -sS --noproxy '*' localhost:{other}")).await.is_ok());
}

#[tokio::test]
async fn a_port_of_the_hosts_loopback_takes_any_client_beside_the_commands_own_servers() {
    let (project, port, unserved) = (Project::new(), echo_server(), 1);
    let hosts = [("localhost", port), ("127.0.0.1", port), ("localhost", unserved)];
    let hosts = hosts.map(|(name, port)| format!("{name}:{port}"));
    let policy = hosts.iter().try_fold(project.workspace(), ShellPolicy::allow_network).unwrap();
    let tools = Tools::new(policy);
    let raw = format!(r"exec 3<>/dev/tcp/127.0.0.1/{port}; printf 'no HTTP\n\n' >&3; cat <&3");
    assert!(tools.bash(&raw).await.text().ends_with("no HTTP"));
    let said = tools.refusal(&format!("curl -sS localhost:{unserved}")).await;
    assert!(said.contains("could not reach localhost:1"), "{said}");

    let serve = "import http.server as s; s.HTTPServer(('', 8123), s.SimpleHTTPRequestHandler).serve_forever()";
    tools.job(&format!("python3 -c \"{serve}\"")).await;
    let fetch = "until curl -sf localhost:8123/notes.txt; do sleep 0.05; done";
    assert_eq!(tools.bash(fetch).await.text(), NOTES);
}

#[tokio::test]
async fn a_pattern_does_not_open_the_hosts_loopback() {
    let (project, port) = (Project::new(), echo_server());
    let tools = Tools::new(project.workspace().allow_network("*").unwrap());
    for host in ["localhost", "127.0.0.1"] {
        let refused = tools.bash(&format!("curl -fsS --noproxy '' {host}:{port}")).await;
        assert!(refused.content().contains("the host's own machine"), "{}", refused.content());
    }
}

#[tokio::test]
async fn names_go_on_through_the_hosts_own_proxy() {
    let proxy = format!("http://me:p%40ss@127.0.0.1:{}", echo_server());
    if !in_own_process(|test| _ = test.env("HTTP_PROXY", proxy).env("NO_PROXY", ",")) {
        return;
    }
    let project = Project::new();
    let tools = Tools::new(project.workspace().allow_network("*.registry.test").unwrap());
    let head = tools.bash("curl -sS files.registry.test/a").await.text();
    assert!(
        head.starts_with("GET http://files.registry.test/a ")
            && head.contains("Basic bWU6cEBzcw==")
    );
    for host in ["registry.test", "otherregistry.test", "files.registry.test.other.test"] {
        assert!(tools.bash(&format!("curl -sS {host}")).await.text().contains("refused"), "{host}");
    }
}

#[tokio::test]
async fn no_kind_of_the_hosts_own_proxy_is_gone_round() {
    let proxy = format!("127.0.0.1:{}", echo_server());
    let with_proxies = |test: &mut std::process::Command| {
        test.env_remove("HTTP_PROXY").env_remove("http_proxy").env("NO_PROXY", ",");
        test.env("ALL_PROXY", &proxy).env("HTTPS_PROXY", format!("socks5://me:dummy@{proxy}"));
    };
    if !in_own_process(with_proxies) {
        return;
    }
    let project = Project::new();
    let tools = Tools::new(project.workspace().allow_network("registry.test").unwrap());
    let head = tools.bash("curl -sS registry.test/a").await.text();
    assert!(head.starts_with("GET http://registry.test/a "), "{head}");
    let said = tools.refusal("curl -sS https://registry.test/a").await;
    assert!(said.contains("own proxy is no http:// URL") && !said.contains("dummy"), "{said}");
}

#[test]
fn what_is_no_host_is_an_error() {
    for host in ["", "https://pypi.org", "pypi.org/simple", "a b", "pypi.*", "a:99999", "::1"] {
        let error = ShellPolicy::disabled().allow_network(host).unwrap_err();
        assert!(error.to_string().contains("is no host"), "{host}");
    }
}
