//! Where requests go, and what they hold.

use std::process::Command;

use modis_tools::agent::{Client, Provider, ToolChoice};
use modis_tools::{Dialect, ToolRegistry};
use serde_json::json;

use crate::mock::{KEY, Mock, Received};
use crate::replies::{Said, answer, two_calls};
use crate::support::{Log, PROVIDERS, assert_contains, desk, spoken};

async fn sent(dialect: Dialect, configure: impl FnOnce(Provider, &str) -> Provider) -> Received {
    let mock = Mock::start([answer().response(dialect, false)]).await;
    let client = Client::new(configure(mock.provider(dialect), &mock.url));
    client.ask("Hello", &desk().0).await.unwrap();
    mock.received.all().remove(0)
}

#[tokio::test]
async fn a_base_url_may_have_a_version_or_not() {
    let cases = [
        (Dialect::OpenAiChat, "", "/v1/chat/completions"),
        (Dialect::OpenAiChat, "/v1", "/v1/chat/completions"),
        (Dialect::OpenAiChat, "/api/v1/", "/api/v1/chat/completions"),
        (Dialect::OpenAiChat, "/v1beta/openai/", "/v1beta/openai/chat/completions"),
        (
            Dialect::OpenAiChat,
            "/a%20b/chat/completions?api-version=1",
            "/a%20b/chat/completions?api-version=1",
        ),
        (Dialect::OpenAiResponses, "/", "/v1/responses"),
        (Dialect::Anthropic, "/v1", "/v1/messages"),
        (Dialect::Anthropic, "/v1/gateway/anthropic", "/v1/gateway/anthropic/v1/messages"),
        (Dialect::Gemini, "", "/v1beta/models/test-model:generateContent"),
        (Dialect::Gemini, "/v1", "/v1/models/test-model:generateContent"),
    ];
    for (dialect, path, target) in cases {
        let request = sent(dialect, |it, url| it.with_base_url(format!("{url}{path}"))).await;
        assert_eq!(request.target, target);
    }
    let odd = |_, url: &str| {
        Provider::new(Dialect::Gemini, "models/../a?b").with_base_url(url).with_api_key("")
    };
    let request = sent(Dialect::Gemini, |it, url| odd(it, url).with_streaming(true)).await;
    assert_eq!(request.target, "/v1beta/models/..%2Fa%3Fb:streamGenerateContent?alt=sse");
}

#[tokio::test]
async fn each_provider_gets_its_key_and_a_local_server_needs_none() {
    for dialect in PROVIDERS {
        let (name, value) = match dialect {
            Dialect::Gemini => ("x-goog-api-key", KEY.to_owned()),
            _ => ("authorization", format!("Bearer {KEY}")),
        };
        let headers = sent(dialect, |it, _| it.with_api_key(format!("{KEY}\n"))).await.headers;
        assert_eq!(headers[name], value);
        assert_eq!(headers.contains_key("anthropic-version"), dialect == Dialect::Anthropic);
        assert!(!sent(dialect, |it, _| it.with_api_key("")).await.headers.contains_key(name));
    }
}

/// The variables are set for a second process, since this one's tests share their environment.
#[tokio::test]
async fn the_usual_variables_are_read() {
    if std::env::var_os("MODIS_TEST_IS_CHILD").is_some() {
        for dialect in PROVIDERS {
            Client::new(Provider::new(dialect, "m"))
                .ask("Hello", &ToolRegistry::new())
                .await
                .unwrap();
        }
        return;
    }
    let mock = Mock::start(PROVIDERS.map(|dialect| answer().response(dialect, false))).await;
    let mut child = Command::new(std::env::current_exe().unwrap());
    child
        .args(["--exact", "requests::the_usual_variables_are_read"])
        .env("MODIS_TEST_IS_CHILD", "1");
    child.envs(
        ["OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"]
            .map(|it| (it, &mock.url)),
    );
    child.envs([
        ("OPENAI_API_KEY", "o"),
        ("ANTHROPIC_API_KEY", "a"),
        ("GOOGLE_API_KEY", ""),
        ("GEMINI_API_KEY", "g"),
    ]);
    let output = tokio::process::Command::from(child).output().await.unwrap();
    assert!(output.status.success(), "{output:?}");
    let key = |request: Received| {
        request.headers.get("authorization").or(request.headers.get("x-goog-api-key")).cloned()
    };
    let keys: Vec<_> = mock.received.all().into_iter().filter_map(key).collect();
    assert_eq!(keys, ["Bearer o", "Bearer o", "Bearer a", "g"]);
}

