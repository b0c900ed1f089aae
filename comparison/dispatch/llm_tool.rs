//! llm-tool: as its README shows it, and given the text, unsanitized, with each tool writing its own JSON.

use llm_tool::{OutputSanitization, ToolContext, ToolRegistry};
use modis_tools_benches::now;

use crate::Contender;

macro_rules! tools {
    ($module:ident, $order:ty, $invoice:ty, $finish:path $(, $($option:tt)*)?) => {
        mod $module {
            use llm_tool::{ToolRegistry, llm_tool};

            use crate::work::{Customer, Line, invoice, order};

            /// Look up an order.
            #[llm_tool$(($($option)*))?]
            async fn lookup_order(
                /// Order identifier.
                order_id: String,
                /// Whether to include status history.
                include_history: Option<bool>,
            ) -> $order {
                $finish(order(order_id, include_history))
            }

            /// Create an invoice.
            #[llm_tool$(($($option)*))?]
            async fn create_invoice(
                /// Who pays.
                customer: Customer,
                /// What was sold.
                lines: Vec<Line>,
                /// Printed at the foot.
                note: Option<String>,
            ) -> $invoice {
                $finish(invoice(customer, lines, note))
            }

            pub fn registry() -> ToolRegistry {
                ToolRegistry::new().with_tool(LookupOrder).with_tool(CreateInvoice)
            }
        }
    };
}

tools!(sanitized, crate::work::Order, crate::work::Invoice, std::convert::identity);
tools!(raw, String, String, crate::json_text, sanitization = "none");

pub fn default() -> Contender {
    let (registry, context) = (sanitized::registry(), ToolContext::new());
    let schemas = registry.definitions().into_iter().map(|tool| tool.parameter_schema);
    Contender::new("llm-tool, defaults", move |name, arguments, read| {
        let arguments = serde_json::from_str(arguments).unwrap();
        read(now(registry.dispatch(name, arguments, &context)).unwrap().content());
    })
    .with_schemas(schemas)
}

pub fn best() -> Contender {
    let registry: ToolRegistry = raw::registry().with_output_floor(OutputSanitization::None);
    let context = ToolContext::new();
    Contender::new("llm-tool, best", move |name, arguments, read| {
        read(now(registry.dispatch_str(name, arguments, &context)).unwrap().content());
    })
}
