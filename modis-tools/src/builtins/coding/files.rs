//! `read`, `write`, `edit` and `apply_patch`.

use std::sync::Arc;

use encoding_rs::Encoding;
use serde_json::json;

use crate::builtins::attachment::attachment;
use crate::builtins::file_calls::{MAX_OUTPUT_BYTES, in_root, tool_error};
use crate::files::{self, Content, FileError, Patch, Window};
use crate::io::encoding;
use crate::io::text::shortened;
use crate::process::ShellPolicy;
use crate::{Request, ToolContext, ToolError, ToolOutput, tool, tool_group};

const DEFAULT_LINES: u64 = 2000;
const MAX_LINE_BYTES: usize = 4000;

pub(super) struct FileTools {
    pub(super) policy: Arc<ShellPolicy>,
}

#[tool_group]
impl FileTools {
    /// Read a text file, or look at an image, PDF or audio file. A long file comes in parts.
    ///
    /// # Arguments
    /// * `path` - The file, relative to the project's root.
    /// * `offset` - The first line to read, counted from 1.
    /// * `limit` - How many lines to read.
    /// * `encoding` - Only for a file that is not UTF-8, such as windows-1252.
    #[tool(read_only)]
    async fn read(
        &self,
        context: &ToolContext,
        path: String,
        #[arg(default = 1)] offset: u64,
        #[arg(default = DEFAULT_LINES, min = 1)] limit: u64,
        encoding: Option<&str>,
    ) -> Result<ToolOutput, ToolError> {
        let first_line = offset.max(1);
        let window = Window {
            first_line,
            max_lines: limit,
            max_bytes: MAX_OUTPUT_BYTES,
            max_line_bytes: MAX_LINE_BYTES,
            encoding: named(encoding)?,
        };
        in_root(&self.policy, context, move |root, is_cancelled| {
            Ok(match files::read(root, &root.locate_existing(&path)?, window, is_cancelled)? {
                Content::Media { media_type, bytes } => attachment(&path, media_type, &bytes),
                Content::Text { lines: 0, .. } => ToolOutput::text("(empty file)"),
                Content::Text { text, has_more: false, encoding, .. } => {
                    ToolOutput::text(text).with_metadata("encoding", encoding)
                }
                Content::Text { text, lines, encoding, .. } => {
                    let (last, next) = (first_line + lines - 1, first_line + lines);
                    let note =
                        format!("[Lines {first_line}-{last}. For more, read with offset={next}.]");
                    let output = ToolOutput::text(text + &note).with_metadata("encoding", encoding);
                    output.with_metadata("nextOffset", next)
                }
            })
        })
        .await
    }

    /// Create a file, with its folders, or replace all its text. To change a part, use edit.
    ///
    /// # Arguments
    /// * `path` - The file, relative to the project's root.
    /// * `content` - The whole text. An existing file keeps its line endings.
    /// * `encoding` - Only for a file that is not to be UTF-8, or to convert one.
    #[tool(destructive, idempotent)]
    async fn write(
        &self,
        context: &ToolContext,
        path: String,
        content: String,
        encoding: Option<&str>,
    ) -> Result<ToolOutput, ToolError> {
        let encoding = named(encoding)?;
        self.get_approval(context, "Write", [path.as_str()]).await?;
        in_root(&self.policy, context, move |root, _| {
            let bytes = files::write(root, &path, &content, encoding)?;
            let output = ToolOutput::text(format!("Wrote {bytes} bytes to {path}"));
            Ok(output.with_metadata("bytes", bytes))
        })
        .await
    }

    /// Replace an exact piece of text in a file.
    ///
    /// # Arguments
    /// * `path` - The file, relative to the project's root.
    /// * `old` - The text to replace, with its indentation. It must occur exactly once.
    /// * `new` - What to put in its place.
    /// * `replace_all` - Replace every occurrence instead.
    /// * `encoding` - Only for a file that is not UTF-8.
    #[tool(destructive)]
    async fn edit(
        &self,
        context: &ToolContext,
        path: String,
        #[arg(rename = "oldString")] old: String,
        #[arg(rename = "newString")] new: String,
        #[arg(rename = "replaceAll", default = false)] replace_all: bool,
        encoding: Option<&str>,
    ) -> Result<ToolOutput, ToolError> {
        let encoding = named(encoding)?;
        self.get_approval(context, "Edit", [path.as_str()]).await?;
        in_root(&self.policy, context, move |root, _| {
            let count = files::edit(root, &path, &old, &new, replace_all, encoding)?;
            let text = format!("Edited {path} ({})", counted(count, "replacement"));
            Ok(ToolOutput::text(text).with_metadata("replacements", count))
        })
        .await
    }

    /// Add, change, move and delete files with one patch. If any part fails, nothing changes.
    ///
    /// ```text
    /// *** Begin Patch
    /// *** Add File: new.txt
    /// +first line
    /// *** Update File: app.py
    /// *** Move to: main.py
    /// @@ def greet():
    ///      name = ask()
    /// -    print("Hi")
    /// +    print("Hello")
    /// *** Delete File: old.txt
    /// *** End Patch
    /// ```
    ///
    /// "Move to" is optional. Each hunk starts with @@ and must fit one place: give context lines,
    /// or the enclosing function or class after @@. "*** End of File" after a hunk ties it to the
    /// file's end.
    #[tool(destructive)]
    async fn apply_patch(
        &self,
        context: &ToolContext,
        /// The whole patch.
        #[arg(rename = "patchText")]
        patch_text: &str,
    ) -> Result<ToolOutput, ToolError> {
        let patch: Patch = patch_text.parse().map_err(FileError::from).map_err(tool_error)?;
        self.get_approval(context, "Patch", patch.paths()).await?;
        in_root(&self.policy, context, move |root, _| {
            let applied = files::apply_patch(root, &patch)?;
            let operations = applied.added + applied.updated + applied.deleted;
            let text = format!("Applied patch: {}", counted(operations, "file operation"));
            Ok(ToolOutput::text(text)
                .with_metadata("added", applied.added)
                .with_metadata("updated", applied.updated)
                .with_metadata("deleted", applied.deleted))
        })
        .await
    }

    /// Asks for approval if the policy wants it, but not for what it would refuse anyway.
    async fn get_approval(
        &self,
        context: &ToolContext,
        verb: &str,
        paths: impl IntoIterator<Item = &str>,
    ) -> Result<(), ToolError> {
        if !self.policy.requires_approval() {
            return Ok(());
        }
        let paths: Vec<String> = paths.into_iter().map(str::to_owned).collect();
        let request = Request::approval(format!("{verb} {}?", paths.join(", ")));
        let request = request.with_data(json!({ "paths": paths }));
        in_root(&self.policy, context, move |root, _| {
            paths.iter().try_for_each(|path| root.check_writable(&root.locate_entry(path)?))
        })
        .await?;
        context.ask(request)?;
        Ok(())
    }
}

fn named(label: Option<&str>) -> Result<Option<&'static Encoding>, ToolError> {
    // ASCII is UTF-8 already, but the standard takes its name for windows-1252.
    let says_nothing =
        |label: &str| ["", "ascii", "us-ascii"].iter().any(|it| it.eq_ignore_ascii_case(label));
    let Some(label) = label.filter(|label| !says_nothing(label.trim())) else { return Ok(None) };
    encoding::named(label).map(Some).ok_or_else(|| {
        tool_error(FileError::Invalid(format!(
            "`{}` is no known encoding. Some are utf-8, utf-16le, windows-1252, iso-8859-2 and shift_jis.",
            shortened(label, 40)
        )))
    })
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
