//! A registry's tools in rig's own agent loop.

use std::sync::Mutex;

use modis_tools::{Answer, ContentPart, Session, ToolContext, ToolOutput, ToolRegistry, tool};
use rig_agent::AgentBuilder;
use rig_core::message::ToolResultContent;
use rig_core::test_utils::{MockCompletionModel, MockTurn};
use rig_core::tool::{DynamicTool, ToolErrorKind};
use serde_json::json;

/// Add to the basket, and count what is in it.
#[tool(name = "basket.add")]
fn add(context: &ToolContext, #[arg(max = 9)] count: u32) -> String {
    let basket = context.state::<Mutex<u32>>();
    let mut total = basket.lock().unwrap();
    *total += count;
    format!("{total} in the basket")
}

/// Pay.
#[tool(requires_approval)]
fn pay() -> &'static str {
    "paid"
}

/// Show the receipt.
#[tool]
fn receipt() -> ToolOutput {
    let [image, file] = ["image/png", "application/pdf"].map(|it| ContentPart::from_bytes(it, "x"));
    ToolOutput::text("Here.").with_part(image).with_part(file)
}

fn registry() -> ToolRegistry {
    let mut registry = ToolRegistry::new();
    registry.register(AddTool).unwrap();
    registry.register(PayTool).unwrap();
    registry.register(ReceiptTool).unwrap();
    registry
}

fn tools(registry: &ToolRegistry) -> Vec<DynamicTool> {
    modis_tools_rig::tools(registry, &Session::new()).unwrap()
}

#[tokio::test]
async fn an_agent_gets_checks_repairs_and_its_own_session() {
    let registry = registry();
    for _conversation in 0..2 {
        let model = MockCompletionModel::from_turns([
            MockTurn::tool_call("a", "basket_add", json!({"count": 12})),
            MockTurn::tool_call("b", "basket_add", json!({"count": "2"})),
            MockTurn::tool_call("c", "basket_add", json!({"count": 3})),
            MockTurn::text("Done."),
        ]);
        let agent = AgentBuilder::new(model.clone()).dynamic_tools(tools(&registry)).build();
        assert_eq!(agent.prompt("Shop.").max_turns(5).await.unwrap().output(), "Done.");

        let last = model.requests().pop().unwrap();
        let offered = last.tools.iter().find(|tool| tool.name.as_str() == "basket_add").unwrap();
        assert_eq!(offered.description, "Add to the basket, and count what is in it.");
        assert_eq!(offered.parameters["properties"]["count"]["maximum"], 9);
        let history = json!(last.chat_history).to_string();
        for words in ["Tool basket.add failed", "\"2 in the basket", "\"5 in the basket"] {
            assert!(history.contains(words), "no {words} in {history}");
        }
    }
}

#[tokio::test]
async fn failures_have_rigs_kinds_and_ours() {
    let error = tools(&registry())[0].execute(json!({})).await.unwrap_err();
    assert_eq!(
        (error.kind(), error.code()),
        (ToolErrorKind::InvalidArgs, Some("invalid_arguments"))
    );
    assert!(error.model_output().render().contains("count"));
}

#[tokio::test]
async fn a_call_that_needs_approval_runs_only_with_it() {
    let mut registry = registry();
    let unanswered = tools(&registry)[1].execute(json!({})).await.unwrap_err();
    assert_eq!((unanswered.is_refusal(), unanswered.code()), (true, Some("suspended")));

    registry.wait_for(|_| async { Answer::decline() });
    let declined = tools(&registry)[1].execute(json!({})).await.unwrap_err();
    assert_eq!((declined.is_refusal(), declined.code()), (true, Some("declined")));

    registry.wait_for(|_| async { Answer::accept() });
    assert_eq!(tools(&registry)[1].execute(json!({})).await.unwrap().as_text(), Some("paid"));
}

#[tokio::test]
async fn images_are_passed_on_and_other_files_are_named() {
    let output = tools(&registry())[2].execute(json!({})).await.unwrap();
    let [text, ToolResultContent::Image(_), file] = output.as_content() else {
        panic!("{output:?}")
    };
    assert_eq!(text.as_text(), Some("Here."));
    assert_eq!(file.as_text(), Some("[A file of type application/pdf is left out.]"));
}
