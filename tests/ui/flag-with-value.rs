use modis_tools::tool;

/// Do it.
#[tool(read_only = true)]
fn work() {}

fn main() {
    let _ = modis_tools::ToolRegistry::new().register(WorkTool);
}
