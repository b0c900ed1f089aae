use modis_tools::tool;

/// Do it.
///
/// # Arguments
/// * `limt` - How many.
#[tool]
fn work(_limit: u8) {}

fn main() {
    let _ = modis_tools::ToolRegistry::new().register(WorkTool);
}
