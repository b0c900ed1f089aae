//! HTTP tools and OpenAPI import, against servers on this machine.

mod bodies;
mod documents;
mod fastapi;
mod guards;
mod headers;
mod limits;
mod operations;
mod replies;
mod requests;
mod schemas;
mod servers;
mod support;
mod swagger;
