//! Takes a script to its end or to a question, from its start or from its journal.

use std::time::Duration;

use serde::Serialize;
use serde_json::Value;

use super::calls::Calls;
use super::journal::{Call, Journal, cannot_resume};
use super::messages::{Report, Start};
use super::worker::Worker;
use super::{ScriptGroup, past_limit};
use crate::call::data::Reach;
use crate::call::registry::InnerCalls;
use crate::io::runtime::until;
use crate::io::text::shortened;
use crate::{ErrorKind, Pending, Tool, ToolCall, ToolContext, ToolError, ToolOutput};

const MAX_LOG_BYTES: usize = 32 << 10;
const MAX_ERROR_CHARS: usize = 4000;

pub(super) async fn run(
    settings: &ScriptGroup,
    code: &str,
    timeout: Duration,
    context: &ToolContext,
) -> Result<ToolOutput, ToolError> {
    let inner = InnerCalls::of(context)?;
    let (journal, answered) = match inner.resumed()? {
        Some((state, answered)) => (Journal::load(&state)?, Some(answered)),
        None => (Journal::new(), None),
    };
    let tools = inner.registry().tools().iter().map(Tool::definition);
    let tools = tools.filter(|tool| tool.reach() != Reach::Calls);
    let start = Start {
        code: unfenced(code).unwrap_or(code).to_owned(),
        tools: tools.map(|tool| tool.portable_name().to_owned()).collect(),
        seed: journal.seed,
        time: journal.time,
        max_memory_bytes: settings.max_memory_bytes,
    };
    let mut script =
        Script { journal, made: 0, max_calls: settings.max_calls, log: Log::default() };
    let mut calls = Calls::new(&inner);

    let mut started = None;
    let running = async {
        let worker = started.insert(Worker::start(settings.worker.as_deref(), timeout).await?);
        if let Some(answered) = answered {
            calls.start(script.replay(worker, &start).await?, answered.call().clone());
        } else if let Some(ending) = script.turn(worker, &start, false).await? {
            return Ok(ending);
        }
        script.go_on(worker, &mut calls, context.call_id()).await
    };
    // The executor gives this its kind.
    let cancelled = |()| Err("The script was stopped.".into());
    let ending = until(running, context.cancelled()).await.unwrap_or_else(cancelled);
    if let Some(worker) = started {
        worker.end().await;
    }
    let error = match ending {
        Ok(Ending::Returned(json)) => return Ok(script.output(json)),
        Ok(Ending::Asking(pending, state)) => {
            return Err(inner.suspend(&pending, state, script.journal.account()));
        }
        Err(error) => error,
    };
    // A call that is dropped midway leaves nobody knowing what it did.
    while let Some((at, result)) = calls.next().await {
        script.journal.add_result(at, &result);
    }
    Err(script.failure(&error))
}

/// What is inside a Markdown fence, which the engine would take for template strings.
fn unfenced(code: &str) -> Option<&str> {
    let inside = code.trim().strip_prefix("```")?.strip_suffix("```")?;
    let body = inside.trim_start_matches(char::is_alphabetic);
    body.starts_with(['\r', '\n']).then_some(body)
}

enum Ending {
    Returned(Option<String>),
    /// With the journal.
    Asking(Box<Pending>, Value),
}

struct Script {
    journal: Journal,
    /// How many calls the script has made in this process.
    made: usize,
    max_calls: usize,
    log: Log,
}

impl Script {
    /// Sends a message, and takes in what the script does until it needs a result or has ended.
    async fn turn(
        &mut self,
        worker: &mut Worker,
        message: &(impl Serialize + Sync),
        is_replay: bool,
    ) -> Result<Option<Ending>, ToolError> {
        worker.send(message).await?;
        loop {
            match worker.receive().await? {
                Report::Log(line) => self.log.add(&line),
                Report::Waiting => return Ok(None),
                Report::Call { tool, arguments } => {
                    self.add_call(Call { tool, arguments, corrected: None }, is_replay)?;
                }
                Report::Returned(_) | Report::Failed(_) if is_replay => return Err(differs()),
                Report::Returned(json) => return Ok(Some(Ending::Returned(json))),
                Report::Failed(message) => {
                    let message = shortened(&message, MAX_ERROR_CHARS);
                    return Err(ToolError::new(ErrorKind::custom("script_error"), message));
                }
            }
        }
    }

