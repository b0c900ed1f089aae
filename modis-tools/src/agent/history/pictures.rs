//! Scales images down to what every provider takes. All of this blocks.

use std::borrow::Cow;
use std::io::Cursor;

use image::codecs::jpeg::JpegEncoder;
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, ImageResult};

use crate::{ContentPart, ToolOutput, ToolResult};

/// Anthropic allows no longer side in a request with many images.
const MAX_SIDE: u32 = 2_000;
/// As base64 this is the 5 MB that Bedrock allows.
const MAX_BYTES: usize = 3_750_000;
const MAX_DECODED_BYTES: u64 = 512 << 20;

/// The results, with each image that is too large scaled down, or else left out, and a note of that.
pub(in crate::agent) fn fit_results(results: &[ToolResult]) -> Cow<'_, [ToolResult]> {
    if results.iter().all(|result| result.parts().is_empty()) {
        return results.into();
    }
    let fit_result = |result: &ToolResult| {
        let (mut text, mut parts) = (result.content().to_owned(), Vec::new());
        for part in result.parts() {
            match fit(part) {
                Ok(None) => parts.push(part.clone()),
                Ok(Some((smaller, note))) => {
                    parts.push(smaller);
                    text += &format!("\n{note}");
                }
                Err(why) => text += &format!("\n[An image was left out: {why}.]"),
            }
        }
        if text.len() == result.content().len() || !result.is_ok() {
            return result.clone();
        }
        let output =
            parts.into_iter().fold(ToolOutput::text(text.trim_start()), ToolOutput::with_part);
        ToolResult::new(result.call(), Ok(output))
    };
    results.iter().map(fit_result).collect()
}

/// A smaller image and a note for the model, if the part is an image that is too large.
pub(super) fn fit(part: &ContentPart) -> Result<Option<(ContentPart, String)>, String> {
    let Some(bytes) = part.bytes() else { return Ok(None) };
    let format = image::guess_format(&bytes).ok().filter(ImageFormat::reading_enabled);
    let Some(format) = format else { return Ok(None) };
    let reader = || ImageReader::with_format(Cursor::new(&bytes), format);
    let (width, height) = reader().into_dimensions().unwrap_or_default();
    if width.max(height) <= MAX_SIDE && bytes.len() <= MAX_BYTES {
        return Ok(None);
    }
    let unreadable =
        |error| format!("it is too large to send, and cannot be scaled down ({error})");
    let mut decoder = reader().into_decoder().map_err(unreadable)?;
    if decoder.total_bytes() > MAX_DECODED_BYTES {
        return Err(format!("it has {width} by {height} pixels, which is too many to scale down"));
    }
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let mut picture = DynamicImage::from_decoder(decoder).map_err(unreadable)?;
    picture.apply_orientation(orientation);
    let (width, height) = (picture.width(), picture.height());
    let (smaller, size) = shrink(picture, format == ImageFormat::Jpeg).map_err(unreadable)?;
    let note = format!("[An image of {width}x{height} pixels is shown at {}x{}.]", size.0, size.1);
    Ok(Some((part.name().into_iter().fold(smaller, ContentPart::with_name), note)))
}

/// PNG keeps text sharp, and JPEG is for photographs and whatever else PNG cannot make small.
fn shrink(
    mut picture: DynamicImage,
    mut is_photograph: bool,
) -> ImageResult<(ContentPart, (u32, u32))> {
    let mut side = MAX_SIDE;
    loop {
        if picture.width().max(picture.height()) > side {
            picture = picture.thumbnail(side, side);
        }
        let mut file = Vec::new();
        let format = if is_photograph && !picture.color().has_alpha() {
            JpegEncoder::new_with_quality(&mut file, 85).encode_image(&picture.to_rgb8())?;
            ImageFormat::Jpeg
        } else {
            picture.write_to(Cursor::new(&mut file), ImageFormat::Png)?;
            ImageFormat::Png
        };
        if file.len() <= MAX_BYTES {
            let part = ContentPart::from_bytes(format.to_mime_type(), file);
            return Ok((part, (picture.width(), picture.height())));
        }
        if std::mem::replace(&mut is_photograph, true) {
            side = picture.width().max(picture.height()) * 3 / 4;
        }
    }
}
