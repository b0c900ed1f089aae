//! Arguments as models send them, and the limits on them.

use modis_tools::{Arguments, Tool, ToolCall, ToolContext, ToolRegistry, tool, tool_group};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{accepted, echo, holding, refused, run};

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Sort {
    Relevance,
    Newest,
    PriceAsc,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Customer {
    name: String,
    email: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Line {
    sku: String,
    quantity: u32,
    unit_price: f64,
}

struct Shop;

#[tool_group]
impl Shop {
    /// Ping.
    #[tool]
    async fn ping() -> Value {
        json!({})
    }

    /// Look up.
    #[tool]
    async fn lookup_order(order_id: String, #[arg(default)] include_history: bool) -> Value {
        json!({ "order_id": order_id, "include_history": include_history })
    }

    /// Search.
    #[tool]
    async fn search(
        query: &str,
        #[arg(default = 10, min = 1, max = 50)] limit: u8,
        #[arg(default)] tags: Vec<String>,
        #[arg(default = Sort::Relevance)] sort: Sort,
        min_score: Option<f64>,
    ) -> Value {
        json!({ "query": query, "limit": limit, "tags": tags, "sort": sort, "min_score": min_score })
    }

    /// Invoice.
    #[tool]
    async fn create_invoice(customer: Customer, lines: Vec<Line>, note: Option<String>) -> Value {
        json!({ "customer": customer, "lines": lines, "note": note })
    }

    /// Write.
    #[tool]
    async fn write_note(path: String, content: String) -> Value {
        json!({ "path": path, "content": content })
    }
}

fn shop(tool: &str) -> ToolRegistry {
    let mut registry = ToolRegistry::new();
    registry.include(Shop).unwrap();
    registry.subset([tool]).unwrap()
}

/// The outcomes in `arguments.jsonl` are model-labelled.
#[test]
fn every_labelled_case_holds() {
    for line in include_str!("arguments.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let (registry, text) =
            (shop(case["tool"].as_str().unwrap()), case["arguments"].as_str().unwrap());
        if let Some(words) = case["expect"]["error"].as_array() {
            refused(
                &registry,
                text,
                &words.iter().map(|word| word.as_str().unwrap()).collect::<Vec<_>>(),
            );
            continue;
        }
        assert_eq!(accepted(&registry, text), case["expect"]["value"], "{}", case["id"]);
        let is_clean = ["valid", "string_unchanged"]
            .iter()
            .any(|kind| case["id"].as_str().unwrap().starts_with(kind));
        assert_eq!(
            run(&registry, text).metadata().contains_key("repairs"),
            !is_clean,
            "{}",
            case["id"]
        );
    }
}

#[test]
fn a_refusal_lists_every_problem_with_its_path() {
    let long = "x".repeat(5000);
    let lines = json!([{ "sku": "a", "quantity": 1, "unit_price": 1 }, { "quantity": -1, "sku": "b", "unit_price": long }]);
    let result = run(
        &shop("create_invoice"),
        format!(r#"{{"customer":{{"nmae":"S"}},"lines":{lines},"zzz":1}}"#),
    );
    let expected = [
        "Tool create_invoice failed: Invalid arguments:".to_owned(),
        "- customer.nmae: unknown key; did you mean `name`?".to_owned(),
        "- customer.name: missing; expected a string".to_owned(),
        "- lines[1].quantity: expected an integer from 0 to 4294967295, got -1".to_owned(),
        format!("- lines[1].unit_price: expected a number, got \"{}…\"", &long[..60]),
        "- zzz: unknown key; the keys are `customer`, `lines`, `note`".to_owned(),
    ];
    assert_eq!(result.content(), expected.join("\n"));
    assert_eq!(
        result.error().unwrap().details().unwrap()["problems"][2]["path"],
        "lines[1].quantity"
    );
    refused(
        &shop("search"),
        json!({ "query": "", "tags": vec![true; 60] }),
        &["tags[49]", "and 10 more"],
    );
}

#[test]
fn text_without_one_reading_is_refused_with_the_reason() {
    let registry = shop("lookup_order");
    refused(&registry, r#"{"order_id":"A"#, &["cut off"]);
    refused(&registry, r#"{"order_id":"A"} Hope this helps!"#, &["Hope this"]);
    refused(&registry, r#"{"order_id":"A"}{"order_id":"B"}"#, &["two different"]);
    refused(&registry, r#"{"order_id":"A"}{"order_id":"A"#, &["cut off"]);
    refused(&registry, r#"{"order_id":"C:\docs"}"#, &["escape"]);
    refused(&registry, r#"{"order_id":"\ud83d"}"#, &["escape"]);
    refused(&registry, r#"["A", true]"#, &["expected an object"]);
    refused(
        &registry,
        r#"{"name":"search","arguments":{"order_id":"A"}}"#,
        &["arguments: unknown key"],
    );
    refused(&shop("ping"), r#"{"now":true}"#, &["now: unknown key"]);
    for text in [
        r#"{"order_id":"A"} {"order_id": "A"}"#,
        r#"{"name":"lookup_order","arguments":"{\"order_id\":\"A\"}"}"#,
        r#"{"order_id":"A","order_id":"A"}"#,
    ] {
        assert_eq!(accepted(&registry, text)["order_id"], "A");
    }
    accepted(&shop("ping"), "null");
}

#[test]
fn size_and_depth_are_limited_exactly() {
    let mut registry = holding(echo(json!({})));
    let nested =
        |depth: usize| format!(r#"{{"a":{}{}}}"#, "[".repeat(depth - 1), "]".repeat(depth - 1));
    accepted(&registry, nested(64));
    refused(&registry, nested(65), &["64 levels"]);
    refused(&registry, nested(1_000_000), &["64 levels"]);
    registry.set_max_argument_bytes(10);
    accepted(&registry, r#"{"a":1234}"#);
    refused(&registry, r#"{"a":12345}"#, &["11 bytes", "limit is 10"]);
}

#[test]
fn with_repair_off_only_exact_arguments_run() {
    let mut registry = shop("search");
    registry.set_repair(false);
    accepted(&registry, r#"{"query":"q","min_score":null}"#);
    for text in [
        r#"{"query":1}"#,
        r#"{"query":"q",}"#,
        r#"{"Query":"q"}"#,
        r#"{"query":"q","limit":null}"#,
        r#"{"query":"q","sort":"Newest"}"#,
        r#"{"input":{"query":"q"}}"#,
    ] {
        refused(&registry, text, &[]);
    }

    /// Strict modes send null for what they leave out.
    #[tool(strict)]
    async fn strict(#[arg(default = 3)] count: u8) -> u8 {
        count
    }
    assert_eq!(accepted(holding(StrictTool).set_repair(false), r#"{"count":null}"#), 3);
}

#[test]
fn digits_that_a_parser_may_have_changed_are_not_made_a_string() {
    let search = |query: Value| {
        let call = ToolCall::from_value("1", "search", &json!({ "query": query }));
        shop("search").execute_tool_call_blocking(&call).structured_content()
    };
    assert_eq!(search(json!(1984)).unwrap()["query"], "1984");
    assert_eq!(search(json!(3.10)), None);
}

#[tokio::test]
async fn a_tool_can_be_called_without_a_registry() {
    let tool = shop("search").tools()[0].clone();
    let arguments = Arguments::new(r#"{"limit":0}"#, tool.definition());
    let error = tool.call(arguments, &ToolContext::default()).await.unwrap_err();
    assert!(error.to_string().contains("limit: expected an integer from 1 to 50"), "{error}");
}
