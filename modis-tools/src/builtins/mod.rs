//! Ready-made tools, each behind the Cargo feature of its engine.

#[cfg(feature = "files")]
mod coding;
#[cfg(feature = "files")]
mod file_search;
#[cfg(feature = "process")]
mod python;
#[cfg(feature = "process")]
mod shell;
#[cfg(feature = "skills")]
mod skills;

#[cfg(feature = "skills")]
pub use self::skills::*;
#[cfg(feature = "files")]
pub use self::{coding::*, file_search::*};
#[cfg(feature = "process")]
pub use self::{python::*, shell::*};
