//! The core's limits, each at its edge and just past it.

use std::time::Duration;

use modis_tools::{Answer, AnyTool, Decision, DynamicTool, ErrorKind, Request, ToolCall};
use modis_tools::{ToolContext, ToolDefinition, ToolError, ToolRegistry, tool};
use modis_tools_tests::call;
use serde_json::{Map, Value, json};
use tokio::time::{Instant, sleep};

use crate::{accepted, echo, holding, kind, refused, run};

/// Count the bytes of a text.
#[tool]
async fn measure(text: &str) -> usize {
    text.len()
}

/// Write a text.
#[tool]
async fn write(bytes: usize) -> String {
    "x".repeat(bytes)
}

/// Sleep.
#[tool(read_only)]
async fn nap(ms: u64) {
    sleep(Duration::from_millis(ms)).await;
}

fn with_property(schema: Value) -> Value {
    json!({ "properties": { "a": schema } })
}

fn schema_fault(schema: Value) -> Option<String> {
    ToolDefinition::new("t", "", schema).err().map(|error| error.to_string())
}

#[test]
fn arguments_take_4_mib_clean_or_repaired() {
    let registry = holding(MeasureTool);
    for (start, end) in [(r#"{"text":""#, r#""}"#), ("{'text':'", "'}")] {
        let room = (4 << 20) - start.len() - end.len();
        let arguments = |bytes| format!("{start}{}{end}", "x".repeat(bytes));
        assert_eq!(run(&registry, arguments(room)).content(), room.to_string());
        let result = run(&registry, arguments(room + 1));
        assert_eq!(kind(&result), Some(ErrorKind::InvalidArguments));
        assert!(result.content().contains("take 4194305 bytes; the limit is 4194304"));
    }
}

#[test]
fn the_depth_limit_stays_within_1_to_128_on_both_paths() {
    let mut registry = holding(echo(json!({})));
    for (asked, limit) in [(0, 1), (128, 128), (usize::MAX, 128)] {
        registry.set_max_argument_depth(asked);
        for key in [r#""a""#, "'a'"] {
            let nested =
                |depth| format!("{}0{}", format!("{{{key}:").repeat(depth), "}".repeat(depth));
            let result = run(&registry, nested(limit));
            assert_eq!(result.content(), nested(limit).replace('\'', "\""));
            refused(&registry, nested(limit + 1), &[&format!("limit of {limit} levels")]);
        }
    }
}

#[test]
fn an_encoded_value_counts_towards_the_depth_limit() {
    let registry = holding(echo(with_property(json!({ "type": "array" }))));
    let encoded = |depth| json!({ "a": "[".repeat(depth) + &"]".repeat(depth) });
    // The object is one level, and the encoding another.
    assert!(accepted(&registry, encoded(62))["a"].is_array());
    refused(&registry, encoded(63), &["64 levels"]);
    refused(&registry, encoded(1_000_000), &["64 levels"]);
}

#[test]
fn an_integer_is_kept_exactly_or_refused() {
    /// Give a number back.
    #[tool]
    async fn wide(a: u128) -> String {
        a.to_string()
    }
    let (any, typed) = (holding(echo(json!({}))), holding(WideTool));
    assert_eq!(accepted(&any, json!({ "a": u64::MAX }))["a"], u64::MAX);
    refused(&any, r#"{"a":18446744073709551617}"#, &["a: "]);
    assert_eq!(run(&typed, format!(r#"{{"a":{}}}"#, u128::MAX)).content(), u128::MAX.to_string());
    refused(&typed, r#"{"a":340282366920938463463374607431768211456}"#, &["a: "]);
    assert_eq!(run(&typed, r#"{"a":1e38}"#).content(), 10_u128.pow(38).to_string());
    refused(&typed, r#"{"a":1e999999999999}"#, &["a: "]);
}

#[test]
fn fifty_problems_or_repairs_are_listed_and_the_rest_counted() {
    let registry = holding(echo(with_property(json!({ "items": { "type": "integer" } }))));
    for (count, last_line) in [(50, "a[49]: "), (51, "and 1 more"), (10_050, "and 10000 more")] {
        let refusal = run(&registry, json!({ "a": vec!["x"; count] }));
        assert!(refusal.content().lines().last().unwrap().contains(last_line), "{count}");
        let details = refusal.error().unwrap().details().unwrap();
        assert_eq!(details["problems"].as_array().unwrap().len(), 50);

        let repaired = run(&registry, json!({ "a": vec!["1"; count] }));
        let notes = repaired.metadata()["repairs"].as_array().unwrap();
        assert_eq!(notes.len(), count.min(51));
        assert!(notes[notes.len() - 1].as_str().unwrap().starts_with(last_line), "{count}");
    }
}

#[test]
fn a_problem_quotes_only_the_start_of_what_is_long() {
    let problem = |schema: Value, arguments: Value, part: &str| {
        let result = run(&holding(echo(with_property(schema))), arguments);
        let details = result.error().unwrap().details().unwrap();
        details["problems"][0][part].as_str().unwrap().to_owned()
    };
    let x = |count| "x".repeat(count);

    let key = |length| problem(json!({}), json!({ x(length): 1 }), "path");
    assert_eq!((key(64), key(65)), (x(64), x(64) + "…"));

    let value =
        |length| problem(json!({ "type": "integer" }), json!({ "a": x(length) }), "message");
    assert!(value(60).ends_with(&format!("\"{}\"", x(60))));
    assert!(value(61).ends_with(&format!("\"{}…\"", x(60))));

    let choices = |count: u32| {
        problem(json!({ "enum": Vec::from_iter(1..=count) }), json!({ "a": 0 }), "message")
    };
    assert!(choices(25).ends_with("24, 25, got 0"));
    assert!(choices(26).ends_with("24, 25, and 1 more, got 0"));

    let message = |length: usize| {
        let constant = x(length - r#"expected "", got true"#.len());
        problem(json!({ "const": constant }), json!({ "a": true }), "message")
    };
    assert!(message(1_000).ends_with("got true"));
    assert!(message(1_001).ends_with("got tru…"));
}

#[test]
fn a_result_keeps_128_kib_and_at_least_64_bytes() {
    let (usual, mut least) = (holding(WriteTool), holding(WriteTool));
    least.set_max_content_bytes(0);
    for (registry, limit) in [(usual, 128 << 10), (least, 64)] {
        assert_eq!(run(&registry, json!({ "bytes": limit })).content(), "x".repeat(limit));
        for bytes in [limit + 1, 10 << 20] {
            let result = run(&registry, json!({ "bytes": bytes }));
            let (content, omitted) = (result.content(), &result.metadata()["omittedBytes"]);
            assert!(content.len() <= limit);
            assert!(content.contains(&format!("{omitted} of {bytes} bytes left out")));
            assert_eq!(*omitted, bytes - content.matches('x').count());
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_call_has_two_minutes_or_the_time_that_is_set() {
    let (usual, mut endless) = (holding(NapTool), holding(NapTool));
    endless.set_timeout(Duration::MAX);
    let own = holding(AnyTool::new(NapTool).with_timeout(Duration::from_secs(600)));
    for (registry, limit) in [(usual, 120_000), (own, 600_000)] {
        assert!(call(&registry, "nap", json!({ "ms": limit - 1 })).await.is_ok());
        let late = call(&registry, "nap", json!({ "ms": limit + 1 })).await;
        assert_eq!(kind(&late), Some(ErrorKind::Timeout));
    }
    assert!(call(&endless, "nap", json!({ "ms": 86_400_000 })).await.is_ok());
}

#[tokio::test(start_paused = true)]
async fn hooks_have_the_time_of_a_call() {
    for (ms, is_in_time) in [(119_999, true), (120_001, false)] {
        let wait = Duration::from_millis(ms);
        let (mut before, mut after) = (holding(WriteTool), holding(WriteTool));
        before.before_call(move |_| async move {
            sleep(wait).await;
            Decision::Allow
        });
        after.after_call(move |result| async move {
            sleep(wait).await;
            result
        });
        for (registry, failure) in [(before, ErrorKind::NotStarted), (after, ErrorKind::Timeout)] {
            let result = call(&registry, "write", json!({ "bytes": 1 })).await;
            assert_eq!(kind(&result), (!is_in_time).then_some(failure));
        }
    }
}

#[tokio::test(start_paused = true)]
async fn an_interrupted_tool_has_three_seconds_to_clean_up() {
    /// Take a while to stop.
    #[tool(timeout = "1s")]
    async fn tidy(context: &ToolContext, ms: u64) -> &'static str {
        context.cancelled().await;
        nap(ms).await;
        "all tidy"
    }
    for (ms, is_heard) in [(2_999, true), (3_001, false)] {
        let result = call(&holding(TidyTool), "tidy", json!({ "ms": ms })).await;
        assert_eq!(kind(&result), Some(ErrorKind::Timeout));
        assert_eq!(result.content().ends_with("all tidy"), is_heard);
    }
}

#[tokio::test(start_paused = true)]
async fn sixteen_calls_run_at_once_and_at_least_one() {
    let (usual, mut least) = (holding(NapTool), holding(NapTool));
    least.set_max_concurrency(0);
    let cases = [(&usual, 16, 1), (&usual, 17, 2), (&usual, 1_600, 100), (&least, 3, 3)];
    for (registry, count, waves) in cases {
        let nap = |id: u32| ToolCall::new(id.to_string(), "nap", r#"{"ms":1000}"#);
        // The clock is paused, so it counts waves of naps exactly.
        let (calls, start) = (Vec::from_iter((0..count).map(nap)), Instant::now());
        let results = registry.execute_tool_calls(&calls).await;
        assert_eq!(start.elapsed().as_secs(), waves);
        assert!(results.iter().all(|result| result.is_ok()));
        assert!(results.iter().map(|result| result.call()).eq(&calls));
    }
}

#[tokio::test]
async fn a_call_may_ask_32_times() {
    /// Ask many things.
    #[tool]
    async fn survey(context: &ToolContext, questions: u32) -> Result<u32, ToolError> {
        for number in 1..=questions {
            context.ask(Request::approval(format!("Question {number}?")))?;
        }
        Ok(questions)
    }
    let mut registry = holding(SurveyTool);
    registry.wait_for(|_| async { Answer::accept() });
    assert_eq!(call(&registry, "survey", json!({ "questions": 32 })).await.content(), "32");
    let result = call(&registry, "survey", json!({ "questions": 33 })).await;
    assert!(result.content().ends_with("unresolved after 32 answers: Question 33?"));
}

#[test]
fn an_error_spells_out_sixteen_causes() {
    /// Fail for many reasons.
    #[tool]
    async fn fail(causes: u32) -> anyhow::Result<()> {
        let outer = (0..causes).rev().map(|level| format!("<{level}>"));
        Err(outer.fold(anyhow::anyhow!("the root"), anyhow::Error::context))
    }
    let registry = holding(FailTool);
    assert!(run(&registry, json!({ "causes": 16 })).content().ends_with("<15>: the root"));
    assert!(run(&registry, json!({ "causes": 17 })).content().ends_with("<15>: <16>"));
}

#[test]
fn a_name_takes_256_bytes_and_its_portable_form_64() {
    /// Do nothing.
    #[tool(
        name = "a_name_of_128_letters_is_the_longest_that_the_macro_takes_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"
    )]
    async fn longest() {}
    assert_eq!(holding(LongestTool).names()[0].len(), 128);

    let named = |bytes| ToolDefinition::new("x".repeat(bytes), "", json!({}));
    assert_eq!(named(256).unwrap().name().len(), 256);
    for bytes in [0, 257] {
        assert!(named(bytes).unwrap_err().to_string().contains("1 to 256 bytes"));
    }
    assert_eq!(named(64).unwrap().portable_name(), "x".repeat(64));
    let hashed = named(65).unwrap().portable_name().to_owned();
    assert!(hashed.len() == 64 && hashed.starts_with(&("x".repeat(55) + "_")), "{hashed}");
}

#[test]
fn an_unknown_name_is_cut_at_256_bytes_and_twenty_tools_are_listed() {
    let unknown = |tools: u32, name: &str| {
        let mut registry = ToolRegistry::new();
        for number in 1..=tools {
            let tool =
                DynamicTool::new(format!("t{number}"), "", json!({}), |_, _| async { Ok(()) });
            registry.register(tool.unwrap()).unwrap();
        }
        registry.execute_tool_call_blocking(&ToolCall::new("1", name, "{}"))
    };
    assert!(unknown(20, "missing").content().ends_with("`t19`, `t20`."));
    assert!(unknown(21, "missing").content().ends_with("`t19`, `t20` and 1 more."));
    for bytes in [256, 257, 1 << 20] {
        assert_eq!(unknown(1, &"x".repeat(bytes)).name(), "x".repeat(256));
    }
}

#[test]
fn sixteen_unions_may_apply_to_one_value() {
    let unions = |count| {
        let wrap = |inner, number| json!({ "anyOf": [{ "const": number }, inner] });
        with_property((0..count).fold(json!({ "type": "boolean" }), wrap))
    };
    assert_eq!(accepted(&holding(echo(unions(16))), r#"{"a":true}"#)["a"], true);
    assert!(schema_fault(unions(17)).unwrap().contains("over 16 unions apply to one value"));
}

#[test]
fn a_schema_may_have_50_000_parts() {
    // Three parts are there already: the object, and the rules for anything and for nothing.
    let of_parts = |count: usize| {
        let property = |number| (format!("p{number}"), json!({ "type": "integer" }));
        json!({ "properties": Map::from_iter((3..count).map(property)) })
    };
    assert_eq!(accepted(&holding(echo(of_parts(50_000))), r#"{"p49999":"1"}"#)["p49999"], 1);
    assert!(schema_fault(of_parts(50_001)).unwrap().contains("over 50000 parts"));
}

#[test]
fn unions_that_multiply_without_adding_parts_are_refused_too() {
    let choices: Vec<_> = (0..10).map(|n| json!({ "enum": ["a", format!("v{n}")] })).collect();
    let schema =
        json!({ "properties": { "a": { "allOf": vec![json!({ "anyOf": choices }); 16] } } });
    let error = modis_tools::ToolDefinition::new("t", "", schema).unwrap_err().to_string();
    assert!(error.contains("over 50000 parts"), "{error}");
}

#[test]
fn a_long_chain_of_sessions_is_cancelled_and_dropped() {
    let root = modis_tools::Session::new();
    let last = (0..200_000).fold(root.clone(), |session, _| session.child());
    root.cancel();
    assert!(last.is_cancelled());
}

#[test]
fn one_value_may_have_2_000_schemas() {
    let define = |parts: usize| {
        let schema = json!({ "properties": { "a": { "allOf": vec![json!({}); parts - 1] } } });
        modis_tools::ToolDefinition::new("t", "", schema)
    };
    define(2_000).unwrap();
    let error = define(2_001).unwrap_err().to_string();
    assert!(error.contains("over 2000 schemas apply to one value"), "{error}");
}
