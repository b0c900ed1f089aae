//! A toolkit adds search by itself.

use modis_tools::toolkit::{Builtin, Toolkit, ToolkitBuilder};
use serde_json::json;

use crate::{found, hits, offered, own, shop};

fn with(others: usize) -> ToolkitBuilder {
    Toolkit::builder().with_group(shop(others))
}

async fn has_search(builder: ToolkitBuilder) -> bool {
    builder.build().await.unwrap().registry().get("tools.search").is_some()
}

#[tokio::test]
async fn search_comes_above_the_limits_and_not_before() {
    assert!(!has_search(with(121)).await);
    assert!(has_search(with(122)).await);
    assert!(!has_search(with(122).disable("tianqi")).await);
    assert!(!has_search(with(122).with_max_tools(500)).await);
    assert!(has_search(with(0).with_max_tool_bytes(100)).await);
    assert!(!has_search(with(122).with_tool(own("tools_call"))).await);
}

#[tokio::test]
async fn what_is_disabled_is_not_found() {
    let toolkit = with(200).disable("orders.*").pin("tianqi").pin("tainqi").build().await.unwrap();
    assert!(found(toolkit.registry(), "orders.refund").await.iter().all(|it| !it.contains("ord")));
    assert_eq!(offered(toolkit.registry()), ["tianqi", "tools.search", "tools.call"]);
    assert_eq!(toolkit.warnings(), ["pin: no tool matches `tainqi`. Did you mean `tianqi`?"]);
}

#[tokio::test]
async fn builtins_stay_in_view_when_the_hosts_own_tools_are_too_many() {
    let many = Vec::from_iter((0..200).map(|n| own(&format!("own{n}"))));
    let builder = Toolkit::builder().with_group(many).with_builtins([Builtin::FileSearch]);
    let toolkit = builder.build().await.unwrap();
    assert_eq!(offered(toolkit.registry()), ["file_search", "tools.search", "tools.call"]);
}

#[tokio::test]
async fn hits_have_their_types_where_scripts_can_run() {
    for has_scripts in [false, true] {
        let builder = with(200).with_group(Vec::from_iter(has_scripts.then(|| own("script.run"))));
        let toolkit = builder.build().await.unwrap();
        let hits = hits(toolkit.registry(), json!({ "query": "money" })).await;
        let types = hits[0]["typescript"].as_str();
        assert_eq!(types.map(|it| it.starts_with("orders_refund(")), has_scripts.then_some(true));
    }
}
