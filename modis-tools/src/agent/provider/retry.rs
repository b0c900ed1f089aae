//! Which failures pass, and how long to wait for that, by the rules of each provider's own SDK.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::Settings;
use crate::agent::{ModelError, ModelErrorKind};
use crate::dialect::api::vendor::Vendor;
use crate::dialect::{error_in, message_of};
use crate::io::net::{self, Secrets};
use crate::io::text::shortened;

/// A server that asks for a longer wait than this is not tried again.
const MAX_SERVER_DELAY: Duration = Duration::from_secs(120);
const MAX_MESSAGE_CHARS: usize = 2_000;
const MAX_CODE_CHARS: usize = 100;

/// The types and codes of errors that come inside a 200 response and are worth another try.
const PASSING_ERRORS: &[&str] = &[
    "api_error",
    "overloaded_error",
    "rate_limit_error",
    "rate_limit_exceeded",
    "server_error",
    "server_is_overloaded",
    "timeout_error",
    MALFORMED_CALL,
];

/// Groq's code for a call that the model wrote badly, which it may write well the next time.
const MALFORMED_CALL: &str = "tool_use_failed";

/// The endings of the codes for an account that is out of money, which no short wait cures.
const OUT_OF_QUOTA: &[&str] = &[
    "insufficient_quota",
    "credit_balance_exhausted",
    "usage_limit_exceeded",
    "spend_limit_exceeded",
    "spend_limit_reached",
];

/// The stop reasons of a reply that failed, where no limit or filter cut it off.
const FAILED_REPLIES: &[&str] = &[
    "abort",
    "error",
    "insufficient_system_resource",
    "cancelled",
    "failed",
    "MALFORMED_FUNCTION_CALL",
    "UNEXPECTED_TOOL_CALL",
];

/// Why one attempt failed.
pub(super) struct Fault {
    error: ModelError,
    is_passing: bool,
    server_delay: Option<Duration>,
}

impl Fault {
    #[cold]
    pub(super) fn passing(kind: ModelErrorKind, message: impl Into<String>) -> Self {
        Self { is_passing: true, ..Self::lasting(kind, message) }
    }

    #[cold]
    pub(super) fn lasting(kind: ModelErrorKind, message: impl Into<String>) -> Self {
        Self { error: ModelError::new(kind, message), is_passing: false, server_delay: None }
    }

    pub(super) fn of_status(
        vendor: &Vendor,
        status: StatusCode,
        headers: &HeaderMap,
        body: &[u8],
    ) -> Self {
        let parsed = serde_json::from_slice(body).unwrap_or_default();
        let error = error_in(&parsed).unwrap_or(&Value::Null);
        let said =
            if error.is_null() { String::from_utf8_lossy(body) } else { explanation(error).into() };
        let (code, said) = (status.as_u16(), said.trim());
        let colon = if said.is_empty() { "" } else { ": " };
        let mut message = format!("the provider answered HTTP {code}{colon}{said}");
        // A web server's own page does not say what to change.
        if matches!(code, 404 | 405) && error.is_null() {
            message += " (check the base URL, the dialect and the model's name)";
        }
        let is_passing = match header(headers, "x-should-retry") {
            Some("true") => true,
            Some("false") => false,
            _ if error["code"] == MALFORMED_CALL => true,
            _ => (vendor.is_passing_status)(code) && !is_out_of_quota(error),
        };
        // AWS names an error in a header.
        let named = header(headers, "x-amzn-errortype").and_then(|it| it.split(':').next());
        Self {
            error: provider_error(message, names(error).chain(named)).with_status(code),
            is_passing,
            server_delay: delay_in_headers(headers).or_else(|| delay_in_details(error)),
        }
    }

    /// The error inside a successful response, or inside one event of its stream.
    pub(super) fn reported_in(body: &Value) -> Option<Self> {
        let error = error_in(body)?;
        let said = explanation(error);
        let is_passing = names(error).any(|name| PASSING_ERRORS.contains(&name))
            || matches!(error["code"].as_u64(), Some(408 | 429 | 500..600));
        Some(Self {
            is_passing: is_passing && !is_out_of_quota(error),
            server_delay: delay_in_details(error),
            error: provider_error(format!("the provider reported an error: {said}"), names(error)),
        })
    }

