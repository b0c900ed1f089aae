//! Each shipped style against its vendor's Python SDK: both call one mock, which must not be able
//! to tell them apart, and both must read the same results from it.

use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use axum::response::Response;
use modis_tools::media::{Media, MediaErrorKind, MediaResult, load_media_style};
use modis_tools_tests::peer;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{KEY, MP3, Mock, PNG, PNG_BASE64, Seen, WAV, ok, reply, status};

const TEXT: &str = "Say \"héllo\" to ${HOME} & {id}";
const LINK: &str = "https://cdn.example/a.mp3";

fn shipped(vendor: &str, mock: &Mock) -> (Media, TempDir) {
    let root = TempDir::new().unwrap();
    for (name, bytes) in [("a.wav", WAV), ("b.mp3", MP3), ("face.png", PNG)] {
        fs::write(root.path().join(name), bytes).unwrap();
    }
    let prefix = vendor.to_uppercase();
    let key = if vendor == "fal" { "FAL_KEY".into() } else { format!("{prefix}_API_KEY") };
    let style = load_media_style(vendor).unwrap().with_variable(key, KEY);
    let style = style.with_variable(format!("{prefix}_BASE_URL"), &mock.url);
    (Media::new([style]).unwrap().with_root(root.path()), root)
}

/// Runs the SDK's calls, and compares them with those that the mock has seen so far.
async fn assert_same_as_sdk(vendor: &str, mock: &Mock, root: &TempDir, results: Value) {
    let ours: Vec<_> = mock.take().iter().map(meaning).collect();
    let output = tokio::process::Command::new(peer("media-sdks/bin/python"))
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/media/sdks.py"))
        .args([vendor, mock.url.as_str(), KEY])
        .arg(root.path())
        .env("NO_PROXY", "127.0.0.1")
        .output()
        .await
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(ours, mock.take().iter().map(meaning).collect::<Vec<_>>());
    assert_eq!(results, serde_json::from_slice::<Value>(&output.stdout).unwrap());
}

/// A request without what no server reads: the client's name, key order and the boundary.
fn meaning(seen: &Seen) -> Value {
    let content_type = seen.header("content-type");
    let body = match content_type.split_once("; boundary=") {
        Some((_, boundary)) => {
            let body = String::from_utf8(seen.body.to_vec()).unwrap();
            let mut parts: Vec<_> = body.split(&format!("--{boundary}")).collect();
            parts.sort_unstable();
            json!({"multipart": parts})
        }
        None if seen.body.is_empty() => Value::Null,
        None => json!({content_type: seen.json()}),
    };
    json!([seen.line, seen.header("authorization"), seen.header("xi-api-key"), body])
}

fn url(result: MediaResult) -> String {
    result.files()[0].url().into_owned()
}

#[tokio::test]
async fn openai_matches_its_sdk() {
    let mock = Mock::new(|seen| match seen.line.as_str() {
        "POST /images/generations" => {
            ok(json!({"created": 1, "data": [{"b64_json": PNG_BASE64}, {"b64_json": PNG_BASE64}]}))
        }
        "POST /audio/speech" => reply(200, ("content-type", "audio/mpeg"), MP3),
        _ => ok(json!({"text": "Hello."})),
    })
    .await;
    let (media, root) = shipped("openai", &mock);
    let image = media.image(TEXT).with_size(1024, 1536).with_provider_option("n", 2).await.unwrap();
    let speech = media.speech(TEXT).with_voice("coral").await.unwrap();
    let heard = media.transcribe("a.wav").with_provider_option("language", "en").await.unwrap();

    let images: Vec<_> = image.files().iter().map(|file| file.part().base64()).collect();
    let results = json!([images, speech.files()[0].bytes(), heard.text()]);
    assert_same_as_sdk("openai", &mock, &root, results).await;
}

#[tokio::test]
async fn elevenlabs_matches_its_sdk() {
    let mock = Mock::new(|seen| match seen.line.as_str() {
        "POST /v1/voices/add" => ok(json!({"voice_id": "new7", "requires_verification": false})),
        "POST /v1/speech-to-text" => ok(json!({
            "language_code": "en", "language_probability": 1.0, "text": "Hello.", "words": [],
        })),
        _ => reply(200, ("content-type", "audio/mpeg"), MP3),
    })
    .await;
    let (media, root) = shipped("elevenlabs", &mock);
    let speech = media.speech(TEXT).with_voice("voice7").await.unwrap();
    let heard = media.transcribe("a.wav").await.unwrap();
    let linked = media.transcribe(LINK).await.unwrap();
    let voice = media.clone_voice(TEXT, ["a.wav", "b.mp3"]).await.unwrap();

    let results = json!([speech.files()[0].bytes(), heard.text(), linked.text(), voice.text()]);
    assert_same_as_sdk("elevenlabs", &mock, &root, results).await;
}

