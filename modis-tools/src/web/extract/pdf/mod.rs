//! PDFs, read by Poppler's programs in processes of limited time and memory. `file` keeps one
//! for the research tools.

#[cfg(feature = "research")]
pub(super) mod file;

use std::fmt::Write;
use std::io;
use std::time::Duration;

use super::{MAX_TEXT_BYTES, file_name};
use crate::process::{Command, Ending, ResourceLimits};
use crate::web::{Download, Method, Page, WebError, WebErrorKind};

/// The most pages whose text is extracted.
const MAX_PAGES: usize = 200;
const MAX_MEMORY_BYTES: u64 = 512 << 20;
const MAX_CPU_TIME: Duration = Duration::from_secs(10);
const TIMEOUT: Duration = Duration::from_secs(30);

pub(super) async fn page(Download { url, body, .. }: Download) -> Result<Page, WebError> {
    let info = poppler("pdfinfo", &["-enc", "UTF-8", "-"], &body).await?;
    let info = String::from_utf8_lossy(&info);
    // The document's own fields come first and may hold line breaks, so the last `Pages:` is real.
    let page_count =
        info.lines().rev().find_map(|line| line.strip_prefix("Pages:")?.trim().parse().ok());
    let page_count = page_count.ok_or_else(|| unreadable("it has no pages"))?;
    let title = info.lines().find_map(|line| line.strip_prefix("Title:")).map(str::trim);
    let title = title.filter(|title| !title.is_empty()).unwrap_or(file_name(&url));

    let args = ["-enc", "UTF-8", "-eol", "unix", "-l", &MAX_PAGES.to_string(), "-", "-"];
    let text = poppler("pdftotext", &args, &body).await?;
    let text = with_page_marks(&String::from_utf8_lossy(&text), page_count);
    let page = Page::new(title, url.as_str(), text).with_method(Method::Pdf).with_source(&body);
    #[cfg(feature = "research")]
    let page = page.with_pdf(file::Pdf { bytes: body, page_count });
    Ok(page)
}

/// Poppler ends each page with a form feed. A reader needs the page's number, to cite it.
fn with_page_marks(text: &str, page_count: usize) -> String {
    let mut marked = String::new();
    for (number, page) in (1..).zip(text.split_terminator('\u{c}')) {
        let page = Some(page.trim()).filter(|page| !page.is_empty());
        let page = page.unwrap_or("[This page has no text. It may be a scan.]");
        let _ = write!(marked, "[Page {number}]\n{page}\n\n");
    }
    if page_count > MAX_PAGES {
        let _ = write!(marked, "[Only the first {MAX_PAGES} of {page_count} pages were read.]");
    }
    marked.truncate(marked.trim_end().len());
    marked
}

/// The output of one of Poppler's programs, which gets `pdf` on its standard input.
async fn poppler(program: &str, args: &[&str], pdf: &[u8]) -> Result<Vec<u8>, WebError> {
    let command = Command::new(program)
        .with_args(args)
        .with_minimal_env()
        .with_input(pdf.to_vec())
        .with_limits(
            ResourceLimits::new().with_memory(MAX_MEMORY_BYTES).with_cpu_time(MAX_CPU_TIME),
        )
        .with_timeout(TIMEOUT)
        .with_output_limit(MAX_TEXT_BYTES);
    let output = command.run_confined().await.map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => WebErrorKind::MissingProgram.because(format!(
            "Reading a PDF needs Poppler, and `{program}` is not on PATH. Install it with \
             `apt install poppler-utils`, `brew install poppler` or `scoop install poppler`."
        )),
        _ => unreadable(&format!("{program} did not start: {error}")),
    })?;
    match output.ending {
        Ending::Exited(0) => output.stdout.into_bytes().ok_or_else(|| {
            WebErrorKind::TooLarge.because(format!("The PDF gives over {MAX_TEXT_BYTES} bytes."))
        }),
        Ending::Exited(1..) => {
            let (complaints, _) = output.stderr.text(1000);
            Err(unreadable(complaints.lines().last().unwrap_or("it is damaged")))
        }
        Ending::Exited(_) => Err(unreadable("it took more time or memory than a PDF may")),
        Ending::TimedOut | Ending::Cancelled => {
            Err(WebErrorKind::Timeout.because(format!("Reading the PDF took over {TIMEOUT:?}.")))
        }
    }
}

fn unreadable(why: &str) -> WebError {
    WebErrorKind::Unreadable.because(format!("Cannot read the PDF: {why}"))
}
