//! Keeps a file's bytes in the encoding that its own text declares.
//!
//! A whole text is stored as it says. A partial change cannot convert the rest of the file, so it
//! is refused if it would make the declaration untrue.

use encoding_rs::{Encoding, UTF_8};

use super::FileError;
use super::document::{Document, encode};
use super::root::Location;
use crate::io::encoding::declaration;

/// The bytes of a new file: in the encoding that `text` declares, or else in UTF-8.
pub(super) fn new_file(location: &Location, text: &str) -> Result<Vec<u8>, FileError> {
    stored_as(location, declaration(text.as_bytes()).unwrap_or(UTF_8), text)
}

pub(super) fn stored_as(
    location: &Location,
    encoding: &'static Encoding,
    text: &str,
) -> Result<Vec<u8>, FileError> {
    let marked = if is_utf16(encoding) { &format!("\u{FEFF}{text}") } else { text };
    encode(encoding, marked).map_err(|culprit| {
        FileError::Unsupported(format!(
            "the text for {location} declares {}, which cannot store {culprit:?}; nothing was \
             written. Declare UTF-8, or write the character as an escape.",
            encoding.name()
        ))
    })
}

/// The encoding that `document` has to change to if `text` is to replace all of it.
pub(super) fn conversion(document: &Document, text: &str) -> Option<&'static Encoding> {
    let promised = promised(document, text).filter(|it| !is_stored_in(document, it))?;
    // Readers trust a byte order mark over a declaration, and XML that wrongly says UTF-16 is common.
    let is_overruled = Some(promised) == declaration(document.view().as_bytes())
        && (document.has_bom() || is_utf16(promised));
    (!is_overruled && text != document.view()).then_some(promised)
}

/// Refuses `changed`, the new bytes of `document`, if their declaration is new and misnames them.
pub(super) fn check_change(
    location: &Location,
    document: &Document,
    changed: &[u8],
) -> Result<(), FileError> {
    let text = document.encoding().decode_with_bom_removal(changed).0;
    let before = declaration(document.view().as_bytes());
    match promised(document, &text).filter(|it| Some(*it) != before && !is_stored_in(document, it))
    {
        Some(promised) if promised.decode_without_bom_handling(changed).0 != text => {
            Err(FileError::Conflict(format!(
                "{location} is stored in {}, but after this change its encoding declaration would \
                 mean {}; the file is unchanged. To convert it, give write the whole new text.",
                document.encoding().name(),
                promised.name()
            )))
        }
        _ => Ok(()),
    }
}

/// The encoding that readers will assume once `text` is the text of `document`, if that is known.
fn promised(document: &Document, text: &str) -> Option<&'static Encoding> {
    declaration(text.as_bytes()).or_else(|| {
        // Without its declaration, source code or XML is UTF-8. A `<meta>` may only have moved down.
        let relied_on_one = !document.has_bom()
            && declaration(document.view().as_bytes()) == Some(document.encoding());
        (relied_on_one && !text.to_ascii_lowercase().contains("charset=")).then_some(UTF_8)
    })
}

fn is_stored_in(document: &Document, encoding: &'static Encoding) -> bool {
    document.encoding() == encoding || (is_utf16(document.encoding()) && is_utf16(encoding))
}

/// No other encoding that is detected or declared here differs from ASCII.
fn is_utf16(encoding: &'static Encoding) -> bool {
    !encoding.is_ascii_compatible()
}
