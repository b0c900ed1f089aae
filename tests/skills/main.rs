//! Tests of skills, on folders that each test writes.

mod discovery;
mod front_matter;
mod home;
mod limits;
#[cfg(unix)]
mod links;
mod prompts;
mod resources;
mod saving;
mod strict;
mod tools;
mod user_only;
