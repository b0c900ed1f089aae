//! The shell and Python tools, run on real programs in scratch folders.
#![cfg(unix)]

mod allowlist;
#[cfg(all(target_os = "linux", feature = "full"))]
mod conversations;
#[cfg(all(target_os = "linux", feature = "full"))]
mod git;
#[cfg(all(target_os = "linux", feature = "full"))]
mod jobs;
#[cfg(all(target_os = "linux", feature = "full"))]
mod levels;
mod limits;
#[cfg(all(target_os = "linux", feature = "full"))]
mod network;
mod output;
mod policy;
#[cfg(all(target_os = "linux", feature = "full"))]
mod projects;
#[cfg(all(target_os = "linux", feature = "full"))]
mod protected;
mod python;
mod readonly;
mod runner;
#[cfg(target_os = "linux")]
mod sandbox;
#[cfg(all(target_os = "linux", feature = "full"))]
mod secrets;
mod support;
#[cfg(target_os = "linux")]
mod trees;
mod wire;
