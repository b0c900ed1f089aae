//! The shipped styles against the real services. Each test runs if its key is set, and costs money.

use std::io::Write;

use modis_tools::media::{Media, load_media_style};

fn live(style: &str, key: &str) -> Option<Media> {
    if std::env::var(key).unwrap_or_default().is_empty() {
        // Not `eprintln!`, which the test harness hides.
        let note = format!("SKIPPED: the live {style} media test needs {key}\n");
        std::io::stderr().write_all(note.as_bytes()).unwrap();
        return None;
    }
    Some(Media::new([load_media_style(style).unwrap()]).unwrap().with_downloads(true))
}

async fn assert_hears_itself(media: &Media) {
    let speech = media.speech("The weather is lovely today.").await.unwrap();
    let heard = media.transcribe(speech.files()[0].url()).await.unwrap();
    let text = heard.text().unwrap();
    println!("heard {text:?} in {:?}", speech.files()[0]);
    assert!(text.to_lowercase().contains("lovely today"), "{text}");
}

async fn assert_draws(media: &Media) {
    let result = media.image("A red circle on white").with_size(1024, 1024).await.unwrap();
    assert!(result.files()[0].mime_type().starts_with("image/"));
    assert!(result.files()[0].bytes().unwrap().len() > 1000);
}

#[tokio::test]
async fn openai_speaks_and_transcribes() {
    let Some(media) = live("openai", "OPENAI_API_KEY") else { return };
    assert_hears_itself(&media).await;
}

#[tokio::test]
async fn openai_draws() {
    let Some(media) = live("openai", "OPENAI_API_KEY") else { return };
    assert_draws(&media).await;
}

#[tokio::test]
async fn elevenlabs_speaks_and_transcribes() {
    let Some(media) = live("elevenlabs", "ELEVENLABS_API_KEY") else { return };
    assert_hears_itself(&media).await;
}

#[tokio::test]
async fn fal_draws() {
    let Some(media) = live("fal", "FAL_KEY") else { return };
    assert_draws(&media).await;
}
