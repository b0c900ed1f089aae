//! One call, through all the requests that it takes: after a sign-in, with the answers to the
//! server's questions, on a new connection, or as a task.
//!
//! A question suspends the call. The request's state says how to go on: before 2026-07-28 the
//! server is still waiting, so the request is parked; since then the call is sent again with the
//! answers, which needs nothing in memory.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use rmcp::model::{ElicitResult, ErrorCode};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::link::spelled;
use super::question;
use super::remote::Remote;
use super::request::{Arrival, OpenRequest};
use super::round::Round;
use super::task::OpenTask;
use super::trouble::{Kind, Trouble};
use crate::mcp::ANSWER_WAIT;
use crate::server::Caller;
use crate::{Answer, ErrorKind, Request, ToolContext, ToolError};

/// The most times that one call asks a person to sign in.
const MAX_SIGN_INS: usize = 3;

pub(super) struct Exchange<'a> {
    pub(super) remote: &'a Arc<Remote>,
    pub(super) context: &'a ToolContext,
    pub(super) method: &'static str,
    pub(super) params: Value,
    /// Whether running it twice does no harm.
    pub(super) is_repeatable: bool,
    pub(super) needs_task: bool,
}

/// Where a suspended call stopped.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Bookmark {
    /// The handle of its request.
    Parked(String),
    /// The key of the question that was asked, and the rest of its round.
    Asked(String, Round),
    SigningIn(Round),
}

/// A request whose server waits for the answer to a question.
pub(super) struct Parked {
    request: OpenRequest,
    reply: oneshot::Sender<ElicitResult>,
    round: Round,
    task: OpenTask,
}

impl<'a> Exchange<'a> {
    /// A request that changes nothing.
    pub(super) fn reading(
        remote: &'a Arc<Remote>,
        context: &'a ToolContext,
        method: &'static str,
        params: Value,
    ) -> Self {
        Self { remote, context, method, params, is_repeatable: true, needs_task: false }
    }

    /// For a request that no tool's definition gives the server's time limit.
    pub(super) async fn run_within(&self, limit: Duration) -> Result<Value, ToolError> {
        let late = |_| self.remote.failure(&format!("did not answer within {}", spelled(limit)));
        tokio::time::timeout(limit, self.run()).await.map_err(late)?
    }

    pub(super) async fn run(&self) -> Result<Value, ToolError> {
        let (mut round, mut open, mut task) = match self.context.take_answer() {
            Some((request, answer)) => self.resume(&request, &answer).await?,
            None => Default::default(),
        };
        let mut may_repeat = true;
        loop {
            if let Some((key, question)) = round.questions.pop_front() {
                let request = question::request(self.remote, &question)?;
                task.release();
                return Err(self.suspend(request, &Bookmark::Asked(key, round)));
            }
            let request = match open.take() {
                Some(request) => Ok(request),
                None => self.send(&round, &mut task).await,
            };
            let trouble = match request {
                Err(trouble) => trouble,
                Ok(mut request) => match request.next(self.context, &self.remote.secrets()).await {
                    Arrival::Question(question, reply) => {
                        let asked = question::request(self.remote, &question)?;
                        let handle = self.remote.parked.put(Parked { request, reply, round, task });
                        let asked = asked.with_expiry(SystemTime::now() + ANSWER_WAIT);
                        return Err(self.suspend(asked, &Bookmark::Parked(handle)));
                    }
                    Arrival::Response(Ok(result)) => {
                        may_repeat = true;
                        match self.read(result, &request, &mut round, &mut task).await? {
                            Some(result) => return Ok(result),
                            None => continue,
                        }
                    }
                    Arrival::Response(Err(trouble)) => trouble,
                },
            };
            let is_harmless = self.is_repeatable || round.task.is_some();
            match (trouble.kind, &self.remote.route.auth) {
                (Kind::Unsent, _) if may_repeat => may_repeat = false,
                (Kind::Lost, _) if may_repeat && is_harmless => may_repeat = false,
                (Kind::NeedsSignIn, Some(auth))
                    if round.sign_ins < MAX_SIGN_INS && self.may_sign_in() =>
                {
                    let flow = auth.begin_sign_in().await;
                    let flow = flow.map_err(|reason| self.fail(&reason.into(), &round))?;
                    let request = flow.request(round.sign_ins > 0);
                    round.sign_ins += 1;
                    task.release();
                    return Err(self.suspend(request, &Bookmark::SigningIn(round)));
                }
                _ if !round.is_newest && self.wants_newest(&trouble) => round.is_newest = true,
                _ => return Err(self.fail(&trouble, &round)),
            }
        }
    }

