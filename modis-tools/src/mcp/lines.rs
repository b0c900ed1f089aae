//! Messages on a pair of streams, one to a line.

use std::io;
use std::sync::{Arc, LazyLock, Mutex};

use regex_lite::Regex;
use serde::Serialize;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};

use crate::io::lock;

/// A buffer that one large message has grown gives back what is beyond this.
const KEPT_BYTES: usize = 64 << 10;
/// How much of each end of a message is searched for its id.
const END_BYTES: usize = 512;

pub(super) type Input = Box<dyn AsyncRead + Send + Unpin>;
pub(super) type Output = Box<dyn AsyncWrite + Send + Unpin>;

pub(super) struct Inbox {
    stream: BufReader<Input>,
    line: Vec<u8>,
    max_bytes: usize,
    is_too_long: bool,
}

pub(super) enum Line<'a> {
    Whole(&'a [u8]),
    /// Its start and its end.
    TooLong(&'a [u8]),
}

impl Inbox {
    pub(super) fn new(stream: Input, max_bytes: usize) -> Self {
        Self { stream: BufReader::new(stream), line: Vec::new(), max_bytes, is_too_long: false }
    }

    /// The next line, unless the stream has ended. Dropping the future loses nothing.
    pub(super) async fn next(&mut self) -> Option<Line<'_>> {
        if self.line.ends_with(b"\n") {
            self.line.clear();
            self.line.shrink_to(KEPT_BYTES);
            self.is_too_long = false;
        }
        while !self.line.ends_with(b"\n") {
            let read = self.stream.fill_buf().await.ok()?;
            if read.is_empty() {
                // A last line may lack its break.
                self.line.first()?;
                self.line.push(b'\n');
                break;
            }
            let taken = read.iter().position(|byte| *byte == b'\n').map_or(read.len(), |at| at + 1);
            self.line.extend_from_slice(&read[..taken]);
            self.stream.consume(taken);
            self.is_too_long |= self.line.len() > self.max_bytes;
            if self.is_too_long {
                self.line.drain(END_BYTES..self.line.len() - END_BYTES);
            }
        }
        let line = self.line.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(&self.line);
        Some(if self.is_too_long { Line::TooLong(line) } else { Line::Whole(line) })
    }
}

/// What the two ends of a message that cannot be parsed tell of it.
pub(super) struct Outline {
    pub(super) id: Option<Value>,
    pub(super) has_method: bool,
}

impl Outline {
    /// Programs write the id and the method before the one large member, or after it.
    pub(super) fn of(message: &[u8]) -> Self {
        const MEMBER: &str = r#"\s*"\w+"\s*:\s*(?:-?\d+|"[^"\\]*")\s*"#;
        static ENDS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
            [format!(r"^\s*\{{({MEMBER}(?:,{MEMBER})*),"), format!(r"((?:,{MEMBER})+)\}}\s*$")]
                .map(|pattern| Regex::new(&pattern).expect("the pattern is valid"))
        });
        let cut = message.len().min(END_BYTES);
        let ends = [&message[..cut], &message[message.len() - cut..]].map(String::from_utf8_lossy);
        let members = ENDS.iter().zip(&ends).filter_map(|(pattern, end)| {
            let members = pattern.captures(end)?;
            serde_json::from_str(&format!("{{{}}}", members[1].trim_start_matches(','))).ok()
        });
        let members: Vec<Value> = members.collect();
        let find = |key| members.iter().find_map(|members| members.get(key));
        Self { id: find("id").cloned(), has_method: find("method").is_some() }
    }
}

/// Messages go out in the order in which they are given, and those that wait together in one write.
#[derive(Clone)]
pub(super) struct Outbox(Arc<Shared>);

struct Shared {
    queue: Mutex<Queue>,
    writer: tokio::sync::Mutex<Writer>,
}

#[derive(Default)]
struct Queue {
    bytes: Vec<u8>,
    total: u64,
}

struct Writer {
    stream: Option<Output>,
    bytes: Vec<u8>,
    /// How many of those have been written.
    done: usize,
    total: u64,
}

impl Outbox {
    pub(super) fn new(stream: Output) -> Self {
        let writer = Writer { stream: Some(stream), bytes: Vec::new(), done: 0, total: 0 };
        Self(Arc::new(Shared { queue: Mutex::default(), writer: writer.into() }))
    }

    /// Queues a message. The future writes it, and fails only if it did not go out whole.
    pub(super) fn send<T: Serialize>(
        &self,
        message: &T,
    ) -> impl Future<Output = io::Result<()>> + Send + use<T> {
        let mut queue = lock(&self.0.queue);
        let start = queue.bytes.len();
        let queued = serde_json::to_writer(&mut queue.bytes, message);
        match queued {
            Ok(()) => queue.bytes.push(b'\n'),
            Err(_) => queue.bytes.truncate(start),
        }
        queue.total += (queue.bytes.len() - start) as u64;
        let (outbox, end) = (self.clone(), queue.total);
        async move {
            queued?;
            outbox.write_up_to(end).await
        }
    }

    async fn write_up_to(&self, end: u64) -> io::Result<()> {
        let Writer { stream, bytes, done, total } = &mut *self.0.writer.lock().await;
        while *total < end {
            let stream = stream.as_mut().ok_or(io::ErrorKind::NotConnected)?;
            if bytes.is_empty() {
                std::mem::swap(bytes, &mut lock(&self.0.queue).bytes);
            }
            let written = stream.write(&bytes[*done..]).await?;
            if written == 0 {
                return Err(io::ErrorKind::WriteZero.into());
            }
            (*done, *total) = (*done + written, *total + written as u64);
            if *done == bytes.len() {
                bytes.clear();
                bytes.shrink_to(KEPT_BYTES);
                *done = 0;
            }
            stream.flush().await?;
        }
        Ok(())
    }

    /// Writes what is left, and closes the stream.
    pub(super) async fn close(&self) -> io::Result<()> {
        let end = lock(&self.0.queue).total;
        let written = self.write_up_to(end).await;
        self.0.writer.lock().await.stream = None;
        written
    }
}
