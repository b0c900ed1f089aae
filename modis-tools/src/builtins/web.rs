//! `web.search`, `web.open` and `web.find`.

use regex::{Regex, RegexBuilder};
use serde_json::{Value, json};

use crate::io::text::first_chars;
use crate::web::{
    NO_TEXT, Opened, SearchQuery, SearchResult, Sources, Target, Web, WebError, WebErrorKind,
    Window, phrase_pattern, truncate_chars,
};
use crate::{AnyTool, ToolContext, ToolError, ToolGroup, ToolOutput, tool, tool_group};

/// How much of each line a match is shown with.
const MAX_LINE_CHARS: usize = 1500;
/// How many lines with later matches are named.
const MAX_LISTED_LINES: usize = 30;
const MAX_COMPILED_PATTERN_BYTES: usize = 8 << 20;

/// The group with `web.search`, `web.open` and `web.find`.
///
/// It takes a [`SearchProvider`](crate::web::SearchProvider), or a [`Web`] with the host's options.
///
/// ```
/// use modis_tools::{ToolRegistry, builtins::web_group, web::Valyu};
///
/// let mut registry = ToolRegistry::new();
/// registry.include(web_group(Valyu::new("your-key")))?;
/// assert_eq!(registry.names().len(), 3);
/// # Ok::<(), modis_tools::RegistryError>(())
/// ```
pub fn web_group(web: impl Into<Web>) -> Vec<AnyTool> {
    WebTools(web.into()).into_tools()
}

struct WebTools(Web);

#[tool_group(prefix = "web")]
impl WebTools {
    /// Search the web. Each result has an id, to cite it by and to open it with.
    #[tool(read_only)]
    async fn search(
        &self,
        context: &ToolContext,
        #[arg(flatten)] query: SearchQuery,
    ) -> Result<ToolOutput, ToolError> {
        let mut sources = Sources::of(context.session()).await;
        let found = self.0.search(&query, context.session()).await?;
        let (ids, notices) =
            (sources.record(&found.results, &self.0, context.session()), found.notices());
        let hits = found.results.into_iter().zip(ids).enumerate();
        let hits: Vec<_> =
            hits.map(|(rank, (hit, id))| listed(hit, rank, id, self.0.max_content_chars)).collect();
        let output = ToolOutput::json(&hits)?;
        if notices.is_empty() {
            return Ok(output);
        }
        let text = format!("{}\nNote: {}", output.content(), notices.join("\nNote: "));
        Ok(ToolOutput::text(text).with_structured(hits.into()).with_metadata("notices", notices))
    }

    /// Read a search result or any URL, as numbered lines. Cite it by its source id and lines.
    #[tool(read_only)]
    async fn open(
        &self,
        context: &ToolContext,
        /// A source id, a URL, or an index from 0 into the latest results. By default the open
        /// page, or after a search its first result.
        id: Option<Target>,
        /// The character offset to start at.
        #[arg(default = -1, min = -1)]
        cursor: i64,
        /// The line to start at, from 1. Overrides `cursor`.
        #[arg(default = -1, min = -1)]
        loc: i64,
        /// How many lines to show; -1 for as many as fit.
        #[arg(default = -1, min = -1)]
        num_lines: i64,
    ) -> Result<ToolOutput, ToolError> {
        let mut sources = Sources::of(context.session()).await;
        let opened = sources.open(id, &self.0, context.session()).await?;
        let (line, offset) = match positive(loc) {
            Some(line) => (line, 0),
            None => opened.page.position(positive(cursor).unwrap_or(0))?,
        };
        let (max_lines, max_chars) =
            (positive(num_lines).unwrap_or(usize::MAX), self.0.max_excerpt_chars);
        Ok(show_window(&opened, Window { line, offset, max_lines, max_chars })?)
    }

    /// Find a pattern anywhere in the open page. Shows the first match, and where the others are.
    #[tool(read_only)]
    async fn find(
        &self,
        context: &ToolContext,
        /// A regular expression. Case is ignored.
        #[arg(min_len = 1, max_len = 1000)]
        pattern: String,
        /// The character offset to search from.
        #[arg(default = -1, min = -1)]
        cursor: i64,
        /// How many lines to show on each side of the match.
        #[arg(default = 3, max = 50)]
        context_lines: usize,
    ) -> Result<ToolOutput, ToolError> {
        let opened = Sources::of(context.session()).await.current(context.session());
        let find =
            move || show_match(&opened?, &pattern, positive(cursor).unwrap_or(0), context_lines);
        Ok(context.run_blocking(find).await??)
    }
}

/// As in MoDIS, -1 stands for a number that is not given.
fn positive(number: i64) -> Option<usize> {
    usize::try_from(number).ok().filter(|&number| number > 0)
}

