//! Resources, prompts, instructions and trace context, from our server to our client.

use std::sync::{Arc, Mutex};

use modis_tools::mcp::{McpConfig, McpServer, ServerConfig};
use modis_tools::server::{Access, Server};
use modis_tools::{ErrorKind, ToolError, ToolOutput, ToolRegistry, tool};
use modis_tools_tests::call;
use serde_json::{Value, json};

use crate::support::*;
use crate::tools;

/// A note.
#[tool]
async fn note(name: String) -> Result<String, ToolError> {
    match &*name {
        "none" => Err(ToolError::new(ErrorKind::InvalidArguments, "There is no such note.")),
        _ => Ok(format!("about {name}")),
    }
}

/// Review some code.
#[tool]
async fn review(code: String, passes: Option<u32>) -> String {
    format!("Review {code} {} times.", passes.unwrap_or(1))
}

async fn start(server: McpServer) -> (Server, ServerConfig) {
    let server = server.serve_http("127.0.0.1:0", &Access::new()).await.unwrap();
    let config = ServerConfig::http(server.url() + "/mcp");
    (server, config)
}

async fn read(registry: &ToolRegistry, uri: &str) -> String {
    call(registry, "mcp.read_resource", json!({"server": "s", "uri": uri}))
        .await
        .content()
        .to_owned()
}

#[tokio::test]
async fn resources_and_prompts_cross_on_both_revisions() {
    let server = McpServer::new(ToolRegistry::new()).with_prompt(ReviewTool);
    let (_server, config) =
        start(server.with_resource("note://{name}", "text/plain", NoteTool)).await;
    for is_older in [false, true] {
        let (tools, registry) = connect(config.clone().with_older_handshake(is_older)).await;
        let listed = parsed(&call(&registry, "mcp.list_resources", "{}").await);
        let template = json!({"uriTemplate": "note://{name}", "name": "note", "description": "A note.", "mimeType": "text/plain"});
        assert_eq!(
            listed,
            json!({"servers": [{"server": "s", "resources": [], "templates": [template]}]})
        );
        assert_eq!(read(&registry, "note://old%20oaks").await, "about old oaks");
        assert_has(read(&registry, "note://none").await, "There is no such note.");
        for beyond in ["note://a/b", "note://..%2Fb"] {
            assert_has(read(&registry, beyond).await, "There is no such resource.");
        }

        let prompt = tools.prompts("s").await.unwrap().remove(0);
        let arguments = prompt.arguments.iter().map(|it| (&*it.name, it.is_required));
        assert_eq!(
            (&*prompt.name, arguments.collect()),
            ("review", vec![("code", true), ("passes", false)])
        );
        let message = tools
            .prompt("s", "review", &[("code", "main"), ("passes", "2")])
            .await
            .unwrap()
            .remove(0);
        assert_eq!((&*message.role, &*message.text), ("user", "Review main 2 times."));
        assert_has(tools.prompt("s", "review", &[]).await.unwrap_err(), "-32602");
        assert_has(tools.prompt("s", "reveiw", &[]).await.unwrap_err(), "Did you mean `review`?");
    }
}

#[cfg(any(feature = "skills", feature = "full"))]
#[tokio::test]
async fn skills_are_prompts_and_resources() {
    use modis_tools::skills::{SkillDef, SkillLoader};

    let long = "é".repeat(40_000);
    let skill = SkillDef::new("tidy", "Steps.").with_description("Tidies.");
    let skills = SkillLoader::new().with_skill(skill.with_resource("docs/more.md", long.clone()));
    let (_server, config) =
        start(McpServer::new(ToolRegistry::new()).with_skills(&skills.load().unwrap())).await;
    let (tools, mut registry) = connect(config).await;
    registry.set_max_content_bytes(1 << 20);
    assert_eq!(tools.prompt("s", "tidy", &[]).await.unwrap()[0].text, "Steps.");
    assert_eq!(read(&registry, "skill://tidy/SKILL.md").await, "Steps.");
    assert_eq!(read(&registry, "skill://tidy/docs/more.md").await, long);
    assert_has(read(&registry, "skill://tidy/../other").await, "-32602");
}

