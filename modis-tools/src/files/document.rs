//! A text file in memory, changed so that every other byte stays as it is.
//!
//! A file has three forms here: the stored bytes, the decoded text, and the *view*, which is that
//! text with every line ending as LF. Callers find and replace in the view. Only the characters
//! that differ are encoded; the rest is copied from the stored bytes.

use std::ops::Range;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::root::Location;
use super::{FileError, endings};
use crate::io::encoding::{self, NotText};

/// How a file stores its text.
#[derive(Clone, Copy)]
struct Format {
    encoding: &'static Encoding,
    /// The length of the byte order mark; zero if there is none.
    bom_len: usize,
    /// False if the file is not UTF-8 and nothing says what it is. Then only ASCII is safe to change.
    is_known: bool,
}

pub(super) struct Document<'a> {
    location: &'a Location,
    stored: Vec<u8>,
    format: Format,
    text: String,
    lone_cr_ends_lines: bool,
    view: String,
    /// Where the view has an LF for the text's CRLF.
    crlfs: Vec<usize>,
}

/// New text for a range of the view.
pub(super) struct Splice<'a> {
    pub(super) range: Range<usize>,
    pub(super) text: &'a str,
}

/// What becomes of the line endings in a [`Splice`]'s text.
#[derive(Clone, Copy)]
pub(super) enum Endings {
    /// They are LF, and turn into the file's own.
    FollowFile,
    AsGiven,
}

impl<'a> Document<'a> {
    /// The file is in the encoding of its byte order mark, or else the `stated` one, or else UTF-8.
    pub(super) fn new(
        location: &'a Location,
        stored: Vec<u8>,
        stated: Option<&'static Encoding>,
    ) -> Result<Self, FileError> {
        if let Some(media_type) = encoding::media_type(&stored) {
            return Err(FileError::not_text(location, media_type));
        }
        let (encoding, bom_len) =
            Encoding::for_bom(&stored).unwrap_or((stated.unwrap_or(UTF_8), 0));
        let is_known = bom_len > 0 || stated.is_some() || str::from_utf8(&stored).is_ok();
        let document = Self::with_format(location, stored, Format { encoding, bom_len, is_known });
        match encoding::is_binary(document.text.as_bytes()) {
            true => Err(FileError::not_text(location, NotText::Binary)),
            false => Ok(document),
        }
    }

    fn with_format(location: &'a Location, stored: Vec<u8>, format: Format) -> Self {
        let text = format.encoding.decode_without_bom_handling(&stored[format.bom_len..]).0;
        let text = text.into_owned();
        let lone_cr_ends_lines = endings::lone_cr_ends_lines(text.as_bytes());
        let view = endings::normalized(&text, lone_cr_ends_lines);
        let crlfs = memchr::memmem::find_iter(text.as_bytes(), "\r\n").enumerate();
        let crlfs = crlfs.map(|(earlier, index)| index - earlier).collect();
        Self { location, stored, format, text, lone_cr_ends_lines, view, crlfs }
    }

    /// The document that `stored`, a result of [`Self::spliced`], makes.
    pub(super) fn reloaded(self, stored: Vec<u8>) -> Self {
        Self::with_format(self.location, stored, self.format)
    }

    /// The same text, as if it were stored in UTF-8.
    pub(super) fn in_utf8(&self) -> Self {
        let format = Format { encoding: UTF_8, bom_len: 0, is_known: true };
        Self::with_format(self.location, self.text.clone().into_bytes(), format)
    }

