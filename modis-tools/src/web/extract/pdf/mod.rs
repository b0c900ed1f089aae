//! PDFs, read by Poppler's programs in processes of limited time and memory. `tables` keeps their
//! rows, and `file` keeps a PDF for the research tools.

#[cfg(feature = "research")]
pub(super) mod file;
mod tables;

use std::fmt::Write;
use std::io;
use std::time::{Duration, Instant};

use super::{MAX_TEXT_BYTES, file_name};
use crate::process::{Command, Ending, ResourceLimits};
use crate::web::{Download, Method, Page, WebError, WebErrorKind};

/// The most pages whose text one process extracts.
const PAGES_PER_RUN: usize = 200;
/// No further run starts after this long.
const READING_TIME: Duration = Duration::from_secs(15);
const MAX_PAGES: usize = 5000;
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

    let (mut text, read) = text(&body, page_count).await?;
    let unread = (read < page_count)
        .then(|| format!("Only the first {read} of {page_count} pages were read."));
    text.extend(unread.iter().map(|unread| format!("[{unread}]")));
    let page = Page::new(title, url.as_str(), text.trim_end()).with_unread(unread);
    let page = page.with_method(Method::Pdf).with_source(&body);
    #[cfg(feature = "research")]
    let page = page.with_pdf(file::Pdf { bytes: body, page_count });
    Ok(page)
}

/// The text of as many pages as the limits allow, and how many those are.
async fn text(pdf: &[u8], page_count: usize) -> Result<(String, usize), WebError> {
    let (mut marked, mut read, start) = (String::new(), 0, Instant::now());
    while read < page_count.min(MAX_PAGES) && start.elapsed() < READING_TIME {
        let end = page_count.min(read + PAGES_PER_RUN);
        let (first, last) = ((read + 1).to_string(), end.to_string());
        let args =
            ["-layout", "-enc", "UTF-8", "-eol", "unix", "-f", &first, "-l", &last, "-", "-"];
        let (text, laid_out) =
            tokio::join!(poppler("pdftotext", &args[1..], pdf), poppler("pdftotext", &args, pdf));
        let (text, laid_out) = match text.and_then(|text| Ok((text, laid_out?))) {
            Ok(both) if marked.len() + both.0.len().max(both.1.len()) <= MAX_TEXT_BYTES => both,
            Err(error) if read == 0 => return Err(error),
            _ => break,
        };
        // Poppler ends each page with a form feed. A reader needs the page's number, to cite it.
        let [text, laid_out] = [&text, &laid_out].map(|text| String::from_utf8_lossy(text));
        let mut laid_out = laid_out.split('\u{c}');
        for (number, page) in (read + 1..).zip(text.split_terminator('\u{c}')) {
            let table = laid_out.next().and_then(tables::with_rows);
            let page = table.as_deref().or(Some(page.trim())).filter(|page| !page.is_empty());
            let page = page.unwrap_or("[This page has no text. It may be a scan.]");
            let _ = write!(marked, "[Page {number}]\n{page}\n\n");
        }
        read = end;
    }
    Ok((marked, read))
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
            Err(unreadable(match complaints.lines().last() {
                Some(last) if last.ends_with("Incorrect password") => "it needs a password",
                last => last.unwrap_or("it is damaged"),
            }))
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
