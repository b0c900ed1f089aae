//! Trace context, which crosses in a request's `_meta` as it does in HTTP's headers.
//!
//! `tracing` knows no trace ids, so the host's functions read and set them. Without those, a served
//! call hands the context that it came with to the MCP calls that it makes.

use std::collections::HashMap;
use std::sync::Arc;

use rmcp::model::JsonObject;
use tracing::Span;

const KEYS: [&str; 3] = ["traceparent", "tracestate", "baggage"];
/// What the W3C lets `baggage` grow to.
const MAX_VALUE_BYTES: usize = 8192;

/// What OpenTelemetry's propagators read and write.
pub(super) type Carrier = HashMap<String, String>;
pub(super) type Inject = Arc<dyn Fn(&mut Carrier) + Send + Sync>;
pub(super) type Extract = Arc<dyn Fn(&Span, &Carrier) + Send + Sync>;

tokio::task_local! {
    /// The context of the request that is being served.
    pub(super) static RECEIVED: Carrier;
}

pub(super) fn read(meta: &JsonObject) -> Carrier {
    let entry = |key: &str| {
        let value = meta.get(key)?.as_str().filter(|value| value.len() <= MAX_VALUE_BYTES)?;
        Some((key.to_owned(), value.to_owned()))
    };
    KEYS.into_iter().filter_map(entry).collect()
}

pub(super) fn write(meta: &mut JsonObject, inject: Option<&Inject>) {
    let mut carrier = RECEIVED.try_with(Carrier::clone).unwrap_or_default();
    inject.inspect(|inject| inject(&mut carrier));
    carrier.retain(|key, value| KEYS.contains(&key.as_str()) && !value.is_empty());
    meta.extend(carrier.into_iter().map(|(key, value)| (key, value.into())));
}
