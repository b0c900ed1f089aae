//! From a base URL to the URL of a request, at a vendor, a cloud or any other server.

use url::Url;

use crate::dialect::api::vendor::{ANTHROPIC, Cloud, GOOGLE, OPENAI, Vendor};
use crate::dialect::api::{Api, Options};

const AZURE_DOMAINS: &[&str] = &[".azure.com", ".azure.us", ".azure.cn"];
const AZURE_SERVICES: &[&str] = &[".openai.", ".services.ai.", ".cognitiveservices."];

pub(super) fn parse(text: &str) -> Result<Url, String> {
    match Url::parse(text) {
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

/// The cloud that a base URL belongs to. Its path tells too, since a gateway may stand in front.
pub(super) fn cloud(base: &Url, vendor: &Vendor) -> Option<Cloud> {
    let (host, path) = (base.domain().unwrap_or_default(), segments(base));
    let is_azure = AZURE_DOMAINS.iter().any(|it| host.ends_with(it))
        && AZURE_SERVICES.iter().any(|it| host.contains(it));
    let is_vertex = host.ends_with(".googleapis.com") && host.contains("aiplatform.");
    if is_azure || is_dated(base) {
        Some(Cloud::Azure)
    } else if is_vertex || path.contains(&"projects") && path.contains(&"locations") {
        Some(Cloud::Vertex)
    } else if host.starts_with("bedrock-runtime")
        && path.is_empty()
        && vendor.host == ANTHROPIC.host
    {
        Some(Cloud::BedrockInvoke)
    } else {
        (host.starts_with("bedrock-runtime") || host.starts_with("bedrock-mantle."))
            .then_some(Cloud::Bedrock)
    }
}

/// Whether the API's version is a date in the query, as in Azure's older URLs.
pub(super) fn is_dated(base: &Url) -> bool {
    base.query_pairs().any(|(name, _)| name == "api-version")
}

/// The base URL, the API's version unless that has one, and what it lacks of the operation.
pub(super) fn request_url(base: &Url, api: &dyn Api, options: &Options<'_>) -> Url {
    let (vendor, (operation, query)) = (api.layout().vendor, api.operation(options));
    let operation: Vec<&str> = operation.iter().map(String::as_str).collect();
    let mut given = segments(base);
    let shared = (1..=operation.len()).rfind(|count| given.ends_with(&operation[..*count]));
    let is_version = |segment: &&str| matches!(segment.as_bytes(), [b'v', b'0'..=b'9', ..]);
    let has_version = given.iter().any(is_version);
    match options.cloud {
        Some(Cloud::BedrockInvoke) => {}
        Some(Cloud::Vertex) if has_version => {}
        Some(Cloud::Vertex) => {
            given.insert(0, if vendor.host == GOOGLE.host { "v1beta1" } else { "v1" })
        }
        _ if shared.is_some() => {}
        cloud => {
            if cloud.is_some() && given.is_empty() {
                given.push(vendor.name);
            }
            // OpenAI's SDK adds no version, so its base URLs have one anywhere, as in `/v1beta/openai`.
            let has_version = match vendor.host == OPENAI.host {
                true => has_version || is_dated(base),
                false => given.last().is_some_and(is_version),
            };
            given.extend((!has_version).then_some(vendor.version));
        }
    }
    let mut url = base.clone();
    url.set_path(&given.join("/"));
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(&operation[shared.unwrap_or(0)..]);
    }
    if let Some((name, value)) = query {
        url.query_pairs_mut().append_pair(name, value);
    }
    url
}

fn segments(url: &Url) -> Vec<&str> {
    url.path().split('/').filter(|segment| !segment.is_empty()).collect()
}
