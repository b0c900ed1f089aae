//! `file_search`: one read-only tool that lists, searches and reads files.

use std::sync::Arc;

use super::attachment::attachment;
use super::file_calls::{in_root, listing};
use crate::files::{self, Content, FileError, IsCancelled, Query, Root, Search, Window};
use crate::process::ShellPolicy;
use crate::{ToolContext, ToolError, ToolOutput, tool, tool_group};

const MAX_MATCHES: usize = 500;
const MAX_MATCHES_PER_FILE: usize = 10;
const SHOWN_LINE_BYTES: usize = 200;

/// The `file_search` tool, which lists files by name, searches their text, or reads one.
///
/// Paths stay under the root of `policy`, or under the current directory if it has none.
///
/// ```
/// use modis_tools::ToolRegistry;
/// use modis_tools::builtins::file_search_group;
/// use modis_tools::process::ShellPolicy;
///
/// let policy = ShellPolicy::readonly_project(".")?;
/// ToolRegistry::new().include(file_search_group(policy).with_extensions(["rs", "md"]))?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn file_search_group(policy: ShellPolicy) -> FileSearchGroup {
    FileSearchGroup {
        policy: Arc::new(policy),
        max_results: 50,
        max_depth: 10,
        max_file_bytes: 100_000,
        max_read_bytes: 10_000,
        extensions: Vec::new(),
    }
}

/// What [`file_search_group`] returns.
#[derive(Clone, Debug)]
#[must_use]
pub struct FileSearchGroup {
    policy: Arc<ShellPolicy>,
    max_results: usize,
    max_depth: usize,
    max_file_bytes: u64,
    max_read_bytes: usize,
    extensions: Vec<String>,
}

impl FileSearchGroup {
    /// The most files in a result: 50 by default, and at least one. A note says if there are more.
    pub fn with_max_results(self, files: usize) -> Self {
        Self { max_results: files.max(1), ..self }
    }

    /// How many levels of folders a search enters: 10 by default. Deeper files are not found.
    pub fn with_max_depth(self, levels: usize) -> Self {
        Self { max_depth: levels, ..self }
    }

    /// The largest file, in bytes, whose text a search of a folder looks at: 100,000 by default.
    /// A note names those that are larger.
    pub fn with_max_file_bytes(self, bytes: u64) -> Self {
        Self { max_file_bytes: bytes, ..self }
    }

    /// How many bytes of text `read_file` returns: 10,000 by default. A note says if there is more.
    pub fn with_max_read_bytes(self, bytes: usize) -> Self {
        Self { max_read_bytes: bytes.min(u32::MAX as usize), ..self }
    }

    /// Lets the tool list, search and read only files with these extensions, given with or
    /// without the dot and in any case. By default, and with an empty list, it takes every file.
    pub fn with_extensions(self, extensions: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let dotted = |given: &str| format!(".{}", given.trim_start_matches('.').to_lowercase());
        let extensions = extensions.into_iter().map(|given| dotted(&given.into())).collect();
        Self { extensions, ..self }
    }

    fn read(
        &self,
        root: &Root,
        path: &str,
        is_cancelled: IsCancelled,
    ) -> Result<ToolOutput, FileError> {
        let location = root.locate_existing(path)?;
        if !files::has_allowed_extension(location.as_path(), &self.extensions) {
            let allowed = self.extensions.join(", ");
            return Err(FileError::Denied(format!(
                "{location} is not among the allowed: {allowed}"
            )));
        }
        let (max_bytes, max_line_bytes) = (self.max_read_bytes, self.max_read_bytes);
        let window = Window {
            first_line: 1,
            max_lines: u64::MAX,
            max_bytes,
            max_line_bytes,
            encoding: None,
        };
        Ok(match files::read(root, &location, window, is_cancelled)? {
            Content::Media { media_type, bytes } => attachment(path, media_type, &bytes),
            Content::Text { mut text, lines, has_more, .. } => {
                if has_more {
                    text += &format!("[Cut after line {lines}. Use query to see later lines.]");
                }
                ToolOutput::text(format!("=== {location} ===\n{text}"))
            }
        })
    }

    fn list(search: &Search) -> Result<ToolOutput, FileError> {
        Ok(listing(
            search.files()?,
            "Narrow the pattern or the directory.",
            |location| match search.root.metadata(&location) {
                Ok(Some(metadata)) => format!("{location} ({} bytes)", metadata.len()),
                _ => location.to_string(),
            },
        ))
    }

    fn find(&self, search: Search, pattern: &str, is_regex: bool) -> Result<ToolOutput, FileError> {
        let mut found = Search { limit: MAX_MATCHES, ..search }.lines(&Query {
            pattern,
            is_plain: !is_regex,
            // The extra one shows that the file has more.
            max_per_file: MAX_MATCHES_PER_FILE + 1,
            max_file_bytes: self.max_file_bytes,
            shown_bytes: SHOWN_LINE_BYTES,
        })?;
        let lines = std::mem::take(&mut found.items);
        let mut files = lines.chunk_by(|a, b| a.location == b.location);
        let items = files.by_ref().take(self.max_results).collect();
        let is_cut = found.is_cut || files.next().is_some();
        let found = files::Found { items, is_cut, unread: found.unread, remarks: found.remarks };
        Ok(listing(found, "Narrow the query, the pattern or the directory.", |lines| {
            let mut text = format!("=== {} ===", lines[0].location);
            for line in lines.iter().take(MAX_MATCHES_PER_FILE) {
                text += &format!("\n{}: {}", line.number, line.text);
            }
            if lines.len() > MAX_MATCHES_PER_FILE {
                text += "\n[This file has more matches.]";
            }
            text
        }))
    }
}

#[tool_group]
impl FileSearchGroup {
    /// List files by name, search their text, or read one. Hidden files and those that git ignores
    /// are not listed or searched.
    ///
    /// # Arguments
    /// * `pattern` - A glob for the files to list or search, such as *.py or src/**/*.md.
    /// * `query` - Text to find in those files, in any case. Leave out to list them.
    /// * `read_file` - A file to read instead of searching.
    /// * `directory` - The folder to search. Defaults to the project's root.
    /// * `regex` - Take the query as a regular expression, in which case matters.
    #[tool(read_only)]
    async fn file_search(
        &self,
        context: &ToolContext,
        #[arg(default = "*")] pattern: String,
        query: Option<String>,
        read_file: Option<String>,
        directory: Option<String>,
        #[arg(default = false)] regex: bool,
    ) -> Result<ToolOutput, ToolError> {
        let group = self.clone();
        in_root(&self.policy, context, move |root, is_cancelled| {
            if let Some(path) = read_file.filter(|path| !path.is_empty()) {
                return group.read(root, &path, is_cancelled);
            }
            let (directory, limit) = (directory.as_deref(), group.max_results);
            let search = Search {
                extensions: &group.extensions,
                max_depth: group.max_depth,
                skips_hidden: true,
                ..Search::new(root, directory, Some(&pattern), limit, is_cancelled)?
            };
            match query.filter(|query| !query.is_empty()) {
                Some(query) => group.find(search, &query, regex),
                None => Self::list(&search),
            }
        })
        .await
    }
}
