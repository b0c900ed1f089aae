//! A skill's place on disk, and the text of its SKILL.md.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use encoding_rs::Encoding;

use super::findings::Findings;
use crate::io::{encoding, read};

const MAX_FILE_BYTES: usize = 4 * 1024 * 1024;

/// Where a skill's files are.
#[derive(Clone, Debug)]
pub(super) struct OnDisk {
    /// Its SKILL.md, by the path through which it was found.
    pub(super) file: PathBuf,
    /// Its folder with every link resolved, as it was at loading.
    pub(super) real_folder: PathBuf,
}

pub(super) fn read_text(path: &Path, findings: &mut Findings) -> io::Result<String> {
    let mut bytes = read::whole(File::open(path)?, MAX_FILE_BYTES)?;
    if bytes.starts_with(b"---") && bytes.contains(&0) {
        findings.breach("the file has NUL bytes, which were dropped");
        bytes.retain(|&byte| byte != 0);
    }
    if let Some((encoding, _)) = Encoding::for_bom(&bytes) {
        findings
            .quiet_breach(format!("the file starts with a {} byte order mark", encoding.name()));
    }
    let not_text = |why| io::Error::new(io::ErrorKind::InvalidData, format!("the file is {why}"));
    encoding::decode(&bytes).map(Into::into).map_err(not_text)
}
