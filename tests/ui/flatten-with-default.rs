use modis_tools::tool;

/// Do it.
#[tool]
fn work(#[arg(flatten, default)] _all: serde_json::Value) {}

fn main() {
    let _ = modis_tools::ToolRegistry::new().register(WorkTool);
}
