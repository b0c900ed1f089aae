//! The half of a dialect that only the model client needs: requests, streams and usage.
//!
//! It deals in plain values, and knows neither HTTP nor the loop. [`vendor`] has the providers'
//! conventions, and [`stream`] what the dialects share in reading events.

pub(crate) mod stream;
pub(crate) mod vendor;

use serde_json::Value;

use self::stream::{Assembler, Fields};
use self::vendor::Vendor;
use super::ToolChoice;

/// How to talk to a model in one dialect.
pub(crate) trait Api: Sync {
    fn layout(&self) -> &'static Layout;

    /// The path after the API's version, and the query.
    fn operation(&self, model: &str, is_streamed: bool) -> (Vec<String>, Option<&'static str>);

    /// Adds what all requests share to the host's `fields`, in the place of none.
    fn add_fields(&self, fields: &mut Fields, options: &Options<'_>);

    /// The field for a choice, unless that is the server's default.
    fn tool_choice(&self, choice: &ToolChoice) -> Option<(&'static str, Value)>;

    /// The field for a system prompt, or none if that is the first message.
    fn system_field(&self, text: &str) -> Option<(&'static str, Value)>;

    fn user_message(&self, text: String) -> Value;

    /// Removes what a cut has left of a reply in a state that the provider refuses.
    fn drop_unfinished(&self, _messages: &mut Vec<Value>) {}

    fn assembler(&self) -> Box<dyn Assembler>;
}

/// Where a dialect keeps what all of them have.
pub(crate) struct Layout {
    pub(crate) vendor: &'static Vendor,
    /// The request's field for the messages.
    pub(crate) history: &'static str,
    /// The fields that ask for a stream, as JSON.
    pub(crate) stream_fields: &'static str,
    /// Pointers to a response's list of calls, and to the id in each.
    pub(crate) call_ids: (&'static str, &'static str),
    /// The response's field for its usage.
    pub(super) usage: &'static str,
    /// Pointers into that, to the counts that add up to each of the [`Tokens`].
    pub(super) tokens: [&'static [&'static str]; 3],
}

impl Layout {
    pub(crate) fn tokens(&self, response: &Value) -> Tokens {
        let count = |at: &&str| response[self.usage].pointer(at)?.as_u64();
        let sum = |counts: &[&str]| counts.iter().filter_map(count).fold(0, u64::saturating_add);
        let [input, cached, output] = self.tokens.map(sum);
        Tokens { input, cached, output }
    }
}

/// What a host has chosen for all of a model's requests.
pub(crate) struct Options<'a> {
    pub(crate) model: &'a str,
    pub(crate) host: &'a str,
    pub(crate) max_output_tokens: Option<u32>,
}

/// What one response reports.
pub(crate) struct Tokens {
    pub(crate) input: u64,
    pub(crate) cached: u64,
    pub(crate) output: u64,
}

/// Sets a field that the host has not, if there is a value for it.
pub(super) fn suggest(fields: &mut Fields, name: &str, value: Option<impl Into<Value>>) {
    if let Some(value) = value {
        fields.entry(name).or_insert(value.into());
    }
}
