//! The spans, as the real OpenTelemetry SDK exports them.
//!
//! They have a program of their own, since any subscriber takes every call off the plain path.

mod agents;
#[cfg(feature = "mcp")]
mod mcp;
mod tools;

use std::sync::LazyLock;

use opentelemetry::trace::TracerProvider;
use opentelemetry_sdk::trace::{InMemorySpanExporter, SdkTracerProvider, SpanData};
use tracing::Instrument;
use tracing_subscriber::prelude::*;

/// Global, because tracing caches for all threads whether anyone listens.
static EXPORTER: LazyLock<InMemorySpanExporter> = LazyLock::new(|| {
    let exporter = InMemorySpanExporter::default();
    let provider = SdkTracerProvider::builder().with_simple_exporter(exporter.clone()).build();
    let layer = tracing_opentelemetry::layer().with_tracer(provider.tracer("tests"));
    let ours = tracing_subscriber::filter::Targets::new()
        .with_targets([("modis_tools", tracing::Level::INFO), ("otel", tracing::Level::INFO)]);
    tracing_subscriber::registry().with(layer).with(ours).init();
    exporter
});

/// The spans of `work` in the order of their ending, without the root, which is called `name`.
async fn spans_of(name: &str, work: impl Future<Output: Sized>) -> Vec<SpanData> {
    let exporter = &*EXPORTER;
    drop(work.instrument(tracing::info_span!("test", otel.name = name)).await);
    let mut spans = exporter.get_finished_spans().unwrap();
    let root = spans.remove(spans.iter().position(|span| span.name == name).unwrap());
    spans.retain(|span| span.span_context.trace_id() == root.span_context.trace_id());
    spans
}

fn attribute(span: &SpanData, key: &str) -> Option<String> {
    let found = span.attributes.iter().find(|attribute| attribute.key.as_str() == key);
    found.map(|attribute| attribute.value.to_string())
}

#[track_caller]
fn assert_attributes(span: &SpanData, expected: &[(&str, &str)]) {
    for (key, value) in expected {
        assert_eq!(attribute(span, key).as_deref(), Some(*value), "{key} of {span:#?}");
    }
}
