//! Conversations that outgrow the window, or hold something that the provider turns down.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use modis_tools::agent::{Budget, Client, Event, Run, ScriptedModel, Status};
use modis_tools::{ContentPart, Dialect, ToolOutput, ToolRegistry, tool};
use serde_json::{Value, json};

use crate::mock::{Mock, Response};
use crate::replies::{SIGNATURE, Said, answer};
use crate::support::{Log, PROVIDERS, assert_contains, contents, stored};

/// Read a page.
#[tool(read_only)]
async fn page(number: usize, lines: usize) -> String {
    (0..lines).map(|line| format!("page {number} line {line:04} ø\n")).collect()
}

/// Take a photograph.
#[tool(read_only)]
async fn photo() -> ToolOutput {
    ToolOutput::text("taken").with_part(picture())
}

pub(crate) fn picture() -> ContentPart {
    ContentPart::from_base64("image/png", "UElDVFVSRQ==")
}

pub(crate) fn library() -> ToolRegistry {
    let mut registry = ToolRegistry::new();
    registry.register(PageTool).unwrap();
    registry.register(PhotoTool).unwrap();
    registry
}

fn calling(name: &'static str, arguments: Value) -> Said {
    Said { calls: vec![("call_x", name, arguments.to_string().leak())], ..Said::default() }
}

fn refusal(message: &str) -> Response {
    Response::json(400, &json!({"error": {"type": "invalid_request_error", "message": message}}))
}

fn too_long() -> Response {
    refusal("This model's maximum context length is exceeded.")
}

fn size(body: &Value) -> usize {
    body.to_string().len()
}

fn has(body: &Value, text: &str) -> bool {
    body.to_string().contains(text)
}

fn is_for_summary(body: &Value) -> bool {
    has(body, "Summarise this conversation")
}

/// A model that takes `limit` bytes, and reads so many pages of 100 lines before it answers.
async fn reader(dialect: Dialect, pages: usize, limit: usize) -> Mock {
    let read = AtomicUsize::new(0);
    Mock::answering(move |body| {
        let said = match read.load(SeqCst) {
            _ if size(body) > limit => return too_long(),
            _ if is_for_summary(body) => Said { text: "Pages were read.", ..Said::default() },
            number if number < pages => {
                read.fetch_add(1, SeqCst);
                calling("page", json!({"number": number, "lines": 100}))
            }
            _ => answer(),
        };
        said.response(dialect, false)
    })
    .await
}

fn patient(client: Client) -> Client {
    client.with_budget(Budget::new().with_max_turns(1_000))
}

/// The requests of a run that needs handles and summaries, and then of a follow-up with a file.
pub(crate) async fn trimmed_requests(dialect: Dialect) -> Vec<Value> {
    let mock = reader(dialect, 30, 9_000).await;
    let client = patient(mock.client(dialect, false)).with_system_prompt("Be brief.");
    let run = client.ask("Read on.", &library()).with_file(picture()).await.unwrap();
    client.resume(run.follow_up("And?").with_file(picture()), &library()).await.unwrap();
    mock.bodies()
}

#[tokio::test]
async fn a_run_outlives_a_window_that_it_learns_from_a_refusal() {
    for dialect in PROVIDERS {
        let (mock, events) = (reader(dialect, 40, 60_000).await, Log::new());
        let ask = patient(mock.client(dialect, false)).ask("Read on.", &library());
        let run = ask.on_event(events.recorder()).await.unwrap();
        assert_eq!((run.status(), run.turns()), (Status::Done, 41), "{dialect}");

        let bodies = mock.bodies();
        let refused = bodies.iter().filter(|body| size(body) > 60_000).count();
        assert!(refused <= 2 && !bodies.iter().any(is_for_summary), "{dialect}: {refused}");
        let last = bodies.last().unwrap();
        assert!(
            has(last, "Read on.") && has(last, "page 39 line 0099") && !has(last, "page 0 line")
        );
        assert!(has(last, "recall_result") && !has(&bodies[0], "recall_result"));
        assert!(has(&json!(stored(&run).messages()), "page 0 line 0099"), "the record is whole");
        assert!(events.all().iter().any(|event| matches!(event, Event::Trimmed { .. })));
    }
}

