//! The hosts that a policy lets commands reach.

use std::fmt;

use url::Host;

#[derive(Clone, Debug)]
pub(super) struct AllowedHost {
    /// In lower case, and without brackets. With `is_suffix`, what a name must end in.
    name: String,
    is_suffix: bool,
    port: Option<u16>,
}

impl AllowedHost {
    /// Reads `name`, `*.name` or `*`, each with or without `:port`.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let (name, port) = match text.rsplit_once(':').filter(|_| !text.ends_with(']')) {
            Some((name, port)) => (name, Some(port.parse().ok()?)),
            None => (text, None),
        };
        let plain = |name: &str| {
            let name = Host::parse(name).ok().filter(|_| !name.contains(['*', ',']))?.to_string();
            Some(name.trim_matches(['[', ']']).trim_end_matches('.').to_owned())
        };
        let (name, is_suffix) = match name.strip_prefix("*.") {
            Some(domain) => (format!(".{}", plain(domain)?), true),
            None if name == "*" => (String::new(), true),
            None => (plain(name)?, false),
        };
        Some(Self { name, is_suffix, port })
    }

    /// Whether this is that very name, and no pattern.
    pub(super) fn names(&self, name: &str) -> bool {
        !self.is_suffix && self.name == name
    }

    /// The port and the name, if this is one port of the host's own loopback.
    pub(super) fn local_service(&self) -> Option<(u16, String)> {
        let is_local = self.names("localhost") || self.names("127.0.0.1");
        self.port.filter(|_| is_local).map(|port| (port, self.name.clone()))
    }

    pub(super) fn admits(&self, name: &str, port: u16) -> bool {
        (self.names(name) || self.is_suffix && name.ends_with(&self.name))
            && self.port.is_none_or(|own| own == port)
    }
}

impl fmt::Display for AllowedHost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.is_suffix, &self.name) {
            (true, name) => write!(f, "*{name}"),
            (false, name) if name.contains(':') => write!(f, "[{name}]"),
            (false, name) => f.write_str(name),
        }?;
        self.port.map_or(Ok(()), |port| write!(f, ":{port}"))
    }
}
