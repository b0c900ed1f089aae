//! The types of media files, from their bytes, their names and what a server claims.

use super::verbs::Kind;
use crate::io::encoding;
use crate::io::net;

/// Types and extensions that services prefer to those of mime_guess. The first match counts.
const PREFERRED: &[(&str, &str)] = &[
    ("jpg", "image/jpeg"),
    ("mp4", "video/mp4"),
    ("mov", "video/quicktime"),
    ("mp3", "audio/mpeg"),
    ("wav", "audio/wav"),
    ("wav", "audio/x-wav"),
    ("ogg", "audio/ogg"),
    ("opus", "audio/opus"),
    ("m4a", "audio/mp4"),
    ("flac", "audio/flac"),
    ("pcm", "audio/pcm"),
];

pub(super) fn of_bytes(bytes: &[u8]) -> Option<&'static str> {
    encoding::media_type(&bytes[..bytes.len().min(64)]).filter(|found| is_media(found))
}

/// Goes by the extension of a file name or of a URL's path.
pub(super) fn of_name(name: &str) -> Option<&'static str> {
    let (_, extension) = name.rsplit_once('.')?;
    let preferred = PREFERRED.iter().find(|(known, _)| known.eq_ignore_ascii_case(extension));
    let mut guesses = mime_guess::from_ext(extension).iter_raw();
    preferred.map(|entry| entry.1).or_else(|| guesses.find(|guess| is_media(guess)))
}

/// A `Content-Type` without its parameters, if it is that of an image, a video or a sound.
pub(super) fn of_header(content_type: &str) -> Option<String> {
    let essence = net::essence(content_type);
    let is_plain = essence.chars().all(|c| c.is_ascii_alphanumeric() || "/+-._".contains(c));
    (is_plain && is_media(&essence)).then_some(essence)
}

pub(super) fn usual(kind: Kind) -> &'static str {
    match kind {
        Kind::Image => "image/png",
        Kind::Video => "video/mp4",
        Kind::Audio => "audio/mpeg",
        Kind::Text => "text/plain",
    }
}

pub(super) fn extension(mime_type: &str) -> String {
    let preferred = PREFERRED.iter().find(|(_, known)| *known == mime_type).map(|entry| entry.0);
    // Other formats go by their subtype, as `image/svg+xml` does.
    let subtype = mime_type.split(['/', '+']).nth(1).filter(|_| is_media(mime_type));
    let is_an_extension = |name: &&str| of_name(&format!(".{name}")).is_some();
    preferred.or(subtype.filter(is_an_extension)).unwrap_or("bin").to_owned()
}

fn is_media(mime_type: &str) -> bool {
    ["image/", "video/", "audio/"].iter().any(|family| mime_type.starts_with(family))
}
