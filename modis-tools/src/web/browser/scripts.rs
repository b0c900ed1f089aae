//! Runs JavaScript in the front tab: the functions of `page.js`, and a model's own code.

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::messages::text;
use super::{Chromium, fault};
use crate::ToolError;
use crate::io::text::first_chars;

/// How often the page is asked again for what it does not have yet.
pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// How often a command is tried again which failed as one document gave way to the next.
const MAX_RETRIES: usize = 10;
const MAX_EXCEPTION_CHARS: usize = 1000;

impl Chromium {
    /// Calls `function` of `page.js`. While it has a problem with the element that its first
    /// argument selects, it is called again, for as long as `wait`.
    pub(super) async fn ask<T: DeserializeOwned>(
        &self,
        function: &str,
        arguments: Value,
        wait: Duration,
    ) -> Result<T, ToolError> {
        let expression = format!("{}.{function}(...{arguments})", include_str!("page.js"));
        let (began, mut retries) = (Instant::now(), 0);
        loop {
            match self.evaluate_apart(&expression).await {
                Err(error) if error.kind().as_str() == "browser" && retries < MAX_RETRIES => {
                    retries += 1
                }
                Err(error) => return Err(error),
                Ok(answer) => match answer["problem"].as_str() {
                    None => return Ok(serde_json::from_value(answer)?),
                    Some(_) if began.elapsed() < wait => {}
                    Some(problem) => {
                        let selector = arguments[0].as_str().unwrap_or("");
                        return Err(fault("no_element", format!("`{selector}` {problem}.")));
                    }
                },
            }
            sleep(POLL_INTERVAL).await;
        }
    }

    /// Evaluates where the page's scripts cannot have replaced the built-in functions.
    async fn evaluate_apart(&self, expression: &str) -> Result<Value, ToolError> {
        let frame = self.front().await?.id;
        let world = json!({"frameId": frame, "worldName": "modis-tools"});
        let context =
            self.send("Page.createIsolatedWorld", world).await?["executionContextId"].take();
        self.evaluate(expression, Some(context))
            .await?
            .map_err(|thrown| fault("invalid_arguments", thrown))
    }

    /// The value of `code` as text, cut to the limit on content.
    pub(crate) async fn execute(&self, code: &str) -> Result<String, ToolError> {
        self.location().await?;
        let max_chars = self.settings.max_content_chars;
        let expression =
            format!("{}(...{})", include_str!("evaluate.js"), json!([code, max_chars]));
        let value = self
            .evaluate(&expression, None)
            .await?
            .map_err(|thrown| fault("javascript", thrown))?;
        let (text, length): (String, usize) = serde_json::from_value(value)?;
        self.settle().await?;
        let text = first_chars(&text, max_chars);
        Ok(match length > max_chars {
            true => format!("{text}\n[Cut at {max_chars} of {length} characters.]"),
            false => text.to_owned(),
        })
    }

    /// The expression's value, or what it threw.
    async fn evaluate(
        &self,
        expression: &str,
        context_id: Option<Value>,
    ) -> Result<Result<Value, String>, ToolError> {
        let mut evaluation = json!({
            "expression": expression, "returnByValue": true, "awaitPromise": true, "userGesture": true,
        });
        if let Some(id) = context_id {
            evaluation["contextId"] = id;
        }
        let mut outcome = self.send("Runtime.evaluate", evaluation).await?;
        let Some(details) = outcome.get("exceptionDetails") else {
            return Ok(Ok(outcome["result"]["value"].take()));
        };
        let thrown = match (&details["exception"]["value"], &details["exception"]["description"]) {
            (Value::String(thrown), _) | (_, Value::String(thrown)) => thrown.clone(),
            (Value::Null, _) => text(details, "text"),
            (value, _) => value.to_string(),
        };
        // The stack's positions are in our wrapper, and would mislead.
        let message = thrown.split("\n    at ").next().unwrap_or("");
        Ok(Err(first_chars(message, MAX_EXCEPTION_CHARS).to_owned()))
    }
}
