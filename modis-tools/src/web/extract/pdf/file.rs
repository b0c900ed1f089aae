//! A PDF that is kept, to show its pages as pictures.

use std::fmt;

use super::poppler;
use crate::web::{WebError, WebErrorKind};

#[derive(Clone)]
pub(crate) struct Pdf {
    pub(in crate::web) bytes: Vec<u8>,
    pub(crate) page_count: usize,
}

impl fmt::Debug for Pdf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pdf").field("page_count", &self.page_count).finish_non_exhaustive()
    }
}

impl Pdf {
    /// A page, counted from 1, as a PNG whose longer side has `max_edge` pixels.
    pub(crate) async fn render(&self, page: usize, max_edge: u32) -> Result<Vec<u8>, WebError> {
        if !(1..=self.page_count).contains(&page) {
            let message =
                format!("There is no page {page}: the PDF's last is {}.", self.page_count);
            return Err(WebErrorKind::InvalidQuery.because(message));
        }
        let (page, edge) = (page.to_string(), max_edge.to_string());
        let args = ["-png", "-singlefile", "-cropbox", "-f", &page, "-scale-to", &edge, "-"];
        poppler("pdftoppm", &args, &self.bytes).await
    }
}
