use modis_tools::tool;

/// Do it.
#[tool]
fn work(_words: Vec<&str>) {}

fn main() {
    let _ = modis_tools::ToolRegistry::new().register(WorkTool);
}
