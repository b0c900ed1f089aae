//! A style's credentials stay with its origin. The other origin is a second local mock.

use modis_tools::media::MediaErrorKind;
use serde_json::json;

use crate::support::{KEY, Mock, PNG, direct, done, media, ok, queued, reply};

fn keys(mock: &Mock) -> Vec<String> {
    mock.take().iter().map(|seen| seen.header("x-key").to_owned()).collect()
}

#[tokio::test]
async fn a_supplied_url_on_another_origin_gets_no_header_or_query() {
    let other = Mock::new(|_| done()).await;
    let poll_url = format!("{}/poll", other.url);
    let mock = Mock::new(move |_| ok(json!({"id": 7, "poll": poll_url}))).await;
    let mut verbs = queued();
    verbs["video"]["poll"]["urlPath"] = json!("poll");
    verbs["video"]["poll"]["query"] = json!({"key": "${MEDIA_KEY}"});
    media(&mock.url, verbs).video("x").await.unwrap();
    assert_eq!(other.lines(), ["GET /poll"]);
    assert_eq!(keys(&mock), [KEY]);
    assert_eq!(keys(&other), [""]);
}

#[tokio::test]
async fn redirects_keep_headers_until_they_leave_the_origin() {
    let other = Mock::new(|seen| {
        let back = seen.line.split_once("back=").unwrap().1;
        reply(302, ("location", &format!("http://{back}/end")), "")
    })
    .await;
    let away = other.url.clone();
    let mock = Mock::new(move |seen| match seen.line.as_str() {
        "POST /draw" => reply(307, ("location", "/moved"), ""),
        "POST /moved" => {
            reply(303, ("location", &format!("{away}/?back={}", seen.header("host"))), "")
        }
        _ => ok(json!({"url": "https://cdn.example/a.png"})),
    })
    .await;
    media(&mock.url, direct()).image("x").await.unwrap();
    assert_eq!(keys(&mock), [KEY, KEY, ""]);
    assert_eq!(keys(&other), [""]);
}

#[tokio::test]
async fn a_body_is_not_sent_on_to_another_origin() {
    let other = Mock::new(|_| done()).await;
    let away = other.url.clone();
    let mock = Mock::new(move |_| reply(308, ("location", &away), "")).await;
    let error = media(&mock.url, direct()).image("x").await.unwrap_err();
    assert_eq!((error.kind(), error.http_status()), (MediaErrorKind::Http, Some(308)));
    assert!(other.lines().is_empty());
}

#[tokio::test]
async fn a_url_is_fetched_only_on_request_and_without_headers() {
    let other = Mock::new(|_| reply(200, ("content-type", "image/png"), PNG)).await;
    let link = format!("{}/a.png", other.url);
    let answer = json!({"url": link});
    let mock = Mock::new(move |_| ok(answer.clone())).await;
    let media = media(&mock.url, direct());
    assert_eq!(media.image("x").await.unwrap().files()[0].url(), link);
    assert!(other.lines().is_empty());

    let media = media.with_downloads(true);
    assert_eq!(media.image("x").await.unwrap().files()[0].bytes().unwrap(), PNG);
    assert_eq!(keys(&other), [""]);

    let result = media.with_max_result_bytes(4).image("x").await.unwrap();
    assert_eq!(result.files()[0].url(), link);
    assert_eq!(result.warnings(), ["not downloaded: the result is over 4 bytes, the limit"]);
}

#[tokio::test]
async fn a_link_is_uploaded_only_from_an_allowed_origin() {
    let mock = Mock::new(|_| ok(json!({"text": "Hello."}))).await;
    let service = mock.url.clone();
    let other = Mock::new(move |seen| match seen.line.as_str() {
        "GET /away" => reply(302, ("location", &service), ""),
        _ => reply(200, ("content-type", "audio/ogg"), "sound"),
    })
    .await;
    let verbs = json!({"transcribe": {
        "start": {"body": "multipart"}, "args": {"audio": "file"}, "resultPath": "text",
    }});
    let media = media(&mock.url, verbs);
    assert_eq!(media.transcribe(&other.url).await.unwrap_err().kind(), MediaErrorKind::Denied);
    assert!(other.lines().is_empty());

    let media = media.allow_input_origin(&other.url);
    media.transcribe(format!("{}/away", other.url)).await.unwrap_err();
    assert!(mock.lines().is_empty());
    assert_eq!(media.transcribe(&other.url).await.unwrap().text(), Some("Hello."));
    assert_eq!(keys(&other), ["", ""]);
    assert!(String::from_utf8_lossy(&mock.take()[0].body).contains("filename=\"audio.ogg\""));
}
