//! Clients of an A2A agent. A task's message spells out one call, and its answer is that call's result.

use std::time::Duration;

use reqwest::RequestBuilder;
use serde_json::{Value, json};

use crate::clients::{Call, Client, Protocol, load, only_result, replies};
use crate::server::{RETENTION, Server};

pub(crate) async fn tasks(count: u64) {
    let mut server = Server::start("a2a").await;
    // The server keeps the sessions of up to 2,048 contexts. A task ends, waits, and is then pruned,
    // so the warm-up must last several retentions to reach the peak.
    let (warm_up, rest) = (5_000.max(count), 2 * RETENTION + Duration::from_secs(1));
    load::<Tasks>("a2a", &mut server, warm_up, count, rest).await;
}

#[derive(Default)]
struct Tasks;

fn message(id: impl ToString, text: impl ToString) -> Value {
    let parts = json!([{ "text": text.to_string() }]);
    json!({ "messageId": id.to_string(), "role": "ROLE_USER", "parts": parts })
}

fn asking_for(call: &Call) -> Value {
    message(call.n, json!([call.name, call.arguments]))
}

fn request(client: &Client, call: &Call, method: &str, message: Value) -> RequestBuilder {
    client.post(Some(call.n), method, json!({ "message": message })).header("A2A-Version", "1.0")
}

async fn task_of(client: &Client, call: &Call, message: Value) -> Value {
    only_result(request(client, call, "SendMessage", message), call.n).await["task"].take()
}

fn check(call: &Call, status: &Value, artifact: &Value) {
    let text = artifact["parts"][0]["text"].as_str().unwrap_or_default();
    let is_right = status["state"] == "TASK_STATE_COMPLETED"
        && text.contains(&call.says)
        && text.contains(" failed: ") == call.is_error;
    assert!(is_right, "`{}` should say {}, but gave {status} {artifact}", call.name, call.says);
}

async fn complete(client: &Client, call: &Call, message: Value) {
    let task = task_of(client, call, message).await;
    check(call, &task["status"], &task["artifacts"][0]);
}

async fn stream(client: &Client, call: &Call) {
    let request = request(client, call, "SendStreamingMessage", asking_for(call));
    let events = replies(request, call.n).await;
    let updates = events.iter().map(|event| &event["result"]["artifactUpdate"]);
    let wholes: Vec<_> = updates.filter(|update| update["lastChunk"] == true).collect();
    assert_eq!(wholes.len(), 1, "task {} should have one answer, but got {events:?}", call.n);
    let status = &events[events.len() - 1]["result"]["statusUpdate"]["status"];
    check(call, status, &wholes[0]["artifact"]);
}

async fn be_asked(client: &Client, call: Call) {
    let task = task_of(client, &call, asking_for(&call)).await;
    assert_eq!(task["status"]["state"], "TASK_STATE_INPUT_REQUIRED", "{task}");
    let mut answer = message(format!("yes to {}", call.n), "yes");
    answer["taskId"] = task["id"].clone();
    complete(client, &Call { says: format!("<{0}> makes {0}", call.n), ..call }, answer).await;
}

impl Protocol for Tasks {
    async fn act(&mut self, client: &mut Client) {
        match client.dice.below(100) {
            0..2 => {
                let call = client.call("linger");
                let method = client.dice.pick(&["SendMessage", "SendStreamingMessage"]);
                client
                    .vanish_during(&call, request(client, &call, method, asking_for(&call)))
                    .await;
                // Some come back, and find their task by repeating their message.
                if client.dice.below(2) == 0 {
                    complete(client, &call, asking_for(&call)).await;
                }
            }
            2..12 => {
                let call = client.call("confirm");
                be_asked(client, call).await;
            }
            12..35 => {
                let call = client.any_call();
                stream(client, &call).await;
            }
            _ => {
                let call = client.any_call();
                complete(client, &call, asking_for(&call)).await;
            }
        }
    }
}
