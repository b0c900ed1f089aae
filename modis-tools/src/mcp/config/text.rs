//! Reads a config file, or an env file that one names.

use std::path::Path;

const MAX_FILE_BYTES: u64 = 16 << 20;

pub(super) fn read_text(path: &Path) -> Result<String, String> {
    crate::io::encoding::read_file(path, MAX_FILE_BYTES)
}
