//! Answers a client's requests.

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, GetPromptRequestParams, GetPromptResponse,
    GetPromptResult, ListPromptsResult, ListResourceTemplatesResult, ListResourcesResult,
    ListToolsResult, PaginatedRequestParams, ReadResourceRequestParams, ReadResourceResponse,
    ReadResourceResult, ServerConfig, SubscriptionFilter, Tool,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::watch;

use super::call::{Job, Outcome, Start};
use super::catalog::{self, SESSION_ARGUMENT, next_change, owns_session_argument};
use super::offerings::{Prompt, Resource, Runner};
use super::result;
use super::state::{Handler, MAX_OPEN};
use crate::io::names::suggestion;
use crate::io::text::shortened;
use crate::{Tool as _, ToolCall};

/// The most of an unknown name that is searched for and quoted.
const MAX_NAME_CHARS: usize = 256;

type Context = RequestContext<RoleServer>;
type Page = Option<PaginatedRequestParams>;

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        self.account.offer.info.clone()
    }

    /// rmcp reads only the schema, for the parameters that must also be headers.
    fn get_tool(&self, name: &str) -> Option<Tool> {
        let registry = self.account.last_registry();
        let schema = registry.get(name)?.definition().parameters().as_object()?.clone();
        Some(Tool::new(name.to_owned(), "", schema))
    }

    async fn list_tools(&self, page: Page, context: Context) -> Result<ListToolsResult, ErrorData> {
        only_page(page)?;
        let registry = self.registry(&context.extensions);
        let is_offered_only = self.account.offer.server.is_offered_only;
        let tools = if is_offered_only { registry.offered() } else { registry.definitions() };
        let tools = catalog::list(&tools, self.uses_session_handles(&context));
        Ok(ListToolsResult::with_all_items(tools))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        let (registry, name) = (&self.registry(&context.extensions), &*request.name);
        let tool = registry.get(name).ok_or_else(|| unknown("tool", name, registry.names()))?;
        let mut arguments = request.arguments.unwrap_or_default();
        let start = match self.uses_session_handles(&context)
            && !owns_session_argument(tool.definition())
        {
            true => Start::WithHandle(arguments.remove(SESSION_ARGUMENT)),
            false => Start::Plain,
        };
        let call = ToolCall::from_value(context.id.to_string(), name, &arguments.into());
        let job = Job { handler: self, registry, context: &context, method: "tools/call", call };
        let start = start.unless_resumed(request.request_state, request.input_responses);
        Ok(match job.run(start).await? {
            Outcome::Done(done, handle) => result::of_call(done, handle).into(),
            Outcome::Asks(questions) => (*questions).into(),
        })
    }

    async fn list_prompts(&self, page: Page, _: Context) -> Result<ListPromptsResult, ErrorData> {
        only_page(page)?;
        let prompts = self.account.offer.server.prompts.iter().map(Prompt::listed);
        typed(prompts.collect()).map(ListPromptsResult::with_all_items)
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        context: Context,
    ) -> Result<GetPromptResponse, ErrorData> {
        let (prompts, name) = (&self.account.offer.server.prompts, &*request.name);
        let Some(prompt) = prompts.iter().find(|prompt| prompt.name == name) else {
            return Err(unknown("prompt", name, prompts.iter().map(|it| &*it.name).collect()));
        };
        let arguments = request.arguments.unwrap_or_default().into();
        let job = self.job("prompts/get", &prompt.runner, &arguments, &context);
        let start = Start::Plain.unless_resumed(request.request_state, request.input_responses);
        Ok(match Box::pin(job.run(start)).await? {
            Outcome::Done(done, _) => typed::<GetPromptResult>(prompt.messages(done)?)?.into(),
            Outcome::Asks(questions) => (*questions).into(),
        })
    }

    async fn list_resources(
        &self,
        page: Page,
        _: Context,
    ) -> Result<ListResourcesResult, ErrorData> {
        only_page(page)?;
        typed(self.resources(false)).map(ListResourcesResult::with_all_items)
    }

    async fn list_resource_templates(
        &self,
        page: Page,
        _: Context,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        only_page(page)?;
        typed(self.resources(true)).map(ListResourceTemplatesResult::with_all_items)
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: Context,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let uri = &*request.uri;
        let Some((resource, arguments)) = Resource::find(&self.account.offer.server.resources, uri)
        else {
            let data = json!({"uri": shortened(uri, MAX_NAME_CHARS)});
            return Err(ErrorData::resource_not_found("There is no such resource.", Some(data)));
        };
        let job = self.job("resources/read", &resource.runner, &arguments.into(), &context);
        let start = Start::Plain.unless_resumed(request.request_state, request.input_responses);
        Ok(match Box::pin(job.run(start)).await? {
            Outcome::Done(done, _) => {
                typed::<ReadResourceResult>(resource.contents(uri, done)?)?.into()
            }
            Outcome::Asks(questions) => (*questions).into(),
        })
    }

    /// A client of the older revisions hears of changes for as long as it is connected.
    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        if !self.account.offer.may_change {
            return;
        }
        let mut known = self.registry(&context.extensions);
        let (sender, mut shown) = watch::channel(known.clone());
        if self.shown.set(sender).is_ok() {
            tokio::spawn(async move {
                while next_change(&mut known, &mut shown).await {
                    _ = context.peer.notify_tool_list_changed().await;
                }
            });
        }
    }

    fn accepted_subscription_filter(&self, _: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        let mut filter = SubscriptionFilter::default();
        filter.tools_list_changed = Some(true);
        self.account.offer.may_change.then_some(filter)
    }

    async fn listen(&self, subscription: SubscriptionContext) -> Result<(), ErrorData> {
        let _open = self.account.open.try_acquire().map_err(|_| {
            ErrorData::invalid_request(format!("This caller has {MAX_OPEN} requests open."), None)
        })?;
        let mut known = self.registry(&subscription.request_context().extensions);
        let (_sender, mut shown) = watch::channel(known.clone());
        let telling = async {
            while next_change(&mut known, &mut shown).await {
                _ = subscription.sink().notify_tool_list_changed().await;
            }
        };
        tokio::select! {
            () = Box::pin(telling) => {}
            () = subscription.cancelled() => {}
            () = self.ended.cancelled() => {}
        }
        Ok(())
    }
}

