//! The clouds' URLs, bodies and credentials, and the defaults of each vendor's own host.

use std::sync::atomic::{AtomicU32, Ordering};

use modis_tools::agent::{Client, Model, ModelErrorKind, Provider, Run, UnsignedRequest};
use modis_tools::{Dialect, ToolRegistry};
use serde_json::{Value, json};

use crate::faults::refusal;
use crate::mock::{Mock, Response};
use crate::replies::answer;
use crate::support::{Log, assert_contains, stored};

/// The URL, headers and body that a run would send. The hook's error keeps it from being sent.
async fn unsent(provider: Provider, run: Run) -> (String, Value, Value) {
    let seen = Log::new();
    let record = seen.recorder();
    let provider = provider.with_credentials(move |request: UnsignedRequest| {
        let body = serde_json::from_slice::<Value>(request.body()).unwrap();
        record((request.url().to_owned(), request.headers().collect::<Value>(), body));
        async { Err("no token today") }
    });
    let client = Client::new(provider).with_system_prompt("Be brief.");
    let error = client.resume(run, &ToolRegistry::new()).await.unwrap_err();
    assert_eq!(error.model_error().unwrap().kind(), ModelErrorKind::Configuration);
    assert_contains(error, "no token today");
    seen.all().remove(0)
}

async fn at(dialect: Dialect, base: &str, is_streamed: bool) -> (String, Value, Value) {
    let provider = Provider::new(dialect, "m").with_base_url(base).with_api_key("key");
    unsent(provider.with_streaming(is_streamed).with_max_output_tokens(9), Run::new("Hello")).await
}

#[tokio::test]
async fn each_cloud_gets_its_own_path() {
    use Dialect::{Anthropic, Gemini, OpenAiChat, OpenAiResponses};
    let (azure, foundry) = ("https://r.openai.azure.com", "https://r.services.ai.azure.com");
    let (vertex, mantle) =
        ("https://eu-aiplatform.googleapis.com", "https://bedrock-mantle.eu.api.aws");
    let cases = [
        (OpenAiResponses, azure, "", "/openai/v1/responses"),
        (OpenAiChat, azure, "/openai/v1/", "/openai/v1/chat/completions"),
        (
            OpenAiChat,
            azure,
            "/openai/deployments/d?api-version=1",
            "/openai/deployments/d/chat/completions?api-version=1",
        ),
        (OpenAiResponses, azure, "?api-version=1", "/openai/responses?api-version=1"),
        (Anthropic, foundry, "", "/anthropic/v1/messages"),
        (Anthropic, foundry, "/anthropic", "/anthropic/v1/messages"),
        (Gemini, vertex, "", "/v1beta1/publishers/google/models/m:streamGenerateContent?alt=sse"),
        (
            Gemini,
            vertex,
            "/v1/projects/p/locations/eu/publishers/google",
            "/v1/projects/p/locations/eu/publishers/google/models/m:streamGenerateContent?alt=sse",
        ),
        (
            Anthropic,
            vertex,
            "/projects/p/locations/eu",
            "/v1/projects/p/locations/eu/publishers/anthropic/models/m:streamRawPredict",
        ),
        (Anthropic, mantle, "", "/anthropic/v1/messages"),
        (OpenAiResponses, mantle, "/v1", "/v1/responses"),
        (Anthropic, "https://bedrock-runtime.eu.amazonaws.com", "", "/model/m/invoke"),
    ];
    for (dialect, host, given, path) in cases {
        assert_eq!(at(dialect, &format!("{host}{given}"), true).await.0, format!("{host}{path}"));
    }
}

#[tokio::test]
async fn each_cloud_gets_its_own_fields_and_headers() {
    let (_, headers, body) = at(
        Dialect::OpenAiChat,
        "https://r.openai.azure.com/openai/deployments/d?api-version=1",
        false,
    )
    .await;
    assert_eq!((&headers["api-key"], headers.get("authorization")), (&json!("key"), None));
    assert_eq!((&body["max_completion_tokens"], body.get("max_tokens")), (&json!(9), None));
    assert_eq!(
        at(Dialect::Anthropic, "https://r.services.ai.azure.com", false).await.1["x-api-key"],
        "key"
    );

    for (base, stream) in [
        ("https://aiplatform.googleapis.com/v1/projects/p/locations/global", json!(true)),
        ("https://bedrock-runtime.eu.amazonaws.com", json!(null)),
    ] {
        let (_, _, body) = at(Dialect::Anthropic, base, true).await;
        assert!(body.get("model").is_none() && body["anthropic_version"].is_string(), "{body}");
        assert_eq!(body["stream"], stream);
    }
}

#[tokio::test]
async fn credentials_are_fresh_for_each_attempt_and_stay_out_of_errors() {
    let dialect = Dialect::OpenAiChat;
    let echo = Response::json(401, &json!({"error": {"message": "token-number-2 has expired"}}));
    let (mock, count) = (Mock::start([refusal(dialect, 503), echo]).await, AtomicU32::new(1));
    let provider = mock.provider(dialect).with_credentials(move |_| {
        let token = format!("Bearer token-number-{}", count.fetch_add(1, Ordering::Relaxed));
        async { Ok::<_, String>(vec![("authorization".to_owned(), token)]) }
    });
    let error = Client::new(provider).ask("Hello", &ToolRegistry::new()).await.unwrap_err();
    assert_contains(error, "[redacted] has expired");
    let sent: Vec<_> =
        mock.received.all().iter().map(|it| it.headers["authorization"].clone()).collect();
    assert_eq!(sent, ["Bearer token-number-1", "Bearer token-number-2"]);
}

#[tokio::test]
async fn the_defaults_cache_leave_room_to_think_and_store_nothing() {
    let claude = || Provider::new(Dialect::Anthropic, "m").with_streaming(true);
    let (_, _, body) = unsent(claude(), Run::new("Hello")).await;
    let mark = json!({"type": "ephemeral"});
    assert_eq!((&body["cache_control"], &body["system"][0]["cache_control"]), (&mark, &mark));
    assert_eq!(body["max_tokens"], 32_000);
    let (_, _, body) =
        unsent(claude().with_field("cache_control", json!(null)), Run::new("Hello")).await;
    assert!(!body.to_string().contains("cache_control"));

    let openai = Provider::for_model("m").with_base_url("https://api.openai.com/v1");
    let (url, _, body) = unsent(openai, Run::new("Hello")).await;
    assert_eq!(
        (url.as_str(), &body["store"]),
        ("https://api.openai.com/v1/responses", &json!(false))
    );
    assert_eq!(
        Provider::for_model("m").with_base_url("http://127.0.0.1").dialect(),
        Dialect::OpenAiChat
    );
}

#[tokio::test]
async fn without_an_explicit_dialect_a_stored_conversation_goes_on_in_its_own() {
    let mock = Mock::start([answer().response(Dialect::OpenAiChat, false)]).await;
    let run =
        mock.client(Dialect::OpenAiChat, false).ask("Hello", &ToolRegistry::new()).await.unwrap();
    let openai = Provider::for_model("m").with_base_url("https://api.openai.com");
    let (url, ..) = unsent(openai, stored(&run).follow_up("And?")).await;
    assert_eq!(url, "https://api.openai.com/v1/chat/completions");
    assert!(!Provider::for_model("m").with_api_key("for-openai").speaks(Dialect::Anthropic));
}
