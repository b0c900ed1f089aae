//! The one rule for which of the host's settings are secret.
//!
//! A setting is secret if its name says so. One that is sent to a server is also secret if its value
//! looks like a key, or comes into a header from a variable. Others, such as a folder or a team's name, are left alone: hiding them would
//! garble the tools' results.

use url::Url;

use super::secrets::{MIN_BYTES, Secrets};

const WORDS: &[&str] = &["cookie", "credential", "key", "passw", "secret", "token"];
const ENDINGS: &[&str] = &["auth", "authorization", "_pass", "_pat", "_pwd"];
/// A name with one of these endings says where a credential is, or which it is.
const PLACES: &[&str] = &["dir", "file", "id", "path", "url"];
/// What stands before a credential in a header, and is no secret itself.
const SCHEMES: &[&str] = &["basic", "bearer", "key", "token"];

/// A name in lower case, without the words that only look like a credential's.
fn plain(name: &str) -> String {
    let name = name.trim().to_ascii_lowercase();
    ["keyword", "keyboard", "tokenizer"].iter().fold(name, |name, word| name.replace(word, ""))
}

/// Whether a setting is a number of tokens, such as `MAX_TOKENS=128000`.
fn is_count(name: &str, value: &str) -> bool {
    let name = plain(name);
    (name.contains("tokens") || name.ends_with("limit")) && value.trim().parse::<u32>().is_ok()
}

/// Whether a header, a variable or a field of this name holds a credential.
fn is_credential(name: &str) -> bool {
    let name = plain(name);
    let ends_in = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    ends_in(ENDINGS) || WORDS.iter().any(|word| name.contains(word)) && !ends_in(PLACES)
}

/// A wider test, which also takes in names such as `SECRET_PATH` and `AUTH_ID`.
fn mentions_credential(name: &str) -> bool {
    let name = plain(name);
    let has = |word: &&str| name.contains(word);
    is_credential(&name) || WORDS.iter().any(has) || name.replace("author", "").contains("auth")
}

/// Whether a value has a run of letters and digits that no word, date or version has.
fn looks_like_key(value: &str) -> bool {
    value.split(|c: char| !c.is_ascii_alphanumeric()).map(str::as_bytes).any(|run| {
        let turns = run.windows(2).filter(|it| it[0].is_ascii_digit() != it[1].is_ascii_digit());
        run.len() >= 20 || (run.len() >= MIN_BYTES && turns.count() >= 3)
    })
}

/// The names and values in a `Cookie` header.
pub(crate) fn cookies(header: &str) -> impl Iterator<Item = (&str, &str)> {
    header.split(';').filter_map(|cookie| cookie.trim().split_once('='))
}

/// What follows `Bearer` or the like.
fn after_scheme(value: &str) -> Option<&str> {
    let (word, token) = value.trim().split_once(' ')?;
    SCHEMES.iter().any(|scheme| word.eq_ignore_ascii_case(scheme)).then_some(token)
}

impl Secrets {
    /// Hides a setting if its name says that it is a credential, and those in it if it is a URL.
    pub(crate) fn add_setting(&mut self, name: &str, value: &str) {
        if name.trim().eq_ignore_ascii_case("cookie") && value.contains('=') {
            cookies(value).for_each(|(_, cookie)| self.add(cookie));
        } else if is_credential(name) && !is_count(name, value) {
            self.add_credential(value);
        }
        self.add_url(value);
    }

    /// The same for what goes to a server: a header, a part of a URL, or a variable in either.
    pub(crate) fn add_sent(&mut self, name: &str, value: &str) {
        self.add_setting(name, value);
        let is_id = name.trim().to_ascii_lowercase().ends_with("id");
        let has_shape = after_scheme(value).is_some() || (!is_id && looks_like_key(value));
        let has_parts = value.contains("://") || name.trim().eq_ignore_ascii_case("cookie");
        if !has_parts && !is_count(name, value) && (has_shape || mentions_credential(name)) {
            self.add_credential(value);
        }
    }

    /// Hides a credential. A server may echo the token without the `Bearer` before it.
    pub(crate) fn add_credential(&mut self, value: &str) {
        self.add(after_scheme(value).filter(|it| it.trim().len() >= MIN_BYTES).unwrap_or(value));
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
                self.add_sent(&name, &value);
            }
        }
    }
}
