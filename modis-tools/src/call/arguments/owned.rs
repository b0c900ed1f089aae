//! Arguments that outlive their call.

use std::fmt;

use serde::de::DeserializeOwned;

use super::{Arguments, Limits};
use crate::{ToolContext, ToolDefinition, ToolError};

/// A copy of a call's [`Arguments`] that borrows nothing, to keep or to send to another task.
/// It is read under the same schema, limits and host defaults.
#[derive(Clone)]
pub struct OwnedArguments {
    text: String,
    definition: ToolDefinition,
    limits: Limits,
    context: Option<ToolContext>,
    digits_as_sent: bool,
}

impl Arguments<'_> {
    /// A copy that borrows nothing.
    pub fn into_owned(self) -> OwnedArguments {
        let Self { text, definition, limits, context, digits_as_sent, .. } = self;
        let (text, definition, context) = (text.into(), definition.clone(), context.cloned());
        OwnedArguments { text, definition, limits: *limits, context, digits_as_sent }
    }
}

impl OwnedArguments {
    /// The form that [`Tool::call`](crate::Tool::call) takes.
    pub fn as_arguments(&self) -> Arguments<'_> {
        let (limits, context) = (&self.limits, self.context.as_ref());
        let plain = Arguments::new(&self.text, &self.definition);
        Arguments { limits, context, digits_as_sent: self.digits_as_sent, ..plain }
    }

    /// Checks, repairs and reads the arguments.
    ///
    /// # Errors
    /// As [`Arguments::parse`].
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, ToolError> {
        self.as_arguments().parse()
    }
}

impl fmt::Debug for OwnedArguments {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_arguments().fmt(f)
    }
}