#[tokio::test]
async fn with_a_stated_window_nothing_is_refused_and_most_requests_extend_the_last() {
    let (dialect, limit) = (Dialect::OpenAiChat, 80_000);
    let mock = reader(dialect, 60, limit).await;
    let client = Client::new(mock.provider(dialect).with_context_window(limit as u64 / 4));
    patient(client).ask("Read on.", &library()).await.unwrap();
    let histories: Vec<_> =
        mock.bodies().iter().map(|it| it["messages"].as_array().unwrap().clone()).collect();
    assert_eq!(histories.len(), 61);
    let rewritten = histories.windows(2).filter(|pair| !pair[1].starts_with(&pair[0])).count();
    assert!((1..=6).contains(&rewritten), "{rewritten}");
}

#[tokio::test]
async fn a_cleared_result_is_read_again_in_another_process() {
    for dialect in PROVIDERS.into_iter().filter(|it| *it != Dialect::Anthropic) {
        let mock = reader(dialect, 12, 20_000).await;
        let run = patient(mock.client(dialect, false)).ask("Read on.", &library()).await.unwrap();
        let last = mock.bodies().pop().unwrap().to_string();
        let handle = last.split("reads them: handle ").nth(1).unwrap().split(']').next().unwrap();
        let script = [
            calling("recall_result", json!({"handle": handle})),
            calling("recall_result", json!({"handle": "r0_0"})),
            calling("recall_result", json!({"handle": handle, "offset": 99_999})),
            answer(),
        ];
        let mock = Mock::start(script.map(|it| it.response(dialect, false))).await;
        let next = stored(&run).follow_up("What was on the first page?");
        let next = mock.client(dialect, false).resume(next, &library()).await.unwrap();
        assert_eq!(contents(&next)[0], contents(&run)[0]);
        assert_contains(contents(&next)[1], "No result has that handle");
        assert_contains(contents(&next)[2], "That result has only");
    }
}

#[tokio::test]
async fn turns_are_summarised_when_handles_are_not_enough() {
    for dialect in PROVIDERS {
        let bodies = trimmed_requests(dialect).await;
        let summaries = bodies.iter().filter(|body| is_for_summary(body)).count();
        assert!((1..=10).contains(&summaries), "{dialect}: {summaries}");
        let last = bodies.last().unwrap();
        assert!(["Read on.", "Pages were read.", "And?"].iter().all(|it| has(last, it)), "{last}");
    }
}

#[tokio::test]
async fn a_chat_without_tools_goes_on_through_many_windows() {
    let dialect = Dialect::OpenAiChat;
    let mock = reader(dialect, 0, 6_000).await;
    let (client, none) = (mock.client(dialect, false), ToolRegistry::new());
    let mut run = client.ask("My name is Ada.", &none).await.unwrap();
    for number in 0..60 {
        let prompt = format!("Question {number}. {}", "More words. ".repeat(50));
        run = client.resume(stored(&run).follow_up(prompt), &none).await.unwrap();
    }
    let last = mock.bodies().pop().unwrap();
    assert!(has(&last, r"My name is Ada.\n\n[You replied here.]"), "{last}");
    assert!(
        last.to_string().rsplit("[You replied here.]").next().unwrap().contains("Question 59.")
    );
    let roles: Vec<_> = last["messages"].as_array().unwrap().iter().map(|it| &it["role"]).collect();
    assert!(roles.windows(2).all(|pair| pair[0] != pair[1]), "{roles:?}");
    assert_eq!(run.messages().len(), 122);
}

#[tokio::test]
async fn a_summary_that_is_turned_down_does_not_end_the_conversation() {
    let dialect = Dialect::OpenAiChat;
    let mock = Mock::answering(move |body| match body {
        _ if is_for_summary(body) => refusal("The prompt was filtered."),
        _ if size(body) > 3_000 => too_long(),
        _ => answer().response(dialect, false),
    })
    .await;
    let (client, none) = (mock.client(dialect, false), ToolRegistry::new());
    let mut run = client.ask("Hello", &none).await.unwrap();
    for _ in 0..20 {
        run = client.resume(run.follow_up("More words. ".repeat(30)), &none).await.unwrap();
    }
    assert!(mock.bodies().iter().any(is_for_summary));
}