    async fn resume(
        &self,
        request: &Request,
        answer: &Answer,
    ) -> Result<(Round, Option<OpenRequest>, OpenTask), ToolError> {
        let round = match request.state().and_then(|state| Bookmark::deserialize(state).ok()) {
            Some(Bookmark::Parked(handle)) => {
                let gone = || self.remote.failure("is no longer waiting for this answer");
                let parked = self.remote.parked.take(&handle).ok_or_else(gone)?;
                // If the server has stopped waiting, its response says so.
                _ = parked.reply.send(question::reply(request, answer));
                return Ok((parked.round, Some(parked.request), parked.task));
            }
            Some(Bookmark::Asked(key, mut round)) => {
                round.answers.insert(key, serde_json::to_value(question::reply(request, answer))?);
                round
            }
            Some(Bookmark::SigningIn(_)) if answer.refusal().is_some() => {
                let error = self.remote.failure("needs a sign-in, which the person did not make");
                return Err(error.with_kind(ErrorKind::Declined));
            }
            Some(Bookmark::SigningIn(round)) => {
                if let Some(auth) = &self.remote.route.auth {
                    let signed_in = auth.await_sign_in(answer).await;
                    signed_in.map_err(|reason| self.fail(&reason.into(), &round))?;
                }
                round
            }
            // The answer was to a question of the host's own, such as an approval.
            None => Round::default(),
        };
        Ok((round, None, OpenTask::default()))
    }

    async fn send(&self, round: &Round, open: &mut OpenTask) -> Result<OpenRequest, Trouble> {
        let link = match round.is_newest {
            true => self.remote.newest_link().await?,
            false => self.remote.link().await?,
        };
        let (method, mut params) = match &round.task {
            None => (self.method, self.params.clone()),
            Some(task) => {
                open.hold(&link, &task.id);
                let method = if task.is_due { "tasks/result" } else { "tasks/get" };
                let method = if round.answers.is_empty() { method } else { "tasks/update" };
                (method, json!({"taskId": task.id}))
            }
        };
        if self.needs_task && round.task.is_none() && link.is_older() {
            params["task"] = json!({});
        }
        if let Some(state) = &round.state {
            params["requestState"] = state.as_str().into();
        }
        if !round.answers.is_empty() {
            params["inputResponses"] = json!(round.answers);
        }
        let (session, trace) = (self.context.session(), self.remote.trace.as_ref());
        Ok(OpenRequest::send(link, method, params, Some(session), trace).await)
    }

    /// One of a server's several callers must not, since all would then act as that person.
    fn may_sign_in(&self) -> bool {
        !self.context.value::<Caller>().is_some_and(|caller| caller.has_company)
    }

    /// Whether FastMCP says that the tool asks in rounds, for which it is written to be run again.
    fn wants_newest(&self, trouble: &Trouble) -> bool {
        let Kind::Refused(code) = trouble.kind else { return false };
        self.remote.is_fastmcp()
            && (code == ErrorCode::MISSING_REQUIRED_CLIENT_CAPABILITY.0
                || trouble.reason.contains("only exists at MCP 2026-07-28"))
    }

    pub(super) fn fail(&self, trouble: &Trouble, round: &Round) -> ToolError {
        let status = round.task.as_ref().map(|task| &task.status).filter(|it| !it.is_empty());
        let status = status.map(|status| format!(" (the task's last status: {status})"));
        let reason =
            self.remote.quote(&format!("{}{}", trouble.reason, status.unwrap_or_default()));
        match trouble.kind {
            Kind::Refused(_) => self.remote.failure(&format!("refused the call: {reason}")),
            kind if kind == Kind::Lost || round.task.is_some() => {
                self.remote.failure(&format!("was lost: {reason}. The call may have had effects"))
            }
            _ => self
                .remote
                .failure(&format!("is not available: {reason}"))
                .with_kind(ErrorKind::NotStarted),
        }
    }

    /// Earlier answers have all been taken, so asking always suspends.
    fn suspend(&self, request: Request, bookmark: &Bookmark) -> ToolError {
        let asked = self.context.ask(request.with_state(json!(bookmark)));
        asked.err().map_or_else(|| "An answer came before its question.".into(), ToolError::from)
    }
}
