//! All that a script has done and seen, from which it can be brought to the same point again.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::time::SystemTime;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::messages::Delivery;
use super::past_limit;
use crate::call::strict::exact_value;
use crate::io::text::shortened;
use crate::{ErrorKind, Pending, ToolError, ToolResult};

const VERSION: u64 = 1;
/// Past this a script goes on, but keeps too little to be suspended.
const MAX_BYTES: usize = 16 << 20;
/// The most bytes of arguments in calls that have no result yet.
const MAX_OPEN_BYTES: usize = 64 << 20;
/// How many calls an error lists at each end, and how much of each.
const LISTED_CALLS: usize = 20;
const LISTED_CHARS: usize = 100;
const CORRECTED_CHARS: usize = 2000;

/// It is stored as the state of a suspended script's request. Calls start in the order in which the
/// script made them, so those that have neither a result nor a request are the last.
#[derive(Serialize, Deserialize)]
pub(super) struct Journal {
    version: u64,
    pub(super) seed: [u32; 4],
    /// When the script began, in milliseconds since 1970.
    pub(super) time: u64,
    pub(super) calls: Vec<Call>,
    /// In the order in which the script got them.
    pub(super) results: Vec<Delivery>,
    /// The suspended calls, by position. The first is the one that is asked about.
    pub(super) waiting: BTreeMap<usize, Pending>,
    #[serde(skip)]
    bytes: usize,
    #[serde(skip)]
    open_bytes: usize,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Call {
    pub(super) tool: String,
    pub(super) arguments: String,
    /// The start of the arguments that an approver put in their place.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) corrected: Option<String>,
}

impl Call {
    fn len(&self) -> usize {
        self.tool.len() + self.arguments.len()
    }

    fn shortened(&self) -> Self {
        let [tool, arguments] =
            [&self.tool, &self.arguments].map(|text| shortened(text, LISTED_CHARS).into_owned());
        Self { tool, arguments, corrected: self.corrected.clone() }
    }
}

impl Journal {
    pub(super) fn new() -> Self {
        let random = RandomState::new();
        Self {
            version: VERSION,
            seed: [0, 1, 2, 3].map(|word: u8| random.hash_one(word) as u32),
            time: now(),
            calls: Vec::new(),
            results: Vec::new(),
            waiting: BTreeMap::new(),
            bytes: 0,
            open_bytes: 0,
        }
    }

    pub(super) fn load(state: &Value) -> Result<Self, ToolError> {
        let unreadable = |why: String| {
            cannot_resume(&format!("{why}. It had started, and may have had effects"))
        };
        if let Some(other) = state["version"].as_u64().filter(|version| *version != VERSION) {
            return Err(unreadable(format!(
                "its journal has format version {other}, and this release of modis-tools reads version {VERSION}"
            )));
        }
        let journal = Self::deserialize(state).ok().filter(Self::is_consistent);
        let mut journal = journal.ok_or_else(|| unreadable("its journal is damaged".into()))?;
        journal.open_bytes = journal.calls.iter().map(Call::len).sum();
        journal.bytes = journal.open_bytes;
        for result in &journal.results {
            journal.bytes += result.text.len();
            journal.open_bytes -= journal.calls[result.call].len();
        }
        Ok(journal)
    }

    /// Whether each of the first calls has a result or a request, and one has a request.
    fn is_consistent(&self) -> bool {
        let finished = self.results.iter().map(|result| result.call);
        let mut started: Vec<_> = finished.chain(self.waiting.keys().copied()).collect();
        started.sort_unstable();
        !self.waiting.is_empty()
            && started.len() <= self.calls.len()
            && started.into_iter().eq(0..self.settled())
    }

    pub(super) fn save(&self) -> Result<Value, ToolError> {
        if self.bytes > MAX_BYTES {
            return Err(past_limit(format!(
                "{} MiB of arguments and results for a script that must wait for an answer",
                MAX_BYTES >> 20
            )));
        }
        Ok(serde_json::to_value(self)?)
    }

    /// How many calls have a result or a request.
    pub(super) fn settled(&self) -> usize {
        self.results.len() + self.waiting.len()
    }

