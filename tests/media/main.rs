//! Media generation, against local mocks and the vendors' own SDKs.

mod files;
mod jobs;
mod limits;
mod live;
mod origins;
mod replies;
mod retired;
mod styles;
mod support;
mod tools;
mod vendors;
