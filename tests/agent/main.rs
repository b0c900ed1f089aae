//! The agent loop: against scripted models, mocks of each provider, and a real server.

mod budgets;
mod checkpoints;
mod clouds;
mod control;
mod faults;
mod format;
mod history;
mod limits;
mod long_runs;
mod mock;
mod official;
#[cfg(target_os = "linux")]
mod ollama;
mod pictures;
mod quirks;
mod real_server;
mod replies;
mod requests;
mod runs;
mod souls;
mod streams;
mod support;
mod suspension;
mod teams;
