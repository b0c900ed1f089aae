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