#[tokio::test]
async fn one_result_larger_than_the_window_is_shown_in_part() {
    for dialect in PROVIDERS {
        let mock = Mock::answering(move |body| match body {
            _ if size(body) > 8_000 => too_long(),
            _ if has(body, "page 7") => answer().response(dialect, false),
            _ => calling("page", json!({"number": 7, "lines": 2_000})).response(dialect, false),
        })
        .await;
        mock.client(dialect, false).ask("Read.", &library()).await.unwrap();
        let last = mock.bodies().pop().unwrap();
        assert!(has(&last, "page 7 line 0050") && has(&last, "recall_result reads on"), "{last}");
    }
}

#[tokio::test]
async fn a_prompt_that_can_never_be_sent_fails_only_its_own_turn() {
    for dialect in PROVIDERS {
        let mock = reader(dialect, 2, 20_000).await;
        let (client, registry) = (mock.client(dialect, false), library());
        let run = client.ask("Read on.", &registry).await.unwrap();
        let error = client.resume(run.follow_up("x".repeat(90_000)), &registry).await.unwrap_err();
        assert_contains(&error, "maximum context length");

        let run = client.resume(stored(error.run()).follow_up("Sorry."), &registry).await.unwrap();
        let last = mock.bodies().pop().unwrap();
        assert!(has(&last, "page 0 line 0099") && !has(&last, "xxx"), "the history lost nothing");
        assert!(has(&json!(run.messages()), "xxx") && !mock.bodies().iter().any(is_for_summary));
    }
}

#[tokio::test]
async fn each_servers_way_to_say_too_long_is_understood() {
    let said = |message: &str| json!({"error": {"message": message}});
    let refusals = [
        (400, json!({"error": {"message": "No.", "code": "context_length_exceeded"}})),
        (
            400,
            json!({"error": {"message": "No.", "code": 400, "type": "exceed_context_size_error"}}),
        ),
        (400, said("prompt is too long: 210000 tokens > 200000 maximum")),
        (400, said("The input token count (9) exceeds the maximum number of tokens allowed (8).")),
        (400, said("Please reduce the length of the messages or completion.")),
        (400, json!({"message": "Input is too long for requested model."})),
        (
            400,
            json!({"error": {"message": "Provider returned error", "metadata": {"raw": "maximum context length"}}}),
        ),
        (200, said("Your input exceeds the context window of this model.")),
        (413, json!("Request Entity Too Large")),
    ];
    for (status, body) in refusals {
        let dialect = Dialect::OpenAiChat;
        let call = calling("page", json!({"number": 1, "lines": 500})).response(dialect, false);
        let script = [call, Response::json(status, &body), answer().response(dialect, false)];
        let mock = Mock::start(script).await;
        mock.client(dialect, false).ask("Read.", &library()).await.unwrap();
        assert!(size(&mock.bodies()[2]) < size(&mock.bodies()[1]), "{body}");
    }
}

#[tokio::test]
async fn an_image_that_is_refused_is_left_out_of_a_result_and_fails_a_prompt() {
    for dialect in PROVIDERS {
        let mock = Mock::answering(move |body| match body {
            _ if has(body, "UElDVFVSRQ") => refusal("content must be a string"),
            _ if has(body, "taken") => answer().response(dialect, false),
            _ => calling("photo", json!({})).response(dialect, false),
        })
        .await;
        let (client, registry) = (mock.client(dialect, false), library());
        let run = client.ask("Look.", &registry).await.unwrap();
        assert_contains(mock.bodies().pop().unwrap(), "cannot be shown");
        assert_eq!(run.files().count(), 1);

        let shown = run.follow_up("What is this?").with_file(picture());
        let error = client.resume(stored(&shown), &registry).await.unwrap_err();
        client.resume(error.into_run().follow_up("Never mind."), &registry).await.unwrap();
        assert!(!has(&mock.bodies().pop().unwrap(), "What is this?"));
    }
}