#[test]
fn bad_settings_are_named_before_anything_is_sent() {
    let local = || Provider::new(Dialect::OpenAiChat, "m").with_base_url("http://127.0.0.1");
    let keyless =
        |dialect, url: &str| Provider::new(dialect, "m").with_base_url(url).with_api_key("");
    let cases = [
        (keyless(Dialect::Anthropic, "https://api.anthropic.com"), "set ANTHROPIC_API_KEY"),
        (
            keyless(Dialect::OpenAiChat, "https://generativelanguage.googleapis.com/v1beta/openai"),
            "GEMINI_API_KEY",
        ),
        (keyless(Dialect::Mcp, "http://127.0.0.1"), "no model speaks"),
        (local().with_base_url("localhost:8080"), "must start with http://"),
        (local().with_base_url("http://me:word@127.0.0.1"), "must not hold credentials"),
        (local().with_api_key("one\ntwo"), "the API key has a character"),
        (local().with_header("a b", "c"), "the header `a` has an invalid name"),
        (local().with_field("messages", json!([])), "`messages` cannot be set"),
        (local().with_field("tools", 1), "must be a list"),
    ];
    for (provider, cause) in cases {
        assert_contains(provider.check().unwrap_err(), cause);
    }
}

#[tokio::test]
async fn extra_fields_are_added_override_ours_and_remove_them() {
    let search = json!({"type": "web_search_20250305", "name": "web_search"});
    let extra = |it: Provider, _: &str| {
        it.with_field("max_tokens", 5)
            .with_field("tools", json!([search]))
            .with_field("metadata", json!({}))
    };
    let body = sent(Dialect::Anthropic, extra).await.body;
    assert_eq!((&body["max_tokens"], &body["metadata"]), (&json!(5), &json!({})));
    assert_eq!((&body["tools"][0]["name"], &body["tools"][6]), (&json!("weather_now"), &search));

    let plain =
        |it: Provider, _: &str| it.with_streaming(true).with_field("stream_options", json!(null));
    assert_eq!(sent(Dialect::OpenAiChat, plain).await.body.get("stream_options"), None);

    let cool = |it: Provider, _: &str| {
        it.with_field("generationConfig", json!({"temperature": 0})).with_max_output_tokens(7)
    };
    let config = &sent(Dialect::Gemini, cool).await.body["generationConfig"];
    assert_eq!(config, &json!({"temperature": 0, "maxOutputTokens": 7}));
}

#[tokio::test]
async fn a_forced_choice_holds_for_the_first_turn_and_the_system_prompt_for_all() {
    let places = [
        ("/tool_choice/function/name", "/messages/0/content"),
        ("/tool_choice/name", "/instructions"),
        ("/tool_choice/name", "/system/0/text"),
        (
            "/toolConfig/functionCallingConfig/allowedFunctionNames/0",
            "/systemInstruction/parts/0/text",
        ),
    ];
    for (dialect, (choice, system)) in PROVIDERS.into_iter().zip(places) {
        let mock = Mock::start([two_calls(), answer()].map(|it| it.response(dialect, false))).await;
        let client =
            mock.client(dialect, false).with_tool_choice(ToolChoice::Tool("weather.now".into()));
        let client = client.with_system_prompt("Be \"brief\".").with_system_prompt("## Skills");
        client.ask("Weather?", &desk().0).await.unwrap();
        let bodies = mock.bodies();
        assert_eq!(
            (bodies[0].pointer(choice), bodies[1].pointer(choice)),
            (Some(&json!("weather_now")), None)
        );
        assert_eq!(bodies[1].pointer(system).unwrap(), "Be \"brief\".\n\n## Skills");
    }
}

#[tokio::test]
async fn a_model_without_a_tool_api_calls_in_its_text() {
    let call = Said { text: r#"So. <tool_call>{"name": "light"}</tool_call>"#, ..Said::default() };
    let mock = Mock::start([call, answer()].map(|it| it.response(Dialect::OpenAiChat, true))).await;
    let ((registry, log), events) = (desk(), Log::new());
    mock.client(Dialect::Text, true)
        .ask("Light!", &registry)
        .on_event(events.recorder())
        .await
        .unwrap();
    assert_eq!(
        (log.all(), spoken(&events)),
        (vec!["light".into()], format!("So.{}", answer().text))
    );
    assert_eq!(mock.bodies()[0].get("tools"), None);
    assert_contains(&mock.bodies()[0]["messages"][0], "weather_now");
}
