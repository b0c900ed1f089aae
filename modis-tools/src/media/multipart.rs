//! Writes `multipart/form-data` as plain bytes, which any transport can send.

use std::hash::{BuildHasher, RandomState};

use serde_json::{Map, Value};

use super::dotted;
use super::input::Upload;
use crate::io::net::quotable;

/// The body's content type, and the body. An array is sent as a repeated field.
pub(super) fn encode(fields: &Map<String, Value>, files: &[(String, Upload)]) -> (String, Vec<u8>) {
    // Unpredictable, so that no text can end its own part.
    let random = || RandomState::new().hash_one(0_u8);
    let boundary = format!("{:016x}{:016x}", random(), random());
    let mut body = Vec::new();
    let mut add = |name: &str, more_headers: &str, content: &[u8]| {
        let disposition = format!("Content-Disposition: form-data; name=\"{}\"", quotable(name));
        body.extend(format!("--{boundary}\r\n{disposition}{more_headers}\r\n\r\n").bytes());
        body.extend_from_slice(content);
        body.extend_from_slice(b"\r\n");
    };
    for (name, value) in fields {
        for item in dotted::items(value).iter().filter(|item| !item.is_null()) {
            add(name, "", dotted::text(item).as_bytes());
        }
    }
    for (name, Upload { file_name, mime_type, bytes }) in files {
        let headers =
            format!("; filename=\"{}\"\r\nContent-Type: {mime_type}", quotable(file_name));
        add(name, &headers, bytes);
    }
    body.extend(format!("--{boundary}--\r\n").bytes());
    (format!("multipart/form-data; boundary={boundary}"), body)
}
