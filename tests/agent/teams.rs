//! Agents, their tools, and delegation.

use std::sync::atomic::{AtomicU32, Ordering};

use modis_tools::agent::{Agent, Client, Event, ScriptedModel, Status};
use modis_tools::{Answer, Decision, Request, Session, Tool, ToolContext, ToolRegistry, tool};
use serde_json::{Value, json};

use crate::support::{Log, assert_contains, contents, desk, note, only_request, pay, stored, task};

/// Count the calls in this conversation.
#[tool]
async fn count(context: &ToolContext) -> u32 {
    context.state::<AtomicU32>().fetch_add(1, Ordering::SeqCst) + 1
}

fn offered(request: &Value) -> Vec<&str> {
    let tools = request["tools"].as_array().unwrap();
    tools.iter().map(|tool| tool["function"]["name"].as_str().unwrap()).collect()
}

#[tokio::test]
async fn each_agent_has_its_own_soul_and_only_its_own_tools() {
    let model = ScriptedModel::new()
        .calls_together([task("clerk")])
        .calls_together([note("not mine"), task("clerk"), ("count", json!({}))])
        .says("Counted.")
        .says("All done.");
    let clerk =
        Agent::new("clerk", "Counts things.").with_tools_named(["weather.*"]).with_tool(CountTool);
    let lead = Agent::new("lead", "Leads.")
        .with_tools_named(["note"])
        .with_soul("Lead well.")
        .with_team([clerk]);
    let ((registry, log), events) = (desk(), Log::new());
    let run = lead
        .with_model(model.clone())
        .run("Go.", &registry)
        .on_event(events.recorder())
        .await
        .unwrap();

    assert_eq!((run.text(), contents(&run), log.all().len()), ("All done.", vec!["Counted."], 0));
    let requests = model.requests();
    assert_eq!(
        (offered(&requests[0]), offered(&requests[1])),
        (vec!["note", "task"], vec!["weather_now", "count"])
    );
    assert_eq!(requests[0]["system"], "Lead well.");
    assert_contains(&requests[0]["tools"][1], "clerk: Counts things.");
    assert_contains(&requests[1]["system"], "Counts things.");
    assert_eq!(requests[1]["messages"], json!([{"role": "user", "content": "Do your part."}]));
    assert_contains(&requests[2]["messages"][2], "no tool called `note`");
    assert_contains(&requests[2]["messages"][3], "no tool called `task`");

    let is_clerks_answer = |event: &Event| match event {
        Event::Delegated { agent, event, .. } => {
            agent == "clerk" && matches!(&**event, Event::Text(text) if text == "Counted.")
        }
        _ => false,
    };
    assert!(events.all().iter().any(is_clerks_answer));
}

#[tokio::test]
async fn the_registrys_hooks_cover_every_agents_tools() {
    let mut registry = ToolRegistry::new();
    registry.before_call(|call| async move {
        if call.name() == "count" { Decision::Deny("No counting.".into()) } else { Decision::Allow }
    });
    let model = ScriptedModel::new()
        .calls_together([task("clerk")])
        .calls("count", json!({}))
        .says("Oh.")
        .says("Oh.");
    let lead = Agent::new("lead", "").with_team([Agent::new("clerk", "").with_tool(CountTool)]);
    lead.with_model(model.clone()).run("Go.", &registry).await.unwrap();
    assert_contains(&model.requests()[2]["messages"][2], "No counting.");
}

#[tokio::test]
async fn a_grandchilds_requests_rise_to_the_top_and_resume_in_place() {
    let model = ScriptedModel::new()
        .calls_together([task("middle")])
        .calls_together([task("payer")])
        .calls_together([note("once"), pay(1), pay(2)])
        .says("Paid one.")
        .says("Relayed.")
        .says("Done.");
    let payer = Agent::new("payer", "").with_tools_named(["note", "pay"]);
    let lead = Agent::new("lead", "")
        .with_model(model.clone())
        .with_team([Agent::new("middle", "").with_team([payer])]);
    let (registry, log) = desk();

    let mut run = lead.run("Go.", &registry).await.unwrap();
    for (amount, answer) in [(1, Answer::accept()), (2, Answer::decline())] {
        assert_eq!(run.requests()[0].data().unwrap()["arguments"]["amount"], amount);
        run.answer(&only_request(&run), answer).unwrap();
        run = lead.resume(stored(&run), &registry).await.unwrap();
    }
    assert_eq!((run.status(), run.text()), (Status::Done, "Done."));
    assert_eq!(log.all(), ["note once", "pay 1"]);
    assert_contains(&model.requests()[3]["messages"][4], "declined");
    assert_eq!((run.usage().turns(), run.usage().tool_calls(), run.usage().children()), (6, 5, 2));
}

