//! Reads a bounded piece of a file of any size: a window of text, or one whole image.

use std::io::{self, Cursor, Read, Seek, SeekFrom};

use encoding_rs::{Encoding, UTF_8};

use super::error::SkillError;
use super::skill::Skill;
use crate::io::encoding::{self, NotText, SAMPLE_BYTES};

/// The most bytes of a file that one window spans.
pub(crate) const WINDOW_BYTES: usize = 64 * 1024;
/// UTF-16 can grow in UTF-8, and the text must still fit a tool's output.
const UTF16_WINDOW_BYTES: usize = WINDOW_BYTES / 2;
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
    pub(crate) fn read_window(&self, offset: u64) -> Result<ResourceContent, SkillError> {
        read(Cursor::new(self.read()?), &self.location(), offset, WINDOW_BYTES)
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
        let message = format!("offset {offset} is past the end: there are {size} bytes");
        return Err(SkillError::invalid(message));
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
        let (encoding, bom_len) = Encoding::for_bom(&head).unwrap_or((UTF_8, 0));
        encoding::decode_stated(&head, Some(encoding)).map_err(not_text)?;
        let mut offset = offset.max(bom_len as u64);
        let most = if encoding == UTF_8 { WINDOW_BYTES } else { UTF16_WINDOW_BYTES };
        if encoding != UTF_8 {
            offset -= offset % 2;
        } else if offset > bom_len as u64 {
            offset += continuation_bytes(&self.bytes(offset, CHARACTER_BYTES)?) as u64;
        }
        let bytes = self.bytes(offset, limit.clamp(CHARACTER_BYTES, most))?;
        let is_last = offset + bytes.len() as u64 >= size;
        let length = if is_last { bytes.len() } else { whole_length(&bytes, encoding) };
        let (text, has_errors) = encoding.decode_without_bom_handling(&bytes[..length]);
        if has_errors && encoding == UTF_8 {
            return Err(not_text(NotText::Invalid(encoding)));
        }
        let (text, end) = (text.into_owned(), offset + length as u64);
        Ok(ResourceContent::Text(TextWindow { text, offset, end, size_bytes: size }))
    }

    fn bytes(&mut self, offset: u64, limit: usize) -> io::Result<Vec<u8>> {
        self.file.seek(SeekFrom::Start(offset))?;
        Ok(crate::io::read::up_to(&mut self.file, limit)?.0)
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
