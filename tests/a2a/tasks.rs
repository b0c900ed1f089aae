//! A task's life as its caller sees it, on every store.

use std::sync::{Arc, Mutex};

use futures_util::future::join_all;
use modis_tools::server::Access;
use serde_json::{Value, json};

use crate::support::*;

on_every_store!(
    the_answer_is_an_artifact,
    a_context_continues_in_order,
    stored_state_follows_a_context_between_replicas,
    a_question_is_answered_on_another_replica,
    only_a_clear_yes_approves,
    a_repeated_message_starts_nothing,
    a_caller_sees_only_its_own,
    tasks_are_listed_in_pages,
    another_replica_cancels_and_follows,
    overload_is_refused,
);

async fn the_answer_is_an_artifact(storage: Storage) {
    let heard = Arc::new(Mutex::new(Vec::new()));
    let (tasks, calls) = (heard.clone(), heard.clone());
    let server = storage
        .server(&Desk::new())
        .on_task(move |task| {
            tasks.lock().unwrap().push(format!("{} {}", task.state(), task.text()))
        })
        .on_call(move |result| calls.lock().unwrap().push(result.name().to_owned()));
    let (_server, api) = start(server).await;

    let task = api.send(message("/note it's \0 $1 🦀")).await;
    assert_eq!((state(&task), answer(&task)), ("COMPLETED", "/note it's \0 $1 🦀 => note"));
    assert_eq!(api.get(&task).await, task);
    let expected = ["working ", "note", "completed /note it's \0 $1 🦀 => note"];
    eventually("the host has heard all", async || {
        (*heard.lock().unwrap() == expected).then_some(())
    })
    .await;

    let file = json!([{"raw": "UE5H", "mediaType": "image/png", "filename": "a.png"}]);
    assert_eq!(api.send(message("/draw")).await["artifacts"][1]["parts"], file);
    for (prompt, why) in [("/fail", "the model is down"), ("/panic", "panicked")] {
        let task = api.send(message(prompt)).await;
        assert!(state(&task) == "FAILED" && said(&task).contains(why), "{task}");
    }
}

async fn a_context_continues_in_order(storage: Storage) {
    let desk = Desk::new();
    let (_one, one) = start(storage.server(&desk)).await;
    let (_two, two) = start(storage.server(&desk)).await;
    let first = one.submit(message("/wait")).await;
    let dropped = two.submit(after(&first, "never mind")).await;
    let second = two.submit(after(&first, "second")).await;
    let third = one.submit(after(&first, "third")).await;
    one.cancel(&dropped).await;
    assert_eq!(answer(&two.send(message("unrelated")).await), "unrelated => ");
    assert_eq!(state(&one.get(&second).await), "SUBMITTED");

    desk.open_gate();
    assert_eq!(answer(&two.settled(&third).await), "/wait | second | third => ");
}

async fn stored_state_follows_a_context_between_replicas(storage: Storage) {
    let desk = Desk::new();
    let (_one, one) = start(storage.server(&desk)).await;
    let (_two, two) = start(storage.server(&desk)).await;
    let first = one.send(message("/tally")).await;
    two.send(after(&first, "/tally")).await;
    assert!(answer(&one.send(after(&first, "/tally")).await).ends_with("=> 3"));
}

async fn a_question_is_answered_on_another_replica(storage: Storage) {
    let desk = Desk::new();
    let (first, one) = start(storage.server(&desk)).await;
    let task = one.send(message("/note /colour /colour /login")).await;
    assert_eq!((state(&task), said(&task)), ("INPUT_REQUIRED", "Which colour?"));
    assert!(!task.to_string().contains("private"));
    drop(first);

    let (_second, two) = start(storage.server(&desk)).await;
    let red = reply_to(&task, "red");
    let asked_again = two.send(red.clone()).await;
    assert_eq!(two.send(red).await, asked_again, "a repeated answer is not the next one");

    let id = &asked_again["status"]["message"]["parts"][1]["data"]["requests"][0]["id"];
    let exact = |id: &Value| {
        with(
            reply_to(&task, ""),
            "parts",
            json!([{"data": {"id": id, "ok": true, "data": "blue"}}]),
        )
    };
    assert_eq!(
        two.error_code("SendMessage", json!({"message": exact(&json!("other"))})).await,
        -32602
    );
    let paused = two.send(exact(id)).await;
    assert_eq!(
        (state(&paused), said(&paused)),
        ("AUTH_REQUIRED", "Sign in.\nhttps://example.com/login")
    );

    let done = two.send(reply_to(&task, "done")).await;
    assert!(answer(&done).ends_with("=> note, red, blue, signed in"), "{done}");
    assert_eq!(done["history"].as_array().unwrap().len(), 7);
    assert_eq!(desk.log(), ["note"]);
    assert_eq!(
        two.error_code("SendMessage", json!({"message": reply_to(&task, "more")})).await,
        -32004
    );
}

async fn only_a_clear_yes_approves(storage: Storage) {
    let desk = Desk::new();
    let (_server, api) = start(storage.server(&desk)).await;
    let task = api.send(message("/delete")).await;
    for unclear in ["yes, but not yet", "", "why?"] {
        assert_eq!(
            api.error_code("SendMessage", json!({"message": reply_to(&task, unclear)})).await,
            -32602
        );
    }
    assert!(answer(&api.send(reply_to(&task, "No.")).await).contains("declined"));
    assert!(desk.log().is_empty());

    let task = api.send(message("/delete")).await;
    let approve =
        |_| api.request("SendMessage", json!({"message": reply_to(&task, " Yes! ")})).send();
    join_all((0..5).map(approve)).await;
    assert_eq!(answer(&api.settled(&task).await), "/delete => delete");
    assert_eq!(desk.log(), ["delete"]);
}

