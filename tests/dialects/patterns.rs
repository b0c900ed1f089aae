//! Only patterns that every server compiles are sent.

use modis_tools::Dialect;
use serde_json::json;

use crate::support::{APIS, holding, sent};

#[test]
fn a_pattern_that_engines_read_differently_moves_to_the_description() {
    let alike =
        [r"^A-\d{2,4}$", r"^[\w.+-]+@[a-z0-9\-]+?\.(?:com|org)$", r"\bx\u00e9[^\]]*", "^[-a]|()$"];
    let unlike = [
        r"^[\p{L} ]+$",
        r"(?=a)",
        r"(?<n>a)",
        r"(?P<n>a)",
        "(?i)a",
        r"(a)\1",
        r"\Aa\z",
        "[[:alpha:]]",
        "[^]",
        "a++",
        r"[\w-.]",
        "[a&&b]",
        "a{,3}",
        "a{2000}",
        "^{a}$",
        r"\u{1F332}",
        "🌲+",
        r"\_",
    ];
    for (pattern, is_sent) in
        alike.map(|it| (it, true)).into_iter().chain(unlike.map(|it| (it, false)))
    {
        // Some are refused when the tool is defined, unless the feature `jsonschema` is on.
        let schema =
            holding(json!({"type": "array", "items": {"type": "string", "pattern": pattern}}));
        if modis_tools::ToolDefinition::new("tool", "", schema.clone()).is_err() {
            assert!(!is_sent, "{pattern}");
            continue;
        }
        for dialect in APIS.into_iter().filter(|it| *it != Dialect::Gemini) {
            let item = &sent(dialect, schema.clone(), false)["properties"]["value"]["items"];
            let described = format!("Must match the pattern /{pattern}/.");
            assert_eq!(
                (item["pattern"] == pattern, item["description"] == described),
                (is_sent, !is_sent),
                "{pattern}"
            );
        }
    }
}

#[test]
fn such_a_pattern_for_keys_leaves_the_object_open() {
    let map = json!({"type": "object", "patternProperties": {"(?i)^x": {}}, "additionalProperties": false});
    let sent = &sent(Dialect::OpenAiChat, holding(map), false)["properties"]["value"];
    assert_eq!((sent.get("patternProperties"), sent.get("additionalProperties")), (None, None));
}
