//! The agent loop with a large catalogue.

use modis_tools::agent::{Client, ScriptedModel, ToolChoice};
use modis_tools::builtins::ToolSearch;
use serde_json::json;

use crate::{searchable, shop};

#[tokio::test]
async fn the_tool_list_stays_the_same_through_a_conversation() {
    let registry = searchable(shop(300), ToolSearch::new());
    let model = ScriptedModel::new()
        .calls("tools_search", json!({ "query": "money back" }))
        .calls("tools_call", json!({ "name": "orders.refund", "arguments": { "order": 7 } }))
        .says("Refunded.")
        .says("Welcome.");
    let run = Client::new(model.clone()).ask("Refund 7.", &registry).await.unwrap();
    let again = searchable(shop(300), ToolSearch::new());
    Client::new(model.clone()).resume(run.follow_up("Thanks."), &again).await.unwrap();

    let requests = model.requests();
    assert_eq!(requests[0]["tools"].as_array().unwrap().len(), 2);
    assert!(requests.iter().all(|request| request["tools"] == requests[0]["tools"]));
    assert_eq!(requests[3]["messages"][4]["content"], r#"{"order":7}"#);
}

#[tokio::test]
async fn a_tool_that_must_be_called_is_in_view() {
    let model = ScriptedModel::new().says("No.");
    let client = Client::new(model.clone()).with_tool_choice(ToolChoice::Tool("tianqi".into()));
    client.ask("Weather?", &searchable(shop(300), ToolSearch::new())).await.unwrap();
    assert_eq!(model.requests()[0]["tools"][2]["function"]["name"], "tianqi");
}
