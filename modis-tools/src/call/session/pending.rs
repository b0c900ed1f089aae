//! A call that waits for an answer.

use std::fmt;
use std::sync::Arc;
use std::time::SystemTime;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::json;

use super::conversation::Home;
use super::host::Needs;
use crate::call::data::Label;
use crate::{Answer, Refusal, Request, ToolCall, ToolContext};

const VERSION: u32 = 1;

/// The key in a request's state that counts how often its call has been put off.
const PUT_OFF: &str = "$putOff";
/// This ends the loop of a host that accepts whatever it is asked.
const MAX_PUT_OFF: u64 = 32;

/// The key in a request's state for what its call has done so far, in words for the model.
pub(crate) const ACCOUNT: &str = "$account";

/// A suspended call: all that is needed to resume it, here or, through serde, in another process.
///
/// It holds the answers that the call has had so far, so store it where only the host can write.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pending {
    #[serde(deserialize_with = "known_version")]
    version: u32,
    call: Box<ToolCall>,
    request: Request,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    answered: Vec<Answered>,
    #[serde(default, skip_serializing_if = "Needs::is_empty")]
    pub(super) session: Box<Needs>,
    #[serde(skip)]
    home: Unstored,
}

/// What only the process that suspended a call knows, and which makes no two calls differ.
#[derive(Clone, Default)]
struct Unstored(Option<Arc<Home>>);

impl PartialEq for Unstored {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl fmt::Debug for Unstored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Answered {
    pub(super) request: Request,
    pub(super) answer: Answer,
}

impl Answered {
    /// The answer for a tool that knows nothing of corrections. One that is meant for a call further
    /// on would be lost, and what the person did not accept would run.
    pub(super) fn without_lost_correction(&self) -> Answer {
        match (self.request.state(), self.answer.arguments()) {
            (Some(_), Some(arguments)) => Answer::decline()
                .with_data(format!("Not with those arguments, but with these: {arguments}")),
            _ => self.answer.clone(),
        }
    }
}

fn known_version<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    match u32::deserialize(deserializer)? {
        VERSION => Ok(VERSION),
        other => Err(D::Error::custom(format_args!(
            "this suspended call has format version {other}; this release of modis-tools reads version {VERSION}"
        ))),
    }
}

impl Pending {
    pub(super) fn new(context: &ToolContext, request: Request, answered: Vec<Answered>) -> Self {
        let (call, (needs, home)) = (Box::new(context.call().clone()), context.session().origin());
        let (session, home) = (Box::new(needs), Unstored(home.map(Arc::new)));
        Self { version: VERSION, call, request, answered, session, home }
    }

    pub(super) fn home(&self) -> Option<&Home> {
        self.home.0.as_deref()
    }

    /// The [owner](crate::Session::set_owner) of the session in which the call was suspended.
    pub fn owner(&self) -> Option<&str> {
        self.session.owner.as_deref()
    }

    /// The call to execute again.
    pub fn call(&self) -> &ToolCall {
        &self.call
    }

    /// What it asks.
    pub fn request(&self) -> &Request {
        &self.request
    }

    /// For an answer that came in time, and reaches the session only when its run resumes.
    pub(crate) fn without_expiry(&self) -> Self {
        let mut pending = self.clone();
        pending.request.expires_at = None;
        pending
    }

    /// The same call with these answers, waiting to be tried again; or the last answer's refusal.
    pub(super) fn put_off(
        &self,
        answered: Vec<Answered>,
        why: &str,
    ) -> Option<Result<Self, Suspended>> {
        let Answered { request, answer } = answered.last()?;
        if answer.refusal().is_some() {
            return Some(Err(Suspended::new(request.prompt().to_owned(), answer.refusal())));
        }
        let times = self.times_put_off().unwrap_or(0) + 1;
        let mut request =
            Request::approval(format!("{why} Try again?")).with_state(json!({PUT_OFF: times}));
        request.id = format!("{}:{}-{times}", self.call.id(), answered.len());
        (times <= MAX_PUT_OFF).then(|| Ok(Self { request, answered, ..self.clone() }))
    }

    fn times_put_off(&self) -> Option<u64> {
        self.request.state()?[PUT_OFF].as_u64()
    }

    /// What the call has done so far, if it says.
    #[cfg(feature = "agent")]
    pub(crate) fn account(&self) -> Option<&str> {
        self.request.state()?[ACCOUNT].as_str()
    }

    pub(super) fn answers_with(&self, answer: Answer) -> Vec<Answered> {
        // The tool never asked that, so a yes leaves its answers as they are, and a no takes one back.
        if self.times_put_off().is_some() {
            let mut answered = self.answered.clone();
            let is_plain_yes = answer.refusal().is_none() && answer.arguments().is_none();
            if !is_plain_yes && let Some(last) = answered.last_mut() {
                last.answer = answer;
            }
            return answered;
        }
        let is_late = self.request.expiry().is_some_and(|expiry| expiry <= SystemTime::now());
        let answer = if is_late { Answer::refuse(Refusal::Expired) } else { answer };
        let newest = Answered { request: self.request.clone(), answer };
        self.answered.iter().cloned().chain([newest]).collect()
    }
}

/// A request has not been granted: it has no answer yet, or was refused. Return it with `?`.
#[derive(Clone, Debug, thiserror::Error)]
pub struct Suspended {
    /// The request's prompt, and what the person said in refusing it.
    prompt: String,
    refusal: Option<Refusal>,
    #[source]
    label: Label,
}

impl Suspended {
    pub(super) fn new(prompt: String, refusal: Option<Refusal>) -> Self {
        let kind = if refusal.is_some() { "declined" } else { "suspended" };
        Self { prompt, refusal, label: Label { kind, status: None } }
    }

    /// Why the request was refused; `None` while it waits. A tool may go on without what was refused.
    pub fn refusal(&self) -> Option<Refusal> {
        self.refusal
    }
}

impl fmt::Display for Suspended {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.refusal {
            Some(refusal) => write!(f, "{refusal}: {}", self.prompt),
            None => write!(f, "waiting for an answer: {}", self.prompt),
        }
    }
}
