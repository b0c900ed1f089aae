//! Limits, for one run and across a team. The clock is paused, so no test waits.

use std::time::Duration;

use modis_tools::agent::{Agent, Budget, Client, Limit, Run, ScriptedModel, ScriptedReply, Status};
use modis_tools::{Answer, DynamicTool, ToolRegistry};
use serde_json::json;

use crate::support::{Log, assert_contains, contents, desk, note, only_request, pay, stored, task};

/// Calls `note` twice on every turn, for 100 tokens.
fn endless() -> ScriptedModel {
    ScriptedModel::from_fn(|_| ScriptedReply::calls([note("a"), note("b")]).with_tokens(90, 10))
}

/// Makes these calls, and then answers.
fn once(calls: Vec<(&'static str, serde_json::Value)>) -> ScriptedModel {
    ScriptedModel::from_fn(move |turn| match turn.messages().len() {
        1 => ScriptedReply::calls(calls.clone()).with_tokens(90, 10),
        _ => ScriptedReply::text("Done.").with_tokens(90, 10),
    })
}

#[tokio::test]
async fn each_limit_ends_a_run_by_name_and_a_larger_budget_resumes_it() {
    let cases = [
        (Budget::new(), Limit::Turns, 30, 60),
        (Budget::new().with_max_turns(2), Limit::Turns, 2, 4),
        (Budget::new().with_max_tokens(250), Limit::Tokens, 3, 6),
        (Budget::new().with_max_tool_calls(3), Limit::ToolCalls, 2, 3),
        (Budget::new().with_max_wall_time(Duration::ZERO), Limit::WallTime, 0, 0),
    ];
    for (budget, limit, turns, calls) in cases {
        let (registry, log) = desk();
        let run = Client::new(endless()).with_budget(budget).ask("Go.", &registry).await.unwrap();
        assert_eq!(
            (run.status(), run.turns(), log.all().len()),
            (Status::Incomplete(limit), turns, calls)
        );
        assert_eq!(run.messages().len() as u64, 1 + 3 * turns);

        let larger = Client::new(endless()).with_budget(Budget::new().with_max_turns(turns + 1));
        assert_eq!(larger.resume(stored(&run), &registry).await.unwrap().turns(), turns + 1);
    }
}

#[tokio::test(start_paused = true)]
async fn wall_time_stops_a_childs_tool_and_does_not_count_suspension() {
    let model =
        ScriptedModel::new().calls_together([pay(1), task("clerk")]).calls("hang", json!({}));
    let lead = Agent::new("lead", "")
        .with_tools_named(["pay"])
        .with_team([Agent::new("clerk", "").with_tools_named(["hang"])]);
    let lead = lead
        .with_model(model)
        .with_budget(Budget::new().with_max_wall_time(Duration::from_secs(9)));
    let (registry, log) = desk();
    let mut run = lead.run("Go.", &registry).await.unwrap();
    tokio::time::sleep(Duration::from_secs(3600)).await;
    run.answer(&only_request(&run), Answer::accept()).unwrap();

    let run = lead.resume(run, &registry).await.unwrap();
    assert_eq!(
        (run.status(), run.usage().wall_time().as_secs()),
        (Status::Incomplete(Limit::WallTime), 9)
    );
    assert_eq!(log.all(), ["pay 1", "hang was cancelled"]);
}

/// A lead, three managers at once, and three workers at once under each. Their one tool takes a
/// second. Gives the run, the calls of that tool, and the most that were under way together.
async fn run_company(budget: Budget, worker_model: ScriptedModel) -> (Run, usize, i32) {
    let changes = Log::new();
    let log = changes.clone();
    let slow = DynamicTool::new("note", "", json!({"type": "object"}), move |_, _| {
        let log = log.clone();
        async move {
            log.push(1);
            tokio::time::sleep(Duration::from_secs(1)).await;
            log.push(-1);
            Ok(())
        }
    });
    let worker = Agent::new("worker", "").with_tool(slow.unwrap()).with_model(worker_model);
    let manager =
        Agent::new("manager", "").with_team([worker]).with_model(once(vec![task("worker"); 3]));
    let lead =
        Agent::new("lead", "").with_team([manager]).with_model(once(vec![task("manager"); 3]));
    let run = lead.with_budget(budget).run("Go.", &ToolRegistry::new()).await.unwrap();
    let at_once = changes.all().into_iter().scan(0, |sum, change| {
        *sum += change;
        Some(*sum)
    });
    (run, changes.all().len() / 2, at_once.max().unwrap_or(0))
}

#[tokio::test(start_paused = true)]
async fn children_that_run_at_once_share_every_ancestors_budget() {
    let (run, _, at_once) = run_company(Budget::new().with_max_turns(25), endless()).await;
    assert_eq!(
        (run.status(), run.usage().turns(), at_once),
        (Status::Incomplete(Limit::Turns), 25, 8)
    );

    let roomy = Budget::new().with_max_turns(1000);
    let (run, calls, _) = run_company(roomy.with_max_tool_calls(29), endless()).await;
    assert_eq!((run.usage().tool_calls(), calls), (29, 29 - 3 - 9));

    let (run, _, _) = run_company(roomy.with_max_tokens(1500), endless()).await;
    assert_eq!(
        (run.status(), run.usage().total_tokens()),
        (Status::Incomplete(Limit::Tokens), 1500)
    );
}

#[tokio::test(start_paused = true)]
async fn concurrency_holds_across_levels_and_never_deadlocks() {
    for (most, expected) in [(0, 1), (1, 1), (2, 2), (4, 4), (100, 9)] {
        let budget = Budget::new().with_max_concurrent(most);
        let (run, calls, at_once) = run_company(budget, once(vec![note("a")])).await;
        assert_eq!((run.status(), calls, at_once), (Status::Done, 9, expected));
    }
}

#[tokio::test(start_paused = true)]
async fn children_and_depth_are_counted_from_every_ancestor() {
    let worker = || once(vec![note("a")]);
    let (run, _, _) = run_company(Budget::new().with_max_children(5), worker()).await;
    assert_eq!((run.status(), run.usage().children()), (Status::Done, 5));

    let (run, calls, _) = run_company(Budget::new().with_max_depth(1), worker()).await;
    assert_eq!((run.usage().children(), calls), (3, 0));

    let (run, _, _) = run_company(Budget::new().with_max_depth(0), worker()).await;
    assert_contains(contents(&run)[0], "`manager` was stopped by the limit on the depth");
}

#[tokio::test]
async fn a_childs_own_limit_stops_only_the_child() {
    let clerk = Agent::new("clerk", "").with_tools_named(["note"]).with_model(endless());
    let clerk = clerk.with_budget(Budget::new().with_max_turns(2));
    let lead = Agent::new("lead", "").with_team([clerk]).with_model(once(vec![task("clerk")]));
    let run = lead.run("Go.", &desk().0).await.unwrap();
    assert_eq!((run.status(), run.turns(), run.usage().turns()), (Status::Done, 2, 4));
    assert_eq!(run.results()[0].error().unwrap().details().unwrap()["limit"], "turns");
}

#[tokio::test]
async fn a_limit_on_tokens_holds_with_a_server_that_reports_none() {
    let client = Client::new(ScriptedModel::from_fn(|_| ScriptedReply::calls([note("a")])));
    let limited = client.clone().with_budget(Budget::new().with_max_tokens(2_000));
    let run = limited.ask("Go.", &desk().0).await.unwrap();
    assert_eq!(run.status(), Status::Incomplete(Limit::Tokens));
    assert_eq!(client.ask("Go.", &desk().0).await.unwrap().usage().total_tokens(), 0);
}
