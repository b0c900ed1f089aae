//! The agent loop: ask a model, run the tools that it calls, and go on until it answers.
//!
//! ```no_run
//! use modis_tools::agent::{Client, Provider};
//! use modis_tools::{Dialect, ToolRegistry};
//!
//! # async fn example(registry: ToolRegistry) -> Result<(), modis_tools::agent::RunError> {
//! let client = Client::new(Provider::new(Dialect::OpenAiResponses, "gpt-6.1-sol"));
//! let run = client.ask("Where is order A-17?", &registry).await?;
//! println!("{}", run.text());
//! # Ok(())
//! # }
//! ```
//!
//! A [`Client`] joins a [`Model`] (a [`Provider`] over HTTP, or a [`ScriptedModel`] in tests) to a
//! system prompt and a [`Budget`]. Asking it gives an [`Ask`], which takes listeners for [`Event`]s
//! and checkpoints, and is awaited for a [`Run`]. A run is the loop's whole state as well as its
//! outcome, so any stored run can be resumed. An [`Agent`] is a client with a name, tools of its own
//! and a team to delegate to.
//!
//! Inside, `client` and `ask` set a run up, with `next_turn` for the host's hook and `output` for a
//! typed answer. `driver` is the loop, `run` its state, `history` what the model sees of that, `budget`
//! its limits and `team` its sub-agents. `model` has the trait that `provider` and `scripted`
//! implement. `event`, `stream`, `error` and `telemetry` are what the host hears.

mod ask;
mod budget;
mod client;
mod driver;
mod error;
mod event;
mod history;
mod model;
mod next_turn;
mod output;
mod provider;
mod run;
mod scripted;
mod stream;
mod team;
mod telemetry;

pub use self::ask::Ask;
pub use self::budget::{Budget, Limit, Usage};
pub use self::client::Client;
use self::error::Failure;
pub use self::error::{ModelError, ModelErrorKind, RunError, RunErrorKind};
pub use self::event::Event;
pub use self::model::{Model, Turn};
pub use self::next_turn::NextTurn;
pub use self::provider::{Provider, UnsignedRequest};
#[cfg(feature = "a2a")]
pub(crate) use self::run::is_deeper_than;
pub use self::run::{AnswerError, Run, Status};
pub use self::scripted::{ScriptedModel, ScriptedReply};
pub use self::stream::EventStream;
pub use self::team::{Agent, AgentError, Soul, compose_soul};
pub use crate::dialect::ToolChoice;

type BoxFuture<'a, T> = std::pin::Pin<Box<dyn Future<Output = T> + Send + 'a>>;
type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// Whether a field can be left out of a stored run.
fn is_default<T: Default + PartialEq>(field: &T) -> bool {
    *field == T::default()
}
