//! rig: through its `ToolSet`, and past it, with each tool writing its own JSON text.

use std::cell::RefCell;

use modis_tools_benches::now;
use rig_agent::tool::ToolSet;
use rig_core::tool::{ErasedTool, ToolContext};

use crate::Contender;

macro_rules! tools {
    ($module:ident, $order:ty, $invoice:ty, $finish:path) => {
        #[expect(dead_code, reason = "the macro makes a static for each tool")]
        mod $module {
            use rig_agent::rig_tool;
            use rig_core::tool::ToolExecutionError;

            use crate::work::{Customer, Line, invoice, order};

            /// Look up an order.
            #[rig_tool]
            pub async fn lookup_order(
                /// Order identifier.
                order_id: String,
                /// Whether to include status history.
                include_history: Option<bool>,
            ) -> Result<$order, ToolExecutionError> {
                Ok($finish(order(order_id, include_history)))
            }

            /// Create an invoice.
            #[rig_tool]
            pub async fn create_invoice(
                /// Who pays.
                customer: Customer,
                /// What was sold.
                lines: Vec<Line>,
                /// Printed at the foot.
                note: Option<String>,
            ) -> Result<$invoice, ToolExecutionError> {
                Ok($finish(invoice(customer, lines, note)))
            }
        }
    };
}

tools!(typed, crate::work::Order, crate::work::Invoice, std::convert::identity);
tools!(text, String, String, crate::json_text);

pub fn default() -> Contender {
    let (mut tools, context) = (ToolSet::default(), RefCell::new(ToolContext::default()));
    tools.add_tool(typed::LookupOrder);
    tools.add_tool(typed::CreateInvoice);
    let schemas = tools.tool_definitions().into_iter().map(|tool| tool.parameters);
    Contender::new("rig, defaults", move |name, arguments, read| {
        read(&now(tools.execute(name, arguments, &mut context.borrow_mut())).output().render());
    })
    .with_schemas(schemas)
}

pub fn best() -> Contender {
    let context = RefCell::new(ToolContext::default());
    Contender::new("rig, best", move |name, arguments, read| {
        let tool: &dyn ErasedTool = match name {
            "lookup_order" => &text::LookupOrder,
            _ => &text::CreateInvoice,
        };
        let result = now(tool.execute(arguments.to_owned(), &mut context.borrow_mut()));
        read(result.output().as_text().unwrap());
    })
}
