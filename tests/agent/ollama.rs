//! The real Ollama, which never refuses a request that is too long.

use std::process::{Child, Command, Stdio};

use modis_tools::ToolRegistry;
use modis_tools::agent::{Client, Event, Model, Provider, Run};
use serde_json::json;
use tokio::net::{TcpListener, TcpStream};

use crate::support::Log;

/// Its usual port, on a loopback address that leaves a developer's own Ollama alone.
const ADDRESS: &str = "127.0.114.34:11434";
const WINDOW: u64 = 256;

struct Server(Child);

/// Only a server that ends by itself takes its model's process with it.
impl Drop for Server {
    fn drop(&mut self) {
        _ = Command::new("sh").arg("-c").arg(format!("kill {}", self.0.id())).status();
        _ = self.0.wait();
    }
}

async fn serve(home: &std::path::Path) -> Server {
    drop(TcpListener::bind(ADDRESS).await.expect("another server has the address"));
    let peers = concat!(env!("CARGO_MANIFEST_DIR"), "/../.peers/model");
    let ollama = |arguments: &[&str]| {
        let mut command = Command::new(format!("{peers}/ollama/bin/ollama"));
        command.args(arguments).env_clear().env("HOME", home).current_dir(home);
        command.env("OLLAMA_HOST", ADDRESS).env("OLLAMA_CONTEXT_LENGTH", WINDOW.to_string());
        command.env("OLLAMA_NO_CLOUD", "1").stdout(Stdio::null()).stderr(Stdio::null());
        command
    };
    let server = Server(ollama(&["serve"]).spawn().unwrap());
    for _ in 0..600 {
        if TcpStream::connect(ADDRESS).await.is_ok() {
            break;
        }
        tokio::time::sleep(std::time::Duration::from_millis(100)).await;
    }
    let recipe = format!("FROM {peers}/model.gguf\nPARAMETER num_thread 1");
    std::fs::write(home.join("Modelfile"), recipe).unwrap();
    assert!(ollama(&["create", "small"]).status().unwrap().success());
    server
}

/// The same server on a port that says nothing about it.
async fn on_another_port() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap().to_string();
    tokio::spawn(async move {
        while let Ok((mut near, _)) = listener.accept().await {
            let mut far = TcpStream::connect(ADDRESS).await.unwrap();
            tokio::spawn(async move { tokio::io::copy_bidirectional(&mut near, &mut far).await });
        }
    });
    address
}

fn small(address: &str) -> Provider {
    let provider = Provider::for_model("small").with_base_url(format!("http://{address}"));
    provider.with_api_key("").with_max_output_tokens(2)
}

#[tokio::test]
#[ignore = "needs a real model"]
async fn a_real_server_that_cuts_silently_is_asked_for_its_window() {
    let (home, registry) = (tempfile::tempdir().unwrap(), ToolRegistry::new());
    let _server = serve(home.path()).await;

    let turn = |role| json!({"role": role, "content": "Snow fell on the quiet town. ".repeat(4)});
    let history = Run::from_messages(["user", "assistant"].repeat(8).into_iter().map(turn));
    let (client, events) = (Client::new(small(ADDRESS)), Log::new());
    let resuming = client.resume(history.follow_up("Say hello."), &registry);
    let trimmed = resuming.on_event(events.recorder()).await;

    let (other, pasted) = (small(&on_another_port().await), "Snow fell. ".repeat(200));
    let (client, streamed) = (Client::new(other.clone()), Log::new());
    let cut = client.ask(pasted, &registry).on_event(streamed.recorder()).await;

    assert!(!trimmed.unwrap().text().is_empty());
    assert!(events.all().iter().any(|event| matches!(event, Event::Trimmed { .. })));
    assert!(cut.unwrap_err().to_string().contains("context window of 256 tokens"));
    assert_eq!(other.context_window(), Some(WINDOW));
}
