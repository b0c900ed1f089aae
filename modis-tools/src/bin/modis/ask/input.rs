//! The files that `modis ask` is given: attachments, and the answer's schema.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use modis_tools::ContentPart;
use serde_json::Value;

/// No provider takes a larger request.
const MAX_BYTES: u64 = 100 << 20;

pub(super) fn attachment(path: &Path) -> Result<ContentPart, String> {
    let mime_type = mime_guess::from_path(path).first_or_octet_stream();
    let bytes = read(path)?;
    // The name of a source file can suggest a video, as `.ts` does.
    let is_text = std::str::from_utf8(&bytes).is_ok_and(|text| !text.contains('\0'));
    let part = ContentPart::from_bytes(
        if is_text { "text/plain" } else { mime_type.essence_str() },
        &bytes,
    );
    Ok(part.with_name(path.file_name().unwrap_or_default().to_string_lossy()))
}

/// A schema that is written out, or the path of a file that has one.
pub(super) fn schema(given: &str) -> Result<Value, String> {
    let bytes =
        if given.trim_start().starts_with('{') { given.into() } else { read(Path::new(given))? };
    // This follows a byte order mark, which Windows programs write.
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed {
        return Err("the schema is not UTF-8 text".to_owned());
    }
    serde_json::from_str(&text).map_err(|error| format!("the schema is not JSON: {error}"))
}

fn read(path: &Path) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    match File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes)) {
        Ok(length) if length as u64 <= MAX_BYTES => Ok(bytes),
        Ok(_) => Err(format!("{} is larger than {} MiB", path.display(), MAX_BYTES >> 20)),
        Err(error) => Err(format!("cannot read {}: {error}", path.display())),
    }
}
