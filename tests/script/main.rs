//! Scripts that call tools.

mod agents;
mod declarations;
mod limits;
mod pausing;
mod processes;
mod rules;
mod support;
mod values;
