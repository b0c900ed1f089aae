//! Downloads and screenshots. The latter are also left in the build's `tmp` folder, to be looked at.

use std::fs;
use std::path::Path;

use image::{Rgb, RgbImage};
use serde_json::{Value, json};

use crate::{User, assert_has, browser, shop};

const SWATCH: Rgb<u8> = Rgb([0, 128, 255]);

fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[tokio::test]
async fn a_file_that_was_refused_as_a_page_is_not_the_next_download() {
    let (site, folder) = (shop::start().await, tempfile::tempdir().unwrap());
    let user = User::new(browser().with_download_dir(folder.path()));
    for _ in 0..3 {
        let refused = user.failure("fetch", json!({ "url": format!("{site}/paper.pdf") })).await;
        assert_has(refused, "unsupported_content");
        let saved = user.json("download", json!({ "url": format!("{site}/prices") })).await;
        assert_eq!(fs::read(saved["path"].as_str().unwrap()).unwrap(), b"prices for none");
    }
}

#[tokio::test]
async fn downloads_stay_in_the_folder_and_replace_nothing() {
    let (site, home) = (shop::start().await, tempfile::tempdir().unwrap());
    let folder = home.path().join("downloads");
    let user = User::new(browser().with_download_dir(&folder));
    let download = async |arguments: Value| {
        let saved = user.json("download", arguments).await;
        let path = Path::new(saved["path"].as_str().unwrap());
        assert_eq!(path.parent(), Some(folder.as_path()));
        assert_eq!(saved["bytes"], fs::metadata(path).unwrap().len());
        String::from_utf8(fs::read(path).unwrap()).unwrap()
    };
    assert!(download(json!({ "url": format!("{site}/paper.pdf") })).await.starts_with("%PDF"));
    user.fetch(format!("{site}/login")).await;
    user.fetch(site.clone()).await;
    assert_has(
        user.text("click", json!({ "selector": "#prices" })).await,
        "only the download tool saves",
    );
    assert_eq!(download(json!({ "selector": "#prices" })).await, "prices for user=ada");
    assert_eq!(download(json!({ "selector": "#export" })).await, "made here");
    assert_has(
        user.failure("download", json!({ "selector": "h1", "wait_timeout": 1 })).await,
        "no_download",
    );
    assert_has(
        download(json!({ "selector": "#notes", "path": "export.txt" })).await,
        "First  note",
    );
    assert_has(
        user.failure("download", json!({ "url": format!("{site}/members") })).await,
        "HTTP 403",
    );

    let outside = home.path().join("outside.txt");
    for path in ["../outside.txt", outside.to_str().unwrap(), r"..\x", ".hidden", "NUL.txt"] {
        let refusal = user
            .failure("download", json!({ "url": format!("{site}/prices"), "path": path }))
            .await;
        assert_has(refusal, "is not a plain file name");
    }
    assert_eq!(names_in(home.path()), ["downloads"]);
    let names = names_in(&folder);
    assert!(names[0].ends_with("prices.csv"), "{names:?}");
    assert_eq!(names[1..], ["export (2).txt", "export.txt", "paper.pdf"]);
    assert_eq!(fs::read_to_string(folder.join("export.txt")).unwrap(), "made here");
}

#[tokio::test]
async fn a_download_needs_a_folder_and_has_a_size_limit() {
    let (site, folder) = (shop::start().await, tempfile::tempdir().unwrap());
    let endless = json!({ "url": format!("{site}/endless") });
    assert_has(User::new(browser()).failure("download", endless.clone()).await, "policy_denied");

    let user =
        User::new(browser().with_download_dir(folder.path()).with_max_transfer_bytes(100_000));
    assert_has(user.failure("download", endless).await, "too_large");
    user.fetch(site).await;
    user.js("void (prices.href = URL.createObjectURL(new Blob([new Uint8Array(100001)])), prices.download = 'big')").await;
    assert_has(user.failure("download", json!({ "selector": "#prices" })).await, "too_large");
    assert!(names_in(folder.path()).is_empty());
}

#[tokio::test]
async fn screenshots_show_the_window_the_page_or_an_element() {
    let (site, folder) = (shop::start().await, tempfile::tempdir().unwrap());
    let user = User::new(browser().with_viewport(900, 500).with_download_dir(folder.path()));
    let shoot = async |name: &str, arguments: Value| -> (RgbImage, Value) {
        let result = user.call("screenshot", arguments).await;
        assert!(result.is_ok(), "{}", result.content());
        let png = result.parts()[0].bytes().unwrap();
        fs::write(Path::new(env!("CARGO_TARGET_TMPDIR")).join(name), &png).unwrap();
        let (picture, facts) =
            (image::load_from_memory(&png).unwrap(), result.structured_content().unwrap());
        assert_eq!(
            json!([picture.width(), picture.height()]),
            json!([facts["width"], facts["height"]])
        );
        (picture.into_rgb8(), facts)
    };
    let swatch_pixels =
        |picture: &RgbImage| picture.pixels().filter(|&&pixel| pixel == SWATCH).count();
    user.fetch(site.clone()).await;

    let (window, _) = shoot("window.png", json!({})).await;
    assert_eq!((window.dimensions(), swatch_pixels(&window)), ((900, 500), 0));
    let (whole, _) = shoot("whole.png", json!({ "full_page": true })).await;
    assert_eq!(swatch_pixels(&whole), 200 * 100);
    let (element, facts) =
        shoot("element.png", json!({ "selector": "#swatch", "path": "swatch.png" })).await;
    // An element may start between two rows of pixels.
    assert!(element.dimensions() == (200, 100) && swatch_pixels(&element) >= 200 * 99);
    assert_eq!(image::open(facts["path"].as_str().unwrap()).unwrap().into_rgb8(), element);
    let (scrolled, _) = shoot("scrolled.png", json!({})).await;
    assert!(swatch_pixels(&scrolled) >= 200 * 99);

    user.fetch(format!("{site}/long")).await;
    let (long, facts) = shoot("long.png", json!({ "full_page": true })).await;
    assert_eq!((long.height(), &facts["truncated"]), (8000, &json!(true)));
}
