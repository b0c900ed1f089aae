//! What bytes are: text, media that a model can take, or neither.
//!
//! Text is UTF-8, unless a byte order mark or its sender names another encoding. Nothing is guessed.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};

/// How many of the first bytes tell text from a binary file.
pub(crate) const SAMPLE_BYTES: usize = 64 * 1024;

/// Why bytes cannot be read as text. Displays as the end of "the file is ...".
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum NotText {
    #[error("binary, or text that is not UTF-8")]
    Binary,
    #[error("not valid {}", .0.name())]
    Invalid(&'static Encoding),
}

/// The text of a whole file, without its byte order mark.
pub(crate) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, NotText> {
    decode_stated(bytes, None)
}

/// The same, where the sender may have named an encoding. Then invalid bytes become U+FFFD.
pub(crate) fn decode_stated<'a>(
    bytes: &'a [u8],
    stated: Option<&'static Encoding>,
) -> Result<Cow<'a, str>, NotText> {
    let (text, encoding, has_errors) = stated.unwrap_or(UTF_8).decode(bytes);
    if is_binary(text.as_bytes()) {
        Err(NotText::Binary)
    } else if has_errors && stated.is_none() {
        Err(NotText::Invalid(encoding))
    } else {
        Ok(text)
    }
}

/// Exports and logs can hold the odd NUL. A binary file has many, or other control characters too.
pub(crate) fn is_binary(decoded: &[u8]) -> bool {
    let head = &decoded[..decoded.len().min(SAMPLE_BYTES)];
    let is_control = |byte: &u8| matches!(byte, 0x01..=0x08 | 0x0E..=0x19 | 0x1C..=0x1F);
    let nuls = || head.iter().filter(|&&byte| byte == 0).count();
    head.contains(&0) && (head.iter().any(is_control) || nuls() * 50 > head.len())
}

/// The encoding of this name in the WHATWG standard, or as Python and Windows write it.
pub(crate) fn named(label: &str) -> Option<&'static Encoding> {
    let find = |label: &str| Encoding::for_label_no_replacement(label.as_bytes());
    find(label).or_else(|| match label.trim().to_ascii_lowercase().replace('_', "-").as_str() {
        "cp932" => find("shift_jis"),
        "cp936" => find("gbk"),
        "cp949" => find("euc-kr"),
        "cp950" => find("big5"),
        "utf-16-le" => find("utf-16le"),
        "utf-16-be" => find("utf-16be"),
        label => find(label).or_else(|| find(&label.replace('-', ""))),
    })
}

/// The encoding that a `Content-Type` or a `<meta>` tag states.
pub(crate) fn charset(text: &str) -> Option<&'static Encoding> {
    let text = text.to_ascii_lowercase();
    let value = text.split_once("charset")?.1.trim_start_matches(['=', ' ', '"', '\'']);
    named(value.split(['"', '\'', ';', ' ', '/', ',']).next()?)
}

/// The MIME type of an image, PDF or audio file that starts with `head` (64 bytes are enough).
///
/// The content decides, never the name: a provider refuses a whole request over one part whose
/// bytes are not of the stated type.
pub(crate) fn media_type(head: &[u8]) -> Option<&'static str> {
    Some(match head {
        [0x89, b'P', b'N', b'G', b'\r', b'\n', 0x1A, b'\n', ..] => "image/png",
        [0xFF, 0xD8, 0xFF, ..] => "image/jpeg",
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => "image/gif",
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "image/webp",
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'A', b'V', b'E', ..] => "audio/wav",
        [b'%', b'P', b'D', b'F', b'-', ..] => "application/pdf",
        [b'I', b'D', b'3', 2..=4, 0, ..] => "audio/mpeg",
        [0xFF, 0xE2 | 0xE3 | 0xF2 | 0xF3 | 0xFA | 0xFB, ..] if head.contains(&0) => "audio/mpeg",
        _ => return None,
    })
}
