//! What every feature that speaks HTTP shares.
//!
//! `client` builds clients and reads bodies under a cap. `variables` expands `${NAME}` in the
//! host's configuration, and `secrets` keeps what was expanded out of errors and results.
#![allow(dead_code, unused_imports, reason = "each feature uses its own part of this module")]

mod client;
mod secrets;
mod variables;

pub(crate) use self::client::{BodyError, builder, describe, read_body, same_origin_redirects};
pub(crate) use self::secrets::Secrets;
pub(crate) use self::variables::{UnsetVariable, expand, from_environment};
