//! What a model reads of a function's docs.

use modis_tools::{Tool, tool};

fn parameter<'a>(tool: &'a impl Tool, key: &str) -> &'a str {
    tool.definition().parameters()["properties"][key]["description"].as_str().unwrap()
}

/// Move a [`Vec`] of boxes, as [`String::new`] would not, to a
/// [shelf](crate::holding) or [the depot](https://example.com/depot).
///
/// Weights are in [0, 1], `boxes[0]` is first, and [optional] stays:
/// - light ones first, which may
///   take a while
/// - heavy ones last
///
/// # Arguments
///
/// * `from` - Where they are
///   right now.
/// * `r#type`: Their [`Option`]al kind.
///
/// # Errors
/// Never.
///
/// ## In detail
/// Really never.
///
/// # Examples
/// ```text
/// # Notes
/// ```
///
/// # Notes
/// Mind the step.
///
/// # Panics
/// Never.
#[tool]
fn r#move(from: &str, r#type: Option<&str>) -> String {
    format!("{from} {type:?}")
}

#[test]
fn paragraphs_and_lists_stay_while_rustdoc_sections_and_links_go() {
    assert_eq!(MoveTool.definition().name(), "move");
    assert_eq!(
        MoveTool.definition().description(),
        "Move a `Vec` of boxes, as `String::new` would not, to a shelf or the depot \
         (https://example.com/depot).\n\n\
         Weights are in [0, 1], `boxes[0]` is first, and [optional] stays:\n\
         - light ones first, which may take a while\n- heavy ones last\n\n\
         # Notes\nMind the step."
    );
    assert_eq!(parameter(&MoveTool, "from"), "Where they are right now.");
    assert_eq!(parameter(&MoveTool, "type"), "Their `Option`al kind.");
}

#[test]
fn an_args_block_describes_parameters_and_ends_at_its_margin() {
    /// Convert money.
    ///
    /// Args:
    ///     amount (float): How much,
    ///         note: in cents.
    ///     to: The currency.
    ///
    /// Rates change daily.
    #[tool]
    fn convert(amount: f64, #[arg(rename = "to")] currency: String) -> String {
        format!("{amount} {currency}")
    }
    assert_eq!(ConvertTool.definition().description(), "Convert money.\n\nRates change daily.");
    assert_eq!(parameter(&ConvertTool, "amount"), "How much, note: in cents.");
    assert_eq!(parameter(&ConvertTool, "to"), "The currency.");
}

#[test]
fn docs_can_come_from_a_file_a_macro_or_a_block_comment() {
    #[doc = include_str!("included.md")]
    #[tool]
    fn included(#[doc = concat!("At most ", 5, ".")] count: u8, unit: String) -> String {
        format!("{count} {unit}")
    }
    /**
     * Starred,
     * and wrapped.
     */
    #[tool]
    fn starred() {}

    const TEXT: &str = "From a constant.";
    /// For people.
    #[tool(description = TEXT)]
    fn overridden() {}

    assert_eq!(IncludedTool.definition().description(), "Count things.");
    assert_eq!(parameter(&IncludedTool, "count"), "At most 5.");
    assert_eq!(parameter(&IncludedTool, "unit"), "What to count.");
    assert_eq!(StarredTool.definition().description(), "Starred, and wrapped.");
    assert_eq!(OverriddenTool.definition().description(), TEXT);
}
