//! A policy's verdict on one invocation, in the MoDIS wire format.

use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Decision {
    pub(super) action: Action,
    pub(crate) reason: String,
    pub(super) profile: &'static str,
    pub(crate) metadata: Subject,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Action {
    Allow,
    Deny,
    RequireApproval,
}

/// What was decided on. It names environment variables, and never holds their values.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Subject {
    pub(super) command: String,
    pub(super) shell: bool,
    pub(crate) workdir: Option<String>,
    pub(super) env_keys: Vec<String>,
}

/// Why an invocation does not run.
#[derive(Debug)]
pub(crate) enum Refusal {
    Denied(Box<Decision>),
    /// It makes no sense under any policy.
    Invalid(String),
}
