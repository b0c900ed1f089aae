//! What a host can put into a run, change in it, and get out of it.

use std::sync::atomic::{AtomicU32, Ordering};

use futures_util::StreamExt;
use modis_tools::agent::{Client, Run, RunErrorKind, ScriptedModel, Status, ToolChoice};
use modis_tools::{
    Answer, CallStatus, ContentPart, Dialect, Request, Session, ToolContext, ToolError, ToolOutput,
    ToolRegistry, tool,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::long_runs::picture;
use crate::mock::Mock;
use crate::replies::{Said, answer, two_calls};
use crate::support::{PROVIDERS, assert_contains, contents, desk, note, only_request, pay, stored};

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
struct Forecast {
    city: String,
    #[schemars(range(max = 60))]
    degrees: i32,
}

/// The request of a run that starts from plain messages, has files in its prompt and wants a type.
pub(crate) async fn hosts_request(dialect: Dialect) -> Value {
    let given = Said {
        calls: vec![("call_z", "final_answer", r#"{"city":"Oslo","degrees":"7"}"#)],
        ..Said::default()
    };
    let mock = Mock::start([two_calls(), given].map(|it| it.response(dialect, false))).await;
    let history = [
        json!({"role": "user", "content": "I am Ada."}),
        json!({"role": "assistant", "content": "Hello, Ada."}),
    ];
    let run = Run::from_messages(history)
        .follow_up("Weather?")
        .with_file(picture())
        .with_file(
            ContentPart::from_bytes("application/octet-stream", "%PDF-1.7").with_name("a.pdf"),
        )
        .with_file(ContentPart::from_bytes("text/csv", "\u{feff}by,grader\r\n").with_name("a.csv"));
    let client = mock.client(dialect, false).with_output::<Forecast>().unwrap();
    let run = client.resume(stored(&run), &desk().0).await.unwrap();
    assert_eq!(
        stored(&run).output::<Forecast>().unwrap(),
        Forecast { city: "Oslo".into(), degrees: 7 }
    );
    mock.bodies().pop().unwrap()
}

#[tokio::test]
async fn a_hosts_messages_files_and_type_work_in_every_dialect() {
    for dialect in PROVIDERS {
        let request = hosts_request(dialect).await;
        for part in [
            "Hello, Ada.",
            "UElDVFVSRQ",
            "application/pdf",
            r#"\"a.csv\">\nby,grader"#,
            "Rain in Tromsø",
        ] {
            assert_contains(&request, part);
        }
    }
}

#[tokio::test]
async fn a_message_that_the_dialect_has_no_place_for_is_named() {
    let client = Mock::start([]).await.client(Dialect::Anthropic, false);
    for message in [json!({"role": "system", "content": "Be brief."}), json!("Hello")] {
        let error = client.resume(Run::from_messages([message]), &desk().0).await.unwrap_err();
        assert_eq!(error.kind(), RunErrorKind::Setup);
        assert_contains(error, "message 0");
    }
    assert_contains(client.resume(Run::from_messages([]), &desk().0).await.unwrap_err(), "empty");
}

#[tokio::test]
async fn a_wrong_answer_is_sent_back_until_it_fits() {
    let (good, bad) =
        (json!({"city": "Oslo", "degrees": 7}), json!({"city": "Oslo", "degrees": 700}));
    let model = ScriptedModel::new()
        .says("It is mild.")
        .calls("final_answer", bad)
        .calls_together([note("a"), ("final_answer", good.clone())])
        .says(format!("```json\n{good}\n```"));
    let (client, (registry, log)) =
        (Client::new(model.clone()).with_output::<Forecast>().unwrap(), desk());
    let run = client.ask("Weather?", &registry).await.unwrap();
    assert_eq!((run.output::<Value>().unwrap(), log.all().len()), (good, 1));
    assert_contains(&model.requests()[1]["messages"][2], "by calling `final_answer`");
    assert_contains(contents(&run)[0], "degrees");
    assert_contains(contents(&run)[2], "by itself");

    let talker = Client::new(ScriptedModel::new().says("a").says("b").says("c"));
    let error =
        talker.with_output::<Forecast>().unwrap().ask("Weather?", &registry).await.unwrap_err();
    assert_contains(&error, "does not fit");
    assert_contains(error.run().output::<Forecast>().unwrap_err(), "no answer");
}

#[tokio::test]
async fn an_answer_need_not_be_an_object() {
    let none = ToolRegistry::new();
    let model = ScriptedModel::new().calls("final_answer", json!({"value": [1, "2"]})).says("[3]");
    let client = Client::new(model).with_output::<Vec<u8>>().unwrap();
    for expected in [vec![1, 2], vec![3]] {
        assert_eq!(
            client.ask("List.", &none).await.unwrap().output::<Vec<u8>>().unwrap(),
            expected
        );
    }
    let schema = json!({"type": "array", "items": {"$ref": "#/$defs/n"}, "$defs": {"n": {"type": "integer"}}});
    let model = ScriptedModel::new().says(r#"["x"]"#).says("[4]");
    let client = Client::new(model).with_output_schema(schema).unwrap();
    assert_eq!(client.ask("List.", &none).await.unwrap().text(), "[4]");
}

#[tokio::test]
async fn a_hook_changes_each_turn_and_not_the_record() {
    let (first, second) = (
        ScriptedModel::new().calls_together([note("a"), pay(5)]),
        ScriptedModel::new().says("Done."),
    );
    let other = second.clone();
    let client =
        Client::new(first.clone()).with_system_prompt("Old.").before_turn(move |mut turn| {
            let other = other.clone();
            async move {
                turn.messages_mut().insert(0, json!({"role": "user", "content": "It is Monday."}));
                let only_paying = turn.registry().subset(["pay"]).unwrap();
                match turn.number() {
                    1 => turn.with_registry(only_paying),
                    _ => turn.with_model(other).with_system_prompt("New."),
                }
            }
        });
    let (registry, log) = desk();
    let mut run = client.ask("Go.", &registry).await.unwrap();
    run.answer(&only_request(&run), Answer::accept()).unwrap();
    let run = client.resume(stored(&run), &registry).await.unwrap();

    assert_eq!(log.all(), ["pay 5"]);
    let (first, second) = (&first.requests()[0], &second.requests()[0]);
    assert_eq!((first["tools"].as_array().unwrap().len(), &first["system"]), (1, &json!("Old.")));
    assert_eq!(
        (&second["system"], &second["messages"][1]["content"]),
        (&json!("New."), &json!("Go."))
    );
    assert_eq!(run.messages()[0]["content"], "Go.");
}

#[tokio::test]
async fn a_tool_that_a_hook_took_away_does_not_run_after_a_suspension() {
    let model = ScriptedModel::new().calls_together([pay(5), note("a")]).says("Done.");
    let client = Client::new(model).before_turn(|turn| async move {
        let only_paying = turn.registry().subset(["pay"]).unwrap();
        if turn.number() == 1 { turn.with_registry(only_paying) } else { turn }
    });
    let (registry, log) = desk();
    let mut run = client.ask("Go.", &registry).await.unwrap();
    run.answer(&only_request(&run), Answer::accept()).unwrap();
    client.resume(stored(&run), &registry).await.unwrap();
    assert_eq!(log.all(), ["pay 5"]);
}

#[tokio::test]
async fn with_the_choice_of_none_no_call_runs() {
    let (model, (registry, log)) =
        (ScriptedModel::new().calls_together([note("a")]).says("Oh."), desk());
    let run =
        Client::new(model).with_tool_choice(ToolChoice::None).ask("Go.", &registry).await.unwrap();
    assert_eq!((run.results()[0].status(), log.all().len()), (CallStatus::NotStarted, 0));
}

#[tokio::test]
async fn events_come_as_a_stream_and_as_json() {
    let model =
        ScriptedModel::new().calls_together([note("a"), pay(5)]).says("Hello.").fails("down");
    let (client, (registry, _)) = (Client::new(model), desk());
    let mut events = client.ask("Go.", &registry).into_stream();
    let seen: Vec<Value> = events.by_ref().map(|event| json!(event)).collect().await;
    let kinds: Vec<_> = seen.iter().map(|event| &event["type"]).collect();
    assert_eq!(kinds, ["call_started", "call_finished", "call_started", "call_suspended"]);
    assert_eq!(
        (&seen[1]["result"]["content"], &seen[3]["request"]["kind"]),
        (&json!("noted"), &json!("approval"))
    );
    assert_eq!(events.finish().await.unwrap().status(), Status::Pending);

    let mut events = client.ask("Go.", &registry).into_stream();
    assert_eq!(json!(events.next().await), json!({"type": "text", "text": "Hello."}));
    assert_contains(client.ask("Go.", &registry).into_stream().finish().await.unwrap_err(), "down");
}

#[tokio::test]
async fn a_run_keeps_its_state_in_a_session_that_another_run_has_used() {
    /// Add to this conversation's total.
    #[tool]
    async fn add(context: &ToolContext, amount: u32) -> Result<u32, ToolError> {
        Ok(context.stored_state::<AtomicU32>("total")?.fetch_add(amount, Ordering::Relaxed)
            + amount)
    }
    let mut registry = ToolRegistry::new();
    registry.register(AddTool).unwrap();
    let add = async |run, amount: u32, session: &Session| {
        let client = Client::new(
            ScriptedModel::new().calls("add", json!({"amount": amount})).says("Added."),
        );
        client.resume(run, &registry).with_session(session).await.unwrap()
    };
    let shared = Session::new();
    let anns = add(Run::new("Add."), 1, &Session::new()).await;
    let bobs = add(Run::new("Add."), 100, &shared).await;
    assert_eq!(contents(&add(stored(&anns).follow_up("Again."), 1, &shared).await), ["2"]);
    assert_eq!(contents(&add(bobs.follow_up("Again."), 100, &shared).await), ["200"]);
    assert_eq!(shared.save_state().unwrap()["total"], 200);
}

#[tokio::test]
async fn a_run_with_json_of_any_depth_is_read_back() {
    fn deep() -> Value {
        (0..150).fold(json!(1), |inner, _| json!({"a/~b": [inner]}))
    }
    /// Return something deep, or ask with it.
    #[tool]
    async fn dig(context: &ToolContext, asks: bool) -> Result<ToolOutput, ToolError> {
        *context.stored_state::<std::sync::Mutex<Value>>("deep")?.lock().unwrap() = deep();
        if asks {
            context.ask(Request::new("question", "So?").with_data(deep()))?;
        }
        Ok(ToolOutput::text("deep").with_structured(deep()))
    }
    let mut registry = ToolRegistry::new();
    registry.register(DigTool).unwrap();
    let model = ScriptedModel::new()
        .calls("dig", json!({"asks": false}))
        .calls("dig", json!({"asks": true}));
    let run = stored(&Client::new(model).ask("Dig.", &registry).await.unwrap());
    assert_eq!(run.results()[0].structured_content(), Some(deep()));
    assert_eq!((run.requests()[0].data(), &run.saved_state()["deep"]), (Some(&deep()), &deep()));
}

#[tokio::test]
async fn a_hosts_empty_message_is_not_sent_empty() {
    for dialect in PROVIDERS {
        let mock = Mock::start([answer().response(dialect, false)]).await;
        let history = [("user", "Hello"), ("assistant", "")]
            .map(|(role, content)| json!({"role": role, "content": content}));
        let run = Run::from_messages(history).follow_up("Are you there?");
        mock.client(dialect, false).resume(run, &ToolRegistry::new()).await.unwrap();
        assert_contains(&mock.bodies()[0], "(empty)");
    }
}

#[test]
fn an_output_schema_that_would_check_nothing_is_refused() {
    let client = |schema| Client::new(ScriptedModel::new()).with_output_schema(schema);
    let wrapped = json!({"name": "forecast", "strict": true, "schema": {"type": "object"}});
    for mistake in [json!({"city": "string"}), wrapped] {
        assert_contains(client(mistake).unwrap_err(), "no `type`");
    }
    for schema in [json!({}), json!({"enum": ["yes", "no"]}), json!({"description": "Anything."})] {
        assert!(client(schema).is_ok());
    }
}
