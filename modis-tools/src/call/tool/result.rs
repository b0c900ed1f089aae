//! The one answer that every call gets.

use std::fmt;
use std::sync::LazyLock;

use serde_json::{Map, Value, json};

use crate::{CallError, ContentPart, ErrorKind, Pending, ToolCall, ToolError, ToolOutput};

/// What came of a call, successful or not. With serde it is a MoDIS result.
///
/// Beside MoDIS's `input_image`, `contentParts` may have `input_audio` (with `audio_url`) and
/// `input_file` (with `file_url`). A part may have `filename`, and has `mime_type` unless it is a
/// `data:` URL. Unlike in MoDIS, content is compact JSON (`true`, not `True`), and a missing or
/// mistyped argument is `invalid_arguments`.
#[derive(Clone, Debug)]
pub struct ToolResult {
    call: ToolCall,
    output: ToolOutput,
    /// Boxed, so that the usual result is small and quick to move.
    details: Option<Box<ResultDetails>>,
}

#[derive(Clone, Debug, Default)]
struct ResultDetails {
    /// The registered name, if the call used another.
    name: Option<String>,
    error: Option<CallError>,
    pending: Option<Pending>,
}

/// How far a call got, which tells a host whether it may have had effects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CallStatus {
    /// The tool ran to its end and succeeded.
    Succeeded,
    /// The tool ran to its end and returned an error.
    Failed,
    /// A hook, a policy or a person said no.
    Denied,
    /// The tool never ran: it is unknown, its arguments were refused, or its turn never came.
    NotStarted,
    /// A timeout, a cancellation or a panic stopped the tool midway. It may have had effects.
    Interrupted,
    /// The call waits for an answer. See [`ToolResult::pending`].
    Suspended,
}

/// In lower case, such as `not_started`.
impl fmt::Display for CallStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Succeeded => "succeeded",
            Self::Failed => "failed",
            Self::Denied => "denied",
            Self::NotStarted => "not_started",
            Self::Interrupted => "interrupted",
            Self::Suspended => "suspended",
        })
    }
}

impl ErrorKind {
    pub(crate) fn status(&self) -> CallStatus {
        match self {
            Self::Validation | Self::UnknownTool | Self::InvalidArguments | Self::NotStarted => {
                CallStatus::NotStarted
            }
            Self::PolicyDenied | Self::Declined => CallStatus::Denied,
            Self::Timeout | Self::Cancelled | Self::Panic => CallStatus::Interrupted,
            Self::Suspended => CallStatus::Suspended,
            Self::Internal | Self::Custom(_) => CallStatus::Failed,
        }
    }
}

impl ToolResult {
    /// The result of a call that the host answers itself.
    pub fn new(call: &ToolCall, outcome: Result<ToolOutput, ToolError>) -> Self {
        Self::of(call.clone(), call.name(), outcome)
    }

    /// The result of a successful call that used its tool's registered name.
    #[inline]
    pub(crate) fn plain(call: ToolCall, output: ToolOutput) -> Self {
        Self { call, output, details: None }
    }

    /// The result of a call to the tool that is registered as `name`.
    pub(crate) fn of(call: ToolCall, name: &str, outcome: Result<ToolOutput, ToolError>) -> Self {
        let (output, error) = match outcome.map_err(ToolError::into_parts) {
            Ok(output) => (output, None),
            Err((error, metadata)) => {
                let mut output = ToolOutput::default();
                output.set_text(format!("Tool {name} failed: {error}"));
                *output.metadata_mut() = metadata;
                (output, Some(error))
            }
        };
        let name = (call.name() != name).then(|| name.to_owned());
        Self { call, output, details: Some(Box::new(ResultDetails { name, error, pending: None })) }
    }

    pub(super) fn from_wire(call: ToolCall, output: ToolOutput, error: Option<CallError>) -> Self {
        let details = ResultDetails { error, ..ResultDetails::default() };
        Self { call, output, details: Some(Box::new(details)) }
    }

    /// Whether the tool ran and succeeded.
    #[inline]
    pub fn is_ok(&self) -> bool {
        self.error().is_none()
    }

    /// The text for the model. That of a failure is `Tool <name> failed: <message>`.
    #[inline]
    pub fn content(&self) -> &str {
        self.output.content()
    }

    /// The name under which the tool is registered.
    pub fn name(&self) -> &str {
        let registered = self.details.as_ref().and_then(|details| details.name.as_deref());
        registered.unwrap_or(self.call.name())
    }

