//! Each kind of slip, at every kind of place in the arguments.

use std::collections::BTreeMap;

use modis_tools::tool;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{accepted, echo, holding, refused};

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Sort {
    /// The default.
    #[default]
    Newest,
    PriceAsc,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Leaf {
    #[schemars(range(max = 100))]
    item_count: u32,
    ratio: f32,
    flag: bool,
    text: String,
    tags: Vec<String>,
    sort: Sort,
    #[serde(rename = "byId")]
    by_id: BTreeMap<String, bool>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
enum External {
    Unit,
    Newtype(Leaf),
    Pair(u8, Leaf),
    Named { leaf: Leaf },
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind")]
enum Internal {
    Empty,
    Full(Leaf),
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(tag = "t", content = "c")]
enum Adjacent {
    Count(u8),
    Full(Leaf),
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Untagged {
    Flag(bool),
    Full { leaf: Leaf },
    Other { other: u8 },
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Flattened {
    id: u8,
    #[serde(flatten)]
    leaf: Leaf,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Places {
    optional: Option<Leaf>,
    list: Option<Vec<Leaf>>,
    map: Option<BTreeMap<String, Leaf>>,
    external: Option<External>,
    internal: Option<Internal>,
    adjacent: Option<Adjacent>,
    untagged: Option<Untagged>,
    flattened: Option<Flattened>,
    numbered: Option<BTreeMap<u8, bool>>,
    deeper: Option<Box<Places>>,
}

/// Repeat the arguments.
#[tool]
pub(crate) async fn everywhere(at: Places) -> Value {
    json!({ "at": at })
}

/// Arguments that hold a leaf with these fields, and the JSON pointer to that leaf.
pub(crate) fn placed(fields: &str) -> impl Iterator<Item = (String, &'static str)> {
    let places = [
        (r#""optional":{@}"#, "/at/optional"),
        (r#""list":[{},{@}]"#, "/at/list/1"),
        (r#""map":{"k":{@}}"#, "/at/map/k"),
        (r#""external":{"Newtype":{@}}"#, "/at/external/Newtype"),
        (r#""external":{"Pair":[1,{@}]}"#, "/at/external/Pair/1"),
        (r#""external":{"Named":{"leaf":{@}}}"#, "/at/external/Named/leaf"),
        (r#""internal":{"kind":"Full",@}"#, "/at/internal"),
        (r#""adjacent":{"t":"Full","c":{@}}"#, "/at/adjacent/c"),
        (r#""untagged":{"leaf":{@}}"#, "/at/untagged/leaf"),
        (r#""flattened":{"id":1,@}"#, "/at/flattened"),
        (r#""deeper":{"deeper":{"optional":{@}}}"#, "/at/deeper/deeper/optional"),
    ];
    places.into_iter().map(move |(place, pointer)| {
        (format!(r#"{{"at":{{{}}}}}"#, place.replace('@', fields)), pointer)
    })
}

#[test]
fn a_slip_with_one_meaning_is_repaired_anywhere() {
    let slips = [
        (r#""item_count":"5""#, "item_count", json!(5)),
        (r#""item_count":5.0"#, "item_count", json!(5)),
        (r#""item_count":"0.5e1""#, "item_count", json!(5)),
        (r#""item_count":null"#, "item_count", json!(0)),
        (r#""item_count":"""#, "item_count", json!(0)),
        (r#""itemCount":5"#, "item_count", json!(5)),
        (r#""ratio":"1.5""#, "ratio", json!(1.5)),
        (r#""flag":"true""#, "flag", json!(true)),
        ("'flag':True,", "flag", json!(true)),
        (r#""text":3.10"#, "text", json!("3.10")),
        ("\"text\":\"a\nb\"", "text", json!("a\nb")),
        (r#""text":"[1, 2,]""#, "text", json!("[1, 2,]")),
        (r#""tags":"a, b""#, "tags", json!(["a, b"])),
        (r#""tags":"['a', 7]""#, "tags", json!(["a", "7"])),
        ("'tags':('a',)", "tags", json!(["a"])),
        (r#""sort":"PRICE_ASC""#, "sort", json!("price_asc")),
        (r#""sort":"priceAsc""#, "sort", json!("price_asc")),
        (r#""by_id":"{\"7\":\"false\"}""#, "byId", json!({ "7": false })),
    ];
    let registry = holding(EverywhereTool);
    for (fields, key, expected) in slips {
        for (text, pointer) in placed(fields) {
            assert_eq!(
                accepted(&registry, &text).pointer(pointer).unwrap()[key],
                expected,
                "{text}"
            );
        }
    }
}

#[test]
fn what_could_lose_or_invent_data_is_refused_anywhere() {
    let faults: [(&str, &[&str]); 14] = [
        (r#""item_count":5.5"#, &["item_count: expected an integer, got 5.5"]),
        (r#""item_count":5.0000000000000000001"#, &["item_count: expected an integer"]),
        (r#""item_count":101"#, &["item_count: expected an integer from 0 to 100"]),
        (r#""item_count":"007""#, &["item_count: expected an integer"]),
        (r#""ratio":"1,5""#, &["ratio: expected a number"]),
        (r#""ratio":1e300"#, &["ratio: expected a number from"]),
        (r#""flag":"yes""#, &["flag: expected true or false"]),
        (r#""flag":1"#, &["flag: expected true or false"]),
        (r#""text":true"#, &["text: expected a string"]),
        (r#""tags":"[\"a\", \"b""#, &["tags: ", "cut off"]),
        (r#""sort":"newst""#, &["sort: ", "price_asc", "did you mean \"newest\""]),
        (r#""flga":true"#, &["flga: unknown key; did you mean `flag`"]),
        (r#""item_count":1,"itemCount":2"#, &["item_count: given twice"]),
        (r#""byId":{"1":true,"1":false}"#, &["byId.1: given twice"]),
    ];
    let registry = holding(EverywhereTool);
    for (fields, words) in faults {
        placed(fields).for_each(|(text, _)| refused(&registry, text, words));
    }
    refused(
        &registry,
        r#"{"at":{"optional":[1,0.5,true,"",[],"newest",{}]}}"#,
        &["at.optional: expected an object"],
    );
    refused(
        &registry,
        r#"{"at":{"numbered":{"1":true,"01":false}}}"#,
        &["at.numbered.01: the key"],
    );
}

#[test]
fn a_union_says_which_forms_there_are() {
    let registry = holding(EverywhereTool);
    refused(
        &registry,
        r#"{"at":{"internal":{"kind":"Half"}}}"#,
        &[r#"at.internal.kind: expected one of "Empty", "Full""#],
    );
    refused(&registry, r#"{"at":{"external":"Pair"}}"#, &["an object with `Pair`"]);
    refused(&registry, r#"{"at":{"external":{"Other":1}}}"#, &["\"Unit\"", "`Newtype`", "`Pair`"]);
    assert_eq!(
        accepted(&registry, r#"{"at":{"internal":{"kind":"empty"}}}"#)["at"]["internal"]["kind"],
        "Empty"
    );
    assert_eq!(accepted(&registry, r#"{"at":{"external":"unit"}}"#)["at"]["external"], "Unit");
}

#[test]
fn a_slip_with_two_meanings_is_refused() {
    let with = |x: Value| holding(echo(json!({ "properties": { "x": x, "a_b": {}, "aB": {} } })));
    refused(&with(json!({ "enum": ["ab", "AB"] })), r#"{"x":"Ab"}"#, &["x: "]);
    refused(&with(json!({ "enum": ["-date"] })), r#"{"x":"date"}"#, &["x: "]);
    refused(&with(json!({})), r#"{"A_B":1,"AB_":1}"#, &["AB_: unknown key"]);
    let list_or_number = with(json!({ "anyOf": [{ "type": "integer" }, { "type": "array" }] }));
    refused(&list_or_number, r#"{"x":"5"}"#, &["more than one form"]);
    let text_or_number = with(json!({ "anyOf": [{ "type": "integer" }, { "type": "string" }] }));
    assert_eq!(accepted(&text_or_number, r#"{"x":"5"}"#)["x"], "5");
    refused(&with(json!({})), r#"{"x":123456789012345678901234567890}"#, &["x: ", "digits"]);
}

#[test]
fn a_parameter_called_like_a_wrapper_is_a_parameter() {
    let registry =
        holding(echo(json!({ "properties": { "input": { "type": "object" }, "n": {} } })));
    assert_eq!(accepted(&registry, r#"{"input":{"n":1},}"#), json!({ "input": { "n": 1 } }));
}

/// Without remembered verdicts this would try 3 to the power of 60 ways, and never end.
#[test]
fn nested_unions_are_tried_once_each() {
    let variant = |key: &str| json!({ "properties": { "next": { "$ref": "#" }, key: {} }, "required": [key] });
    let registry = holding(echo(json!({ "anyOf": [variant("a"), variant("b"), variant("c")] })));
    let text = format!(r#"{}{{"c":1}}{}"#, r#"{"c":1,"next":"#.repeat(60), ",}".repeat(60));
    assert_eq!(accepted(&registry, text)["next"]["next"]["c"], 1);
}

#[test]
fn an_untagged_enum_never_drops_a_key() {
    #[derive(Serialize, Deserialize, JsonSchema)]
    #[serde(untagged)]
    enum Lookup {
        Short { id: u32 },
        Long { id: u32, note: String },
        Named { id: String, note: String },
    }
    /// Look up.
    #[tool]
    fn look_up(by: Lookup) -> Lookup {
        by
    }
    let registry = holding(LookUpTool);
    refused(&registry, r#"{"by":{"id":1,"note":"n"}}"#, &["by.note: ", "deny_unknown_fields"]);
    assert_eq!(accepted(&registry, r#"{"by":{"id":"a","note":"n"}}"#)["note"], "n");
    assert_eq!(accepted(&registry, r#"{"by":{"id":1}}"#), json!({ "id": 1 }));
}

/// The same, for the search for dropped keys that each level of a Rust type gets.
#[test]
fn a_deep_untagged_enum_is_checked_once_a_level() {
    #[derive(Serialize, Deserialize, JsonSchema)]
    #[serde(untagged)]
    enum Formula {
        Not { not: Box<Formula> },
        Fact { fact: u8 },
    }
    /// Evaluate.
    #[tool]
    async fn evaluate(formula: Formula) -> Formula {
        formula
    }
    let formula = (0..50).fold(json!({ "fact": 1 }), |inner, _| json!({ "not": inner }));
    assert_eq!(accepted(&holding(EvaluateTool), json!({ "formula": formula })), formula);
}
