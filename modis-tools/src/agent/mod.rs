//! The agent loop: ask a model, run the tools that it calls, and go on until it answers.
//!
//! ```no_run
//! use modis_tools::agent::{Client, Provider};
//! use modis_tools::{Dialect, ToolRegistry};
//!
//! # async fn example(registry: ToolRegistry) -> Result<(), modis_tools::agent::RunError> {
//! let client = Client::new(Provider::new(Dialect::OpenAiResponses, "gpt-5"));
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
//! and a team to delegate to. The loop itself is in `driver`.

mod ask;
mod budget;
mod client;
mod driver;
mod error;
mod event;
mod model;
mod provider;
mod run;
mod scripted;
mod team;

pub use self::ask::Ask;
pub use self::budget::{Budget, Limit, Usage};
pub use self::client::Client;
pub use self::error::{Failure, ModelError, ModelErrorKind, RunError};
pub use self::event::Event;
pub use self::model::{Model, ToolChoice, Turn};
pub use self::provider::Provider;
pub use self::run::{Run, Status, UnknownRequest};
pub use self::scripted::{ScriptedModel, ScriptedReply};
pub use self::team::{Agent, AgentError, Soul, compose_soul};

type BoxFuture<'a, T> = std::pin::Pin<Box<dyn Future<Output = T> + Send + 'a>>;
type BoxError = Box<dyn std::error::Error + Send + Sync>;
