//! Reads a config file, or an env file that one names.

use std::path::Path;

const MAX_FILE_BYTES: usize = 16 << 20;

pub(super) fn read_text(path: &Path) -> Result<String, String> {
    crate::io::private::protect(path);
    crate::io::read::text_file(path, MAX_FILE_BYTES)
}
