//! The files that an `<img>` or a `<source>` names.

use url::Url;

use super::tree::Node;
use crate::web::urls::absolute;

const MAX_SOURCE_SET_BYTES: usize = 16 * 1024;

/// Where an `<img>` has its picture. One that loads lazily has a placeholder in `src`.
pub(super) fn image_url(img: Node, base: &Url) -> Option<Url> {
    let named =
        ["data-src", "data-original", "src"].into_iter().filter_map(|name| img.attribute(name));
    named.chain(source_set(img)).filter(|url| !url.is_empty()).find_map(|url| absolute(base, url))
}

/// The URLs of a `srcset`, which may hold commas themselves.
pub(super) fn source_set(node: Node<'_>) -> impl Iterator<Item = &str> {
    let set = node.attribute("srcset").or(node.attribute("data-srcset"));
    let mut rest = set.filter(|set| set.len() <= MAX_SOURCE_SET_BYTES).unwrap_or("");
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| c == ',' || c.is_whitespace());
        let (url, after) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
        rest = if url.ends_with(',') {
            after
        } else {
            after.split_once(',').map_or("", |(_, next)| next)
        };
        Some(url.trim_end_matches(',')).filter(|url| !url.is_empty())
    })
}
