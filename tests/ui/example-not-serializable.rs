use modis_tools::tool;

struct Order;

/// Do it.
#[tool]
async fn work(#[arg(example = Order)] _order: &str) {}

fn main() {
    let _ = modis_tools::ToolRegistry::new().register(WorkTool);
}
