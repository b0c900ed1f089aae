//! Order, time limits, cancellation, panics and sessions. Time is tokio's paused clock.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use modis_tools::CallStatus::{Failed, Interrupted, NotStarted, Succeeded};
use modis_tools::{CallStatus, ErrorKind, Order, Progress, Session, ToolCall, ToolContext};
use modis_tools::{ToolRegistry, ToolResult, tool, tool_group};
use modis_tools_tests::call;
use serde_json::json;
use tokio::time::sleep;

use crate::{echo, holding, kind, run};

#[derive(Default)]
struct Lab {
    log: Mutex<String>,
    release: Mutex<Option<mpsc::Receiver<()>>>,
}

#[tool_group]
impl Lab {
    async fn work(&self, context: &ToolContext) {
        *self.log.lock().unwrap() += &format!("({}", context.call_id());
        sleep(Duration::from_secs(1)).await;
        *self.log.lock().unwrap() += &format!("{})", context.call_id());
    }

    /// Read for a second.
    #[tool(read_only)]
    async fn read(&self, context: &ToolContext) {
        self.work(context).await;
    }

    /// Write for a second.
    #[tool]
    async fn write(&self, context: &ToolContext) {
        self.work(context).await;
    }

    /// Never end.
    #[tool(timeout = "5m")]
    async fn hang() {
        std::future::pending().await
    }

    /// End when told to.
    #[tool]
    async fn polite(context: &ToolContext) -> &'static str {
        context.cancelled().await;
        "half done"
    }

    /// Block a thread until released.
    #[tool(timeout = "20ms")]
    fn block(&self) {
        let _ = self.release.lock().unwrap().take().unwrap().recv();
    }

    /// Panic at once.
    #[tool]
    async fn panic_now() {
        panic!("now");
    }

    /// Panic after waiting.
    #[tool]
    async fn panic_later() {
        tokio::task::yield_now().await;
        panic!("later {}", 1 + 1);
    }

    /// Panic on a thread.
    #[tool]
    fn panic_plain() {
        std::panic::panic_any(7);
    }

    /// Fail.
    #[tool]
    async fn fail() -> std::io::Result<()> {
        Err(std::io::ErrorKind::NotFound.into())
    }
}

fn lab() -> (Arc<Lab>, ToolRegistry) {
    let (lab, mut registry) = (Arc::new(Lab::default()), ToolRegistry::new());
    registry.include(lab.clone()).unwrap();
    (lab, registry)
}

fn calls(names: &str) -> Vec<ToolCall> {
    names
        .split(' ')
        .zip('a'..)
        .map(|(name, id)| ToolCall::new(id.to_string(), name, "{}"))
        .collect()
}

fn statuses(results: &[ToolResult]) -> Vec<CallStatus> {
    results.iter().map(ToolResult::status).collect()
}

#[tokio::test(start_paused = true)]
async fn calls_overlap_as_the_order_and_the_cap_allow() {
    let cases = [
        (Order::Safe, 16, "(a(ba)b)(cc)(dd)"),
        (Order::Sequential, 16, "(aa)(bb)(cc)(dd)"),
        (Order::Concurrent, 16, "(a(b(c(da)b)c)d)"),
        (Order::Concurrent, 3, "(a(b(ca)b)c)(dd)"),
    ];
    for (order, cap, expected) in cases {
        let (lab, mut registry) = lab();
        registry.set_order(order).set_max_concurrency(cap);
        let results = registry.execute_tool_calls(&calls("read read write read")).await;
        assert_eq!(*lab.log.lock().unwrap(), expected);
        assert_eq!(results.iter().map(|result| result.call().id()).collect::<String>(), "abcd");
    }
}

#[tokio::test(start_paused = true)]
async fn a_timeout_interrupts_one_call_and_the_batch_goes_on() {
    let results = lab().1.execute_tool_calls(&calls("hang polite write")).await;
    assert_eq!(statuses(&results), [Interrupted, Interrupted, Succeeded]);
    assert_eq!(kind(&results[0]), Some(ErrorKind::Timeout));
    assert!(results[0].content().contains("after 300s and may have had effects"));
    assert!(
        results[1]
            .content()
            .ends_with("after 120s and may have had effects. Output so far:\nhalf done")
    );
}

#[tokio::test]
async fn nothing_writes_beside_a_thread_that_timed_out() {
    let (lab, mut registry) = lab();
    let (release, receiver) = mpsc::channel();
    *lab.release.lock().unwrap() = Some(receiver);
    registry.register(echo(json!({}))).unwrap();
    let results = registry.execute_tool_calls(&calls("block echo read")).await;
    drop(release);
    assert_eq!(statuses(&results), [Interrupted, NotStarted, Succeeded]);
    assert!(results[1].content().contains("still running"));
}

#[tokio::test(start_paused = true)]
async fn cancellation_tells_interrupted_from_never_started() {
    for first in ["hang", "polite"] {
        let (registry, calls) = (lab().1, calls(&format!("write {first} write")));
        let run = registry.session().child();
        let (results, ()) = tokio::join!(registry.execute_tool_calls_with(&calls, &run), async {
            sleep(Duration::from_secs(2)).await;
            run.cancel();
        });
        assert_eq!(statuses(&results), [Succeeded, Interrupted, NotStarted]);
        assert_eq!(kind(&results[1]), Some(ErrorKind::Cancelled));
        assert_eq!(results[1].content().contains("half done"), first == "polite");
        assert!(call(&registry, "write", "{}").await.is_ok());
    }
}

