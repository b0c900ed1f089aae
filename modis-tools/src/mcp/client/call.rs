//! One call of a server's tool, and the questions that the server asks on the way.
//!
//! A question suspends the call. The request's state says how to go on: before 2026-07-28 the
//! server is still waiting, so the request is parked; since then the call is sent again with the
//! answers, which needs nothing in memory.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use rmcp::ServiceError;
use rmcp::model::{
    CallToolRequestParams, ElicitRequestParams, ElicitResult, ElicitationAction, InputRequest,
    InputRequiredResult, InputResponses, JsonObject, ServerResult,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::output;
use super::remote::Remote;
use super::request::{Arrival, OpenRequest, Parked};
use crate::mcp::{ANSWER_WAIT, MAX_ROUNDS};
use crate::{Answer, Arguments, ErrorKind, Refusal, Request, Tool, ToolContext};
use crate::{ToolDefinition, ToolError, ToolOutput};

/// The pause before calling again when a server asks for that, and for no input.
const RETRY_PAUSE: Duration = Duration::from_millis(100);

pub(super) struct RemoteTool {
    remote: Arc<Remote>,
    definition: ToolDefinition,
}

/// Where a suspended call stopped.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Bookmark {
    /// The handle of its request.
    Parked(String),
    /// The key of the question that was asked, and the rest of its round.
    Asked(String, Round),
}

/// What the next sending of a call carries, and the questions that must be answered before it.
#[derive(Default, Serialize, Deserialize)]
struct Round {
    number: usize,
    state: Option<String>,
    questions: VecDeque<(String, ElicitRequestParams)>,
    answers: InputResponses,
}

enum Step {
    Send(Round),
    Wait(OpenRequest),
}

impl Tool for RemoteTool {
    fn definition(&self) -> &ToolDefinition {
        &self.definition
    }

    async fn call(
        &self,
        arguments: Arguments<'_>,
        context: &ToolContext,
    ) -> Result<ToolOutput, ToolError> {
        let arguments: JsonObject = arguments.parse()?;
        let mut step = match context.take_answer() {
            Some((request, answer)) => self.resume(&request, &answer)?,
            None => Step::Send(Round::default()),
        };
        loop {
            let (number, request) = match step {
                Step::Send(round) => (round.number, self.send(round, &arguments, context).await?),
                Step::Wait(request) => (0, request),
            };
            step = match self.wait(request, context).await? {
                ServerResult::InputRequiredResult(needs) => {
                    Step::Send(self.round(number + 1, needs)?)
                }
                result => return output::read(result, &self.remote.config.secrets),
            };
        }
    }
}

impl RemoteTool {
    pub(super) fn new(remote: &Arc<Remote>, definition: ToolDefinition) -> Self {
        Self { remote: remote.clone(), definition }
    }

    pub(super) fn server_name(&self) -> &str {
        &self.remote.name
    }

    fn resume(&self, request: &Request, answer: &Answer) -> Result<Step, ToolError> {
        match request.state().and_then(|state| Bookmark::deserialize(state).ok()) {
            Some(Bookmark::Asked(key, mut round)) => {
                round.answers.insert(key, serde_json::to_value(reply(request, answer))?);
                Ok(Step::Send(round))
            }
            Some(Bookmark::Parked(handle)) => {
                let gone = || self.failure("is no longer waiting for this answer");
                let parked = self.remote.parked.take(&handle).ok_or_else(gone)?;
                // If the server has stopped waiting, its response says so.
                _ = parked.reply.send(reply(request, answer));
                Ok(Step::Wait(parked.request))
            }
            // The answer was to a question of the host's own, such as an approval.
            None => Ok(Step::Send(Round::default())),
        }
    }

    /// Sends the call, unless its round has a question left to ask.
    async fn send(
        &self,
        mut round: Round,
        arguments: &JsonObject,
        context: &ToolContext,
    ) -> Result<OpenRequest, ToolError> {
        if let Some((key, question)) = round.questions.pop_front() {
            return Err(suspend(context, self.request(&question)?, &Bookmark::Asked(key, round)));
        }
        if round.number > 0 && round.answers.is_empty() {
            tokio::time::sleep(RETRY_PAUSE).await;
        }
        let link = self.remote.link().await.map_err(|reason| {
            self.failure(&format!("is not available: {reason}")).with_kind(ErrorKind::NotStarted)
        })?;
        let mut params = CallToolRequestParams::new(self.definition.name().to_owned());
        params.arguments = Some(arguments.clone());
        params.request_state = round.state;
        params.input_responses = Some(round.answers).filter(|answers| !answers.is_empty());
        Ok(OpenRequest::send(link, params, context).await)
    }

