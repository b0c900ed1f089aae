//! What our HTTP servers share: who may call them, and their life from binding to shutdown.
//!
//! [`Access`] holds the Host, Origin and token rules. It [guards](Access::guard) a router that the
//! host serves, or [serves](Access::serve) one itself, which gives a [`Server`]. Behind the guard,
//! each request has a [`Caller`].
//!
//! ```no_run
//! use modis_tools::server::Access;
//!
//! # async fn run(router: axum::Router, token: String) -> Result<(), Box<dyn std::error::Error>> {
//! let access = Access::new().with_token(token).allow_host("tools.example.com");
//! let server = access.serve("0.0.0.0:8080", router).await?;
//! server.shutdown().await;
//! # Ok(()) }
//! ```
//!
//! `access` holds the rules, `guard` applies them, and `listen` binds and serves. `connections` and
//! `body` keep callers within limits, and `interrupt` waits for the signal to stop.

mod access;
pub(crate) mod body;
mod connections;
pub(crate) mod guard;
mod interrupt;
mod listen;

pub use self::access::{Access, Caller};
/// For the `modis` command, and no part of the API.
#[doc(hidden)]
pub use self::interrupt::interrupted;
pub use self::listen::{ListenError, Server};
