//! From the text that a model sent to the values that a tool takes.
//!
//! There are two paths. `strict` reads clean text straight into typed values, checking the
//! schema's rules as it goes, and gives up on anything doubtful. `checked` then repairs harmless
//! slips or explains every problem, and hands clean text back to `strict`.

mod checked;
mod owned;

use std::sync::OnceLock;

use serde::Deserialize;
use serde_json::Value;

pub(crate) use self::checked::check_default;
pub use self::owned::OwnedArguments;
use crate::call::schema::RuleId;
use crate::call::strict::{ReadError, Reader, Strict, exact_value};
use crate::{ToolCall, ToolContext, ToolDefinition, ToolError};

/// How much a host accepts.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    pub(crate) max_bytes: usize,
    pub(crate) max_depth: usize,
    pub(crate) repair: bool,
    /// A `#[tool]` reads its arguments, and returns without running its function.
    pub(crate) is_rehearsal: bool,
}

impl Limits {
    pub(crate) const DEFAULT: Self =
        Self { max_bytes: 4 << 20, max_depth: 64, repair: true, is_rehearsal: false };
}

/// A call's arguments, not yet read. See [`Tool`](crate::Tool) for an example.
#[derive(Clone)]
pub struct Arguments<'a> {
    text: &'a str,
    definition: &'a ToolDefinition,
    limits: &'a Limits,
    /// The call that repairs are noted on.
    context: Option<&'a ToolContext>,
    /// Whether numbers still have the digits that the model wrote.
    digits_as_sent: bool,
    /// The text after the checked path, once that has run.
    clean: OnceLock<Box<str>>,
}

impl<'a> Arguments<'a> {
    /// Arguments for calling a tool directly, as a test might, under the default limits.
    #[inline]
    pub fn new(text: &'a str, definition: &'a ToolDefinition) -> Self {
        let (limits, clean) = (&Limits::DEFAULT, OnceLock::new());
        Self { text, definition, limits, context: None, digits_as_sent: true, clean }
    }

    /// The arguments of the context's call, with `text` in the place of what was sent.
    pub(crate) fn of_call(
        text: &'a str,
        definition: &'a ToolDefinition,
        limits: &'a Limits,
        context: &'a ToolContext,
    ) -> Self {
        Self { text, ..Self::as_sent(context.call(), definition, limits, context) }
    }

    /// The arguments of `call`, whose context need not know it.
    #[inline]
    pub(crate) fn as_sent(
        call: &'a ToolCall,
        definition: &'a ToolDefinition,
        limits: &'a Limits,
        context: &'a ToolContext,
    ) -> Self {
        let (context, digits_as_sent) = (Some(context), call.has_digits_as_sent());
        Self { limits, context, digits_as_sent, ..Self::new(call.arguments(), definition) }
    }

    /// Checks the arguments against the tool's schema, repairs harmless slips, and reads them.
    ///
    /// # Errors
    /// An [`InvalidArguments`](crate::ErrorKind::InvalidArguments) error that lists every
    /// problem, ready to return to the model.
    pub fn parse<'de, T: Deserialize<'de>>(&'de self) -> Result<T, ToolError> {
        self.read(|strict| T::deserialize(strict))
    }

    /// Gives `rehearse` the same arguments, marked so that a `#[tool]` only reads them.
    pub(crate) fn as_rehearsal<T>(&self, rehearse: impl FnOnce(Arguments<'_>) -> T) -> T {
        let limits = &Limits { is_rehearsal: true, ..*self.limits };
        rehearse(Arguments { limits, ..self.clone() })
    }

    #[inline]
    pub(crate) fn is_rehearsal(&self) -> bool {
        self.limits.is_rehearsal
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
                Err(error) => return Err(checked::refuse_type(error, rules)),
            }
        }
    }

    /// The arguments as compact JSON that fits the schema.
    #[cold]
    pub(crate) fn clean(&self) -> Result<&str, ToolError> {
        if let Some(clean) = self.clean.get() {
            return Ok(clean);
        }
        let (clean, repairs) =
            checked::check(self.text, self.definition, self.limits, self.digits_as_sent)?;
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
