//! `around_call`: what a wrapper can do, and what holds whatever it does.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use modis_tools::{Answer, AnyTool, CallStatus, Decision, ErrorKind, Request, Session, ToolCall};
use modis_tools::{ToolContext, ToolOutput, ToolRegistry, ToolResult, tool};
use modis_tools_tests::call;

use crate::{holding, kind};

/// Fail, hang or ask on the first run, and succeed after that.
#[tool(name = "flaky.work")]
async fn flaky(context: &ToolContext, first: &str) -> anyhow::Result<usize> {
    let run = context.state::<AtomicUsize>().fetch_add(1, SeqCst) + 1;
    match first {
        "ask" => drop(context.ask(Request::approval("Go on?"))?),
        "fail" if run == 1 => anyhow::bail!("not yet"),
        "hang" if run == 1 => std::future::pending().await,
        _ => {}
    }
    Ok(run)
}

async fn work(registry: &ToolRegistry, first: &str) -> ToolResult {
    call(registry, "flaky.work", format!(r#"{{"first":"{first}"}}"#)).await
}

fn runs(registry: &ToolRegistry) -> usize {
    registry.session().state::<AtomicUsize>().load(SeqCst)
}

fn retrying(mut registry: ToolRegistry) -> ToolRegistry {
    registry.around_call(|call, next| async move {
        let result = next.run(call.clone()).await;
        if result.is_ok() { result } else { next.run(call).await }
    });
    registry
}

#[tokio::test(start_paused = true)]
async fn a_retry_has_a_time_limit_of_its_own() {
    for first in ["fail", "hang"] {
        assert_eq!(work(&retrying(holding(FlakyTool)), first).await.content(), "2");
    }
}

#[tokio::test]
async fn a_retry_asks_nobody_twice() {
    let registry = retrying(holding(AnyTool::new(FlakyTool).with_approval(true)));
    let asked = work(&registry, "fail").await;
    assert_eq!(runs(&registry), 0);
    assert_eq!(registry.resume(asked.pending().unwrap(), Answer::accept()).await.content(), "2");

    let registry = retrying(holding(FlakyTool));
    let asked = work(&registry, "ask").await;
    assert_eq!((asked.status(), runs(&registry)), (CallStatus::Suspended, 1));
    let declined = registry.resume(asked.pending().unwrap(), Answer::decline()).await;
    assert_eq!(kind(&declined), Some(ErrorKind::Declined));
}

#[tokio::test]
async fn a_cached_result_answers_its_own_call_and_gets_past_no_hook() {
    let (mut registry, cache) = (holding(FlakyTool), Arc::new(tokio::sync::OnceCell::new()));
    registry.around_call(move |call, next| {
        let cache = cache.clone();
        async move { cache.get_or_init(|| next.run(call)).await.clone() }
    });
    registry.before_call(|call| async move {
        if call.id() == "3" { Decision::Deny("No.".into()) } else { Decision::Allow }
    });
    let calls = [("1", "flaky.work"), ("2", "flaky_work"), ("3", "flaky.work")]
        .map(|(id, name)| ToolCall::new(id, name, r#"{"first":""}"#));
    let results = registry.execute_tool_calls(&calls).await;
    assert_eq!(results[1].call(), &calls[1]);
    assert_eq!((results[1].name(), results[1].content()), ("flaky.work", "1"));
    assert_eq!(results[2].status(), CallStatus::Denied);
}

#[tokio::test]
async fn wrappers_nest_in_order_and_cannot_hide_a_suspension() {
    let (mut registry, log) = (holding(FlakyTool), Arc::new(Mutex::new(Vec::new())));
    for name in ["outer", "inner"] {
        let log = log.clone();
        registry.around_call(move |call, next| {
            log.lock().unwrap().push(name);
            async move {
                next.run(call.clone()).await;
                ToolResult::new(&call, Ok(ToolOutput::text(name)))
            }
        });
    }
    assert_eq!(work(&registry, "").await.content(), "outer");
    assert_eq!(*log.lock().unwrap(), ["outer", "inner"]);
    assert!(work(&registry, "ask").await.pending().is_some());
}

#[tokio::test(start_paused = true)]
async fn a_broken_wrapper_still_gives_one_result() {
    let mut panicking = holding(FlakyTool);
    panicking.around_call(|_, _| async { panic!("broken") });
    assert_eq!(kind(&work(&panicking, "").await), Some(ErrorKind::Panic));

    let mut early = holding(FlakyTool);
    early.around_call(|_, _| std::future::pending());
    assert_eq!(kind(&work(&early, "").await), Some(ErrorKind::NotStarted));

    let mut late = holding(FlakyTool);
    late.around_call(|call, next| async move {
        next.run(call).await;
        std::future::pending().await
    });
    assert_eq!(kind(&work(&late, "").await), Some(ErrorKind::Timeout));
}

#[tokio::test(start_paused = true)]
async fn a_cancelled_call_is_not_run_again_and_may_have_had_effects() {
    let (registry, session) = (retrying(holding(FlakyTool)), Session::new());
    let hanging = ToolCall::new("1", "flaky.work", r#"{"first":"hang"}"#);
    let (result, ()) = tokio::join!(registry.execute_tool_call_with(&hanging, &session), async {
        tokio::time::sleep(Duration::from_secs(1)).await;
        session.cancel();
    });
    assert_eq!(kind(&result), Some(ErrorKind::Cancelled));
    assert_eq!(session.state::<AtomicUsize>().load(SeqCst), 1);
}
