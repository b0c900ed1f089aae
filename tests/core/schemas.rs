//! The schemas that types give, and the hand-written ones that are enforced.

use std::collections::BTreeMap;

use modis_tools::{DynamicTool, Tool, tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{accepted, echo, holding, refused};

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Speed {
    /// Within the hour.
    Fast,
    Slow,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Parcel {
    /// In grams.
    weight: u32,
    note: Option<String>,
}

#[test]
fn a_schema_is_small() {
    /// Ship.
    #[tool]
    fn ship(
        parcel: Parcel,
        _speed: Option<Speed>,
        _at: (f32, f32),
        _extra: BTreeMap<String, i64>,
    ) -> Parcel {
        parcel
    }
    let weight = json!({ "type": "integer", "minimum": 0, "description": "In grams." });
    assert_eq!(
        *ShipTool.definition().parameters(),
        json!({
            "type": "object",
            "properties": {
                "parcel": {
                    "type": "object",
                    "properties": { "weight": weight, "note": { "type": "string" } },
                    "required": ["weight"],
                },
                "speed": { "type": "string", "enum": ["slow", "fast"], "description": "- fast: Within the hour." },
                "at": {
                    "type": "array",
                    "prefixItems": [{ "type": "number" }, { "type": "number" }],
                    "minItems": 2,
                    "maxItems": 2,
                },
                "extra": { "type": "object", "additionalProperties": { "type": "integer" } },
            },
            "required": ["parcel", "at", "extra"],
        })
    );
    let output = ShipTool.definition().output_schema().unwrap();
    assert_eq!(output["properties"]["note"]["type"], json!(["string", "null"]));
}

#[test]
fn only_recursion_uses_references() {
    #[derive(Serialize, Deserialize, JsonSchema)]
    struct Tree {
        title: String,
        #[serde(default)]
        children: Vec<Tree>,
    }
    /// Plant.
    #[tool]
    fn plant(tree: Tree) -> Tree {
        tree
    }
    let schema = PlantTool.definition().parameters();
    assert_eq!(
        schema["properties"]["tree"]["properties"]["children"]["items"]["$ref"],
        "#/$defs/Tree"
    );
    assert_eq!(schema["$defs"]["Tree"]["properties"]["title"], json!({ "type": "string" }));
    let deep = r#"{"tree":{"title":"a","children":[{"title":"b","children":[{"titel":"c"}]}]}}"#;
    refused(&holding(PlantTool), deep, &["tree.children[0].children[0].titel", "`title`"]);
}

#[test]
fn dates_and_uuids_keep_their_formats_and_are_checked_by_their_types() {
    /// Book.
    #[tool]
    fn book(days: Vec<chrono::NaiveDate>, id: uuid::Uuid) -> Value {
        json!([days, id])
    }
    let properties = &BookTool.definition().parameters()["properties"];
    assert_eq!(properties["days"]["items"], json!({ "type": "string", "format": "date" }));
    assert_eq!(properties["id"]["format"], "uuid");
    let (registry, id) = (holding(BookTool), uuid::Uuid::nil());
    assert_eq!(
        accepted(&registry, json!({ "days": ["2024-02-29"], "id": id }))[0][0],
        "2024-02-29"
    );
    refused(&registry, json!({ "days": ["2024-02-29", "2023-02-29"], "id": id }), &["days[1]: "]);
    refused(&registry, json!({ "days": ["1/2/2024"], "id": id }), &["days[0]: ", "YYYY-MM-DD"]);
    refused(&registry, json!({ "days": [], "id": "17" }), &["id: ", "a UUID is written as"]);
}

#[test]
fn a_decimal_gets_its_digits_as_they_were_sent() {
    /// It has the schema that schemars gives to `Decimal` and `BigDecimal`, which also take any value.
    #[derive(Serialize, Deserialize, JsonSchema)]
    #[schemars(extend("type" = ["string", "number"], "pattern" = r"^-?\d+(\.\d+)?([eE]\d+)?$"))]
    struct Decimal(Value);

    /// Pay.
    #[tool]
    fn pay(#[arg(min = 0)] amount: Decimal, tip: Option<Decimal>) -> Value {
        json!([amount, tip])
    }
    assert_eq!(PayTool.definition().parameters()["properties"]["tip"]["type"], "string");
    let registry = holding(PayTool);
    let paid = accepted(&registry, r#"{"amount":12345678901234567.89,"tip":1.50}"#);
    assert_eq!(paid, json!(["12345678901234567.89", "1.50"]));
    for amount in ["-0.01", r#""-0.01""#] {
        refused(&registry, format!(r#"{{"amount":{amount}}}"#), &["a number of at least 0"]);
    }
    let parsed = modis_tools::ToolCall::from_value("1", "pay", &json!({ "amount": 1.5 }));
    assert!(registry.execute_tool_call_blocking(&parsed).content().contains("expected a string"));
}

#[test]
fn a_flattened_option_is_whole_or_absent() {
    #[derive(Serialize, Deserialize, JsonSchema)]
    struct Period {
        from: chrono::NaiveDate,
        to: chrono::NaiveDate,
    }
    #[derive(Serialize, Deserialize, JsonSchema)]
    struct Page {
        size: u8,
        last: bool,
        note: Option<String>,
    }
    #[derive(Serialize, Deserialize, JsonSchema)]
    struct Query {
        text: Option<String>,
        #[serde(flatten)]
        period: Option<Period>,
        #[serde(flatten)]
        page: Option<Page>,
    }
    #[derive(Serialize, Deserialize, JsonSchema)]
    #[serde(tag = "kind")]
    enum Job {
        Find { query: Query },
    }
    /// Search.
    #[tool]
    fn nested(all: Option<Vec<Query>>, job: Option<Job>) -> Value {
        json!({ "all": all, "job": job })
    }
    /// Search.
    #[tool]
    fn flat(_limit: Option<u8>, #[arg(flatten)] query: Query) -> Query {
        query
    }
    let (nested, flat) = (holding(NestedTool), holding(FlatTool));
    let period = json!({ "text": "a", "from": "2030-01-01", "to": "2030-01-02" });
    let page = json!({ "text": "a", "size": 1, "last": true, "note": "n" });
    for query in [&json!({ "text": "a" }), &period, &page] {
        assert_eq!(accepted(&flat, query), *query);
        assert_eq!(accepted(&nested, json!({ "all": [page, query] }))["all"][1], *query);
    }
    for (query, why) in [
        (json!({ "from": "2030-01-01" }), "missing field `to`"),
        (json!({ "to": "2030-01-01", "size": 1, "last": true }), "missing field `from`"),
        (json!({ "last": true }), "missing field `size`"),
        (json!({ "note": "n" }), "missing field `size`"),
        (json!({ "from": "2030-01-01", "to": "2030-02-30" }), "out of range"),
    ] {
        refused(&flat, &query, &[why]);
        refused(&nested, json!({ "all": [period, {}, query] }), &["all: ", why]);
        refused(&nested, json!({ "job": { "kind": "Find", "query": query } }), &["job: ", why]);
    }
}

/// Checks one property's schema against values that fit and values that do not.
#[track_caller]
pub(crate) fn enforces(schema: Value, good: &[Value], bad: &[Value]) {
    let definitions = json!({ "a/b c": { "type": "integer", "maximum": 9 } });
    let root =
        json!({ "properties": { "x": schema }, "required": ["x"], "definitions": definitions });
    let mut registry = holding(echo(root));
    registry.set_repair(false);
    good.iter().for_each(|x| assert_eq!(accepted(&registry, json!({ "x": x }))["x"], *x));
    bad.iter().for_each(|x| refused(&registry, json!({ "x": x }), &["x"]));
}

#[test]
fn the_common_keywords_of_every_draft_are_enforced() {
    enforces(
        json!({ "exclusiveMinimum": 0, "maximum": 1 }),
        &[json!(0.5), json!(1), json!("s")],
        &[json!(0)],
    );
    enforces(json!({ "minimum": 0, "exclusiveMinimum": true }), &[json!(1)], &[json!(0)]);
    enforces(json!({ "maximum": u64::MAX - 1 }), &[json!(u64::MAX - 1)], &[json!(u64::MAX)]);
    enforces(
        json!({ "properties": { "a": { "required": true } } }),
        &[json!({ "a": 1 })],
        &[json!({})],
    );
    let starting = |letter: &str| json!({ "type": "string", "pattern": format!("^{letter}") });
    enforces(json!({ "oneOf": [starting("a"), starting("b")] }), &[json!("a")], &[json!(1)]);
    enforces(json!({ "enum": ["a"], "nullable": true }), &[json!(null)], &[json!("b")]);
    enforces(json!({ "multipleOf": 0.1 }), &[json!(0.3), json!(2)], &[json!(0.35)]);
    enforces(
        json!({ "enum": [1, null, [2], { "a": true }] }),
        &[json!(null), json!([2])],
        &[json!([1]), json!({})],
    );
    enforces(json!({ "uniqueItems": true }), &[json!([1, "1"])], &[json!([1, 1.0])]);
    enforces(
        json!({ "items": [{ "type": "string" }], "additionalItems": false }),
        &[json!(["a"])],
        &[json!(["a", 1])],
    );
    enforces(json!({ "type": "string", "nullable": true }), &[json!(null)], &[json!(1)]);
    enforces(
        json!({ "$ref": "#/definitions/a~1b%20c", "minimum": 5 }),
        &[json!(7)],
        &[json!(4), json!(10)],
    );
    enforces(
        json!({ "oneOf": [{ "minimum": 5 }, { "maximum": 7 }] }),
        &[json!(1), json!(9)],
        &[json!(6)],
    );
}

#[test]
fn an_object_is_closed_by_listing_properties_unless_it_is_opened() {
    let (a, b, both) = (json!({ "a": 1 }), json!({ "b": 1 }), json!({ "a": 1, "b": 1 }));
    enforces(
        json!({ "properties": { "a": {} } }),
        std::slice::from_ref(&a),
        std::slice::from_ref(&both),
    );
    enforces(json!({ "type": "object", "required": ["a"] }), &[a.clone(), both.clone()], &[b]);
    enforces(
        json!({ "properties": { "a": {} }, "additionalProperties": { "type": "integer" } }),
        &[a, both.clone()],
        &[json!({ "b": "" })],
    );
    let merged = json!({ "allOf": [{ "properties": { "a": {} } }, { "properties": { "b": {} } }] });
    enforces(merged, &[both], &[json!({ "c": 1 })]);
    let either = json!({ "properties": { "a": {}, "b": {} }, "anyOf": [{ "required": ["a"] }, { "required": ["b"] }] });
    enforces(either, &[json!({ "b": 1 })], &[json!({})]);
}

#[test]
fn an_object_may_have_more_than_64_properties() {
    let keys: Vec<_> = (0..100).map(|n| format!("k{n:03}")).collect();
    let properties: Value = keys.iter().map(|key| (key, json!({}))).collect();
    enforces(
        json!({ "properties": properties, "required": ["k099"] }),
        &[json!({ "k099": 1 })],
        &[json!({ "k000": 1 })],
    );
}

#[test]
fn a_malformed_schema_is_refused_with_its_cause() {
    let unions =
        vec![json!({ "anyOf": [{ "minimum": 1 }, { "minimum": 2 }, { "minimum": 3 }] }); 15];
    let cases = [
        (json!({ "type": "string" }), "must be an object"),
        (
            json!({ "properties": { "a": { "type": "dict" } } }),
            r#""dict" is not a JSON Schema type"#,
        ),
        (json!({ "properties": { "a": { "minimum": "1" } } }), "`minimum` must be a number"),
        (json!({ "properties": { "a": { "$ref": "#/nope" } } }), "points at nothing"),
        (json!({ "$ref": "https://example.invalid/s.json" }), "nothing is ever fetched"),
        (json!({ "allOf": unions }), "50000 parts"),
    ];
    for (schema, cause) in cases {
        let error =
            DynamicTool::new("t", "", schema, |_, _| async { Ok(()) }).unwrap_err().to_string();
        assert!(error.starts_with("tool `t`") && error.contains(cause), "{error}");
    }
}
