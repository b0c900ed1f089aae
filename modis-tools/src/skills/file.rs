//! From a SKILL.md on disk to a [`Skill`], or to the reason why it is none.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use encoding_rs::UTF_8;

use super::discovery::SkillFolder;
use super::document::{self, composed};
use super::inventory::{SkillSkip, SkipReason};
use super::properties::Properties;
use super::rules::{self, Findings};
use super::skill::{Skill, Source};
use crate::io::encoding::{self, Detected};

const MAX_FILE_BYTES: usize = 4 * 1024 * 1024;

/// Reads the skill in `folder`, keeping its front matter and dropping its body.
///
/// Gives `None` for a file inside another skill that has no front matter: that is one of the
/// outer skill's resources, such as a page about skills.
pub(super) fn load(
    folder: SkillFolder,
    is_strict: bool,
    buffer: &mut Vec<u8>,
) -> Result<Option<Skill>, SkillSkip> {
    use SkipReason::{MalformedFrontmatter, MissingName, Unreadable};

    let file = folder.path.join(&folder.file_name);
    let skip = |reason, detail: String| SkillSkip::new(&file, reason, detail);
    let mut findings = Findings { warnings: folder.warnings, ..Findings::default() };
    let text =
        read_text(&file, buffer, &mut findings).map_err(|e| skip(Unreadable, e.to_string()))?;
    let document = document::split(&text).map_err(|e| skip(MalformedFrontmatter, e.to_string()))?;
    if folder.is_inside_skill && document.front_matter.is_none() {
        return Ok(None);
    }
    if text.trim_start().is_empty() {
        return Err(skip(MalformedFrontmatter, "the file is empty".into()));
    }
    if folder.file_name != "SKILL.md" && folder.file_name != "skill.md" {
        findings.quiet_breach("the file must be named SKILL.md");
    }
    let mut properties = Properties::read(&document, &mut findings)
        .map_err(|detail| skip(MalformedFrontmatter, detail))?;

    let folder_name = folder.path.file_name().or(folder.real_path.file_name());
    let folder_name = folder_name.unwrap_or_default().to_string_lossy();
    let mut reason = MalformedFrontmatter;
    if properties.name.is_empty() {
        reason = MissingName;
        properties.name = composed(folder_name.trim()).into_owned();
        if is_strict || properties.name.is_empty() {
            findings.breach("`name` is missing or empty");
        } else {
            findings.breach("`name` is missing or empty, so the folder's name is used");
        }
    }
    rules::check(&properties, Some(&folder_name), &mut findings);
    if properties.name.is_empty() || (is_strict && !findings.breaches.is_empty()) {
        return Err(skip(reason, findings.breaches.join("; ")));
    }
    let source = Source::Disk(OnDisk { file, real_folder: folder.real_path });
    Ok(Some(Skill { properties, findings, source }))
}

/// Where a skill's files are.
#[derive(Clone, Debug)]
pub(super) struct OnDisk {
    /// Its SKILL.md, by the path through which it was found.
    pub(super) file: PathBuf,
    /// Its folder with every link resolved, as it was at loading.
    pub(super) real_folder: PathBuf,
}

/// The file's text, whatever its encoding. One `buffer` can serve file after file.
pub(super) fn read_text<'a>(
    path: &Path,
    buffer: &'a mut Vec<u8>,
    findings: &mut Findings,
) -> io::Result<Cow<'a, str>> {
    buffer.clear();
    File::open(path)?.take(MAX_FILE_BYTES as u64 + 1).read_to_end(buffer)?;
    if buffer.len() > MAX_FILE_BYTES {
        let message = format!("the file is over the size limit of {MAX_FILE_BYTES} bytes");
        return Err(io::Error::other(message));
    }
    if buffer.starts_with(b"---") && buffer.contains(&0) {
        findings.breach("the file has NUL bytes, which were dropped");
        buffer.retain(|&byte| byte != 0);
    }
    let Detected { encoding, bom_len } = encoding::detect(buffer, true).map_err(|cause| {
        io::Error::new(io::ErrorKind::InvalidData, format!("the file is {cause}"))
    })?;
    let (text, has_bad_bytes) = encoding.decode_without_bom_handling(&buffer[bom_len..]);
    let name = encoding.name();
    if has_bad_bytes {
        findings.breach(format!("the file has bytes that are not {name}; they became U+FFFD"));
    }
    if !encoding.is_ascii_compatible() {
        findings.quiet_breach(format!("the file is {name}, not UTF-8"));
    } else if bom_len > 0 {
        findings.quiet_breach("the file starts with a byte order mark");
    } else if encoding != UTF_8 {
        findings.breach(format!("the file is not UTF-8; it was read as {name}"));
    }
    Ok(text)
}
