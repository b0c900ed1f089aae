//! `question`: suspends the call until the host has the user's answers.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Request, ToolContext, ToolError, ToolOutput, tool};

#[derive(Deserialize, Serialize, JsonSchema)]
pub(super) struct Question {
    /// The question, in full.
    question: String,
    /// A short label for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    header: Option<String>,
    /// The answers to choose from. Leave out for a free answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    options: Option<Vec<String>>,
    /// Whether several options may be chosen.
    #[serde(skip_serializing_if = "Option::is_none")]
    multiple: Option<bool>,
}

/// Ask the user one or more questions and wait for the answers.
#[tool]
pub(super) async fn question(
    context: &ToolContext,
    /// What to ask.
    #[arg(min_len = 1, max_len = 20)]
    questions: Vec<Question>,
) -> Result<ToolOutput, ToolError> {
    let prompt: Vec<String> = questions.iter().map(Question::as_prompt).collect();
    let request = Request::new("question", prompt.join("\n"));
    let answer = context.ask(request.with_data(json!({ "questions": questions })))?;
    answer.data().map_or(Ok(ToolOutput::text("The user gave no answer.")), ToolOutput::json)
}

impl Question {
    /// For a host that shows only the prompt.
    fn as_prompt(&self) -> String {
        match self.options.as_deref() {
            None | Some([]) => self.question.clone(),
            Some(options) => format!("{} (options: {})", self.question, options.join(", ")),
        }
    }
}