    /// The call that this answers. A result read with serde knows its id and name only.
    pub fn call(&self) -> &ToolCall {
        &self.call
    }

    /// What the tool returned, as JSON, whole even if the content was shortened. Parsed on each use.
    pub fn structured_content(&self) -> Option<Value> {
        self.output.structured()
    }

    /// Images, sounds and files.
    pub fn parts(&self) -> &[ContentPart] {
        self.output.parts()
    }

    /// Data for the host: the tool's own, and what was repaired (`repairs`), cut out
    /// (`omittedBytes`), asked (`pending`) or put in by an approver (`correctedArguments`).
    pub fn metadata(&self) -> &Map<String, Value> {
        static NONE: LazyLock<Map<String, Value>> = LazyLock::new(Map::new);
        self.output.metadata().unwrap_or(&NONE)
    }

    /// Why the call failed.
    #[inline]
    pub fn error(&self) -> Option<&CallError> {
        self.details.as_ref()?.error.as_ref()
    }

    /// What a suspended call waits for. To resume in another process, store this, not the result.
    #[inline]
    pub fn pending(&self) -> Option<&Pending> {
        self.details.as_ref()?.pending.as_ref()
    }

    /// How far the call got.
    pub fn status(&self) -> CallStatus {
        self.error().map_or(CallStatus::Succeeded, |error| error.kind().status())
    }

    /// The result as a MoDIS chat message, which is text only.
    pub fn to_chat_message(&self) -> Value {
        let id = Some(self.call.id()).filter(|id| !id.is_empty());
        json!({ "role": "tool", "toolCallId": id, "content": self.content() })
    }

    /// Turns a failure into its error.
    ///
    /// # Errors
    /// The call did not succeed.
    pub fn into_result(self) -> Result<Self, CallError> {
        self.error().cloned().map_or(Ok(self), Err)
    }

    /// Replaces the text, as a hook that redacts would.
    ///
    /// The structured content and an error's message would still hold the old text, so they are
    /// replaced too.
    #[must_use]
    pub fn with_content(mut self, content: impl Into<String>) -> Self {
        let content = content.into();
        if let Some(error) = self.details.as_mut().and_then(|details| details.error.as_mut()) {
            *error = ToolError::new(error.kind().clone(), &content).into_parts().0;
        }
        self.output.store(self.is_ok().then(|| content.as_str().into()));
        self.output.set_text(content);
        self
    }

    /// Adds an entry to the metadata.
    #[must_use]
    pub fn with_metadata(mut self, key: impl Into<String>, value: impl Into<Value>) -> Self {
        self.output.metadata_mut().insert(key.into(), value.into());
        self
    }

    /// Gives a result that was read with serde its whole call again.
    #[cfg(feature = "agent")]
    pub(crate) fn answering(self, call: ToolCall) -> Self {
        if self.call == call {
            return self;
        }
        let name = self.name().to_owned();
        self.readdressed(call, &name)
    }

    /// The same result for another call, to the tool that is registered as `name`.
    pub(crate) fn readdressed(mut self, call: ToolCall, name: &str) -> Self {
        self.details.get_or_insert_default().name = (call.name() != name).then(|| name.to_owned());
        Self { call, ..self }
    }

    /// Puts a line for the model before the text, leaving the structured content as it is.
    pub(crate) fn with_notice(mut self, notice: &str) -> Self {
        self.output.set_text(format!("{notice}\n{}", self.content()));
        self
    }

    pub(crate) fn with_pending(mut self, pending: Pending) -> Self {
        let request = pending.request().to_public_value();
        self.details.get_or_insert_default().pending = Some(pending);
        self.with_metadata("pending", request)
    }

    /// Cuts the middle out of long content, so that it takes `max_bytes` with the note of the cut.
    pub(crate) fn within(mut self, max_bytes: usize) -> Self {
        let text = self.content();
        if text.len() <= max_bytes {
            return self;
        }
        let note = |omitted: usize| format!("\n[… {omitted} of {} bytes left out …]\n", text.len());
        let room = max_bytes.saturating_sub(note(text.len()).len());
        let head = text.floor_char_boundary(room - room / 3);
        let tail = text.ceil_char_boundary(text.len() - room / 3);
        let shortened = format!("{}{}{}", &text[..head], note(tail - head), &text[tail..]);
        self.output.set_text(shortened);
        self.with_metadata("omittedBytes", tail - head)
    }
}
