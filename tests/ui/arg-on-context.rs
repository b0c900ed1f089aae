use modis_tools::tool;

/// Do it.
#[tool]
fn work(#[arg(default)] _context: &modis_tools::ToolContext) {}

fn main() {
    let _ = modis_tools::ToolRegistry::new().register(WorkTool);
}
