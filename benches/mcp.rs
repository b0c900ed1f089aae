//! Calls a second over stdio: our server against the same tool written with rmcp's own macros.
//!
//! Each server is this program, started again with its name as the argument. The client writes
//! ready-made lines and checks each reply, so its own cost is small and the same for all.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use modis_tools_benches::{medians, report};
use serde_json::json;

const CALLS: usize = 2_000;
const ROUNDS: usize = 15;

#[derive(serde::Serialize, schemars::JsonSchema)]
struct Sum {
    sum: i64,
}

mod ours {
    use modis_tools::{ToolRegistry, tool};

    /// Add two numbers.
    #[tool]
    async fn add(a: i64, b: i64) -> super::Sum {
        super::Sum { sum: a + b }
    }

    pub(crate) async fn serve() {
        let mut registry = ToolRegistry::new();
        registry.register(AddTool).unwrap();
        modis_tools::mcp::McpServer::new(registry).serve_stdio().await.unwrap();
    }
}

mod theirs {
    use rmcp::handler::server::router::tool::ToolRouter;
    use rmcp::handler::server::wrapper::{Json, Parameters};
    use rmcp::{ServerHandler, ServiceExt, tool, tool_handler, tool_router};
    use tokio::io::{AsyncRead, AsyncWrite};

    #[derive(serde::Deserialize, schemars::JsonSchema)]
    struct Terms {
        a: i64,
        b: i64,
    }

    struct Adder {
        router: ToolRouter<Self>,
    }

    #[tool_router]
    impl Adder {
        /// Add two numbers.
        #[tool]
        async fn add(&self, Parameters(Terms { a, b }): Parameters<Terms>) -> Json<super::Sum> {
            Json(super::Sum { sum: a + b })
        }
    }

    // The macro's default builds the router anew for each call.
    #[tool_handler(router = self.router)]
    impl ServerHandler for Adder {}

    pub(crate) async fn serve(
        streams: (
            impl AsyncRead + Send + Unpin + 'static,
            impl AsyncWrite + Send + Unpin + 'static,
        ),
    ) {
        let running = Adder { router: Adder::tool_router() }.serve(streams).await.unwrap();
        running.waiting().await.unwrap();
    }
}

struct Client {
    server: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    sent: usize,
}

impl Client {
    fn start(server: &str) -> Self {
        let mut command = Command::new(std::env::current_exe().unwrap());
        let mut server =
            command.arg(server).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut input, output) = (server.stdin.take().unwrap(), server.stdout.take().unwrap());
        let us = json!({"name": "bench", "version": "1"});
        let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": us});
        let hello = json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello});
        writeln!(input, "{hello}").unwrap();
        writeln!(input, "{}", json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))
            .unwrap();
        let mut output = BufReader::new(output);
        output.read_line(&mut String::new()).unwrap();
        Self { server, input, output, sent: 0 }
    }

    /// Makes `CALLS` calls, `at_once` at a time.
    fn run(&mut self, at_once: usize) {
        const CALL: &str =
            r#""method":"tools/call","params":{"name":"add","arguments":{"a":2,"b":3}}"#;
        let mut text = String::new();
        for _ in 0..CALLS / at_once {
            text.clear();
            for _ in 0..at_once {
                self.sent += 1;
                text += &format!("{{\"jsonrpc\":\"2.0\",\"id\":{},{CALL}}}\n", self.sent);
            }
            self.input.write_all(text.as_bytes()).unwrap();
            for _ in 0..at_once {
                text.clear();
                self.output.read_line(&mut text).unwrap();
                assert!(text.contains(r#""structuredContent":{"sum":5}"#), "{text}");
            }
        }
    }

    fn stop(mut self) {
        drop(self.input);
        assert!(self.server.wait().unwrap().success());
    }
}

fn main() {
    let runtime = || tokio::runtime::Runtime::new().unwrap();
    match std::env::args().nth(1).as_deref() {
        Some("ours") => runtime().block_on(ours::serve()),
        Some("rmcp") => runtime().block_on(async { theirs::serve(rmcp::transport::stdio()).await }),
        Some("rmcp-pipes") => {
            runtime().block_on(async { theirs::serve(rmcp::transport::io::stdio_pipes()).await });
        }
        _ => compare(),
    }
}

fn compare() {
    let [mut ours, mut usual, mut pipes] = ["ours", "rmcp", "rmcp-pipes"].map(Client::start);
    for at_once in [1, 50] {
        let times = medians(
            ROUNDS,
            [&mut || ours.run(at_once), &mut || usual.run(at_once), &mut || pipes.run(at_once)],
        );
        let [ours, usual, pipes] = times.map(|time| CALLS as f64 / time.as_secs_f64());
        println!(
            "{at_once} at a time, calls a second: ours {ours:.0}, rmcp {usual:.0}, rmcp on pipes {pipes:.0}"
        );
        report("  our time over that of rmcp's macros on `stdio()`", usual / ours, 1.0);
        report("  our time over that of rmcp's macros on `stdio_pipes()`", pipes / ours, 1.0);
    }
    [ours, usual, pipes].into_iter().for_each(Client::stop);
}
