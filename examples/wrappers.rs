//! An audit log, a cache, a retry and a rate limit, each as an `around_call` wrapper.
//!
//! The first one added is the outermost: here a cached result is logged, and each retry waits its turn.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use modis_tools::{CallStatus, Session, ToolCall, ToolRegistry, ToolResult, tool};
use tokio::time::{MissedTickBehavior, interval, sleep};

fn audit(registry: &mut ToolRegistry) {
    registry.around_call(|call, next| async move {
        let result = next.run(call.clone()).await;
        println!("{} {} {}: {}", call.id(), call.name(), call.arguments(), result.status());
        result
    });
}

/// The cache is the session's, so one user never gets another's result.
fn cache(registry: &mut ToolRegistry) {
    #[derive(Default)]
    struct Cache(Mutex<HashMap<String, ToolResult>>);

    registry.around_call(|call, next| async move {
        let cache = call.context().state::<Cache>();
        let key = format!("{} {}", call.name(), call.arguments());
        if let Some(result) = cache.0.lock().unwrap().get(&key) {
            return result.clone();
        }
        let result = next.run(call.clone()).await;
        if result.is_ok() && call.definition().is_read_only() {
            cache.0.lock().unwrap().insert(key, result.clone());
        }
        result
    });
}

fn retry(registry: &mut ToolRegistry) {
    registry.around_call(|call, next| async move {
        let is_safe = call.definition().is_read_only() || call.definition().is_idempotent();
        for pause in [10, 100] {
            match next.run(call.clone()).await {
                result if !is_safe || result.status() != CallStatus::Failed => return result,
                _ => sleep(Duration::from_millis(pause)).await,
            }
        }
        next.run(call).await
    });
}

fn limit_rate(registry: &mut ToolRegistry, period: Duration) {
    let mut turns = interval(period);
    turns.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let turns = Arc::new(tokio::sync::Mutex::new(turns));
    registry.around_call(move |call, next| {
        let turns = turns.clone();
        async move {
            turns.lock().await.tick().await;
            next.run(call).await
        }
    });
}

static REQUESTS: AtomicU32 = AtomicU32::new(0);

/// Get a price from a service that fails the first time.
#[tool(read_only)]
async fn price(product: &str) -> Result<String, &'static str> {
    match REQUESTS.fetch_add(1, Ordering::Relaxed) {
        0 => Err("the service is busy"),
        _ => Ok(format!("{product} costs 4.50")),
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut registry = ToolRegistry::new();
    registry.register(PriceTool)?;
    audit(&mut registry);
    cache(&mut registry);
    retry(&mut registry);
    limit_rate(&mut registry, Duration::from_millis(20));

    let session = Session::new();
    for id in ["call_1", "call_2"] {
        let call = ToolCall::new(id, "price", r#"{"product": "tea"}"#);
        let result = registry.execute_tool_call_with(&call, &session).await;
        assert_eq!(result.content(), "tea costs 4.50");
    }
    // A failure, its retry, and nothing for the second call.
    assert_eq!(REQUESTS.load(Ordering::Relaxed), 2);
    Ok(())
}

#[test]
fn it_runs() {
    main().unwrap();
}
