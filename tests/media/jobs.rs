//! Queued jobs: started once, not lost to a failed poll, and cancelled when nobody waits.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use modis_tools::media::{MediaErrorKind, TransportResponse};
use serde_json::json;
use tokio::sync::mpsc;

use crate::support::{MP3, Mock, done, media, ok, queue, queued, reply, running, status};

#[tokio::test]
async fn failed_polls_are_reported_and_the_job_goes_on() {
    let mock = queue(|poll| match poll {
        0 => running(),
        1 => status(503, json!("busy")),
        2 => reply(200, ("content-type", "text/html"), "<html>"),
        3 | 4 => status(404, json!("not yet")),
        _ => done(),
    })
    .await;
    let heard = Arc::new(Mutex::new(Vec::new()));
    let log = heard.clone();
    let media = media(&mock.url, queued()).on_progress(move |poll| {
        assert_eq!((poll.verb(), poll.job_id()), ("video", "7"));
        log.lock().unwrap().push(poll.error().unwrap_or(poll.status()).to_owned());
    });
    let result = media.video("x").await.unwrap();
    assert_eq!((result.job_id(), result.status()), (Some("7"), "ok"));
    assert_eq!(result.files()[0].mime_type(), "video/webm");
    let (busy, missing) = ("HTTP 503: \"busy\"", "HTTP 404: \"not yet\"");
    let expected = ["running", busy, "response is not JSON: <html>", missing, missing, "ok"];
    assert_eq!(*heard.lock().unwrap(), expected);
    assert_eq!(mock.lines().iter().filter(|line| line.starts_with("POST")).count(), 1);
}

