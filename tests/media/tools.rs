//! The verbs as tools in a registry.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use modis_tools::media::{Media, load_media_style};
use modis_tools::{ErrorKind, ToolRegistry};
use modis_tools_tests::call;
use serde_json::json;

use crate::support::{KEY, Mock, PNG, PNG_BASE64, direct, done, media, ok, queue, queued, running};

fn registry(media: &Media) -> ToolRegistry {
    let mut registry = ToolRegistry::new();
    registry.include(media.tools()).unwrap();
    registry
}

#[test]
fn the_shipped_styles_cover_all_six_verbs() {
    let keys =
        [("openai", "OPENAI_API_KEY"), ("fal", "FAL_KEY"), ("elevenlabs", "ELEVENLABS_API_KEY")];
    let styles = keys.map(|(name, key)| load_media_style(name).unwrap().with_variable(key, KEY));
    let registry = registry(&Media::new(styles).unwrap());
    let mut names = registry.names();
    names.sort_unstable();
    assert_eq!(
        names.join(" "),
        "clone_voice generate_image generate_speech generate_video talking_video transcribe_audio"
    );
}

#[tokio::test]
async fn bytes_are_parts_and_unmapped_arguments_are_refused() {
    let mock = Mock::new(|_| ok(json!({"data": PNG_BASE64}))).await;
    let registry = registry(&media(&mock.url, direct()));
    let result = call(&registry, "generate_image", json!({"prompt": "x"})).await;
    assert_eq!(result.content(), "image ready: image/png (attached)");
    assert_eq!(result.parts()[0].bytes().unwrap(), PNG);

    for extra in ["seed", "providerOptions"] {
        let result = call(&registry, "generate_image", json!({"prompt": "x", extra: 1})).await;
        assert_eq!(result.error().unwrap().kind(), &ErrorKind::InvalidArguments);
    }
    assert_eq!(mock.lines().len(), 1);
}

#[tokio::test]
async fn a_job_reports_progress_and_outlasts_the_registrys_time_limit() {
    let mock = queue(|poll| if poll == 0 { running() } else { done() }).await;
    let mut registry = registry(&media(&mock.url, queued()));
    registry.set_timeout(Duration::from_millis(1));
    let heard = Arc::new(Mutex::new(Vec::new()));
    let log = heard.clone();
    registry.session().on_progress(move |call, progress| {
        log.lock().unwrap().push(format!("{} {}", call.id(), progress.message().unwrap()));
    });
    let result = call(&registry, "generate_video", json!({"prompt": "x"})).await;
    assert_eq!(result.content(), "video ready: https://cdn.example/a.webm");
    assert_eq!(result.parts()[0].url(), "https://cdn.example/a.webm");
    assert_eq!(result.metadata()["jobId"], "7");
    assert_eq!(*heard.lock().unwrap(), ["call_1 job 7: running", "call_1 job 7: ok"]);
}

#[tokio::test]
async fn a_failed_job_is_a_failed_result() {
    let mock = queue(|_| ok(json!({"state": "bad", "why": "no credit"}))).await;
    let registry = registry(&media(&mock.url, queued()));
    let result = call(&registry, "generate_video", json!({"prompt": "x"})).await;
    assert!(result.error().unwrap().message().contains("job 7 bad: no credit"));
    assert_eq!(result.metadata()["jobId"], "7");
}

#[tokio::test]
async fn cancelling_the_session_cancels_the_remote_job() {
    let mock = queue(|_| running()).await;
    let registry = registry(&media(&mock.url, queued()));
    let cancelling = async {
        mock.wait_for("GET /jobs/7").await;
        registry.session().cancel();
    };
    let (result, ()) =
        tokio::join!(call(&registry, "generate_video", json!({"prompt": "x"})), cancelling);
    assert_eq!(result.error().unwrap().kind(), &ErrorKind::Cancelled);
    mock.wait_for("DELETE /jobs/7").await;
}
