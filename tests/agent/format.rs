//! The stored form of a run. The samples never change: every later release must resume them.

use modis_tools::agent::{Agent, Client, Limit, Run, ScriptedModel, Status};
use modis_tools::{Answer, Order, ToolRegistry};
use serde_json::{Value, json};

use crate::support::{Log, assert_contains, contents, desk};

/// The desk's tools and a sub-agent, all of whose calls may overlap.
fn office(payer: &ScriptedModel) -> (ToolRegistry, Log<String>) {
    let (mut registry, log) = desk();
    let payer =
        Agent::new("payer", "Pays.").with_tools_named(["note", "pay"]).with_model(payer.clone());
    let payer = payer.as_tool(&registry).unwrap();
    registry.set_order(Order::Concurrent).register(payer).unwrap();
    (registry, log)
}

fn sample() -> Value {
    serde_json::from_str(include_str!("run-v1.json")).unwrap()
}

#[test]
fn nothing_in_a_run_of_version_1_is_lost() {
    let run: Run = serde_json::from_value(sample()).unwrap();
    assert_eq!(json!(run), sample());
    assert_eq!((run.status(), run.turns(), run.usage().total_tokens()), (Status::Pending, 2, 330));
    assert_eq!(run.results()[0].call().arguments(), r#"{"city":"Tromsø"}"#);
}

/// The sample has a finished call, an answered question, an open approval and a paused sub-agent.
#[tokio::test]
async fn a_run_of_version_1_is_resumed_with_its_sub_agent() {
    let mut run: Run = serde_json::from_value(sample()).unwrap();
    for (request, amount) in run.requests().into_iter().zip([5, 7]) {
        assert_eq!(request.data().unwrap()["arguments"]["amount"], amount);
        run.answer(request.id(), Answer::accept()).unwrap();
    }
    let payer = ScriptedModel::new().says("Paid 7.");
    let (registry, log) = office(&payer);
    let run = Client::new(ScriptedModel::new().says("Done.")).resume(run, &registry).await.unwrap();

    assert_eq!(log.all(), ["pay 5", "pay 7", "note after"]);
    assert_eq!(contents(&run), ["Rain in Tromsø", "noted", "Me", "paid 5", "Paid 7."]);
    assert_eq!(payer.requests()[0]["messages"][0]["content"], r#"Pay "100%22" of C:\bills."#);
    assert_eq!((run.status(), run.usage().turns(), run.usage().children()), (Status::Done, 5, 1));
    assert_eq!(json!(run)["toolState"], sample()["toolState"]);
}

/// This sample has the fields that a run gains when its model is not shown all of it.
#[tokio::test]
async fn a_trimmed_run_is_shown_to_the_model_as_it_was() {
    let sample: Value = serde_json::from_str(include_str!("run-v1-trimmed.json")).unwrap();
    let run: Run = serde_json::from_value(sample.clone()).unwrap();
    assert_eq!(json!(run), sample);
    let model = ScriptedModel::new().says("Hi.");
    Client::new(model.clone()).resume(run, &ToolRegistry::new()).await.unwrap();
    let sent = model.requests()[0]["messages"].to_string();
    for part in ["I am Ada.", r"They met.\n\nRead it.", "handle r5_0", r"Hi\n</file>"] {
        assert_contains(&sent, part);
    }
    assert!(
        ["Hello, Ada.", "Pay Ann", "A page."].iter().all(|gone| !sent.contains(gone)),
        "{sent}"
    );
}

/// This sample has a host's own messages, in the pieces that very deep JSON is stored in.
#[tokio::test]
async fn a_run_that_has_not_started_is_resumed_with_the_hosts_messages() {
    let run: Run = serde_json::from_str(include_str!("run-v1-imported.json")).unwrap();
    let client = Client::new(ScriptedModel::new().says("Ada."));
    let run = client.resume(run, &ToolRegistry::new()).await.unwrap();
    let said: Vec<_> = run.messages().iter().map(|message| &message["content"]).collect();
    assert_eq!(said, ["I am Ada.", "Hello, Ada.", "Who am I?", "Ada."]);
}

#[test]
fn each_status_keeps_its_spelling() {
    let limits = [
        Limit::Turns,
        Limit::Tokens,
        Limit::ToolCalls,
        Limit::WallTime,
        Limit::Children,
        Limit::Depth,
        Limit::Output,
    ];
    assert_eq!(
        json!(limits),
        json!(["turns", "tokens", "tool_calls", "wall_time", "children", "depth", "output"])
    );
    let statuses =
        [Status::Running, Status::Done, Status::Cancelled, Status::Incomplete(Limit::Turns)];
    assert_eq!(json!(statuses), json!(["running", "done", "cancelled", {"incomplete": "turns"}]));
    assert_eq!(statuses[3].to_string(), "stopped by the limit on turns");
}

#[test]
fn another_version_is_refused_by_name() {
    let read = |value| serde_json::from_value::<Run>(value).unwrap_err();
    assert_contains(read(json!({"messages": 1, "version": 2})), "format version 2");
    assert_contains(read(json!({"hello": 1})), "not a stored run");
}

#[test]
fn debug_output_has_nothing_of_the_conversation() {
    let shown = format!("{:?}", serde_json::from_value::<Run>(sample()).unwrap());
    assert!(
        shown.contains("Pending") && !shown.contains("Tromsø") && !shown.contains("bills"),
        "{shown}"
    );
}