async fn a_repeated_message_starts_nothing(storage: Storage) {
    let desk = Desk::new();
    let replicas = [start(storage.server(&desk)).await, start(storage.server(&desk)).await];
    let message = message("/note");
    let tasks = join_all((0..10).map(|n| replicas[n % 2].1.send(message.clone()))).await;
    assert!(tasks.iter().all(|task| *task == tasks[0] && state(task) == "COMPLETED"), "{tasks:?}");
    assert_eq!(desk.log(), ["note"]);
}

async fn a_caller_sees_only_its_own(storage: Storage) {
    let access = Access::new().with_caller("sales", "token-s").with_caller("support", "token-t");
    let server = storage.server(&Desk::new()).serve("127.0.0.1:0", &access).await.unwrap();
    let (sales, support) = (Api::new(&server.url(), "token-s"), Api::new(&server.url(), "token-t"));
    let opening = with(message("/visit"), "contextId", "shared");
    let first = sales.send(opening.clone()).await;
    let task = sales.send(after(&first, "/visit /colour")).await;

    for method in ["GetTask", "CancelTask", "SubscribeToTask"] {
        assert_eq!(support.error_code(method, json!({"id": task["id"]})).await, -32001);
    }
    assert_eq!(
        support.error_code("SendMessage", json!({"message": reply_to(&task, "red")})).await,
        -32001
    );
    assert_eq!(support.call("ListTasks", json!({})).await["totalSize"], 0);
    assert_eq!(answer(&support.send(opening).await), "/visit => support 1");
    assert!(answer(&sales.send(reply_to(&task, "red")).await).ends_with("=> sales 2, red"));
}

async fn tasks_are_listed_in_pages(storage: Storage) {
    let (_server, api) = start(storage.server(&Desk::new())).await;
    let mut sent = join_all((0..6).map(|_| api.send(message("hello")))).await;
    let paused = api.send(after(&sent[0], "/colour")).await;
    sent.push(paused.clone());

    let (mut listed, mut token) = (Vec::new(), json!(""));
    for size in [3, 3, 1] {
        let page = api
            .call("ListTasks", json!({"pageSize": 3, "pageToken": token, "includeArtifacts": true}))
            .await;
        assert_eq!(
            (page["tasks"].as_array().unwrap().len(), &page["totalSize"]),
            (size, &json!(7))
        );
        listed.extend(page["tasks"].as_array().unwrap().clone());
        token = page["nextPageToken"].clone();
    }
    assert_eq!(token, "");
    assert!(sent.iter().all(|task| listed.contains(task)));
    let time = |task: &Value| {
        task["status"]["timestamp"]
            .as_str()
            .unwrap()
            .parse::<chrono::DateTime<chrono::Utc>>()
            .unwrap()
    };
    assert!(listed.iter().rev().map(time).is_sorted());

    for (filter, total) in [
        (json!({"contextId": paused["contextId"]}), 2),
        (json!({"status": "TASK_STATE_COMPLETED", "contextId": paused["contextId"]}), 1),
        (json!({"status": "TASK_STATE_REJECTED"}), 0),
        (json!({"statusTimestampAfter": listed[6]["status"]["timestamp"]}), 7),
        (json!({"statusTimestampAfter": "2999-01-01T00:00:00Z"}), 0),
    ] {
        let page = api.call("ListTasks", with(filter, "historyLength", 0)).await;
        assert_eq!(page["totalSize"], total);
        assert!(!page.to_string().contains("artifacts") && !page.to_string().contains("history"));
    }
}

async fn another_replica_cancels_and_follows(storage: Storage) {
    let desk = Desk::new();
    let (_one, one) = start(storage.server(&desk)).await;
    let (_two, two) = start(storage.server(&desk)).await;
    let task = one.submit(message("/wait /note")).await;
    desk.has_done("wait").await;
    let stream = one.request("SubscribeToTask", json!({"id": task["id"]})).send().await.unwrap();

    assert_eq!(state(&two.cancel(&task).await), "CANCELED");
    desk.has_done("stopped").await;
    let seen = events(stream).await;
    assert_eq!((state(&seen[0]["task"]), state(&seen[1]["statusUpdate"])), ("WORKING", "CANCELED"));
    assert_eq!(state(&one.cancel(&task).await), "CANCELED");

    let next = one.send(after(&task, "again")).await;
    assert_eq!(answer(&next), "/wait /note | again => ");
    assert_eq!(desk.log(), ["wait", "stopped"]);
    assert_eq!(two.error_code("CancelTask", json!({"id": next["id"]})).await, -32002);
    assert_eq!(two.error_code("SubscribeToTask", json!({"id": next["id"]})).await, -32004);
}

async fn overload_is_refused(storage: Storage) {
    let desk = Desk::new();
    let (_server, api) =
        start(storage.server(&desk).with_max_running_tasks(1).with_max_waiting_tasks(2)).await;
    let mut tasks = vec![api.submit(message("/wait")).await];
    desk.has_done("wait").await;
    tasks.extend([api.submit(message("/note")).await, api.submit(message("/note")).await]);

    let extra = message("/note");
    let refusal = api.request("SendMessage", json!({"message": extra})).send().await.unwrap();
    assert_eq!(
        (refusal.status().as_u16(), refusal.headers()["retry-after"].as_bytes()),
        (503, &b"1"[..])
    );
    assert_eq!(desk.log(), ["wait"]);

    desk.open_gate();
    for task in &tasks {
        assert_eq!(state(&api.settled(task).await), "COMPLETED");
    }
    assert_eq!(state(&api.send(extra).await), "COMPLETED");
}