impl Handler {
    fn job<'a>(
        &'a self,
        method: &'static str,
        runner: &'a Runner,
        arguments: &Value,
        context: &'a Context,
    ) -> Job<'a> {
        let call =
            ToolCall::from_value(context.id.to_string(), runner.definition.name(), arguments);
        Job { handler: self, registry: &runner.registry, context, method, call }
    }

    fn resources(&self, are_templates: bool) -> Value {
        let all = self.account.offer.server.resources.iter();
        all.filter(|it| it.is_template() == are_templates).map(Resource::listed).collect()
    }
}

/// One page holds a whole list, since many hosts never ask for a second.
fn only_page(page: Page) -> Result<(), ErrorData> {
    match page.and_then(|page| page.cursor).is_some_and(|cursor| !cursor.is_empty()) {
        true => Err(ErrorData::invalid_params("This server gave no such cursor.", None)),
        false => Ok(()),
    }
}

fn typed<T: DeserializeOwned>(value: Value) -> Result<T, ErrorData> {
    serde_json::from_value(value)
        .map_err(|error| ErrorData::internal_error(error.to_string(), None))
}

fn unknown(kind: &str, name: &str, known: Vec<&str>) -> ErrorData {
    let name = &*shortened(name, MAX_NAME_CHARS);
    let advice = suggestion(name, known.into_iter());
    ErrorData::invalid_params(format!("There is no {kind} called `{name}`.{advice}"), None)
}
