use modis_tools::tool;

#[derive(serde::Deserialize)]
struct Point;

/// Do it.
#[tool]
fn work(_points: &[Point]) {}

fn main() {
    let _ = modis_tools::ToolRegistry::new().register(WorkTool);
}
