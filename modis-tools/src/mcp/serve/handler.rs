//! Answers a client's requests.

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, ListToolsResult, PaginatedRequestParams, ServerConfig,
    Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};

use super::call;
use super::state::Handler;

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        self.tenant.offer.info.clone()
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        self.tenant.offer.catalog.get(name).cloned()
    }

    /// One page holds every tool, since many hosts never ask for a second.
    async fn list_tools(
        &self,
        page: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        if page.and_then(|page| page.cursor).is_some_and(|cursor| !cursor.is_empty()) {
            return Err(ErrorData::invalid_params("This server gave no such cursor.", None));
        }
        let tools = self.tenant.offer.catalog.list(self.uses_session_handles(&context));
        Ok(ListToolsResult::with_all_items(tools))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        call::answer(self, request, &context).await
    }
}
