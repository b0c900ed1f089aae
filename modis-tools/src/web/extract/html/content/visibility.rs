//! What a browser would show of a page, as far as its markup tells.

use crate::web::extract::html::parse::Scripts;
use crate::web::extract::html::tree::Node;

pub(super) fn is_visible(node: Node, scripts: Scripts) -> bool {
    match node.name() {
        "" | "html" | "body" => true,
        _ if !node.is_html() && node.parent().is_some_and(|parent| parent.name() == "svg") => false,
        "svg" => {
            node.attribute("aria-label").is_some() && node.attribute("aria-hidden") != Some("true")
        }
        "head" | "title" | "script" | "style" | "iframe" | "canvas" | "audio" | "video"
        | "select" | "datalist" | "noembed" | "annotation" | "annotation-xml" | "rp" => false,
        "template" => node.attribute("shadowrootmode").is_some(),
        "dialog" => node.attribute("open").is_some(),
        "noscript" => scripts == Scripts::Off,
        // Without scripts there is no other way to the tabs behind the first.
        "div" | "section"
            if scripts == Scripts::Off && node.attribute("role") == Some("tabpanel") =>
        {
            true
        }
        name => !node.attributes().any(|(key, value)| match key {
            // React streams a page's content in hidden parts named `S:0`, `S:1`...
            "hidden" => {
                value != "until-found"
                    && !node.attribute("id").is_some_and(|id| id.starts_with("S:"))
            }
            // An open dialog puts this on all the rest, so it counts only on icons and the like.
            "aria-hidden" => value == "true" && matches!(name, "span" | "i" | "a"),
            "style" => {
                value.split(';').filter_map(|rule| rule.split_once(':')).any(|(property, value)| {
                    property.trim() == "display" && value.trim().starts_with("none")
                })
            }
            _ => false,
        }),
    }
}
