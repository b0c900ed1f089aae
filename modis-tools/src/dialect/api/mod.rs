//! The half of a dialect that only the model client needs: requests, streams, usage and histories.
//!
//! It deals in plain values, and knows neither HTTP nor the loop. [`vendor`] has the providers'
//! conventions, [`messages`] the shapes of a history, and [`stream`] what the dialects share in
//! reading events. Some dialects have [`deferred`] loading of tools.

pub(crate) mod deferred;
pub(crate) mod messages;
pub(crate) mod stream;
pub(crate) mod vendor;

use serde_json::Value;

use self::deferred::Deferred;
use self::messages::Messages;
use self::stream::{Assembler, Fields};
use self::vendor::{Cloud, Vendor};
use super::ToolChoice;
use super::path::{Path, at};

/// The path after the API's version, and the query.
pub(crate) type Operation = (Vec<String>, Option<(&'static str, &'static str)>);

/// How to talk to a model in one dialect.
pub(crate) trait Api: Messages {
    fn layout(&self) -> &'static Layout;

    fn operation(&self, options: &Options<'_>) -> Operation;

    /// Adds what all requests share to the host's `fields`, in the place of none.
    fn add_fields(&self, fields: &mut Fields, options: &Options<'_>);

    /// The field for a choice, unless that is the server's default.
    fn tool_choice(&self, choice: &ToolChoice) -> Option<(&'static str, Value)>;

    /// The field for a system prompt, beside these others, or none if that is the first message.
    fn system_field(&self, text: &str, fields: &Fields) -> Option<(&'static str, Value)>;

    /// How to have the server clear old results itself, once a request has this many tokens.
    fn clearing(&self, _tokens: u64) -> Option<Clearing> {
        None
    }

    fn deferred(&self) -> Option<&dyn Deferred> {
        None
    }

    /// The field that asks for the rest of a reply, if the response is only its start.
    fn continuation(&self, _response: &Value) -> Option<(&'static str, Value)> {
        None
    }

    /// Puts that start in front of what was asked for with it.
    fn join(&self, _start: Value, _rest: &mut Value) {}

    fn assembler(&self) -> Box<dyn Assembler>;
}

/// Where a dialect keeps what all of them have.
pub(crate) struct Layout {
    pub(crate) vendor: &'static Vendor,
    /// The request's field for the messages.
    pub(crate) history: &'static str,
    /// The response's fields for its id and its model.
    pub(crate) identity: [&'static str; 2],
    /// The way to the response's stop reason.
    pub(super) stop_reason: Path,
    /// The response's field for its usage.
    pub(super) usage: &'static str,
    /// The ways from there to the counts that add up to input, cache reads, cache writes and output.
    pub(super) tokens: [&'static [Path]; 4],
}

impl Layout {
    pub(crate) fn stop_reason<'a>(&self, response: &'a Value) -> Option<&'a str> {
        at(response, self.stop_reason)?.as_str()
    }

    pub(crate) fn tokens(&self, response: &Value) -> Tokens {
        let usage = &response[self.usage];
        let mut counts = self.tokens.map(|paths| sum(usage, paths));
        let context = counts[0];
        // What the server spent on a summary of its own is listed apart.
        let steps = usage["iterations"].as_array().map_or(&[][..], Vec::as_slice);
        for summary in steps.iter().filter(|step| step["type"] == "compaction") {
            for (count, paths) in counts.iter_mut().zip(self.tokens) {
                *count = count.saturating_add(sum(summary, paths));
            }
        }
        let [input, cached, written, output] = counts;
        Tokens { input, cached, written, output, context }
    }
}

fn sum(usage: &Value, paths: &[Path]) -> u64 {
    paths.iter().filter_map(|path| at(usage, path)?.as_u64()).fold(0, u64::saturating_add)
}

/// What is the same in all of a model's requests, or all of its streamed ones.
#[derive(Clone, Copy)]
pub(crate) struct Options<'a> {
    pub(crate) model: &'a str,
    pub(crate) host: &'a str,
    pub(crate) cloud: Option<Cloud>,
    pub(crate) max_output_tokens: Option<u32>,
    pub(crate) is_streamed: bool,
}

/// What one response reports.
pub(crate) struct Tokens {
    pub(crate) input: u64,
    pub(crate) cached: u64,
    pub(crate) written: u64,
    pub(crate) output: u64,
    /// The size of the request, as the model read it.
    pub(crate) context: u64,
}

/// What a request needs for the server to clear old results.
pub(crate) struct Clearing {
    pub(crate) field: (&'static str, Value),
    /// A header that lists features, and the one to add.
    pub(crate) header: (&'static str, &'static str),
}

/// Sets a field that the host has not, if there is a value for it.
pub(super) fn suggest(fields: &mut Fields, name: &str, value: Option<impl Into<Value>>) {
    if let Some(value) = value {
        fields.entry(name).or_insert(value.into());
    }
}
