//! A connection's settings, from where libpq takes them: the URL, then the environment, then the
//! user's `.postgresql` folder.
//!
//! The driver reads no variable, and knows only whether to encrypt. So what concerns certificates is
//! taken out of the URL that it gets.

use std::collections::HashMap;
use std::env;
use std::path::PathBuf;

use tokio_postgres::Config;
use tokio_postgres::config::SslMode;
use url::{Position, Url, form_urlencoded};

use crate::store::StoreError;

/// What we read ourselves, each with its variable.
const OURS: [(&str, &str); 7] = [
    ("sslmode", "PGSSLMODE"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslcrl", "PGSSLCRL"),
    ("sslcrldir", "PGSSLCRLDIR"),
    ("sslcert", "PGSSLCERT"),
    ("sslkey", "PGSSLKEY"),
    ("ssl_min_protocol_version", "PGSSLMINPROTOCOLVERSION"),
];

/// What the driver reads, but only from the URL.
const DRIVERS: [(&str, &str); 2] =
    [("channel_binding", "PGCHANNELBINDING"), ("sslnegotiation", "PGSSLNEGOTIATION")];

const MALFORMED: &str = "its URL is malformed: percent-encode any of `@ / ? # %` in the password";

/// How much is asked of a connection, from least to most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Mode {
    Disable,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

pub(super) struct Settings {
    config: Config,
    values: HashMap<&'static str, String>,
    pub(super) mode: Mode,
}

impl Settings {
    pub(super) fn read(url: &str) -> Result<Self, StoreError> {
        if !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
            return Err(StoreError::failed("its URL must start with postgres://"));
        }
        let in_environment = |(key, name): (_, &str)| Some((key, variable(name)?));
        let mut values: HashMap<_, _> = OURS.into_iter().filter_map(in_environment).collect();
        // Of two values the driver takes the later, which is then the URL's.
        let mut query = form_urlencoded::Serializer::new(String::new());
        let mut kept = query.extend_pairs(DRIVERS.into_iter().filter_map(in_environment)).finish();

        let (base, query) = split(url);
        // The driver would take the rest of the password for a host, and ask a name server about it.
        if base.matches('@').count() > 1 {
            return Err(StoreError::failed(MALFORMED));
        }
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            // In libpq's URLs a plus is no space.
            let escaped = pair.replace('+', "%2B");
            let (key, value) =
                form_urlencoded::parse(escaped.as_bytes()).next().unwrap_or_default();
            match OURS.iter().find(|(ours, _)| *ours == key) {
                Some((key, _)) => drop(values.insert(*key, value.into_owned())),
                None if pair == "ssl=true" => drop(values.insert("sslmode", "require".to_owned())),
                None => kept = format!("{kept}&{pair}"),
            }
        }
        let config = format!("{base}?{}", kept.trim_start_matches('&')).parse();
        let config = config.map_err(|error| match parsed(url) {
            Some(_) => StoreError::failed(error),
            // The driver would quote what it took for an option, which may be part of a password.
            None => StoreError::failed(MALFORMED),
        })?;
        Ok(Self { config, mode: mode(&values)?, values })
    }

    pub(super) fn for_driver(&self) -> Config {
        let mut config = self.config.clone();
        config.ssl_mode(match self.mode {
            Mode::Disable => SslMode::Disable,
            Mode::Prefer => SslMode::Prefer,
            _ => SslMode::Require,
        });
        if let Some(password) = variable("PGPASSWORD").filter(|_| config.get_password().is_none()) {
            config.password(password);
        }
        config
    }

    pub(super) fn get(&self, key: &str) -> Option<&str> {
        self.values.get(key).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// The file that a setting names, or else the user's own of this name, if there is one.
    pub(super) fn file(&self, key: &str, usual_name: &str) -> Option<PathBuf> {
        let usual = || {
            let folder = match cfg!(windows) {
                true => PathBuf::from(env::var_os("APPDATA")?).join("postgresql"),
                false => env::home_dir()?.join(".postgresql"),
            };
            Some(folder.join(usual_name)).filter(|file| file.exists())
        };
        self.get(key).map(PathBuf::from).or_else(usual)
    }
}

fn mode(values: &HashMap<&str, String>) -> Result<Mode, StoreError> {
    let mode = match values.get("sslmode").map(String::as_str) {
        None if variable("PGREQUIRESSL").is_some_and(|value| value == "1") => Mode::Require,
        None | Some("prefer" | "allow") => Mode::Prefer,
        Some("disable") => return Ok(Mode::Disable),
        Some("require") => Mode::Require,
        Some("verify-ca") => Mode::VerifyCa,
        Some("verify-full") => Mode::VerifyFull,
        Some(_) => {
            return Err(StoreError::failed(
                "sslmode, or PGSSLMODE, must be disable, allow, prefer, require, verify-ca or verify-full",
            ));
        }
    };
    let trusts_system = values.get("sslrootcert").is_some_and(|value| value == "system");
    Ok(if trusts_system { Mode::VerifyFull } else { mode })
}

fn variable(name: &str) -> Option<String> {
    let value = env::var_os(name).filter(|value| !value.is_empty())?;
    Some(value.to_string_lossy().into_owned())
}

/// A URL's query, and what is before it. As for the driver, all before an `@` is the user and password.
fn split(url: &str) -> (&str, &str) {
    let host = url.find('@').unwrap_or(0);
    url[host..].find('?').map_or((url, ""), |at| (&url[..host + at], &url[host + at + 1..]))
}

/// A password with an unescaped `/`, `?` or `#` would be taken for a host, a path or a query, so a URL
/// with an `@` after its host is not trusted to be what it seems.
fn parsed(url: &str) -> Option<Url> {
    Url::parse(url).ok().filter(|url| !url[Position::BeforePath..].contains('@'))
}

/// The server and database of a URL, for a message.
pub(super) fn location(url: &str) -> String {
    match parsed(url) {
        Some(url) => format!("`{}`", &url[Position::BeforeHost..Position::AfterPath]),
        None => "in PostgreSQL".to_owned(),
    }
}

/// Whether a store's location is a URL that holds a password.
#[cfg(feature = "cli")]
pub fn has_password(location: &str) -> bool {
    let Some((_, rest)) = location.split_once("://") else { return false };
    let user = rest.rsplit_once('@').map_or("", |(user, _)| user);
    let mut options = form_urlencoded::parse(split(rest).1.as_bytes());
    user.contains(':') || options.any(|(key, _)| key.ends_with("password"))
}
