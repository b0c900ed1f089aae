//! Reads a bounded piece of a file of any size: a window of text, or one whole image.

use std::io::{self, Read, Seek, SeekFrom};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::error::{Failure, SkillError};
use super::skill::Skill;
use crate::io::encoding::{self, Detected, SAMPLE_BYTES};

/// The most bytes of a file that one window spans.
pub(crate) const WINDOW_BYTES: usize = 64 * 1024;
/// Other encodings can triple in UTF-8, and the text must still fit a tool's output.
const LEGACY_WINDOW_BYTES: usize = WINDOW_BYTES / 2;
const MAX_MEDIA_BYTES: u64 = 10 * 1024 * 1024;
/// The longest character in any encoding.
const CHARACTER_BYTES: usize = 4;

/// What [`Skill::read_resource`] found.
pub(crate) enum ResourceContent {
    /// Some or all of a text file.
    Text(TextWindow),
    /// A whole image, PDF or audio file.
    Media { mime_type: &'static str, bytes: Vec<u8> },
}

/// A stretch of a text file, decoded but otherwise as it is there. Positions count the file's bytes.
pub(crate) struct TextWindow {
    pub(crate) text: String,
    pub(crate) offset: u64,
    pub(crate) end: u64,
    pub(crate) size_bytes: u64,
}

impl Skill {
    /// A window of what [`Skill::read`] gives.
    pub(crate) fn read_window(&self, offset: u64) -> Result<TextWindow, SkillError> {
        let text = self.read()?;
        let size = text.len() as u64;
        if offset > size {
            return Err(Failure::PastTheEnd { offset, size }.into());
        }
        let start = text.floor_char_boundary(offset as usize);
        let end = text.floor_char_boundary(start + WINDOW_BYTES);
        let text = text[start..end].to_owned();
        Ok(TextWindow { text, offset: start as u64, end: end as u64, size_bytes: size })
    }
}

pub(super) fn read(
    mut file: impl Read + Seek,
    path: &str,
    offset: u64,
    limit: usize,
) -> Result<ResourceContent, SkillError> {
    let unreadable = |cause| SkillError::unreadable(path, cause);
    let size = file.seek(SeekFrom::End(0)).map_err(unreadable)?;
    if offset > size {
        return Err(Failure::PastTheEnd { offset, size }.into());
    }
    Reader { file, size }.content(offset, limit).map_err(unreadable)
}

struct Reader<F> {
    file: F,
    size: u64,
}

impl<F: Read + Seek> Reader<F> {
    fn content(&mut self, offset: u64, limit: usize) -> io::Result<ResourceContent> {
        let size = self.size;
        let head = self.bytes(0, SAMPLE_BYTES)?;
        if let Some(mime_type) = encoding::media_type(&head) {
            if size > MAX_MEDIA_BYTES {
                return Err(io::Error::other(format!(
                    "the file is {size} bytes of {mime_type}, over the limit of {MAX_MEDIA_BYTES}"
                )));
            }
            return Ok(ResourceContent::Media { mime_type, bytes: self.bytes(0, size as usize)? });
        }
        let not_text = |cause| {
            io::Error::new(io::ErrorKind::InvalidData, format!("its {size} bytes are {cause}"))
        };
        if offset == 0 && size <= limit.min(LEGACY_WINDOW_BYTES) as u64 {
            let text = encoding::decode(&head).map_err(not_text)?.into_owned();
            return Ok(ResourceContent::Text(TextWindow {
                text,
                offset,
                end: size,
                size_bytes: size,
            }));
        }
        let mut detected = encoding::detect(&head, head.len() as u64 == size).map_err(not_text)?;
        if detected.encoding == UTF_8 && head.is_ascii() && size > head.len() as u64 {
            detected.encoding = self.encoding_near(offset)?;
        }
        self.window(detected, offset, limit).map(ResourceContent::Text)
    }

    /// A file that starts in ASCII shows its encoding only further on.
    fn encoding_near(&mut self, offset: u64) -> io::Result<&'static Encoding> {
        let bytes = self.bytes(offset, WINDOW_BYTES + CHARACTER_BYTES)?;
        let is_whole = offset + bytes.len() as u64 == self.size;
        let detected = encoding::detect(&bytes[continuation_bytes(&bytes)..], is_whole);
        let encoding = detected.ok().map(|detected| detected.encoding);
        Ok(encoding.filter(|encoding| encoding.is_ascii_compatible()).unwrap_or(UTF_8))
    }

    fn window(&mut self, detected: Detected, offset: u64, limit: usize) -> io::Result<TextWindow> {
        let Detected { encoding, bom_len } = detected;
        let most = if encoding == UTF_8 { WINDOW_BYTES } else { LEGACY_WINDOW_BYTES };
        let mut offset = offset.max(bom_len as u64);
        if encoding == UTF_16LE || encoding == UTF_16BE {
            offset -= offset % 2;
        } else if encoding == UTF_8 && offset > bom_len as u64 {
            offset += continuation_bytes(&self.bytes(offset, CHARACTER_BYTES)?) as u64;
        }
        let bytes = self.bytes(offset, limit.clamp(CHARACTER_BYTES, most))?;
        let is_last = offset + bytes.len() as u64 >= self.size;
        let length = if is_last { bytes.len() } else { whole_length(&bytes, encoding) };
        let text = encoding.decode_without_bom_handling(&bytes[..length]).0.into_owned();
        Ok(TextWindow { text, offset, end: offset + length as u64, size_bytes: self.size })
    }

    fn bytes(&mut self, offset: u64, limit: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(limit.min(self.size as usize));
        self.file.seek(SeekFrom::Start(offset))?;
        self.file.by_ref().take(limit as u64).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

/// How many of the first bytes are the tail of a UTF-8 character.
fn continuation_bytes(bytes: &[u8]) -> usize {
    bytes.iter().take(CHARACTER_BYTES - 1).take_while(|&byte| byte & 0xC0 == 0x80).count()
}

/// Where to end a window: after a line if one ends in its second half, or else after a character.
fn whole_length(bytes: &[u8], encoding: &'static Encoding) -> usize {
    let line_end = bytes.iter().rposition(|&byte| byte == b'\n');
    if let Some(end) =
        line_end.filter(|&end| encoding.is_ascii_compatible() && end > bytes.len() / 2)
    {
        return end + 1;
    }
    let is_whole = |&length: &usize| {
        !encoding.decode_without_bom_handling(&bytes[..length]).0.ends_with('\u{FFFD}')
    };
    (1..=bytes.len()).rev().take(CHARACTER_BYTES).find(is_whole).unwrap_or(bytes.len())
}
