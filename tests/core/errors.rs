//! What a failure says, and what it keeps to itself.

use modis_tools::{CallStatus, ErrorKind, Request, ToolContext, ToolError, tool};

use crate::{holding, run};

/// Fail as a driver does.
#[tool]
fn connect(url: &str, panics: bool) -> anyhow::Result<()> {
    assert!(!panics, "cannot reach {url}");
    Err(anyhow::anyhow!("cannot reach {url}").context("no database"))
}

#[test]
fn credentials_in_a_url_never_reach_the_model() {
    for (url, shown) in [
        ("postgres://app:hunter2@db/x", "postgres://app:[redacted]@db/x"),
        ("redis://:hunter2@cache:6379", "redis://:[redacted]@cache:6379"),
        ("amqp://app:hun@ter2@mq/a@b", "amqp://app:[redacted]@mq/a@b"),
        ("mysql://app:hun/ter#2@db/x", "mysql://app:[redacted]@db/x"),
        ("smtp://me@example.com:hunter2@mail", "smtp://me@example.com:[redacted]@mail"),
        ("https://ghp_0123456789abcdefghij@host/r", "https://[redacted]@host/r"),
        ("(https://host/v1?q=é&key=hunter2)", "(https://host/v1?q=é&key=[redacted])"),
        ("jdbc:x://db;Password=hunter2;a=b", "jdbc:x://db;Password=[redacted];a=b"),
        ("a://u:hunter2@x,b://u:hunter2@y z", "a://u:[redacted]@x,b://u:[redacted]@y z"),
    ] {
        for panics in [false, true] {
            let result =
                run(&holding(ConnectTool), serde_json::json!({ "url": url, "panics": panics }));
            assert!(result.content().ends_with(shown), "{}", result.content());
            assert!(result.error().unwrap().message().ends_with(shown));
        }
    }
}

#[test]
fn other_urls_stay_as_they_are() {
    for url in [
        "https://host:8080/@scope/x?mail=a@b&monkey=1",
        "http://[::1]:80/a@b",
        "ssh://git@host:22/repo",
        "https://host/a:b@c and me@example.com",
        "://",
    ] {
        assert_eq!(ToolError::from(url).to_string(), url);
    }
}

#[test]
fn a_suspension_keeps_its_kind_as_an_error() {
    let suspended = ToolContext::default().ask(Request::approval("Sure?")).unwrap_err();
    assert_eq!(ToolError::from(suspended).kind(), &ErrorKind::Suspended);
    assert_eq!(CallStatus::NotStarted.to_string(), "not_started");
}

#[cfg(feature = "web")]
#[test]
fn a_web_error_keeps_its_kind_and_status_under_any_wrapper() {
    use modis_tools::web::{WebError, WebErrorKind};

    let error = WebError::new(WebErrorKind::PageHttp, "Gone.").with_status(410);
    for error in [ToolError::from(error.clone()), ToolError::from(anyhow::Error::from(error))] {
        assert_eq!((error.kind().as_str(), &*error.to_string()), ("page_http", "Gone."));
        let result =
            modis_tools::ToolResult::new(&modis_tools::ToolCall::new("1", "t", ""), Err(error));
        assert_eq!(result.metadata()["status"], 410);
    }
}
