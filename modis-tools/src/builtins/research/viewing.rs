//! `web_screenshot`, `web_images`, `web_open_image` and `web_crop_image`.

use serde_json::{Value, json};

use super::ResearchGroup;
use super::reading::pdf_of;
use crate::io::digest::sha256_hex;
use crate::web::fault;
use crate::web::research::{Gallery, ImageReference, Original};
use crate::{ErrorKind, ToolContext, ToolError, ToolOutput, tool, tool_group};

/// The longer side, in pixels, of a PDF page as an original. It is the largest `max_edge`.
const PDF_EDGE: u32 = 2400;

pub(super) struct Viewing(pub(super) ResearchGroup);

#[tool_group]
impl Viewing {
    /// Look at one page of a PDF, for its figures, tables or scanned text.
    #[tool(read_only)]
    async fn web_screenshot(
        &self,
        context: &ToolContext,
        /// The PDF's URL, source id or snapshot id.
        #[arg(min_len = 1, max_len = 4096)]
        target: &str,
        /// The page's number.
        #[arg(default = 1, min = 1)]
        page: usize,
        /// The most pixels on the longer side.
        #[arg(default = 1600, min = 256, max = 2400)]
        max_edge: u32,
    ) -> Result<ToolOutput, ToolError> {
        Gallery::of(context.session()).check(self.0.pictures)?;
        let document = self.0.library(context).page(target, false).await?;
        let file = pdf_of(&document)?.render(page, PDF_EDGE).await?;
        let origin =
            json!({ "url": document.url(), "snapshot_id": document.snapshot_id(), "page": page });
        let source_hash = document.source_hash().to_owned();
        self.show(Original { file, source_hash, origin }, max_edge, context).await
    }

    /// List a page's pictures with their captions, those of its main content first.
    /// `web_open_image` shows one.
    #[tool(read_only)]
    async fn web_images(
        &self,
        context: &ToolContext,
        /// A URL, a source id or a snapshot id. By default the open page.
        target: Option<&str>,
        /// The number of the first picture to list.
        #[arg(default = 1, min = 1)]
        start: usize,
        /// The most pictures to list.
        #[arg(default = 20, min = 1, max = 50)]
        limit: usize,
    ) -> Result<Value, ToolError> {
        let (page, library) =
            (self.0.page_in_turn(target, context).await?, self.0.library(context));
        let mut images: Vec<_> = page.images().iter().collect();
        images.sort_by_key(|image| (!image.is_content, !image.is_preview));
        let listed = images
            .iter()
            .skip(start - 1)
            .take(limit)
            .map(|image| json!(library.page_image(&page, image)));
        Ok(self.0.listing(self.0.heading(&page, context), "images", listed, start, images.len()))
    }

    /// Look at a PNG, JPEG or WebP picture.
    #[tool(read_only)]
    async fn web_open_image(
        &self,
        context: &ToolContext,
        /// An image id (`img_`), or the picture's URL.
        #[arg(min_len = 1, max_len = 4096)]
        target: &str,
        /// Show this one of the picture's `variants` instead, counted from 1.
        #[arg(min = 1, max = 20)]
        variant: Option<usize>,
        /// Show the picture's thumbnail instead.
        #[arg(default = false)]
        preview: bool,
        /// The most pixels on the longer side.
        #[arg(default = 1600, min = 256, max = 2400)]
        max_edge: u32,
    ) -> Result<ToolOutput, ToolError> {
        Gallery::of(context.session()).check(self.0.pictures)?;
        let image = self.0.library(context).image(target)?;
        let url = chosen_file(&image, variant, preview)?;
        let download = self.0.web.fetcher().fetch(url).await?;
        let page_url = Some(&image.url).filter(|url| !url.is_empty());
        let origin = json!({ "url": page_url, "image_url": download.url.as_str() });
        let source_hash = sha256_hex(&download.body);
        self.show(Original { file: download.body, source_hash, origin }, max_edge, context).await
    }

    /// Look closer at a part of a picture or PDF page that was shown. It is cut from the original,
    /// so it can have more detail.
    #[tool(read_only)]
    async fn web_crop_image(
        &self,
        context: &ToolContext,
        /// A view's id (`image_view_`).
        target: String,
        /// Left, top, right and bottom within `original_width` and `original_height`, also when
        /// the view is itself a crop. Right and bottom are exclusive.
        region: [u32; 4],
        /// The most pixels on the longer side.
        #[arg(default = 1600, min = 256, max = 2400)]
        max_edge: u32,
    ) -> Result<ToolOutput, ToolError> {
        let (gallery, budget) = (Gallery::of(context.session()), self.0.pictures);
        gallery.check(budget)?;
        context.run_blocking(move || gallery.crop(target.trim(), region, max_edge, budget)).await?
    }

    async fn show(
        &self,
        original: Original,
        max_edge: u32,
        context: &ToolContext,
    ) -> Result<ToolOutput, ToolError> {
        let (gallery, budget) = (Gallery::of(context.session()), self.0.pictures);
        context.run_blocking(move || gallery.show(original.into(), None, max_edge, budget)).await?
    }
}

/// The URL of the picture itself, of a variant or of its thumbnail.
fn chosen_file(
    image: &ImageReference,
    variant: Option<usize>,
    preview: bool,
) -> Result<&str, ToolError> {
    let url = match (variant, preview) {
        (None, false) => Ok(&image.image_url),
        (None, true) => image
            .thumbnail_url
            .as_ref()
            .ok_or_else(|| fault("unknown_image", "The picture has no thumbnail.")),
        (Some(number), false) => image.variants.get(number - 1).ok_or_else(|| {
            let count = image.variants.len();
            fault(
                "unknown_image",
                format!("There is no variant {number}: the picture has {count}."),
            )
        }),
        (Some(_), true) => Err(ToolError::new(
            ErrorKind::InvalidArguments,
            "Give `variant` or `preview`, not both.",
        )),
    };
    url.map(String::as_str)
}
