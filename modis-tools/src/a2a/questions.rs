//! Suspensions and their answers, as the parts of a message.
//!
//! Any client can read a question as text, and answer in text. Beside that, a question has the data
//! part `{"requests": [..]}`, and an answer may be data parts of the form `{"id", "ok", "data"}`.

use a2a::{A2AError, Part};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{data_of, text_of};
use crate::{Answer, Request};

const YES: &[&str] =
    &["yes", "y", "ok", "okay", "approve", "approved", "accept", "allow", "confirm"];
const NO: &[&str] = &["no", "n", "decline", "declined", "deny", "denied", "reject", "cancel"];

/// The text puts the first request alone, since that is the one that text answers.
pub(super) fn ask(requests: &[&Request]) -> Vec<Part> {
    let text = requests.first().map(|request| match (request.kind(), request.url()) {
        (_, Some(url)) => format!("{}\n{url}", request.prompt()),
        ("approval", None) => format!("{}\nAnswer yes or no.", request.prompt()),
        _ => request.prompt().to_owned(),
    });
    let public: Vec<_> = requests.iter().map(|request| request.to_public_value()).collect();
    vec![Part::text(text.unwrap_or_default()), Part::data(json!({ "requests": public }))]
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

/// The answers in a message, each with the id of its request. `first` is the one that was put as text.
pub(super) fn read_answers(
    parts: &[Part],
    first: &Request,
) -> Result<Vec<(String, Answer)>, A2AError> {
    let read = |data: &Value| {
        let answer = Answer::deserialize(data).map_err(|error| {
            A2AError::invalid_params(format!("the answer is malformed: {error}"))
        })?;
        Ok((data["id"].as_str().unwrap_or(first.id()).to_owned(), answer))
    };
    let exact: Vec<_> =
        parts.iter().filter_map(data_of).filter(|data| data["ok"].is_boolean()).collect();
    match exact.is_empty() {
        true => Ok(vec![(first.id().to_owned(), interpret(parts, first)?)]),
        false => exact.into_iter().map(read).collect(),
    }
}

fn interpret(parts: &[Part], request: &Request) -> Result<Answer, A2AError> {
    let text = parts.iter().filter_map(text_of).collect::<Vec<_>>().join("\n");
    let word = text.trim().trim_end_matches(['.', '!']).to_lowercase();
    let entered = match parts {
        [only] => data_of(only).cloned(),
        _ => None,
    };
    match request.kind() {
        "approval" | "authorization" if NO.contains(&word.as_str()) => Ok(Answer::decline()),
        "approval" if YES.contains(&word.as_str()) => Ok(Answer::accept()),
        // Nothing is approved on a guess.
        "approval" => {
            Err(A2AError::invalid_params("the task waits for an approval: answer yes or no"))
        }
        _ if text.trim().is_empty() => {
            Err(A2AError::invalid_params("the answer has no text or data"))
        }
        _ => Ok(Answer::accept().with_data(entered.unwrap_or(text.into()))),
    }
}
