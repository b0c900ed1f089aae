//! Replacing a piece of a file's text, or all of it.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::document::{Document, Endings, Splice, encode};
use super::nearest::{line_list, nearest_text};
use super::root::Location;
use super::transaction::Transaction;
use super::{FileError, Root};

/// Replaces `old` with `new` and returns how many times.
pub(crate) fn edit(
    root: &Root,
    path: &str,
    old: &str,
    new: &str,
    replace_all: bool,
    encoding: Option<&'static Encoding>,
) -> Result<usize, FileError> {
    if old.is_empty() {
        return Err(FileError::Invalid("oldString is empty; use write for a whole file".into()));
    } else if old == new {
        return Err(FileError::Invalid("oldString and newString are the same".into()));
    }
    let mut transaction = Transaction::begin(root)?;
    let location = transaction.locate_existing(path)?;
    let document = Document::new(&location, transaction.read(&location)?, encoding)?;
    document.check_knows(old)?;
    let (wanted, replacement) = (document.normalized(old), document.normalized(new));
    let starts = find(&location, document.view(), &wanted, replace_all)?;
    // When nothing else differs, the line endings are the change that is asked for.
    let (text, endings) = match wanted == replacement {
        true => (new, Endings::AsGiven),
        false => (replacement.as_str(), Endings::FollowFile),
    };
    let splices = starts.iter().map(|&start| Splice { range: start..start + wanted.len(), text });
    let stored = document.spliced(splices, endings)?;
    transaction.put(&location, stored)?;
    transaction.commit()?;
    Ok(starts.len())
}

fn find(location: &Location, view: &str, wanted: &str, all: bool) -> Result<Vec<usize>, FileError> {
    let mut starts: Vec<usize> = memchr::memmem::find_iter(view.as_bytes(), wanted).collect();
    if let (false, &[only]) = (all, starts.as_slice()) {
        // "aa" is in "aaa" twice, though only one of the two could be replaced.
        let overlapping = memchr::memmem::find(&view.as_bytes()[only + 1..], wanted.as_bytes());
        starts.extend(overlapping.map(|offset| only + 1 + offset));
    }
    match starts.len() {
        0 => Err(FileError::Conflict(format!(
            "oldString was not found in {location}.{}",
            nearest_text(view, wanted)
        ))),
        count if count > 1 && !all => Err(FileError::Conflict(format!(
            "oldString matches {count} times in {location}, at {}. Include more of the text \
             around it, or set replaceAll.",
            line_list(line_numbers(view, &starts))
        ))),
        _ => Ok(starts),
    }
}

fn line_numbers(view: &str, offsets: &[usize]) -> impl Iterator<Item = usize> {
    offsets.iter().scan((0, 1), |(counted, line), &offset| {
        *line += memchr::memchr_iter(b'\n', &view.as_bytes()[*counted..offset]).count();
        *counted = offset;
        Some(*line)
    })
}

/// Makes `content` the file's text and returns its size in bytes. A text file that exists keeps
/// its line endings, and its encoding unless another is `stated`.
pub(crate) fn write(
    root: &Root,
    path: &str,
    content: &str,
    stated: Option<&'static Encoding>,
) -> Result<usize, FileError> {
    let mut transaction = Transaction::begin(root)?;
    let location = transaction.locate(path)?;
    let existing =
        transaction.exists(&location)?.then(|| transaction.read(&location)).transpose()?;
    let open = |stored: Vec<u8>| {
        // A file that is already as stated changes in place. Any other is converted.
        let fits = |stated: &&'static Encoding| {
            *stated == UTF_8 || (!stated.is_ascii_compatible() && stored.contains(&0))
        };
        let stated = stated.filter(fits);
        Document::new(&location, stored, stated).ok()
    };
    let bytes = match existing.and_then(open) {
        Some(old) if stated.is_none_or(|stated| stated == old.encoding()) => {
            old.check_knows(content)?;
            with_text(&if old.is_known() { old } else { old.in_utf8() }, content)?
        }
        Some(old) => {
            let text = with_text(&old.in_utf8(), content)?;
            new_file(&location, stated, &String::from_utf8_lossy(&text))?
        }
        None => new_file(&location, stated, content)?,
    };
    let size = bytes.len();
    transaction.put(&location, bytes)?;
    transaction.commit()?;
    Ok(size)
}

fn new_file(
    location: &Location,
    stated: Option<&'static Encoding>,
    text: &str,
) -> Result<Vec<u8>, FileError> {
    let encoding = stated.unwrap_or(UTF_8);
    let needs_mark = [UTF_16LE, UTF_16BE].contains(&encoding) && !text.starts_with('\u{FEFF}');
    encode(location, encoding, &if needs_mark { format!("\u{FEFF}{text}") } else { text.into() })
}

fn with_text(document: &Document, content: &str) -> Result<Vec<u8>, FileError> {
    let content = if document.has_bom() { content.trim_start_matches('\u{FEFF}') } else { content };
    // A model is shown only LFs, so any other ending from it is deliberate.
    let is_deliberate = document.normalized(content) != content;
    let endings = if is_deliberate { Endings::AsGiven } else { Endings::FollowFile };
    document.spliced([Splice { range: 0..document.view().len(), text: content }], endings)
}
