//! The functions that `#[tool]` and `#[tool_group]` take.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use modis_tools::{ContentPart, ErrorKind, Tool, ToolContext, ToolError, ToolOutput, ToolRegistry};
use modis_tools::{tool, tool_group};
use modis_tools_tests::call;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{accepted, holding, kind, refused, run};

#[test]
fn borrowed_parameters_work_in_async_and_plain_functions() {
    /// Borrow.
    #[tool]
    async fn in_place<'a>(
        a: &'a str,
        b: Option<&'a str>,
        c: &[u8],
        d: &Path,
        e: Option<&[u8]>,
    ) -> Value {
        json!([a, b, c, d, e])
    }
    /// Borrow.
    #[tool]
    fn on_thread(a: &str, b: Option<&str>, c: &[u8], d: &Path, e: Option<&[u8]>) -> Value {
        json!([a, b, c, d, e])
    }
    for registry in [holding(InPlaceTool), holding(OnThreadTool)] {
        let full = json!({ "a": "x\n\"é", "b": "y", "c": [1], "d": "p", "e": [2] });
        assert_eq!(accepted(&registry, full), json!(["x\n\"é", "y", [1], "p", [2]]));
        assert_eq!(
            accepted(&registry, json!({ "a": "", "c": [], "d": "p" })),
            json!(["", null, [], "p", null])
        );
    }
    assert_eq!(on_thread("still", None, &[], Path::new("callable"), None)[0], "still");
}

