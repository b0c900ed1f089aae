use modis_tools::tool;

#[tool]
fn work() {}

fn main() {
    let _ = modis_tools::ToolRegistry::new().register(WorkTool);
}
