//! Reading a window of a text file, or a whole image, PDF or audio file.

use std::io::{self, BufRead, Read, Seek};

use encoding_rs::Encoding;

use super::excerpt::{MARGIN_BYTES, excerpt};
use super::root::Location;
use super::stream::{Buffers, Opened, TextStream};
use super::{FileError, IsCancelled, Root};
use crate::io::encoding::NotText;
use crate::io::net::Secrets;

const MAX_MEDIA_BYTES: u64 = 20_000_000;

/// The part of a text file that is wanted.
#[derive(Clone, Copy)]
pub(crate) struct Window {
    /// Counted from one.
    pub(crate) first_line: u64,
    pub(crate) max_lines: u64,
    /// The window ends before the line that would pass this, but holds at least one.
    pub(crate) max_bytes: usize,
    /// A longer line is shortened.
    pub(crate) max_line_bytes: usize,
    /// What the caller says that the file is in. Without it, bytes that are not UTF-8 are refused.
    pub(crate) encoding: Option<&'static Encoding>,
}

pub(crate) enum Content {
    Text { text: String, lines: u64, has_more: bool, encoding: &'static str },
    Media { media_type: &'static str, bytes: Vec<u8> },
}

pub(crate) fn read(
    root: &Root,
    location: &Location,
    window: Window,
    is_cancelled: IsCancelled,
) -> Result<Content, FileError> {
    let (file, metadata) = root.open_file(location)?;
    let failed = |error| FileError::io(location, error);
    match TextStream::open(file, window.encoding, &mut Buffers::default(), is_cancelled)
        .map_err(failed)?
    {
        Opened::Text(mut stream) => {
            let skipped = skip_lines(&mut stream, window.first_line - 1).map_err(failed)?;
            if window.first_line > 1 && stream.fill_buf().map_err(failed)?.is_empty() {
                return Err(FileError::Invalid(format!(
                    "offset {} is past the end of {location}, whose last line is {skipped}",
                    window.first_line
                )));
            }
            take_window(&mut stream, window).map_err(|error| match error.kind() {
                io::ErrorKind::InvalidData => FileError::not_utf8(location, error),
                _ => failed(error),
            })
        }
        Opened::Media(media_type, _) if metadata.len() > MAX_MEDIA_BYTES => {
            Err(FileError::Unsupported(format!(
                "{location} is {media_type} of {} bytes; the limit is {MAX_MEDIA_BYTES}",
                metadata.len()
            )))
        }
        Opened::Media(media_type, mut file) => {
            let bytes =
                file.rewind().and_then(|()| crate::io::read::whole(file, MAX_MEDIA_BYTES as usize));
            Ok(Content::Media { media_type, bytes: bytes.map_err(failed)? })
        }
        Opened::Binary => Err(FileError::not_text(
            format!("{location} ({} bytes)", metadata.len()),
            format!("{}. If it is UTF-16, give utf-16le as its `encoding`.", NotText::Binary),
        )),
    }
}

/// Returns how many lines there were to skip, at most `count`.
fn skip_lines(stream: &mut TextStream, count: u64) -> io::Result<u64> {
    let (mut skipped, mut is_inside_line) = (0, false);
    while skipped < count {
        let chunk = stream.fill_buf()?;
        let Some(&last) = chunk.last() else { return Ok(skipped + u64::from(is_inside_line)) };
        let ends = || memchr::memchr_iter(b'\n', chunk);
        let here = (ends().count() as u64).min(count - skipped);
        skipped += here;
        let end = (skipped == count).then(|| ends().nth(here as usize - 1)).flatten();
        let length = end.map_or(chunk.len(), |end| end + 1);
        is_inside_line = last != b'\n';
        stream.consume(length);
    }
    Ok(skipped)
}

fn take_window(stream: &mut TextStream, window: Window) -> io::Result<Content> {
    let (mut text, mut lines) = (String::new(), 0);
    let has_more = loop {
        if stream.fill_buf()?.is_empty() {
            break false;
        } else if lines == window.max_lines {
            break true;
        }
        let (line, is_valid) = next_line(stream, window.max_line_bytes)?;
        if !is_valid && window.encoding.is_none() {
            let problem = format!("line {} has other bytes", window.first_line + lines);
            return Err(io::Error::new(io::ErrorKind::InvalidData, problem));
        }
        if lines > 0 && text.len() + line.len() > window.max_bytes {
            break true;
        }
        text += &line;
        lines += 1;
    };
    let text = Secrets::held().hide(&text);
    Ok(Content::Text { text, lines, has_more, encoding: stream.encoding_name() })
}

/// The next line with its ending, and whether it is UTF-8. Little more is held than is shown.
fn next_line(stream: &mut TextStream, max_bytes: usize) -> io::Result<(String, bool)> {
    let mut line = Vec::new();
    stream.take((max_bytes + MARGIN_BYTES) as u64).read_until(b'\n', &mut line)?;
    let fault = str::from_utf8(&line).err();
    let text = line.strip_suffix(b"\n").unwrap_or(&line);
    if text.len() <= max_bytes {
        return Ok((String::from_utf8_lossy(&line).into_owned(), fault.is_none()));
    } else if text.len() == line.len() {
        stream.skip_until(b'\n')?;
    }
    let shown = excerpt(text, 0, max_bytes);
    // The cut may have split a character.
    let is_valid = fault.is_none_or(|fault| fault.error_len().is_none());
    Ok((format!("{shown} [line shortened to {max_bytes} bytes]\n"), is_valid))
}
