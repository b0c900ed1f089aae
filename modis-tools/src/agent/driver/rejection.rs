//! Why a provider turned a request down, as far as its words tell.

use crate::agent::{ModelError, ModelErrorKind};

/// How servers say that a request does not fit the model's window, in a code or in a message.
const TOO_LONG: &[&str] = &[
    "context_length_exceeded",
    "exceed_context_size",
    "request_too_large",
    "string_above_max_length",
    "context length",
    "context limit",
    "context size",
    "context window",
    "prompt is too long",
    "prompt too long",
    "input is too long",
    "input tokens exceeded",
    "exceed model maximum",
    "exceeded model token limit",
    "exceeds the maximum number of tokens",
    "maximum model length",
    "maximum prompt length",
    "reduce the length of the messages",
    "tokens exceed the configured limit",
];

/// What is refused, and the words for why, when reasoning cannot be taken back.
const STALE_REASONING: &[(&str, &[&str])] = &[
    ("thinking", &["signature", "bound to", "cannot be modified"]),
    ("encrypted", &["could not be", "invalid"]),
    ("'rs_", &["not found", "without its required"]),
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Rejection {
    TooLong,
    StaleReasoning,
    /// Something else in it, which may be a file.
    Content,
}

impl Rejection {
    /// Gives none where no other request would have fared better.
    #[cold]
    pub(super) fn of(error: &ModelError) -> Option<Self> {
        let status = error.status();
        if error.kind() != ModelErrorKind::Provider || matches!(status, Some(401 | 403 | 429)) {
            return None;
        }
        let said = format!("{} {error}", error.code().unwrap_or_default()).to_lowercase();
        let has_any = |phrases: &[&str]| phrases.iter().any(|phrase| said.contains(phrase));
        if status == Some(413) || has_any(TOO_LONG) {
            Some(Self::TooLong)
        } else if STALE_REASONING.iter().any(|(what, why)| said.contains(what) && has_any(why)) {
            Some(Self::StaleReasoning)
        } else {
            // llama.cpp refuses an image with status 500, and OpenRouter with 404.
            let is_about_content = has_any(&["image", "multimodal", "invalid_prompt"]);
            (matches!(status, Some(400 | 415 | 422)) || is_about_content).then_some(Self::Content)
        }
    }
}
