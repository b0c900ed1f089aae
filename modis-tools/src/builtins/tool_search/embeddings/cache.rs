//! Vectors on disk: a folder for each server and model, and in it a file for each text.
//!
//! A file is named by a digest of its text, and holds little-endian floats. Processes share the
//! folder without a lock, since one that is cut short or damaged only counts as missing.

use std::fs;
use std::path::PathBuf;

use super::{EmbedError, SAMPLE};
use crate::builtins::tool_search::meaning::unit;
use crate::io::digest::sha256_hex;
use crate::io::read;

const MAX_FILES: usize = 100_000;
/// One model's vectors of a text differ a little with the hardware, and two models' far more.
const MIN_LIKENESS: f32 = 0.99;

pub(super) struct Cache {
    /// None if the user has no home.
    folder: Option<PathBuf>,
    dimensions: usize,
}

impl Cache {
    /// `sample` is the vector that the server gives [`SAMPLE`] today.
    pub(super) fn open(
        root: Option<PathBuf>,
        server: &str,
        sample: Vec<f32>,
    ) -> Result<Self, EmbedError> {
        let folder = root.map(|root| root.join(digest(server)));
        let (cache, today) = (Self { folder, dimensions: sample.len() }, unit(sample)?);
        let Some(folder) = &cache.folder else { return Ok(cache) };
        let earlier = cache.get(SAMPLE).unwrap_or_default();
        let likeness: f32 = earlier.iter().zip(&*today).map(|(a, b)| a * b).sum();
        if likeness < MIN_LIKENESS || fs::read_dir(folder).is_ok_and(|all| all.count() > MAX_FILES)
        {
            _ = fs::remove_dir_all(folder);
            if let Err(error) = fs::create_dir_all(folder) {
                tracing::warn!(%error, ?folder, "vectors cannot be cached");
            }
            cache.put(SAMPLE, &today);
        }
        Ok(cache)
    }

    pub(super) fn get(&self, text: &str) -> Option<Vec<f32>> {
        let file = fs::File::open(self.folder.as_ref()?.join(digest(text))).ok()?;
        let bytes = read::whole(file, 4 * self.dimensions).ok()?;
        let vector: Vec<_> = bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
        // Vectors are stored at length 1, which damage would change.
        let square: f32 = vector.iter().map(|part| part * part).sum();
        (vector.len() == self.dimensions && (square - 1.0).abs() < 1e-3).then_some(vector)
    }

    /// One that cannot be written is asked for again next time.
    pub(super) fn put(&self, text: &str, vector: &[f32]) {
        if let (Some(folder), Ok(vector)) = (&self.folder, unit(vector.to_vec())) {
            let bytes: Vec<_> = vector.iter().flat_map(|part| part.to_le_bytes()).collect();
            _ = fs::write(folder.join(digest(text)), bytes);
        }
    }
}

fn digest(text: &str) -> String {
    sha256_hex(text.as_bytes())[..32].to_owned()
}