#[test]
fn defaults_are_shown_and_applied() {
    const LIMIT: u8 = 7;
    /// Defaults.
    #[tool]
    async fn defaults(
        #[arg(default = "a")] borrowed: &str,
        #[arg(default = "b")] mut owned: String,
        #[arg(default = LIMIT, max = LIMIT)] limit: u8,
        #[arg(default)] tags: &[String],
        #[arg(default = Some(0.1))] threshold: Option<f32>,
    ) -> Value {
        owned.push('!');
        json!([borrowed, owned, limit, tags, threshold.is_some()])
    }
    let schema = DefaultsTool.definition().parameters();
    let shown = ["borrowed", "owned", "limit", "tags", "threshold"]
        .map(|key| &schema["properties"][key]["default"]);
    assert_eq!(json!(shown), json!(["a", "b", 7, [], 0.1]));
    assert_eq!(schema.get("required"), None);

    let registry = holding(DefaultsTool);
    assert_eq!(accepted(&registry, "{}"), json!(["a", "b!", 7, [], true]));
    assert_eq!(
        accepted(&registry, r#"{"threshold":null,"borrowed":"z"}"#),
        json!(["z", "b!", 7, [], false])
    );
    refused(&registry, r#"{"limit":8}"#, &["limit", "from 0 to 7"]);
}

#[test]
fn aliases_behave_like_the_originals() {
    type Maybe<T> = Option<T>;
    type Outcome = Result<Vec<u8>, String>;
    type Context = ToolContext;
    /// Aliases.
    #[tool]
    async fn aliased(context: &Context, count: Maybe<u8>) -> Outcome {
        assert!(context.value::<()>().is_some());
        count.map(|count| vec![count]).ok_or(format!("{} had no count", context.call_id()))
    }
    let (registry, definition) = (holding(AliasedTool), AliasedTool.definition());
    registry.session().insert(());
    assert_eq!(definition.parameters()["properties"].as_object().unwrap().len(), 1);
    assert_eq!(definition.output_schema().unwrap()["type"], "array");
    assert_eq!(accepted(&registry, r#"{"count":2}"#), json!([2]));
    assert_eq!(run(&registry, "{}").content(), "Tool aliased failed: call_1 had no count");
}

#[test]
fn every_key_reaches_the_definition() {
    use modis_tools as renamed;
    /// Keys.
    #[tool(name = "a.b-c", destructive, idempotent, timeout = "1.5m", requires_approval, strict, crate = renamed)]
    fn keys() {}
    let keys = KeysTool.definition();
    assert_eq!((keys.name(), keys.timeout()), ("a.b-c", Some(Duration::from_secs(90))));
    assert!(
        keys.is_destructive()
            && keys.is_idempotent()
            && keys.requires_approval()
            && keys.is_strict()
    );
    assert!(!keys.is_read_only() && keys.output_schema().is_none());
}

#[test]
fn length_limits_follow_the_type() {
    /// Lengths.
    #[tool]
    async fn lengths(
        #[arg(min_len = 2, max_len = 3)] _word: Option<&str>,
        #[arg(default, max_len = 1)] _list: Vec<u8>,
        #[arg(default, max_len = 1)] _map: BTreeMap<String, u8>,
    ) {
    }
    let registry = holding(LengthsTool);
    accepted(&registry, r#"{"word":"ééé","list":[1],"map":{"a":1}}"#);
    let problems = [
        "word: expected 2 to 3 characters",
        "list: expected at most 1 item,",
        "map: expected at most 1 key",
    ];
    refused(&registry, r#"{"word":"é","list":[1,2],"map":{"a":1,"b":2}}"#, &problems);
}

#[test]
fn flattened_fields_are_parameters() {
    #[derive(Serialize, Deserialize, JsonSchema)]
    #[serde(deny_unknown_fields)]
    struct Page {
        size: u8,
        cursor: Option<String>,
    }
    #[derive(Serialize, Deserialize, JsonSchema)]
    #[serde(tag = "by", rename_all = "lowercase", deny_unknown_fields)]
    enum Filter {
        Name { name: String },
        Age { age: u8 },
    }
    /// Flatten.
    #[tool]
    fn list(table: &str, #[arg(flatten)] page: Page, #[arg(flatten)] filter: Filter) -> Value {
        json!([table, page, filter])
    }
    let registry = holding(ListTool);
    assert_eq!(
        accepted(&registry, r#"{"table":"t","size":"2","by":"age","age":3}"#),
        json!(["t", { "size": 2, "cursor": null }, { "by": "age", "age": 3 }])
    );
    refused(
        &registry,
        r#"{"table":"t","size":2,"by":"age","age":3,"curser":"c"}"#,
        &["curser", "`cursor`"],
    );

    /// Clash.
    #[tool]
    fn clash(_size: u8, #[arg(flatten)] _page: Page) {}
    let error = ToolRegistry::new().register(ClashTool).unwrap_err().to_string();
    assert!(error.contains("`size` is taken"), "{error}");
}

#[test]
fn errors_of_every_kind_become_failures() {
    /// Fail with a chain.
    #[tool]
    async fn chained() -> anyhow::Result<()> {
        Err(anyhow::anyhow!("disk full").context("saving"))
    }
    /// Fail with an error that is not `Send`.
    #[tool]
    fn boxed() -> Result<u8, Box<dyn std::error::Error>> {
        Ok("x".parse()?)
    }
    /// Fail with a kind.
    #[tool]
    async fn kinded() -> Result<ToolOutput, ToolError> {
        Err(ToolError::new(ErrorKind::custom("not_found"), "gone").with_details(json!(7)))
    }
    assert_eq!(
        run(&holding(ChainedTool), "{}").content(),
        "Tool chained failed: saving: disk full"
    );
    assert_eq!(kind(&run(&holding(BoxedTool), "{}")), Some(ErrorKind::Internal));
    let error = json!(run(&holding(KindedTool), "{}"))["error"].take();
    assert_eq!(error, json!({ "type": "not_found", "message": "gone", "details": 7 }));
}

#[test]
fn opaque_borrowed_and_binary_values_can_be_returned() {
    /// Opaque.
    #[tool]
    async fn opaque() -> impl Serialize {
        [1, 2]
    }
    /// Borrowed.
    #[tool]
    async fn first_word(text: &str) -> Option<&str> {
        text.split(' ').next()
    }
    /// Binary.
    #[tool]
    async fn picture() -> ContentPart {
        ContentPart::from_bytes("image/png", b"png")
    }
    assert_eq!(run(&holding(OpaqueTool), "{}").content(), "[1,2]");
    assert_eq!(run(&holding(FirstWordTool), r#"{"text":"a\"b c"}"#).content(), "a\"b");
    assert_eq!(run(&holding(PictureTool), "{}").parts()[0].bytes().unwrap(), b"png");
}

#[derive(Default)]
struct Ledger<T>(Mutex<Vec<T>>);

#[tool_group(prefix = "ledger")]
impl<T: From<u8> + Send + 'static> Ledger<T> {
    const STEP: u8 = 1;

    /// Add an entry.
    #[tool]
    async fn add(
        &self,
        _context: &ToolContext,
        amount: u8,
        #[cfg(any())] absent: Missing,
    ) -> usize {
        self.0.lock().unwrap().push((amount * Self::STEP).into());
        self.len()
    }

    /// Count the entries.
    #[tool(name = "count", read_only)]
    #[inline]
    fn len(&self) -> usize {
        self.0.lock().unwrap().len()
    }

    /// The unit.
    #[tool]
    #[deprecated]
    fn unit() -> &'static str {
        "cents"
    }

    /// Compiled out.
    #[tool]
    #[cfg(any())]
    fn absent(&self, missing: Missing) {}
}

#[tokio::test]
async fn a_group_shares_its_state_with_the_host() {
    let (ledger, mut registry) = (Arc::new(Ledger::<u32>::default()), ToolRegistry::new());
    registry.include(ledger.clone()).unwrap();
    assert_eq!(registry.names(), ["ledger.add", "ledger.count", "ledger.unit"]);
    assert_eq!(call(&registry, "ledger.add", r#"{"amount":4}"#).await.content(), "1");
    assert_eq!(call(&registry, "ledger_count", "{}").await.content(), "1");
    assert_eq!(call(&registry, "ledger.unit", "{}").await.content(), "cents");
    assert_eq!(*ledger.0.lock().unwrap(), [4]);
}

#[tokio::test]
async fn only_plain_functions_leave_the_callers_thread() {
    /// Here.
    #[tool]
    async fn here() -> String {
        format!("{:?}", std::thread::current().id())
    }
    /// There.
    #[tool]
    fn there() -> String {
        format!("{:?}", std::thread::current().id())
    }
    assert_eq!(call(&holding(HereTool), "here", "{}").await.content(), here().await);
    let result = call(&holding(ThereTool), "there", "{}").await;
    assert!(result.is_ok() && result.content() != there());
}

#[test]
fn a_tool_can_come_from_macro_rules() {
    macro_rules! doubler {
        ($name:ident, $type:ty, $default:expr) => {
            /// Double.
            #[tool]
            async fn $name(#[arg(default = $default)] arguments: $type) -> String {
                arguments.repeat(2)
            }
        };
    }
    doubler!(context, &str, "ab");
    assert_eq!(accepted(&holding(ContextTool), "{}"), "abab");
}

#[test]
fn a_pattern_is_shown_and_enforced_and_an_example_must_fit() {
    /// Refund.
    #[tool]
    async fn refund(
        #[arg(pattern = r"^A-\d+$", example = "A-17")] order: &str,
        #[arg(pattern = "^[a-z]+$")] reason: Option<String>,
        #[arg(default, example = [1, 2])] lines: Vec<u8>,
    ) -> String {
        format!("{order} {reason:?} {lines:?}")
    }
    /// Count.
    #[tool]
    async fn count(#[arg(example = "many")] _times: u8) {}

    let shown = &RefundTool.definition().parameters()["properties"];
    assert_eq!(
        shown["order"],
        json!({ "type": "string", "pattern": r"^A-\d+$", "examples": ["A-17"] })
    );
    assert_eq!(shown["lines"]["examples"], json!([[1, 2]]));
    let registry = holding(RefundTool);
    assert_eq!(accepted(&registry, r#"{"order":"A-1","reason":null}"#), "A-1 None []");
    crate::refused(&registry, r#"{"order":"all"}"#, &["order", r"^A-\d+$"]);
    crate::refused(&registry, r#"{"order":"A-1","reason":"NO"}"#, &["reason"]);

    let error = modis_tools::ToolRegistry::new().register(CountTool).unwrap_err().to_string();
    assert!(error.contains("`times`: its example does not fit"), "{error}");
}

#[test]
fn arguments_can_be_cloned_and_kept_with_the_hosts_defaults() {
    let tool = crate::echo(json!({ "properties": { "a": { "type": "integer" }, "b": {} } }));
    let tool = tool.with_defaults(json!({ "b": 2 })).unwrap();
    let text = String::from(r#"{"a":"1"}"#);
    let arguments = modis_tools::Arguments::new(&text, tool.definition());
    let kept = arguments.clone().into_owned();
    assert_eq!(arguments.parse::<serde_json::Value>().unwrap(), json!({ "a": 1, "b": 2 }));
    drop((text, tool));
    let parsed = std::thread::spawn(move || kept.parse::<serde_json::Value>().unwrap());
    assert_eq!(parsed.join().unwrap(), json!({ "a": 1, "b": 2 }));
}
