use modis_tools::tool;

struct Point;

/// Do it.
#[tool]
async fn work() -> Result<Point, String> {
    Ok(Point)
}

fn main() {
    let _ = modis_tools::ToolRegistry::new().register(WorkTool);
}
