//! What the words in an element's classes and id say of it.

use crate::web::extract::html::tree::Node;

/// No word that is looked for has more bytes.
const MAX_WORD_BYTES: usize = 16;
/// A longer id is a sentence or a key, not a name.
const MAX_ID_BYTES: usize = 64;

#[derive(Clone, Copy)]
pub(super) enum Name {
    /// Part of the site, whatever it holds.
    Furniture,
    /// A menu or a control, though articles use these words too.
    Control,
    /// A box about other pages, which may run to paragraphs.
    Elsewhere,
    Author,
    Signature,
    Comments,
    Post,
    Forum,
}

impl Name {
    fn of(word: &str) -> Option<Self> {
        let mut buffer = [0; MAX_WORD_BYTES];
        let lower = buffer.get_mut(..word.len())?;
        lower.copy_from_slice(word.as_bytes());
        lower.make_ascii_lowercase();
        Some(match str::from_utf8(lower).ok()? {
            "ad" | "ads" | "advert" | "advertisement" | "avatar" | "badge" | "breadcrumb"
            | "breadcrumbs" | "consent" | "cookie" | "cookies" | "cta" | "disclaimer" | "facet"
            | "facets" | "filter" | "filters" | "footer" | "login" | "masthead" | "navbar"
            | "navbox" | "pagination" | "popup" | "promo" | "sharing" | "sidebar" | "signup"
            | "subscribe" | "tags" | "toolbar" | "tooltip" | "upsell" => Self::Furniture,
            "actions" | "banner" | "cart" | "categories" | "dropdown" | "menu" | "nav"
            | "navigation" | "search" | "share" | "social" | "sort" => Self::Control,
            "modal" | "newsletter" | "recommendations" | "recommended" | "related" => {
                Self::Elsewhere
            }
            "author" | "bio" => Self::Author,
            "signature" => Self::Signature,
            "commentlist" | "comments" | "disqus" | "replies" | "respond" | "reviews" => {
                Self::Comments
            }
            "comment" | "message" | "post" => Self::Post,
            "forum" | "forums" | "thread" | "topic" => Self::Forum,
            _ => return None,
        })
    }
}

/// A set of [`Name`]s.
#[derive(Clone, Copy, Default)]
pub(super) struct Names(u8);

impl Names {
    pub(super) fn of_classes(node: Node) -> Self {
        let mut names = Self::default();
        for class in node.classes().filter(|class| is_a_name(class)) {
            names.add_words(class);
            if class == "comment-list" {
                names.add(Name::Comments);
            }
            // With more after it, the word tells how the content is laid out beside a sidebar.
            if ends_with(class, "sidebar") {
                names.add(Name::Elsewhere);
            }
        }
        names
    }

    /// An id is often made from a heading, such as "cookie-objects", so its words count only with
    /// `by_words`, and otherwise the whole of it.
    pub(super) fn with_id(mut self, node: Node, by_words: bool) -> Self {
        match node.attribute("id").filter(|id| id.len() <= MAX_ID_BYTES) {
            Some(id) if ends_with(id, "sidebar") => self.add(Name::Elsewhere),
            Some(id) if by_words => self.add_words(id),
            Some(id) => Name::of(id).into_iter().for_each(|name| self.add(name)),
            None => {}
        }
        self
    }

    pub(super) fn has(self, name: Name) -> bool {
        self.0 & (1 << name as u8) != 0
    }

    fn add(&mut self, name: Name) {
        self.0 |= 1 << name as u8;
    }

    /// Words end at anything but a letter, and where a capital follows a small letter.
    fn add_words(&mut self, text: &str) {
        for mut rest in text.split(|c: char| !c.is_ascii_alphabetic()) {
            while !rest.is_empty() {
                let is_hump =
                    |pair: &[u8]| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase();
                let hump = rest.as_bytes().windows(2).position(is_hump);
                let (word, after) = rest.split_at(hump.map_or(rest.len(), |at| at + 1));
                Name::of(word).into_iter().for_each(|name| self.add(name));
                rest = after;
            }
        }
    }
}

/// False for a class that holds a condition, a topic or a fact about other elements.
fn is_a_name(class: &str) -> bool {
    let first = class.split_once('-').map(|(first, _)| first);
    !class.contains([':', '['])
        && !matches!(first, Some("category" | "has" | "no" | "tag" | "with"))
}

fn ends_with(text: &str, end: &str) -> bool {
    let tail = text.len().checked_sub(end.len()).and_then(|start| text.get(start..));
    tail.is_some_and(|tail| tail.eq_ignore_ascii_case(end))
}

/// Whether a class that style sheets commonly define hides `node` on screens of every size.
pub(super) fn is_hidden_by_class(node: Node) -> bool {
    let hides = |class: &str| {
        matches!(class, "d-none" | "hidden" | "hide" | "is-hidden" | "noprint" | "skip-link")
            || ["sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text"]
                .iter()
                .any(|end| ends_with(class, end))
    };
    // Such as `md:block` and `d-lg-flex`.
    let shows = |class: &str| {
        (class.contains(':') || class.starts_with("d-"))
            && ["block", "flex", "grid", "inline", "table"].iter().any(|way| class.contains(way))
    };
    node.classes().any(hides) && !node.classes().any(shows)
}

pub(super) fn names_a_consent_banner(id: &str) -> bool {
    let id = id.to_ascii_lowercase();
    let has_any = |words: &[&str]| words.iter().any(|word| id.contains(word));
    has_any(&["cookie", "gdpr", "onetrust"])
        && has_any(&["banner", "bar", "consent", "dialog", "notice", "popup"])
}
