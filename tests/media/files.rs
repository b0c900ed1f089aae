//! Files going in and coming out.

use std::fs;

use modis_tools::media::MediaErrorKind::{BadReply, Denied, InvalidArgument, Output, TooLarge};
use serde_json::json;
use tempfile::TempDir;

use crate::support::{Mock, PNG, PNG_BASE64, direct, done, media, ok, queue, queued, reply};

#[tokio::test]
async fn only_media_under_the_root_is_read() {
    let folder = TempDir::new().unwrap();
    let (root, outside) = (folder.path().join("root"), folder.path().join("outside.png"));
    fs::create_dir_all(root.join("folder.png")).unwrap();
    fs::write(&outside, PNG).unwrap();
    fs::write(root.join("a.png"), PNG).unwrap();
    fs::write(root.join("large.png"), [0; 101]).unwrap();
    fs::write(root.join("empty.png"), "").unwrap();
    fs::write(root.join("notes.txt"), "private").unwrap();
    #[cfg(unix)]
    std::os::unix::fs::symlink(&outside, root.join("link.png")).unwrap();

    let mock = queue(|_| done()).await;
    let media = media(&mock.url, queued()).with_max_input_bytes(100);
    assert_eq!(media.video("x").with_image("a.png").await.unwrap_err().kind(), Denied);
    let media = media.with_root(&root);
    for (path, kind) in [
        ("../outside.png", Denied),
        ("../missing.png", Denied),
        (outside.to_str().unwrap(), Denied),
        (format!("file://{}", outside.display()).as_str(), Denied),
        #[cfg(unix)]
        ("link.png", Denied),
        ("missing.png", InvalidArgument),
        ("folder.png", InvalidArgument),
        ("large.png", InvalidArgument),
        ("empty.png", InvalidArgument),
        ("notes.txt", InvalidArgument),
        ("data:image/png;base64,!", InvalidArgument),
    ] {
        assert_eq!(media.video("x").with_image(path).await.unwrap_err().kind(), kind, "{path}");
    }
    assert!(mock.lines().is_empty());

    let data_url = format!("data:image/png;base64,{PNG_BASE64}");
    for path in ["a.png", "folder.png/../a.png", root.join("a.png").to_str().unwrap(), &data_url] {
        media.video("x").with_image(path).await.unwrap();
        assert_eq!(mock.take()[0].json()["image"], data_url);
    }
}

#[tokio::test]
async fn a_picture_and_a_recording_cannot_be_swapped() {
    let mock = Mock::new(|_| done()).await;
    let verbs = json!({"talking": {
        "start": {}, "args": {"image": "image", "audio": "audio"}, "resultPath": "url",
    }});
    let media = media(&mock.url, verbs);
    let [picture, sound, film] =
        ["image/png", "audio/ogg", "video/mp4"].map(|kind| format!("data:{kind};base64,AAAA"));
    for (file, expected) in [
        (picture, r#"talking: argument "audio" must be a recording, not image/png"#),
        (sound, r#"talking: argument "image" must be an image, not audio/ogg"#),
    ] {
        assert_eq!(media.talking(&file, &file).await.unwrap_err().to_string(), expected);
    }
    assert!(mock.lines().is_empty());
    media.talking(&film, &film).await.unwrap();
}

#[tokio::test]
async fn bytes_are_saved_under_new_names_and_can_be_used_again() {
    let root = TempDir::new().unwrap();
    let unpadded = format!("data:image/jpeg;base64,{}", PNG_BASE64.trim_end_matches('='));
    let mock = Mock::new(move |_| ok(json!({"data": [PNG_BASE64, unpadded]}))).await;
    let painter = media(&mock.url, direct()).with_output_dir(root.path().join("new folder"));
    let result = painter.image("x").await.unwrap();
    let paths: Vec<_> = result.files().iter().map(|file| file.path().unwrap()).collect();
    assert_ne!(paths[0], paths[1]);
    for path in paths {
        assert_eq!(fs::read(path).unwrap(), PNG);
        assert_eq!(path.extension().unwrap(), "png");
    }

    let mock = queue(|_| done()).await;
    let animator = media(&mock.url, queued()).with_root(root.path());
    animator.video("x").with_image(result.files()[0].url()).await.unwrap();
    assert_eq!(mock.take()[0].json()["image"], format!("data:image/png;base64,{PNG_BASE64}"));
}

#[tokio::test]
async fn a_bad_output_folder_shows_before_anything_is_paid_for() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mock = Mock::new(|_| done()).await;
    let media = media(&mock.url, direct()).with_output_dir(file.path());
    assert_eq!(media.image("x").await.unwrap_err().kind(), Output);
    assert!(mock.lines().is_empty());
}

#[tokio::test]
async fn replies_that_hold_no_usable_file_are_errors() {
    for (body, kind) in [
        (json!({"data": PNG_BASE64}), TooLarge),
        (json!({"data": "A".repeat(2 << 20)}), TooLarge),
        (json!({"data": "not base64!"}), BadReply),
        (json!({"url": "A".repeat(9000)}), BadReply),
        (json!({"url": "file:///a.png"}), BadReply),
        (json!({"url": []}), BadReply),
    ] {
        let mock = Mock::new(move |_| ok(body.clone())).await;
        let error =
            media(&mock.url, direct()).with_max_result_bytes(8).image("x").await.unwrap_err();
        assert_eq!(error.kind(), kind, "{error}");
    }

    let mock = Mock::new(|_| reply(200, ("content-type", "text/html"), "Please log in")).await;
    let verbs = json!({"speech": {"start": {}, "args": {"text": "text"}, "reply": "binary"}});
    let error = media(&mock.url, verbs).speech("x").await.unwrap_err();
    assert_eq!(error.to_string(), "speech: the reply is no audio: Please log in");
}
