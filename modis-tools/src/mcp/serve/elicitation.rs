//! A tool's [`Request`] as an MCP elicitation, and the reply as its [`Answer`].

use std::time::SystemTime;

use rmcp::model::{
    ElicitRequest, ElicitRequestParams, ElicitResult, ElicitationAction, ErrorCode, ServerRequest,
};
use rmcp::service::{PeerRequestOptions, RequestContext};
use rmcp::{ErrorData, RoleServer, ServiceError};
use serde_json::{Map, Value, json};

use super::accept::JsonOnly;
use super::state::from_http;
use crate::mcp::ANSWER_WAIT;
use crate::{Answer, Arguments, Refusal, Request, ToolDefinition};

pub(super) struct Form<'a> {
    request: &'a Request,
    shape: Shape<'a>,
}

enum Shape<'a> {
    /// The person goes to a web page.
    Url(&'a str),
    /// The request's own `data.schema`.
    Schema(&'a Value),
    /// The `question` tool's `data.questions`.
    Questions(&'a [Value]),
    /// No fields: accepting is the answer.
    Approval,
    /// One line of text.
    Text,
}

impl<'a> Form<'a> {
    pub(super) fn new(request: &'a Request) -> Self {
        let data = |key| request.data().and_then(|data| data.get(key));
        let shape = match (request.url(), data("schema"), data("questions")) {
            (Some(url), ..) => Shape::Url(url),
            (_, Some(schema @ Value::Object(_)), _) => Shape::Schema(schema),
            (_, _, Some(Value::Array(questions))) => Shape::Questions(questions),
            _ if request.kind() == "approval" => Shape::Approval,
            _ => Shape::Text,
        };
        Self { request, shape }
    }

    /// Fails if the client has not said that it can show this.
    pub(super) fn check_support(
        &self,
        context: &RequestContext<RoleServer>,
    ) -> Result<(), ErrorData> {
        let declared = context.client_capabilities().and_then(|declared| declared.elicitation);
        let (mode, is_supported) = match self.shape {
            Shape::Url(_) => ("url", declared.is_some_and(|modes| modes.supports_url())),
            _ => ("form", declared.is_some_and(|modes| modes.supports_form())),
        };
        if is_supported {
            return Ok(());
        }
        let prompt = self.request.prompt();
        Err(ErrorData::new(
            ErrorCode::MISSING_REQUIRED_CLIENT_CAPABILITY,
            format!("The tool needs a person's answer, by {mode} elicitation. It asked: {prompt}"),
            Some(json!({"requiredCapabilities": {"elicitation": {mode: {}}}})),
        ))
    }

    /// Asks in the middle of the call, as the revisions before 2026-07-28 do.
    pub(super) async fn ask_now(
        &self,
        context: &RequestContext<RoleServer>,
    ) -> Result<Answer, String> {
        self.check_support(context).map_err(|_| "this client cannot ask for one")?;
        if from_http::<JsonOnly>(&context.extensions).is_some() {
            return Err("this client accepts no event stream to be asked on".to_owned());
        }
        let left =
            |expiry: SystemTime| expiry.duration_since(SystemTime::now()).unwrap_or_default();
        let wait = self.request.expiry().map_or(ANSWER_WAIT, left).min(ANSWER_WAIT);
        let request = ServerRequest::ElicitRequest(self.elicitation()?);
        let asking = async {
            let options = PeerRequestOptions::with_timeout(wait);
            context.peer.send_request_with_option(request, options).await?.await_response().await
        };
        match context.ct.run_until_cancelled(asking).await {
            Some(Ok(reply)) => self.read(serde_json::to_value(reply).unwrap_or_default()),
            Some(Err(ServiceError::Timeout { .. })) => Ok(Answer::refuse(Refusal::Expired)),
            Some(Err(error)) => Err(format!("the client failed to get one ({error})")),
            None => Err("the call was cancelled".to_owned()),
        }
    }

    /// The answer in a client's reply. What was entered is checked like a call's arguments.
    pub(super) fn read(&self, reply: Value) -> Result<Answer, String> {
        let reply: ElicitResult =
            serde_json::from_value(reply).map_err(|_| "the client's reply is malformed")?;
        match reply.action {
            ElicitationAction::Accept => {}
            ElicitationAction::Decline => return Ok(Answer::decline()),
            _ => return Ok(Answer::refuse(Refusal::Cancelled)),
        }
        let entered = || self.checked(reply.content.as_ref().unwrap_or(&json!({})));
        Ok(match self.shape {
            Shape::Url(_) | Shape::Approval => Answer::accept(),
            Shape::Schema(_) => Answer::accept().with_data(entered()?),
            Shape::Text => Answer::accept().with_data(entered()?["answer"].take()),
            Shape::Questions(questions) => {
                let mut entered = entered()?;
                let answers = (0..questions.len()).map(|at| entered[field_name(at)].take());
                Answer::accept().with_data(json!({"answers": answers.collect::<Value>()}))
            }
        })
    }

    fn checked(&self, entered: &Value) -> Result<Value, String> {
        let mut schema = self.schema();
        schema["additionalProperties"] = true.into();
        let form = ToolDefinition::new("form", "", schema).map_err(|error| error.to_string())?;
        let checked = Arguments::new(&entered.to_string(), &form).parse();
        checked.map_err(|error| format!("the reply does not fit the form ({error})"))
    }

    pub(super) fn elicitation(&self) -> Result<ElicitRequest, String> {
        let (message, id) = (self.message(), self.request.id());
        let params = match self.shape {
            Shape::Url(url) => {
                json!({"mode": "url", "message": message, "url": url, "elicitationId": id})
            }
            _ => json!({"mode": "form", "message": message, "requestedSchema": self.schema()}),
        };
        let params = serde_json::from_value::<ElicitRequestParams>(params);
        let unfit = "an MCP form holds only strings, numbers, booleans and choices";
        params.map(ElicitRequest::new).map_err(|_| unfit.to_owned())
    }

    /// A form has no room for a request's data, and nobody should approve arguments unseen.
    fn message(&self) -> String {
        let prompt = self.request.prompt();
        match self.request.data().and_then(|data| data.get("arguments")) {
            Some(arguments) => format!("{prompt}\n{arguments:#}"),
            None => prompt.to_owned(),
        }
    }

    fn schema(&self) -> Value {
        let fields: Map<_, _> = match self.shape {
            Shape::Schema(schema) => return schema.clone(),
            Shape::Url(_) | Shape::Approval => Map::new(),
            Shape::Text => Map::from_iter([("answer".to_owned(), json!({"type": "string"}))]),
            Shape::Questions(questions) => {
                let field = |(at, question)| (field_name(at), question_field(question));
                questions.iter().enumerate().map(field).collect()
            }
        };
        json!({"type": "object", "required": fields.keys().collect::<Vec<_>>(), "properties": fields})
    }
}

/// Padded, since a form's fields may be shown in the order of their names.
fn field_name(at: usize) -> String {
    format!("question_{:02}", at + 1)
}

fn question_field(question: &Value) -> Value {
    let mut field = json!({"type": "string"});
    if let Some(options) = question["options"].as_array().filter(|options| !options.is_empty()) {
        field["enum"] = options.clone().into();
        if question["multiple"] == true {
            field = json!({"type": "array", "items": field});
        }
    }
    field["title"] = question["question"].as_str().unwrap_or_default().into();
    field
}