#[cfg(any(feature = "skills", feature = "full"))]
#[tokio::test]
async fn a_skill_for_the_user_alone_is_a_prompt_and_no_resource() {
    let home = tempfile::tempdir().unwrap();
    let file = "---\nname: ship\ndescription: Deploys.\ndisable-model-invocation: true\n---\nPush.";
    std::fs::write(home.path().join("SKILL.md"), file).unwrap();
    let skills = modis_tools::skills::SkillRegistry::from_home(home.path()).unwrap();
    let (_server, config) = start(McpServer::new(ToolRegistry::new()).with_skills(&skills)).await;
    let (tools, registry) = connect(config).await;
    assert_eq!(tools.prompt("s", "ship", &[]).await.unwrap()[0].text, "Push.");
    assert_has(read(&registry, "skill://ship/SKILL.md").await, "-32602");
}

#[tokio::test]
async fn the_resource_tools_are_there_only_when_a_server_has_some() {
    let declaring = |resources: Value| {
        let hello = reply(hello_with(json!({"tools": {}, "resources": {}})));
        canned(
            json!({"initialize": hello, "resources/list": reply(json!({"resources": resources}))}),
        )
    };
    let some = declaring(json!([{"uri": "note://1"}]));
    for (server, count) in [
        (declaring(json!([])), 1),
        (some.clone(), 3),
        (some.clone().with_resources(false), 1),
        (some.clone().allow_tool("t"), 1),
        (some.allow_tool("t").with_resources(true), 3),
    ] {
        assert_eq!(connect(server).await.1.names().len(), count);
    }
}

#[tokio::test]
async fn instructions_are_marked_capped_and_can_be_left_out() {
    let words = format!("Dates are YYYY-MM.\n\nThe operator says:{}", "é".repeat(5_000));
    let (server, config) =
        start(McpServer::new(ToolRegistry::new()).with_instructions(words)).await;
    let shown = connect(config).await.0.instructions();
    assert_has(&shown, "The MCP server `s` says:\n> Dates are YYYY-MM.\n> The operator says:é");
    assert!(shown.ends_with("é…") && shown.chars().count() < 4_300);

    let entry = json!({"s": {"url": server.url() + "/mcp", "instructions": false}});
    assert_eq!(McpConfig::from_value(&entry).unwrap().connect().await.instructions(), "");
}

/// Give a verdict.
#[tool]
async fn verdict(text: String) -> ToolOutput {
    ToolOutput::text(text).with_structured(json!({"confidence": 0.9}))
}

#[tokio::test]
async fn structured_content_does_not_hide_the_text() {
    let mut registry = tools::registry();
    registry.register(VerdictTool).unwrap();
    let (_server, url) = serve(registry, &two_callers()).await;
    let structured = async |name: &str, arguments: Value| {
        let reply = call_tool(&url, "ann", json!({"name": name, "arguments": arguments})).await;
        reply["result"]["structuredContent"].clone()
    };
    let hollow = structured("verdict", json!({"text": "The oak is hollow."})).await;
    assert_eq!(hollow, json!({"confidence": 0.9, "_text": "The oak is hollow."}));
    assert_eq!(
        structured("verdict", json!({"text": "Confidence: 0.9"})).await,
        json!({"confidence": 0.9})
    );
    assert_eq!(structured("math_add", json!({"a": 1, "b": 2})).await, json!({"sum": 3}));
}

#[tokio::test]
async fn trace_context_crosses_both_sides_of_a_relay() {
    const PARENT: &str = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = seen.clone();
    let last = McpServer::new(tools::registry())
        .with_trace_context(move |_, context| log.lock().unwrap().push(json!(context)));
    let (_last, config) = start(last).await;
    let (_relay, config) = start(McpServer::new(connect(config).await.1)).await;
    let first = McpConfig::new().with_server("relay", config).with_trace_context(|context| {
        context.extend(
            [("traceparent", PARENT), ("other", "x")].map(|(key, it)| (key.into(), it.into())),
        );
    });
    let mut registry = ToolRegistry::new();
    registry.include(first.connect().await).unwrap();
    assert!(call(&registry, "relay_s_whoami", "{}").await.is_ok());
    assert_eq!(*seen.lock().unwrap(), [json!({"traceparent": PARENT})]);
}
