//! From the text that a model sent to the values that a tool takes.
//!
//! There are two paths. `strict` reads clean text straight into typed values, checking the
//! schema's rules as it goes, and gives up on anything doubtful. `checked` then repairs harmless
//! slips or explains every problem, and hands clean text back to `strict`.

mod checked;

use std::sync::OnceLock;

use serde::Deserialize;
use serde_json::Value;

pub(crate) use self::checked::check_default;
use crate::call::schema::RuleId;
use crate::call::strict::{ReadError, Reader, Strict, exact_value};
use crate::{ToolContext, ToolDefinition, ToolError};

/// How much a host accepts.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    pub(crate) max_bytes: usize,
    pub(crate) max_depth: usize,
    pub(crate) repair: bool,
}

impl Limits {
    pub(crate) const DEFAULT: Self = Self { max_bytes: 4 << 20, max_depth: 64, repair: true };
}

/// A call's arguments, not yet read. See [`Tool`](crate::Tool) for an example.
pub struct Arguments<'a> {
    text: &'a str,
    definition: &'a ToolDefinition,
    limits: &'a Limits,
    /// The call that repairs are noted on.
    context: Option<&'a ToolContext>,
    /// The text after the checked path, once that has run.
    clean: OnceLock<Box<str>>,
}

impl<'a> Arguments<'a> {
    /// Arguments for calling a tool directly, as a test might, under the default limits.
    pub fn new(text: &'a str, definition: &'a ToolDefinition) -> Self {
        Self { text, definition, limits: &Limits::DEFAULT, context: None, clean: OnceLock::new() }
    }

    #[inline]
    pub(crate) fn of_call(
        text: &'a str,
        definition: &'a ToolDefinition,
        limits: &'a Limits,
        context: &'a ToolContext,
    ) -> Self {
        Self { text, definition, limits, context: Some(context), clean: OnceLock::new() }
    }

    /// Checks the arguments against the tool's schema, repairs harmless slips, and reads them.
    ///
    /// # Errors
    /// An [`InvalidArguments`](crate::ErrorKind::InvalidArguments) error that lists every
    /// problem, ready to return to the model.
    pub fn parse<'de, T: Deserialize<'de>>(&'de self) -> Result<T, ToolError> {
        self.read(|strict| T::deserialize(strict))
    }

    /// The arguments as the tool will see them, by way of the checked path.
    pub(crate) fn checked_value(&self) -> Result<Value, ToolError> {
        // An integer that is too long for a `Value` may still suit the tool's own type.
        exact_value(self.clean()?).map_or_else(|| self.parse(), Ok)
    }

    /// Runs `read` on the text as sent and, if that fails, on the text that the checked path gives.
    #[inline]
    #[expect(clippy::redundant_closure, reason = "a call through `&mut read` is not inlined")]
    pub(crate) fn read<'de, T>(
        &'de self,
        mut read: impl FnMut(Strict<'_, 'de>) -> Result<T, ReadError>,
    ) -> Result<T, ToolError> {
        let rules = self.definition.rules();
        let mut as_sent = self.clean.get().is_none()
            && self.text.len() <= self.limits.max_bytes
            && !self.definition.needs_checked_path();
        loop {
            let (text, rule, max_depth) = if as_sent {
                (self.text, rules.root, self.limits.max_depth)
            } else {
                (self.clean()?, RuleId::ANY, usize::MAX)
            };
            match Reader::new(text, rules, max_depth).read_all(rule, |strict| read(strict)) {
                Ok(value) => return Ok(value),
                Err(_) if as_sent => as_sent = false,
                Err(error) => return Err(checked::refuse_type(error)),
            }
        }
    }

    /// The arguments as compact JSON that fits the schema.
    #[cold]
    pub(crate) fn clean(&self) -> Result<&str, ToolError> {
        if let Some(clean) = self.clean.get() {
            return Ok(clean);
        }
        let digits_as_sent = self.context.is_none_or(|context| context.call().has_digits_as_sent());
        let (clean, repairs) =
            checked::check(self.text, self.definition, self.limits, digits_as_sent)?;
        if let Some(context) = self.context.filter(|_| !repairs.is_empty()) {
            context.note_repairs(repairs);
        }
        Ok(self.clean.get_or_init(|| clean.into()))
    }
}

/// Shows the size only: arguments may hold secrets.
impl std::fmt::Debug for Arguments<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Arguments").field("bytes", &self.text.len()).finish_non_exhaustive()
    }
}
