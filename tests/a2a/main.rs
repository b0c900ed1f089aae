//! Serving an agent over A2A, calling remote agents, and the stores that tasks are kept in.

mod answers;
mod connections;
mod conversations;
mod crashes;
mod databases;
mod durability;
mod failures;
mod format;
mod limits;
mod meter;
mod official;
mod postgres;
mod protocol;
mod remote;
mod support;
mod tasks;
mod tls;
