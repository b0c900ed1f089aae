//! The main job from end to end: define a tool, show it to a model, execute what the model sends.
//!
//! The model's calls are written out here, so that this runs without a key.

use modis_tools::{ToolCall, ToolRegistry, tool};

#[derive(serde::Serialize)]
struct Order {
    order_id: String,
    status: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    history: Option<[&'static str; 2]>,
}

/// Look up an order.
#[tool(name = "orders.lookup", read_only)]
async fn lookup_order(
    /// Order identifier.
    order_id: &str,
    /// Whether to include status history.
    #[arg(default = false)]
    include_history: bool,
) -> Result<Order, String> {
    if !order_id.starts_with("A-") {
        return Err(format!("there is no order {order_id}"));
    }
    let history = include_history.then_some(["placed", "paid"]);
    Ok(Order { order_id: order_id.into(), status: "processing", history })
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut registry = ToolRegistry::new();
    registry.register(LookupOrderTool)?;
    println!("The model is told:\n{}", serde_json::to_string_pretty(&registry.definitions())?);

    let calls = [
        ToolCall::new("clean", "orders.lookup", r#"{"order_id": "A-17"}"#),
        ToolCall::new("sloppy", "orders_lookup", "{'orderId': 'A-17', 'include_history': 'true'}"),
        ToolCall::new("wrong", "orders.lookup", r#"{"order": "A-17", "include_history": "yes"}"#),
        ToolCall::new("failing", "orders.lookup", r#"{"order_id": "Z-9"}"#),
    ];
    for (call, result) in calls.iter().zip(registry.execute_tool_calls(&calls).await) {
        println!("\nA {} call: {} {}", call.id(), call.name(), call.arguments());
        println!("{}", result.content());
    }
    Ok(())
}
