//! modis-tools, at its defaults.

use modis_tools::{AnyTool, Dialect, ToolCall, ToolRegistry, tool};
use modis_tools_benches::now;

use crate::Contender;
use crate::work::{Customer, Invoice, Line, Order, invoice, order};

/// Look up an order.
#[tool]
async fn lookup_order(
    /// Order identifier.
    order_id: String,
    /// Whether to include status history.
    include_history: Option<bool>,
) -> Order {
    order(order_id, include_history)
}

/// Create an invoice.
#[tool]
async fn create_invoice(
    /// Who pays.
    customer: Customer,
    /// What was sold.
    lines: Vec<Line>,
    /// Printed at the foot.
    note: Option<String>,
) -> Invoice {
    invoice(customer, lines, note)
}

pub fn contender() -> Contender {
    let mut registry = ToolRegistry::new();
    registry.include([AnyTool::new(LookupOrderTool), AnyTool::new(CreateInvoiceTool)]).unwrap();
    let sent = registry.definitions_for(Dialect::Anthropic).unwrap();
    let schemas = sent.as_array().unwrap().iter().map(|tool| tool["input_schema"].clone());
    Contender::new("modis-tools", move |name, arguments, read| {
        let call = ToolCall::new("call_1", name, arguments);
        read(now(registry.execute_tool_call(&call)).content());
    })
    .with_schemas(schemas)
}
