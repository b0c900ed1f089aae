//! The providers' conventions, as their own SDKs have them.

use std::time::Duration;

pub(crate) struct Vendor {
    /// Its name in OpenTelemetry's conventions.
    pub(crate) name: &'static str,
    pub(crate) host: &'static str,
    pub(crate) version: &'static str,
    pub(crate) url_variable: &'static str,
    pub(crate) key_variables: &'static [&'static str],
    /// The header that takes the key, and what goes before the key in it.
    pub(crate) key_header: (&'static str, &'static str),
    pub(crate) headers: &'static [(&'static str, &'static str)],
    /// How often to try again, with the first wait and the longest.
    pub(crate) retries: (u32, Duration, Duration),
    pub(crate) is_passing_status: fn(u16) -> bool,
}

pub(crate) const ALL: [&Vendor; 3] = [&OPENAI, &ANTHROPIC, &GOOGLE];

pub(crate) const OPENAI: Vendor = Vendor {
    name: "openai",
    host: "api.openai.com",
    version: "v1",
    url_variable: "OPENAI_BASE_URL",
    key_variables: &["OPENAI_API_KEY"],
    key_header: ("authorization", "Bearer "),
    headers: &[],
    retries: (2, Duration::from_millis(500), Duration::from_secs(8)),
    is_passing_status: |status| matches!(status, 408 | 409 | 429 | 500..),
};

pub(crate) const ANTHROPIC_VERSION: &str = "2026-10-21";

pub(crate) const ANTHROPIC: Vendor = Vendor {
    name: "anthropic",
    host: "api.anthropic.com",
    url_variable: "ANTHROPIC_BASE_URL",
    key_variables: &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
    headers: &[("anthropic-version", ANTHROPIC_VERSION)],
    ..OPENAI
};

pub(crate) const GOOGLE: Vendor = Vendor {
    name: "gcp.gemini",
    host: "generativelanguage.googleapis.com",
    version: "v1beta",
    url_variable: "GOOGLE_GEMINI_BASE_URL",
    key_variables: &["GOOGLE_API_KEY", "GEMINI_API_KEY"],
    key_header: ("x-goog-api-key", ""),
    headers: &[],
    retries: (4, Duration::from_secs(1), Duration::from_secs(60)),
    is_passing_status: |status| matches!(status, 408 | 429 | 500 | 502 | 503 | 504 | 529),
};

/// The platforms that serve a vendor's models in a way of their own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cloud {
    /// Azure OpenAI and Foundry.
    Azure,
    Vertex,
    /// Bedrock's endpoints that mirror the vendors' APIs.
    Bedrock,
    /// Bedrock's `InvokeModel`, whose streams are in a binary format.
    BedrockInvoke,
}
