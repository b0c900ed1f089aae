//! Tells the credentials among the host's headers, variables and URLs by their names.
//!
//! Other values, such as a folder, are left alone: hiding them would garble the tools' results.

use url::Url;

use super::headers::cookies;
use super::secrets::{MIN_BYTES, Secrets};

const WORDS: &[&str] = &["cookie", "credential", "key", "passw", "secret", "token"];
const ENDINGS: &[&str] = &["auth", "authorization", "_pass", "_pat", "_pwd"];
/// A name with one of these endings says where a credential is, or which it is.
const PLACES: &[&str] = &["dir", "file", "id", "path", "url"];
/// What stands before a credential in a header, and is no secret itself.
const SCHEMES: &[&str] = &["basic", "bearer", "key", "token"];

/// Whether a header, a variable or a field of this name holds a credential.
pub(crate) fn is_credential(name: &str) -> bool {
    let name = name.trim().to_ascii_lowercase().replace("keyword", "");
    let ends_in = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    ends_in(ENDINGS) || WORDS.iter().any(|word| name.contains(word)) && !ends_in(PLACES)
}

/// A wider test, which also takes in names such as `SECRET_PATH` and `AUTH_ID`.
#[cfg(feature = "media")]
pub(crate) fn mentions_credential(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    is_credential(&name) || WORDS.iter().chain(&["auth"]).any(|word| name.contains(word))
}

impl Secrets {
    /// Hides a setting if its name says that it is a credential, and those in it if it is a URL.
    pub(crate) fn add_setting(&mut self, name: &str, value: &str) {
        if name.trim().eq_ignore_ascii_case("cookie") && value.contains('=') {
            cookies(value).for_each(|(_, cookie)| self.add(cookie));
        } else if is_credential(name) {
            self.add_credential(value);
        }
        self.add_url(value);
    }

    /// Hides a credential. A server may echo the token without the `Bearer` before it.
    pub(crate) fn add_credential(&mut self, value: &str) {
        let is_scheme = |word: &str| SCHEMES.iter().any(|scheme| word.eq_ignore_ascii_case(scheme));
        self.add(match value.trim().split_once(' ') {
            Some((word, token)) if is_scheme(word) && token.trim().len() >= MIN_BYTES => token,
            _ => value,
        });
        self.add(value.split_whitespace().next_back().unwrap_or_default());
    }

    /// Hides a URL's password and the credentials in its query, but for `{placeholders}`.
    pub(crate) fn add_url(&mut self, url: &str) {
        let Ok(url) = Url::parse(url) else { return };
        let password = url.password().unwrap_or_default();
        self.add(password);
        // The server gets it decoded.
        let escaped = password.replace('+', "%2B").replace('&', "%26").replace('=', "%3D");
        url::form_urlencoded::parse(escaped.as_bytes()).for_each(|(plain, _)| self.add(&plain));
        for (name, value) in url.query_pairs() {
            if !(value.starts_with('{') && value.ends_with('}')) {
                self.add_setting(&name, &value);
            }
        }
    }
}
