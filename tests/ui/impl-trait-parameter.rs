use modis_tools::tool;

/// Do it.
#[tool]
fn work(_value: impl ToString) {}

fn main() {
    let _ = modis_tools::ToolRegistry::new().register(WorkTool);
}
