//! Style files: toolnexus's format, variables, and what a wrong one is told.

use std::fs;

use modis_tools::media::{Media, MediaStyle, load_media_style};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{KEY, Mock, direct, ok, queued, style};

/// Uses every key of toolnexus's format, and no other.
fn toolnexus(url: &str) -> Value {
    json!({
        "baseUrl": format!("{url}/v1/"),
        "headers": {"Authorization": "Bearer ${MEDIA_KEY}"},
        "errorEnvelope": {"codePath": "code", "okValues": [0], "messagePath": "message"},
        "verbs": {"image": {
            "mode": "async", "kind": "image",
            "start": {"method": "POST", "path": "/jobs"},
            "defaults": {"model": "m1", "input": {"steps": 4}},
            "args": {"prompt": "input.texts.1.text", "seed": "input.seed"},
            "idPath": "data.0.id",
            "poll": {
                "method": "GET", "path": "/jobs?task={id}", "statusPath": "data.state",
                "done": ["ok"], "failed": ["bad"], "errorPath": "data.why",
                "intervalMs": 1, "timeoutMs": 600_000,
            },
            "resultPath": "data.urls",
        }},
    })
}

#[tokio::test]
async fn a_toolnexus_style_works_unchanged() {
    let mock = Mock::new(|seen| match (seen.line.as_str(), seen.repeat) {
        ("POST /v1/jobs", 0) => ok(json!({"code": 0.0, "data": [{"id": 12.0}]})),
        ("GET /v1/jobs?task=12", _) => ok(json!({"data": {
            "state": "ok", "urls": [["https://cdn.example/a.JPG?x=.gif"], "", "https://cdn.example/b"],
        }})),
        _ => ok(json!({"code": 7, "message": "no credit"})),
    })
    .await;
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("style.json");
    fs::write(&path, format!("\u{feff}{}", toolnexus(&mock.url))).unwrap();
    let style = load_media_style(&path).unwrap().with_variable("MEDIA_KEY", format!("{KEY}\n"));
    let media = Media::new([style]).unwrap();

    let call = media.generate("image", json!({"prompt": "${MEDIA_KEY}", "seed": null}));
    let result = call.with_provider_option("model", "m2").await.unwrap();
    let types: Vec<_> = result.files().iter().map(|file| file.mime_type()).collect();
    assert_eq!(types, ["image/jpeg", "image/png"]);
    let file = |mime, url| json!({"type": "image", "mimeType": mime, "url": url});
    let files = [
        file("image/jpeg", "https://cdn.example/a.JPG?x=.gif"),
        file("image/png", "https://cdn.example/b"),
    ];
    assert_eq!(json!(result), json!({"files": files, "jobId": "12", "status": "ok"}));
    assert_eq!(media.image("x").await.unwrap_err().to_string(), "API error 7: no credit");

    let start = mock.take().remove(0);
    assert_eq!(start.header("authorization"), format!("Bearer {KEY}"));
    let input = json!({"steps": 4, "texts": [null, {"text": "${MEDIA_KEY}"}]});
    assert_eq!(start.json(), json!({"model": "m2", "input": input}));
}

#[tokio::test]
async fn the_first_style_to_declare_a_verb_serves_it() {
    let mock = Mock::new(|_| ok(json!({"url": "https://cdn.example/a.png"}))).await;
    let styles = [("a", queued()), ("b", direct()), ("c", direct())];
    let styles = styles.map(|(path, verbs)| style(&format!("{}/{path}", mock.url), verbs));
    let media = Media::new(styles).unwrap();
    assert_eq!(media.verbs(), ["image", "video"]);
    assert_eq!(media.image("x").await.unwrap().status(), "completed");
    assert_eq!(mock.lines(), ["POST /b/draw"]);
}

#[tokio::test]
async fn a_verb_of_the_styles_own_takes_arguments_in_the_query() {
    let mock = Mock::new(|_| ok(json!({"url": "https://cdn.example/a"}))).await;
    let verbs = json!({"music": {
        "kind": "audio", "start": {"method": "get", "path": "/compose?v=2"},
        "args": {"mood": {"in": "query", "name": "m"}}, "resultPath": "url",
    }});
    let media = Media::new([style(&mock.url, verbs)]).unwrap();
    let result = media.generate("music", json!({"mood": "calm&v=3"})).await.unwrap();
    assert_eq!(result.files()[0].mime_type(), "audio/mpeg");
    assert_eq!(mock.lines(), ["GET /compose?v=2&m=calm%26v%3D3"]);
    assert!(media.tools().is_empty());
}

#[test]
fn a_style_saved_as_utf16_with_crlf_loads() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let text = format!("\u{feff}{:#}", toolnexus("http://127.0.0.1")).replace('\n', "\r\n");
    fs::write(&file, text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).unwrap();
    let style = load_media_style(&file).unwrap().with_variable("MEDIA_KEY", KEY);
    assert_eq!(Media::new([style]).unwrap().verbs(), ["image"]);
}

#[test]
fn a_wrong_value_is_named_by_its_key() {
    for (key, value) in [
        ("baseUrl", json!("media.example")),
        ("headers.Authorization", json!("a\nb")),
        ("errorEnvelope.okValues", json!(0)),
        ("verbs", json!({})),
        ("verbs.image.mode", json!("later")),
        ("verbs.image.mode", Value::Null),
        ("verbs.image.start.path", json!("http://127.0.0.1/jobs")),
        ("verbs.image.poll.path", json!("http://127.0.0.1/jobs/{id}")),
        ("verbs.image.kind", json!("smell")),
        ("verbs.image.start.method", json!("P O")),
        ("verbs.image.start.path", json!("/{prompt}")),
        ("verbs.image.defaults", json!([])),
        ("verbs.image.args.seed", json!("seeds.99999999999")),
        ("verbs.image.idPath", Value::Null),
        ("verbs.image.poll.done", json!([])),
        ("verbs.image.poll.intervalMs", json!(-1)),
        ("verbs.image.poll.timeoutMs", json!(1e300)),
        ("verbs.image.resultPath", Value::Null),
    ] {
        let mut style = toolnexus("http://127.0.0.1");
        *style.pointer_mut(&format!("/{}", key.replace('.', "/"))).unwrap() = value;
        let error = MediaStyle::from_json(&style.to_string()).unwrap_err();
        assert_eq!(error.key(), Some(key));
        assert!(error.to_string().starts_with(&format!("media style: `{key}`: ")), "{error}");
    }
}

#[test]
fn an_unset_variable_is_named_with_its_file_and_key() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("my.json");
    fs::write(&path, toolnexus("http://127.0.0.1").to_string()).unwrap();
    let style = load_media_style(&path);
    assert_eq!(
        Media::new([style.unwrap()]).unwrap_err().to_string(),
        format!(
            "media style {}: `headers.Authorization`: the variable `MEDIA_KEY` is not set",
            path.display()
        )
    );
}

#[test]
fn a_file_that_is_no_style_says_why() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("style.json");
    let error = || load_media_style(&path).unwrap_err().to_string();
    assert!(error().ends_with("the shipped styles are elevenlabs, fal, openai"));
    for (content, expected) in [
        (Vec::new(), "it is not JSON"),
        (b"[]".to_vec(), "not a JSON object"),
        (b"{\"baseUrl\": ".to_vec(), "line 1 column 12"),
        (vec![b'['; 100_000], "recursion limit"),
        (vec![b' '; 2 << 20], "limit of 1048576 bytes"),
    ] {
        fs::write(&path, content).unwrap();
        assert!(error().contains(expected) && error().contains("style.json"), "{}", error());
    }
}
