//! Asking a person, and going on with the answer.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, SystemTime};

use modis_tools::{
    Answer, CallStatus, ErrorKind, Pending, Request, Session, ToolCall, ToolContext, ToolError,
    tool,
};
use modis_tools_tests::call;
use serde_json::{Value, json};

use crate::{echo, holding, kind, run};

/// Sign in, then ask for a name.
#[tool]
fn enrol(context: &ToolContext) -> anyhow::Result<Value> {
    context.ask(Request::authorization("https://example.com/login", "Sign in."))?;
    let name = context
        .ask(Request::new("input", "Name?"))
        .map_err(|error| anyhow::anyhow!("wrapped {error}"))?;
    Ok(name.data().cloned().into())
}

fn stored(pending: &Pending) -> Pending {
    serde_json::from_str(&json!(pending).to_string()).unwrap()
}

#[tokio::test]
async fn a_call_resumes_in_other_registries_through_several_requests() {
    let first = call(&holding(EnrolTool), "enrol", "{}").await;
    assert_eq!(first.status(), CallStatus::Suspended);
    let request = json!({ "id": "call_1:1", "kind": "authorization", "prompt": "Sign in.", "url": "https://example.com/login" });
    assert_eq!(first.metadata()["pending"], request);

    let second = holding(EnrolTool)
        .resume(&stored(first.pending().unwrap()), Answer::accept().with_data("token"))
        .await;
    assert_eq!(second.pending().unwrap().request().prompt(), "Name?");
    assert!(!format!("{} {second:?}", json!(second)).contains("token"));
    let done = holding(EnrolTool)
        .resume(&stored(second.pending().unwrap()), Answer::accept().with_data("Shop"))
        .await;
    assert_eq!(done.content(), "Shop");
}

