//! Keeps the credentials in a URL out of an error's message, where drivers and HTTP clients put them.

use std::borrow::Cow;

const HIDDEN: &str = "[redacted]";

/// A user name of this length, without a password, is a token.
const TOKEN_BYTES: usize = 20;

/// How the name of a parameter that holds a credential ends, in lower case.
const SECRET_ENDINGS: &[&str] =
    &["password", "passwd", "pwd", "secret", "token", "apikey", "api_key", "api-key", "signature"];

pub(super) fn without_credentials(text: String) -> String {
    if !text.contains("://") {
        return text;
    }
    let mut pieces = text.split("://");
    let mut shown = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let end = piece.find(|c: char| c.is_whitespace() || "\"<>`".contains(c));
        let (url, after) = piece.split_at(end.unwrap_or(piece.len()));
        let (user, rest) = split_user(url);
        shown.extend(["://", &user]);
        shown.extend(rest.split_inclusive(['?', '&', ';', '#']).map(parameter));
        shown.push_str(after);
    }
    shown
}

/// What stands before the host, made fit to show, and the rest. A password need not be escaped.
fn split_user(url: &str) -> (Cow<'_, str>, &str) {
    let end_of_host = |from| url[from..].find(['/', '?', '#']).map_or(url.len(), |at| from + at);
    let Some(first) = url.find('@') else { return ("".into(), url) };
    let at = url[..end_of_host(first)].rfind('@').unwrap_or(first);
    let authority = &url[..end_of_host(0)];
    let has_user = first < authority.len();
    let is_port = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    match authority[..at.min(authority.len())].split_once(':') {
        Some((name, after)) if has_user || !(is_port(after) || name.starts_with('[')) => {
            let name = if after.is_empty() && name.len() >= TOKEN_BYTES { HIDDEN } else { name };
            (format!("{name}:{HIDDEN}").into(), &url[at..])
        }
        None if has_user && at >= TOKEN_BYTES => (HIDDEN.into(), &url[at..]),
        _ => ("".into(), url),
    }
}

/// `name=value`, and the punctuation after it.
fn parameter(text: &str) -> Cow<'_, str> {
    let Some((name, value)) = text.split_once('=') else { return text.into() };
    let lower = name.to_ascii_lowercase();
    let is_secret = matches!(&*lower, "key" | "pass" | "sig")
        || SECRET_ENDINGS.iter().any(|ending| lower.ends_with(ending));
    let length = value.trim_end_matches(['&', ';', '#', ')', '\'', ',', '.', ':']).len();
    if !is_secret || length == 0 || value.starts_with(HIDDEN) {
        return text.into();
    }
    format!("{name}={HIDDEN}{}", &value[length..]).into()
}
