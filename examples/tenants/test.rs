//! Runs the service twice on one folder, as a restart would.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

struct Service {
    child: Child,
    url: String,
}

impl Service {
    fn start(folder: &Path) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tenants"));
        command.arg(folder).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut service = Self { child: command.spawn().unwrap(), url: String::new() };
        BufReader::new(service.child.stdout.take().unwrap()).read_line(&mut service.url).unwrap();
        service
    }

    async fn post(&self, key: &str, path: &str, body: Value) -> (u16, Value) {
        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        let request = client.post(format!("{}{path}", self.url.trim())).bearer_auth(key);
        let response = request.json(&body).send().await.unwrap();
        (response.status().as_u16(), response.json().await.unwrap_or_default())
    }

    fn log(mut self) -> String {
        let (mut stderr, mut log) = (self.child.stderr.take().unwrap(), String::new());
        drop(self);
        stderr.read_to_string(&mut log).unwrap();
        log
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

#[tokio::test]
async fn an_approval_outlives_a_restart_and_is_its_tenants_alone() {
    let folder = tempfile::tempdir().unwrap();
    let call =
        json!({ "id": "1", "function": { "name": "refund", "arguments": { "order": "A-17" } } });
    let service = Service::start(folder.path());
    assert_eq!(service.post("no-key", "/calls", call.clone()).await.0, 401);
    let (_, waiting) = service.post("north-key", "/calls", call).await;
    let path = format!("/approvals/{}", waiting["approval"].as_str().unwrap());
    drop(service);

    let service = Service::start(folder.path());
    let answer = json!({ "ok": true, "arguments": { "order": "A-18" } });
    assert_eq!(service.post("south-key", &path, answer.clone()).await.0, 404);
    let (_, done) = service.post("north-key", &path, answer.clone()).await;
    assert_eq!(done["result"]["structuredContent"], "north refunded A-18");
    assert_eq!(service.post("north-key", &path, answer).await.0, 404);

    let log = service.log();
    assert!(log.contains(r#"audit: north ran refund {"order":"A-18"}: succeeded"#), "{log}");
    assert!(log.contains("execute_tool refund"), "{log}");
}
