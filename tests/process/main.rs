//! The shell and Python tools, run on real programs in scratch folders.
#![cfg(unix)]

mod allowlist;
mod limits;
mod output;
mod policy;
mod python;
mod readonly;
mod runner;
#[cfg(target_os = "linux")]
mod sandbox;
mod support;
#[cfg(target_os = "linux")]
mod trees;
mod wire;
