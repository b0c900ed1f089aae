//! The host's options made ready for use: a client, expanded headers, and the secrets to hide.

use reqwest::Client;
use reqwest::header::{COOKIE, HeaderMap, HeaderName, HeaderValue};
use url::Url;

use super::parameter::encode;
use super::{HttpError, HttpOptions};
use crate::net::{self, Secrets};

/// A header or query parameter whose name ends in one of these holds a credential.
const CREDENTIAL_WORDS: &[&str] = &["auth", "authorization", "key", "password", "secret", "token"];

pub(super) struct Transport {
    pub(super) client: Client,
    pub(super) headers: HeaderMap,
    pub(super) secrets: Secrets,
    pub(super) options: HttpOptions,
}

impl Transport {
    pub(super) fn new(options: &HttpOptions) -> Result<Self, HttpError> {
        let client = net::builder().redirect(net::same_origin_redirects()).build();
        let client = client.map_err(|error| HttpError::Setting(net::describe(error)))?;
        let (headers, secrets) = Default::default();
        let mut transport = Self { client, headers, secrets, options: options.clone() };
        for (name, value) in &options.headers {
            let value = transport.expand(value)?;
            if is_credential(name) {
                // A server may echo the token without the `Bearer` before it.
                transport.conceal(value.split_whitespace().next_back().unwrap_or_default());
            }
            let (name, value) = secret_header(name, &value)?;
            if name == COOKIE {
                cookies(&value).for_each(|(_, cookie)| transport.conceal(cookie));
            }
            transport.headers.insert(name, value);
        }
        Ok(transport)
    }

    /// Whether the host's own `Cookie` header sets this cookie.
    pub(super) fn has_cookie(&self, name: &str) -> bool {
        self.headers.get(COOKIE).into_iter().flat_map(cookies).any(|(own, _)| own == name)
    }

    /// Expands the variables in the host's text, and takes their values for secrets.
    pub(super) fn expand(&mut self, text: &str) -> Result<String, HttpError> {
        let (expanded, values) = self.expand_openly(text)?;
        values.iter().for_each(|value| self.conceal(value));
        Ok(expanded)
    }

    /// The same for a URL. A variable that says where the server is holds no secret, and hiding it
    /// would break the links in replies.
    pub(super) fn expand_url(&mut self, text: &str) -> Result<String, HttpError> {
        let (expanded, values) = self.expand_openly(text)?;
        let Ok(url) = Url::parse(&expanded) else { return Ok(expanded) };
        let origin = url.origin().ascii_serialization();
        for value in values.iter().filter(|v| !v.contains("://") && !origin.contains(*v)) {
            self.conceal(value);
        }
        self.conceal(url.password().unwrap_or_default());
        for (name, value) in url.query_pairs() {
            if is_credential(&name) && !value.contains('{') {
                self.conceal(&value);
            }
        }
        Ok(expanded)
    }

    fn expand_openly(&self, text: &str) -> Result<(String, Vec<String>), HttpError> {
        let mut values = Vec::new();
        let expanded = net::expand(text, |name| {
            let given = self.options.variables.get(name).cloned();
            // A value read from a file often ends in a line break.
            let value = given.or_else(|| net::from_environment(name))?.trim().to_owned();
            values.push(value.clone());
            Some(value)
        });
        Ok((expanded.map_err(HttpError::unset)?, values))
    }

    /// Hides a secret as it is, and as a server would echo it in a URL or in JSON.
    pub(super) fn conceal(&mut self, secret: &str) {
        let quoted = serde_json::Value::from(secret).to_string();
        let escaped = &quoted[1..quoted.len() - 1];
        for form in [secret, &encode(secret), escaped, &escaped.replace('/', "\\/")] {
            self.secrets.add(form);
        }
    }
}

fn cookies(header: &HeaderValue) -> impl Iterator<Item = (&str, &str)> {
    header
        .to_str()
        .unwrap_or_default()
        .split(';')
        .filter_map(|cookie| cookie.trim().split_once('='))
}

fn is_credential(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    CREDENTIAL_WORDS.iter().any(|word| name.ends_with(word))
}

/// A header of the host's, marked so that no log shows it.
pub(super) fn secret_header(
    name: &str,
    value: &str,
) -> Result<(HeaderName, HeaderValue), HttpError> {
    // A wrong name is often a whole `Name: value` line.
    let shown = name.split([':', ' ', '=']).next().unwrap_or_default();
    let wrong = |what| HttpError::Setting(format!("the header `{shown}` has an invalid {what}"));
    let name = HeaderName::try_from(name.trim()).map_err(|_| wrong("name"))?;
    let mut value = HeaderValue::try_from(value.trim()).map_err(|_| wrong("value"))?;
    value.set_sensitive(true);
    Ok((name, value))
}