#[tokio::test]
async fn a_result_that_a_filter_turns_down_is_withheld_from_the_next_prompt_on() {
    let dialect = Dialect::OpenAiChat;
    let mock = Mock::answering(move |body| match body {
        _ if has(body, "page 13 line") => refusal("The prompt was filtered."),
        _ if has(body, "Go on.") => answer().response(dialect, false),
        _ => calling("page", json!({"number": 13, "lines": 1})).response(dialect, false),
    })
    .await;
    let (client, registry) = (mock.client(dialect, false), library());
    let failed = client.ask("Read.", &registry).await.unwrap_err().into_run();
    let run = client.resume(stored(&failed).follow_up("Go on."), &registry).await.unwrap();
    assert_eq!(run.status(), Status::Done);
}

#[tokio::test]
async fn a_prompt_that_got_no_answer_is_not_left_standing() {
    let model = ScriptedModel::new().fails("down").says("Paid.");
    let (client, none) = (Client::new(model.clone()), ToolRegistry::new());
    let failed = client.ask("Pay Ann 10.", &none).await.unwrap_err().into_run();
    // A run of the last release does not say that it failed.
    let mut older = json!(failed);
    older.as_object_mut().unwrap().remove("setback").unwrap();
    let unsendable =
        Run::new("Pay Ann 10.").with_file(ContentPart::from_bytes("application/zip", [0xFF, 0]));
    let unsent = client.resume(unsendable, &none).await.unwrap_err();
    assert_contains(&unsent, "(application/zip) cannot be sent");

    for failed in [failed, serde_json::from_value(older).unwrap(), unsent.into_run()] {
        let client = Client::new(model.clone().says("Paid."));
        client.resume(failed.follow_up("Pay Ann 10."), &none).await.unwrap();
        let sent = model.requests().pop().unwrap();
        assert_eq!(sent["messages"], json!([{"role": "user", "content": "Pay Ann 10."}]));
    }
}

#[tokio::test]
async fn reasoning_that_a_changed_prompt_has_invalidated_is_dropped() {
    let cases = [
        (Dialect::Anthropic, "Invalid `signature` in `thinking` block."),
        (Dialect::OpenAiResponses, "Item with id 'rs_1' not found. Items are not persisted."),
    ];
    for (dialect, message) in cases {
        let mock =
            Mock::answering(move |body| match has(body, "Second.") && has(body, SIGNATURE) {
                true => refusal(message),
                false => answer().response(dialect, false),
            })
            .await;
        let (client, none) =
            (|prompt| mock.client(dialect, false).with_system_prompt(prompt), ToolRegistry::new());
        let run = client("First.").ask("Hello", &none).await.unwrap();
        let run = client("Second.").resume(run.follow_up("And?"), &none).await.unwrap();
        assert!(has(&mock.bodies()[2], answer().text) && has(&json!(run.messages()[1]), SIGNATURE));
    }
}

/// A Claude that clears results when it is asked to, or that does not know the field.
pub(crate) async fn claude_that_clears(is_offered: bool) -> Mock {
    let (dialect, read) = (Dialect::Anthropic, AtomicUsize::new(0));
    let mock = Mock::answering(move |body| match body.get("context_management") {
        Some(_) if !is_offered => refusal("context_management: Extra inputs are not permitted"),
        None if size(body) > 20_000 => refusal("prompt is too long"),
        _ => match read.fetch_add(1, SeqCst) {
            number @ ..12 => calling("page", json!({"number": number, "lines": 100})),
            _ => answer(),
        }
        .response(dialect, false),
    })
    .await;
    let provider = mock.provider(dialect).with_header("anthropic-beta", "own-feature");
    Client::new(provider).ask("Read on.", &library()).await.unwrap();
    mock
}

#[tokio::test]
async fn a_server_that_can_clear_results_does_so_and_the_thinking_stays() {
    let last = claude_that_clears(true).await.received.all().pop().unwrap();
    assert_eq!(last.headers["anthropic-beta"], "own-feature,context-management-2025-06-27");
    assert!(has(&last.body, "page 0 line") && has(&last.body, SIGNATURE));

    let last = claude_that_clears(false).await.received.all().pop().unwrap();
    assert_eq!(last.headers["anthropic-beta"], "own-feature");
    assert!(!has(&last.body, "page 0 line") && has(&last.body, "page 11 line"));
}
