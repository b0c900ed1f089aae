use modis_tools::tool;

/// Do it.
#[tool]
fn work<T>(_value: T) {}

fn main() {
    let _ = modis_tools::ToolRegistry::new().register(WorkTool);
}
