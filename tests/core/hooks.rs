//! Hooks around a call.

use modis_tools::{Answer, CallStatus, Decision, ErrorKind, Request, ToolRegistry};
use modis_tools_tests::call;
use serde_json::json;

use crate::{accepted, echo, holding, kind, refused, run};

fn counter() -> ToolRegistry {
    holding(echo(json!({ "properties": { "n": { "type": "integer", "maximum": 50 } } })))
}

#[tokio::test]
async fn hooks_see_repaired_arguments_and_each_others_rewrites() {
    let mut registry = counter();
    registry
        .before_call(|call| async move {
            Decision::Rewrite(json!({ "n": call.arguments()["n"].as_i64().unwrap() * 2 }))
        })
        .before_call(|call| async move {
            match call.arguments()["n"].as_i64().unwrap() {
                20 => Decision::Deny(format!("{} is not for twenties", call.name())),
                40 => Decision::Ask(Request::approval("Forty?")),
                _ => Decision::Allow,
            }
        });
    assert_eq!(accepted(&registry, r#"{"N":"4"}"#), json!({ "n": 8 }));
    refused(&registry, r#"{"n":30}"#, &["at most 50, got 60"]);

    let denied = run(&registry, r#"{"n":10}"#);
    assert_eq!(
        (denied.status(), denied.content()),
        (CallStatus::Denied, "Tool echo failed: echo is not for twenties")
    );
    let asked = run(&registry, r#"{"n":20}"#);
    assert_eq!(
        registry.resume(asked.pending().unwrap(), Answer::accept()).await.content(),
        r#"{"n":40}"#
    );
}

#[tokio::test(start_paused = true)]
async fn a_broken_hook_fails_closed() {
    let mut panicking = counter();
    panicking.before_call(|_| async { panic!("broken") });
    let mut hanging = counter();
    hanging.before_call(|_| std::future::pending());
    for registry in [panicking, hanging] {
        assert_eq!(kind(&call(&registry, "echo", "{}").await), Some(ErrorKind::NotStarted));
    }
    let mut panicking = counter();
    panicking.after_call(|_| async { panic!("broken") });
    let mut hanging = counter();
    hanging.after_call(|_| std::future::pending());
    for registry in [panicking, hanging] {
        let result = call(&registry, "echo", r#"{"n":42}"#).await;
        assert!(
            result.status() == CallStatus::Interrupted && !json!(result).to_string().contains("42")
        );
    }
}

#[test]
fn a_hook_after_a_call_can_redact_all_of_it() {
    let mut registry = counter();
    registry.after_call(|result| async {
        let redacted = result.content().replace("42", "**");
        result.with_content(redacted).with_metadata("seen", true)
    });
    for arguments in [r#"{"n":42}"#, r#"{"n":4242}"#] {
        let wire = json!(run(&registry, arguments));
        assert!(wire["metadata"]["seen"] == true && !wire.to_string().contains("42"), "{wire}");
    }
}
