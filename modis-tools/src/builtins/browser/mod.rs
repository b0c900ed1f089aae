//! The nine browser tools: `acting` changes the page, `reading` gets things from it, and `saving`
//! makes files. `report` writes what they show.

mod acting;
mod reading;
mod report;
mod saving;

use crate::web::Browser;
use crate::{AnyTool, ToolGroup};

/// The group with `browser.fetch`, `click`, `fill`, `extract_links`, `execute_js`, `crawl`,
/// `get_content`, `screenshot` and `download`.
///
/// - Open shadow trees are read, and elements with `display: none` are left out.
/// - Clicks, text and Enter are real input events. `fill` also takes an option's label or value,
///   `true` or `false` for a checkbox, and a date. A hidden checkbox or radio button is worked
///   through its visible label. A field that keeps its form from being sent is listed as `invalid`,
///   with the reason.
/// - A tab that the page opens comes to the front until it closes, or until the next `fetch`.
/// - An error status fails `fetch` with `page_http`, and `get_content` still shows the error page.
/// - The code of `execute_js` is an expression, a script, a function, or a function's body.
/// - A crawl reads robots.txt by RFC 9309, and leaves a site alone if that fails with anything but a
///   4xx status other than 429. A redirect is followed before its target is judged, and a page that
///   is forbidden or out of scope is then dropped. The pages share the limit on content equally.
/// - A screenshot comes with its `url`, `width`, `height`, `truncated` and any `path`.
///
/// ```
/// use modis_tools::{ToolRegistry, builtins::browser_group, web::Browser};
///
/// let mut registry = ToolRegistry::new();
/// registry.include(browser_group(Browser::new().with_download_dir("downloads")))?;
/// assert_eq!(registry.names().len(), 9);
/// # Ok::<(), modis_tools::RegistryError>(())
/// ```
pub fn browser_group(browser: Browser) -> Vec<AnyTool> {
    let browser = browser.distinct();
    [
        acting::Acting(browser.clone()).into_tools(),
        reading::Reading(browser.clone()).into_tools(),
        saving::Saving(browser).into_tools(),
    ]
    .concat()
}

/// Models fill options that they do not need with empty strings.
fn given(option: Option<&str>) -> Option<&str> {
    option.filter(|text| !text.trim().is_empty())
}
