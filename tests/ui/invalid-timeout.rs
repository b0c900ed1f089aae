use modis_tools::tool;

/// Do it.
#[tool(timeout = "30")]
fn work() {}

fn main() {
    let _ = modis_tools::ToolRegistry::new().register(WorkTool);
}
