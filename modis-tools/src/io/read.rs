//! Reading no more than a limit.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::encoding;

/// The first `max_bytes` of `source`, and whether it has more.
pub(crate) fn up_to(source: impl Read, max_bytes: usize) -> io::Result<(Vec<u8>, bool)> {
    let mut bytes = Vec::with_capacity(max_bytes.min(8192));
    source.take((max_bytes as u64).saturating_add(1)).read_to_end(&mut bytes)?;
    let is_cut = bytes.len() > max_bytes;
    bytes.truncate(max_bytes);
    Ok((bytes, is_cut))
}

/// All of `source`, or an error of the kind `FileTooLarge`.
pub(crate) fn whole(source: impl Read, max_bytes: usize) -> io::Result<Vec<u8>> {
    let (bytes, is_cut) = up_to(source, max_bytes)?;
    let problem = || format!("it is over the size limit of {max_bytes} bytes");
    if is_cut { Err(io::Error::new(io::ErrorKind::FileTooLarge, problem())) } else { Ok(bytes) }
}

/// The text of a configuration file. The error can follow its name.
pub(crate) fn text_file(path: &Path, max_bytes: usize) -> Result<String, String> {
    let bytes = File::open(path).and_then(|file| whole(file, max_bytes));
    let bytes = bytes.map_err(|error| format!("cannot be read: {error}"))?;
    encoding::decode(&bytes).map(Into::into).map_err(|kind| format!("is {kind}"))
}
