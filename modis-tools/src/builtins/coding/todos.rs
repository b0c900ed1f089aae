//! `todowrite`: the model's plan, kept where the host can show it.

use std::collections::HashSet;
use std::sync::Mutex;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::io::lock;
use crate::{ErrorKind, Session, StateError, ToolContext, ToolError, ToolOutput, tool};

/// The list's key in the session's stored state, and so in stored runs.
const KEY: &str = "todowrite";

type List = Mutex<Vec<Todo>>;

/// One step of the work.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub struct Todo {
    /// Names the step from one version of the list to the next.
    id: String,
    /// What is to be done.
    text: String,
    /// Whether it is done.
    completed: bool,
}

impl Todo {
    /// A conversation's list, as the model last wrote it.
    ///
    /// # Errors
    /// The [stored state](Session::stored_state) `todowrite` holds something else.
    pub fn list(session: &Session) -> Result<Vec<Self>, StateError> {
        Ok(lock(&*session.stored_state::<List>(KEY)?).clone())
    }

    /// The model's name for the step, unique in the list.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// What is to be done.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether it is done.
    pub fn is_completed(&self) -> bool {
        self.completed
    }

    fn as_line(&self) -> String {
        format!("[{}] {}", if self.completed { 'x' } else { ' ' }, self.text)
    }
}

/// Replace your todo list, which the user can see. Use it to plan and track work of several steps.
#[tool(idempotent)]
pub(super) async fn todowrite(
    context: &ToolContext,
    /// The whole list, finished steps included.
    #[arg(max_len = 500)]
    todos: Vec<Todo>,
) -> Result<ToolOutput, ToolError> {
    let mut ids = HashSet::new();
    if let Some(repeat) = todos.iter().find(|todo| !ids.insert(&todo.id)) {
        let problem = format!("two todos have the id {:?}", repeat.id);
        return Err(ToolError::new(ErrorKind::InvalidArguments, problem));
    }
    let lines: Vec<String> = todos.iter().map(Todo::as_line).collect();
    let text = if lines.is_empty() { "(no todos)".to_owned() } else { lines.join("\n") };
    let output = ToolOutput::text(text).with_metadata("todos", json!(todos));
    *lock(&*context.stored_state::<List>(KEY)?) = todos;
    Ok(output)
}
