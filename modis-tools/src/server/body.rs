//! Reading a request's JSON within limits on its size, on its time, and on the memory of the process.
//!
//! Parsed JSON takes up to a hundred times its text, so a body is weighed before it is parsed.

use std::time::Duration;

use axum::body::Body;
use futures_util::StreamExt;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::timeout;

const ARRIVAL: Duration = Duration::from_secs(30);
/// How long a request that has arrived waits for the memory to parse it.
const TURN: Duration = Duration::from_secs(10);

/// The bytes that all servers of the process hold as they came, and by estimate once they are parsed.
const MAX_RECEIVED: usize = 128 << 20;
const MAX_PARSED: usize = 384 << 20;
static RECEIVED: Semaphore = Semaphore::const_new(MAX_RECEIVED);
static PARSED: Semaphore = Semaphore::const_new(MAX_PARSED);

/// Less than this is not counted, so that large requests never keep a cancellation out.
const SMALL: usize = 64 << 10;
/// What parsing costs, with the copies that are made on the way to a tool.
const COST_OF_A_BYTE: usize = 4;
const COST_OF_A_VALUE: usize = 400;

/// A request that is longer than arguments are by default may hold only this many values. Long
/// strings are cheap to parse, and then the model is told of the registry's limit.
const LONG: usize = (4 << 20) + SMALL;
const MAX_VALUES_IF_LONG: usize = 250_000;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("a request must be at most {0} bytes, and arrive whole within {ARRIVAL:?}")]
    Unread(usize),
    #[error("a request of over {LONG} bytes may hold at most {MAX_VALUES_IF_LONG} JSON values")]
    TooManyValues,
    #[error("the server is working on too many large requests")]
    Busy,
}

/// A request's part of the process's memory, to be kept until it has been answered.
pub(crate) struct Share {
    _received: Vec<SemaphorePermit<'static>>,
    _parsed: Option<SemaphorePermit<'static>>,
}

pub(crate) async fn read(body: Body, max_bytes: usize) -> Result<(Vec<u8>, Share), Refusal> {
    let mut chunks = body.into_data_stream();
    let receiving = async {
        let (mut kept, mut length) = (Ok((Vec::new(), Vec::new())), 0);
        // What is refused is still read, up to a point: many clients hear no answer while they send.
        while length <= 4 * max_bytes
            && let Some(chunk) = chunks.next().await
        {
            let chunk = chunk.map_err(|_| Refusal::Unread(max_bytes))?;
            length += chunk.len();
            if length > max_bytes {
                kept = Err(Refusal::Unread(max_bytes));
            } else if let Ok((bytes, permits)) = &mut kept {
                bytes.extend_from_slice(&chunk);
                match (length > SMALL).then(|| RECEIVED.try_acquire_many(chunk.len() as u32)) {
                    Some(Err(_)) => kept = Err(Refusal::Busy),
                    permit => permits.extend(permit.and_then(Result::ok)),
                }
            }
        }
        kept
    };
    let (bytes, received) =
        timeout(ARRIVAL, receiving).await.map_err(|_| Refusal::Unread(max_bytes))??;
    let parsed = match weigh(&bytes)? {
        ..=SMALL => None,
        cost => {
            // The heaviest leave room for ordinary ones, and for no second of their kind.
            let turn = timeout(TURN, PARSED.acquire_many(cost.min(MAX_PARSED / 4 * 3) as u32));
            Some(turn.await.ok().and_then(Result::ok).ok_or(Refusal::Busy)?)
        }
    };
    Ok((bytes, Share { _received: received, _parsed: parsed }))
}

/// About how many bytes this JSON takes once it is parsed, unless it is too much to try.
fn weigh(json: &[u8]) -> Result<usize, Refusal> {
    let (mut values, mut is_text, mut is_escaped) = (0, false, false);
    for byte in json {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' => is_escaped = is_text,
            b'"' => is_text = !is_text,
            b',' | b'[' | b'{' if !is_text => values += 1,
            _ => {}
        }
    }
    match json.len() > LONG && values > MAX_VALUES_IF_LONG {
        true => Err(Refusal::TooManyValues),
        false => Ok(json.len() * COST_OF_A_BYTE + values * COST_OF_A_VALUE),
    }
}

/// Refuses a message that came some other way, if it is too much to parse.
#[cfg(feature = "mcp")]
pub(crate) fn check(json: &[u8]) -> Result<(), Refusal> {
    if json.len() > LONG { weigh(json).map(drop) } else { Ok(()) }
}

/// Puts these limits before routes that read their own bodies.
#[cfg(feature = "mcp")]
pub(crate) fn bounded<S: Clone + Send + Sync + 'static>(
    router: axum::Router<S>,
    max_bytes: usize,
) -> axum::Router<S> {
    use axum::extract::Request;
    use axum::http::{StatusCode, header};
    use axum::middleware::{Next, from_fn};
    use axum::response::IntoResponse;

    router.route_layer(from_fn(move |request: Request, next: Next| async move {
        let (head, body) = request.into_parts();
        match read(body, max_bytes).await {
            Ok((bytes, _share)) => next.run(Request::from_parts(head, bytes.into())).await,
            Err(refusal @ Refusal::Busy) => {
                let later = [(header::RETRY_AFTER, "1")];
                (StatusCode::SERVICE_UNAVAILABLE, later, refusal.to_string()).into_response()
            }
            Err(refusal) => (StatusCode::PAYLOAD_TOO_LARGE, refusal.to_string()).into_response(),
        }
    }))
}
