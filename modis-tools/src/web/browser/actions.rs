//! Clicks, types, lists links and takes pictures in the front tab, with the input events of a person.

use std::time::Duration;

use base64::Engine;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Chromium;
use super::messages::text;
use crate::ToolError;
use crate::web::MAX_PNG_BYTES;

/// The most pixels on each side of a screenshot.
const MAX_EDGE: f64 = 8000.0;
const MAX_PIXELS: f64 = 16e6;
const ENTER_KEY_CODE: i64 = 13;

#[derive(Deserialize, Serialize)]
pub(crate) struct Links {
    pub(crate) links: Vec<Link>,
    pub(crate) total: usize,
}

#[derive(Deserialize, Serialize)]
pub(crate) struct Link {
    pub(crate) url: String,
    pub(crate) text: String,
}

pub(crate) struct Screenshot {
    pub(crate) png: Vec<u8>,
    pub(crate) url: String,
    pub(crate) size: (u32, u32),
    /// Whether the page or element reaches beyond it.
    pub(crate) is_cut: bool,
}

impl Chromium {
    /// Waits until `selector`, if there is one, picks a visible element.
    pub(crate) async fn wait_for(
        &self,
        selector: Option<&str>,
        wait: Duration,
    ) -> Result<(), ToolError> {
        if let Some(selector) = selector {
            self.ask::<bool>("exists", json!([selector]), wait).await?;
        }
        Ok(())
    }

    /// With `confirms`, a question that the page then asks is answered with OK.
    pub(crate) async fn click(
        &self,
        selector: &str,
        confirms: bool,
        wait: Duration,
    ) -> Result<(), ToolError> {
        self.location().await?;
        let [x, y]: [f64; 2] = self.ask("point", json!([selector]), wait).await?;
        self.activity().confirms = confirms;
        let mouse = |event| self.send("Input.dispatchMouseEvent", event);
        let button =
            |kind| json!({"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1});
        mouse(json!({"type": "mouseMoved", "x": x, "y": y})).await?;
        mouse(button("mousePressed")).await?;
        // A click that closes its tab is never acknowledged.
        let _ = mouse(button("mouseReleased")).await;
        let settled = self.settle().await;
        self.activity().confirms = false;
        settled
    }

    pub(crate) async fn fill(
        &self,
        selector: &str,
        value: &str,
        submits: bool,
        wait: Duration,
    ) -> Result<(), ToolError> {
        self.location().await?;
        if self.ask("fill", json!([selector, value]), wait).await? {
            self.send("Input.insertText", json!({"text": value})).await?;
        }
        if submits && self.ask("submit", json!([selector]), Duration::ZERO).await? {
            self.press_enter().await;
        }
        self.settle().await
    }

    async fn press_enter(&self) {
        for (kind, text) in [("keyDown", "\r"), ("keyUp", "")] {
            let key = json!({
                "type": kind, "key": "Enter", "code": "Enter", "text": text,
                "windowsVirtualKeyCode": ENTER_KEY_CODE,
            });
            // As with a click, the tab may be gone before it answers.
            let _ = self.send("Input.dispatchKeyEvent", key).await;
        }
    }

    /// The first http(s) links in or under what `selector` picks whose URLs start with `prefix`.
    pub(crate) async fn links(
        &self,
        selector: &str,
        prefix: &str,
        limit: usize,
    ) -> Result<Links, ToolError> {
        self.location().await?;
        self.ask("links", json!([selector, prefix, limit]), Duration::ZERO).await
    }

    /// A picture of an element, the whole page or the viewport.
    pub(crate) async fn screenshot(
        &self,
        selector: Option<&str>,
        is_whole: bool,
    ) -> Result<Screenshot, ToolError> {
        let url = self.location().await?.url;
        let [x, y, full_width, full_height]: [f64; 4] =
            self.ask("area", json!([selector, is_whole]), Duration::ZERO).await?;
        let width = full_width.clamp(1.0, MAX_EDGE);
        let height = full_height.clamp(1.0, MAX_EDGE.min(MAX_PIXELS / width));
        let (mut scale, is_cut) = (1.0, width < full_width || height < full_height);
        loop {
            let capture = json!({
                "clip": {"x": x, "y": y, "width": width, "height": height, "scale": scale},
                "captureBeyondViewport": is_whole || selector.is_some(),
            });
            let picture = self.send("Page.captureScreenshot", capture).await?;
            let png = base64::engine::general_purpose::STANDARD.decode(text(&picture, "data"))?;
            if png.len() <= MAX_PNG_BYTES {
                return Ok(Screenshot { size: png_size(&png), png, url, is_cut });
            }
            scale *= 0.9 * (MAX_PNG_BYTES as f64 / png.len() as f64).sqrt();
        }
    }
}

/// The width and height, which open the first chunk of every PNG.
fn png_size(png: &[u8]) -> (u32, u32) {
    let number = |at: usize| {
        png.get(at..).and_then(<[u8]>::first_chunk).map_or(0, |bytes| u32::from_be_bytes(*bytes))
    };
    (number(16), number(20))
}
