//! Replies that are not quite what the style describes.

use modis_tools::media::Media;
use serde_json::json;

use crate::support::{KEY, Mock, PNG, PNG_BASE64, direct, media, ok, queued, reply, status, style};

#[tokio::test]
async fn an_unexpected_reply_is_shown_without_files_or_keys() {
    for (body, expected) in [
        (json!({"error": KEY}), r#"no result at url or data: {"error":"[redacted]"}"#),
        (json!({"png": ["A".repeat(900)]}), r#"no result at url or data: {"png":["[900 bytes]"]}"#),
        (json!({"url": "Not allowed"}), r#"the result is not a URL: {"url":"Not allowed"}"#),
        (json!({"url": "error:a/b"}), r#"the result is not a URL: {"url":"error:a/b"}"#),
    ] {
        let mock = Mock::new(move |_| ok(body.clone())).await;
        let error = media(&mock.url, direct()).image("x").await.unwrap_err();
        assert_eq!(error.to_string(), format!("image: {expected}"));
    }

    let mock = Mock::new(|_| reply(200, ("content-type", "image/png"), PNG)).await;
    let error = media(&mock.url, direct()).image("x").await.unwrap_err();
    assert_eq!(error.to_string(), "image: response is not JSON: [13 bytes of data]");

    let mock = Mock::new(|_| ok(json!({"task": 7}))).await;
    let error = media(&mock.url, queued()).video("x").await.unwrap_err();
    assert_eq!(error.to_string(), r#"video: no job id at id: {"task":7}"#);
}

#[tokio::test]
async fn a_message_is_no_file_whatever_its_stated_type() {
    for body in [r#"{"error":"quota"}"#, "<!DOCTYPE html>Log in", "<html>Log in"] {
        let mock = Mock::new(move |_| reply(200, ("content-type", "audio/mpeg"), body)).await;
        let verbs = json!({"speech": {"start": {}, "args": {"text": "text"}, "reply": "binary"}});
        let error = media(&mock.url, verbs).speech("x").await.unwrap_err();
        assert_eq!(error.to_string(), format!("speech: the reply is no audio: {body}"));
    }
}

#[tokio::test]
async fn one_unreadable_file_does_not_lose_the_others() {
    let mock = Mock::new(|_| ok(json!({"data": ["!", PNG_BASE64]}))).await;
    let result = media(&mock.url, direct()).image("x").await.unwrap();
    assert_eq!(result.files()[0].bytes().unwrap(), PNG);
    assert_eq!(result.warnings(), ["left out: the result is not valid base64"]);
}

#[tokio::test]
async fn a_link_is_made_whole_and_holds_no_credential() {
    let mock = Mock::new(|_| ok(json!({"url": ["/a.png", format!("/b?key={KEY}")]}))).await;
    let with_login = mock.url.replace("://", "://user:word@");
    let result = media(&with_login, direct()).image("x").await.unwrap();
    assert_eq!(result.files()[0].url(), format!("{}/a.png", mock.url));
    assert_eq!(result.files()[1].url(), format!("{}/b?key=[redacted]", mock.url));
    assert_eq!(
        result.warnings(),
        ["not downloaded, and its URL needs the key that is hidden in it"]
    );
}

#[tokio::test]
async fn a_key_in_the_body_is_hidden_when_it_is_echoed() {
    let mock = Mock::new(|seen| status(422, seen.json())).await;
    let mut verbs = direct();
    verbs["image"]["defaults"] = json!({"apiKey": "${ACCOUNT}", "keywords": "${TERMS}"});
    let style = style(&mock.url, verbs).with_variable("ACCOUNT", "account-12345");
    let media = Media::new([style.with_variable("TERMS", "lighthouses")]).unwrap();
    let error = media.image("x").await.unwrap_err().to_string();
    assert!(error.contains(r#""apiKey":"[redacted]""#) && error.contains("lighthouses"), "{error}");
}
