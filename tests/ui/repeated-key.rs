use modis_tools::tool;

/// Do it.
#[tool(name = "a", name = "b")]
fn work() {}

fn main() {
    let _ = modis_tools::ToolRegistry::new().register(WorkTool);
}
