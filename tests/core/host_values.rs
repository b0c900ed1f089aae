//! `#[arg(from_session)]`, and who a resumed call runs as.

use modis_tools::{Answer, AnyTool, CallStatus, Pending, Session, Tool, ToolCall, ToolRegistry};
use modis_tools::{ToolResult, tool};
use serde_json::json;

use crate::holding;

struct User(&'static str);
struct Locale(&'static str);

/// Say who is calling.
#[tool]
fn whoami(
    #[arg(from_session)] user: &User,
    #[arg(from_session)] locale: Option<&Locale>,
    #[arg(default = "")] suffix: &str,
) -> String {
    format!("{}{}{suffix}", user.0, locale.map_or("", |locale| locale.0))
}

/// Say who is calling, on the caller's task.
#[tool]
async fn whoami_in_place(#[arg(from_session)] user: &User) -> &'static str {
    user.0
}

fn session_of(name: &'static str) -> Session {
    let session = Session::new();
    session.insert(User(name));
    session
}

async fn call_in(registry: &ToolRegistry, session: &Session, arguments: &str) -> ToolResult {
    let call = ToolCall::new("1", registry.names()[0], arguments);
    registry.execute_tool_call_with(&call, session).await
}

fn asking() -> ToolRegistry {
    holding(AnyTool::new(WhoamiTool).with_approval(true))
}

async fn stored_in(registry: &ToolRegistry, session: &Session) -> Pending {
    let result = call_in(registry, session, "{}").await;
    serde_json::from_value(json!(result.pending().unwrap())).unwrap()
}

#[track_caller]
fn assert_unstarted(result: &ToolResult, words: &str) {
    assert_eq!(result.status(), CallStatus::NotStarted, "{}", result.content());
    assert!(result.content().contains(words), "{}", result.content());
}

#[tokio::test]
async fn a_host_value_comes_from_the_session_and_never_from_the_model() {
    let properties = &WhoamiTool.definition().parameters()["properties"];
    assert_eq!(properties.as_object().unwrap().keys().collect::<Vec<_>>(), ["suffix"]);

    let (registry, session) = (holding(WhoamiTool), session_of("a"));
    assert_eq!(call_in(&registry, &session, r#"{"suffix":"!"}"#).await.content(), "a!");
    assert_unstarted(&call_in(&registry, &session, r#"{"user":"b"}"#).await, "user");
    session.insert(Locale("-fr"));
    assert_eq!(call_in(&registry, &session, "{}").await.content(), "a-fr");
    assert_eq!(call_in(&holding(WhoamiInPlaceTool), &session, "{}").await.content(), "a");
}

#[tokio::test]
async fn without_the_value_the_tool_does_not_start_and_nobody_is_asked() {
    for registry in [holding(WhoamiTool), holding(WhoamiInPlaceTool), asking()] {
        assert_unstarted(&call_in(&registry, &Session::new(), "{}").await, "no `User`");
    }
}

#[tokio::test]
async fn a_call_resumes_as_its_own_user_even_after_its_session_is_dropped() {
    let registry = asking();
    registry.session().insert(User("service"));
    let asked = call_in(&registry, &session_of("a"), "{}").await;
    assert_eq!(registry.resume(asked.pending().unwrap(), Answer::accept()).await.content(), "a");
}

#[tokio::test]
async fn a_stored_call_runs_neither_as_nobody_nor_as_the_registrys_user() {
    let (registry, session) = (asking(), session_of("a"));
    session.insert(Locale("-fr"));
    let pending = stored_in(&registry, &session).await;
    registry.session().insert(User("service"));
    registry.session().insert(Locale("-en"));

    assert_unstarted(&registry.resume(&pending, Answer::accept()).await, "not resumed");
    for unfit in [Session::new(), registry.session().fork(), session_of("a")] {
        let result = registry.resume_with(&pending, Answer::accept(), &unfit).await;
        assert_unstarted(&result, "with a `Locale`");
    }
    let again = session_of("a");
    again.insert(Locale("-de"));
    assert_eq!(registry.resume_with(&pending, Answer::accept(), &again).await.content(), "a-de");
}

#[tokio::test]
async fn a_stored_call_of_the_default_session_needs_its_values_again() {
    let (before, after) = (asking(), asking());
    before.session().insert(User("a"));
    let pending = stored_in(&before, before.session()).await;
    assert_unstarted(&after.resume(&pending, Answer::accept()).await, "with a `User`");
    after.session().insert(User("a"));
    assert_eq!(after.resume(&pending, Answer::accept()).await.content(), "a");
}

#[tokio::test]
async fn a_call_with_an_owner_resumes_for_that_owner_alone() {
    let owned_by = |name| {
        let session = session_of(name);
        session.set_owner(name);
        session
    };
    let registry = asking();
    let pending = stored_in(&registry, &owned_by("a").fork()).await;
    assert_eq!(pending.owner(), Some("a"));
    for other in [owned_by("b"), session_of("b")] {
        other.answer(&pending, Answer::accept());
        assert_unstarted(&call_in(&registry, &other, "{}").await, "another owner");
    }
    assert_eq!(
        registry.resume_with(&pending, Answer::accept(), &owned_by("a")).await.content(),
        "a"
    );
}

#[tokio::test]
async fn the_rest_of_a_batch_does_not_run_as_somebody_else() {
    let (mut registry, own, other) = (asking(), session_of("a"), session_of("b"));
    registry.register(WhoamiInPlaceTool).unwrap();
    own.set_owner("a");
    let pending = stored_in(&registry, &own).await;
    let calls = [pending.call().clone(), ToolCall::new("2", "whoami_in_place", "{}")];
    other.answer(&pending, Answer::accept());
    for result in registry.execute_tool_calls_with(&calls, &other).await {
        assert_unstarted(&result, "another owner");
    }
    own.answer(&pending, Answer::accept());
    assert_eq!(registry.execute_tool_calls_with(&calls, &own).await[1].content(), "a");
}

#[cfg(feature = "agent")]
#[tokio::test]
async fn a_stored_run_is_handed_back_until_it_has_its_users_session() {
    use modis_tools::agent::{Client, Run, RunErrorKind, ScriptedModel};

    let client = Client::new(ScriptedModel::new().calls("whoami", json!({})).says("Done."));
    let registry = asking();
    let run = client.ask("Who am I?", &registry).with_session(&session_of("a")).await.unwrap();
    let mut run: Run = serde_json::from_value(json!(run)).unwrap();
    let request = run.requests()[0].id().to_owned();
    run.answer(&request, Answer::accept()).unwrap();

    registry.session().insert(User("service"));
    let error = client.resume(run, &registry).await.unwrap_err();
    assert_eq!(error.kind(), RunErrorKind::Setup);
    assert!(error.to_string().contains("with a `User`"), "{error}");
    let run = client.resume(error.into_run(), &registry).with_session(&session_of("a")).await;
    assert_eq!(run.unwrap().results()[0].content(), "a");
}
