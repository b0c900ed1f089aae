//! Changing what a registry holds.

use modis_tools::{AnyTool, ErrorKind, RegistryError, Tool, ToolCall, ToolGroup, ToolRegistry};
use serde_json::json;

use crate::{accepted, echo, holding, kind, run};

fn named(names: &[&str]) -> Vec<AnyTool> {
    names.iter().map(|name| echo(json!({})).renamed(*name)).collect()
}

fn with(names: &[&str]) -> ToolRegistry {
    let mut registry = ToolRegistry::new();
    registry.include(named(names)).unwrap();
    registry
}

#[test]
fn a_refused_change_changes_nothing() {
    let mut registry = with(&["a.b", "c"]);
    assert!(matches!(registry.include(named(&["d", "c"])), Err(RegistryError::Duplicate { .. })));
    assert!(matches!(registry.include(named(&["a_b"])), Err(RegistryError::Clash { .. })));
    assert!(matches!(registry.include(named(&[""])), Err(RegistryError::Definition(_))));
    assert!(matches!(registry.rename("c", "a b"), Err(RegistryError::Clash { .. })));
    assert!(matches!(registry.rename("x", "y"), Err(RegistryError::Unknown { .. })));
    assert_eq!(registry.names(), ["a.b", "c"]);
    assert!(registry.get("d").is_none());
}

#[test]
fn changes_keep_the_order_and_leave_clones_alone() {
    let mut registry = with(&["a", "b", "c"]);
    let snapshot = registry.clone();
    registry.replace(echo(json!({})).renamed("b").with_description("New.")).unwrap();
    registry.rename("c", "z").unwrap();
    registry.include(named(&["x"]).prefixed("p")).unwrap();
    assert!(registry.remove("a").is_some() && registry.remove("a").is_none());
    assert_eq!(registry.names(), ["b", "z", "p.x"]);
    assert_eq!(registry.get("b").unwrap().definition().description(), "New.");
    assert_eq!(registry.get("p_x").unwrap().definition().name(), "p.x");
    assert!(registry.get("c").is_none());
    assert_eq!(snapshot.names(), ["a", "b", "c"]);
}

#[test]
fn a_subset_takes_names_and_patterns_and_refuses_unknown_ones() {
    let registry = with(&["web.open", "shell.run", "web.search", "python.run"]);
    assert_eq!(
        registry.subset(["shell_run", "web.*"]).unwrap().names(),
        ["web.open", "shell.run", "web.search"]
    );
    assert_eq!(registry.subset(["*.r*n"]).unwrap().names(), ["shell.run", "python.run"]);
    let error = registry.subset(["web.serch"]).unwrap_err().to_string();
    assert!(error.starts_with("no tool matches `web.serch`. Did you mean `web.search`"), "{error}");
    assert!(registry.subset(["files.*"]).is_err());
}

#[test]
fn portable_names_are_stable_and_reach_their_tool() {
    let long = ["x".repeat(70) + "1", "x".repeat(70) + "2"];
    let registry = with(&["3d print", "搜索", "查询", &long[0], &long[1]]);
    for tool in registry.definitions() {
        let portable = tool.portable_name();
        assert!(
            portable.len() <= 64 && portable.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        );
        let result = registry.execute_tool_call_blocking(&ToolCall::new("1", portable, "{}"));
        assert_eq!(
            (result.is_ok(), result.name(), result.call().name()),
            (true, tool.name(), portable)
        );
    }
    assert_eq!(registry.definitions()[0].portable_name(), "_3d_print");
    assert_eq!(registry.definitions()[1].portable_name(), "___7365d58c");
}

#[test]
fn an_unknown_tool_names_the_nearest() {
    let call = ToolCall::new("c", "orders.lokup", "{}");
    let result = with(&["ping", "orders.lookup"]).execute_tool_call_blocking(&call);
    assert_eq!((kind(&result), result.call().id()), (Some(ErrorKind::UnknownTool), "c"));
    assert!(result.content().ends_with("Did you mean `orders.lookup`?"), "{}", result.content());
}

#[test]
fn host_defaults_fill_gaps_unseen_and_can_be_overridden() {
    let properties = json!({ "region": { "type": ["string", "null"], "default": "us" }, "q": {} });
    let search = echo(json!({ "properties": properties, "required": ["region", "q"] }));
    let group = [search.clone(), echo(json!({})).renamed("other")];
    let mut registry = ToolRegistry::new();
    registry
        .include(group.clone().with_defaults(json!({ "region": "secret-eu" })).unwrap())
        .unwrap();

    let shown = json!({ "properties": { "region": { "type": ["string", "null"] }, "q": {} }, "required": ["q"] });
    assert_eq!(*registry.definitions()[0].parameters(), shown);
    assert!(!format!("{:?}", registry.definitions()).contains("secret"));
    assert_eq!(accepted(&registry, r#"{"q":1}"#), json!({ "q": 1, "region": "secret-eu" }));
    assert_eq!(accepted(&registry, r#"{"q":1,"region":null}"#)["region"], "secret-eu");
    assert_eq!(accepted(&registry, r#"{"q":1,"Region":"jp"}"#)["region"], "jp");

    let error = group.with_defaults(json!({ "regoin": "eu" })).unwrap_err().to_string();
    assert!(error.contains("Did you mean `region`?"), "{error}");
    assert!(search.clone().with_defaults(json!({ "region": 7 })).is_err());
    let guarded =
        search.with_defaults(json!({ "region": "secret-eu" })).unwrap().with_approval(true);
    assert!(!json!(run(&holding(guarded), r#"{"q":1}"#)).to_string().contains("secret"));
}
