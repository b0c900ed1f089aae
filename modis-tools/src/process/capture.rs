//! Keeps the start and the end of a stream of any length in bounded memory.

use std::collections::VecDeque;
use std::sync::Mutex;

use tokio::io::{AsyncRead, AsyncReadExt};

use crate::io::lock;
use crate::io::net::Secrets;

/// The most bytes that one character takes in UTF-8.
pub(super) const MAX_CHAR_BYTES: usize = 4;
const FIRST_READ_BYTES: usize = 1024;
/// What a pipe holds by default, so one read can empty it.
const READ_BYTES: usize = 64 * 1024;

/// What a program wrote to one stream: all of it up to a limit, and beyond that both ends.
#[derive(Debug)]
pub(crate) struct Captured {
    /// The first `limit` bytes.
    head: Vec<u8>,
    /// The last of the bytes after `head`, up to half of `limit`.
    tail: VecDeque<u8>,
    limit: usize,
    total: u64,
}

impl Captured {
    pub(super) fn new(limit: usize) -> Self {
        Self { head: Vec::new(), tail: VecDeque::new(), limit, total: 0 }
    }

    /// What is here, leaving nothing.
    pub(super) fn take(&mut self) -> Self {
        std::mem::replace(self, Self::new(self.limit))
    }

    /// The same without `secrets`. They go before the text is cut, which could split one.
    pub(super) fn without(mut self, secrets: &Secrets) -> Self {
        let hidden = |bytes: &[u8]| {
            let text = String::from_utf8_lossy(bytes);
            Some(secrets.hide(&text)).filter(|hidden| *hidden != text).map(String::into_bytes)
        };
        let omitted = self.total - (self.head.len() + self.tail.len()) as u64;
        if omitted == 0 {
            let Some(bytes) = hidden(&self.bytes_after(0)) else { return self };
            self.take();
            self.push(&bytes);
        } else {
            self.head = hidden(&self.head).unwrap_or(self.head);
            self.tail = hidden(self.tail.make_contiguous()).map_or(self.tail, Into::into);
            self.total = omitted + (self.head.len() + self.tail.len()) as u64;
        }
        self
    }

    fn push(&mut self, bytes: &[u8]) {
        self.total += bytes.len() as u64;
        let (first, rest) = bytes.split_at(bytes.len().min(self.limit - self.head.len()));
        self.head.extend_from_slice(first);

        let room = self.limit / 2;
        let last = &rest[rest.len().saturating_sub(room)..];
        self.tail.drain(..(self.tail.len() + last.len()).saturating_sub(room));
        self.tail.extend(last);
    }

    fn is_whole(&self) -> bool {
        self.total == self.head.len() as u64
    }

    /// The whole stream, or `None` if it was longer than the limit.
    pub(crate) fn into_bytes(self) -> Option<Vec<u8>> {
        self.is_whole().then_some(self.head)
    }

    /// The stream as text of at most `max_chars` characters, and whether any was left out.
    ///
    /// The middle gives way to a note of its size. A limit too small for the note just cuts.
    pub(crate) fn text(&self, max_chars: usize) -> (String, bool) {
        let start = first_chars(&self.head, max_chars);
        if self.is_whole() && start.len() == self.head.len() {
            return (String::from_utf8_lossy(start).into_owned(), false);
        }
        let Some(room) = max_chars.checked_sub(note(self.total).len()) else {
            return (String::from_utf8_lossy(start).into_owned(), true);
        };
        let start = first_chars(start, room.div_ceil(2));
        let rest = self.bytes_after(start.len());
        let end = last_chars(&rest, room / 2);
        let note = note(self.total - (start.len() + end.len()) as u64);
        let [start, end] = [start, end].map(String::from_utf8_lossy);
        (format!("{start}{note}{end}"), true)
    }

    /// Like [`Self::text`], but also at most `max_bytes` long once it is escaped as JSON.
    pub(super) fn text_for_json(&self, mut max_chars: usize, max_bytes: usize) -> (String, bool) {
        loop {
            let (text, is_cut) = self.text(max_chars);
            let size = json_size(&text);
            if size <= max_bytes {
                return (text, is_cut);
            }
            max_chars = (text.chars().count() as u64 * max_bytes as u64 / size as u64) as usize;
        }
    }

    /// The unbroken run of kept bytes that ends the stream and starts at `offset` or later.
    fn bytes_after(&self, offset: usize) -> Vec<u8> {
        let unbroken = self.total == (self.head.len() + self.tail.len()) as u64;
        let from_head = if unbroken { &self.head[offset..] } else { &[] };
        from_head.iter().chain(&self.tail).copied().collect()
    }
}

/// Reads `stream` to its end. What was read stays in `captured` if the future is dropped.
pub(super) async fn fill(captured: &Mutex<Captured>, stream: Option<impl AsyncRead + Unpin>) {
    let Some(mut stream) = stream else { return };
    // Most commands write little, so the buffer grows only once a read has filled it.
    let mut buffer = Vec::with_capacity(FIRST_READ_BYTES);
    while let Ok(1..) = stream.read_buf(&mut buffer).await {
        lock(captured).push(&buffer);
        if buffer.drain(..).len() == FIRST_READ_BYTES {
            buffer.reserve(READ_BYTES);
        }
    }
}

/// `text`, less as much of its middle as keeps it from fitting in `max_bytes` of JSON.
pub(crate) fn excerpt(text: &str, max_bytes: usize) -> String {
    let mut captured = Captured::new(max_bytes * MAX_CHAR_BYTES);
    captured.push(text.as_bytes());
    captured.text_for_json(max_bytes, max_bytes).0
}

fn json_size(text: &str) -> usize {
    let width = |byte: u8| match byte {
        b'"' | b'\\' | b'\n' | b'\r' | b'\t' | 0x08 | 0x0C => 2,
        0..0x20 => r"\u0000".len(),
        _ => 1,
    };
    text.bytes().map(width).sum()
}

fn note(omitted: u64) -> String {
    format!("\n...[truncated {omitted} bytes]...\n")
}

/// The width in bytes of each character, where an invalid sequence is one character.
fn char_widths(bytes: &[u8]) -> impl Iterator<Item = usize> {
    bytes.utf8_chunks().flat_map(|chunk| {
        let invalid = Some(chunk.invalid().len()).filter(|&width| width > 0);
        chunk.valid().chars().map(char::len_utf8).chain(invalid)
    })
}

fn first_chars(bytes: &[u8], count: usize) -> &[u8] {
    &bytes[..char_widths(bytes).take(count).sum()]
}

fn last_chars(bytes: &[u8], count: usize) -> &[u8] {
    let skipped = char_widths(bytes).count().saturating_sub(count);
    &bytes[first_chars(bytes, skipped).len()..]
}
