//! Images reach a provider under their real type, and within its limits.

use std::io::Cursor;

use image::{DynamicImage, ImageFormat, RgbImage};
use modis_tools::agent::{Client, Run, ScriptedModel};
use modis_tools::{ContentPart, DynamicTool, ToolOutput, ToolRegistry};
use serde_json::{Value, json};

use crate::support::assert_contains;

fn file(width: u32, height: u32, format: ImageFormat) -> Vec<u8> {
    let mut file = Vec::new();
    DynamicImage::from(RgbImage::new(width, height))
        .write_to(Cursor::new(&mut file), format)
        .unwrap();
    file
}

/// The run, and the messages that the model gets once a tool has returned this part.
async fn after_returning(part: ContentPart) -> (Run, Value) {
    let returning = move |_, _| std::future::ready(Ok(ToolOutput::from(part.clone())));
    let mut registry = ToolRegistry::new();
    registry
        .register(DynamicTool::new("look", "Look.", json!({"type": "object"}), returning).unwrap())
        .unwrap();
    let model = ScriptedModel::new().calls("look", json!({})).says("Seen.");
    let run = Client::new(model.clone()).ask("Look.", &registry).await.unwrap();
    (run, model.requests()[1]["messages"].clone())
}

/// The type and the size of an image in a message.
fn sent(part: &Value) -> (String, u32, u32) {
    let part = ContentPart::from_url("", part["image_url"]["url"].as_str().unwrap());
    let picture = image::load_from_memory(&part.bytes().unwrap()).unwrap();
    (part.mime_type().to_owned(), picture.width(), picture.height())
}

#[tokio::test]
async fn an_image_goes_with_its_real_type() {
    for format in [ImageFormat::Png, ImageFormat::Jpeg, ImageFormat::WebP] {
        for claimed in ["image/gif", "application/octet-stream"] {
            let (_, messages) =
                after_returning(ContentPart::from_bytes(claimed, file(3, 2, format))).await;
            assert_eq!(sent(&messages[3]["content"][1]), (format.to_mime_type().into(), 3, 2));
        }
    }
}

#[tokio::test]
async fn a_large_image_is_scaled_down_for_the_model_only() {
    let wide = file(9_000, 18, ImageFormat::Png);
    let (run, messages) = after_returning(ContentPart::from_bytes("image/png", &wide)).await;
    assert_eq!(sent(&messages[3]["content"][1]), ("image/png".into(), 2_000, 4));
    assert_contains(&messages[2], "9000x18 pixels is shown at 2000x4");
    assert_eq!(run.files().next().unwrap().bytes().unwrap(), wide);

    let heavy = [file(3, 2, ImageFormat::Png), vec![0; 4 << 20]].concat();
    let (_, messages) = after_returning(ContentPart::from_bytes("image/png", heavy)).await;
    assert!(messages.to_string().len() < 2_000 && sent(&messages[3]["content"][1]).1 == 3);

    let (_, messages) =
        after_returning(ContentPart::from_bytes("image/png", &wide[..wide.len() / 2])).await;
    assert_contains(&messages[2], "An image was left out");

    let tall = ContentPart::from_bytes("image/jpeg", file(8, 4_000, ImageFormat::Jpeg));
    let client = Client::new(ScriptedModel::new().says("Seen."));
    let run = client.ask("Look.", &ToolRegistry::new()).with_file(tall).await.unwrap();
    assert_eq!(sent(&run.messages()[0]["content"][0]), ("image/jpeg".into(), 4, 2_000));
}