    fn add_call(&mut self, call: Call, is_replay: bool) -> Result<(), ToolError> {
        let earlier = self.journal.calls.get(self.made);
        self.made += 1;
        match earlier {
            Some(it) if (&it.tool, &it.arguments) == (&call.tool, &call.arguments) => Ok(()),
            _ if is_replay => Err(differs()),
            _ if self.made > self.max_calls => Err(past_limit(format!("{} calls", self.max_calls))),
            _ => self.journal.add_call(call),
        }
    }

    /// Brings the script to where it stopped, running nothing. Gives the call that was asked about.
    async fn replay(&mut self, worker: &mut Worker, start: &Start) -> Result<usize, ToolError> {
        self.turn(worker, start, true).await?;
        for at in 0..self.journal.results.len() {
            let result = self.journal.results[at].clone();
            if result.call >= self.made {
                return Err(differs());
            }
            self.turn(worker, &result, true).await?;
        }
        if self.made != self.journal.calls.len() {
            return Err(differs());
        }
        self.journal.waiting.pop_first().map(|(at, _)| at).ok_or_else(differs)
    }

    /// Runs the script's calls in the order in which it makes them, and gives it their results.
    async fn go_on(
        &mut self,
        worker: &mut Worker,
        calls: &mut Calls<'_>,
        id: &str,
    ) -> Result<Ending, ToolError> {
        let mut next = self.journal.settled() + calls.running();
        loop {
            // As in a batch, nothing starts behind a call that waits for an answer.
            while self.journal.waiting.is_empty()
                && calls.has_room()
                && let Some(Call { tool, arguments, .. }) = self.journal.calls.get(next)
                && let call = ToolCall::new(format!("{id}.{}", next + 1), tool, arguments)
                && calls.may_join(&call)
            {
                calls.start(next, call);
                next += 1;
            }
            let Some((at, result)) = calls.next().await else {
                let (_, pending) = self
                    .journal
                    .waiting
                    .first_key_value()
                    .ok_or("The script waits for no call.")?;
                return Ok(Ending::Asking(Box::new(pending.clone()), self.journal.save()?));
            };
            let Some(result) = self.journal.add_result(at, &result) else { continue };
            let Ok(turn) = until(self.turn(worker, &result, false), calls.keep_going()).await;
            if let Some(ending) = turn? {
                return Ok(ending);
            }
        }
    }

    /// What the model reads before the returned value.
    fn remarks(&self) -> String {
        self.journal.corrections() + &self.log.text()
    }

    fn output(&self, json: Option<String>) -> ToolOutput {
        let remarks = self.remarks();
        let Some(json) = json else {
            return ToolOutput::text(match remarks.trim_end() {
                // A model that forgot `return` must know whether trying again repeats anything.
                "" => format!(
                    "The script ended without a `return` of a value at its top level, and logged \
                     nothing. Calls that ran: {}.",
                    self.journal.results.len()
                ),
                remarks => remarks.to_owned(),
            });
        };
        // The script's own text keeps the order of its keys and all its digits.
        let value = serde_json::from_str::<Value>(&json).ok();
        let text = remarks + value.as_ref().and_then(Value::as_str).unwrap_or(&json);
        value.into_iter().fold(ToolOutput::text(text), ToolOutput::with_structured)
    }

    fn failure(&self, error: &ToolError) -> ToolError {
        let mut message = format!("{error}\n{}", self.journal.account());
        let remarks = self.remarks();
        if !remarks.is_empty() {
            message += &format!("\nOutput so far:\n{}", remarks.trim_end());
        }
        ToolError::new(error.kind().clone(), message)
    }
}

fn differs() -> ToolError {
    cannot_resume("it does not do what it did before. Nothing more was run")
}

/// The start of what a script logged.
#[derive(Default)]
struct Log {
    kept: String,
    omitted_bytes: usize,
}

impl Log {
    fn add(&mut self, line: &str) {
        let room = MAX_LOG_BYTES.saturating_sub(self.kept.len());
        if room == 0 || self.omitted_bytes > 0 {
            self.omitted_bytes += line.len() + 1;
            return;
        }
        let (kept, omitted) = line.split_at(line.floor_char_boundary(room));
        self.kept.extend([kept, "\n"]);
        self.omitted_bytes = omitted.len();
    }

    fn text(&self) -> String {
        match self.omitted_bytes {
            0 => self.kept.clone(),
            bytes => format!("{}[… {bytes} more bytes of the log left out …]\n", self.kept),
        }
    }
}
