//! Gives a replacement file the owner and permissions of the file that it replaces.

#[cfg(not(unix))]
mod other;
#[cfg(unix)]
mod unix;

#[cfg(not(unix))]
pub(super) use self::other::{copy, create};
#[cfg(unix)]
pub(super) use self::unix::{copy, create};
