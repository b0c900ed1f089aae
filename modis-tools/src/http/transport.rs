//! The host's options made ready for use: a client, expanded headers, and the secrets to hide.

use reqwest::Client;
use reqwest::header::{COOKIE, HeaderMap};
use url::Url;

use super::{HttpConfigError, HttpOptions};
use crate::io::net::{self, Secrets};

pub(super) struct Transport {
    pub(super) client: Client,
    pub(super) headers: HeaderMap,
    pub(super) secrets: Secrets,
    pub(super) options: HttpOptions,
}

impl Transport {
    pub(super) fn new(options: &HttpOptions) -> Result<Self, HttpConfigError> {
        let client = net::client().map_err(HttpConfigError::new)?;
        let (headers, secrets) = Default::default();
        let mut transport = Self { client, headers, secrets, options: options.clone() };
        for (name, value) in &options.headers {
            let value = transport.expand(value)?;
            transport.secrets.add_sent(name, &value);
            let (name, value) = net::secret_header(name, &value).map_err(HttpConfigError::new)?;
            transport.headers.insert(name, value);
        }
        Ok(transport)
    }

    /// Whether the host's own `Cookie` header sets this cookie.
    pub(super) fn has_cookie(&self, name: &str) -> bool {
        let header = self.headers.get(COOKIE).and_then(|header| header.to_str().ok());
        net::cookies(header.unwrap_or_default()).any(|(own, _)| own == name)
    }

    /// Expands the variables in the host's text, and takes their values for secrets.
    pub(super) fn expand(&mut self, text: &str) -> Result<String, HttpConfigError> {
        let expanded = self.options.variables.expand(text, |_, value| self.secrets.add(value));
        expanded.map_err(HttpConfigError::new)
    }

    /// The same for a URL. A variable that says where the server is holds no secret, and hiding it
    /// would break the links in replies.
    pub(super) fn expand_url(&mut self, text: &str) -> Result<String, HttpConfigError> {
        let mut values = Vec::new();
        let expanded =
            self.options.variables.expand(text, |_, value| values.push(value.to_owned()));
        let expanded = expanded.map_err(HttpConfigError::new)?.trim().to_owned();
        let Ok(url) = Url::parse(&expanded) else { return Ok(expanded) };
        let origin = url.origin().ascii_serialization();
        for value in values.iter().filter(|v| !v.contains("://") && !origin.contains(*v)) {
            self.secrets.add(value);
        }
        self.secrets.add_url(&expanded);
        Ok(expanded)
    }
}