#[tokio::test]
async fn version_1_of_a_stored_call_resumes_and_a_newer_one_is_refused() {
    let text = include_str!("pending-v1.json");
    let done = holding(EnrolTool)
        .resume(&serde_json::from_str(text).unwrap(), Answer::accept().with_data("Shop"))
        .await;
    assert_eq!(done.content(), "Shop");
    let error =
        serde_json::from_str::<Pending>(&text.replace(r#""version": 1"#, r#""version": 2"#))
            .unwrap_err();
    assert!(error.to_string().contains("format version 2"), "{error}");
}

#[tokio::test]
async fn an_approval_counts_once_for_its_own_call_and_session() {
    let registry = holding(echo(json!({})).with_approval(true));
    let pending = run(&registry, r#"{"n":1}"#).pending().unwrap().clone();
    assert_eq!(
        pending.request().data().unwrap(),
        &json!({ "tool": "echo", "arguments": { "n": 1 } })
    );

    registry.session().answer(&pending, Answer::accept());
    assert!(run(&registry, r#"{"n":2}"#).pending().is_some());
    assert!(
        registry.execute_tool_call_with(pending.call(), &Session::new()).await.pending().is_some()
    );
    assert!(run(&registry, r#"{"n":1}"#).is_ok());
    assert!(run(&registry, r#"{"n":1}"#).pending().is_some());

    let declined = registry.resume(&pending, Answer::decline().with_data("Later.")).await;
    assert_eq!(
        (declined.status(), declined.content()),
        (CallStatus::Denied, "Tool echo failed: declined: Allow `echo` to run? They said: Later.")
    );
}

#[tokio::test]
async fn a_tool_may_go_on_after_a_refusal_but_cannot_hide_a_suspension() {
    /// Ask, and ignore the outcome.
    #[tool]
    async fn shrug(context: &ToolContext) -> bool {
        context.ask(Request::approval("May I?")).is_ok()
    }
    let registry = holding(ShrugTool);
    let pending = run(&registry, "{}").pending().unwrap().clone();
    assert_eq!(registry.resume(&pending, Answer::decline()).await.content(), "false");
}

#[tokio::test]
async fn later_calls_wait_for_a_suspended_one() {
    let mut registry = holding(echo(json!({})));
    registry.register(echo(json!({})).renamed("guarded").with_approval(true)).unwrap();
    let calls = [("1", "echo"), ("2", "guarded"), ("3", "echo")]
        .map(|(id, name)| ToolCall::new(id, name, "{}"));
    let results = registry.execute_tool_calls(&calls).await;
    assert_eq!(
        results.iter().map(kind).collect::<Vec<_>>(),
        [None, Some(ErrorKind::Suspended), Some(ErrorKind::NotStarted)]
    );
    registry.session().answer(results[1].pending().unwrap(), Answer::accept());
    assert!(registry.execute_tool_calls(&calls[1..]).await.iter().all(|result| result.is_ok()));
}

#[tokio::test(start_paused = true)]
async fn a_late_answer_and_an_endless_wait_both_expire() {
    /// Ask with a deadline.
    #[tool]
    async fn hurry(context: &ToolContext, seconds: u64) -> Result<(), ToolError> {
        context.ask(
            Request::approval("Quick?")
                .with_expiry(SystemTime::now() + Duration::from_secs(seconds)),
        )?;
        Ok(())
    }
    let mut registry = holding(HurryTool);
    let pending = run(&registry, r#"{"seconds":0}"#).pending().unwrap().clone();
    assert!(
        registry.resume(&pending, Answer::accept()).await.content().ends_with("expired: Quick?")
    );
    registry.wait_for(|_| std::future::pending());
    assert!(
        call(&registry, "hurry", r#"{"seconds":600}"#).await.content().ends_with("expired: Quick?")
    );
}

#[test]
fn a_handler_answers_in_place_but_not_for_ever() {
    /// Ask something new each time.
    #[tool]
    async fn fickle(context: &ToolContext) -> Result<(), ToolError> {
        let run = context.state::<AtomicU32>().fetch_add(1, Ordering::Relaxed);
        context.ask(Request::approval(format!("Run {run}?")))?;
        Ok(())
    }
    let answer = |request: Request| async move { Answer::accept().with_data(request.id()) };
    assert_eq!(run(holding(EnrolTool).wait_for(answer), "{}").content(), "call_1:2");
    assert!(
        run(holding(FickleTool).wait_for(answer), "{}")
            .content()
            .contains("unresolved after 32 answers")
    );
}

#[tokio::test]
async fn a_relay_stores_only_its_newest_state() {
    /// Suspend again and again.
    #[tool]
    async fn relay(context: &ToolContext) -> Result<(), ToolError> {
        context.take_answer();
        context.ask(Request::new("input", "Next?").with_state(json!("a long transcript")))?;
        Ok(())
    }
    let mut result = run(&holding(RelayTool), "{}");
    for _ in 0..3 {
        let pending = stored(result.pending().unwrap());
        assert_eq!(json!(pending).to_string().matches("a long transcript").count(), 1);
        result = holding(RelayTool).resume(&pending, Answer::accept()).await;
    }
}

#[tokio::test]
async fn a_relay_goes_on_from_its_stored_state() {
    /// Suspend with state.
    #[tool]
    async fn relay(context: &ToolContext) -> Result<Value, ToolError> {
        if let Some((request, answer)) = context.take_answer() {
            return Ok(json!([request.state(), answer.refusal()]));
        }
        context.ask(Request::new("input", "Next?").with_state(json!("step 3")))?;
        unreachable!()
    }
    let result = run(&holding(RelayTool), "{}");
    assert!(!json!(result).to_string().contains("step 3"));
    let done =
        holding(RelayTool).resume(&stored(result.pending().unwrap()), Answer::decline()).await;
    assert_eq!(done.structured_content(), Some(json!(["step 3", "declined"])));
}

#[test]
fn a_request_shows_what_is_approved_and_never_its_state() {
    let data = json!({ "tool": "bash", "arguments": { "command": "ls" } });
    let request = Request::approval("Run?\u{1b}[2J").with_data(data).with_state(json!("hunter2"));
    assert_eq!(request.to_string(), "Run?\\u{1b}[2J\n{\n  \"command\": \"ls\"\n}");
    assert!(!format!("{request:?}").contains("hunter2"));
}
