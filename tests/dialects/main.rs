//! Tests of the dialects.
//!
//! `official` checks them against the providers' SDKs and rules, with `checker/`. The other modules
//! pin down behaviour that those leave open.

mod generated;
mod limits;
mod names;
mod official;
mod patterns;
mod replies;
mod results;
mod samples;
mod schemas;
mod strict;
mod support;
mod text;
