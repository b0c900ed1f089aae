//! A served registry in a child process, so that its memory is measured alone.
//!
//! The child writes a [`Notice`] a line. It answers each line of its input with its memory, and ends
//! with its input.

use std::collections::HashMap;
use std::process::Stdio;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use modis_tools::a2a::A2aServer;
use modis_tools::agent::{Client, ScriptedModel, ScriptedReply};
use modis_tools::mcp::McpServer;
use modis_tools::server::Access;
use modis_tools::tool;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, Command};
use tokio::sync::{mpsc, oneshot};

use crate::memory::Memory;
use crate::tools;

/// How long the A2A server keeps a task that has ended. It prunes as often.
pub(crate) const RETENTION: Duration = Duration::from_secs(2);

#[derive(Debug, Serialize, Deserialize)]
enum Notice {
    Listening(String),
    /// The call of `linger` with this number has begun.
    Lingering(u64),
    Memory(Memory),
}

impl Notice {
    fn send(&self) {
        println!("{}", serde_json::to_string(self).unwrap());
    }
}

/// Take long enough for the client to vanish meanwhile.
#[tool]
async fn linger(n: u64) -> String {
    Notice::Lingering(n).send();
    tokio::time::sleep(Duration::from_millis(100)).await;
    format!("<{n}>")
}

/// Makes the call that the user's message spells out, and answers with its result.
fn model() -> ScriptedModel {
    ScriptedModel::from_fn(|turn| {
        let last = turn.messages().last().unwrap();
        let text = last["content"].as_str().unwrap();
        if last["role"] == "tool" {
            return ScriptedReply::text(text);
        }
        let (name, arguments): (String, Value) = serde_json::from_str(text).unwrap();
        ScriptedReply::call(name, arguments)
    })
}

/// The child's work.
pub(crate) async fn serve(protocol: &str) {
    let (mut registry, address, access) = (tools::registry(), "127.0.0.1:0", Access::new());
    registry.register(LingerTool).unwrap();
    if protocol == "a2a" {
        let server = A2aServer::new(Client::new(model()), registry).with_retention(RETENTION);
        let server = server.serve(address, &access).await.unwrap();
        attend(server.url() + "/a2a");
    } else {
        let server = McpServer::new(registry).serve_http(address, &access).await.unwrap();
        attend(server.url() + "/mcp");
    }
}

/// Blocks the main thread, which is none of the runtime's workers.
fn attend(url: String) {
    Notice::Listening(url).send();
    std::io::stdin().lines().for_each(|_| Notice::Memory(Memory::now()).send());
}

/// The parent's handle on the child. Dropping it ends the child.
pub(crate) struct Server {
    pub(crate) url: String,
    pub(crate) lingering: Lingering,
    child: Child,
    notices: mpsc::UnboundedReceiver<Notice>,
}

/// Who waits to hear that a call of `linger` has begun, by the call's number.
#[derive(Clone, Default)]
pub(crate) struct Lingering(Arc<Mutex<HashMap<u64, oneshot::Sender<()>>>>);

impl Lingering {
    pub(crate) fn begun(&self, n: u64) -> oneshot::Receiver<()> {
        let (sender, receiver) = oneshot::channel();
        self.0.lock().unwrap().insert(n, sender);
        receiver
    }
}

impl Server {
    pub(crate) async fn start(protocol: &str) -> Self {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["serve", protocol]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.kill_on_drop(true).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let (lingering, (sender, mut notices)) = (Lingering::default(), mpsc::unbounded_channel());
        let listeners = lingering.clone();
        tokio::spawn(async move {
            while let Ok(Some(line)) = lines.next_line().await {
                match serde_json::from_str(&line).unwrap() {
                    Notice::Lingering(n) => {
                        let listener = listeners.0.lock().unwrap().remove(&n);
                        _ = listener.map(|listener| listener.send(()));
                    }
                    notice => _ = sender.send(notice),
                }
            }
        });
        match notices.recv().await {
            Some(Notice::Listening(url)) => Self { url, lingering, child, notices },
            other => panic!("the server did not start: {other:?}"),
        }
    }

    pub(crate) async fn memory(&mut self) -> Memory {
        self.child.stdin.as_mut().unwrap().write_all(b"\n").await.expect("the server has died");
        match self.notices.recv().await {
            Some(Notice::Memory(memory)) => memory,
            other => panic!("the server has died: {other:?}"),
        }
    }
}
