use modis_tools::tool;

/// Do it.
#[tool(readonly)]
fn work() {}

fn main() {
    let _ = modis_tools::ToolRegistry::new().register(WorkTool);
}
