//! Messages that could be taken for what their sender did not mean.

use serde_json::{Value, json};

use crate::support::*;

on_every_store!(a_reused_message_id_is_refused, a_yes_needs_its_task);

fn with_data(message: Value, data: Value) -> Value {
    with(message, "parts", json!([{"data": data}]))
}

async fn a_reused_message_id_is_refused(storage: Storage) {
    let desk = Desk::new();
    let (_server, api) = start(storage.server(&desk)).await;
    let opening = message("/colour /delete");
    let task = api.send(opening.clone()).await;
    let red = reply_to(&task, "red");
    api.send(red.clone()).await;
    for reused in [
        with(message("/note"), "messageId", &opening["messageId"]),
        with(opening.clone(), "contextId", "another"),
        with(reply_to(&task, "yes"), "messageId", &opening["messageId"]),
        with(reply_to(&task, "yes"), "messageId", &red["messageId"]),
    ] {
        assert!(api.refusal(reused).await.contains("a different message"));
    }
    assert!(desk.log().is_empty());
    assert_eq!(api.send(with(opening, "contextId", &task["contextId"])).await["id"], task["id"]);

    let numbers: Vec<_> = (1..200).map(|n| 1e-30 / f64::from(n)).collect();
    let numbers = with_data(message(""), json!(numbers));
    assert_eq!(api.send(numbers.clone()).await["id"], api.send(numbers).await["id"]);
}

async fn a_yes_needs_its_task(storage: Storage) {
    let (_server, api) = start(storage.server(&Desk::new())).await;
    let task = api.send(message("/delete")).await;
    for word in ["Yes.", "no"] {
        assert!(api.refusal(after(&task, word)).await.contains(task["id"].as_str().unwrap()));
    }
    assert_eq!(answer(&api.send(reply_to(&task, "yes")).await), "/delete => delete");
    assert_eq!(answer(&api.send(after(&task, "ok")).await), "/delete | ok => ");
}

#[tokio::test]
async fn an_approval_shows_its_call_as_text() {
    let (_server, api) = start(server(&Desk::new())).await;
    let task = api.send(message("/delete")).await;
    let [_, call, "Answer yes or no."] = said(&task).lines().collect::<Vec<_>>()[..] else {
        panic!("{task}")
    };
    let call: Value = serde_json::from_str(call).unwrap();
    assert_eq!(call, json!({"tool": "delete", "arguments": {}}));
}

#[tokio::test]
async fn a_faulty_refusal_grants_nothing() {
    let (_server, api) = start(server(&Desk::new())).await;
    let task = api.send(message("/login")).await;
    let id = &task["status"]["message"]["parts"][1]["data"]["requests"][0]["id"];
    for data in [
        json!({"id": id, "ok": "false"}),
        json!({"id": id, "approved": false}),
        json!({"ok": 0}),
        json!({"id": 5, "ok": true}),
    ] {
        assert!(api.refusal(with_data(reply_to(&task, ""), data)).await.contains("malformed"));
    }
    for text in ["no thanks", "No, later"] {
        assert!(api.refusal(reply_to(&task, text)).await.contains("yes or no"));
    }
    assert_eq!(answer(&api.send(reply_to(&task, "now it is done")).await), "/login => signed in");
}

#[tokio::test]
async fn a_form_may_have_an_ok_of_its_own() {
    let (_server, api) = start(server(&Desk::new())).await;
    let task = api.send(message("/colour")).await;
    let form = json!({"colour": "red", "ok": false});
    let done = api.send(with_data(reply_to(&task, ""), form.clone())).await;
    assert_eq!(answer(&done), format!("/colour => {form}"));
}