#[tokio::test]
async fn every_failure_of_a_queued_job_gives_its_id() {
    for (code, body, expected) in [
        (200, json!({"state": "bad", "why": "no credit"}), "job 7 bad: no credit"),
        (200, json!({"state": "bad"}), "job 7 bad"),
        (200, json!({"state": "ok"}), r#"video: no result at url: {"state":"ok"} (job 7)"#),
        (403, json!(0), "HTTP 403: 0 (job 7)"),
    ] {
        let mock = queue(move |_| status(code, body.clone())).await;
        let error = media(&mock.url, queued()).video("x").await.unwrap_err();
        assert_eq!((error.to_string().as_str(), error.job_id()), (expected, Some("7")));
    }
}

#[tokio::test]
async fn a_timeout_names_the_job_and_leaves_it_running() {
    let mock = queue(|_| running()).await;
    let mut verbs = queued();
    verbs["video"]["poll"]["timeoutMs"] = json!(30);
    let error = media(&mock.url, verbs).video("x").await.unwrap_err();
    assert_eq!((error.kind(), error.job_id()), (MediaErrorKind::Timeout, Some("7")));
    assert!(error.to_string().starts_with("job 7 timed out after 30ms"), "{error}");
    assert!(!mock.lines().contains(&"DELETE /jobs/7".to_owned()));
}

#[tokio::test]
async fn a_start_request_is_never_repeated() {
    for code in [429, 500, 503] {
        let mock = Mock::new(move |_| reply(code, ("retry-after", "0"), "")).await;
        let error = media(&mock.url, queued()).video("x").await.unwrap_err();
        assert_eq!((error.kind(), error.http_status()), (MediaErrorKind::Http, Some(code)));
        assert_eq!(error.to_string().contains("may have started"), code >= 500, "{error}");
        assert_eq!(mock.lines(), ["POST /jobs"]);
    }

    let mock = Mock::new(|_| reply(307, ("location", "/jobs"), "")).await;
    let error = media(&mock.url, queued()).video("x").await.unwrap_err();
    assert!(error.to_string().contains("the redirects form a loop"), "{error}");
    assert_eq!(mock.lines(), ["POST /jobs"]);
}

#[tokio::test(start_paused = true)]
async fn a_timeout_says_what_the_last_poll_gave() {
    for (body, expected) in [
        (r#"{"id":7,"state":"OK"}"#, "(it was not cancelled; its last status was OK)"),
        (r#"{"id":7,"status":"ok"}"#, r#"no status at state: {"id":7,"status":"ok"})"#),
    ] {
        let mut verbs = queued();
        verbs["video"]["poll"]["timeoutMs"] = json!(30);
        let media = media("http://127.0.0.1", verbs)
            .with_transport(move |_| async move { Ok(TransportResponse::new(200, body)) });
        let error = media.video("x").await.unwrap_err().to_string();
        assert!(error.ends_with(expected), "{error}");
    }
}

#[tokio::test]
async fn the_job_id_goes_in_a_query() {
    let mock = Mock::new(|seen| match seen.line.as_str() {
        "POST /jobs" => ok(json!({"id": "a&b"})),
        _ => done(),
    })
    .await;
    let mut verbs = queued();
    verbs["video"]["poll"]["path"] = json!("/status");
    verbs["video"]["poll"]["query"] = json!({"task": "{id}"});
    media(&mock.url, verbs).video("x").await.unwrap();
    assert_eq!(mock.lines(), ["POST /jobs", "GET /status?task=a%26b"]);
}

#[tokio::test(start_paused = true)]
async fn a_start_without_a_reply_may_have_begun_the_job() {
    let media = media("http://127.0.0.1", queued()).with_transport(|_| std::future::pending());
    let error = media.video("x").await.unwrap_err().to_string();
    assert!(error.starts_with("video: no reply within 300s (the job may have started"), "{error}");
}

#[tokio::test(start_paused = true)]
async fn polls_outlast_broken_connections_and_obey_retry_after() {
    let replies = Mutex::new(vec![
        Ok(TransportResponse::new(200, r#"{"state": "ok", "url": "https://cdn.example/a"}"#)),
        Ok(TransportResponse::new(429, "").with_header("Retry-After", "90")),
        Err("connection reset"),
        Ok(TransportResponse::new(200, r#"{"id": "7"}"#)),
    ]);
    let media = media("http://127.0.0.1", queued()).with_transport(move |_| {
        let reply = replies.lock().unwrap().pop().unwrap();
        async move { reply.map_err(Into::into) }
    });
    let began = tokio::time::Instant::now();
    assert_eq!(media.video("x").await.unwrap().files()[0].mime_type(), "video/mp4");
    assert_eq!(began.elapsed().as_secs(), 90);
}

#[tokio::test(start_paused = true)]
async fn a_call_dropped_during_its_start_request_is_still_cancelled() {
    let (sender, mut sent) = mpsc::unbounded_channel();
    let media = media("http://127.0.0.1", queued()).with_transport(move |request| {
        sender.send(format!("{} {}", request.method(), request.url())).unwrap();
        async {
            tokio::time::sleep(Duration::from_secs(10)).await;
            Ok(TransportResponse::new(200, r#"{"id": "jobs/a b"}"#))
        }
    });
    tokio::time::timeout(Duration::from_secs(1), media.video("x")).await.unwrap_err();
    assert_eq!(sent.recv().await.unwrap(), "POST http://127.0.0.1/jobs");
    assert_eq!(sent.recv().await.unwrap(), "DELETE http://127.0.0.1/jobs/jobs/a%20b");
}

#[tokio::test]
async fn a_binary_result_is_fetched_separately_and_asked_for_again() {
    let mock = Mock::new(|seen| match (seen.line.as_str(), seen.repeat) {
        ("POST /jobs", _) => ok(json!({"id": 7})),
        ("GET /jobs/7", _) => done(),
        (_, 0) => status(502, json!("gateway")),
        _ => reply(200, ("content-type", "application/octet-stream"), MP3),
    })
    .await;
    let mut verbs = queued();
    verbs["video"]["result"] = json!({"path": "/jobs/{id}/content"});
    verbs["video"]["reply"] = json!("binary");
    let result = media(&mock.url, verbs).video("x").await.unwrap();
    assert_eq!(result.files()[0].bytes().unwrap(), MP3);
    assert_eq!(mock.lines()[2..], ["GET /jobs/7/content"; 2]);
}