    pub(super) fn add_call(&mut self, call: Call) -> Result<(), ToolError> {
        self.bytes += call.len();
        self.open_bytes += call.len();
        if self.open_bytes > MAX_OPEN_BYTES {
            let most = MAX_OPEN_BYTES >> 20;
            return Err(past_limit(format!("{most} MiB of arguments in unfinished calls")));
        }
        self.calls.push(call);
        Ok(())
    }

    /// Notes what came of a call. Gives what the script is to get, unless the call is suspended.
    pub(super) fn add_result(&mut self, call: usize, result: &ToolResult) -> Option<Delivery> {
        if let Some(pending) = result.pending() {
            self.waiting.insert(call, pending.clone());
            return None;
        }
        let text = match (result.is_ok(), result.content()) {
            (false, message) => message.to_owned(),
            (true, text) => {
                let plain = || if text.is_empty() { Value::Null } else { text.into() };
                let value = result.structured_content().unwrap_or_else(plain);
                as_written(&value, text).map_or_else(|| value.to_string(), String::from)
            }
        };
        let corrected = result.metadata().get("correctedArguments").map(Value::to_string);
        self.calls[call].corrected = corrected.map(|it| shortened(&it, CORRECTED_CHARS).into());
        let error = result.error().map(|error| error.kind().to_string());
        let time = now().max(self.results.last().map_or(self.time, |last| last.time));
        self.open_bytes -= self.calls[call].len();
        self.bytes = self.bytes.saturating_add(text.len());
        let is_kept = self.bytes <= MAX_BYTES;
        if !is_kept {
            self.calls[call] = self.calls[call].shortened();
        }
        let kept = if is_kept { text.clone() } else { String::new() };
        self.results.push(Delivery { call, time, text: kept, error: error.clone() });
        Some(Delivery { call, time, text, error })
    }

    /// Tells the model which calls did not run as its script made them.
    pub(super) fn corrections(&self) -> String {
        let lines = self.calls.iter().zip(1..).filter_map(|(Call { tool, corrected, .. }, n)| {
            let arguments = corrected.as_ref()?;
            Some(format!(
                "The approver changed the arguments of call {n}, {tool}, to {arguments}.\n"
            ))
        });
        lines.collect()
    }

    /// Tells the model of a script that failed which calls it must not take for undone.
    pub(super) fn account(&self) -> String {
        let finished = self.results.iter().map(|it| (it.call, it.error.as_deref().unwrap_or("ok")));
        let waiting = self.waiting.iter().map(|(call, pending)| match pending.request().state() {
            Some(_) => (*call, "stopped midway, at a question"),
            None => (*call, "stopped at a question"),
        });
        let started: BTreeMap<_, _> = finished.chain(waiting).collect();
        let mut lines = vec![match started.len() {
            0 => "No call had run.".to_owned(),
            _ => "These calls had already run:".to_owned(),
        }];
        let middle = LISTED_CALLS..started.len().saturating_sub(LISTED_CALLS);
        let mut unlisted = BTreeMap::<_, usize>::new();
        for (at, (call, outcome)) in started.iter().enumerate() {
            let Call { tool, arguments, .. } = self.calls[*call].shortened();
            if !middle.contains(&at) {
                lines.push(format!("{}. {tool}({arguments}): {outcome}", call + 1));
                continue;
            }
            *unlisted.entry((tool, outcome)).or_default() += 1;
            if at + 1 == middle.end {
                let counts = unlisted.iter();
                lines.extend(counts.map(|((tool, how), n)| format!("… {n} more of {tool}: {how}")));
            }
        }
        if let unstarted @ 1.. = self.calls.len() - started.len() {
            lines.push(format!("Calls that never started: {unstarted}."));
        }
        lines.join("\n")
    }
}

/// The start of `text`, if that is `value` as JSON. It has the digits that a `Value` cannot hold.
fn as_written<'a>(value: &Value, text: &'a str) -> Option<&'a str> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    values.next()?.ok()?;
    Some(&text[..values.byte_offset()]).filter(|json| exact_value(json).as_ref() == Some(value))
}

pub(super) fn cannot_resume(why: &str) -> ToolError {
    let message = format!("The script cannot go on after its pause, because {why}.");
    ToolError::new(ErrorKind::custom("replay_failed"), message)
}

fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as u64)
}
