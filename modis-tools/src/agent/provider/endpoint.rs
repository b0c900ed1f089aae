//! Where requests go and who they are from, worked out once from the settings and the environment.

use std::time::Duration;

use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue};
use url::Url;

use super::Settings;
use super::request::Template;
use crate::Dialect;
use crate::agent::{ModelError, ModelErrorKind};
use crate::io::net::{self, Secrets};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const ANTHROPIC_VERSION: &str = "2026-10-21";

pub(super) struct ModelApi {
    pub(super) http: reqwest::Client,
    pub(super) url: Url,
    pub(super) stream_url: Url,
    pub(super) headers: HeaderMap,
    pub(super) template: Template,
    pub(super) secrets: Secrets,
}

/// A provider's conventions, as its own SDK has them.
struct Vendor {
    host: &'static str,
    version: &'static str,
    url_variable: &'static str,
    key_variables: &'static [&'static str],
}

const OPENAI: Vendor = Vendor {
    host: "api.openai.com",
    version: "v1",
    url_variable: "OPENAI_BASE_URL",
    key_variables: &["OPENAI_API_KEY"],
};
const ANTHROPIC: Vendor = Vendor {
    host: "api.anthropic.com",
    version: "v1",
    url_variable: "ANTHROPIC_BASE_URL",
    key_variables: &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
};
const GOOGLE: Vendor = Vendor {
    host: "generativelanguage.googleapis.com",
    version: "v1beta",
    url_variable: "GOOGLE_GEMINI_BASE_URL",
    key_variables: &["GOOGLE_API_KEY", "GEMINI_API_KEY"],
};

impl ModelApi {
    pub(super) fn new(settings: &Settings) -> Result<Self, ModelError> {
        Self::build(settings).map_err(|why| ModelError::new(ModelErrorKind::Configuration, why))
    }

    fn build(settings: &Settings) -> Result<Self, String> {
        let vendor = match settings.dialect {
            Dialect::OpenAiChat | Dialect::OpenAiResponses | Dialect::Text => &OPENAI,
            Dialect::Anthropic => &ANTHROPIC,
            Dialect::Gemini => &GOOGLE,
            Dialect::Mcp => return Err("no model speaks the mcp dialect".to_owned()),
        };
        let base = base_url(settings, vendor)?;
        // Anthropic and Google speak OpenAI's dialect too, and must get their own keys.
        let owner =
            [&OPENAI, &ANTHROPIC, &GOOGLE].into_iter().find(|it| base.domain() == Some(it.host));
        let variables = owner.unwrap_or(vendor).key_variables;
        let key = settings.api_key.clone().or_else(|| variables.iter().find_map(|it| variable(it)));
        let key = key.as_deref().map(str::trim).filter(|key| !key.is_empty());
        if let (Some(owner), None) = (owner, key) {
            return Err(format!("{} needs an API key: set {}", owner.host, variables.join(" or ")));
        }
        Ok(Self {
            http: settings.http_client.clone().map_or_else(|| http_client(&base), Ok)?,
            url: request_url(&base, settings, vendor, false),
            stream_url: request_url(&base, settings, vendor, true),
            headers: headers(settings, key)?,
            template: Template::new(settings, base.domain() == Some(OPENAI.host))?,
            secrets: secrets(settings, &base, key),
        })
    }
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

fn base_url(settings: &Settings, vendor: &Vendor) -> Result<Url, String> {
    let given = settings.base_url.clone().or_else(|| variable(vendor.url_variable));
    let url = Url::parse(&given.unwrap_or_else(|| format!("https://{}", vendor.host)));
    match url {
        Ok(url) if !url.username().is_empty() || url.password().is_some() => {
            Err("the base URL must not hold credentials: give them as a key or a header".to_owned())
        }
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
        Ok(_) | Err(url::ParseError::RelativeUrlWithoutBase) => {
            Err("the base URL must start with http:// or https://".to_owned())
        }
        Err(error) => Err(format!("the base URL is invalid: {error}")),
    }
}

/// The base URL, the API's version unless that has one, and the operation unless it has that too.
fn request_url(base: &Url, settings: &Settings, vendor: &Vendor, is_streamed: bool) -> Url {
    let method = if is_streamed { "streamGenerateContent" } else { "generateContent" };
    let generate = format!("{}:{method}", settings.model.trim_start_matches("models/"));
    let operation: &[&str] = match settings.dialect {
        Dialect::OpenAiResponses => &["responses"],
        Dialect::Anthropic => &["messages"],
        Dialect::Gemini => &["models", &generate],
        _ => &["chat", "completions"],
    };
    let given: Vec<&str> = base.path().split('/').filter(|segment| !segment.is_empty()).collect();
    let is_version = |segment: &&str| matches!(segment.as_bytes(), [b'v', b'0'..=b'9', ..]);
    // OpenAI's SDK adds no version, so its base URLs have one anywhere, as in `/v1beta/openai`.
    let has_version = match vendor.host == OPENAI.host {
        true => given.iter().any(is_version),
        false => given.last().is_some_and(is_version),
    };
    let mut url = base.clone();
    url.set_path(&given.join("/"));
    if let (false, Ok(mut path)) = (given.ends_with(operation), url.path_segments_mut()) {
        path.pop_if_empty().extend((!has_version).then_some(vendor.version)).extend(operation);
    }
    if is_streamed && settings.dialect == Dialect::Gemini {
        url.query_pairs_mut().append_pair("alt", "sse");
    }
    url
}

fn headers(settings: &Settings, key: Option<&str>) -> Result<HeaderMap, String> {
    let secret = |text: &str| {
        let invalid = |_| "the API key has a character that a header cannot hold";
        let mut value = HeaderValue::from_str(text).map_err(invalid)?;
        value.set_sensitive(true);
        Ok::<_, &str>(value)
    };
    let mut headers = HeaderMap::new();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    if settings.dialect == Dialect::Anthropic {
        headers.insert("anthropic-version", HeaderValue::from_static(ANTHROPIC_VERSION));
    }
    match (key, settings.dialect) {
        (Some(key), Dialect::Gemini) => headers.insert("x-goog-api-key", secret(key)?),
        (Some(key), _) => headers.insert(AUTHORIZATION, secret(&format!("Bearer {key}"))?),
        (None, _) => None,
    };
    for (name, value) in &settings.headers {
        let (name, value) = net::secret_header(name, value)?;
        headers.insert(name, value);
    }
    Ok(headers)
}

fn secrets(settings: &Settings, base: &Url, key: Option<&str>) -> Secrets {
    let mut secrets = Secrets::default();
    secrets.add(key.unwrap_or_default());
    base.query_pairs().for_each(|(_, value)| secrets.add(&value));
    for (_, value) in &settings.headers {
        secrets.add(value.strip_prefix("Bearer ").unwrap_or(value));
    }
    secrets
}

fn http_client(base: &Url) -> Result<reqwest::Client, String> {
    let builder =
        net::builder().redirect(net::same_origin_redirects()).connect_timeout(CONNECT_TIMEOUT);
    // A proxy would take this machine's address for its own.
    let builder = if net::is_loopback(base) { builder.no_proxy() } else { builder };
    builder.build().map_err(net::describe)
}
