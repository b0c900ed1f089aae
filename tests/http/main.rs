//! HTTP tools and OpenAPI import, against servers on this machine.

mod documents;
mod fastapi;
mod guards;
mod limits;
mod operations;
mod replies;
mod requests;
mod schemas;
mod servers;
mod support;
