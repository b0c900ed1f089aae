//! The types of media files, from their bytes, their names and what a server claims.

use super::verbs::Kind;
use crate::io::encoding;
use crate::io::net;

/// Extensions and their types. The first match counts, in either direction.
const TYPES: &[(&str, &str)] = &[
    ("png", "image/png"),
    ("jpg", "image/jpeg"),
    ("jpeg", "image/jpeg"),
    ("webp", "image/webp"),
    ("gif", "image/gif"),
    ("avif", "image/avif"),
    ("svg", "image/svg+xml"),
    ("mp4", "video/mp4"),
    ("webm", "video/webm"),
    ("mov", "video/quicktime"),
    ("mp3", "audio/mpeg"),
    ("mpga", "audio/mpeg"),
    ("wav", "audio/wav"),
    ("wav", "audio/x-wav"),
    ("ogg", "audio/ogg"),
    ("oga", "audio/ogg"),
    ("opus", "audio/opus"),
    ("m4a", "audio/mp4"),
    ("aac", "audio/aac"),
    ("flac", "audio/flac"),
    ("pcm", "audio/pcm"),
    ("webm", "audio/webm"),
];

pub(super) fn of_bytes(bytes: &[u8]) -> Option<&'static str> {
    encoding::media_type(&bytes[..bytes.len().min(64)]).filter(|found| is_media(found))
}

/// Goes by the extension of a file name or of a URL's path.
pub(super) fn of_name(name: &str) -> Option<&'static str> {
    let (_, extension) = name.rsplit_once('.')?;
    TYPES.iter().find(|(known, _)| known.eq_ignore_ascii_case(extension)).map(|entry| entry.1)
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

pub(super) fn extension(mime_type: &str) -> &'static str {
    TYPES.iter().find(|(_, known)| *known == mime_type).map_or("bin", |entry| entry.0)
}

fn is_media(mime_type: &str) -> bool {
    ["image/", "video/", "audio/"].iter().any(|family| mime_type.starts_with(family))
}
