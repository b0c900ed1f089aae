//! Each limit at its edge, and just past it.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use modis_tools::media::MediaErrorKind::{self, BadReply, Http, InvalidArgument, TooLarge};
use modis_tools::media::{
    Media, MediaError, MediaResult, MediaStyle, TransportResponse, load_media_style,
};
use serde_json::{Value, json};

use crate::support::{PNG, WAV, direct, media, queued};

const LINK: &str = "https://cdn.example/a.png";

/// A service that answers each request, by its number, after a delay. Nothing is sent anywhere.
fn slow(
    verbs: Value,
    answer: impl Fn(usize) -> (Duration, TransportResponse) + Send + Sync + 'static,
) -> Media {
    let count = Arc::new(AtomicUsize::new(0));
    media("https://media.example", verbs).with_transport(move |_| {
        let (delay, reply) = answer(count.fetch_add(1, Ordering::SeqCst));
        async move {
            tokio::time::sleep(delay).await;
            Ok(reply)
        }
    })
}

fn service(
    verbs: Value,
    answer: impl Fn(usize) -> TransportResponse + Send + Sync + 'static,
) -> Media {
    slow(verbs, move |number| (Duration::ZERO, answer(number)))
}

fn ok(body: Value) -> TransportResponse {
    TransportResponse::new(200, body.to_string())
}

fn job(number: usize, is_done: bool) -> TransportResponse {
    match (number, is_done) {
        (0, _) => ok(json!({"id": 7})),
        (_, true) => ok(json!({"state": "ok", "url": LINK})),
        (_, false) => ok(json!({"state": "running"})),
    }
}

#[track_caller]
fn assert_fails(outcome: Result<MediaResult, MediaError>, kind: MediaErrorKind, words: &str) {
    let error = outcome.map(drop).unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
}

fn png_of(bytes: usize) -> Vec<u8> {
    [PNG, &vec![0; bytes - PNG.len()]].concat()
}

#[tokio::test]
async fn inputs_take_64_mib() {
    let root = tempfile::tempdir().unwrap();
    std::fs::write(root.path().join("fits.png"), png_of(64 << 20)).unwrap();
    std::fs::write(root.path().join("beyond.png"), png_of((64 << 20) + 1)).unwrap();
    let mut verbs = queued();
    verbs["video"]["start"]["body"] = "multipart".into();
    let media = service(verbs, |number| job(number, true)).with_root(root.path());
    assert_eq!(media.video("x").with_image("fits.png").await.unwrap().job_id(), Some("7"));
    let beyond = media.video("x").with_image("beyond.png").await;
    assert_fails(beyond, InvalidArgument, "over 67108864 bytes");
}

#[tokio::test]
async fn a_result_takes_64_mib() {
    let dir = tempfile::tempdir().unwrap();
    let mut verbs = direct();
    verbs["image"]["reply"] = "binary".into();
    let media = service(verbs, |number| TransportResponse::new(200, png_of((64 << 20) + number)))
        .with_output_dir(dir.path());
    let result = media.image("x").await.unwrap();
    assert_eq!(result.files()[0].path().unwrap().metadata().unwrap().len(), 64 << 20);
    assert_fails(media.image("x").await, TooLarge, "over 67108864 bytes");
}

#[tokio::test]
async fn twenty_five_samples_go_in_and_a_hundred_files_come_out() {
    let verbs = json!({"cloneVoice": {
        "start": {"path": "/voices"}, "args": {"name": "name", "samples": "samples"},
        "resultPath": "id",
    }});
    let media = service(verbs, |_| ok(json!({"id": "v1"})));
    let sample = modis_tools::ContentPart::from_bytes("audio/wav", WAV).url().into_owned();
    assert_eq!(media.clone_voice("n", vec![&sample; 25]).await.unwrap().text(), Some("v1"));
    assert_fails(media.clone_voice("n", vec![&sample; 26]).await, InvalidArgument, "1 to 25");

    let media = service(direct(), |number| ok(json!({"url": vec![LINK; 100 + number]})));
    assert_eq!(media.image("x").await.unwrap().files().len(), 100);
    assert_fails(media.image("x").await, BadReply, "over 100 files");
}

#[tokio::test]
async fn a_url_takes_8_kib_and_a_job_id_1_kib() {
    let link =
        |number: usize| format!("{LINK}?{}", "a".repeat((8 << 10) - LINK.len() - 1 + number));
    let media = service(direct(), move |number| ok(json!({"url": link(number)})));
    assert_eq!(media.image("x").await.unwrap().files()[0].url(), link(0));
    assert_fails(media.image("x").await, BadReply, "too long for a URL");

    let with_id = |bytes: usize| {
        let reply = json!({"id": "7".repeat(bytes), "state": "ok", "url": LINK});
        service(queued(), move |_| ok(reply.clone())).video("x")
    };
    assert_eq!(with_id(1024).await.unwrap().job_id(), Some(&*"7".repeat(1024)));
    assert_fails(with_id(1025).await, BadReply, "no job id");
}

