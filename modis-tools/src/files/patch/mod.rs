//! `apply_patch`: [`parse`] reads the format, [`place`] finds where each hunk belongs, and this
//! file carries the sections out in one transaction.

mod parse;
mod place;

use self::parse::{Action, Hunk, Section};
pub use self::parse::{Patch, PatchError};
use super::document::{Document, Endings, Splice};
use super::root::Location;
use super::transaction::Transaction;
use super::{FileError, Root};

/// How many sections of each kind a patch had.
#[derive(Default)]
pub(crate) struct Applied {
    pub(crate) added: usize,
    pub(crate) updated: usize,
    pub(crate) deleted: usize,
}

pub(crate) fn apply_patch(root: &Root, patch: &Patch) -> Result<Applied, FileError> {
    let mut transaction = Transaction::begin(root)?;
    let mut applied = Applied::default();
    for Section { path, action } in &patch.sections {
        match action {
            Action::Add { content } => {
                let location = free_place(&transaction, path)?;
                transaction.put(&location, content.clone().into_bytes())?;
                applied.added += 1;
            }
            Action::Delete => {
                transaction.remove(&transaction.locate_entry(path)?)?;
                applied.deleted += 1;
            }
            Action::Update { move_to, hunks } => {
                update(&mut transaction, path, hunks)?;
                if let Some(target) = move_to {
                    move_file(&mut transaction, path, target)?;
                }
                applied.updated += 1;
            }
        }
    }
    transaction.commit()?;
    Ok(applied)
}

fn free_place(transaction: &Transaction, path: &str) -> Result<Location, FileError> {
    let location = transaction.locate_entry(path)?;
    if transaction.exists(&location)? {
        return Err(FileError::Conflict(format!("{location} already exists")));
    }
    Ok(location)
}

fn move_file(transaction: &mut Transaction, from: &str, to: &str) -> Result<(), FileError> {
    let from = transaction.locate_entry(from)?;
    if transaction.locate_entry(to)? == from {
        return Ok(());
    }
    transaction.rename(&from, &free_place(transaction, to)?)
}

fn update(transaction: &mut Transaction, path: &str, hunks: &[Hunk]) -> Result<(), FileError> {
    if hunks.is_empty() {
        return Ok(());
    }
    let location = transaction.locate_existing(path)?;
    let mut document = Document::new(&location, transaction.read(&location)?, None)?;

    // Hunks deal in whole lines, so a last line without an ending borrows one meanwhile.
    let end = document.view().len();
    let borrows_ending = end > 0 && !document.view().ends_with('\n');
    if borrows_ending {
        let stored =
            document.spliced([Splice { range: end..end, text: "\n" }], Endings::FollowFile);
        document = document.reloaded(stored?);
    }
    let replacements = place::replacements(&location, document.view(), hunks).map_err(|miss| {
        match document.check_knows(document.view()) {
            Ok(()) => miss,
            Err(cause) => FileError::Conflict(format!("{miss}\n{cause}")),
        }
    })?;
    let splices = replacements.iter().map(|(range, text)| Splice { range: range.clone(), text });
    let mut stored = document.spliced(splices, Endings::FollowFile)?;
    if borrows_ending {
        document = document.reloaded(stored);
        let end = document.view().len();
        let ending = Splice { range: end.saturating_sub(1)..end, text: "" };
        stored = document.spliced([ending], Endings::AsGiven)?;
    }
    transaction.put(&location, stored)
}
