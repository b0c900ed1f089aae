//! What a file's bytes are: text in some encoding, media that a model can take, or neither.
//!
//! [`detect`] names the encoding, [`decode`] gives the text, and `media_type` recognises
//! images, PDFs and audio.

use std::borrow::Cow;
use std::collections::BTreeSet;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{
    Encoding, ISO_8859_2, ISO_8859_4, ISO_8859_13, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1250,
    WINDOWS_1252, WINDOWS_1254, WINDOWS_1257, WINDOWS_1258,
};

/// How many bytes a guess rests on.
pub(crate) const SAMPLE_BYTES: usize = 64 * 1024;
/// So few different bytes beyond ASCII do not tell one Latin alphabet from another.
const WEAK_EVIDENCE: usize = 4;

/// How a file stores its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Detected {
    pub(crate) encoding: &'static Encoding,
    /// The length of the byte order mark; zero if there is none.
    pub(crate) bom_len: usize,
}

/// Why bytes cannot be read as text. Displays as the end of "the file is ...".
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum NotText {
    #[error("binary")]
    Binary,
    #[error("UTF-32, which is not supported (save it as UTF-8)")]
    Utf32,
}

/// The text of a whole file, without its byte order mark. Invalid bytes become U+FFFD.
pub(crate) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, NotText> {
    let Detected { encoding, bom_len } = detect(bytes, true)?;
    Ok(encoding.decode_without_bom_handling(&bytes[bom_len..]).0)
}

/// The encoding of a file that starts with `bytes`. Unless `is_whole`, they may stop in the
/// middle of a character.
pub(crate) fn detect(bytes: &[u8], is_whole: bool) -> Result<Detected, NotText> {
    // UTF-32's little-endian mark starts with UTF-16's.
    if bytes.starts_with(b"\xFF\xFE\0\0") || bytes.starts_with(b"\0\0\xFE\xFF") {
        return Err(NotText::Utf32);
    }
    if let Some((encoding, bom_len)) = Encoding::for_bom(bytes) {
        return Ok(Detected { encoding, bom_len });
    }
    let head = &bytes[..bytes.len().min(SAMPLE_BYTES)];
    let encoding = match head.contains(&0) && !has_only_stray_nuls(head) {
        true => unmarked_utf16(head).ok_or(NotText::Binary)?,
        false => ascii_compatible(bytes, is_whole),
    };
    Ok(Detected { encoding, bom_len: 0 })
}

/// Exports and logs can hold the odd NUL. A binary file has many, or other control characters.
fn has_only_stray_nuls(head: &[u8]) -> bool {
    head.iter().all(|&byte| byte == 0 || !is_control(byte.into()))
        && head.iter().filter(|&&byte| byte == 0).count() * 50 <= head.len()
}

/// Whether this is a control character that text does not use.
fn is_control(code: u16) -> bool {
    code < 0x20 && !matches!(code, 0x09..=0x0D | 0x1A | 0x1B)
}

/// UTF-16 without a mark shows itself by ASCII characters that all lie in one byte order.
fn unmarked_utf16(head: &[u8]) -> Option<&'static Encoding> {
    let pairs = &head.as_chunks::<2>().0[..head.len().min(4096) / 2];
    let is_text = |unit: fn([u8; 2]) -> u16| {
        let units = || pairs.iter().map(|&pair| unit(pair));
        let ascii = units().filter(|&unit| unit < 0x80).count();
        let swapped = units().filter(|&unit| unit & 0xFF == 0).count();
        // Names separated by NULs have a few such units too, but no spaces or line endings.
        let has_gaps = units().any(|unit| matches!(unit, 0x0A | 0x0D | 0x20));
        let enough = if has_gaps { pairs.len() / 50 } else { pairs.len() * 3 / 4 };
        !units().any(is_control) && ascii >= enough.max(2) && ascii > swapped * 4
    };
    if is_text(u16::from_le_bytes) {
        Some(UTF_16LE)
    } else {
        is_text(u16::from_be_bytes).then_some(UTF_16BE)
    }
}

/// Chooses between UTF-8 and the legacy encodings, by the text from the first line that is not
/// ASCII.
fn ascii_compatible(bytes: &[u8], is_whole: bool) -> &'static Encoding {
    if Encoding::utf8_valid_up_to(bytes) == bytes.len() {
        return UTF_8;
    }
    let ascii = &bytes[..Encoding::ascii_valid_up_to(bytes)];
    let line_start = ascii.iter().rposition(|&byte| byte == b'\n').map_or(0, |newline| newline + 1);
    let end = bytes.len().min(ascii.len() + SAMPLE_BYTES);
    let sample = &bytes[line_start.max(ascii.len().saturating_sub(256))..end];
    let is_whole = is_whole && end == bytes.len();
    if is_mostly_utf8(sample, is_whole) {
        return UTF_8;
    }
    declared(bytes).unwrap_or_else(|| {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(sample, is_whole);
        let guess = detector.guess(None, Utf8Detection::Deny);
        if could_be_western(sample, guess) { WINDOWS_1252 } else { guess }
    })
}

