//! What an approver is asked, and how they correct it.

use std::net::Ipv4Addr;

use modis_tools::{Answer, CallStatus, Decision, ErrorKind, Request, ToolContext, ToolRegistry};
use modis_tools::{ToolResult, tool};
use modis_tools_tests::call;
use serde_json::{Value, json};

use crate::{holding, kind};

/// Block an address.
#[tool(requires_approval)]
async fn block(address: Ipv4Addr) -> Vec<String> {
    vec![address.to_string()]
}

/// Pay.
#[tool]
fn pay(cents: u8) -> u8 {
    cents
}

/// Delete a project.
#[tool]
async fn delete(context: &ToolContext, name: &str) -> anyhow::Result<String> {
    context.ask(Request::approval(format!("Delete {name}?")))?;
    Ok(format!("{name} is gone"))
}

async fn correct(registry: &ToolRegistry, asked: &ToolResult, arguments: Value) -> ToolResult {
    let answer = serde_json::from_value(json!({ "ok": true, "arguments": arguments })).unwrap();
    assert_eq!(answer, Answer::accept().with_arguments(arguments));
    registry.resume(asked.pending().unwrap(), answer).await
}

#[tokio::test]
async fn nobody_is_asked_about_a_call_that_its_types_refuse() {
    let mut registry = holding(BlockTool);
    let banana = json!({ "address": "banana" });
    assert_eq!(kind(&call(&registry, "block", &banana).await), Some(ErrorKind::InvalidArguments));
    registry.before_call(|_| async { Decision::Ask(Request::approval("Sure?")) });
    assert_eq!(kind(&call(&registry, "block", &banana).await), Some(ErrorKind::InvalidArguments));
}

#[tokio::test]
async fn corrected_arguments_are_checked_and_run_and_the_model_is_told() {
    let registry = holding(BlockTool);
    let asked = call(&registry, "block", json!({ "address": "10.0.0.1" })).await;
    let result = correct(&registry, &asked, json!({ "address": "10.0.0.2" })).await;
    assert_eq!(
        result.content(),
        "The approver changed the arguments to {\"address\":\"10.0.0.2\"}.\n[\"10.0.0.2\"]"
    );
    assert_eq!(result.structured_content(), Some(json!(["10.0.0.2"])));
    assert_eq!(result.call(), asked.call());

    let refused = correct(&registry, &asked, json!({ "address": "banana" })).await;
    assert_eq!(kind(&refused), Some(ErrorKind::InvalidArguments));
    assert!(refused.content().starts_with("The approver changed"));
}

#[test]
fn a_correction_is_never_lost_in_json() {
    let read = serde_json::from_value::<Answer>;
    let error = read(json!({ "ok": true, "args": {} })).unwrap_err();
    assert!(error.to_string().contains("`arguments`"), "{error}");
    assert_eq!(read(json!({ "id": "1:1", "ok": true })).unwrap(), Answer::accept());
    let emptied = Answer::accept().with_arguments(Value::Null);
    assert_eq!(read(json!(emptied)).unwrap().arguments(), Some(&json!({})));
}

#[tokio::test]
async fn hooks_judge_a_correction_and_only_other_approvers_are_asked_again() {
    let mut registry = holding(PayTool);
    registry.before_call(|call| async move {
        match call.arguments()["cents"].as_u64().unwrap() {
            200.. => Decision::Deny("Too much.".into()),
            100.. => Decision::Ask(Request::approval("Manager?")),
            _ => Decision::Allow,
        }
    });
    registry.before_call(|call| async move {
        Decision::Ask(Request::approval(format!("Pay {}?", call.arguments()["cents"])))
    });
    let asked = call(&registry, "pay", json!({ "cents": 5 })).await;
    let paid = correct(&registry, &asked, json!({ "cents": 6 })).await;
    assert_eq!(paid.structured_content(), Some(json!(6)));
    assert_eq!(
        correct(&registry, &asked, json!({ "cents": 250 })).await.status(),
        CallStatus::Denied
    );

    let raised = correct(&registry, &asked, json!({ "cents": 150 })).await;
    assert_eq!(raised.pending().unwrap().request().prompt(), "Manager?");
    let paid = registry.resume(raised.pending().unwrap(), Answer::accept()).await;
    assert_eq!(paid.structured_content(), Some(json!(150)));
}

#[tokio::test]
async fn correcting_a_tools_own_request_never_runs_the_old_arguments() {
    let registry = holding(DeleteTool);
    let asked = call(&registry, "delete", json!({ "name": "live" })).await;
    let declined = registry.resume(asked.pending().unwrap(), Answer::decline()).await;
    assert!(declined.content().ends_with("Delete live? The user said no."));
    let again = correct(&registry, &asked, json!({ "name": "test" })).await;
    assert_eq!(again.pending().unwrap().request().prompt(), "Delete test?");
    let result = registry.resume(again.pending().unwrap(), Answer::accept()).await;
    assert!(result.content().ends_with("\ntest is gone"), "{}", result.content());
}

#[tokio::test]
async fn a_correction_that_a_relay_cannot_pass_on_is_a_refusal() {
    /// Relay another system's request.
    #[tool]
    async fn relay(context: &ToolContext) -> anyhow::Result<Value> {
        if let Some((_, answer)) = context.take_answer() {
            return Ok(json!(answer));
        }
        context.ask(Request::approval("Pay 5?").with_state("task-1".into()))?;
        Ok(Value::Null)
    }
    let registry = holding(RelayTool);
    let asked = call(&registry, "relay", "{}").await;
    let relayed =
        correct(&registry, &asked, json!({ "cents": 4 })).await.structured_content().unwrap();
    assert_eq!(relayed["ok"], false);
    assert!(relayed["data"].as_str().unwrap().ends_with(r#"{"cents":4}"#));
}

#[cfg(feature = "agent")]
#[tokio::test]
async fn a_correction_reaches_a_sub_agents_call() {
    use modis_tools::agent::{Agent, ScriptedModel};

    let script =
        ScriptedModel::new().calls("block", json!({ "address": "10.0.0.1" })).says("Done.");
    let guard =
        Agent::new("guard", "Blocks.").with_model(script.clone()).with_tools_named(["block"]);
    let registry = holding(guard.as_tool(&holding(BlockTool)).unwrap());
    let asked = call(&registry, "guard", json!({ "prompt": "Go." })).await;
    assert_eq!(
        correct(&registry, &asked, json!({ "address": "10.0.0.2" })).await.content(),
        "Done."
    );
    let told = script.requests().last().unwrap().to_string();
    assert!(told.contains("The approver changed") && told.contains("10.0.0.2"), "{told}");
}
