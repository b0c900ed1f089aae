//! Suspensions and their answers, as the parts of a message.
//!
//! Any client can read a question as text, and answer in text. Beside that, a question has the data
//! part `{"requests": [..]}`, and an answer may be data parts of the form `{"id", "ok", "data"}`.

use a2a::{A2AError, Part};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{data_of, text_of};
use crate::io::text::shortened;
use crate::{Answer, Request};

const YES: &[&str] =
    &["yes", "y", "ok", "okay", "approve", "approved", "accept", "allow", "confirm"];
const NO: &[&str] = &["no", "n", "decline", "declined", "deny", "denied", "reject", "cancel"];

/// The fields of an exact answer.
const ANSWER_FIELDS: &[&str] = &["id", "ok", "data", "reason", "arguments"];

/// How much of what is to be approved the text shows. The data part has all of it.
const MAX_SHOWN_CHARS: usize = 2000;

/// The text puts the first request alone, since that is the one that text answers.
pub(super) fn ask(requests: &[&Request]) -> Vec<Part> {
    let text = requests.first().map(|request| match (request.kind(), request.url()) {
        (_, Some(url)) => format!("{}\n{url}", request.prompt()),
        ("approval", None) => {
            format!("{}\n{}Answer yes or no.", request.prompt(), subject(request))
        }
        _ => request.prompt().to_owned(),
    });
    let public: Vec<_> = requests.iter().map(|request| request.to_public_value()).collect();
    vec![Part::text(text.unwrap_or_default()), Part::data(json!({ "requests": public }))]
}

/// A line with what is to be approved, so that one who reads only text does not approve blindly.
fn subject(request: &Request) -> String {
    let Some(data) = request.data() else { return String::new() };
    let text = data.to_string();
    let shown = shortened(&text, MAX_SHOWN_CHARS);
    let note = if shown == text { "" } else { " (cut short: the data part has all of it)" };
    format!("{shown}{note}\n")
}

/// The first request of a question that [`ask`] wrote.
pub(super) fn read_request(parts: &[Part]) -> Option<Request> {
    parts
        .iter()
        .filter_map(data_of)
        .find_map(|data| Request::deserialize(&data["requests"][0]).ok())
}

/// An answer for an agent whose question [`read_request`] could read.
pub(super) fn exact_answer(request_id: &str, answer: &Answer) -> Part {
    let mut data = json!(answer);
    data["id"] = request_id.into();
    Part::data(data)
}

/// An acceptance for any other agent.
pub(super) fn plain_answer(answer: &Answer) -> Part {
    match answer.data() {
        None | Some(Value::Null) => Part::text("yes"),
        Some(Value::String(text)) => Part::text(text),
        Some(data) => Part::data(data.clone()),
    }
}

/// Whether a text can only be meant as an answer.
pub(super) fn is_yes_or_no(text: &str) -> bool {
    is_one_of(YES, text) || is_one_of(NO, text)
}

fn is_one_of(words: &[&str], text: &str) -> bool {
    let text = text.trim().trim_end_matches(['.', '!']);
    words.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// The answers in a message, each with the id of its request. `first` is the one that was put as text.
pub(super) fn read_answers(
    parts: &[Part],
    first: &Request,
) -> Result<Vec<(String, Answer)>, A2AError> {
    let read = |data: &Value| {
        let id = data.get("id").map_or(Some(first.id()), Value::as_str);
        let (Some(id), Ok(answer)) = (id, Answer::deserialize(data)) else {
            let example = json!({"id": first.id(), "ok": true});
            return Err(A2AError::invalid_params(format!(
                "the answer is malformed: it must be like {example}, and may have `data` or a known `reason`"
            )));
        };
        Ok((id.to_owned(), answer))
    };
    let exact: Vec<_> = parts.iter().filter_map(data_of).filter(|it| is_exact(it, first)).collect();
    match exact.is_empty() {
        true => Ok(vec![(first.id().to_owned(), interpret(parts, first)?)]),
        false => exact.into_iter().map(read).collect(),
    }
}

/// Whether data is meant as an exact answer, even a faulty one. A form may have an `ok` of its own.
fn is_exact(data: &Value, first: &Request) -> bool {
    let Some(fields) = data.as_object() else { return false };
    let has_no_others = fields.keys().all(|key| ANSWER_FIELDS.contains(&key.as_str()));
    data["id"] == first.id()
        || fields.contains_key("ok") && (has_no_others || fields.contains_key("id"))
}

fn interpret(parts: &[Part], request: &Request) -> Result<Answer, A2AError> {
    let text = parts.iter().filter_map(text_of).collect::<Vec<_>>().join("\n");
    let opening = text.split([' ', ',', '\n']).find(|word| !word.is_empty()).unwrap_or_default();
    let entered = match parts {
        [only] => data_of(only).cloned(),
        _ => None,
    };
    match request.kind() {
        "approval" | "authorization" if is_one_of(NO, &text) => Ok(Answer::decline()),
        "approval" if is_one_of(YES, &text) => Ok(Answer::accept()),
        // Nothing is approved on a guess.
        "approval" => {
            Err(A2AError::invalid_params("the task waits for an approval: answer yes or no"))
        }
        // "No thanks" and "no problem" mean opposite things.
        "authorization" if is_one_of(NO, opening) => {
            Err(A2AError::invalid_params("the task waits for an authorization: answer yes or no"))
        }
        _ if text.trim().is_empty() => {
            Err(A2AError::invalid_params("the answer has no text or data"))
        }
        _ => Ok(Answer::accept().with_data(entered.unwrap_or(text.into()))),
    }
}