/// Whether `sample` says too little for `guess` to beat the commonest legacy encoding.
fn could_be_western(sample: &[u8], guess: &'static Encoding) -> bool {
    let latin = [
        WINDOWS_1250,
        WINDOWS_1254,
        WINDOWS_1257,
        WINDOWS_1258,
        ISO_8859_2,
        ISO_8859_4,
        ISO_8859_13,
    ];
    // Other scripts show themselves by whole words beyond ASCII.
    let has_runs = sample.windows(2).any(|pair| !pair[0].is_ascii() && !pair[1].is_ascii());
    // Below 0xA0, Western text has little but €, …, quotes, dashes, ™ and œ.
    let is_usual = |byte: &u8| matches!(byte, 0x80 | 0x85 | 0x91..=0x97 | 0x99 | 0x9C | 0xA0..);
    let seen: BTreeSet<u8> = sample.iter().copied().filter(|byte| !byte.is_ascii()).collect();
    seen.len() <= WEAK_EVIDENCE
        && seen.iter().all(is_usual)
        && (latin.contains(&guess) || !has_runs)
}

/// Legacy text is seldom valid UTF-8 by chance, so a few stray bytes do not make a file legacy.
fn is_mostly_utf8(sample: &[u8], is_whole: bool) -> bool {
    let (mut valid, mut invalid, mut ends_invalid) = (0, 0, false);
    for chunk in sample.utf8_chunks() {
        valid += chunk.valid().chars().filter(|c| !c.is_ascii()).count();
        ends_invalid = !chunk.invalid().is_empty();
        invalid += usize::from(ends_invalid);
    }
    valid >= invalid - usize::from(ends_invalid && !is_whole)
}

/// The [`declaration`], if it names a legacy encoding.
pub(crate) fn declared(bytes: &[u8]) -> Option<&'static Encoding> {
    declaration(bytes).filter(|&encoding| encoding != UTF_8 && encoding.is_ascii_compatible())
}

/// The encoding that an XML, HTML, CSS, Python or Ruby file names near its start.
pub(crate) fn declaration(bytes: &[u8]) -> Option<&'static Encoding> {
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(1024)]).to_ascii_lowercase();
    let is_markup = head.trim_start().starts_with('<');
    head.lines().enumerate().find_map(|(index, line)| {
        let (_, rest) = if index < 2 && (line.starts_with('#') || line.starts_with("<?xml")) {
            line.split_once("coding").filter(|(_, rest)| rest.starts_with([':', '=']))?
        } else if line.starts_with("@charset") || (is_markup && line.contains("<meta")) {
            line.split_once("charset")?
        } else {
            return None;
        };
        let rest = rest.trim_start_matches([':', '=', ' ', '"', '\'']);
        let label = rest.split(|c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c)).next()?;
        // Python and Emacs allow a suffix, as in `utf-8-unix`.
        let label = if label.starts_with("utf-8-") { "utf-8" } else { label };
        let encoding = Encoding::for_label(label.as_bytes())
            .or_else(|| Encoding::for_label(label.replace(['-', '_'], "").as_bytes()))?;
        let is_utf16_xml = line.starts_with("<?xml") && [UTF_16LE, UTF_16BE].contains(&encoding);
        (encoding.is_ascii_compatible() || is_utf16_xml).then_some(encoding)
    })
}

/// The MIME type of an image, PDF or audio file that starts with `head` (64 bytes are enough).
///
/// The content decides, never the name: a provider refuses a whole request over one part whose
/// bytes are not of the stated type.
#[cfg(any(
    feature = "files",
    feature = "http",
    feature = "media",
    feature = "skills",
    feature = "web"
))]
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

/// The text of a configuration file, in whichever encoding it was saved. The error can follow its name.
#[cfg(any(feature = "mcp", feature = "media"))]
pub(crate) fn read_file(path: &std::path::Path, max_bytes: u64) -> Result<String, String> {
    use std::io::Read;

    let mut bytes = Vec::new();
    let read =
        std::fs::File::open(path).and_then(|file| file.take(max_bytes + 1).read_to_end(&mut bytes));
    if read.map_err(|error| format!("cannot be read: {error}"))? as u64 > max_bytes {
        return Err(format!("is larger than the limit of {max_bytes} bytes"));
    }
    decode(&bytes).map(Into::into).map_err(|kind| format!("is {kind}"))
}
