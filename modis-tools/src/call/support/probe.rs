//! Asks the compiler about a type without naming it.
//!
//! A method of [`Probe`] itself wins where it applies; otherwise the one of the same name in
//! [`Fallback`] is used. That is how a `Result` is told from other `Serialize` values, under any alias.

use std::error::Error;
use std::marker::PhantomData;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::call::schema;
use crate::{IntoToolOutput, ToolError, ToolOutput};

pub type Outcome = Result<ToolOutput, ToolError>;

pub struct Probe<T>(PhantomData<T>);

impl<T> Probe<T> {
    pub const NEW: Self = Self(PhantomData);

    #[inline]
    pub fn of(_: &T) -> Self {
        Self::NEW
    }
}

impl<T, E> Probe<Result<T, E>> {
    #[inline]
    pub fn split(self, returned: Result<T, E>) -> Result<T, E> {
        returned
    }

    pub fn success(self) -> Probe<T> {
        Probe::NEW
    }
}

impl Probe<String> {
    /// Text need not go through JSON.
    #[inline]
    pub fn output(self, text: String) -> Outcome {
        Ok(ToolOutput::text(text))
    }
}

impl Probe<Box<dyn Error>> {
    /// This error is not `Send`, so only its words can leave the call.
    pub fn error(self, error: Box<dyn Error>) -> Outcome {
        Err(ToolError::describing(&*error))
    }
}

impl<T: JsonSchema> Probe<T> {
    pub fn output_schema(self) -> Option<Value> {
        let mut schema = schema::output_generator().into_root_schema_for::<T>().to_value();
        schema::tidy_output(&mut schema);
        // Neither "anything" nor "nothing" is worth saying.
        Some(schema).filter(|schema| {
            schema["type"] != "null" && schema.as_object().is_some_and(|s| !s.is_empty())
        })
    }
}

impl<T: Serialize> Probe<T> {
    pub fn shown(self, default: T) -> Option<Value> {
        super::signature::printed(&default)
    }
}

/// A type that a tool can fail with.
#[diagnostic::on_unimplemented(
    message = "a tool cannot fail with `{Self}`",
    label = "the error type of this `Result`",
    note = "use a type that implements `std::error::Error + Send + Sync`, or `anyhow::Error`, `String` or `ToolError`"
)]
pub trait Failure {
    fn into_tool_error(self) -> ToolError;
}

#[diagnostic::do_not_recommend]
impl<E: Into<ToolError>> Failure for E {
    fn into_tool_error(self) -> ToolError {
        self.into()
    }
}

pub trait Fallback<T>: Sized {
    #[inline]
    fn split(self, returned: T) -> Result<T, ToolError> {
        Ok(returned)
    }

    fn success(self) -> Self {
        self
    }

    #[inline]
    fn output(self, value: T) -> Outcome
    where
        T: IntoToolOutput,
    {
        value.into_tool_output()
    }

    fn error(self, error: T) -> Outcome
    where
        T: Failure,
    {
        Err(error.into_tool_error())
    }

    fn output_schema(self) -> Option<Value> {
        None
    }

    fn shown(self, _: T) -> Option<Value> {
        None
    }
}

impl<T> Fallback<T> for Probe<T> {}
