use modis_tools::tool;

/// Do it.
#[tool]
fn work((_x, _y): (u8, u8)) {}

fn main() {
    let _ = modis_tools::ToolRegistry::new().register(WorkTool);
}
