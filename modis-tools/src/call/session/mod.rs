//! A conversation, and one call's view of it.
//!
//! A [`Session`] holds what lasts across calls. Each call gets a [`ToolContext`], through which its
//! tool reads that, reports [`Progress`], hears of cancellation and asks a [`Request`]. A call that
//! waits for its [`Answer`] is a [`Pending`]. `host` holds the host's values, `stored` the state that
//! can be saved, and `cancel` the tree of cancellations.

mod cancel;
mod context;
mod conversation;
mod host;
mod pending;
mod progress;
mod request;
mod stored;

pub use self::context::ToolContext;
pub(crate) use self::context::{Notes, Stop};
pub use self::conversation::Session;
pub(crate) use self::host::without_paths;
pub(crate) use self::pending::ACCOUNT;
pub use self::pending::{Pending, Suspended};
pub use self::progress::Progress;
pub use self::request::{Answer, Refusal, Request};
pub use self::stored::StateError;
