//! What a remote agent's reply means for our call.

use a2a::{Message, Part, PartContent, Role, Task, TaskState};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::exchange::mark;
use crate::a2a::{data_of, questions, text_of};
use crate::{ContentPart, ErrorKind, Request, ToolContext, ToolError, ToolOutput};

/// The task that a suspended call goes back to, from any process. It is stored as a request's state, so
/// its fields are fixed.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Paused {
    pub(super) task_id: String,
    pub(super) context_id: String,
    pub(super) mark: Option<String>,
    /// The agent's own id for its request, if it gave one.
    pub(super) request_id: Option<String>,
}

pub(super) fn failed(message: impl Into<String>) -> ToolError {
    ToolError::new(ErrorKind::custom("remote_agent"), message)
}

pub(super) fn of_task(task: &Task, context: &ToolContext) -> Result<ToolOutput, ToolError> {
    let said = task.status.message.as_ref().map_or(&[][..], |message| &message.parts);
    let artifacts = || task.artifacts.iter().flatten().map(|artifact| artifact.parts.as_slice());
    let ending = match task.status.state {
        TaskState::Completed => {
            let last_words =
                task.history.iter().flatten().rfind(|message| message.role == Role::Agent);
            let output = match (artifacts().next(), last_words) {
                (Some(_), _) => with_remark(artifacts().collect(), said),
                (None, Some(message)) if said.is_empty() => output(&[&message.parts]),
                (None, _) => output(&[said]),
            };
            return Ok(output.with_metadata("taskId", task.id.as_str()));
        }
        TaskState::InputRequired | TaskState::AuthRequired => {
            context.ask(request(task, said))?;
            return Err(failed("The agent asked again what had been answered."));
        }
        TaskState::Rejected => "The agent rejected the task.",
        TaskState::Canceled => "The agent's task was cancelled.",
        _ => "The agent's task failed.",
    };
    let sections = [ending.to_owned(), text(said)].into_iter().chain(artifacts().map(text));
    let sections: Vec<_> = sections.filter(|section| !section.is_empty()).collect();
    Err(failed(sections.join("\n")).with_metadata("taskId", task.id.as_str()))
}

pub(super) fn of_message(message: &Message) -> ToolOutput {
    output(&[&message.parts])
}

/// The artifacts, and then what the agent said of them, unless that only repeats one.
fn with_remark<'a>(mut groups: Vec<&'a [Part]>, said: &'a [Part]) -> ToolOutput {
    let data = only_data(&groups);
    let says_the_same = |parts: &&[Part]| text(parts) == text(said);
    if !groups.iter().any(says_the_same) || said.iter().any(|part| text_of(part).is_none()) {
        groups.push(said);
    }
    data.into_iter().fold(output(&groups), ToolOutput::with_structured)
}

fn only_data(groups: &[&[Part]]) -> Option<Value> {
    let mut data = groups.iter().flat_map(|parts| parts.iter()).filter_map(data_of);
    data.next().filter(|_| data.next().is_none()).cloned()
}

fn output(groups: &[&[Part]]) -> ToolOutput {
    let texts: Vec<_> =
        groups.iter().map(|parts| text(parts)).filter(|text| !text.is_empty()).collect();
    let files = groups.iter().flat_map(|parts| parts.iter()).filter_map(file);
    let output = files.fold(ToolOutput::text(texts.join("\n\n")), ToolOutput::with_part);
    only_data(groups).into_iter().fold(output, ToolOutput::with_structured)
}

/// Neighbouring text parts are joined as they are, since streaming leaves one for each piece.
fn text(parts: &[Part]) -> String {
    let runs = parts.chunk_by(|a, b| a.as_text().is_some() && b.as_text().is_some());
    let texts = runs.map(|run| run.iter().filter_map(text_of).collect::<String>());
    texts.filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n")
}

fn file(part: &Part) -> Option<ContentPart> {
    let mime_type = part.media_type.as_deref().unwrap_or("application/octet-stream");
    let file = match &part.content {
        PartContent::Raw(bytes) => ContentPart::from_bytes(mime_type, bytes),
        PartContent::Url(url) => ContentPart::from_url(mime_type, url),
        PartContent::Text(_) | PartContent::Data(_) => return None,
    };
    Some(part.filename.iter().fold(file, ContentPart::with_name))
}

fn request(task: &Task, said: &[Part]) -> Request {
    let theirs = questions::read_request(said);
    let paused = Paused {
        task_id: task.id.clone(),
        context_id: task.context_id.clone(),
        mark: mark(&task.status),
        request_id: theirs.as_ref().map(|request| request.id().to_owned()),
    };
    theirs.unwrap_or_else(|| plain_request(&task.status.state, said)).with_state(json!(paused))
}

fn plain_request(state: &TaskState, said: &[Part]) -> Request {
    let prompt = Some(text(said)).filter(|text| !text.trim().is_empty());
    let request = match state {
        TaskState::AuthRequired => {
            let prompt = prompt.unwrap_or_else(|| "The agent needs authorization.".to_owned());
            let mut words = said.iter().filter_map(Part::as_text).flat_map(str::split_whitespace);
            match words.find(|word| word.starts_with("https://") || word.starts_with("http://")) {
                Some(url) => Request::authorization(url.trim_end_matches(['.', ',', ')']), prompt),
                None => Request::new("authorization", prompt),
            }
        }
        _ => Request::new("input", prompt.unwrap_or_else(|| "The agent needs input.".to_owned())),
    };
    said.iter().filter_map(data_of).take(1).cloned().fold(request, Request::with_data)
}
