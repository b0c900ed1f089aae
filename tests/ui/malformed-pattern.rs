use modis_tools::tool;

/// Do it.
#[tool]
async fn work(#[arg(pattern = "^(A-")] _order: &str) {}

fn main() {
    let _ = modis_tools::ToolRegistry::new().register(WorkTool);
}
