//! The browsers of a served agent, whose conversations outlast their tasks.

use std::time::Duration;

use modis_tools::ToolRegistry;
use modis_tools::a2a::A2aServer;
use modis_tools::agent::{Client, ScriptedModel, ScriptedReply};
use modis_tools::builtins::browser_group;
use modis_tools::server::Access;
use modis_tools_tests::http_client;
use serde_json::{Value, json};

use crate::{assert_has, browser, shop};

#[tokio::test]
async fn a_finished_task_gives_its_browser_to_one_that_needs_it() {
    let site = shop::start().await;
    // It fetches the URL that it is sent, or else reads the open page, and answers with the result.
    let model = ScriptedModel::from_fn(|turn| {
        let last = turn.messages().last().unwrap();
        match last["content"].as_str().unwrap() {
            result if last["role"] == "tool" => ScriptedReply::text(result),
            "again" => ScriptedReply::call("browser_get_content", json!({})),
            url => ScriptedReply::call("browser_fetch", json!({ "url": url })),
        }
    });
    let mut tools = ToolRegistry::new();
    tools.set_timeout(Duration::from_secs(600));
    tools.include(browser_group(browser().with_max_instances(2))).unwrap();
    let agent = A2aServer::new(Client::new(model), tools);
    let server = agent.serve("127.0.0.1:0", &Access::new()).await.unwrap();
    let send = async |context: &str, text: &str| {
        let id = format!("{context} {text}");
        let message = json!({"messageId": id, "contextId": context, "role": "ROLE_USER", "parts": [{"text": text}]});
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": {"message": message}});
        let request = http_client().post(server.url() + "/a2a").header("A2A-Version", "1.0");
        let response: Value = request.json(&body).send().await.unwrap().json().await.unwrap();
        response["result"]["task"]["artifacts"].to_string()
    };

    for context in ["first", "second", "third"] {
        assert_has(send(context, &site).await, "in stock");
    }
    assert_has(send("first", "again").await, "another conversation needed one");
    assert_has(send("second", "again").await, "in stock");
}
