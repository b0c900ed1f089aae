//! Any text as arguments: nothing panics, the fast and the checked path agree, and exact JSON
//! reaches a tool unchanged.
#![no_main]

use std::collections::BTreeMap;
use std::sync::LazyLock;

use modis_tools::{Decision, DynamicTool, ErrorKind, ToolCall, ToolRegistry, tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(tag = "k", rename_all = "snake_case")]
enum Node {
    Leaf { v: f32 },
    Fork { of: Vec<Node> },
}

/// Repeat the arguments.
#[tool]
async fn typed(
    s: Option<&str>,
    #[arg(default = 3, max = 50)] n: u8,
    is_on: Option<bool>,
    #[arg(default)] l: Vec<(i64, String)>,
    #[arg(default)] m: BTreeMap<u8, Vec<f64>>,
    t: Option<Node>,
) -> Value {
    json!([s, n, is_on, l, m, t])
}

static REGISTRIES: LazyLock<[ToolRegistry; 2]> = LazyLock::new(|| {
    let mut fast = ToolRegistry::new();
    fast.register(TypedTool).unwrap();
    let open = DynamicTool::new("open", "", json!({}), |arguments, _| async { Ok([arguments]) });
    fast.register(open.unwrap()).unwrap();
    let mut checked = fast.clone();
    checked.before_call(|_| async { Decision::Allow });
    [fast, checked]
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    for name in ["typed", "open"] {
        let call = ToolCall::new("1", name, text);
        let [fast, checked] = REGISTRIES.each_ref().map(|r| r.execute_tool_call_blocking(&call));
        assert!(fast.error().is_none_or(|error| *error.kind() == ErrorKind::InvalidArguments));
        assert_eq!(fast.is_ok(), checked.is_ok());
        assert_eq!(fast.structured_content(), checked.structured_content());

        let is_exact = name == "open" && fast.is_ok() && !fast.metadata().contains_key("repairs");
        // serde_json reads `-0` as a float.
        if is_exact && !text.contains("-0") {
            let sent: Value = serde_json::from_str(text).unwrap();
            assert_eq!(fast.structured_content(), Some(json!([sent])));
        }
    }
});
