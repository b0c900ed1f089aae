//! A URL with `{placeholders}`, which can be filled without leaving its host or its path.

use percent_encoding::percent_decode_str;
use url::Url;

use super::error::refuse;
use crate::ToolError;

pub(super) struct UrlTemplate {
    /// Parsed before any argument is seen, and never changed by one.
    origin: Url,
    segments: Vec<Vec<Piece>>,
    query: Vec<Piece>,
}

enum Piece {
    Literal(String),
    Placeholder(String),
}

impl UrlTemplate {
    /// The error finishes "the URL ...", and does not quote it, since it may hold a key.
    pub(super) fn parse(url: &str) -> Result<Self, String> {
        let url = url.trim().split('#').next().unwrap_or_default();
        let (address, query) = url.split_once('?').unwrap_or((url, ""));
        let (scheme, rest) = address.split_once("://").unwrap_or_default();
        if !["http", "https"].contains(&scheme.to_ascii_lowercase().as_str()) {
            return Err("must start with http:// or https://".into());
        }
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        if authority.contains(['{', '}']) {
            return Err("has a placeholder in its host, which no argument may choose".into());
        }
        let origin = Url::parse(&format!("{scheme}://{authority}"));
        Ok(Self {
            origin: origin.map_err(|error| format!("is invalid: {error}"))?,
            segments: path.split('/').map(pieces).collect::<Result<_, _>>()?,
            query: pieces(query)?,
        })
    }

    /// The names of the placeholders, each once.
    pub(super) fn placeholders(&self) -> Vec<&str> {
        let mut names = Vec::new();
        for name in self.segments.iter().flatten().chain(&self.query).filter_map(Piece::name) {
            if !names.contains(&name) {
                names.push(name);
            }
        }
        names
    }

    /// Whether the URL's own query has an entry of this name.
    pub(super) fn has_query(&self, name: &str) -> bool {
        let literals = self.query.iter().filter_map(|piece| match piece {
            Piece::Literal(text) => Some(text.as_bytes()),
            Piece::Placeholder(_) => None,
        });
        literals.flat_map(url::form_urlencoded::parse).any(|(own, _)| own == name)
    }

    /// The URL with each placeholder replaced by the percent-encoded text that `value_of` gives.
    pub(super) fn fill(&self, value_of: impl Fn(&str) -> Option<String>) -> Result<Url, ToolError> {
        let fill = |pieces: &[Piece]| -> Result<String, ToolError> {
            let filled = pieces.iter().map(|piece| match piece {
                Piece::Literal(text) => Ok(text.clone()),
                Piece::Placeholder(name) => value_of(name).ok_or_else(|| refuse(name, "is needed")),
            });
            filled.collect()
        };
        let mut path = String::new();
        for segment in &self.segments {
            let text = fill(segment)?;
            if let Some(name) = segment.iter().find_map(Piece::name).filter(|_| climbs(&text)) {
                let reason = "is part of a path, so it cannot be empty or have a `.` or `..` step";
                return Err(refuse(name, reason));
            }
            path.extend(["/", &text]);
        }
        let mut url = self.origin.clone();
        url.set_path(&path);
        url.set_query(Some(fill(&self.query)?.as_str()).filter(|query| !query.is_empty()));
        Ok(url)
    }
}

impl Piece {
    fn name(&self) -> Option<&str> {
        match self {
            Self::Literal(_) => None,
            Self::Placeholder(name) => Some(name),
        }
    }
}

fn pieces(mut text: &str) -> Result<Vec<Piece>, String> {
    let mut pieces = Vec::new();
    while let Some((before, rest)) = text.split_once('{') {
        let closed =
            rest.split_once('}').filter(|(name, _)| !name.is_empty() && !name.contains('{'));
        let (name, after) =
            closed.ok_or("has a `{` that opens no placeholder (write it as %7B)")?;
        pieces.extend([Piece::Literal(before.into()), Piece::Placeholder(name.into())]);
        text = after;
    }
    pieces.push(Piece::Literal(text.into()));
    Ok(pieces)
}

/// Whether a server could read this segment as its parent, or as something above that.
///
/// Encoding is not enough: many servers decode `%2F` before they resolve `..`, a proxy in front may
/// have decoded once already, and some drop what follows a `;`.
fn climbs(segment: &str) -> bool {
    let once = percent_decode_str(segment).decode_utf8_lossy();
    let twice = percent_decode_str(&once).decode_utf8_lossy();
    let steps = || twice.split(['/', '\\']);
    steps().all(str::is_empty)
        || steps().any(|step| matches!(step.split(';').next(), Some("." | "..")))
}
