use modis_tools::tool;

/// Do it.
///
/// # Arguments
/// * `limit` - How many.
#[tool]
fn work(
    /// How many.
    _limit: u8,
) {}

fn main() {
    let _ = modis_tools::ToolRegistry::new().register(WorkTool);
}