    async fn wait(
        &self,
        mut request: OpenRequest,
        context: &ToolContext,
    ) -> Result<ServerResult, ToolError> {
        let error = match request.next(context, &self.remote.config.secrets).await {
            Arrival::Response(response) => match *response {
                Ok(result) => return Ok(result),
                Err(error) => error,
            },
            Arrival::Question(question, reply) => {
                let asked = self.request(&question)?.with_expiry(SystemTime::now() + ANSWER_WAIT);
                let handle = self.remote.parked.put(Parked { request, reply });
                return Err(suspend(context, asked, &Bookmark::Parked(handle)));
            }
        };
        let is_broken =
            matches!(error, ServiceError::TransportClosed | ServiceError::TransportSend(_));
        if is_broken {
            self.remote.abandon(&request.link);
        }
        let reason = self.remote.quote(&request.link.explain(&error).await);
        Err(self.failure(&match is_broken {
            true => format!(
                "was lost: {reason}. The call may have had effects; the next one reconnects"
            ),
            false => format!("refused the call: {reason}"),
        }))
    }

    fn round(&self, number: usize, needs: InputRequiredResult) -> Result<Round, ToolError> {
        if number > MAX_ROUNDS {
            return Err(self.failure(&format!("asked for input over {MAX_ROUNDS} times")));
        }
        let question = |(key, request)| match request {
            InputRequest::Elicitation(request) => Ok((key, request.params)),
            _ => Err(self.failure("asked for sampling or roots, which this client does not offer")),
        };
        let questions = needs.input_requests.into_iter().flatten().map(question);
        let questions = questions.collect::<Result<_, _>>()?;
        Ok(Round { number, state: needs.request_state, questions, answers: InputResponses::new() })
    }

    /// A server's question as our own. Its data names the server, which the person should be told.
    fn request(&self, question: &ElicitRequestParams) -> Result<Request, ToolError> {
        let mut question = serde_json::to_value(question)?;
        self.remote.config.secrets.hide_in(&mut question["message"]);
        let (server, prompt) =
            (self.server_name(), question["message"].as_str().unwrap_or_default());
        let Some(url) = question["url"].as_str() else {
            let data = json!({"server": server, "schema": question["requestedSchema"]});
            return Ok(Request::new("input", prompt).with_data(data));
        };
        // The host will open it, and another scheme could start a program.
        if !url::Url::parse(url).is_ok_and(|url| crate::io::net::is_web(&url)) {
            return Err(self.failure("asked to open a URL that is not a web page"));
        }
        Ok(Request::authorization(url, prompt).with_data(json!({"server": server})))
    }

    fn failure(&self, what: &str) -> ToolError {
        let message = format!("The MCP server `{}` {what}.", self.server_name());
        ToolError::new(ErrorKind::custom("mcp_server"), self.remote.hide(&message))
    }
}

/// Earlier answers have all been taken, so asking always suspends.
fn suspend(context: &ToolContext, request: Request, bookmark: &Bookmark) -> ToolError {
    let asked = context.ask(request.with_state(json!(bookmark)));
    asked.err().map_or_else(|| "An answer came before its question.".into(), ToolError::from)
}

/// An answer as the server takes it. The fields that it leaves out get the form's defaults.
fn reply(request: &Request, answer: &Answer) -> ElicitResult {
    let mut reply = ElicitResult::new(match answer.refusal() {
        None => ElicitationAction::Accept,
        Some(Refusal::Declined) => ElicitationAction::Decline,
        Some(_) => ElicitationAction::Cancel,
    });
    let fields = request.data().and_then(|data| data["schema"]["properties"].as_object());
    if let (None, Some(fields)) = (answer.refusal(), fields) {
        let mut content = match (answer.data(), fields.keys().next()) {
            (Some(Value::Object(entered)), _) => entered.clone(),
            (Some(lone), Some(name)) if fields.len() == 1 => {
                JsonObject::from_iter([(name.clone(), lone.clone())])
            }
            _ => JsonObject::new(),
        };
        for (name, field) in fields.iter().filter(|(_, field)| !field["default"].is_null()) {
            content.entry(name).or_insert_with(|| field["default"].clone());
        }
        reply.content = Some(content.into());
    }
    reply
}
