//! The shipped styles against the real services. Run with `--ignored`; each test costs money, and
//! fails if its key is not set.

use modis_tools::media::{Media, load_media_style};

fn live(styles: &[&str]) -> Media {
    let styles = styles.iter().map(|style| load_media_style(style).unwrap());
    Media::new(styles).unwrap().with_downloads(true)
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
#[ignore = "needs OPENAI_API_KEY, and ELEVENLABS_API_KEY to speak"]
async fn openai_transcribes() {
    assert_hears_itself(&live(&["openai", "elevenlabs"])).await;
}

#[tokio::test]
#[ignore = "needs OPENAI_API_KEY"]
async fn openai_draws() {
    assert_draws(&live(&["openai"])).await;
}

#[tokio::test]
#[ignore = "needs ELEVENLABS_API_KEY"]
async fn elevenlabs_speaks_and_transcribes() {
    assert_hears_itself(&live(&["elevenlabs"])).await;
}

#[tokio::test]
#[ignore = "needs FAL_KEY"]
async fn fal_draws() {
    assert_draws(&live(&["fal"])).await;
}
