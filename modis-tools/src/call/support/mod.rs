//! What the code that `#[tool]` writes calls. Nothing here is public API.
//!
//! `signature` builds the definition, `codec` and `rest` read the parameters, and `probe` converts
//! what the function returns. Each trait bound is stated in one place, so that a type that misses
//! it gives one error.

mod codec;
mod probe;
mod rest;
mod signature;

use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

pub use self::codec::{Codec, InPlace, Text, codec, from_text};
pub use self::probe::{Fallback, Outcome, Probe};
pub use self::rest::Rest;
pub use self::signature::Signature;
use crate::call::session::without_paths;
pub use crate::call::strict::{Fields, ReadError};
pub use crate::call::tool::GiveEachFurtherToolGroupAName;
// For the command.
pub use crate::io::text::{printable, shortened};
use crate::{Arguments, Tool, ToolContext, ToolError, ToolOutput};

/// Lets `read` take the arguments' fields: as sent and, if that fails, after the checked path.
#[inline]
pub fn read_fields<'de>(
    arguments: &'de Arguments<'_>,
    mut read: impl FnMut(&mut Fields<'_, 'de>) -> Result<(), ReadError>,
) -> Result<(), ToolError> {
    arguments.read(|strict| {
        strict.object(
            #[inline(always)]
            |fields| read(fields),
        )
    })
}

/// Whether the call is to end once its arguments are read.
#[inline]
pub fn is_rehearsal(arguments: &Arguments<'_>) -> bool {
    arguments.is_rehearsal()
}

/// [`Tool::check`] for a `#[tool]`: its call as far as its function, which takes no waiting.
pub fn rehearse(
    tool: &impl Tool,
    arguments: Arguments<'_>,
    context: &ToolContext,
) -> Result<(), ToolError> {
    arguments.as_rehearsal(|arguments| {
        match pin!(tool.call(arguments, context)).poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(Err(error)) => Err(error),
            _ => Ok(()),
        }
    })
}

/// The value of an `#[arg(from_session)]` that is no `Option`.
pub fn required<T>(value: Option<Arc<T>>) -> Result<Arc<T>, ToolError> {
    let name = || without_paths(std::any::type_name::<T>());
    let cause = || format!("the host gave the session no `{}`", name());
    value.ok_or_else(|| ToolError::never_started(cause()))
}

/// `Iterator::any`, which a constant cannot call.
pub const fn any(flags: &[bool]) -> bool {
    let mut at = 0;
    while at < flags.len() && !flags[at] {
        at += 1;
    }
    at < flags.len()
}

/// Runs a plain function on the blocking pool.
pub async fn run_plain(
    context: &ToolContext,
    function: impl FnOnce(&ToolContext) -> Result<ToolOutput, ToolError> + Send + 'static,
) -> Result<ToolOutput, ToolError> {
    let own = context.clone();
    context.run_blocking(move || function(&own)).await?
}

/// Makes the struct of a tool that has a compile error a `Tool`, so that its uses add no errors.
#[doc(hidden)]
#[macro_export]
macro_rules! __stand_in {
    ($name:ident) => {
        impl $crate::Tool for $name {
            fn definition(&self) -> &$crate::ToolDefinition {
                ::core::unreachable!()
            }

            async fn call(
                &self,
                _: $crate::Arguments<'_>,
                _: &$crate::ToolContext,
            ) -> ::core::result::Result<$crate::ToolOutput, $crate::ToolError> {
                ::core::unreachable!()
            }
        }
    };
}
