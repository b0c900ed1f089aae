//! Where requests go and who they are from, worked out once from the settings and the environment.

use std::sync::OnceLock;

use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderValue};
use url::Url;

use super::request::Template;
use super::{Settings, address};
use crate::Dialect;
use crate::agent::model::api_of;
use crate::agent::{ModelError, ModelErrorKind};
use crate::dialect::api::vendor::{self, ANTHROPIC, Cloud, OPENAI, Vendor};
use crate::dialect::api::{Api, Options};
use crate::io::net::{self, Secrets};

pub(super) struct ModelApi {
    pub(super) api: &'static dyn Api,
    /// Who serves the model, by OpenTelemetry's name for them.
    pub(super) provider_name: &'static str,
    pub(super) http: reqwest::Client,
    pub(super) whole: Route,
    /// None where the server has no stream that we read.
    pub(super) streamed: Option<Route>,
    pub(super) headers: HeaderMap,
    pub(super) secrets: Secrets,
    pub(super) is_ollama: OnceLock<bool>,
}

/// What differs between a streamed request and one that is not.
pub(super) struct Route {
    pub(super) url: Url,
    pub(super) template: Template,
    pub(super) is_streamed: bool,
}

impl ModelApi {
    pub(super) fn new(settings: &Settings, dialect: Dialect) -> Result<Self, ModelError> {
        Self::build(settings, api_of(dialect)?)
            .map_err(|why| ModelError::new(ModelErrorKind::Configuration, why))
    }

    fn build(settings: &Settings, api: &'static dyn Api) -> Result<Self, String> {
        let vendor = api.layout().vendor;
        let base = base_url(settings, vendor)?;
        let (host, cloud) = (base.domain().unwrap_or_default(), address::cloud(&base, vendor));
        let key = key(settings, vendor, host)?;
        let route = |is_streamed| {
            let max_output_tokens = settings.max_output_tokens;
            let options =
                Options { model: &settings.model, host, cloud, max_output_tokens, is_streamed };
            let template = Template::new(api, &settings.fields, &options)?;
            Ok::<_, String>(Route {
                url: address::request_url(&base, api, &options),
                template,
                is_streamed,
            })
        };
        // Azure tells a key from an Entra token, which is a JWT, by the header.
        let is_azure_key =
            cloud == Some(Cloud::Azure) && key.as_ref().is_some_and(|it| !it.starts_with("eyJ"));
        let key_header = match is_azure_key {
            true if vendor.host == ANTHROPIC.host => ("x-api-key", ""),
            true if address::is_dated(&base) => ("api-key", ""),
            _ => vendor.key_header,
        };
        let mut headers = headers(settings, vendor, key.as_deref(), key_header)?;
        let http = match &settings.http_client {
            Some(own) => own.clone(),
            // A hook would sign whatever headers it is shown.
            None if settings.credentials.is_some() => net::client()?,
            None => net::client_of(&base, &mut headers)?,
        };
        Ok(Self {
            api,
            provider_name: match cloud {
                Some(Cloud::Azure) => "azure.ai.openai",
                Some(Cloud::Vertex) => "gcp.vertex_ai",
                Some(Cloud::Bedrock | Cloud::BedrockInvoke) => "aws.bedrock",
                None => vendor.name,
            },
            http,
            whole: route(false)?,
            streamed: (cloud != Some(Cloud::BedrockInvoke)).then(|| route(true)).transpose()?,
            headers,
            secrets: secrets(settings, &base, key.as_deref()),
            is_ollama: OnceLock::new(),
        })
    }
}

/// OpenAI's newer models call tools only through Responses, which few other servers have.
pub(super) fn usual_dialect(settings: &Settings) -> Dialect {
    match base_url(settings, &OPENAI).is_ok_and(|url| url.domain() == Some(OPENAI.host)) {
        true => Dialect::OpenAiResponses,
        false => Dialect::OpenAiChat,
    }
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

fn base_url(settings: &Settings, vendor: &Vendor) -> Result<Url, String> {
    let given = settings.base_url.clone().or_else(|| variable(vendor.url_variable));
    address::parse(&given.unwrap_or_else(|| format!("https://{}", vendor.host)))
}

fn key(settings: &Settings, vendor: &Vendor, host: &str) -> Result<Option<String>, String> {
    // Anthropic and Google speak OpenAI's dialect too, and must get their own keys.
    let owner = vendor::ALL.into_iter().find(|it| host == it.host);
    let variables = owner.unwrap_or(vendor).key_variables;
    let has_hook = settings.credentials.is_some();
    let usual = || variables.iter().find_map(|it| variable(it)).filter(|_| !has_hook);
    let key = settings.api_key.clone().or_else(usual).map(|key| key.trim().to_owned());
    match key.filter(|key| !key.is_empty()) {
        None if owner.is_some() && !has_hook => {
            Err(format!("{host} needs an API key: set {}", variables.join(" or ")))
        }
        key => Ok(key),
    }
}

fn headers(
    settings: &Settings,
    vendor: &Vendor,
    key: Option<&str>,
    (name, scheme): (&'static str, &str),
) -> Result<HeaderMap, String> {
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
    if let Some(key) = key {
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
