//! What `modis ask` reads: the prompt, attachments, and the answer's schema. A path of `-` is stdin.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use modis_tools::ContentPart;
use serde_json::Value;

/// No provider takes a larger request.
const MAX_BYTES: u64 = 100 << 20;

pub(super) fn prompt(given: String) -> Result<String, String> {
    if given == "-" { read_text(Path::new("-")) } else { Ok(given) }
}

pub(super) fn attachment(path: &Path) -> Result<ContentPart, String> {
    let (guess, bytes) = (mime_guess::from_path(path).first_or_octet_stream(), read(path)?);
    // The name of a source file can suggest a video, as `.ts` does.
    let is_text = text(&bytes).is_some_and(|text| !text.contains('\0'));
    let mime_type = if is_text { "text/plain" } else { guess.essence_str() };
    let name = named(path).file_name().unwrap_or_default().to_string_lossy();
    Ok(ContentPart::from_bytes(mime_type, &bytes).with_name(name))
}

/// A schema that is written out, or the path of a file that has one.
pub(super) fn schema(given: &str) -> Result<Value, String> {
    let is_inline = given.trim_start().starts_with('{');
    let text = if is_inline { given.to_owned() } else { read_text(Path::new(given))? };
    serde_json::from_str(&text).map_err(|error| format!("the schema is not JSON: {error}"))
}

fn named(path: &Path) -> &Path {
    if path == "-" { Path::new("stdin") } else { path }
}

/// This follows a byte order mark, which Windows programs write.
fn text(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    (!is_malformed).then_some(text)
}

fn read_text(path: &Path) -> Result<String, String> {
    let text = text(&read(path)?).map(Cow::into_owned);
    text.ok_or_else(|| format!("{} is not UTF-8 text", named(path).display()))
}

fn read(path: &Path) -> Result<Vec<u8>, String> {
    let (mut bytes, name) = (Vec::new(), named(path).display());
    let mut take = |source: &mut dyn Read| source.take(MAX_BYTES + 1).read_to_end(&mut bytes);
    let read = match path == "-" {
        true => take(&mut io::stdin()),
        false => File::open(path).and_then(|mut file| take(&mut file)),
    };
    match read {
        Ok(length) if length as u64 <= MAX_BYTES => Ok(bytes),
        Ok(_) => Err(format!("{name} is larger than {} MiB", MAX_BYTES >> 20)),
        Err(error) => Err(format!("cannot read {name}: {error}")),
    }
}
