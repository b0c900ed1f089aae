//! Requests, put to the person on stderr and answered on stdin, a line at a time.

use std::io::{self, IsTerminal, Write};

use modis_tools::{Answer, Request};
use serde_json::{Map, Value, json};

use crate::terminal::printable;

/// The person's answer, or none if stdin has ended.
pub(crate) async fn ask(request: Request) -> Option<Answer> {
    let (sender, receiver) = tokio::sync::oneshot::channel();
    // Not on the runtime's pool, which would wait for this read when the command is interrupted.
    std::thread::spawn(move || _ = sender.send(answer(&request)));
    receiver.await.ok()?
}

/// Shows a request that nobody is there to answer.
pub(crate) fn show(request: &Request) {
    match questions(request) {
        Some(questions) => questions.iter().for_each(show_question),
        None => show_prompt(request),
    }
}

fn questions(request: &Request) -> Option<&Vec<Value>> {
    request.data()?["questions"].as_array()
}

fn is_yes_or_no(request: &Request) -> bool {
    matches!(request.kind(), "approval" | "authorization")
}

fn show_prompt(request: &Request) {
    let server = request.data().and_then(|data| data["server"].as_str());
    let asker = server.map(|server| format!("{server} asks: "));
    say(&format!("{}{request}\n", asker.unwrap_or_default()));
}

fn show_question(question: &Value) {
    say(&format!("{}\n", question["question"].as_str().unwrap_or_default()));
    for option in question["options"].as_array().into_iter().flatten().filter_map(Value::as_str) {
        say(&format!("  - {option}\n"));
    }
}

fn answer(request: &Request) -> Option<Answer> {
    if let Some(questions) = questions(request) {
        let answers: Option<Vec<String>> = questions.iter().map(answer_question).collect();
        return Some(Answer::accept().with_data(json!({"answers": answers?})));
    }
    show_prompt(request);
    if is_yes_or_no(request) {
        let is_accepted = yes_or_no(&read_line("Go on? [y/N] ")?) == Some(true);
        return Some(if is_accepted { Answer::accept() } else { Answer::decline() });
    }
    let schema = &request.data().unwrap_or(&Value::Null)["schema"];
    if let Some(fields) = schema["properties"].as_object() {
        return fill_in(fields, &schema["required"]);
    }
    let text = read_line("Your answer (empty to decline): ")?;
    Some(if text.is_empty() { Answer::decline() } else { Answer::accept().with_data(text) })
}

fn answer_question(question: &Value) -> Option<String> {
    show_question(question);
    read_line("Your answer: ")
}

/// Asks for each field of a form. Leaving a required one empty declines it.
fn fill_in(fields: &Map<String, Value>, required: &Value) -> Option<Answer> {
    let mut form = Map::new();
    for (name, field) in fields {
        let is_required = required.as_array().is_some_and(|names| names.contains(&json!(name)));
        match read_field(name, field)?.or_else(|| field.get("default").cloned()) {
            Some(value) => drop(form.insert(name.clone(), value)),
            None if is_required => return Some(Answer::decline()),
            None => {}
        }
    }
    Some(Answer::accept().with_data(form))
}

/// Asks until the line fits the field's type, or is empty.
fn read_field(name: &str, field: &Value) -> Option<Option<Value>> {
    let (kind, choices) = (field["type"].as_str().unwrap_or("string"), field["enum"].as_array());
    let hint = choices.map_or(kind.to_owned(), |choices| json!(choices).to_string());
    if let Some(description) = field["description"].as_str() {
        say(&format!("{description}\n"));
    }
    loop {
        let line = read_line(&format!("{name} ({hint}): "))?;
        let value = match kind {
            _ if line.is_empty() => return Some(None),
            "boolean" => yes_or_no(&line).map(Value::from),
            "integer" => line.parse::<i64>().ok().map(Value::from),
            "number" => line.parse().ok().map(Value::Number),
            "array" => Some(line.split(',').map(str::trim).collect()),
            _ => Some(line.into()),
        };
        if value.as_ref().is_some_and(|value| choices.is_none_or(|it| it.contains(value))) {
            return Some(value);
        }
    }
}

fn yes_or_no(line: &str) -> Option<bool> {
    match line.to_lowercase().as_str() {
        "y" | "yes" | "true" => Some(true),
        "n" | "no" | "false" => Some(false),
        _ => None,
    }
}

fn say(text: &str) {
    let _ = write!(io::stderr(), "{}", printable(text));
}

fn read_line(prompt: &str) -> Option<String> {
    say(prompt);
    let line = io::stdin().lines().next().and_then(Result::ok);
    // A terminal has echoed the line's end.
    if line.is_none() || !io::stdin().is_terminal() {
        say("\n");
    }
    Some(line?.trim().to_owned())
}
