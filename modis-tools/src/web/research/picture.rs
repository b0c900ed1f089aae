//! Turns a PNG, JPEG or WebP file into a PNG that a model can take. All of this blocks.

use std::io::Cursor;

use image::imageops::FilterType;
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits};

use super::fault;
use crate::web::MAX_PNG_BYTES;
use crate::{ErrorKind, ToolError};

const MAX_PIXELS: u64 = 16_000_000;
/// Enough for that many pixels at 16 bits in each of four channels, and the decoder's buffers.
const MAX_DECODER_BYTES: u64 = 256 << 20;

/// Left, top, right and bottom, in pixels of the upright original. The last two are exclusive.
pub(super) type Region = [u32; 4];

pub(super) struct Rendering {
    pub(super) png: Vec<u8>,
    pub(super) size: (u32, u32),
    pub(super) original_size: (u32, u32),
    pub(super) region: Region,
}

/// `region` of the picture, or all of it: upright, on white, and shrunk to fit `max_edge`.
pub(super) fn render(
    file: &[u8],
    region: Option<Region>,
    max_edge: u32,
) -> Result<Rendering, ToolError> {
    let mut picture = decode(file)?;
    let (width, height) = (picture.width(), picture.height());
    if let Some([left, top, right, bottom]) = region {
        if left >= right || top >= bottom || right > width || bottom > height {
            let message = format!(
                "[{left}, {top}, {right}, {bottom}] is not a region of this picture. It needs \
                 left < right <= {width} and top < bottom <= {height}."
            );
            return Err(ToolError::new(ErrorKind::InvalidArguments, message));
        }
        picture = picture.crop_imm(left, top, right - left, bottom - top);
    }
    let (png, size) = encode(on_white(picture), max_edge)?;
    let region = region.unwrap_or([0, 0, width, height]);
    Ok(Rendering { png, size, original_size: (width, height), region })
}

fn decode(file: &[u8]) -> Result<DynamicImage, ToolError> {
    let mut reader = ImageReader::new(Cursor::new(file)).with_guessed_format()?;
    if !matches!(reader.format(), Some(ImageFormat::Png | ImageFormat::Jpeg | ImageFormat::WebP)) {
        return Err(fault("unsupported_content", "That is not a PNG, JPEG or WebP picture."));
    }
    let mut limits = Limits::default();
    limits.max_alloc = Some(MAX_DECODER_BYTES);
    reader.limits(limits);
    let mut decoder = reader.into_decoder().map_err(unreadable)?;
    let (width, height) = decoder.dimensions();
    if u64::from(width) * u64::from(height) > MAX_PIXELS {
        let message = format!(
            "The picture has {width} by {height} pixels, over the limit of {MAX_PIXELS}. Try its \
             preview or a smaller variant."
        );
        return Err(fault("too_large", message));
    }
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let mut picture = DynamicImage::from_decoder(decoder).map_err(unreadable)?;
    picture.apply_orientation(orientation);
    Ok(picture)
}

/// Providers put different backgrounds behind transparency, and black hides most diagrams.
fn on_white(picture: DynamicImage) -> DynamicImage {
    if !picture.color().has_alpha() {
        return picture.into_rgb8().into();
    }
    let mut pixels = picture.into_rgba8();
    for pixel in pixels.pixels_mut() {
        let alpha = u16::from(pixel[3]);
        for channel in &mut pixel.0[..3] {
            *channel = 255 - (u16::from(255 - *channel) * alpha / 255) as u8;
        }
    }
    DynamicImage::from(pixels).into_rgb8().into()
}

/// A photograph hardly compresses, so it may have to end up smaller than `max_edge`.
fn encode(
    mut picture: DynamicImage,
    mut max_edge: u32,
) -> Result<(Vec<u8>, (u32, u32)), ToolError> {
    loop {
        if picture.width().max(picture.height()) > max_edge {
            picture = picture.resize(max_edge, max_edge, FilterType::Triangle);
        }
        let mut png = Vec::new();
        picture.write_to(Cursor::new(&mut png), ImageFormat::Png).map_err(unreadable)?;
        if png.len() <= MAX_PNG_BYTES {
            return Ok((png, (picture.width(), picture.height())));
        }
        max_edge = picture.width().max(picture.height()) * 3 / 4;
    }
}

fn unreadable(error: ImageError) -> ToolError {
    let kind = if matches!(error, ImageError::Limits(_)) { "too_large" } else { "unreadable" };
    fault(kind, format!("Cannot read the picture: {error}"))
}