/// fal's queue. Each job is polled three times, and `last` is what the third poll adds.
fn fal_queue(last: Value, result: fn() -> Response) -> impl Fn(&Seen) -> Response {
    let polls = AtomicUsize::new(0);
    move |seen| {
        let job = format!("http://{}/fal-ai/app/requests/r1", seen.header("host"));
        if seen.line.starts_with("POST") {
            polls.store(0, SeqCst);
            ok(json!({
                "request_id": "r1", "response_url": job,
                "status_url": format!("{job}/status"), "cancel_url": format!("{job}/cancel"),
            }))
        } else if seen.line.starts_with("PUT") {
            status(202, json!({"status": "CANCELLATION_REQUESTED"}))
        } else if seen.line.contains("/status") {
            match polls.fetch_add(1, SeqCst) {
                0 => status(202, json!({"status": "IN_QUEUE", "queue_position": 0})),
                1 => status(202, json!({"status": "IN_PROGRESS", "logs": null})),
                _ => ok(json!({"status": "COMPLETED", "logs": null, "error": last})),
            }
        } else {
            result()
        }
    }
}

fn fal_result() -> Response {
    let (image, video) = ("https://cdn.example/a.jpg", "https://cdn.example/a.mp4");
    ok(json!({"images": [{"url": image}], "video": {"url": video}}))
}

#[tokio::test]
async fn fal_matches_its_sdk() {
    let mock = Mock::new(fal_queue(Value::Null, fal_result)).await;
    let (media, root) = shipped("fal", &mock);
    let results = json!([
        url(media.image(TEXT).with_size(640, 480).with_seed(3).await.unwrap()),
        url(media.video(TEXT).with_seconds(5).with_aspect_ratio("9:16").await.unwrap()),
        url(media.video(TEXT).with_image("face.png").await.unwrap()),
        url(media.talking("face.png", LINK).await.unwrap()),
    ]);
    // The job is dropped as soon as the mock has its start request, well before the first poll.
    let starts = || mock.lines().iter().filter(|line| line.starts_with("POST")).count();
    let job = tokio::spawn(media.image("endless").into_future());
    while starts() < 5 {
        tokio::task::yield_now().await;
    }
    job.abort();
    mock.wait_for("PUT").await;
    assert_same_as_sdk("fal", &mock, &root, results).await;
}

#[tokio::test]
async fn fal_fails_in_a_completed_status_or_in_the_result() {
    let mock = Mock::new(fal_queue(json!("Out of memory"), fal_result)).await;
    let error = shipped("fal", &mock).0.image("x").await.unwrap_err();
    assert_eq!(error.to_string(), "job r1 failed: Out of memory");

    let refused = || status(422, json!({"detail": [{"msg": "Too wide"}]}));
    let mock = Mock::new(fal_queue(Value::Null, refused)).await;
    let error = shipped("fal", &mock).0.image("x").await.unwrap_err();
    assert_eq!(error.to_string(), r#"HTTP 422: {"detail":[{"msg":"Too wide"}]} (job r1)"#);
}

#[tokio::test]
async fn every_vendors_refusal_is_passed_on_without_the_key() {
    let message = format!("Wrong key {KEY}");
    for (vendor, verb, arguments, body) in [
        ("openai", "image", json!({"prompt": "x"}), json!({"error": {"message": message}})),
        ("elevenlabs", "speech", json!({"text": "x"}), json!({"detail": {"message": message}})),
        ("fal", "video", json!({"prompt": "x"}), json!({"detail": message})),
    ] {
        let mock = Mock::new(move |_| status(401, body.clone())).await;
        let error = shipped(vendor, &mock).0.generate(verb, arguments).await.unwrap_err();
        assert_eq!((error.kind(), error.http_status()), (MediaErrorKind::Http, Some(401)));
        assert!(error.to_string().contains("Wrong key [redacted]"), "{error}");
        assert_eq!(mock.lines().len(), 1);
    }
}

#[tokio::test]
async fn arguments_that_do_not_fit_send_nothing() {
    let mock = Mock::new(|_| ok(json!({}))).await;
    let [openai, elevenlabs, fal] = ["openai", "elevenlabs", "fal"].map(|v| shipped(v, &mock).0);
    for (call, expected) in [
        (openai.video("x"), r#"media: no style supports "video""#),
        (openai.image("x").with_seed(1), r#"image: argument "seed" not supported by this style"#),
        (openai.image(" "), r#""prompt" must be text"#),
        (openai.generate("image", json!({})), r#""prompt" is required"#),
        (openai.generate("image", json!([])), "must be an object"),
        (openai.generate("image", json!({"prompt": "x", "width": 9})), r#"needs "height" too"#),
        (fal.video("x").with_seconds(7), r#""seconds" must be one of [5,10]"#),
        (elevenlabs.speech("x").with_voice("../voices/add"), "goes in a URL's path"),
        (elevenlabs.speech("x").with_voice(".."), "goes in a URL's path"),
        (elevenlabs.clone_voice("x", [""; 0]), "must be a list of 1 to 25"),
    ] {
        let error = call.await.unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
    assert!(mock.lines().is_empty());
}

#[tokio::test]
async fn text_in_a_path_stays_text_and_options_reach_the_query() {
    let mock = Mock::new(|_| reply(200, ("content-type", "audio/pcm"), "raw")).await;
    let media = shipped("elevenlabs", &mock).0;
    let call = media.speech("x").with_voice("a b?c=#");
    let result = call.with_provider_option("output_format", "pcm_16000").await.unwrap();
    assert_eq!(result.files()[0].mime_type(), "audio/pcm");
    assert_eq!(mock.lines(), ["POST /v1/text-to-speech/a%20b%3Fc%3D%23?output_format=pcm_16000"]);
}
