//! What the tools on the file engine share: getting to it, and wording what comes back.

use std::fmt::Write;
use std::sync::Arc;

use crate::files::{FileError, Found, IsCancelled, Root};
use crate::io::net::Secrets;
use crate::process::ShellPolicy;
use crate::{ErrorKind, ToolContext, ToolError, ToolOutput};

/// Below the executor's own cap, so that a result is cut here, where a note can say how to go on.
pub(super) const MAX_OUTPUT_BYTES: usize = 100_000;
const SHOWN_UNREAD: usize = 5;

/// Does `work` in the policy's root, on the blocking pool.
pub(super) async fn in_root<T: Send + 'static>(
    policy: &Arc<ShellPolicy>,
    context: &ToolContext,
    work: impl FnOnce(&Root, IsCancelled) -> Result<T, FileError> + Send + 'static,
) -> Result<T, ToolError> {
    let (policy, call) = (policy.clone(), context.clone());
    let work = move || work(&Root::open(&policy)?, &|| call.is_cancelled());
    context.run_blocking(work).await?.map_err(tool_error)
}

pub(super) fn tool_error(error: FileError) -> ToolError {
    let kind = match error {
        FileError::Denied(_) => ErrorKind::PolicyDenied,
        FileError::Invalid(_) => ErrorKind::InvalidArguments,
        FileError::NotFound(_) => ErrorKind::custom("not_found"),
        FileError::Unsupported(_) => ErrorKind::custom("unsupported_file"),
        FileError::Conflict(_) => ErrorKind::custom("conflict"),
        FileError::Cancelled => ErrorKind::Cancelled,
        FileError::Io { .. } => ErrorKind::Internal,
    };
    ToolError::new(kind, Secrets::held().hide(&error.to_string()))
}

/// One result to a line, then a note on whatever is missing. `advice` follows one about the limit.
pub(super) fn listing<T>(
    found: Found<T>,
    advice: &str,
    mut show: impl FnMut(T) -> String,
) -> ToolOutput {
    let total = found.items.len();
    let (mut text, mut count) = (String::new(), 0);
    for line in found.items.into_iter().map(&mut show) {
        if text.len() + line.len() > MAX_OUTPUT_BYTES {
            break;
        }
        text.extend([if count == 0 { "" } else { "\n" }, &line]);
        count += 1;
    }
    if total == 0 {
        text += "No matches.";
        if !found.remarks.is_empty() {
            let _ = write!(text, "\n[{}]", found.remarks.join(" "));
        }
    } else if count < total {
        let _ = write!(text, "\n[Only the first {count} results fit. Narrow the search.]");
    } else if found.is_cut {
        let _ = write!(text, "\n[The limit of {count} cut this list. {advice}]");
    }
    if !found.unread.is_empty() {
        let (shown, rest) = found.unread.split_at(found.unread.len().min(SHOWN_UNREAD));
        let more =
            if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        let _ = write!(text, "\n[Not searched: {}{more}.]", shown.join(", "));
    }
    let is_cut = found.is_cut || count < total;
    let text = Secrets::held().hide(&text);
    ToolOutput::text(text).with_metadata("count", count).with_metadata("truncated", is_cut)
}
