//! A script that waits for an answer goes on from its journal, and repeats nothing.

use std::sync::{Arc, Mutex};

use modis_tools::{Answer, Decision, LiveTools, Order, Pending, Request, ToolRegistry};
use modis_tools_tests::seeded;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::*;

const STEPS: &str = "console.log('begun'); await tools.note({text: 'before'});
    const paid = await tools.pay({cents: 5}); await tools.note({text: 'after'}); return paid";

#[tokio::test]
async fn an_approval_shows_the_inner_call_and_another_registry_goes_on() {
    let ((first, before), (second, after)) = (shop(), shop());
    let paused = run(&first, STEPS).await;
    let shown = &paused.metadata()["pending"];
    assert_eq!(shown["data"], json!({"tool": "pay", "arguments": {"cents": 5}}));
    assert!(!json!(paused).to_string().contains("noted before"), "the journal is in the result");

    assert_eq!(accept(&second, &paused).await.content(), "begun\n5");
    assert_eq!(before.ran(), ["note before"]);
    assert_eq!(after.ran(), ["pay 5", "note after"]);
}

#[tokio::test]
async fn an_approved_call_waits_for_a_tool_that_is_away() {
    for is_scripted in [false, true] {
        let (whole, shop) = shop();
        let asked = match is_scripted {
            true => run(&whole, STEPS).await,
            false => modis_tools_tests::call(&whole, "pay", json!({"cents": 5})).await,
        };
        let (mut registry, present) = (ToolRegistry::new(), Arc::new(Mutex::new(Vec::new())));
        let seen = present.clone();
        let live = LiveTools::new(move || seen.lock().unwrap().clone());
        registry.include(scripts()).unwrap();
        registry.follow(live.clone()).unwrap();

        let first = accept(&registry, &asked).await;
        let second = accept(&registry, &first).await;
        let [first, again] = [&first, &second].map(|it| stored(it).request().clone());
        assert!(again.prompt().starts_with("`pay` is not available now."), "{again:?}");
        assert_ne!(first.id(), again.id());
        let declined = registry.resume(&stored(&second), Answer::decline()).await;
        assert!(declined.content().contains("declined: Allow `pay`"), "{}", declined.content());
        let mut tired = second.clone();
        for _ in 2..=32 {
            tired = accept(&registry, &tired).await;
        }
        assert_fails(&tired, if is_scripted { "script_error" } else { "unknown_tool" }, &["`pay`"]);

        *present.lock().unwrap() = ["pay", "note"].map(|it| whole.get(it).unwrap().clone()).into();
        live.announce_change();
        let declined = registry.resume(&stored(&second), Answer::decline()).await;
        assert!(declined.content().contains("declined"), "{}", declined.content());
        assert!(accept(&registry, &second).await.content().ends_with('5'));
        assert_eq!(shop.ran().iter().filter(|it| it.starts_with("pay")).count(), 1);
    }
}

#[tokio::test]
async fn a_refusal_is_thrown_and_a_correction_is_told() {
    let (registry, shop) = shop();
    let pending = stored(&run(&registry, STEPS).await);
    let refused = registry.resume(&pending, Answer::decline()).await;
    assert_fails(&refused, "script_error", &["line 2 (declined)", "1. note("]);
    assert_eq!(shop.ran(), ["note before"]);

    let code = "return [await tools.pay({cents: 5}), await tools.pay({cents: 6})]";
    let pending = stored(&run(&registry, code).await);
    let second =
        registry.resume(&pending, Answer::accept().with_arguments(json!({"cents": 4}))).await;
    let expected = "The approver changed the arguments of call 1, pay, to {\"cents\":4}.\n[4,6]";
    assert_eq!(accept(&registry, &second).await.content(), expected);
}

#[tokio::test]
async fn parallel_calls_keep_their_own_answers() {
    let (mut registry, _) = shop();
    registry.set_order(Order::Concurrent);
    let script = registry.get("script.run").unwrap().clone();
    registry.replace(script.with_approval(true)).unwrap();
    let asked = run(&registry, "return Promise.all([tools.interview(), tools.interview()])").await;
    let mut result = accept(&registry, &asked).await;
    for name in ["a", "b", "c", "d"] {
        result = registry.resume(&stored(&result), Answer::accept().with_data(name)).await;
    }
    assert_eq!(result.content(), r#"[["a","b"],["c","d"]]"#);
}

#[tokio::test]
async fn a_rule_that_is_added_during_a_pause_does_not_restart_the_script() {
    let (mut registry, shop) = shop();
    let paused = run(&registry, STEPS).await;
    registry.replace(registry.get("script.run").unwrap().clone().with_approval(true)).unwrap();
    let asked_anew = accept(&registry, &paused).await;
    assert_eq!(accept(&registry, &asked_anew).await.content(), "begun\n5");
    assert_eq!(shop.ran(), ["note before", "pay 5", "note after"]);
}

#[tokio::test]
async fn the_clock_and_random_numbers_are_those_of_the_first_run() {
    let (registry, shop) = shop();
    let code =
        "const read = () => [Math.random(), Date.now(), new Date(), Date(), performance.now(),
            new (new Date().constructor)().getTime()].join();
        const first = read(); await tools.echo({value: 1});
        const text = first + read();
        await tools.note({text}); await tools.pay({cents: 1}); return 'note ' + text";
    let paused = run(&registry, code).await;
    assert_eq!(accept(&registry, &paused).await.content(), shop.ran()[0]);

    let code = "return [Math.random(), Math.random(), Date.now()]";
    let [one, other] = [run(&registry, code).await, run(&registry, code).await]
        .map(|result| serde_json::from_str::<[f64; 3]>(result.content()).unwrap());
    assert!(one[0] != one[1] && one[0] != other[0] && (0.0..1.0).contains(&one[0]));
    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_millis() as f64;
    assert!((now - 600_000.0..=now).contains(&one[2]));
}

