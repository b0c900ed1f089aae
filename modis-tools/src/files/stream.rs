//! A text file of any size and encoding as a stream of UTF-8 whose lines end in LF.

use std::io::{self, BufRead, Read};

use cap_std::fs::File;
use encoding_rs::{Decoder, Encoding, UTF_8};

use super::{IsCancelled, endings};
use crate::io::encoding::{self, SAMPLE_BYTES};

/// A stream's memory, which a search uses again for each file.
#[derive(Default)]
pub(super) struct Buffers {
    chunk: Vec<u8>,
    spare: Vec<u8>,
}

pub(super) enum Opened<'a> {
    Text(TextStream<'a>),
    Media(&'static str, File),
    Binary,
}

/// Invalid bytes in a UTF-8 file pass through; whoever shows a line replaces them.
pub(super) struct TextStream<'a> {
    file: File,
    buffers: &'a mut Buffers,
    is_cancelled: IsCancelled<'a>,
    /// How much of the chunk has been handed out.
    consumed: usize,
    is_at_end: bool,
    encoding: &'static Encoding,
    decoder: Option<Decoder>,
    /// Whether all so far was UTF-8, if anyone asks.
    is_valid: Option<bool>,
    lone_cr_ends_lines: Option<bool>,
    /// Whether the last chunk ended in a CR that may turn out to be half of a CRLF.
    holds_cr: bool,
}

impl<'a> TextStream<'a> {
    pub(super) fn open(
        file: File,
        stated: Option<&'static Encoding>,
        buffers: &'a mut Buffers,
        is_cancelled: IsCancelled<'a>,
    ) -> io::Result<Opened<'a>> {
        let mut stream = Self {
            file,
            buffers,
            is_cancelled,
            consumed: 0,
            is_at_end: false,
            encoding: stated.unwrap_or(UTF_8),
            decoder: None,
            is_valid: None,
            lone_cr_ends_lines: None,
            holds_cr: false,
        };
        stream.read_chunk()?;
        let head = &mut stream.buffers.chunk;
        if let Some(media_type) = encoding::media_type(head) {
            return Ok(Opened::Media(media_type, stream.file));
        }
        if let Some((encoding, bom_len)) = Encoding::for_bom(head) {
            head.drain(..bom_len);
            stream.encoding = encoding;
        }
        let encoding = stream.encoding;
        stream.decoder = (encoding != UTF_8).then(|| encoding.new_decoder_without_bom_handling());
        stream.convert_chunk();
        let is_binary = encoding::is_binary(&stream.buffers.chunk);
        Ok(if is_binary { Opened::Binary } else { Opened::Text(stream) })
    }

    pub(super) fn encoding_name(&self) -> &'static str {
        self.encoding.name()
    }

    /// Makes a stream that was just opened watch for bytes that are not UTF-8.
    pub(super) fn watch_validity(&mut self) {
        // A chunk may start and end within a character.
        let chunk = &self.buffers.chunk;
        let start = chunk.iter().take(3).take_while(|&byte| byte & 0xC0 == 0x80).count();
        let fault = str::from_utf8(&chunk[start..]).err();
        let is_valid = fault.is_none_or(|fault| fault.error_len().is_none() && !self.is_at_end);
        self.is_valid = Some(is_valid);
    }

    pub(super) fn has_invalid_bytes(&self) -> bool {
        self.is_valid == Some(false)
    }

    /// All the text of a stream that was just opened, if the first chunk holds it.
    pub(super) fn whole_text(&self) -> Option<&[u8]> {
        self.is_at_end.then_some(&self.buffers.chunk)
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
        Ok(())
    }

    fn convert_chunk(&mut self) {
        let Buffers { chunk, spare } = &mut *self.buffers;
        if let Some(decoder) = &mut self.decoder {
            spare.resize(decoder.max_utf8_buffer_length(chunk.len()).unwrap_or_default(), 0);
            let (_, _, written, _) = decoder.decode_to_utf8(chunk, spare, self.is_at_end);
            chunk.clear();
            chunk.extend(&spare[..written]);
        }
        self.normalize_endings();
        if self.is_valid == Some(true) {
            self.watch_validity();
        }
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
            self.convert_chunk();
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