/// A result as `web.search` lists it.
fn listed(mut hit: SearchResult, rank: usize, id: String, max_chars: usize) -> Value {
    let length = hit.content.as_ref().map(|content| content.chars().count());
    for text in [&mut hit.content, &mut hit.description].into_iter().flatten() {
        truncate_chars(text, max_chars);
    }
    if length > Some(max_chars) {
        hit.metadata.insert("truncated".into(), true.into());
    }
    hit.metadata.extend(hit.id.replace(id.clone()).map(|own| ("providerId".into(), own.into())));
    hit.metadata.extend([("rank".into(), rank.into()), ("sourceId".into(), id.into())]);
    let mut listed = json!(hit);
    if let Some(length) = length {
        listed["length"] = length.into();
    }
    listed
}

fn show_window(opened: &Opened, window: Window) -> Result<ToolOutput, WebError> {
    let (page, excerpt) = (&opened.page, opened.page.window(window)?);
    let footer = excerpt.next.map(|(line, offset)| match offset {
        0 => format!("[The page has {} lines. Go on with loc={line}.]", page.line_count()),
        _ => format!("[Line {line} is cut. Go on with cursor={}.]", page.cursor(line, offset)),
    });
    let rest = page.rest_line().filter(|&rest| excerpt.lines.iter().all(|(line, _)| *line < rest));
    let rest = rest.map(|line| format!("[The rest of the page, such as menus, is at loc={line}.]"));
    let footer = footer.or(rest).or_else(|| page.text().is_empty().then(|| NO_TEXT.to_owned()));
    let output = citation("Open", opened, &excerpt.lines, footer);
    Ok(output
        .with_metadata("method", json!(page.method()))
        .with_metadata("page", page.metadata().clone()))
}

fn compile(pattern: &str) -> Result<Regex, WebError> {
    // A sentence is also looked for as it reads, through links and emphasis.
    let is_sentence = pattern.trim() == pattern
        && !pattern.starts_with('?')
        && !pattern.contains(|c| r"\+*()|[]{}^$".contains(c));
    let mut builder = match is_sentence {
        true => RegexBuilder::new(&format!("{pattern}|{}", phrase_pattern(pattern))),
        false => RegexBuilder::new(pattern),
    };
    builder
        .case_insensitive(true)
        .multi_line(true)
        .crlf(true)
        .size_limit(MAX_COMPILED_PATTERN_BYTES);
    builder.build().map_err(|error| {
        WebError::new(WebErrorKind::InvalidQuery, format!("The pattern is not valid. {error}"))
    })
}

fn show_match(
    opened: &Opened,
    pattern: &str,
    cursor: usize,
    context: usize,
) -> Result<ToolOutput, WebError> {
    let (page, text) = (&opened.page, opened.page.text());
    let regex = compile(pattern)?;
    let skipped = first_chars(text, cursor).len();
    let mut matches =
        page.matches(&regex).skip_while(|found| found.range.start < skipped).peekable();
    let Some(first) = matches.next() else {
        let place = if cursor > 0 { format!(" after cursor {cursor}") } else { String::new() };
        let unread = page.unread().map(|unread| format!(" {unread}")).unwrap_or_default();
        return Ok(ToolOutput::text(format!(
            "No match for `{pattern}` in \"{}\" ({}){place}.{unread}",
            page.title(),
            opened.id
        )));
    };
    let footer = matches.peek().map(|next| text[..next.range.start].chars().count()).map(|next| {
        let mut previous = 0;
        let lines = matches
            .map(|found| found.line)
            .filter(|&line| std::mem::replace(&mut previous, line) != line);
        let mut lines: Vec<_> =
            lines.take(MAX_LISTED_LINES + 1).map(|line| line.to_string()).collect();
        if let Some(excess) = lines.get_mut(MAX_LISTED_LINES) {
            *excess = "…".into();
        }
        format!("[More matches on lines {}. For the next, use cursor={next}.]", lines.join(", "))
    });
    let place = page.pdf_page(&first).map(|number| format!("[On page {number}.]"));
    let footer =
        place.into_iter().chain(footer).chain(page.unread().map(|unread| format!("[{unread}]")));
    let lines = page.surroundings(&first, context, MAX_LINE_CHARS, "**");
    Ok(citation("Match in", opened, &lines, footer))
}

/// Numbered lines, under a header that says where they are from.
fn citation(
    verb: &str,
    Opened { id, page }: &Opened,
    lines: &[(usize, impl AsRef<str>)],
    footer: impl IntoIterator<Item = String>,
) -> ToolOutput {
    let [start, end] =
        [lines.first(), lines.last()].map(|line| line.map_or(1, |(number, _)| *number));
    let header = format!(
        "--- {verb} \"{}\" ---\nSource: {id}\nURL: {}\nLines {start}-{end}",
        page.title(),
        page.url()
    );
    let numbered = lines.iter().map(|(number, line)| format!("L{number}: {}", line.as_ref()));
    let text: Vec<_> = std::iter::once(header).chain(numbered).chain(footer).collect();
    ToolOutput::text(text.join("\n"))
        .with_metadata("sourceId", id.as_str())
        .with_metadata("url", page.url())
        .with_metadata("startLine", start)
        .with_metadata("endLine", end)
        .with_metadata("totalLines", page.line_count())
}
