//! Where requests go and who they are from, worked out once from the settings and the environment.

use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderValue};
use url::Url;

use super::Settings;
use super::request::Template;
use crate::agent::model::api_of;
use crate::agent::{ModelError, ModelErrorKind};
use crate::dialect::api::Api;
use crate::dialect::api::vendor::{self, OPENAI, Vendor};
use crate::io::net::{self, Secrets};

pub(super) struct ModelApi {
    pub(super) api: &'static dyn Api,
    pub(super) http: reqwest::Client,
    pub(super) url: Url,
    pub(super) stream_url: Url,
    pub(super) headers: HeaderMap,
    pub(super) template: Template,
    pub(super) secrets: Secrets,
}

impl ModelApi {
    pub(super) fn new(settings: &Settings) -> Result<Self, ModelError> {
        Self::build(settings, api_of(settings.dialect)?)
            .map_err(|why| ModelError::new(ModelErrorKind::Configuration, why))
    }

    fn build(settings: &Settings, api: &'static dyn Api) -> Result<Self, String> {
        let vendor = api.layout().vendor;
        let base = base_url(settings, vendor)?;
        // Anthropic and Google speak OpenAI's dialect too, and must get their own keys.
        let owner = vendor::ALL.into_iter().find(|it| base.domain() == Some(it.host));
        let variables = owner.unwrap_or(vendor).key_variables;
        let key = settings.api_key.clone().or_else(|| variables.iter().find_map(|it| variable(it)));
        let key = key.as_deref().map(str::trim).filter(|key| !key.is_empty());
        if let (Some(owner), None) = (owner, key) {
            return Err(format!("{} needs an API key: set {}", owner.host, variables.join(" or ")));
        }
        Ok(Self {
            api,
            http: settings.http_client.clone().map_or_else(net::client, Ok)?,
            url: request_url(&base, settings, api, false),
            stream_url: request_url(&base, settings, api, true),
            headers: headers(settings, vendor, key)?,
            template: Template::new(api, settings, base.domain().unwrap_or_default())?,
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
fn request_url(base: &Url, settings: &Settings, api: &dyn Api, is_streamed: bool) -> Url {
    let (vendor, (operation, query)) =
        (api.layout().vendor, api.operation(&settings.model, is_streamed));
    let operation: &[&str] = &operation.iter().map(String::as_str).collect::<Vec<_>>();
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
    if let Some((name, value)) = query.and_then(|query| query.split_once('=')) {
        url.query_pairs_mut().append_pair(name, value);
    }
    url
}

fn headers(settings: &Settings, vendor: &Vendor, key: Option<&str>) -> Result<HeaderMap, String> {
    let secret = |text: &str| {
        let invalid = |_| "the API key has a character that a header cannot hold";
        let mut value = HeaderValue::from_str(text).map_err(invalid)?;
        value.set_sensitive(true);
        Ok::<_, &str>(value)
    };
    let mut headers = HeaderMap::new();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    for (name, value) in vendor.headers {
        headers.insert(*name, HeaderValue::from_static(value));
    }
    if let (Some(key), (name, scheme)) = (key, vendor.key_header) {
        headers.insert(name, secret(&format!("{scheme}{key}"))?);
    }
    for (name, value) in &settings.headers {
        let (name, value) = net::secret_header(name, value)?;
        headers.insert(name, value);
    }
    Ok(headers)
}

fn secrets(settings: &Settings, base: &Url, key: Option<&str>) -> Secrets {
    let mut secrets = Secrets::default();
    secrets.add(key.unwrap_or_default());
    secrets.add_url(base.as_str());
    settings.headers.iter().for_each(|(name, value)| secrets.add_sent(name, value));
    secrets
}