#[tokio::test]
async fn a_delegation_that_needs_approval_itself_keeps_the_childs_state() {
    let (mut registry, _) = desk();
    registry.before_call(|call| async move {
        if call.name() == "task" {
            Decision::Ask(Request::approval("Delegate?"))
        } else {
            Decision::Allow
        }
    });
    let count = || ("count", json!({}));
    let model = ScriptedModel::new().calls_together([task("payer")]).calls_together([
        count(),
        pay(1),
        count(),
    ]);
    let payer = Agent::new("payer", "").with_tools_named(["pay"]).with_tool(CountTool);
    let lead = Agent::new("lead", "")
        .with_model(model.clone().says("Paid.").says("Done."))
        .with_team([payer]);

    let mut run = lead.run("Go.", &registry).await.unwrap();
    for prompt in ["Delegate?", "Allow `pay` to run?"] {
        assert_eq!(run.requests()[0].prompt(), prompt);
        run.answer(&only_request(&run), Answer::accept()).unwrap();
        run = lead.resume(run, &registry).await.unwrap();
    }
    assert_eq!(
        (run.text(), &model.requests()[2]["messages"][4]["content"]),
        ("Done.", &json!("2"))
    );
}

#[tokio::test]
async fn an_agent_is_a_tool_of_any_registry() {
    let (tools, log) = desk();
    let payer = Agent::new("payer", "Pays.").with_tools_named(["pay"]);
    let tool = payer
        .with_model(ScriptedModel::new().calls_together([pay(3)]).says("Paid."))
        .as_tool(&tools)
        .unwrap();
    assert_eq!(
        (tool.definition().description(), tool.definition().is_read_only()),
        ("Pays.", false)
    );
    let mut registry = ToolRegistry::new();
    registry.wait_for(|_| async { Answer::accept() }).register(tool).unwrap();

    let client =
        Client::new(ScriptedModel::new().calls("payer", json!({"prompt": "Pay 3."})).says("Done."));
    let run = client.ask("Go.", &registry).await.unwrap();
    assert_eq!(
        (contents(&run), log.all(), run.usage().turns()),
        (vec!["Paid."], vec!["pay 3".into()], 4)
    );
}

#[tokio::test]
async fn a_childs_failure_is_its_calls_result() {
    let model =
        ScriptedModel::new().calls_together([task("clerk")]).fails("No credit.").says("Sorry.");
    let lead = Agent::new("lead", "").with_model(model).with_team([Agent::new("clerk", "")]);
    let run = lead.run("Go.", &ToolRegistry::new()).await.unwrap();
    assert_eq!((run.text(), contents(&run)), ("Sorry.", vec!["Tool task failed: No credit."]));
}

#[tokio::test(start_paused = true)]
async fn cancelling_the_lead_reaches_a_childs_tool() {
    let model = ScriptedModel::new().calls_together([task("clerk")]).calls("hang", json!({}));
    let lead = Agent::new("lead", "")
        .with_model(model)
        .with_team([Agent::new("clerk", "").with_tools_named(["hang"])]);
    let ((registry, log), session) = (desk(), Session::new());
    let running = tokio::spawn(lead.run("Go.", &registry).with_session(&session).into_future());
    tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    session.cancel();
    assert_eq!(running.await.unwrap().unwrap().status(), Status::Cancelled);
    assert_eq!(log.all(), ["hang was cancelled"]);
}

#[tokio::test]
async fn a_team_that_cannot_be_put_together_says_why() {
    let lead = || Agent::new("lead", "").with_model(ScriptedModel::new());
    let clerk = || Agent::new("clerk", "");
    let cases = [
        (clerk(), "agent `clerk` has no model"),
        (
            lead().with_team([clerk().with_tools_named(["notes"])]),
            "agent `clerk`: no tool matches `notes`",
        ),
        (lead().with_team([clerk(), clerk()]), "two members called `clerk`"),
        (lead().with_tool(CountTool).with_tool(CountTool), "`count` is already registered"),
    ];
    for (agent, cause) in cases {
        assert_contains(agent.run("Go.", &desk().0).await.unwrap_err(), cause);
    }
}

#[tokio::test]
async fn the_nearest_handler_answers_an_agents_requests() {
    let paying = |name: &str, amount| {
        let model = ScriptedModel::new().calls_together([pay(amount)]).says("Done.");
        Agent::new(name, "").with_tools_named(["pay"]).with_model(model)
    };
    let strict = paying("strict", 1).wait_for(|_| async { Answer::decline() });
    let model = ScriptedModel::new().calls_together([task("strict"), task("plain")]).says("Done.");
    let lead = Agent::new("lead", "").with_model(model).with_team([strict, paying("plain", 2)]);
    let (mut registry, log) = desk();
    registry.wait_for(|_| async { Answer::decline() });
    let run = lead.wait_for(|_| async { Answer::accept() }).run("Go.", &registry).await.unwrap();
    assert_eq!((run.status(), log.all()), (Status::Done, vec!["pay 2".into()]));
}
