//! `modis exec`: JSON Lines. Each call, or answer to a suspended call, gets one result.

use std::collections::VecDeque;
use std::io::{self, BufRead, Read, Write};
use std::process::ExitCode;

use modis_tools::toolkit::Toolkit;
use modis_tools::{Answer, ErrorKind, Pending, ToolCall, ToolError, ToolRegistry, ToolResult};
use serde::Deserialize;
use serde_json::{Number, Value};
use tokio::sync::mpsc;

use crate::{Outcome, terminal};

/// Room for the most arguments that a registry takes, escaped.
pub(crate) const MAX_LINE_BYTES: u64 = 32 << 20;
/// Beyond this many suspended calls, the oldest can no longer be answered.
const MAX_PENDING: usize = 1000;
const EXAMPLE: &str =
    r#"{"id": "1", "function": {"name": "read", "arguments": {"path": "a.txt"}}}"#;

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Args {}

/// Enough of any line to tell what it is, and to name it if it is bad.
#[derive(Default, Deserialize)]
struct Envelope {
    #[serde(default)]
    id: Value,
    answer: Option<Value>,
}

pub(crate) async fn run(_: Args, toolkit: &Toolkit) -> Outcome {
    let session = toolkit.registry().session();
    terminal::cancel_on_interrupt(session)?;
    let (mut lines, mut stream) =
        (read_lines(), Stream { registry: toolkit.registry(), waiting: VecDeque::new() });
    loop {
        let line = tokio::select! {
            biased;
            () = session.cancelled() => return Ok(terminal::INTERRUPTED.into()),
            line = lines.recv() => line.transpose()?,
        };
        let Some(line) = line else { return Ok(ExitCode::SUCCESS) };
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
        if !line.trim_ascii().is_empty() {
            let result = serde_json::to_string(&stream.respond(line).await)?;
            writeln!(io::stdout(), "{result}")?;
            io::stdout().flush()?;
        }
    }
}

/// Reads stdin on a thread, one line ahead. A line over the limit is cut one byte past it.
fn read_lines() -> mpsc::Receiver<io::Result<Vec<u8>>> {
    let (sender, receiver) = mpsc::channel(1);
    let next = || {
        let (mut input, mut line) = (io::stdin().lock(), Vec::new());
        if input.by_ref().take(MAX_LINE_BYTES + 1).read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        if line.pop_if(|last| *last == b'\n').is_none() && line.len() as u64 > MAX_LINE_BYTES {
            input.skip_until(b'\n')?;
        }
        Ok(Some(line))
    };
    std::thread::spawn(move || {
        std::iter::from_fn(|| next().transpose()).try_for_each(|line| sender.blocking_send(line))
    });
    receiver
}

/// Takes a number for an id, as hosts that count their requests send it.
fn read_call(line: &[u8], id: &Value) -> serde_json::Result<ToolCall> {
    #[derive(Deserialize)]
    struct Numbered {
        id: Number,
        #[serde(flatten)]
        call: ToolCall,
    }
    if !id.is_number() {
        return serde_json::from_slice(line);
    }
    // Not through a `Value` at first, which would hide a key that the arguments repeat.
    let Numbered { id, call } = serde_json::from_slice(line)?;
    let mut call = serde_json::to_value(call)?;
    call["id"] = id.to_string().into();
    serde_json::from_value(call)
}

struct Stream<'a> {
    registry: &'a ToolRegistry,
    waiting: VecDeque<Pending>,
}

impl Stream<'_> {
    async fn respond(&mut self, line: &[u8]) -> ToolResult {
        let envelope: Envelope = serde_json::from_slice(line).unwrap_or_default();
        let id = match &envelope.id {
            Value::Number(number) => number.to_string(),
            other => other.as_str().unwrap_or_default().to_owned(),
        };
        let call = match envelope.answer {
            _ if line.len() as u64 > MAX_LINE_BYTES => {
                Err(format!("The line is over {MAX_LINE_BYTES} bytes."))
            }
            Some(answer) => self.answer(&id, answer),
            None => read_call(line, &envelope.id)
                .map_err(|error| format!("The line is not a call such as {EXAMPLE}: {error}")),
        };
        let result = match call {
            Ok(call) => self.registry.latest().execute_tool_call(&call).await,
            Err(cause) => ToolResult::new(
                &ToolCall::new(id, "unknown", ""),
                Err(ToolError::new(ErrorKind::Validation, cause)),
            ),
        };
        if let Some(pending) = result.pending() {
            // An answer must not reach an older call that had the same id.
            self.waiting.retain(|older| older.request().id() != pending.request().id());
            self.waiting.push_front(pending.clone());
            self.waiting.truncate(MAX_PENDING);
        }
        result
    }

    /// Gives a request its answer. Returns the call to run again.
    fn answer(&mut self, request_id: &str, answer: Value) -> Result<ToolCall, String> {
        let answer = Answer::deserialize(answer)
            .map_err(|error| format!("The answer is malformed: {error}"))?;
        let at = self.waiting.iter().position(|pending| pending.request().id() == request_id);
        let pending = at
            .and_then(|at| self.waiting.remove(at))
            .ok_or("No request with this id is waiting.")?;
        self.registry.session().answer(&pending, answer);
        Ok(pending.call().clone())
    }
}