    pub(super) fn encoding(&self) -> &'static Encoding {
        self.format.encoding
    }

    pub(super) fn view(&self) -> &str {
        &self.view
    }

    pub(super) fn has_bom(&self) -> bool {
        self.format.bom_len > 0
    }

    pub(super) fn is_known(&self) -> bool {
        self.format.is_known
    }

    /// Refuses text beyond ASCII for a file whose encoding is not known.
    pub(super) fn check_knows(&self, text: &str) -> Result<(), FileError> {
        if self.format.is_known || text.is_ascii() {
            return Ok(());
        }
        Err(FileError::not_utf8(
            self.location,
            "only ASCII can be matched or added, and it is unchanged",
        ))
    }

    /// A model's text as the view would show it.
    pub(super) fn normalized(&self, text: &str) -> String {
        // Of a line that ends in CR CR LF, a model has been shown a CRLF.
        if text.contains('\r') && self.view.contains("\r\n") {
            return text.to_owned();
        }
        endings::normalized(text, self.lone_cr_ends_lines)
    }

    /// The file's bytes after these replacements, which are in order and do not overlap.
    pub(super) fn spliced<'s>(
        &self,
        splices: impl IntoIterator<Item = Splice<'s>>,
        endings: Endings,
    ) -> Result<Vec<u8>, FileError> {
        self.check_reversible()?;
        let (bom, mut rest) = self.stored.split_at(self.format.bom_len);
        let mut result = bom.to_vec();
        let mut done = 0;
        let line_ends: Vec<usize> = memchr::memchr_iter(b'\n', self.view.as_bytes()).collect();
        for Splice { range, text } in splices {
            let old = self.text_offset(range.start)..self.text_offset(range.end);
            let new = match endings {
                Endings::AsGiven => text.to_owned(),
                Endings::FollowFile => {
                    let usual = self.ending_near(range.start, &line_ends);
                    let old = &self.text[old.clone()];
                    endings::carried_over(old, text, usual, self.lone_cr_ends_lines)
                }
            };
            let (old, new) = self.without_common_ends(old, &new);
            self.check_knows(&self.text[old.clone()]).and(self.check_knows(new))?;
            result.extend(self.take_stored(&mut rest, done..old.start));
            self.check_splits_no_character(&result, rest)?;
            let dropped = self.take_stored(&mut rest, old.clone());
            self.check_no_stray_byte_is_lost(dropped, new)?;
            result.extend(encode(self.location, self.format.encoding, new)?);
            done = old.end;
            super::transaction::check_size(self.location, result.len() as u64)?;
        }
        result.extend(rest);
        Ok(result)
    }

    fn text_offset(&self, view_offset: usize) -> usize {
        view_offset + self.crlfs.partition_point(|&crlf| crlf < view_offset)
    }

    /// The ending of the line at `view_offset`, or else of the last line that has one.
    fn ending_near(&self, view_offset: usize, line_ends: &[usize]) -> &str {
        let line = line_ends.partition_point(|&end| end < view_offset);
        match line_ends.get(line).or(line_ends.last()) {
            Some(&end) => &self.text[self.text_offset(end)..self.text_offset(end + 1)],
            None => "\n",
        }
    }

    fn without_common_ends<'n>(&self, old: Range<usize>, new: &'n str) -> (Range<usize>, &'n str) {
        fn common(a: impl Iterator<Item = char>, b: impl Iterator<Item = char>) -> usize {
            a.zip(b).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum()
        }
        let text = &self.text[old.clone()];
        let head = common(text.chars(), new.chars());
        let tail = common(text[head..].chars().rev(), new[head..].chars().rev());
        (old.start + head..old.end - tail, &new[head..new.len() - tail])
    }

    /// Takes off the front of `stored` the bytes that decoded to this range of the text.
    fn take_stored<'s>(&self, stored: &mut &'s [u8], range: Range<usize>) -> &'s [u8] {
        let text = &self.text[range];
        let length = match self.format.encoding {
            encoding if encoding == UTF_8 => stored_utf8_length(stored, text),
            encoding if encoding.is_single_byte() => text.chars().count(),
            encoding if encoding.is_ascii_compatible() => encoding.encode(text).0.len(),
            _utf16 => text.encode_utf16().count() * 2,
        };
        // UTF-16 that is cut short ends in half a unit.
        let (taken, rest) = stored.split_at(length.min(stored.len()));
        *stored = rest;
        taken
    }

    /// East Asian encodings have characters of several lengths, so positions in them are found by
    /// encoding the text again. That has to give the stored bytes.
    fn check_reversible(&self) -> Result<(), FileError> {
        let encoding = self.format.encoding;
        let is_multibyte =
            encoding != UTF_8 && encoding.is_ascii_compatible() && !encoding.is_single_byte();
        if is_multibyte && *encoding.encode(&self.text).0 != *self.stored {
            return Err(FileError::Unsupported(format!(
                "as {1}, {0} has bytes that would not survive a change; it is unchanged",
                self.location,
                encoding.name()
            )));
        }
        Ok(())
    }

    /// In Shift JIS, GBK and Big5, the second byte of a character can look like ASCII.
    fn check_splits_no_character(&self, before: &[u8], after: &[u8]) -> Result<(), FileError> {
        match (self.format.is_known, before.last(), after.first()) {
            (false, Some(0x80..), Some(b'0'..=b'9' | b'@'..=b'~')) => Err(FileError::not_utf8(
                self.location,
                "this change might start inside a character, and it is unchanged",
            )),
            _ => Ok(()),
        }
    }

    /// An invalid byte is shown as U+FFFD. Writing that back in its place would destroy it.
    fn check_no_stray_byte_is_lost(&self, dropped: &[u8], new: &str) -> Result<(), FileError> {
        if new.contains('\u{FFFD}') && self.format.encoding.decode_without_bom_handling(dropped).1 {
            return Err(FileError::Conflict(format!(
                "{} has invalid bytes, shown as \u{FFFD}, that this change would overwrite; \
                 change the text on each side of them separately",
                self.location
            )));
        }
        Ok(())
    }
}

/// `text` in `encoding`, if that has all of its characters.
pub(super) fn encode(
    location: &Location,
    encoding: &'static Encoding,
    text: &str,
) -> Result<Vec<u8>, FileError> {
    if encoding == UTF_16LE {
        return Ok(text.encode_utf16().flat_map(u16::to_le_bytes).collect());
    } else if encoding == UTF_16BE {
        return Ok(text.encode_utf16().flat_map(u16::to_be_bytes).collect());
    }
    // Encoders substitute for what they lack, some silently, so the proof is in decoding.
    let survives =
        |text: &str| encoding.decode_without_bom_handling(&encoding.encode(text).0).0 == text;
    if survives(text) {
        return Ok(encoding.encode(text).0.into_owned());
    }
    let culprit = text.chars().find(|c| !survives(c.encode_utf8(&mut [0; 4]))).unwrap_or_default();
    Err(FileError::Unsupported(format!(
        "{} cannot store {culprit:?}, so {location} is unchanged. Write the character as an escape, \
         or convert the file: give write its whole text, and utf-8 as the `encoding`.",
        encoding.name()
    )))
}

/// How many bytes at the start of `stored` decode to `text`. A U+FFFD may stand for one to three.
fn stored_utf8_length(stored: &[u8], text: &str) -> usize {
    let mut pieces = text.split('\u{FFFD}');
    let first = pieces.next().map_or(0, str::len);
    pieces.fold(first, |length, piece| {
        let next = stored[length..stored.len().min(length + 4)].utf8_chunks().next();
        let invalid = next.filter(|chunk| chunk.valid().is_empty());
        length + invalid.map_or('\u{FFFD}'.len_utf8(), |chunk| chunk.invalid().len()) + piece.len()
    })
}
