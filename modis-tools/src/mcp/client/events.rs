//! An event stream whose messages are mended.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::body::Bytes;
use futures_util::{StreamExt, stream};
use rmcp::transport::common::client_side_sse::BoxedSseResponse;
use serde_json::Value;
use sse_stream::{Sse, SseStream};

use super::mend::Mender;
use crate::io::net;
use crate::mcp::MAX_MESSAGE_BYTES;

/// `origin` is the request that the stream answers, if it is one's own.
pub(super) fn read(
    response: reqwest::Response,
    mender: Mender,
    origin: Option<i64>,
) -> BoxedSseResponse {
    let since_last_event = Arc::new(AtomicUsize::new(0));
    let (bytes, mut decoder) =
        (since_last_event.clone(), encoding_rs::UTF_8.new_decoder_with_bom_removal());
    let text = response.bytes_stream().map(move |chunk| {
        let chunk = chunk.map_err(|error| io::Error::other(net::describe(error)))?;
        if bytes.fetch_add(chunk.len(), Ordering::Relaxed) + chunk.len() > MAX_MESSAGE_BYTES {
            let reason = format!("an event is larger than the limit of {MAX_MESSAGE_BYTES} bytes");
            return Err(io::Error::other(reason));
        }
        let room = decoder.max_utf8_buffer_length(chunk.len()).unwrap_or_default();
        let mut text = String::with_capacity(room);
        _ = decoder.decode_to_string(&chunk, &mut text, false);
        Ok(Bytes::from(text))
    });
    let as_event = |message: Value| Sse { data: Some(message.to_string()), ..Sse::default() };
    let mend = move |event: Result<Sse, _>| match event {
        Ok(mut event) => {
            since_last_event.store(0, Ordering::Relaxed);
            let messages = match event.event.as_deref() {
                Some("endpoint") => return vec![Ok(event)],
                None | Some("" | "message" | "error") => {
                    mender.read(event.data.take().unwrap_or_default().as_bytes(), origin)
                }
                // Servers also send pings, to keep the connection open.
                Some(_) => Vec::new(),
            };
            let position = Sse { id: event.id, retry: event.retry, ..Sse::default() };
            std::iter::once(position).chain(messages.into_iter().map(as_event)).map(Ok).collect()
        }
        Err(_)
            if origin.is_some() && since_last_event.load(Ordering::Relaxed) > MAX_MESSAGE_BYTES =>
        {
            mender.too_large(b"", origin).into_iter().map(as_event).map(Ok).collect()
        }
        Err(error) => vec![Err(error)],
    };
    SseStream::from_bytes_stream(text).map(mend).flat_map(stream::iter).boxed()
}
