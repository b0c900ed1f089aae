//! HTML to Markdown, in a few passes that each take linear time.
//!
//! `parse` builds a `tree` as a browser would. `content` chooses the part worth reading.
//! `markdown` walks that part, with `code` and `table`, and `writer` lays out the lines.
//! `pictures` finds an image's files, and `references` lists the links and images for the research
//! tools.

mod code;
mod content;
mod markdown;
mod parse;
mod pictures;
#[cfg(feature = "research")]
mod references;
mod table;
mod tree;
mod writer;

use url::Url;

use self::content::Content;
pub(in crate::web) use self::parse::{Scripts, parse};
pub(in crate::web) use self::tree::Node;
pub(crate) use self::writer::Style;
use super::Reading;
use crate::web::urls::absolute;
use crate::web::{Method, Page, WebError};

/// The longest wait, in seconds, after which a refresh still counts as a redirect.
const MAX_REFRESH_DELAY: f32 = 5.0;

/// `source` is the bytes that `html` was decoded from.
pub(in crate::web) fn page(
    html: &str,
    source: &[u8],
    url: &Url,
    method: Method,
) -> Result<Page, WebError> {
    let scripts = if method == Method::Browser { Scripts::Ran } else { Scripts::Off };
    let tree = parse(html, scripts)?;
    let (document, whole) = (tree.document(), Content::whole(&tree, scripts));
    let (content, base) = (whole.main(), base(document, url));
    let markdown = markdown::render(&content, &base, Style::Markdown)?;
    let rest = markdown::render(&whole.without(&content), &base, Style::Markdown)?;
    let page = Page::in_parts(title(document), url.to_string(), markdown, &rest);
    #[cfg(feature = "research")]
    let page = references::add_to(page, document, &content, &base);
    Ok(page.with_method(method).with_source(source))
}

pub(super) fn read(html: &str, url: &Url, style: Style, whole: bool) -> Result<Reading, WebError> {
    let tree = parse(html, Scripts::Off)?;
    let content = Content::whole(&tree, Scripts::Off);
    let content = if whole { content } else { content.main() };
    let text = markdown::render(&content, &base(tree.document(), url), style)?;
    Ok(Reading { text, omits_prose: content.omits_prose })
}

/// Where `<meta http-equiv=refresh content="0; url=...">` leads. One in a `<noscript>` only leads
/// to a complaint, and does not count.
pub(super) fn refresh_target(html: &str, url: &Url) -> Option<Url> {
    let tree = parse(html, Scripts::Ran).ok()?;
    let refreshes = |node: &Node| {
        node.attribute("http-equiv").is_some_and(|name| name.eq_ignore_ascii_case("refresh"))
    };
    let content = tree.document().descendants().find(refreshes)?.attribute("content")?;
    let (delay, target) = content.split_once([';', ','])?;
    let target = match target.split_once('=') {
        Some((key, target)) if key.trim().eq_ignore_ascii_case("url") => target,
        _ => target,
    };
    let is_prompt = delay.trim().parse::<f32>().ok()? <= MAX_REFRESH_DELAY;
    absolute(url, target.trim().trim_matches(['"', '\''])).filter(|_| is_prompt)
}

fn base(document: Node, url: &Url) -> Url {
    let declared = document.find("head").and_then(|head| head.find("base")?.attribute("href"));
    declared.and_then(|href| absolute(url, href)).unwrap_or_else(|| url.clone())
}

fn title(document: Node) -> String {
    // An SVG's `<title>` is a tooltip.
    let is_title = |node: &Node| node.name() == "title" && node.is_html();
    let declared =
        document.descendants().find(is_title).map(Node::line).filter(|title| !title.is_empty());
    declared.or_else(|| document.find("h1").map(Node::line)).unwrap_or_default()
}
