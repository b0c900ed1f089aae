//! The pictures that come out are also left in the build's `tmp` folder, to be looked at.

use std::io::Cursor;
use std::path::Path;

use axum::Router;
use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, GrayImage, ImageEncoder, ImageFormat, Rgb, RgbImage, Rgba, RgbaImage};
use modis_tools::{Session, ToolCall, ToolResult};
use modis_tools_tests::call;
use serde_json::json;

use crate::support::{file, site, site_with};
use crate::{column, content, failure, group, ok, registry};

const RED: Rgb<u8> = Rgb([255, 0, 0]);
const GREEN: Rgb<u8> = Rgb([0, 255, 0]);
const BLUE: Rgb<u8> = Rgb([0, 0, 255]);
const BLACK: Rgb<u8> = Rgb([0, 0, 0]);

/// Red and green above blue and black.
pub(crate) fn quadrants(width: u32, height: u32) -> RgbImage {
    RgbImage::from_fn(width, height, |x, y| {
        [[RED, GREEN], [BLUE, BLACK]][(2 * y / height) as usize][(2 * x / width) as usize]
    })
}

fn encoded(picture: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut file = Vec::new();
    picture.into().write_to(Cursor::new(&mut file), format).unwrap();
    file
}

pub(crate) fn png(picture: impl Into<DynamicImage>) -> Vec<u8> {
    encoded(picture, ImageFormat::Png)
}

/// The one picture of a result, which has the size that the result states.
#[track_caller]
pub(crate) fn shown(result: &ToolResult) -> RgbImage {
    let (view, [part]) = (content(result), result.parts()) else { panic!("not one part") };
    assert_eq!(part.mime_type(), "image/png");
    let picture =
        image::load_from_memory_with_format(&part.bytes().unwrap(), ImageFormat::Png).unwrap();
    assert_eq!(json!([picture.width(), picture.height()]), json!([view["width"], view["height"]]));
    picture.into_rgb8()
}

fn keep(name: &str, picture: &RgbImage) {
    picture.save(Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)).unwrap();
}

#[tokio::test]
async fn a_pdf_page_is_shown_and_cropped_to_its_text() {
    let site = site().await;
    let tools = registry(group(&site));
    let paper = format!("{site}/paper.pdf");
    let page =
        call(&tools, "web_screenshot", json!({ "target": paper, "page": 2, "max_edge": 600 }))
            .await;
    let view = content(&page);
    keep("pdf-page.png", &shown(&page));
    assert_eq!(
        json!([view["height"], view["original_height"], view["origin"]["page"]]),
        json!([600, 2400, 2])
    );
    assert_eq!(
        view["source_hash"],
        ok(&tools, "web_pdf_info", json!({ "target": paper })).await["source_hash"]
    );

    let ink = |picture: &RgbImage| picture.pixels().filter(|pixel| pixel[0] < 100).count();
    let text = shown(
        &call(
            &tools,
            "web_crop_image",
            json!({ "target": view["id"], "region": [200, 220, 800, 340] }),
        )
        .await,
    );
    keep("pdf-crop.png", &text);
    assert_eq!(text.dimensions(), (600, 120));
    assert!(ink(&text) > 3000, "{}", ink(&text));
    let margin = call(
        &tools,
        "web_crop_image",
        json!({ "target": view["id"], "region": [200, 400, 800, 520] }),
    )
    .await;
    assert_eq!(ink(&shown(&margin)), 0);
}

#[tokio::test]
async fn crops_are_cut_from_the_original_in_its_pixels() {
    let routes = Router::new()
        .route("/images/chart.png", file("image/png", png(quadrants(400, 300))))
        .route(
            "/images/chart-2x.png",
            file("text/plain", encoded(quadrants(800, 600), ImageFormat::WebP)),
        );
    let site = site_with(routes).await;
    let tools = registry(group(&site));
    let images =
        &ok(&tools, "web_images", json!({ "target": format!("{site}/article") })).await["images"];
    assert_eq!(column(images, "asset_role"), json!(["content", "preview"]));
    let (chart, id) = (&images[0], &images[0]["id"]);
    assert_eq!([&chart["alt"], &chart["caption"]], ["A tide chart", "One day of tides."]);

    let whole =
        call(&tools, "web_open_image", json!({ "target": id, "variant": 1, "max_edge": 256 }))
            .await;
    assert_eq!(shown(&whole).dimensions(), (256, 192));
    let root = &content(&whole)["id"];
    let middle =
        call(&tools, "web_crop_image", json!({ "target": root, "region": [250, 200, 550, 400] }))
            .await;
    keep("crop.png", &shown(&middle));
    assert_eq!(shown(&middle), quadrants(300, 200));
    let parent = &content(&middle)["id"];
    let centre =
        call(&tools, "web_crop_image", json!({ "target": parent, "region": [399, 299, 401, 301] }))
            .await;
    assert_eq!(shown(&centre), quadrants(2, 2));
    assert_eq!([&content(&centre)["root_id"], &content(&centre)["parent_id"]], [root, parent]);

    for region in [
        json!([0, 0, 801, 10]),
        json!([5, 5, 5, 10]),
        json!([0, 9, 5, 1]),
        json!([0, 0, 5]),
        json!([-1, 0, 5, 5]),
    ] {
        assert_eq!(
            failure(&tools, "web_crop_image", json!({ "target": root, "region": region })).await,
            "invalid_arguments"
        );
    }
    assert_eq!(
        failure(&tools, "web_crop_image", json!({ "target": id, "region": [0, 0, 1, 1] })).await,
        "unknown_image"
    );
    assert_eq!(
        failure(&tools, "web_open_image", json!({ "target": id, "variant": 2 })).await,
        "unknown_image"
    );
    assert_eq!(
        failure(&tools, "web_open_image", json!({ "target": id, "preview": true })).await,
        "unknown_image"
    );
}