/// The sample's script had raced two lookups, which finished in the other order, and drawn a number.
fn sample() -> Value {
    serde_json::from_str(include_str!("journal-v1.json")).unwrap()
}

#[tokio::test]
async fn a_stored_journal_of_version_1_goes_on() {
    let (registry, shop) = shop();
    let pending: Pending = serde_json::from_value(sample()).unwrap();
    let result = registry.resume(&pending, Answer::accept()).await;
    assert_eq!(result.content(), "not_found 1798703900903 1798703900908 0.09633416519500315");
    assert_eq!(shop.ran(), ["pay 20", "note done"]);
}

#[tokio::test]
async fn a_replay_that_differs_runs_nothing() {
    let (differs, damaged) = ("does not do what it did before", "its journal is damaged");
    for (place, value, words) in [
        ("/seed/0", json!(1), differs),
        ("/time", json!(1), differs),
        ("/calls/0/tool", json!("echo"), differs),
        ("/results/0/text", json!("{\"total\": 1}"), differs),
        ("/results/0/text", json!("null"), differs),
        ("/results/0/call", json!(9), damaged),
        ("/waiting", json!({}), damaged),
        ("/calls", json!(7), damaged),
        ("/version", json!(2), "format version 2"),
    ] {
        let ((registry, shop), mut pending) = (shop(), sample());
        *pending["request"]["state"]["state"].pointer_mut(place).unwrap() = value;
        let pending: Pending = serde_json::from_value(pending).unwrap();
        assert_fails(&registry.resume(&pending, Answer::accept()).await, "replay_failed", &[words]);
        assert!(shop.ran().is_empty());
    }
}

/// An expression that makes calls, and whose value depends on their results.
fn expression() -> impl Strategy<Value = String> {
    let call = prop_oneof![
        (0..120).prop_map(|id| format!(
            "tools.orders_lookup({{id: {id}}}).then(it => it.total, it => it.kind)"
        )),
        (0..100).prop_map(|n| format!("tools.note({{text: 'n{n}'}})")),
    ];
    call.prop_recursive(3, 8, 3, |inner| {
        let several = prop::collection::vec(inner.clone(), 2..4).prop_map(|all| all.join(", "));
        prop_oneof![
            several.clone().prop_map(|all| format!("Promise.all([{all}])")),
            several.prop_map(|all| format!("RACE([{all}])")),
            inner
                .clone()
                .prop_map(|it| format!("{it}.then(it => tools.note({{text: `${{it}}`}}))")),
            (inner.clone(), inner)
                .prop_map(|(a, b)| format!("(async () => [await {a}, await {b}])()")),
        ]
    })
}

/// The script's result and its calls, and how often it was stored and taken up by a new registry.
async fn outcome(code: &str, order: Order, pauses: bool) -> ((String, Vec<String>), usize) {
    let (mut result, mut ran, mut count) = (None, Vec::new(), 0);
    loop {
        let (mut registry, shop): (ToolRegistry, _) = shop();
        registry.set_order(order).before_call(move |call| async move {
            match pauses && call.name() != "script.run" {
                true => Decision::Ask(Request::approval("Go on?")),
                false => Decision::Allow,
            }
        });
        let next = match &result {
            None => run(&registry, code).await,
            Some(paused) => accept(&registry, paused).await,
        };
        ran.extend(shop.ran());
        if next.pending().is_none() {
            assert!(next.is_ok(), "{}", next.content());
            if order != Order::Sequential {
                ran.sort();
            }
            return ((next.content().to_owned(), ran), count);
        }
        (result, count) = (Some(next), count + 1);
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn pausing_at_every_call_changes_nothing(
        steps in prop::collection::vec(expression(), 1..4),
        order in prop::sample::select(&[Order::Safe, Order::Sequential, Order::Concurrent][..]),
    ) {
        let steps = steps.iter().map(|step| format!("seen.push(await {step}); console.log(seen.length);"));
        let code = format!("const seen = []; {} return seen", steps.collect::<String>());
        // Among calls that overlap, a race has no one right winner, with or without a pause.
        let code = code.replace("RACE", if order == Order::Sequential { "Promise.race" } else { "Promise.all" });
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let (straight, _) = runtime.block_on(outcome(&code, order, false));
        let (paused, pauses) = runtime.block_on(outcome(&code, order, true));
        prop_assert_eq!(pauses, straight.1.len());
        prop_assert_eq!(paused, straight);
    }
}
