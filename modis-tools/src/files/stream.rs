//! A text file of any size and encoding as a stream of UTF-8 whose lines end in LF.

use std::io::{self, BufRead, Read, Seek, SeekFrom};

use cap_std::fs::File;
use encoding_rs::{Decoder, Encoding, UTF_8};

use super::{IsCancelled, endings};
use crate::io::encoding::{self, NotText, SAMPLE_BYTES};

/// A stream's memory, which a search uses again for each file.
#[derive(Default)]
pub(super) struct Buffers {
    chunk: Vec<u8>,
    spare: Vec<u8>,
}

pub(super) enum Opened<'a> {
    Text(TextStream<'a>),
    Media(&'static str, File),
    Other(NotText),
}

/// Invalid bytes in a UTF-8 file pass through; whoever shows a line replaces them.
pub(super) struct TextStream<'a> {
    file: File,
    buffers: &'a mut Buffers,
    is_cancelled: IsCancelled<'a>,
    /// How much of the chunk has been handed out.
    consumed: usize,
    bytes_read: u64,
    is_at_end: bool,
    /// `None` while the file has been ASCII, which says nothing about the rest.
    encoding: Option<&'static Encoding>,
    decoder: Option<Decoder>,
    lone_cr_ends_lines: Option<bool>,
    /// Whether the last chunk ended in a CR that may turn out to be half of a CRLF.
    holds_cr: bool,
}

impl<'a> TextStream<'a> {
    pub(super) fn open(
        file: File,
        buffers: &'a mut Buffers,
        is_cancelled: IsCancelled<'a>,
    ) -> io::Result<Opened<'a>> {
        let mut stream = Self {
            file,
            buffers,
            is_cancelled,
            consumed: 0,
            bytes_read: 0,
            is_at_end: false,
            encoding: None,
            decoder: None,
            lone_cr_ends_lines: None,
            holds_cr: false,
        };
        stream.read_chunk()?;
        let head = &mut stream.buffers.chunk;
        if let Some(media_type) = encoding::media_type(head) {
            return Ok(Opened::Media(media_type, stream.file));
        }
        // Anything else is left to `convert_chunk`: the first byte beyond ASCII may come later, or
        // too near the chunk's end to judge by.
        let head_decides = memchr::memchr(0, head).is_some()
            || Encoding::for_bom(head).is_some()
            || (stream.is_at_end && !head.is_ascii());
        if head_decides {
            match encoding::detect(head, stream.is_at_end) {
                Err(reason) => return Ok(Opened::Other(reason)),
                Ok(found) => {
                    head.drain(..found.bom_len);
                    stream.set_encoding(found.encoding);
                }
            }
        }
        stream.convert_chunk()?;
        Ok(Opened::Text(stream))
    }

    /// The encoding of what has been read so far.
    pub(super) fn encoding_name(&self) -> &'static str {
        self.encoding.unwrap_or(UTF_8).name()
    }

    /// All the text of a stream that was just opened, if the first chunk holds it.
    pub(super) fn whole_text(&self) -> Option<&[u8]> {
        self.is_at_end.then_some(&self.buffers.chunk)
    }

    fn set_encoding(&mut self, encoding: &'static Encoding) {
        self.encoding = Some(encoding);
        self.decoder = (encoding != UTF_8).then(|| encoding.new_decoder_without_bom_handling());
    }

    fn read_chunk(&mut self) -> io::Result<()> {
        if (self.is_cancelled)() {
            return Err(io::Error::other("the call was cancelled"));
        }
        // Reading into spare room through a `File` would zero all of it first, for every file.
        let Buffers { chunk, spare } = &mut *self.buffers;
        spare.resize(SAMPLE_BYTES, 0);
        let mut length = 0;
        while length < SAMPLE_BYTES && !self.is_at_end {
            match self.file.read(&mut spare[length..]) {
                Ok(0) => self.is_at_end = true,
                Ok(count) => length += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        chunk.clear();
        chunk.extend(&spare[..length]);
        self.consumed = 0;
        self.bytes_read += length as u64;
        Ok(())
    }

    fn convert_chunk(&mut self) -> io::Result<()> {
        if self.encoding.is_none() && !self.buffers.chunk.is_ascii() {
            let encoding = self.detect_from_here()?;
            self.set_encoding(encoding);
        }
        let Buffers { chunk, spare } = &mut *self.buffers;
        if let Some(decoder) = &mut self.decoder {
            spare.resize(decoder.max_utf8_buffer_length(chunk.len()).unwrap_or_default(), 0);
            let (_, _, written, _) = decoder.decode_to_utf8(chunk, spare, self.is_at_end);
            chunk.clear();
            chunk.extend(&spare[..written]);
        }
        self.normalize_endings();
        Ok(())
    }

    /// Judges by the bytes that [`encoding::detect`] would pick from the whole file, so that
    /// reading and editing agree: the start, for a declaration, and those from the first one
    /// beyond ASCII.
    fn detect_from_here(&mut self) -> io::Result<&'static Encoding> {
        const LEAD_BYTES: u64 = 1024;
        let chunk = &self.buffers.chunk;
        let first = self.bytes_read - (chunk.len() - Encoding::ascii_valid_up_to(chunk)) as u64;
        let from = first.saturating_sub(LEAD_BYTES);
        let mut sample = Vec::new();
        let mut is_whole = false;
        for range in [0..from.min(LEAD_BYTES), from..first + SAMPLE_BYTES as u64] {
            self.file.seek(SeekFrom::Start(range.start))?;
            let wanted = range.end - range.start;
            is_whole = ((&self.file).take(wanted).read_to_end(&mut sample)? as u64) < wanted;
        }
        self.file.seek(SeekFrom::Start(self.bytes_read))?;
        let found = encoding::detect(&sample, is_whole).map(|found| found.encoding);
        Ok(found.ok().filter(|encoding| encoding.is_ascii_compatible()).unwrap_or(UTF_8))
    }

    fn normalize_endings(&mut self) {
        let chunk = &mut self.buffers.chunk;
        let lone_cr_ends_lines =
            *self.lone_cr_ends_lines.get_or_insert_with(|| endings::lone_cr_ends_lines(chunk));
        if self.holds_cr {
            chunk.insert(0, b'\r');
        }
        self.holds_cr = !self.is_at_end && chunk.pop_if(|last| *last == b'\r').is_some();
        let (mut kept, mut next) = (0, 0);
        while let Some(offset) = memchr::memchr(b'\r', &chunk[next..]) {
            let cr = next + offset;
            let is_crlf = chunk.get(cr + 1) == Some(&b'\n');
            if lone_cr_ends_lines {
                chunk[cr] = b'\n';
            }
            let end = if is_crlf { cr } else { cr + 1 };
            chunk.copy_within(next..end, kept);
            (kept, next) = (kept + end - next, cr + 1);
        }
        chunk.drain(kept..next);
    }
}

impl BufRead for TextStream<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.consumed == self.buffers.chunk.len() && !self.is_at_end {
            self.read_chunk()?;
            self.convert_chunk()?;
        }
        Ok(&self.buffers.chunk[self.consumed..])
    }

    fn consume(&mut self, count: usize) {
        self.consumed += count;
    }
}

impl Read for TextStream<'_> {
    fn read(&mut self, target: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(target)?;
        self.consume(count);
        Ok(count)
    }
}
