use modis_tools::tool;

struct Point;

/// Do it.
#[tool]
async fn work(_point: Point) {}

fn main() {
    let _ = modis_tools::ToolRegistry::new().register(WorkTool);
}