#[tokio::test]
async fn five_redirects_are_followed() {
    let redirected = |times: usize| {
        let answer = move |number| match number < times {
            true => TransportResponse::new(303, "").with_header("Location", format!("/{number}")),
            false => ok(json!({"url": LINK})),
        };
        service(direct(), answer).image("x")
    };
    assert_eq!(redirected(5).await.unwrap().files()[0].url(), LINK);
    assert_fails(redirected(6).await, MediaErrorKind::Network, "over 5 redirects");
}

#[tokio::test]
async fn an_error_quotes_2000_characters() {
    let media = service(direct(), |number| TransportResponse::new(400, "é".repeat(2_000 + number)));
    for ending in ["", "…"] {
        let expected = format!("HTTP 400: {}{ending}", "é".repeat(2_000));
        assert_eq!(media.image("x").await.unwrap_err().to_string(), expected);
    }
}

#[tokio::test(start_paused = true)]
async fn a_download_is_tried_five_times_and_a_poll_refused_twice() {
    for (failures, warnings) in [(4, 0), (5, 1)] {
        let media = service(direct(), move |number| match number {
            0 => ok(json!({"url": LINK})),
            _ if number <= failures => TransportResponse::new(503, ""),
            _ => TransportResponse::new(200, PNG),
        });
        let result = media.with_downloads(true).image("x").await.unwrap();
        assert_eq!(result.warnings().len(), warnings);
    }
    let refused = |times: usize| {
        let answer = move |number| match (1..=times).contains(&number) {
            true => TransportResponse::new(404, "gone"),
            false => job(number, true),
        };
        service(queued(), answer).video("x")
    };
    assert_eq!(refused(2).await.unwrap().status(), "ok");
    assert_fails(refused(3).await, Http, "HTTP 404: gone");
}

#[tokio::test(start_paused = true)]
async fn a_request_has_five_minutes_a_poll_one_and_a_job_ten() {
    let secs = Duration::from_secs;
    let after = |seconds| slow(direct(), move |_| (secs(seconds), ok(json!({"url": LINK}))));
    assert_eq!(after(299).image("x").await.unwrap().status(), "completed");
    assert_fails(after(301).image("x").await, MediaErrorKind::Network, "no reply within 300s");

    let polled_in = |seconds| slow(queued(), move |number| (secs(seconds), job(number, true)));
    assert_eq!(polled_in(59).video("x").await.unwrap().status(), "ok");
    assert_fails(polled_in(61).video("x").await, MediaErrorKind::Timeout, "no reply within 60s");

    let mut verbs = queued();
    verbs["video"]["poll"]["intervalMs"] = 60_000.into();
    let done_at = |minute| service(verbs.clone(), move |number| job(number, number == minute));
    assert_eq!(done_at(10).video("x").await.unwrap().status(), "ok");
    assert_fails(done_at(11).video("x").await, MediaErrorKind::Timeout, "after 600000ms");
}

#[test]
fn a_style_takes_1_mib() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let text = json!({"baseUrl": "https://media.example", "verbs": direct()}).to_string();
    let load = |bytes: usize| {
        std::fs::write(&file, text.clone() + &" ".repeat(bytes - text.len())).unwrap();
        load_media_style(&file)
    };
    assert_eq!(load(1 << 20).err(), None);
    assert!(load((1 << 20) + 1).unwrap_err().to_string().ends_with("limit of 1048576 bytes"));
}

#[test]
fn a_path_has_32_steps_and_indexes_to_1000_and_a_wait_is_a_week() {
    let steps = |count| json!(vec!["a"; count].join("."));
    for (parent, key, fits, beyond) in [
        ("args", "prompt", steps(32), steps(33)),
        ("args", "prompt", json!("a.1000"), json!("a.1001")),
        ("poll", "timeoutMs", json!(604_800_000), json!(604_800_001)),
        ("poll", "intervalMs", json!(604_800_000), json!(604_800_001)),
    ] {
        let fault = |value| {
            let mut style = json!({"baseUrl": "https://media.example", "verbs": queued()});
            style["verbs"]["video"][parent][key] = value;
            MediaStyle::from_value(&style).err().map(|error| error.key().unwrap().to_owned())
        };
        assert_eq!(
            [fault(fits), fault(beyond)],
            [None, Some(format!("verbs.video.{parent}.{key}"))]
        );
    }
}
