use modis_tools::tool;

/// Do it.
#[tool]
async fn work(#[arg(pattern = "^1")] _count: u32) {}

fn main() {
    let _ = modis_tools::ToolRegistry::new().register(WorkTool);
}
