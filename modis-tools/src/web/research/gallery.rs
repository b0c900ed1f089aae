//! The pictures that a conversation has been shown. Each view keeps its original, so that a crop
//! has detail which the view was too small for.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use serde::Serialize;
use serde_json::Value;

use super::budget::{Budget, Spending};
use super::picture::{self, Region};
use super::{id, unknown};
use crate::io::digest::sha256_hex;
use crate::io::lock;
use crate::{ContentPart, Session, ToolError, ToolOutput};

const MAX_VIEWS: usize = 16;
const MAX_KEPT_BYTES: usize = 32_000_000;

/// A picture's file, and where it came from.
pub(crate) struct Original {
    pub(crate) file: Vec<u8>,
    /// The hash of what was downloaded: the file, or the PDF that it shows a page of.
    pub(crate) source_hash: String,
    pub(crate) origin: Value,
}

#[derive(Default)]
pub(crate) struct Gallery(Mutex<Shown>);

#[derive(Default)]
struct Shown {
    /// The newest is last.
    views: VecDeque<Kept>,
    spent: Spending,
}

#[derive(Clone)]
pub(crate) struct Kept {
    id: String,
    root_id: String,
    original: Arc<Original>,
}

#[derive(Serialize)]
struct View<'a> {
    id: &'a str,
    root_id: &'a str,
    parent_id: Option<&'a str>,
    origin: &'a Value,
    source_hash: &'a str,
    rendered_hash: &'a str,
    original_width: u32,
    original_height: u32,
    width: u32,
    height: u32,
    region: Region,
    images_left: usize,
}

impl Gallery {
    pub(crate) fn of(session: &Session) -> Arc<Self> {
        session.state()
    }

    /// Fails if no further picture fits, which spares its download.
    pub(crate) fn check(&self, budget: Budget) -> Result<(), ToolError> {
        lock(&self.0).spent.check(0, budget)
    }

    /// A view of a region of the original behind the view `target`. This blocks.
    pub(crate) fn crop(
        &self,
        target: &str,
        region: Region,
        max_edge: u32,
        budget: Budget,
    ) -> Result<ToolOutput, ToolError> {
        let parent = lock(&self.0).views.iter().find(|view| view.id == target).cloned();
        let advice = "Open the picture, and give the `image_view_` id of the result.";
        let parent = parent.ok_or_else(|| unknown("unknown_image", target, advice))?;
        self.show(parent.original.clone(), Some((&parent, region)), max_edge, budget)
    }

    /// A view of the whole picture, or a crop of it. This blocks.
    pub(crate) fn show(
        &self,
        original: Arc<Original>,
        crop: Option<(&Kept, Region)>,
        max_edge: u32,
        budget: Budget,
    ) -> Result<ToolOutput, ToolError> {
        let (parent, region) = crop.unzip();
        let rendering = picture::render(&original.file, region, max_edge)?;
        let (rendered_hash, region) = (sha256_hex(&rendering.png), rendering.region);
        let Original { source_hash, origin, .. } = &*original;
        let id =
            id("image_view_", &format!("{origin} {source_hash} {region:?} {rendered_hash}"), 32);
        let root_id = parent.map_or(&id, |parent| &parent.root_id);
        let kept = Kept { id: id.clone(), root_id: root_id.clone(), original: original.clone() };
        let images_left = lock(&self.0).add(kept, rendering.png.len(), budget)?;
        let view = View {
            id: &id,
            root_id,
            parent_id: parent.map(|parent| parent.id.as_str()),
            origin,
            source_hash,
            rendered_hash: &rendered_hash,
            original_width: rendering.original_size.0,
            original_height: rendering.original_size.1,
            width: rendering.size.0,
            height: rendering.size.1,
            region,
            images_left,
        };
        Ok(ToolOutput::json(&view)?.with_part(ContentPart::from_bytes("image/png", rendering.png)))
    }
}

impl Shown {
    /// Charges for a view and keeps it. Gives the number of pictures that may still be shown.
    fn add(&mut self, view: Kept, bytes: usize, budget: Budget) -> Result<usize, ToolError> {
        let images_left = self.spent.charge(bytes, budget)?;
        self.views.retain(|kept| kept.id != view.id);
        self.views.push_back(view);
        while self.views.len() > MAX_VIEWS
            || (self.views.len() > 1 && self.kept_bytes() > MAX_KEPT_BYTES)
        {
            self.views.pop_front();
        }
        Ok(images_left)
    }

    /// Crops share their original, which counts once.
    fn kept_bytes(&self) -> usize {
        let mut originals: Vec<_> = self.views.iter().map(|view| &view.original).collect();
        originals.sort_by_key(|original| Arc::as_ptr(original));
        originals.dedup_by_key(|original| Arc::as_ptr(original));
        originals.iter().map(|original| original.file.len()).sum()
    }
}