#[tokio::test]
async fn pictures_come_upright_and_on_white() {
    let (mut photo, sideways) = (Vec::new(), quadrants(64, 32));
    let mut encoder = JpegEncoder::new_with_quality(&mut photo, 95);
    // One EXIF entry: orientation 6, to be turned a quarter clockwise.
    encoder
        .set_exif_metadata(
            b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0".to_vec(),
        )
        .unwrap();
    sideways.write_with_encoder(encoder).unwrap();
    let glass = RgbaImage::from_fn(3, 1, |x, _| Rgba([0, 0, 0, [0, 51, 255][x as usize]]));
    let routes = Router::new()
        .route("/photo", file("image/jpeg", photo))
        .route("/glass", file("image/png", png(glass)));
    let site = site_with(routes).await;
    let tools = registry(group(&site));

    let photo =
        shown(&call(&tools, "web_open_image", json!({ "target": format!("{site}/photo") })).await);
    assert_eq!(photo.dimensions(), (32, 64));
    assert_eq!(
        photo[(28, 4)].0.map(|level| level > 128),
        [true, false, false],
        "red is now at the right"
    );
    let glass =
        shown(&call(&tools, "web_open_image", json!({ "target": format!("{site}/glass") })).await);
    assert_eq!(glass.into_raw(), [255, 255, 255, 204, 204, 204, 0, 0, 0]);
}

#[tokio::test]
async fn bad_pictures_are_refused_and_a_noisy_one_is_shrunk() {
    let mut state = 17_u32;
    let noise = RgbImage::from_fn(1200, 1200, |_, _| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let [red, green, blue, _] = state.to_be_bytes();
        Rgb([red, green, blue])
    });
    let routes = Router::new()
        .route("/vast", file("image/png", png(GrayImage::new(4001, 4000))))
        .route("/cut", file("image/png", &png(quadrants(300, 200))[..100]))
        .route("/thread", file("image/png", png(GrayImage::new(20_000, 1))))
        .route("/noise", file("image/png", png(noise)));
    let site = site_with(routes).await;
    let tools = registry(group(&site));
    let at = |path: &str| json!({ "target": format!("{site}{path}") });
    for (path, kind) in
        [("/vast", "too_large"), ("/cut", "unreadable"), ("/article", "unsupported_content")]
    {
        assert_eq!(failure(&tools, "web_open_image", at(path)).await, kind);
    }
    assert_eq!(shown(&call(&tools, "web_open_image", at("/thread")).await).dimensions(), (1600, 1));
    let noise = call(&tools, "web_open_image", at("/noise")).await;
    assert_eq!(content(&noise)["width"], 900);
    assert!(noise.parts()[0].base64().unwrap().len() <= 5_000_000);
}

#[tokio::test]
async fn each_conversation_has_its_own_budget() {
    let site =
        site_with(Router::new().route("/a.png", file("image/png", png(quadrants(20, 20))))).await;
    let target = json!({ "target": format!("{site}/a.png") });
    let tools = registry(group(&site).with_max_images(2));
    let open = ToolCall::new("1", "web_open_image", target.to_string());
    let results = tools.execute_tool_calls(&[open.clone(), open.clone(), open.clone()]).await;
    let refusals: Vec<_> =
        results.iter().filter_map(|result| Some(result.error()?.kind().as_str())).collect();
    assert_eq!(refusals, ["image_budget"]);
    let elsewhere = tools.execute_tool_call_with(&open, &Session::new()).await;
    assert_eq!(content(&elsewhere)["images_left"], 1);

    let tools = registry(
        group(&site).with_max_image_bytes(elsewhere.parts()[0].bytes().unwrap().len() + 1),
    );
    ok(&tools, "web_open_image", target.clone()).await;
    assert_eq!(failure(&tools, "web_open_image", target).await, "image_budget");
}
