//! Properties of both argument paths, on generated input.

use std::sync::LazyLock;

use modis_tools::{Decision, ErrorKind, Tool, ToolRegistry};
use modis_tools_tests::seeded;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};

use crate::repair::{EverywhereTool, placed};
use crate::{accepted, echo, holding, kind, refused, run};

static TYPED: LazyLock<[ToolRegistry; 2]> = LazyLock::new(|| both_paths(EverywhereTool));
static OPEN: LazyLock<[ToolRegistry; 2]> = LazyLock::new(|| both_paths(echo(json!({}))));

/// A registry that tries the fast path first, and one whose hook sends every call down the checked path.
fn both_paths(tool: impl Tool) -> [ToolRegistry; 2] {
    let fast = holding(tool);
    let mut checked = fast.clone();
    checked.before_call(|_| async { Decision::Allow });
    [fast, checked]
}

pub(crate) fn any_object() -> impl Strategy<Value = Value> {
    let scalar = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<u64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        "(?s).{0,12}".prop_map(Value::from),
    ];
    let object =
        |values| prop::collection::vec(("(?s).{0,4}", values), 0..4).prop_map(Value::from_iter);
    object(
        scalar
            .prop_recursive(4, 24, 4, move |inner| {
                prop_oneof![
                    prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
                    object(inner)
                ]
            })
            .boxed(),
    )
}

/// The fields of a leaf, drawn from keys and values that are right, nearly right and wrong.
fn any_fields() -> impl Strategy<Value = String> {
    let keys = vec![
        "item_count",
        "itemCount",
        "ratio",
        "flag",
        "text",
        "tags",
        "sort",
        "byId",
        "input",
        "x",
    ];
    let values = vec![
        "0",
        "-0",
        "100",
        "101",
        "1.0",
        "1.5",
        "1e39",
        "18446744073709551617",
        "true",
        "null",
        r#""""#,
        r#""7""#,
        r#""newest""#,
        r#""Newest""#,
        "[]",
        r#"["a",1]"#,
        r#""[]""#,
        "{}",
        r#"{"1":true}"#,
        r#"{"1":true,"1":true}"#,
    ];
    let field = (select(keys), select(values)).prop_map(|(key, value)| format!("{key:?}:{value}"));
    prop::collection::vec(field, 1..3).prop_map(|fields| fields.join(","))
}

fn assert_paths_agree([fast, checked]: &[ToolRegistry; 2], text: &str) {
    let (fast, checked) = (run(fast, text), run(checked, text));
    assert!(
        matches!(kind(&fast), None | Some(ErrorKind::InvalidArguments)),
        "{text} gave {}",
        fast.content()
    );
    assert_eq!(
        (kind(&fast), fast.structured_content()),
        (kind(&checked), checked.structured_content()),
        "{text}"
    );
    if fast.is_ok() {
        assert_eq!(fast.metadata(), checked.metadata(), "{text}");
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn valid_arguments_pass_unchanged(object in any_object()) {
        for (registry, text) in OPEN.iter().zip([format!("{object:#}"), object.to_string()]) {
            let result = run(registry, text);
            prop_assert!(result.metadata().is_empty());
            prop_assert_eq!(result.structured_content().unwrap(), object.clone());
        }
    }

    #[test]
    fn valid_typed_arguments_pass_unchanged(count in 0..=100_u32, text in "(?s).{0,20}", tags in any::<Vec<String>>()) {
        let fields = json!({ "item_count": count, "text": text, "tags": tags }).to_string();
        for (arguments, pointer) in placed(&fields[1..fields.len() - 1]) {
            let leaf = accepted(&TYPED[0], arguments).pointer(pointer).unwrap().clone();
            prop_assert_eq!(json!([leaf["item_count"], leaf["text"], leaf["tags"]]), json!([count, text, tags]));
        }
    }

    /// The empty prefix is left out: it is how a model sends no arguments.
    #[test]
    fn no_proper_prefix_runs_a_tool(object in any_object()) {
        let text = object.to_string();
        for (end, _) in text.char_indices().skip(1) {
            refused(&OPEN[0], &text[..end], &["cut off"]);
        }
    }

    #[test]
    fn the_paths_agree_on_typed_arguments(fields in any_fields()) {
        placed(&fields).for_each(|(text, _)| assert_paths_agree(&TYPED, &text));
    }

    #[test]
    fn the_paths_agree_on_damaged_text(
        object in any_object(),
        at in any::<Index>(),
        cut in 0..3_usize,
        damage in r#"[\[\]{}(),:"'\\`0-9eEu.+\- \n\x00é]{0,3}"#,
    ) {
        let mut text: Vec<char> = object.to_string().chars().collect();
        let start = at.index(text.len());
        text.splice(start..text.len().min(start + cut), damage.chars());
        assert_paths_agree(&OPEN, &String::from_iter(&text));
    }
}