    /// The failure that a whole response reports by its stop reason alone.
    pub(super) fn of_stop_reason(reason: Option<&str>) -> Option<Self> {
        let reason = reason.filter(|reason| FAILED_REPLIES.contains(reason))?;
        let message = format!("the provider could not finish the reply ({reason})");
        Some(Self::passing(ModelErrorKind::Provider, message))
    }

    /// The error as the host sees it. Secrets go before it is shortened, which could split one.
    pub(super) fn into_error(self, secrets: &Secrets, retries: u32) -> ModelError {
        let mut error = self.error;
        error.codes.iter_mut().for_each(|code| *code = secrets.quote(code, MAX_CODE_CHARS));
        error.message = shortened(&secrets.hide(&error.message), MAX_MESSAGE_CHARS).into_owned();
        if let Some(delay) = self.server_delay.filter(|delay| *delay > MAX_SERVER_DELAY) {
            error.message += &format!(" (it asks for a wait of {} s)", delay.as_secs());
        }
        if retries > 0 {
            error.message += &format!(" (attempt {})", retries.saturating_add(1));
        }
        error
    }
}

/// How long to wait before trying again, if that is worth it.
#[cold]
pub(super) fn delay(
    fault: &Fault,
    retries: u32,
    settings: &Settings,
    vendor: &Vendor,
) -> Option<Duration> {
    let (most, first, longest) = vendor.retries;
    if !fault.is_passing || retries >= settings.max_retries.unwrap_or(most) {
        return None;
    }
    if let Some(delay) = fault.server_delay {
        return (delay <= MAX_SERVER_DELAY).then_some(delay);
    }
    let first = settings.retry_delay.unwrap_or(first);
    let backoff = first.saturating_mul(2_u32.saturating_pow(retries)).min(longest.max(first));
    // Up to a quarter less, so that runs which failed together do not come back together.
    Some(backoff - backoff / 1024 * u32::from(RandomState::new().hash_one(retries) as u8))
}

/// What the provider calls an error, from the most exact name to the most general.
fn names(error: &Value) -> impl Iterator<Item = &str> {
    let names = [&error["details"]["error_code"], &error["code"], &error["type"], &error["status"]];
    names.into_iter().filter_map(Value::as_str).filter(|name| !["", "error"].contains(name))
}

#[cold]
fn provider_error<'a>(message: String, names: impl Iterator<Item = &'a str>) -> ModelError {
    names.fold(ModelError::new(ModelErrorKind::Provider, message), ModelError::with_code)
}

/// The error's message. OpenRouter's says little, and has the model's own provider's beside it.
fn explanation(error: &Value) -> String {
    match &error["metadata"]["raw"] {
        Value::Null => message_of(error),
        raw => format!("{}: {}", message_of(error), message_of(raw)),
    }
}

/// An empty account and Gemini's daily quota come as 429s too.
fn is_out_of_quota(error: &Value) -> bool {
    let mut violations =
        details(error).filter_map(|detail| detail["violations"].as_array()).flatten();
    names(error).any(|name| OUT_OF_QUOTA.iter().any(|ending| name.ends_with(ending)))
        || violations.any(|it| it["quotaId"].as_str().is_some_and(|id| id.contains("PerDay")))
}

fn details(error: &Value) -> impl Iterator<Item = &Value> {
    error["details"].as_array().into_iter().flatten()
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

/// A wait of zero leaves the choice to us.
fn delay_in_headers(headers: &HeaderMap) -> Option<Duration> {
    net::retry_after(|name| header(headers, name)).filter(|wait| !wait.is_zero())
}

fn delay_in_details(error: &Value) -> Option<Duration> {
    details(error)
        .find_map(|detail| net::seconds(detail["retryDelay"].as_str()?.strip_suffix('s')?))
}
