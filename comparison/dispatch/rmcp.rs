//! rmcp's tool router, with no transport: as its macros set it up, and kept, returning text.

use modis_tools_benches::now;
use rmcp::handler::server::tool::{ToolCallContext, ToolRouter};
use rmcp::handler::server::wrapper::{Json, Parameters};
use rmcp::model::{CallToolRequestParams, CallToolResponse, RequestId};
use rmcp::service::{RequestContext, serve_directly};
use rmcp::{RoleServer, ServerHandler, tool, tool_handler, tool_router};
use serde_json::Value;

use crate::work::{Invoice, InvoiceArguments, Order, OrderArguments, invoice, order};
use crate::{Contender, json_text};

struct Typed;

#[tool_router]
impl Typed {
    /// Look up an order.
    #[tool]
    async fn lookup_order(&self, Parameters(sent): Parameters<OrderArguments>) -> Json<Order> {
        Json(order(sent.order_id, sent.include_history))
    }

    /// Create an invoice.
    #[tool]
    async fn create_invoice(
        &self,
        Parameters(sent): Parameters<InvoiceArguments>,
    ) -> Json<Invoice> {
        Json(invoice(sent.customer, sent.lines, sent.note))
    }
}

#[tool_handler]
impl ServerHandler for Typed {}

struct Text;

#[tool_router]
impl Text {
    /// Look up an order.
    #[tool]
    fn lookup_order(&self, Parameters(sent): Parameters<OrderArguments>) -> String {
        json_text(order(sent.order_id, sent.include_history))
    }

    /// Create an invoice.
    #[tool]
    fn create_invoice(&self, Parameters(sent): Parameters<InvoiceArguments>) -> String {
        json_text(invoice(sent.customer, sent.lines, sent.note))
    }
}

/// Every call needs a peer, which only a running service has. Nothing is ever sent to it.
fn context() -> RequestContext<RoleServer> {
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let _entered = runtime.enter();
    let service = serve_directly(Typed, tokio::io::duplex(64).0, None);
    RequestContext::new(RequestId::Number(1), service.peer().clone())
}

fn request(name: &str, arguments: &str) -> CallToolRequestParams {
    CallToolRequestParams::new(name.to_owned())
        .with_arguments(serde_json::from_str(arguments).unwrap())
}

fn text_of(response: &CallToolResponse) -> &str {
    let CallToolResponse::Complete(result) = response else { unreachable!("no tool asks") };
    &result.content[0].as_text().unwrap().text
}

pub fn default() -> Contender {
    let (context, tools) = (context(), Typed::tool_router().list_all());
    let schemas = tools.into_iter().map(|tool| Value::Object((*tool.input_schema).clone()));
    Contender::new("rmcp, defaults", move |name, arguments, read| {
        read(text_of(&now(Typed.call_tool(request(name, arguments), context.clone())).unwrap()));
    })
    .with_schemas(schemas)
}

pub fn best() -> Contender {
    let (context, router): (_, ToolRouter<Text>) = (context(), Text::tool_router());
    Contender::new("rmcp, best", move |name, arguments, read| {
        let call = ToolCallContext::new(&Text, request(name, arguments), context.clone());
        read(text_of(&now(router.call(call)).unwrap()));
    })
}
