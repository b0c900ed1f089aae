//! A verb that its vendor is ending, and that compatible servers go on offering.

use modis_tools::media::{Media, MediaStyle, load_media_style};
use serde_json::json;

use crate::support::{KEY, MP3, Mock, reply, status, style};

fn openai(base_url: &str) -> MediaStyle {
    let shipped = load_media_style("openai").unwrap().with_variable("OPENAI_API_KEY", KEY);
    shipped.with_variable("OPENAI_BASE_URL", base_url)
}

/// No request leaves the process: each fails with its own URL.
fn offline(styles: impl IntoIterator<Item = MediaStyle>) -> Media {
    Media::new(styles)
        .unwrap()
        .with_transport(async |request| Err(request.url().to_string().into()))
}

#[tokio::test]
async fn speech_at_openais_own_host_says_what_to_use_instead() {
    let media = offline([openai("https://api.openai.com/v1")]);
    let error = media.speech("Hello").await.unwrap_err().to_string();
    assert!(error.contains("2027-01-06") && error.contains("`elevenlabs`"), "{error}");
    assert!(!media.image("A cat").await.unwrap_err().to_string().contains("2027"));
}

#[tokio::test]
async fn a_later_style_takes_the_verb_over() {
    let verbs =
        json!({"speech": {"start": {"path": "/say"}, "args": {"text": "text"}, "reply": "binary"}});
    let media =
        offline([openai("https://api.openai.com/v1"), style("https://speech.example", verbs)]);
    let error = media.speech("Hello").await.unwrap_err().to_string();
    assert!(error.contains("/say") && !error.contains("2027"), "{error}");
}

#[tokio::test]
async fn a_compatible_server_goes_on_speaking() {
    let server = Mock::new(|seen| match seen.repeat {
        0 => reply(200, ("content-type", "audio/mpeg"), MP3),
        _ => status(404, json!({})),
    })
    .await;
    let media = Media::new([openai(&server.url)]).unwrap();
    assert_eq!(media.speech("Hello").await.unwrap().files()[0].bytes().unwrap(), MP3);
    assert!(!media.speech("Hello").await.unwrap_err().to_string().contains("2027"));
}
