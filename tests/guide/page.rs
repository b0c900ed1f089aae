//! The fenced blocks of the guide, for the build script and the tests.

const PAGE: &str = include_str!("../../docs/guide.md");

/// Each block's language and text, in order.
pub(crate) fn blocks() -> impl Iterator<Item = (&'static str, &'static str)> {
    let fenced = PAGE.split("```").skip(1).step_by(2);
    fenced.map(|block| block.split_once('\n').expect("a fence has a line of its own"))
}
