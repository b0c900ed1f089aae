use modis_tools::tool;

/// Do it.
#[tool]
fn work(_text: &mut String) {}

fn main() {
    let _ = modis_tools::ToolRegistry::new().register(WorkTool);
}
