//! The two tools, in a registry of the host's own.

use std::sync::{Arc, Mutex};

use modis_tools::builtins::ToolSearch;
use modis_tools::{Answer, Decision, ErrorKind, LiveTools};
use modis_tools_tests::call;
use serde_json::json;

use crate::{found, hits, offered, own, searchable, shop, tool};

#[tokio::test]
async fn a_tool_is_found_by_any_of_its_words_in_any_form() {
    let registry = searchable(shop(200), ToolSearch::new());
    let cases = [
        ("I want my money back, please", "orders.refund"),
        ("translation", "translateText"),
        ("tranlsate", "translateText"),
        ("http route", "listHTTPRoutes"),
        ("send it by dhl", "shipping.book"),
        ("sensor 117", "sensors.read_117"),
        ("明天北京天气怎么样", "tianqi"),
        ("买一张去上海的火车票", "huoche"),
        ("票", "huoche"),
    ];
    for (query, name) in cases {
        assert_eq!(found(&registry, query).await[0], name, "{query}");
    }
    for query in ["", "the", "zzz", "\u{0}🦀"] {
        assert_eq!(found(&registry, query).await, [""; 0], "{query}");
    }
    assert!(!found(&registry, "tools.search").await.contains(&"tools.search".to_owned()));
}

#[tokio::test]
async fn a_name_comes_before_better_words() {
    let mut tools = shop(0);
    tools.push(tool("loud", &"orders refund status ".repeat(9), json!({})));
    tools.push(tool("a", "", json!({})));
    let registry = searchable(tools, ToolSearch::new());
    for name in ["orders.refund", "orders_refund", "`Orders.Refund`", "select:orders_refund"] {
        assert_eq!(found(&registry, name).await[0], "orders.refund");
    }
    assert_eq!(found(&registry, "refund_status").await[0], "orders.refund_status");
    assert_eq!(found(&registry, "a").await, ["a"]);
    let both = found(&registry, "shipping.book, orders.refund").await;
    assert_eq!(both[..2], ["orders.refund", "shipping.book"]);
}

#[tokio::test]
async fn hits_have_their_schemas_as_far_as_there_is_room() {
    let big = |n| {
        tool(&format!("report_{n}"), "Report.", json!({ "a": { "title": "x".repeat(60_000) } }))
    };
    let registry =
        searchable(shop(60).into_iter().chain((0..3).map(big)).collect(), ToolSearch::new());
    let refund = hits(&registry, json!({ "query": "money", "limit": 1 })).await;
    assert_eq!(refund[0]["parameters"], *registry.definitions()[0].parameters());
    assert_eq!(found(&registry, "sensor").await.len(), 5);
    assert_eq!(hits(&registry, json!({ "query": "sensor", "limit": 50 })).await.len(), 50);
    assert!(!call(&registry, "tools.search", json!({ "query": "a", "limit": 51 })).await.is_ok());

    let reports = hits(&registry, json!({ "query": "report", "limit": 3 })).await;
    assert_eq!(
        Vec::from_iter(reports.iter().map(|hit| hit["parameters"].is_object())),
        [true, false, false]
    );
    assert!(
        hits(&registry, json!({ "query": reports[2]["name"] })).await[0]["parameters"].is_object()
    );
}

#[tokio::test]
async fn a_found_tool_is_called_under_its_own_name_and_rules() {
    let mut tools = shop(200);
    tools[0] = tools[0].clone().with_approval(true);
    let (mut registry, seen) =
        (searchable(tools, ToolSearch::new()), Arc::new(Mutex::new(Vec::new())));
    let names = seen.clone();
    registry.before_call(move |call| {
        names.lock().unwrap().push(call.name().to_owned());
        async { Decision::Allow }
    });
    let refund = |order| json!({ "name": "orders.refund", "arguments": { "order": order } });
    assert!(call(&registry, "tools.call", refund("7")).await.pending().is_some());
    let wrong = call(&registry, "tools.call", refund("seven")).await;
    assert!(wrong.content().contains("order: expected an integer"), "{}", wrong.content());
    registry.wait_for(|_| async { Answer::accept() });
    let done = call(&registry, "tools.call", refund("7")).await;
    assert_eq!((done.name(), done.content()), ("orders.refund", r#"{"order":7}"#));
    assert!(seen.lock().unwrap().iter().all(|name| name == "orders.refund"));
    assert!(call(&registry, "sensors.read_9", "{}").await.is_ok());
}

#[tokio::test]
async fn only_what_the_running_registry_has_can_be_found_or_called() {
    let mut registry = searchable(shop(200), ToolSearch::new());
    assert_eq!(found(&registry, "money").await, ["orders.refund"]);
    let subset = registry.subset(["sensors.*", "tools.*"]).unwrap();
    assert_eq!(found(&subset, "orders.refund").await.iter().find(|it| it.contains("ord")), None);
    assert!(!format!("{:?}", subset.offered()).contains("refund"));
    let result = call(&subset, "tools.call", json!({ "name": "orders.refund" })).await;
    assert_eq!(*result.error().unwrap().kind(), ErrorKind::UnknownTool);

    registry.remove("orders.refund");
    registry.register(tool("pay", "Send money.", json!({}))).unwrap();
    assert_eq!(found(&registry, "money").await, ["pay"]);
}

#[tokio::test]
async fn a_tool_that_comes_late_is_found_and_called_but_not_put_in_view() {
    let late = Arc::new(Mutex::new(Vec::new()));
    let (mut registry, source) = (searchable(shop(200), ToolSearch::new()), late.clone());
    let live = LiveTools::new(move || source.lock().unwrap().clone());
    registry.follow(live.clone()).unwrap();
    let before = json!(registry.offered());
    late.lock().unwrap().push(tool("garden.water", "Water the plants.", json!({})));
    live.announce_change();

    assert_eq!(found(&registry, "plant").await[0], "garden.water");
    assert!(call(&registry, "tools.call", json!({ "name": "garden.water" })).await.is_ok());
    assert!(call(&registry, "garden_water", "{}").await.is_ok());
    assert_eq!(json!(registry.offered()), before);
}

#[test]
fn the_view_keeps_pins_and_the_hosts_own_tools_while_they_fit() {
    let view = |search, others, owned: usize| {
        let owned = (0..owned).map(|n| own(&format!("own{n}")));
        offered(&searchable(owned.chain(shop(others)).collect(), search))
    };
    let pair = ["tools.search", "tools.call"];
    assert_eq!(view(ToolSearch::new(), 119, 0).len(), 128);
    assert_eq!(view(ToolSearch::new(), 120, 0), pair);
    assert_eq!(view(ToolSearch::new(), 200, 1), ["own0", "tools.search", "tools.call"]);
    assert_eq!(view(ToolSearch::new(), 0, 200), pair);
    assert_eq!(view(ToolSearch::new().with_max_tools(300), 200, 0).len(), 209);
    assert_eq!(view(ToolSearch::new().with_max_tool_bytes(100), 0, 0), pair);
    let pinned = view(ToolSearch::new().with_max_tools(0).pin("shipping_*"), 0, 1);
    assert_eq!(pinned, ["shipping.book", "tools.search", "tools.call"]);
}

#[test]
fn the_note_is_short_and_names_even_a_small_source() {
    let shown = searchable(shop(2_000), ToolSearch::new()).offered();
    let note = shown[0].description();
    assert!(note.contains("2007") && note.contains("sensors, orders") && note.contains("shipping"));
    assert!(note.len() < 1_000, "{note}");
}