#[test]
fn cancellation_reaches_a_grandchild_whose_parent_is_gone() {
    let session = Session::new();
    let grandchild = session.child().fork();
    session.cancel();
    assert!(grandchild.is_cancelled() && session.child().is_cancelled());
}

#[tokio::test]
async fn a_plain_function_hears_that_its_call_was_dropped() {
    /// Spin until cancelled.
    #[tool]
    fn spin(context: &ToolContext) {
        let events = context.value::<tokio::sync::mpsc::UnboundedSender<&str>>().unwrap();
        events.send("started").unwrap();
        while !context.is_cancelled() {
            std::thread::yield_now();
        }
        events.send("stopped").unwrap();
    }
    let (registry, (sender, mut events)) =
        (holding(SpinTool), tokio::sync::mpsc::unbounded_channel::<&str>());
    registry.session().insert(sender);
    tokio::select! {
        _ = call(&registry, "spin", "{}") => unreachable!(),
        event = events.recv() => assert_eq!(event, Some("started")),
    }
    assert_eq!(events.recv().await, Some("stopped"));
}

#[tokio::test]
async fn panics_are_contained() {
    let results =
        lab().1.execute_tool_calls(&calls("panic_now panic_later panic_plain fail")).await;
    assert_eq!(statuses(&results), [Interrupted, Interrupted, Interrupted, Failed]);
    assert!(results[1].content().ends_with("It panicked: later 2"));
}

#[tokio::test(start_paused = true)]
async fn try_variants_give_the_original_error_and_stop() {
    use std::error::Error;
    let registry = lab().1;
    let error = registry.try_execute_tool_call(&calls("fail")[0]).await.unwrap_err();
    assert_eq!(
        error.source().unwrap().downcast_ref::<std::io::Error>().unwrap().kind(),
        std::io::ErrorKind::NotFound
    );
    let error = registry.try_execute_tool_calls(&calls("write fail write")).await.unwrap_err();
    assert_eq!(statuses(error.results()), [Succeeded, Failed, NotStarted]);
    assert_eq!(registry.try_execute_tool_calls(&calls("write read")).await.unwrap().len(), 2);
}

#[test]
fn calls_run_without_a_runtime_inside_one_and_in_one_without_timers() {
    let (mut registry, calls) = (lab().1, calls("polite"));
    registry.set_timeout(Duration::from_millis(1));
    let untimed = tokio::runtime::Builder::new_current_thread().build().unwrap();
    for results in [
        registry.execute_tool_calls_blocking(&calls),
        untimed.block_on(async { registry.execute_tool_calls_blocking(&calls) }),
        untimed.block_on(registry.execute_tool_calls(&calls)),
    ] {
        assert_eq!(kind(&results[0]), Some(ErrorKind::Timeout));
    }
}

#[test]
fn long_text_loses_its_middle_and_says_so() {
    let mut registry = holding(echo(json!({})));
    registry.set_max_content_bytes(100);
    let arguments = json!({ "a": format!("start{}end", "é".repeat(500)) });
    let result = run(&registry, &arguments);
    let (content, omitted) = (result.content(), &result.metadata()["omittedBytes"]);
    assert!(
        content.len() <= 100
            && content.starts_with(r#"{"a":"start"#)
            && content.ends_with(r#"end"}"#)
    );
    assert!(content.contains(&format!("{omitted} of 1016 bytes left out")), "{content}");
    assert_eq!(result.structured_content(), Some(arguments));
}

#[tokio::test]
async fn sessions_keep_values_state_and_progress_apart() {
    struct User(&'static str);
    /// Count visits.
    #[tool]
    async fn visit(context: &ToolContext) -> String {
        context.progress(Progress::new(1).with_total(2));
        let visits = context.state::<AtomicU32>().fetch_add(1, Ordering::Relaxed);
        format!("{} {visits}", context.value::<User>().map_or("nobody", |user| user.0))
    }
    let (registry, call, session) = (holding(VisitTool), &calls("visit")[0], Session::new());
    let (sender, reports) = mpsc::channel();
    session.insert(User("admin"));
    session.on_progress(move |call, progress| {
        sender.send((call.id().to_owned(), progress.total())).unwrap()
    });
    let cases = [
        (&session, "admin 0"),
        (&session.child(), "admin 1"),
        (&session.fork(), "admin 0"),
        (registry.session(), "nobody 0"),
    ];
    for (session, expected) in cases {
        assert_eq!(registry.execute_tool_call_with(call, session).await.content(), expected);
    }
    assert_eq!(reports.try_iter().collect::<Vec<_>>(), vec![("a".to_owned(), Some(2.0)); 3]);
}

#[test]
fn a_tool_that_stops_early_without_ever_waiting_is_no_success() {
    /// Scan until cancelled.
    #[tool]
    async fn scan(context: &ToolContext) -> &'static str {
        context.session().cancel();
        if context.is_cancelled() { "half" } else { "all" }
    }
    let result = crate::run(&crate::holding(ScanTool), "{}");
    assert_eq!(result.status(), CallStatus::Interrupted);
    assert!(result.content().ends_with("Output so far:\nhalf"), "{}", result.content());
}
