//! What the research tools cite a page by and go on from: its hashes, time, links, pictures and file.

use std::time::SystemTime;

use serde_json::{Value, json};

use super::Page;
use crate::web::{Pdf, dates};

#[derive(Clone, Debug)]
pub(super) struct Evidence {
    fetched_at: SystemTime,
    links: Vec<Link>,
    images: Vec<Image>,
    pdf: Option<Pdf>,
}

#[derive(Clone, Debug)]
pub(crate) struct Link {
    pub(crate) url: String,
    pub(crate) text: String,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Image {
    pub(crate) url: String,
    pub(crate) alt: String,
    pub(crate) caption: String,
    /// The nearest heading above it.
    pub(crate) context: String,
    pub(crate) width: Option<u32>,
    pub(crate) height: Option<u32>,
    /// Other sizes and formats, from `srcset` and `<picture>`.
    pub(crate) variants: Vec<String>,
    pub(crate) is_content: bool,
    /// Whether the page offers it for link previews.
    pub(crate) is_preview: bool,
}

impl Evidence {
    pub(super) fn new() -> Self {
        Self { fetched_at: SystemTime::now(), links: Vec::new(), images: Vec::new(), pdf: None }
    }

    /// About how many bytes it takes.
    pub(super) fn size(&self) -> usize {
        let links = self.links.iter().map(|link| link.url.len() + link.text.len());
        let images = self.images.iter().flat_map(|image| {
            [&image.url, &image.alt, &image.caption, &image.context]
                .into_iter()
                .chain(&image.variants)
        });
        let pdf = self.pdf.as_ref().map_or(0, |pdf| pdf.bytes.len());
        pdf + links.chain(images.map(String::len)).sum::<usize>()
    }
}

impl Page {
    pub(in crate::web) fn with_references(mut self, links: Vec<Link>, images: Vec<Image>) -> Self {
        (self.evidence.links, self.evidence.images) = (links, images);
        self
    }

    pub(in crate::web) fn with_pdf(mut self, pdf: Pdf) -> Self {
        self.evidence.pdf = Some(pdf);
        self
    }

    /// Where the text came from. The hashes are SHA-256, of the downloaded bytes and of the text.
    pub(in crate::web) fn provenance(&self, source_id: &str) -> Value {
        json!({
            "source_id": source_id,
            "snapshot_id": self.snapshot_id,
            "url": self.url,
            "title": self.title,
            "method": self.method,
            "source_hash": self.source_hash,
            "content_hash": self.content_hash,
            "fetched_at": dates::timestamp(self.evidence.fetched_at),
        })
    }

    pub(crate) fn source_hash(&self) -> &str {
        &self.source_hash
    }

    /// The links of the whole document, menus included, each once.
    pub(crate) fn links(&self) -> &[Link] {
        &self.evidence.links
    }

    pub(crate) fn images(&self) -> &[Image] {
        &self.evidence.images
    }

    pub(crate) fn pdf(&self) -> Option<&Pdf> {
        self.evidence.pdf.as_ref()
    }
}
