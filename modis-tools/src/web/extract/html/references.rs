//! The links and images of a whole document.

use std::collections::{HashMap, HashSet};

use url::Url;

use super::content::Content;
use super::pictures::{image_url, source_set};
use super::tree::Node;
use crate::io::text::first_chars;
use crate::web::page::{Image, Link};
use crate::web::urls::absolute;
use crate::web::{Page, truncate_chars};

const MAX_LINKS: usize = 5000;
/// How many tags that may name a picture are read.
const MAX_IMAGE_TAGS: usize = 1000;
const MAX_VARIANTS: usize = 20;
const MAX_LABEL_CHARS: usize = 300;

pub(super) fn add_to(page: Page, document: Node, content: &Content, base: &Url) -> Page {
    let (mut links, mut images) = (Links::default(), Vec::<Image>::new());
    let (mut heading, mut seen_images) = (None, HashMap::new());
    let mut image_tags = 0..MAX_IMAGE_TAGS;
    for node in document.descendants_where(|node| node.name() != "template") {
        let image = match node.name() {
            "a" | "area" => {
                links.add(node, base);
                continue;
            }
            "img" if image_tags.next().is_some() => image(node, heading, content, base),
            "meta" if image_tags.next().is_some() => preview(node, base),
            _ => {
                heading = Some(node).filter(|node| node.is_heading()).or(heading);
                continue;
            }
        };
        let Some(image) = image else { continue };
        let at = *seen_images.entry(image.url.clone()).or_insert(images.len());
        match images.get_mut(at) {
            None => images.push(image),
            // The picture in the text has the description that its preview or thumbnail lacks.
            Some(first) if image.is_content && !first.is_content => {
                *first = Image { is_preview: first.is_preview, ..image };
            }
            Some(_) => {}
        }
    }
    page.with_references(links.found, images)
}

#[derive(Default)]
struct Links<'a> {
    found: Vec<Link>,
    /// Spares resolving the same reference again.
    references: HashSet<&'a str>,
    urls: HashSet<String>,
}

impl<'a> Links<'a> {
    fn add(&mut self, node: Node<'a>, base: &Url) {
        if self.found.len() < MAX_LINKS
            && let Some(href) = node.attribute("href").filter(|href| !href.starts_with('#'))
            && self.references.insert(href)
            && let Some(url) = absolute(base, href).map(String::from)
            && self.urls.insert(url.clone())
        {
            let mut text = node.line();
            if text.is_empty() {
                let described =
                    ["aria-label", "title", "alt"].iter().find_map(|name| node.attribute(name));
                text = label(
                    described.or_else(|| node.children().find_map(|child| child.attribute("alt"))),
                );
            }
            truncate_chars(&mut text, MAX_LABEL_CHARS);
            self.found.push(Link { url, text });
        }
    }
}

fn label(text: Option<&str>) -> String {
    first_chars(text.unwrap_or("").trim(), MAX_LABEL_CHARS).to_owned()
}

fn image(img: Node, heading: Option<Node>, content: &Content, base: &Url) -> Option<Image> {
    let url = String::from(image_url(img, base)?);
    let picture = img.parent().filter(|parent| parent.name() == "picture");
    let sources = picture
        .into_iter()
        .flat_map(Node::children)
        .take(MAX_VARIANTS)
        .filter(|node| node.name() == "source");
    let mut variants = Vec::new();
    for variant in sources.chain([img]).flat_map(source_set).take(MAX_VARIANTS) {
        let variant = absolute(base, variant).map(String::from);
        variants.extend(variant.filter(|variant| *variant != url && !variants.contains(variant)));
    }
    let figure = img.ancestors().take(4).find(|node| node.name() == "figure");
    let caption = figure
        .and_then(|figure| figure.children().take(50).find(|node| node.name() == "figcaption"));
    let pixels = |name| img.attribute(name)?.trim().trim_end_matches("px").parse().ok();
    Some(Image {
        url,
        alt: label(img.attribute("alt")),
        caption: caption.map_or_else(|| label(img.attribute("title")), Node::line),
        context: label(heading.map(Node::line).as_deref()),
        width: pixels("width"),
        height: pixels("height"),
        variants,
        is_content: content.shows(img),
        is_preview: false,
    })
}

fn preview(meta: Node, base: &Url) -> Option<Image> {
    let name = meta.attribute("property").or(meta.attribute("name"))?;
    let url = meta
        .attribute("content")
        .filter(|url| !url.is_empty() && matches!(name, "og:image" | "twitter:image"))?;
    Some(Image { url: absolute(base, url)?.into(), is_preview: true, ..Image::default() })
}
